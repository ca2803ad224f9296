/** Turns a package's CommonJS into ES modules, and keeps what cannot be turned working beside them. */
import { isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";
import { isCalled, isName, isTarget, type Source } from "../source";
import { rewriteDeclarations } from "./declarations";
import { Exports } from "./exports";
import { Imports, type Offer } from "./imports";
import { isSure, type Load, membersRead, Module, type Obstacle } from "./module";
import { type Dependency, describeDependencies, importableNames, resolveRequired, specifierFor } from "./packages";
import { typeScriptObstacle } from "./typescript";

export interface Package {
  /** An installed checkout. */
  folder: string;
  name: string;
  /** The `.js` files whose format the package's `type` decides, apart from those that Node never loads. */
  governed: string[];
  /** Those of them to turn. */
  wanted: string[];
  sources: string[];
  entries: string[];
  /** The files that the package's users can require. */
  reachable: string[];
  declarations: string[];
  /** Where the compiler finds the sources that are TypeScript already, with the ending of JavaScript. */
  migrated: string[];
  /** By source: the declaration file that describes it. */
  contracts: Record<string, string>;
  hasImportMetaMain: boolean;
}

export interface Remark {
  file: string;
  line: number;
  reason: string;
}

export interface Turned {
  converted: string[];
  /** The files that need no edit to be modules. */
  plain: string[];
  renames: Record<string, string>;
  /** By renamed file: what an ES module can import from it by name. */
  names: Record<string, string[]>;
  /** The folders that stay CommonJS as a whole. */
  folders: string[];
  kept: Remark[];
  notes: Remark[];
}

/** By file: where the judge refused a rewrite. -1 stands for the whole file. */
export type Refused = (file: string) => Set<number>;

/** These find modules from the file that required them. */
const RELOADERS = /^(proxyquire|rewire|sandboxed-module|require-inject|import-fresh|decache|clear-module)$/;

function remark({ path: file, tree }: Source, node: ts.Node, reason: string): Remark {
  return { file, line: tree.getLineAndCharacterOfPosition(node.getStart()).line + 1, reason };
}

class Turning {
  private readonly modules = new Map<string, Module>();
  /** The dependencies to whose members some file assigns. */
  private readonly patched = new Set<string>();
  private readonly turned: Turned = {
    converted: [],
    plain: [],
    renames: {},
    names: {},
    folders: [],
    kept: [],
    notes: [],
  };

  constructor(
    private readonly sources: Map<string, Source>,
    private readonly own: Package,
    private readonly refused: Refused,
  ) {
    for (const [file, source] of sources)
      if (!own.declarations.includes(file)) this.modules.set(file, new Module(source));
  }

  run(): Turned {
    this.readLoads();
    for (const file of this.own.wanted) this.choose(this.modules.get(file) as Module);
    this.keepTheRest();
    for (const file of Object.keys(this.turned.renames))
      this.turned.names[file] = importableNames(this.sources.get(file)?.text ?? "").filter(isName);
    this.expose();
    for (const module of this.modules.values()) if (module.isConverted) this.chooseForm(module);
    for (const module of this.modules.values()) {
      this.respell(module);
      if (module.isConverted) this.write(module);
    }
    for (const file of this.own.declarations) {
      const [source] = Object.entries(this.own.contracts).find(([, it]) => it === file) ?? [""];
      if (source in this.turned.renames) {
        this.turned.renames[file] = file.replace(/ts$/, "cts");
        continue;
      }
      const isKnown = (it: string) => this.own.migrated.includes(it) || this.sources.has(it.replace(/js$/, "d.ts"));
      const respell = (specifier: string) =>
        [".js", "/index.js"]
          .map((it) => specifier + it)
          .find((it) => isKnown(path.posix.join(path.posix.dirname(file), it))) ?? specifier;
      const module = this.modules.get(source);
      rewriteDeclarations(this.sources.get(file) as Source, respell, !!module?.isConverted && !module.members);
    }
    return this.turned;
  }

  /** The project's file that a specifier names. */
  private find(from: string, specifier: string): string | undefined {
    const found = isBuiltin(specifier) ? undefined : resolveRequired(path.join(this.own.folder, from), specifier);
    const file = found && path.relative(this.own.folder, found).replaceAll(path.sep, "/");
    return file && !file.split("/").includes("node_modules") ? file : undefined;
  }

  private readLoads(): void {
    for (const [name, module] of this.modules) {
      const { source } = module;
      for (const { parent: call } of source.globals.get("require") ?? []) {
        const literal =
          ts.isCallExpression(call) &&
          call.arguments.length === 1 &&
          source.isGlobal(call.expression, "require") &&
          call.arguments[0];
        if (!literal || !ts.isStringLiteralLike(literal)) continue;
        const file = this.find(name, literal.text);
        module.loads.push({
          call: call as ts.CallExpression,
          literal,
          file,
          isImported: false,
          members: membersRead(source, call),
        });
      }
    }
    const external = this.own.wanted
      .flatMap((it) => this.modules.get(it)?.loads ?? [])
      .filter((it) => !it.file && !it.literal.text.startsWith("."));
    const known = describeDependencies(
      this.own.folder,
      external.map((it) => it.literal.text),
    );
    for (const { source, loads } of this.modules.values()) {
      for (const { call, literal } of loads.filter((it) => !it.file)) {
        const uses = ts.isVariableDeclaration(call.parent) ? (source.variableOf(call.parent.name)?.uses ?? []) : [call];
        if (uses.some(({ parent }) => ts.isPropertyAccessExpression(parent) && isTarget(parent)))
          this.patched.add(literal.text.replace(/^node:/, ""));
      }
    }
    for (const load of external) load.dependency = known.get(load.literal.text);
  }

  private choose(module: Module): void {
    const { source } = module;
    const refused = this.refused(source.path);
    if (!module.isCommonJs || refused.has(-1)) return;
    const [test] = this.own.hasImportMetaMain ? [] : module.mainTests;
    const built = module.loads.find(({ file }) => file && /\.js$/.test(file) && !this.modules.has(file));
    const obstacle =
      module.obstacle ??
      (test && ([test, "`import.meta.main` needs Node 22.18, and `engines` allows older ones"] as const)) ??
      (built && ([built.call, `it loads ${built.file}, which git does not track`] as const));
    if (obstacle) return this.keep(source, obstacle);
    module.isConverted = true;
    this.turned.converted.push(source.path);
    // A load that has to wait keeps all later ones waiting, so that they stay in order.
    let waits = false;
    for (const load of module.loads.filter(({ call }) => isSure(call))) {
      const { dependency, file, literal, members } = load;
      const fits = dependency && (dependency.hasDefault || members?.every((it) => dependency.names.has(it)));
      const isCode = file && /\.([cm]?js|json)$/.test(file);
      const isPossible = (isCode || fits) && !RELOADERS.test(literal.text) && !refused.has(load.call.getStart());
      load.isImported = !!isPossible && (!waits || isBuiltin(literal.text));
      waits ||= !isPossible;
      if (load.isImported && dependency?.isOtherBuild && this.own.sources.includes(source.path))
        this.turned.notes.push(
          remark(
            source,
            load.call,
            `it now gets the ES build of ${literal.text}, which may keep other state than the CommonJS one`,
          ),
        );
    }
  }

  private keep(source: Source, [node, why]: Obstacle): void {
    this.turned.kept.push(remark(source, node, `it stays CommonJS, since ${why}`));
  }

  /** A folder with nothing but CommonJS says so once. Other files do by their names. */
  private keepTheRest(): void {
    const { governed, sources, entries } = this.own;
    const open = [...this.turned.converted, ...sources, ...entries, ...this.own.declarations];
    for (const file of governed.filter((it) => !this.modules.get(it)?.isConverted)) {
      const module = this.modules.get(file);
      if (module && ts.isExternalModule(module.source.tree)) {
        const obstacle = module.source.typed && typeScriptObstacle(module.source, this.own.folder);
        if (!obstacle) continue;
        this.keep(module.source, obstacle);
      } else if (module && !module.isCommonJs && !this.refused(file).has(-1)) {
        this.turned.plain.push(file);
        continue;
      }
      const folders = file
        .split("/")
        .slice(0, -1)
        .map((_, i, parts) => parts.slice(0, i + 1).join("/"));
      const folder = folders.find(
        (it) => this.turned.folders.includes(it) || !open.some((other) => other.startsWith(`${it}/`)),
      );
      if (!folder) this.turned.renames[file] = file.replace(/(\.js)?$/, ".cjs");
      else if (!this.turned.folders.includes(folder)) this.turned.folders.push(folder);
    }
  }

  private expose(): void {
    const { modules, own } = this;
    const raise = (file: string | undefined, exposure: "required" | "public"): void => {
      const module = modules.get(file ?? "");
      if (!module || module.exposure === "public") return;
      module.exposure = exposure;
      if (exposure === "public") raise(this.passedOn(module)?.file, exposure);
    };
    const loaded = new Set([...modules.values()].flatMap((it) => it.loads.map(({ file }) => file)));
    for (const file of own.reachable) raise(file, "required");
    for (const file of own.entries) raise(file, "public");
    // What no file names is loaded by a tool, or by a computed name.
    for (const file of own.sources.filter((it) => !loaded.has(it))) raise(file, "public");
    for (const [name, module] of modules) {
      const { source, loads } = module;
      for (const load of loads.filter((it) => !it.isImported)) raise(load.file, "required");
      const calls = (source.globals.get("require") ?? []).filter(
        (it) => isCalled(it) && !loads.some(({ call }) => call === it.parent),
      );
      if (calls.length && (own.sources.includes(name) || module.isConverted))
        for (const file of own.sources) raise(file, "required");
      for (const literal of source.nodes.filter(ts.isStringLiteralLike).filter((it) => it.text.startsWith("."))) {
        const { parent } = literal;
        const isImport =
          ts.isImportDeclaration(parent) ||
          ts.isExportDeclaration(parent) ||
          (ts.isCallExpression(parent) && parent.expression.kind === ts.SyntaxKind.ImportKeyword);
        if (isImport) raise(this.find(name, literal.text), "public");
      }
    }
  }

  /** The load in `module.exports = require("…")`. */
  private passedOn({ assignment, loads }: Module): Load | undefined {
    return loads.find((it) => it.isImported && it.call === assignment?.value);
  }

  private chooseForm(module: Module): void {
    const { path: file, tree } = module.source;
    const members =
      module.exposure === "public" || this.refused(file).has(tree.getStart()) ? undefined : module.separableMembers();
    const keys = members?.map((it) => it.key) ?? [];
    const loads = [...this.modules.values()].flatMap((it) => it.loads.filter((load) => load.file === file));
    if (loads.every((it) => it.members?.every((key) => keys.includes(key)))) module.members = members;
  }

  private specifier(from: string, file: string): string {
    return specifierFor(from, this.turned.renames[file] ?? file);
  }

  /** The names of renamed files, wherever a call or an import has them. */
  private respell({ source, loads }: Module): void {
    if (!Object.keys(this.turned.renames).length) return;
    const imported = new Set<ts.Node>(loads.flatMap((it) => (it.isImported ? it.literal : [])));
    for (const literal of source.nodes
      .filter(ts.isStringLiteral)
      .filter((it) => it.text.startsWith("./") || it.text.startsWith("../"))) {
      const { parent } = literal;
      const isLoad =
        ts.isImportDeclaration(parent) ||
        ts.isExportDeclaration(parent) ||
        (ts.isCallExpression(parent) &&
          parent.arguments[0] === literal &&
          !parent.expression.getText().startsWith("path."));
      const file = isLoad && !imported.has(literal) ? this.find(source.path, literal.text) : undefined;
      if (file && file in this.turned.renames)
        source.replace(literal, source.quoted(this.specifier(source.path, file)));
    }
  }

  private offer(from: string, { file, dependency, members }: Load): Offer {
    const target = this.modules.get(file ?? "");
    const names = new Set(target?.members?.map((it) => it.key));
    const isList =
      !!target &&
      (target.isConverted ? !!target.members || !target.mentions.length : ts.isExternalModule(target.source.tree));
    if (file) return { specifier: this.specifier(from, file), names, hasDefault: !isList };
    const { specifier, hasDefault, isOtherBuild, names: known } = dependency as Dependency;
    return {
      specifier,
      // An import by name would miss what the project puts in its place.
      names: hasDefault && !isOtherBuild && this.patched.has(specifier.replace(/^node:/, "")) ? new Set() : known,
      hasDefault: hasDefault && !(isOtherBuild && members?.every((it) => known.has(it))),
    };
  }

  private write(module: Module): void {
    const { source, loads } = module;
    const { globals, semicolon, newline, tree } = source;
    for (const name of ["dirname", "filename"])
      for (const use of globals.get(`__${name}`) ?? [])
        source.replace(
          use,
          `${ts.isShorthandPropertyAssignment(use.parent) ? `${use.text}: ` : ""}import.meta.${name}`,
        );
    for (const test of module.mainTests) source.replace(test, "import.meta.main");
    const isGone = ({ parent }: ts.Node) =>
      loads.some((it) => it.isImported && it.call === parent) || module.mainTests.includes(parent.parent);
    const first = globals.get("require")?.some((it) => !isGone(it))
      ? [`const require = createRequire(import.meta.url)${semicolon}`]
      : [];

    const imports = new Imports(module, (load) => this.offer(source.path, load));
    const exports = new Exports(module, imports);
    const passed = module.exposure === "public" ? this.passedOn(module) : undefined;
    const from = passed && this.offer(source.path, passed).specifier;
    if (module.members) exports.writeNames(module.members);
    else if (module.mentions.length)
      exports.writeValue(
        /(^|\/)index\.js$/.test(source.path) && this.own.entries.includes(source.path) ? this.own.name : source.path,
        from?.endsWith(".json") ? undefined : from,
      );
    imports.write([...first, ...exports.first]);
    for (const it of tree.statements.filter((each) => /^['"]use strict['"];?$/.test(each.getText()))) source.remove(it);
    const isBare = !loads.some((it) => it.isImported) && !module.mentions.length && !first.length;
    const last = isBare ? [`export {}${semicolon}`] : exports.last;
    if (last.length) source.append(last.join(newline));
  }
}

export function rewriteModules(sources: Map<string, Source>, own: Package, refused: Refused): Turned {
  return new Turning(sources, own, refused).run();
}
