/** Proposes the rewrites of `--modern`: one JSON request a line, one reply a line. The judge has their conditions. */
import readline from "node:readline";
import ts from "typescript";
import { rewriteClasses } from "./classes";
import { writeEndings, writeFields, writeNamespace } from "./finish";
import { rewriteArrows, rewriteParameters } from "./functions";
import { rewriteLocals } from "./locals";
import { type Package, rewriteModules } from "./modules/modules";
import { Source } from "./source";
import { mergeClasses } from "./types/classes";
import { rewriteExportTypes } from "./types/exports";
import { rewriteImportTypes } from "./types/imports";
import { targetOf } from "./types/targets";
import { rewriteVariables } from "./variables";

type Texts = Record<string, string>;

interface Request {
  kind: keyof typeof IN_ONE_FILE | "modules";
  texts: Texts;
  /** The TypeScript of those that are migrated already. The edits go there. */
  typed: Texts;
  /** By file: the positions at which the judge has refused a rewrite. -1 stands for the whole file. */
  refused: Record<string, number[]>;
  package: Package;
}

interface Finishing {
  texts: Texts;
  fields: boolean;
  realEndings: boolean;
}

const IN_ONE_FILE = {
  variables: rewriteVariables,
  locals: rewriteLocals,
  classes: rewriteClasses,
  parameters: rewriteParameters,
  arrows: rewriteArrows,
};
const known = new Map<string, Source>();

function read(texts: Texts, typed: Texts = {}): Map<string, Source> {
  for (const [file, text] of Object.entries(texts))
    if (known.get(file)?.text !== text || known.get(file)?.typed !== typed[file])
      known.set(file, new Source(file, text, typed[file]));
  return new Map(Object.keys(texts).map((file) => [file, known.get(file) as Source]));
}

function changed(sources: Map<string, Source>): Texts {
  const results = [...sources].map(([file, source]) => [file, source.result, source.typed ?? source.text]);
  return Object.fromEntries(results.filter(([, now, old]) => now !== old).map(([file, now]) => [file, now]));
}

/** A second pass over the rewritten TypeScript, for what its JavaScript does not show. */
function retyped(texts: Texts, typed: Texts, edit: (source: Source, file: string) => void): Texts {
  const results = Object.entries(texts).map(([file, text]) => {
    if (!(file in typed)) return [file, text];
    const source = new Source(file.replace(/js(x?)$/, "ts$1"), text);
    edit(source, file);
    return [file, source.result];
  });
  return Object.fromEntries(results);
}

function rewrite({ kind, texts, typed, refused, package: settings }: Request): object {
  const sources = read(texts, typed);
  const refusedIn = (file: string) => new Set(refused[file]);
  if (kind === "modules") {
    const turned = rewriteModules(sources, settings, refusedIn);
    const results = changed(sources);
    const isTurned = ([file]: [string, string]) => !(file in turned.renames);
    const own = Object.fromEntries(Object.entries(typed).filter(isTurned));
    const all = { ...texts, ...own, ...results };
    const linked = retyped({ ...own, ...results }, own, (source, file) => {
      const find = (specifier: string) => targetOf(settings.folder, all, turned.renames, file, specifier);
      rewriteImportTypes(source, find);
      rewriteExportTypes(source, find);
    });
    const edited = Object.entries(retyped(linked, own, writeNamespace)).filter(([file, it]) => it !== typed[file]);
    return { ...turned, texts: Object.fromEntries(edited) };
  }
  for (const [file, source] of sources) if (!refusedIn(file).has(-1)) IN_ONE_FILE[kind](source, refusedIn(file));
  return { texts: retyped(changed(sources), kind === "classes" ? typed : {}, mergeClasses) };
}

function finish({ texts, fields, realEndings }: Finishing): Texts {
  const sources = read(texts);
  const accessors = new Set(
    [...sources.values()].flatMap((it) => it.nodes.filter(ts.isAccessor).map(({ name }) => name.getText())),
  );
  for (const source of sources.values()) {
    if (fields) writeFields(source, accessors);
    writeNamespace(source);
    if (realEndings) writeEndings(source, new Set(sources.keys()));
  }
  return changed(sources);
}

const METHODS: Record<string, (params: never) => unknown> = { rewrite, finish };

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let reply: object;
  try {
    const { method, params } = JSON.parse(line) as { method: string; params: never };
    reply = { result: METHODS[method](params) };
  } catch (error) {
    known.clear();
    reply = { error: error instanceof Error ? error.stack : String(error) };
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
});
