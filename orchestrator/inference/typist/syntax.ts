/** Questions about syntax alone. They hold for the original JavaScript and for its TypeScript draft. */
import ts from "typescript";

export type Callable =
  | ts.FunctionDeclaration
  | ts.FunctionExpression
  | ts.ArrowFunction
  | ts.MethodDeclaration
  | ts.ConstructorDeclaration
  | ts.AccessorDeclaration;
export type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;
export type Invocation = ts.CallExpression | ts.NewExpression;
export type Assignment = ts.AssignmentExpression<ts.AssignmentOperatorToken>;

export function walk(node: ts.Node, visit: (node: ts.Node) => void): void {
  const step = (one: ts.Node): void => {
    visit(one);
    ts.forEachChild(one, step);
  };
  step(node);
}

/** Every JSDoc comment of a node. `getJSDocCommentsAndTags` gives only the last. */
export function jsDocsOf(node: ts.Node, tree: ts.SourceFile): ts.JSDoc[] {
  // Listing children scans the node's text, which is slow.
  const mayHave = tree.text.slice(node.pos, node.getStart(tree)).includes("/**");
  return mayHave ? node.getChildren(tree).filter(ts.isJSDoc) : [];
}

/** Visits a function's own code: not that of the functions and classes in it, except arrows when asked. */
export function walkOwn(fn: Callable, visit: (node: ts.Node) => void, arrows = false): void {
  const step = (node: ts.Node): void => {
    if (ts.isClassLike(node) || (isCallable(node) && !(arrows && ts.isArrowFunction(node)))) return;
    visit(node);
    node.forEachChild(step);
  };
  if (fn.body) step(fn.body);
}

export function isCallable(node: ts.Node): node is Callable {
  return ts.isFunctionLike(node) && "body" in node && node.body !== undefined;
}

export function isFunctionValue(node: ts.Node): node is ts.FunctionExpression | ts.ArrowFunction {
  return ts.isFunctionExpression(node) || ts.isArrowFunction(node);
}

export function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

export function isInvocation(node: ts.Node): node is Invocation {
  return ts.isCallExpression(node) || ts.isNewExpression(node);
}

export function isThis(node: ts.Node): boolean {
  return node.kind === ts.SyntaxKind.ThisKeyword;
}

export function isAnyAssignment(node: ts.Node): node is Assignment {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** An assignment that stores its right side as it is: `=`, `||=`, `&&=` or `??=`. */
export function isAssignment(node: ts.Node): node is Assignment {
  return isAnyAssignment(node) && /^(\|\||&&|\?\?)?=$/.test(operatorOf(node));
}

export function operatorOf(node: ts.BinaryExpression): string {
  return ts.tokenToString(node.operatorToken.kind) ?? "";
}

export function isLogical(node: ts.Node): node is ts.BinaryExpression & { logical?: true } {
  return ts.isBinaryExpression(node) && ["||", "&&", "??"].includes(operatorOf(node));
}

function isWrapper(node: ts.Node): node is ts.ParenthesizedExpression | ts.AsExpression | ts.NonNullExpression {
  return ts.isParenthesizedExpression(node) || ts.isAsExpression(node) || ts.isNonNullExpression(node);
}

/** The expression under any parentheses and casts. */
export function inner(node: ts.Expression): ts.Expression {
  return isWrapper(node) ? inner(node.expression) : node;
}

/** The expression with all its parentheses and casts. */
export function outer(node: ts.Expression): ts.Expression {
  return isWrapper(node.parent) && node.parent.expression === node ? outer(node.parent) : node;
}

/** The value at the end of `a = b = value`. */
export function assigned(node: ts.Expression): ts.Expression {
  const value = inner(node);
  return isAssignment(value) && operatorOf(value) === "=" ? assigned(value.right) : value;
}

/** The name in `a.name` or `a['name']`. */
export function accessName(node: Access): string | undefined {
  if (ts.isPropertyAccessExpression(node)) return node.name.text;
  const key = inner(node.argumentExpression);
  return ts.isStringLiteralLike(key) ? key.text : undefined;
}

/** A member's name; a computed one keeps its brackets. */
export function memberName(name: ts.PropertyName | ts.BindingName): string | undefined {
  if (ts.isComputedPropertyName(name))
    return ts.isIdentifier(name.expression) ? `[${name.expression.text}]` : undefined;
  return "text" in name ? name.text : undefined;
}

/** `a.b.c` as text, for a chain of plain names. */
export function dotted(node: ts.Expression): string | undefined {
  const value = inner(node);
  if (ts.isIdentifier(value)) return value.text;
  const base = ts.isPropertyAccessExpression(value) ? dotted(value.expression) : undefined;
  return base && ts.isPropertyAccessExpression(value) ? `${base}.${value.name.text}` : undefined;
}

export function isCallTo(node: ts.Node, name: string): node is ts.CallExpression & { named?: true } {
  return ts.isCallExpression(node) && dotted(node.expression) === name;
}

/** The specifier in `require('specifier')`. */
export function required(node: ts.Node): string | undefined {
  const argument = isCallTo(node, "require") ? node.arguments[0] : undefined;
  return argument && ts.isStringLiteralLike(argument) ? argument.text : undefined;
}

/** The `require` call that a declaration takes its value, or a part of it, straight from. */
export function requireBehind(declaration: ts.Node): ts.CallExpression | undefined {
  const owner = ts.isBindingElement(declaration) ? declaration.parent.parent : declaration;
  const value = ts.isVariableDeclaration(owner) ? owner.initializer : undefined;
  return value && required(value) !== undefined ? (value as ts.CallExpression) : undefined;
}

/** The same, or the call in `const name = require("y").member`. */
export function loadBehind(declaration: ts.Node): ts.CallExpression | undefined {
  const value = ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
  const picked = value && ts.isPropertyAccessExpression(value) ? value.expression : undefined;
  return picked && required(picked) !== undefined ? (picked as ts.CallExpression) : requireBehind(declaration);
}

export function isReserved(name: string): boolean {
  const kind = ts.identifierToKeywordKind(ts.factory.createIdentifier(name));
  return kind !== undefined && kind <= ts.SyntaxKind.LastFutureReservedWord;
}

/** The call or `new` of which this is the callee. */
export function invocationOf(node: ts.Expression): Invocation | undefined {
  const { parent } = outer(node);
  return isInvocation(parent) && parent.expression === outer(node) ? parent : undefined;
}

/** The plain assignment of which this is the target. */
export function writeTo(node: ts.Expression): Assignment | undefined {
  const { parent } = outer(node);
  return isAssignment(parent) && parent.left === outer(node) ? parent : undefined;
}

/** Whether an expression is written to in any way, destructuring included. */
export function isTarget(node: ts.Node): boolean {
  const { parent } = node;
  if (isAnyAssignment(parent)) return parent.left === node;
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) {
    return parent.operator === ts.SyntaxKind.PlusPlusToken || parent.operator === ts.SyntaxKind.MinusMinusToken;
  }
  if (ts.isForInStatement(parent) || ts.isForOfStatement(parent)) return parent.initializer === node;
  if (isWrapper(parent) || ts.isArrayLiteralExpression(parent) || ts.isSpreadElement(parent)) return isTarget(parent);
  if (ts.isShorthandPropertyAssignment(parent)) return parent.name === node && isTarget(parent.parent);
  if (ts.isPropertyAssignment(parent)) return parent.initializer === node && isTarget(parent.parent);
  return ts.isSpreadAssignment(parent) && isTarget(parent.parent);
}

/** Whether the code only asks if this value is there, or what it is. */
export function isTested(node: ts.Expression): boolean {
  const value = outer(node);
  const { parent } = value;
  if (ts.isTypeOfExpression(parent)) return true;
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === ts.SyntaxKind.ExclamationToken;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent) || ts.isDoStatement(parent)) return true;
  if (ts.isConditionalExpression(parent) || ts.isForStatement(parent)) return parent.condition === value;
  if (isLogical(parent)) return parent.left === value || isTested(parent);
  if (ts.isBinaryExpression(parent)) {
    const other = (parent.left === value ? parent.right : parent.left).getText();
    return /^[!=]==?$/.test(operatorOf(parent)) && /^(null|undefined|void .*|true|false)$/.test(other);
  }
  return (
    ts.isOptionalChain(parent) &&
    parent.expression === value &&
    "questionDotToken" in parent &&
    !!parent.questionDotToken
  );
}

export function isUnused(node: ts.Expression): boolean {
  const { parent } = outer(node);
  return (
    ts.isExpressionStatement(parent) ||
    ts.isVoidExpression(parent) ||
    (isLogical(parent) && parent.right === outer(node) && isUnused(parent))
  );
}

export function enclosingCallable(node: ts.Node): Callable | undefined {
  return ts.findAncestor(node.parent, isCallable);
}

/** The function or class member that gives `this` its value here. */
export function thisOwner(node: ts.Node): Callable | ts.ClassElement | undefined {
  return ts.findAncestor(
    node.parent,
    (above): above is Callable | ts.ClassElement =>
      (isCallable(above) && !ts.isArrowFunction(above)) || ts.isClassElement(above),
  );
}

export function returnedValues(fn: Callable): ts.Expression[] {
  if (fn.body && !ts.isBlock(fn.body)) return [fn.body];
  const values: ts.Expression[] = [];
  walkOwn(fn, (node) => {
    if (ts.isReturnStatement(node) && node.expression) values.push(node.expression);
  });
  return values;
}

export function thisUses(fn: Callable): ts.Expression[] {
  const uses: ts.Expression[] = [];
  if (!ts.isArrowFunction(fn)) walkOwn(fn, (node) => void (isThis(node) && uses.push(node as ts.Expression)), true);
  return uses;
}

/** Whether a function reads arguments beyond its parameters. Counting them is not reading them. */
export function readsArguments(fn: Callable): boolean {
  let found = false;
  const look = (node: ts.Node): void => {
    if (!ts.isIdentifier(node) || node.text !== "arguments") return;
    found ||= !ts.isPropertyAccessExpression(node.parent);
  };
  if (!ts.isArrowFunction(fn)) walkOwn(fn, look, true);
  return found;
}

export function hasModifier(node: ts.Node, kind: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node) ?? []).some((modifier) => modifier.kind === kind);
}

export function isAsync(fn: Callable): boolean {
  return hasModifier(fn, ts.SyntaxKind.AsyncKeyword);
}

export function boundNames(name: ts.BindingName): ts.Identifier[] {
  if (ts.isIdentifier(name)) return [name];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? boundNames(element.name) : []));
}

/** What the code calls a function or a class: its own name, or that of the place where it is put. */
export function nameOf(node: ts.Node): string | undefined {
  if (ts.isConstructorDeclaration(node)) return nameOf(node.parent);
  const own = isCallable(node) || ts.isClassLike(node) ? node.name : undefined;
  if (own) return memberName(own);
  const { parent } = node;
  if (ts.isVariableDeclaration(parent) || ts.isPropertyAssignment(parent)) return memberName(parent.name);
  if (ts.isParenthesizedExpression(parent)) return nameOf(parent);
  if (!isAssignment(parent)) return undefined;
  const name = wordFor(parent.left);
  return name === "exports" ? nameOf(parent) : name;
}

/** The last word of `name`, `a.name` or `a.name[i]`. */
export function wordFor(node: ts.Expression): string | undefined {
  const value = inner(node);
  if (ts.isIdentifier(value)) return value.text;
  return isAccess(value) ? accessName(value)?.replace("#", "") : undefined;
}

export function isIdentifierName(text: string): boolean {
  return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(text);
}

/** Whether an identifier names a variable here, and not a property, a label or a declaration. */
export function isReference(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isExportSpecifier(parent))
    return (parent.propertyName ?? parent.name) === node && !parent.parent.parent.moduleSpecifier;
  if (ts.isLabeledStatement(parent) || ts.isBreakOrContinueStatement(parent)) return false;
  if ("tagName" in parent && parent.tagName === node) return /^[A-Z]/.test(node.text);
  return !("name" in parent && parent.name === node) && !("propertyName" in parent && parent.propertyName === node);
}

/** The innermost node that holds all of a span. */
export function nodeAt(node: ts.Node, { start = 0, length = 0 }: { start?: number; length?: number }): ts.Node {
  const child = node.forEachChild((part) =>
    start + length <= part.end && part.pos <= start && part.getStart() <= start ? part : undefined,
  );
  return child ? nodeAt(child, { start, length }) : node;
}

/** An error about a member points at its name. */
export function expressionAt(node: ts.Node): ts.Expression {
  return (
    ts.isPropertyAccessExpression(node.parent) && node.parent.name === node ? node.parent : node
  ) as ts.Expression;
}

export function lineOf(node: ts.Node): number {
  return node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
}

export function isArgument(node: ts.Node): boolean {
  const value = ts.isExpression(node) ? outer(node) : node;
  return isInvocation(value.parent) && value.parent.expression !== value;
}

/** The values of which an expression gives one. */
export function choicesIn(node: ts.Node): ts.Node[] {
  if (ts.isParenthesizedExpression(node)) return choicesIn(node.expression);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(choicesIn);
  return isLogical(node) ? [node.left, node.right].flatMap(choicesIn) : [node];
}

/** The array whose elements a loop variable, or the parameter of a callback to `map` and its kin, runs through. */
export function holderOf(node: ts.Node): ts.Expression | undefined {
  if (ts.isVariableDeclaration(node))
    return ts.isForOfStatement(node.parent.parent) ? node.parent.parent.expression : undefined;
  const call = ts.isParameter(node) ? node.parent.parent : undefined;
  if (
    !call ||
    !ts.isParameter(node) ||
    !ts.isCallExpression(call) ||
    !isAccess(call.expression) ||
    call.arguments[0] !== node.parent
  )
    return undefined;
  const [method, position] = [accessName(call.expression) ?? "", node.parent.parameters.indexOf(node)];
  const isElement = /^(forEach|map|flatMap|filter|find\w*|some|every)$/.test(method)
    ? position === 0
    : /^reduce/.test(method)
      ? position === 1
      : /^(sort|toSorted)$/.test(method);
  let holder = inner(call.expression.expression);
  while (
    ts.isCallExpression(holder) &&
    isAccess(holder.expression) &&
    /^(filter|slice|sort|reverse)$/.test(accessName(holder.expression) ?? "")
  )
    holder = inner(holder.expression.expression);
  return isElement ? holder : undefined;
}

/** The empty literal that `list.reduce(callback, [])` starts from. */
export function accumulatorOf(call: ts.Node): ts.Expression | undefined {
  if (!ts.isCallExpression(call) || !/^reduce(Right)?$/.test(wordFor(call.expression) ?? "")) return undefined;
  const [, start] = call.arguments;
  return call.arguments.length === 2 && isAccess(call.expression) && /^(\[\s*\]|\{\s*\})$/.test(start.getText())
    ? start
    : undefined;
}

export function camelCase(words: string): string {
  return words.replace(/[^\w$]+(.?)/g, (_, next: string) => next.toUpperCase());
}

/** Whether code goes on to rely on a value's type. An operator, a key and a template convert whatever they get. */
export function isRelied(value: ts.Expression): boolean {
  const node = outer(value);
  const { parent } = node;
  if (isTarget(node) || invocationOf(node) || dotted(node) === "arguments" || ts.isTemplateSpan(parent)) return false;
  if (ts.isBinaryExpression(parent)) return isAssignment(parent) || isLogical(parent);
  if (ts.isElementAccessExpression(parent)) return parent.expression === node;
  return !ts.isPrefixUnaryExpression(parent) && !ts.isForInStatement(parent);
}

/** The position of the first argument that a timer hands on to its callback. */
export function handedFrom({ expression }: Invocation): number {
  const name = ts.isIdentifier(expression) ? expression.text : "";
  return name === "setImmediate" ? 1 : /^set(Timeout|Interval)$/.test(name) ? 2 : Infinity;
}

/** Whether the code compares a value with exactly this one of the two absent values. */
export function asksFor(node: ts.Expression, absent: "null" | "undefined"): boolean {
  const { parent } = outer(node);
  const isStrict = ts.isBinaryExpression(parent) && /^[!=]==$/.test(operatorOf(parent));
  return isStrict && [parent.left, parent.right].some((side) => side.getText() === absent);
}

/** The `x` in `typeof x`, `x instanceof Y` or `Array.isArray(x)`. */
export function askedOf(node: ts.Node): ts.Expression | undefined {
  if (ts.isTypeOfExpression(node)) return node.expression;
  if (ts.isBinaryExpression(node) && operatorOf(node) === "instanceof") return node.left;
  return ts.isCallExpression(node) && /^is(Array|Buffer|View|String|Function)$/.test(wordFor(node.expression) ?? "")
    ? node.arguments[0]
    : undefined;
}

export function within(node: ts.Node, scope: ts.Node): boolean {
  return scope.pos <= node.pos && node.end <= scope.end;
}
