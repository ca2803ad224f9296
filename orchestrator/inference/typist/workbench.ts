/** What the survey and an attempt both start from. */
import { deflateSync, inflateSync } from "node:zlib";
import ts from "typescript";
import type { Compiler } from "./compiler";
import type { Cast, Declarations, Draft, Project, Shape, Visible } from "./draft";
import { Library, moduleIn } from "./library";
import type { Entry } from "./origins";
import { importsOf } from "./requires";
import type { Style } from "./source";
import { accessName, isAccess, isTested } from "./syntax";

/** What the survey hands to one file's attempt. */
export interface FileEvidence {
  /** The migrated text, unless the survey left a problem in it. */
  draft: string | null;
  /** A packed `FileState`. It is large and rarely needed, so nothing on the way should have to walk it. */
  state: string;
  /** Of the types in the draft. */
  origins?: Entry[];
  /** Where the files below each folder go. The survey names them as if they stayed. */
  moves?: Record<string, string>;
}

export interface FileState {
  declared: Declarations;
  /** By node key. */
  casts: Record<string, Cast>;
  /** Its own shapes, and those of other files that it mentions. */
  shapes: Shape[];
  /** By source: what the modules that it imports offer. */
  visible: Record<string, Visible>;
  /** For a module that is described from use, which has no code to take it from. */
  style?: Style;
  /** The packages whose types it may name. */
  packages: string[];
  /** The longest line that it may be given. */
  width?: number;
}

export function pack(state: FileState): string {
  return deflateSync(JSON.stringify(state), { level: 1 }).toString("base64");
}

export function unpack(packed: string): FileState {
  return JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString()) as FileState;
}

export function packagesOf(draft: Draft): string[] {
  return importsOf(draft.source).filter((specifier) => !/^[./#]/.test(specifier));
}

export function openLibrary(compiler: Compiler, packages: string[], compiled = compiler.compile()): Library {
  const drafts = [...compiler.project.drafts.values()];
  const program = compiler.compileLibraries(
    compiled.program
      .getSourceFiles()
      .map(({ fileName }) => fileName)
      .filter((name) => name.includes("/node_modules/")),
  );
  const found = new Map<string, ts.Symbol | undefined>();
  const moduleOf = (specifier: string): ts.Symbol | undefined => {
    if (found.has(specifier)) return found.get(specifier);
    const user = drafts.find((draft) => compiler.resolveIn(draft, specifier));
    const file = user && compiler.resolveIn(user, specifier)?.resolvedFileName;
    found.set(specifier, file?.includes("/node_modules/") ? moduleIn(program, file, specifier) : undefined);
    return found.get(specifier);
  };
  const modules = new Map<string, ts.Symbol>();
  for (const specifier of [...new Set(packages)].sort()) {
    const symbol = moduleOf(specifier);
    if (symbol) modules.set(specifier, symbol);
  }
  return new Library(program, modules, moduleOf);
}

/** Notes the members that some code tests for, and which therefore may be absent. */
export function noteTestedNames(project: Project, drafts: Iterable<Draft> = project.drafts.values()): void {
  for (const { source } of drafts) {
    for (const node of source.nodes.values())
      if (isAccess(node) && isTested(node)) project.testedNames.add(accessName(node) ?? "");
  }
}
