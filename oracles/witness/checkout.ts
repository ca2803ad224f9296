// Reads a migrated checkout, and makes of each file the JavaScript that tests its types where the original ran.

import path from "node:path";
import ts from "typescript";
import { Instrumenter, PLACE } from "./instrument";
import type { Place, Table } from "./protocol";

const NO_JSDOC = ts.JSDocParsingMode.ParseNone;
const PLACES = new RegExp(`${PLACE}(\\d+)`, "g");

export interface Request {
  folder: string;
  /** By source: its TypeScript file in the folder. */
  files: Record<string, string>;
  /** By source: the text of each that is not migrated. Its calls may throw, and it may set members. */
  others: Record<string, string>;
  /** Declaration files that the tsconfig may not list. */
  declarations: string[];
  entries: string[];
  /** The specifier under which the instrumented code finds the hooks. */
  hooks: string;
}

/** By path from the folder, so that the next checkout of a project finds its libraries parsed and bound. */
let parsed = new Map<string, ts.SourceFile>();
/** The erased texts of the last request. A correction changes few files, and the result mostly none. */
let erasures = new Map<string, string>();

export function instrument(request: Request): { texts: Record<string, string>; table: Table; places: Place[] } {
  const { folder, files, others, entries, hooks } = request;
  const program = compile(request);
  const options = program.getCompilerOptions();
  const trees = new Map<string, ts.SourceFile>();
  for (const source of Object.keys(files).sort()) {
    const tree = program.getSourceFile(path.join(folder, files[source]));
    if (tree) trees.set(source, tree);
  }
  const scripts = Object.keys(others)
    .sort()
    .map((source) => ts.createSourceFile(source, others[source], ts.ScriptTarget.Latest, true));
  const instrumenter = new Instrumenter(program, new Map([...trees].map(([it, tree]) => [tree, files[it]])), scripts);
  const texts: Record<string, string> = {};
  const earlier = erasures;
  erasures = new Map();
  for (const [source, tree] of [...trees, ...scripts.map((one) => [one.fileName, one] as const)]) {
    const how = { hooks, isEntry: entries.includes(source), isEsModule: isEsModule(folder, source) };
    // Numbered within the file, so that an edit to another leaves this text as it was.
    const numbers: string[] = [];
    const text = instrumenter.rewrite(tree, how).replace(PLACES, (_, number) => PLACE + (numbers.push(number) - 1));
    const plain = source in files ? erased(text, tree.fileName, options, earlier) : text;
    const script = plain.replace(PLACES, (_, own) => numbers[own]);
    // The project's own tsc may build it, and check JavaScript.
    texts[source] = script.replace(/^\uFEFF?(#!.*\r?\n)?/, "$1// @ts-nocheck\n");
  }
  return { texts, table: instrumenter.table, places: instrumenter.places };
}

function compile({ folder, files, declarations }: Request): ts.Program {
  const reader = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  const config = ts.getParsedCommandLineOfConfigFile(path.join(folder, "tsconfig.json"), {}, reader);
  const options = { ...config?.options, strict: true, strictNullChecks: true };
  const host = ts.createCompilerHost(options, true);
  const [earlier, parse] = [parsed, host.getSourceFile];
  parsed = new Map();
  host.getCurrentDirectory = () => folder;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeInfo;
  host.getSourceFile = (name, how) => {
    const isLibrary = name.includes("/node_modules/") && /\.d\.[cm]?ts$/.test(name);
    const format = typeof how === "object" ? how.impliedNodeFormat : undefined;
    const key = `${isLibrary ? name.replace(folder, "") : name + JSON.stringify(options)} ${format}`;
    const known = earlier.get(key);
    const tree =
      known && known.text === host.readFile(name) ? Object.assign(known, { fileName: name }) : parse(name, how);
    if (tree) parsed.set(key, tree);
    return tree;
  };
  const own = [...Object.values(files).sort(), ...declarations].map((file) => path.join(folder, file));
  return ts.createProgram([...own, ...(config?.fileNames ?? [])], options, host);
}

/** As Node loads it. */
function isEsModule(folder: string, source: string): boolean {
  const options = { module: ts.ModuleKind.NodeNext, moduleResolution: ts.ModuleResolutionKind.NodeNext };
  return ts.getImpliedNodeFormatForFile(path.join(folder, source), undefined, ts.sys, options) === ts.ModuleKind.ESNext;
}

/** Under `preserve` the compiler adds neither `"use strict"` nor `__esModule`, so the file runs as its original does. */
function erased(text: string, fileName: string, options: ts.CompilerOptions, earlier: Map<string, string>): string {
  const compilerOptions = {
    module: ts.ModuleKind.Preserve,
    moduleDetection: ts.ModuleDetectionKind.Force,
    target: ts.ScriptTarget.ESNext,
    jsx: ts.JsxEmit.Preserve,
    jsxFactory: options.jsxFactory,
    jsxFragmentFactory: options.jsxFragmentFactory,
    verbatimModuleSyntax: options.verbatimModuleSyntax,
    rewriteRelativeImportExtensions: options.rewriteRelativeImportExtensions,
    useDefineForClassFields: options.useDefineForClassFields ?? (options.target ?? Infinity) >= ts.ScriptTarget.ES2022,
  };
  // The extensions `.cts` and `.mts` would choose a format.
  const how = { compilerOptions, fileName: fileName.endsWith("x") ? "file.tsx" : "file.ts" };
  const key = JSON.stringify(how) + text;
  const script = earlier.get(key) ?? ts.transpileModule(text, { ...how, jsDocParsingMode: NO_JSDOC }).outputText;
  erasures.set(key, script);
  return script;
}
