/** Type-checks drafts in memory, on top of a checkout that it never writes to. */
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import v8 from "node:v8";
import ts from "typescript";
import { componentBehind, declarationsOfTyped } from "./components/names";
import { declarationPath } from "./described";
import type { Draft, Project } from "./draft";
import { countCompilation } from "./progress";
import { hasModifier } from "./syntax";
import type { Name } from "./types";
import { renderDescribed } from "./write/described";
import { PACKAGE } from "./write/imports";
import { render, type Rendering } from "./write/render";

/** Past this many bytes of heap, it may grow by only so many percent between collections. */
const CROWDED = 1_500_000_000;
const FRUGAL_GROWTH = 20;

/** Parsed files outlive a request, which is what keeps this process warm. */
const parsed = new Map<string, ts.SourceFile>();

/** These make the compiler ask for run-time changes, or say nothing that the strict gate does not. */
const IGNORED_OPTIONS = {
  noEmit: false,
  noEmitOnError: false,
  noCheck: false,
  allowJs: false,
  checkJs: false,
  incremental: false,
  composite: false,
};

export interface Rendered extends Rendering {
  draft: Draft;
  tree: ts.SourceFile;
}

export class Compiler {
  readonly options: ts.CompilerOptions;
  /** Whether the project's own build writes declarations. Ours always can, for the stand-ins. */
  readonly emitsDeclarations: boolean;
  /** Texts by absolute path, which hide the disk's. */
  private readonly overlay = new Map<string, string>();
  /** The same for declaration files that are read only if something imports them. */
  private readonly standing = new Map<string, string>();
  private readonly host: ts.CompilerHost;
  private readonly ambient: string[];
  private readonly located = new Map<string, ts.ResolvedModuleFull | undefined>();
  private readonly sourceOfTarget = new Map<string, string>();
  /** The files on disk whose parsed form is known to be current. */
  private readonly read = new Set<string>();
  /** By absolute path: the drafts that declaration files stand for. */
  private readonly movedTo = new Map<string, string>();
  private readonly owners = new Map<string, Name>();
  private readonly meanings = new Map<string, string>();
  private readonly absolutes = new Map<string, string>();
  private program?: ts.Program;

  constructor(
    readonly root: string,
    readonly project: Project,
    /** Called before the drafts are rendered. */
    private readonly prepare: () => void = () => {},
  ) {
    const config = ts.getParsedCommandLineOfConfigFile(
      path.join(root, "tsconfig.json"),
      {},
      { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} },
    );
    project.keepsImports = !!config?.options.verbatimModuleSyntax;
    this.options = {
      ...config?.options,
      ...IGNORED_OPTIONS,
      strict: true,
      noImplicitAny: true,
      strictNullChecks: true,
      // Only drafts are checked, and some of those are declaration files.
      skipLibCheck: false,
      declaration: true,
    };
    this.emitsDeclarations = Boolean(config?.options.declaration ?? config?.options.composite);
    this.ambient = (config?.fileNames ?? []).filter(
      (name) =>
        name.endsWith(".d.ts") && !ts.isExternalModule(this.parse(name, ts.ScriptTarget.Latest, "probe") ?? empty()),
    );
    for (const [source, { target, foreign }] of project.visible)
      if (!foreign) this.sourceOfTarget.set(this.absolute(target), source);
    for (const draft of project.drafts.values()) {
      this.sourceOfTarget.set(this.absolute(draft.target), draft.path);
      this.overlay.set(this.absolute(draft.target), "");
    }
    const files = new Map<string, boolean>();
    const folders = new Set([...this.overlay.keys()].map((name) => path.dirname(name)));
    const packages = ts.createModuleResolutionCache(root, (name) => name, this.options);
    this.host = {
      ...ts.createCompilerHost(this.options),
      jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
      getCurrentDirectory: () => root,
      // Neither the disk nor the set of drafts changes between compilations, so no specifier is resolved twice.
      resolveModuleNameLiterals: (literals, from, _, options, tree) =>
        literals.map((literal) => ({
          resolvedModule: this.resolve(literal.text, from, ts.getModeForUsageLocation(tree, literal, options)),
        })),
      fileExists: (name) =>
        this.overlay.has(name) ||
        this.standing.has(name) ||
        (files.get(name) ?? files.set(name, exists(name)).get(name) === true),
      // From a folder that is not there yet, the compiler would pass over a stand-in for the JavaScript under `rootDirs`.
      directoryExists: (name) => folders.has(name) || ts.sys.directoryExists(name),
      readFile: (name) => this.textOf(name) ?? ts.sys.readFile(name),
      getModuleResolutionCache: () => packages,
      getSourceFile: (name, version) => this.parse(name, version),
    };
  }

  /** Adds a declaration file that is not on disk. */
  provide(file: string, text: string): void {
    this.overlay.set(this.absolute(file), text);
    this.program = undefined;
    this.meanings.clear();
    for (const [key, module] of this.located)
      if (module && declarationPath(module.resolvedFileName) === this.absolute(file)) this.located.delete(key);
  }

  /** Lets a declaration file stand for a source or a script, for as long as that has no draft. */
  standIn(file: string, text: string): void {
    this.standing.set(this.absolute(file), text);
  }

  /** Compilations in `use` also have these files, by absolute path. */
  with<T>(texts: Map<string, string>, use: () => T): T {
    for (const [name, text] of texts) this.overlay.set(name, text);
    this.ambient.push(...texts.keys());
    const result = use();
    for (const name of this.ambient.splice(-texts.size)) this.overlay.delete(name);
    return result;
  }

  /** Whether a path is taken, on disk or here. */
  has(file: string): boolean {
    return this.host.fileExists(this.absolute(file));
  }

  /** Adds the draft of a source that had a stand-in. */
  open(draft: Draft): void {
    this.project.drafts.set(draft.path, draft);
    this.overlay.set(this.absolute(draft.target), "");
    this.program = undefined;
  }

  /** Adds the draft of a module that has no types. */
  describe(draft: Draft): void {
    this.project.drafts.set(draft.path, draft);
    this.movedTo.set(this.absolute(draft.target), draft.path);
    this.provide(draft.target, "");
  }

  /** From now on a declaration file stands for its source, and each of its types is where `owners` says. */
  move(file: string, source: string, owners: Map<string, Name>): void {
    this.movedTo.set(this.absolute(file), source);
    for (const [name, owner] of owners) this.owners.set(`${source}#${name}`, owner);
    this.meanings.clear();
  }

  moved(name: Name): Name {
    return this.owners.get(`${name.from}#${name.name}`) ?? name;
  }

  absolute(file: string): string {
    const known = this.absolutes.get(file) ?? path.join(this.root, file);
    this.absolutes.set(file, known);
    return known;
  }

  /** The source that a file in the program stands for: its migrated form, or the declarations that stand in for it. */
  sourceOf(fileName: string): string | undefined {
    const described = this.movedTo.get(fileName);
    if (described) return described;
    const migrated = fileName.replace(/\.d\.([cm]?ts)$/, ".$1");
    return this.sourceOfTarget.get(migrated) ?? this.sourceOfTarget.get(`${migrated}x`);
  }

  resolve(specifier: string, fromFile: string, mode?: ts.ResolutionMode): ts.ResolvedModuleFull | undefined {
    const key = `${path.dirname(fromFile)}\0${specifier}\0${mode}`;
    if (!this.located.has(key))
      this.located.set(
        key,
        ts.resolveModuleName(specifier, fromFile, this.options, this.host, undefined, undefined, mode).resolvedModule,
      );
    const module = this.located.get(key);
    // A path in the tsconfig, or a link in node_modules, leads to a source's JavaScript as long as that is there.
    const isScript = module && /\.[cm]?jsx?$/.test(module.extension);
    const draft = isScript ? this.project.drafts.get(path.relative(this.root, module.resolvedFileName)) : undefined;
    if (draft && !draft.declared.described) {
      const extension = path.extname(draft.target) as ts.Extension;
      return { resolvedFileName: this.absolute(draft.target), extension, isExternalLibraryImport: false };
    }
    return module && this.standing.size ? this.current(module) : module;
  }

  /** A source is its draft or its stand-in, whichever it was when it was first resolved. */
  private current(module: ts.ResolvedModuleFull): ts.ResolvedModuleFull {
    const source = this.sourceOf(module.resolvedFileName);
    const target = source && this.project.visible.get(source)?.target;
    if (!target) return module;
    const file = this.absolute(this.overlay.has(this.absolute(target)) ? target : declarationPath(source));
    if (file === module.resolvedFileName || this.textOf(file) === undefined) return module;
    return { ...module, resolvedFileName: file, extension: /(\.d)?\.\w+$/.exec(file)?.[0] as ts.Extension };
  }

  private textOf(name: string): string | undefined {
    return this.overlay.get(name) ?? this.standing.get(name) ?? declarationsOfTyped(name);
  }

  resolveIn(draft: Draft, specifier: string): ts.ResolvedModuleFull | undefined {
    if (isBuiltin(specifier)) return undefined;
    return this.resolve(
      specifier,
      this.absolute(draft.target),
      draft.source.isEsModule ? ts.ModuleKind.ESNext : ts.ModuleKind.CommonJS,
    );
  }

  readonly locate = (specifier: string, from: Draft): string => {
    const key = `${from.path}\0${specifier}`;
    const found = this.meanings.get(key) ?? this.find(specifier, this.resolveIn(from, specifier)?.resolvedFileName);
    this.meanings.set(key, found);
    return found;
  };

  /** The same for a specifier in a file that is no draft. */
  locateFrom(specifier: string, file: string): string {
    const module = isBuiltin(specifier)
      ? undefined
      : this.resolve(specifier, this.absolute(file), ts.ModuleKind.CommonJS);
    return this.find(specifier, module?.resolvedFileName);
  }

  private find(specifier: string, file: string | undefined): string {
    if (!file || file.includes("/node_modules/")) return PACKAGE + specifier;
    const relative = path.relative(this.root, file);
    return this.sourceOf(file) ?? (this.project.drafts.has(relative) ? relative : this.admit(file));
  }

  /** The name of a type that TypeScript already in the project exports. */
  nameInProject(declaration: ts.Declaration, name: string): Name | undefined {
    const { fileName } = declaration.getSourceFile();
    const { parent } = declaration;
    if (ts.isModuleBlock(parent) && ts.isIdentifier(parent.parent.name))
      return this.nameInProject(parent.parent, `${parent.parent.name.text}.${name}`);
    const isListed = (node: ts.Node): boolean =>
      ts.isExportSpecifier(node)
        ? node.name.text === name && !node.propertyName
        : ts.forEachChild(node, isListed) === true;
    const isExported =
      ts.isSourceFile(parent) &&
      (hasModifier(declaration, ts.SyntaxKind.ExportKeyword) ||
        parent.statements.filter(ts.isModuleDeclaration).some(isListed));
    return isExported && !fileName.includes("/node_modules/")
      ? { kind: "name", name, from: this.admit(fileName) }
      : undefined;
  }

  private admit(fileName: string): string {
    const file = path.relative(this.root, fileName);
    this.project.visible.set(file, {
      target: file.replace(/\.d(\.[cm]?ts)$/, "$1"),
      names: [],
      values: [],
      foreign: true,
    });
    return file;
  }

  /** Renders every draft, and builds a program of the result. */
  compile(): { program: ts.Program; files: Rendered[] } {
    // The last program keeps its checker alive, and a large project has no room for two.
    if (v8.getHeapStatistics().used_heap_size > CROWDED) {
      this.program = undefined;
      v8.setFlagsFromString(`--heap-growing-percent=${FRUGAL_GROWTH}`);
    }
    this.prepare();
    const drafts = [...this.project.drafts.values()];
    const renderings = drafts.map((draft) =>
      draft.declared.described
        ? renderDescribed(this.project, draft, this.locate, draft.declared.described)
        : // The Babel preset of react-scripts rejects `declare` in a class, and cannot be configured.
          render(this.project, draft, this.locate, !this.options.types?.some((it) => it.endsWith("react-scripts"))),
    );
    const names = drafts.map((draft) => this.absolute(draft.target));
    names.forEach((name, at) => this.overlay.set(name, renderings[at].edited.text));
    const declarations = [...this.overlay.keys()].filter((name) => /\.d\.[cm]?ts$/.test(name));
    const program = createProgram(
      [...new Set([...names, ...this.ambient, ...declarations])],
      this.options,
      this.host,
      this.program,
    );
    this.program = program;
    return {
      program,
      files: drafts.map((draft, at) => ({
        ...renderings[at],
        draft,
        tree: program.getSourceFile(names[at]) ?? empty(),
      })),
    };
  }

  /** A program of migrated texts, by target, that have no drafts. */
  compileTexts(texts: Map<string, string>): ts.Program {
    const names = [...texts.keys()].map((target) => this.absolute(target));
    for (const [target, text] of texts) this.overlay.set(this.absolute(target), text);
    const declarations = [...this.overlay.keys()].filter((name) => /\.d\.[cm]?ts$/.test(name));
    const program = createProgram([...new Set([...names, ...this.ambient, ...declarations])], this.options, this.host);
    for (const name of names) this.overlay.delete(name);
    return program;
  }

  /** A program without the drafts, which stays small however long it is kept. */
  compileLibraries(roots: string[] = []): ts.Program {
    return createProgram([...this.ambient, ...roots], this.options, this.host);
  }

  /** A program of declaration files, each as if it stood beside the file that it describes. */
  compileDeclarations(files: { path: string; text: string }[]): { program: ts.Program; trees: ts.SourceFile[] } {
    const names = files.map((file) => this.absolute(file.path).replace(/\.d\.([cm]?ts)$/, ".probe.d.$1"));
    names.forEach((name, at) => this.overlay.set(name, files[at].text));
    const program = createProgram([...names, ...this.ambient], this.options, this.host);
    for (const name of names) this.overlay.delete(name);
    return { program, trees: names.map((name) => program.getSourceFile(name) ?? empty()) };
  }

  /** A program of JavaScript files, from which the compiler can derive declarations. */
  compileJavaScript(files: string[]): ts.Program {
    const options = {
      ...this.options,
      allowJs: true,
      emitDeclarationOnly: true,
      outDir: undefined,
      declarationDir: undefined,
      removeComments: true,
    };
    const getSourceFile: ts.CompilerHost["getSourceFile"] = (name, version) => {
      const text = /\.[cm]?jsx?$/.test(name) ? ts.sys.readFile(name) : undefined;
      return text === undefined
        ? this.parse(name, version)
        : ts.createSourceFile(
            name,
            text,
            typeof version === "object" ? { ...version, jsDocParsingMode: ts.JSDocParsingMode.ParseAll } : version,
            true,
          );
    };
    return createProgram(files, options, { ...this.host, getSourceFile, resolveModuleNameLiterals: undefined });
  }

  private parse(
    name: string,
    version: ts.ScriptTarget | ts.CreateSourceFileOptions,
    purpose = "",
  ): ts.SourceFile | undefined {
    const key = `${name}\0${typeof version === "object" ? version.impliedNodeFormat : ""}${purpose}`;
    const known = parsed.get(key);
    if (known && (name.includes("/node_modules/") || (this.read.has(key) && this.textOf(name) === undefined)))
      return known;
    this.read.add(key);
    const text = this.textOf(name) ?? (fs.existsSync(name) ? ts.sys.readFile(name) : undefined);
    if (text === undefined) return undefined;
    if (known?.text !== text) parsed.set(key, ts.createSourceFile(name, text, version, true));
    return parsed.get(key);
  }
}

function exists(name: string): boolean {
  return ts.sys.fileExists(name) || (componentBehind(name) ?? declarationsOfTyped(name)) !== undefined;
}

function empty(): ts.SourceFile {
  return ts.createSourceFile("empty.ts", "", ts.ScriptTarget.Latest);
}

function createProgram(
  roots: string[],
  options: ts.CompilerOptions,
  host: ts.CompilerHost,
  old?: ts.Program,
): ts.Program {
  countCompilation();
  return ts.createProgram(roots, options, host, old);
}
