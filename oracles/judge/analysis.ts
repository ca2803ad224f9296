// One subject, compiled once for all the gates and figures.

import path from "node:path";
import ts from "typescript";
import { describe, readConfig } from "./config";
import { Loads } from "./loads";
import { Names } from "./names";
import { createProgram } from "./program";
import type { Finding, Judged, Request } from "./protocol";
import { lineOf } from "./syntax";

/** A judged file, with what it was at the base. */
export interface Pair {
  judged: Judged;
  before: Names | undefined;
  after: Names;
}

/** Whether a file can matter to one that does not import it. */
function isGlobal(name: string): boolean {
  return /\.d\.[cm]?ts$/.test(name) || /\bdeclare\s+(global|module)\b|<reference\s/.test(ts.sys.readFile(name) ?? "");
}

function whyUnread(name: string): string {
  return ts.sys.fileExists(name)
    ? "the compiler cannot read this file"
    : "this file is committed, but was deleted from the checkout; a generator that empties its folder does that";
}

function parseOriginal({ original }: Judged): Names | undefined {
  if (!original) return undefined;
  const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  return new Names(ts.createSourceFile(original.path, original.text, how, true));
}

export class Analysis {
  readonly program: ts.Program;
  readonly checker: ts.TypeChecker;
  readonly pairs: Pair[] = [];
  readonly loads = new Loads();
  /** The findings of the strict gate. */
  readonly errors: Finding[];

  constructor(readonly request: Request) {
    const { folder, files, whole } = request;
    const config = readConfig(request);
    const others = whole ? config.fileNames : config.fileNames.filter(isGlobal);
    const roots = new Set([...others, ...files.map(({ target }) => path.join(folder, target))]);
    this.program = createProgram(folder, [...roots], config.options);
    this.checker = this.program.getTypeChecker();
    this.errors = config.findings;
    for (const judged of files) {
      const name = path.join(folder, judged.target);
      const file = this.program.getSourceFile(name);
      if (file) this.pairs.push({ judged, before: parseOriginal(judged), after: new Names(file) });
      else this.errors.push({ file: judged.target, line: 1, reason: whyUnread(name) });
    }
    // Before any other question: asking for types in another order can move an error about circularity.
    for (const diagnostic of this.diagnostics()) this.errors.push(describe(diagnostic, folder));
  }

  finding(node: ts.Node, reason: string): Finding {
    return { file: path.relative(this.request.folder, node.getSourceFile().fileName), line: lineOf(node), reason };
  }

  /** Whether a declaration is the compiler's or a dependency's. */
  isInstalled(node: ts.Node): boolean {
    return node.getSourceFile().fileName.includes("/node_modules/");
  }

  /** What a name in an import or export stands for in the end. */
  resolve(name: ts.Node): ts.Symbol | undefined {
    const symbol = this.checker.getSymbolAtLocation(name);
    return symbol && symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  /** The declaration file of each file in scope, by its original's path. */
  declarations(): Record<string, string> {
    // The last parameter, which the language service also uses, emits whatever the options say.
    const emit: (...args: [ts.SourceFile, ts.WriteFileCallback, undefined, true, undefined, true]) => ts.EmitResult =
      this.program.emit;
    const texts: Record<string, string> = {};
    for (const { judged, after } of this.pairs) {
      const { original, inScope } = judged;
      if (!original || !inScope) continue;
      const keep = (name: string, text: string) => {
        if (!name.endsWith(".map")) texts[original.path] = text;
      };
      emit(after.file, keep, undefined, true, undefined, true);
    }
    return texts;
  }

  private diagnostics(): ts.Diagnostic[] {
    const { program } = this;
    const { declaration, composite } = program.getCompilerOptions();
    const ofFile = (file: ts.SourceFile): readonly ts.Diagnostic[] => {
      // What the checker says of a file that does not parse is noise.
      const syntax = program.getSyntacticDiagnostics(file);
      if (syntax.length) return syntax;
      const semantic = program.getSemanticDiagnostics(file);
      return semantic.length || !(declaration || composite) ? semantic : program.getDeclarationDiagnostics(file);
    };
    return [
      ...program.getOptionsDiagnostics(),
      ...program.getGlobalDiagnostics(),
      ...this.pairs.flatMap(({ after }) => ofFile(after.file)),
    ].filter(({ category }) => category === ts.DiagnosticCategory.Error);
  }
}
