// Runs inside the project's tests, and tests each value against the type of the place that it passes.
// It writes each new event at once, since a test runner may end its workers without warning. It writes no value.

import type * as Files from "node:fs";
import type * as Utilities from "node:util";
import type * as Engine from "node:v8";
import type { Claim, Event, Fault, Need, ObjectForm, Table } from "./protocol";

// Taken now, because tests replace built-ins and mock modules.
const builtin = (name: string): unknown => process.getBuiltinModule?.(name) ?? require(name);
const { openSync, readFileSync, writeSync } = builtin("fs") as typeof Files;
const { isMap, isPromise, isProxy, isSet } = (builtin("util") as typeof Utilities).types;
const { promiseHooks } = builtin("v8") as Partial<typeof Engine>;
const { then } = Promise.prototype;
const [mapEntries, setEntries] = [Map.prototype.entries, Set.prototype.entries];
const { getPrototypeOf, getOwnPropertyDescriptor, keys, create } = Object;
const boxed = Object;
const { iterator, keyFor } = Symbol;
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
/** What to do with the result of each promise that no code has continued yet. */
const awaited = new WeakMap<object, ((result: unknown) => void)[]>();
let unawaited = 0;
let stopWatching: Function | undefined;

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

/** A subclass's `then` would run its constructor. */
function isPlainPromise(value: unknown): value is Promise<unknown> {
  return isPromise(value) && !getPrototypeOf(getPrototypeOf(getPrototypeOf(value)));
}

/** A handler would keep a rejection from being reported, so ours is added only once some code adds its own. */
function watch(promise: Promise<unknown>, take: (result: unknown) => void): void {
  stopWatching ??= promiseHooks?.onInit((_, parent: Promise<unknown> | undefined) => {
    const takers = parent && awaited.get(parent);
    if (!takers) return;
    awaited.delete(parent);
    apply(then, parent, [(result: unknown) => takers.forEach((one) => one(result)), stopIfIdle]);
    takers.push(stopIfIdle);
    unawaited--;
  });
  if (!awaited.has(promise)) unawaited++;
  awaited.set(promise, [...(awaited.get(promise) ?? []), take]);
}

function stopIfIdle(): void {
  if (!unawaited) stopWatching = void stopWatching?.();
}

/** What `memo` and `forwardRef` give, and `Fragment`, are declared as functions. */
function isReactComponent(value: unknown): boolean {
  if (typeof value === "symbol") return keyFor(value)?.startsWith("react.") ?? false;
  return isObject(value) && getOwnPropertyDescriptor(value, "$$typeof") !== undefined;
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
      for (let at = 0; isArray(value) && !isProxy(value) && at < length && at < value.length; at++) {
        if (form.is === "array") inspectPart("[]", form.element, propertyOf(value, at), depth, faults, lacks);
        else inspectPart(`[${at}]`, form.elements[at], propertyOf(value, at), depth, faults, lacks);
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
  lacks?: string[],
): void {
  const known = faults.length;
  if (depth < DEEPEST && property && "value" in property) inspect(form, property.value, depth + 1, faults, lacks);
  for (let at = known; at < faults.length; at++) faults[at].splice(1, 0, step);
}

function inspectObject(form: ObjectForm, value: unknown, depth: number, faults: Fault[], lacks?: string[]): void {
  // What a proxy holds may not be what it gives: Vue's unwrap the refs in them.
  const isOpaque = isProxy(value);
  if (form.callable && typeof value !== "function" && !isOpaque && isReactComponent(value)) return;
  const isOfSort = isObject(value)
    ? (!form.callable || typeof value === "function") &&
      (!form.tag || isOpaque || apply(toString, value, []) === `[object ${form.tag}]`)
    : form.primitives.includes(sortOf(value));
  if (!isOfSort) faults.push([sortOf(value)]);
  if (!isOfSort || !isObject(value)) return;
  for (let at = 0; at < form.members.length; at++) {
    const { name, form: inner, place } = form.members[at];
    const property = isOpaque ? {} : propertyOf(value, name);
    if (place !== undefined && property) write(lineOf(place, "reached"));
    else if (place !== undefined) lacks?.push(lineOf(place, "lacked"));
    // What is wrong further down is found where that value passes a place.
    inspectPart(`.${name}`, inner, property, depth < DEEPEST ? DEEPEST - 1 : DEEPEST, faults);
  }
  if (isOpaque) return;
  if (form.element !== undefined) inspectContents(form, value, depth, faults, lacks);
  const names = form.index === undefined || forms[form.index].is === "anything" ? [] : keys(value);
  for (let at = 0; at < names.length && at < ENTRIES; at++) {
    const isNamed = form.members.some(({ name }) => name === names[at]);
    if (!isNamed) inspectPart("{}", form.index as number, propertyOf(value, names[at]), depth, faults);
  }
}

function inspectContents(form: ObjectForm, value: object, depth: number, faults: Fault[], lacks?: string[]): void {
  const { key, element } = form;
  if (depth >= DEEPEST || !(key === undefined ? isSet(value) : isMap(value))) return;
  const entries = apply(key === undefined ? setEntries : mapEntries, value, []) as Iterator<unknown[], undefined>;
  for (let at = 0, entry; at < ENTRIES && (entry = entries.next().value); at++) {
    if (key !== undefined) inspectPart("<key>", key, { value: entry[0] }, depth, faults, lacks);
    const step = key === undefined ? "<element>" : "<value>";
    inspectPart(step, element as number, { value: entry[1] }, depth, faults, lacks);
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

/**
 * One call of an instrumented function. What it finds counts only if neither it nor a caller throws.
 * A call that was given a wrong argument may also refuse it by a promise that is rejected.
 */
export class Call {
  private readonly caller = current;
  private held: string[] | undefined;
  private overloads: number[] | undefined;
  private isNew = false;
  private result: unknown;
  private state: "open" | "returned" | "threw" = "open";
  private hasRefused = false;
  private hasWrongArgument = false;
  private isWaiting = false;
  /** The call that was running when this one was last entered. */
  private below = current;

  /** A generator or a `for await` leaves its function unseen, so that cannot stand as the caller of others. */
  constructor(private readonly flow: "plain" | "async" | "hidden") {
    if (flow === "plain") current = this;
  }

  /** Follows the tests of the parameters. */
  given(): void {
    this.hasWrongArgument = this.hasRefused;
    this.resume(undefined);
  }

  /** An async function that rejects for any other reason, such as a record that is not found, excuses no callee. */
  resume<T>(value: T): T {
    if (this.flow === "async" && this.hasWrongArgument && current !== this) [this.below, current] = [current, this];
    return value;
  }

  pause<T>(value: T): T {
    if (current === this) current = this.below;
    return value;
  }

  /** What an async function returns. Only its own promise sees the stand-in, whose `then` it calls at the same tick. */
  gives(place: number, value: unknown): unknown {
    const method = isObject(value) ? (isProxy(value) ? {} : propertyOf(value, "then")) : undefined;
    if (method && !("value" in method)) return value;
    if (typeof method?.value !== "function") return place < 0 ? value : this.testAwaited(place, value);
    if (place < 0 && !this.hasWrongArgument) return value;
    this.isWaiting = this.hasWrongArgument;
    const forward = (resolve: (result: unknown) => void, reject: (reason: unknown) => void): unknown =>
      apply(method.value, value, [
        (result: unknown) => {
          this.isWaiting = false;
          resolve(this.gives(place, result));
          if (!this.isWaiting) this.finish();
        },
        (reason: unknown) => {
          if (this.isWaiting) this.threw();
          reject(reason);
        },
      ]);
    return { then: forward };
  }

  test<T>(place: number, value: T): T {
    const { form, need, promised } = claimAt<"value">(place);
    if (isBusy) return value;
    const count = counts[place]++;
    if (count > ALL_UP_TO && count % ONE_IN && isObject(value)) return value;
    guarded(() => {
      // Its use is about to throw, so no code relies on this value, even if its own function catches that.
      if (need && !meets(value, need)) return void (counts[place] = count);
      if (!count) write(lineOf(place, "reached"));
      this.inspect(place, form, value);
      if (promised === undefined || !isPlainPromise(value)) return;
      watch(value, (result) => guarded(() => this.inspect(place, promised, result, "<result>")));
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
    this.pause(undefined);
    if (this.state === "threw") return;
    if (this.overloads?.length) guarded(() => this.testResult(this.overloads as number[]));
    if (this.flow === "plain" && this.hasWrongArgument && isPlainPromise(this.result))
      apply(then, this.result, [() => this.finish(), () => this.threw()]);
    else if (!this.isWaiting) this.finish();
  }

  private finish(): void {
    if (this.state !== "open") return;
    this.state = "returned";
    for (let at = 0; this.held && at < this.held.length; at++) this.hold(this.held[at]);
  }

  private testAwaited(place: number, value: unknown): unknown {
    const count = counts[place]++;
    if (count > ALL_UP_TO && count % ONE_IN && isObject(value)) return value;
    guarded(() => {
      write(lineOf(place, "reached"));
      this.inspect(place, claimAt<"value">(place).promised as number, value, "<result>");
    });
    return value;
  }

  private inspect(place: number, form: number, value: unknown, step?: string): void {
    const lacks: string[] = [];
    const faults = faultsOf(form, value, 0, lacks);
    for (let at = 0; step && at < faults.length; at++) faults[at].splice(1, 0, step);
    this.refuse(place, faults);
    for (let at = 0; at < lacks.length; at++) this.hold(lacks[at]);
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
    this.hasRefused ||= faults.length > 0;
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
  const call = new Call("hidden");
  call.leave();
  return call;
}

// Node gives an ES import the whole of `exports` as the default. Babel and the like give it this.
export default { Call, outside };
