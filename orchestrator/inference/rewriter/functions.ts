/** Writes arrows in place of `const self = this`, and rest and default parameters. */
import ts from "typescript";
import { functionAround, isCalled, isPlainAssignment, receiver, type Source, within } from "./source";

const K = ts.SyntaxKind;

function usesOwn(fn: ts.Node, test: (node: ts.Node) => boolean): boolean {
  const visit = (node: ts.Node): boolean => (test(node) && receiver(node) === fn) || !!ts.forEachChild(node, visit);
  return visit(fn);
}

function canBeArrow(source: Source, fn: ts.Node): fn is ts.FunctionExpression {
  if (!ts.isFunctionExpression(fn) || fn.asteriskToken || (fn.name && source.variableOf(fn.name)?.uses.length))
    return false;
  return !usesOwn(fn, (it) => ts.isMetaProperty(it) || source.isGlobal(it, "arguments"));
}

function writeArrow(source: Source, fn: ts.FunctionExpression): void {
  source.edit(fn.getStart(), fn.parameters.pos, (fn.modifiers ? "async " : "") + source.opening(fn));
  const close = source.text.lastIndexOf(")", fn.body.pos);
  const result = source.written.slice(close, source.withTypes(fn).type?.end ?? close + 1);
  source.edit(close, fn.body.getStart(), `${result} => `);
  const [own, next] = source.withTypes(fn).parameters;
  if (own?.name.getText() === "this") source.edit(own.getStart(), next?.getStart() ?? own.end, "");
}

export function rewriteArrows(source: Source, refused: Set<number>): void {
  const arrows = new Set<ts.FunctionExpression>();
  const isAllowed = (node: ts.Node) => !refused.has(node.getStart());
  for (const node of source.nodes) {
    if (
      ts.isCallExpression(node) &&
      ts.isPropertyAccessExpression(node.expression) &&
      node.expression.name.text === "bind"
    ) {
      const fn = node.expression.expression;
      const isBound = node.arguments.length === 1 && node.arguments[0].kind === K.ThisKeyword;
      const standsAlone = ts.isCallOrNewExpression(node.parent)
        ? node.parent.expression !== node
        : ts.isVariableDeclaration(node.parent) || isPlainAssignment(node.parent);
      if (!isBound || !standsAlone || !canBeArrow(source, fn) || !isAllowed(fn)) continue;
      arrows.add(fn);
      source.edit(fn.end, node.end, "");
    }
    if (!ts.isVariableDeclaration(node) || node.initializer?.kind !== K.ThisKeyword || !isAllowed(node)) continue;
    const [list, variable, owner] = [node.parent, source.variableOf(node.name), receiver(node)];
    const isAlone =
      ts.isVariableDeclarationList(list) && list.declarations.length === 1 && list.flags & ts.NodeFlags.Const;
    if (!variable?.uses.length || !owner || !isAlone || !/^_*(self|that|me|this)$/.test(variable.name)) continue;
    if (source.isNamedByType(variable)) continue;
    const { uses } = variable;
    const between = new Set<ts.Node>();
    for (const use of uses) for (let it = receiver(use); it && it !== owner; it = receiver(it)) between.add(it);
    const fits = (fn: ts.Node) =>
      canBeArrow(source, fn) &&
      isAllowed(fn) &&
      ts.isCallOrNewExpression(fn.parent) &&
      fn.parent.expression !== fn &&
      !usesOwn(fn, (it) => it.kind === K.ThisKeyword);
    if (![...between].every(fits)) continue;
    for (const fn of between) arrows.add(fn as ts.FunctionExpression);
    for (const use of uses)
      source.replace(use, ts.isShorthandPropertyAssignment(use.parent) ? `${use.text}: this` : "this");
    source.remove(list.parent);
  }
  for (const fn of arrows) writeArrow(source, fn);
}

function isCopy(use: ts.Node, from: number): boolean {
  const call = use.parent;
  if (!ts.isCallExpression(call) || call.arguments[0] !== use || (call.arguments[1]?.getText() ?? "0") !== String(from))
    return false;
  return call.arguments.length <= 2 && /(\bslice\.call|^Array\.from)$/.test(call.expression.getText());
}

function isRead(use: ts.Node): boolean {
  const { parent } = use;
  if (ts.isCallExpression(parent)) return parent.arguments[1] === use && parent.expression.getText().endsWith(".apply");
  return ts.isElementAccessExpression(parent) || ts.isSpreadElement(parent) || parent.getText() === "arguments.length";
}

/** That of the copy, or of the cast on `arguments`. Otherwise a function expression has that of its place. */
function restType(source: Source, fn: ts.Node, node: ts.Node): string {
  const typed = source.withTypes(node);
  const own = ts.isVariableDeclaration(typed)
    ? typed.type
    : ts.isAsExpression(typed.parent)
      ? typed.parent.type
      : undefined;
  // In the parameters, a `typeof` could not see the function's variables.
  const known = own && !own.getText().includes("typeof ") ? own.getText().replace(/^IArguments & /, "") : undefined;
  const type = known ?? (ts.isFunctionExpression(fn) ? "" : "unknown[]");
  return type && `: ${type}`;
}

function writeRest(source: Source, fn: ts.FunctionLikeDeclaration, uses: ts.Identifier[], copies: ts.Node[]): void {
  const { parameters } = fn;
  const copy = uses.length === 1 && isCopy(uses[0], parameters.length) ? uses[0].parent : undefined;
  if (ts.isAccessor(fn) || parameters.at(-1)?.dotDotDotToken || !(copy || (!parameters.length && uses.every(isRead))))
    return;
  const holder =
    copy && ts.isVariableDeclaration(copy.parent) && ts.isIdentifier(copy.parent.name) ? copy.parent : undefined;
  const isOwn =
    holder?.parent.parent.parent === fn.body &&
    (holder?.parent as ts.VariableDeclarationList).declarations.length === 1;
  const name =
    holder && isOwn
      ? holder.name.getText()
      : ["args", "rest", "values"].find((it) => !new RegExp(`\\b${it}\\b`).test(fn.getText()));
  if (!name) return;
  if (copy) copies.push(copy);
  const call = (copy ?? uses[0]).parent;
  const [, method, owner] = /^(([\w$]+)(?:\.[\w$]+|\[[\w$]+\]))\.apply\(\s*\2\s*,/.exec(call.getText()) ?? [];
  if (holder && isOwn) source.remove(holder.parent.parent);
  else if (owner && uses.length === 1 && ts.isCallExpression(call) && call.arguments.length === 2)
    source.replace(call, `${method}(...${name})`);
  else for (const node of copy ? [copy] : uses) source.replace(node, name);
  const written = source.withTypes(fn).parameters;
  const type = source.typed ? restType(source, fn, holder ?? uses[0]) : "";
  source.edit(written.at(-1)?.end ?? written.pos, written.end, `${written.length ? ", " : ""}...${name}${type}`);
}

function writeDefaults(source: Source, fn: ts.FunctionLikeDeclaration, body: ts.Block): void {
  const uses = ts.isFunctionDeclaration(fn) && fn.name ? source.variableOf(fn.name)?.uses : undefined;
  if (!ts.isClassLike(fn.parent) && !uses?.every(isCalled)) return;
  const done = new Set<ts.Node>();
  for (const statement of body.statements) {
    const text = statement.getText().replace(/\s+/g, " ");
    const found =
      /^if ?\((?:([\w$]+) === undefined|typeof ([\w$]+) === ['"]undefined['"])\) ?(?:\{ ?)?([\w$]+) = (.+?);?(?: \})?$/.exec(
        text,
      );
    const parameter =
      found && found[3] === (found[1] ?? found[2]) ? fn.parameters.find((it) => it.getText() === found[3]) : undefined;
    if (
      !found ||
      !parameter ||
      done.has(parameter) ||
      !/^(-?[\d.]+|true|false|null|\{\}|\[\]|'[^' ]*'|"[^" ]*")$/.test(found[4])
    )
      return;
    done.add(parameter);
    const { type } = source.withTypes(parameter);
    source.replace(parameter, `${found[3]}${type ? `: ${type.getText()}` : ""} = ${found[4]}`);
    source.remove(statement);
  }
}

export function rewriteParameters(source: Source, refused: Set<number>): void {
  const copies: ts.Node[] = [];
  const all = source.globals.get("arguments") ?? [];
  for (const node of source.nodes) {
    const fn = node as ts.FunctionLikeDeclaration;
    if (
      !ts.isFunctionLike(node) ||
      ts.isArrowFunction(node) ||
      !fn.body ||
      !ts.isBlock(fn.body) ||
      refused.has(fn.getStart())
    )
      continue;
    const uses = all.filter((it) => within(fn, it) && receiver(it) === fn);
    if (!uses.length) writeDefaults(source, fn, fn.body);
    else if (uses.every((it) => functionAround(it) === fn)) writeRest(source, fn, uses, copies);
  }
  for (const statement of source.tree.statements) {
    const name = /^const (\w+) = (Array\.prototype|\[\])\.slice;?$/.exec(statement.getText())?.[1];
    const uses = (name && source.find(name, source.tree)?.uses) || [];
    if (uses.length && uses.every((use) => copies.some((it) => within(it, use)))) source.remove(statement);
  }
}
