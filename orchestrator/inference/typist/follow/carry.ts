/** Carries a file's earlier types over to the parts of it that are still there. */
import ts from "typescript";
import { Draft, noDeclarations, type Cast, type Declarations, type Project } from "../draft";
import { chooseExports, exportsOf, exportsUses } from "../modules";
import { keyOf, type Source } from "../source";
import { enclosingCallable, inner, isAssignment, isAsync, isCallable, lineOf, walk, within } from "../syntax";
import { slotsIn, type Slot } from "../types";
import type { FileState } from "../workbench";
import { Match } from "./match";

/** The declarations that belong to nodes, and that an edit of the node calls into question. */
export const SEEDED = [
  "annotations",
  "receivers",
  "overloads",
  "generics",
  "typeArguments",
  "assertions",
  "expected",
  "passed",
  "claims",
] as const;

/** A source as it is now, and as it was if there was one. */
export interface Version {
  draft: Draft;
  past?: { source: Source; state: FileState; match: Match };
}

/** The key of the node that a declaration's key starts with. */
export function nodeKey(key: string): string {
  return /^\d+:\d+:\d+/.exec(key)?.[0] ?? key;
}

/** A draft with the module forms that the file has now. It has no types until `carry`. */
export function versionOf(
  source: Source,
  target: string,
  flags: Pick<Declarations, "entry" | "inCycle">,
  before?: { source: Source; state: FileState },
): Version {
  const old = before?.state.declared;
  const draft = new Draft(source, target, {
    ...noDeclarations(flags.entry || old?.entry === true),
    inCycle: flags.inCycle || old?.inCycle === true,
    exportName: old?.exportName,
    byName: old?.byName,
  });
  chooseExports(draft);
  if (!before) return { draft };
  chooseExports(new Draft(before.source, target, before.state.declared));
  return { draft, past: { ...before, match: new Match(before.source.tree, source.tree) } };
}

export function carry(project: Project, { draft, past }: Version): void {
  if (!past) return;
  const { source, declared } = draft;
  const { match, state } = past;
  const old = state.declared;
  const novel = novelNodes(source, past.source, match);
  const nodeFor = (key: string): ts.Node | undefined => match.now.get(past.source.nodes.get(nodeKey(key)) as ts.Node);
  const moved = <T>(all: Record<string, T>, keeps = (_node: ts.Node, _value: T): boolean => true): Record<string, T> =>
    Object.fromEntries(
      Object.entries(all).flatMap(([key, value]) => {
        const node = nodeFor(key);
        return node && keeps(node, value) ? [[keyOf(node) + key.slice(nodeKey(key).length), value]] : [];
      }),
    );

  for (const [key, value] of [...Object.entries(old.annotations), ...Object.entries(old.assertions)]) {
    const node = nodeFor(key);
    if (node && isStale(value, past.source, source)) novel.add(node);
    // What a declaration file promises outranks the edit.
    else if (node && "type" in value && value.claim?.origin === "declaration file") novel.delete(node);
  }
  const retyped = Object.keys(old.generics).flatMap((key) => {
    const fn = nodeFor(key);
    return fn && isCallable(fn) && !ts.getJSDocTags(fn).some(ts.isJSDocTemplateTag) && usesAnew(source, match, fn)
      ? fn
      : [];
  });
  for (const fn of retyped) walk(fn, (node) => void novel.add(node));
  for (const name of SEEDED) {
    const all: Record<string, unknown> | undefined = old[name];
    if (all) Object.assign(declared, { [name]: moved(all, (node) => !novel.has(node)) });
  }
  for (const key of Object.keys(declared.receivers))
    if (ts.isArrowFunction(source.nodes.get(key) as ts.Node)) delete declared.receivers[key];
  Object.assign(declared, {
    promised: moved(old.promised),
    docs: moved(old.docs),
    pending: moved(old.pending),
    nested: old.nested,
    notice: old.notice,
    reexports: old.reexports,
    published: old.published,
    statics: Object.fromEntries(
      Object.entries(old.statics).filter(([name]) =>
        source.topLevel(name)?.declarations.some(ts.isFunctionDeclaration),
      ),
    ),
    ambient: Object.fromEntries(Object.entries(old.ambient).filter(([name]) => source.free.has(name))),
  });

  const lines = new Set(match.added.filter((node) => !ts.isBlock(node)).map(lineOf));
  const stays = (node: ts.Node, cast: Cast): boolean =>
    !isStale(cast, past.source, source) &&
    !retyped.some((fn) => within(node, fn)) &&
    (!lines.has(lineOf(node)) || isWrappedWhole(match, node));
  draft.casts = new Map(Object.entries(moved(state.casts, stays)));

  for (const shape of project.shapesOf(draft.path)) {
    const node = shape.node ? nodeFor(shape.node) : undefined;
    Object.assign(shape, { node: node && keyOf(node), position: undefined });
    const isMaker =
      shape.form === "class" ? node && ts.isClassLike(node) : node && isCallable(node) && !ts.isArrowFunction(node);
    if (shape.form !== "type" && !isMaker) project.remove(shape);
  }
  draft.edit = { novel, borrowed: old.borrowed.filter((name) => source.topLevel(name)) };
  keep(project, draft, state);
}

/** The draft of a source that has not changed. */
export function restore(source: Source, target: string, state: FileState): Draft {
  const draft = new Draft(source, target, state.declared);
  if (!state.declared.described) chooseExports(draft);
  draft.edit = { novel: new Set(), borrowed: state.declared.borrowed };
  return draft;
}

/** From now on, only an error changes the types that a draft has. */
export function keep(project: Project, draft: Draft, state: FileState): void {
  const mark = (slot: Slot): void => {
    project.kept.add(slot);
    slotsIn(slot.type).forEach(mark);
  };
  const shapes = state.shapes.flatMap(({ name, owner }) => project.shape({ name, from: owner }) ?? []);
  if (draft.edit) draft.edit.order = shapes;
  [...draft.slots(), ...shapes].forEach(mark);
  for (const cast of draft.casts.values()) project.kept.add(cast);
}

/** The local variables that new code uses start from their earlier types, but are weighed again. */
export function loosenLocals(project: Project, { draft, past }: Version): void {
  const declarations = past?.match.added.flatMap((node) => draft.source.variable(node)?.declarations ?? []) ?? [];
  for (const node of declarations.filter(ts.isVariableDeclaration).filter(enclosingCallable)) {
    const slot = draft.annotation(node);
    if (slot?.documented) continue;
    if (slot) project.kept.delete(slot);
    draft.edit?.novel.add(node);
  }
}

/** An edit can make the other casts in its function needless. */
export function loosenCasts(project: Project, { draft, past }: Version): void {
  for (const [key, cast] of draft.casts) {
    const fn = enclosingCallable(draft.source.nodes.get(key) as ts.Node);
    if (fn && !past?.match.isSame(fn)) project.kept.delete(cast);
  }
}

/** Whether a type names a module by a specifier that its file no longer has. */
export function isStale(value: Slot | Cast, before: Source, after: Source): boolean {
  const specifiers = [...JSON.stringify(value).matchAll(/import\(\\?['"](\.[^'"\\]*)/g)].map(
    ([, specifier]) => specifier,
  );
  const has = ({ text }: Source, specifier: string): boolean =>
    [..."'\"`"].some((quote) => text.includes(quote + specifier + quote));
  return specifiers.some((specifier) => has(before, specifier) && !has(after, specifier));
}

/** An inferred type parameter says that the code never looks into a value, which new code may do. */
function usesAnew(source: Source, match: Match, fn: ts.Node): boolean {
  return match.added.some((node) => source.variable(node)?.declarations.some((one) => one !== fn && within(one, fn)));
}

function isWrappedWhole(match: Match, node: ts.Node): boolean {
  return match.isSame(ts.findAncestor(node, ts.isStatement) ?? node);
}

/** The new nodes, and the declarations that now say something else of their types. */
function novelNodes(source: Source, before: Source, match: Match): Set<ts.Node> {
  const novel = new Set(match.added);
  for (const [node, old] of match.then) {
    const value = isAssignment(node)
      ? node.right
      : ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node)
        ? node.initializer
        : undefined;
    const isReplaced = value !== undefined && !match.then.has(inner(value)) && !saysTheSame(value, old);
    if (isReplaced || statedOf(node) !== statedOf(old)) novel.add(node);
  }
  const { form } = exportsOf(source);
  const isRestated = form === "stated" && exportsUses(source).some((use) => !isWrappedWhole(match, use));
  if (form !== exportsOf(before).form || isRestated) novel.add(source.tree);
  return novel;
}

/** Whether a declaration's value is only renamed, or is absent or a truth value as it was. */
function saysTheSame(value: ts.Expression, old: ts.Node): boolean {
  const { initializer } = old as ts.VariableDeclaration;
  if (!initializer) return false;
  const areBoth = (form: RegExp): boolean => [value, initializer].every((one) => form.test(one.getText()));
  return (
    areBoth(/^(null|undefined|void 0)$/) ||
    areBoth(/^(true|false)$/) ||
    (ts.isIdentifier(value) && ts.isIdentifier(initializer) && initializer.text !== "undefined")
  );
}

/** What a declaration's JSDoc and syntax say of its type. */
function statedOf(node: ts.Node): string {
  const textOf = (type: ts.Node | undefined): string => type?.getText().replace(/[\s*]+/g, "") ?? "";
  const templates = (owner: ts.Node): string =>
    ts
      .getJSDocTags(owner)
      .filter(ts.isJSDocTemplateTag)
      .flatMap((tag) => [tag.constraint, ...tag.typeParameters].map(textOf))
      .join();
  if (ts.isParameter(node)) {
    const [tag] = ts.getJSDocParameterTags(node);
    const type = tag?.typeExpression?.type ?? ts.getJSDocType(node);
    const members = type && ts.isJSDocTypeLiteral(type) ? type.jsDocPropertyTags : undefined;
    const listed = members?.map((one) => [one.name.getText(), one.isBracketed, textOf(one.typeExpression)]);
    const pattern = ts.isIdentifier(node.name) ? "" : textOf(node.name);
    return [
      listed ?? textOf(type),
      tag?.isBracketed ?? false,
      !node.dotDotDotToken,
      pattern,
      templates(node.parent),
    ].join();
  }
  if (isCallable(node))
    return [
      textOf(ts.getJSDocReturnType(node)),
      textOf(ts.getJSDocThisTag(node)?.typeExpression),
      isAsync(node),
      !node.asteriskToken,
      templates(node),
    ].join();
  if (ts.isClassLike(node)) return templates(node);
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node))
    return textOf(ts.getJSDocType(node)) + (ts.isIdentifier(node.name) ? "" : textOf(node.name));
  return node.parent && ts.isParenthesizedExpression(node.parent) ? textOf(ts.getJSDocType(node.parent)) : "";
}
