/** A pattern in a `catch` can only be `any`, so it moves into the block, where the caught value can be cast. */
import ts from "typescript";
import type { Edits } from "../edits";
import { indentAt, type Source } from "../source";
import { walk } from "../syntax";
import type { Mark } from "./printer";

const OF_ERROR = /^(name|message|stack)$/;

function typeOf(pattern: ts.BindingPattern, isError: boolean): string {
  const inside = (name: ts.BindingName): string => (ts.isIdentifier(name) ? "unknown" : typeOf(name, false));
  if (ts.isArrayBindingPattern(pattern)) return "unknown[]";
  const keyOf = (part: ts.BindingElement): string => (part.propertyName ?? part.name).getText();
  const parts = pattern.elements.filter((part) => !part.dotDotDotToken);
  const others = parts.filter((part) => !isError || !OF_ERROR.test(keyOf(part)));
  const members = others.map(
    (part) => `${keyOf(part)}${ts.isIdentifier(part.name) || part.initializer ? "?" : ""}: ${inside(part.name)}`,
  );
  const types = [
    ...(others.length < parts.length ? ["Error"] : []),
    ...(others.length ? [`{ ${members.join("; ")} }`] : []),
  ];
  return types.join(" & ") || "object";
}

export function writeCatches(source: Source, edits: Edits<Mark>): void {
  if (!/catch\s*\(\s*[{[]/.test(source.text)) return;
  const { newline, indent, semicolon } = source.style;
  walk(source.tree, (node) => {
    const pattern = ts.isCatchClause(node) ? node.variableDeclaration?.name : undefined;
    if (!ts.isCatchClause(node) || !pattern || ts.isIdentifier(pattern)) return;
    const text = node.getText();
    const name = ["error", "caught", "thrown"].find((one) => !new RegExp(`(?<![\\w$.])${one}\\b`).test(text));
    if (!name) return;
    const words = pattern.getText().match(/[\w$]+/g) ?? [];
    const isAssigned = words.some((word) =>
      new RegExp(`(?<![\\w$.])${word.replaceAll("$", "\\$")}\\s*([-+|?&]*=(?![=>])|\\+\\+|--)`).test(
        node.block.getText(),
      ),
    );
    const isOneLine = !node.block.getText().includes("\n");
    const gap = isOneLine ? " " : newline + indentAt(source.text, node.getStart()) + indent;
    edits.insert(pattern.getStart(), `${name}) {${gap}${isAssigned ? "let" : "const"} `);
    edits.replace(
      pattern.end,
      node.block.getStart() + 1,
      ` = ${name} as ${typeOf(pattern, true)}${isOneLine ? ";" : semicolon}`,
    );
  });
}
