/** Mends a value that does not fit where it goes. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { ABSENT, OBJECTS, admittedByCompiled } from "../sorts";
import {
  asksFor,
  dotted,
  inner,
  isAccess,
  isAssignment,
  isAsync,
  isCallable,
  isLogical,
  isTested,
  memberName,
  operatorOf,
  outer,
  returnedValues,
  type Callable,
} from "../syntax";
import {
  UNDEFINED,
  UNKNOWN,
  VOID,
  best,
  filter,
  global,
  hasTypeParameter,
  intersection,
  isBlank,
  isNullish,
  isVague,
  partsOf,
  present,
  union,
  word,
  type Type,
} from "../types";
import { bridge } from "./casts";
import { demand, valueOf } from "./demand";
import { adoptType, fit, fitMembers, fitParameters, isBaseOf, isPlain } from "./fit";
import { makeAliases } from "./records";
import { asValue, reflect } from "./reflect";
import type { Round } from "./round";
import { withdrawParameters } from "./tidy";
import { isAbsent, isBare, isFunction, partsIn } from "./view";

/** After this many rounds on one value, its declarations are left alone. */
const DECLARATION_TRIES = 3;
const LAST_TRY = 4;

export function mendFlow(round: Round, node: ts.Expression, target: ts.Type): boolean {
  const { view } = round;
  const source = view.typeOf(outer(node));
  const value = inner(node);
  if (round.awaitsClasses(node, source, target)) return true;
  const tries = round.tries(node, "flow");
  if (tries < DECLARATION_TRIES && !round.castOn(node)?.to && mendParts(round, value, target)) return true;
  if (view.fits(source, target) && !ts.isObjectLiteralExpression(value)) return false;
  // A literal is refused for members that its place does not list, though that takes any object.
  const isRefused =
    ts.isObjectLiteralExpression(value) &&
    !view.fits(source, target) &&
    !round.places.fieldsOf(target.getNonNullableType());
  if (isRefused && view.fits(view.checker.getNonPrimitiveType(), target) && round.castTo(node, word("object")))
    return true;
  // The target has a type that cannot be written here.
  if (tries > LAST_TRY && !view.fits(source, target)) return round.castTo(node, word("never"));
  if (tries < DECLARATION_TRIES && admitPlainly(round, node, target)) return true;
  if (!ts.isObjectLiteralExpression(value) && !round.castOn(node) && adoptType(round, source, target)) return true;
  if (tries < DECLARATION_TRIES && makeAliases(round, source, target)) return true;
  if (tries < DECLARATION_TRIES && !round.isLate && declare(round, node, source, target)) return true;

  const parts = partsIn(source);
  const good = parts.filter((part) => view.fits(part, target));
  if (good.some((part) => !isAbsent(part)) && good.length < parts.length)
    return (
      round.narrow(node, (part) => good.includes(part)) ||
      round.castTo(node, union(...good.map((part) => reflect(view, part, true))))
    );
  // Overloads cannot be spelled out, but the place that has them can be named.
  const { parent } = outer(node);
  const place = isAssignment(parent) && target.getCallSignatures().length > 1 ? dotted(parent.left) : undefined;
  if (place && round.castTo(node, word(`typeof ${place}`), round.castOn(node)?.forced)) return true;
  const isSelf =
    ts.isReturnStatement(parent) && target.isTypeParameter() && view.checker.typeToString(target) === "this";
  const wanted = isSelf ? word("this") : round.likeliest(asValue(reflect(view, target, true)), view.expected(node));
  // Where the target is not what the tests saw, say what they saw, and let the compiler choose again.
  const seen = present(view.expected(node));
  if (isBare(source) && tries <= 1 && !isVague(seen) && !round.agrees(wanted, seen)) return round.castTo(node, seen);
  // The compiler would only refuse a cast to another sort, a round later.
  const sorts = admittedByCompiled(view.checker, source);
  const isApart = !(sorts & (OBJECTS | admittedByCompiled(view.checker, target))) && !round.castOn(node);
  const isCertain = ts.isLiteralExpression(value) || value.kind === ts.SyntaxKind.NullKeyword || !(sorts & ABSENT);
  if (isApart && isCertain && sorts && round.mayCast && !round.places.of(node)?.open && bridge(round, node, wanted))
    return true;
  if (view.typeOf(value).symbol?.name === "IArguments")
    return round.castTo(node, intersection(global("IArguments"), wanted));
  return (
    round.castTo(node, parts.some(isAbsent) ? wanted : best(present(wanted), wanted), round.castOn(node)?.forced) ||
    (tries >= DECLARATION_TRIES && round.castTo(node, asValue(reflect(view, target, true)), true)) ||
    round.waits()
  );
}

/** No cast makes `null` anything else, or says anything true by `as null`. So the place gives way, however late. */
function admitPlainly({ view, places }: Round, node: ts.Expression, target: ts.Type): boolean {
  const source = view.typeOf(inner(node));
  const isPlainlyAbsent = /^(null|undefined)$/.test(inner(node).getText());
  const isHollow = partsIn(target).every(isAbsent) && !(target.flags & ts.TypeFlags.Void);
  const slot = isPlainlyAbsent || isHollow ? places.targetOf(node) : undefined;
  if (!slot || slot.documented || (!isPlainlyAbsent && !isBlank(slot.type))) return false;
  if (!places.admit(slot, asValue(best(reflect(view, source), UNKNOWN)))) return false;
  view.uncast(node);
  return true;
}

/** A literal, a function or a choice is best mended in the part that is wrong. */
function mendParts(round: Round, value: ts.Expression, target: ts.Type): boolean {
  const { view } = round;
  const each = (nodes: readonly ts.Expression[], type: ts.Type | undefined): boolean =>
    type !== undefined &&
    nodes.map((node) => !view.fits(view.typeOf(node), type) && mendFlow(round, node, type)).includes(true);
  if (ts.isConditionalExpression(value)) return each([value.whenTrue, value.whenFalse], target);
  if (isLogical(value) && operatorOf(value) !== "&&") {
    const leftFits = partsIn(view.typeOf(value.left)).every(
      (part) => isAbsent(part) || view.fits(part, target) || view.checker.typeToString(part) === "false",
    );
    return leftFits && each([value.right], target);
  }
  if (ts.isArrayLiteralExpression(value)) {
    const array = partsIn(target).find((part) => view.checker.isArrayType(part));
    return each(
      value.elements.filter((element) => !ts.isSpreadElement(element)),
      array?.getNumberIndexType(),
    );
  }
  if (isCallable(value)) return mendFunction(round, value, target);
  return ts.isObjectLiteralExpression(value) && mendLiteral(round, value, target);
}

function mendFunction(round: Round, fn: Callable, target: ts.Type): boolean {
  const { view, places } = round;
  const wanted = partsIn(target).flatMap((part) => part.getCallSignatures());
  const own = view.checker.getSignatureFromDeclaration(fn);
  if (wanted.length !== 1 || !own) return false;
  if (withdrawParameters(round, fn) || fitParameters(round, own, wanted[0], 0)) return true;
  const result = wanted[0].getReturnType();
  if (result.flags & ts.TypeFlags.Void || view.fits(own.getReturnType(), result)) return false;
  if (fn.type || fn.asteriskToken)
    return places.widen(places.ofDeclaration(wanted[0].declaration), reflect(view, own.getReturnType()));
  const awaited = (isAsync(fn) && view.checker.getAwaitedType(result)) || result;
  const wrong = returnedValues(fn).filter(
    (value) =>
      !view.fits(view.checker.getAwaitedType(view.typeOf(value)) ?? view.typeOf(value), awaited) ||
      (!isAsync(fn) && !view.fits(view.typeOf(value), awaited)),
  );
  if (wrong.length) return wrong.map((value) => mendFlow(round, value, awaited)).includes(true);
  // Every value fits, so the function must end without one somewhere.
  return places.widen(places.result(fn), returnedValues(fn).length ? UNDEFINED : VOID);
}

function mendLiteral(round: Round, literal: ts.ObjectLiteralExpression, target: ts.Type): boolean {
  const { view, places } = round;
  const names = literal.properties.map((property) => property.name && memberName(property.name));
  const shared = (part: ts.Type): number =>
    names.filter((name) => name && part.getProperty(name)).length + (part.getStringIndexType() ? 0.5 : 0);
  const [wanted] = partsIn(target)
    .filter((part) => isPlain(view, part))
    .sort((one, other) => shared(other) - shared(one));
  if (!wanted || (!shared(wanted) && names.length && partsIn(target).length > 1)) return false;
  const ours = places.fieldsOf(wanted);
  const mended = literal.properties.map((property, at) => {
    const name = names[at];
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : undefined;
    const known = name ? wanted.getProperty(name) : undefined;
    const type = known ? view.checker.getTypeOfSymbol(known) : wanted.getStringIndexType();
    if (type && ts.isMethodDeclaration(property)) return mendFunction(round, property, type);
    if (type)
      return (
        value !== undefined &&
        name !== "__proto__" &&
        !view.fits(view.typeOf(value), type) &&
        mendFlow(round, value, type)
      );
    const given = value ? valueOf(view, value) : reflect(view, view.typeOf(property));
    return (
      ours !== undefined &&
      name !== undefined &&
      !name.startsWith("[") &&
      places.addMember(ours, { name, type: given, open: true, optional: true })
    );
  });
  return (
    mended.includes(true) || fitMembers(round, view.typeOf(literal), wanted, 0, true) || admitDefault(round, literal)
  );
}

/** `options = {}` shows that callers may leave out any member, even if other code needs them all. */
function admitDefault({ places }: Round, literal: ts.ObjectLiteralExpression): boolean {
  const { parent } = outer(literal);
  const isEmpty = !literal.properties.length && ts.isParameter(parent) && ts.isIdentifier(parent.name);
  const slot = isEmpty ? places.ofDeclaration(parent) : undefined;
  const type = slot && !slot.documented ? present(slot.type) : undefined;
  const isPlain = type?.kind === "fields" || (type?.kind === "name" && type.name !== "Partial");
  return Boolean(slot && isPlain && places.set(slot, global("Partial", type)));
}

/** Tries to make a value fit by changing declarations alone. */
function declare(round: Round, node: ts.Expression, source: ts.Type, target: ts.Type): boolean {
  const { view, places } = round;
  const slot = places.targetOf(node);
  if (source.flags & ts.TypeFlags.Unknown) {
    // A field that stores a parameter as it comes can hold whatever that can.
    const given = ts.isIdentifier(inner(node)) ? places.symbolOf(inner(node))?.valueDeclaration : undefined;
    const isStored =
      given &&
      ts.isParameter(given) &&
      isAssignment(outer(node).parent) &&
      slot &&
      ("name" in slot || places.of(node)?.documented === true) &&
      !places.of(node)?.open;
    return (
      round.declareByUse(node) ||
      (takesAnything(round, node) && places.widen(slot, UNKNOWN)) ||
      (isStored === true &&
        !view.references((given as ts.ParameterDeclaration).name).some(isTested) &&
        places.widen(slot, UNKNOWN))
    );
  }
  const parts = partsIn(source);
  const bad = parts.filter((part) => !view.fits(part, target));
  const isResult = ts.isReturnStatement(outer(node).parent) || ts.isArrowFunction(outer(node).parent);
  const own = places.of(node);
  const named = present(reflect(view, target, true));
  // A function of which nothing is known takes the signature that it is handed over as.
  const isUnknownFunction = (part: Type): boolean => part.kind === "signature" && part.vague === true;
  if (
    own &&
    !own.documented &&
    partsOf(own.type).some(isUnknownFunction) &&
    !round.castOn(node) &&
    bad.some(isFunction)
  ) {
    const functions = filter(named, (part) => sortOf(part, view.project) === "function");
    if (
      partsOf(functions).length === 1 &&
      places.set(
        own,
        union(
          filter(own.type, (part) => !isUnknownFunction(part)),
          functions,
        ),
      )
    )
      return true;
  }
  if (own?.demanded && named.kind === "name" && !round.castOn(node) && bad.some((part) => !isAbsent(part))) {
    own.demanded = false;
    if (places.set(own, union(named, filter(own.type, isNullish)))) return true;
  }
  // A guess gives way to what is documented.
  const isSample = slot && hasTypeParameter(slot.type) && isResult && own && !own.documented && !("name" in own);
  if (slot?.documented && own && (own.open || isSample) && !bad.every(isAbsent))
    return (
      !round.castOn(node) &&
      round.tries(node, "guess") === 0 &&
      parts.length === bad.length &&
      places.set(own, union(named, filter(own.type, isNullish)))
    );
  const isMixed = bad.length < parts.length;
  if (isMixed && slot?.settled) return false;
  if (isMixed && !slot?.open && !isResult) {
    // Where the receiving code tests for absence, absence is allowed. Otherwise the tests never saw it, and a cast says so.
    return (
      bad.every(isAbsent) &&
      isTestedTarget(round, node, bad) &&
      places.widen(slot, asValue(union(...bad.map((part) => reflect(view, part)))))
    );
  }
  // A downcast says less than the target's declaration would lose by widening.
  if (!slot?.open && bad.every((part) => !isAbsent(part) && (isBare(part) || isBaseOf(view, part, target))))
    return false;
  if (fit(round, source, target, slot, 0)) return true;
  return !slot && places.pin(targetDeclaration(round, node));
}

/** Whether an argument goes to a parameter that needs nothing of it, and whose type only lists what the tests passed. */
function takesAnything(round: Round, node: ts.Expression, depth = 0): boolean {
  const { view } = round;
  const { parent } = outer(node);
  const parameter = ts.isCallExpression(parent)
    ? view.checker.getResolvedSignature(parent)?.parameters[parent.arguments.indexOf(outer(node))]?.valueDeclaration
    : undefined;
  if (
    !parameter ||
    !ts.isParameter(parameter) ||
    !view.origin(parameter) ||
    !ts.isIdentifier(parameter.name) ||
    parameter.dotDotDotToken
  )
    return false;
  const declared = view.typeOf(parameter.name);
  const uses = view.references(parameter.name);
  const isNarrowed = (use: ts.Identifier): boolean =>
    view.typeOf(use) !== declared &&
    uses.some((other) => ts.isTypeOfExpression(other.parent)) &&
    partsIn(view.typeOf(use)).every((part) => !(part.flags & ts.TypeFlags.Object));
  return (
    declared.isUnion() &&
    uses.every(
      (use) => isNarrowed(use) || isVague(demand(view, use)) || (depth < 3 && takesAnything(round, use, depth + 1)),
    )
  );
}

function targetDeclaration(round: Round, node: ts.Expression): ts.Declaration | undefined {
  const { parent } = outer(node);
  let place = ts.isBinaryExpression(parent)
    ? inner(parent.left)
    : ts.isCallExpression(parent)
      ? inner(parent.expression)
      : undefined;
  // In `list.items.push(value)` and `list.items[0] = value`, it is that of `items`.
  for (; place; place = isAccess(place) ? inner(place.expression) : undefined) {
    const declaration = round.places.symbolOf(place)?.valueDeclaration;
    if (declaration && round.view.draftOf(declaration)) return declaration;
  }
  return undefined;
}

function isTestedTarget({ view, places }: Round, node: ts.Expression, absent: ts.Type[]): boolean {
  const { parent } = outer(node);
  const signature =
    ts.isCallExpression(parent) || ts.isNewExpression(parent) ? view.checker.getResolvedSignature(parent) : undefined;
  const symbol = signature
    ? signature.parameters[(parent as ts.CallExpression).arguments.indexOf(outer(node))]
    : ts.isBinaryExpression(parent)
      ? places.symbolOf(inner(parent.left))
      : undefined;
  const declaration = ts.isVariableDeclaration(parent) ? parent : symbol?.valueDeclaration;
  const isLocal =
    declaration &&
    (ts.isParameter(declaration) || ts.isVariableDeclaration(declaration)) &&
    !view.isInserted(declaration);
  const other = absent.some(({ flags }) => flags & ts.TypeFlags.Null) ? "undefined" : "null";
  if (isLocal) return view.references(declaration.name).some((use) => isTested(use) && !asksFor(use, other));
  const name = symbol?.name ?? (ts.isObjectLiteralElement(parent) && parent.name ? memberName(parent.name) : undefined);
  return name !== undefined && view.project.testedNames.has(name);
}
