/** Fills the slots that have no evidence with what the code puts in them: arguments, assignments and results. */
import ts from "typescript";
import { Compiler } from "../compiler";
import { Library } from "../library";
import { keyOf } from "../source";
import {
  inner,
  isAccess,
  isAssignment,
  isCallable,
  isFunctionValue,
  isInvocation,
  isLogical,
  operatorOf,
  walk,
  type Access,
} from "../syntax";
import { identity, isNothing, isVague, partsOf, present, slotOf, union, type Slot, type Type } from "../types";
import { holdsAny, mendAnys } from "./anys";
import { admitAsked, admitShifted } from "./asked";
import { valueOf } from "./demand";
import { admits } from "./fit";
import { reflect } from "./reflect";
import { Round } from "./round";
import { View, isAbsent, isAny, isBare, partsIn } from "./view";

/** A type that one call in this many passes is an exception, and is cast there. */
const RARE = 8;

export function gather(compiler: Compiler, library: Library): void {
  compiler.project.gathering = true;
  const round = new Round(new View(compiler, library), new Map(), false);
  fillTypeArguments(round);
  for (const file of round.view.files) {
    const parts = round.view.editedParts(file) ?? [file.tree];
    mendAnys(round, file.tree, [], false, parts);
    for (const part of parts) walk(part, (node) => gatherAt(round, node));
  }
  compiler.project.gathering = false;
}

function gatherAt(round: Round, node: ts.Node): void {
  if (ts.isParameter(node) && isCallable(node.parent)) admitAsked(round, node);
  if (isLogical(node) && operatorOf(node) !== "&&") adoptFallback(round, node);
  for (const value of valuesIn(node)) {
    adoptContext(round, value);
    annotateWrapped(round, value);
    if (ts.isCallExpression(value)) pinResult(round, value);
    offer(round, value);
  }
}

/** Fills the slots that are still blank, from a compilation in which mending has typed what goes into them. */
export function gatherRest(view: View): void {
  const round = new Round(view, new Map(), false);
  const values: [Slot, ts.Expression][] = [];
  view.walk((node) => {
    if (ts.isParameter(node) && isCallable(node.parent))
      for (const admit of [admitAsked, admitShifted]) admit(round, node);
    for (const value of valuesIn(node)) {
      const slot = round.places.targetOf(value);
      if (slot?.open && !slot.settled && isNothing(present(slot.type))) values.push([slot, value]);
    }
  });
  const unknown = new Set(
    values.filter(([, value]) => isBare(view.typeOf(value)) && !isAbsent(view.typeOf(value))).map(([slot]) => slot),
  );
  for (const [slot, value] of values) if (!unknown.has(slot)) put(round, slot, value);
}

/** In `options.read || readFile`, a setting of which nothing is known is like its default. */
function adoptFallback(round: Round, { left, right }: ts.BinaryExpression): void {
  if (/^(\{\}|\[\]|null|undefined|false)$/.test(right.getText())) return;
  for (const setting of settingsIn(left)) {
    const slot = round.places.of(setting);
    if (slot?.open && isNothing(present(slot.type))) put(round, slot, right);
  }
}

/** `a` and `b` in `a || b`, and `a.b` in `a && a.b`. */
function settingsIn(given: ts.Expression): ts.Expression[] {
  const node = inner(given);
  return isLogical(node) ? [...(operatorOf(node) === "&&" ? [] : [node.left]), node.right].flatMap(settingsIn) : [node];
}

/** A named function that is handed to a dependency takes what that dependency says it passes. */
function adoptContext({ view, places }: Round, value: ts.Expression): void {
  const origin = ts.isIdentifier(value) ? view.origin(value) : undefined;
  const original = origin && view.draftOf(value)?.source.constant(origin);
  const [fn] = original && isCallable(original) ? view.counterparts([original]) : [];
  const context = fn?.parameters.length ? view.checker.getContextualType(value)?.getNonNullableType() : undefined;
  const [wanted, ...others] = context?.getCallSignatures() ?? [];
  if (!fn || !wanted?.declaration || others.length || view.draftOf(wanted.declaration)) return;
  fn.parameters
    .filter(({ name }) => name.getText() !== "this")
    .forEach((parameter, at) => {
      const slot = parameter.type && places.ofDeclaration(parameter);
      const given = at < wanted.parameters.length ? wanted.getTypeParameterAtPosition(at) : undefined;
      const type = given && !holdsAny(view, given) ? reflect(view, given, true) : undefined;
      const isOurs = (part: Type): boolean => part.kind === "name" && view.project.shape(part) !== undefined;
      const isMadeUp =
        slot &&
        partsOf(slot.type).every(
          (part) =>
            part.kind === "fields" ||
            (part.kind === "name" &&
              view.project.shape(part)?.form === "type" &&
              view.project.shape(part)?.doc === undefined),
        );
      if (
        slot &&
        isMadeUp &&
        !view.isKept(parameter, slot) &&
        type?.kind === "name" &&
        !isOurs(type) &&
        !parameter.dotDotDotToken
      )
        places.set(slot, type);
    });
}

/** A wrapper takes any function, and so tells one that is written in place nothing of its parameters. */
function annotateWrapped({ view, places }: Round, value: ts.Expression): void {
  if (!isFunctionValue(value) || !value.parameters.length || view.isKept(value, undefined)) return;
  const [wanted] = view.checker.getContextualType(value)?.getNonNullableType().getCallSignatures() ?? [];
  if (!wanted?.parameters.length || !(wanted.getTypeParameterAtPosition(0).flags & ts.TypeFlags.Never)) return;
  for (const parameter of value.parameters.filter(({ type, dotDotDotToken }) => !type && !dotDotDotToken)) {
    const origin = view.origin(parameter);
    if (origin) places.touch(view.draftOf(parameter)?.annotate(origin, slotOf(view.expected(parameter))));
  }
}

/** A type parameter that only the result mentions is inferred from where that goes, and compilers differ on how. */
function pinResult({ view, places }: Round, call: ts.CallExpression): void {
  const declaration = call.arguments.length ? undefined : view.checker.getResolvedSignature(call)?.declaration;
  const [parameter] =
    declaration && view.draftOf(declaration) ? ts.getEffectiveTypeParameterDeclarations(declaration) : [];
  const [origin, draft, given] = [view.origin(call), view.draftOf(call), parameter?.default ?? parameter?.constraint];
  if (
    !origin ||
    !draft ||
    !given ||
    view.isKept(call, undefined) ||
    call.typeArguments ||
    !view.checker.getContextualType(call)?.isUnion()
  )
    return;
  draft.declared.typeArguments[keyOf(origin)] = [
    { type: reflect(view, view.checker.getTypeFromTypeNode(given), true) },
  ];
  places.touch();
}

function offer(round: Round, value: ts.Expression): void {
  const { view, places } = round;
  const slot = places.targetOf(value);
  const given = slot?.open ? view.typeOf(value) : undefined;
  if (!slot || !given || (isBare(given) && !isAbsent(given) && !(given.flags & ts.TypeFlags.Unknown))) return;
  const context = view.checker.getContextualType(value);
  if (!context || holdsAny(view, context) || !view.fits(given, context)) put(round, slot, value);
}

function put({ view, places }: Round, slot: Slot, value: ts.Expression): void {
  if (view.project.kept.has(slot)) return;
  const given = view.typeOf(value);
  const isAdmitted =
    !holdsAny(view, given) && partsIn(given).every((part) => isAbsent(part) || admits(view, slot, part));
  const type = isAdmitted ? valueOf(view, value) : undefined;
  if (type && !isVague(type)) places.widen(slot, type);
}

/** The values that a node puts somewhere. */
export function valuesIn(node: ts.Node): readonly ts.Expression[] {
  if (isInvocation(node)) return (node.arguments ?? []).filter((argument) => !ts.isSpreadElement(argument));
  if (isAssignment(node)) return [node.right];
  if (ts.isShorthandPropertyAssignment(node)) return [node.name];
  if (ts.isReturnStatement(node)) return node.expression ? [node.expression] : [];
  if (ts.isArrowFunction(node)) return ts.isBlock(node.body) ? [] : [node.body];
  if (ts.isJsxExpression(node)) return node.expression && ts.isJsxAttribute(node.parent) ? [node.expression] : [];
  const isInitialized = ts.isVariableDeclaration(node) ? node.type !== undefined : ts.isPropertyAssignment(node);
  return isInitialized ? [(node as ts.VariableDeclaration).initializer ?? []].flat() : [];
}

/** A dependency's generic class whose parameter defaults to `any` gets the type that its methods are given. */
function fillTypeArguments({ view, places }: Round): void {
  const made = new Map<ts.Symbol, ts.NewExpression[]>();
  const calls: ts.CallExpression[] = [];
  view.walk((node) => {
    if (ts.isCallExpression(node) && isAccess(node.expression) && node.arguments.length) calls.push(node);
    if (!ts.isNewExpression(node) || view.isKept(node, undefined) || node.typeArguments || !node.arguments) return;
    const type = view.typeOf(node) as ts.TypeReference;
    const [parameter, ...others] = type.target?.localTypeParameters ?? [];
    const isLoose =
      parameter && !others.length && isAny(view.checker.getTypeArguments(type)[0]) && !holdsAny(view, type);
    if (isLoose) made.set(type.symbol, [...(made.get(type.symbol) ?? []), node]);
  });
  for (const [symbol, nodes] of made) {
    const given = calls
      .filter((call) => view.typeOf((call.expression as Access).expression).symbol === symbol)
      .flatMap((call) => {
        const first = view.checker.getResolvedSignature(call)?.declaration?.parameters[0];
        return first && view.typeOf(first).isTypeParameter() ? partsOf(present(view.expected(call.arguments[0]))) : [];
      });
    const counts = given.map((part) => given.filter((other) => identity(other) === identity(part)).length);
    const common = given.filter((_, at) => counts[at] * RARE >= given.length);
    for (const node of common.length ? nodes : []) {
      const origin = view.origin(node);
      const typeArguments = view.draftOf(node)?.declared.typeArguments;
      if (origin && typeArguments) typeArguments[keyOf(origin)] = [{ type: view.project.simplify(union(...common)) }];
      places.touch();
    }
  }
}
