/** Knows a `@typedef` or a `@callback` again after an edit has renamed it, or moved it to another file. */
import ts from "typescript";
import type { Source } from "../source";
import { jsDocsOf, walk } from "../syntax";
import type { Version } from "./carry";

/** Two definitions under different names are one if they share this much. */
const ALIKE = 0.5;

interface Definition {
  name: string;
  from: string;
  /** The names of its members or parameters, or else its type. */
  parts: string[];
}

/** Each definition that its file no longer has, with the new one that has taken its place. */
export function movedDefinitions(edited: Version[]): [old: Definition, now: Definition][] {
  const olds = edited.flatMap(({ past }) => (past ? definitionsIn(past.source) : []));
  const news = edited.flatMap(({ draft }) => definitionsIn(draft.source));
  const without = (all: Definition[], others: Definition[]): Definition[] =>
    all.filter(({ name, from }) => !others.some((other) => other.name === name && other.from === from));
  const added = without(news, olds);
  const candidates = without(olds, news).flatMap((old) =>
    added.map((now) => {
      const shared = old.parts.filter((part) => now.parts.includes(part)).length;
      const share = (2 * shared) / (old.parts.length + now.parts.length);
      return { old, now, share: share + Number(old.name === now.name) };
    }),
  );
  const pairs: [Definition, Definition][] = [];
  for (const { old, now, share } of candidates.sort((one, other) => other.share - one.share))
    if (share >= ALIKE && !pairs.some((pair) => pair[0] === old || pair[1] === now)) pairs.push([old, now]);
  return pairs;
}

function definitionsIn({ tree, path }: Source): Definition[] {
  const tags = new Set<ts.JSDocTag>();
  walk(tree, (node) => {
    for (const comment of jsDocsOf(node, tree)) comment.tags?.forEach((tag) => tags.add(tag));
  });
  return [...tags].flatMap((tag) => {
    if (!(ts.isJSDocTypedefTag(tag) || ts.isJSDocCallbackTag(tag)) || !tag.name || !tag.typeExpression) return [];
    const type = ts.isJSDocTypeExpression(tag.typeExpression) ? tag.typeExpression.type : tag.typeExpression;
    // It only gives a local name to another file's type.
    if (ts.isImportTypeNode(type) && !type.typeArguments && !type.isTypeOf) return [];
    const names = membersOf(type).flatMap(({ name }) => name?.getText() ?? []);
    const whole = ts.isJSDocSignature(type) ? "()" : type.getText().replace(/[\s*]+/g, "");
    return { name: tag.name.text, from: path, parts: names.length ? names : [whole] };
  });
}

function membersOf(type: ts.Node): readonly { name?: ts.Node }[] {
  if (ts.isJSDocTypeLiteral(type)) return type.jsDocPropertyTags ?? [];
  if (ts.isJSDocSignature(type)) return type.parameters;
  return ts.isTypeLiteralNode(type) ? type.members : [];
}
