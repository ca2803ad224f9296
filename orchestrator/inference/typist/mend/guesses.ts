/** Takes back a guess that the code turns out to contradict, where a cast would only cover it up. */
import ts from "typescript";
import { valuesPutIn } from "../source";
import { accessName, inner, isAccess, outer } from "../syntax";
import { NUMBER, arrayOf, fields, filter, isWord, partsOf, union, type Member, type Type } from "../types";
import { demandOfUses } from "./demand";
import type { Round } from "./round";

const DEEPEST = 3;

/** For a value that would have to be forced to `wanted`: lets the guess that it rests on admit that. */
export function reopen(round: Round, given: ts.Expression, wanted: Type, depth = 0): boolean {
  const { view, places } = round;
  const node = inner(given);
  const slot = places.of(node);
  // A made-up object beside the guess would only be one more to cast away.
  const isNamed = partsOf(wanted).every(({ kind }) => kind === "word" || kind === "name");
  if (slot?.open && !slot.documented && isNamed && places.admit(slot, wanted)) return true;
  // What has a length and can be sliced was taken for text, but its elements are numbers.
  const holder = ts.isElementAccessExpression(node) && isWord(wanted, "number") && places.of(node.expression);
  if (holder && holder.open && partsOf(holder.type).some((part) => isWord(part, "string"))) {
    const bytes = view.library.globalType("Buffer") ?? arrayOf(NUMBER);
    return places.set(
      holder,
      union(
        bytes,
        filter(holder.type, (part) => !isWord(part, "string")),
      ),
    );
  }
  const variable = view.draftOf(node)?.source.variable(view.origin(node) ?? node);
  const values = variable && depth < DEEPEST ? view.counterparts(valuesPutIn(variable).map(inner)) : [];
  return values.some((value) => {
    const cast = view.mendingCast(value);
    return cast?.to
      ? !cast.forced && places.widen(cast.to, wanted)
      : !slot?.open && reopen(round, value, wanted, depth + 1);
  });
}

/** A variable that was only known to be some object gets the members that the code reads of it. */
export function declareMembers({ view, places }: Round, receiver: ts.Expression): boolean {
  const slot = ts.isIdentifier(receiver) ? places.of(receiver) : undefined;
  if (!slot?.open || slot.settled) return false;
  const isSome = (part: Type): boolean => isWord(part, "object");
  if (!partsOf(slot.type).some(isSome)) return places.hasChanged(slot);
  const others = filter(slot.type, (part) => !isSome(part));
  // Beside a type for its members, `object` stands only for the `{}` that replaces a missing value.
  const isListing = (part: Type): boolean =>
    part.kind === "fields" ? !part.index : part.kind === "name" && view.project.shape(part)?.type.kind === "fields";
  if (partsOf(others).some(isListing)) return places.set(slot, others);
  const isRead = ({ parent }: ts.Expression): boolean => isAccess(parent) && accessName(parent) !== undefined;
  const reads = view.references(receiver).filter((use) => isRead(outer(use)));
  const needed = demandOfUses(view, reads);
  if (needed.kind !== "fields" || needed.index) return false;
  // An empty object may go in, so none of them is sure to be there.
  const members = needed.members.map((member): Member => ({ ...member, optional: true, method: false }));
  return places.set(slot, union(fields(members), others));
}
