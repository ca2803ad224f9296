/** Makes one type assignable to another by changing the declarations of both. */
import ts from "typescript";
import {
  hasTypeParameter,
  identity,
  isBlank,
  isNothing,
  isVague,
  partsOf,
  present,
  type Slot,
  type Type,
} from "../types";
import { asValue, reflect } from "./reflect";
import type { Round } from "./round";
import { isAbsent, isAny, isBare, isFunction, partsIn, type View } from "./view";

const DEEPEST = 4;

/** Changes our declarations, in depth, until `source` is assignable to `target`, which `slot` declares. */
export function fit(round: Round, source: ts.Type, target: ts.Type, slot: Slot | undefined, depth: number): boolean {
  const { view, places } = round;
  const { checker } = view;
  if (depth > DEEPEST || isAny(source)) return false;
  const changed = partsIn(source).map((part) => {
    if (view.fits(part, target)) return false;
    const peers = partsIn(target);
    const callable = peers.filter(isFunction);
    const [own] = part.getCallSignatures();
    const wanted =
      own &&
      callable
        .flatMap((peer) => peer.getCallSignatures())
        .sort((one, other) => distance(own, one) - distance(own, other))[0];
    if (wanted && fitSignature(round, own, wanted, depth + 1)) return true;
    // A documented generic holds for every caller. Only a literal result, such as `false`, is no sample of one.
    const isFixedResult = part.flags & ts.TypeFlags.Literal && !(slot && "name" in slot);
    if (slot?.documented && hasTypeParameter(slot.type) && !isAbsent(part) && !isFixedResult) return false;

    const holds = (type: ts.Type): ts.Type | undefined =>
      checker.isArrayType(type)
        ? type.getNumberIndexType()
        : !type.getProperties().length
          ? type.getStringIndexType()
          : undefined;
    const container = peers.find((peer) => holds(peer) && checker.isArrayType(peer) === checker.isArrayType(part));
    const content = holds(part);
    if (container && content)
      return !isBare(content) && fit(round, content, holds(container) as ts.Type, places.inside(slot), depth + 1);

    const overlap = (peer: ts.Type): number =>
      peer.getProperties().filter(({ name }) => part.getProperty(name)).length / peer.getProperties().length;
    const similar =
      isPlain(view, part) || isFunction(part)
        ? peers.filter((peer) => places.fieldsOf(peer) && overlap(peer) >= 0.5 && !peer.isClass())
        : [];
    // A variant of a type that is there already would only repeat it.
    if (similar.length) return fitMembers(round, part, similar[0], depth + 1, false);
    return (
      (depth === 0 || !isBare(part)) &&
      (admits(view, slot, part) || partsIn(source).every(isAbsent)) &&
      (!wanted || (depth === 0 && slot?.type.kind === "word")) &&
      places.widen(slot, forStorage(view, part, slot))
    );
  });
  return changed.includes(true);
}

function forStorage(view: View, type: ts.Type, slot: Slot | undefined): Type {
  const holdsLiterals = slot !== undefined && /['"]/.test(identity(slot.type));
  const reflected = reflect(view, type, holdsLiterals);
  return slot && "name" in slot ? asValue(reflected) : reflected;
}

function distance(one: ts.Signature, other: ts.Signature): number {
  return Math.abs(one.parameters.length - other.parameters.length);
}

function fitSignature(round: Round, own: ts.Signature, wanted: ts.Signature, depth: number): boolean {
  const result = wanted.getReturnType();
  const returns =
    !(result.flags & ts.TypeFlags.Void) &&
    fit(round, own.getReturnType(), result, round.places.ofDeclaration(wanted.declaration), depth);
  return fitParameters(round, own, wanted, depth) || returns;
}

/** A function must take whatever its callers may pass, and need nothing that they do not. */
export function fitParameters(round: Round, own: ts.Signature, wanted: ts.Signature, depth: number): boolean {
  const { view, places } = round;
  const isRest = (parameter: ts.Symbol | undefined): boolean =>
    (parameter?.valueDeclaration as ts.ParameterDeclaration | undefined)?.dotDotDotToken !== undefined;
  const changed = own.parameters.map((parameter, at) => {
    const declaration = parameter.valueDeclaration as ts.ParameterDeclaration | undefined;
    if (!declaration || isRest(parameter)) return false;
    if (at >= wanted.parameters.length && !isRest(wanted.parameters.at(-1))) {
      if (view.checker.isOptionalParameter(declaration)) return false;
      const ours =
        wanted.declaration && !ts.isJSDocSignature(wanted.declaration)
          ? view.signatureAt(wanted.declaration)
          : undefined;
      if (!declaration.type && ours?.parameters.length === at)
        ours.parameters.push({ name: parameter.name, type: view.expected(declaration), open: true, optional: true });
      return declaration.type ? places.allowOmitting(declaration) : ours !== undefined && places.touch();
    }
    const [given, taken] = [wanted.getTypeParameterAtPosition(at), view.checker.getTypeOfSymbol(parameter)];
    const slot = declaration.type && places.ofDeclaration(declaration);
    if (given.flags & ts.TypeFlags.TypeParameter || view.fits(given, taken)) return false;
    // What the caller's type leaves unsaid is better taken from the function than forced on it.
    const theirs = places.ofSymbol(wanted.parameters[at]);
    // A function that is documented to need an argument shows that its callers pass it.
    const isOnlyOptional = slot?.documented && theirs?.optional && view.fits(given.getNonNullableType(), taken);
    if (isOnlyOptional && round.tries(wanted.parameters[at].valueDeclaration as ts.Node, "needed") === 0)
      return places.touch(Object.assign(theirs, { optional: false, type: present(theirs.type) }));
    if (slot?.documented && theirs && places.hasChanged(theirs)) return true;
    if (isBare(given) && theirs?.open && isVague(theirs.type)) return places.set(theirs, reflect(view, taken, true));
    return (
      !partsIn(given).some(
        (part) => !isAbsent(part) && (isBare(part) || (isBaseOf(view, part, taken) && !view.fits(part, taken))),
      ) && fit(round, given, taken, slot, depth + 1)
    );
  });
  return changed.includes(true);
}

export function fitMembers(
  round: Round,
  source: ts.Type,
  target: ts.Type,
  depth: number,
  onlyMissing: boolean,
): boolean {
  const { view, places } = round;
  const isHolder = places.shapeOf(target)?.node !== undefined;
  const changed = target.getProperties().map((wanted) => {
    const own = source.getProperties().find(({ escapedName }) => escapedName === wanted.escapedName);
    const slot = places.ofSymbol(wanted);
    // Every function has a `prototype`, though its type lists none.
    const isRequired =
      !(wanted.flags & ts.SymbolFlags.Optional) && !(wanted.name === "prototype" && isFunction(source));
    if (isRequired && (!own || own.flags & ts.SymbolFlags.Optional)) return !isHolder && places.makeOptional(slot);
    if (!own || onlyMissing) return false;
    const type = view.checker.getTypeOfSymbol(own);
    const ownSlot = places.ofSymbol(own);
    const needed = view.checker.getTypeOfSymbol(wanted);
    if (isBare(type) && !view.fits(type, needed) && ownSlot?.open && isNothing(present(ownSlot.type)))
      return places.set(ownSlot, reflect(view, needed, true));
    return fit(round, type, needed, slot, depth);
  });
  return changed.includes(true);
}

/** A literal with just the members of the type that it is used as is declared as that, and mended member by member. */
export function adoptType(round: Round, source: ts.Type, target: ts.Type): boolean {
  const { view, places } = round;
  const literal = source.symbol?.flags === ts.SymbolFlags.ObjectLiteral ? source.symbol.valueDeclaration : undefined;
  const wanted = target.getNonNullableType();
  if (!literal || places.shapeOf(wanted)?.form !== "type" || wanted.isUnion()) return false;
  const isSame =
    source.getProperties().every(({ name }) => wanted.getProperty(name)) &&
    wanted.getProperties().every(({ name, flags }) => flags & ts.SymbolFlags.Optional || source.getProperty(name));
  return isSame && round.tries(literal, "adopt") === 0 && places.pin(literal, reflect(view, wanted, true));
}

/** An object that is neither a function nor an array. */
export function isPlain(view: View, type: ts.Type): boolean {
  return (
    (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) !== 0 &&
    !isFunction(type) &&
    !view.checker.isArrayLikeType(type)
  );
}

export function isBaseOf(view: View, part: ts.Type, target: ts.Type): boolean {
  return (
    (part.flags & ts.TypeFlags.Object) !== 0 &&
    !isFunction(part) &&
    partsIn(target).some((one) => !isAbsent(one) && view.fits(one, part))
  );
}

/** Whether a slot can take in a type without costing a cast wherever it is read. */
export function admits(view: View, slot: Slot | undefined, type: ts.Type): boolean {
  if (!slot || isBlank(slot.type)) return true;
  if (isAbsent(type)) return !slot.needed;
  const apparent = view.checker.getApparentType(type);
  const hasClass = partsOf(slot.type).some(
    (part) => part.kind === "name" && view.project.shape(part)?.form === "class",
  );
  // A type that only lists what some code needed is no news to a place that has a class.
  if (
    hasClass &&
    slot.open &&
    apparent.symbol?.flags === ts.SymbolFlags.TypeLiteral &&
    !isFunction(apparent) &&
    !apparent.aliasSymbol
  )
    return false;
  const lacking = (slot.uses ?? []).filter(
    (name) => !view.checker.getPropertyOfType(apparent, name) && !apparent.getStringIndexType(),
  );
  return !lacking.length || (slot.demanded === true && lacking.length * 2 <= (slot.uses?.length ?? 0));
}
