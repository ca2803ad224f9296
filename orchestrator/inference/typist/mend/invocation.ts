/** A call as it is meant, seen through `call`, `apply` and timers. */
import ts from "typescript";
import { accessName, handedFrom, inner, isAccess, type Invocation } from "../syntax";
import { UNKNOWN, VOID, arrayOf, type Signature } from "../types";
import { signatureFor } from "./demand";
import type { Round } from "./round";
import { isFunction, partsIn } from "./view";

export interface Call {
  node: Invocation;
  /** The function itself, also in `fn.call(…)` and `fn.apply(…)`. */
  callee: ts.Expression;
  via?: "call" | "apply" | "timer";
  arguments: readonly ts.Expression[];
}

/** After this many rounds, the timer's own call is mended. */
const TIMER_TRIES = 3;

export function unwrap(round: Round, node: Invocation): Call {
  const { view } = round;
  const [first] = node.arguments ?? [];
  const handed = node.arguments?.slice(handedFrom(node)) ?? [];
  if (handed.length && partsIn(view.typeOf(first)).some(isFunction) && round.tries(node, "timer") < TIMER_TRIES)
    return { node, callee: first, via: "timer", arguments: handed };
  const callee = node.expression;
  const access = inner(callee);
  const via = isAccess(access) && access === callee && ts.isCallExpression(node) ? accessName(access) : undefined;
  const given = node.arguments ?? [];
  if (
    (via !== "call" && via !== "apply") ||
    !isAccess(access) ||
    !partsIn(view.typeOf(access.expression)).some(isFunction)
  )
    return { node, callee, arguments: given };
  return { node, callee: access.expression, via, arguments: given.slice(1) };
}

export function signatureOf({ view }: Round, { node, via, arguments: given }: Call): Signature {
  const signature = signatureFor(view, node, 0, (node.arguments?.length ?? 0) - given.length);
  if (via === "timer") return { ...signature, returns: { type: VOID } };
  return via === "apply"
    ? { ...signature, parameters: [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }] }
    : signature;
}
