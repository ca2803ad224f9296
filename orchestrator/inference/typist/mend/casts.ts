/** Mends a cast of ours that the compiler refuses. Forcing it through `unknown` comes last. */
import ts from "typescript";
import { keyOf } from "../source";
import { inner, isCallable, isInvocation, outer } from "../syntax";
import { best, intersection, isWord, partsOf, present, union, word, type Type } from "../types";
import { loosen } from "./calls";
import { fit } from "./fit";
import { reopen } from "./guesses";
import { asValue, reflect } from "./reflect";
import type { Round } from "./round";
import { isAbsent, isBare, isFunction, partsIn } from "./view";

export function mendCast(round: Round, at: ts.Node): boolean {
  const { view, places } = round;
  const cast = ts.findAncestor(at, ts.isAsExpression);
  if (!cast) return false;
  const node = cast.expression;
  const known = round.castOn(node);
  const [source, target] = [view.typeOf(node), view.typeOf(cast)];
  const origin = view.origin(inner(node));
  const draft = view.draftOf(node);
  if (!known?.to || !origin || !draft) return false;
  const isDeclaration = draft.declared.assertions[keyOf(origin)] === known;
  // It was made for a type that the value no longer has.
  if (!isDeclaration && !known.to.corrected && round.isInherited(node) && round.release(node))
    return draft.casts.delete(keyOf(origin)) && round.waits();
  if (round.awaitsClasses(node, source, target)) return true;
  const tries = round.tries(node, "cast");
  if (tries === 0 && isDeclaration && fit(round, source, target, undefined, 0)) return true;

  // A method that only throws, or does nothing, stands for the ones that override it.
  const call = inner(node);
  const stub =
    ts.isCallExpression(call) && source.flags & ts.TypeFlags.Void
      ? view.checker.getResolvedSignature(call)?.declaration
      : undefined;
  const unwritten = stub && isCallable(stub) && !stub.type ? view.origin(stub) : undefined;
  if (stub && unwritten) {
    view.draftOf(stub)?.annotate(unwritten, { type: best(present(view.expected(call)), known.to.type), open: true });
    draft.casts.delete(keyOf(origin));
    return places.touch();
  }

  // The code uses what a callback gives, though the tests' own gave nothing.
  const made = ts.isIdentifier(call) ? places.symbolOf(call)?.valueDeclaration : undefined;
  const given = made && ts.isVariableDeclaration(made) && made.initializer ? inner(made.initializer) : call;
  const result = source.flags & ts.TypeFlags.Void && ts.isCallExpression(given) ? places.of(given) : undefined;
  if (tries === 0 && result && !result.documented && places.admit(result, known.to.type)) return true;

  // A variable that is set in a callback still counts as null here, unless its first value says otherwise.
  const declaration =
    ts.isIdentifier(inner(node)) && partsIn(source).every(isAbsent)
      ? places.symbolOf(inner(node))?.valueDeclaration
      : undefined;
  const first =
    declaration &&
    ts.isVariableDeclaration(declaration) &&
    declaration.initializer &&
    view.origin(declaration.initializer);
  const declared = first && places.ofDeclaration(declaration);
  if (first && declared && tries === 0) {
    draft.declared.assertions[keyOf(first)] = { to: { type: union(declared.type, known.to.type) } };
    delete draft.declared.annotations[keyOf(first.parent)];
    draft.casts.delete(keyOf(origin));
    return places.touch();
  }

  // Adding to an object's type is an ordinary downcast.
  const isObject = (type: ts.Type): boolean => (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) !== 0;
  const objects = partsIn(source).filter(isObject);
  const clashes = objects.some(
    (part) =>
      part.getProperties().some(({ name }) => target.getProperty(name)) ||
      (part.getCallSignatures().length && target.getCallSignatures().length),
  );
  const isConstructor = target.getConstructSignatures().length > 0 && !source.getConstructSignatures().length;
  const adds =
    known.to.type.kind !== "intersection" &&
    objects.length === 1 &&
    isObject(target) &&
    !view.checker.isArrayLikeType(target) &&
    (!clashes || isDeclaration || isConstructor);
  if (tries <= 1 && adds && !isWord(reflect(view, objects[0]), "unknown"))
    return round.castTo(
      node,
      intersection(
        objects[0] === source && /^[\w$.]+$/.test(node.getText()) && reflect(view, source).kind !== "name"
          ? word(`typeof ${node.getText()}`)
          : reflect(view, objects[0], true),
        known.to.type,
      ),
    );

  // A declaration that was only a guess takes in the type that it is used as.
  const slot =
    ts.isIdentifier(inner(node)) && !ts.isParameter(places.symbolOf(inner(node))?.valueDeclaration ?? node)
      ? undefined
      : places.of(node);
  if (tries === 0 && !round.isLate && slot?.open && places.widen(slot, known.to.type)) return true;

  // A guess at what a receiver is was wrong, and the next round adds the member to what it is known to be.
  const isGuess = ts.isPropertyAccessExpression(outer(node).parent) && !isDeclaration && objects.length === 1;
  if (isGuess && partsOf(known.to.type).every(({ kind }) => kind === "name") && round.tries(node, "guess") === 0)
    return draft.casts.delete(keyOf(origin)) && round.waits();
  return bridge(round, node, known.to.type, isDeclaration);
}

/** For a value that no plain cast makes what its place wants. */
export function bridge(round: Round, node: ts.Expression, wanted: Type, isDeclaration = false): boolean {
  const { view, places } = round;
  const [value, { parent }] = [inner(node), outer(node)];
  const source = view.typeOf(value);
  const [casts, key] = [view.draftOf(node)?.casts, keyOf(view.origin(value) ?? value)];
  if (!isDeclaration && round.tries(node, "reopen") === 0 && reopen(round, value, wanted))
    return casts?.delete(key) || true;
  // No place is kept narrow at the price of a forced cast.
  const place = places.targetOf(node);
  const isReal = !isBare(source) && !isFunction(source) && !isDeclaration;
  if (place && !round.isLate && !place.documented && isReal && round.tries(node, "yield") === 0) {
    place.settled = false;
    if (places.widen(place, asValue(reflect(view, source)))) return casts?.delete(key) || true;
  }

  if (
    isInvocation(parent) &&
    parent.expression !== outer(node) &&
    parent.expression.kind !== ts.SyntaxKind.ImportKeyword &&
    !round.castOn(parent.expression) &&
    round.tries(parent, "spared") === 0 &&
    !ts.isOptionalChain(parent) &&
    loosen(round, parent, value)
  )
    return casts?.delete(key) || true;
  // `null!` fits any place, and says in one character what two casts would.
  const isNull =
    value.kind === ts.SyntaxKind.NullKeyword && !isDeclaration && view.checker.getContextualType(outer(node));
  return (isNull && round.put(node, {})) || round.castTo(node, wanted, true);
}
