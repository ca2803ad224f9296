// One subject, compiled once for all the gates and figures.

import path from "node:path";
import ts from "typescript";
import { compiledName, componentOf, isComponent, nameOnDisk } from "./components";
import { type BaseBuild, baseBuild, describe, readConfig } from "./config";
import { Loads } from "./loads";
import { Names } from "./names";
import { checkEach } from "./passes";
import { Places } from "./places";
import { createProgram, emitDeclarations, isInstalled } from "./program";
import type { Finding, Judged, Request } from "./protocol";
import { surroundings } from "./signatures";
import { lineOf, parse } from "./syntax";
import { loadVue, parseComponent } from "./vue";

/** A judged file, with what it was at the base. Both are read on demand: a file that passed before needs neither. */
export class Pair {
  private names: { before?: Names; after?: Names } = {};

  constructor(
    readonly judged: Judged,
    readonly file: ts.SourceFile,
  ) {}

  get before(): Names | undefined {
    return (this.names.before ??= parseOriginal(this.judged));
  }

  get after(): Names {
    return (this.names.after ??= new Names(this.file));
  }

  /** All the originals' trees together would take as much memory as the program's. */
  release(): void {
    this.names.before = undefined;
  }
}

/** All that a rule needs, if it looks neither at the original nor at other files. */
export type Compiled = Pick<Analysis, "checker" | "program">;
export type Named = Pick<Pair, "after">;

function whyUnread(name: string): string {
  return ts.sys.fileExists(name)
    ? "the compiler cannot read this file"
    : "this file is committed, but was deleted from the checkout; a generator that empties its folder does that";
}

/** In CommonJS, `var exports = module.exports` declares nothing new, and TypeScript takes it only without `var`. */
function withoutOwnExports(file: ts.SourceFile): ts.SourceFile {
  const isIt = (node: ts.VariableStatement) =>
    node.declarationList.declarations.length === 1 && /^var\s+exports\s*=\s*module\.exports\b/.test(node.getText());
  const start = file.statements.filter(ts.isVariableStatement).find(isIt)?.getStart();
  if (start === undefined || ts.isExternalModule(file)) return file;
  return parse(file.fileName, file.text.slice(0, start) + file.text.slice(start).replace("var", "   "));
}

function parseOriginal({ original }: Judged): Names | undefined {
  if (!original) return undefined;
  if (!isComponent(original.path)) {
    const file = parse(original.path, original.text);
    return new Names(original.format === "commonjs" ? withoutOwnExports(file) : file);
  }
  const scripts = parseComponent(original.text).scripts.map(({ innerLoc }) => innerLoc.source);
  // A template may be the only user of a member such as `$store`.
  const members = original.text.match(/\$\w+/g) ?? [];
  return new Names(parse(original.path, [...scripts, ...members.map((name) => `this.${name}`)].join("\n;")));
}

export class Analysis {
  readonly program: ts.Program;
  readonly programId: number;
  readonly pairs: Pair[] = [];
  readonly loads: Loads;
  readonly base: BaseBuild;
  /** The findings of the strict gate. */
  readonly errors: Finding[];
  private surroundings: Map<ts.SourceFile, string> | undefined;

  constructor(readonly request: Request) {
    const { folder, files, whole } = request;
    if (request.vue) loadVue(request.vue);
    const config = readConfig(request);
    this.base = baseBuild(request);
    this.loads = new Loads(new Places(folder, request.renames, config.options.rootDirs));
    // The same roots whichever files are judged, so that two judgements of one tree share a checker.
    const roots = new Set([...config.fileNames, ...files.map(({ target }) => path.join(folder, target))]);
    // Declaration files may be checked later, as a `tsc` with `skipLibCheck` never checks them.
    const checked = files.map(({ target }) => target).filter((target) => !/\.d\.[cm]?ts$/.test(target));
    const opening = request.stamp && !request.incremental ? JSON.stringify([request.stamp, checked]) : undefined;
    const built = createProgram(folder, [...roots].map(compiledName), config.options, { anew: whole, opening });
    [this.program, this.programId] = [built.program, built.id];
    const unread: Finding[] = [];
    for (const judged of files) {
      const name = path.join(folder, judged.target);
      const file = this.program.getSourceFile(compiledName(name));
      if (file) this.pairs.push(new Pair(judged, file));
      else unread.push({ file: judged.target, line: 1, reason: whyUnread(name) });
    }
    // In the order of `tsc`, and before any other question: another order can make or hide an error about circularity.
    const order = new Map(this.program.getSourceFiles().map((file, index) => [file, index]));
    this.pairs.sort((a, b) => (order.get(a.file) ?? 0) - (order.get(b.file) ?? 0));
    const general = this.describe([...this.program.getOptionsDiagnostics(), ...this.program.getGlobalDiagnostics()]);
    const own = checkEach(this, "strict", ({ judged, file }) => {
      const unparsed = componentOf(file)?.parsed.errors.map((error) => ({ file: judged.target, ...error })) ?? [];
      return { findings: [...unparsed, ...this.describe(this.check(file))], notes: [] };
    });
    this.errors = [...config.findings, ...unread, ...general, ...own.findings];
  }

  get checker(): ts.TypeChecker {
    return this.program.getTypeChecker();
  }

  /** A digest of all that a file can see of others, if the request is incremental. */
  surroundingsOf(file: ts.SourceFile): string | undefined {
    if (!this.request.incremental) return undefined;
    this.surroundings ??= surroundings(this.program, (sources) => {
      const upcoming = new Set(sources);
      for (const pair of this.pairs) if (upcoming.has(pair.file)) this.program.getSemanticDiagnostics(pair.file);
    });
    return this.surroundings.get(file);
  }

  finding(node: ts.Node, reason: string): Finding {
    return { file: path.relative(this.request.folder, nameOnDisk(node.getSourceFile())), line: lineOf(node), reason };
  }

  /** Whether a declaration is the compiler's or a dependency's. */
  isInstalled(node: ts.Node): boolean {
    return isInstalled(node.getSourceFile().fileName);
  }

  /** What a name in an import or export stands for in the end. */
  resolve(name: ts.Node): ts.Symbol | undefined {
    const symbol = this.checker.getSymbolAtLocation(name);
    return symbol && symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  /** The declaration file of each file in scope, by its original's path. */
  declarations(): Record<string, string> {
    const texts: Record<string, string> = {};
    for (const { judged, file } of this.pairs) {
      if (judged.original && judged.inScope) texts[judged.original.path] = emitDeclarations(this.program, file).text;
    }
    return texts;
  }

  private check(file: ts.SourceFile): readonly ts.Diagnostic[] {
    const { program } = this;
    // What the checker says of a file that does not parse is noise.
    const syntax = program.getSyntacticDiagnostics(file);
    if (syntax.length) return syntax;
    const semantic = program.getSemanticDiagnostics(file);
    const component = componentOf(file);
    if (component) return semantic.filter((error) => component.shows(error));
    const { declaration, composite } = program.getCompilerOptions();
    if (semantic.length || !(declaration || composite) || file.isDeclarationFile) return semantic;
    // The errors are the same either way, and a unit's declarations are wanted next.
    return this.request.whole ? program.getDeclarationDiagnostics(file) : emitDeclarations(program, file).diagnostics;
  }

  private describe(diagnostics: readonly ts.Diagnostic[]): Finding[] {
    const errors = diagnostics.filter(({ category }) => category === ts.DiagnosticCategory.Error);
    return errors.map((error) => describe(error, this.request));
  }
}
