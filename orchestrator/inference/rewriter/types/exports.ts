/** Gives what only the compiler reads of a file's exports the forms of an ES module. */
import ts from "typescript";
import { isExported, type Source, within } from "../source";
import type { Finder } from "./targets";

type Declared = ts.InterfaceDeclaration | ts.TypeAliasDeclaration;

/** The compiler reads a function's members from their assignments, and refuses a second value. A class stays a type. */
function dropAssigned(source: Source, list: ts.ExportDeclaration, owner: string, find: Finder): void {
  const { newline, semicolon } = source;
  const { elements } = list.exportClause as ts.NamedExports;
  const dropped = elements.filter(({ name }) =>
    source.tree.statements.some((it) => it.getText().startsWith(`${owner}.${name.text} =`)),
  );
  if (list.isTypeOnly || !dropped.length) return;
  const types = dropped.flatMap(({ name, propertyName: local = name }) => {
    const from = ts.findAncestor(source.find(local.text, source.tree)?.declarations[0], ts.isImportDeclaration);
    const isClass = from
      ? find((from.moduleSpecifier as ts.StringLiteral).text)?.hasClass(local.text)
      : new RegExp(`\\b(class|type) ${local.text}\\b`).test(source.text);
    return isClass ? `export type ${name.text} = InstanceType<typeof ${owner}.${name.text}>${semicolon}` : [];
  });
  const left = elements.filter((it) => !dropped.includes(it)).map((it) => it.getText());
  const lines = [...(left.length ? [`export { ${left.join(", ")} }${semicolon}`] : []), ...types];
  if (lines.length) source.replace(list, lines.join(newline + source.indentOf(list)));
  else source.remove(list);
}

/** Such as `export type A = import("./a").A`. */
type PassedOn = ts.TypeAliasDeclaration & { type: ts.ImportTypeNode };

function isPassedOn(node: ts.Node): node is PassedOn {
  return (
    ts.isTypeAliasDeclaration(node) &&
    ts.isImportTypeNode(node.type) &&
    !node.type.isTypeOf &&
    !node.type.qualifier?.getText().includes(".")
  );
}

function passedOn(source: Source, aliases: PassedOn[], find: Finder): string[] {
  const bySpecifier = new Map<string, string[]>();
  for (const { name, type } of aliases) {
    const [written, key] = [type.argument.getText().slice(1, -1), type.qualifier?.getText() ?? "default"];
    const specifier = source.quoted(find(written)?.specifier ?? written);
    const part = key === name.text ? key : `${key} as ${name.text}`;
    bySpecifier.set(specifier, [...(bySpecifier.get(specifier) ?? []), part]);
  }
  return [...bySpecifier].map(([from, names]) => `export type ${source.listed(names)} from ${from}${source.semicolon}`);
}

/** Removes what told the compiler about CommonJS. Gives the name of the default export, and that in `export =`. */
function dropRestated(source: Source): { main?: string; old?: string } {
  const { statements } = source.tree;
  const assignments = statements.filter(ts.isExportAssignment);
  const restated = assignments.find((it) => it.isExportEquals && ts.isIdentifier(it.expression));
  const alias = statements.find((it) => /^import \w+ = module\.exports\b/.test(it.getText()));
  const ambient = statements.find((it) => /^declare \w+ exports:/.test(it.getText()));
  for (const node of [restated, alias, ambient]) if (node) source.remove(node);
  const old = restated?.expression.getText();
  const value = assignments.find((it) => !it.isExportEquals)?.expression;
  if (!value) return { old };
  // `export =` may name the same value under a wider type, which users must go on seeing.
  const main = old && !alias && old !== "exports" ? old : value.getText();
  for (const use of source.variableOf(value)?.uses ?? []) {
    const statement = ts.findAncestor(use, ts.isStatement) as ts.Statement;
    if (/^export (default|\{ \S+ as .module\.exports|const \{)/.test(statement.getText())) source.replace(use, main);
  }
  return { main, old };
}

/** The types that a namespace declares, and the statements with which a module exports those that it only lists. */
function typesOf(source: Source, { statements: members }: ts.ModuleBlock, find: Finder): [Declared[], string[]] {
  const { statements } = source.tree;
  const named = statements.filter(ts.isExportDeclaration).flatMap((it) => it.exportClause?.getText().match(/[\w$]+/g));
  const isNew = (name: string) =>
    !named.includes(name) &&
    !statements.some((it) => (it as ts.DeclarationStatement).name?.getText() === name && isExported(it));
  const lists = members.filter(ts.isExportDeclaration);
  const names = lists
    .flatMap((it) => (it.isTypeOnly ? (it.exportClause as ts.NamedExports).elements : []))
    .filter((it) => isNew(it.name.text))
    .map((it) => it.getText());
  const listed = names.length ? [`export type ${source.listed(names)}${source.semicolon}`] : [];
  const types = members
    .filter((it) => ts.isInterfaceDeclaration(it) || ts.isTypeAliasDeclaration(it))
    .filter((it) => isExported(it) || !lists.length);
  return [types.filter((it) => !isPassedOn(it)), [...listed, ...passedOn(source, types.filter(isPassedOn), find)]];
}

/** A default export keeps its namespace, whose types the module exports too. */
function keepNamespace(source: Source, body: ts.ModuleBlock, find: Finder): void {
  const { parent: space, statements: members } = body;
  const [own, listed] = typesOf(source, body, find);
  for (const list of members.filter(ts.isExportDeclaration)) dropAssigned(source, list, space.name.text, find);
  // The file's assignments to these were hidden behind `module.exports`.
  for (const { declarationList: list } of members.filter(ts.isVariableStatement))
    if (list.flags & ts.NodeFlags.Const) source.edit(list.getStart(), list.getStart() + "const".length, "let");
  const aliases = own
    .filter((it) => !it.typeParameters && source.mentions(it.name).every((use) => within(space, use)))
    .map(({ name }) => `export type ${name.text} = ${space.name.text}.${name.text}${source.semicolon}`);
  source.edit(space.end, space.end, ["", ...aliases, ...listed].join(source.newline));
}

function dissolveNamespace(source: Source, space: ts.ModuleDeclaration, body: ts.ModuleBlock, find: Finder): void {
  const [own, listed] = typesOf(source, body, find);
  for (const it of own) source.shift(it.getStart(), it.end, source.indentOf(it), "");
  const lines = [...own.map((it) => source.textOf(it)), ...listed];
  if (lines.length) source.replace(space, lines.join(source.newline));
  else source.remove(space);
}

/** The types of the exports' namespace become exports of the module. */
export function rewriteExportTypes(source: Source, find: Finder): void {
  const { main, old } = dropRestated(source);
  for (const space of source.tree.statements.filter(ts.isModuleDeclaration)) {
    const inner = space.body && ts.isModuleDeclaration(space.body) ? space.body : space;
    const name = inner === space ? space.name.text : `${space.name.text}.${inner.name.text}`;
    if (!inner.body || !ts.isModuleBlock(inner.body)) continue;
    if (name === main) keepNamespace(source, inner.body, find);
    else if (name === old || name === "module.exports") dissolveNamespace(source, space, inner.body, find);
  }
}
