/**
 * Reads the whole base once, to settle each file's declarations: a parameter's type depends on callers in later
 * layers, and one kind of object needs one name everywhere.
 */
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { Compiler } from "./compiler";
import { Draft, Project, noDeclarations, type Shape } from "./draft";
import { seed } from "./infer/seed";
import { declareJsx } from "./jsx";
import { gather, mend } from "./mend/loop";
import { narrowDeclarations } from "./mend/tidy";
import { View } from "./mend/view";
import { importForm, importsOf, requireCalls } from "./modules";
import type { Observations } from "./observe/traces";
import { Source, keyOf } from "./source";
import { StandIns, type Declaration } from "./standins";
import { namesIn, type Type } from "./types";
import { noteTestedNames, openLibrary, packagesOf, type FileEvidence, type FileState } from "./workbench";
import { visibleOf } from "./write/imports";
import { shapesIn } from "./write/render";

/** Each pass starts without casts, so that only those which the final declarations need shape the result. */
const MOST_PASSES = 3;

interface Request {
  root: string;
  targets: Record<string, string>;
  entries: string[];
  observations: Observations | null;
}

export interface Survey {
  evidence: Record<string, FileEvidence>;
  uses: Record<string, string[]>;
  declarations: Record<string, Declaration>;
}

export function survey({ root, targets, entries, observations }: Request): Survey {
  const project = new Project();
  for (const file of Object.keys(targets).sort()) {
    const source = new Source(file, fs.readFileSync(path.join(root, file), "utf8"));
    project.drafts.set(file, new Draft(source, targets[file], noDeclarations(entries.includes(file))));
  }
  const drafts = [...project.drafts.values()];
  const compiler = new Compiler(root, project, () => share(project));
  const standIns = new StandIns(compiler);
  const imported = new Map(
    drafts.map((draft) => [draft.path, importsOf(draft.source).map((specifier) => standIns.keyFor(draft, specifier))]),
  );
  for (const draft of drafts) draft.declared.inCycle = reach(imported, draft.path).has(draft.path);
  for (const draft of drafts) chooseImports(compiler, standIns, draft);
  noteTestedNames(project);
  declareJsx(compiler, standIns, imported);

  const library = openLibrary(compiler, drafts.flatMap(packagesOf));
  seed(
    observations,
    new View(compiler, library),
    new Map(drafts.map((draft) => [draft.path, reach(imported, draft.path).size])),
  );
  standIns.describeUntyped(new View(compiler, library));
  gather(compiler, library);
  let outcome = mend(compiler, library);
  for (let pass = 1; pass < MOST_PASSES && (narrowDeclarations(outcome.view) || outcome.redeclared); pass++) {
    // What mending has typed may now show what other slots are given.
    if (pass === 1) gather(compiler, library);
    outcome = mend(compiler, library);
  }

  const view = new View(compiler, library);
  const troubled = new Set(outcome.problems.map(({ tree }) => tree.fileName));
  const result: Survey = { evidence: {}, uses: {}, declarations: {} };
  for (const file of view.files) {
    const { draft } = file;
    const uses = [...new Set([...(imported.get(draft.path) ?? []), ...file.sources])]
      .filter((key) => key !== draft.path)
      .sort();
    const isTroubled = troubled.has(file.tree.fileName);
    result.uses[draft.path] = uses;
    result.evidence[draft.path] = {
      draft: isTroubled ? null : file.edited.text,
      state: JSON.stringify(stateOf(project, draft, uses)),
    };
    result.declarations[draft.path] = standIns.ofDraft(view, file, isTroubled);
  }
  Object.assign(result.declarations, standIns.others);
  for (const [file, uses] of Object.entries(result.uses))
    result.uses[file] = uses.filter((key) => key in result.declarations);
  for (const declaration of Object.values(result.declarations))
    declaration.uses = declaration.uses.filter((key) => key in result.declarations);
  return result;
}

function reach(imported: Map<string, string[]>, start: string): Set<string> {
  const seen = new Set(imported.get(start));
  for (const file of seen) for (const next of imported.get(file) ?? []) seen.add(next);
  return seen;
}

function chooseImports(compiler: Compiler, standIns: StandIns, draft: Draft): void {
  const { module = ts.ModuleKind.NodeNext } = compiler.options;
  const compilesImports =
    module === ts.ModuleKind.CommonJS || (module >= ts.ModuleKind.Node16 && module <= ts.ModuleKind.NodeNext);
  for (const { call, specifier } of requireCalls(draft.source)) {
    const imported = {
      typed: standIns.isTyped(draft, specifier),
      draft: compiler.project.drafts.get(compiler.locate(specifier, draft)),
      compilesImports,
    };
    const form = importForm(draft, call, imported);
    if (form) draft.declared.imports[keyOf(call)] = form;
  }
}

/** Works out, before each rendering, which types each file has to offer the others. */
function share(project: Project): void {
  const drafts = [...project.drafts.values()];
  for (const draft of drafts) {
    project.visible.set(draft.path, visibleOf(project, draft));
    draft.declared.borrowed = [];
  }
  for (const shape of project.shapes.values()) shape.shared = shape.doc !== undefined;
  const seen = new Set<Shape>();
  const repeated = new Set<string>();
  const queue: [user: string, type: Type][] = drafts.flatMap((draft) =>
    draft.slots().map((slot): [string, Type] => [draft.path, slot.type]),
  );
  const follow = (shape: Shape): void => {
    if (!seen.has(shape))
      queue.push(...[shape.type, ...shape.bases].map((type): [string, Type] => [shape.owner, type]));
    seen.add(shape);
  };
  for (const shape of project.shapes.values()) if (shape.shared || shape.form !== "type") follow(shape);
  for (const [user, type] of queue) {
    for (const name of namesIn(type)) {
      const shape = project.shape(name);
      if (!shape) continue;
      const borrowed = project.drafts.get(shape.owner)?.declared.borrowed ?? [];
      const isExportable = project.visible.get(shape.owner)?.names.includes(shape.name);
      if (user !== shape.owner && shape.form === "class" && !borrowed.includes(shape.name)) borrowed.push(shape.name);
      if (user !== shape.owner && isExportable) shape.shared = true;
      // A shape that its owner cannot export is declared again by each user, who then needs what it mentions.
      const isRepeated = user !== shape.owner && !isExportable && shape.form === "type";
      if (isRepeated && !repeated.has(`${user} ${shape.owner} ${shape.name}`)) queue.push([user, shape.type]);
      repeated.add(`${user} ${shape.owner} ${shape.name}`);
      follow(shape);
    }
  }
}

function stateOf(project: Project, draft: Draft, uses: string[]): FileState {
  const local = shapesIn(project, draft);
  const types = [
    ...Object.values(draft.declared.expected),
    ...draft.slots().map((slot) => slot.type),
    ...local.flatMap((shape) => [shape.type, ...shape.bases]),
  ];
  const mentioned = project.reachable(types, (shape) => shape.owner === draft.path || !shape.shared);
  const offered = (file: string): string[] => {
    const other = project.drafts.get(file);
    const written = project.shapesOf(file).filter((shape) => shape.shared || shape.form === "constructor");
    return [...written.map((shape) => shape.name), ...(other?.declared.borrowed ?? [])];
  };
  const visible = [...project.visible].filter(
    ([file, { foreign }]) => foreign || file === draft.path || uses.includes(file),
  );
  return {
    declared: draft.declared,
    shapes: [...project.shapes.values()].filter((shape) => mentioned.has(shape) || local.includes(shape)),
    visible: Object.fromEntries(
      visible.map(([file, one]) => [
        file,
        file === draft.path ? one : { ...one, names: one.names.filter((name) => offered(file).includes(name)) },
      ]),
    ),
    packages: [...new Set([...project.drafts.values()].flatMap(packagesOf))].sort(),
  };
}
