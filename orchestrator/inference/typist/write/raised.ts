/** Writes a `require` inside a statement as an import above it, and the import's name in its place. */
import ts from "typescript";
import type { Draft, Shape } from "../draft";
import type { Edits } from "../edits";
import { aliasName, exportsOf, isImportedExport, namespaceName } from "../modules";
import { isFresh } from "../onlookers";
import { raisableLoads } from "../raised";
import { keyOf, type Source } from "../source";
import { accessName, isAccess, isAssignment, outer, required } from "../syntax";
import { identity } from "../types";
import type { Mark } from "./printer";
import { stemOf, variableNames } from "./requires";

/** The name of each call that becomes an import. */
export type Raised = Map<ts.Node, string>;

export function raiseLoads(draft: Draft, shapes: Shape[]): Raised {
  const { source, declared } = draft;
  const raised: Raised = new Map();
  const exports = exportsOf(source);
  const constant = exports.form === "stated" ? exports.constant : undefined;
  const taken = new Set([aliasName(draft), namespaceName(source), constant, ...shapes.map(({ name }) => name)]);
  const isFree = (name: string): boolean =>
    isFresh(source, name) && !variableNames(source).has(name) && !taken.has(name);
  for (const { calls } of raisableLoads(source))
    for (const call of calls) {
      const name = namesFor(call).find(isFree);
      if (!name || declared.imports[keyOf(call)] !== "cast" || isImportedExport(draft, call)) break;
      // What `require` gives takes any cast, where an import would have to be forced.
      const cast = draft.cast(call);
      if (cast && !(cast.to && identity(cast.to.type).includes(`typeof ${name}`))) break;
      raised.set(call, name);
      taken.add(name);
    }
  return raised;
}

/** What a person would call the module, by what the code does with it. */
function namesFor(call: ts.CallExpression): string[] {
  const stem = stemOf(required(call) ?? "");
  const capital = stem.replace(/^./, (first) => first.toUpperCase());
  const usual = [stem, `${stem}Module`];
  const value = outer(call);
  const { parent } = value;
  if (ts.isCallExpression(parent) && parent.expression === value) return [stem, `create${capital}`, ...usual];
  if ((ts.isNewExpression(parent) || ts.isExpressionWithTypeArguments(parent)) && parent.expression === value)
    return [capital, ...usual];
  const stored = isAssignment(parent) && isAccess(parent.left) ? accessName(parent.left) : undefined;
  const key = ts.isPropertyAssignment(parent) ? parent.name.getText() : stored;
  return key && key !== "exports" ? [key, ...usual] : usual;
}

export function writeRaised(draft: Draft, raised: Raised, edits: Edits<Mark>): void {
  const { source } = draft;
  const { semicolon, newline } = source.style;
  for (const { holder, calls } of raisableLoads(source))
    for (const call of calls) {
      const name = raised.get(call);
      if (!name) continue;
      edits.insertFirst(placeAbove(source, holder), `import ${name} = ${call.getText()}${semicolon}${newline}`);
      edits.rename(call.getStart(), call.end, name);
      if (!draft.cast(call)) shorten(source, call, name, edits);
    }
}

/** Above the comments that adjoin a statement, except those that open the file. */
function placeAbove({ text }: Source, holder: ts.Node): number {
  const isFirst =
    ts.isVariableDeclaration(holder) && holder.pos === (holder.parent as ts.VariableDeclarationList).declarations.pos;
  const node = isFirst ? holder.parent.parent : holder;
  let start = node.getStart();
  for (const { pos, end } of ts.getLeadingCommentRanges(text, node.pos)?.reverse() ?? []) {
    const isOwn = node.pos > 0 || /^\/\/.*-next-line\b/.test(text.slice(pos, end));
    if (!isOwn || /\n\s*\n/.test(text.slice(end, start))) break;
    start = pos;
  }
  return start;
}

/** Writes `{ a }` for `{ a: a }` where the file is modern, and `new A()` for `new (A)()`. */
function shorten({ text }: Source, call: ts.CallExpression, name: string, edits: Edits<Mark>): void {
  const { parent } = call;
  const before = text.slice(parent.getStart(), call.getStart());
  if (ts.isPropertyAssignment(parent) && before === `${name}: ` && /^(const|let|class) /m.test(text))
    edits.replace(parent.getStart(), call.getStart());
  const isCallee = ts.isNewExpression(parent.parent) && parent.parent.expression === parent && parent.parent.arguments;
  if (isCallee && parent.getText() === `(${call.getText()})` && text[parent.getStart() - 1] === " ") {
    edits.replace(parent.getStart(), call.getStart());
    edits.replace(call.end, parent.end);
  }
}
