/** Gathers a top-level constructor function and what is assigned to its prototype into a class. */
import ts from "typescript";
import { isPlainAssignment, receiver, type Source, type Variable, within } from "./source";

const K = ts.SyntaxKind;
type Fn = ts.FunctionExpression | ts.FunctionDeclaration | ts.MethodDeclaration | ts.AccessorDeclaration;

interface Member {
  /** Such as `static ` or `get `. */
  lead: string;
  key: string;
  fn: Fn;
  /** What its comments stand above. */
  holder: ts.Node;
}

interface Part {
  statement: ts.Statement;
  members: Member[];
  base?: string;
}

function keyText(source: Source, key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : source.quoted(key);
}

function fnOf(property: ts.ObjectLiteralElementLike): Fn | undefined {
  const value = ts.isPropertyAssignment(property) ? property.initializer : property;
  return ts.isFunctionExpression(value) || ts.isMethodDeclaration(value) || ts.isAccessor(value) ? value : undefined;
}

function calledPart(source: Source, statement: ts.Statement, call: ts.CallExpression, name: string): Part | undefined {
  const [callee, first, second] = [call.expression, ...call.arguments].map((it) => it.getText());
  if (/^(\w+\.)?inherits$/.test(callee) && first === name) return { statement, members: [], base: second };
  if (first !== `${name}.prototype`) return undefined;
  if (callee === "Object.setPrototypeOf" && second?.endsWith(".prototype"))
    return { statement, members: [], base: second.slice(0, -10) };
  const [, key, descriptor] = call.arguments;
  if (
    callee !== "Object.defineProperty" ||
    !descriptor ||
    !ts.isStringLiteral(key) ||
    !ts.isObjectLiteralExpression(descriptor)
  )
    return undefined;
  const members: Member[] = [];
  for (const property of descriptor.properties) {
    const [fn, word] = [fnOf(property), property.name?.getText() ?? ""];
    if (fn && /^[gs]et$/.test(word) && fn.parameters.length === Number(word === "set"))
      members.push({
        lead: `${word} `,
        key: keyText(source, key.text),
        fn,
        holder: members.length ? property : statement,
      });
    else if (!/^(configurable: true|enumerable: false)$/.test(property.getText())) return undefined;
  }
  return members.length ? { statement, members } : undefined;
}

function partOf(source: Source, statement: ts.Statement, name: string): Part | undefined {
  const node = ts.isExpressionStatement(statement) ? statement.expression : statement;
  if (ts.isCallExpression(node)) return calledPart(source, statement, node, name);
  if (!isPlainAssignment(node)) return undefined;
  const { left, right } = node;
  if (node.getText() === `${name}.prototype.constructor = ${name}`) return { statement, members: [] };
  if (left.getText() === `${name}.prototype`) {
    const base = /^Object\.create\(([\w$.]+)\.prototype\)$/.exec(right.getText())?.[1];
    if (base || !ts.isObjectLiteralExpression(right)) return base ? { statement, members: [], base } : undefined;
    const properties = right.properties.filter((it) => it.getText() !== `constructor: ${name}`);
    if (!properties.length || !properties.every(fnOf)) return undefined;
    const leadOf = (it: ts.Node) => (ts.isGetAccessor(it) ? "get " : ts.isSetAccessor(it) ? "set " : "");
    return {
      statement,
      members: properties.map((it) => ({
        lead: leadOf(it),
        key: it.name?.getText() ?? "",
        fn: fnOf(it) as Fn,
        holder: it,
      })),
    };
  }
  if (!ts.isFunctionExpression(right) || (right.name && source.variableOf(right.name)?.uses.length)) return undefined;
  if (!ts.isPropertyAccessExpression(left) && !ts.isElementAccessExpression(left)) return undefined;
  const index = ts.isElementAccessExpression(left) ? left.argumentExpression : undefined;
  const key = !index
    ? (left as ts.PropertyAccessExpression).name.text
    : ts.isStringLiteral(index)
      ? keyText(source, index.text)
      : `[${index.getText()}]`;
  const owner = left.expression.getText();
  const isStatic = owner === name && /^[a-z_]/.test(key);
  if (key === "constructor" || !(isStatic || owner === `${name}.prototype`)) return undefined;
  return { statement, members: [{ lead: isStatic ? "static " : "", key, fn: right, holder: statement }] };
}

function constructorOf(
  statement: ts.Statement,
): [ts.Identifier, ts.FunctionDeclaration | ts.FunctionExpression] | undefined {
  if (ts.isFunctionDeclaration(statement)) return statement.name && [statement.name, statement];
  const list = ts.isVariableStatement(statement) ? statement.declarationList : undefined;
  const { name, initializer } =
    list?.declarations.length === 1 && list.flags & ts.NodeFlags.Const
      ? list.declarations[0]
      : ({} as Partial<ts.VariableDeclaration>);
  const fits = name && initializer && ts.isIdentifier(name) && ts.isFunctionExpression(initializer);
  return fits && (initializer.name?.text ?? name.text) === name.text ? [name, initializer] : undefined;
}

function memberText(source: Source, { lead, key, fn, holder }: Member, gap: string): string {
  const { step, newline } = source;
  const start = source.startWithComments(holder);
  const comments = source.text.slice(start, holder.getStart()).trim();
  const moved = comments && `${comments.replaceAll(`\n${source.indentOf(holder)}`, `\n${step}`)}${newline}${step}`;
  source.shift(fn.parameters.pos, fn.end, source.indentOf(fn), step);
  const isAsync = fn.modifiers?.some((it) => it.kind === K.AsyncKeyword);
  const head = `${lead}${isAsync ? "async " : ""}${fn.asteriskToken ? `*${gap}` : ""}${key}${gap}${key === "constructor" ? "(" : source.opening(fn)}`;
  return step + moved.replace(/[ \t]+$/gm, "") + (moved && step) + head + source.take(fn.parameters.pos, fn.end);
}

function writeSuper(source: Source, fn: Fn, base: string): void {
  for (const statement of fn.body?.statements ?? []) {
    const call =
      ts.isExpressionStatement(statement) && ts.isCallExpression(statement.expression)
        ? statement.expression
        : undefined;
    if (call?.getText() === `${base}.apply(this, arguments)`) return source.replace(call, "super(...arguments)");
    if (call?.expression.getText() === `${base}.call` && call.arguments[0]?.kind === K.ThisKeyword)
      return source.edit(call.getStart(), call.arguments[1]?.getStart() ?? call.arguments[0].end, "super(");
  }
}

/** An import of `util` or `inherits` that served only these statements. */
function dropHelpers(source: Source, removed: ts.Node[]): void {
  for (const statement of source.tree.statements) {
    if (
      !/^(import|const|var) [^;=]*(from |= require\()['"]((node:)?util|inherits)['"]\)?(\.inherits)?;?$/.test(
        statement.getText(),
      )
    )
      continue;
    const uses = source.variables.filter((it) => within(statement, it.declarations[0])).map((it) => it.uses);
    if (uses.every((each) => each.length && each.every((use) => removed.some((it) => within(it, use)))))
      source.remove(statement);
  }
}

export function rewriteClasses(source: Source, refused: Set<number>): void {
  const { statements } = source.tree;
  const inherited: ts.Node[] = [];
  for (const statement of statements) {
    const [name, fn] = constructorOf(statement) ?? [];
    if (!name || !fn?.body || fn.asteriskToken || !/^_*[A-Z]/.test(name.text) || refused.has(statement.getStart()))
      continue;
    const all = statements.flatMap((it) => partOf(source, it, name.text) ?? []);
    const isKnown = ({ members }: Part) =>
      members.every(
        ({ key }) =>
          !key.startsWith("[") ||
          (source.find(/[\w$]+/.exec(key)?.[0] ?? "", source.tree)?.declarations[0].pos ?? 0) < statement.pos,
      );
    // Who requires the class may list its members, which a static method is not among.
    const isRequired = new RegExp(`\\b${name.text} as .module\\.exports|\\bmodule\\.exports = ${name.text}\\b`).test(
      source.text,
    );
    const parts = all.filter((it) => isKnown(it) && !(isRequired && it.members[0]?.lead === "static "));
    const usesThis = source.nodes.some((it) => it.kind === K.ThisKeyword && within(fn, it) && receiver(it) === fn);
    const { uses } = source.variableOf(name) as Variable;
    const hasMethods = parts.some((it) => it.base || it.members.some(({ lead }) => lead !== "static "));
    if (/\basync\b/.test(source.text.slice(fn.getStart(), fn.parameters.pos))) continue;
    if (!hasMethods && !(usesThis && uses.some((it) => ts.isNewExpression(it.parent)))) continue;

    const base = parts.find((it) => it.base)?.base;
    if (base) writeSuper(source, fn, base);
    const gap = source.written[fn.parameters.pos - 2] === " " && fn.name ? " " : "";
    const isEmpty = !base && !fn.parameters.length && !fn.body.getText().slice(1, -1).trim();
    const own: Member[] = isEmpty ? [] : [{ lead: "", key: "constructor", fn, holder: statement }];
    // Its comments describe the parameters, which are the constructor's now.
    const start = /@param\b/.test(source.text.slice(source.startWithComments(statement), statement.getStart()))
      ? source.startWithComments(statement)
      : statement.getStart();
    if (start === statement.getStart() && own.length) own[0].holder = fn.body;
    const members = [...own, ...parts.flatMap((it) => it.members)].map((it) => memberText(source, it, gap));
    const exported = /^(export\s+(default\s+)?)?/.exec(statement.getText())?.[0];
    const { newline } = source;
    const body = members.length ? newline + members.join(newline + newline) + newline : "";
    source.take(start, statement.end);
    source.edit(start, statement.end, `${exported}class ${name.text}${base ? ` extends ${base}` : ""} {${body}}`);
    for (const part of parts)
      source.remove(
        part.statement,
        part.members[0]?.holder === part.statement || part.base ? source.startWithComments(part.statement) : undefined,
      );
    inherited.push(...parts.flatMap((it) => (it.base ? it.statement : [])));
  }
  dropHelpers(source, inherited);
}
