// Runs inside the project's tests, and tests each value against the type of the place that it passes.
// It writes each new event at once, since a test runner may end its workers without warning. It writes no value.

import type * as Files from "node:fs";
import type { Claim, Event, Fault, Need, ObjectForm, Table } from "./protocol";

// Taken now, because tests replace built-ins and mock modules.
const { openSync, readFileSync, writeSync } = (process.getBuiltinModule?.("fs") ?? require("fs")) as typeof Files;
const { getPrototypeOf, getOwnPropertyDescriptor, keys, create } = Object;
const boxed = Object;
const { iterator } = Symbol;
const { isArray } = Array;
const { apply } = Reflect;
const { stringify } = JSON;
const { toString } = Object.prototype;

/** How many levels inside a value are tested, and how many entries of each. */
const DEEPEST = 2;
const ENTRIES = 8;
/** Past this many objects, a place tests one in so many. Primitives are all tested. */
const ALL_UP_TO = 2000;
const ONE_IN = 50;

const { forms, claims } = JSON.parse(readFileSync(`${__dirname}/table.json`, "utf8")) as Table;
const written = create(null) as Record<string, true | undefined>;
const counts = new Uint32Array(claims.length);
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

/** Adds why a value is not of a form to `faults`, and the members that it goes without to `lacks`. */
function inspect(number: number, value: unknown, depth: number, faults: Fault[], lacks?: string[]): void {
  const form = forms[number];
  switch (form.is) {
    case "anything":
      return;
    case "primitive":
    case "literal":
      if (form.is === "literal" ? value !== form.value : sortOf(value) !== form.type) faults.push([sortOf(value)]);
      return;
    case "union": {
      let nearest: Fault[] | undefined;
      const isSole = form.parts.filter((part) => forms[part].is === "object").length < 2;
      for (let at = 0; at < form.parts.length; at++) {
        const own = faultsOf(form.parts[at], value, depth, isSole ? lacks : undefined);
        if (!own.length) return;
        // The part that was meant has the value's own sort, and the fewest faults inside.
        if (own.every((fault) => fault.length > 1) && own.length < (nearest?.length ?? Infinity)) nearest = own;
      }
      return void apply(faults.push, faults, nearest ?? [[sortOf(value)]]);
    }
    case "intersection":
      return form.parts.forEach((part) => inspect(part, value, depth, faults, lacks));
    case "object":
      return inspectObject(form, value, depth, faults, lacks);
    default: {
      // The compiler gives `arguments` to `apply` only as a list.
      if (!isArray(value) && apply(toString, value, []) !== "[object Arguments]") faults.push([sortOf(value)]);
      const length = form.is === "array" ? ENTRIES : form.elements.length;
      for (let at = 0; isArray(value) && at < length && at < value.length; at++) {
        if (form.is === "array") inspectPart("[]", form.element, propertyOf(value, at), depth, faults);
        else inspectPart(`[${at}]`, form.elements[at], propertyOf(value, at), depth, faults);
      }
    }
  }
}

function faultsOf(form: number, value: unknown, depth = 0, lacks?: string[]): Fault[] {
  const faults: Fault[] = [];
  inspect(form, value, depth, faults, lacks);
  return faults;
}

function inspectPart(
  step: string,
  form: number,
  property: PropertyDescriptor | undefined,
  depth: number,
  faults: Fault[],
): void {
  const known = faults.length;
  if (depth < DEEPEST && property && "value" in property) inspect(form, property.value, depth + 1, faults);
  for (let at = known; at < faults.length; at++) faults[at].splice(1, 0, step);
}

function inspectObject(form: ObjectForm, value: unknown, depth: number, faults: Fault[], lacks?: string[]): void {
  const isOfSort = isObject(value)
    ? (!form.callable || typeof value === "function") &&
      (!form.tag || apply(toString, value, []) === `[object ${form.tag}]`)
    : form.primitives.includes(sortOf(value));
  if (!isOfSort) faults.push([sortOf(value)]);
  if (!isOfSort || !isObject(value)) return;
  for (let at = 0; at < form.members.length; at++) {
    const { name, form: inner, place } = form.members[at];
    const property = propertyOf(value, name);
    if (place !== undefined && property) write(lineOf(place, "reached"));
    else if (place !== undefined) lacks?.push(lineOf(place, "lacked"));
    // What is wrong further down is found where that value passes a place.
    inspectPart(`.${name}`, inner, property, depth ? DEEPEST : DEEPEST - 1, faults);
  }
  const names = form.index === undefined || forms[form.index].is === "anything" ? [] : keys(value);
  for (let at = 0; at < names.length && at < ENTRIES; at++) {
    const isNamed = form.members.some(({ name }) => name === names[at]);
    if (!isNamed) inspectPart("{}", form.index as number, propertyOf(value, names[at]), depth, faults);
  }
}

function meets(value: unknown, need: Need): boolean {
  if (value === null || value === undefined) return false;
  if (need === "present") return true;
  if (need === "object") return isObject(value);
  if (need === "function") return typeof value === "function";
  const method = propertyOf(boxed(value) as object, need === "iterable" ? iterator : need.slice(1));
  return method !== undefined && (!("value" in method) || typeof method.value === "function");
}

function claimAt<Kind extends Claim["kind"]>(place: number): Claim & { kind: Kind } {
  return claims[place] as Claim & { kind: Kind };
}

function isNever(number: number): boolean {
  const form = forms[number];
  return form.is === "union" && !form.parts.length;
}

function takes(place: number, values: IArguments): boolean {
  const { parameters, least, rest } = claimAt<"overload">(place);
  if (values.length < least || (values.length > parameters.length && rest === undefined)) return false;
  for (let at = 0; at < values.length; at++) if (faultsOf(parameters[at] ?? rest, values[at]).length) return false;
  return true;
}

/** A proxy's trap may throw, or call instrumented code. */
function guarded(work: () => void): void {
  if (isBusy) return;
  isBusy = true;
  try {
    work();
  } catch {
    // Such a value tells nothing.
  }
  isBusy = false;
}

/** One call of an instrumented function. What it finds counts only if neither it nor a caller throws. */
export class Call {
  private readonly caller = current;
  private held: string[] | undefined;
  private overloads: number[] | undefined;
  private isNew = false;
  private result: unknown;
  private state: "open" | "returned" | "threw" = "open";

  /** An async function or a generator is left and entered again, so it cannot stand as the caller of others. */
  constructor(isPlain: boolean) {
    if (isPlain) current = this;
  }

  test<T>(place: number, value: T): T {
    const { form, need } = claimAt<"value">(place);
    if (isBusy) return value;
    const count = counts[place]++;
    if (count > ALL_UP_TO && count % ONE_IN && isObject(value)) return value;
    guarded(() => {
      // Its use is about to throw, so no code relies on this value, even if its own function catches that.
      if (need && !meets(value, need)) return void (counts[place] = count);
      if (!count) write(lineOf(place, "reached"));
      const lacks: string[] = [];
      this.refuse(place, faultsOf(form, value, 0, lacks));
      for (let at = 0; at < lacks.length; at++) this.hold(lacks[at]);
    });
    return value;
  }

  /** An entry point has what it declares, and declares what it has. */
  exports(place: number, value: unknown): void {
    const { form, declared, required, isTable } = claimAt<"exports">(place);
    guarded(() => {
      write(lineOf(place, "reached"));
      this.refuse(place, faultsOf(form, value));
      if (!isObject(value)) return;
      for (const key of isTable ? [] : keys(value))
        if (!declared.includes(key))
          write(lineOf(place, "extra", stringify([key, sortOf(propertyOf(value, key)?.value)])));
      for (const key of required) if (!(key in value)) write(lineOf(place, "missing", stringify([key])));
    });
  }

  /** Notes which of its function's overloads take these arguments. */
  enter(places: number[], values: IArguments, maker: unknown): void {
    this.isNew = maker !== undefined;
    guarded(() => {
      this.overloads = places.filter((place) => takes(place, values));
      if (!this.overloads.length) this.hold(lineOf(places[0], "unfit"));
    });
  }

  returns<T>(value: T): T {
    return (this.result = value);
  }

  threw(): void {
    this.state = "threw";
  }

  leave(): void {
    if (current === this) current = this.caller;
    if (this.state === "threw") return;
    if (this.overloads?.length) guarded(() => this.testResult(this.overloads as number[]));
    this.state = "returned";
    for (let at = 0; this.held && at < this.held.length; at++) this.hold(this.held[at]);
  }

  /** A form says less than its type, so the call may have been meant for any overload that takes its arguments. */
  private testResult(overloads: number[]): void {
    const results = overloads.map((place) => claimAt<"overload">(place).result);
    // No value passes: `new` gives the instance, and a function that never returns does so if `process.exit` is mocked.
    if (this.result === undefined && (this.isNew || results.every(isNever))) return;
    const faults = results.map((form) => faultsOf(form, this.result));
    const held = faults.findIndex(({ length }) => !length);
    this.hold(lineOf(overloads[held < 0 ? 0 : held], "reached"));
    if (held < 0) this.refuse(overloads[0], faults[0]);
  }

  private refuse(place: number, faults: Fault[]): void {
    for (let at = 0; at < faults.length; at++) this.hold(lineOf(place, "refused", stringify(faults[at])));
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
