// Which of the project's files load which, as Node would resolve them once they are built.

import path from "node:path";
import ts from "typescript";
import type { Places } from "./places";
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

/** In characters: twice the limit for a source, which leaves room for its types. */
const LARGEST = 2_000_000;

/** The specifiers in each file's text. Parsing is what costs, so they outlive an analysis. */
const specifiers = new Map<string, { text: string; found: string[] }>();

function specifiersIn(name: string): string[] {
  const text = /\.([cm]?[jt]sx?|vue)$/.test(name) ? (ts.sys.readFile(name) ?? "") : "";
  const known = specifiers.get(name);
  if (known?.text === text) return known.found;
  // A file past the limits stays JavaScript. The scanner needs no tree, and errs on the side of more.
  const found =
    (text.length > LARGEST || name.endsWith(".vue") ? undefined : parsedSpecifiers(name, text)) ??
    ts.preProcessFile(text, true, true).importedFiles.map(({ fileName }) => fileName);
  specifiers.set(name, { text, found });
  return found;
}

/** Undefined if the file nests too deeply to parse. */
function parsedSpecifiers(name: string, text: string): string[] | undefined {
  const found: string[] = [];
  const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  try {
    walkCode(ts.createSourceFile(name, text, how), (node) => {
      const specifier = specifierOf(node);
      if (specifier && ts.isStringLiteralLike(specifier)) found.push(specifier.text);
    });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  return found;
}

/** A file has this name both before and after it is migrated. */
function builtName(file: string | undefined, places: Places): string | undefined {
  return file && places.running(file).replace(/\.([cm]?)[jt]sx?$/, ".$1js");
}

/** Whether a later tree gives another answer to a question that a verdict rests on. */
export type Doubt = (later: Loads) => boolean;

// Made out here, since a closure in a method would keep its analysis alive.
function doubtResolution(specifier: string, from: string, built: string | undefined): Doubt {
  return (later) => builtName(later.resolve(specifier, from), later.places) !== built;
}

function doubtLead(from: string, to: string, leads: boolean): Doubt {
  return (later) => later.leads(later.resolve(`./${path.basename(from)}`, from) ?? from, to) !== leads;
}

export class Loads {
  private readonly direct = new Map<string, string[]>();
  private readonly reached = new Map<string, Set<string>>();
  /** By the path that a specifier spells, with a slash at its end if it must be a folder. */
  private readonly found = new Map<string, string | undefined>();
  private doubts: Doubt[] | undefined;

  constructor(readonly places: Places) {}

  /** The result of some work, and what could overturn it. */
  doubting<Result>(work: () => Result): [Result, Doubt[]] {
    const doubts = (this.doubts = []);
    try {
      return [work(), doubts];
    } finally {
      this.doubts = undefined;
    }
  }

  /** The file that a relative specifier names. */
  resolve(specifier: string, from: string): string | undefined {
    const file = this.find(specifier, from);
    this.doubts?.push(doubtResolution(specifier, from, builtName(file, this.places)));
    return file;
  }

  /** These files and all that they load, at once or later. */
  closure(files: string[]): Set<string> {
    const seen = new Set(files);
    for (const file of seen) for (const next of this.loadedBy(file)) seen.add(next);
    return seen;
  }

  leads(from: string, to: string): boolean {
    const reached = this.reached.get(from) ?? this.closure([from]);
    this.reached.set(from, reached);
    const leads = reached.has(to);
    this.doubts?.push(doubtLead(from, to, leads));
    return leads;
  }

  private find(specifier: string, from: string): string | undefined {
    if (!/^\.\.?(\/|$)/.test(specifier)) return undefined;
    const name = path.resolve(path.dirname(this.places.running(from)), specifier);
    const isFolder = /(^|\/)\.{0,2}$/.test(specifier);
    const key = isFolder ? `${name}/` : name;
    if (!this.found.has(key)) this.found.set(key, this.firstFile(name, isFolder));
    return this.found.get(key);
  }

  private firstFile(name: string, isFolder: boolean): string | undefined {
    const extension = path.extname(name);
    const stem = name.slice(0, name.length - extension.length);
    const files = [...(SOURCES[extension] ?? []).map((it) => stem + it), name, ...IMPLIED.map((it) => name + it)];
    const indexes = IMPLIED.map((it) => `${name}/index${it}`);
    for (const candidate of isFolder ? indexes : [...files, ...indexes]) {
      const file = this.places.lying(candidate).find((it) => ts.sys.fileExists(it));
      if (file) return file;
    }
    return undefined;
  }

  private loadedBy(name: string): string[] {
    const found = this.direct.get(name) ?? specifiersIn(name).flatMap((it) => this.find(it, name) ?? []);
    this.direct.set(name, found);
    return found;
  }
}
