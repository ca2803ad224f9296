// Builds a program from files that stay parsed and bound between requests. An unchanged program keeps its checker.

import fs from "node:fs";
import ts from "typescript";
import { compileComponent, readComponent } from "./components";

interface Parsed {
  /** The text, or for an installed file its size and time, which cost less to get. */
  version: string;
  format: ts.ResolutionMode;
  file: ts.SourceFile;
}

/** By each specifier in a file: the file that it names. */
type Links = Map<ts.StringLiteralLike, string | undefined>;

interface Built {
  program: ts.Program;
  id: number;
  /** Its options, and what each import resolves to. */
  links: string;
  /** The one tree that it has served, and the files that its checker began with. */
  opening: string | undefined;
}

interface Declarations {
  text: string;
  diagnostics: readonly ts.Diagnostic[];
}

const parsed = new Map<string, Parsed>();
let parsedWith = "";
let latest: Built | undefined;
const linked = new WeakMap<ts.Program, Map<ts.SourceFile, Links>>();
/** What the libraries import. It holds as long as their files do, and a whole judgement looks again. */
const amongLibraries = new WeakMap<ts.StringLiteralLike, ts.ResolvedModuleWithFailedLookupLocations>();
const services = new WeakMap<ts.Program, ts.LanguageService>();
const emitted = new WeakMap<ts.Program, Map<ts.SourceFile, Declarations>>();

export function isInstalled(name: string): boolean {
  return name.includes("/node_modules/");
}

function linksOf(program: ts.Program, file: ts.SourceFile): Links {
  return linked.get(program)?.get(file) ?? new Map();
}

export function importsOf(program: ts.Program, file: ts.SourceFile): ts.StringLiteralLike[] {
  return [...linksOf(program, file).keys()];
}

/** The file that a specifier names. It stands in this file, or in the declarations that were emitted for it. */
export function resolveImport(program: ts.Program, file: ts.SourceFile, specifier: ts.StringLiteralLike) {
  const links = linksOf(program, file);
  const own = links.has(specifier) ? specifier : [...links.keys()].find(({ text }) => text === specifier.text);
  if (own) return links.get(own);
  const [options, format] = [program.getCompilerOptions(), file.impliedNodeFormat];
  const found = ts.resolveModuleName(specifier.text, file.fileName, options, ts.sys, undefined, undefined, format);
  return found.resolvedModule?.resolvedFileName;
}

export function emitDeclarations(program: ts.Program, file: ts.SourceFile): Declarations {
  const known = emitted.get(program) ?? new Map<ts.SourceFile, Declarations>();
  emitted.set(program, known);
  let result = known.get(file);
  if (!result) {
    const service = services.get(program) as ts.LanguageService;
    const { outputFiles, diagnostics } = service.getEmitOutput(file.fileName, true, true);
    const text = outputFiles.find(({ name }) => !name.endsWith(".map"))?.text ?? "";
    known.set(file, (result = { text, diagnostics }));
  }
  return result;
}

function versionOf(name: string): string | undefined {
  if (!isInstalled(name)) return ts.sys.readFile(name);
  const stat = fs.statSync(name, { throwIfNoEntry: false });
  return stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
}

/**
 * Only a language service emits declarations whatever the options say, and without checking the whole file first, which
 * a merge would do for each dependency. This one has a single program, whose files come from the host.
 */
function compile(rootNames: string[], options: ts.CompilerOptions, host: ts.CompilerHost): ts.Program {
  const unread = ts.ScriptSnapshot.fromString("");
  const service = ts.createLanguageService(
    {
      ...host,
      writeFile: undefined,
      getCompilationSettings: () => options,
      getProjectVersion: () => "only",
      getScriptFileNames: () => rootNames,
      getScriptVersion: () => "only",
      getScriptSnapshot: () => unread,
    },
    {
      ...ts.createDocumentRegistry(),
      acquireDocumentWithKey: (name, _path, _host, _key, _text, _version, _kind, how) =>
        host.getSourceFile(name, how ?? ts.ScriptTarget.Latest) as ts.SourceFile,
    },
  );
  const program = service.getProgram() as ts.Program;
  services.set(program, service);
  return program;
}

/**
 * `opening` names the tree and the files that are about to be checked, if none is skipped. With `anew`, the checker
 * is one that has answered no question yet, or that had the same opening.
 */
export function createProgram(
  folder: string,
  rootNames: string[],
  options: ts.CompilerOptions,
  { anew, opening }: { anew: boolean; opening: string | undefined },
): Built {
  // Options decide how a file is parsed and bound.
  const key = JSON.stringify(options);
  if (key !== parsedWith) parsed.clear();
  parsedWith = key;

  const host = ts.createCompilerHost(options, true);
  const parse = host.getSourceFile;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.getCurrentDirectory = () => folder;
  host.fileExists = (name) => ts.sys.fileExists(name) || readComponent(name) !== undefined;
  host.getSourceFile = (name, how) => {
    const component = readComponent(name);
    const version = component ?? versionOf(name);
    if (version === undefined) return undefined;
    const format = typeof how === "object" ? how.impliedNodeFormat : undefined;
    const known = parsed.get(name);
    if (known?.version === version && known.format === format) return known.file;
    const file = component === undefined ? parse(name, how) : compileComponent(name, component, how, options);
    if (file) parsed.set(name, { version, format, file });
    return file;
  };
  const found = new Map<ts.SourceFile, Links>();
  const cache = ts.createModuleResolutionCache(folder, host.getCanonicalFileName, options);
  host.getModuleResolutionCache = () => cache;
  host.resolveModuleNameLiterals = (specifiers, from, reference, _, file) => {
    const links: Links = found.get(file) ?? new Map();
    found.set(file, links);
    return specifiers.map((specifier) => {
      const mode = ts.getModeForUsageLocation(file, specifier, options);
      const known = anew ? undefined : amongLibraries.get(specifier);
      const result = known ?? ts.resolveModuleName(specifier.text, from, options, host, cache, reference, mode);
      if (isInstalled(from)) amongLibraries.set(specifier, result);
      links.set(specifier, result.resolvedModule?.resolvedFileName);
      return result;
    });
  };
  const program = compile(rootNames, options, host);
  linked.set(program, found);
  const files = program.getSourceFiles();
  const resolved = files.map((file) => [...linksOf(program, file).values()]);
  const links = JSON.stringify([key, resolved]);
  const old = latest?.program.getSourceFiles();
  // The compiler wraps the files of a package that is installed twice, anew for each program.
  const isSame = (file: ts.SourceFile, other: ts.SourceFile | undefined) =>
    file === other || (isInstalled(file.fileName) && file.fileName === other?.fileName && file.text === other.text);
  const unchanged = old?.length === files.length && files.every((file, i) => isSame(file, old[i]));
  const isOpenedAlike = opening !== undefined && latest?.opening === opening;
  if (!unchanged || latest?.links !== links || (anew && !isOpenedAlike))
    latest = { program, id: (latest?.id ?? 0) + 1, links, opening };
  else if (!isOpenedAlike) latest.opening = undefined;
  return latest;
}
