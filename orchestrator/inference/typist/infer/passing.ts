/** Finds the values that code only keeps and hands on. What the tests passed for those says nothing, so they are `unknown`. */
import ts from "typescript";
import {
  accessName,
  dotted,
  enclosingCallable,
  invocationOf,
  isAccess,
  isArgument,
  isCallTo,
  isCallable,
  isLogical,
  isReference,
  isTested,
  operatorOf,
  outer,
  writeTo,
  isUnused,
  type Callable,
} from "../syntax";
import { callOf } from "./callbacks";
import { CONTENT, Cell } from "./cells";
import { isGetterToo, returnsBesidesThis } from "./chaining";
import type { Paths } from "./flow";
import { Values, isPrimitive, kindOf, type Label } from "./values";

/** Words for a value of any kind. */
const ANY_VALUE =
  /^_*(v|x|val|value|item|data|element|entry|payload|task|job|arg|result|context|ctx|store|thing|obj|object|fallback|initial(Value)?|default(Value)?)$/;

/** The label of a value that may be anything. */
const ANYTHING_GOES = "unknown";

export function isAnyWord(word: string): boolean {
  return ANY_VALUE.test(word);
}

export class Passing {
  private readonly nodes = new Map<Cell, ts.Node[]>();
  private readonly taken = new Set<Cell>();
  /** The nodes at which each callback is met. */
  private readonly callbacks = new Map<Label, ts.Node[]>();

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
        if (kindOf(label) === "callback") (this.callbacks.get(label) ?? this.meet(label)).push(node);
    }
  }

  open(): void {
    const { isDocumented } = this;
    const sources = [...this.nodes].flatMap(([cell, nodes]) => {
      const parameter = nodes.map(({ parent }) => parent).find(ts.isParameter);
      const isOpen = cell.isParameter && !cell.isInspected && cell.targets.size > 0 && this.isAnyValue(cell);
      return isOpen && parameter && !parameter.dotDotDotToken && !isDocumented(parameter) ? [{ cell, parameter }] : [];
    });
    for (const { cell, parameter } of sources) if (!cell.isFed || cell.isSeen) this.ofStore(cell, parameter);
    this.openForeignData();
    this.openCaught();
    for (const [label, nodes] of this.callbacks) this.ofCallback(label, nodes);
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
      if (reached) this.relabel(new Set([start, ...[...reached].filter(isVariable)]));
    }
  }

  /** Other errors may be thrown than the tests' were. */
  private openCaught(): void {
    const { values, paths } = this;
    const isCaught = (node: ts.Node): boolean =>
      values
        .sourceOf(node)
        .variable(node)
        ?.declarations.some(({ parent }) => ts.isCatchClause(parent)) === true;
    const reached = new Set(
      [...paths.places].flatMap(([node, cell]) => (isCaught(node) && !cell.isInspected ? cell : [])),
    );
    for (const cell of reached) {
      for (const target of cell.targets) if (!target.isInspected) reached.add(target);
      for (const node of this.nodes.get(cell) ?? [])
        if (values.observed(node).some((label) => /^instance |Error<$/.test(label)))
          values.admit(node, [`foreign ${values.site(node)} Error<`]);
    }
  }

  private meet(label: Label): ts.Node[] {
    const nodes: ts.Node[] = [];
    this.callbacks.set(label, nodes);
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
    const all = starts.map((start) => this.reach(start));
    const reached = all.every(Boolean) ? new Set(all.flatMap((one) => [...(one ?? [])])) : undefined;

    // A library, the author's JSDoc or the callers of an adapter may expect more of a result than flow shows.
    const isBound = (node: ts.Node): boolean => {
      const above = enclosingCallable(node);
      const isAdapter = above && enclosingCallable(above) && values.origin(label) !== parameter.name;
      const isExpected = above && (isArgument(above) || isAdapter || ts.getJSDocReturnType(above));
      return Boolean(isExpected && reached?.has(paths.cells.resultOf(above)));
    };
    const isPromise = (call: ts.Node): boolean =>
      !ts.isAwaitExpression(call.parent) && values.observed(call).some((one) => one.endsWith(" Promise<"));
    if (reached && !calls.some(isPromise) && ![...reached].some((cell) => this.nodes.get(cell)?.some(isBound)))
      this.relabel(reached);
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
    // A helper that others give other lists is most likely one for any list.
    const isNew = (label: Label): boolean =>
      !cell.labels.some((own) => own === label || (kindOf(own) === "array" && kindOf(label) === "array"));
    const labels = first.labels.filter(
      (label) => counts(label) && isNew(label) && others.every((one) => one.labels.includes(label)),
    );
    if (!labels.length || !cell.labels.length || !cell.labels.every(counts)) return false;
    cell.labels = [...cell.labels, ...labels];
    this.values.admit(name, labels);
    return true;
  }

  private isAnyValue({ word, labels }: Cell): boolean {
    const sorts = new Set(labels.map((label) => (isPrimitive(label) ? label : "object")));
    const isOurs = labels.some((label) => kindOf(label) === "instance" || this.values.isMadeHere(label));
    const isMixed = labels.some((label) => kindOf(label) === "object" && !this.values.isMadeHere(label));
    return (ANY_VALUE.test(word ?? "") && (!isOurs || isMixed)) || sorts.size > 2;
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

  /** Whether a value stays in a function's variables until it is returned. A type parameter will say more of that. */
  private isReturned(start: Cell, fn: Callable): boolean {
    const result = this.paths.cells.resultOf(fn);
    const reached = this.reach(start, result);
    const isOwn = (node: ts.Node): boolean => ts.isIdentifier(node) && enclosingCallable(node) === fn;
    return reached?.delete(result) === true && [...reached].every((cell) => (this.nodes.get(cell) ?? []).every(isOwn));
  }

  private ofStore(start: Cell, parameter: ts.ParameterDeclaration): void {
    const reached = this.taken.has(start) ? undefined : this.reach(start);
    if (!reached || (start.isFed && !this.isFedOnlyBy(start))) return;
    // A setting that was only ever of one sort is of that sort, whatever its parameter is called.
    const fn = parameter.parent as Callable;
    const gotten = start.labels.length === 1 && isPrimitive(start.labels[0]) ? returnsBesidesThis(fn) : undefined;
    if ((gotten?.length && isGetterToo(fn, gotten)) || this.isReturned(start, fn)) return;
    const owner = ts.findAncestor(parameter, ts.isClassDeclaration);
    const results = [...((owner?.members ?? []) as readonly ts.Node[])]
      .filter(isCallable)
      .map((fn) => this.paths.cells.resultOf(fn));
    const comesBack = reached.has(this.paths.cells.outside) || results.some((cell) => reached.has(cell));
    if (reached.size > 2 || comesBack || start.labels.length > 1) this.relabel(reached);
  }

  /** A parameter that the project's own code also passes to is open only if what that passes is open too. */
  private isFedOnlyBy(cell: Cell): boolean {
    return cell.labels.length > 1 || [...this.taken].some(({ targets }) => targets.has(cell));
  }

  private relabel(cells: Set<Cell>): void {
    const { values } = this;
    cells.delete(this.paths.cells.outside);
    for (const cell of cells) {
      this.taken.add(cell);
      for (const node of this.nodes.get(cell) ?? []) values.replace(node, ANYTHING_GOES);
    }
    for (const holder of this.paths.cells.holders()) {
      const content = this.paths.cells.inherited(holder, CONTENT);
      if (content && cells.has(content)) values.replaceContent(holder, ANYTHING_GOES);
    }
  }
}

/** The call that a function gets here, also through `call` and `apply`. */
function callWith(node: ts.Node): ts.CallExpression | undefined {
  const isIndirect = isAccess(node.parent) && /^(call|apply)$/.test(accessName(node.parent) ?? "");
  const call = ts.isExpression(node) ? invocationOf(isIndirect ? (node.parent as ts.Expression) : node) : undefined;
  return call && ts.isCallExpression(call) ? call : undefined;
}

/** Declaring a place, writing to it, and asking whether its value is there or is some other value. */
function isHarmless(node: ts.Node): boolean {
  const { parent } = node;
  if (!ts.isExpression(node) || ts.isParenthesizedExpression(parent) || (ts.isIdentifier(node) && !isReference(node)))
    return true;
  if (writeTo(node) || isUnused(node) || ts.isThrowStatement(parent)) return true;
  if (isLogical(parent) && parent.left === node && operatorOf(parent) !== "&&") return isHarmless(outer(parent));
  if (isTested(node)) return !ts.isTypeOfExpression(parent);
  const isComparison = ts.isBinaryExpression(parent) && /^[!=]==$/.test(operatorOf(parent));
  return isComparison && ![parent.left, parent.right].some(ts.isLiteralExpression);
}
