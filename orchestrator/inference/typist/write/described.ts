/** Writes the declaration file of a module that has no types. */
import path from "node:path";
import { Draft, Project, type Described } from "../draft";
import { Edits } from "../edits";
import { camelCase, isIdentifierName, isReserved } from "../syntax";
import { NOTHING, isRecord, slotOf } from "../types";
import { renderAdditions } from "./additions";
import { Imports, PACKAGE, type Locate } from "./imports";
import { Printer, joined, type Mark, type Text } from "./printer";
import { shapesIn, type Rendering } from "./render";

export function renderDescribed(
  project: Project,
  draft: Draft,
  locate: Locate,
  { patterns, es, extensions }: Described,
): Rendering {
  if (extensions) return renderAdditions(project, draft, locate, extensions);
  const { newline, indent, semicolon, quote } = draft.source.style;
  const shapes = shapesIn(project, draft);
  const imports = new Imports(project, draft, locate, new Set());
  const printer = new Printer(draft.source.style, imports, project);
  const slot = draft.annotation(draft.source.tree) ?? slotOf(NOTHING);
  const { type } = slot;
  const declare = patterns.length ? "" : "declare ";
  const own = path.posix.basename(draft.path.replace(PACKAGE, "")).replace(/\.\w+$/, "");
  const camel = camelCase(own);
  const name = isIdentifierName(camel) && !isReserved(camel) ? camel : "main";

  const lines: Text[] = shapes.map((shape) => [`type `, { mark: shape }, shape.name, " = ", ...printer.slot(shape)]);
  if (!es) {
    const isBlock = type.kind === "fields" && printer.lines(type).length > 0 && !isRecord(type);
    const block = isBlock ? printer.lines(type).flatMap((line) => [`\n${indent}`, ...line, semicolon]) : [];
    const text: Text = isBlock ? [{ mark: slot }, "{", { mark: type }, ...block, "\n}"] : printer.slot(slot);
    lines.push([`${declare}const ${name}: `, ...text], [`export = ${name}`]);
  }
  for (const member of es && type.kind === "fields" ? type.members : []) {
    const isDefault = member.name === "default";
    const head = `${isDefault ? "" : "export "}${declare}`;
    const local = isDefault ? name : member.name;
    // A declaration file names the type of a function by its module, which the package's users do not have.
    if (member.method && member.type.kind === "signature" && !patterns.length)
      lines.push([`${head}function ${local}`, ...printer.signature(member.type, ": ")]);
    else lines.push([`${head}const ${local}: `, ...printer.slot(member)]);
    if (isDefault) lines.push([`export default ${name}`]);
  }
  if (!lines.length) lines.push(["export {}"]);

  const module = (pattern: string, body: Text[]): Text => [
    `declare module ${printer.quoted(pattern)} {`,
    ...printer.block(body, indent),
    `${newline}}${newline}`,
  ];
  const first = quote + patterns[0] + quote;
  const again: Text[] = es
    ? [[`export * from ${first}`]]
    : [[`import ${name} = require(${first})`], [`export = ${name}`]];
  if (es && type.kind === "fields" && type.members.some((member) => member.name === "default"))
    again.push([`export { default } from ${first}`]);
  const text = patterns.length
    ? joined(
        patterns.map((pattern, at) => module(pattern, at ? again : lines)),
        newline,
      )
    : [
        ...imports.lines().map((line) => line + newline),
        ...printer.block(lines, "").slice(imports.lines().length ? 0 : 1),
        newline,
      ];
  const edits = new Edits<Mark>();
  edits.insert(0, ...text);
  return { edited: edits.apply(""), sources: [...imports.sources].sort() };
}
