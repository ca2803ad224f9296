/** Takes back what mending no longer needs. */
import ts from "typescript";
import { isReassigned, keyOf } from "../source";
import { inner, isArgument, isCallable, isTarget, isTested, outer, walk, wordFor, type Callable } from "../syntax";
import { filter, isNullish, isWord, union, type Slot, type Type } from "../types";
import { holdsAny } from "./anys";
import { isPlain } from "./fit";
import { pruneCasts } from "./needless";
import type { Round } from "./round";
import { isAbsent, partsIn, type View } from "./view";

/** Removes the casts and provisional annotations that the compiler can now do without. */
export function prune(round: Round): void {
  const { view } = round;
  pruneCasts(
    round,
    view.files.map(({ tree }) => tree),
  );
  view.walk((node) => {
    if (ts.isAsExpression(node)) annotateInstead(round, node);
    if (ts.isAsExpression(node) && ts.isPropertyAssignment(node.parent)) leavePlain(view, node);
    if (ts.isUnionTypeNode(node)) dropRepeats(view, node);
    if (isCallable(node) && !withdrawParameters(round, node)) withdrawResult(view, node);
    if (ts.isVariableDeclaration(node) && !withdrawVariable(view, node)) sayOnce(view, node);
  });
}

/** A cast that acts as a declaration, on a value that fits it, says no more than an annotation proves. */
function annotateInstead({ view }: Round, cast: ts.AsExpression): boolean {
  const value = inner(cast);
  const [draft, origin] = [view.draftOf(cast), view.origin(value)];
  const slot = origin && draft?.declared.assertions[keyOf(origin)]?.to;
  if (slot && view.project.kept.has(slot)) return false;
  if (!draft || !origin || !slot || draft.casts.has(keyOf(origin)) || isWord(slot.type, "const")) return false;
  const [own, asserted] = [view.typeOf(value), view.typeOf(cast)];
  const isKnown = ({ name }: ts.Symbol): boolean =>
    asserted.getProperty(name) !== undefined || asserted.getStringIndexType() !== undefined;
  const isExact = !ts.isObjectLiteralExpression(value) || own.getProperties().every(isKnown);
  if (holdsAny(view, own) || !view.fits(own, asserted) || !isExact) return false;
  const { parent } = outer(cast);
  // The literal's own type may rest on it.
  if (slot.documented && ts.isPropertyAssignment(parent)) return false;
  const isDeclared = ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name) && !parent.type;
  const declaration = isDeclared ? view.origin(parent) : undefined;
  const context = view.checker.getContextualType(outer(cast));
  if (declaration && ts.isVariableDeclaration(declaration) && !asserted.isUnion()) draft.annotate(declaration, slot);
  else if (own !== asserted && !(context && context.getNonNullableType() === asserted && !isArgument(cast)))
    return false;
  return delete draft.declared.assertions[keyOf(origin)];
}

/** A module that only goes into a table of `unknown` values needs no type. */
function leavePlain(view: View, cast: ts.AsExpression): void {
  const [declared, call] = [view.draftOf(cast)?.declared, view.origin(cast.expression)];
  const isUnknown = (view.checker.getContextualType(cast)?.flags ?? 0) & ts.TypeFlags.Unknown;
  if (!declared || !call || !isUnknown || !(keyOf(call) in declared.imports)) return;
  declared.imports[keyOf(call)] = "plain";
  delete declared.assertions[keyOf(call)];
}

/** Of two objects or functions in a union, one goes if the other admits it and has all its members. */
function dropRepeats(view: View, node: ts.UnionTypeNode): void {
  const [slot] = view.slotsAt(node);
  const isListed = (part: Type): boolean => !isWord(part, "undefined");
  const parts = slot?.type.kind === "union" && !slot.documented ? slot.type.parts.filter(isListed) : [];
  const types = node.types.filter(({ kind }) => kind !== ts.SyntaxKind.UndefinedKeyword).map((one) => view.typeOf(one));
  if (parts.length !== types.length || view.project.kept.has(slot)) return;
  const repeats = new Set<Type>();
  const build = (type: ts.Type): string =>
    isPlain(view, type) && type.getProperties().length
      ? "object"
      : type
          .getCallSignatures()
          .map(({ parameters }) => `takes ${parameters.length}`)
          .join();
  types.forEach((type, at) => {
    const covers = (other: ts.Type, place: number): boolean =>
      place !== at &&
      !repeats.has(parts[place]) &&
      build(other) === build(type) &&
      type.getProperties().every(({ name }) => other.getProperty(name)) &&
      view.fits(type, other);
    if (build(type) && types.some(covers)) repeats.add(parts[at]);
  });
  if (repeats.size) slot.type = filter(slot.type, (part) => !repeats.has(part));
}

export function withdraw(
  view: View,
  node: ts.Node,
  admits: (slot: Slot) => boolean | undefined = (slot) => slot.provisional,
): boolean {
  const [draft, origin] = [view.draftOf(node), view.origin(node)];
  const slot = origin && draft?.annotation(origin);
  if (slot && view.project.kept.has(slot)) return false;
  return slot !== undefined && admits(slot) === true && delete draft?.declared.annotations[keyOf(origin as ts.Node)];
}

/** A callback's parameters need no annotations once the place that takes it has a type. */
export function withdrawParameters({ view, places }: Round, fn: Callable): boolean {
  const context = ts.isExpression(fn) && outer(fn) === fn ? view.checker.getContextualType(fn) : undefined;
  const signatures = partsIn(context ?? view.checker.getNeverType()).flatMap((part) => part.getCallSignatures());
  const isGeneric =
    ts.isCallExpression(fn.parent) &&
    view
      .typeOf(fn.parent.expression)
      .getCallSignatures()
      .some(
        (one) =>
          one.typeParameters &&
          one.parameters.some((parameter) => view.checker.getTypeOfSymbol(parameter).isTypeParameter()),
      );
  const parameters = fn.parameters.filter(({ name }) => name.getText() !== "this");
  if (
    signatures.length !== 1 ||
    isGeneric ||
    signatures[0].declaration === fn ||
    parameters.length > signatures[0].parameters.length
  )
    return false;
  const withdrawn = parameters.map((parameter, at) => {
    const given = signatures[0].getTypeParameterAtPosition(at);
    return (
      parameter.type !== undefined &&
      !holdsAny(view, given) &&
      !(given.flags & ts.TypeFlags.Never) &&
      (ts.isIdentifier(parameter.name) || !partsIn(given).some(isAbsent)) &&
      withdraw(view, parameter)
    );
  });
  return withdrawn.includes(true) && places.touch();
}

function withdrawResult(view: View, fn: Callable): boolean {
  const name = fn.name?.getText();
  const isPlain = (): boolean => {
    let plain = true;
    walk(fn.body as ts.Node, (node) => {
      if (ts.isReturnStatement(node) && node.expression) plain &&= !holdsAny(view, view.typeOf(node.expression));
      if (ts.isCallExpression(node) || ts.isNewExpression(node)) plain &&= wordFor(node.expression) !== name;
    });
    return plain && ts.isBlock(fn.body as ts.Node);
  };
  return fn.type !== undefined && withdraw(view, fn, (slot) => slot.provisional && isPlain());
}

function withdrawVariable(view: View, node: ts.VariableDeclaration): boolean {
  if (!node.type || !node.initializer) return false;
  // This compilation still shows a cast that has been taken out since.
  const value = inner(node.initializer);
  if (ts.isAsExpression(node.initializer) && !view.draftOf(node)?.cast(view.origin(value) ?? value)) return false;
  const [given, declared] = [view.typeOf(node.initializer), view.checker.getTypeFromTypeNode(node.type)];
  if (
    holdsAny(view, given) ||
    view.draftOf(node)?.source.variable(view.origin(node.name) ?? node)?.declarations.length !==
      (ts.isIdentifier(node.name) ? 1 : undefined)
  )
    return false;
  const isConstant = !view.references(node.name).some(isTarget);
  return withdraw(
    view,
    node,
    (slot) =>
      (slot.settled && given === declared) ||
      (slot.provisional && (given === declared || (isConstant && view.fits(given, declared)))),
  );
}

/** `const a: T | null = b as T` reads better, and truer, as `const a = b as T | null`. */
function sayOnce(view: View, { name, type, initializer }: ts.VariableDeclaration): boolean {
  const cast = type && initializer && ts.isAsExpression(initializer) ? view.mendingCast(initializer) : undefined;
  const variable = view.draftOf(name)?.source.variable(view.origin(name) ?? name);
  const [slot] = type ? view.slotsAt(type) : [];
  if (!cast?.to || !slot || slot.documented || !initializer || (variable && isReassigned(variable))) return false;
  if (view.project.kept.has(slot)) return false;
  const isAsked = view.references(name).some(isTested);
  if (isAsked) cast.to = { type: union(cast.to.type, filter(slot.type, isNullish)) };
  return withdraw(view, name.parent, () => true);
}
