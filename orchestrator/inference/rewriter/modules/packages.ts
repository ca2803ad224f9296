/** What an ES module gets from a dependency that CommonJS required. No code of the dependency is run. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";

const lexer = require("cjs-module-lexer") as { parse(text: string): { exports: string[]; reexports: string[] } };
const RESOLVE = `
  import fs from "node:fs";
  import { fileURLToPath } from "node:url";
  const find = (it) => { try { const file = fileURLToPath(import.meta.resolve(it)); return fs.statSync(file).isFile() ? file : null } catch { return null } };
  console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(find)));`;

export interface Dependency {
  specifier: string;
  /** What can be imported by name. */
  names: Set<string>;
  /** Whether the default import stands for what `require` gave. */
  hasDefault: boolean;
  /** Whether `import` gets another build than `require` does. */
  isOtherBuild: boolean;
}

function isEsModule(file: string): boolean {
  if (!file.endsWith(".js")) return file.endsWith(".mjs");
  const manifest = ts.findConfigFile(path.dirname(file), fs.existsSync, "package.json");
  return !!manifest && (JSON.parse(ts.sys.readFile(manifest) ?? "{}") as { type?: string }).type === "module";
}

/** What Node finds in the text of CommonJS. */
export function importableNames(text: string): string[] {
  try {
    return lexer.parse(text).exports.filter((it) => it !== "__esModule");
  } catch {
    return [];
  }
}

function exportsOf(file: string, seen = new Set<string>()): string[] {
  if (seen.has(file) || !/\.[cm]?js$/.test(file)) return [];
  const through = (specifier: string) => {
    try {
      return exportsOf(createRequire(file).resolve(specifier), seen.add(file)).filter((it) => it !== "default");
    } catch {
      return [];
    }
  };
  const text = fs.readFileSync(file, "utf8");
  if (!isEsModule(file)) {
    try {
      const { exports, reexports } = lexer.parse(text);
      return ["default", ...exports, ...reexports.flatMap(through)];
    } catch {
      return ["default"];
    }
  }
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest).statements.flatMap((node) => {
    if (ts.isExportAssignment(node)) return ["default"];
    if (ts.isExportDeclaration(node)) {
      const clause = node.exportClause;
      if (!clause) return through((node.moduleSpecifier as ts.StringLiteral).text);
      return (ts.isNamedExports(clause) ? [...clause.elements] : [clause]).map((it) => it.name.text);
    }
    const kinds = (ts.canHaveModifiers(node) && ts.getModifiers(node)?.map((it) => it.kind)) || [];
    if (!kinds.includes(ts.SyntaxKind.ExportKeyword)) return [];
    if (kinds.includes(ts.SyntaxKind.DefaultKeyword)) return ["default"];
    const names = ts.isVariableStatement(node)
      ? node.declarationList.declarations.map((it) => it.name)
      : [(node as ts.FunctionDeclaration).name];
    const parts = names.flatMap((it) =>
      it && ts.isObjectBindingPattern(it) ? it.elements.map(({ name }) => name) : it,
    );
    return parts.flatMap((it) => (it && ts.isIdentifier(it) ? it.text : []));
  });
}

export function resolveRequired(from: string, specifier: string): string | undefined {
  try {
    return createRequire(from).resolve(specifier);
  } catch {
    return undefined;
  }
}

export function specifierFor(from: string, file: string): string {
  const relative = path.posix.relative(path.posix.dirname(from), file);
  return relative.startsWith("../") ? relative : `./${relative}`;
}

/** Each round asks again, and an answer costs a process. */
const described = new Map<string, Map<string, Dependency>>();

/** By specifier. One that no import can stand for is left out. */
export function describeDependencies(folder: string, wanted: string[]): Map<string, Dependency> {
  const specifiers = [...new Set(wanted)].sort();
  const key = JSON.stringify([folder, specifiers]);
  const known = described.get(key) ?? readDependencies(folder, specifiers);
  described.set(key, known);
  return known;
}

function readDependencies(folder: string, specifiers: string[]): Map<string, Dependency> {
  const found = new Map<string, Dependency>();
  for (const specifier of specifiers.filter(isBuiltin))
    found.set(specifier, { specifier, names: new Set(builtInNames(specifier)), hasDefault: true, isOtherBuild: false });
  const others = specifiers.filter((it) => !isBuiltin(it));
  const spellings = (it: string) => [it, `${it}.js`, `${it.replace(/\/$/, "")}/index.js`, `${it}.json`];
  const input = JSON.stringify(others.flatMap(spellings));
  const files = JSON.parse(
    execFileSync(process.execPath, ["--input-type=module", "-e", RESOLVE], { cwd: folder, input, encoding: "utf8" }),
  ) as (string | null)[];
  for (const [i, name] of others.entries()) {
    const at = files.slice(i * 4, i * 4 + 4).findIndex(Boolean);
    const [file, required] = [files[i * 4 + at], resolveRequired(path.join(folder, "index.js"), name)];
    if (at < 0 || !file || !required || (at > 0 && file !== required) || !/\.([cm]?js|json)$/.test(file)) continue;
    const names = new Set(exportsOf(file));
    const isOtherBuild = file !== required;
    // A build that marks itself so has `default` as one member among the others.
    const isMarked =
      isOtherBuild &&
      !isEsModule(required) &&
      exportsOf(required).includes("__esModule") &&
      !/\bmodule\.exports\s*=\s*(?!__toCommonJS)/.test(fs.readFileSync(required, "utf8"));
    const hasDefault =
      file.endsWith(".json") || (names.has("default") && (isOtherBuild ? !isMarked : !isEsModule(file)));
    if (!isEsModule(file)) names.delete("default");
    found.set(name, { specifier: spellings(name)[at], names, hasDefault, isOtherBuild });
  }
  return found;
}

function builtInNames(specifier: string): string[] {
  return Object.keys(require(specifier) as object);
}
