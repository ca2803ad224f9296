/** An import is a statement of its own, so a list of declarations is split around each one. */
import ts from "typescript";
import type { Draft } from "../draft";
import type { Edits } from "../edits";
import { keyOf } from "../source";
import { loadBehind } from "../syntax";
import type { Mark } from "./printer";
import type { Raised } from "./raised";

export function splitLists({ source, declared }: Draft, raised: Raised, edits: Edits<Mark>): void {
  const { newline, semicolon } = source.style;
  const isImport = (declaration: ts.VariableDeclaration): boolean => {
    const call = loadBehind(declaration);
    return call !== undefined && /^(whole|named|alias)$/.test(declared.imports[keyOf(call)] ?? "");
  };
  const calls = [...raised.keys()];
  for (const { declarationList: list } of source.tree.statements.filter(ts.isVariableStatement))
    list.declarations.slice(1).forEach((next, at) => {
      const before = list.declarations[at];
      const followsImport = isImport(before) || calls.some(({ end }) => next.pos < end && end <= next.end);
      if (!followsImport && !isImport(next)) return;
      edits.replace(before.end, next.getStart());
      edits.insertLast(before.end, semicolon, newline);
      if (!isImport(next)) edits.insert(next.getStart(), `${keywordOf(list)} `);
    });
}

export function keywordOf(list: ts.VariableDeclarationList): string {
  return list.getSourceFile().text.slice(list.getStart(), list.declarations.pos);
}
