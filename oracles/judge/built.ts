// Users run the file that the build writes. This compares that with what ran before, however the build works.

import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { differences, hasEsSyntax, type Difference } from "./compare";
import { gainsMarker, nameChanges } from "./lexer";
import { Names } from "./names";
import { isStrict } from "./sloppy";
import { findCode, isAssignment, isErased, keyOf, parse, syntaxError } from "./syntax";

const MARKER_LINE = /^Object\.defineProperty\(exports, "__esModule", \{ value: true \}\);\r?\n/m;
const LAST_RESTATEMENT = /^(module\.exports = module\.exports|const moduleExports = module\.exports;\s+module\.exports = moduleExports);(?=\s*$)/m;

function transpile(file: ts.SourceFile, fileName: string, options: ts.CompilerOptions): string {
  const quiet = { sourceMap: false, inlineSourceMap: false, inlineSources: false, removeComments: true };
  const how = { fileName, compilerOptions: { ...options, ...quiet }, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  return ts.transpileModule(file.text, how).outputText;
}

function isMarker(node: ts.Node): node is ts.Node {
  return keyOf(node) === "__esModule";
}

/** As the build leaves it. A marker that the source sets itself stays. */
function trimmed(file: ts.SourceFile, text: string): string {
  const markers = text.split("__esModule").length - 1;
  const isAdded = markers > 0 && markers > findCode(file, isMarker).length;
  return (isAdded ? text.replace(MARKER_LINE, "") : text).replace(LAST_RESTATEMENT, "");
}

function read(text: string): Names {
  return new Names(parse("built.jsx", text));
}

function hasJsx(file: ts.SourceFile): boolean {
  return findCode(file, (it): it is ts.Node => ts.isJsxOpeningLikeElement(it) || ts.isJsxFragment(it)).length > 0;
}

/** The compiler makes a file with ES imports strict, and the build leaves that so. */
export function staysSloppy(file: ts.SourceFile): boolean {
  return !isStrict(file) && !file.statements.some((it) => ts.isImportDeclaration(it) && !isErased(it));
}

/** The same file with its last assignment to `module.exports` spelled as the `export =` that it may have been. */
function withExportEquals(names: Names): Names | undefined {
  const { text, statements } = names.file;
  const last = statements.at(-1);
  const link = last && ts.isExpressionStatement(last) ? last.expression : undefined;
  if (!link || !isAssignment(link) || !names.isModuleExports(link.left)) return undefined;
  return read(`${text.slice(0, link.getStart())}export${text.slice(link.left.end)}`);
}

function statementChanges(analysis: Analysis, pair: Pair, before: Names, after: Names, commonjs: boolean) {
  const found = differences(analysis, pair.file, before, after, commonjs);
  const respelled = found.length && commonjs ? withExportEquals(after) : undefined;
  const others = respelled && differences(analysis, pair.file, before, respelled, commonjs);
  return others && others.length <= found.length ? others : found;
}

function names(analysis: Analysis, { file }: Pair, before: Names, after: string): Difference[] {
  const resolve = (specifier: string) =>
    analysis.loads.resolve(specifier, file.fileName) ?? specifier.replace(/^node:/, "");
  return nameChanges(before.file, after, resolve).map((reason) => ({ reason }));
}

/** What the base's build may have made of the original, had it been the branch's. Both sides are then its output. */
function compiled(analysis: Analysis, { judged }: Pair, original: Names, commonjs: boolean): Names {
  const options = analysis.program.getCompilerOptions();
  const name = hasJsx(original.file) ? "a.jsx" : judged.format === "module" ? "a.mjs" : "a.cjs";
  const module = name === "a.jsx" && !commonjs ? ts.ModuleKind.Preserve : options.module;
  return read(trimmed(original.file, transpile(original.file, name, { ...options, module })));
}

export interface Built {
  changes: Difference[];
  /** Whether one of the two is strict code, and the other is not. */
  changesMode: boolean;
}

/** `ran` is the JavaScript that ran at the base: the original, or what the base's own build made of it. */
export function proveBuilt(analysis: Analysis, pair: Pair, original: Names, ran: string, written: string): Built {
  const wasBuilt = ran !== original.file.text;
  const [before, after] = [wasBuilt ? read(ran) : original, read(written)];
  if (syntaxError(after.file)) return { changes: [{ reason: "there is a syntax error" }], changesMode: false };
  if (ts.getShebang(ran) !== ts.getShebang(written))
    return { changes: [{ reason: "the `#!` line has changed" }], changesMode: false };
  const isModule = ({ file }: Names) => pair.judged.format === "module" || hasEsSyntax(file);
  const commonjs = !isModule(before);
  if (isModule(after) === commonjs) {
    const reason = commonjs ? "CommonJS has become an ES module" : "an ES module has become CommonJS";
    return { changes: [{ reason }], changesMode: false };
  }
  const changesMode = commonjs && isStrict(before.file) !== isStrict(after.file);
  if (commonjs && gainsMarker(before.file, written)) {
    const reason = "`exports.__esModule` is set, which changes what a default import gives, and throws in a page";
    return { changes: [{ reason }], changesMode };
  }
  let changes = statementChanges(analysis, pair, before, after, commonjs);
  // No engine runs JSX, so the original was compiled too.
  if (changes.length && (wasBuilt || (hasJsx(original.file) && !hasJsx(after.file)))) {
    const isSame = (other: Names) => !statementChanges(analysis, pair, other, after, commonjs).length;
    if (isSame(original) || isSame(compiled(analysis, pair, original, commonjs))) changes = [];
  }
  return { changes: changes.length || !commonjs ? changes : names(analysis, pair, before, written), changesMode };
}

/** The same for a CommonJS file that has not been built yet, from what the compiler makes of it. */
export function predictBuilt(analysis: Analysis, pair: Pair, original: Names): Difference[] {
  const { file, judged } = pair;
  const isJsx = file.languageVariant === ts.LanguageVariant.JSX;
  // Of another tool, or of a build that compiled the original too, only the text of the exports is certain.
  if (!judged.trimmed || isJsx || analysis.base.compilesJavaScript) {
    if (!original.free.has("module") && !original.free.has("exports")) return [];
    const options = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ESNext, jsx: ts.JsxEmit.Preserve };
    return names(
      analysis,
      pair,
      original,
      transpile(file, isJsx ? "a.tsx" : "a.ts", options).replace(LAST_RESTATEMENT, ""),
    );
  }
  const text = transpile(file, "a.cts", analysis.program.getCompilerOptions());
  const written = trimmed(file, text);
  return proveBuilt(analysis, pair, original, original.file.text, written).changes;
}
