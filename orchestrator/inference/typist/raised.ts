/** Finds each `require` inside a top-level statement that could as well run just above it, as an import. */
import ts from "typescript";
import { exportsOf, type Exports } from "./modules";
import { lexesAlike, mayLoseExports } from "./onlookers";
import { declarationOf, isSeparable, requireCalls, takenBy } from "./requires";
import type { Source } from "./source";
import { dotted, isAccess, isAssignment, isCallable, isTarget, operatorOf, required } from "./syntax";

/** A top-level statement, or one declaration of a list, and all that it loads, in order. */
export interface Raisable {
  holder: ts.Statement | ts.VariableDeclaration;
  calls: ts.CallExpression[];
  /**
   * It is `module.exports = { a: require("a"), … }`, where Node stops looking for names at the first call.
   * To show it no more than it found, the object goes into a constant, and those names into hints.
   */
  isBarrel: boolean;
}

/** Bundlers find native add-ons by the text `require("bindings")(…)`. */
const SPELLED = /^(bindings|node-gyp-build)$/;
/** For fewer, a hint reads worse than their casts. */
const FEWEST_IN_BARREL = 3;
const known = new WeakMap<Exports, Raisable[]>();

export function raisableLoads(source: Source): Raisable[] {
  const found = known.get(exportsOf(source)) ?? findRaisable(source);
  known.set(exportsOf(source), found);
  return found;
}

function findRaisable(source: Source): Raisable[] {
  if (source.isEsModule || source.free.get("require")?.some(isTarget)) return [];
  const eager = requireCalls(source).filter(({ call }) => !ts.findAncestor(call, isCallable));
  const byHolder = new Map<Raisable["holder"], ts.CallExpression[]>();
  for (const { call } of eager) {
    const statement = ts.findAncestor(call, ({ parent }) => parent === source.tree) as ts.Statement;
    const list = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
    const holder = list.find(({ end }) => call.end <= end) ?? statement;
    byHolder.set(holder, [...(byHolder.get(holder) ?? []), call]);
  }
  const suits = (call: ts.CallExpression): boolean => {
    const declaration = declarationOf(call);
    // These have import forms of their own, and a reason if they did not get one.
    if (declaration?.initializer === call && ts.isIdentifier(declaration.name)) return false;
    if (declaration && takenBy(declaration).every(({ member }) => member !== undefined)) return false;
    // Several imports of one module would each need another name.
    const isOnly = eager.filter(({ specifier }) => specifier === required(call)).length === 1;
    return isOnly && /^require\((['"])[^'"]*\1\)$/.test(call.getText()) && !SPELLED.test(required(call) ?? "");
  };
  const exports = exportsOf(source);
  const isListed = exports.form === "replaced" && exports.hoisted && ts.isObjectLiteralExpression(exports.value);
  const found = [...byHolder].flatMap(([holder, calls]) => {
    if (!startsLine(source, holder) || !calls.every(suits) || firstLoads(source, holder).length < calls.length)
      return [];
    // The build drops white space before a comma, at which Node would have stopped looking.
    if (lexesAlike(holder.getText(), without(holder, calls).replace(/\s+,/g, ",")))
      return { holder, calls, isBarrel: false };
    const isBarrel = isListed && exports.statement === holder && calls.length >= FEWEST_IN_BARREL;
    return isBarrel ? { holder, calls, isBarrel } : [];
  });
  const all = found.flatMap(({ calls, isBarrel }) => (isBarrel ? [] : calls));
  // Node also follows a loaded module's variable from one statement to another.
  return !all.length || lexesAlike(source.tree.getText(), without(source.tree, all)) ? found : [];
}

/** Whether a line can go above it. */
function startsLine(source: Source, holder: Raisable["holder"]): boolean {
  if (!ts.isVariableDeclaration(holder)) return holder.pos === 0 || /\n\s*$/.test(gapBefore(source, holder));
  const list = holder.parent as ts.VariableDeclarationList;
  return list.declarations[0] === holder ? startsLine(source, list.parent as ts.Statement) : isSeparable(list);
}

function gapBefore({ text }: Source, node: ts.Node): string {
  return text.slice(node.pos, node.getStart());
}

/** A node's text with a name in place of each call. */
function without(node: ts.Node, calls: ts.CallExpression[]): string {
  const { text } = node.getSourceFile();
  const starts = [node.getStart(), ...calls.map(({ end }) => end)];
  return starts.map((start, at) => text.slice(start, calls[at]?.getStart() ?? node.end)).join("loaded");
}

/** The loads that are sure to run before anything else that a module could notice or change. */
function firstLoads(source: Source, holder: ts.Node): ts.Node[] {
  const loads: ts.Node[] = [];
  const mayRunInLoad = (use: ts.Expression): boolean =>
    isTarget(use) && ts.findAncestor(use, (above) => isCallable(above) || ts.isClassLike(above)) !== undefined;
  const isFixed = (name: ts.Identifier): boolean => {
    const variable = source.variable(name);
    const exists = variable
      ? variable.declarations.every((one) => ts.isFunctionDeclaration(one) || one.end <= name.pos)
      : /^(module|exports|__dirname|__filename)$/.test(name.text);
    return exists && !(variable?.references ?? source.free.get(name.text))?.some(mayRunInLoad);
  };
  const isOwnExports = (node: ts.Expression): boolean =>
    dotted(node) === "module.exports" &&
    !source.topLevel("module") &&
    !mayLoseExports(source) &&
    !source.free.get("module")?.some(({ parent }) => isAccess(parent) && mayRunInLoad(parent));
  const endsWith = (...parts: (ts.Node | undefined)[]): false => (parts.every((one) => one && passes(one)), false);

  /** Goes through a node in the order in which it runs, and stops at the first effect or branch. */
  const passes = (node: ts.Node): boolean => {
    if (required(node) !== undefined) return loads.push(node) > 0;
    if (ts.isIdentifier(node)) return isFixed(node);
    if (ts.isParenthesizedExpression(node)) return passes(node.expression);
    if (ts.isShorthandPropertyAssignment(node)) return node.name.text !== "__proto__" && passes(node.name);
    if (ts.isObjectLiteralElement(node) && node.name && ts.isComputedPropertyName(node.name)) return false;
    if (ts.isPropertyAssignment(node)) return passes(node.initializer);
    if (ts.isObjectLiteralExpression(node)) return node.properties.every(passes);
    if (ts.isArrayLiteralExpression(node)) return node.elements.every(passes);
    if (isAccess(node)) return passes(node.expression) && isOwnExports(node);
    if (ts.isCallOrNewExpression(node))
      return endsWith(node.expression, ...((!ts.isOptionalChain(node) && node.arguments) || []));
    if (isAssignment(node) && operatorOf(node) === "=") {
      const { left, right } = node;
      if (isAccess(left) && (ts.isPropertyAccessExpression(left) || ts.isStringLiteral(left.argumentExpression)))
        return endsWith(left.expression, right);
      return ts.isIdentifier(left) && endsWith(left, right);
    }
    if (ts.isBinaryExpression(node)) return endsWith((node as ts.BinaryExpression).left);
    if (ts.isVariableDeclaration(node)) return endsWith(node.initializer);
    if (ts.isClassLike(node)) return !ts.getDecorators(node) && endsWith(node.heritageClauses?.[0].types[0].expression);
    if (ts.isExpressionStatement(node) || ts.isSpreadAssignment(node) || ts.isSpreadElement(node))
      return endsWith(node.expression);
    return isCallable(node) || ts.isLiteralExpression(node) || /^(true|false|null)$/.test(node.getText());
  };
  passes(holder);
  return loads;
}
