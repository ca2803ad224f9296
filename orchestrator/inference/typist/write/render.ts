/** Joins an original file and its draft into TypeScript. Original text is only ever added to, module forms aside. */
import ts from "typescript";
import { nameFor, typesOf, type Draft, type Project, type Shape } from "../draft";
import { Edits, type Edited } from "../edits";
import { canExportTypes, declaredName, isStated } from "../modules";
import { isImportLike } from "../requires";
import { endOfLine, indentAt, keyOf, startOf } from "../source";
import { hasModifier, type Callable } from "../syntax";
import { NOTHING, isRecord, namesIn, type Fields, type Parameter, type Slot } from "../types";
import { writeAnnotations, writePromised } from "./annotations";
import { writeCatches } from "./catches";
import { dropExitReturns } from "./exits";
import { declareExports, writeExports } from "./exports";
import { Imports, isLocal, type Locate } from "./imports";
import { Printer, joined, type Mark, type Text } from "./printer";
import { raiseLoads, writeRaised } from "./raised";
import { keepLoads, keepTypedCalls, writeImports } from "./requires";

export interface Rendering {
  edited: Edited<Mark>;
  /** The other sources whose types it imports. */
  sources: string[];
}

/** The shapes that a file declares. */
export function shapesIn(project: Project, draft: Draft): Shape[] {
  const fixed = project
    .shapesOf(draft.path)
    .filter((shape) => shape.shared || shape.form !== "type" || shape.position !== undefined);
  const types = [...draft.slots().map((slot) => slot.type), ...fixed.flatMap(typesOf)];
  const local = (shape: Shape): boolean => isLocal(project, draft, shape);
  const shapes = new Set([...fixed, ...project.reachable(types, local)].filter(local));
  return project.inOrder(shapes, draft);
}

/** Without `declaresFields`, the members of a class go into an interface and a namespace of its name. */
export function render(project: Project, draft: Draft, locate: Locate, declaresFields: boolean): Rendering {
  const { source, declared } = draft;
  const { newline, semicolon } = source.style;
  const all = shapesIn(project, draft);
  const inlined = usedOnce(project, draft, all);
  const shapes = all.filter((shape) => !inlined.has(shape));
  keepTypedCalls(draft);
  const raised = raiseLoads(draft, all);
  const imports = new Imports(project, draft, locate, inlined, raised);
  const printer = new Printer(source.style, imports, project);
  const edits = new Edits<Mark>();
  const keyword = source.isEsModule ? "export " : "";

  // Declarations are printed first and inserted first, but the imports that they need are known only at the end.
  const firstCode = source.tree.statements.find((statement) => !isImportLike(statement));
  const lastImport = source.tree.statements.findLast((statement) => !firstCode || statement.end <= firstCode.pos);
  const firstLines: Text = [];
  const defined = shapes.flatMap((shape) => (shape.owner === draft.path ? (shape.position ?? []) : []));
  edits.insertLater(Math.min(firstCode ? startOfComments(firstCode) : source.text.length, ...defined), firstLines);

  const places = placesOf(project, draft, shapes);
  const ambient = Object.entries(declared.ambient).map(([name, slot]): Text => [
    `declare ${slot.optional ? "let" : "const"} ${name}: `,
    ...printer.slot(slot),
    semicolon,
  ]);
  const head = (statement: ts.Statement | undefined, text: Text): void => {
    const at = statement ? startOfComments(statement) : source.text.length;
    const spaced =
      at === 0 || /(^\uFEFF|\n[ \t]*\r?\n)$/.test(source.text.slice(Math.max(0, at - 40), at)) || opened.has(at);
    opened.add(at);
    edits.insert(at, spaced ? "" : newline, ...text, newline, newline);
  };
  const opened = new Set<number>();
  // A shape that describes a statement stands right above it.
  for (const shape of shapes.toSorted(
    (one, other) => Number(one.node !== undefined) - Number(other.node !== undefined),
  )) {
    const node = shape.node ? source.nodes.get(shape.node) : undefined;
    if (shape.form === "class" && node && ts.isClassLike(node))
      writeFields(draft, printer, edits, node, shape, declaresFields);
    else if (shape.position !== undefined && shape.owner === draft.path)
      edits.insert(shape.position, ...declare(draft, printer, shape, keyword), newline);
    else
      head(places.get(shape) ?? firstCode, declare(draft, printer, shape, shape.owner === draft.path ? keyword : ""));
  }
  for (const text of [...ambient, ...declareExports(draft, printer)]) head(firstCode, text);

  for (const [name, members] of Object.entries(declared.statics)) {
    const fn = source.topLevel(name)?.declarations[0] as ts.FunctionDeclaration;
    const lines = members.map((member): Text => [`let ${member.name}: `, ...printer.slot(member)]);
    head(fn, [
      `${hasModifier(fn, ts.SyntaxKind.ExportKeyword) ? "export " : ""}declare namespace ${name} {`,
      ...printer.block(lines, source.style.indent),
      newline,
      "}",
    ]);
  }

  for (const [start, end, text] of declared.lifted) edits.replace(start, end, text);
  writeRaised(draft, raised, edits);
  writeImports(draft, raised, edits);
  dropExitReturns(source, edits);
  writeCatches(source, edits);
  if (!project.keepsImports) keepLoads(draft, edits);
  const last = writeExports(project, draft, printer, edits, shapes, declared.borrowed);
  if (declared.notice) last.push([last.length ? newline : "", declared.notice.replaceAll("\n", newline)]);
  writePromised(draft, printer, edits);
  writeAnnotations(draft, printer, edits, raised);

  const lines = imports.lines().join(newline);
  if (lines && lastImport)
    edits.insert(
      endOfLine(source.text, lastImport.end),
      ts.isExpressionStatement(lastImport) ? newline : "",
      newline,
      lines,
    );
  else if (lines) firstLines.push(lines, newline, newline);
  const closed = source.text.endsWith("\n");
  if (last.length)
    edits.insertLast(
      source.text.length,
      closed ? "" : newline,
      /\n\s*\n$/.test(source.text) ? "" : newline,
      ...joined(last, newline),
      closed ? newline : "",
    );
  return { edited: edits.apply(source.text), sources: [...imports.sources].sort() };
}

/** A short type that is needed in one place reads better there than under a name. */
function usedOnce(project: Project, draft: Draft, shapes: Shape[]): Set<Shape> {
  const uses = new Map<Shape | undefined, number>();
  for (const type of [...draft.slots().map((slot) => slot.type), ...shapes.flatMap(typesOf)]) {
    for (const name of namesIn(type)) uses.set(project.shape(name), (uses.get(project.shape(name)) ?? 0) + 1);
  }
  const size = ({ type }: Shape): number =>
    type.kind === "signature"
      ? type.parameters.length
      : type.kind === "fields" && !type.signatures?.length
        ? type.members.length
        : Infinity;
  const isShort = (shape: Shape): boolean =>
    size(shape) <= 2 && !shape.bases.length && shape.node === undefined && shape.doc === undefined;
  const isRecursive = (shape: Shape): boolean => project.reachable([shape.type], isShort).has(shape);
  const isRare = (shape: Shape): boolean => (uses.get(shape) === 1 && !shape.shared) || shape.owner !== draft.path;
  return new Set(shapes.filter((shape) => isRare(shape) && isShort(shape) && !isRecursive(shape)));
}

/** Each shape goes before the first statement that needs it. */
function placesOf(project: Project, draft: Draft, shapes: Shape[]): Map<Shape, ts.Statement> {
  const { source, declared } = draft;
  const places = new Map<Shape, ts.Statement>();
  const described = shapes.filter((shape) => shape.owner === draft.path && shape.node !== undefined);
  const casts = [...Object.entries(declared.assertions), ...draft.casts];
  const written = [
    ...described.map((shape): [string, Slot] => [shape.node as string, shape]),
    ...Object.entries(declared.annotations),
    ...Object.entries(declared.receivers),
    ...casts.flatMap(([key, { to }]): [string, Slot][] => (to ? [[key, to]] : [])),
    ...Object.entries(declared.typeArguments).flatMap(([key, slots]) =>
      slots.map((slot): [string, Slot] => [key, slot]),
    ),
    ...Object.entries(declared.overloads),
    ...Object.entries(declared.promised).flatMap(([key, slots]) => slots.map((slot): [string, Slot] => [key, slot])),
  ]
    .filter(([key]) => key !== keyOf(source.tree))
    .map(([key, slot]) => ({ start: startOf(key), slot }))
    .sort((one, other) => other.start - one.start);
  if (!shapes.some((shape) => shape.form !== "class")) return places;
  for (const statement of source.tree.statements) {
    const slots = written
      .splice(written.findLastIndex(({ start }) => start >= statement.end) + 1)
      .map(({ slot }) => slot);
    if (isImportLike(statement)) continue;
    for (const shape of described) if (slots.includes(shape)) places.set(shape, statement);
    const types = slots.map((slot) => slot.type);
    const isNew = (shape: Shape): boolean =>
      shape.form === "type" && !places.has(shape) && isLocal(project, draft, shape);
    for (const shape of [...project.reachable(types, isNew)].filter(isNew)) places.set(shape, statement);
  }
  return places;
}

function declare(draft: Draft, printer: Printer, shape: Shape, keyword: string): Text {
  const { newline, indent, semicolon } = draft.source.style;
  const { type } = shape;
  const name: Text = [{ mark: shape }, ...printer.type(nameFor(shape)), ...printer.generics(shape.generics)];
  const doc = shape.doc ? shape.doc.replaceAll("\n", newline) + newline : "";
  if (shape.keyword) {
    const text = printer
      .type(type)
      .map((piece) => (typeof piece === "string" ? piece.replaceAll("\n", newline) : piece));
    return [`${doc}${keyword}${shape.keyword} `, ...name, ...text, shape.keyword === "type" ? semicolon : ""];
  }
  if (
    type.kind === "union" &&
    type.parts.length > 1 &&
    type.parts.every((part) => part.kind === "fields" && !isRecord(part))
  ) {
    const variants = type.parts.flatMap((part) => [newline, indent, "| ", ...printer.type(part)]);
    return [`${doc}${keyword}type `, ...name, " =", ...variants, semicolon];
  }
  if (
    type.kind !== "fields" ||
    (isRecord(type) &&
      !shape.bases.length &&
      shape.form === "type" &&
      !namesIn(type).some((one) => one.name === shape.name))
  ) {
    return [`${doc}${keyword}type `, ...name, " = ", ...printer.slot(shape), semicolon];
  }
  const bases = shape.bases.map((base) => printer.type(base));
  const heritage = bases.length ? [" extends ", ...joined(bases, ", ")] : [];
  const body = (lines: Text[]): Text => [
    "{",
    { mark: type },
    ...printer.block(lines, indent),
    lines.length ? newline : "",
    "}",
  ];
  if (shape.form === "constructor") {
    const fn = draft.source.nodes.get(shape.node ?? "") as Callable;
    const constructor: Text = [
      "constructor(",
      ...joined(printer.parameters(constructorParameters(draft, fn)), ", "),
      ")",
    ];
    const promised = shape.promised ?? [];
    const isPromised = promised.some(({ text }) => /^constructor\b/m.test(text));
    const isExported = hasModifier(fn, ts.SyntaxKind.ExportKeyword);
    return [
      `${isExported ? "export " : ""}declare class `,
      ...name,
      ...heritage,
      " ",
      ...body([
        ...(isPromised ? [] : [constructor]),
        ...promised.map((line) => printer.type(line)),
        ...printer.lines(type, "interface"),
      ]),
    ];
  }
  // An interface that cannot be exported would make its users' declarations unwritable. An alias is spelled out there.
  // In a UMD file an alias also saves casts, since only that fits a `Record`.
  if (shape.isAlias || !canExportTypes(draft) || isStated(draft.source) || shape.owner !== draft.path) {
    return [
      `${doc}type `,
      ...name,
      " = ",
      ...bases.flatMap((base) => [...base, " & "]),
      ...body(printer.lines(type)),
      semicolon,
    ];
  }
  return [`${doc}${keyword}interface `, ...name, ...heritage, " ", ...body(printer.lines(type, "interface"))];
}

/** The function's own slots, so that both signatures stay the same. */
export function constructorParameters(draft: Draft, fn: Callable): Parameter[] {
  const shown = draft.declared.overloads[keyOf(fn)]?.type;
  const more = shown?.kind === "signature" ? shown.parameters.slice(fn.parameters.length) : [];
  const own = fn.parameters.map((node, at): Parameter => {
    const slot = draft.annotation(node) ?? { type: NOTHING };
    const name = ts.isIdentifier(node.name) ? node.name.text : `argument${at + 1}`;
    return Object.assign(slot, { name }, node.dotDotDotToken && { rest: true }, node.initializer && { optional: true });
  });
  return [...own, ...more];
}

function writeFields(
  draft: Draft,
  printer: Printer,
  edits: Edits<Mark>,
  node: ts.ClassLikeDeclaration,
  shape: Shape,
  declaresFields: boolean,
): void {
  const { text, style } = draft.source;
  const fields = shape.type as Fields;
  const name = declaredName(draft.source, node) ?? (ts.isClassDeclaration(node) ? node.name?.text : undefined);
  const isBeside = !declaresFields && name !== undefined && ts.isClassDeclaration(node);
  const members = fields.members.filter(({ merged }) => !merged && !isBeside);
  const lines = printer.lines({ ...fields, members }, "class");
  const outside = indentAt(text, node.getStart());
  const others = fields.members.filter((member) => !members.includes(member));
  const statics = others.filter((member) => isBeside && member.static);
  const merged = printer.lines({ kind: "fields", members: others.filter((member) => !statics.includes(member)) });
  if (statics.length) {
    const lets = statics.map((member): Text => [`let ${member.name}: `, ...printer.slot(member)]);
    const head = `${hasModifier(node, ts.SyntaxKind.ExportKeyword) ? "export " : ""}declare namespace ${name} {`;
    const body = printer.block(lets, outside + style.indent);
    edits.insert(
      startOfComments(node as ts.ClassDeclaration),
      outside,
      head,
      ...body,
      `${style.newline}${outside}}`,
      style.newline.repeat(2),
    );
  }
  if ((merged.length || shape.bases.length) && name) {
    const statement = ts.findAncestor(node, ts.isStatement) as ts.Statement;
    const generics = draft.declared.generics[keyOf(node)];
    const keyword = ts.isClassDeclaration(node) ? node.getText().split(/\bclass\b/, 1)[0] : "";
    const bases = joined(
      shape.bases.map((base) => printer.type(base)),
      ", ",
    );
    const head: Text = [
      `${keyword}interface `,
      { mark: shape },
      name,
      ...printer.generics(generics),
      bases.length ? " extends " : "",
      ...bases,
    ];
    const body = printer.block(merged, outside + style.indent);
    edits.insert(
      startOfComments(statement),
      outside,
      ...head,
      " {",
      { mark: fields },
      ...body,
      body.length ? style.newline + outside : "",
      "}",
      style.newline,
      style.newline,
    );
  }
  const first = node.members[0];
  const startsLine = first !== undefined && text.slice(node.members.pos, first.getStart()).includes("\n");
  edits.insert(node.members.pos, { mark: fields });
  if (!lines.length) return;
  const block = printer.block(lines, startsLine ? indentAt(text, first.getStart()) : outside + style.indent);
  const at = startsLine ? endOfLine(text, node.members.pos) : node.members.pos;
  edits.insert(at, ...block, /^\r?\n[ \t]*\r?\n/.test(text.slice(at, at + 40)) ? "" : style.newline);
}

/** The start of a statement's line, or of the comments that belong to it. */
function startOfComments(statement: ts.Statement): number {
  const { text } = statement.getSourceFile();
  let start = statement.getStart();
  const comments = ts.getLeadingCommentRanges(text, statement.pos) ?? [];
  // A file's first comment is about the file, unless it is plain prose above a class or a function.
  const isNamed = ts.isClassDeclaration(statement) || ts.isFunctionDeclaration(statement);
  const mayBeHeader = !statement.pos && (!isNamed || /[@!*]|\/{3}|licen|copyright|eslint/i.test(text.slice(0, start)));
  for (const comment of comments.reverse()) {
    const isLast = start === statement.getStart();
    const isDoc =
      text.startsWith("/**", comment.pos) &&
      !/@(typedef|callback|import|file|module|license)\b/.test(text.slice(comment.pos, comment.end));
    const adjoins = !/\n\s*\n/.test(text.slice(comment.end, start));
    if (!(adjoins && (!mayBeHeader || isDoc)) && !(isLast && isDoc && statement.pos > 0)) break;
    start = comment.pos;
  }
  return start - (/(?<=^|\n)[ \t;]{0,199}$/.exec(text.slice(Math.max(0, start - 200), start))?.[0].length ?? 0);
}
