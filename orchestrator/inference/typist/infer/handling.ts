/** The uses of a value that work whatever it is. */
import ts from "typescript";
import {
  accessName,
  invocationOf,
  isAccess,
  isLogical,
  isReference,
  isTested,
  isUnused,
  operatorOf,
  outer,
  writeTo,
} from "../syntax";

/** The members of an array that neither look into its elements nor copy them to where flow does not follow. */
const BLIND = /^(length|forEach|find|findLast|findIndex|some|every|pop|shift|at|push|unshift)$/;

/** Declaring a place, writing to it, and asking whether its value is there or is some other value. */
export function isHarmless(node: ts.Node): boolean {
  const { parent } = node;
  if (!ts.isExpression(node) || ts.isParenthesizedExpression(parent) || (ts.isIdentifier(node) && !isReference(node)))
    return true;
  if (writeTo(node) || isUnused(node) || ts.isThrowStatement(parent)) return true;
  if (isLogical(parent) && parent.left === node && operatorOf(parent) !== "&&") return isHarmless(outer(parent));
  if (isTested(node)) return !ts.isTypeOfExpression(parent);
  const isComparison = ts.isBinaryExpression(parent) && /^[!=]==$/.test(operatorOf(parent));
  return isComparison && ![parent.left, parent.right].some(ts.isLiteralExpression);
}

/** A use of a list that works whatever the list holds. */
export function isBlindToElements(node: ts.Node): boolean {
  const { parent } = node;
  if (isAccess(parent) && parent.expression === node)
    return ts.isElementAccessExpression(parent) || BLIND.test(accessName(parent) ?? "") || !!returnedCopyOf(node);
  return isHarmless(node) || ts.isForOfStatement(parent) || ts.isYieldExpression(parent) || isReturned(node);
}

/** The call in `return list.filter(test)`. */
export function returnedCopyOf({ parent }: ts.Node): ts.Node | undefined {
  const call = isAccess(parent) && /^(filter|slice)$/.test(accessName(parent) ?? "") ? invocationOf(parent) : undefined;
  return call && isReturned(call) ? call : undefined;
}

function isReturned(node: ts.Node): boolean {
  const { parent } = outer(node as ts.Expression);
  return ts.isArrayLiteralExpression(parent)
    ? isReturned(parent)
    : ts.isReturnStatement(parent) || ts.isArrowFunction(parent);
}
