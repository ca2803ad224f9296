/** What each source loads, and how the migrated file will. */
import ts from "typescript";
import type { Compiler } from "./compiler";
import { describe, type Importer } from "./described";
import type { Draft, ImportForm } from "./draft";
import { declarationOf, importForm, importsOf, requireCalls } from "./requires";
import { keyOf } from "./source";
import type { StandIns } from "./standins";

export function reach(imported: Map<string, string[]>, start: string): Set<string> {
  const seen = new Set(imported.get(start));
  for (const file of seen) for (const next of imported.get(file) ?? []) seen.add(next);
  return seen;
}

/** Adds a draft for each module without types that some file could import. A lazy `require` is cast where it stands. */
export function describeUntyped(compiler: Compiler, standIns: StandIns): Map<Draft, Importer[]> {
  const { project } = compiler;
  let declared: string[][] | undefined;
  const listDeclared = (): string[][] =>
    compiler
      .compileLibraries()
      .getTypeChecker()
      .getAmbientModules()
      .map(({ name }) => name.slice(1, -1).split("*"));
  const isDeclared = (specifier: string): boolean =>
    (declared ??= listDeclared()).some(([start, end]) =>
      end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end),
    );
  const importers = new Map<string, Importer[]>();
  for (const draft of project.drafts.values()) {
    for (const specifier of importsOf(draft.source)) {
      const key = standIns.keyFor(draft, specifier);
      const isLost = /^package:[./#]/.test(key);
      const isData = compiler.resolveIn(draft, specifier)?.extension === ts.Extension.Json;
      if (!isLost && !isData && !standIns.isTyped(draft, specifier) && !isDeclared(specifier))
        importers.set(key, [...(importers.get(key) ?? []), { draft, specifier }]);
    }
  }
  const isImported = ({ draft, specifier }: Importer): boolean => {
    const calls = requireCalls(draft.source).filter((one) => one.specifier === specifier);
    return !calls.length || calls.some(({ call }) => declarationOf(call)?.parent.parent.parent === draft.source.tree);
  };
  const described = new Map<Draft, Importer[]>();
  for (const key of [...importers.keys()].sort()) {
    const users = importers.get(key) ?? [];
    if (!users.some(isImported)) continue;
    const draft = describe(compiler, key, users, standIns.isCommitted(key));
    compiler.describe(draft);
    described.set(draft, users);
  }
  return described;
}

type Earlier = (call: ts.CallExpression, key: string) => ImportForm | undefined;

/**
 * `draftOf` gives the draft of the module with a key. A form that `settled` gives stays.
 * `taken` tells how names were taken from a module that has not changed since.
 */
export function chooseImports(
  standIns: StandIns,
  draft: Draft,
  draftOf: (key: string) => Draft | undefined,
  settled?: Earlier,
  taken?: Earlier,
): void {
  const isRewired = (): boolean => standIns.isInstalled(draft, "rewire");
  for (const { call, specifier } of requireCalls(draft.source)) {
    const key = standIns.keyFor(draft, specifier);
    const typed = standIns.isTyped(draft, specifier);
    const form =
      settled?.(call, key) ??
      importForm(draft, call, { typed, draft: draftOf(key), earlier: taken?.(call, key), isRewired });
    if (form) draft.declared.imports[keyOf(call)] = form;
  }
}
