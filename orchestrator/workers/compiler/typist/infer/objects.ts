/** Groups the objects that a program handles into kinds, each with the members that the source uses. */
import ts from "typescript";
import { exportsOf } from "../modules";
import type { Source } from "../source";
import {
  accessName,
  assigned,
  dotted,
  enclosingCallable,
  hasModifier,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isCallable,
  isFunctionValue,
  isTarget,
  isThis,
  memberName,
  nameOf,
  returnedValues,
  thisOwner,
  thisUses,
  walk,
  writeTo,
  type Access,
  type Invocation,
} from "../syntax";
import { definitionsIn } from "./definitions";
import { Flow, type Resolve } from "./flow";
import { Generics } from "./generics";
import { addUse, isEvidence, type Kind, type Use } from "./kind";
import { Lineage } from "./lineage";
import { singular } from "./naming";
import { isPrimitive, kindOf, type Label, type Values } from "./values";

/** Values that share a place, and the code's word for that place. */
export interface Meeting {
  word?: string;
  declaration?: ts.Declaration;
  labels: Label[];
}

/** Two objects are of one kind if they meet, and this much of the smaller one's members are in the other. */
const OVERLAP = 0.6;

export class Objects {
  readonly lineage = new Lineage();
  /** The type parameters of functions and classes that only pass values on. */
  readonly generics: Map<ts.Node, string[]>;
  private readonly kinds = new Map<Label, Kind>();
  private readonly awaited = new Map<Label, Label[]>();

  constructor(
    private readonly values: Values,
    private readonly sources: Source[],
    resolve: Resolve,
    isDocumented: (parameter: ts.ParameterDeclaration) => boolean,
  ) {
    for (const source of sources) this.findMakers(source);
    for (const source of sources) this.findHolders(source);
    for (const source of sources) this.findCopies(source);
    for (const [label, bases] of values.subjects("extends")) this.kind(label).base ??= bases[0];
    for (const source of sources) this.findDefinedMethods(source);
    this.absorbReceivers();
    for (const { label, base } of this.all())
      if (base?.startsWith("instance ")) this.lineage.extend(label, values.canonical(base));
    this.generics = new Generics(
      values,
      new Flow(values, sources, this.lineage, resolve).run(),
      isDocumented,
    ).parameters;
    for (const kind of this.all()) kind.base ??= this.lineage.baseOf(kind.label);
    const memberValues = new Map<string, Label[]>();
    for (const [subject, labels] of values.subjects("member")) {
      const key = `${subject.split(" ", 1)[0]} ${values.canonical(subject.slice(subject.indexOf(" ") + 1))}`;
      memberValues.set(key, [...(memberValues.get(key) ?? []), ...labels]);
    }
    for (const source of sources) {
      walk(source.tree, (node) => {
        if (isAccess(node)) this.noteAccess(node, memberValues);
        if (ts.isObjectLiteralExpression(node) && !isTarget(node)) this.noteLiteral(node);
        if (ts.isAwaitExpression(node) || ts.isCallExpression(node) || ts.isNewExpression(node)) this.notePromise(node);
        if (ts.isObjectBindingPattern(node)) this.notePattern(node);
        if (ts.isCallExpression(node)) this.noteDefinitions(node);
        if (ts.isForOfStatement(node) || (ts.isSpreadElement(node) && !isTarget(node))) this.noteIteration(node);
      });
    }
    // Merging two kinds makes their members meet, so go round again.
    for (let round = 0; round < 3; round++) for (const meeting of this.meetings()) this.unite(meeting);
    for (const { word, declaration, labels } of this.meetings()) {
      const kinds = values.distinct(labels).flatMap((label) => this.kinds.get(label) ?? []);
      if (declaration && ts.isParameter(declaration)) for (const kind of kinds) kind.parameters.push(declaration);
      // The variable that a literal is made for says best what it is.
      const made = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
      const weight = made && ts.isObjectLiteralExpression(made) && made.properties.length > 2 ? 3 : 1;
      if (word) for (const { words } of kinds) words.set(word, (words.get(word) ?? 0) + weight / kinds.length);
    }
  }

  find(label: Label): Kind | undefined {
    return this.kinds.get(this.values.canonical(label));
  }

  all(): Kind[] {
    return [...this.kinds.values()];
  }

  /** What an array, a set or a map held, or what was stored under an object's computed keys. */
  content(label: Label): Label[] {
    const origin = label.includes("/") ? undefined : this.values.origin(label);
    const written =
      origin && ts.isArrayLiteralExpression(origin)
        ? origin.elements.flatMap((element) => this.values.of(element))
        : [];
    const indexed = (this.find(label)?.indexed ?? []).flatMap((use) => use.labels.filter((one) => one !== "undefined"));
    return this.values.distinct([
      ...this.values.recorded(`element ${label}`),
      ...written,
      ...indexed,
      ...this.passed(label, ["push", "unshift", "add"], 0),
      ...this.passed(label, ["set"], 1),
      ...(this.awaited.get(label) ?? []),
    ]);
  }

  /** The keys of a map. */
  keys(label: Label): Label[] {
    return [...this.values.recorded(`key ${label}`), ...this.passed(label, ["set"], 0)];
  }

  /** What a built-in container's methods were given. Sampling sees it only if the container is used again. */
  private passed(label: Label, methods: string[], position: number): Label[] {
    const members = /^(array|(Weak)?(Map|Set)) /.test(label) ? this.find(label)?.members : undefined;
    return methods
      .flatMap((name) => members?.get(name) ?? [])
      .flatMap(({ node }) => {
        const argument =
          isAccess(node) && this.values.of(node.expression).length === 1
            ? invocationOf(node)?.arguments?.[position]
            : undefined;
        return argument ? this.values.of(argument) : [];
      });
  }

  *meetings(): Generator<Meeting> {
    const { values } = this;
    for (const source of this.sources) {
      for (const node of source.nodes.values()) {
        const variable = ts.isIdentifier(node) ? source.variable(node) : undefined;
        if (variable && ts.getNameOfDeclaration(variable.declarations[0]) === node)
          yield { word: variable.name, declaration: variable.declarations[0], labels: values.ofVariable(variable) };
        if (isCallable(node))
          yield {
            word: nameOf(node)?.replace(/^_*(create|make|new|get|build|to)(?=[A-Z])|.*/, (all, verb?: string) =>
              verb ? "" : `${all}Result`,
            ),
            labels: returnedValues(node).flatMap((value) => values.of(value)),
          };
      }
    }
    for (const kind of this.all()) {
      for (const [word, uses] of kind.members) {
        const labels = values.distinct(uses.flatMap((use) => use.labels));
        yield { word, labels };
        yield {
          word: singular(word),
          labels: labels.flatMap((label) => (isPrimitive(label) ? [] : this.content(label))),
        };
      }
      yield { labels: this.content(kind.label) };
    }
  }

  private kind(given: Label): Kind {
    const label = this.values.canonical(given);
    const kind = this.kinds.get(label) ?? {
      label,
      members: new Map(),
      indexed: [],
      literals: [],
      parameters: [],
      calls: [],
      words: new Map(),
    };
    this.kinds.set(label, kind);
    return kind;
  }

  private findMakers(source: Source): void {
    const { values } = this;
    for (const node of source.nodes.values()) {
      if (ts.isClassLike(node)) {
        const kind = Object.assign(this.kind(values.label("instance", node)), { maker: node });
        for (const member of node.members) {
          values.receivers.set(
            member,
            hasModifier(member, ts.SyntaxKind.StaticKeyword) ? values.label("class", node) : kind.label,
          );
        }
      }
      const isPrototype = isAccess(node) && accessName(node) === "prototype";
      const named =
        isPrototype || ts.isNewExpression(node) ? source.constant(inner((node as Access).expression)) : undefined;
      const maker =
        named ??
        (isCallable(node) &&
        /^[A-Z]/.test(nameOf(node) ?? "") &&
        thisUses(node).some((use) => isAccess(use.parent) && writeTo(use.parent))
          ? node
          : undefined);
      if (!maker || !(ts.isFunctionDeclaration(maker) || ts.isFunctionExpression(maker))) continue;
      const kind = Object.assign(this.kind(values.label("instance", maker)), { maker });
      values.receivers.set(maker, kind.label);
      const replacement = isPrototype ? writeTo(node as Access)?.right : undefined;
      for (const label of replacement ? values.of(replacement) : []) {
        if (kindOf(label) === "object" && values.origin(label) === assigned(replacement as ts.Expression))
          values.alias(label, kind.label);
      }
    }
  }

  /** `var api = {}` followed by `api.method = function () {}`. */
  private findHolders(source: Source): void {
    const { values } = this;
    const exports = exportsOf(source);
    if (exports.form === "properties" && !exports.value)
      this.kind(values.label("object", source.tree)).holder = source.tree;
    for (const node of source.nodes.values()) {
      const literal = ts.isObjectLiteralExpression(node) ? this.find(values.label("object", node)) : undefined;
      for (const property of literal?.maker ? (node as ts.ObjectLiteralExpression).properties : []) {
        values.receivers.set(
          ts.isPropertyAssignment(property) ? inner(property.initializer) : property,
          (literal as Kind).label,
        );
      }
      if (!isAssignment(node) || !isAccess(node.left) || !isFunctionValue(assigned(node))) continue;
      const receiver = inner(node.left.expression);
      const declaration = source.variable(receiver)?.declarations[0];
      const value = source.constant(receiver);
      const isHolder =
        declaration &&
        ts.isVariableDeclaration(declaration) &&
        enclosingCallable(declaration) === enclosingCallable(node);
      const labels = values.of(receiver);
      if (
        isHolder &&
        value &&
        labels.length === 1 &&
        (values.isMadeHere(labels[0]) || (isFunctionValue(value) && !values.receivers.has(value)))
      ) {
        const kind = this.kind(labels[0]);
        kind.holder ??= declaration;
        if (isFunctionValue(value) && !kind.calls.length) kind.calls.push(value);
      }
      const kind = labels.length === 1 ? this.find(labels[0]) : undefined;
      if (kind && (kind.holder ?? kind.maker)) values.receivers.set(assigned(node), kind.label);
    }
  }

  /** A function that is defined on an object runs on that object. */
  private findDefinedMethods(source: Source): void {
    const { values } = this;
    for (const node of source.nodes.values()) {
      for (const { target, methods } of ts.isCallExpression(node) ? definitionsIn(node) : []) {
        const [label, ...others] = values.of(target);
        const kind = label && !others.length ? this.find(label) : undefined;
        for (const fn of kind && (kind.holder ?? kind.maker) ? methods : [])
          values.receivers.set(fn, (kind as Kind).label);
      }
    }
  }

  private noteDefinitions(call: ts.CallExpression): void {
    const { values } = this;
    for (const { target, name, node, value, getter } of definitionsIn(call)) {
      const given = getter ? returnedValues(getter) : value ? [value as ts.Expression] : [];
      const labels = values.distinct(given.flatMap((one) => values.of(one)));
      const holders = values.of(target).filter((label) => !isPrimitive(label));
      if (holders.length === 1 && given.length)
        addUse(this.kind(holders[0]), name, { node, value, labels, defines: true });
    }
  }

  private noteIteration({ expression }: ts.ForOfStatement | ts.SpreadElement): void {
    for (const label of this.values.of(expression)) if (kindOf(label) === "object") this.kind(label).isIterated = true;
  }

  /** `{ ...original }` is of the original's kind. */
  private findCopies(source: Source): void {
    for (const node of source.nodes.values()) {
      const [spread, ...others] = ts.isObjectLiteralExpression(node) && !isTarget(node) ? node.properties : [];
      const [original, ...more] =
        spread && ts.isSpreadAssignment(spread) && !others.length ? this.values.of(spread.expression) : [];
      if (original && !more.length && kindOf(original) === "object" && !this.find(original)?.holder)
        this.values.alias(this.values.label("object", node), original);
    }
  }

  /** Whatever a holder's methods run on is of its kind, however it came by them: mixins, prototypes, copies. */
  private absorbReceivers(): void {
    for (const [fn, label] of this.values.receivers) {
      for (const seen of isCallable(fn) ? thisUses(fn).flatMap((use) => this.values.observed(use)) : []) {
        const other = this.find(seen);
        const origin = this.values.origin(seen);
        const kind = this.find(label);
        if (
          !kind ||
          kind === other ||
          other?.holder ||
          other?.maker ||
          !/^(object|foreign|function|callback) /.test(seen)
        )
          continue;
        if (kindOf(seen) === "function" && origin && isCallable(origin)) kind.calls.push(origin);
        this.values.alias(seen, label);
        if (other) this.kinds.delete(other.label);
      }
    }
  }

  private noteAccess(node: Access, memberValues: Map<string, Label[]>): void {
    const { values } = this;
    const key = ts.isElementAccessExpression(node) ? inner(node.argumentExpression) : undefined;
    const isSymbol = key !== undefined && (dotted(key)?.startsWith("Symbol.") || values.of(key).join() === "symbol");
    const name = isSymbol ? `[${dotted(key)}]` : accessName(node);
    const value = writeTo(node)?.right;
    if (name === "[undefined]" || name?.startsWith("#") || name === "prototype" || name === "__proto__") return;
    // A base class may have no instances of its own, and still declares what its methods use.
    const self = isThis(node.expression) ? values.receivers.get(thisOwner(node) ?? node) : undefined;
    for (const holder of values
      .distinct([...values.of(node.expression), self ?? ""])
      .filter((label) => !isPrimitive(label))) {
      const seen =
        holder === self || !values.isSeen(node.expression) || values.replaced.has(node)
          ? values.observed(node)
          : (memberValues.get(`${values.site(node)} ${holder}`) ?? []);
      const use = { node, value, labels: values.distinct(seen.length || !value ? seen : values.of(value)) };
      const kind = this.kind(holder);
      if (use.labels.includes("emitter")) kind.base ??= "EventEmitter<";
      else if (name !== undefined) addUse(kind, name, use);
      else {
        const keys = kind.holder || kind.maker ? values.recorded(`keys ${values.site(node)}`) : [];
        for (const known of keys) addUse(kind, known, use);
        if (!keys.length) kind.indexed.push(use);
      }
    }
  }

  /** What a promise gave to `await` or to `then`, or was resolved with. */
  private notePromise(node: ts.AwaitExpression | Invocation): void {
    const { values } = this;
    const [callback] = ts.isAwaitExpression(node) ? [] : (node.arguments ?? []);
    const first = callback && isCallable(callback) ? callback.parameters[0]?.name : undefined;
    const note = (promise: ts.Expression, labels: Label[]): void => {
      for (const label of values.observed(inner(promise)).filter((one) => one.endsWith(" Promise<")))
        this.awaited.set(label, [...(this.awaited.get(label) ?? []), ...labels]);
    };
    if (ts.isAwaitExpression(node)) note(node.expression, values.observed(node));
    else if (first && isAccess(node.expression) && accessName(node.expression) === "then")
      note(node.expression.expression, values.observed(first));
    else if (first && ts.isNewExpression(node))
      note(
        node,
        (values.sourceOf(node).variable(first)?.references ?? []).flatMap(
          (use) =>
            invocationOf(use)
              ?.arguments?.slice(0, 1)
              .flatMap((value) => values.of(value)) ?? [],
        ),
      );
  }

  private noteLiteral(node: ts.ObjectLiteralExpression): void {
    const kind = this.kind(this.values.label("object", node));
    kind.literals.push(node);
    for (const property of node.properties) {
      const name = property.name && memberName(property.name);
      const value = ts.isPropertyAssignment(property)
        ? property.initializer
        : ts.isShorthandPropertyAssignment(property)
          ? property.name
          : undefined;
      if (!name || name === "__proto__") continue;
      if (value) addUse(kind, name, { node: property, value, labels: this.values.of(value) });
      else if (ts.isMethodDeclaration(property))
        addUse(kind, name, { node: property, value: property, labels: [this.values.label("function", property)] });
      else if (ts.isGetAccessor(property))
        addUse(kind, name, { node: property, labels: returnedValues(property).flatMap((one) => this.values.of(one)) });
    }
  }

  private notePattern(pattern: ts.ObjectBindingPattern): void {
    const from = ts.isVariableDeclaration(pattern.parent) ? pattern.parent.initializer : undefined;
    for (const holder of from ? this.values.of(from).filter((label) => !isPrimitive(label)) : []) {
      for (const element of pattern.elements) {
        const name = element.dotDotDotToken ? undefined : memberName(element.propertyName ?? element.name);
        const variable = this.values.sourceOf(pattern).variable(element.name);
        const labels = [
          ...(variable ? this.values.ofVariable(variable) : []),
          ...(element.initializer ? ["undefined"] : []),
        ];
        if (name) addUse(this.kind(holder), name, { node: element, labels });
      }
    }
  }

  private unite({ labels, declaration }: Meeting): void {
    const kinds = this.values
      .distinct(labels)
      .flatMap((label) => (/^(object|instance|foreign|function) /.test(label) ? (this.kinds.get(label) ?? []) : []));
    const isNominal = (kind: Kind): boolean => Boolean(kind.holder ?? kind.maker) || kindOf(kind.label) !== "object";
    const kept = kinds
      .filter(isNominal)
      .filter((kind) => kindOf(kind.label) !== "function" || kind.holder)
      .map((kind) => ({ kind, keys: this.telling(kind) }));
    const plain = kinds.filter((one) => !isNominal(one));
    // Many kinds of literal in one parameter are one bag of options.
    const isBag =
      declaration !== undefined &&
      ts.isParameter(declaration) &&
      plain.filter(({ literals }) => literals.length).length > 2;
    for (const kind of plain) {
      const keys = this.telling(kind);
      // A plain object passes for a class's instance only as a stand-in from outside, such as a test double.
      const match = kept.find((other) => {
        const shared = [...keys].filter((key) => other.keys.has(key)).length;
        if (isNominal(other.kind))
          return (
            !kind.literals.some((literal) => literal.properties.length) && shared > 0 && shared >= keys.size * OVERLAP
          );
        return shared > 0 && (isBag || shared >= Math.min(keys.size, other.keys.size) * OVERLAP);
      });
      if (!match) kept.push({ kind, keys });
      else this.merge(kind, match.kind, !isNominal(match.kind));
    }
  }

  private merge(kind: Kind, into: Kind, withMembers: boolean): void {
    this.values.alias(kind.label, into.label);
    this.kinds.delete(kind.label);
    if (!withMembers) return;
    for (const [name, uses] of kind.members) for (const use of uses) addUse(into, name, use);
    into.indexed.push(...kind.indexed);
    into.literals.push(...kind.literals);
    into.isIterated ||= kind.isIterated;
  }

  /** The members that tell kinds apart. Asking an object of our own for something that it lacks tells nothing. */
  private telling(kind: Kind): Set<string> {
    const isOwn = kind.maker !== undefined || kind.literals.some((literal) => literal.properties.length > 0);
    const counts = ([name, uses]: [string, Use[]]): boolean =>
      !(name in Object.prototype) && (!isOwn || uses.some(isEvidence));
    return new Set([...kind.members].filter(counts).map(([name]) => name));
  }
}
