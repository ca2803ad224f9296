/** The sorts of value that a variable can have at one of its uses, given the tests that code makes on the way there. */
import ts from "typescript";
import { EVERY_SORT, OBJECTS, sortNamed, type Sorts } from "../sorts";
import { isWritten, type Source, type Variable } from "../source";
import { dotted, inner, isAccess, isAssignment, isCallable, isLogical, isTarget, operatorOf, writeTo } from "../syntax";

export function sortsAt(use: ts.Identifier, variable: Variable): Sorts {
  const { name } = variable;
  const references = isWritten(variable) ? variable.references : [];
  // In `value = { value }`, the write comes after the read.
  const isBefore = (other: ts.Identifier): boolean => isTarget(other) && (writeTo(other) ?? other).end <= use.pos;
  const lastWrite = references.findLast(isBefore)?.end ?? 0;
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

/** Whether a literal that is put in a parameter cannot be there yet at this use, as the `{}` after a shift is not. */
export function comesLater(literal: ts.Node | undefined, use: ts.Identifier, variable: Variable): boolean {
  // The type of an object is made from all that is read of it.
  if (!literal || !ts.isObjectLiteralExpression(literal) || isAccess(use.parent)) return false;
  const write = isLogical(literal.parent) ? literal.parent.parent : literal.parent;
  if (!isAssignment(write) || !variable.references.includes(write.left as ts.Identifier)) return false;
  const around = ts.findAncestor(use, (node) => isCallable(node) || ts.isIterationStatement(node, false));
  const fork = ts.findAncestor(write, (node) => node.end >= use.end);
  const isElsewhere = fork !== undefined && ts.isIfStatement(fork) && fork.thenStatement.end <= use.pos;
  return around === variable.declarations[0].parent && (use.end <= literal.end || isElsewhere);
}

/** An earlier parameter, if this use of a parameter takes its value under a condition: `callback = options`. */
export function shiftedFrom(use: ts.Identifier, source: Source): ts.ParameterDeclaration | undefined {
  const write = writeTo(use);
  const [to, from] = [use, write?.right].map(
    (name) => name && source.variable(name)?.declarations.find(ts.isParameter),
  );
  const isEarlier = to && from?.parent === to.parent && from.pos < to.pos;
  return isEarlier && ts.findAncestor(write, (node) => ts.isIfStatement(node) || isCallable(node)) !== to.parent
    ? from
    : undefined;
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
