/** Gives a name to each type that is long, and that a file spells out more than once. */
import ts from "typescript";
import { nameFor, type Draft } from "../draft";
import { sortOf } from "../infer/blend";
import { Names, rankedWords } from "../infer/naming";
import { inner, isAsync, isCallable, nameOf, walk, wordFor, type Callable } from "../syntax";
import {
  copy,
  fields,
  filter,
  identity,
  intersection,
  isNullish,
  isRecord,
  namesIn,
  partsOf,
  present,
  slotsIn,
  union,
  type Member,
  type Name,
  type Slot,
  type Type,
} from "../types";
import type { View } from "./view";

/** In characters, as it is written. */
const LONG = 50;
const TOO_LONG_FOR_ONE_USE = 110;

interface Spelling {
  slot: Slot;
  /** The original node nearest to it. */
  at: ts.Node;
  word?: string;
}

export function nameLongTypes(view: View): void {
  const { project, library } = view;
  const sources = view.files.map(({ draft }) => draft.source);
  const names = new Names(sources, (name) => library.isBuiltIn(name));
  for (const { name } of project.shapes.values()) names.reserve(name);
  for (const { draft, tree } of view.files.filter((file) => !file.draft.declared.described)) {
    const extended = uniteExtensions(view, tree);
    const spellings = new Map<string, Spelling[]>();
    const lengths = new Map<string, number>();
    const visit = (node: ts.Node): void => {
      const [outermost, element] = ts.isTypeNode(node) && !ts.isTypeNode(node.parent) ? view.slotsAt(node) : [];
      // A rest parameter has to be an array, so its element gets the name.
      const isRest = ts.isArrayTypeNode(node) && ts.isParameter(node.parent) && node.parent.dotDotDotToken;
      const slot = outermost && (node.getWidth() >= LONG || extended.has(outermost)) && (isRest ? element : outermost);
      if (!slot || "owner" in slot || slot.documented || project.kept.has(slot) || !isMovable(node, present(slot.type)))
        return node.forEachChild(visit);
      const key = identity(present(slot.type));
      const at = ts.findAncestor(node, (above) => !view.isInserted(above) && view.origin(above) !== undefined);
      spellings.set(key, [
        ...(spellings.get(key) ?? []),
        {
          slot,
          at: (at && view.origin(at)) ?? draft.source.tree,
          word: isRest ? `${commonEnding(slot.type)}Argument` : wordOf(node.parent),
        },
      ]);
      lengths.set(key, extended.has(slot) ? LONG : node.getText().replace(/ \| (null|undefined)$/g, "").length);
    };
    visit(tree);
    for (const [key, all] of spellings) {
      if ((lengths.get(key) ?? 0) < (all.length > 1 ? LONG : TOO_LONG_FOR_ONE_USE)) continue;
      const type = copy(present(all[0].slot.type));
      const words = new Map<string, number>();
      for (const { word } of all) if (word) words.set(word, (words.get(word) ?? 0) + 1);
      // A variable that is called `fn` may also hold what callers pass in its place.
      const isCalled = partsOf(type).every((part) => sortOf(part, project) === "function");
      const ranked = rankedWords(words).map((name) =>
        isCalled ? name : name.replace(/(Function|Callback)$/, "Argument"),
      );
      const [base] = type.kind === "intersection" ? type.parts : [];
      if (base?.kind === "name") ranked.push(base.name.replace(/.*\./, ""));
      if (!ranked.length && type.kind !== "signature") continue;
      const name = names.choose(ranked, all[0].at, draft.source, isCalled ? "Function" : "");
      const alias = nameFor(project.add({ name, owner: draft.path, form: "type", bases: [], type }));
      for (const { slot } of all) rename(draft, slot, alias);
    }
  }
}

/** The same type under a name still comes from where it came. */
function rename({ declared }: Draft, slot: Slot, alias: Name): void {
  const before = identity(slot.type);
  slot.type = union(alias, filter(slot.type, isNullish));
  for (const claim of [slot.claim, ...Object.values(declared.claims ?? {})])
    if (claim?.type === before) claim.type = identity(slot.type);
}

/** Whether a type means the same at the top of its file, and nothing is still to be found out inside it. */
function isMovable(node: ts.Node, type: Type): boolean {
  if (!/^(signature|union|intersection|fields)$/.test(type.kind) || isRecord(type)) return false;
  if (ts.isFunctionLike(node.parent) && "asteriskToken" in node.parent && isAsync(node.parent as Callable))
    return false;
  const isScoped = (part: Type): boolean =>
    part.kind === "word"
      ? /^[A-Z]|\b(this|typeof|keyof)\b/.test(part.text)
      : "parts" in part
        ? part.parts.some(isScoped)
        : slotsIn(part).some((slot) => isScoped(slot.type));
  return !isScoped(type);
}

/** The last word that two or more of the names in a type share, such as `Handler`. */
function commonEnding(type: Type): string {
  const names = new Set(namesIn(type).map(({ name }) => name));
  const endings = [...names].map((name) => /[A-Z][^A-Z]*$/.exec(name)?.[0]);
  return endings.find((one, at) => endings.indexOf(one) < at) ?? "";
}

function wordOf(owner: ts.Node): string | undefined {
  if (ts.isAsExpression(owner)) {
    const value = inner(owner);
    return wordFor(value) ?? (ts.isCallExpression(value) ? `${wordFor(value.expression) ?? ""}Result` : undefined);
  }
  if (ts.isFunctionLike(owner)) return `${(isCallable(owner) ? nameOf(owner) : owner.name?.getText()) ?? ""}Result`;
  const name = ts.getNameOfDeclaration(owner as ts.Declaration);
  return name && ts.isIdentifier(name) ? name.text : undefined;
}

/** Casts that each add a member or two to one variable's type become casts to one type that has them all. */
function uniteExtensions(view: View, tree: ts.SourceFile): Set<Slot> {
  const groups = new Map<string, { bases: Type[]; members: Map<string, Member>; slots: Slot[] }>();
  walk(tree, (node) => {
    const cast = ts.isAsExpression(node) ? view.mendingCast(node) : undefined;
    const slot = cast && !cast.forced && !view.project.kept.has(cast) ? cast.to : undefined;
    const parts =
      slot?.type.kind === "intersection" && isMovable((node as ts.AsExpression).type, slot.type) ? slot.type.parts : [];
    const [bases, added] = [parts.slice(0, -1), parts.at(-1)];
    if (!slot || added?.kind !== "fields" || added.index || added.signatures?.length) return;
    const key = `${wordOf(node)} ${bases.map(identity).join()}`;
    const group = groups.get(key) ?? { bases, members: new Map<string, Member>(), slots: [] };
    const agrees = (member: Member): boolean =>
      identity(fields([group.members.get(member.name) ?? member])) === identity(fields([member]));
    if (!added.members.every(agrees)) return;
    for (const member of added.members) group.members.set(member.name, member);
    groups.set(key, { ...group, slots: [...group.slots, slot] });
  });
  const shared = [...groups.values()].filter(({ slots }) => slots.length > 1);
  for (const { bases, members, slots } of shared)
    for (const slot of slots) slot.type = copy(intersection(...bases, fields([...members.values()])));
  return new Set(shared.flatMap(({ slots }) => slots));
}
