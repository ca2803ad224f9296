/** What the form of a value tells of whether the compiler can infer its type. */
import ts from "typescript";
import { type Source } from "../source";
import {
  dotted,
  enclosingCallable,
  inner,
  invocationOf,
  isAccess,
  isArgument,
  isAssignment,
  isCallTo,
  isCallable,
  isThis,
  nameOf,
  outer,
  type Callable,
} from "../syntax";
import { Values, kindOf } from "./values";

/** A callback, or a function that is assigned to something typed. The compiler will say if it needs annotations. */
export function mayBeTypedByContext(fn: Callable): boolean {
  if (isInDocumented(fn) && !fn.parameters.some(ts.getJSDocType)) return true;
  if (!ts.isExpression(fn)) return ts.isObjectLiteralExpression(fn.parent) && isArgument(fn.parent);
  const { parent } = outer(fn);
  if (ts.isJsxExpression(parent)) return true;
  if (ts.isPropertyAssignment(parent)) return isArgument(parent.parent);
  // `module.exports` is `any`.
  return isArgument(fn) || (isAssignment(parent) && !/^module\.exports(\.[^.]+)?$/.test(dotted(parent.left) ?? ""));
}

/** Whether a value, or a literal that holds it, has a `@type` or is the result that a `@returns` describes. */
function isInDocumented(node: ts.Node): boolean {
  const { parent } = node;
  const isPart =
    ts.isObjectLiteralExpression(parent) ||
    ts.isArrayLiteralExpression(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isParenthesizedExpression(parent) ||
    ts.isConditionalExpression(parent);
  if (ts.isReturnStatement(parent) || (ts.isArrowFunction(parent) && parent.body === node)) {
    const fn = enclosingCallable(node);
    const result = fn && ts.getJSDocReturnType(fn)?.getText();
    if (!fn || ts.getJSDocTags(node).length) return false;
    return result ? !/^(\*|any|object|function)$/i.test(result) : isInDocumented(fn);
  }
  if (isAssignment(parent) && ts.isObjectLiteralExpression(node) && dotted(parent.left) === "module.exports")
    return ts.getJSDocTypeTag(parent) !== undefined;
  if (!isPart && !ts.isVariableDeclaration(parent)) return false;
  return ts.getJSDocTypeTag(parent) !== undefined || (isPart && isInDocumented(parent));
}

/** The literal in `this.name = { … }`, frozen or not, if JSDoc types its parts. No shape could say that as well. */
export function documentedLiteral(given: ts.Expression): ts.Expression | undefined {
  const value = isCallTo(given, "Object.freeze") ? given.arguments[0] : given;
  const { parent } = given;
  const isField =
    isAssignment(parent) &&
    isAccess(parent.left) &&
    isThis(parent.left.expression) &&
    ts.isConstructorDeclaration(parent.parent.parent.parent ?? parent);
  return isField && value && ts.isObjectLiteralExpression(value) && /@type\s*\{/.test(value.getText())
    ? value
    : undefined;
}

export function isScalar(node: ts.Expression): boolean {
  return (
    ts.isLiteralExpression(node) || node.kind === ts.SyntaxKind.TrueKeyword || node.kind === ts.SyntaxKind.FalseKeyword
  );
}

export function isEmptyContainer(node: ts.Expression): boolean {
  if (!ts.isNewExpression(node)) return false;
  const name = dotted(node.expression) ?? "";
  return name === "Array"
    ? (node.arguments?.length ?? 0) <= 1
    : /^(Weak)?(Map|Set)$/.test(name) && !node.arguments?.length;
}

/** A value from which the compiler can infer nothing about what the variable will hold. */
export function isEmptyValue(node: ts.Expression): boolean {
  if (ts.isConditionalExpression(node))
    return isEmptyValue(inner(node.whenTrue)) && isEmptyValue(inner(node.whenFalse));
  if (ts.isObjectLiteralExpression(node))
    return node.properties.every((property) => property.name?.getText() === "__proto__");
  if (ts.isArrayLiteralExpression(node)) return !node.elements.length;
  return (
    node.kind === ts.SyntaxKind.NullKeyword ||
    dotted(node) === "undefined" ||
    ts.isVoidExpression(node) ||
    isCallTo(node, "Object.create") ||
    isEmptyContainer(node)
  );
}

/** The lists that a function returns, if they are pairs or triples of different things. */
export function tuplesOf(fn: Callable, returned: ts.Expression[], values: Values): ts.Expression[] {
  const lists = returned.filter(ts.isArrayLiteralExpression);
  const isTuple = ({ elements }: ts.ArrayLiteralExpression): boolean => {
    const sorts = elements.map((element) => values.of(element).map(kindOf).join()).filter(Boolean);
    const isMixed = new Set(sorts).size > 1 || /^use[A-Z]/.test(nameOf(fn) ?? "");
    const isFlat = !elements.some(
      (one) => ts.isSpreadElement(one) || ts.isArrayLiteralExpression(one) || ts.isObjectLiteralExpression(one),
    );
    return (
      isMixed && isFlat && elements.length === lists[0].elements.length && elements.length > 1 && elements.length < 5
    );
  };
  return lists.length === returned.length &&
    lists.every(isTuple) &&
    (/^use[A-Z]/.test(nameOf(fn) ?? "") || lists.every((list) => values.isTakenApart(list)))
    ? lists
    : [];
}

/** A setter without a type takes its getter's, which says more than a guess does. */
export function hasGetter(fn: Callable): boolean {
  const siblings: readonly ts.Node[] = "members" in fn.parent ? (fn.parent as ts.ClassLikeDeclaration).members : [];
  return (
    ts.isSetAccessor(fn) && siblings.some((one) => ts.isGetAccessor(one) && one.name.getText() === fn.name.getText())
  );
}

/** Whether a function is not meant for others: its name says so, or only its own file calls it. */
export function isPrivate(source: Source, fn: ts.Node): boolean {
  const declaration = ts.isVariableDeclaration(fn.parent) ? fn.parent : fn;
  const name =
    ts.isVariableDeclaration(declaration) || ts.isFunctionDeclaration(declaration) ? declaration.name : undefined;
  const isExported = ts.getCombinedModifierFlags(declaration as ts.Declaration) & ts.ModifierFlags.Export;
  const isLocal = name && !isExported && source.variable(name)?.references.every(invocationOf);
  return isLocal || /^[_#]/.test(nameOf(fn) ?? "");
}

/** A promise whose executor has no use for `resolve`. */
export function onlyRejects({ expression, arguments: given }: ts.NewExpression, source: Source): boolean {
  const [resolve, reject] =
    dotted(expression) === "Promise" && given?.[0] && isCallable(given[0]) ? given[0].parameters : [];
  return reject !== undefined && source.variable(resolve.name)?.references.length === 0;
}
