/** Groups the places that call a function handed in from elsewhere. Each group is one callback signature. */
import ts from "typescript";
import type { Source } from "../source";
import {
  accessName,
  enclosingCallable,
  inner,
  isAccess,
  isArgument,
  isCallable,
  isInvocation,
  thisOwner,
  wordFor,
  type Callable,
  type Invocation,
} from "../syntax";
import type { Objects } from "./objects";
import { isPrimitive, kindOf, type Label, type Values } from "./values";

const MIXED_WEIGHT = 0.3;

export interface Call {
  node: Invocation;
  callee: ts.Expression;
  /** What `call` is given as `this`. */
  self?: ts.Expression;
  /** None when they are spread or applied. */
  arguments?: readonly ts.Expression[];
  /** The platform makes this call, so `node` does not give its result. */
  isHanded?: boolean;
  /** The platform makes it with an error, and nothing after that. */
  isFailure?: boolean;
  /** The array whose method makes this call with its elements. */
  list?: ts.Expression;
}

export interface Role {
  calls: Call[];
  /** The project's own functions that play it. */
  functions: Callable[];
  words: Map<string, number>;
  /** Where the first function from outside that plays it came in. */
  entry?: ts.Node;
}

export function callOf(node: Invocation): Call {
  const callee = inner(node.expression);
  const method = ts.isCallExpression(node) && isAccess(callee) ? accessName(callee) : undefined;
  const given = node.arguments ?? [];
  if (method === "apply") return { node, callee: inner((callee as ts.PropertyAccessExpression).expression) };
  const list = method === "call" ? given.slice(1) : given;
  return {
    node,
    callee: method === "call" ? inner((callee as ts.PropertyAccessExpression).expression) : callee,
    self: method === "call" ? given[0] : undefined,
    arguments: list.some(ts.isSpreadElement) ? undefined : list,
  };
}

/** By the name of a function that calls its first argument later: where the arguments for that call start. */
const SCHEDULERS = new Map(Object.entries({ nextTick: 1, setImmediate: 1, queueMicrotask: 1, setTimeout: 2 }));

/** The call that the platform makes of a function from outside that it is handed. */
function handedCallOf(node: Invocation, values: Values): Call | undefined {
  const [first, second] = node.arguments ?? [];
  const name = wordFor(node.expression) ?? "";
  const isListener = /^(on|once)$/.test(name) && first && ts.isStringLiteralLike(first) && first.text === "error";
  const callee = isListener || name === "then" ? second : first;
  if (!callee || !values.observed(callee).some((label) => kindOf(label) === "callback")) return undefined;
  if (callee === second || name === "catch") return { node, callee, arguments: [], isHanded: true, isFailure: true };
  const given = SCHEDULERS.has(name) ? node.arguments?.slice(SCHEDULERS.get(name)) : undefined;
  if (given && !given.some(ts.isSpreadElement)) return { node, callee, arguments: given, isHanded: true };
  const list = /^(sort|toSorted)$/.test(name) && isAccess(node.expression) ? node.expression.expression : undefined;
  return list && values.of(list).some((label) => kindOf(label) === "array") ? { node, callee, list } : undefined;
}

/** Whether a function's parameter is called with nothing but the arguments of a function that it makes, as in `once`. */
export function isWrapped({ node, callee }: Call, source: Source): boolean {
  const parameterAt = (name: ts.Node): ts.ParameterDeclaration | undefined =>
    source.variable(name)?.declarations.find(ts.isParameter);
  const isApplied = wordFor(node.expression) === "apply";
  const [list, ...others] = node.arguments?.slice(Number(isApplied)) ?? [];
  const given = list && !others.length ? (ts.isSpreadElement(list) ? list.expression : list) : undefined;
  const rest = given && parameterAt(given);
  const wrapper = given?.getText() === "arguments" ? thisOwner(given) : rest?.dotDotDotToken && rest.parent;
  const maker = parameterAt(callee)?.parent;
  return Boolean(
    maker && wrapper && enclosingCallable(wrapper) === maker && !isArgument(wrapper) && !isArgument(maker),
  );
}

export class Callbacks {
  private readonly byLabel = new Map<Label, Set<Role>>();
  private readonly byCallee = new Map<ts.Node, Role>();

  constructor(
    private readonly values: Values,
    private readonly objects: Objects,
    sources: Source[],
  ) {
    const nodes = sources.flatMap((source) => [...source.nodes.values()].filter(isInvocation));
    const calls = [...nodes.map(callOf), ...nodes.flatMap((node) => handedCallOf(node, values) ?? [])];
    // Calls that show their arguments come first, so that one which hides them joins a role and founds none.
    for (const call of [...calls.filter((one) => one.arguments), ...calls.filter((one) => !one.arguments)])
      this.place(call);
    for (const { word, labels } of objects.meetings()) {
      const roles = this.rolesOf(labels);
      const isPure = labels.every((label) => /^(function |callback |null$|undefined$)/.test(label));
      // A place that also holds other things is named after those.
      const weight = (isPure ? 1 : MIXED_WEIGHT) / roles.length;
      if (word) for (const { words } of roles) words.set(word, (words.get(word) ?? 0) + weight);
      // A callback that the project only hands on is called like the others that pass the same way.
      for (const label of isPure && roles.length === 1 ? labels : [])
        if (kindOf(label) === "callback" && !this.byLabel.has(label)) this.byLabel.set(label, new Set(roles));
    }
  }

  at(callee: ts.Node): Role | undefined {
    return this.byCallee.get(callee);
  }

  /** One of our own functions may play several roles, so the functions from outside decide, if there are any. */
  rolesOf(labels: Label[]): Role[] {
    const of = (kind: string): Role[] =>
      labels.filter((label) => kindOf(label) === kind).flatMap((label) => [...(this.byLabel.get(label) ?? [])]);
    const uncalled = labels
      .filter((label) => kindOf(label) === "callback")
      .flatMap((label) => [...(this.byLabel.get(entrance(label)) ?? [])]);
    return [
      ...new Set(
        [of("callback"), of("function"), new Set(uncalled).size === 1 ? uncalled : []].find((roles) => roles.length) ??
          [],
      ),
    ];
  }

  private place(call: Call): void {
    const labels = this.values.observed(call.callee).filter((label) => this.isPlayer(label));
    if (!labels.length || this.isDirect(call, labels)) return;
    const met = [...new Set(labels.flatMap((label) => [...(this.byLabel.get(entrance(label)) ?? [])]))];
    const fitting = met.filter((role) => role.calls.every((other) => this.agree(call, other)));
    const role = fitting[0] ?? { calls: [], functions: [], words: new Map<string, number>() };
    this.byCallee.set(call.callee, role);
    if (!call.arguments && !call.list && fitting.length) return;
    for (const other of fitting.slice(1)) {
      if (other.calls.every((one) => role.calls.every((known) => this.agree(one, known)))) this.merge(other, role);
    }
    role.calls.push(call);
    const word = wordFor(call.callee);
    if (word) role.words.set(word, (role.words.get(word) ?? 0) + 1);
    for (const label of labels) {
      const fn = kindOf(label) === "function" ? (this.values.origin(label) as Callable) : undefined;
      if (!fn) role.entry ??= this.values.origin(label);
      if (fn && !role.functions.includes(fn)) role.functions.push(fn);
      for (const key of [label, entrance(label)])
        this.byLabel.set(key, (this.byLabel.get(key) ?? new Set<Role>()).add(role));
    }
  }

  private merge(role: Role, into: Role): void {
    into.calls.push(...role.calls);
    into.functions.push(...role.functions.filter((fn) => !into.functions.includes(fn)));
    for (const roles of this.byLabel.values()) if (roles.delete(role)) roles.add(into);
    for (const [callee, known] of this.byCallee) if (known === role) this.byCallee.set(callee, into);
  }

  /** A function that does nothing stands in everywhere, and would join roles that have nothing in common. */
  private isPlayer(label: Label): boolean {
    if (kindOf(label) === "callback") return true;
    const fn =
      kindOf(label) === "function" && !this.objects.find(label)?.holder ? this.values.origin(label) : undefined;
    return fn !== undefined && isCallable(fn) && !(fn.body && ts.isBlock(fn.body) && !fn.body.statements.length);
  }

  /** A call of one known function by its name, or of a method, which has a signature of its own. */
  private isDirect({ callee }: Call, labels: Label[]): boolean {
    const constant = this.values.sourceOf(callee).constant(callee);
    if (constant && isCallable(constant)) return true;
    const fn = labels.length === 1 && kindOf(labels[0]) === "function" ? this.values.origin(labels[0]) : undefined;
    return fn !== undefined && isAccess(callee) && (this.values.receivers.has(fn) || ts.isMethodDeclaration(fn));
  }

  /** Two calls disagree if they pass different sorts of value in the same position. */
  private agree(one: Call, other: Call): boolean {
    if (ts.isNewExpression(one.node) !== ts.isNewExpression(other.node)) return false;
    return (one.arguments ?? []).every((argument, at) => {
      const counterpart = other.arguments?.[at];
      const [mine, theirs] = [this.sorts(argument), counterpart ? this.sorts(counterpart) : []];
      // No test need show that a function which is written in place is no error or result.
      const isUnlike =
        counterpart && isCallable(argument) !== isCallable(counterpart) && !(mine.length && theirs.length);
      if (isUnlike && !at && wordFor(one.callee) !== wordFor(other.callee)) return false;
      if (!mine.length || !theirs.length || mine.some((sort) => theirs.includes(sort))) return true;
      // Under one name, or in the place of an error, plain values of any sort may stand.
      const isPlain = [...mine, ...theirs].every(
        (sort) => sort === "primitive" || sort === "object" || sort === "error",
      );
      return isPlain && (wordFor(one.callee) === wordFor(other.callee) || [...mine, ...theirs].includes("error"));
    });
  }

  private sorts(argument: ts.Expression): string[] {
    const labels = this.values.of(argument).filter((label) => label !== "null" && label !== "undefined");
    return labels.map((label) => {
      const kind = isPrimitive(label) ? undefined : this.objects.find(label);
      if (kind?.holder) return label;
      if (isPrimitive(label)) return "primitive";
      return /^(function|callback) /.test(label) ? "function" : label.endsWith("Error<") ? "error" : "object";
    });
  }
}

/** Functions from outside that enter at the same site are likely to be called alike. */
function entrance(label: Label): Label {
  return label.split(" ", 2).join(" ");
}
