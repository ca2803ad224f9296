// Arrows for `const self = this`, and rest and default parameters. Neither adds or removes a function.

import ts from "typescript";
import type { Names } from "../names";
import { identifier, type Shape, shape } from "../shape";
import { isStrict } from "../sloppy";
import {
  dotted,
  enclosingFunction,
  findCode,
  type FunctionWithBody,
  inner,
  isAssignment,
  isFunction,
  isWritten,
  member,
  outer,
  receiverOf,
} from "../syntax";
import { type Change, contains, isCallee, requireEqual, shapeOf } from "./change";

const K = ts.SyntaxKind;

/** What stands for each node in the later text. With null, nothing does. */
type Replacements = Map<ts.Node, ((part: Shape) => Shape) | null>;

function pairs(change: Change): [FunctionWithBody, FunctionWithBody][] {
  const [old, now] = [change.before, change.after].map(({ file }) => findCode(file, isFunction));
  return old.length === now.length ? old.map((it, i) => [it, now[i]]) : [];
}

function replaced(part: Shape, replacements: Replacements): Shape {
  const children = part.children.filter((it) => replacements.get(it.node) !== null);
  const whole = { ...part, children: children.map((it) => replaced(it, replacements)) };
  return (part.label !== "nothing" && replacements.get(part.node)?.(whole)) || whole;
}

function own(names: Names, owner: ts.Node): ts.Identifier[] {
  return (names.free.get("arguments") ?? []).filter((it) => receiverOf(it) === owner);
}

function usesThis(owner: ts.Node): boolean {
  const isOwn = (it: ts.Node): it is ts.Node =>
    (it.kind === K.ThisKeyword || ts.isMetaProperty(it)) && receiverOf(it) === owner;
  return findCode(owner, isOwn).length > 0;
}

/** The call `function () {}.bind(this)`. */
function bindingCall(fn: ts.Node): ts.CallExpression | undefined {
  const access = outer(fn).parent;
  const call = member(access)?.key === "bind" && isCallee(access) ? (access.parent as ts.CallExpression) : undefined;
  return call?.arguments.length === 1 && call.arguments[0].kind === K.ThisKeyword ? call : undefined;
}

export function judgeArrows(change: Change): void {
  const { before, after } = change;
  const replacements: Replacements = new Map();
  const arrows = new Set<ts.Node>();
  for (const [old, now] of pairs(change)) {
    if (!ts.isFunctionExpression(old) || !ts.isArrowFunction(now)) continue;
    const bound = bindingCall(old);
    const isArgument = ts.isCallOrNewExpression(old.parent) && old.parent.expression !== old;
    const isNamed = old.name && before.bindingOf(old.name)?.references.length;
    if (own(before, old).length || old.asteriskToken || isNamed || !(bound || (isArgument && !usesThis(old))))
      change.reject("this function stays, since an arrow could not do all that it does", old);
    if (old.name) change.observe(`the callback \`${old.name.text}\` has no name now`, old);
    arrows.add(old);
    replacements.set(old, (part) => ({ ...part, label: K[K.ArrowFunction] }));
    if (old.name) replacements.set(old.name, null);
    if (bound) replacements.set(bound, ({ children }) => children[0].children[0]);
  }
  const isAlias = (it: ts.Node): it is ts.VariableDeclaration =>
    ts.isVariableDeclaration(it) && it.initializer?.kind === K.ThisKeyword && ts.isIdentifier(it.name);
  const left = new Set(findCode(after.file, isAlias).map(enclosingFunction));
  const heirs = new Map(pairs(change));
  for (const alias of findCode(before.file, isAlias)) {
    const owner = enclosingFunction(alias);
    if (!owner || left.has(heirs.get(owner))) continue;
    const isConstant =
      alias.parent.flags & ts.NodeFlags.Const && (alias.parent as ts.VariableDeclarationList).declarations.length === 1;
    replacements.set(alias.parent.parent, null);
    for (const use of before.bindingOf(alias.name)?.references ?? []) {
      const between = ts.findAncestor(
        use,
        (it) => (isFunction(it) && !ts.isArrowFunction(it) && !arrows.has(it)) || ts.isClassElement(it),
      );
      if (!isConstant || before.hasEval || (between && between !== owner && contains(owner, between)))
        change.reject(`\`${alias.name.getText()}\` stays, since \`this\` is something else where it is used`, alias);
      replacements.set(use, ({ label, node }) =>
        label.startsWith("key ") ? shape(label, node) : shape(K[K.ThisKeyword], node),
      );
    }
  }
  const bare = (part: Shape): Shape => ({
    ...part,
    children: part.children.filter(({ node }) => node.kind !== K.EqualsGreaterThanToken).map(bare),
  });
  requireEqual(change, bare(replaced(shapeOf(before.file), replacements)), bare(shapeOf(after.file)));
}

/** The call that copies `arguments` from an index on. */
function copyOf(use: ts.Node, from: number, names: Names): ts.Node | undefined {
  const call = use.parent;
  if (!ts.isCallExpression(call) || call.arguments[0] !== use || call.arguments.length > 2) return undefined;
  if ((call.arguments[1]?.getText() ?? "0") !== String(from)) return undefined;
  if (dotted(call.expression) === "Array.from") return call.arguments.length === 1 ? call : undefined;
  const access = member(call.expression);
  const binding = access && names.bindingOf(access.owner);
  const [declared] = binding && !binding.references.some(isWritten) ? binding.declarations : [];
  const method = declared && ts.isVariableDeclaration(declared) ? declared.initializer : access?.owner;
  return access?.key === "call" && /^(Array\.prototype|\[\])\.slice$/.test(method?.getText() ?? "") ? call : undefined;
}

function isRead(use: ts.Node): boolean {
  const { parent } = use;
  if (ts.isSpreadElement(parent)) return true;
  if (ts.isCallExpression(parent)) return member(parent.expression)?.key === "apply" && parent.arguments[1] === use;
  const isPart = ts.isElementAccessExpression(parent)
    ? parent.expression === use && !member(parent)
    : member(parent)?.key === "length";
  return isPart && !isWritten(parent) && !isCallee(parent);
}

/** `a.b.apply(a, list)`, which is `a.b(...list)`. */
function isForwarding(node: ts.Node): boolean {
  if (!ts.isCallExpression(node) || node.arguments.length !== 2 || member(node.expression)?.key !== "apply")
    return false;
  const [method, [given]] = [member(node.expression)?.owner as ts.Node, node.arguments];
  const isAccess = ts.isPropertyAccessExpression(method) || ts.isElementAccessExpression(method);
  return (
    isAccess &&
    (ts.isIdentifier(given) || given.kind === K.ThisKeyword) &&
    method.expression.getText() === given.getText()
  );
}

function restObstacle(
  names: Names,
  old: FunctionWithBody,
  rest: string,
  replacements: Replacements,
): string | undefined {
  const uses = own(names, old);
  const copy = uses.length === 1 ? copyOf(uses[0], old.parameters.length, names) : undefined;
  const isOnce = copy && ts.findAncestor(copy, (it) => isFunction(it) || ts.isIterationStatement(it, false)) === old;
  if (!isOnce && (old.parameters.length || !uses.every(isRead)))
    return "it uses `arguments` as more than a list of the rest";
  const holder = copy?.parent;
  const isHeld = holder && ts.isVariableDeclaration(holder) && holder.name.getText() === rest;
  const statement = isHeld ? holder.parent.parent : undefined;
  const namesakes = findCode(old, ts.isIdentifier).filter((it) => it.text === rest);
  if (
    isHeld &&
    (statement?.parent !== old.body ||
      (holder.parent as ts.VariableDeclarationList).declarations.length > 1 ||
      namesakes[0] !== holder.name)
  )
    return `\`${rest}\` is not set once and at once`;
  if (!isHeld && namesakes.length) return `the name \`${rest}\` is taken`;
  const call = (copy ?? uses[0] ?? old).parent;
  if (uses.length === 1 && isForwarding(call)) {
    const spread = shape(K[K.SpreadElement], call, [identifier(rest, call)]);
    replacements.set(call, (part) => ({ ...part, children: [part.children[0].children[0], spread] }));
  }
  if (statement) replacements.set(statement, null);
  else for (const node of copy ? [copy] : uses) replacements.set(node, () => identifier(rest, node));
  return undefined;
}

function isConstant(node: ts.Node): boolean {
  if (ts.isObjectLiteralExpression(node)) return !node.properties.length;
  if (ts.isArrayLiteralExpression(node)) return !node.elements.length;
  if (ts.isPrefixUnaryExpression(node)) return ts.isNumericLiteral(node.operand);
  return ts.isLiteralExpression(node) || [K.TrueKeyword, K.FalseKeyword, K.NullKeyword].includes(node.kind);
}

/** `if (a === undefined) a = 1` gives `a` and `1`. */
function defaultIn(statement: ts.Statement): [string, ts.Expression] | undefined {
  if (!ts.isIfStatement(statement) || statement.elseStatement) return undefined;
  const [only, ...more] = ts.isBlock(statement.thenStatement)
    ? statement.thenStatement.statements
    : [statement.thenStatement];
  const set = only && !more.length && ts.isExpressionStatement(only) ? inner(only.expression) : undefined;
  if (!set || !isAssignment(set) || !isConstant(set.right)) return undefined;
  const [name, test] = [set.left.getText(), statement.expression.getText().replace(/\s+/g, "").replaceAll('"', "'")];
  return [`${name}===undefined`, `typeof${name}==='undefined'`].includes(test) ? [name, set.right] : undefined;
}

export function judgeParameters(change: Change): void {
  const { before, after } = change;
  const replacements: Replacements = new Map();
  const added = new Set<ts.Node>();
  for (const [old, now] of pairs(change)) {
    const rest = now.parameters.length > old.parameters.length ? now.parameters.at(-1) : undefined;
    const defaults = now.parameters.filter((it, i) => it.initializer && !old.parameters[i]?.initializer);
    if ((!rest && !defaults.length) || !ts.isBlock(old.body)) continue;
    const refuse = (why: string) => change.reject(`the parameters of this function stay, since ${why}`, old);
    if (isStrict(old.body) || before.hasEval) refuse("it has a directive, or the file calls `eval`");
    if (rest?.dotDotDotToken) {
      added.add(rest);
      const why = restObstacle(before, old, rest.name.getText(), replacements);
      if (why) refuse(why);
    }
    if (!defaults.length) continue;
    const uses = ts.isFunctionDeclaration(old) && old.name ? before.bindingOf(old.name)?.references : undefined;
    if (own(before, old).length) refuse("it uses `arguments`");
    else if (!ts.isClassLike(old.parent) && !uses?.every(isCallee))
      refuse("whoever is given it could read its `length`");
    change.observe("a default parameter lowers this function's `length`", old);
    for (const statement of old.body.statements.slice(0, defaults.length)) {
      const [name, value] = defaultIn(statement) ?? [];
      const parameter = defaults.find((it) => it.name.getText() === name);
      if (!parameter?.initializer || parameter.initializer.getText() !== value?.getText()) continue;
      replacements.set(statement, null);
      added.add(parameter.initializer);
    }
  }
  for (const statement of before.file.statements) {
    const name = /^const (\w+) = (Array\.prototype|\[\])\.slice;?$/.exec(statement.getText())?.[1];
    if (name && after.isUnused(name)) replacements.set(statement, null);
  }
  requireEqual(change, replaced(shapeOf(before.file), replacements), shapeOf(after.file, ...added));
}
