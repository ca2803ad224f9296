/** Mends a call by its callee, where its arguments are not at fault or will not give way. */
import ts from "typescript";
import { nameFor } from "../draft";
import { checksNew } from "../infer/constructors";
import { keyOf } from "../source";
import {
  accessName,
  accumulatorOf,
  inner,
  isAccess,
  isCallable,
  isUnused,
  returnedValues,
  type Callable,
  type Invocation,
} from "../syntax";
import {
  STRING,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  fields,
  identity,
  intersection,
  partsOf,
  present,
  slotOf,
  union,
  type Signature,
  type Type,
} from "../types";
import { constructorParameters } from "../write/render";
import { admitFunctions, mendArguments, misfit, typeEmptyArray } from "./arguments";
import { takeDefault } from "./declarations";
import { signatureOf, unwrap, type Call } from "./invocation";
import { fit } from "./fit";
import { mendFlow } from "./flows";
import { withdraw } from "./tidy";
import { asValue, reflect, spell } from "./reflect";
import type { Round } from "./round";
import { isAny, isBare, isFunction, isObject, isText, partsIn } from "./view";

/** After this many rounds, the callee is cast to a type that takes these arguments. */
const ARGUMENT_TRIES = 5;

export function mendCall(round: Round, node: Invocation): boolean {
  const { view } = round;
  if (node.expression.kind === ts.SyntaxKind.ImportKeyword && node.arguments?.length)
    return round.narrow(node.arguments[0], isText, () => STRING);
  if (mendReduction(round, node)) return true;
  const call = unwrap(round, node);
  const type = view.typeOf(call.callee);
  // Its receiver lacks the method, which is an error of its own.
  if (isAny(type) && isAccess(call.callee) && round.tries(node, "receiver") === 0) return round.waits();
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
    (call.callee.kind === ts.SyntaxKind.SuperKeyword || !isHopeless(round, call, able.flatMap(signaturesOf))) &&
    (typeEmptyArray(round, call) || mendArguments(round, call, able.flatMap(signaturesOf)))
  )
    return true;
  return admitFunctions(round, call, able.flatMap(signaturesOf)) || loosen(round, call);
}

/** For a `reduce` that does not check, the compiler reports on an overload that ignores the type argument. */
function mendReduction(round: Round, node: Invocation): boolean {
  const { view, places } = round;
  const [fn] = node.arguments ?? [];
  const list =
    isAccess(node.expression) && /^reduce/.test(accessName(node.expression) ?? "")
      ? node.expression.expression
      : undefined;
  const element =
    list && node.arguments?.length === 1 && isCallable(fn) ? view.typeOf(list).getNumberIndexType() : undefined;
  // With no first value, the list's own type has to take in what the callback makes of its elements.
  if (
    list &&
    element &&
    !isObject(element) &&
    !isBare(element) &&
    returnedValues(fn as Callable).some((value) => ts.isObjectLiteralExpression(inner(value)))
  ) {
    const origin = view.origin(inner(list));
    const { assertions = {} } = view.draftOf(list)?.declared ?? {};
    if (origin && !assertions[keyOf(origin)]) assertions[keyOf(origin)] = { to: { type: arrayOf(UNKNOWN) } };
    return places.touch();
  }
  if (!node.typeArguments || !accumulatorOf(node) || !isCallable(fn) || round.tries(node, "reduce") > 1) return false;
  const [gathered, [slot]] = [view.typeOf(node.typeArguments[0]), view.slotsAt(node.typeArguments[0])];
  if (fn.parameters.map((one) => withdraw(view, one)).includes(true)) return places.touch();
  return returnedValues(fn)
    .filter((value) => !view.fits(view.typeOf(value), gathered))
    .map((value) => fit(round, view.typeOf(value), gathered, slot, 0) || mendFlow(round, value, gathered))
    .includes(true);
}

/** Whether no change to the arguments will help. Their casts then go, since the callee's will do. */
function isHopeless(round: Round, call: Call, signatures: ts.Signature[]): boolean {
  // Through `call`, the compiler sees only the last overload.
  const fitsEarlier = call.via === "call" && signatures.slice(0, -1).some((one) => !misfit(round, call, one));
  const isCast = call.arguments.some((one) => round.view.mendingCast(one)?.to);
  const isSpent = round.tries(call.node, "call") >= ARGUMENT_TRIES || (isCast && round.tries(call.node, "recast") > 1);
  if (ts.isOptionalChain(call.node) || !(fitsEarlier || isSpent)) return false;
  for (const argument of call.via === "apply" ? [] : call.arguments) round.view.uncast(argument);
  return !round.castOn(call.callee)?.to || round.tries(call.node, "hopeless") % 2 === 0;
}

function isLikeliest(round: Round, node: ts.Expression, part: ts.Type): boolean {
  const { view } = round;
  const [first] = partsOf(round.likeliest(present(reflect(view, view.typeOf(node), true)), view.expected(node)));
  return first !== undefined && identity(first) === identity(reflect(view, part, true));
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
  // A function of which nothing is known was only guessed to be a constructor.
  const declaration = type.getConstructSignatures()[0]?.declaration;
  const guessed = declaration && !ts.isJSDocSignature(declaration) ? view.signatureAt(declaration) : undefined;
  if (guessed?.vague) return Object.assign(guessed, signature, { vague: undefined }) && places.touch();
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
    {
      kind: "signature",
      self: draft.declared.receivers[keyOf(fn)],
      parameters,
      returns: { type: checksNew(fn) ? made : VOID },
    },
  ];
  const type = { ...fields([]), signatures };
  return nameFor(view.project.add({ name, owner: draft.path, form: "type", bases: [], type, constructs: keyOf(fn) }));
}

/** The callee takes more than its type admits. One plain cast of it says so, and `spared` then needs none of its own. */
export function loosen(round: Round, given: Call | Invocation, spared?: ts.Expression): boolean {
  const { view } = round;
  const call = "kind" in given ? unwrap(round, given) : given;
  const wanted = signatureOf(round, call);
  const method = inner(call.callee);
  if (isAccess(method) && inner(method.expression).getText() === "[]") view.uncast(method.expression);
  const result = view.checker.getResolvedSignature(call.node)?.getReturnType();
  const returns =
    isUnused(call.node) || call.via === "timer" ? VOID : best(result && reflect(view, result), wanted.returns.type);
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
    if (own && argument && inner(argument) === spared && at < own.parameters.length) {
      const types = [own.getTypeParameterAtPosition(at), view.typeOf(spared)];
      const isPlain = !partsIn(types[1]).some(isObject) && !types.some((type) => type.isTypeParameter());
      return {
        ...named,
        type: isPlain ? asValue(union(reflect(view, types[0], true), reflect(view, types[1]))) : UNKNOWN,
      };
    }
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
