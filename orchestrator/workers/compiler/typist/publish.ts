/** Lets an entry point's users name each type that they meet in its signatures. */
import ts from "typescript";
import type { Compiler } from "./compiler";
import { nameFor, type Draft, type Shape } from "./draft";
import { Places } from "./mend/places";
import type { View } from "./mend/view";
import { canExportTypes, exportsOf } from "./modules";
import { loadBehind, required } from "./syntax";

/** A generic type can make new ones without end. */
const MOST_TYPES = 20_000;

export function publishTypes(view: View): void {
  const places = new Places(view);
  for (const { draft, tree } of view.files) {
    const { declared } = draft;
    // The project's own declaration file says which types are public.
    if (!isPublic(view.compiler, draft) || Object.keys(declared.reexports).length || !canExportTypes(draft)) continue;
    const module = view.checker.getSymbolAtLocation(tree);
    const taken = new Set(module ? view.checker.getExportsOfModule(module).map(({ name }) => name) : []);
    for (const shape of module ? shapesMet(places, module) : []) {
      const isOwn = shape.owner === draft.path;
      const isNameable = view.project.visible.get(shape.owner)?.names.includes(shape.name);
      const clashes =
        taken.has(shape.name) ||
        (!isOwn &&
          draft.source.topLevel(shape.name) &&
          !draft.source.topLevel(shape.name)?.declarations.some(isImport));
      if (isNameable && !clashes && !(isOwn && shape.form !== "class"))
        declared.published[shape.name] ??= { type: nameFor(shape) };
    }
  }
}

function isImport(declaration: ts.Node): boolean {
  return loadBehind(declaration) !== undefined || ts.findAncestor(declaration, ts.isImportDeclaration) !== undefined;
}

/** The source that an entry point stands for, if all that it does is `module.exports = require("./other")`. */
export function passedOn(compiler: Compiler, draft: Draft): Draft | undefined {
  const exports = exportsOf(draft.source);
  const specifier = draft.declared.entry && exports.form === "replaced" ? required(exports.value) : undefined;
  return specifier === undefined ? undefined : compiler.project.drafts.get(compiler.locate(specifier, draft));
}

function isPublic(compiler: Compiler, draft: Draft): boolean {
  const entries = [...compiler.project.drafts.values()].filter(({ declared }) => declared.entry);
  return entries.some((entry) => entry === draft || passedOn(compiler, entry) === draft);
}

/** The project's named types that the values of a module lead to, through members, parameters and results. */
function shapesMet(places: Places, module: ts.Symbol): Set<Shape> {
  const { view } = places;
  const { checker } = view;
  const isOurs = (declarations: readonly ts.Node[] = []): boolean =>
    declarations.some((node) => view.draftOf(node) && !view.draftOf(node)?.declared.described);
  const main = module.exports?.get(ts.InternalSymbolName.ExportEquals);
  const types = new Set(
    (main ? [main] : checker.getExportsOfModule(module)).map((one) => checker.getTypeOfSymbol(one)),
  );
  const shapes = new Set<Shape>();
  for (const type of types) {
    if (types.size > MOST_TYPES) break;
    const shape = isOurs((type.aliasSymbol ?? type.getSymbol())?.declarations) ? places.shapeOf(type) : undefined;
    if (shape) shapes.add(shape);
    const inside = [...(type.aliasTypeArguments ?? []), ...(type.isUnionOrIntersection() ? type.types : [])];
    if (type.flags & ts.TypeFlags.Object && (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference)
      inside.push(...checker.getTypeArguments(type as ts.TypeReference));
    if (
      type.flags & ts.TypeFlags.Object &&
      (shape || isOurs(type.getSymbol()?.declarations) || type.aliasSymbol?.name === "Record")
    ) {
      const members = type
        .getProperties()
        .filter(({ name, declarations }) => !/^[_#]/.test(name) && isOurs(declarations));
      inside.push(...members.map((one) => checker.getTypeOfSymbol(one)), ...[type.getStringIndexType() ?? []].flat());
      for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
        const inputs = [...signature.parameters, ...(signature.thisParameter ? [signature.thisParameter] : [])];
        inside.push(...inputs.map((one) => checker.getTypeOfSymbol(one)), signature.getReturnType());
      }
    }
    for (const one of inside) types.add(one);
  }
  return shapes;
}
