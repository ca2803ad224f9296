/** Reads the checks with which code refuses wrong values, since tests pass such values on purpose. */
import ts from "typescript";
import {
  accessName,
  dotted,
  inner,
  isAccess,
  isInvocation,
  isTarget,
  isTested,
  operatorOf,
  outer,
  wordFor,
  type Access,
} from "../syntax";
import { union, word, type Slot, type Type } from "../types";
import type { Use } from "./kind";
import { isPrimitive, kindOf, type Label } from "./values";

/** The labels seen in a member, without those that a `typeof` guard on it refuses. */
export function admitted(uses: Use[]): Label[] {
  const labels = uses.flatMap((use) => use.labels);
  const refused = refusedBy(uses.map(({ node }) => node).filter(isAccess), labels);
  return labels.filter((label) => label === "undefined" || !refused.includes(label));
}

/** Those of a value's labels that a `typeof` guard in one of these places refuses. */
export function refusedBy(reads: ts.Expression[], labels: Label[]): Label[] {
  const checks = reads.flatMap((read) => checkOf(read) ?? []);
  const allowed = checks.map(({ type }) => type);
  const conditions = checks.map(({ condition }) => condition.getText()).join();
  if (!allowed.some((type) => type !== "undefined")) return [];
  if (/isArray|instanceof|isBuffer|RegExp/.test(conditions)) allowed.push("object");
  if (/\bnull\b/.test(conditions)) allowed.push("null");
  // A guard with another condition may let a missing value pass.
  if (checks.some(({ isAlone }) => !isAlone)) allowed.push("undefined");
  return labels.filter((label) => !allowed.includes(typeOf(label)));
}

function typeOf(label: Label): string {
  if (isPrimitive(label)) return label;
  return /^(function|callback|class)$/.test(kindOf(label)) ? "function" : "object";
}

/** `if (typeof value !== 'type') throw …`, the same with a rejection, or `assert(typeof value === 'type')`. */
function checkOf(value: ts.Expression): { type: string; condition: ts.Expression; isAlone: boolean } | undefined {
  const operand = outer(value).parent;
  const comparison = operand.parent;
  if (!ts.isTypeOfExpression(operand) || !ts.isBinaryExpression(comparison)) return undefined;
  const literal = [comparison.left, comparison.right].find(ts.isStringLiteralLike);
  let condition: ts.Expression = outer(comparison);
  while (ts.isBinaryExpression(condition.parent)) condition = outer(condition.parent);
  const { parent } = condition;
  const body = ts.isIfStatement(parent) ? parent.thenStatement : undefined;
  const last = body && ts.isBlock(body) ? body.statements.at(-1) : body;
  const throws = last !== undefined && /^(throw\b|return\s+([\w$]+\.)*reject\()/.test(last.getText());
  const asserts = ts.isCallExpression(parent) && /^assert(\.ok)?$/.test(dotted(parent.expression) ?? "");
  const refusesOthers = operatorOf(comparison).startsWith("!") ? throws : asserts;
  const isAlone = condition === comparison && ts.isFunctionLike(ts.findAncestor(parent, ts.isStatement)?.parent.parent);
  return literal && refusesOthers ? { type: literal.text, condition, isAlone } : undefined;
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

/**
 * The strings that a variable may be, if the code compares it with each and refuses any other. Without a refusal, a
 * string that the code does not list may well be meant to reach its last branch.
 */
export function choicesOf(reads: ts.Expression[]): Type | undefined {
  const literals = new Set<string>();
  let isClosed = false;
  const throws = (node: ts.Node | undefined): boolean => {
    const last = node && "statements" in node ? (node.statements as ts.NodeArray<ts.Statement>).at(-1) : node;
    return last !== undefined && (ts.isThrowStatement(last) || (ts.isBlock(last) && throws(last)));
  };
  for (const read of reads) {
    const { parent } = outer(read);
    const cases = ts.isSwitchStatement(parent) ? parent.caseBlock.clauses : undefined;
    const listed =
      ts.isCallExpression(parent) && isAccess(parent.expression) && accessName(parent.expression) === "includes"
        ? inner(parent.expression.expression)
        : undefined;
    const isComparison = ts.isBinaryExpression(parent) && /^[!=]==?$/.test(operatorOf(parent));
    const values =
      cases?.filter(ts.isCaseClause).map(({ expression }) => expression) ??
      (listed && ts.isArrayLiteralExpression(listed)
        ? listed.elements
        : isComparison
          ? [parent.left, parent.right].filter((side) => side !== outer(read))
          : []);
    if (!values.every((value) => ts.isStringLiteral(value) || /^(undefined|null)$/.test(value.getText())))
      return undefined;
    for (const value of values) if (ts.isStringLiteral(value)) literals.add(value.getText());
    let test: ts.Node = parent;
    while (ts.isExpression(test.parent) && !isInvocation(test.parent)) test = test.parent;
    const branch = values.length && ts.isIfStatement(test.parent) ? test.parent : undefined;
    const isNegated = isComparison ? operatorOf(parent).startsWith("!") : ts.isPrefixUnaryExpression(parent.parent);
    isClosed ||= throws(cases?.find(ts.isDefaultClause) ?? (isNegated ? branch?.thenStatement : branch?.elseStatement));
  }
  return isClosed && literals.size > 1 && !reads.some(isTarget) ? union(...[...literals].map(word)) : undefined;
}
