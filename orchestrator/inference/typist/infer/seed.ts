/** Writes the first declarations into the drafts, from JSDoc and observations, before the compiler has seen them. */
import ts from "typescript";
import { Promises } from "../contract/promises";
import type { Derivation } from "../derive/derive";
import { Derived } from "../derive/derived";
import { functionsIn, usesOf, type Importer } from "../described";
import { Draft, nameFor, type Project } from "../draft";
import { reflect } from "../mend/reflect";
import type { View } from "../mend/view";
import { isAnyTable } from "../mend/view";
import type { Observations } from "../observe/traces";
import { NOTHING, claimOf, slotsIn, union, type Type } from "../types";
import { Blender } from "./blend";
import { Callbacks } from "./callbacks";
import { noteClaims } from "./claims";
import { seedDescribed } from "./foreign";
import { JsDoc } from "./jsdoc";
import { findExtensions } from "./makers";
import { declareMixins } from "./mixins";
import { Names, pascal } from "./naming";
import { Objects } from "./objects";
import { Seeder } from "./seeder";
import { Typing, type Precedent } from "./typing";
import { Values } from "./values";

export interface Ground {
  observations: Observations | null;
  heights: Map<string, number>;
  described: Map<Draft, Importer[]>;
  promises: Promises;
  precedent?: Precedent;
  derivation?: Derivation;
}

/** `view` tells what the compiler knows of a node already. */
export function seed(
  project: Project,
  view: View,
  { observations, heights, described, promises, precedent, derivation }: Ground,
): Typing {
  const { library } = view;
  const earlier = new Set(project.shapes.values());
  const isTyped = (chain: string): boolean => (precedent?.classIn(chain) ?? library.instanceOf(chain)) !== undefined;
  const { locate } = view.compiler;
  const drafts = [...project.drafts.values()].filter((draft) => !described.has(draft));
  const sources = drafts.map((draft) => draft.source);
  const typed = new Map<string, boolean>();
  const values = new Values(
    sources,
    observations,
    (chain) => typed.get(chain) ?? typed.set(chain, isTyped(chain)).get(chain) === true,
  );
  const jsDocs = new Map<string, JsDoc>();
  for (const draft of drafts) jsDocs.set(draft.path, new JsDoc(draft, library, view.compiler, promises.types, jsDocs));
  const thorough = new Set([...jsDocs.keys()].filter((path) => jsDocs.get(path)?.findThorough()));
  const objects = new Objects(
    values,
    sources,
    (specifier, from) => {
      const key = locate(specifier, project.drafts.get(from.path) as Draft);
      const draft = project.drafts.get(key);
      return draft && !described.has(draft) ? draft.source : key;
    },
    (node) => promises.types.has(node) || !/^(|any|\*|mixed)$/i.test(ts.getJSDocType(node)?.getText() ?? ""),
    ({ path }) => !observations?.files.includes(path) && !derivation && thorough.has(path),
  );
  findExtensions(objects, (chain, name) => library.hasMember(chain, name));
  const callbacks = new Callbacks(values, objects, sources);
  const names = new Names(sources, (name) => library.isBuiltIn(name));
  const blender = new Blender(project, library, ({ name, from = "" }) => jsDocs.get(from)?.defines(name) === true);
  const compiled = (node: ts.Node): Type =>
    union(
      ...view
        .counterparts([node])
        .map((one) => view.typeOf(one))
        .map((type) => (isAnyTable(type) ? NOTHING : reflect(view, type))),
    );
  for (const { name } of project.shapes.values()) names.reserve(name);
  for (const jsDoc of jsDocs.values()) for (const name of jsDoc.definedNames) names.reserve(name);
  const derived = derivation && new Derived(derivation, values, names);
  for (const shape of project.shapes.values()) earlier.add(shape);
  const typing = new Typing({
    project,
    values,
    objects,
    callbacks,
    library,
    names,
    blender,
    jsDocs,
    compiled,
    heights,
    exact: promises.exact,
    precedent,
    derived,
  });
  precedent?.teach(typing);
  derived?.teach(typing);
  for (const { name } of project.shapes.values()) names.reserve(name);

  // Names go to whoever asks first: classes and holders, then JSDoc, declarations, and last what only a cast may need.
  for (const kind of objects.all().filter(({ maker, holder }) => maker ?? holder)) typing.kind(kind);
  for (const jsDoc of jsDocs.values()) jsDoc.define(project, blender.settle);
  for (const { path, source } of drafts) {
    jsDocs.get(path)?.shapeParameters((type, node) => {
      const name =
        precedent?.nameOf(node) ??
        names.choose([pascal(ts.isIdentifier(node.name) ? node.name.text : "options")], node, source);
      return nameFor(project.add({ name, owner: path, form: "type", bases: [], type: blender.settle(type) }));
    });
  }
  // All shapes so far that have a type come from JSDoc.
  for (const shape of project.shapes.values()) {
    if (earlier.has(shape) || shape.node) continue;
    for (const slot of [shape, ...slotsIn(shape.type)]) slot.claim = claimOf("jsdoc", slot.type);
  }
  const seeders = drafts.map((draft) => new Seeder(typing, draft));
  for (const seeder of seeders) seeder.adoptDocumented();
  for (const seeder of seeders) seeder.functions();
  declareMixins(typing, drafts);
  for (const [draft, importers] of described) {
    const uses = importers.flatMap((importer) => usesOf(importer, draft.declared.described?.es === true));
    const file = view.compiler.resolveIn(importers[0].draft, importers[0].specifier)?.resolvedFileName;
    seedDescribed(typing, draft, uses, functionsIn(file ?? ""));
  }
  typing.fill();
  for (const seeder of seeders) seeder.variables();
  for (const seeder of seeders) seeder.expressions();
  typing.fill();
  derived?.finish(typing);
  typing.fill();
  promises.finish();
  for (const draft of drafts) draft.declared.lifted = jsDocs.get(draft.path)?.cuts() ?? [];
  for (const draft of drafts) noteClaims(typing, draft, promises.types);
  return typing;
}
