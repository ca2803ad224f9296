/** Declares the members that a file gives to its classes by assignment, as in `Parser.Token = Token`. */
import ts from "typescript";
import { assignedStatics } from "../modules";
import { isReassigned } from "../source";
import { assigned, dotted, isCallable } from "../syntax";
import { slotOf, word, type Slot } from "../types";
import { isPrecise } from "./blend";
import type { Seeder } from "./seeder";
import { isPrimitive } from "./values";

export function declareClassStatics({ typing, draft }: Seeder): void {
  const { source } = draft;
  const { project, values, blender } = typing.evidence;
  const slotFor = (assignment: ts.BinaryExpression): Slot | undefined => {
    const value = assigned(assignment.right);
    const documented = typing.jsDocOf(value).declared(assignment) ?? typing.jsDocOf(value).cast(assignment.right);
    if (documented && isPrecise(documented)) return { type: blender.settle(documented), documented: true };
    // A class expression has no name out here, but it is all that its base is.
    const named = ts.isClassExpression(value) ? value.heritageClauses?.[0].types[0].expression : value;
    const path = named && dotted(named);
    const variable = path && source.topLevel(path.split(".")[0]);
    if (variable && !isReassigned(variable)) return { type: word(`typeof ${path}`) };
    if (isCallable(value)) return { type: typing.signatures.of(value) };
    return values.of(value).length && values.of(value).every(isPrimitive)
      ? slotOf(typing.of(values.of(value)))
      : undefined;
  };
  for (const { owner, name, assignment } of assignedStatics(source)) {
    const shape = project.shape({ name: owner, from: draft.path });
    const slot = shape?.form === "class" && slotFor(assignment);
    if (slot && shape.type.kind === "fields") shape.type.members.push({ name, ...slot, static: true });
  }
}
