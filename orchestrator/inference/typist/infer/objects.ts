/** Groups the objects that a program handles into kinds, each with the members that the source uses. */
import ts from "typescript";
import type { Source } from "../source";
import {
  accessName,
  dotted,
  inner,
  invocationOf,
  isAccess,
  isCallable,
  isTarget,
  isThis,
  memberName,
  nameOf,
  returnedValues,
  thisOwner,
  walk,
  writeTo,
  type Access,
  type Invocation,
} from "../syntax";
import { definitionsIn } from "./definitions";
import { Flow, type Resolve } from "./flow";
import { OTHER_KEY, addUse, isEvidence, type Kind, type Use } from "./kind";
import { Lineage } from "./lineage";
import { Passing } from "./passing";
import {
  absorbReceivers,
  findCopies,
  findDefinedMethods,
  findFunctionsWithMembers,
  findHolders,
  findMakers,
  findSpreads,
} from "./makers";
import { singular } from "./naming";
import { isPrimitive, kindOf, type Label, type Values } from "./values";
import { areVariants } from "./variants";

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
  readonly kinds = new Map<Label, Kind>();
  private inCode?: Meeting[];
  private readonly awaited = new Map<Label, Label[]>();

  constructor(
    readonly values: Values,
    private readonly sources: Source[],
    resolve: Resolve,
    isDocumented: (parameter: ts.ParameterDeclaration) => boolean,
    isTyped: (source: Source) => boolean,
  ) {
    for (const source of sources) findMakers(this, source);
    for (const source of sources) findHolders(this, source);
    for (const source of sources) findCopies(this, source);
    for (const [label, bases] of values.subjects("extends")) this.kind(label).base ??= bases[0];
    for (const source of sources) findDefinedMethods(this, source);
    absorbReceivers(this);
    for (const { label, base } of this.all())
      if (base?.startsWith("instance ")) this.lineage.extend(label, values.canonical(base));
    new Passing(values, new Flow(values, sources, this.lineage, resolve).run(isTyped), isDocumented).open();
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
    for (const source of sources) findSpreads(this, source);
    for (const source of sources) findFunctionsWithMembers(this, source);
    for (const { word, declaration, labels } of this.meetings()) {
      const kinds = values.distinct(labels).flatMap((label) => this.kinds.get(label) ?? []);
      const plain = kinds.filter(({ label }) => kindOf(label) === "object");
      if (plain.length > 1) for (const kind of plain) kind.isMixed = true;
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
    for (const { labels, ...meeting } of (this.inCode ??= [...this.meetingsInCode()].filter(
      (one) => !one.labels.every(isPrimitive),
    )))
      yield { ...meeting, labels: values.distinct(labels) };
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

  /** Variables and results. What they hold does not change, though kinds merge. */
  private *meetingsInCode(): Generator<Meeting> {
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
  }

  kind(given: Label): Kind {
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

  private noteDefinitions(call: ts.CallExpression): void {
    const { values } = this;
    for (const { target, name, node, value, getter, isReadOnly } of definitionsIn(call)) {
      const given = getter ? returnedValues(getter) : value ? [value as ts.Expression] : [];
      const labels = values.distinct(given.flatMap((one) => values.of(one)));
      const self = isThis(target) ? values.receivers.get(thisOwner(target) ?? target) : undefined;
      const holders = self ? [self] : values.of(target).filter((label) => !isPrimitive(label));
      if (holders.length === 1 && given.length)
        addUse(this.kind(holders[0]), name, { node, value, labels, defines: true, isReadOnly });
    }
  }

  private noteIteration({ expression }: ts.ForOfStatement | ts.SpreadElement): void {
    for (const label of this.values.of(expression)) if (kindOf(label) === "object") this.kind(label).isIterated = true;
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
        const keys =
          kind.holder || kind.maker || kindOf(holder) === "function"
            ? values.recorded(`keys ${values.site(node)}`)
            : [];
        for (const known of keys) if (known !== OTHER_KEY) addUse(kind, known, use);
        if (keys.includes(OTHER_KEY)) kind.indexed.push({ ...use, isUnnamed: true });
        else if (!keys.length) kind.indexed.push(use);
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
        return (
          shared > 0 &&
          (isBag || areVariants(kind, other.kind) || shared >= Math.min(keys.size, other.keys.size) * OVERLAP)
        );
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
    into.isMixed ||=
      kind.isMixed || !kind.literals.length || !into.literals.some((one) => !kind.literals.includes(one));
  }

  /** The members that tell kinds apart. Asking an object of our own for something that it lacks tells nothing. */
  private telling(kind: Kind): Set<string> {
    const isOwn = kind.maker !== undefined || kind.literals.some((literal) => literal.properties.length > 0);
    const counts = ([name, uses]: [string, Use[]]): boolean =>
      !(name in Object.prototype) && (!isOwn || uses.some(isEvidence));
    return new Set([...kind.members].filter(counts).map(([name]) => name));
  }
}
