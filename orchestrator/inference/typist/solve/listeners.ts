/**
 * A function that is called with whatever others pass may be any function. `unknown[]` would refuse one whose parameters
 * have types, and `never[]` would give an untyped one parameters that fit everything. A method's type does neither.
 */
import ts from "typescript";
import { nameFor, type Draft, type Shape } from "../draft";
import { Places } from "../mend/places";
import type { View } from "../mend/view";
import { keyOf } from "../source";
import { isWord, partsOf, union, word, type Type } from "../types";

const NAME = "AnyFunction";
const DOC = "/** Written as a method, so that it takes a function of any parameters. */";

export function openListeners(view: View): void {
  const places = new Places(view);
  const isLoose = (part: Type): boolean => {
    const shape = part.kind === "name" ? view.project.shape(part) : undefined;
    const type = shape?.doc === undefined ? (shape?.type ?? part) : part;
    if (type.kind !== "signature" || type.construct || type.self || type.parameters.length !== 1) return false;
    const [{ rest, type: list }] = type.parameters;
    const takesAll = rest === true && list.kind === "array" && isWord(list.element.type, "unknown");
    return takesAll && isWord(type.returns.type, "void", "unknown");
  };
  view.walk((node, { draft }) => {
    if (!ts.isParameter(node) || !node.type || ts.isFunctionTypeNode(node.parent) || view.isPrivate(node.parent))
      return;
    if (keyOf(view.origin(node.parent) ?? node) in draft.declared.promised) return;
    const slot = places.ofDeclaration(node);
    if (!slot || view.isKept(node, slot) || !partsOf(slot.type).some(isLoose) || !draft.source.isUnused(NAME)) return;
    const loose = nameFor(shapeIn(view, draft));
    places.set(slot, union(...partsOf(slot.type).map((part) => (isLoose(part) ? loose : part))));
  });
}

function shapeIn({ project }: View, { path }: Draft): Shape {
  const type = word(`{ call(...args: unknown[]): unknown }["call"]`);
  const known = project.shape({ name: NAME, from: path });
  return known ?? project.add({ name: NAME, owner: path, form: "type", bases: [], type, doc: DOC });
}
