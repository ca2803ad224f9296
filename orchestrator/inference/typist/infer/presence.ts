/** Finds the members that are there by the time that anyone else sees their object, though not from its start. */
import ts from "typescript";
import type { Source } from "../source";
import {
  accessName,
  enclosingCallable,
  isAccess,
  isAssignment,
  isCallable,
  isTested,
  isThis,
  nameOf,
  outer,
  thisOwner,
  writeTo,
} from "../syntax";
import { isTestedUse, isWrite, type Kind, type Use } from "./kind";

/**
 * Whether a member that the project adds to a library's object is missing only where it is set up, as in
 * `req.query = req.query || parse(req)`.
 */
export function isSetUp({ holder, base }: Kind, uses: Use[]): boolean {
  const isBeforeWrite = ({ node }: Use): boolean =>
    uses.some((use) => {
      const write = isAccess(use.node) && use.node !== node && writeTo(use.node);
      return write && node.end <= write.end && enclosingCallable(write) === enclosingCallable(node);
    });
  const missed = uses.filter(({ labels }) => labels.includes("undefined"));
  return Boolean(holder && base) && missed.every((use) => !isWrite(use) && isBeforeWrite(use));
}

/** Whether a new instance lacks a field that only its methods set, and the code never counts on its being there. */
export function isSetLater({ maker, base }: Kind, uses: Use[]): boolean {
  const start = maker && ts.isClassLike(maker) ? maker.members.find(ts.isConstructorDeclaration) : maker;
  const isLate = ({ node }: Use): boolean => {
    const method = isAccess(node) && isThis(node.expression) ? thisOwner(node) : undefined;
    const name = method && method !== start && isCallable(method) && nameOf(method);
    return Boolean(name && !start?.getText().includes(name) && !/^_*(init|reset|clear|setup)/i.test(name));
  };
  const isLateOrAsked = (use: Use): boolean => (isWrite(use) ? isLate(use) : isTestedUse(use));
  return maker !== undefined && !base?.includes(" ") && uses.some(isWrite) && uses.every(isLateOrAsked);
}

/** Whether the tests always found a member, and the code looks into it without ever asking if it is there. */
export function isTakenForGranted(uses: Use[]): boolean {
  const reads = uses.map(({ node }) => node).filter(isAccess);
  const labels = new Set(uses.flatMap((use) => use.labels));
  return (
    labels.size === 1 &&
    labels.has("string") &&
    !reads.some(isTested) &&
    reads.some((read) => isAccess(outer(read).parent))
  );
}

/** Whether every way through a statement comes to one of these writes, also by calling a local function. */
export function alwaysWrites(statement: ts.Node | undefined, uses: Use[], source: Source, depth = 0): boolean {
  const writes = (one: ts.Node | undefined): boolean => alwaysWrites(one, uses, source, depth);
  if (!statement) return false;
  if (ts.isBlock(statement) || ts.isSourceFile(statement) || ts.isCaseOrDefaultClause(statement))
    return statement.statements.some(writes);
  if (ts.isIfStatement(statement)) return writes(statement.thenStatement) && writes(statement.elseStatement);
  const value = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  if (value && isAssignment(value)) return uses.some(({ node }) => node === value.left);
  const callee = value && !depth && ts.isCallExpression(value) ? source.constant(value.expression) : undefined;
  return callee !== undefined && isCallable(callee) && alwaysWrites(callee.body, uses, source, 1);
}

/** Whether a map's entry is returned after `if (!map.has(key))` has made it. */
export function isEnsured(call: ts.CallExpression): boolean {
  const { expression, parent } = call;
  if (!ts.isReturnStatement(parent) || !isAccess(expression) || accessName(expression) !== "get") return false;
  const [map, key] = [expression.expression.getText(), call.arguments[0]?.getText()];
  const { statements } = parent.parent as Partial<ts.Block>;
  const before = statements?.[statements.indexOf(parent) - 1];
  const isAsked = before && ts.isIfStatement(before) && before.expression.getText() === `!${map}.has(${key})`;
  return Boolean(isAsked && before.thenStatement.getText().includes(`${map}.set(${key},`));
}
