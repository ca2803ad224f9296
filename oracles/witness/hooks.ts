// Runs inside the project's tests, and tests each value against the type of the place that it passes.
// It writes each new event at once, since a test runner may end its workers without warning. It writes no value.

import type * as Files from "node:fs";
import type { Event, ObjectForm, Table } from "./protocol";

// Taken now, because tests replace built-ins and mock modules.
const { openSync, readFileSync, writeSync } = (process.getBuiltinModule?.("fs") ?? require("fs")) as typeof Files;
const { getPrototypeOf, getOwnPropertyDescriptor, keys, create } = Object;
const { isArray } = Array;
const { apply } = Reflect;
const { toString } = Object.prototype;

/** How many levels inside a value are tested, and how many entries of each. */
const DEEPEST = 2;
const ENTRIES = 8;
/** Past this many objects, a place tests one in so many. Primitives are all tested. */
const ALL_UP_TO = 2000;
const ONE_IN = 50;

const { forms, places } = JSON.parse(readFileSync(`${__dirname}/table.json`, "utf8")) as Table;
const written = create(null) as Record<string, true | undefined>;
const counts = new Uint32Array(places.length);
let log: number | undefined;
let current: Call | undefined;
let isBusy = false;

function write(line: string): void {
  if (written[line]) return;
  written[line] = true;
  writeSync((log ??= openSync(`${__dirname}/${process.pid}.trace`, "a")), `${line}\n`);
}

function lineOf(place: number, event: Event, detail = ""): string {
  return `${place}\t${event}\t${detail}`;
}

function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

function sortOf(value: unknown): string {
  return value === null ? "null" : isArray(value) ? "array" : typeof value;
}

/** No getter is run. */
function propertyOf(value: object, key: PropertyKey): PropertyDescriptor | undefined {
  for (let at: unknown = value; isObject(at); at = getPrototypeOf(at)) {
    const property = getOwnPropertyDescriptor(at, key);
    if (property) return property;
  }
  return undefined;
}

/** Why a value is not of a form, as its sort and where in it the fault lies. `lacks` gets what it goes without. */
function faultOf(number: number, value: unknown, depth: number, lacks?: string[]): string | undefined {
  const form = forms[number];
  switch (form.is) {
    case "anything":
      return undefined;
    case "primitive":
      return sortOf(value) === form.type ? undefined : sortOf(value);
    case "literal":
      return value === form.value ? undefined : sortOf(value);
    case "union": {
      let fault = sortOf(value);
      const isSole = form.parts.filter((part) => forms[part].is === "object").length < 2;
      for (let at = 0; at < form.parts.length; at++) {
        const own = faultOf(form.parts[at], value, depth, isSole ? lacks : undefined);
        if (own === undefined) return undefined;
        if (own.length > fault.length) fault = own;
      }
      return fault;
    }
    case "intersection":
      return form.parts.map((part) => faultOf(part, value, depth, lacks)).find(Boolean);
    case "object":
      return objectFault(form, value, depth, lacks);
    default: {
      // The compiler gives `arguments` to `apply` only as a list.
      if (!isArray(value)) return apply(toString, value, []) === "[object Arguments]" ? undefined : sortOf(value);
      const length = form.is === "array" ? ENTRIES : form.elements.length;
      for (let at = 0; at < length && at < value.length; at++) {
        const fault = partFault(form.is === "array" ? form.element : form.elements[at], propertyOf(value, at), depth);
        if (fault) return `${fault} in an element`;
      }
      return undefined;
    }
  }
}

function partFault(form: number, property: PropertyDescriptor | undefined, depth: number): string | undefined {
  return depth < DEEPEST && property && "value" in property ? faultOf(form, property.value, depth + 1) : undefined;
}

function objectFault(form: ObjectForm, value: unknown, depth: number, lacks?: string[]): string | undefined {
  if (!isObject(value)) return form.primitives.includes(sortOf(value)) ? undefined : sortOf(value);
  if (form.callable && typeof value !== "function") return sortOf(value);
  if (form.tag && apply(toString, value, []) !== `[object ${form.tag}]`) return sortOf(value);
  let found: string | undefined;
  for (let at = 0; at < form.members.length; at++) {
    const { name, form: inner, place } = form.members[at];
    const property = propertyOf(value, name);
    if (place !== undefined && property) write(lineOf(place, "reached"));
    else if (place !== undefined) lacks?.push(lineOf(place, "lacked"));
    // What is wrong further down is found where that value passes a place.
    const fault = partFault(inner, property, depth ? DEEPEST : DEEPEST - 1);
    if (fault) found ??= `${fault} in \`${name}\``;
  }
  if (found) return found;
  const names = form.index === undefined || forms[form.index].is === "anything" ? [] : keys(value);
  for (let at = 0; at < names.length && at < ENTRIES; at++) {
    const isNamed = form.members.some(({ name }) => name === names[at]);
    const fault = !isNamed && partFault(form.index as number, propertyOf(value, names[at]), depth);
    if (fault) return `${fault} in an entry`;
  }
  return undefined;
}

/** One call of an instrumented function. What it finds counts only if neither it nor a caller throws. */
export class Call {
  private readonly caller = current;
  private held: string[] | undefined;
  private state: "open" | "returned" | "threw" = "open";

  /** An async function or a generator is left and entered again, so it cannot stand as the caller of others. */
  constructor(isPlain: boolean) {
    if (isPlain) current = this;
  }

  test<T>(place: number, value: T): T {
    const count = counts[place]++;
    if (isBusy || (count > ALL_UP_TO && count % ONE_IN && isObject(value))) return value;
    // A proxy's trap may throw, or call instrumented code.
    isBusy = true;
    try {
      if (!count) write(lineOf(place, "reached"));
      const lines: string[] = [];
      const fault = faultOf(places[place].form, value, 0, lines);
      if (fault) lines.push(lineOf(place, "refused", fault));
      for (let at = 0; at < lines.length; at++) this.hold(lines[at]);
    } catch {
      // Such a value tells nothing.
    }
    isBusy = false;
    return value;
  }

  /** An entry point has what it declares, and declares what it has. */
  exports<T>(place: number, value: T): T {
    const form = forms[places[place].form];
    write(lineOf(place, "reached"));
    if (form.is !== "object" || form.index !== undefined || !isObject(value)) return value;
    for (const key of keys(value))
      if (!form.members.some(({ name }) => name === key)) write(lineOf(place, "refused", `an export \`${key}\``));
    return value;
  }

  threw(): void {
    this.state = "threw";
  }

  leave(): void {
    if (current === this) current = this.caller;
    if (this.state === "threw") return;
    this.state = "returned";
    for (let at = 0; this.held && at < this.held.length; at++) this.hold(this.held[at]);
  }

  private hold(line: string): void {
    if (written[line] || this.state === "threw") return;
    if (this.state === "open" && !this.held?.includes(line)) (this.held ??= []).push(line);
    else if (this.state === "returned" && this.caller) this.caller.hold(line);
    else if (this.state === "returned") write(line);
  }
}

/** For code outside any function. */
export function outside(): Call {
  const call = new Call(false);
  call.leave();
  return call;
}

// Node gives an ES import the whole of `exports` as the default. Babel and the like give it this.
export default { Call, outside };
