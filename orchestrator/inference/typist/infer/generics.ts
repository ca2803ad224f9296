/**
 * Finds the values that code only keeps and hands on. What the tests passed for those says nothing, so they get a
 * type parameter where one function or class sees them come and go, and `unknown` elsewhere.
 */
import ts from "typescript";
import {
  accessName,
  dotted,
  enclosingCallable,
  invocationOf,
  hasModifier,
  isAccess,
  isArgument,
  isAsync,
  isCallTo,
  isCallable,
  isInvocation,
  isUnused,
  type Callable,
} from "../syntax";
import { callOf } from "./callbacks";
import { CONTENT, Cell } from "./cells";
import { isGetterToo, returnsBesidesThis } from "./chaining";
import type { Paths } from "./flow";
import { isBlindToElements, isHarmless, returnedCopyOf } from "./handling";
import { Values, isPrimitive, kindOf, type Label } from "./values";

/** Words for a value of any kind. */
const ANY_VALUE =
  /^_*(v|x|val|value|item|data|element|entry|payload|task|job|arg|result|context|ctx|store|thing|obj|object|fallback|initial(Value)?|default(Value)?)$/;

/** The label of a value that may be anything. */
export const ANYTHING_GOES = "unknown";

export class Generics {
  /** The type parameters of each function and class. */
  readonly parameters = new Map<ts.Node, string[]>();
  private readonly nodes = new Map<Cell, ts.Node[]>();
  private readonly taken = new Set<Cell>();
  /** The nodes at which each list and each callback is met. */
  private readonly meetings = new Map<Label, ts.Node[]>();

  constructor(
    private readonly values: Values,
    private readonly paths: Paths,
    /** Whether JSDoc or a declaration file has a type for a parameter. */
    private readonly isDocumented: (parameter: ts.ParameterDeclaration) => boolean,
  ) {
    for (const [node, cell] of paths.places) {
      if (!this.nodes.has(cell)) this.nodes.set(cell, []);
      this.nodes.get(cell)?.push(node);
      cell.isInspected ||= !paths.passed.has(node) && !isHarmless(node);
      for (const label of values.isSeen(node) ? values.observed(node) : [])
        if (/^(array|callback) /.test(label)) (this.meetings.get(label) ?? this.meet(label)).push(node);
    }
    const sources = [...this.nodes].flatMap(([cell, nodes]) => {
      const parameter = nodes.map(({ parent }) => parent).find(ts.isParameter);
      const isOpen = cell.isParameter && !cell.isInspected && cell.targets.size > 0 && this.isAnyValue(cell);
      return isOpen && parameter && !parameter.dotDotDotToken && !isDocumented(parameter) ? [{ cell, parameter }] : [];
    });
    for (const { cell, parameter } of sources) this.ofFunction(cell, parameter.parent as Callable);
    for (const { cell, parameter } of sources) if (!cell.isFed || cell.isSeen) this.ofStore(cell, parameter);
    this.openForeignData();
    for (const [label, nodes] of this.meetings)
      if (kindOf(label) === "array") this.ofList(label);
      else this.ofCallback(label, nodes);
    for (let isMoving = true; isMoving;)
      isMoving = [...this.nodes].filter(([cell, nodes]) => this.forward(cell, nodes)).length > 0;
  }

  /** What is parsed, or comes out of a table that the project did not make, may be anything if it is only handed on. */
  private openForeignData(): void {
    const { values, paths } = this;
    const tables = paths.cells.holders().filter((label) => kindOf(label) === "object" && !values.isMadeHere(label));
    const entries = tables
      .flatMap((label) => paths.cells.inherited(label, CONTENT) ?? [])
      .filter((cell) => !cell.isFed && cell.labels.length && cell.labels.every(isPrimitive));
    const parsed = [...paths.places].flatMap(([node, cell]) => (isCallTo(node, "JSON.parse") ? [cell] : []));
    const isVariable = (cell: Cell): boolean =>
      !cell.isParameter &&
      (this.nodes.get(cell) ?? []).every((node) => !isAccess(node) || accessName(node) === undefined);
    for (const start of [...entries, ...parsed]) {
      const reached = start.targets.size && !this.taken.has(start) ? this.reach(start) : undefined;
      if (reached) this.relabel(new Set([start, ...[...reached].filter(isVariable)]), ANYTHING_GOES);
    }
  }

  private meet(label: Label): ts.Node[] {
    const nodes: ts.Node[] = [];
    this.meetings.set(label, nodes);
    return nodes;
  }

  /** The parameter through which a user's value came in, alone or as an option, unless its type is written down. */
  private entranceOf(label: Label): ts.ParameterDeclaration | undefined {
    const origin = label.includes("/") ? undefined : this.values.origin(label);
    const name = origin && isAccess(origin) ? origin.expression : origin;
    const [declaration] = (name && this.values.sourceOf(name).variable(name)?.declarations) ?? [];
    const parameter = declaration && ts.findAncestor(declaration, (node) => ts.isParameter(node) || ts.isBlock(node));
    const isPlain = parameter && ts.isParameter(parameter) && !parameter.dotDotDotToken;
    return isPlain && !this.isDocumented(parameter) && !isArgument(parameter.parent) ? parameter : undefined;
  }

  /** A function that only counts, picks and hands on the elements of its user's list takes a list of anything. */
  private ofList(label: Label): void {
    const { values, paths } = this;
    const parameter = this.entranceOf(label);
    const content = parameter && paths.cells.inherited(label, CONTENT);
    if (!parameter || values.origin(label) !== parameter.name || !content?.targets.size || content.isFed) return;
    const fn = parameter.parent as Callable;
    const cell = paths.places.get(parameter.name);
    const reached = this.reach(content, paths.cells.resultOf(fn));
    reached?.delete(paths.cells.resultOf(fn));
    if (!reached || cell?.isFed || cell?.labels.length !== 1 || ts.isAccessor(fn) || values.makes(fn)) return;
    const holders = paths.cells.holders().filter((one) => reached.has(paths.cells.inherited(one, CONTENT) as Cell));
    const uses = holders.flatMap((one) => this.meetings.get(one) ?? []);
    const isKept = [...reached].every((one) => !this.taken.has(one) && this.isLocal(one, fn, true));
    if (!isKept || !holders.every((one) => kindOf(one) === "array")) return;
    if (!uses.every((use) => within(use, fn) && isBlindToElements(use))) return;
    const copies = uses.flatMap((use) => returnedCopyOf(use) ?? []).flatMap((call) => values.observed(call));
    if (copies.some((one) => this.meetings.has(one))) return;
    const name = this.name(reached, fn);
    if (name) for (const one of copies) values.replaceContent(one, name);
  }

  /** What a user's callback returns may be anything, if it is only handed on. */
  private ofCallback(label: Label, nodes: ts.Node[]): void {
    const { values, paths } = this;
    const parameter = this.entranceOf(label);
    const calls = parameter ? nodes.flatMap((node) => callWith(node) ?? []).filter((call) => !isUnused(call)) : [];
    const isOpen = (call: ts.CallExpression): boolean =>
      values.observed(callOf(call).callee).every((one) => kindOf(one) === "callback") &&
      !/\b(cb|callback|done|next)$|cmp|compar/i.test(dotted(callOf(call).callee) ?? "") &&
      values.isSeen(call) &&
      !values.observed(call).some((one) => /^(undefined$|function |callback )/.test(one));
    const starts = calls.flatMap((call) => paths.places.get(call) ?? []);
    if (!parameter || starts.length < calls.length || !calls.every(isOpen)) return;
    if (starts.some((cell) => this.taken.has(cell)) || !starts.some(({ targets }) => targets.size)) return;
    const reachedUpTo = (end?: Cell): Set<Cell> | undefined => {
      const all = starts.map((start) => this.reach(start, end));
      return all.every(Boolean) ? new Set(all.flatMap((one) => [...(one ?? [])])) : undefined;
    };

    const fn = parameter.parent as Callable;
    const result = paths.cells.resultOf(fn);
    const local = values.origin(label) === parameter.name && !ts.isAccessor(fn) ? reachedUpTo(result) : undefined;
    const isOwn = (node: ts.Node): boolean => enclosingCallable(node) === fn && (!!callWith(node) || isHarmless(node));
    if (local?.delete(result) && nodes.every(isOwn) && [...local].every((one) => this.isLocal(one, fn, true)))
      return void this.name(local, fn);

    // A library, the author's JSDoc or the callers of an adapter may expect more of a result than flow shows.
    const reached = reachedUpTo();
    const isBound = (node: ts.Node): boolean => {
      const above = enclosingCallable(node);
      const isAdapter = above && enclosingCallable(above) && values.origin(label) !== parameter.name;
      const isExpected = above && (isArgument(above) || isAdapter || ts.getJSDocReturnType(above));
      return Boolean(isExpected && reached?.has(paths.cells.resultOf(above)));
    };
    const isPromise = (call: ts.Node): boolean =>
      !ts.isAwaitExpression(call.parent) && values.observed(call).some((one) => one.endsWith(" Promise<"));
    if (reached && !calls.some(isPromise) && ![...reached].some((cell) => this.nodes.get(cell)?.some(isBound)))
      this.relabel(reached, ANYTHING_GOES);
  }

  /** A parameter that is only handed on to other parameters takes all that they do. */
  private forward(cell: Cell, nodes: ts.Node[]): boolean {
    const name =
      cell.isParameter && cell.isSeen && !cell.isInspected && !this.taken.has(cell)
        ? nodes.find(({ parent }) => ts.isParameter(parent))
        : undefined;
    const [first, ...others] = name ? cell.targets : [];
    if (!name || !first || ![first, ...others].every((one) => one.isParameter && one.isSeen && !this.taken.has(one)))
      return false;
    // Where the project's own code calls it too, the callers show best which of the project's objects are meant.
    const counts = (label: Label): boolean => !cell.isFed || isPrimitive(label) || /^(array|foreign) /.test(label);
    const labels = first.labels.filter(
      (label) => counts(label) && !cell.labels.includes(label) && others.every((one) => one.labels.includes(label)),
    );
    if (!labels.length || !cell.labels.length || !cell.labels.every(counts)) return false;
    cell.labels = [...cell.labels, ...labels];
    this.values.admit(name, labels);
    return true;
  }

  private isAnyValue({ word, labels }: Cell): boolean {
    const sorts = new Set(labels.map((label) => (isPrimitive(label) ? label : "object")));
    const isOurs = labels.some((label) => kindOf(label) === "instance" || this.values.isMadeHere(label));
    return (ANY_VALUE.test(word ?? "") && !isOurs) || sorts.size > 2;
  }

  /** The cells that a value reaches, or none if one of them inspects it. Nothing is followed beyond `end`. */
  private reach(start: Cell, end?: Cell): Set<Cell> | undefined {
    const reached = new Set([start]);
    for (const cell of reached) {
      if (cell === end) continue;
      if (cell.isInspected) return undefined;
      for (const target of cell.targets) reached.add(target);
    }
    return reached;
  }

  private ofFunction(start: Cell, fn: Callable): void {
    const result = this.paths.cells.resultOf(fn);
    const reached = ts.isAccessor(fn) || isAsync(fn) || isArgument(fn) ? undefined : this.reach(start, result);
    if (!reached?.delete(result)) return;
    if ([...reached].every((cell) => this.isLocal(cell, fn))) this.name(reached, fn);
  }

  /** Whether a cell is a variable of a function. With `orValue`, it may also be an element or a call's result there. */
  private isLocal(cell: Cell, fn: Callable, orValue = false): boolean {
    const isOwn = (node: ts.Node): boolean =>
      within(node, fn) && (ts.isIdentifier(node) || (orValue && !ts.isPropertyAccessExpression(node)));
    const isUnread = orValue && cell.word !== undefined && !this.nodes.has(cell);
    return cell === this.paths.cells.outside || (!isUnread && (this.nodes.get(cell) ?? []).every(isOwn));
  }

  private ofStore(start: Cell, parameter: ts.ParameterDeclaration): void {
    const reached = this.taken.has(start) ? undefined : this.reach(start);
    if (!reached || (start.isFed && !this.isFedOnlyBy(start))) return;
    // A setting that was only ever of one sort is of that sort, whatever its parameter is called.
    const fn = parameter.parent as Callable;
    const gotten = start.labels.length === 1 && isPrimitive(start.labels[0]) ? returnsBesidesThis(fn) : undefined;
    if (gotten?.length && isGetterToo(fn, gotten)) return;
    const owner = ts.findAncestor(parameter, ts.isClassDeclaration);
    const nodes = [...reached].flatMap((cell) => this.nodes.get(cell) ?? []);
    const results = [...((owner?.members ?? []) as readonly ts.Node[])]
      .filter(isCallable)
      .map((fn) => this.paths.cells.resultOf(fn));
    const comesBack = reached.has(this.paths.cells.outside) || results.some((cell) => reached.has(cell));
    const isStatic = nodes.some((node) =>
      hasModifier(ts.findAncestor(node, ts.isClassElement) ?? node, ts.SyntaxKind.StaticKeyword),
    );
    const isInside = (node: ts.Node): boolean => within(node, owner as ts.Node) || isInvocation(node);
    if (owner && !owner.heritageClauses && comesBack && !isStatic && nodes.every(isInside)) this.name(reached, owner);
    else if (reached.size > 2 || comesBack || start.labels.length > 1) this.relabel(reached, ANYTHING_GOES);
  }

  /** A parameter that the project's own code also passes to is open only if what that passes is open too. */
  private isFedOnlyBy(cell: Cell): boolean {
    return cell.labels.length > 1 || [...this.taken].some(({ targets }) => targets.has(cell));
  }

  private name(cells: Set<Cell>, owner: ts.Node): string | undefined {
    const known = this.parameters.get(owner) ?? [];
    const joined = ts.isClassLike(owner) && [...cells].some((cell) => this.taken.has(cell)) ? known.at(-1) : undefined;
    const outer = ts.findAncestor(owner.parent, (node) => this.parameters.has(node));
    const used = [...known, ...((outer && this.parameters.get(outer)) ?? [])];
    const source = this.values.sourceOf(owner);
    const name = joined ?? [..."TUVW"].find((one) => !used.includes(one) && source.isUnused(one));
    if (!name) return undefined;
    if (!joined) this.parameters.set(owner, [...known, name]);
    this.relabel(cells, name, owner);
    return name;
  }

  private relabel(cells: Set<Cell>, label: Label, scope?: ts.Node): void {
    const { values } = this;
    cells.delete(this.paths.cells.outside);
    for (const cell of cells) {
      this.taken.add(cell);
      for (const node of this.nodes.get(cell) ?? []) if (!scope || within(node, scope)) values.replace(node, label);
    }
    for (const holder of this.paths.cells.holders()) {
      const content = this.paths.cells.inherited(holder, CONTENT);
      if (content && cells.has(content)) values.replaceContent(holder, label);
    }
  }
}

/** The call that a function gets here, also through `call` and `apply`. */
function callWith(node: ts.Node): ts.CallExpression | undefined {
  const isIndirect = isAccess(node.parent) && /^(call|apply)$/.test(accessName(node.parent) ?? "");
  const call = ts.isExpression(node) ? invocationOf(isIndirect ? (node.parent as ts.Expression) : node) : undefined;
  return call && ts.isCallExpression(call) ? call : undefined;
}

function within(node: ts.Node, scope: ts.Node): boolean {
  return node.getSourceFile() === scope.getSourceFile() && scope.pos <= node.pos && node.end <= scope.end;
}
