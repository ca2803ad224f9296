// A syntax tree without types, parentheses, comments or layout. Equal shapes are the same program.

import ts from "typescript";
import { inner, isErased, keyOf, member } from "./syntax";

const K = ts.SyntaxKind;

export interface Shape {
  label: string;
  children: Shape[];
  /** Where it came from. */
  node: ts.Node;
}

export function shape(label: string, node: ts.Node, children: Shape[] = []): Shape {
  return { label, children, node };
}

export function identifier(name: string, node: ts.Node): Shape {
  return shape(`identifier ${name}`, node);
}

export function access(owner: Shape, key: string, node: ts.Node): Shape {
  return shape(`member ${key}`, node, [owner]);
}

/** The statement `target = value`. */
export function assignment(target: Shape, value: Shape, node: ts.Node): Shape {
  const expression = shape(K[K.BinaryExpression], node, [target, shape(K[K.EqualsToken], node), value]);
  return shape(K[K.ExpressionStatement], node, [expression]);
}

export function equal(a: Shape, b: Shape): boolean {
  return (
    a.label === b.label &&
    a.children.length === b.children.length &&
    a.children.every((it, i) => equal(it, b.children[i]))
  );
}

/** Replaces each part for which `replace` gives a shape. */
export function rewrite(root: Shape, replace: (part: Shape) => Shape | undefined): Shape {
  return replace(root) ?? { ...root, children: root.children.map((child) => rewrite(child, replace)) };
}

/** What tells two nodes of one kind apart, other than their children. */
function detail(node: ts.Node): string | number | undefined {
  // A tag can see a template's raw text.
  if (ts.isTemplateLiteralToken(node)) return (node.rawText ?? node.text).replaceAll("\r\n", "\n");
  if (ts.isJsxText(node)) return node.text.replace(/[ \t]*\r?\n\s*/g, "\n");
  if (ts.isLiteralExpression(node) || ts.isPrivateIdentifier(node)) return node.text;
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return node.operator;
  if (ts.isVariableDeclarationList(node)) return node.flags & ts.NodeFlags.BlockScoped;
  if (ts.isMetaProperty(node)) return node.keywordToken;
  return ts.isOptionalChain(node) ? "optional" : undefined;
}

function labelOf(node: ts.Node): string {
  // A declaration and an expression differ by where they stand.
  if (ts.isFunctionDeclaration(node) || ts.isFunctionExpression(node)) return "function";
  if (ts.isClassLike(node)) return "class";
  const extra = detail(node);
  return extra === undefined ? K[node.kind] : `${K[node.kind]} ${extra}`;
}

function isKey(node: ts.Node): boolean {
  const parent = node.parent;
  if (ts.isBindingElement(parent)) return parent.propertyName === node;
  return (ts.isObjectLiteralElement(parent) || ts.isClassElement(parent)) && parent.name === node;
}

function isIdle(node: ts.Node): boolean {
  return ts.isSemicolonClassElement(node) || (ts.isEmptyStatement(node) && "statements" in node.parent);
}

/** A constructor's body, with the assignments that its parameter properties stand for. */
function constructorBody(node: ts.ConstructorDeclaration, body: Shape): Shape {
  const assignments = node.parameters
    .filter((parameter) => ts.isParameterPropertyDeclaration(parameter, node))
    .map((it) => {
      const name = it.name.getText();
      return assignment(access(shape(K[K.ThisKeyword], it), name, it), identifier(name, it), it);
    });
  const isSuperCall = ({ node: it }: Shape) =>
    ts.isExpressionStatement(it) &&
    ts.isCallExpression(it.expression) &&
    it.expression.expression.kind === K.SuperKeyword;
  return { ...body, children: body.children.toSpliced(body.children.findIndex(isSuperCall) + 1, 0, ...assignments) };
}

/** The shape of a node, less the nodes in `omitted`. */
export function erase(wrapped: ts.Node, omitted: ReadonlySet<ts.Node>): Shape {
  const node = inner(wrapped);
  const slot = (child: ts.Node | undefined) => (child ? erase(child, omitted) : shape("nothing", node));

  if (!ts.isPrivateIdentifier(node) && keyOf(node) !== undefined && isKey(node))
    return shape(`key ${keyOf(node)}`, node);
  // `a={"x"}` is `a="x"`, unless the text has an escape or an entity, which only one of the two reads.
  const attribute =
    ts.isJsxExpression(node) && ts.isJsxAttribute(node.parent) && node.expression && inner(node.expression);
  if (attribute && ts.isStringLiteral(attribute) && !/[&\\]/.test(attribute.getText())) return slot(attribute);
  if (ts.isIdentifier(node)) return identifier(node.text, node);
  const named = member(node);
  if (named && !ts.isOptionalChain(node) && !named.key.startsWith("#"))
    return access(slot(named.owner), named.key, node);
  if (ts.isForStatement(node)) {
    return shape("for", node, [node.initializer, node.condition, node.incrementor, node.statement].map(slot));
  }
  if (ts.isBindingElement(node)) {
    const implied = ts.isObjectBindingPattern(node.parent) && !node.propertyName;
    const key = implied ? shape(`key ${keyOf(node.name)}`, node) : slot(node.propertyName);
    return shape("binding", node, [key, ...[node.dotDotDotToken, node.name, node.initializer].map(slot)]);
  }
  // `{ __proto__ }` makes a property, but `{ __proto__: __proto__ }` sets the prototype.
  if (ts.isShorthandPropertyAssignment(node) && !node.objectAssignmentInitializer && node.name.text !== "__proto__") {
    const { name } = node;
    return shape(K[K.PropertyAssignment], node, [shape(`key ${name.text}`, name), identifier(name.text, name)]);
  }

  const children: Shape[] = [];
  ts.forEachChild(node, (child) => {
    if (isErased(child) || isIdle(child) || omitted.has(child)) return;
    const part = erase(child, omitted);
    children.push(ts.isConstructorDeclaration(node) && child === node.body ? constructorBody(node, part) : part);
  });
  return shape(labelOf(node), node, children);
}
