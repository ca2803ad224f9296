/** Mends what a class and its base disagree on. */
import ts from "typescript";
import type { Shape } from "../draft";
import { keyOf } from "../source";
import { isAsync, isCallable, memberName, type Callable } from "../syntax";
import {
  SYMBOL_INDEX,
  UNKNOWN,
  arrayOf,
  best,
  filter,
  isWord,
  union,
  word,
  type Member,
  type Signature,
} from "../types";
import { fit } from "./fit";
import { Places } from "./places";
import { reflect, reflectSignature } from "./reflect";
import type { Round } from "./round";
import type { View } from "./view";

const WIDENING_TRIES = 3;
const CONFORMING_TRIES = 1;

function basesOf(view: View, owner: ts.Node): ts.Type[] {
  const declared = view.typeOf(owner);
  const type = ts.isClassExpression(owner) ? view.checker.getDeclaredTypeOfSymbol(declared.symbol) : declared;
  return type.isClassOrInterface() ? (type.getBaseTypes() ?? []) : [];
}

function inheritedBy(view: View, name: ts.Node): ts.Symbol | undefined {
  const { escapedName } = view.checker.getSymbolAtLocation(name) ?? {};
  return basesOf(view, name.parent.parent)
    .flatMap((base) => base.getProperties())
    .find((one) => one.escapedName === escapedName);
}

/** A method must be usable wherever the one that it overrides is. */
export function mendOverride(round: Round, name: ts.Node): boolean {
  const { view, places } = round;
  const inherited = inheritedBy(view, name);
  if (!inherited) return false;
  const [own, wanted] = [view.typeOf(name), view.checker.getTypeOfSymbol(inherited)];
  const slot = places.ofSymbol(inherited);
  // What a subclass really has outweighs what the readers of the base would like.
  if (slot && !slot.documented)
    Object.assign(slot, { settled: false, overridden: true, uses: undefined, needed: false });
  if (round.tries(name, "override") < WIDENING_TRIES && fit(round, own, wanted, slot, 0)) return true;
  const base = inherited.valueDeclaration;
  const origin = base && view.origin(base);
  const resultOf = (type: ts.Type): ts.Type => type.getCallSignatures()[0]?.getReturnType() ?? type;
  if (base && origin && isCallable(base) && !base.type && !view.fits(resultOf(own), resultOf(wanted))) {
    const type = union(reflect(view, resultOf(wanted)), reflect(view, resultOf(own)));
    return places.touch(view.draftOf(base)?.annotate(origin, { type, open: true }));
  }
  const member = name.parent;
  const [signature] = wanted.getCallSignatures().slice(-1);
  // A generator can have no overload, and one that was dropped would not fit again. Its values are cast instead.
  const isBare =
    ts.isMethodDeclaration(member) && (member.asteriskToken || round.tries(name, "conform") > CONFORMING_TRIES);
  const method = isBare && signature && !view.fits(resultOf(own), signature.getReturnType()) && view.origin(member);
  if (method) {
    const type = best(reflect(view, signature.getReturnType(), true), UNKNOWN);
    return places.touch(view.draftOf(member)?.annotate(method, { type, settled: true, documented: true }));
  }
  if (ts.isMethodDeclaration(member) && signature)
    return conform(round, member, signature, wanted.getCallSignatures().length > 1);
  const annotated = view.origin(member);
  if (!annotated || !ts.isGetAccessor(member) || member.type)
    return places.redeclare(member, () => reflect(view, wanted, true));
  return places.touch(view.draftOf(member)?.annotate(annotated, { type: best(reflect(view, wanted, true), UNKNOWN) }));
}

/** The base cannot give way, so the method takes on its types; or failing that, shows them to callers as an overload. */
function conform(round: Round, method: Callable, base: ts.Signature, isOverloaded: boolean): boolean {
  const { view, places } = round;
  const [draft, origin, own] = [
    view.draftOf(method),
    view.origin(method),
    view.checker.getSignatureFromDeclaration(method),
  ];
  if (!draft || !origin || !own) return false;
  const shown = draft.declared.overloads[keyOf(origin)]?.type;
  if (shown?.kind === "signature")
    return places.set(shown.returns, best(reflect(view, base.getReturnType(), true), UNKNOWN));
  const adopted = method.parameters.map((parameter, at) => {
    if (isOverloaded || parameter.dotDotDotToken) return false;
    if (at >= base.parameters.length) return places.makeOptional(places.ofDeclaration(parameter));
    return places.redeclare(parameter, () => best(reflect(view, base.getTypeParameterAtPosition(at), true), UNKNOWN));
  });
  if (adopted.includes(true)) return true;
  if (method.asteriskToken) return false;
  const returnsThis = (base.declaration as ts.SignatureDeclaration | undefined)?.type?.kind === ts.SyntaxKind.ThisType;
  const returns = returnsThis ? { kind: "word" as const, text: "this" } : reflectSignature(view, base).returns.type;
  draft.declared.overloads[keyOf(origin)] = {
    type: {
      kind: "signature",
      parameters: [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }],
      returns: { type: best(returns, UNKNOWN), settled: true },
    },
  };
  if (!isAsync(method)) draft.annotate(origin, { type: union(reflect(view, own.getReturnType()), returns) });
  return places.touch();
}

/** A field may not be overridden by a method or an accessor, but a member of a merged interface may. */
export function mendMemberKind(round: Round, name: ts.Node): boolean {
  const declaration = inheritedBy(round.view, name)?.declarations?.[0];
  if (declaration && !round.view.isInserted(declaration))
    return unmix(round.places, [...round.view.project.shapes.values()], name.getText());
  const member =
    declaration && round.view.isInserted(declaration)
      ? (round.places.ofDeclaration(declaration) as Member | undefined)
      : undefined;
  if (!member || !declaration || ts.isClassExpression(declaration.parent)) return false;
  const [signature] = ts.isMethodDeclaration(name.parent) ? round.view.typeOf(name).getCallSignatures() : [];
  if (signature && member.type.kind !== "signature") member.type = reflectSignature(round.view, signature);
  Object.assign(member, {
    merged: true,
    method: signature !== undefined,
  });
  return round.places.touch();
}

/** A member of ours that contradicts the base gives way to it. */
export function mendHeritage(round: Round, at: ts.Node): boolean {
  const { view, places } = round;
  const owner = ts.findAncestor(at, (node) => view.fieldsAt(node) !== undefined);
  const fields = owner && view.fieldsAt(owner);
  if (!owner || !fields) return false;
  const { checker } = view;
  const symbol = view.typeOf(owner).symbol;
  const clashes = (member: Member): boolean =>
    basesOf(view, owner).some((base) => {
      const sides =
        member.static && base.symbol
          ? [checker.getTypeOfSymbol(symbol), checker.getTypeOfSymbol(base.symbol)]
          : [checker.getDeclaredTypeOfSymbol(symbol), base];
      const [own, inherited] = sides.map((side) => side.getProperties().find((one) => nameOf(one) === member.name));
      if (!own || !inherited) return false;
      const isLooser = own.flags & ts.SymbolFlags.Optional && !(inherited.flags & ts.SymbolFlags.Optional);
      return isLooser || !view.fits(checker.getTypeOfSymbol(own), checker.getTypeOfSymbol(inherited));
    });
  if (!fields.members.some(clashes)) return openToSymbols(round, owner) || yieldToCode(round, owner);
  fields.members = fields.members.filter((member) => !clashes(member));
  return places.touch();
}

/** A member that we declared on a base gives way to one that the class really has. */
function yieldToCode(round: Round, owner: ts.Node): boolean {
  const { view, places } = round;
  const { checker } = view;
  const own = checker.getDeclaredTypeOfSymbol(view.typeOf(owner).symbol);
  const inherited = round.tries(owner, "yield") < WIDENING_TRIES ? basesOf(view, owner) : [];
  return inherited
    .flatMap((base) => base.getProperties())
    .map((member) => {
      const [real, slot] = [own.getProperty(member.name), places.ofSymbol(member)];
      if (!real || real === member || !slot) return false;
      const [type, wanted] = [real, member].map((symbol) => checker.getTypeOfSymbol(symbol));
      if (view.fits(type, wanted)) return false;
      slot.settled = false;
      return fit(round, type, wanted, slot, 0) || places.widen(slot, reflect(view, type));
    })
    .includes(true);
}

/** Members under symbols that the compiler cannot tell apart make an index, which a subclass's would have to fit. */
function openToSymbols({ view, places }: Round, owner: ts.Node): boolean {
  const isIndexed = (base: ts.Type): boolean =>
    view.checker.getIndexInfosOfType(base).some(({ keyType }) => keyType.flags & ts.TypeFlags.ESSymbol);
  const fields = basesOf(view, owner)
    .filter(isIndexed)
    .flatMap((base) => places.fieldsOf(base) ?? []);
  return fields
    .filter(({ members }) => !members.some(({ name }) => name === SYMBOL_INDEX))
    .map((one) => places.addMember(one, { name: SYMBOL_INDEX, type: UNKNOWN, merged: true }))
    .includes(true);
}

function nameOf(property: ts.Symbol): string | undefined {
  const name = property.valueDeclaration && ts.getNameOfDeclaration(property.valueDeclaration);
  return name && ts.isComputedPropertyName(name) ? memberName(name) : property.name;
}

/** What a class extends has to be one constructor of objects. */
export function mendBase(round: Round, at: ts.Node): boolean {
  const base = ts.findAncestor(at, ts.isExpressionWithTypeArguments)?.expression;
  const parameters = [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }];
  const some: Signature = { kind: "signature", construct: true, parameters, returns: { type: word("object") } };
  if (!base) return false;
  if (round.tries(base, "base") > 0) return round.castTo(base, some);
  return (
    round.narrow(
      base,
      (part) => part.getConstructSignatures().length > 0,
      () => some,
    ) || round.castTo(base, some)
  );
}

/** `@extends` may give a base type arguments that it does not take. */
export function mendBaseArguments({ view, places }: Round, at: ts.Node): boolean {
  const base = ts.findAncestor(at, ts.isExpressionWithTypeArguments);
  const origin = base?.typeArguments && view.origin(base);
  return origin !== undefined && delete view.draftOf(at)?.declared.typeArguments[keyOf(origin)] && places.touch();
}

/** A host does not take from a mixin what it also inherits. */
export function unmixClashes({ view, places }: Round, owner: ts.Node): boolean {
  const host = places.shapeOf(view.typeOf(owner));
  const names = basesOf(view, owner).flatMap((base) => base.getProperties().map(({ name }) => name));
  const clashes = names.filter((name, at) => names.indexOf(name) < at);
  return host !== undefined && clashes.map((name) => unmix(places, [host], name)).includes(true);
}

/** `Pick` turns a mixin's method into a property, which no subclass may override, so its host goes without. */
function unmix(places: Places, hosts: Shape[], name: string): boolean {
  const key = `'${name}'`;
  const picked = hosts
    .flatMap(({ bases }) => bases)
    .flatMap((base) => (base.kind === "name" && base.name === "Pick" ? (base.args?.[1] ?? []) : []));
  return picked
    .map((slot) =>
      places.set(
        slot,
        best(
          filter(slot.type, (part) => !isWord(part, key)),
          word("never"),
        ),
      ),
    )
    .includes(true);
}
