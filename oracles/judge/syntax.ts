// Questions about syntax that several checks ask.

import ts from "typescript";
import { componentOf } from "./components";

const K = ts.SyntaxKind;
const TYPE_MODIFIERS = new Set([
  K.PublicKeyword,
  K.PrivateKeyword,
  K.ProtectedKeyword,
  K.ReadonlyKeyword,
  K.OverrideKeyword,
  K.AbstractKeyword,
]);

export function hasModifier(node: ts.Node, kind: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node)?.some((modifier) => modifier.kind === kind) ?? false);
}

export function isTypeScript(file: ts.SourceFile): boolean {
  return /\.[cm]?tsx?$/.test(file.fileName);
}

export function parse(name: string, text: string): ts.SourceFile {
  const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  return ts.createSourceFile(name, text, how, true);
}

let asked: ts.Program | undefined;

/** The parser's first complaint. Any program tells it, with others about types and decorators in JavaScript. */
export function syntaxError(file: ts.SourceFile): ts.Diagnostic | undefined {
  asked ??= ts.createProgram([], { noLib: true, types: [] });
  return asked.getSyntacticDiagnostics(file).find(({ code }) => code !== 1206 && (code < 8000 || code >= 9000));
}

function isThisParameter(node: ts.Node): boolean {
  return ts.isParameter(node) && ts.isIdentifier(node.name) && node.name.text === "this";
}

/** Whether the node leaves nothing behind in the emitted JavaScript. */
export function isErased(node: ts.Node): boolean {
  if (ts.isIdentifier(node) || node.kind === K.NullKeyword || ts.isExpressionWithTypeArguments(node)) return false;
  if (ts.isTypeNode(node) || TYPE_MODIFIERS.has(node.kind) || hasModifier(node, K.DeclareKeyword)) return true;
  if (ts.isFunctionLike(node)) return !isFunction(node);
  if (ts.isHeritageClause(node)) return node.token === K.ImplementsKeyword;
  if (ts.isPropertyDeclaration(node)) return hasModifier(node, K.AbstractKeyword);
  if (ts.isImportDeclaration(node)) return node.importClause?.phaseModifier === K.TypeKeyword;
  if (ts.isModuleDeclaration(node)) return !node.body || isErased(node.body);
  if (ts.isModuleBlock(node)) return node.statements.every(isErased);
  if (ts.isImportEqualsDeclaration(node) || ts.isExportDeclaration(node)) return node.isTypeOnly;
  if (ts.isImportSpecifier(node) || ts.isExportSpecifier(node)) return node.isTypeOnly;
  if (node.kind === K.QuestionToken || node.kind === K.ExclamationToken) return true;
  return (
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isTypeParameterDeclaration(node) ||
    isThisParameter(node)
  );
}

/** In a whole component, a visit passes over the code that vue-tsc has added. */
function ofAuthor(root: ts.Node, visit: (node: ts.Node) => void): (node: ts.Node) => void {
  const component = root.kind === K.SourceFile ? componentOf(root) : undefined;
  return component ? (node) => void (component.spells(node) && visit(node)) : visit;
}

export function walk(node: ts.Node, visit: (node: ts.Node) => void): void {
  const own = ofAuthor(node, visit);
  own(node);
  ts.forEachChild(node, (child) => walk(child, own));
}

/** Visits only what exists at run time. */
export function walkCode(node: ts.Node, visit: (node: ts.Node) => void): void {
  if (isErased(node)) return;
  const own = ofAuthor(node, visit);
  own(node);
  ts.forEachChild(node, (child) => walkCode(child, own));
}

export function findCode<T extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is T): T[] {
  const found: T[] = [];
  walkCode(root, (node) => {
    if (test(node)) found.push(node);
  });
  return found;
}

export type FunctionWithBody = ts.FunctionLikeDeclaration & { body: ts.ConciseBody };

export function isFunction(node: ts.Node): node is FunctionWithBody {
  return ts.isFunctionLike(node) && "body" in node && node.body !== undefined;
}

export function enclosingFunction(node: ts.Node): FunctionWithBody | undefined {
  return ts.findAncestor(node.parent, isFunction);
}

/** The function or class member that gives `this` and `arguments` their meaning here. */
export function receiverOf(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(node.parent, (it) => (isFunction(it) && !ts.isArrowFunction(it)) || ts.isClassElement(it));
}

type Wrapper =
  | ts.ParenthesizedExpression
  | ts.AssertionExpression
  | ts.SatisfiesExpression
  | ts.NonNullExpression
  | ts.ExpressionWithTypeArguments;

function isWrapper(node: ts.Node): node is Wrapper {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isExpressionWithTypeArguments(node)
  );
}

/** The expression inside any parentheses and casts. */
export function inner(node: ts.Node): ts.Node {
  return isWrapper(node) ? inner(node.expression) : node;
}

/** The expression with all the parentheses and casts around it. */
export function outer(node: ts.Node): ts.Node {
  return isWrapper(node.parent) && node.parent.expression === node ? outer(node.parent) : node;
}

/** A function or class that takes its `name` from a variable that it is put in. */
export function isAnonymous(expression: ts.Node): boolean {
  const node = inner(expression);
  return ts.isArrowFunction(node) || ((ts.isFunctionExpression(node) || ts.isClassExpression(node)) && !node.name);
}

export function isAssignment(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === K.EqualsToken;
}

/** Whether the expression is assigned to, stepped or deleted, also through a pattern. */
export function isWritten(expression: ts.Node): boolean {
  const node = outer(expression);
  const parent = node.parent;
  if (ts.isBinaryExpression(parent)) {
    const operator = parent.operatorToken.kind;
    return parent.left === node && operator >= K.FirstAssignment && operator <= K.LastAssignment;
  }
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) {
    return parent.operator === K.PlusPlusToken || parent.operator === K.MinusMinusToken;
  }
  if (ts.isForInStatement(parent) || ts.isForOfStatement(parent)) return parent.initializer === node;
  if (ts.isShorthandPropertyAssignment(parent)) return parent.name === node && isWritten(parent.parent);
  if (ts.isPropertyAssignment(parent)) return parent.initializer === node && isWritten(parent.parent);
  if (ts.isSpreadAssignment(parent) || ts.isSpreadElement(parent)) return isWritten(parent.parent);
  return ts.isDeleteExpression(parent) || (ts.isArrayLiteralExpression(parent) && isWritten(parent));
}

/** `owner.key` or `owner["key"]`. */
export function member(expression: ts.Node): { owner: ts.Node; key: string } | undefined {
  const node = inner(expression);
  if (ts.isPropertyAccessExpression(node)) return { owner: inner(node.expression), key: node.name.text };
  if (!ts.isElementAccessExpression(node)) return undefined;
  const key = inner(node.argumentExpression);
  return ts.isStringLiteral(key) ? { owner: inner(node.expression), key: key.text } : undefined;
}

/** "a.b.c" for a chain of plain names, and otherwise an empty string. */
export function dotted(expression: ts.Node): string {
  const node = inner(expression);
  if (ts.isIdentifier(node)) return node.text;
  const access = member(node);
  const owner = access && dotted(access.owner);
  return owner ? `${owner}.${access.key}` : "";
}

/** The name of a property, unless it is computed. */
export function keyOf(name: ts.Node | undefined): string | undefined {
  return name && (ts.isMemberName(name) || ts.isStringLiteral(name) || ts.isNumericLiteral(name))
    ? name.text
    : undefined;
}

export function prologue(statements: readonly ts.Statement[]): ts.Statement[] {
  const code = statements.filter((statement) => !isErased(statement));
  const end = code.findIndex((it) => !ts.isExpressionStatement(it) || !ts.isStringLiteral(it.expression));
  return end < 0 ? code : code.slice(0, end);
}

export function isUseStrict(statement: ts.Statement): boolean {
  return ts.isExpressionStatement(statement) && statement.expression.getText().slice(1, -1) === "use strict";
}

export function lineOf(node: ts.Node): number {
  return lineAt(node.getSourceFile(), node.getStart());
}

export function lineAt(file: ts.SourceFile, position: number): number {
  return componentOf(file)?.lineAt(position) ?? file.getLineAndCharacterOfPosition(position).line + 1;
}

/** The start of a node's text, to quote in a finding. */
export function quote(node: ts.Node): string {
  const text = node.getText().replace(/\s+/g, " ");
  return `\`${text.length > 60 ? `${text.slice(0, 57)}...` : text}\``;
}
