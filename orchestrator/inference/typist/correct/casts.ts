/** Corrects a cast or a `!` that a value contradicted. What takes the value has to give way, or the cast comes back. */
import ts from "typescript";
import { loosen } from "../mend/calls";
import { reflect } from "../mend/reflect";
import type { Round } from "../mend/round";
import { partsIn, type View } from "../mend/view";
import { sortNamed } from "../sorts";
import { keyOf } from "../source";
import {
  accessName,
  enclosingCallable,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isFunctionValue,
  isInvocation,
  isLogical,
  memberName,
  outer,
  type Invocation,
} from "../syntax";
import {
  UNDEFINED,
  UNKNOWN,
  arrayOf,
  best,
  fields,
  global,
  recordOf,
  union,
  word,
  type Signature,
  type Type,
} from "../types";
import { widenAt, widenSlot, type Fault } from "./widen";

type Claim = ts.AsExpression | ts.NonNullExpression;

export function correctCast(round: Round, cast: Claim, fault: Fault, tries: number): void {
  const { view, places } = round;
  const node = inner(cast);
  const [draft, origin] = [view.draftOf(node), view.origin(node)];
  if (!draft || !origin) return void widenAt(round, cast, fault, tries);
  const key = keyOf(origin);
  // The bound keeps mending from placing the same cast again, wherever it knows another way.
  if (!fault.path.length) draft.declared.passed[key] = draft.passed(origin) | sortNamed(fault.sort);
  const isAbsence = ts.isNonNullExpression(cast) && !fault.path.length && /^(null|undefined)$/.test(fault.sort);
  const results = [...yieldedType(outer(cast)), ...(tries ? expectedResults(view, outer(cast)) : [])];
  for (const result of results) widenAt(round, result, fault, tries);
  // A forced cast is there for a place that is as false as it is, and that gets wider too.
  if ((results.length || (!tries && draft.cast(origin)?.forced)) && draft.casts.delete(key)) return void places.touch();
  if (!tries && !isAbsence) return void widenAt(round, cast, fault, 0);
  const least = tries > 0 ? leastFor(view, outer(cast), tries) : undefined;
  const slot = draft.cast(origin)?.to;
  if (least) {
    const { parent } = outer(cast);
    const pattern = ts.isVariableDeclaration(parent) ? view.origin(parent) : undefined;
    if (pattern) delete draft.declared.annotations[keyOf(pattern)];
    if (slot) places.set(Object.assign(slot, { corrected: true }), least);
    else draft.casts.set(key, { to: { type: least, corrected: true } });
    return void places.touch();
  }
  const hasRoom = tries > 0 && makeRoom(round, cast);
  if ((isAbsence || hasRoom) && draft.casts.delete(key)) places.touch();
  else widenAt(round, cast, fault, tries);
}

/** Where a generator's written result says what it gives, if this value is given. */
function yieldedType({ parent }: ts.Expression): ts.TypeNode[] {
  const result = ts.isYieldExpression(parent) && !parent.asteriskToken ? enclosingCallable(parent)?.type : undefined;
  return (result && ts.isTypeReferenceNode(result) && result.typeArguments?.slice(0, 1)) || [];
}

/** If this value is returned: the results of the project's own signatures that its function has to fit. */
function expectedResults(view: View, value: ts.Expression): ts.TypeNode[] {
  const { parent } = value;
  const isReturned = ts.isReturnStatement(parent) || (ts.isArrowFunction(parent) && parent.body === value);
  const fn = isReturned ? enclosingCallable(value) : undefined;
  const expected = fn && isFunctionValue(fn) && !fn.type ? view.checker.getContextualType(fn) : undefined;
  const signatures = (expected ? partsIn(expected) : []).flatMap((part) => part.getCallSignatures());
  const results = signatures.flatMap(({ declaration }) => declaration?.type ?? []);
  return results.filter(ts.isTypeNode).filter((result) => view.draftOf(result));
}

/** For a value that the code only looks into: a type that says no more than that use does. */
function leastFor(view: View, value: ts.Expression, tries: number): Type | undefined {
  const { parent } = value;
  const isIterated = ts.isForOfStatement(parent) || (ts.isSpreadElement(parent) && !isInvocation(parent.parent));
  if (isIterated) return global("Iterable", UNKNOWN);
  if (ts.isVariableDeclaration(parent) && ts.isObjectBindingPattern(parent.name))
    return fields(
      parent.name.elements.flatMap((element) => {
        const name = element.dotDotDotToken
          ? undefined
          : memberName((element.propertyName ?? element.name) as ts.PropertyName);
        const type = tries > 1 ? UNKNOWN : best(reflect(view, view.typeOf(element.name), true), UNKNOWN);
        return name === undefined ? [] : [{ name, type, optional: true }];
      }),
    );
  if (!isAccess(parent) || parent.expression !== value) return undefined;
  const [name, call] = [accessName(parent), invocationOf(parent)];
  const read = tries > 1 ? UNKNOWN : best(reflect(view, view.typeOf(parent), true), UNKNOWN);
  const member = call && ts.isCallExpression(call) ? { method: true, type: takingAnything(view, call) } : undefined;
  const type = name === undefined ? recordOf(UNKNOWN) : fields([{ name, type: read, optional: !member, ...member }]);
  return parent.questionDotToken ? union(type, word("null"), UNDEFINED) : type;
}

/** Lets the place that a value goes into take anything. */
function makeRoom(round: Round, given: ts.Expression): boolean {
  const { view, places } = round;
  const value = outer(given);
  const { parent } = value;
  const isPart = ts.isArrayLiteralExpression(parent) || ts.isSpreadElement(parent);
  if (isLogical(parent) || ts.isConditionalExpression(parent)) return makeRoom(round, parent);
  const target = places.targetOf(value);
  if (target && widenSlot(places, target, UNKNOWN)) return true;
  if (isPart) return makeRoom(round, parent);
  if (ts.isPropertyAssignment(parent)) return makeRoom(round, parent.parent);
  if (isAssignment(parent) && parent.right === value) return round.castTo(parent.left, UNKNOWN);
  if (!isInvocation(parent) || parent.expression === value || ts.isOptionalChain(parent)) return false;
  // That would cast the function behind `call` or `apply`, whose list of arguments may be the fault.
  const callee = parent.expression;
  if (isAccess(callee) && /^(call|apply)$/.test(accessName(callee) ?? "")) {
    view.uncast(callee.expression);
    round.castTo(callee, takingAnything(view, parent));
  } else loosen(round, parent);
  const signature = view.mendingCast(callee)?.to?.type;
  if (signature?.kind !== "signature") return false;
  const { parameters } = signature;
  const parameter = parameters[parent.arguments?.indexOf(value) ?? 0] ?? parameters.at(-1);
  if (parameter)
    widenSlot(places, Object.assign(parameter, { corrected: true }), parameter.rest ? arrayOf(UNKNOWN) : UNKNOWN);
  return parameter !== undefined;
}

function takingAnything(view: View, call: Invocation): Signature {
  // An argument that is a function takes its parameters' types from here.
  const parameters = call.arguments?.some((one) => isFunctionValue(inner(one)))
    ? (call.arguments as readonly ts.Expression[]).map((one, at) => ({
        name: `argument${at + 1}`,
        type: isFunctionValue(inner(one)) ? reflect(view, view.typeOf(one), true) : UNKNOWN,
      }))
    : [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }];
  return { kind: "signature", parameters, returns: { type: best(reflect(view, view.typeOf(call)), UNKNOWN) } };
}
