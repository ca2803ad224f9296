/** Finds the value and the place that an error about assignability is about. */
import ts from "typescript";
import {
  enclosingCallable,
  expressionAt,
  isAccess,
  isAnyAssignment,
  isAsync,
  isInvocation,
  isTarget,
  memberName,
  operatorOf,
  outer,
} from "../syntax";
import { STRING, UNDEFINED, UNKNOWN, best, fields, union, word } from "../types";
import { mendCall } from "./calls";
import { valueOf } from "./demand";
import { fit } from "./fit";
import { mendFlow } from "./flows";
import { asValue, reflect } from "./reflect";
import type { Round } from "./round";
import { isObject, isText, partsIn, type View } from "./view";

export function mendAssignment(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const { checker } = view;
  const at = expressionAt(node);
  const { parent } = ts.isExpression(at) ? outer(at) : at;
  const flow = (value: ts.Expression | undefined, target = value && checker.getContextualType(outer(value))): boolean =>
    value !== undefined && target !== undefined && mendFlow(round, value, target);

  if (ts.isReturnStatement(node) || ts.isReturnStatement(parent)) {
    const value = (ts.isReturnStatement(node) ? node : (parent as ts.ReturnStatement)).expression;
    const fn = enclosingCallable(node);
    const declared = fn?.type && checker.getTypeFromTypeNode(fn.type);
    return value
      ? flow(
          value,
          declared && fn && isAsync(fn)
            ? checker.getAwaitedType(declared)
            : (declared ?? checker.getContextualType(value)),
        )
      : places.widen(places.result(fn), UNDEFINED);
  }
  if (isAnyAssignment(parent) && parent.left === outer(at)) {
    const symbol = ts.isIdentifier(at) || (isAccess(at) && at === parent.left) ? places.symbolOf(at) : undefined;
    const target =
      checker.getContextualType(parent.right) ?? (symbol ? checker.getTypeOfSymbol(symbol) : view.typeOf(parent.left));
    if (/^(\|\||&&|\?\?)?=$/.test(operatorOf(parent)))
      return (
        (!(target.flags & ts.TypeFlags.Never) && flow(parent.right, target)) ||
        places.pin(symbol?.valueDeclaration) ||
        loosenTarget(round, at, parent.right)
      );
    return (
      fit(round, view.typeOf(parent), view.typeOf(parent.left), places.of(at), 0) || loosenTarget(round, at, parent)
    );
  }
  if (ts.isBinaryExpression(parent) && operatorOf(parent) === "in")
    return parent.left === outer(at)
      ? round.narrow(at, isText, () => STRING)
      : round.narrow(at, isObject, () => word("object"));
  if (ts.isExpression(at) && isTarget(at))
    return (
      (round.tries(at, "pattern") === 0 && places.widen(places.of(at), best(view.expected(at), UNKNOWN))) ||
      castPattern(round, at)
    );
  if (ts.isBindingElement(parent) && parent.initializer) return flow(parent.initializer, view.typeOf(parent.name));
  if ("name" in parent && parent.name === node) {
    if (ts.isObjectLiteralElement(parent) && ts.isObjectLiteralExpression(parent.parent))
      return flowUp(round, parent.parent);
    const value = "initializer" in parent ? (parent.initializer as ts.Expression | undefined) : undefined;
    return (
      flow(
        value && ts.isJsxExpression(value) ? value.expression : value,
        ts.isVariableDeclaration(parent) && !parent.type ? view.typeOf(node) : undefined,
      ) || flow(value)
    );
  }
  if (ts.isParameter(node) || ts.isVariableDeclaration(node)) return flow(node.initializer);
  return ts.isExpression(at) && flowUp(round, at);
}

/** In `({ a } = b)`, `b` is said to have what its targets hold. */
function castPattern(round: Round, target: ts.Expression): boolean {
  const { view, places } = round;
  const pattern = target.parent.parent;
  if (!ts.isObjectLiteralExpression(pattern) || !isAnyAssignment(pattern.parent)) return false;
  const members = pattern.properties.map((one) => {
    const place = ts.isPropertyAssignment(one) ? one.initializer : (one.name as ts.Expression | undefined);
    const symbol = place && places.symbolOf(place);
    const type = best(symbol && reflect(view, view.checker.getTypeOfSymbol(symbol), true), UNKNOWN);
    return { name: (one.name && memberName(one.name)) ?? "", type };
  });
  return members.every(({ name }) => name) && round.castTo(pattern.parent.right, fields(members));
}

/** The compiler points into a literal or a function, but the whole of it may be what needs the cast. */
function flowUp(round: Round, start: ts.Expression): boolean {
  for (let node: ts.Node = start; !ts.isStatement(node); node = node.parent) {
    const call = ts.isExpression(node) ? outer(node).parent : undefined;
    if (call && isInvocation(call)) return mendCall(round, call);
    const target = ts.isExpression(node) ? round.view.checker.getContextualType(outer(node)) : undefined;
    if (call && ts.isArrayLiteralExpression(call) && !goesToList(round.view, call)) continue;
    if (target && mendFlow(round, node as ts.Expression, target)) return true;
  }
  return false;
}

/** For a list that goes into a record, the compiler blames the elements, though no change to them would help. */
function goesToList({ checker }: View, list: ts.ArrayLiteralExpression): boolean {
  const context = checker.getContextualType(outer(list));
  return !context || !partsIn(context.getNonNullableType()).every((part) => part.getStringIndexType());
}

/** When nothing can make the value fit, the place that takes it is said to hold more. */
function loosenTarget(round: Round, target: ts.Expression, value: ts.Expression): boolean {
  const { view } = round;
  if (round.tries(target, "target") < 1)
    return round.castTo(target, union(asValue(reflect(view, view.typeOf(target), true)), valueOf(view, value)));
  return round.castTo(target, UNKNOWN);
}
