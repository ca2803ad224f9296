/** The sorts of value that a variable can have at one of its uses, given the tests that code makes on the way there. */
import ts from "typescript";
import { EVERY_SORT, OBJECTS, sortNamed, type Sorts } from "../sorts";
import { isWritten, type Variable } from "../source";
import { dotted, inner, isCallable, isLogical, isTarget, operatorOf } from "../syntax";

export function sortsAt(use: ts.Identifier, variable: Variable): Sorts {
  const { name } = variable;
  const references = isWritten(variable) ? variable.references : [];
  const lastWrite = references.findLast((other) => other.end <= use.pos && isTarget(other))?.end ?? 0;
  let sorts = EVERY_SORT;
  for (let node: ts.Node = use; !ts.isSourceFile(node) && !isCallable(node); node = node.parent)
    for (const [condition, holds] of conditionsOf(node))
      if (condition.pos >= lastWrite) sorts &= allowedBy(condition, holds, name);
  return sorts;
}

/** What must have come out true or false for a node's parent to get to it. */
function conditionsOf(node: ts.Node): [ts.Expression, boolean][] {
  const { parent } = node;
  if (ts.isIfStatement(parent) && node !== parent.expression)
    return [[parent.expression, node === parent.thenStatement]];
  if (ts.isConditionalExpression(parent) && node !== parent.condition)
    return [[parent.condition, node === parent.whenTrue]];
  if (isLogical(parent) && node === parent.right && operatorOf(parent) !== "??")
    return [[parent.left, operatorOf(parent) === "&&"]];
  if (!ts.isBlock(parent)) return [];
  return parent.statements.flatMap((before): [ts.Expression, boolean][] =>
    before.end <= node.pos && ts.isIfStatement(before) && leaves(before.thenStatement)
      ? [[before.expression, false]]
      : [],
  );
}

export function leaves(statement: ts.Statement): boolean {
  const last = ts.isBlock(statement) ? statement.statements.at(-1) : statement;
  return !!last && (ts.isReturnStatement(last) || ts.isThrowStatement(last) || ts.isBreakOrContinueStatement(last));
}

function allowedBy(given: ts.Expression, holds: boolean, name: string): Sorts {
  const condition = inner(given);
  const only = (sorts: Sorts, isSo = holds): Sorts => (isSo ? sorts : EVERY_SORT & ~sorts);
  if (ts.isPrefixUnaryExpression(condition) && condition.operator === ts.SyntaxKind.ExclamationToken)
    return allowedBy(condition.operand, !holds, name);
  if (ts.isCallExpression(condition) && condition.arguments.length === 1 && dotted(condition.arguments[0]) === name)
    return /^(Array\.)?isArray$/.test(dotted(condition.expression) ?? "") ? only(sortNamed("array")) : EVERY_SORT;
  if (!ts.isBinaryExpression(condition)) return EVERY_SORT;
  const [operator, sides] = [operatorOf(condition), [condition.left, condition.right]];
  if (operator === "&&" || operator === "||") {
    const [left, right] = sides.map((side) => allowedBy(side, holds, name));
    return holds === (operator === "&&") ? left & right : left | right;
  }
  if (operator === "instanceof") return holds && dotted(condition.left) === name ? OBJECTS : EVERY_SORT;
  const [asked, word] = [sides.find(ts.isTypeOfExpression), sides.find(ts.isStringLiteralLike)?.text];
  if (!asked || !word || dotted(asked.expression) !== name) return EVERY_SORT;
  const sorts = word === "object" ? sortNamed("object") | sortNamed("array") | sortNamed("null") : sortNamed(word);
  return only(sorts, holds !== operator.startsWith("!"));
}
