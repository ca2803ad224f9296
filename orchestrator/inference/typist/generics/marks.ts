/** Puts a type of its own, a mark, in place of each part of a written type, so that the compiler shows where that goes. */
import ts from "typescript";
import { type Shape } from "../draft";
import { sortOf } from "../infer/blend";
import { isErrorWord } from "../infer/naming";
import { isAnyWord } from "../infer/passing";
import { takesAll } from "../mend/anys";
import type { View } from "../mend/view";
import { sortNamed } from "../sorts";
import {
  askedOf,
  enclosingCallable,
  invocationOf,
  isAccess,
  isArgument,
  isCallTo,
  isCallable,
  isInvocation,
  isTarget,
  outer,
} from "../syntax";
import {
  UNDEFINED,
  UNKNOWN,
  contentOf,
  filter,
  global,
  identity,
  isNullish,
  isRecord,
  isVague,
  isWord,
  partsOf,
  present,
  recordOf,
  union,
  word,
  type Member,
  type Slot,
  type Type,
} from "../types";
import type { Owner, Site } from "./owners";

export const MARK = "__Mark";

const ANY_LIST =
  /^_*(list|arr|array|items|values|elements|iterable|collection|promise|[abpxy]|[xy]s|(arr|array|list)[12AB])$/;
const HOLDERS = /^((Readonly)?(Array|Set|Map)|WeakMap|Promise|(Async)?(Iterable|Generator))$/;
/** JSDoc that leaves open what a value holds, takes or gives. */
const LOOSE = /^(|\*|any|mixed|function|array(\.?<(\*|any)>)?|(\*|any)\[\])$/i;
const DEEPEST = 4;
/** A larger object reads better under its name. */
const MOST_MEMBERS = 4;

/** Where in a written type a mark stands. */
interface Position {
  /** Others supply the value. Undefined for the parameter of an inner function, where the flows decide. */
  isInput?: boolean;
  /** It is a part of a parameter's type, as those of a callback's parameters are. */
  isPassed?: boolean;
  /** It is a function whose result is awaited, and so may be a promise or not. */
  isAwaited?: boolean;
  /** It is inside a type that has a name, which would have to be spelled out. */
  isNamed?: boolean;
  /** The code's word for the value or its container. */
  word: string;
  place: "whole" | "element" | "entry" | "rest" | "argument" | "result" | "receiver";
  depth: number;
}

export interface Mark extends Position {
  name: string;
  owner: Owner;
  site: Site;
  /** What it stands in place of. */
  type: Type;
  /** Its name, or the variety of its values, says that anything may come here. */
  isOpen: boolean;
  /** It is one of the project's own types. */
  isOurs: boolean;
}

export class Marks {
  readonly all = new Map<string, Mark>();
  /** By each type that has marks in it: the one that it was made of. */
  readonly originals = new Map<Type, Type>();
  readonly types = new Map<Site, Type>();

  readonly owners: Owner[] = [];

  /** An owner gets marks only if one of its inputs could be opened. `shared` are the shapes that have to stay whole. */
  add(view: View, owner: Owner, shared: Set<Shape>): void {
    const marker = new Marker(view, owner, this, shared);
    const types = owner.sites.map((site) => marker.site(site));
    const mayOpen = ({ isInput, isOpen, isOurs, place }: Mark): boolean =>
      isInput === true && (isOpen || (place !== "whole" && !isOurs));
    if (!marker.made.some(mayOpen) || owner.sites.some(({ slot }) => slot.limits)) return;
    this.owners.push(Object.assign(owner, { marks: marker.made }));
    for (const mark of marker.made) this.all.set(mark.name, mark);
    owner.sites.forEach((site, at) => types[at] !== site.slot.type && this.types.set(site, types[at]));
  }

  /** The declarations that a compilation with these marks needs. */
  text(): string {
    // Text and numbers serve as keys, and the code around them would lose its types if they could not.
    const declare = ({ name, type }: Mark): string =>
      isWord(type, "string", "number")
        ? `type ${name} = ${identity(type)} & { ${name}: true };`
        : `interface ${name} { ${name}: true }`;
    return [...this.all.values()].map(declare).join("\n");
  }
}

class Marker {
  readonly made: Mark[] = [];
  private current!: Site;

  constructor(
    private readonly view: View,
    private readonly owner: Owner,
    private readonly marks: Marks,
    private readonly shared: Set<Shape>,
  ) {}

  site(site: Site): Type {
    const { node, role, slot } = (this.current = site);
    const { type } = slot;
    const start: Position = { isInput: false, word: "", place: "whole", depth: 0 };
    if (slot.guards || this.view.project.kept.has(slot) || (slot.documented && !isLoose(node))) return type;
    if (role === "receiver")
      return isOutermost(this.owner, node)
        ? type
        : this.leaf(type, { ...start, isInput: undefined, place: "receiver" });
    if (role === "face" && type.kind === "signature") {
      const parameters = type.parameters.map((one, at) => ({
        ...one,
        type: this.parameter(one, one.name, one.rest, node as ts.SignatureDeclaration, at),
      }));
      return isPlain(type) ? this.note({ ...type, parameters, returns: this.slot(type.returns, start) }, type) : type;
    }
    // `unknown` took in the `undefined` of what is not set yet.
    if (isVague(type) && mayBeUnset(this.owner, site))
      return this.note({ kind: "union", parts: [this.leaf(type, start), UNDEFINED] }, type);
    if (!ts.isParameter(node))
      return this.type(type, { ...start, isAwaited: ts.isIdentifier(node) && isAwaitedCallee(node) });
    const { name, parent, dotDotDotToken } = node;
    return this.parameter(slot, name.getText(), Boolean(dotDotDotToken), parent, parent.parameters.indexOf(node));
  }

  private parameter(slot: Slot, word: string, isRest = false, fn: ts.SignatureDeclaration, at: number): Type {
    const node = fn.parameters[at];
    if (
      (slot.documented && !(node && isLoose(node))) ||
      (node && ts.isIdentifier(node.name) && !this.usesOf(node).length)
    )
      return slot.type;
    const isInput = isOutermost(this.owner, fn) || undefined;
    const isAwaited = node && givesAwaited(this.view, this.usesOf(node));
    const position: Position = { isInput, isPassed: isInput, isAwaited, word, place: "whole", depth: 0 };
    if (isRest) return this.type(slot.type, { ...position, place: "rest" });
    const isListed = (use: ts.Node): boolean =>
      isCallTo(use.parent, "Object.entries") || isCallTo(use.parent, "Object.values");
    if (node && isWord(slot.type, "object") && this.usesOf(node).some(isListed))
      return this.note(recordOf(this.leaf(UNKNOWN, { ...position, place: "entry" })), slot.type);
    const isHanded = node && ts.isIdentifier(node.name) && this.isOnlyHanded(node);
    const isCalled = partsOf(slot.type).some((part) => sortOf(part, this.view.project) === "function");
    if (isHanded && !isCalled && (isAnyValue(word) || sortsIn(this.view, slot.type) > 2))
      return this.leaf(slot.type, position);
    // A mark on what the code plainly looks into would only spoil the types around it.
    const isFlat = !partsOf(slot.type).some((part) => this.opened(part, 0));
    return isFlat && node && !isHanded && !this.isPassed(node) ? slot.type : this.type(slot.type, position);
  }

  /** Whether no code in sight needs to know what a parameter is. */
  private isOnlyHanded(node: ts.ParameterDeclaration): boolean {
    const isTaken = (use: ts.Expression): boolean =>
      !isArgument(use) || this.view.counterparts([use]).every((one) => takesAll(this.view, outer(one)));
    return this.isPassed(node) && this.usesOf(node).every((use) => isTaken(use) && !askedOf(outer(use).parent));
  }

  private isPassed(node: ts.ParameterDeclaration): boolean {
    const isLookedInto = (use: ts.Expression, { parent } = outer(use)): boolean =>
      ((isAccess(parent) || isInvocation(parent) || ts.isIterationStatement(parent, false)) &&
        "expression" in parent &&
        parent.expression === outer(use)) ||
      ts.isSpreadElement(parent) ||
      ts.isSpreadAssignment(parent);
    return !this.usesOf(node).some((use) => isLookedInto(use));
  }

  private usesOf({ name }: ts.ParameterDeclaration): ts.Identifier[] {
    return this.owner.draft.source.variable(name)?.references ?? [];
  }

  private slot<T extends Slot>(slot: T, position: Position, twins?: Map<string, Type>): T {
    return { ...slot, type: this.type(slot.type, { ...position, depth: position.depth + 1 }, twins) };
  }

  /** In `T | T[]`, both are one. `twins` has the marks of such a union. */
  private type(type: Type, position: Position, twins = new Map<string, Type>()): Type {
    const parts = partsOf(present(type));
    const builds = parts.map((part) => this.opened(part, position.depth));
    const flat = parts.filter((_, at) => !builds[at]);
    // Text in one test and an object in another are two samples of one value.
    const isSamples = flat.length > 0 && builds.every((build) => !build || build.kind === "fields");
    if (isSamples || !parts.length) return twins.get(identity(type)) ?? this.leaf(type, position);
    const own = flat.length ? this.leaf(union(...flat), position) : undefined;
    const inside = new Map(own && [[identity(union(...flat)), own]]);
    const built = builds.flatMap((build, at) => {
      const isNamed = position.isNamed || build !== parts[at];
      return build ? this.note(this.build(build, { ...position, isNamed }, inside), parts[at]) : [];
    });
    const all = [...(own ? [own] : []), ...built, ...partsOf(filter(type, isNullish))];
    return all.length === 1 ? all[0] : this.note({ kind: "union", parts: all }, type);
  }

  /** A type whose parts can be marked, spelled out if it has a name. */
  private opened(type: Type, depth: number): Type | undefined {
    if (depth >= DEEPEST) return undefined;
    const shape = type.kind === "name" && !type.typeOf ? this.view.project.shape(type) : undefined;
    if (shape) {
      const isSpelled = shape.form === "type" && !shape.keyword && !shape.bases.length && shape.doc === undefined;
      const isSmall = shape.type.kind !== "fields" || shape.type.members.length <= MOST_MEMBERS;
      const isFree = isSpelled && isSmall && !this.shared.has(shape);
      return isFree && !this.view.project.reachable([shape.type]).has(shape)
        ? this.opened(shape.type, depth)
        : undefined;
    }
    if (type.kind === "name") return !type.from && type.args && HOLDERS.test(type.name) ? type : undefined;
    if (type.kind === "signature") return isPlain(type) && !type.vague ? type : undefined;
    if (type.kind === "fields") return type.unread || !(type.signatures ?? []).every(isPlain) ? undefined : type;
    return type.kind === "array" || type.kind === "tuple" ? type : undefined;
  }

  private build(type: Type, position: Position, twins: Map<string, Type>): Type {
    const element: Position = { ...position, place: position.place === "whole" ? "element" : position.place };
    if (type.kind === "array") return { ...type, element: this.slot(type.element, element, twins) };
    if (type.kind === "tuple") return { ...type, elements: type.elements.map((one) => this.slot(one, element)) };
    if (type.kind === "name") return { ...type, args: type.args?.map((one) => this.slot(one, element, twins)) };
    if (type.kind === "signature") {
      // The caller supplies what its callback passes to a function of ours.
      const isInput = position.isInput === false ? position.isPassed : false;
      const inside = { ...position, isAwaited: false };
      const parameters = type.parameters.map((one) =>
        this.slot(one, { ...inside, isInput, word: one.name, place: one.rest ? "rest" : "argument" }),
      );
      const result: Position = { ...inside, place: "result" };
      // What a callback of Node's kind gives is returned only to leave the function.
      const isFinal = position.isPassed && isErrorWord(type.parameters[0]?.name ?? "");
      if (isFinal) return { ...type, parameters };
      const returns = position.isAwaited ? this.awaited(type.returns, result) : this.slot(type.returns, result);
      return { ...type, parameters, returns };
    }
    if (type.kind !== "fields") return type;
    return {
      ...type,
      members: type.members.map((one) => this.slot(one, { ...position, word: one.name, place: "whole" })),
      index: type.index && this.slot(type.index, { ...position, place: "entry" }),
      signatures: type.signatures?.map((one) => this.build(one, position, twins) as typeof one),
    };
  }

  private awaited(slot: Slot, position: Position): Slot {
    const settled = (part: Type): Type =>
      (part.kind === "name" && part.name === "Promise" && part.args?.[0].type) || part;
    const mark = this.leaf(union(...partsOf(slot.type).map(settled)), position);
    return { type: this.note({ kind: "union", parts: [mark, global("Promise", mark)] }, slot.type) };
  }

  private leaf(given: Type, position: Position): Type {
    const { view, owner, marks } = this;
    const type = isWord(given, "void") || !partsOf(given).some(isNullish) ? given : present(given);
    const isLiteral = (part: Type): boolean =>
      part.kind === "word" && !/^(?!this$|true$|false$)[a-z]+$/.test(part.text);
    if (partsOf(type).some(isLiteral) || (partsOf(given).length && !partsOf(type).length)) return given;
    const { place, word: own } = position;
    if (place !== "result" && isErrorWord(own)) return given;
    const isOurs = partsOf(type).some(
      (part) => (part.kind === "name" && view.project.shape(part)) || (part.kind === "fields" && !isRecord(part)),
    );
    const isMeant = place === "element" ? ANY_LIST.test(own) : /^(whole|entry)$/.test(place) && isAnyValue(own);
    const name = MARK + (marks.all.size + this.made.length);
    const isOpen = isMeant || sortsIn(view, type) > (place === "whole" ? 2 : 1) || isVague(type);
    this.made.push({ ...position, name, owner, site: this.current, type, isOpen, isOurs });
    const mark = this.note(word(name), type);
    const absent = type === given ? [] : partsOf(filter(given, isNullish));
    return absent.length ? this.note({ kind: "union", parts: [mark, ...absent] }, given) : mark;
  }

  private note(marked: Type, original: Type): Type {
    this.marks.originals.set(marked, original);
    return marked;
  }
}

/** Whether a function is the owner, or a member of it. */
function isOutermost({ node }: Owner, fn: ts.Node): boolean {
  return fn === node || (fn.parent === node && ts.isClassDeclaration(node));
}

/** Whether a field gets no value in the constructor, or a variable may be read before it has one. */
function mayBeUnset({ draft, node: owner }: Owner, { node, slot }: Site): boolean {
  if (ts.isClassDeclaration(owner) && (node === owner || (ts.isPropertyDeclaration(node) && !node.initializer))) {
    const name = ts.isPropertyDeclaration(node) ? node.name.getText() : (slot as Member).name;
    return !owner.members
      .find(ts.isConstructorDeclaration)
      ?.getText()
      .includes(name.replace(/^\[|\]$/g, ""));
  }
  const uses = ts.isVariableDeclaration(node) && !node.initializer ? draft.source.variable(node.name)?.references : [];
  // `if (!isDone)` skips the write only once it has been made.
  const isSure = (write: ts.Node): boolean => {
    const branch = ts.findAncestor(write, (above) => ts.isIfStatement(above) || isCallable(above));
    return (
      !branch ||
      !ts.isIfStatement(branch) ||
      branch.elseStatement !== undefined ||
      /^![\w.]+$/.test(branch.expression.getText())
    );
  };
  const isSetBefore = (read: ts.Identifier): boolean =>
    !(draft.passed(read) & sortNamed("undefined")) &&
    (uses ?? []).some(
      (use) => isTarget(use) && use.pos < read.pos && enclosingCallable(use) === enclosingCallable(read) && isSure(use),
    );
  return (uses ?? []).some((use) => !isTarget(use) && !isSetBefore(use));
}

/** Whether what a callback gives is awaited, here or in a function of the project that it is passed to. */
function givesAwaited(view: View, uses: ts.Expression[], depth = 0): boolean {
  const isPassedOn = (use: ts.Node): boolean => {
    const call = outer(use as ts.Expression).parent;
    if (!isInvocation(call)) return false;
    const { declaration } = view.checker.getResolvedSignature(call) ?? {};
    const taker = declaration?.parameters[call.arguments?.indexOf(outer(use as ts.Expression)) ?? -1];
    const origin = taker && view.origin(taker);
    const variable = origin && ts.isParameter(origin) ? view.draftOf(taker)?.source.variable(origin.name) : undefined;
    return variable !== undefined && givesAwaited(view, variable.references, depth + 1);
  };
  return uses.some(isAwaitedCallee) || (depth < DEEPEST && view.counterparts(uses.filter(isArgument)).some(isPassedOn));
}

function isAwaitedCallee(use: ts.Expression): boolean {
  const { parent } = outer(use);
  const call = invocationOf(isAccess(parent) ? parent : use);
  const taker = call && outer(call).parent;
  return taker !== undefined && (ts.isAwaitExpression(taker) || isCallTo(taker, "Promise.resolve"));
}

/** Where nothing looks into a value, more words say that it may be anything. */
function isAnyValue(word: string): boolean {
  return isAnyWord(word) || /^(a|b|y|state|cond|condition|self|thisArg)$/.test(word);
}

function isPlain(signature: Type): boolean {
  if (signature.kind !== "signature") return false;
  const { generics, construct, usual, floats, gets, gives } = signature;
  return !(generics || construct || usual || floats || gets || gives);
}

function isLoose(node: ts.Node): boolean {
  const written = isCallable(node) ? ts.getJSDocReturnType(node) : ts.getJSDocType(node);
  return written !== undefined && LOOSE.test(written.getText());
}

/** One value and a list of such values count as one sort. */
export function sortsIn({ project }: View, type: Type): number {
  const parts = partsOf(present(type)).map((part) => (part.kind === "array" && contentOf(part)?.type) || part);
  return new Set(parts.map((part) => (part.kind === "word" ? part.text : sortOf(part, project)))).size;
}
