/** Breaks the lines that types have made too long, as common formatters do. */
import ts from "typescript";
import { Edits } from "../edits";
import type { Source } from "../source";
import { isAssignment, isInvocation, isLogical, required } from "../syntax";

const WIDEST = 140;
/** A comment that is about one line would lose its hold on what moves to the next. */
const DIRECTIVE = /(disable|ignore)[- ](next|line)|prettier-ignore|biome-ignore/;

/** White space from `start` to `end` becomes a line break and this indent. */
interface Break {
  start: number;
  end: number;
  indent: string;
  lead?: string;
}

export interface Wrapped {
  text: string;
  /** The line on which a position of the unwrapped text ends up. */
  lineAt(position: number): number;
}

export function wrapped(tree: ts.SourceFile, { text: original, style }: Source): Wrapped {
  const { text } = tree;
  const starts = tree.getLineStarts();
  const breaks: Break[] = [];

  /** Breaks the widest list that starts in a piece of a line, and then does the same to each new piece. */
  const fit = (from: number, to: number, indent: string): void => {
    if (indent.length + to - from <= WIDEST) return;
    const gaps = widestList(tree, from, to, indent, style.indent);
    breaks.push(...gaps);
    if (gaps.length) fit(from, gaps[0].start, indent);
    gaps.forEach((gap, at) => fit(gap.end, gaps[at + 1]?.start ?? to, gap.indent + " ".repeat(gap.lead?.length ?? 0)));
  };
  starts.forEach((start, at) => {
    const line = text.slice(start, starts[at + 1]).trimEnd();
    if (
      line.length <= WIDEST ||
      original.includes(line) ||
      DIRECTIVE.test(text.slice(starts[at - 1] ?? start, start + line.length))
    )
      return;
    const indent = /^[ \t]*/.exec(line)?.[0] ?? "";
    fit(start + indent.length, start + line.length, indent);
  });

  const edits = new Edits();
  for (const { start, end, indent, lead = "" } of breaks) edits.replace(start, end, style.newline, indent, lead);
  return {
    text: edits.apply(text).text,
    lineAt: (position) =>
      tree.getLineAndCharacterOfPosition(position).line + 1 + breaks.filter(({ end }) => end <= position).length,
  };
}

/** No break is made where it could end a statement: each is inside brackets, or beside an operator. */
function widestList(tree: ts.SourceFile, from: number, to: number, indent: string, step: string): Break[] {
  const { text } = tree;
  const before = (position: number, deeper: string): Break => ({
    start: from + text.slice(from, position).trimEnd().length,
    end: position,
    indent: indent + deeper,
  });
  let [widest, gaps]: [number, Break[]] = [0, []];
  const offer = (items: readonly ts.Node[], made: () => Break[]): void => {
    const [start, end] = [items[0]?.getStart(), items.at(-1)?.end ?? to];
    if (from < start && end <= to && end - start > widest) [widest, gaps] = [end - start, made()];
  };
  const offerWhole = (node: ts.Node, made: () => Break[]): void => {
    if (from <= node.getStart() && node.end <= to && node.getWidth() > widest)
      [widest, gaps] = [node.getWidth(), made()];
  };
  const offerBracketed = (items: ts.NodeArray<ts.Node> | undefined): void => {
    const close = items && /^\s*[)}\]>]/.exec(text.slice(items.end, to));
    if (items && close)
      offer(items, () => [
        ...items.map(({ pos }) => before(pos + text.slice(pos, to).search(/\S/), step)),
        before(items.end + close[0].length - 1, ""),
      ]);
  };
  const visit = (node: ts.Node): void => {
    if (node.end <= from || node.pos >= to || ts.isTemplateExpression(node) || ts.isJsxText(node)) return;
    if (ts.isFunctionLike(node) && text[node.parameters.pos - 1] === "(") offerBracketed(node.parameters);
    if (ts.isNamedImports(node) || ts.isNamedExports(node)) offerBracketed(node.elements);
    if (ts.isHeritageClause(node) && node.types.length > 1)
      offerWhole(node, () => node.types.map((one) => before(one.getStart(), step)));
    if (ts.isAsExpression(node) && ts.isImportTypeNode(node.type))
      offerWhole(node, () => [before(node.type.getStart(), step)]);
    if (ts.isTypeLiteralNode(node)) offerBracketed(node.members);
    if (ts.isTypeReferenceNode(node) && node.getWidth() > WIDEST / 2) offerBracketed(node.typeArguments);
    if (ts.isConditionalExpression(node))
      offerWhole(node, () => [node.questionToken, node.colonToken].map((token) => before(token.getStart(), step)));
    if (isLogical(node) || (isAssignment(node) && node.right.getWidth() < WIDEST - indent.length - step.length))
      offerWhole(node, () => [before(node.right.getStart(), step)]);
    if (isInvocation(node) && required(node) === undefined) offerBracketed(node.arguments);
    if (ts.isArrayLiteralExpression(node) && !node.elements.some(ts.isOmittedExpression)) offerBracketed(node.elements);
    if (ts.isObjectLiteralExpression(node)) offerBracketed(node.properties);
    if ((ts.isUnionTypeNode(node) || ts.isIntersectionTypeNode(node)) && node.types.length > 1)
      offerWhole(node, () => [
        ...(ts.isTypeAliasDeclaration(node.parent) && ts.isUnionTypeNode(node)
          ? [{ ...before(node.getStart(), step), lead: "| " }]
          : []),
        ...node.types.slice(1).map(({ pos }) => before(pos - 1, step)),
      ]);
    node.forEachChild(visit);
  };
  visit(tree);
  return gaps;
}
