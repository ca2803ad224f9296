/** Sends each of the compiler's errors to the mend for its kind. */
import ts from 'typescript';
import { keyOf } from '../source';
import { enclosingCallable, inner, invocationOf, isAccess, isAnyAssignment, isAssignment, isAsync, isCallable, isInvocation, isTarget, memberName, nodeAt, operatorOf, outer, required } from '../syntax';
import { NUMBER, STRING, UNDEFINED, UNKNOWN, arrayOf, best, fields, global, partsOf, present, recordOf, slotOf, union, word, type Signature } from '../types';
import { someFunction } from '../infer/blend';
import { mendAccess, mendElement, mendWrite } from './accesses';
import { mendCall } from './calls';
import { demand, demandOfName, demandOfUses, valueOf } from './demand';
import { fit, mendFlow } from './flows';
import { mendCast, mendInserted } from './inserted';
import { asValue, reflect } from './reflect';
import type { Round } from './round';
import { isAbsent, isFunction, partsIn } from './view';

type Mend = (round: Round, node: ts.Node) => boolean;

/** These say that something is `any`. Those are found by asking the checker, which also sees the silent ones. */
export const IMPLICIT_ANY = new Set([2683, 7005, 7006, 7008, 7010, 7011, 7018, 7019, 7022, 7023, 7024, 7031, 7032, 7033, 7034]);

const isNumeric = (type: ts.Type): boolean => (type.flags & (ts.TypeFlags.NumberLike | ts.TypeFlags.BigIntLike)) !== 0;
const isText = (type: ts.Type): boolean => (type.flags & ts.TypeFlags.StringLike) !== 0;
const isObject = (type: ts.Type): boolean => (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.NonPrimitive | ts.TypeFlags.Intersection)) !== 0;

/** An error about a member points at its name. */
function expressionAt(node: ts.Node): ts.Expression {
  return (ts.isPropertyAccessExpression(node.parent) && node.parent.name === node ? node.parent : node) as ts.Expression;
}

const onExpression = (mend: (round: Round, node: ts.Expression) => boolean): Mend => (round, node) => ts.isExpression(expressionAt(node)) && mend(round, expressionAt(node));

const MENDS: [codes: number[], mend: Mend][] = [
  [[2531, 2532, 2533, 2565, 2721, 2722, 2723, 18047, 18048, 18049], onExpression(mendAbsent)],
  [[2454], onExpression(mendUnassigned)],
  [[2571, 18046], onExpression((round, node) => round.narrow(node, () => false))],
  [[2339, 2536, 2537, 2538, 2551, 2576, 2493, 2862, 7015, 7017, 7052, 7053], mendMissing],
  [[2540, 2542, 2704, 2790, 2341, 2445], onExpression((round, node) => isAccess(inner(node)) && mendWrite(round, inner(node) as ts.PropertyAccessExpression))],
  [[2345, 2346, 2348, 2349, 2350, 2351, 2554, 2555, 2556, 2575, 2684, 2769, 2794, 2810, 6234, 7009], mendEnclosingCall],
  [[2322, 2353, 2375, 2379, 2412, 2559, 2560, 2561, 2696, 2719, 2739, 2740, 2741, 2820, 4104], mendAssignment],
  [[2356, 2362, 2363], onExpression((round, node) => round.narrow(node, isNumeric, () => NUMBER))],
  [[2365, 2447], mendOperands],
  [[2367, 2678, 2839], mendComparison],
  [[2358, 1345], onExpression((round, node) => round.places.widen(ts.isCallExpression(inner(node)) ? round.places.of(node) : undefined, UNKNOWN) || round.castTo(node, UNKNOWN))],
  [[2359], onExpression((round, node) => round.narrow(node, isFunction, () => ({ ...(someFunction() as Signature), construct: true })))],
  [[2361, 2407, 2638], onExpression((round, node) => round.narrow(node, isObject, () => word('object')))],
  [[2698, 2700], (round, node) => ts.isSpreadAssignment(node) && round.narrow(node.expression, isObject, () => recordOf(UNKNOWN))],
  [[2461, 2488, 2495, 2504, 2548, 2549], mendIterable],
  [[2360, 2464, 2469, 2731], (round, node) => round.narrow(ts.isComputedPropertyName(node) ? node.expression : expressionAt(node), isText, () => STRING)],
  [[2774, 2801], onExpression((round, node) => round.castTo(node, union(reflect(round.view, round.view.typeOf(node)), UNDEFINED)))],
  [[2304, 2552, 2580, 2581, 2582, 2584, 2591, 2592, 2593, 2867, 2868, 18004], declareFree],
  [[2564], (round, node) => markDefinite(round, node.parent)],
  [[2403], mendRedeclared],
  [[2416], mendOverride],
  [[2352], (round, node) => [ts.findAncestor(node, ts.isAsExpression)].some((cast) => cast && mendCast(round, cast))],
  [[1471, 1479, 2305, 2306, 2307, 2459, 2497, 2614, 2724, 2732, 7016], mendImport],
  [[2775, 2776], mendAssertion],
  [[2742, 2883, 4023, 4025, 4041, 4043, 4053, 4055, 4058, 4060, 4082, 4094, 4118, 5088, 7056, 2527], nameExport],
];
const BY_CODE = new Map(MENDS.flatMap(([codes, mend]) => codes.map((code) => [code, mend] as const)));

export function mendDiagnostic(round: Round, error: ts.Diagnostic): boolean {
  const { file, code } = error;
  if (!file) return false;
  const node = nodeAt(file, error);
  const mend = BY_CODE.get(code);
  const isOurs = round.view.isInserted(node) && code !== 2352;
  if (isOurs) return (mend === mendImport && mendImport(round, node)) || mendInserted(round, node, code);
  return mend?.(round, node) ?? false;
}

function mendAbsent(round: Round, node: ts.Expression): boolean {
  const parts = partsIn(round.view.typeOf(node));
  return parts.every(isAbsent) ? round.narrow(node, () => false) : round.assertPresent(node);
}

function mendUnassigned(round: Round, node: ts.Expression): boolean {
  const declaration = round.places.symbolOf(node)?.valueDeclaration;
  return (declaration !== undefined && markDefinite(round, declaration)) || round.assertPresent(node);
}

function markDefinite({ view, places }: Round, declaration: ts.Node): boolean {
  const isBare = (ts.isVariableDeclaration(declaration) || ts.isPropertyDeclaration(declaration)) && !declaration.initializer && declaration.type;
  const slot = isBare ? view.slotsAt(declaration.type as ts.Node)[0] : undefined;
  if (!slot || (declaration as ts.VariableDeclaration).exclamationToken) return false;
  slot.definite = true;
  return places.touch();
}

function mendMissing(round: Round, node: ts.Node): boolean {
  if (ts.isBindingElement(node.parent)) return mendElement(round, node.parent);
  const isPart = isAccess(node.parent) && node.parent.expression !== node;
  const whole = ts.isElementAccessExpression(node) && round.view.typeOf(node).flags & ts.TypeFlags.Any ? node : undefined;
  const access = whole ?? (isPart ? node.parent : ts.findAncestor(node, isAccess));
  return access !== undefined && isAccess(access) && mendAccess(round, access);
}

function mendEnclosingCall(round: Round, node: ts.Node): boolean {
  // A call that is an argument may be wrong itself, or only wrong for the call around it.
  const own = isInvocation(node) && mendsOwn(round, node) ? node : undefined;
  const call = own ?? invocationOf(expressionAt(node)) ?? ts.findAncestor(node.parent, isInvocation);
  return call !== undefined && mendCall(round, call);
}

/** Whether an error that spans a whole call is about that call. */
function mendsOwn({ view }: Round, call: ts.CallExpression | ts.NewExpression): boolean {
  const { parent } = outer(call);
  if (!isInvocation(parent) && !isAccess(parent)) return true;
  return ts.isNewExpression(call) && !view.typeOf(call.expression).getConstructSignatures().length;
}

function mendAssignment(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const { checker } = view;
  const at = expressionAt(node);
  const { parent } = ts.isExpression(at) ? outer(at) : at;
  const flow = (value: ts.Expression | undefined, target = value && checker.getContextualType(outer(value))): boolean => value !== undefined && target !== undefined && mendFlow(round, value, target);

  if (ts.isReturnStatement(node) || ts.isReturnStatement(parent)) {
    const value = (ts.isReturnStatement(node) ? node : (parent as ts.ReturnStatement)).expression;
    const fn = enclosingCallable(node);
    const declared = fn?.type && checker.getTypeFromTypeNode(fn.type);
    return value ? flow(value, declared && fn && isAsync(fn) ? checker.getAwaitedType(declared) : (declared ?? checker.getContextualType(value))) : places.widen(places.result(fn), UNDEFINED);
  }
  if (isAnyAssignment(parent) && parent.left === outer(at)) {
    const symbol = ts.isIdentifier(at) || (isAccess(at) && at === parent.left) ? places.symbolOf(at) : undefined;
    const target = checker.getContextualType(parent.right) ?? (symbol ? checker.getTypeOfSymbol(symbol) : view.typeOf(parent.left));
    if (/^(\|\||&&|\?\?)?=$/.test(operatorOf(parent))) return (!(target.flags & ts.TypeFlags.Never) && flow(parent.right, target)) || places.pin(symbol?.valueDeclaration) || loosenTarget(round, at, parent.right);
    return fit(round, view.typeOf(parent), view.typeOf(parent.left), places.of(at), 0) || loosenTarget(round, at, parent);
  }
  if (ts.isBinaryExpression(parent) && operatorOf(parent) === 'in') return parent.left === outer(at) ? round.narrow(at, isText, () => STRING) : round.narrow(at, isObject, () => word('object'));
  if (ts.isExpression(at) && isTarget(at)) return places.widen(places.of(at), best(view.expected(at), UNKNOWN));
  if (ts.isBindingElement(parent) && parent.initializer) return flow(parent.initializer, view.typeOf(parent.name));
  if ('name' in parent && parent.name === node) {
    if (ts.isObjectLiteralElement(parent) && ts.isObjectLiteralExpression(parent.parent)) return flowUp(round, parent.parent);
    const value = 'initializer' in parent ? (parent.initializer as ts.Expression | undefined) : undefined;
    return flow(value && ts.isJsxExpression(value) ? value.expression : value, ts.isVariableDeclaration(parent) && !parent.type ? view.typeOf(node) : undefined) || flow(value);
  }
  if (ts.isParameter(node) || ts.isVariableDeclaration(node)) return flow(node.initializer);
  return ts.isExpression(at) && flowUp(round, at);
}

/** The compiler points into a literal or a function, but the whole of it may be what needs the cast. */
function flowUp(round: Round, start: ts.Expression): boolean {
  for (let node: ts.Node = start; !ts.isStatement(node); node = node.parent) {
    const call = ts.isExpression(node) ? outer(node).parent : undefined;
    if (call && isInvocation(call)) return mendCall(round, call);
    const target = ts.isExpression(node) ? round.view.checker.getContextualType(outer(node)) : undefined;
    if (target && mendFlow(round, node as ts.Expression, target)) return true;
  }
  return false;
}

/** When nothing can make the value fit, the place that takes it is said to hold more. */
function loosenTarget(round: Round, target: ts.Expression, value: ts.Expression): boolean {
  const { view } = round;
  if (round.tries(target, 'target') < 1) return round.castTo(target, union(asValue(reflect(view, view.typeOf(target), true)), valueOf(view, value)));
  return round.castTo(target, UNKNOWN);
}

function mendOperands(round: Round, node: ts.Node): boolean {
  const { view } = round;
  const binary = ts.findAncestor(node, ts.isBinaryExpression);
  if (!binary) return false;
  const sides = [binary.left, binary.right];
  const kinds = sides.map((side) => (partsIn(view.typeOf(side)).every(isText) ? isText : partsIn(view.typeOf(side)).every(isNumeric) ? isNumeric : undefined));
  const wasText = sides.some((side) => partsOf(view.expected(side)).every((part) => part.kind === 'word' && part.text === 'string') && partsOf(view.expected(side)).length > 0);
  const able = kinds.includes(isNumeric) ? isNumeric : (kinds.find(Boolean) ?? (wasText ? isText : isNumeric));
  return sides.filter((_, at) => kinds[at] !== able).map((side) => round.narrow(side, able, () => (able === isText ? STRING : NUMBER))).includes(true);
}

/** The code expects a value that its type rules out, so the type is too narrow. */
function mendComparison(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const clause = ts.isCaseClause(node.parent) ? node.parent : undefined;
  const binary = ts.findAncestor(node, ts.isBinaryExpression);
  const sides = clause ? [clause.parent.parent.expression, clause.expression] : binary ? [binary.left, binary.right] : [];
  const isConstant = (side: ts.Expression): boolean => view.typeOf(side).isLiteral() || isAbsent(view.typeOf(side)) || /^(true|false|\w+\.prototype)$/.test(side.getText());
  const [variable, other] = sides.length && isConstant(sides[0]) && (!isConstant(sides[1]) || ts.isLiteralExpression(sides[0])) ? sides.toReversed() : sides;
  if (!variable) return false;
  const wanted = asValue(reflect(view, view.typeOf(other), true));
  const isPrimitive = partsIn(view.typeOf(other)).every((part) => !isObject(part));
  if (isPrimitive && round.tries(variable, 'comparison') === 0 && places.widen(places.of(variable), wanted)) return true;
  return round.castTo(variable, isPrimitive && !round.castOn(variable) ? union(asValue(reflect(view, view.typeOf(variable))), wanted) : UNKNOWN);
}

function mendIterable(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const isIterable = (type: ts.Type): boolean => view.checker.getApparentType(type).getProperties().some(({ name }) => name.startsWith('__@iterator'));
  if (ts.isArrayBindingPattern(node)) {
    const owner = node.parent;
    const needed = (): ReturnType<typeof arrayOf> => best(view.expected(owner), () => demandOfName(view, node));
    if (ts.isForOfStatement(owner.parent.parent)) return round.castTo(owner.parent.parent.expression, global('Iterable', needed()));
    if (ts.isVariableDeclaration(owner) && owner.initializer && !owner.type) return round.narrow(owner.initializer, isIterable, needed);
    return [places.ofDeclaration(owner)].some((slot) => slot && (places.set(slot, present(slot.type)) || places.set(slot, demandOfName(view, node))));
  }
  const value = ts.isSpreadElement(node) ? node.expression : isAssignment(node.parent) && node.parent.left === node ? node.parent.right : expressionAt(node);
  return round.narrow(value, isIterable, () => best(demand(view, value), arrayOf(UNKNOWN)));
}

function declareFree(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const draft = view.draftOf(node);
  const name = node.getText();
  if (!draft?.source.free.has(name) || Object.hasOwn(draft.declared.ambient, name)) return draft?.source.free.has(name) ?? false;
  const uses = view.freeUses(node.getSourceFile(), name);
  const type = best(() => union(...uses.map((use) => view.expected(use))), () => demandOfUses(view, uses));
  draft.declared.ambient[name] = { ...slotOf(type), open: true, optional: uses.some(isTarget) };
  return places.touch();
}

function mendRedeclared({ view, places }: Round, node: ts.Node): boolean {
  const declarations = view.checker.getSymbolAtLocation(node)?.declarations ?? [];
  const values = declarations.flatMap((one) => (ts.isVariableDeclaration(one) && one.initializer ? [valueOf(view, one.initializer)] : []));
  const slot = places.ofDeclaration(declarations[0]) ?? places.ofDeclaration(node.parent);
  const loopsOverKeys = declarations.some((one) => ts.isForInStatement(one.parent.parent));
  return slot !== undefined && (loopsOverKeys ? places.set(slot, STRING) : places.widen(slot, union(...values)) || places.touch(slot));
}

/** A method must be usable wherever the one that it overrides is. */
function mendOverride(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const owner = view.typeOf(node.parent.parent);
  const inherited = (owner.isClassOrInterface() ? (owner.getBaseTypes() ?? []) : []).map((base) => base.getProperty(node.getText())).find(Boolean);
  if (!inherited) return false;
  const [own, wanted] = [view.typeOf(node), view.checker.getTypeOfSymbol(inherited)];
  if (round.tries(node, 'override') < 3 && fit(round, own, wanted, places.ofSymbol(inherited), 0)) return true;
  const base = inherited.valueDeclaration;
  const [draft, origin] = [base && view.draftOf(base), base && view.origin(base)];
  const resultOf = (type: ts.Type): ts.Type => type.getCallSignatures()[0]?.getReturnType() ?? type;
  if (base && draft && origin && isCallable(base) && !base.type && !view.fits(resultOf(own), resultOf(wanted))) {
    draft.annotate(origin, { type: union(reflect(view, resultOf(wanted)), reflect(view, resultOf(own))), open: true });
    return places.touch();
  }
  // The base class is not ours to change, so this method takes on its types.
  const [signature] = wanted.getCallSignatures().slice(-1);
  const method = node.parent;
  if (!isCallable(method)) return [places.ofDeclaration(method)].some((slot) => slot && places.set(slot, reflect(view, wanted, true)));
  const adopted = method.parameters.map((parameter, at) => [places.ofDeclaration(parameter)].some((slot) => slot && signature && !parameter.dotDotDotToken && (at < signature.parameters.length ? places.set(slot, best(reflect(view, signature.getTypeParameterAtPosition(at), true), UNKNOWN)) : places.makeOptional(slot))));
  const ownOrigin = view.origin(method);
  if (adopted.includes(true) || !ownOrigin) return adopted.includes(true);
  view.draftOf(method)?.annotate(ownOrigin, { type: best(reflect(view, resultOf(wanted), true), UNKNOWN) });
  return round.tries(node, 'result') === 0 && places.touch();
}

/** An import that does not check goes back to a `require`, with its type stated. */
export function mendImport({ view, places }: Round, node: ts.Node): boolean {
  const draft = view.draftOf(node);
  const statement = ts.findAncestor(node, (above) => ts.isImportDeclaration(above) || ts.isImportEqualsDeclaration(above) || (ts.isAsExpression(above) && required(above.expression) !== undefined));
  const literal = statement && (ts.isImportDeclaration(statement) ? statement.moduleSpecifier : ts.isAsExpression(statement) ? (statement.expression as ts.CallExpression).arguments[0] : ((statement as ts.ImportEqualsDeclaration).moduleReference as ts.ExternalModuleReference).expression);
  const call = literal && view.origin(literal)?.parent;
  const form = call && draft?.declared.imports[keyOf(call)];
  if (!draft || !call || !form || form === 'untyped') return false;
  draft.declared.imports[keyOf(call)] = form === 'named' ? 'cast' : 'untyped';
  if (form !== 'named') draft.declared.assertions[keyOf(call)] = { to: slotOf(draft.expected(call)) };
  return places.touch();
}

/** An assertion function works only through names whose types are written out. */
function mendAssertion(round: Round, node: ts.Node): boolean {
  const { view } = round;
  const call = invocationOf(expressionAt(node));
  return call !== undefined && round.castTo(call.expression, { kind: 'signature', parameters: [{ name: 'args', rest: true, type: arrayOf(UNKNOWN) }], returns: { type: reflect(view, view.checker.getVoidType()) } });
}

/** An inferred type that a declaration file could not spell is written out in names that it can. */
function nameExport(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const declaration = ts.findAncestor(node, (above) => isCallable(above) || ts.isVariableDeclaration(above) || ts.isPropertyDeclaration(above) || ts.isExportAssignment(above));
  const [draft, origin] = [view.draftOf(node), declaration && view.origin(declaration)];
  if (declaration && ts.isExportAssignment(declaration)) {
    const value = inner(declaration.expression);
    const members = (ts.isObjectLiteralExpression(value) ? value.properties : []).map((property) => {
      const part = ts.isPropertyAssignment(property) ? property.initializer : ts.isShorthandPropertyAssignment(property) ? property.name : undefined;
      const type = part && ts.isIdentifier(part) ? word(`typeof ${part.text}`) : part && ts.isAsExpression(part) ? word(part.type.getText()) : reflect(view, view.typeOf(property));
      return { name: (property.name && memberName(property.name)) ?? '', type };
    });
    return round.castTo(value, members.length && members.every(({ name }) => name) ? fields(members) : reflect(view, view.typeOf(value), true));
  }
  if (!draft || !origin || !declaration || draft.annotation(origin)) return false;
  const type = isCallable(declaration) ? view.checker.getSignatureFromDeclaration(declaration)?.getReturnType() : view.typeOf(declaration);
  if (!type) return false;
  draft.annotate(origin, { type: type.flags & ts.TypeFlags.UniqueESSymbol ? word('unique symbol') : best(reflect(view, type, true), UNKNOWN) });
  return places.touch();
}
