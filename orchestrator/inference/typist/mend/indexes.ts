/** Mends an access by a computed key, and a write or a delete that the type forbids. */
import ts from "typescript";
import { ABSENT, admittedByCompiled } from "../sorts";
import { accessName, dotted, inner, isTarget, isTested, writeTo, type Access } from "../syntax";
import {
  NUMBER,
  STRING,
  UNKNOWN,
  best,
  fields,
  filter,
  global,
  identity,
  intersection,
  isRecord,
  partsOf,
  present,
  recordOf,
  word,
  type Type,
} from "../types";
import { stopChain } from "./accesses";
import { demand, memberFor } from "./demand";
import { reflect, spell } from "./reflect";
import { Round } from "./round";
import { isAbsent, isBare, isFunction, partsIn, type View } from "./view";

export function mendIndex(round: Round, access: ts.ElementAccessExpression): boolean {
  const { view, places } = round;
  const { expression: receiver, argumentExpression: key } = access;
  const isKey = (type: ts.Type): boolean =>
    (type.flags & (ts.TypeFlags.StringLike | ts.TypeFlags.NumberLike | ts.TypeFlags.ESSymbolLike)) !== 0;
  const isNumber = (type: ts.Type): boolean => (type.flags & ts.TypeFlags.NumberLike) !== 0;
  const keys = partsIn(view.typeOf(key));
  const type = view.typeOf(receiver);
  const parts = partsIn(type).filter((part) => !isAbsent(part));
  const isList = parts.length > 0 && parts.every((part) => view.checker.getApparentType(part).getNumberIndexType());
  if (!keys.every(isKey) && !(keys[0].flags & ts.TypeFlags.Any))
    return round.narrow(key, isKey, () => (isList ? NUMBER : STRING));
  if (isList && keys.some(isNumber) && !keys.every(isNumber)) return round.narrow(key, isNumber);

  const hasSymbols = keys.some((one) => one.flags & ts.TypeFlags.ESSymbolLike);
  const able = (part: ts.Type): boolean =>
    !hasSymbols &&
    (part.getStringIndexType() ??
      (keys.every(isNumber) ? view.checker.getApparentType(part).getNumberIndexType() : undefined)) !== undefined;
  // An object with members of its own is no table of one sort, and a key that is written or tested needs no type.
  const isUnread =
    !isBare(type) && parts.some((part) => part.getProperties().length) && (writeTo(access) || isTested(access));
  const value = (): Type =>
    sharedBy(view, parts, keys) ?? best(isUnread ? UNKNOWN : entryOf(memberFor(view, access, "").type), UNKNOWN);
  const table = (): Type =>
    hasSymbols ? global("Record", word(keys.length > 1 ? "PropertyKey" : "symbol"), value()) : recordOf(value());
  const isLiteral = parts.length === 1 && parts[0].getSymbol()?.flags === ts.SymbolFlags.ObjectLiteral;
  const literal = isLiteral ? parts[0].symbol.valueDeclaration : undefined;
  const isTable = literal !== undefined && view.expected(literal).kind === "fields";
  if ((isTable || isBare(type) || isTarget(access)) && places.pin(literal)) return true;
  if (parts.some(able) || isBare(type))
    return (
      round.narrow(receiver, able, () => (keys.every(isNumber) ? demand(view, receiver) : table())) ||
      stopChain(round, receiver)
    );

  const name = dotted(receiver);
  const own = present(reflect(view, type, true));
  const isRead =
    !isTarget(access) &&
    parts.length === 1 &&
    !isList &&
    // With only optional members, it stands for other people's objects, whose keys are not these.
    parts[0].getProperties().some(({ flags }) => !(flags & ts.SymbolFlags.Optional)) &&
    !keys.some(isNumber) &&
    !hasSymbols;
  if (isRead && round.tries(access, "keyof") === 0) {
    const kinds = new Set(
      parts[0].getProperties().map((property) => identity(reflect(view, view.checker.getTypeOfSymbol(property)))),
    );
    // A type lists only the members that the code names, and the key may be another.
    const [listed] = parts[0]
      .getProperties()
      .map((one) => admittedByCompiled(view.checker, view.checker.getTypeOfSymbol(one)));
    const isListed = !((view.draftOf(access)?.passed(view.origin(access) ?? access) ?? 0) & ~listed & ~ABSENT);
    if (
      kinds.size === 1 &&
      isListed &&
      name &&
      identity(reflect(view, view.typeOf(inner(receiver)), true)) === identity(own)
    )
      return round.castTo(key, word(`keyof typeof ${name}`));
  }
  const objects = round.likeliest(
    filter(own, (part) => part.kind !== "word"),
    view.expected(receiver),
  );
  // Only the type of a literal converts to a record without more.
  const isInterface = parts.some(
    (part) =>
      !((part.getSymbol()?.flags ?? 0) & (ts.SymbolFlags.ObjectLiteral | ts.SymbolFlags.TypeLiteral)) ||
      isFunction(part),
  );
  return (
    round.castTo(
      receiver,
      isInterface || round.tries(access, "record") > 0
        ? intersection(parts.length > 1 ? best(objects, own) : spell(view, receiver), table())
        : table(),
    ) || stopChain(round, receiver)
  );
}

/**
 * The type of the members that some of the keys name. With another for the rest of the keys, the access would be a
 * union, and what the compiler infers from a union of functions depends on the order in which it met them.
 */
function sharedBy(view: View, [owner, ...others]: readonly ts.Type[], keys: readonly ts.Type[]): Type | undefined {
  const members = keys.flatMap((key) => (key.isStringLiteral() && owner?.getProperty(key.value)) || []);
  const [first, ...rest] = new Set(members.map((member) => view.checker.getTypeOfSymbol(member)));
  return first && !rest.length && !others.length && isFunction(first) ? reflect(view, first, true) : undefined;
}

/** `delete a.b` needs `b` to be optional, and `a.b = c` needs it to be writable. */
export function mendWrite(round: Round, access: Access): boolean {
  const { view, places } = round;
  const name = accessName(access);
  const isDeleted = ts.isDeleteExpression(access.parent);
  if (
    isDeleted &&
    (places.makeOptional(places.ofSymbol(places.symbolOf(access))) ||
      places.pin(places.symbolOf(access)?.valueDeclaration))
  )
    return true;
  const symbol = places.symbolOf(access);
  const type = best(symbol && reflect(view, view.checker.getTypeOfSymbol(symbol), true), UNKNOWN);
  return round.castTo(
    access.expression,
    name === undefined ? recordOf(UNKNOWN) : fields([{ name, type, optional: isDeleted }]),
  );
}

/** Entries of several sorts show only what the tests happened to read. */
function entryOf(seen: Type): Type {
  const parts = partsOf(present(seen));
  return parts.length > 1 && parts.some((part) => part.kind === "array" || isRecord(part)) ? UNKNOWN : seen;
}
