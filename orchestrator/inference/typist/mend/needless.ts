/** Takes out the casts that the compiler can do without, now that declarations have changed. */
import ts from "typescript";
import {
  accessName,
  inner,
  invocationOf,
  isAccess,
  isArgument,
  isInvocation,
  isTarget,
  isTested,
  isUnused,
  operatorOf,
  outer,
  walk,
} from "../syntax";
import { holdsAny } from "./anys";
import type { Round } from "./round";
import { isAbsent, isBare, isFunction, partsIn, type View } from "./view";

/** Returns whether there were any. */
export function pruneCasts(round: Round, trees: ts.SourceFile[]): boolean {
  const { view } = round;
  let isPruned = false;
  for (const tree of trees.filter((one) => view.draftOf(one)?.casts.size)) {
    walk(tree, (node) => {
      if ((!ts.isAsExpression(node) && !ts.isNonNullExpression(node)) || ts.isAsExpression(node.parent)) return;
      const cast = view.mendingCast(node);
      if (!cast || view.project.kept.has(cast)) return;
      const [own, asserted] = [view.typeOf(inner(node)), view.typeOf(node)];
      const isSpare = isNeedless(view, node);
      const isOverdone = cast.forced && (view.fits(asserted, own) || view.fits(own, asserted));
      const isPresence = cast.to && !isBare(own) && own !== asserted && own.getNonNullableType() === asserted;
      if (!(isSpare || isOverdone || isPresence) || !round.release(node)) return;
      if (isSpare) view.uncast(node);
      else Object.assign(cast, { forced: false }, isPresence && { to: undefined });
      isPruned = true;
    });
  }
  return isPruned;
}

/** A forced cast, or one of a function, hides every later error. So each pass has to find anew that nothing less will do. */
export function dropLastResorts(view: View): void {
  view.walk((node) => {
    const cast = ts.isAsExpression(node) ? view.mendingCast(node) : undefined;
    if (!cast?.to || !ts.isAsExpression(node)) return;
    const isLoosened = cast.to.type.kind === "signature" && invocationOf(node) && isFunction(view.typeOf(inner(node)));
    if (cast.forced || isLoosened) view.uncast(node);
  });
}

/** Whether a plain function takes a call's arguments as they are, and gives what the call does. */
function takes(view: View, callee: ts.Type, call: ts.CallExpression): boolean {
  const [signature, ...others] = callee.isUnion() ? [] : callee.getCallSignatures();
  if (!signature || others.length || signature.typeParameters || signature.thisParameter) return false;
  if (view.checker.getTypePredicateOfSignature(signature)) return false;
  const isOptional = ({ valueDeclaration: node }: ts.Symbol): boolean =>
    node !== undefined && ts.isParameter(node) && view.checker.isOptionalParameter(node);
  const fits = (argument: ts.Expression, at: number): boolean =>
    !ts.isSpreadElement(argument) &&
    !ts.isFunctionLike(argument) &&
    view.fits(view.typeOf(argument), signature.getTypeParameterAtPosition(at));
  return (
    call.arguments.length <= signature.parameters.length &&
    signature.parameters.slice(call.arguments.length).every(isOptional) &&
    call.arguments.every(fits) &&
    (isUnused(call) ||
      (!holdsAny(view, signature.getReturnType()) && view.fits(signature.getReturnType(), view.typeOf(call))))
  );
}

/** Whether a value is a part of a literal whose place takes anything. */
export function goesAnywhere(view: View, value: ts.Expression): boolean {
  const holder = ts.isPropertyAssignment(value.parent) ? value.parent.parent : value.parent;
  if (!ts.isObjectLiteralExpression(holder) && !ts.isArrayLiteralExpression(holder)) return false;
  const context = view.checker.getContextualType(holder);
  const isGeneric =
    isInvocation(holder.parent) &&
    view
      .typeOf(holder.parent.expression)
      .getCallSignatures()
      .some((one) => one.typeParameters);
  return context
    ? (context.flags & ts.TypeFlags.Unknown) !== 0 && isArgument(holder) && !isGeneric
    : goesAnywhere(view, holder);
}

function isNeedless(view: View, cast: ts.AsExpression | ts.NonNullExpression): boolean {
  const [own, asserted] = [view.typeOf(inner(cast)), view.typeOf(cast)];
  if (holdsAny(view, own) || own.flags & ts.TypeFlags.Never || ts.isArrayLiteralExpression(cast.expression))
    return false;
  // Code that asks whether a variable is there does not take that for granted where it is made.
  const isAsked =
    ts.isVariableDeclaration(cast.parent) && !cast.parent.type && view.references(cast.parent.name).some(isTested);
  if (ts.isNonNullExpression(cast)) return isAsked || (!partsIn(own).some(isAbsent) && !isBare(own));
  const { parent } = outer(cast);
  const name = isAccess(parent) && parent.expression === outer(cast) ? accessName(parent) : undefined;
  const context = view.checker.getContextualType(outer(cast));
  // A generic call infers its result from the cast, and `call` and its kin take their parameters from it.
  const value = inner(cast);
  if (
    isInvocation(value) &&
    view
      .typeOf(value.expression)
      .getCallSignatures()
      .some((one) => one.typeParameters)
  )
    return false;
  if (own === asserted) return true;
  const isWider = !isBare(own) && view.fits(own, asserted);
  if (ts.isForOfStatement(parent) || (ts.isVariableDeclaration(parent) && !ts.isIdentifier(parent.name)))
    return isWider && !own.isUnion() && !ts.isObjectLiteralExpression(value) && hasAll(own, asserted);
  if (ts.isBinaryExpression(parent) && /^[!=]==?$/.test(operatorOf(parent))) {
    const other = view.typeOf(parent.left === outer(cast) ? parent.right : parent.left);
    return partsIn(own).some((part) =>
      partsIn(other).some((peer) => !isAbsent(part) && (view.fits(part, peer) || view.fits(peer, part))),
    );
  }
  if (ts.isElementAccessExpression(parent) && parent.expression === outer(cast) && name === undefined)
    return (
      isWider &&
      !own.isUnion() &&
      own.getStringIndexType() !== undefined &&
      asserted.getStringIndexType() !== undefined &&
      !isTarget(parent)
    );
  if (ts.isCallExpression(parent) && parent.expression === outer(cast)) return takes(view, own, parent);
  if (/^(call|apply|bind)$/.test(name ?? "") && own.getNonNullableType().getCallSignatures().length) return false;
  if (name !== undefined) {
    const isRead = !isTarget(parent) && !ts.isDeleteExpression(parent.parent);
    return (
      isRead && partsIn(own).every((part) => !isAbsent(part) && view.checker.getApparentType(part).getProperty(name))
    );
  }
  if (!context && goesAnywhere(view, outer(cast))) return true;
  // A literal is checked more strictly than its type is.
  const isLoose = !ts.isObjectLiteralExpression(inner(cast)) && !(asserted.flags & ts.TypeFlags.Unknown);
  return isLoose && context !== undefined && !holdsAny(view, context) && view.fits(own, context);
}

function hasAll(type: ts.Type, other: ts.Type): boolean {
  return other.getProperties().every(({ name }) => name.startsWith("__@") || type.getProperty(name));
}
