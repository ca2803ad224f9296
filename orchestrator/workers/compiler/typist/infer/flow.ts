/**
 * Follows values through the code that no test reaches: from what was observed, and from what the syntax shows, through
 * variables, members, calls and modules. It ignores the order of statements, and leaves null and undefined out.
 */
import ts from "typescript";
import { exportsOf } from "../modules";
import { Source, type Variable } from "../source";
import {
  accessName,
  dotted,
  hasModifier,
  isAccess,
  isAssignment,
  isAsync,
  isCallTo,
  isCallable,
  isInvocation,
  isLogical,
  isTarget,
  isTested,
  isThis,
  memberName,
  nameOf,
  operatorOf,
  requireBehind,
  required,
  returnedValues,
  thisOwner,
  walk,
  wordFor,
  writeTo,
  type Access,
  type Callable,
  type Invocation,
} from "../syntax";
import { callOf } from "./callbacks";
import { CONTENT, Cells, RESULT, type Cell } from "./cells";
import { definitionsIn, mixedIn, propertyValue } from "./definitions";
import { Guesses } from "./guesses";
import { Lineage } from "./lineage";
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

const CLASS_PASSES = 6;
const FIRST_PASSES = 3;
const LATER_PASSES = 2;
const GUESSING_ROUNDS = 2;
const NONE: Label[] = [];

const GIVES_STRING =
  /^(to(Lower|Upper)Case|trim\w*|substr(ing)?|charAt|replace(All)?|pad(Start|End)|join|toString|toFixed|String)$/;
const GIVES_NUMBER = /^((last)?[iI]ndexOf|charCodeAt|parse(Int|Float)|Number|floor|ceil|round|abs)$/;
const GIVES_ELEMENT = /^(pop|shift|find|findLast|at|get)$/;
const GIVES_SAME = /^(filter|slice|concat|sort|reverse|splice|values)$/;
const VISITS_ELEMENTS = /^(forEach|map|flatMap|filter|find\w*|some|every|sort)$/;

export class Flow {
  private readonly cells: Cells;
  private readonly found = new Map<ts.Node, Label[]>();
  private readonly places = new Map<ts.Node, Cell>();
  private readonly seen = new Map<ts.Node, Label[]>();
  private readonly named = new Map<string, Label>();
  private readonly narrowed = new Map<Label[], Label[]>();
  /** The values that are only stored or handed on. */
  private readonly passed = new Set<ts.Node>();
  private guesses?: Guesses;

  constructor(
    private readonly values: Values,
    private readonly sources: Source[],
    private readonly lineage: Lineage,
    private readonly resolve: Resolve,
  ) {
    this.cells = new Cells(lineage);
  }

  /** Tells `values` what each unobserved node holds. */
  run(): Paths {
    const { values, cells } = this;
    for (const source of this.sources) this.start(source);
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
      // Where a variable holds several sorts, the code has most likely told them apart by now.
      if (!this.seen.has(node) && labels.every(isReal) && (labels.length === 1 || !isAccess(node.parent)))
        values.infer(node, labels);
    }
    for (const label of cells.holders()) {
      const content = cells.inherited(label, CONTENT);
      if (content) values.inferContent(label, cells.read(content).filter(isReal));
    }
    return { cells, places: this.places, passed: this.passed };
  }

  private settle(passes: number, classesOnly = false): void {
    for (let pass = 0, before = -1; pass < passes && before !== this.cells.changes; pass++) {
      before = this.cells.changes;
      this.narrowed.clear();
      // Values go from a module to its importers as results, and the other way as arguments.
      for (const source of pass % 2 ? this.sources.toReversed() : this.sources) {
        const visit = (node: ts.Node): void => {
          if (classesOnly && ts.isFunctionLike(node)) return void this.evaluate(source, node);
          node.forEachChild(visit);
          const labels = this.evaluate(source, node);
          if (labels.length) this.found.set(node, labels);
          else this.found.delete(node);
        };
        source.tree.forEachChild(visit);
      }
    }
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
      const name = values.makes(node) && nameOf(node);
      if (name) this.named.set(name, values.label("instance", node));
    }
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

  private labels(node: ts.Node | undefined): Label[] {
    return (node && this.found.get(node)) ?? NONE;
  }

  private variable({ name, declarations }: Variable): Cell {
    return this.cells.of(declarations[0], name, ts.isParameter(declarations[0]));
  }

  private result(fn: Callable): Cell {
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
      return this.place(node, cell);
    }
    if (isAccess(node)) return this.access(source, node);
    if (isInvocation(node)) return this.invoke(source, node);
    if (ts.isParenthesizedExpression(node)) return this.pass(node, node.expression);
    if (ts.isConditionalExpression(node)) return join(this.labels(node.whenTrue), this.labels(node.whenFalse));
    if (ts.isBinaryExpression(node)) return this.operate(source, node);
    if (ts.isVariableDeclaration(node) || ts.isParameter(node)) this.bind(source, node.name, node.initializer);
    else if (ts.isJsxOpeningLikeElement(node)) this.render(node);
    else if (ts.isForOfStatement(node)) this.loop(source, node);
    else if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isExportAssignment(node))
      this.link(source, node);
    else if (ts.isObjectLiteralExpression(node)) this.define(values.label("object", node), node.properties);
    else if (ts.isClassLike(node)) this.declareClass(node);
    else if (isCallable(node)) for (const value of returnedValues(node)) this.move(value, this.result(node));
    else if (ts.isArrayLiteralExpression(node))
      for (const element of node.elements) this.move(element, cells.own(values.label("array", node), CONTENT));
    else if (ts.isTypeOfExpression(node)) this.probe(node.expression);
    if (hasModifier(node, ts.SyntaxKind.ExportKeyword)) this.exportDeclared(source, node);
    const isEvident = ts.isExpression(node) || ts.isMethodDeclaration(node);
    return isEvident && !this.seen.has(node)
      ? values.evident(node).filter((label) => !/^(null|undefined)$/.test(label))
      : NONE;
  }

  private place(node: ts.Node, cell: Cell): Label[] {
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

  private move(value: ts.Node, to: Cell | undefined): void {
    if (!to) return;
    this.cells.put(to, this.labels(value));
    for (const source of choicesIn(value)) {
      this.places.get(source)?.targets.add(to);
      this.passed.add(source);
    }
    to.isFed = true;
  }

  private probe(node: ts.Node): void {
    const cell = this.places.get(node);
    if (cell) cell.isProbed = true;
  }

  /** The cells of a member, in each of the things that an expression may be. */
  private members(holder: ts.Node, name: string, writes = false): Cell[] {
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

  private read(node: ts.Node, from: Cell[]): Label[] {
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

  private instanceOf(label: Label): Label | undefined {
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

  private bind(source: Source, name: ts.BindingName, value: ts.Node | undefined): void {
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

  private feed(content: Cell, cell: Cell): void {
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

  private module(source: Source, specifier: string): Label[] {
    const module = this.resolve(specifier, source);
    if (typeof module === "string") return [`module ${module}`];
    const replaced = this.cells.read(this.cells.of(module));
    return replaced.length
      ? replaced
      : module.isEsModule || !/^(replaced|repeated|stated)$/.test(exportsOf(module).form)
        ? [moduleLabel(module)]
        : NONE;
  }

  private link(source: Source, node: ts.ImportDeclaration | ts.ExportDeclaration | ts.ExportAssignment): void {
    const { cells } = this;
    const exported = (name: string): Cell => cells.own(moduleLabel(source), name);
    if (ts.isExportAssignment(node)) return this.move(node.expression, exported("default"));
    const from = node.moduleSpecifier && this.module(source, (node.moduleSpecifier as ts.StringLiteral).text);
    const taken = (name: string): Label[] => join(...(from ?? []).map((label) => cells.read(cells.own(label, name))));
    walk(node, (part) => {
      if (ts.isExportSpecifier(part)) {
        const local = part.propertyName ?? part.name;
        cells.put(exported(part.name.text), from ? taken(local.text) : this.labels(local));
      }
      const variable = ts.isIdentifier(part) && ts.isImportDeclaration(node) ? source.variable(part) : undefined;
      const member = ts.isImportSpecifier(part.parent)
        ? (part.parent.propertyName ?? part.parent.name).text
        : "default";
      const isWhole = ts.isNamespaceImport(part.parent) || (member === "default" && !taken(member).length);
      if (variable)
        cells.put(
          this.variable(variable),
          isWhole
            ? (from ?? NONE).filter((label) => ts.isNamespaceImport(part.parent) || kindOf(label) !== "module")
            : taken(member),
        );
    });
  }

  private exportDeclared(source: Source, node: ts.Node): void {
    const names = ts.isVariableStatement(node)
      ? node.declarationList.declarations.map(({ name }) => name)
      : [ts.getNameOfDeclaration(node as ts.Declaration)];
    for (const name of names) {
      const key = hasModifier(node, ts.SyntaxKind.DefaultKeyword) ? "default" : name?.getText();
      const labels = ts.isVariableStatement(node) ? this.labels(name) : this.values.of(node as ts.Expression);
      if (key) this.cells.put(this.cells.own(moduleLabel(source), key), labels);
    }
  }

  private invoke(source: Source, node: Invocation): Label[] {
    const { values, cells } = this;
    const specifier = required(node);
    if (specifier !== undefined) return this.module(source, specifier);
    const call = callOf(node);
    const given = call.arguments ?? [];
    if (ts.isCallExpression(node)) this.extend(node);
    const method = isAccess(call.callee) ? accessName(call.callee) : undefined;
    const holder = isAccess(call.callee) ? call.callee.expression : undefined;
    if (holder && method && this.labels(holder).some((label) => /^(array|(Weak)?(Map|Set)) /.test(label)))
      return this.collect(source, node, holder, method);

    const isSuper = call.callee.kind === ts.SyntaxKind.SuperKeyword;
    const self = isSuper ? values.receivers.get(thisOwner(node) ?? node) : undefined;
    const callees = this.labels(call.callee);
    const made = isSuper ? [self && this.lineage.baseOf(self)] : callees.map((label) => this.instanceOf(label));
    const functions =
      ts.isNewExpression(node) || isSuper
        ? made.flatMap((label) => (label && this.constructorOf(label)) || [])
        : [...callees, ...this.overrides(holder, method)].flatMap((label) =>
            kindOf(label) === "function" ? [values.origin(label) as Callable] : [],
          );
    for (const fn of functions.filter((one) => one && isCallable(one))) {
      fn.parameters.forEach((parameter, at) => {
        if (given[at] && !parameter.dotDotDotToken) this.bind(values.sourceOf(fn), parameter.name, given[at]);
      });
    }
    if (ts.isNewExpression(node)) {
      const name = dotted(node.expression) ?? "";
      return /^(Weak)?(Map|Set)$/.test(name) ? [values.label(name, node)] : made.filter((label) => label !== undefined);
    }
    this.probe(call.callee);
    // A function from outside that is kept in a variable or a field is the user's, and takes back what it gave.
    const isUsers =
      callees.some((label) => kindOf(label) === "callback") &&
      !this.labels(holder).some((label) => /^(module|foreign) /.test(label));
    const isResolver = /^(resolve|cb|callback|done)$/.test(wordFor(call.callee) ?? "") && !holder;
    for (const argument of isUsers || isResolver ? (node.arguments ?? []) : []) {
      for (const value of choicesIn(argument)) {
        this.passed.add(value);
        this.places.get(value)?.targets.add(cells.outside);
      }
    }
    const plain = functions.filter((fn) => fn && isCallable(fn) && !isAsync(fn) && !fn.asteriskToken);
    if (functions.length)
      return this.read(
        node,
        plain.map((fn) => this.result(fn)),
      );
    const name = wordFor(call.callee) ?? "";
    if (GIVES_STRING.test(name)) return ["string"];
    if (GIVES_NUMBER.test(name)) return ["number"];
    if (isCallTo(node, "Object.create")) return [values.label("object", node)];
    // What a function from outside gave at one call is the best guess for another.
    const place = this.places.get(call.callee);
    const isForeign = holder && this.labels(holder).some((label) => kindOf(label) === "foreign");
    const result = place && !isForeign ? cells.part(place, RESULT) : undefined;
    if (result && result.labels.length < 2) return this.read(node, [result]);
    if (result && this.seen.has(node)) cells.see(result, this.seen.get(node) ?? NONE);
    return this.place(node, cells.of(node));
  }

  /** A tag calls its component, with its attributes as one object. */
  private render({ tagName, attributes }: ts.JsxOpeningLikeElement): void {
    for (const fn of this.labels(tagName)
      .flatMap((label) => this.values.origin(label) ?? [])
      .filter(isCallable)) {
      const pattern = fn.parameters[0]?.name;
      for (const element of pattern && ts.isObjectBindingPattern(pattern) ? pattern.elements : []) {
        const name = memberName(element.propertyName ?? element.name);
        const given = attributes.properties
          .filter(ts.isJsxAttribute)
          .find((one) => one.name.getText() === name)?.initializer;
        this.bind(
          this.values.sourceOf(fn),
          element.name,
          given && ts.isJsxExpression(given) ? given.expression : given,
        );
      }
    }
  }

  private overrides(holder: ts.Node | undefined, method: string | undefined): Label[] {
    const heirs = method ? this.labels(holder).flatMap((label) => this.lineage.descendants(label)) : [];
    const cells = new Set(heirs.flatMap((heir) => this.cells.inherited(heir, method as string) ?? []));
    return [...cells].flatMap((cell) => cell.labels);
  }

  private constructorOf(instance: Label): Callable | undefined {
    const makers = this.lineage.line(instance).map((label) => this.values.origin(label));
    const own = makers.map((maker) =>
      maker && ts.isClassLike(maker) ? maker.members.find(ts.isConstructorDeclaration) : maker,
    );
    return own.find((node) => node !== undefined && isCallable(node));
  }

  private extend(call: ts.CallExpression): void {
    const [host, ...mixins] = mixedIn(call).map(
      (node) => this.labels(node).flatMap((label) => this.instanceOf(label) ?? [])[0],
    );
    for (const mixin of mixins) if (host && mixin) this.lineage.mix(host, mixin);
    for (const { target, name, value, getter } of definitionsIn(call)) {
      for (const cell of this.members(target, name, true)) {
        if (value) this.move(value, cell);
        if (getter) this.feed(this.result(getter), cell);
      }
    }
  }

  /** A method of an array, a set or a map. */
  private collect(source: Source, node: Invocation, holder: ts.Expression, method: string): Label[] {
    const [first, second] = node.arguments ?? [];
    const contents = this.members(holder, CONTENT);
    const stored = method === "set" ? [second] : /^(push|unshift|add)$/.test(method) ? [...(node.arguments ?? [])] : [];
    const visitor = VISITS_ELEMENTS.test(method) && first && isCallable(first) ? first : undefined;
    const element = visitor?.parameters[0] && source.variable(visitor.parameters[0].name);
    for (const content of contents) {
      for (const value of stored.filter(Boolean)) this.move(value, content);
      if (element) this.feed(content, this.variable(element));
    }
    if (GIVES_ELEMENT.test(method)) return this.read(node, contents);
    return GIVES_SAME.test(method) ? this.labels(holder) : NONE;
  }
}

function moduleLabel(source: Source): Label {
  return `module ${source.path}`;
}

function isImported({ declarations: [declaration] }: Variable): boolean {
  return (
    ts.isNamespaceImport(declaration) ||
    (ts.isVariableDeclaration(declaration) &&
      ts.isIdentifier(declaration.name) &&
      requireBehind(declaration) !== undefined)
  );
}

function join(...lists: Label[][]): Label[] {
  return [...new Set(lists.flat())];
}

/** The values of which an expression gives one. */
function choicesIn(node: ts.Node): ts.Node[] {
  if (ts.isParenthesizedExpression(node)) return choicesIn(node.expression);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(choicesIn);
  return isLogical(node) ? [node.left, node.right].flatMap(choicesIn) : [node];
}
