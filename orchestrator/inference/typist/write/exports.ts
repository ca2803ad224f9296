/** Writes a file's exports in their TypeScript forms. CommonJS never gets ES exports: they build another module. */
import ts from "typescript";
import { Project, type Draft, type Shape } from "../draft";
import type { Edits } from "../edits";
import {
  aliasName,
  assignedStatics,
  attachedMakers,
  declaredName,
  exportedProperties,
  exportsOf,
  exportsUses,
  extendsLoaded,
  isAnonymous,
  isImportedExport,
  isNominal,
  isStated,
  listedExports,
  namespaceName,
  staysAssigned,
  takesValues,
  type Exports,
  type NamedExport,
} from "../modules";
import { fragileKeys, lexed, valuePastLexed } from "../onlookers";
import { raisableLoads } from "../raised";
import { endOfLine, type Source } from "../source";
import { accessName, assigned, hasModifier, isIdentifierName, isReserved, isTarget, writeTo } from "../syntax";
import { UNKNOWN, type Name } from "../types";
import { joined, type Mark, type Printer, type Text } from "./printer";

/** Starts the type that a constructor gets under its own name, where it is only a value. */
export const INSTANCE = "InstanceType<typeof ";

interface ExportedType {
  name: string;
  local: string;
  isClass: boolean;
  /** It is spelled as an `import()` type. */
  inline?: boolean;
  /** The other file's type that it stands for. */
  shape?: Shape;
}

function renamed(local: string, exported: string): string {
  return local === exported ? local : `${local} as ${exported}`;
}

function braced(names: string[], indent: string): string {
  const line = names.join(", ");
  return line.length > 80 ? `{${names.map((name) => `\n${indent}${name}`).join()}\n}` : `{ ${line} }`;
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
  const { semicolon } = source.style;
  const exports = exportsOf(source);
  const pairs = listedExports(draft);
  for (const use of exportsUses(source)) hideFromLexer(source, writeTo(use)?.right, edits);
  // Where the public types are listed, the rest are exported only if another file needs them.
  const isListed = Object.keys(draft.declared.reexports).length > 0 || isStated(source);
  const own = shapes.filter((shape) => shape.owner === draft.path && (!isListed || shape.shared));
  const classes = [
    ...new Set([...own.filter((shape) => shape.form === "constructor").map((shape) => shape.name), ...borrowed]),
  ];
  const { reexports, published } = draft.declared;
  const reexported = Object.entries({ ...published, ...reexports }).flatMap(([name, slot]): ExportedType[] => {
    if (slot.type.kind === "word") return [{ name, local: slot.type.text, isClass: false, inline: true }];
    const type = slot.type as Name;
    const shape = project.shape(type);
    // Its file may be gone since an earlier survey.
    if (Object.hasOwn(published, name) && !(shape && project.visible.get(shape.owner)?.names.includes(shape.name)))
      return [];
    // An import in a namespace would make it a value, which cannot merge with a variable.
    const inline = type.from !== draft.path && !source.isEsModule && !pairs && !takesValues(source);
    return [
      {
        name,
        local: printer.type({ ...type, inline }).join(""),
        isClass: shape?.form !== "type" || (!shape.keyword && Object.hasOwn(reexports, name)),
        inline,
        shape,
      },
    ];
  });
  if (source.isEsModule) {
    const listed = esExports(source.tree);
    const types = reexported
      .filter(
        ({ name, isClass }) =>
          (!isClass || Object.hasOwn(published, name)) &&
          !classes.includes(name) &&
          !own.some((shape) => shape.name === name && shape.form === "type"),
      )
      .map(({ name, local }) => renamed(local, name));
    const hidden = [...classes.filter((name) => !listed.includes(name)), ...types];
    return hidden.length
      ? [[`export type ${braced(hidden, source.style.indent).replaceAll("\n", source.style.newline)}${semicolon}`]]
      : [];
  }

  const types = [
    ...own
      .filter((shape) => shape.form === "type")
      .map(({ name }) => ({ name, local: name, isClass: !!source.topLevel(name) })),
    ...classes.map((name) => ({ name, local: name, isClass: true })),
    ...reexported,
  ];
  const isNeeded = draft.declared.byName || types.length > 0 || pairs?.some(({ local }) => isNominal(source, local));
  if (pairs && exports.form === "named") {
    for (const one of exports.exports) writeNamed(draft, one, edits);
    return [listing(draft, printer, "exports", pairs, types), [`export = exports${semicolon}`]];
  }
  // Declaration files keep a namespace's types only if `export =` has a plain name.
  if (pairs && isNeeded)
    return [
      listing(draft, printer, "module.exports", pairs, types),
      [`import ${aliasName(draft)} = module.exports${semicolon}`],
      [`export = ${aliasName(draft)}${semicolon}`],
    ];

  const namespace = namespaceLines(project, draft, printer, types);
  const name = namespaceName(source);
  const stated = (...type: Text): Text[] =>
    namespace.length
      ? [[`const ${name} = module.exports as `, ...type, semicolon], ...namespace, [`export = ${name}${semicolon}`]]
      : [["export = module.exports as ", ...type, semicolon]];
  switch (exports.form) {
    case "replaced":
      return writeReplaced(draft, printer, exports, namespace, edits);
    case "repeated":
    case "properties":
      if (exports.form === "repeated" && exports.value) declareAbove(draft, exports.value, exports.name, edits);
      if (extendsLoaded(source)) return stated(...printer.slot(draft.annotation(source.tree) ?? { type: UNKNOWN }));
      return exports.restated
        ? stated(`typeof ${exports.name}`)
        : [...namespace, [`export = ${exports.name}${semicolon}`]];
    case "stated":
      if (exports.constant) edits.insert(exports.assignments[0].getStart(), `const ${exports.constant} = `);
      if (exports.name) return [...namespace, [`export = ${exports.name}${semicolon}`]];
      return stated(...printer.slot(draft.annotation(source.tree) ?? { type: UNKNOWN }));
    default:
      return [];
  }
}

/** Brackets stop Node's search for names where it stopped in the original. */
function hideFromLexer(source: Source, literal: ts.Expression | undefined, edits: Edits<Mark>): void {
  const hidden = literal && !raisableLoads(source).some((one) => one.isBarrel) && valuePastLexed(source, literal);
  if (!hidden) return;
  edits.insert(hidden.getStart(), "(");
  edits.insertLast(hidden.end, ")");
}

/** The declaration of `exports`, for a file that only sets its properties. */
export function declareExports(draft: Draft, printer: Printer): Text[] {
  const slot = exportsOf(draft.source).form === "properties" ? draft.annotation(draft.source.tree) : undefined;
  const keyword = exportsUses(draft.source).some(isTarget) ? "let" : "const";
  return slot ? [[`declare ${keyword} exports: `, ...printer.slot(slot), draft.source.style.semicolon]] : [];
}

function writeReplaced(
  draft: Draft,
  printer: Printer,
  { statement, value, name, hoisted }: Extract<Exports, { form: "replaced" }>,
  namespace: Text[],
  edits: Edits<Mark>,
): Text[] {
  const { source, declared } = draft;
  const { semicolon, newline, quote } = source.style;
  const start = statement.getStart();
  const isBarrel = raisableLoads(source).some((one) => one.isBarrel);
  const hidden = isBarrel
    ? lexed(source).exports
    : fragileKeys(source, value, (node) => draft.cast(node) !== undefined);
  const hints = hidden.map((key): Text => {
    const target = isIdentifierName(key) ? `.${key}` : `[${quote}${JSON.stringify(key).slice(1, -1)}${quote}]`;
    const excuse = "// eslint-disable-next-line -- Shows Node the name, for `import`.";
    return [excuse, newline, `0 && (module.exports${target} = 0)${semicolon}`];
  });
  const isDeclared = declaredName(source, value) !== undefined;
  const slot = draft.annotation(statement.expression);
  if (
    !hoisted ||
    !name ||
    !(isDeclared || isBarrel || slot || namespace.length || declared.exportName || declared.byName)
  ) {
    edits.insert(start, ...namespace.flatMap((line) => [...line, newline]));
    edits.replace(start, (statement.expression as ts.BinaryExpression).left.end, "export");
    return hints;
  }
  if (isDeclared) declareValue(draft, statement, value, edits);
  else if (staysAssigned(source, value) && !isBarrel) edits.insert(start, `const ${name} = `);
  else edits.replace(start, value.getStart(), `const ${name}`, ...(slot ? [": ", ...printer.slot(slot)] : []), " = ");
  return [...hints, ...namespace, [`export = ${name}${semicolon}`]];
}

/** Gives an exported value its top-level name. The assignment stays, at the same point of the program. */
function writeNamed(
  draft: Draft,
  { name, local, form, statement, value, reads }: NamedExport,
  edits: Edits<Mark>,
): void {
  const { style } = draft.source;
  // Only `exports` has the namespace's types.
  for (const { expression } of reads)
    if (expression.getText() === "module.exports")
      edits.replace(expression.getStart(), expression.end - "exports".length);
  if (form === "alias") return;
  const head = `${isImportedExport(draft, value) ? "import" : "const"} ${local} = `;
  // Through `exports`, the constant's type would depend on itself.
  if (isAnonymous(value))
    return edits.replace(statement.getStart(), value.getStart(), `${head}module.exports.${name} = `);
  if (form === "declaration") declareValue(draft, statement, value, edits);
  else edits.replace(statement.getStart(), value.getStart(), head);
  assignBelow(draft, statement, local, style.newline.repeat(form === "declaration" ? 2 : 1), edits);
}

function declareAbove(draft: Draft, value: ts.Expression, name: string, edits: Edits<Mark>): void {
  const statement = value.parent.parent as ts.ExpressionStatement;
  declareValue(draft, statement, value, edits);
  assignBelow(draft, statement, name, draft.source.style.newline.repeat(2), edits);
}

/** Repeats an assignment whose value has become the declaration of `local`. */
function assignBelow(
  { source: { text, style } }: Draft,
  statement: ts.ExpressionStatement,
  local: string,
  gap: string,
  edits: Edits<Mark>,
): void {
  const { left, right } = statement.expression as ts.BinaryExpression;
  const end = Math.max(endOfLine(text, statement.end), right.end);
  const isOpen = /^[ \t]*[^\s]/.test(text.slice(end, end + 200));
  edits.insertLast(end, gap, `${left.getText()} = ${local}`, isOpen ? ";" : style.semicolon);
}

/** Turns `exported = function f() {}` into the declaration of that function, or of a class. */
function declareValue(draft: Draft, statement: ts.Statement, value: ts.Expression, edits: Edits<Mark>): void {
  edits.replace(statement.getStart(), value.getStart());
  if (draft.source.text.slice(value.end, statement.end) === ";") edits.replace(value.end, statement.end);
}

/** A namespace that exports the file's own declarations, so that a class stays a type and a symbol unique. */
function listing(
  { source }: Draft,
  printer: Printer,
  name: string,
  pairs: { local: string; exported: string }[],
  types: ExportedType[],
): Text {
  const { indent, newline } = source.style;
  const others = new Map(types.map((type) => [type.name, renamed(type.local, type.name)]));
  for (const { exported } of pairs) others.delete(exported);
  const values = pairs.map(({ local, exported }) => renamed(local, exported));
  const lines: Text[] = [[`export ${braced(values, indent)}`]];
  if (others.size) lines.push([`export type ${braced([...others.values()], indent)}`]);
  return [`declare namespace ${name} {`, ...printer.block(lines, indent), newline, "}"];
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
function namespaceLines(project: Project, draft: Draft, printer: Printer, types: ExportedType[]): Text[] {
  const { source } = draft;
  const { semicolon, newline, indent } = source.style;
  const name = namespaceName(source);
  if (!name) return [];
  const holdsValues = takesValues(source);
  const properties = holdsValues
    ? exportedProperties(source).filter((one, at, all) => all.findIndex((other) => other.name === one.name) === at)
    : [];
  const makers = new Set(
    attachedMakers(source)
      .map(accessName)
      .filter((maker) => !properties.some((one) => one.name === maker)),
  );
  const exported = types.filter(
    (type) =>
      type.name !== name &&
      !makers.has(type.name) &&
      !properties.some((property) => property.name === type.name) &&
      types.findLast((other) => other.name === type.name) === type,
  );

  // A class would make the namespace a value, which cannot merge with a variable. An alias of it does not.
  // Nor may a list repeat the name of a property, which a type of its own may.
  const statics = new Set(
    exported.length ? assignedStatics(source).flatMap((one) => (one.owner === name ? one.name : [])) : [],
  );
  const repeated = exported.filter((type) => !type.inline && statics.has(type.name));
  const aliased = exported.filter((type) => (type.isClass && !type.inline && !holdsValues) || repeated.includes(type));
  const own = (name: string): Shape | undefined => project.shape({ name, from: draft.path });
  const aliasOf = (local: string): string => {
    let free = `Exported${local}`;
    while (own(free) || source.topLevel(free)) free += "Type";
    return free;
  };
  const alias = (head: string, shape: Shape | undefined, meant: string): Text => {
    const generics = shape?.generics ?? project.drafts.get(shape?.owner ?? "")?.declared.generics[shape?.node ?? ""];
    const names = generics?.replace(/\0[^\0]*\0/g, "").match(/(?<=^|, )[\w$]+(?= extends | = |, |$)/g);
    return [`type ${head}`, ...printer.generics(generics), ` = ${meant}${names ? `<${names.join(", ")}>` : ""}`];
  };
  const aliases = [...new Set(aliased.map(({ local }) => local))].map((local): Text => [
    ...alias(aliasOf(local), own(local), local),
    semicolon,
  ]);
  const main = types.find((type) => type.name === name && type.local.startsWith(INSTANCE));
  if (main) aliases.push([`type ${name} = ${main.local}${semicolon}`]);
  const nested = draft.declared.nested.flatMap(({ type }) => {
    // After a block, a semicolon is a statement, and a declared namespace may hold none.
    const isBlock = type.kind === "word" && /^(const |abstract )?(enum|namespace|module|class) /m.test(type.text);
    return printer.block([printer.type(type)], indent).slice(0, isBlock ? -1 : undefined);
  });
  if (nested.length) aliases.push([`declare namespace ${name} {`, ...nested, newline, "}"]);
  const listed = exported
    .filter((type) => !type.inline && !repeated.includes(type))
    .map((type) => renamed(aliased.includes(type) ? aliasOf(type.local) : type.local, type.name));
  const wrapped = braced(listed, indent);
  const lines: Text[] = listed.length ? [[`export type ${wrapped}`]] : [];
  for (const { name, local, shape } of exported.filter(({ inline }) => inline))
    lines.push(["export ", ...alias(name, local.endsWith(">") ? undefined : shape, local)]);
  for (const { name, local } of repeated) lines.push(["export ", ...alias(name, own(local), aliasOf(local))]);
  for (const maker of makers) lines.push([`export { ${maker} }`]);
  for (const property of properties.filter((one) => isIdentifierName(one.name))) {
    const slot = draft.annotation(property.assignment);
    const local = assigned(property.assignment).getText();
    const type = slot ? printer.slot(slot) : [`typeof ${local}`];
    const hidden = `_${property.name}`;
    const isMaker = types.some((one) => one.name === property.name && one.local.startsWith(INSTANCE));
    if (!slot && !isMaker) lines.push([`export { ${renamed(local, property.name)} }`]);
    else if (!isMaker && !isReserved(property.name) && !source.topLevel(property.name))
      lines.push([`export let ${property.name}: `, ...type]);
    else
      lines.push([`let ${hidden}: `, ...type], ...(isMaker ? [[`type ${hidden} = ${INSTANCE}${hidden}>`]] : []), [
        `export { ${hidden} as ${property.name} }`,
      ]);
  }
  if (!lines.length) return aliases;
  if (lines.length === 1 && !wrapped.includes("\n"))
    return [...aliases, [`declare namespace ${name} { `, ...joined(lines, ""), " }"]];
  return [...aliases, [`declare namespace ${name} {`, ...printer.block(lines, indent), newline, "}"]];
}
