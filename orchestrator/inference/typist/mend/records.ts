/** An interface fits no `Record`, since others could add to it. The same members under an alias do. */
import ts from "typescript";
import { isPlain } from "./fit";
import type { Round } from "./round";
import { partsIn } from "./view";

const DEEPEST = 2;

/** Makes an alias of each interface of ours that is all that keeps `source` from fitting `target`. */
export function makeAliases(round: Round, source: ts.Type, target: ts.Type): boolean {
  const { view, places } = round;
  const typeOf = (member: ts.Symbol): ts.Type => view.checker.getTypeOfSymbol(member);
  // The parts of a large union, such as a syntax tree's, have members that are that union again.
  const seen = new Map<ts.Type, Set<ts.Type>>();
  const visit = (given: ts.Type, wanted: ts.Type, depth: number): boolean => {
    const known = seen.get(given) ?? new Set<ts.Type>();
    if (known.has(wanted)) return false;
    seen.set(given, known.add(wanted));
    // A dependency's type holds none of ours.
    const parts = partsIn(given).filter((part) => isPlain(view, part) && !isForeign(part) && !view.fits(part, wanted));
    const peers = parts.length ? partsIn(wanted).filter((peer) => isPlain(view, peer)) : [];
    return parts.flatMap((part) => peers.map((peer) => match(part, peer, depth))).includes(true);
  };
  const match = (part: ts.Type, peer: ts.Type, depth: number): boolean => {
    const entry = peer.getProperties().length ? undefined : peer.getStringIndexType();
    if (!entry)
      return (
        depth < DEEPEST &&
        part.getProperties().some((own) => {
          const wanted = peer.getProperty(own.name);
          return wanted !== undefined && visit(typeOf(own), typeOf(wanted), depth + 1);
        })
      );
    const shape = part.isClassOrInterface() ? places.shapeOf(part) : undefined;
    if (shape?.form !== "type" || shape.keyword || shape.node || shape.bases.length || shape.isAlias) return false;
    const isEntry = (own: ts.Symbol): boolean =>
      view.fits(own.flags & ts.SymbolFlags.Optional ? typeOf(own).getNonNullableType() : typeOf(own), entry);
    // Only an interface has a `this`.
    const hasMethods = part.getProperties().some(({ flags }) => flags & ts.SymbolFlags.Method);
    return !hasMethods && part.getProperties().every(isEntry) && (shape.isAlias = places.touch());
  };
  return visit(source, target, 0);
}

function isForeign(type: ts.Type): boolean {
  if (type.isIntersection()) return type.types.some(isForeign);
  return (
    type.isClassOrInterface() && !!type.symbol.declarations?.[0].getSourceFile().fileName.includes("/node_modules/")
  );
}
