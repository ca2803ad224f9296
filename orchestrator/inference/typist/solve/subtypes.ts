/** A subtype in which an inherited member is always there declares it again, as `url: string` in a server's request. */
import ts from "typescript";
import type { Places } from "../mend/places";
import { reflect } from "../mend/reflect";
import { isAbsent, partsIn, type View } from "../mend/view";
import { ABSENT } from "../sorts";
import { inner, writeTo } from "../syntax";
import { identity, isVague, type Fields } from "../types";
import { isAskedIfThere } from "./bounds";

/** One `!` says better than a declaration does what is taken on trust. */
const WORTH = 2;
/** Code that asks now and then is only careful. */
const TRUST = 4;

interface Member {
  holder: Fields;
  symbol: ts.Symbol;
  /** How many types lie between this one and the one that declares the member. */
  depth: number;
  accesses: ts.PropertyAccessExpression[];
}

export function declarePresence(places: Places): void {
  const { view } = places;
  const members = new Map<Fields, Map<string, Member>>();
  view.walk((access) => {
    const symbol = ts.isPropertyAccessExpression(access) && view.checker.getSymbolAtLocation(access.name);
    if (!symbol || !(symbol.flags & ts.SymbolFlags.Property) || !ts.isIdentifier(access.name)) return;
    if (!partsIn(view.checker.getTypeOfSymbol(symbol)).some(isAbsent)) return;
    const line = heirsAbove(view.checker.getApparentType(view.typeOf(access.expression).getNonNullableType()), symbol);
    line.forEach((type, at) => {
      const holder = places.fieldsOf(type);
      if (!holder) return;
      const own = members.get(holder) ?? new Map<string, Member>();
      const member = own.get(symbol.name) ?? { holder, symbol, depth: line.length - at, accesses: [] };
      member.accesses.push(access);
      members.set(holder, own.set(symbol.name, member));
    });
  });
  const settled = new Set<ts.Node>();
  const all = [...members.values()].flatMap((own) => [...own.values()]);
  for (const { holder, symbol, accesses } of all.sort((one, other) => one.depth - other.depth)) {
    if (accesses.some((access) => settled.has(access)) || !isAlwaysThere(view, accesses)) continue;
    const type = reflect(view, view.checker.getTypeOfSymbol(symbol).getNonNullableType(), true);
    if (isVague(type) || /typeof |\bthis\b/.test(identity(type))) continue;
    places.addMember(holder, { name: symbol.name, type, settled: true });
    for (const access of accesses) settled.add(access);
  }
}

/** A type and those that it extends, as far as they inherit a member. */
function heirsAbove(given: ts.Type, member: ts.Symbol): ts.Type[] {
  const type = (given as ts.TypeReference).target ?? given;
  const bases = type.isClassOrInterface() && !type.localTypeParameters ? (type.getBaseTypes() ?? []) : [];
  const base = bases.find((one) => one.getProperty(member.name)?.valueDeclaration === member.valueDeclaration);
  return base ? [type, ...heirsAbove(base, member)] : [];
}

/** The code relies on it, puts nothing else in it, and the tests found it there. */
function isAlwaysThere(view: View, accesses: ts.PropertyAccessExpression[]): boolean {
  const values = accesses.map((access) => writeTo(access)?.right ?? access);
  const reads = accesses.filter((access) => !writeTo(access));
  const passed = values.map((value) => {
    const origin = view.origin(inner(value));
    return (origin && view.draftOf(value)?.passed(origin)) ?? 0;
  });
  const relied = reads.filter((read) => view.mendingCast(read) && !view.mendingCast(read)?.to).length;
  const doubtful = values.filter((value, at) => value !== accesses[at] && partsIn(view.typeOf(value)).some(isAbsent));
  return (
    passed.some(Boolean) &&
    !passed.some((sorts) => sorts & ABSENT) &&
    !doubtful.some((value) => partsIn(view.typeOf(value)).every(isAbsent)) &&
    !accesses.some(({ parent }) => ts.isDeleteExpression(parent)) &&
    relied - doubtful.length >= WORTH &&
    reads.filter(isAskedIfThere).length * TRUST <= relied
  );
}
