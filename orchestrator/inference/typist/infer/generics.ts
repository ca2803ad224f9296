/**
 * Finds the values that code only keeps and hands on. What the tests passed for those says nothing, so they get a
 * type parameter where one function or class sees them come and go, and `unknown` elsewhere.
 */
import ts from "typescript";
import {
  hasModifier,
  isAccess,
  isArgument,
  isAsync,
  isCallTo,
  isCallable,
  isInvocation,
  isReference,
  isTested,
  isUnused,
  operatorOf,
  writeTo,
  type Callable,
} from "../syntax";
import { CONTENT, Cell } from "./cells";
import { isGetterToo, returnsBesidesThis } from "./chaining";
import type { Paths } from "./flow";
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

  constructor(
    private readonly values: Values,
    private readonly paths: Paths,
    /** Whether JSDoc or a declaration file has a type for a parameter. */
    isDocumented: (parameter: ts.ParameterDeclaration) => boolean,
  ) {
    for (const [node, cell] of paths.places) {
      if (!this.nodes.has(cell)) this.nodes.set(cell, []);
      this.nodes.get(cell)?.push(node);
      cell.isInspected ||= !paths.passed.has(node) && !isHarmless(node);
    }
    const sources = [...this.nodes].flatMap(([cell, nodes]) => {
      const parameter = nodes.map(({ parent }) => parent).find(ts.isParameter);
      const isOpen = cell.isParameter && !cell.isInspected && cell.targets.size > 0 && this.isAnyValue(cell);
      return isOpen && parameter && !parameter.dotDotDotToken && !isDocumented(parameter) ? [{ cell, parameter }] : [];
    });
    for (const { cell, parameter } of sources) this.ofFunction(cell, parameter.parent as Callable);
    for (const { cell, parameter } of sources) if (!cell.isFed || cell.isSeen) this.ofStore(cell, parameter);
    this.openForeignData();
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
      !cell.isParameter && (this.nodes.get(cell) ?? []).every((node) => !isAccess(node));
    for (const start of [...entries, ...parsed]) {
      const reached = start.targets.size && !this.taken.has(start) ? this.reach(start) : undefined;
      if (reached) this.relabel(new Set([start, ...[...reached].filter(isVariable)]), ANYTHING_GOES);
    }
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
    const isLocal = (cell: Cell): boolean =>
      cell === this.paths.cells.outside ||
      (this.nodes.get(cell) ?? []).every((node) => ts.isIdentifier(node) && within(node, fn));
    if ([...reached].every(isLocal)) this.name(reached, fn);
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

  private name(cells: Set<Cell>, owner: ts.Node): void {
    const known = this.parameters.get(owner) ?? [];
    const joined = ts.isClassLike(owner) && [...cells].some((cell) => this.taken.has(cell)) ? known.at(-1) : undefined;
    const outer = ts.findAncestor(owner.parent, (node) => this.parameters.has(node));
    const used = [...known, ...((outer && this.parameters.get(outer)) ?? [])];
    const source = this.values.sourceOf(owner);
    const name = joined ?? [..."TUVW"].find((one) => !used.includes(one) && source.isUnused(one));
    if (!name) return;
    if (!joined) this.parameters.set(owner, [...known, name]);
    this.relabel(cells, name, owner);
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

function within(node: ts.Node, scope: ts.Node): boolean {
  return node.getSourceFile() === scope.getSourceFile() && scope.pos <= node.pos && node.end <= scope.end;
}

/** Declaring a place, writing to it, and asking whether its value is there or is some other value. */
function isHarmless(node: ts.Node): boolean {
  const { parent } = node;
  if (!ts.isExpression(node) || ts.isParenthesizedExpression(parent) || (ts.isIdentifier(node) && !isReference(node)))
    return true;
  if (writeTo(node) || isUnused(node) || ts.isThrowStatement(parent)) return true;
  if (isTested(node)) return !ts.isTypeOfExpression(parent);
  const isComparison = ts.isBinaryExpression(parent) && /^[!=]==$/.test(operatorOf(parent));
  return isComparison && ![parent.left, parent.right].some(ts.isLiteralExpression);
}
