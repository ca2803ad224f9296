// Finds all that could act differently in strict and in sloppy code. What it does not find is proven not to matter.

import ts from "typescript";
import { MODULE_VARIABLES, type Names } from "./names";
import {
  enclosingFunction,
  findCode,
  inner,
  isFunction,
  isUseStrict,
  isWritten,
  keyOf,
  member,
  outer,
  prologue,
  quote,
  receiverOf,
  walkCode,
} from "./syntax";
import { Writes } from "./writes";

const K = ts.SyntaxKind;

type Reliance = [node: ts.Node, how: string];

export function isStrict({ statements }: ts.SourceFile | ts.Block): boolean {
  return prologue(statements).some(isUseStrict);
}

/** Whether code is strict whatever its file is. */
function isAlwaysStrict(node: ts.Node): boolean {
  return !!ts.findAncestor(
    node,
    (it) => ts.isClassLike(it) || (isFunction(it) && ts.isBlock(it.body) && isStrict(it.body)),
  );
}

function* variables(names: Names): Iterable<Reliance> {
  const uses = findCode(names.file, ts.isIdentifier).filter((it) => !isAlwaysStrict(it));
  for (const use of uses.filter(isWritten)) {
    const declaration = names.bindingOf(use)?.declarations[0];
    if (declaration && ts.isFunctionExpression(declaration))
      yield [use, `it assigns to a function's own name, ${quote(use)}`];
    if (!declaration && !MODULE_VARIABLES.includes(use.text))
      yield [use, `it assigns to ${quote(use)}, which is not declared`];
  }
  for (const declaration of findCode(names.file, ts.isFunctionDeclaration)) {
    const { name, parent } = declaration;
    const scope = enclosingFunction(declaration) ?? names.file;
    if (!name || parent === scope || (parent.parent === scope && isFunction(scope)) || isAlwaysStrict(parent)) continue;
    const block = ts.isCaseOrDefaultClause(parent) ? parent.parent : ts.isBlock(parent) ? parent : declaration;
    const within = (node: ts.Node, { pos, end }: ts.Node) => node.pos >= pos && node.end <= end;
    const outside = [
      ...(names.free.get(name.text) ?? []),
      ...(names.lookUp(name.text, block.parent)?.references ?? []),
    ];
    const use = outside.find((it) => within(it, scope) && !within(it, block));
    if (use) yield [use, `it uses the function ${quote(name)} outside the block that declares it`];
  }
}

function numberIn(expression: ts.Node | undefined, names: Names): number | undefined {
  const node = expression && inner(expression);
  if (!node || ts.isNumericLiteral(node)) return node && Number(node.text);
  // A counter that only goes up is never less than it starts.
  const binding = names.bindingOf(node);
  const [counter] = binding?.declarations ?? [];
  const rises = ({ parent }: ts.Node) => /^\+\+|\+\+$|\+= *\d+$/.test(parent.getText());
  if (!counter || !ts.isVariableDeclaration(counter) || !binding?.references.filter(isWritten).every(rises))
    return undefined;
  return counter.initializer && ts.isNumericLiteral(counter.initializer) ? Number(counter.initializer.text) : undefined;
}

/** Whether a use of `arguments` can reach the element at an index. */
function reaches(use: ts.Node, index: number, names: Names): boolean {
  const { parent } = use;
  if (ts.isPropertyAccessExpression(parent)) return false;
  if (ts.isElementAccessExpression(parent) && parent.expression === use) {
    const first = numberIn(parent.argumentExpression, names) ?? 0;
    return ts.isNumericLiteral(parent.argumentExpression) ? index === first : index >= first;
  }
  const slices = ts.isCallExpression(parent) && /slice(\.call)?$/i.test(parent.expression.getText());
  return index >= ((slices && numberIn(parent.arguments[1], names)) || 0);
}

function mayFollow(later: ts.Node, write: ts.Node): boolean {
  const loop = ts.findAncestor(write, (it) => (ts.isFunctionLike(it) ? "quit" : ts.isIterationStatement(it, false)));
  if (enclosingFunction(later) !== enclosingFunction(write)) return true;
  return later.pos >= (loop?.pos ?? outer(write).parent.end);
}

function isReader(call: ts.CallExpression, list: ts.Node): boolean {
  const callee = call.expression.getText();
  return /\.apply$/.test(callee)
    ? call.arguments[1] === list
    : /(slice|join|indexOf)\.call$|^Array\.from$/.test(callee);
}

function* aliasedArguments(names: Names): Iterable<Reliance> {
  for (const use of names.free.get("arguments") ?? []) {
    const owner = receiverOf(use);
    if (!owner || !isFunction(owner) || isAlwaysStrict(use)) continue;
    if (owner.parameters.some((it) => it.initializer || it.dotDotDotToken || !ts.isIdentifier(it.name))) continue;
    const isCopied = ts.isSpreadElement(use.parent) || (ts.isCallExpression(use.parent) && isReader(use.parent, use));
    // Code that gets the object itself may write to it, at once or later.
    const mutates =
      !isCopied && !ts.isPropertyAccessExpression(use.parent) && !ts.isElementAccessExpression(use.parent);
    const writes = mutates || (ts.isElementAccessExpression(use.parent) && isWritten(use.parent));
    for (const [index, { name }] of owner.parameters.entries()) {
      if (!reaches(use, index, names)) continue;
      const references = names.bindingOf(name)?.references ?? [];
      if (references.some((it) => isWritten(it) && (mutates || mayFollow(use, it)))) {
        yield [use, `\`arguments\` follows the reassigned parameter ${quote(name)}`];
      } else if (writes && references.some((it) => mayFollow(it, mutates ? use : use.parent))) {
        yield [use, `writing to \`arguments\` changes the parameter ${quote(name)}`];
      }
    }
  }
}

/** The expressions that stand for a function: itself, and the uses of its name. */
function mentionsOf(owner: ts.Node, names: Names): ts.Node[] {
  const holder = outer(owner).parent;
  const isHeld = ts.isVariableDeclaration(holder) && ts.isIdentifier(holder.name);
  const declared = [ts.isFunctionLike(owner) && owner.name, isHeld && holder.name];
  const uses = declared.flatMap((name) => (name && ts.isIdentifier(name) && names.bindingOf(name)?.references) || []);
  return isHeld || ts.isFunctionDeclaration(owner) ? uses : [owner, ...uses];
}

/** Whether this mention of a function can only call it with an object, and hands it to nobody. */
function givesObject(mention: ts.Node, names: Names): boolean {
  const callee = outer(mention);
  const { parent } = callee;
  if (ts.isNewExpression(parent)) return parent.expression === callee;
  if (!/^(call|apply|bind)$/.test(member(parent)?.key ?? "")) return false;
  const call = outer(parent).parent;
  const given = ts.isCallExpression(call) && call.expression === outer(parent) && call.arguments[0];
  if (!given) return false;
  const value = inner(given);
  // At the top of a CommonJS file, `this` is `exports`.
  const isExports = (value.kind === K.ThisKeyword && !receiverOf(value)) || names.isFree(value, "module");
  return isExports || ts.isObjectLiteralExpression(value) || ts.isNewExpression(value);
}

/** Whether a function starts with `if (!(this instanceof F)) return …`, after which `this` is an object. */
function guardOf(owner: ts.Node): ts.IfStatement | undefined {
  const first = isFunction(owner) && ts.isBlock(owner.body) ? owner.body.statements[0] : undefined;
  if (!first || !ts.isIfStatement(first) || first.elseStatement) return undefined;
  const then = ts.isBlock(first.thenStatement) ? first.thenStatement.statements.at(-1) : first.thenStatement;
  const leaves = !!then && (ts.isReturnStatement(then) || ts.isThrowStatement(then));
  const name = /^!\s*\(\s*this\s+instanceof\s+([\w$]+)\s*\)$/.exec(first.expression.getText())?.[1];
  return leaves && name !== undefined && name === keyOf((owner as ts.FunctionDeclaration).name) ? first : undefined;
}

function* receivers(names: Names): Iterable<Reliance> {
  const seen = new Set<ts.Node>();
  for (const use of findCode(names.file, (it): it is ts.Node => it.kind === K.ThisKeyword)) {
    const owner = receiverOf(use);
    if (!owner || seen.has(owner) || isAlwaysStrict(owner)) continue;
    const guard = guardOf(owner);
    if (guard && use.pos >= guard.pos && (use.end <= guard.expression.end || use.pos >= guard.end)) continue;
    seen.add(owner);
    const isPlain = ts.isFunctionDeclaration(owner) || ts.isFunctionExpression(owner);
    if (!isPlain || !mentionsOf(owner, names).every((it) => givesObject(it, names)))
      yield [use, "`this` is the global object in a plain call of this function, and an object in any other"];
  }
}

function forbidden(node: ts.Node, names: Names): string | undefined {
  if (ts.isWithStatement(node)) return "it has a `with` statement";
  if (ts.isNumericLiteral(node) && /^0\d/.test(node.getText())) return `it has the legacy literal ${quote(node)}`;
  if (ts.isDeleteExpression(node) && ts.isIdentifier(inner(node.expression))) return "it deletes a variable";
  if (ts.isCallExpression(node) && names.isFree(node.expression, "eval"))
    return "`eval` runs its code in the file's mode";
  const access = ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node) ? member(node) : undefined;
  if (!access) return undefined;
  const isOurs = names
    .bindingOf(access.owner)
    ?.declarations.some((it) => !ts.isParameter(it) && !ts.isBindingElement(it));
  const looksUp = access.key === "callee" ? names.isFree(access.owner, "arguments") : access.key === "caller";
  return looksUp || (access.key === "arguments" && isOurs) ? `it uses ${quote(node)}` : undefined;
}

/** What strict code does differently whoever calls it. */
export function certainReliance(names: Names): Reliance[] {
  const found = [...variables(names), ...aliasedArguments(names)];
  walkCode(names.file, (node) => {
    const how = forbidden(node, names);
    if (how && !isAlwaysStrict(node)) found.push([node, how]);
  });
  return found;
}

/** A file's own `"use strict"` is left out of account, so this serves for a change in either direction. */
export function sloppyReliance(names: Names): Reliance[] {
  const found = [...receivers(names), ...certainReliance(names)];
  for (const write of new Writes(names).doubtful()) {
    if (!isAlwaysStrict(write)) found.push([write, `only strict code throws if the write to ${quote(write)} fails`]);
  }
  return [...new Map(found)].sort(([a], [b]) => a.pos - b.pos);
}
