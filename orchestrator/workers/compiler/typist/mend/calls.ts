/** Mends a call: its callee, the number of its arguments, or one of them. */
import ts from "typescript";
import { nameFor } from "../draft";
import { constructorParameters } from "../write/render";
import { someFunction } from "../infer/blend";
import { keyOf } from "../source";
import {
  accessName,
  dotted,
  enclosingCallable,
  inner,
  isAccess,
  isCallable,
  isUnused,
  type Invocation,
} from "../syntax";
import {
  STRING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  contentOf,
  fields,
  global,
  identity,
  intersection,
  isNothing,
  partsOf,
  present,
  slotOf,
  union,
  word,
  type Signature,
  type Type,
} from "../types";
import { takeDefault } from "./declarations";
import { parameterFor, signatureFor, valueOf } from "./demand";
import { fit } from "./fit";
import { mendFlow } from "./flows";
import { addOverload } from "./overloads";
import { reflect, spell } from "./reflect";
import type { Round } from "./round";
import { isBare, isFunction, isText, partsIn } from "./view";

/** After this many rounds, the callee is cast to a type that takes these arguments. */
const ARGUMENT_TRIES = 5;

interface Call {
  node: Invocation;
  /** The function itself, also in `fn.call(…)` and `fn.apply(…)`. */
  callee: ts.Expression;
  via?: "call" | "apply";
  arguments: readonly ts.Expression[];
}

export function mendCall(round: Round, node: Invocation): boolean {
  const { view } = round;
  if (node.expression.kind === ts.SyntaxKind.ImportKeyword && node.arguments?.length)
    return round.narrow(node.arguments[0], isText, () => STRING);
  const call = unwrap(round, node);
  const type = view.typeOf(call.callee);
  const signaturesOf = (part: ts.Type): readonly ts.Signature[] =>
    ts.isNewExpression(node) || call.callee.kind === ts.SyntaxKind.SuperKeyword
      ? part.getConstructSignatures()
      : part.getCallSignatures();
  const able = partsIn(type).filter((part) => signaturesOf(part).length);
  if (!able.length && takeDefault(round, call.callee, (part) => signaturesOf(part).length > 0)) return true;
  if (!able.length && isFunction(type.getNonNullableType()))
    return addSignature(round, call, type.getNonNullableType());
  if (able.length < partsIn(type).length)
    return round.narrow(
      call.callee,
      (part) => able.includes(part),
      () => signatureOf(round, call),
    );
  if (
    able.length > 1 &&
    !view.checker.isArrayLikeType(view.typeOf(isAccess(call.callee) ? call.callee.expression : call.callee))
  ) {
    const seen = partsOf(view.expected(call.callee)).map(identity);
    const chosen =
      able.find((part) => seen.length === 1 && seen.includes(identity(reflect(view, part)))) ??
      able.toSorted(
        (one, other) => misfit(round, call, signaturesOf(one)[0]) - misfit(round, call, signaturesOf(other)[0]),
      )[0];
    const receiver = inner(call.callee);
    if (
      isAccess(receiver) &&
      view.typeOf(receiver.expression).isUnion() &&
      round.narrow(
        receiver.expression,
        (part) =>
          part ===
          partsIn(view.typeOf(receiver.expression)).find((one) => isLikeliest(round, receiver.expression, one)),
      )
    )
      return true;
    return round.castTo(call.callee, reflect(view, chosen));
  }
  if (
    // `super` cannot be cast, so its arguments have to give way.
    (round.tries(node, "call") < ARGUMENT_TRIES || call.callee.kind === ts.SyntaxKind.SuperKeyword) &&
    (typeEmptyArray(round, call) || mendArguments(round, call, able.flatMap(signaturesOf)))
  )
    return true;
  return admitFunctions(round, call, able.flatMap(signaturesOf)) || loosen(round, call);
}

/** A signature that we made up from one call takes any function, once other calls pass other kinds. */
function admitFunctions({ view, places }: Round, call: Call, [signature, ...others]: ts.Signature[]): boolean {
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

function isLikeliest(round: Round, node: ts.Expression, part: ts.Type): boolean {
  const { view } = round;
  const [first] = partsOf(round.likeliest(present(reflect(view, view.typeOf(node), true)), view.expected(node)));
  return first !== undefined && identity(first) === identity(reflect(view, part, true));
}

function unwrap({ view }: Round, node: Invocation): Call {
  const callee = node.expression;
  const access = inner(callee);
  const via = isAccess(access) && access === callee && ts.isCallExpression(node) ? accessName(access) : undefined;
  const given = node.arguments ?? [];
  if (
    (via !== "call" && via !== "apply") ||
    !isAccess(access) ||
    !partsIn(view.typeOf(access.expression)).some((part) => part.getCallSignatures().length)
  )
    return { node, callee, arguments: given };
  return { node, callee: access.expression, via, arguments: given.slice(1) };
}

function signatureOf({ view }: Round, { node, via }: Call): Signature {
  const signature = signatureFor(view, node, 0, via ? 1 : 0);
  return via === "apply"
    ? { ...signature, parameters: [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }] }
    : signature;
}

/** `new` on a plain function, or a plain call of a constructor. */
function addSignature(round: Round, call: Call, type: ts.Type): boolean {
  const { view, places } = round;
  const signature = signatureOf(round, call);
  const ours =
    type.getSymbol()?.flags === ts.SymbolFlags.Interface ||
    type.getSymbol()?.flags === ts.SymbolFlags.TypeLiteral ||
    places.shapeOf(type)?.form === "type"
      ? places.fieldsOf(type)
      : undefined;
  if (ours) {
    if (!ours.signatures?.some((one) => !one.construct === !signature.construct))
      ours.signatures = [...(ours.signatures ?? []), signature];
    return places.touch();
  }
  const named = signature.construct ? constructorFor(round, call.callee, signature.returns.type) : undefined;
  return round.castTo(call.callee, named ?? intersection(spell(view, call.callee), signature));
}

/** One named type for all that call `new` on a function which no class can merge with. */
function constructorFor({ view }: Round, callee: ts.Expression, made: Type): Type | undefined {
  const [draft, origin] = [view.draftOf(callee), view.origin(inner(callee))];
  const fn = origin && draft?.source.constant(origin);
  if (!draft || !fn || !ts.isFunctionDeclaration(fn) || !fn.name || made.kind !== "name") return undefined;
  const name = `${fn.name.text}Constructor`;
  const known = view.project.shape({ name, from: draft.path });
  if (known || !draft.source.isUnused(name) || view.library.isBuiltIn(name))
    return known?.constructs === keyOf(fn) ? nameFor(known) : undefined;
  const parameters = constructorParameters(draft, fn);
  const signatures: Signature[] = [
    { kind: "signature", construct: true, parameters, returns: { type: made } },
    { kind: "signature", self: draft.declared.receivers[keyOf(fn)], parameters, returns: { type: VOID } },
  ];
  const type = { ...fields([]), signatures };
  return nameFor(view.project.add({ name, owner: draft.path, form: "type", bases: [], type, constructs: keyOf(fn) }));
}

/** In `[].concat(x)`, the empty array holds `never`. */
function typeEmptyArray(round: Round, { node, callee, arguments: given }: Call): boolean {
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
function misfit({ view }: Round, call: Call, signature: ts.Signature): number {
  const { fewest, most } = arity(view.checker, signature);
  const wrong = call.arguments.slice(0, most).map((argument, at): number => {
    const wanted = signature.getTypeParameterAtPosition(at);
    const type = view.typeOf(argument);
    if (view.fits(type, wanted)) return 0;
    return isBare(type) ||
      partsIn(type).some((part) => view.fits(part, wanted) || (isFunction(part) && partsIn(wanted).some(isFunction)))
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

function mendArguments(round: Round, call: Call, candidates: ts.Signature[]): boolean {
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
  if (list?.getText() === "arguments" && !ours?.vague && !round.castOn(call.callee)?.to && /^[\w$.]+$/.test(name))
    return round.castTo(list, intersection(global("IArguments"), global("Parameters", word(`typeof ${name}`))));
  if (via === "apply" && !ours?.vague)
    return (
      call.arguments[0] !== undefined &&
      resolved?.parameters.length === 2 &&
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

/** The callee takes more than its type admits. One plain cast of it says so. */
export function loosen(round: Round, given: Call | Invocation): boolean {
  const { view } = round;
  const call = "kind" in given ? unwrap(round, given) : given;
  const wanted = signatureOf(round, call);
  const result = view.checker.getResolvedSignature(call.node)?.getReturnType();
  const returns = isUnused(call.node) ? VOID : best(result && reflect(view, result), wanted.returns.type);
  const [own] = view.typeOf(call.callee).getNonNullableType().getCallSignatures().slice(-1);
  const missing = (own?.parameters ?? []).slice(wanted.parameters.length).filter(() => !wanted.parameters.at(-1)?.rest);
  const parameters = wanted.parameters.map((parameter, at) => {
    const argument = call.arguments[at];
    const fits =
      own &&
      argument &&
      (at >= own.parameters.length || view.fits(view.typeOf(argument), own.getTypeParameterAtPosition(at)));
    const known = own?.parameters[at]?.name ?? "__";
    const isFree = !known.startsWith("__") && !wanted.parameters.some(({ name }) => name === known);
    const named = isFree && /^value\d*$/.test(parameter.name) ? { ...parameter, name: known } : parameter;
    return parameter.rest || (fits && round.tries(call.node, "loosen") === 0) ? named : { ...named, type: UNKNOWN };
  });
  parameters.push(
    ...missing
      .filter(() => round.tries(call.node, "loosen") > 0)
      .map(({ name }) => ({ name: `_${name}`, type: UNKNOWN, optional: true })),
  );
  return round.castTo(
    call.callee,
    { ...wanted, parameters, returns: slotOf(returns) },
    round.castOn(call.callee)?.forced,
  );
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
