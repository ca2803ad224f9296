// Who could tell one module form from another: a page that has no `module`, `eval`, or code that runs early.

import ts from "typescript";
import type { Binding, Names } from "./names";
import { isFunction, isWritten, member, outer, walkCode } from "./syntax";

const K = ts.SyntaxKind;
const SHORT_CIRCUITS = [K.AmpersandAmpersandToken, K.BarBarToken, K.QuestionQuestionToken];

function isCalledAtOnce(fn: ts.Node): boolean {
  const { parent } = outer(fn);
  const callee = /^(call|apply)$/.test(member(parent)?.key ?? "") ? outer(parent) : outer(fn);
  return ts.isCallExpression(callee.parent) && callee.parent.expression === callee;
}

function maySkip(node: ts.Node): boolean {
  if (isFunction(node)) return !isCalledAtOnce(node);
  if (ts.isBinaryExpression(node)) return SHORT_CIRCUITS.includes(node.operatorToken.kind);
  const isPlain = ts.isExpressionStatement(node) || ts.isVariableStatement(node) || ts.isBlock(node);
  return ts.isConditionalExpression(node) || ts.isClassLike(node) || (ts.isStatement(node) && !isPlain);
}

/** Whether the file could run as a plain script, because nothing that surely runs needs CommonJS. */
export function mayBeScript(names: Names): boolean {
  const uses = ["module", "exports", "require"].flatMap((name) => names.free.get(name) ?? []);
  const isTest = (use: ts.Node) => ts.isTypeOfExpression(outer(use).parent);
  const isTested = uses.some(isTest);
  return uses.every((use) => isTest(use) || ts.findAncestor(use, (it) => maySkip(it) || (isTested && isFunction(it))));
}

/** Whether code that is out of sight could put another object in `module.exports`. */
export function mayLoseExports(names: Names): boolean {
  const isLook = ({ parent }: ts.Node) =>
    ts.isTypeOfExpression(parent) ||
    ts.isQualifiedName(parent) ||
    (ts.isBinaryExpression(parent) && /^([=!]==?|&&)$/.test(parent.operatorToken.getText()));
  return names.hasEval || (names.free.get("module") ?? []).map(outer).some((it) => !isLook(it) && !member(it.parent));
}

/** Whether `exports` and `module.exports` are one object from start to end. */
export function keepsExports(names: Names): boolean {
  const uses = [
    ...(names.free.get("exports") ?? []),
    ...(names.free.get("module") ?? []).map((it) => outer(it).parent),
  ];
  const isReplaced = uses.some((it) => (ts.isIdentifier(it) || names.isModuleExports(it)) && isWritten(it));
  return !isReplaced && !mayLoseExports(names) && !mayBeScript(names);
}

/**
 * Whether a `var` may be read before its line has run. It is undefined then, where a `const` throws.
 * In a cycle, another module may call any function that the earlier lines mention.
 */
export function mayBeReadEarly(names: Names, binding: Binding, inCycle: () => boolean): boolean {
  const [declaration] = binding.declarations;
  if (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) return false;
  const throwsAnyway = (use: ts.Node) => {
    const { parent } = outer(use);
    const needsValue =
      ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent) || ts.isCallOrNewExpression(parent);
    return needsValue && parent.expression === outer(use) && !ts.isOptionalChain(parent);
  };
  const reads = new Set<ts.Node>(binding.references.filter((use) => !throwsAnyway(use)));
  if (!reads.size) return false;
  const running = new Set<ts.Node>();
  const isExposed = inCycle();
  const visit = (node: ts.Node): void => {
    if (isExposed || (ts.isCallOrNewExpression(node) && !names.isFree(node.expression, "require"))) running.add(node);
    else if (!isFunction(node)) ts.forEachChild(node, visit);
  };
  const steps = names.file.statements.flatMap((it): readonly ts.Node[] =>
    ts.isVariableStatement(it) ? it.declarationList.declarations : [it],
  );
  for (const it of steps) if (it.end <= declaration.pos && !isFunction(it)) visit(it);
  let found = false;
  for (const root of running) {
    walkCode(root, (node) => {
      found ||= reads.has(node);
      const named = ts.isIdentifier(node) ? names.bindingOf(node) : undefined;
      if (named?.references.includes(node as ts.Identifier)) for (const it of named.declarations) running.add(it);
    });
  }
  return found;
}
