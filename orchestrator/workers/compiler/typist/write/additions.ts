/** Writes the declaration file with what a project adds to its frameworks' types. */
import type { Draft, Project } from "../draft";
import { Edits } from "../edits";
import type { Extension } from "../frameworks/framework";
import type { Fields } from "../types";
import { Imports, type Locate } from "./imports";
import { Printer, type Mark, type Text } from "./printer";
import type { Rendering } from "./render";

export function renderAdditions(project: Project, draft: Draft, locate: Locate, extensions: Extension[]): Rendering {
  const { newline, indent, semicolon } = draft.source.style;
  const imports = new Imports(project, draft, locate, new Set());
  const printer = new Printer(draft.source.style, imports, project);
  const head: Text = [];
  const blocks = new Map<string, Text>();
  extensions.forEach(({ module, namespace, name }, at) => {
    const shape = project.shape({ name: `${draft.path}${at}`, from: draft.path });
    if (shape?.type.kind !== "fields") return;
    const [key, margin] = module
      ? [`module ${printer.quoted(module)}`, indent]
      : [`namespace ${namespace}`, indent + indent];
    // An interface can extend only a name.
    const alias = `Own${name}`;
    for (const base of shape.bases) head.push(`type ${alias} = `, ...printer.type(base), semicolon, newline, newline);
    const body = printer.block(printer.lines(shape.type as Fields, "interface"), margin + indent);
    blocks.set(key, [
      ...(blocks.get(key) ?? []),
      `${newline}${margin}interface ${name} ${shape.bases.length ? `extends ${alias} ` : ""}{`,
      { mark: shape.type },
      ...body,
      body.length ? newline + margin : "",
      "}",
    ]);
  });
  const text = [...blocks].flatMap(([key, body]): Text =>
    key.startsWith("module")
      ? [`declare ${key} {`, ...body, `${newline}}${newline}${newline}`]
      : [`declare global {${newline}${indent}${key} {`, ...body, `${newline}${indent}}${newline}}${newline}${newline}`],
  );
  const loads = extensions.flatMap(({ module }) =>
    module ? [`import ${printer.quoted(module)}${semicolon}${newline}`] : [],
  );
  const edits = new Edits<Mark>();
  edits.insert(0, ...new Set(loads), loads.length ? newline : "", ...head, ...text, `export {}${semicolon}${newline}`);
  return { edited: edits.apply(""), sources: [...imports.sources].sort() };
}
