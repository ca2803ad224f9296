// What the instrumented code is told of its types, and what it reports.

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
  callable?: boolean;
  /** What `Object.prototype.toString` calls one of the language's own objects. */
  tag?: string;
  /** Only those that the project declares. */
  members: Member[];
  index?: number;
}

export interface Member {
  name: string;
  form: number;
  /** The place that declares it, if it is required and no code sets it later. */
  place?: number;
}

/** An annotation, a cast, a `!`, a required member or an entry point's exports. */
export interface Place {
  file: string;
  line: number;
  text: string;
  kind: "value" | "member" | "exports";
  form: number;
}

export interface Table {
  forms: Form[];
  places: Place[];
}

/** A line of a trace is a place's number, one of these, and for `refused` the sort of value. */
export type Event = "reached" | "refused" | "lacked";
