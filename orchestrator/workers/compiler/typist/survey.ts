/**
 * Reads the whole base once, to settle each file's declarations: a parameter's type depends on callers in later
 * layers, and one kind of object needs one name everywhere.
 */
import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import ts from "typescript";
import { Compiler } from "./compiler";
import { Contracts, stays, type Remains } from "./contract/contracts";
import { describe, type Importer } from "./described";
import { Draft, Project, noDeclarations, typesOf, type Finding, type Shape } from "./draft";
import { seed } from "./infer/seed";
import { declareJsx } from "./jsx";
import { isLarge, settleProject } from "./mend/passes";
import { View } from "./mend/view";
import { chooseExports } from "./modules";
import type { Observations } from "./observe/traces";
import { originsOf } from "./origins";
import { declarationOf, importForm, importsOf, requireCalls } from "./requires";
import { Source, keyOf } from "./source";
import { StandIns, type Declaration } from "./standins";
import { requireBehind } from "./syntax";
import { namesIn, type Type } from "./types";
import { noteTestedNames, openLibrary, pack, packagesOf, type FileEvidence, type FileState } from "./workbench";
import { visibleOf } from "./write/imports";
import { shapesIn } from "./write/render";

/** A larger project takes too long to survey a second time. */
const MOST_FILES_TWICE = 100;
/** By how many percent the heap of a large project may grow between collections. */
const FRUGAL_GROWTH = 20;

interface Request {
  root: string;
  targets: Record<string, string>;
  entries: string[];
  observations: Observations | null;
  /** By source: the project's own declaration file for it. */
  contracts?: Record<string, string>;
  committed?: string[] | null;
}

export interface Survey {
  evidence: Record<string, FileEvidence>;
  uses: Record<string, string[]>;
  declarations: Record<string, Declaration>;
  contracts: Record<string, Remains>;
  bugs: Finding[];
  notes: string[];
}

export function survey(request: Request): Survey {
  const { result, lifted } = surveyWith(request);
  const troubled = lifted.find((file) => result.evidence[file].draft === null);
  if (!troubled || Object.keys(request.targets).length > MOST_FILES_TWICE) return result;
  // A file is worth more than its moved types, but only if those were what kept it back.
  const plain = surveyWith({ ...request, contracts: {} }).result;
  const count = ({ evidence }: Survey): number => Object.values(evidence).filter(({ draft }) => draft === null).length;
  const notes = Object.values(request.contracts ?? {}).map((file) =>
    stays(file, `${troubled} does not check against it`),
  );
  return count(plain) < count(result) ? { ...plain, notes } : result;
}

/** `lifted` lists the sources that got something from the project's own declaration files. */
function surveyWith(request: Request): { result: Survey; lifted: string[] } {
  const { root, targets, entries, observations, committed } = request;
  const project = new Project();
  for (const file of Object.keys(targets).sort()) {
    const source = new Source(file, fs.readFileSync(path.join(root, file), "utf8"));
    project.drafts.set(file, new Draft(source, targets[file], noDeclarations(entries.includes(file))));
  }
  const drafts = [...project.drafts.values()];
  const compiler = new Compiler(root, project, () => share(project));
  compiler.isFrugal = isLarge(project);
  if (compiler.isFrugal) v8.setFlagsFromString(`--heap-growing-percent=${FRUGAL_GROWTH}`);
  const tracked = committed && new Set(committed);
  const standIns = new StandIns(compiler, (file) => tracked?.has(file) ?? true);
  const imported = new Map(
    drafts.map((draft) => [draft.path, importsOf(draft.source).map((specifier) => standIns.keyFor(draft, specifier))]),
  );
  const reached = new Map(drafts.map((draft) => [draft.path, reach(imported, draft.path)]));
  const contracts = new Contracts(compiler, request.contracts ?? {});
  for (const draft of drafts) {
    draft.declared.inCycle = reached.get(draft.path)?.has(draft.path) ?? false;
    chooseExports(draft);
  }
  contracts.lift();
  const described = describeUntyped(compiler, standIns);
  for (const draft of drafts) chooseImports(compiler, standIns, draft, reached);
  noteTestedNames(project);
  declareJsx(compiler, standIns, imported);

  const packages = [...new Set(drafts.flatMap(packagesOf))].sort();
  const library = openLibrary(compiler, packages);
  const heights = new Map([...reached].map(([file, below]) => [file, below.size]));
  seed(observations, new View(compiler, library), heights, described, contracts.promises);
  const outcome = settleProject(compiler, library);

  const { view } = outcome;
  const troubled = new Set(outcome.problems.map(({ tree }) => tree.fileName));
  const bugs = [...project.bugs.values()].sort((one, other) =>
    one.file === other.file
      ? one.line - other.line || (one.reason < other.reason ? -1 : 1)
      : one.file < other.file
        ? -1
        : 1,
  );
  const result: Survey = {
    evidence: {},
    uses: {},
    declarations: {},
    contracts: contracts.remains(),
    bugs,
    notes: contracts.notes,
  };
  for (const file of view.files) {
    const { draft } = file;
    if (draft.declared.described) {
      const ambient = draft.declared.described.patterns.length > 0;
      result.declarations[draft.path] = { path: draft.target, text: file.edited.text, uses: file.sources, ambient };
      continue;
    }
    const uses = [...new Set([...(imported.get(draft.path) ?? []), ...file.sources])]
      .filter((key) => key !== draft.path)
      .sort();
    const isTroubled = troubled.has(file.tree.fileName);
    result.uses[draft.path] = uses;
    result.evidence[draft.path] = {
      draft: isTroubled ? null : file.edited.text,
      state: pack(stateOf(project, draft, uses, packages)),
      origins: isTroubled ? undefined : originsOf(view, file),
    };
    result.declarations[draft.path] = standIns.ofDraft(view, file);
  }
  // A draft with problems will stay JavaScript, and its declarations with it, so those have to check.
  standIns.makeSound(
    view.files.flatMap(({ draft }) =>
      result.evidence[draft.path]?.draft === null ? result.declarations[draft.path] : [],
    ),
  );
  Object.assign(result.declarations, standIns.others);
  for (const [file, uses] of Object.entries(result.uses))
    result.uses[file] = uses.filter((key) => key in result.declarations);
  for (const declaration of Object.values(result.declarations))
    declaration.uses = declaration.uses.filter((key) => key in result.declarations);
  return { result, lifted: contracts.sources };
}

function reach(imported: Map<string, string[]>, start: string): Set<string> {
  const seen = new Set(imported.get(start));
  for (const file of seen) for (const next of imported.get(file) ?? []) seen.add(next);
  return seen;
}

/** Adds a draft for each module without types that some file could import. A lazy `require` is cast where it stands. */
function describeUntyped(compiler: Compiler, standIns: StandIns): Map<Draft, Importer[]> {
  const { project } = compiler;
  const checker = compiler.compileLibraries().getTypeChecker();
  const declared = checker.getAmbientModules().map(({ name }) => name.slice(1, -1).split("*"));
  const isDeclared = (specifier: string): boolean =>
    declared.some(([start, end]) =>
      end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end),
    );
  const importers = new Map<string, Importer[]>();
  for (const draft of project.drafts.values()) {
    for (const specifier of importsOf(draft.source)) {
      const key = standIns.keyFor(draft, specifier);
      const isLost = /^package:[./#]/.test(key);
      if (!isLost && !standIns.isTyped(draft, specifier) && !isDeclared(specifier))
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

function chooseImports(compiler: Compiler, standIns: StandIns, draft: Draft, reached: Map<string, Set<string>>): void {
  const { module = ts.ModuleKind.NodeNext } = compiler.options;
  const compilesImports =
    module === ts.ModuleKind.CommonJS || (module >= ts.ModuleKind.Node16 && module <= ts.ModuleKind.NodeNext);
  for (const { call, specifier } of requireCalls(draft.source)) {
    const key = standIns.keyFor(draft, specifier);
    const imported = {
      typed: standIns.isTyped(draft, specifier),
      draft: compiler.project.drafts.get(key),
      leadsBack: reached.get(key)?.has(draft.path) ?? false,
      compilesImports,
    };
    const form = importForm(draft, call, imported);
    if (form) draft.declared.imports[keyOf(call)] = form;
  }
  for (const { declarationList } of draft.source.tree.statements.filter(ts.isVariableStatement)) {
    const keys = declarationList.declarations.flatMap((one) => requireBehind(one) ?? []).map(keyOf);
    const { imports } = draft.declared;
    if (keys.some((key) => imports[key] !== "whole"))
      for (const key of keys) if (imports[key] === "whole") imports[key] = "cast";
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
    if (!seen.has(shape)) queue.push(...typesOf(shape).map((type): [string, Type] => [shape.owner, type]));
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

function stateOf(project: Project, draft: Draft, uses: string[], packages: string[]): FileState {
  const local = shapesIn(project, draft);
  const types = [
    ...Object.values(draft.declared.expected),
    ...draft.slots().map((slot) => slot.type),
    ...local.flatMap(typesOf),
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
    casts: Object.fromEntries(draft.casts),
    shapes: project.inOrder(new Set([...mentioned, ...local])),
    visible: Object.fromEntries(
      visible.map(([file, one]) => [
        file,
        file === draft.path ? one : { ...one, names: one.names.filter((name) => offered(file).includes(name)) },
      ]),
    ),
    packages,
  };
}
