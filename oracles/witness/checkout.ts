// Reads a migrated checkout, and makes of each file the JavaScript that tests its types where the original ran.

import path from "node:path";
import ts from "typescript";
import { Instrumenter } from "./instrument";
import type { Place, Table } from "./protocol";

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
  for (const [source, tree] of [...trees, ...scripts.map((one) => [one.fileName, one] as const)]) {
    const how = { hooks, isEntry: entries.includes(source), isEsModule: isEsModule(folder, source) };
    const text = instrumenter.rewrite(tree, how);
    const script = source in files ? erased(text, tree.fileName, options) : text;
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
    if (!name.includes("/node_modules/") || !/\.d\.[cm]?ts$/.test(name)) return parse(name, how);
    const format = typeof how === "object" ? how.impliedNodeFormat : undefined;
    const key = `${name.replace(folder, "")} ${format}`;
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
function erased(text: string, fileName: string, options: ts.CompilerOptions): string {
  const compilerOptions = {
    module: ts.ModuleKind.Preserve,
    moduleDetection: ts.ModuleDetectionKind.Force,
    target: ts.ScriptTarget.ESNext,
    jsx: ts.JsxEmit.Preserve,
    jsxFactory: options.jsxFactory,
    jsxFragmentFactory: options.jsxFragmentFactory,
    verbatimModuleSyntax: options.verbatimModuleSyntax,
    useDefineForClassFields: options.useDefineForClassFields ?? (options.target ?? Infinity) >= ts.ScriptTarget.ES2022,
  };
  // The extensions `.cts` and `.mts` would choose a format.
  return ts.transpileModule(text, { compilerOptions, fileName: fileName.replace(/\.[cm]ts$/, ".ts") }).outputText;
}
