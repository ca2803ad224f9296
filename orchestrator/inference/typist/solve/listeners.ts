/**
 * A function that is called with whatever others pass may be any function. `unknown[]` would refuse one whose parameters
 * have types, and `never[]` would give an untyped one parameters that fit everything. A method's type does neither.
 */
import ts from "typescript";
import { nameFor, type Draft, type Project, type Shape } from "../draft";
import { isPrivate } from "../infer/forms";
import { Places } from "../mend/places";
import type { View } from "../mend/view";
import { keyOf } from "../source";
import { NOTHING, isWord, partsOf, union, word, type Type } from "../types";

const NAME = "AnyFunction";
const DOC = "/** Written as a method, so that it takes a function of any parameters. */";

export function openListeners(view: View): void {
  const places = new Places(view);
  view.walk((node, { draft }) => {
    if (!ts.isParameter(node) || !node.type || ts.isFunctionTypeNode(node.parent)) return;
    const origin = view.origin(node.parent);
    if (origin && (isPrivate(draft.source, origin) || keyOf(origin) in draft.declared.promised)) return;
    const slot = places.ofDeclaration(node);
    const results = partsOf(slot?.type ?? NOTHING).map((part) => resultOf(view.project, part));
    if (!slot || !results.some(Boolean) || view.isKept(node, slot) || !draft.source.isUnused(NAME)) return;
    const name = nameFor(shapeIn(view.project, draft));
    const opened = (part: Type, result?: Type): Type =>
      !result ? part : isWord(result, "void", "unknown") ? name : { ...name, args: [{ type: result }] };
    places.set(slot, union(...partsOf(slot.type).map((part, at) => opened(part, results[at]))));
  });
}

/** The result of a function that takes `...args: unknown[]`. */
function resultOf(project: Project, part: Type): Type | undefined {
  const shape = part.kind === "name" ? project.shape(part) : undefined;
  const type = shape && shape.doc === undefined ? shape.type : part;
  if (type.kind !== "signature" || type.construct || type.self || type.generics || type.parameters.length !== 1)
    return undefined;
  const [{ rest, type: list }] = type.parameters;
  return rest && list.kind === "array" && isWord(list.element.type, "unknown") ? type.returns.type : undefined;
}

function shapeIn(project: Project, { path }: Draft): Shape {
  const type = word(`{ call(...args: unknown[]): R }["call"]`);
  const shape: Shape = { name: NAME, owner: path, form: "type", bases: [], type, generics: "R = unknown", doc: DOC };
  return project.shape(nameFor(shape)) ?? project.add(shape);
}
