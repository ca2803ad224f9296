// Claims that the compiler does not prove: assertions, and the forced casts that the debt gate budgets.

import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { isAnyValue, resultOf } from "./any";
import type { Finding } from "./protocol";
import { enclosingFunction, isAssignment, isFunction, keyOf, quote, walk } from "./syntax";

function isCast(node: ts.Node): node is ts.AssertionExpression {
  return ts.isAssertionExpression(node) && !ts.isConstTypeReference(node.type);
}

function castsACast({ expression }: ts.AssertionExpression): boolean {
  let node: ts.Expression = expression;
  while (ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node) || ts.isSatisfiesExpression(node)) {
    node = node.expression;
  }
  return isCast(node);
}

/** How often a type parameter is named in these nodes. */
export function usesOf(parameter: ts.TypeParameterDeclaration, nodes: readonly (ts.Node | undefined)[]): number {
  let uses = 0;
  for (const root of nodes) {
    if (root)
      walk(root, (it) => (uses += Number(ts.isTypeReferenceNode(it) && keyOf(it.typeName) === parameter.name.text)));
  }
  return uses;
}

function launders({ checker }: Analysis, node: ts.SignatureDeclaration): string | undefined {
  const parameters = node.typeParameters ?? [];
  const chosen = parameters.find((it) => {
    if (usesOf(it, [...node.parameters, ...parameters.filter((other) => other !== it)])) return false;
    if (node.type) return usesOf(it, [node.type]) > 0;
    return resultOf(checker, node)?.getSymbol()?.declarations?.includes(it);
  });
  if (chosen)
    return `the type parameter ${quote(chosen.name)} is in the return type alone, so a caller can claim any type`;
  if (!node.type || !ts.isTypePredicateNode(node.type) || !isFunction(node)) return undefined;
  const idle = /^(\{(return(true)?)?\}|true)$/.test(node.body.getText().replace(/\/\/.*|\/\*[^]*?\*\/|[\s;]/g, ""));
  return idle ? `${quote(node.type)} is claimed by a function that checks nothing` : undefined;
}

export function forcedCasts(analysis: Analysis): Finding[] {
  const findings: Finding[] = [];
  for (const { after } of analysis.pairs) {
    walk(after.file, (node) => {
      let reason: string | undefined;
      if (ts.isFunctionLike(node)) reason = launders(analysis, node);
      else if (!isCast(node)) return;
      else if (castsACast(node)) reason = `a cast of a cast: ${quote(node)}`;
      else if (analysis.checker.getTypeFromTypeNode(node.type).flags & ts.TypeFlags.Never) {
        reason = `a cast to \`never\`: ${quote(node)}`;
      }
      if (reason) findings.push(analysis.finding(isCast(node) ? node.type : node, reason));
    });
  }
  return findings;
}

/** The name under which a signature without a body overloads a function. */
function overloaded(node: ts.Node): string | undefined {
  if (ts.isConstructorDeclaration(node)) return node.body ? undefined : `new ${node.parent.name?.text}`;
  const signature =
    ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) ? !node.body : ts.isMethodSignature(node);
  return signature ? keyOf(ts.getNameOfDeclaration(node as ts.Declaration)) : undefined;
}

/** How many signatures the project's own declaration files give each name. */
export function declaredSignatures(texts: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) {
    walk(ts.createSourceFile("own.d.ts", text, ts.ScriptTarget.Latest, true), (node) => {
      const name = overloaded(node);
      if (name !== undefined) counts.set(name, (counts.get(name) ?? 0) + 1);
    });
  }
  return counts;
}

/** Whether an `any` value goes where a type is promised, with no cast to show it. */
function trustsAny({ checker }: Analysis, node: ts.Node): boolean {
  let value: ts.Expression | undefined;
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isParameter(node))
    value = node.type && node.initializer;
  else if (ts.isReturnStatement(node)) value = enclosingFunction(node)?.type && node.expression;
  else if (ts.isArrowFunction(node)) value = node.type && !ts.isBlock(node.body) ? node.body : undefined;
  else if (isAssignment(node)) value = node.right;
  else if (ts.isPropertyAssignment(node)) value = node.initializer;
  if (!value || !isAnyValue(checker, value)) return false;
  const promised = checker.getContextualType(value);
  return !!promised && !(promised.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.Void));
}

export function countAssertions(analysis: Analysis, { judged, after }: Pair, declared: Map<string, number>): number {
  let count = 0;
  let documented = judged.original?.text.match(/@overload\b/g)?.length ?? 0;
  const seen = new Map<string, number>();
  const isOverload = (node: ts.Node, name: string) =>
    ts.forEachChild(node.parent, (it) => isFunction(it) && it.kind === node.kind && (keyOf(it.name) ?? name) === name);
  walk(after.file, (node) => {
    const definite = (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node)) && node.exclamationToken;
    if (isCast(node) || ts.isNonNullExpression(node) || definite || trustsAny(analysis, node)) count++;
    const name = overloaded(node);
    if (name === undefined || !isOverload(node, name)) return;
    const nth = (seen.get(name) ?? 0) + 1;
    seen.set(name, nth);
    if (nth > (declared.get(name) ?? 0) && documented-- <= 0) count++;
  });
  return count;
}
