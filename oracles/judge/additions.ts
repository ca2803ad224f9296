// Names that a migrated file gives to what it exports, so that types can refer to it. No code can see them.

import ts from "typescript";
import type { Names } from "./names";
import { keepsExports } from "./onlookers";
import { erase, identifier, rewrite, type Shape, shape } from "./shape";
import type { Side } from "./side";
import { inner, isAnonymous, isAssignment, isWritten, keyOf, member } from "./syntax";

const K = ts.SyntaxKind;

function isExportsMember(names: Names, node: ts.Node): boolean {
  const owner = member(node)?.owner;
  return !!owner && (names.isFree(owner, "exports") || names.isModuleExports(owner));
}

/** `0 && (module.exports.a = 0)` never runs. It shows a name to Node, which the check of names then answers for. */
export function dropHints(side: Side): void {
  side.shapes = side.shapes.filter(({ node }) => {
    const test = ts.isExpressionStatement(node) ? node.expression : node;
    if (!ts.isBinaryExpression(test) || test.operatorToken.kind !== K.AmpersandAmpersandToken) return true;
    const link = inner(test.right);
    return !(test.left.getText() === "0" && isAssignment(link) && isExportsMember(side.names, link.left));
  });
}

function newName(before: Side, after: Side, { node }: Shape): string | undefined {
  const declares =
    ts.isVariableDeclaration(node) ||
    ts.isFunctionDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isImportEqualsDeclaration(node);
  const name = declares ? keyOf(node.name) : undefined;
  if (name === undefined || !before.names.isUnused(name)) return undefined;
  return after.names.lookUp(name, after.names.file)?.references.some(isWritten) ? undefined : name;
}

/** The value that a declaration names, as it would stand in an expression. */
function valueOf(declaration: Shape): Shape | undefined {
  const { node, label, children } = declaration;
  if (label === "function" || label === "class") return declaration;
  if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference)) {
    const call = ts.createSourceFile("load.js", node.moduleReference.getText(), ts.ScriptTarget.Latest, true);
    return erase((call.statements[0] as ts.ExpressionStatement).expression, new Set());
  }
  if (!ts.isVariableDeclaration(node) || !node.initializer || isAnonymous(node.initializer)) return undefined;
  return label.startsWith("load ") ? erase(node.initializer, new Set()) : children[0].children[1];
}

/** What a declaration of a new name does apart from naming, together with as many statements after it as that takes. */
function unnamed(names: Names, name: string, [first, next]: Shape[], isStable: boolean): [Shape[], number] | undefined {
  const { node } = first;
  if (names.aliasesModuleExports(node)) return [[], 1];
  const value = valueOf(first);
  if (!value) return undefined;
  if (isAssignment(value.node) && (names.isModuleExports(value.node.left) || isExportsMember(names, value.node.left))) {
    return [[shape(K[K.ExpressionStatement], node, [value])], 1];
  }
  const link = next && ts.isExpressionStatement(next.node) ? next.children[0] : undefined;
  if (!link || !isAssignment(link.node)) return undefined;
  const isClass = value.label === "class" && names.isModuleExports(link.node.left);
  if (!isClass && !(isStable && isExportsMember(names, link.node.left))) return undefined;
  if (link.children[2].label !== `identifier ${name}`) return undefined;
  return [[{ ...next, children: [{ ...link, children: link.children.with(2, value) }] }], 2];
}

/**
 * Takes `const x = module.exports = v` for the assignment alone, `const x = v; exports.a = x` for `exports.a = v`, and
 * `import x = module.exports` for nothing. A class may be named so for `module.exports` too. Any further use
 * of `x` is left to show as a difference.
 */
export function dropNewNames(before: Side, after: Side): void {
  const isStable = keepsExports(before.names);
  const shapes: Shape[] = [];
  for (let at = 0; at < after.shapes.length;) {
    const name = newName(before, after, after.shapes[at]);
    const found = name === undefined ? undefined : unnamed(after.names, name, after.shapes.slice(at, at + 2), isStable);
    const [kept, length] = found ?? [[after.shapes[at]], 1];
    shapes.push(...kept);
    at += length;
  }
  after.shapes = shapes;
  // With the object never replaced, its two spellings mean the same.
  for (const side of isStable ? [before, after] : []) {
    const respell = ({ node, label }: Shape) =>
      label === "member exports" && side.names.isModuleExports(node) && !side.names.lookUp("exports", node)
        ? identifier("exports", node)
        : undefined;
    side.shapes = side.shapes.map((statement) => rewrite(statement, respell));
  }
}
