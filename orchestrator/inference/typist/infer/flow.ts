/**
 * Follows values through the code that no test reaches: from what was observed, and from what the syntax shows, through
 * variables, members, calls and modules. It ignores the order of statements, apart from tests of a value's sort, and leaves
 * null and undefined out.
 */
import ts from "typescript";
import { EVERY_SORT, sortNamed, sortsOfLabels, type Sorts } from "../sorts";
import { Source, isWritten, type Variable } from "../source";
import {
  accessName,
  choicesIn,
  dotted,
  hasModifier,
  invocationOf,
  isAccess,
  isAssignment,
  isCallable,
  isInvocation,
  isLogical,
  isTarget,
  isTested,
  isThis,
  memberName,
  nameOf,
  operatorOf,
  returnedValues,
  thisOwner,
  writeTo,
  type Access,
  type Callable,
} from "../syntax";
import { CONTENT, Cells, NONE, RESULT, join, type Cell } from "./cells";
import { overridesDefaults } from "./defaults";
import { propertyValue } from "./definitions";
import { Guesses } from "./guesses";
import { invoke, invokeTag } from "./invocations";
import { Lineage } from "./lineage";
import { exportDeclared, isImported, link, moduleLabel } from "./links";
import { comesLater, shiftedFrom, sortsAt } from "./narrowing";
import { Values, isPrimitive, kindOf, type Label } from "./values";

/** Says which source a specifier means, or gives a name to any other module. */
export type Resolve = (specifier: string, from: Source) => Source | string;

/** Where values go. */
export interface Paths {
  cells: Cells;
  /** The cell that each node reads or writes. */
  places: Map<ts.Node, Cell>;
  /** The nodes whose values are only stored or handed on. */
  passed: Set<ts.Node>;
}

/** What moves values, besides expressions and functions. */
const MOVERS = new Set([
  ts.SyntaxKind.VariableStatement,
  ts.SyntaxKind.VariableDeclaration,
  ts.SyntaxKind.Parameter,
  ts.SyntaxKind.ClassDeclaration,
  ts.SyntaxKind.ForOfStatement,
  ts.SyntaxKind.JsxOpeningElement,
  ts.SyntaxKind.ImportDeclaration,
  ts.SyntaxKind.ExportDeclaration,
  ts.SyntaxKind.ExportAssignment,
]);

const PLAIN = ["string", "number", "boolean"];
const CLASS_PASSES = 6;
const FIRST_PASSES = 3;
const LATER_PASSES = 2;
const GUESSING_ROUNDS = 2;

export class Flow {
  readonly cells: Cells;
  private readonly found = new Map<ts.Node, Label[]>();
  readonly places = new Map<ts.Node, Cell>();
  readonly seen = new Map<ts.Node, Label[]>();
  private readonly nodes = new Map<Source, ts.Node[]>();
  /** Those outside functions. */
  private readonly outerNodes = new Map<Source, ts.Node[]>();
  private readonly named = new Map<string, Label>();
  private readonly sorts = new Map<ts.Node, Sorts>();
  private readonly narrowed = new Map<Label[], Label[]>();
  /** The values that are only stored or handed on. */
  readonly passed = new Set<ts.Node>();
  private guesses?: Guesses;

  constructor(
    readonly values: Values,
    private readonly sources: Source[],
    readonly lineage: Lineage,
    readonly resolve: Resolve,
  ) {
    this.cells = new Cells(lineage);
  }

  /** Tells `values` what each unobserved node holds. It keeps out of the functions of a source that `isTyped`. */
  run(isTyped: (source: Source) => boolean): Paths {
    const { values, cells } = this;
    for (const source of this.sources) this.start(source);
    for (const source of this.sources) this.list(source, isTyped(source));
    // Classes first, since a member is looked for along their lines.
    this.settle(CLASS_PASSES, true);
    this.lineage.seatMixins();
    for (const source of this.sources) this.startMembers(source);
    this.settle(FIRST_PASSES);
    for (let round = 0; round < GUESSING_ROUNDS; round++) {
      this.guesses = new Guesses(cells, this.named);
      this.guesses.fill();
      cells.admits = (cell, label) => this.guesses?.admits(cell, label) ?? true;
      this.settle(LATER_PASSES);
    }
    const isReal = (label: Label): boolean => kindOf(label) !== "module";
    for (const [node, labels] of this.found) {
      const likely = this.seen.has(node) || !labels.every(isReal) ? undefined : this.likely(node, labels);
      if (likely) values.infer(node, likely);
    }
    for (const label of cells.holders()) {
      const content = cells.inherited(label, CONTENT);
      if (content) values.inferContent(label, cells.read(content).filter(isReal));
    }
    return { cells, places: this.places, passed: this.passed };
  }

  /** Where a variable holds several sorts, the code has most likely told them apart before it reads a member. */
  private likely({ parent }: ts.Node, labels: Label[]): Label[] | undefined {
    if (labels.length === 1 || !isAccess(parent)) return labels;
    // The `{}` that replaces a missing argument stands for the objects that callers pass.
    const objects = labels.filter((label) => !isPrimitive(label));
    const isEmpty = (label: Label): boolean => /^\{\s*\}$/.test(this.values.origin(label)?.getText() ?? "");
    const name = accessName(parent) ?? "length";
    return objects.length && objects.every(isEmpty) && !(name in String.prototype) ? objects : undefined;
  }

  private settle(passes: number, classesOnly = false): void {
    for (let pass = 0, before = -1; pass < passes && before !== this.cells.changes; pass++) {
      before = this.cells.changes;
      this.narrowed.clear();
      // Values go from a module to its importers as results, and the other way as arguments.
      for (const source of pass % 2 ? this.sources.toReversed() : this.sources) {
        for (const node of (classesOnly ? this.outerNodes : this.nodes).get(source) ?? []) {
          const labels = this.evaluate(source, node);
          if (classesOnly && ts.isFunctionLike(node)) continue;
          if (labels.length) this.found.set(node, labels);
          else this.found.delete(node);
        }
      }
    }
  }

  /** Lists the nodes that values can pass through, each after its parts. A literal's value is settled at once. */
  private list(source: Source, isTyped: boolean): void {
    const [nodes, outerNodes]: ts.Node[][] = [[], []];
    const visit = (node: ts.Node, isOuter: boolean): void => {
      if (!isTyped || !ts.isFunctionLike(node))
        node.forEachChild((child) => visit(child, isOuter && !ts.isFunctionLike(node)));
      const isIdle = ts.isIdentifier(node)
        ? !source.variable(node) && node.text !== "exports"
        : ts.isLiteralExpression(node) || !(ts.isExpression(node) || MOVERS.has(node.kind) || ts.isFunctionLike(node));
      if (!isIdle) {
        nodes.push(node);
        if (isOuter) outerNodes.push(node);
      } else if (ts.isLiteralExpression(node) || this.seen.has(node)) {
        const labels = this.evaluate(source, node);
        if (labels.length) this.found.set(node, labels);
      }
    };
    source.tree.forEachChild((node) => visit(node, true));
    this.nodes.set(source, nodes);
    this.outerNodes.set(source, outerNodes);
  }

  /** Puts in what was observed. */
  private start(source: Source): void {
    const { values, cells } = this;
    for (const node of source.nodes.values()) {
      const labels = values.observed(node);
      if (labels.length)
        this.seen.set(
          node,
          labels.filter((label) => !/^(null|undefined|emitter)$/.test(label)),
        );
      const variable = labels.length ? source.variable(node) : undefined;
      // An imported module stays known as one, so that its members are found.
      if (variable && !isImported(variable)) cells.see(this.variable(variable), this.seen.get(node) ?? NONE);
      if (!labels.length && ts.isIdentifier(node)) this.presume(source, node);
      const name = values.makes(node) && nameOf(node);
      if (name) this.named.set(name, values.label("instance", node));
    }
  }

  /** Some uses show what a parameter is given, though no test gives it. */
  private presume(source: Source, use: ts.Identifier): void {
    const variable = source.variable(use);
    const [parameter] = variable?.declarations ?? [];
    if (!variable || !ts.isParameter(parameter)) return;
    const isCallback = shiftedFrom(use, source) !== undefined && variable.references.some(invocationOf);
    const kind = isCallback ? "callback" : overridesDefaults(use, source) && "object";
    if (kind) this.cells.put(this.variable(variable), [this.values.label(kind, parameter.name)]);
  }

  private startMembers(source: Source): void {
    const { values, cells } = this;
    // Members belong to the first class in the line that sets them, so bases go first.
    for (const node of source.nodes.values()) {
      const self =
        isAccess(node) && isThis(node.expression) ? values.receivers.get(thisOwner(node) ?? node) : undefined;
      const name = self && writeTo(node as Access) && accessName(node as Access);
      if (name) cells.own(values.canonical(self), name);
    }
  }

  labels(node: ts.Node | undefined): Label[] {
    return (node && this.found.get(node)) ?? NONE;
  }

  variable({ name, declarations }: Variable): Cell {
    return this.cells.of(declarations[0], name, ts.isParameter(declarations[0]));
  }

  result(fn: Callable): Cell {
    return this.cells.resultOf(fn);
  }

  private evaluate(source: Source, node: ts.Node): Label[] {
    const flowed = this.flowed(source, node);
    const seen = this.seen.get(node);
    // The recorder does not know a module, or a class that has no functions.
    return seen && !flowed.some((label) => /^(module|class) /.test(label)) ? seen : flowed;
  }

  /** What a node holds, given what its parts hold. It also moves values to where the node puts them. */
  private flowed(source: Source, node: ts.Node): Label[] {
    const { values, cells } = this;
    if (ts.isIdentifier(node)) {
      const variable = source.variable(node);
      if (!variable) return node.text === "exports" && source.free.has("exports") ? [moduleLabel(source)] : NONE;
      const cell = this.variable(variable);
      const [declaration] = variable.declarations;
      if (isCallable(declaration) || ts.isClassLike(declaration)) return values.of(declaration as ts.Expression);
      const all = this.place(node, cell);
      const isShifted = cell.isParameter && isWritten(variable) && !ts.isParameter(node.parent);
      const labels = isShifted ? all.filter((label) => !comesLater(values.origin(label), node, variable)) : all;
      if (!cell.isProbed && labels.length < 2) return labels;
      const sorts = this.sorts.get(node) ?? sortsAt(node, variable);
      this.sorts.set(node, sorts);
      if (sorts === EVERY_SORT) return labels;
      const plain = PLAIN.find((name) => sortNamed(name) === sorts);
      return plain ? [plain] : labels.filter((label) => sortsOfLabels([label]) & sorts);
    }
    if (isAccess(node)) return this.access(source, node);
    if (isInvocation(node)) return invoke(this, source, node);
    if (ts.isParenthesizedExpression(node)) return this.pass(node, node.expression);
    if (ts.isConditionalExpression(node)) return join(this.labels(node.whenTrue), this.labels(node.whenFalse));
    if (ts.isBinaryExpression(node)) return this.operate(source, node);
    if (ts.isVariableDeclaration(node) || ts.isParameter(node)) this.bind(source, node.name, node.initializer);
    else if (ts.isJsxOpeningLikeElement(node)) invokeTag(this, node);
    else if (ts.isForOfStatement(node)) this.loop(source, node);
    else if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isExportAssignment(node))
      link(this, source, node);
    else if (ts.isObjectLiteralExpression(node)) this.define(values.label("object", node), node.properties);
    else if (ts.isClassLike(node)) this.declareClass(node);
    else if (isCallable(node)) for (const value of returnedValues(node)) this.move(value, this.result(node));
    else if (ts.isArrayLiteralExpression(node))
      for (const element of node.elements) this.move(element, cells.own(values.label("array", node), CONTENT));
    else if (ts.isTypeOfExpression(node)) this.probe(node.expression);
    if (hasModifier(node, ts.SyntaxKind.ExportKeyword)) exportDeclared(this, source, node);
    const isEvident = ts.isExpression(node) || ts.isMethodDeclaration(node);
    return isEvident && !this.seen.has(node)
      ? values.evident(node).filter((label) => !/^(null|undefined)$/.test(label))
      : NONE;
  }

  place(node: ts.Node, cell: Cell): Label[] {
    this.places.set(node, cell);
    if (!this.guesses || cell.isSeen || !cell.used.size) return this.cells.read(cell);
    const known = this.narrowed.get(cell.labels) ?? this.guesses.narrow(cell);
    this.narrowed.set(cell.labels, known);
    return known;
  }

  private pass(node: ts.Node, from: ts.Node): Label[] {
    const cell = this.places.get(from);
    if (cell) this.places.set(node, cell);
    return this.labels(from);
  }

  move(value: ts.Node, to: Cell | undefined): void {
    if (!to) return;
    this.cells.put(to, this.labels(value));
    for (const source of choicesIn(value)) {
      // What takes one sort of a variable's values says nothing of the others.
      if ((this.sorts.get(source) ?? EVERY_SORT) === EVERY_SORT) this.places.get(source)?.targets.add(to);
      this.passed.add(source);
    }
    to.isFed = true;
  }

  probe(node: ts.Node): void {
    const cell = this.places.get(node);
    if (cell) cell.isProbed = true;
  }

  /** The cells of a member, in each of the things that an expression may be. */
  members(holder: ts.Node, name: string, writes = false): Cell[] {
    const { cells } = this;
    const [labels, place] = [this.labels(holder), this.places.get(holder)];
    if (!isAccess(holder.parent) || !isTested(holder.parent)) place?.used.add(name);
    if (!labels.length) return place ? [cells.part(place, name)] : [];
    return labels.flatMap((label) => {
      if (isPrimitive(label)) return [];
      const known = writes ? cells.inherited(label, name) : cells.find(label, name);
      return (
        known ??
        (writes || kindOf(label) !== "instance" ? cells.own(label, name) : cells.part(cells.own(label, RESULT), name))
      );
    });
  }

  read(node: ts.Node, from: Cell[]): Label[] {
    const seen = this.seen.get(node);
    if (seen && from.length === 1) this.cells.see(from[0], seen);
    for (const cell of from.length > 1 ? from : []) cell.isInspected = true;
    return from.length === 1 ? this.place(node, from[0]) : join(...from.map((cell) => this.cells.read(cell)));
  }

  private access(source: Source, node: Access): Label[] {
    const name = accessName(node);
    const holders = this.labels(node.expression);
    if (name === "exports" && dotted(node) === "module.exports") return [moduleLabel(source)];
    if (name === "prototype") return holders.flatMap((label) => this.instanceOf(label) ?? []);
    if (name === "length") {
      this.places.get(node.expression)?.used.add(name);
      return ["number"];
    }
    if (name === undefined && holders.some((label) => kindOf(label) === "instance")) return NONE;
    return this.read(node, this.members(node.expression, name ?? CONTENT, isTarget(node)));
  }

  instanceOf(label: Label): Label | undefined {
    const origin = /^(class|function) /.test(label) ? this.values.origin(label) : undefined;
    return origin && this.values.makes(origin);
  }

  private operate(source: Source, node: ts.BinaryExpression): Label[] {
    const [operator, left, right] = [operatorOf(node), this.labels(node.left), this.labels(node.right)];
    if (isAssignment(node)) {
      const isExport = dotted(node.left) === "module.exports";
      this.move(node.right, isExport ? this.cells.of(source) : this.places.get(node.left));
      return this.pass(node, node.right);
    }
    if (isLogical(node)) return operator === "&&" ? right : join(left, right);
    if (operator === ",") return right;
    if (operator === "instanceof") this.probe(node.left);
    if (/^([!=]==?|[<>]=?|in|instanceof)$/.test(operator)) return ["boolean"];
    if (!operator.startsWith("+")) return ["number"];
    if (left.includes("string") || right.includes("string")) return ["string"];
    return left.includes("number") && right.includes("number") ? ["number"] : NONE;
  }

  bind(source: Source, name: ts.BindingName, value: ts.Node | undefined): void {
    const variable = source.variable(name);
    if (variable && value) this.move(value, this.variable(variable));
    if (variable || !value || ts.isIdentifier(name)) return;
    for (const element of [...name.elements].filter(ts.isBindingElement).filter((one) => !one.dotDotDotToken)) {
      const member = ts.isObjectBindingPattern(name) ? memberName(element.propertyName ?? element.name) : undefined;
      if (member === undefined) continue;
      this.found.set(element, this.read(element, this.members(value, member)));
      this.bind(source, element.name, element);
    }
  }

  private loop(source: Source, { initializer, expression }: ts.ForOfStatement): void {
    const variable = ts.isVariableDeclarationList(initializer) && source.variable(initializer.declarations[0].name);
    this.probe(expression);
    if (!variable || this.labels(expression).some((label) => /^(Weak)?Map /.test(label))) return;
    for (const content of this.members(expression, CONTENT)) this.feed(content, this.variable(variable));
  }

  feed(content: Cell, cell: Cell): void {
    this.cells.put(cell, this.cells.read(content));
    content.targets.add(cell);
    cell.isFed = true;
    if (cell.isSeen) this.cells.put(content, cell.labels);
  }

  private define(label: Label, members: readonly (ts.ObjectLiteralElementLike | ts.ClassElement)[]): void {
    for (const member of members) {
      const name = member.name && memberName(member.name);
      if (!name) continue;
      const cell = this.cells.own(label, name);
      const value = ts.isPropertyDeclaration(member)
        ? member.initializer
        : propertyValue(member as ts.PropertyAssignment);
      if (value && isCallable(value)) this.cells.put(cell, [this.values.label("function", value)]);
      else if (value) this.move(value, cell);
      else if (ts.isGetAccessor(member) && member.body) this.feed(this.result(member), cell);
      const given = ts.isSetAccessor(member) && this.values.sourceOf(member).variable(member.parameters[0]?.name);
      if (given) this.variable(given).targets.add(cell);
    }
  }

  private declareClass(node: ts.ClassLikeDeclaration): void {
    const { values } = this;
    const isStatic = (member: ts.Node): boolean => hasModifier(member, ts.SyntaxKind.StaticKeyword);
    this.define(values.label("class", node), node.members.filter(isStatic));
    this.define(
      values.label("instance", node),
      node.members.filter((member) => !isStatic(member)),
    );
    const bases = this.labels(node.heritageClauses?.[0].types[0].expression).flatMap(
      (one) => this.instanceOf(one) ?? [],
    );
    if (bases.length === 1) this.lineage.extend(values.label("instance", node), bases[0]);
  }
}
