// A `var` is undefined until it is set, but to read a `const`, a `let`, a class or an import that early is an error.

import ts from "typescript";
import type { Binding, Names } from "../names";
import { dotted, isAssignment, isFunction, member, walk } from "../syntax";
import { contains, rootOf } from "./change";

const K = ts.SyntaxKind;
const KEEPERS =
  /^(Object\.(definePropert(y|ies)|create|assign|freeze|setPrototypeOf)|(util\.)?inherits|set(Timeout|Interval|Immediate)|process\.nextTick)$/;
const PAUSES = [K.ReturnStatement, K.AwaitExpression, K.YieldExpression, K.BreakStatement, K.ContinueStatement];

/** These keep the functions that they are given for later. */
function onlyKeeps({ expression }: ts.CallExpression): boolean {
  return KEEPERS.test(dotted(expression)) || member(expression)?.key === "bind";
}

/** The code of a scope that runs before a position. */
export function codeBefore(scope: ts.Node, end: number): ts.Node[] {
  const found: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    if (node.getStart() >= end) return;
    found.push(node);
    if (!isFunction(node)) ts.forEachChild(node, visit);
  };
  ts.forEachChild(scope, visit);
  return found;
}

/** A use of a variable that may run before a position in its scope: at once, or in a function that a call there can reach. */
export function earlyUse(names: Names, binding: Binding, scope: ts.Node, end: number): ts.Node | undefined {
  const own = binding.declarations.find(ts.isClassDeclaration);
  const uses = new Set<ts.Node>(
    binding.references.filter(
      (it) => !ts.isExportSpecifier(it.parent) && !(own && own.members.some((each) => contains(each, it))),
    ),
  );
  const mayBeEarly = (use: ts.Node) =>
    use.pos < end || ts.findAncestor(use, (it) => (it === scope ? "quit" : ts.isFunctionDeclaration(it)));
  if (![...uses].some(mayBeEarly)) return undefined;
  const early = codeBefore(scope, end);
  const direct = early.find((node) => uses.has(node));
  if (direct) return direct;

  const holderOf = (node: ts.Node): unknown => names.bindingOf(node) ?? node.getText();
  const held = new Map<unknown, ts.Node[]>();
  const hold = (holder: ts.Node, code: ts.Node) => {
    const key = holderOf(rootOf(holder));
    held.set(key, [...(held.get(key) ?? []), code]);
  };
  const reached = new Set<ts.Node>();
  // Code that leaves or waits lets every function run that it has made or named.
  const pauses = early.some(({ kind }) => PAUSES.includes(kind));
  for (const node of early) {
    if (ts.isFunctionDeclaration(node) || (node.parent && ts.isFunctionDeclaration(node.parent))) continue;
    if (pauses && (isFunction(node) || ts.isIdentifier(node))) reached.add(node);
    else if (ts.isVariableDeclaration(node) || ts.isClassDeclaration(node)) hold(node.name ?? node, node);
    else if (isAssignment(node)) hold(node.left, node.right);
    else if (ts.isCallExpression(node) && onlyKeeps(node))
      hold(KEEPERS.test(dotted(node.expression)) ? (node.arguments[0] ?? node) : node.expression, node);
    else if (ts.isCallLikeExpression(node) && !ts.isBinaryExpression(node)) reached.add(node);
  }
  let found: ts.Node | undefined;
  for (const code of reached) {
    walk(code, (node) => {
      if (uses.has(node)) found ??= node;
      const isName =
        ts.isIdentifier(node) && !(ts.isPropertyAccessExpression(node.parent) && node.parent.name === node);
      if (!isName && node.kind !== K.ThisKeyword) return;
      const functions = names.bindingOf(node)?.declarations.filter(ts.isFunctionDeclaration) ?? [];
      for (const next of [...functions.filter((it) => contains(scope, it)), ...(held.get(holderOf(node)) ?? [])])
        reached.add(next);
    });
    if (found) break;
  }
  return found;
}
