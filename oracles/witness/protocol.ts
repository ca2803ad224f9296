// What the instrumented code is told of its types, and what it reports. oracles/holds.py reads the same records.

/** A type, as far as a value can be tested against it. A number stands for another entry of the table. */
export type Form =
  | { is: "anything" }
  | { is: "primitive"; type: string }
  | { is: "literal"; value: string | number | boolean }
  | { is: "union" | "intersection"; parts: number[] }
  | { is: "array"; element: number }
  | { is: "tuple"; elements: number[] }
  | ObjectForm;

export interface ObjectForm {
  is: "object";
  /** The primitives that have all that it asks for. */
  primitives: string[];
  /** React's components count as callable, whatever they are. */
  callable?: boolean;
  /** What `Object.prototype.toString` calls one of the language's own objects. */
  tag?: string;
  /** Only those that the project declares. */
  members: Member[];
  index?: number;
  /** Of a `Map`, or with `element` alone of a `Set`. */
  key?: number;
  element?: number;
}

export interface Member {
  name: string;
  form: number;
  /** The place that declares it, if it is required and no code sets it later. */
  place?: number;
}

/** What a value must be for its use not to throw. `.name` is a method that it must have. */
export type Need = "present" | "object" | "function" | "iterable" | `.${string}`;

/**
 * An annotation, a cast or a `!`; a required member; an entry point's exports; or an overload.
 * `promised` is the form of what a promise gives.
 */
export type Claim =
  | { kind: "value"; form: number; need?: Need; promised?: number }
  | { kind: "member" }
  | { kind: "exports"; form: number; declared: string[]; required: string[]; isTable: boolean }
  | { kind: "overload"; parameters: number[]; least: number; rest?: number; result: number };

/** All that the tests' outcome depends on, besides the code. */
export interface Table {
  forms: Form[];
  /** By place. */
  claims: Claim[];
}

export interface Place {
  file: string;
  line: number;
  text: string;
  /** Its position among the file's nodes, parents first. Unlike an offset, that outlasts a change of layout. */
  node: number;
}

/**
 * A line of a trace is a place's number, one of these, and a detail, with tabs between them.
 *
 * `refused` has a `Fault` as JSON. `lacked` is of a member, and `unfit` of a call that no overload takes.
 * `missing` has the name of an export in a JSON list, and `extra` its sort too.
 */
export type Event = "reached" | "refused" | "lacked" | "unfit" | "extra" | "missing";

/**
 * The sort of a value, and then the way to it from outside: `.name`, `[]` for an element, `[0]` in a tuple, `{}` for an
 * entry, `<element>` in a set, `<key>` and `<value>` in a map, and `<result>` of a promise.
 */
export type Fault = [sort: string, ...path: string[]];
