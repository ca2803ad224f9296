/** Takes lifted types, and the compiler's directives, out of comments. The prose stays. */
import ts from "typescript";
import type { Source } from "../source";

const DIRECTIVE = /@ts-(ignore|expect-error|nocheck|check)\b[ \t:-]*/gi;

/** A range of the original text, and what replaces it. */
export type Cut = [start: number, end: number, text: string];

/** `isRewritten` says whether a definition is written again, as a real type, in its comment's place. */
export function cutsFor(
  source: Source,
  comments: ts.JSDoc[],
  lifted: Set<ts.JSDocTag>,
  isRewritten: (tag: ts.JSDocTag) => boolean,
): Cut[] {
  const { text, tree } = source;
  const cuts: Cut[] = [];
  for (const comment of comments) {
    const tags = (comment.tags ?? []).flatMap((tag) =>
      ts.isJSDocParameterTag(tag) && lifted.has(tag) ? withProperties(tag) : [tag],
    );
    const isLifted = (tag: ts.JSDocTag): boolean => lifted.has(tag) || !comment.tags?.includes(tag);
    const isDefinition = (tag: ts.JSDocTag): boolean => ts.isJSDocTypedefTag(tag) || ts.isJSDocCallbackTag(tag);
    // Its prose goes above the signature that it becomes.
    if (tags.some((tag) => ts.isJSDocOverloadTag(tag) && lifted.has(tag))) {
      cuts.push(whole(text, comment.pos, comment.end));
      continue;
    }
    const isSpent = (tag: ts.JSDocTag): boolean =>
      isLifted(tag) && (isDefinition(tag) || !ts.getTextOfJSDocComment(tag.comment)?.trim());
    const keepsProse =
      Boolean(comment.comment) &&
      !(tags.some(isDefinition) && tags.filter((tag) => !ts.isJSDocTemplateTag(tag)).length === 1);
    if (tags.length && tags.every(isSpent) && !keepsProse) {
      cuts.push(whole(text, comment.pos, comment.end, !tags.some((tag) => isDefinition(tag) && isRewritten(tag))));
      continue;
    }
    tags.forEach((tag, at) => {
      const end = Math.min(tags[at + 1]?.pos ?? Infinity, tag.end, comment.end - 2);
      const type = isLifted(tag) ? bracedType(text, tag.tagName.end) : undefined;
      if (isSpent(tag)) cuts.push(tagLines(text, comment.pos, tag.pos, end, tags.slice(at).every(isSpent)));
      else if (type) cuts.push([...type, ""]);
    });
  }
  const directives = new Map<number, ts.CommentRange>();
  // A comment may stand before any token, such as a closing brace, so this walks tokens and not just nodes.
  const look = (node: ts.Node): void => {
    if (ts.isJSDoc(node) || ts.isJsxText(node)) return;
    const ranges = [ts.getLeadingCommentRanges(text, node.pos), ts.getTrailingCommentRanges(text, node.pos)];
    for (const range of ranges.flatMap((found) => found ?? [])) directives.set(range.pos, range);
    node.getChildren().forEach(look);
  };
  if (/@ts-/i.test(text)) look(tree);
  for (const { pos, end } of directives.values()) {
    const comment = text.slice(pos, end);
    const found = [...comment.matchAll(DIRECTIVE)];
    if (found.length && !/\w/.test(comment.replace(DIRECTIVE, ""))) cuts.push(whole(text, pos, end));
    else cuts.push(...found.map(({ index, 0: word }): Cut => [pos + index, pos + index + word.length, ""]));
  }
  return cuts.sort((one, other) => one[0] - other[0]);
}

/** `@param options` and each `@param options.name` after it. */
function withProperties(tag: ts.JSDocPropertyLikeTag): ts.JSDocTag[] {
  const type = tag.typeExpression?.type;
  return [tag, ...(type && ts.isJSDocTypeLiteral(type) ? (type.jsDocPropertyTags ?? []).flatMap(withProperties) : [])];
}

/** The `{…}` that follows a tag's name, with the spaces after it. */
function bracedType(text: string, from: number): [number, number] | undefined {
  const start = from + spaces(text, from);
  let depth = 0;
  for (let at = start; text[start] === "{" && at < text.length; at++) {
    depth += text[at] === "{" ? 1 : text[at] === "}" ? -1 : 0;
    if (!depth) return [start, at + 1 + spaces(text, at + 1)];
  }
  return undefined;
}

function spaces(text: string, from: number): number {
  return /^[ \t]*/.exec(text.slice(from, from + 80))?.[0].length ?? 0;
}

/** A comment, with its line if it has one to itself. */
function whole(text: string, start: number, end: number, closesGap = true): Cut {
  const before = /(?<=^\uFEFF?|\n)[ \t]*$/.exec(text.slice(Math.max(0, start - 200), start));
  const after = /^[ \t]*\r?\n/.exec(text.slice(end, end + 200));
  const standsApart = closesGap && /(^\uFEFF?|\n\r?\n)$/.test(text.slice(Math.max(0, start - 3), start));
  const gap = standsApart ? /^[ \t]*\r?\n\r?\n/.exec(text.slice(end, end + 200)) : null;
  if (before && after) return [start - before[0].length, end + (gap ?? after)[0].length, ""];
  // A line break inside a comment ends a statement as any other does.
  return after
    ? [text.slice(0, start).trimEnd().length, end, ""]
    : [start, end + spaces(text, end), text.slice(start, end).includes("\n") && !before ? "\n" : ""];
}

/** A tag's lines; for the last tags of a comment, the empty lines before them too. */
function tagLines(text: string, comment: number, start: number, end: number, isLast: boolean): Cut {
  const lead = isLast ? /(\r?\n[ \t]*(\*[ \t]*)?)+$/ : /\r?\n[ \t]*\*?[ \t]*$/;
  return [
    start - (lead.exec(text.slice(comment, start))?.[0].length ?? 0),
    start + text.slice(start, end).replace(/[\s*]*$/, "").length,
    "",
  ];
}
