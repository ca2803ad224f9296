/** Mends a call's arguments: their number, or one of them. */
import ts from "typescript";
import { someFunction } from "../infer/blend";
import { keyOf } from "../source";
import { accessName, dotted, enclosingCallable, inner, isAccess, isCallable } from "../syntax";
import {
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  contentOf,
  global,
  identity,
  intersection,
  isNothing,
  partsOf,
  present,
  union,
  word,
  type Type,
} from "../types";
import { parameterFor, valueOf } from "./demand";
import { fit } from "./fit";
import { mendFlow } from "./flows";
import { signatureOf, type Call } from "./invocation";
import { addOverload } from "./overloads";
import { reflect } from "./reflect";
import type { Round } from "./round";
import { isAbsent, isBare, isFunction, isObject, partsIn } from "./view";

/** A signature that we made up from one call takes any function, once other calls pass other kinds. */
export function admitFunctions({ view, places }: Round, call: Call, [signature, ...others]: ts.Signature[]): boolean {
  const { declaration } = signature;
  if (call.via || others.length || !declaration || isCallable(declaration) || !view.isInserted(declaration))
    return false;
  return call.arguments
    .map((argument, at) => {
      const [slot, given] = [places.ofSymbol(signature.parameters[at]), view.typeOf(argument)];
      const isMisfit = slot && isFunction(given) && !view.fits(given, signature.getTypeParameterAtPosition(at));
      return isMisfit && !slot.documented && places.set(slot, someFunction());
    })
    .includes(true);
}

/** In `[].concat(x)`, the empty array holds `never`. */
export function typeEmptyArray(round: Round, { node, callee, arguments: given }: Call): boolean {
  const { view } = round;
  const access = inner(callee);
  const literal = isAccess(access) ? inner(access.expression) : undefined;
  if (
    !literal ||
    !ts.isArrayLiteralExpression(literal) ||
    accessName(access as ts.PropertyAccessExpression) !== "concat"
  )
    return false;
  const elements = (type: Type): Type[] =>
    partsOf(type).map((part) => (part.kind === "array" ? part.element.type : part));
  const known =
    contentOf(reflect(view, view.typeOf((access as ts.PropertyAccessExpression).expression)))?.type ?? union();
  const isOptional = given.some((one) =>
    partsOf(valueOf(view, one)).some((part) => identity(part) === identity(UNDEFINED)),
  );
  const all = union(known, ...given.flatMap((argument) => elements(reflect(view, view.typeOf(argument)))));
  // The tests show what is really there, where the arguments' types allow more.
  const seen = contentOf(view.expected(node))?.type;
  if (isOptional && seen && !isNothing(known)) return false;
  return (
    round.tries(node, "concat") === 0 &&
    round.castTo(literal, arrayOf(best(isOptional ? present(all) : all, seen, UNKNOWN)))
  );
}

/** How badly a signature suits a call: a wrong number of arguments is worse than wrong types. */
export function misfit({ view }: Round, call: Call, signature: ts.Signature): number {
  const { fewest, most } = arity(view.checker, signature);
  const wrong = call.arguments.slice(0, most).map((argument, at): number => {
    const wanted = signature.getTypeParameterAtPosition(at);
    const type = view.typeOf(argument);
    if (view.fits(type, wanted)) return 0;
    const isShared = ({ name }: ts.Symbol): boolean => partsIn(wanted).some((part) => part.getProperty(name));
    if (ts.isObjectLiteralExpression(argument) && type.getProperties().some(isShared)) return 1;
    if (isObject(type) && view.fits(view.checker.getNonPrimitiveType(), wanted)) return 2;
    return isBare(type) ||
      partsIn(type).some(
        (part) =>
          (view.fits(part, wanted) && !isAbsent(part)) || (isFunction(part) && partsIn(wanted).some(isFunction)),
      )
      ? 1
      : 3;
  });
  return (
    (call.arguments.length < fewest || call.arguments.length > most ? 100 : 0) +
    wrong.reduce((sum, one) => sum + one, 0)
  );
}

function arity(checker: ts.TypeChecker, signature: ts.Signature): { fewest: number; most: number } {
  const declarations = signature.parameters.map(({ valueDeclaration }) =>
    valueDeclaration && ts.isParameter(valueDeclaration) ? valueDeclaration : undefined,
  );
  const fewest =
    declarations.findLastIndex((node) => node && !node.dotDotDotToken && !checker.isOptionalParameter(node)) + 1;
  return { fewest, most: declarations.at(-1)?.dotDotDotToken ? Infinity : declarations.length };
}

export function mendArguments(round: Round, call: Call, candidates: ts.Signature[]): boolean {
  const { view, places } = round;
  const { node, via } = call;
  const isGeneric = !via && candidates.some((one) => one.typeParameters);
  const resolved = view.checker.getResolvedSignature(node);
  // Through `call` and `apply`, the compiler sees only the last overload.
  const plain = via
    ? candidates.at(-1)
    : candidates
        .filter((one) => !one.typeParameters)
        .sort((one, other) => misfit(round, call, one) - misfit(round, call, other))[0];
  const signature =
    isGeneric && resolved && (!plain || misfit(round, call, resolved) < misfit(round, call, plain)) ? resolved : plain;
  if (!signature) return false;

  const self = signature.thisParameter && view.checker.getTypeOfSymbol(signature.thisParameter);
  const receiver = via
    ? node.arguments?.[0]
    : isAccess(inner(call.callee))
      ? (inner(call.callee) as ts.PropertyAccessExpression).expression
      : undefined;
  if (
    self &&
    via !== "timer" &&
    !ts.isNewExpression(node) &&
    !view.fits(receiver ? view.typeOf(receiver) : view.checker.getVoidType(), self)
  ) {
    if (via && receiver) return mendFlow(round, receiver, self);
    if (
      fit(
        round,
        receiver ? view.typeOf(receiver) : view.checker.getVoidType(),
        self,
        places.ofSymbol(signature.thisParameter),
        0,
      )
    )
      return true;
  }
  const ours =
    signature.declaration && !ts.isJSDocSignature(signature.declaration)
      ? view.signatureAt(signature.declaration)
      : undefined;
  const list = via === "apply" && call.arguments[0] ? inner(call.arguments[0]) : undefined;
  const name = inner(call.callee).getText();
  // `arguments` is no array, though `apply` takes it as one.
  if (list?.getText() === "arguments" && !ours?.vague && !round.castOn(call.callee) && /^[\w$.]+$/.test(name))
    return round.castTo(list, intersection(global("IArguments"), global("Parameters", word(`typeof ${name}`))));
  if (via === "apply" && !ours?.vague)
    return (
      call.arguments[0] !== undefined &&
      resolved?.parameters.length === 2 &&
      !(signature.getTypeParameterAtPosition(0).flags & ts.TypeFlags.Never) &&
      // A list with optional places is beyond our types, so the callee is cast instead.
      (arity(view.checker, signature).fewest >=
        signature.parameters.length - Number(arity(view.checker, signature).most === Infinity) ||
        ts.isArrayLiteralExpression(call.arguments[0])) &&
      mendFlow(round, call.arguments[0], resolved.getTypeParameterAtPosition(1))
    );

  const spread = call.arguments.findIndex(ts.isSpreadElement);
  if (spread === 0 && call.arguments.length === 1 && !ours?.vague && forward(round, call, signature)) return true;
  const { fewest, most } = arity(view.checker, signature);
  if (ours?.vague) {
    Object.assign(ours, signatureOf(round, call), { vague: undefined });
    return places.touch();
  }
  if (spread < 0 && call.arguments.length < fewest)
    return (
      settlesPromise(round, call) ||
      signature.parameters
        .slice(call.arguments.length)
        .map((one) => places.allowOmitting(one.valueDeclaration))
        .includes(true)
    );
  if (spread < 0 && call.arguments.length > most) {
    for (const argument of ours ? call.arguments.slice(ours.parameters.length) : [])
      ours?.parameters.push({ ...parameterFor(view, argument, ours.parameters), optional: true });
    return ours ? places.touch() : addOverload(round, signature, call.callee.kind === ts.SyntaxKind.SuperKeyword);
  }
  const mended = call.arguments.map((argument, at) => {
    if (ts.isSpreadElement(argument) || (spread >= 0 && at > spread)) return false;
    const wanted = signature.getTypeParameterAtPosition(at);
    return (
      (!view.fits(view.typeOf(argument), wanted) || ts.isObjectLiteralExpression(argument)) &&
      !hasOnlyKnownMembers(round, argument, wanted) &&
      mendFlow(round, argument, wanted)
    );
  });
  return mended.includes(true);
}

/** A literal can be assignable and still be refused, for a member that its parameter does not have. */
function hasOnlyKnownMembers({ view }: Round, argument: ts.Expression, wanted: ts.Type): boolean {
  if (!ts.isObjectLiteralExpression(argument) || !view.fits(view.typeOf(argument), wanted)) return false;
  const known = (name: string): boolean =>
    partsIn(wanted).some(
      (part) =>
        (isBare(part) &&
          !part.getProperties().length &&
          !(part.flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Null))) ||
        part.getProperty(name) ||
        part.getStringIndexType(),
    );
  return view
    .typeOf(argument)
    .getProperties()
    .every(({ name }) => known(name));
}

/** `resolve()` with no value needs a promise of `void`. */
function settlesPromise({ view, places }: Round, { callee }: Call): boolean {
  const parameter = places.symbolOf(inner(callee))?.valueDeclaration;
  const executor = parameter && ts.isParameter(parameter) ? enclosingCallable(parameter) : undefined;
  const promise = executor?.parent;
  const origin =
    promise && ts.isNewExpression(promise) && dotted(promise.expression) === "Promise"
      ? view.origin(promise)
      : undefined;
  const draft = view.draftOf(callee);
  if (!origin || !parameter || !draft) return false;
  const given = view
    .references((parameter as ts.ParameterDeclaration).name)
    .flatMap(({ parent }) =>
      ts.isCallExpression(parent) && parent.arguments[0] && !isCallable(parent.arguments[0])
        ? [valueOf(view, parent.arguments[0])]
        : [],
    );
  draft.declared.typeArguments[keyOf(origin)] = [{ type: union(...given, VOID) }];
  return places.touch();
}

/** `(...args) => target(...args)` takes what its target takes. */
function forward(round: Round, { node, callee, arguments: [spread] }: Call, signature: ts.Signature): boolean {
  const { view, places } = round;
  const isSuper = callee.kind === ts.SyntaxKind.SuperKeyword;
  const target = isSuper ? ts.findAncestor(node, ts.isClassLike)?.heritageClauses?.[0].types[0].expression : callee;
  const name = target && dotted(target);
  const list = (spread as ts.SpreadElement).expression;
  if (!name || arity(view.checker, signature).most === Infinity || round.castOn(callee)) return false;
  const type = global(
    isSuper || ts.isNewExpression(node) ? "ConstructorParameters" : "Parameters",
    word(`typeof ${name}`),
  );
  const declaration = places.symbolOf(inner(list))?.valueDeclaration;
  const isRest =
    declaration &&
    ts.isParameter(declaration) &&
    declaration.dotDotDotToken &&
    view.references(declaration.name).length === 1;
  return (isRest && places.redeclare(declaration, () => type)) || round.castTo(list, type);
}
