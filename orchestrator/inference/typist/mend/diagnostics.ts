/** Sends each of the compiler's errors to the mend for its kind. */
import ts from "typescript";
import { someFunction } from "../infer/blend";
import {
  expressionAt,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isInvocation,
  isTested,
  memberName,
  nodeAt,
  outer,
  requireBehind,
} from "../syntax";
import {
  NUMBER,
  STRING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  fields,
  isWord,
  namesIn,
  recordOf,
  union,
  word,
  type Signature,
  type Type,
} from "../types";
import { mendAccess, mendElement } from "./accesses";
import { mendAssignment } from "./assignments";
import { mendCall } from "./calls";
import { mendCast } from "./casts";
import { mendBase, mendBaseArguments, mendHeritage, mendMemberKind, mendOverride } from "./classes";
import {
  declareFree,
  markDefinite,
  mendCircular,
  mendImport,
  mendRedeclared,
  nameExport,
  takenFrom,
} from "./declarations";
import { mendWrite } from "./indexes";
import { mendInserted } from "./inserted";
import { mendComparison, mendIterable, mendOperands } from "./operators";
import { reflect } from "./reflect";
import { hasResort, lastResort } from "./resorts";
import type { Round } from "./round";
import { noteSuspect } from "./suspects";
import { mendBareSuper, mendOverwrittenAttribute, mendTag } from "./tags";
import { isAbsent, isFunction, isNumeric, isObject, isText, partsIn } from "./view";

/** The late rounds that one error may take. */
const MOST_TRIES = 4;

type Mend = (round: Round, node: ts.Node) => boolean;

/** These say that something is `any`. Those are found by asking the checker, which also sees the silent ones. */
export const IMPLICIT_ANY = new Set([2683, 7005, 7006, 7008, 7010, 7011, 7018, 7019, 7031, 7032, 7033, 7034]);

const onExpression =
  (mend: (round: Round, node: ts.Expression) => boolean): Mend =>
  (round, node) =>
    ts.isExpression(expressionAt(node)) && mend(round, expressionAt(node));

const MENDS: [codes: number[], mend: Mend][] = [
  [[2531, 2532, 2533, 2565, 2721, 2722, 2723, 18047, 18048, 18049], onExpression(mendAbsent)],
  [[2454], onExpression(mendUnassigned)],
  [[2571, 18046], onExpression((round, node) => round.narrow(node, () => false))],
  [[2339, 2536, 2537, 2538, 2551, 2576, 2493, 2862, 7015, 7017, 7052, 7053], mendMissing],
  [
    [2540, 2542, 2704, 2790, 2341, 2445],
    onExpression(
      (round, node) => isAccess(inner(node)) && mendWrite(round, inner(node) as ts.PropertyAccessExpression),
    ),
  ],
  [[2345, 2346, 2348, 2349, 2350, 2351, 2554, 2555, 2556, 2575, 2684, 2769, 2794, 2810, 6234, 7009], mendEnclosingCall],
  [[2322, 2353, 2375, 2379, 2412, 2419, 2559, 2560, 2561, 2696, 2719, 2739, 2740, 2741, 2820, 4104], mendAssignment],
  [[2356, 2362, 2363], onExpression((round, node) => round.narrow(node, isNumeric, () => NUMBER))],
  [[2365, 2447], mendOperands],
  [[2367, 2678, 2839], mendComparison],
  [[2358, 1345], onExpression(mendTested)],
  [
    [2359],
    onExpression((round, node) =>
      round.narrow(node, isFunction, () => ({ ...(someFunction() as Signature), construct: true })),
    ),
  ],
  [[2361, 2407, 2638], onExpression((round, node) => round.narrow(node, isObject, () => word("object")))],
  [
    [2698, 2700],
    (round, node) => ts.isSpreadAssignment(node) && round.narrow(node.expression, isObject, () => recordOf(UNKNOWN)),
  ],
  [[2461, 2488, 2495, 2504, 2548, 2549], mendIterable],
  [
    [2360, 2464, 2469, 2731],
    (round, node) =>
      round.narrow(ts.isComputedPropertyName(node) ? node.expression : expressionAt(node), isText, () => STRING),
  ],
  [
    [2774, 2801],
    onExpression((round, node) => round.castTo(node, union(reflect(round.view, round.view.typeOf(node)), UNDEFINED))),
  ],
  [[2304, 2552, 2580, 2581, 2582, 2584, 2591, 2592, 2593, 2662, 2663, 2867, 2868, 18004], declareFree],
  [[7036], onExpression((round, node) => round.narrow(node, isText, () => STRING))],
  [[2370], (round, node) => mendInserted(round, node, 2370)],
  [[2502], mendSelfNamed],
  [[2564], (round, node) => markDefinite(round, node.parent)],
  [[2403], mendRedeclared],
  // The compiler lets a function or a class be replaced only through a cast.
  [[2629, 2630], onExpression((round, node) => round.castTo(node, UNKNOWN))],
  [
    [2405],
    onExpression(
      (round, node) => round.places.admit(round.places.of(node), STRING) || round.castTo(node, STRING, true),
    ),
  ],
  [[7022, 7023, 7024], mendCircular],
  [[2416], mendOverride],
  [[2314, 2315, 2508, 2707], mendBaseArguments],
  [[2425, 2611], mendMemberKind],
  [[2415, 2417], mendHeritage],
  [[2507, 2509, 2510], mendBase],
  [[2783], mendOverwritten],
  [[2352], mendCast],
  [[1471, 1479, 2305, 2306, 2307, 2459, 2497, 2614, 2724, 2732, 7016], mendImport],
  [[2775, 2776], mendAssertion],
  [[2742, 2883, 4023, 4025, 4041, 4043, 4053, 4055, 4058, 4060, 4082, 4094, 4118, 5088, 7056, 2527], nameExport],
];
const BY_CODE = new Map(MENDS.flatMap(([codes, mend]) => codes.map((code) => [code, mend] as const)));

export function mendDiagnostic(round: Round, error: ts.Diagnostic): boolean {
  const { file, code } = error;
  if (!file) return false;
  const node = nodeAt(file, error);
  const mend = BY_CODE.get(code);
  // A cast of `{ name }` spells the name out, and an error about the value points there.
  const isOurs =
    round.view.isInserted(ts.isPropertyAssignment(node.parent ?? node) ? node.parent : node) && code !== 2352;
  if (isOurs && mend === mendMemberKind) return mend(round, node);
  if (isOurs && takenFrom(round.view, node)) return mendImport(round, node);
  if (isOurs) return (mend === mendImport && mendImport(round, node)) || mendInserted(round, node, code);
  noteSuspect(round.view, error, node);
  if (round.isLast && lastResort(round, node, code)) return true;
  const ofTag = mend === mendAssignment || mend === mendEnclosingCall ? mendTag(round, node) : undefined;
  if (ofTag !== undefined) return ofTag;
  if (!round.isLate) return mend?.(round, node) ?? false;
  const tries = round.tries(node, "error");
  if (tries >= MOST_TRIES && lastResort(round, node, code)) return true;
  // Another mend of this round may have removed the cause.
  return mend?.(round, node) || (tries ? lastResort(round, node, code) : hasResort(code) && round.waits());
}

function mendAbsent(round: Round, node: ts.Expression): boolean {
  const parts = partsIn(round.view.typeOf(node));
  return parts.every(isAbsent) ? round.narrow(node, () => false) : round.assertPresent(node);
}

/** The code tests a result that was taken to be nothing, or a value that was taken to be plain. */
function mendTested(round: Round, node: ts.Expression): boolean {
  const { places } = round;
  const declaration = ts.isIdentifier(inner(node)) ? places.symbolOf(inner(node))?.valueDeclaration : undefined;
  const isInferred = declaration && ts.isVariableDeclaration(declaration) && !declaration.type;
  const value = inner((isInferred && declaration.initializer) || node);
  return (
    places.widen(ts.isCallExpression(value) ? places.of(value) : undefined, UNKNOWN) || round.castTo(node, UNKNOWN)
  );
}

/** In `Queue: typeof Queue`, the parameter hides the class that it means. */
function mendSelfNamed(round: Round, node: ts.Node): boolean {
  const slot = round.places.ofDeclaration(ts.isIdentifier(node) ? node.parent : node);
  const hidden = namesIn(slot?.type ?? UNKNOWN).filter(({ typeOf, inline }) => typeOf && !inline);
  for (const name of hidden) name.inline = true;
  return slot !== undefined && (hidden.length ? round.places.touch(slot) : round.places.set(slot, UNKNOWN));
}

function mendUnassigned(round: Round, node: ts.Expression): boolean {
  const declaration = round.places.symbolOf(node)?.valueDeclaration;
  // What a function returns unset is its callers' concern, whatever the tests found.
  const isReturned = ts.isReturnStatement(outer(node).parent) && !round.places.of(node)?.documented;
  if (isReturned && round.places.admit(round.places.of(node), UNDEFINED)) return true;
  if (declaration && markDefinite(round, declaration)) return true;
  // A `!` would be false where the code asks, and cannot stand under another cast.
  const slot = isTested(node) || round.castOn(node) ? round.places.of(node) : undefined;
  const absent = isWord(slot?.type ?? UNDEFINED, "void") ? UNKNOWN : UNDEFINED;
  return round.places.admit(slot, absent) || round.assertPresent(node, true);
}

function mendMissing(round: Round, node: ts.Node): boolean {
  if (ts.isBindingElement(node.parent)) return mendElement(round, node.parent);
  const pattern = ts.isObjectLiteralElement(node.parent) ? node.parent.parent.parent : undefined;
  if (pattern && isAssignment(pattern)) {
    const name = node.getText();
    const needed = (): Type =>
      fields(
        (pattern.left as ts.ObjectLiteralExpression).properties.map((one) => ({
          name: one.name?.getText() ?? name,
          type: round.view.expected(one.name as ts.Node),
          open: true,
        })),
      );
    return round.narrow(pattern.right, (type) => type.getProperty(name) !== undefined, needed);
  }
  const isPart = isAccess(node.parent) && node.parent.expression !== node;
  const whole =
    ts.isElementAccessExpression(node) && round.view.typeOf(node).flags & ts.TypeFlags.Any ? node : undefined;
  const access = whole ?? (isPart ? node.parent : ts.findAncestor(node, isAccess));
  return access !== undefined && isAccess(access) && mendAccess(round, access);
}

function mendEnclosingCall(round: Round, node: ts.Node): boolean {
  // A call that is an argument may be wrong itself, or only wrong for the call around it.
  const own = isInvocation(node) && mendsOwn(round, node) ? node : undefined;
  const call = own ?? invocationOf(expressionAt(node)) ?? ts.findAncestor(node.parent, isInvocation);
  const isSuper = call && ts.isCallExpression(call) && call.expression.kind === ts.SyntaxKind.SuperKeyword;
  return call !== undefined && ((isSuper && mendBareSuper(round, call)) || mendCall(round, call));
}

/** Whether an error that spans a whole call is about that call. */
function mendsOwn({ view }: Round, call: ts.CallExpression | ts.NewExpression): boolean {
  const { parent } = outer(call);
  if (!isInvocation(parent) && !isAccess(parent)) return true;
  const callee = view.typeOf(call.expression);
  const [made, called] = [callee.getConstructSignatures(), callee.getCallSignatures()];
  const signatures = ts.isNewExpression(call) ? made : called;
  if (!signatures.length) return ts.isNewExpression(call) || made.length > 0;
  return signatures.every(
    ({ parameters, declaration }) =>
      declaration && !ts.hasRestParameter(declaration) && parameters.length < (call.arguments?.length ?? 0),
  );
}

/** An assertion function works only through names whose types are written out. */
function mendAssertion(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const call = invocationOf(expressionAt(node));
  const origin = call && view.origin(call.expression.getFirstToken() ?? call.expression);
  const [declaration] = (origin && view.draftOf(node)?.source.variable(origin)?.declarations) ?? [];
  const load =
    declaration &&
    ts.isVariableDeclaration(declaration) &&
    ts.isIdentifier(declaration.name) &&
    requireBehind(declaration);
  if (load && round.tries(call as ts.Node, "assertion") === 0)
    return places.touch(
      view.draftOf(node)?.annotate(declaration, { type: word(`typeof import(${load.arguments[0].getText()})`) }),
    );
  return (
    call !== undefined &&
    round.castTo(call.expression, {
      kind: "signature",
      parameters: [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }],
      returns: { type: VOID },
    })
  );
}

/** In `{ name: fallback, ...given }`, `given` must be allowed to lack `name`. */
function mendOverwritten(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const attribute = ts.findAncestor(
    node,
    (above) => ts.isJsxAttribute(above) || (ts.isObjectLiteralExpression(above) && "quit"),
  );
  if (attribute) return mendOverwrittenAttribute(round, attribute as ts.JsxAttribute);
  const property = ts.findAncestor(node, ts.isObjectLiteralElementLike);
  const name = property?.name && memberName(property.name);
  const spreads =
    (property?.parent as ts.ObjectLiteralExpression | undefined)?.properties.filter(ts.isSpreadAssignment) ?? [];
  const given = spreads.map(({ expression }) => view.typeOf(expression).getProperty(name ?? ""));
  return given
    .map((one) => places.makeOptional(places.ofSymbol(one)) || places.pin(one?.valueDeclaration))
    .includes(true);
}
