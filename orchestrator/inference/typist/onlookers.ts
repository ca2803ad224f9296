/** Who could tell one module form from another: Node's search for export names, `eval`, a page, or a cycle. */
import ts from "typescript";
import type { Source, Variable } from "./source";
import {
  accessName,
  isAccess,
  isCallable,
  isIdentifierName,
  isReserved,
  memberName,
  outer,
  required,
  walk,
} from "./syntax";

interface Lexed {
  exports: string[];
  reexports: string[];
}

const lexer = require("cjs-module-lexer") as { parse(text: string): Lexed };
const COMMONJS = ["module", "exports", "require"];
/** A module cannot declare these, or the compiler keeps them for itself. */
const KEPT = /^(module|exports|require|__\w+|arguments|eval|await|undefined|globalThis|Object|Promise|Symbol)$/;

const lexings = new WeakMap<Source, Lexed>();

function lex(text: string): Lexed {
  try {
    return lexer.parse(text);
  } catch {
    return { exports: [], reexports: [] };
  }
}

/** What an ES module can import by name. Node finds that in the text, without running it. */
export function lexed(source: Source): Lexed {
  const found = lexings.get(source) ?? lex(source.text);
  lexings.set(source, found);
  return found;
}

/** Whether Node finds the same names and re-exports in two texts. */
export function lexesAlike(one: string, other: string): boolean {
  return JSON.stringify(lex(one)) === JSON.stringify(lex(other));
}

/** The code in a string can use any of the file's names, and any global. */
export function hasEval(source: Source): boolean {
  return source.free.has("eval");
}

/** Whether code that is out of sight could put another object in `module.exports`. */
export function mayLoseExports(source: Source): boolean {
  const isLook = ({ parent }: ts.Node): boolean =>
    ts.isTypeOfExpression(parent) ||
    (ts.isBinaryExpression(parent) && /^([=!]==?|&&)$/.test(parent.operatorToken.getText()));
  const isNamed = (use: ts.Node): boolean => isAccess(use.parent) && accessName(use.parent) !== undefined;
  return hasEval(source) || (source.free.get("module") ?? []).map(outer).some((use) => !isLook(use) && !isNamed(use));
}

/** Whether the migrated file may declare this name at its top level. */
export function isFresh(source: Source, name: string): boolean {
  return !hasEval(source) && isIdentifierName(name) && !isReserved(name) && !KEPT.test(name) && source.isUnused(name);
}

function isCalledAtOnce(fn: ts.Expression): boolean {
  const { parent } = outer(fn);
  const callee = isAccess(parent) && /\.(call|apply)$/.test(parent.getText()) ? parent : outer(fn);
  return ts.isCallExpression(callee.parent) && callee.parent.expression === callee;
}

function maySkip(node: ts.Node): boolean {
  if (isCallable(node)) return !ts.isExpression(node) || !isCalledAtOnce(node);
  if (ts.isBinaryExpression(node)) return /^(&&|\|\||\?\?)$/.test(node.operatorToken.getText());
  const isPlain = ts.isExpressionStatement(node) || ts.isVariableStatement(node) || ts.isBlock(node);
  return ts.isConditionalExpression(node) || ts.isClassLike(node) || (ts.isStatement(node) && !isPlain);
}

/** Whether the file could run in a page, where there is no `module` and no `exports`. */
export function mayBeScript(source: Source): boolean {
  const uses = COMMONJS.flatMap((name) => source.free.get(name) ?? []);
  const isTest = (use: ts.Expression): boolean => ts.isTypeOfExpression(outer(use).parent);
  const isTested = uses.some(isTest);
  const isSure = (use: ts.Expression): boolean =>
    !isTest(use) && !ts.findAncestor(use, (above) => maySkip(above) || (isTested && isCallable(above)));
  return !uses.some(isSure);
}

/**
 * Whether a `var` may be read before its line has run. It is undefined then, where an import throws.
 * In a cycle, another module may call any function that the earlier lines mention.
 */
export function mayBeReadEarly(source: Source, variable: Variable, inCycle: boolean): boolean {
  const [declaration] = variable.declarations;
  if (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) return false;
  const throwsAnyway = (use: ts.Expression): boolean => {
    const { parent } = outer(use);
    const needsValue = isAccess(parent) || ts.isCallExpression(parent) || ts.isNewExpression(parent);
    return needsValue && parent.expression === outer(use) && !ts.isOptionalChain(parent);
  };
  const reads = new Set<ts.Node>(variable.references.filter((use) => !throwsAnyway(use)));
  if (!reads.size) return false;
  const running = new Set<ts.Node>();
  const visit = (node: ts.Node): void => {
    const calls = (ts.isCallExpression(node) || ts.isNewExpression(node)) && required(node) === undefined;
    if (calls || inCycle) running.add(node);
    else if (!isCallable(node)) node.forEachChild(visit);
  };
  const lines = source.tree.statements.flatMap((line): readonly ts.Node[] =>
    ts.isVariableStatement(line) ? line.declarationList.declarations : [line],
  );
  for (const line of lines) if (line.end <= declaration.pos && !isCallable(line)) visit(line);
  let found = false;
  for (const root of running)
    walk(root, (node) => {
      found ||= reads.has(node);
      for (const one of source.variable(node)?.declarations ?? []) running.add(one);
    });
  return found;
}

/**
 * In `module.exports = { a: a , b: b }`, Node stops looking for names at the white space before the comma, which the
 * build drops. This is the value at which it would then go on.
 */
export function valuePastLexed(source: Source, literal: ts.Expression): ts.Expression | undefined {
  const properties = ts.isObjectLiteralExpression(literal) ? literal.properties : [];
  const at = properties.findIndex(({ name }) => !lexed(source).exports.includes((name && memberName(name)) ?? ""));
  const [last, next] = [properties[at - 1], properties[at]];
  const isWord = (node: ts.Node | undefined, whole: RegExp): node is ts.PropertyAssignment =>
    node !== undefined && ts.isPropertyAssignment(node) && whole.test(node.initializer.getText());
  return isWord(last, /^[\w$]+$/) && source.text[last.end] !== "," && isWord(next, /^[a-z_$]/i)
    ? next.initializer
    : undefined;
}

/** The keys that Node finds in `module.exports = { … }` only because their values start with a word. */
export function fragileKeys(source: Source, literal: ts.Node, isCast: (node: ts.Node) => boolean): string[] {
  const properties = ts.isObjectLiteralExpression(literal) ? literal.properties.filter(ts.isPropertyAssignment) : [];
  const gainsBracket = (value: ts.Expression): boolean =>
    ts.isArrowFunction(value)
      ? value.parameters[0]?.getStart() === value.getStart() || isCast(value)
      : isCast(value) && (ts.isBinaryExpression(value) || ts.isConditionalExpression(value));
  return properties
    .filter(({ initializer }) => gainsBracket(initializer))
    .map(({ name }) => (ts.isIdentifier(name) || ts.isStringLiteral(name) ? name.text : ""))
    .filter((key) => lexed(source).exports.includes(key));
}
