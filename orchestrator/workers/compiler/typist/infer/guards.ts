/** Reads the checks with which code refuses wrong values, since tests pass such values on purpose. */
import ts from "typescript";
import { accessName, dotted, isAccess, isTarget, isTested, operatorOf, outer, wordFor, type Access } from "../syntax";
import { type Slot } from "../types";
import type { Use } from "./kind";
import { isPrimitive, kindOf, type Label } from "./values";

/** The labels seen in a member, without those that a `typeof` guard on it refuses. */
export function admitted(uses: Use[]): Label[] {
  const labels = uses.flatMap((use) => use.labels);
  const checks = uses.flatMap(({ node }) => (isAccess(node) ? (checkOf(node) ?? []) : []));
  const allowed = checks.map(({ type }) => type);
  const conditions = checks.map(({ condition }) => condition.getText()).join();
  if (!allowed.some((type) => type !== "undefined")) return labels;
  if (/isArray|instanceof|isBuffer|RegExp/.test(conditions)) allowed.push("object");
  if (/\bnull\b/.test(conditions)) allowed.push("null");
  return labels.filter((label) => label === "undefined" || allowed.includes(typeOf(label)));
}

function typeOf(label: Label): string {
  if (isPrimitive(label)) return label;
  return /^(function|callback|class)$/.test(kindOf(label)) ? "function" : "object";
}

/** `if (typeof value !== 'type') throw …`, or `assert(typeof value === 'type')`. */
function checkOf(value: ts.Expression): { type: string; condition: ts.Expression } | undefined {
  const operand = outer(value).parent;
  const comparison = operand.parent;
  if (!ts.isTypeOfExpression(operand) || !ts.isBinaryExpression(comparison)) return undefined;
  const literal = [comparison.left, comparison.right].find(ts.isStringLiteralLike);
  let condition: ts.Expression = outer(comparison);
  while (ts.isBinaryExpression(condition.parent)) condition = outer(condition.parent);
  const { parent } = condition;
  const body = ts.isIfStatement(parent) ? parent.thenStatement : undefined;
  const throws = body !== undefined && ts.isThrowStatement((ts.isBlock(body) ? body.statements.at(-1) : body) ?? body);
  const asserts = ts.isCallExpression(parent) && /^assert(\.ok)?$/.test(dotted(parent.expression) ?? "");
  const refusesOthers = operatorOf(comparison).startsWith("!") ? throws : asserts;
  return literal && refusesOthers ? { type: literal.text, condition } : undefined;
}

/** What code needs of a value that it reads in these places, unless it asks first. */
export function needsOf(reads: ts.Expression[]): Pick<Slot, "needed" | "uses"> {
  const accesses = reads
    .map((read) => outer(read).parent)
    .filter((parent, at): parent is Access => isAccess(parent) && parent.expression === outer(reads[at]));
  const isProbed = reads.some((read) => {
    const { parent } = outer(read);
    const isAsked =
      ts.isCallExpression(parent) &&
      /^is[A-Z]/.test(wordFor(parent.expression) ?? "") &&
      /Array|Buffer|String|Function/.test(parent.expression.getText());
    return (
      isAsked || ts.isTypeOfExpression(parent) || (ts.isBinaryExpression(parent) && operatorOf(parent) === "instanceof")
    );
  });
  const names = accesses
    .filter((access) => !isTested(access) && !isTarget(access))
    .flatMap((access) => accessName(access) ?? []);
  return {
    needed: (accesses.length > 0 && !reads.some((read) => isTested(read) || isTarget(read))) || undefined,
    uses: names.length && !isProbed ? [...new Set(names)] : undefined,
  };
}
