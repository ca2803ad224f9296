/** Mends the operands of arithmetic, comparisons and iteration. */
import ts from "typescript";
import { expressionAt, isAssignment } from "../syntax";
import {
  NOTHING,
  NUMBER,
  STRING,
  UNKNOWN,
  arrayOf,
  best,
  global,
  iteratorOf,
  partsOf,
  present,
  union,
  type Type,
} from "../types";
import { demand, demandOfName } from "./demand";
import { asValue, reflect } from "./reflect";
import type { Round } from "./round";
import { isAbsent, isNumeric, isObject, isText, partsIn } from "./view";

export function mendOperands(round: Round, node: ts.Node): boolean {
  const { view } = round;
  const binary = ts.findAncestor(node, ts.isBinaryExpression);
  if (!binary) return false;
  const sides = [binary.left, binary.right];
  const kinds = sides.map((side) =>
    partsIn(view.typeOf(side)).every(isText)
      ? isText
      : partsIn(view.typeOf(side)).every(isNumeric)
        ? isNumeric
        : undefined,
  );
  const wasText = sides.some(
    (side) =>
      partsOf(view.expected(side)).every((part) => part.kind === "word" && part.text === "string") &&
      partsOf(view.expected(side)).length > 0,
  );
  const able = kinds.includes(isNumeric) ? isNumeric : (kinds.find(Boolean) ?? (wasText ? isText : isNumeric));
  return sides
    .filter((_, at) => kinds[at] !== able)
    .map((side) => round.narrow(side, able, () => (able === isText ? STRING : NUMBER)))
    .includes(true);
}

/** The code expects a value that its type rules out, so the type is too narrow. */
export function mendComparison(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const clause = ts.isCaseClause(node.parent) ? node.parent : undefined;
  const binary = ts.findAncestor(node, ts.isBinaryExpression);
  const sides = clause
    ? [clause.parent.parent.expression, clause.expression]
    : binary
      ? [binary.left, binary.right]
      : [];
  const isConstant = (side: ts.Expression): boolean =>
    view.typeOf(side).isLiteral() ||
    isAbsent(view.typeOf(side)) ||
    /^(true|false|\w+\.prototype)$/.test(side.getText());
  const [variable, other] =
    sides.length && isConstant(sides[0]) && (!isConstant(sides[1]) || ts.isLiteralExpression(sides[0]))
      ? sides.toReversed()
      : sides;
  if (!variable) return false;
  if (round.awaitsClasses(variable, view.typeOf(variable), view.typeOf(other))) return true;
  const wanted = asValue(reflect(view, view.typeOf(other), true));
  const isPrimitive = partsIn(view.typeOf(other)).every((part) => !isObject(part));
  if (isPrimitive && round.tries(variable, "comparison") === 0 && places.widen(places.of(variable), wanted))
    return true;
  return round.castTo(
    variable,
    isPrimitive && !round.castOn(variable) ? union(asValue(reflect(view, view.typeOf(variable))), wanted) : UNKNOWN,
  );
}

export function mendIterable(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const isIterable = (type: ts.Type): boolean =>
    view.checker
      .getApparentType(type)
      .getProperties()
      .some(({ name }) => name.startsWith("__@iterator"));
  if (ts.isArrayBindingPattern(node)) {
    const owner = node.parent;
    const needed = (): Type => best(view.expected(owner), () => demandOfName(view, node));
    if (ts.isForOfStatement(owner.parent.parent))
      return round.castTo(owner.parent.parent.expression, global("Iterable", needed()));
    if (ts.isVariableDeclaration(owner) && owner.initializer && !owner.type)
      return round.narrow(owner.initializer, isIterable, needed);
    return places.redeclare(owner, present) || places.redeclare(owner, () => demandOfName(view, node));
  }
  const value = ts.isSpreadElement(node)
    ? node.expression
    : isAssignment(node.parent) && node.parent.left === node
      ? node.parent.right
      : expressionAt(node);
  const ours = places.fieldsOf(view.typeOf(value));
  const needed = demand(view, value);
  // It may be only `null` or `undefined` that has no iterator.
  if (ours && !isIterable(view.typeOf(value).getNonNullableType()) && round.tries(value, "iterator") === 0)
    return places.addMember(ours, iteratorOf(needed.kind === "array" ? needed.element.type : NOTHING));
  return round.narrow(value, isIterable, () => best(demand(view, value), arrayOf(UNKNOWN)));
}
