/** Tells a change of layout from a change of the program, so that no formatter gets a file turned down. */
import ts from "typescript";

const OPTIONS = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  jsx: ts.JsxEmit.React,
  verbatimModuleSyntax: true,
  removeComments: true,
};

/** The JavaScript's tree, without parentheses, quotes or empty statements. */
function outline(file: string, text: string): string {
  const fileName = file.replace(/\.d(\.[cm]?ts)$/, "$1");
  const { outputText } = ts.transpileModule(text, { fileName, compilerOptions: OPTIONS });
  const parts: unknown[] = [];
  const pending: (ts.Node | undefined)[] = [ts.createSourceFile("a.js", outputText, ts.ScriptTarget.ESNext, true)];
  while (pending.length) {
    const node = pending.pop();
    if (!node) parts.push(null);
    else if (ts.isParenthesizedExpression(node)) pending.push(node.expression);
    else if (ts.isIdentifier(node) || ts.isPrivateIdentifier(node) || ts.isLiteralExpression(node)) {
      const isKey = (node.parent as ts.NamedDeclaration).name === node || ts.isIdentifier(node);
      parts.push(isKey ? "name" : ts.isStringLiteralLike(node) ? "string" : node.kind, node.text);
    } else if (!ts.isEmptyStatement(node) && !ts.isSemicolonClassElement(node)) {
      const { operator, rawText } = node as { operator?: number; rawText?: string };
      parts.push(node.kind, node.flags & (ts.NodeFlags.BlockScoped | ts.NodeFlags.OptionalChain), operator, rawText);
      pending.push(undefined);
      node.forEachChild((child) => void pending.push(child));
    }
  }
  return JSON.stringify(parts);
}

/** The text that a component shows, with the white space that Vue keeps. A formatter may add some around it. */
function wording(text: string): string {
  return text
    .replace(/<(script|style)\b[^]*?<\/\1>/g, "")
    .replace(/<(\/?)[a-z](?:"[^"]*"|'[^']*'|[^'">])*>/gi, "<$1>")
    .replace(/\{\{[^]*?\}\}/g, "{}")
    .replace(/(?<=<>)\s+(?=[<{])|(?<=[>}])\s+(?=<\/>)|(?<=>)\s*\n\s*(?=<)/g, "")
    .replace(/\s+/g, " ");
}

export const isCode = (file: string): boolean => /\.[cm]?[jt]sx?$/.test(file);

export function isSameProgram(file: string, before: string, after: string): boolean {
  if (file.endsWith(".vue")) return wording(before) === wording(after);
  return before === after || !isCode(file) || outline(file, before) === outline(file, after);
}
