/** Writes a file's imports and exports in their TypeScript forms. */
import ts from "typescript";
import type { Draft, Shape } from "../draft";
import { Project } from "../draft";
import type { Edits } from "../edits";
import {
  declaredName,
  exportList,
  exportedProperties,
  exportsAsEs,
  exportsOf,
  exportsUses,
  namespaceName,
  takesValues,
  type NamedExport,
} from "../modules";
import { declarationOf, requireCalls, takenBy } from "../requires";
import { keyOf } from "../source";
import { assigned, hasModifier, isIdentifierName, isReserved, isTarget } from "../syntax";
import { type Name } from "../types";
import { joined, type Mark, type Printer, type Text } from "./printer";

interface ExportedType {
  name: string;
  local: string;
  isClass: boolean;
  /** It is spelled as an `import()` type. */
  inline?: boolean;
}

function renamed(local: string, exported: string): string {
  return local === exported ? local : `${local} as ${exported}`;
}

export function writeImports({ source, declared }: Draft, edits: Edits<Mark>): void {
  const { newline, semicolon } = source.style;
  for (const { call } of requireCalls(source)) {
    // An import cannot be cast.
    if (keyOf(call) in declared.assertions && declared.imports[keyOf(call)] !== "untyped")
      declared.imports[keyOf(call)] = "cast";
    const form = declared.imports[keyOf(call)];
    const declaration = declarationOf(call);
    if (!declaration || (form !== "whole" && form !== "named")) continue;
    const { name, initializer = call } = declaration;
    const list = declaration.parent as ts.VariableDeclarationList;
    const before = list.declarations[list.declarations.indexOf(declaration) - 1];
    edits.replace(before?.end ?? list.getStart(), name.getStart(), before ? semicolon + newline : "", "import ");
    if (form === "whole") continue;
    if (ts.isObjectBindingPattern(name))
      for (const element of name.elements) renameWithAs(element.propertyName, element.name, edits);
    else {
      const [{ member }] = takenBy(declaration);
      edits.insert(name.getStart(), member === name.getText() ? "{ " : `{ ${member} as `);
      edits.insert(name.end, " }");
    }
    edits.replace(name.end, call.arguments[0].getStart(), " from ");
    edits.replace(call.arguments[0].end, initializer.end);
  }
}

function renameWithAs(first: ts.Node | undefined, second: ts.Node, edits: Edits<Mark>): void {
  if (first) edits.replace(first.end, second.getStart(), " as ");
}

/**
 * Rewrites the export statement, and returns the lines to add at the end of the file.
 * `borrowed` names the classes that other files use as types.
 */
export function writeExports(
  project: Project,
  draft: Draft,
  printer: Printer,
  edits: Edits<Mark>,
  shapes: Shape[],
  borrowed: string[],
): Text[] {
  const { source } = draft;
  const { semicolon, newline } = source.style;
  const exports = exportsOf(source);
  // Where a declaration file listed the public types, the rest are exported only if another file needs them.
  const isListed = Object.keys(draft.declared.reexports).length > 0;
  const own = shapes.filter((shape) => shape.owner === draft.path && (!isListed || shape.shared));
  const classes = [
    ...new Set([...own.filter((shape) => shape.form === "constructor").map((shape) => shape.name), ...borrowed]),
  ];
  const reexported = Object.entries(draft.declared.reexports).map(([name, slot]): ExportedType => {
    const type = slot.type as Name;
    // An import in a namespace would make it a value, which cannot merge with a variable.
    const inline = type.from !== draft.path && !exportsAsEs(draft) && !takesValues(source);
    return { name, local: printer.type({ ...type, inline }).join(""), isClass: !project.shape(type)?.keyword, inline };
  });

  if (exportsAsEs(draft)) {
    const pairs = exports.form === "named" ? exports.exports : exportList(source);
    const listed = pairs?.map(({ local }) => local) ?? esExports(source.tree);
    if (exports.form === "replaced") writeList(exports.statement, exports.value as ts.ObjectLiteralExpression, edits);
    for (const one of exports.form === "named" ? exports.exports : []) writeNamed(draft, one, edits, classes);
    const types = reexported
      .filter(({ name, isClass }) => !isClass && !own.some((shape) => shape.name === name))
      .map(({ name, local }) => renamed(local, name));
    const hidden = [...classes.filter((name) => !listed.includes(name)), ...types];
    return hidden.length ? [[`export type { ${hidden.join(", ")} }${semicolon}`]] : [];
  }

  const namespace = namespaceLines(draft, printer, [
    ...own.filter((shape) => shape.form === "type").map(({ name }) => ({ name, local: name, isClass: false })),
    ...classes.map((name) => ({ name, local: name, isClass: true })),
    ...reexported,
  ]);
  switch (exports.form) {
    case "replaced":
      if (exports.hoisted && exports.name) {
        declareValue(draft, exports.statement, exports.value, exports.name, "", edits);
        return [...namespace, [`export = ${exports.name}${semicolon}`]];
      }
      edits.insert(exports.statement.getStart(), ...namespace.flatMap((line) => [...line, newline]));
      edits.replace(
        exports.statement.getStart(),
        (exports.statement.expression as ts.BinaryExpression).left.end,
        "export",
      );
      return [];
    case "repeated":
    case "properties":
      return [...namespace, [`export = ${exports.name}${semicolon}`]];
    case "stated":
      return [
        [
          "export = module.exports as ",
          ...printer.slot(draft.annotation(source.tree) ?? { type: { kind: "word", text: "unknown" } }),
          semicolon,
        ],
      ];
    default:
      return [];
  }
}

/** The declaration of `exports`, for a file that only sets its properties. */
export function declareExports(draft: Draft, printer: Printer): Text[] {
  const slot = exportsOf(draft.source).form === "properties" ? draft.annotation(draft.source.tree) : undefined;
  const keyword = exportsUses(draft.source).some(isTarget) ? "let" : "const";
  return slot ? [[`declare ${keyword} exports: `, ...printer.slot(slot), draft.source.style.semicolon]] : [];
}

function writeNamed(draft: Draft, named: NamedExport, edits: Edits<Mark>, classes: string[]): void {
  const { name, local, form, statement, value, reads } = named;
  const { newline, semicolon } = draft.source.style;
  const list = `export { ${renamed(local, name)} }`;
  for (const read of reads) edits.replace(read.getStart(), read.name.getStart());
  if (form === "alias") return edits.replace(statement.getStart(), value.end, list);
  if (form === "constant") return edits.replace(statement.getStart(), value.getStart(), `export const ${name} = `);
  // A constructor function merges with its class only if neither says `export`.
  const isDirect = local === name && !(ts.isFunctionExpression(value) && classes.includes(name));
  declareValue(draft, statement, value, local, isDirect ? "export " : "", edits);
  if (!isDirect) edits.insert(statement.end, newline, newline, list, semicolon);
}

/** Turns `exported = value` into a declaration of that value. */
function declareValue(
  draft: Draft,
  statement: ts.ExpressionStatement,
  value: ts.Expression,
  name: string,
  keyword: string,
  edits: Edits<Mark>,
): void {
  if (!declaredName(draft.source, value))
    return edits.replace(statement.getStart(), value.getStart(), `const ${name} = `);
  edits.replace(statement.getStart(), value.getStart(), keyword);
  if (draft.source.text.slice(value.end, statement.end) === ";") edits.replace(value.end, statement.end);
  if ((value as ts.FunctionExpression).name) return;
  const [head] = /^(async\s+)?(function\s*\*|function|class)( (?=\())?/.exec(value.getText()) ?? [""];
  const start = value.getStart() + head.trimEnd().length;
  edits.replace(start, value.getStart() + head.length, ` ${name}`);
}

function writeList(statement: ts.ExpressionStatement, literal: ts.ObjectLiteralExpression, edits: Edits<Mark>): void {
  edits.replace(statement.getStart(), literal.getStart(), "export ");
  for (const property of literal.properties.filter(ts.isPropertyAssignment)) {
    const [exported, local] = [property.name.getText(), property.initializer.getText()];
    edits.replace(property.getStart(), property.end, renamed(local, exported));
  }
}

function esExports(tree: ts.SourceFile): string[] {
  return tree.statements.flatMap((statement) => {
    if (ts.isClassDeclaration(statement) || ts.isFunctionDeclaration(statement)) {
      return hasModifier(statement, ts.SyntaxKind.ExportKeyword) && statement.name ? [statement.name.text] : [];
    }
    const clause = ts.isExportDeclaration(statement) ? statement.exportClause : undefined;
    return clause && ts.isNamedExports(clause) ? clause.elements.map(({ name }) => name.text) : [];
  });
}

/** Beside `export =`, types and later properties can be exported only through a namespace of the same name. */
function namespaceLines(draft: Draft, printer: Printer, types: ExportedType[]): Text[] {
  const { source } = draft;
  const { semicolon, newline, indent } = source.style;
  const name = namespaceName(source);
  if (!name) return [];
  const holdsValues = takesValues(source);
  const properties = holdsValues
    ? exportedProperties(source).filter((one, at, all) => all.findIndex((other) => other.name === one.name) === at)
    : [];
  const exported = types.filter(
    (type) =>
      type.name !== name &&
      !properties.some((property) => property.name === type.name) &&
      types.findLast((other) => other.name === type.name) === type,
  );

  // A class would make the namespace a value, which cannot merge with a variable. An alias of it does not.
  const aliased = exported.filter(({ isClass, inline }) => isClass && !inline && !holdsValues);
  const aliases = [...new Set(aliased.map(({ local }) => local))].map((local): Text => [
    `type Exported${local} = ${local}${semicolon}`,
  ]);
  const nested = draft.declared.nested.map(({ type }) => printer.type(type));
  if (nested.length) aliases.push([`declare namespace ${name} {`, ...printer.block(nested, indent), newline, "}"]);
  const listed = exported
    .filter(({ inline }) => !inline)
    .map((type) => renamed((aliased.includes(type) ? "Exported" : "") + type.local, type.name));
  const wrapped =
    listed.join(", ").length > 80
      ? `{${listed.map((type) => `\n${indent}${type}`).join()}\n}`
      : `{ ${listed.join(", ")} }`;
  const lines: Text[] = listed.length ? [[`export type ${wrapped}`]] : [];
  for (const type of exported.filter(({ inline }) => inline)) lines.push([`export type ${type.name} = ${type.local}`]);
  for (const property of properties.filter((one) => isIdentifierName(one.name))) {
    const slot = draft.annotation(property.assignment);
    const local = assigned(property.assignment).getText();
    if (!slot) lines.push([`export { ${renamed(local, property.name)} }`]);
    else if (!isReserved(property.name) && !source.topLevel(property.name))
      lines.push([`export let ${property.name}: `, ...printer.slot(slot)]);
    else
      lines.push(
        [`let _${property.name}: `, ...printer.slot(slot)],
        [`export { _${property.name} as ${property.name} }`],
      );
  }
  if (!lines.length) return aliases;
  if (lines.length === 1 && !wrapped.includes("\n"))
    return [...aliases, [`declare namespace ${name} { `, ...joined(lines, ""), " }"]];
  return [...aliases, [`declare namespace ${name} {`, ...printer.block(lines, indent), newline, "}"]];
}
