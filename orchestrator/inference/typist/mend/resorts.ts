/** The last resort for an error that no mend gets rid of: a cast that the compiler cannot refuse. */
import ts from "typescript";
import type { Cast } from "../draft";
import { keyOf } from "../source";
import {
  accessName,
  expressionAt,
  inner,
  invocationOf,
  isAccess,
  isAnyAssignment,
  isInvocation,
  isTarget,
  outer,
} from "../syntax";
import {
  NUMBER,
  UNKNOWN,
  arrayOf,
  best,
  fields,
  global,
  identity,
  isVague,
  recordOf,
  slotsIn,
  word,
  type Slot,
  type Type,
} from "../types";
import { demand, demandOfName, memberFor } from "./demand";
import type { Round } from "./round";

/** A value that fits every place. */
const NEVER: Cast = { to: { type: word("never") } };

type Resort = (round: Round, node: ts.Node) => boolean;

const RESORTS: [codes: number[], resort: Resort][] = [
  [[2322, 2345, 2353, 2375, 2379, 2412, 2559, 2560, 2561, 2696, 2719, 2739, 2740, 2741, 2820, 4104], forValue],
  [[2346, 2348, 2349, 2350, 2351, 2554, 2555, 2556, 2575, 2684, 2769, 2794, 2810, 6234, 7009], forCall],
  [[2339, 2493, 2536, 2537, 2538, 2540, 2542, 2551, 2576, 2862, 7015, 7052, 7053], forMember],
  [[2352], forCast],
  [[2356, 2362, 2363], (round, node) => force(round, expressionAt(node), NUMBER)],
  [
    [2365],
    (round, node) =>
      sidesOf(node)
        .map((side) => force(round, side, NUMBER))
        .includes(true),
  ],
  [[2367], (round, node) => sidesOf(node).some((side) => put(round, side, { to: { type: UNKNOWN } }))],
  [[2678], (round, node) => put(round, expressionAt(node), NEVER)],
  [[2461, 2488, 2495], forIterable],
  [[2698], (round, node) => ts.isSpreadAssignment(node) && force(round, node.expression, word("object"))],
  [[2531, 2532, 2533, 2571, 2721, 2722, 2723, 18046, 18047, 18048, 18049], forUse],
];
const BY_CODE = new Map(RESORTS.flatMap(([codes, resort]) => codes.map((code) => [code, resort] as const)));

export function hasResort(code: number): boolean {
  return BY_CODE.has(code);
}

export function lastResort(round: Round, node: ts.Node, code: number): boolean {
  return round.mayCast && (BY_CODE.get(code)?.(round, node) ?? false);
}

function forValue(round: Round, node: ts.Node): boolean {
  const at = expressionAt(node);
  const { parent } = ts.isExpression(at) ? outer(at) : at;
  if (ts.isReturnStatement(node)) return put(round, node.expression, NEVER);
  if (ts.isSpreadElement(node)) return force(round, node.expression, arrayOf(word("never")));
  if (isAnyAssignment(parent) && parent.left === outer(at))
    return parent.operatorToken.kind === ts.SyntaxKind.EqualsToken
      ? put(round, parent.right, NEVER)
      : force(round, at, NUMBER);
  if (!("name" in parent && parent.name === node)) return ts.isExpression(at) && !isTarget(at) && put(round, at, NEVER);
  // A member that its place does not list is refused whatever it holds.
  if (ts.isObjectLiteralElement(parent) && ts.isObjectLiteralExpression(parent.parent))
    return !isTarget(parent.parent) && put(round, parent.parent, NEVER);
  return "initializer" in parent && put(round, parent.initializer as ts.Expression | undefined, NEVER);
}

function forCall(round: Round, node: ts.Node): boolean {
  const call = invocationOf(expressionAt(node)) ?? ts.findAncestor(node, isInvocation);
  if (!call) return false;
  if (call.expression.kind === ts.SyntaxKind.SuperKeyword || ts.isOptionalChain(call))
    return (call.arguments ?? []).some((argument) => put(round, argument, NEVER));
  const parameters = [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }];
  const returns = { type: best(() => demand(round.view, call), UNKNOWN) };
  return force(round, call.expression, { kind: "signature", parameters, returns, construct: ts.isNewExpression(call) });
}

function forMember(round: Round, node: ts.Node): boolean {
  if (ts.isBindingElement(node.parent)) return forPattern(round, node);
  const isPart = isAccess(node.parent) && node.parent.expression !== node;
  const access = isPart ? node.parent : ts.findAncestor(node, isAccess);
  if (!access || !isAccess(access)) return false;
  const name = accessName(access);
  const member = memberFor(round.view, access, name ?? "");
  if (name !== undefined) return force(round, access.expression, fields([member]));
  const key = (access as ts.ElementAccessExpression).argumentExpression;
  const isKey = round.view.fits(round.view.typeOf(key), round.view.checker.getStringType());
  return [
    force(round, access.expression, recordOf(best(member.type, UNKNOWN))),
    !isKey && force(round, key, word("string")),
  ].includes(true);
}

/** A pattern gets just the type that it needs, and nothing may change that. */
function forPattern(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const owner = ts.findAncestor(node, (above) => ts.isVariableDeclaration(above) || ts.isParameter(above));
  const [draft, origin] = [view.draftOf(node), owner && view.origin(owner)];
  if (!owner || !draft || !origin) return false;
  const type = demandOfName(view, owner.name);
  const loop = owner.parent.parent;
  if (ts.isForOfStatement(loop)) return force(round, loop.expression, global("Iterable", type));
  if (ts.isVariableDeclaration(owner)) {
    delete draft.declared.annotations[keyOf(origin)];
    return force(round, owner.initializer, type);
  }
  const fix = (slot: Slot): Slot => {
    slotsIn(slot.type).forEach(fix);
    return Object.assign(slot, { open: false, settled: true, documented: true });
  };
  return (
    identity(draft.annotation(origin)?.type ?? UNKNOWN) !== identity(type) &&
    places.touch(draft.annotate(origin, fix({ type })))
  );
}

function forCast(round: Round, node: ts.Node): boolean {
  const value = ts.findAncestor(node, ts.isAsExpression)?.expression;
  return value !== undefined && force(round, value, round.castOn(value)?.to?.type ?? UNKNOWN);
}

function forIterable(round: Round, node: ts.Node): boolean {
  return ts.isArrayBindingPattern(node) ? forPattern(round, node) : force(round, expressionAt(node), arrayOf(UNKNOWN));
}

function forUse(round: Round, node: ts.Node): boolean {
  const value = expressionAt(node);
  const type = ts.isExpression(value) ? demand(round.view, value) : UNKNOWN;
  return !isVague(type) && force(round, value, type);
}

function sidesOf(node: ts.Node): ts.Expression[] {
  return ts.isBinaryExpression(node) ? [node.left, node.right] : [];
}

function force(round: Round, node: ts.Expression | undefined, type: Type): boolean {
  return put(round, node, { to: { type }, forced: true });
}

/** Unlike `Round.put`, it asks neither whether the cast was tried before nor whether a truer one might do. */
function put(round: Round, given: ts.Expression | undefined, cast: Cast): boolean {
  const node = given && inner(given);
  const [draft, origin] = [node && round.view.draftOf(node), node && round.view.origin(node)];
  if (!draft || !origin || !ts.isExpression(origin) || ts.isSpreadElement(origin)) return false;
  const isInChain =
    ts.isOptionalChain(origin) && ts.isOptionalChain(origin.parent) && origin.parent.expression === origin;
  const isLoaded = /^(whole|named|alias)$/.test(draft.declared.imports[keyOf(origin)] ?? "");
  if (isInChain || isLoaded || /^(super|import)$/.test(ts.tokenToString(origin.kind) ?? "")) return false;
  const known = draft.cast(origin);
  if (known?.to && cast.to && !known.forced === !cast.forced && identity(known.to.type) === identity(cast.to.type))
    return false;
  draft.casts.set(keyOf(origin), { ...cast, to: cast.to && { ...cast.to } });
  round.casts++;
  return true;
}
