// An import runs before all of a module's own code, where a `require` ran in its place.

import { isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";
import type { Shape } from "../shape";
import { isFunction, isWritten, lineOf, member, outer, quote } from "../syntax";
import { type Change, rootOf } from "./change";
import { codeBefore } from "./early";
import { DOTENV, type Linked, type Load } from "./linking";

const K = ts.SyntaxKind;
const SETS_UP = /^(config|configure|load|init|install|register|setup|polyfill|shim|chdir|start)$/i;
const SHORT_CIRCUITS = [K.AmpersandAmpersandToken, K.BarBarToken, K.QuestionQuestionToken];

/** Whether it runs whenever its file is loaded. */
export function isSure(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isSourceFile(parent))
    return ts.isVariableStatement(node) || ts.isExpressionStatement(node) || ts.isClassDeclaration(node);
  const isOptional =
    (ts.isConditionalExpression(parent) && parent.condition !== node) ||
    (ts.isBinaryExpression(parent) && parent.right === node && SHORT_CIRCUITS.includes(parent.operatorToken.kind)) ||
    (ts.isOptionalChain(parent) && parent.expression !== node) ||
    ts.isBindingElement(parent);
  return !isOptional && !isFunction(parent) && !ts.isClassElement(parent) && isSure(parent);
}

export function isPackage(module: string): boolean {
  return !path.isAbsolute(module) || module.split(path.sep).includes("node_modules");
}

function origin(meaning: Shape | undefined): Shape | undefined {
  return meaning?.children.length ? origin(meaning.children[0]) : meaning;
}

/** Whether an expression starts at a global, at once or through a constant such as `const all = globalThis`. */
function isGlobal(root: ts.Node, old: Linked): boolean {
  const made = old.definitions.get(origin(old.meaning(root))?.label ?? "");
  const start = made ? rootOf(made) : root;
  return ts.isIdentifier(start) && !old.names.bindingOf(start) && !/^(module|exports|require)$/.test(start.text);
}

/** Whether code may change what another module reads as it loads, read what that changes, or keep it from loading. */
function disturbs(node: ts.Node, old: Linked): boolean {
  if (ts.isThrowStatement(node) || (ts.isIdentifier(node) && old.names.free.get("process")?.includes(node)))
    return true;
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node);
  if (!isCall && !(ts.isExpression(node) && isWritten(node))) return false;
  const target = isCall ? node.expression : node;
  const root = rootOf(target);
  const { label = "" } = origin(old.meaning(root)) ?? {};
  if (!isCall) return isGlobal(root, old) || label.startsWith("module ");
  if (old.names.isRequire(node)) return !old.meaning(node);
  const made = old.definitions.get(label);
  if (isFunction(root) || (made && (isFunction(made) || ts.isClassLike(made) || ts.isObjectLiteralExpression(made))))
    return true;
  if (label.startsWith("module ") && !isPackage(label.slice("module ".length))) return true;
  const [first] = node.arguments ?? [];
  if (first && /^(Object\.(assign|definePropert\w+|setPrototypeOf)|(util\.)?inherits)$/.test(target.getText()))
    return isGlobal(rootOf(first), old) || !!origin(old.meaning(rootOf(first)))?.label.startsWith("module ");
  const name = old.meaning(target)?.label.replace(/^member /, "") ?? member(target)?.key ?? "";
  const isForEffect = ts.isExpressionStatement(outer(node).parent) || SETS_UP.test(name);
  return isForEffect && (isGlobal(root, old) || label.startsWith("module ") || ts.isCallExpression(root));
}

function firsts(loads: Load[]): Load[] {
  return loads.filter((it, i) => !isBuiltin(it.module) && loads.findIndex(({ module }) => module === it.module) === i);
}

/** The imports must be the first loads that were sure to run, in their order, with nothing before them that matters. */
export function judgeLoads(change: Change, old: Linked, now: Linked): void {
  const modules = (loads: Load[]) =>
    [...new Set(loads.map((it) => it.module))]
      .filter((it) => !isBuiltin(it))
      .sort()
      .join();
  if (modules(old.requires) !== modules([...now.imports, ...now.requires]))
    return change.reject("the rewrite would load other modules");
  const sure = firsts(old.requires.filter(({ node }) => isSure(node)));
  const unsure = old.requires.filter(
    ({ node, module }) => !isSure(node) && !isBuiltin(module) && !ts.findAncestor(node, isFunction),
  );
  let passed: [Load, ts.Node] | undefined;
  for (const [i, imported] of firsts(now.imports).entries()) {
    const load = sure[i];
    if (load?.module !== imported.module) return change.reject("the rewrite would load modules in another order");
    if (load.module.endsWith(".json")) continue;
    if (path.isAbsolute(load.module) && /\bmodule\.parent\b/.test(ts.sys.readFile(load.module) ?? ""))
      return change.reject(
        `${quote(load.node)} and later loads stay, since that module asks who required it`,
        load.node,
      );
    const isLoad = (node: ts.Node) =>
      old.requires.some((it) => it.node === node || (it.module === DOTENV && it.node.parent.parent === node));
    const earlier = codeBefore(old.names.file, load.node.getStart()).filter(
      (it) => it.end <= load.node.getStart() && !isLoad(it),
    );
    const cause =
      earlier.find((it) => disturbs(it, old)) ??
      unsure.find((it) => it.node.pos < load.node.pos && !isPackage(it.module))?.node;
    if (cause)
      return change.reject(
        `${quote(load.node)} and later loads stay, since ${quote(cause)} on line ${lineOf(cause)} runs first`,
        load.node,
      );
    const call = earlier.find(ts.isCallOrNewExpression);
    if (call) passed ??= [load, call];
  }
  if (passed)
    change.observe(`${quote(passed[0].node)} and later loads now run before ${quote(passed[1])}`, passed[0].node);
}
