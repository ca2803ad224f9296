// Which of the project's files load which, as Node would resolve them once they are built.

import path from "node:path";
import ts from "typescript";
import { inner, walkCode } from "./syntax";

const SOURCES: Record<string, string[]> = {
  ".js": [".ts", ".tsx"],
  ".jsx": [".tsx"],
  ".cjs": [".cts"],
  ".mjs": [".mts"],
};
const IMPLIED = [".ts", ".tsx", ".js", ".jsx", ".json"];

function specifierOf(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (!ts.isCallExpression(node)) return undefined;
  const callee = inner(node.expression);
  const loads = callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === "require");
  return loads ? node.arguments[0] : undefined;
}

export class Loads {
  private readonly direct = new Map<string, string[]>();

  /** The file that a relative specifier names. */
  resolve(specifier: string, from: string): string | undefined {
    if (!/^\.\.?(\/|$)/.test(specifier)) return undefined;
    const name = path.resolve(path.dirname(from), specifier);
    const extension = path.extname(name);
    const stem = name.slice(0, name.length - extension.length);
    const files = [...(SOURCES[extension] ?? []).map((it) => stem + it), name, ...IMPLIED.map((it) => name + it)];
    const indexes = IMPLIED.map((it) => path.join(name, `index${it}`));
    return (/(^|\/)\.{0,2}$/.test(specifier) ? indexes : [...files, ...indexes]).find(ts.sys.fileExists);
  }

  /** These files and all that they load, at once or later. */
  closure(files: string[]): Set<string> {
    const seen = new Set(files);
    for (const file of seen) for (const next of this.loadedBy(file)) seen.add(next);
    return seen;
  }

  leads(from: string, to: string): boolean {
    return this.closure([from]).has(to);
  }

  private loadedBy(name: string): string[] {
    const known = this.direct.get(name);
    if (known) return known;
    const found: string[] = [];
    const text = /\.[cm]?[jt]sx?$/.test(name) ? (ts.sys.readFile(name) ?? "") : "";
    const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
    walkCode(ts.createSourceFile(name, text, how), (node) => {
      const specifier = specifierOf(node);
      const file = specifier && ts.isStringLiteralLike(specifier) && this.resolve(specifier.text, name);
      if (file) found.push(file);
    });
    this.direct.set(name, found);
    return found;
  }
}
