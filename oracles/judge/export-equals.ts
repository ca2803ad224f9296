// `export = x` is `module.exports = x`, run after all else in the file, wherever it is written.

import ts from "typescript";
import type { Analysis } from "./analysis";
import type { Names } from "./names";
import { mayBeScript, mayLoseExports } from "./onlookers";
import { access, assignment, identifier, rewrite, type Shape, shape } from "./shape";
import type { Reject, Side } from "./side";
import {
  enclosingFunction,
  findCode,
  inner,
  isAnonymous,
  isAssignment,
  isTypeScript,
  isWritten,
  lineOf,
  outer,
  quote,
  walkCode,
} from "./syntax";

function exportAssignments(names: Names): ts.BinaryExpression[] {
  return findCode(names.file, isAssignment).filter(({ left }) => names.isModuleExports(left));
}

/** All that one chain such as `var a = exports = module.exports = f` makes equal, and the node that holds the chain. */
function chainOf(link: ts.Node): { members: ts.Node[]; holder: ts.Node } {
  const holder = outer(link).parent;
  if (isAssignment(holder)) return chainOf(holder);
  const members: ts.Node[] = ts.isVariableDeclaration(holder) ? [holder.name] : [];
  let node = link;
  for (; isAssignment(node); node = inner(node.right)) members.push(inner(node.left));
  return { members: [...members, node], holder };
}

function alwaysRuns(holder: ts.Node): boolean {
  const statement = ts.isVariableDeclaration(holder) ? holder.parent.parent : holder;
  const isPlain =
    ts.isExpressionStatement(statement) || ts.isVariableStatement(statement) || ts.isImportEqualsDeclaration(statement);
  return isPlain && ts.isSourceFile(statement.parent);
}

/** Whether `exports` and `module.exports` are only ever assigned together. */
function staysAliased(names: Names): boolean {
  const writes = (names.free.get("exports") ?? []).filter(isWritten).map((it) => outer(it).parent);
  return [...exportAssignments(names), ...writes].every((link) => {
    const { members } = chainOf(link);
    return members.some((it) => names.isFree(it, "exports")) && members.some((it) => names.isModuleExports(it));
  });
}

/** Whether `module.exports` has this value already when the file ends. */
function isExported(value: ts.Node, names: Names): boolean {
  if (names.isModuleExports(value)) return true;
  if (mayLoseExports(names) && !names.aliasesModuleExports(names.bindingOf(value)?.declarations[0] ?? value))
    return false;
  if (names.isFree(value, "exports")) return staysAliased(names);
  const binding = names.bindingOf(value);
  if (!binding) return false;
  const assignments = exportAssignments(names);
  if (assignments.some(enclosingFunction)) return false;
  const last = assignments.at(-1);
  if (last) {
    const { members, holder } = chainOf(last);
    const inChain = members.some((it) => names.bindingOf(it) === binding);
    if (inChain) return alwaysRuns(holder) && names.isSettled(value, holder);
  }
  const [alias] = binding.declarations;
  if (last && last.pos > alias.pos) return false;
  const initializer = ts.isVariableDeclaration(alias) ? alias.initializer : undefined;
  const isAlias =
    names.aliasesModuleExports(alias) || (!!initializer && names.isFree(initializer, "exports") && staysAliased(names));
  return isAlias && alwaysRuns(alias) && names.isSettled(value, alias);
}

/** Whether an expression has no effect, and the same value at `point` as at the end of the file. */
function isTimeless(expression: ts.Node, point: ts.Node, names: Names): boolean {
  const node = inner(expression);
  if (ts.isIdentifier(node)) return names.isSettled(node, point);
  if (!ts.isObjectLiteralExpression(node)) {
    return ts.isFunctionExpression(node) || ts.isArrowFunction(node) || ts.isLiteralExpression(node);
  }
  return node.properties.every((it) => {
    if (ts.isSpreadAssignment(it) || ts.isComputedPropertyName(it.name)) return false;
    if (ts.isPropertyAssignment(it)) return isTimeless(it.initializer, point, names);
    return !ts.isShorthandPropertyAssignment(it) || names.isSettled(it.name, point);
  });
}

/** The code that could tell if `module.exports = value` were put off to the end of the file. */
function witness(
  analysis: Analysis,
  names: Names,
  link: ts.BinaryExpression,
  migrated: string,
  respelled: ReadonlySet<ts.Node>,
): ts.Node | undefined {
  const later = names.file.statements.filter(
    (it) => it.pos >= link.end && !ts.isFunctionDeclaration(it) && !ts.isEmptyStatement(it),
  );
  if (later.length && names.hasEval) return later[0];
  if (later.length && !isTimeless(link.right, link, names)) return later[0];

  const leadsBack = (argument: ts.Node): boolean => {
    if (!ts.isStringLiteralLike(argument)) return true;
    const file = analysis.loads.resolve(argument.text, migrated);
    return !!file && analysis.loads.leads(file, migrated);
  };
  // What runs before the file ends: later statements, and the file's own functions that they call.
  const running = new Set<ts.Node>(later);
  let found: ts.Node | undefined;
  for (const root of running) {
    const owner = ts.isFunctionLike(root) ? root : undefined;
    walkCode(root, (node) => {
      if (found || enclosingFunction(node) !== owner) return;
      const sees = names.isModuleExports(node) && !respelled.has(inner(node));
      if (sees || (names.isRequire(node) && leadsBack(node.arguments[0]))) found = node;
      if (!ts.isCallExpression(node) && !ts.isNewExpression(node)) return;
      for (const part of [node.expression, ...(node.arguments ?? [])]) {
        const declared = names.bindingOf(part)?.declarations[0] ?? part;
        const called = inner((ts.isVariableDeclaration(declared) && declared.initializer) || declared);
        if (ts.isFunctionLike(called)) running.add(called);
      }
    });
  }
  return found;
}

/** Takes `const x = value; export = x` for `export = value`, where the name is new and serves nothing else. */
function inline(before: Side, after: Side, value: Shape): Shape {
  const { node } = value;
  const binding = after.names.bindingOf(node);
  if (!binding || !ts.isIdentifier(node) || !before.names.isUnused(node.text)) return value;
  const [declaration] = binding.declarations;
  const index = after.shapes.findIndex((it) => it.node === declaration || it.node === declaration.parent);
  const isLast = after.shapes.slice(index + 1).every((it) => ts.isFunctionDeclaration(it.node));
  if (index < 0 || !(isLast || ts.isFunctionDeclaration(declaration))) return value;
  const take = () => after.shapes.splice(index, 1)[0];

  if (ts.isFunctionDeclaration(declaration) || ts.isClassDeclaration(declaration)) return take();
  const gainsName = ts.isVariableDeclaration(declaration) && isAnonymous(declaration.initializer ?? declaration);
  if (binding.references.length > 1 || gainsName) return value;
  const { label, children } = take();
  if (!label.startsWith("load ")) return children[0].children[1] ?? value;
  return children[0]?.label.startsWith("(whole)") ? shape(label, declaration) : value;
}

/**
 * After `module.exports = f`, the original's `module.exports.a` is `f.a`, and so is `exports.a` if the chain set that
 * too. Spells them so, where the migrated file no longer speaks of either, and returns the nodes that it replaced.
 */
function respell(before: Side, after: Side, link: ts.BinaryExpression): Set<ts.Node> {
  const { names } = before;
  const value = inner(link.right);
  const respelled = new Set<ts.Node>();
  const speaks = (node: ts.Node): node is ts.Node =>
    after.names.isModuleExports(node) || after.names.isFree(node, "exports");
  if (!ts.isIdentifier(value) || !names.isSettled(value, link) || exportAssignments(names).length > 1) return respelled;
  if (findCode(after.names.file, speaks).length) return respelled;
  const aliased = staysAliased(names);
  const replace = ({ node }: Shape) => {
    if (!names.isModuleExports(node) && !(aliased && names.isFree(node, "exports"))) return undefined;
    if (node.pos < link.end && !enclosingFunction(node)) return undefined;
    if (names.lookUp(value.text, node) !== names.bindingOf(value)) return undefined;
    respelled.add(node);
    return identifier(value.text, node);
  };
  before.shapes = before.shapes.map((statement) => rewrite(statement, replace));
  return respelled;
}

/** The build takes out `module.exports = module.exports`, also where the file's last line names the value. */
function isIdle(before: Side, { names, shapes }: Side, { node }: Shape): boolean {
  const last = shapes.at(-1)?.node;
  if (!last || !ts.isIdentifier(node) || node.text !== "moduleExports") return names.isModuleExports(node);
  const isNew = before.names.isUnused(node.text);
  return isNew && names.bindingOf(node)?.declarations.includes(last as ts.Declaration) === true && names.aliasesModuleExports(last);
}

/** Rewrites both sides so that they are equal if the migrated file's `export =` changes nothing. */
export function alignExportEquals(analysis: Analysis, before: Side, after: Side, reject: Reject): void {
  const exported = after.shapes.find(({ label }) => label === "export =");
  if (!exported) return;
  after.shapes = after.shapes.filter((it) => it !== exported);
  const [written] = exported.children;
  const assignments = exportAssignments(before.names);
  const last = assignments.at(-1);
  const holder = last && chainOf(last).holder;

  if (
    !last ||
    !before.shapes.some(({ node }) => node === holder && ts.isExpressionStatement(node)) ||
    assignments.length === exportAssignments(after.names).length
  ) {
    if (isTypeScript(after.names.file) && isIdle(before, after, written)) return;
    if (mayBeScript(before.names)) {
      const advice = "write `export = module.exports as T`, which the build takes out";
      return reject(exported.node, `the original can run as a plain script, where there is no \`module\`; ${advice}`);
    }
    if (isExported(written.node, after.names)) return;
    return reject(exported.node, `${quote(exported.node)} may replace what the original leaves in \`module.exports\``);
  }
  const respelled = respell(before, after, last);
  const observer = witness(analysis, before.names, last, after.imports.migrated.fileName, respelled);
  if (observer) {
    const seen = `${quote(observer)} (line ${lineOf(observer)} of the original)`;
    reject(exported.node, `\`export =\` runs last, so it would follow ${seen}; keep the assignment as well`);
  }
  let value = inline(before, after, written);
  const [statement] = before.shapes.splice(
    before.shapes.findIndex(({ node }) => node === holder),
    1,
  );
  // `exports = module.exports = f` needs no `exports` once nothing reads it.
  const readsExports = before.names.free.get("exports")?.some((it) => !isWritten(it) && !respelled.has(it));
  const [target, , rest] = statement.children[0].children;
  if (!readsExports && before.names.isFree(target.node, "exports")) statement.children = [rest];
  const old = statement.children[0].children[2];
  if (value.label.startsWith("load ") && before.names.isRequire(old.node)) {
    const specifier = old.node.arguments[0];
    if (ts.isStringLiteralLike(specifier) && before.imports.load(specifier.text, specifier, []).label === value.label) {
      value = old;
    }
  }
  before.shapes.push(statement);
  after.shapes.push(
    assignment(access(identifier("module", exported.node), "exports", exported.node), value, exported.node),
  );
}
