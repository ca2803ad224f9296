/** Mends errors in the types and casts that we wrote ourselves. */
import ts from 'typescript';
import type { Shape } from '../draft';
import { keyOf } from '../source';
import { inner, isCallable, isInvocation, memberName, outer } from '../syntax';
import { NOTHING, UNDEFINED, UNKNOWN, VOID, best, filter, global, intersection, isVague, isWord, namesIn, partsOf, present, slotsIn, union, word, type Slot, type Type } from '../types';
import { loosen } from './calls';
import { fit } from './flows';
import { reflect } from './reflect';
import type { Round } from './round';
import { isAbsent, partsIn } from './view';

const LACKS_RETURN = [2355, 2366, 2847, 7030];
const NOT_A_PROMISE = [1055, 1064, 2705];
const WRONG_BASE = [2415, 2417, 2430];
const BREAKS_CONSTRAINT = 2344;
const OUTSIDE_INDEX = [2411, 2413];

export function mendInserted(round: Round, node: ts.Node, code: number): boolean {
  const { view, places } = round;
  const owner = ts.findAncestor(node, (above) => view.fieldsAt(above) !== undefined);
  const fields = owner && view.fieldsAt(owner);
  const slot = ts.findAncestor(node, (above) => ts.isTypeNode(above) && view.slotsAt(above).length > 0);
  const innermost = slot && view.slotsAt(slot).at(ts.isTypeReferenceNode(slot) || ts.isTypeQueryNode(slot) ? -1 : 0);
  const result = slot && isCallable(slot.parent) ? view.slotsAt(slot)[0] : undefined;

  if (result && LACKS_RETURN.includes(code)) return places.widen(places.result(slot?.parent as ts.FunctionDeclaration), code === 2355 ? VOID : UNDEFINED);
  if (result && NOT_A_PROMISE.includes(code)) return places.set(result, global('Promise', result.type));
  if (fields?.index && OUTSIDE_INDEX.includes(code)) return places.set(fields.index, UNKNOWN);
  if (code === BREAKS_CONSTRAINT && innermost && isVague(innermost.type) && slot.parent) return mendConstraint(round, slot);
  if (owner && WRONG_BASE.includes(code) && dropInherited(round, owner)) return true;

  const imported = ts.findAncestor(node, (above) => ts.isImportDeclaration(above) || ts.isImportEqualsDeclaration(above));
  if (imported) return forget(round, node, (name) => new RegExp(`\\b${name.split('.')[0]}\\b`).test(ts.findAncestor(node, ts.isImportSpecifier)?.getText() ?? imported.getText()));
  const member = ts.findAncestor(node, (above) => above.parent === owner && (ts.isTypeElement(above) || ts.isClassElement(above))) as ts.NamedDeclaration | undefined;
  if (innermost && (!member || slot.pos >= member.pos)) {
    const unknownName = ts.isTypeReferenceNode(node.parent) ? node.getText() : undefined;
    const rest = filter(innermost.type, (part) => !(part.kind === 'word' ? part.text === unknownName : part.kind === 'name' && part.name === unknownName));
    innermost.open = false;
    return places.set(innermost, partsOf(rest).length < partsOf(innermost.type).length && partsOf(present(rest)).length ? rest : UNKNOWN);
  }
  const name = member?.name && memberName(member.name as ts.PropertyName);
  if (fields && name !== undefined && fields.members.some((one) => one.name === name)) {
    fields.members = fields.members.filter((one) => one.name !== name);
    return places.touch();
  }
  const declaration = ts.findAncestor(node, (above) => ts.isInterfaceDeclaration(above) || ts.isTypeAliasDeclaration(above) || ts.isClassDeclaration(above)) as ts.DeclarationStatement | undefined;
  const shape = declaration?.name && view.slotsAt(declaration.name).find((one): one is Shape => 'owner' in one);
  if (shape?.bases.length) return shape.bases.splice(0).length > 0 && places.touch();
  if (shape?.form === 'type') return places.set(shape, UNKNOWN);
  const parameter = ts.findAncestor(node, ts.isParameter);
  return parameter?.type !== undefined && view.slotsAt(parameter.type).some((one) => places.set(one, parameter.dotDotDotToken ? { kind: 'array', element: { type: UNKNOWN } } : UNKNOWN));
}

/** `unknown` will not do as a type argument: its limit will, or else the whole type gives way. */
function mendConstraint(round: Round, argument: ts.Node): boolean {
  const { view, places } = round;
  const reference = argument.parent as ts.TypeReferenceNode;
  const named = ts.isTypeReferenceNode(reference) ? view.checker.getSymbolAtLocation(reference.typeName) : undefined;
  const generic = named && (named.flags & ts.SymbolFlags.Alias ? view.checker.getAliasedSymbol(named) : named).declarations?.find((node) => 'typeParameters' in node);
  const parameter = generic && ts.getEffectiveTypeParameterDeclarations(generic as ts.InterfaceDeclaration)[reference.typeArguments?.indexOf(argument as ts.TypeNode) ?? 0];
  const limit = parameter?.constraint && view.checker.getTypeFromTypeNode(parameter.constraint);
  const [slot] = view.slotsAt(argument);
  if (limit && round.tries(reference.typeName ?? reference, 'constraint') === 0 && !isVague(reflect(view, limit)) && places.set(slot, reflect(view, limit, true))) return true;
  const whole = ts.findAncestor(reference, (above) => view.slotsAt(above).length > 0 && above.getStart() < argument.getStart());
  return whole !== undefined && places.set(view.slotsAt(whole).at(-1) as Slot, UNKNOWN);
}

/** A member that contradicts the base type gives way to it. */
function dropInherited({ view, places }: Round, owner: ts.Node): boolean {
  const fields = view.fieldsAt(owner);
  const type = view.typeOf(owner);
  const bases = type.isClassOrInterface() ? (type.getBaseTypes() ?? []) : [];
  const clashes = (name: string): boolean =>
    bases.some((base) => {
      const [own, inherited] = [type.getProperty(name), base.getProperty(name)];
      if (!own || !inherited) return false;
      const isLooser = own.flags & ts.SymbolFlags.Optional && !(inherited.flags & ts.SymbolFlags.Optional);
      return isLooser || !view.fits(view.checker.getTypeOfSymbol(own), view.checker.getTypeOfSymbol(inherited));
    });
  if (!fields?.members.some(({ name }) => clashes(name))) return false;
  fields.members = fields.members.filter(({ name }) => !clashes(name));
  return places.touch();
}

/** A name that cannot be imported after all is `unknown` wherever the file mentions it. */
function forget({ view, places }: Round, at: ts.Node, isLost: (name: string) => boolean): boolean {
  const draft = view.draftOf(at);
  const lost = (type: Type): boolean => namesIn(type).some(({ name, from }) => from && from !== draft?.path && isLost(name));
  const clean = (slot: Slot): boolean => {
    if (!lost(slot.type)) return false;
    slotsIn(slot.type).forEach(clean);
    return !lost(slot.type) || places.set(slot, NOTHING);
  };
  for (const [key, type] of Object.entries(draft?.declared.expected ?? {})) if (lost(type)) delete draft?.declared.expected[key];
  return [...(draft?.slots() ?? []), ...view.project.shapesOf(draft?.path ?? '')].map(clean).includes(true);
}

/** The compiler refuses a cast between types that have too little in common. */
export function mendCast(round: Round, cast: ts.AsExpression): boolean {
  const { view, places } = round;
  const node = cast.expression;
  const known = round.castOn(node);
  const [source, target] = [view.typeOf(node), view.typeOf(cast)];
  const origin = view.origin(inner(node));
  const draft = view.draftOf(node);
  if (!known?.to || !origin || !draft) return false;
  const tries = round.tries(node, 'cast');
  const isDeclaration = draft.declared.assertions[keyOf(origin)] === known;
  if (tries === 0 && isDeclaration && fit(round, source, target, undefined, 0)) return true;

  // A method that only throws, or does nothing, stands for the ones that override it.
  const call = inner(node);
  const stub = ts.isCallExpression(call) && source.flags & ts.TypeFlags.Void ? view.checker.getResolvedSignature(call)?.declaration : undefined;
  const unwritten = stub && isCallable(stub) && !stub.type ? view.origin(stub) : undefined;
  if (stub && unwritten) {
    view.draftOf(stub)?.annotate(unwritten, { type: best(present(view.expected(call)), known.to.type), open: true });
    return draft.casts.delete(keyOf(origin)), places.touch();
  }

  // A variable that is set in a callback still counts as null here, unless its first value says otherwise.
  const declaration = ts.isIdentifier(inner(node)) && partsIn(source).every(isAbsent) ? places.symbolOf(inner(node))?.valueDeclaration : undefined;
  const first = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer && view.origin(declaration.initializer);
  const declared = first && places.ofDeclaration(declaration);
  if (first && declared && tries === 0) {
    draft.declared.assertions[keyOf(first)] = { to: { type: union(declared.type, known.to.type) } };
    delete draft.declared.annotations[keyOf(first.parent)];
    return draft.casts.delete(keyOf(origin)), places.touch();
  }

  // Adding to an object's type is an ordinary downcast.
  const isObject = (type: ts.Type): boolean => (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) !== 0;
  const objects = partsIn(source).filter(isObject);
  const clashes = objects.some((part) => part.getProperties().some(({ name }) => target.getProperty(name)) || (part.getCallSignatures().length && target.getCallSignatures().length));
  const adds = known.to.type.kind !== 'intersection' && objects.length === 1 && isObject(target) && !view.checker.isArrayLikeType(target) && (!clashes || isDeclaration);
  if (tries <= 1 && adds && !isWord(reflect(view, objects[0]), 'unknown')) return round.castTo(node, intersection(objects[0] === source && /^[\w$.]+$/.test(node.getText()) && reflect(view, source).kind !== 'name' ? word(`typeof ${node.getText()}`) : reflect(view, objects[0], true), known.to.type));

  // A variable that the code reuses for another type is declared with both.
  const slot = ts.isIdentifier(inner(node)) && !ts.isParameter(places.symbolOf(inner(node))?.valueDeclaration ?? node) ? undefined : places.of(node);
  if (tries === 0 && slot?.open && places.widen(slot, known.to.type)) return true;

  const { parent } = outer(node);
  const isArgument = isInvocation(parent) && parent.expression !== outer(node);
  if (isArgument && !round.castOn(parent.expression) && round.tries(parent, 'spared') === 0 && !ts.isOptionalChain(parent) && loosen(round, parent)) {
    return draft.casts.delete(keyOf(origin)) || true;
  }
  return round.castTo(node, known.to.type, true);
}
