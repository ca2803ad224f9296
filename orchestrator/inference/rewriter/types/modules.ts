/** Gives what only the compiler reads of a file's imports and exports the forms of an ES module. */
import { isBuiltin } from "node:module";
import ts from "typescript";
import { plainPattern } from "../modules/module";
import { type Source, within } from "../source";

/** A module of the project, as it is now. */
export interface Target {
  specifier: string;
  hasDefault: boolean;
  hasClass(name: string): boolean;
}

type Finder = (specifier: string) => Target | undefined;

function isExported(node: ts.Node): boolean {
  return !!(ts.getCombinedModifierFlags(node as ts.Declaration) & ts.ModifierFlags.Export);
}

function mentions(source: Source, name: ts.Identifier): ts.Identifier[] {
  return source.nodes.filter(ts.isIdentifier).filter((it) => it.text === name.text && it !== name);
}

/** `import * as a from "a"` and `const { b } = a` are one import by name. */
function fold(source: Source, node: ts.ImportDeclaration): void {
  const { name, namedBindings: named } = node.importClause ?? {};
  const isOfNode = !named && isBuiltin((node.moduleSpecifier as ts.StringLiteral).text);
  const whole = named && ts.isNamespaceImport(named) ? named.name : isOfNode ? name : undefined;
  const uses = (whole && source.variableOf(whole)?.uses) ?? [];
  const parts = uses.map(({ parent }): [ts.Node, string[][] | undefined] => {
    if (ts.isQualifiedName(parent) && ts.isImportEqualsDeclaration(parent.parent))
      return [parent.parent, [[parent.right.text, parent.parent.name.text]]];
    const isAlone =
      ts.isVariableDeclaration(parent) &&
      ts.isVariableDeclarationList(parent.parent) &&
      parent.parent.declarations.length === 1;
    const pairs = isAlone && !parent.type ? plainPattern(parent.name) : undefined;
    const isFixed = pairs?.every(([, local]) => source.constant(local));
    return [parent.parent.parent, isFixed ? pairs?.map(([key, local]) => [key, local.text]) : undefined];
  });
  if (!node.importClause || !parts.length || parts.some(([holder, pairs]) => !pairs || isExported(holder))) return;
  const names = parts.flatMap(([, pairs]) => pairs ?? []).map(([key, it]) => (key === it ? it : `${key} as ${it}`));
  source.replace(node.importClause, source.listed(names));
  for (const [holder] of parts) source.remove(holder);
}

function rewriteImports(source: Source, find: Finder): void {
  const { semicolon } = source;
  for (const literal of source.nodes.filter(ts.isStringLiteral)) {
    const { parent } = literal;
    const target = find(literal.text);
    const specifier = source.quoted(target?.specifier ?? literal.text);
    if (ts.isExternalModuleReference(parent)) {
      const { name, isTypeOnly } = parent.parent;
      const isType = (it: ts.Node) =>
        !!ts.findAncestor(it, (above) => ts.isTypeNode(above) || ts.isQualifiedName(above));
      const clause = target && !target.hasDefault ? `* as ${name.text}` : name.text;
      if (isTypeOnly || mentions(source, name).every(isType))
        source.replace(parent.parent, `import type ${clause} from ${specifier}${semicolon}`);
      else source.replace(literal, specifier);
    } else if (target && ts.isImportTypeNode(parent.parent)) {
      const { qualifier, isTypeOf, argument } = parent.parent;
      const close = source.text.indexOf(")", argument.end) + 1;
      source.replace(literal, specifier);
      if (target.hasDefault && (isTypeOf || !qualifier)) source.edit(close, close, ".default");
    } else if (target && (ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent))) {
      source.replace(literal, specifier);
    }
  }
  const { statements } = source.tree;
  for (const node of statements.filter(ts.isImportDeclaration)) fold(source, node);
  // The other imports have gone to the top without these.
  const first = statements.findIndex((it) => !ts.isImportDeclaration(it));
  for (const node of first > 0 ? statements.slice(first).filter((it) => it.getText().startsWith("import type ")) : []) {
    source.edit(statements[first - 1].end, statements[first - 1].end, source.newline + source.textOf(node));
    source.remove(node);
  }
}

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

/** The types of the exports' namespace become exports of the module. A default export keeps that namespace too. */
function rewriteExports(source: Source, find: Finder): void {
  const { statements } = source.tree;
  const { semicolon, newline } = source;
  const assignments = statements.filter(ts.isExportAssignment);
  const restated = assignments.find((it) => it.isExportEquals && ts.isIdentifier(it.expression));
  const alias = statements.find((it) => /^import \w+ = module\.exports\b/.test(it.getText()));
  const ambient = statements.find((it) => /^declare \w+ exports:/.test(it.getText()));
  for (const node of [restated, alias, ambient]) if (node) source.remove(node);
  const value = assignments.find((it) => !it.isExportEquals)?.expression;
  // `export =` may name the same value under a wider type, which users must go on seeing.
  const main =
    value &&
    (restated && !alias && restated.expression.getText() !== "exports" ? restated.expression : value).getText();
  for (const use of (main && value && source.variableOf(value)?.uses) || []) {
    const statement = ts.findAncestor(use, ts.isStatement) as ts.Statement;
    if (/^export (default|\{ \S+ as .module\.exports|const \{)/.test(statement.getText()))
      source.replace(use, main as string);
  }

  const named = statements.filter(ts.isExportDeclaration).flatMap((it) => it.exportClause?.getText().match(/[\w$]+/g));
  for (const space of statements.filter(ts.isModuleDeclaration)) {
    const inner = space.body && ts.isModuleDeclaration(space.body) ? space.body : space;
    const isOfExports = inner !== space && `${space.name.text}.${inner.name.text}` === "module.exports";
    const isOurs = isOfExports || [main, restated?.expression.getText()].includes(space.name.text);
    if (!isOurs || !inner.body || !ts.isModuleBlock(inner.body)) continue;
    const members = inner.body.statements;
    const types = members
      .filter((it) => ts.isInterfaceDeclaration(it) || ts.isTypeAliasDeclaration(it))
      .filter((it) => isExported(it) || !members.some(ts.isExportDeclaration));
    const lists = members.filter(ts.isExportDeclaration).filter((it) => it.isTypeOnly);
    const isNew = (name: string) =>
      !named.includes(name) &&
      !statements.some((it) => (it as ts.DeclarationStatement).name?.getText() === name && isExported(it));
    const names = lists
      .flatMap((it) => (it.exportClause as ts.NamedExports).elements)
      .filter((it) => isNew(it.name.text))
      .map((it) => it.getText());
    const listed = names.length ? [`export type ${source.listed(names)}${semicolon}`] : [];
    const passed = types.filter(isPassedOn);
    listed.push(...passedOn(source, passed, find));
    const own = types.filter((it) => !passed.includes(it as PassedOn));
    if (space.name.text === main) {
      for (const list of members.filter(ts.isExportDeclaration)) dropAssigned(source, list, main, find);
      // The file's assignments to these were hidden behind `module.exports`.
      for (const { declarationList: list } of members.filter(ts.isVariableStatement))
        if (list.flags & ts.NodeFlags.Const) source.edit(list.getStart(), list.getStart() + "const".length, "let");
      const aliases = own.filter(
        (it) => !it.typeParameters && !mentions(source, it.name).some((use) => !within(space, use)),
      );
      const lines = aliases.map(({ name }) => `export type ${name.text} = ${main}.${name.text}${semicolon}`);
      source.edit(space.end, space.end, ["", ...lines, ...listed].join(newline));
      continue;
    }
    for (const it of own) source.shift(it.getStart(), it.end, source.indentOf(it), "");
    const lines = [...own.map((it) => source.textOf(it)), ...listed];
    if (lines.length) source.replace(space, lines.join(newline));
    else source.remove(space);
  }
}

export function rewriteModuleTypes(source: Source, find: Finder): void {
  rewriteImports(source, find);
  rewriteExports(source, find);
}
