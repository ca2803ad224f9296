/** The arguments that a function takes as a list: what it calls them, and where it hands them on. */
import ts from "typescript";
import type { Source } from "../source";
import {
  dotted,
  enclosingCallable,
  inner,
  isAccess,
  isCallable,
  memberName,
  outer,
  walkOwn,
  wordFor,
  type Callable,
} from "../syntax";
import { NOTHING, UNKNOWN, arrayOf, best, contentOf, filter, isVague, present, union, type Parameter } from "../types";
import { callOf } from "./callbacks";
import { isPrivate } from "./forms";
import type { Typing } from "./typing";
import { kindOf, type Label } from "./values";

export interface List {
  /** The variable that gets it. */
  name?: string;
  /** Arrays in it count as their elements. */
  isFlattened?: boolean;
  /** It starts at a place that the function works out, so the arguments before it may be left out. */
  isFloating?: boolean;
  /** The functions that are applied to it. */
  takers: ts.Expression[];
}

/** Follows the part of `arguments` that comes after the parameters. */
export function listOf(fn: Callable, source: Source): List {
  const list: List = { takers: [] };
  const follow = (value: ts.Expression, isWhole: boolean): void => {
    const { parent } = outer(value);
    if (ts.isVariableDeclaration(parent) && !isWhole) {
      list.name ??= memberName(parent.name);
      const uses = source.variable(parent.name)?.references ?? [];
      return uses.filter((use) => use.pos > parent.end).forEach((use) => follow(use, false));
    }
    const call = isAccess(parent) ? parent.parent : parent;
    if (!ts.isCallExpression(call)) return;
    const { callee, self, arguments: [from] = [] } = callOf(call);
    const name = wordFor(callee) ?? "";
    const isApplied = wordFor(call.expression) === "apply" && call.arguments[1] === outer(value);
    if (isWhole && name === "slice" && self === value) {
      const start = Number(from?.getText() ?? 0);
      list.isFloating ||= Number.isNaN(start) && ts.isIdentifier(from);
      if (list.isFloating || start === fn.parameters.length) follow(call, false);
    } else if (isWhole && fn.parameters.length) return;
    else if (dotted(callee) === "Array.from") follow(call, false);
    else if (/^(flat|flatten\w*|\w+Flatten)$/.test(name) || (name === "concat" && isApplied)) {
      list.isFlattened = true;
      follow(call, false);
    } else if (isApplied) list.takers.push(inner(callee));
  };
  walkOwn(fn, (node) => void (ts.isIdentifier(node) && node.text === "arguments" && follow(node, true)), true);
  return list;
}

export function isFunctionLabel(label: Label): boolean {
  return /^(function|callback|class)$/.test(kindOf(label));
}

/** Whether a variable only ever held functions from outside. */
export function isUsers({ evidence }: Typing, callee: ts.Expression): boolean {
  const labels = ts.isIdentifier(callee) ? evidence.values.observed(callee) : [];
  return labels.length > 0 && labels.every((label) => kindOf(label) === "callback");
}

/** The parameter for the arguments beyond a function's own. `more` are values that may come there too. */
export function restOf(typing: Typing, fn: Callable, list: List, more: Label[]): Parameter {
  const { values } = typing.evidence;
  const handed = list.takers
    .flatMap((taker) => values.observed(taker))
    .flatMap((label) => (kindOf(label) === "function" ? (values.origin(label) ?? []) : []))
    .filter(isCallable)
    .map((taker) => typing.signatures.of(taker))
    .map(({ parameters: [first], vague }) => (first?.rest && !vague && contentOf(first.type)?.type) || NOTHING);
  const seen = present(union(typing.of([...values.observed(fn.body as ts.Node), ...more]), ...handed));
  const plain = filter(seen, (part) => part.kind !== "array");
  // What goes straight to a user's function is the user's own business.
  const isPublic = !isPrivate(values.sourceOf(fn), enclosingCallable(fn) ?? fn);
  const isHanded = isPublic && list.takers.length > 0 && list.takers.every((taker) => isUsers(typing, taker));
  const element = isHanded
    ? UNKNOWN
    : best(list.isFlattened && !isVague(plain) ? union(seen, arrayOf(plain)) : seen, UNKNOWN);
  const name = list.name ?? (fn.parameters.length ? "rest" : "args");
  return { name, rest: true, type: arrayOf(element) };
}
