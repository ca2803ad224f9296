/** Types as plain data, so that they can be merged, widened in place and stored. */
import type { Sorts } from "./sorts";

/** A place that holds a type. */
export interface Slot {
  type: Type;
  /** Nothing was observed or documented here, so whatever the code puts in decides. */
  open?: boolean;
  optional?: boolean;
  /** JSDoc or the project's own declarations say exactly this. */
  documented?: boolean;
  /** Written only because the compiler inferred `any` at the time, so it goes again if that changes. */
  provisional?: boolean;
  /** Narrowed to what the code needs of it. What does not fit is cast on its way in. */
  settled?: boolean;
  /** A subclass has a member of this name, which has to fit it. */
  overridden?: boolean;
  /** The code looks into it and never asks if it is there, so null and undefined are ruled out on the way in. */
  needed?: boolean;
  /** The members that the code takes for granted. What lacks them is cast on its way in. */
  uses?: string[];
  /** Its type is only what the code needs of it, and gives way to a named type that has all that. */
  demanded?: boolean;
  /** The sorts of value that the tests put in. No type that lacks one of them is true. */
  passed?: Sorts;
  /** The tests contradicted its earlier type, which mending would choose again. */
  corrected?: boolean;
  /** A variable that is always assigned before use, in a way that the compiler cannot follow. */
  definite?: boolean;
  /** For a result: the parameter that is of this type if the function returns true. */
  guards?: string;
  /** For a parameter: the type parameter that stands for it, and that has this type for its limit. */
  limits?: string;
  claim?: Claim;
}

export type Origin = "declaration file" | "jsdoc" | "observed" | "inferred";

/** Where a type came from. It holds for as long as the type is the one that it names. */
export interface Claim {
  origin: Origin;
  /** An identity. */
  type: string;
}

export interface Member extends Slot {
  /** `[name]` for a symbol key. */
  name: string;
  method?: boolean;
  static?: boolean;
  readonly?: boolean;
  /** Of a class, but declared in an interface that merges with it, so that subclasses may define it in any way. */
  merged?: boolean;
  /** Of a class, and written without a type, so that it has that of the constructor's value. */
  inferred?: boolean;
  doc?: string;
}

export interface Parameter extends Slot {
  name: string;
  rest?: boolean;
}

/** A keyword, a literal, or text that means something only in its own file. */
export interface Word {
  kind: "word";
  text: string;
  /** The types that the text refers to by `mention`, since each file has its own way to write them. */
  names?: Name[];
  /** It needs brackets inside a union or an array. */
  loose?: boolean;
}

export interface Name {
  kind: "name";
  name: string;
  /** The source that declares it, or `package:NAME`. A global has none. */
  from?: string;
  args?: Slot[];
  /** Its package is this class, through `export =`. */
  main?: boolean;
  /** The class itself, not an instance. */
  typeOf?: boolean;
  /** Written as an `import()` type, with no import statement. */
  inline?: boolean;
}

export interface Signature {
  kind: "signature";
  parameters: Parameter[];
  returns: Slot;
  self?: Slot;
  generics?: string;
  construct?: boolean;
  /** For a method: narrower types for some parameters, which make a first overload. */
  usual?: Type[];
  /** For a method with a rest parameter: the one before that may be left out, and the rest then move up. */
  floats?: boolean;
  /** For a method that sets a value and returns `this`: what it gives when its last argument is left out. */
  gets?: Slot;
  /** For an override whose base dictates `returns`: what it really gives, which makes a first overload. */
  gives?: Slot;
  /** For a method: it always returns `this`. */
  chains?: boolean;
  /** Stands for a function of which nothing is known, and gives way to any other signature. */
  vague?: boolean;
}

export interface Fields {
  kind: "fields";
  members: Member[];
  index?: Slot;
  signatures?: Signature[];
  /** It stands for objects that the code never looks into. */
  unread?: boolean;
  /** It is written as an index signature. Unlike a `Record`, that may be a part of its own entries. */
  spelled?: boolean;
}

export type Type =
  | Word
  | Name
  | Signature
  | Fields
  | { kind: "array"; element: Slot }
  | { kind: "tuple"; elements: Slot[] }
  | { kind: "union"; parts: Type[] }
  | { kind: "intersection"; parts: Type[] };

export const word = (text: string): Word => ({ kind: "word", text });
export const arrayOf = (type: Type): Type => ({ kind: "array", element: slotOf(type) });
export const recordOf = (type: Type): Fields => ({ kind: "fields", members: [], index: slotOf(type) });
export const fields = (members: Member[]): Fields => ({ kind: "fields", members });
export const global = (name: string, ...args: Type[]): Name => ({
  kind: "name",
  name,
  ...(args.length ? { args: args.map(slotOf) } : {}),
});

/** No evidence yet. It is written `unknown` if it stays so. */
export const NOTHING: Type = { kind: "union", parts: [] };
export const UNKNOWN = word("unknown");
export const UNDEFINED = word("undefined");
export const VOID = word("void");
export const STRING = word("string");
export const NUMBER = word("number");

/** A union of more kinds than this says less than `unknown` does. */
const WIDEST_UNION = 5;

export function slotOf(type: Type): Slot {
  return isBlank(type) ? { type, open: true } : { type };
}

/** Whether a type says no more than that the value may be absent, or is some function. */
export function isBlank(type: Type): boolean {
  return (
    !isWord(type, "void") && partsOf(type).every((part) => isNullish(part) || (part.kind === "signature" && part.vague))
  );
}

export function partsOf(type: Type): Type[] {
  return type.kind === "union" ? type.parts : [type];
}

export function isWord(type: Type, ...texts: string[]): boolean {
  return type.kind === "word" && texts.includes(type.text);
}

export function isNothing(type: Type): boolean {
  return type.kind === "union" && type.parts.length === 0;
}

export function isVague(type: Type): boolean {
  return isNothing(type) || isWord(type, "unknown");
}

export function isNullish(type: Type): boolean {
  return isWord(type, "null", "undefined", "void");
}

export function isRecord(type: Type): type is Fields & { index: Slot } {
  return type.kind === "fields" && type.index !== undefined && !type.members.length && !type.signatures?.length;
}

export function filter(type: Type, keep: (part: Type) => boolean): Type {
  const parts = partsOf(type).filter(keep);
  return parts.length === 1 ? parts[0] : { kind: "union", parts };
}

export function present(type: Type): Type {
  return filter(type, (part) => !isNullish(part));
}

export function defined(type: Type): Type {
  return filter(type, (part) => !isWord(part, "undefined"));
}

/** The first of these that says something. */
export function best(...candidates: (Type | undefined | (() => Type | undefined))[]): Type {
  let fallback = NOTHING;
  for (const candidate of candidates) {
    const type = typeof candidate === "function" ? candidate() : candidate;
    if (type && !isVague(type)) return type;
    if (type && isNothing(fallback)) fallback = type;
  }
  return fallback;
}

export function copy<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Equal for types that are written the same, parameter names aside. */
export function identity(type: Type): string {
  const of = (slot: Slot): string => (slot.optional ? "?" : "") + identity(slot.type);
  switch (type.kind) {
    case "word":
      return type.names ? withMentions(type, (name) => [identity(name)]).join("") : type.text;
    case "name":
      return `${type.from ?? ""}${type.typeOf ? "##" : "#"}${type.name}<${(type.args ?? []).map(of).join()}>`;
    case "array":
      return `(${of(type.element)})[]`;
    case "tuple":
      return `[${type.elements.map(of).join()}]`;
    case "signature":
      return `${type.construct ? "new" : ""}(${type.parameters.map((one) => (one.rest ? "..." : "") + of(one)).join()})=>(${of(type.returns)})`;
    case "fields": {
      const members = type.members.map((member) => `${member.name}:${of(member)}`).sort();
      return `{${members.join()};${type.index ? of(type.index) : ""};${(type.signatures ?? []).map(identity).join()}}`;
    }
    default:
      return `${type.kind}(${type.parts.map(identity).sort().join()})`;
  }
}

export function claimOf(origin: Origin, type: Type): Claim {
  return { origin, type: identity(type) };
}

function mergeSlots(one: Slot, other: Slot): Slot {
  return {
    ...one,
    type: union(one.type, other.type),
    open: one.open && other.open,
    optional: one.optional || other.optional,
  };
}

/** One type for two of the same build, such as two arrays, which reads better than their union. */
function merge(one: Type, other: Type): Type | undefined {
  if (identity(one) === identity(other)) return one;
  if (one.kind === "signature" && other.kind === "signature" && (one.vague || other.vague))
    return one.vague ? other : one;
  if (one.kind === "array" && other.kind === "array")
    return { kind: "array", element: mergeSlots(one.element, other.element) };
  if (isRecord(one) && isRecord(other))
    return { ...one, index: mergeSlots(one.index, other.index), unread: one.unread && other.unread };
  if (
    one.kind === "name" &&
    other.kind === "name" &&
    one.name === other.name &&
    one.from === other.from &&
    one.typeOf === other.typeOf
  ) {
    const args = other.args ?? [];
    if (one.args?.length === args.length) return { ...one, args: one.args.map((arg, at) => mergeSlots(arg, args[at])) };
  }
  return undefined;
}

function primitiveOf(type: Type): string | undefined {
  if (type.kind !== "word") return undefined;
  if (/^['"]/.test(type.text)) return "string";
  if (/^-?\d/.test(type.text)) return "number";
  return /^(true|false)$/.test(type.text) ? "boolean" : undefined;
}

const ORDER = ["string", "number", "bigint", "boolean", "symbol", "", "null", "undefined", "void"];

export function union(...types: Type[]): Type {
  let parts: Type[] = [];
  for (const part of types.flatMap(partsOf)) {
    if (isWord(part, "unknown")) return UNKNOWN;
    const at = parts.findIndex((known) => merge(known, part));
    if (at < 0) parts.push(part);
    else parts[at] = merge(parts[at], part) ?? part;
  }
  const has = (text: string): boolean => parts.some((part) => isWord(part, text));
  if (has("true") && has("false") && !has("boolean")) parts.push(word("boolean"));
  parts = parts.filter((part) => !has(primitiveOf(part) ?? "") && !(isWord(part, "never") && parts.length > 1));
  if (has("void")) parts = parts.filter((part) => !isWord(part, "undefined"));
  const rank = (part: Type): number =>
    ORDER.indexOf(part.kind === "word" && ORDER.includes(part.text) ? part.text : (primitiveOf(part) ?? ""));
  parts.sort((one, other) => rank(one) - rank(other));
  return parts.length === 1 ? parts[0] : { kind: "union", parts };
}

/** `unknown` in place of a union too wide to help a reader. */
export function readable(type: Type): Type {
  return partsOf(present(type)).filter((part) => !primitiveOf(part)).length > WIDEST_UNION ? UNKNOWN : type;
}

export function intersection(...types: Type[]): Type {
  const parts = types
    .flatMap((type) => (type.kind === "intersection" ? type.parts : [type]))
    .filter((part) => !isVague(part));
  const distinct = parts.filter((part, at) => parts.findIndex((other) => identity(other) === identity(part)) === at);
  return distinct.length > 1 ? { kind: "intersection", parts: distinct } : (distinct[0] ?? UNKNOWN);
}

/** Stands in a word's text for one of its names. */
export function mention(position: number): string {
  return `\0${position}\0`;
}

export function withMentions<T>({ text, names = [] }: Word, write: (name: Name) => T[]): (string | T)[] {
  return text.split("\0").flatMap((part, at): (string | T)[] => (at % 2 ? write(names[Number(part)]) : [part]));
}

/** A limit or a default in the text of type parameters, kept as data since each file has its own way to write it. */
export function embedded(type: Type): string {
  return `\0${JSON.stringify(type)}\0`;
}

export function withEmbedded<T>(generics: string, write: (type: Type) => T[]): (string | T)[] {
  return generics
    .split("\0")
    .flatMap((part, at): (string | T)[] => (at % 2 ? write(JSON.parse(part) as Type) : [part]));
}

export function embeddedIn(generics = ""): Type[] {
  return withEmbedded(generics, (type) => [type]).filter((part) => typeof part !== "string");
}

export const SYMBOL_INDEX = "[key: symbol]";
export const ITERATOR = "[Symbol.iterator]";

/** The member that lets code loop over an object. */
export function iteratorOf(element: Type): Member {
  const returns = { type: global("Iterator", element) };
  return { name: ITERATOR, method: true, type: { kind: "signature", parameters: [], returns } };
}

/** The slots directly inside a type. */
export function isTypeParameter(type: Type): boolean {
  return type.kind === "word" && /^[A-Z]\w*$/.test(type.text);
}

export function hasTypeParameter(type: Type): boolean {
  return partsOf(type).some(
    (part) => isTypeParameter(part) || slotsIn(part).some((slot) => hasTypeParameter(slot.type)),
  );
}

export function slotsIn(type: Type): Slot[] {
  switch (type.kind) {
    case "word":
      return [];
    case "name":
      return type.args ?? [];
    case "array":
      return [type.element];
    case "tuple":
      return type.elements;
    case "signature":
      return [
        ...(type.self ? [type.self] : []),
        ...type.parameters,
        type.returns,
        ...(type.gets ? [type.gets] : []),
        ...(type.gives ? [type.gives] : []),
        ...(type.usual ?? []).map(slotOf),
      ];
    case "fields":
      return [...type.members, ...(type.index ? [type.index] : []), ...(type.signatures ?? []).flatMap(slotsIn)];
    default:
      return type.parts.flatMap(slotsIn);
  }
}

export function namesIn(type: Type): Name[] {
  if (type.kind === "union" || type.kind === "intersection") return type.parts.flatMap(namesIn);
  if (type.kind === "word") return type.names ?? [];
  const own = type.kind === "signature" && type.generics ? embeddedIn(type.generics).flatMap(namesIn) : [];
  return [...(type.kind === "name" ? [type] : own), ...slotsIn(type).flatMap((slot) => namesIn(slot.type))];
}

/** The slot for what an array, a record, a set or a map holds. */
export function contentOf(type: Type): Slot | undefined {
  for (const part of partsOf(type)) {
    const content = part.kind === "intersection" && part.parts.filter(isRecord).map(contentOf)[0];
    if (content) return content;
    if (part.kind === "array") return part.element;
    if (part.kind === "fields" && part.index) return part.index;
    if (part.kind === "name" && !part.from && part.args) return part.args.at(-1);
  }
  return undefined;
}
