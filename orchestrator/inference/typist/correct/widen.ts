/** Follows a contradiction from its place to the written type that is at fault, and widens that one. */
import ts from "typescript";
import { widened } from "../infer/blend";
import type { Places } from "../mend/places";
import { reflect } from "../mend/reflect";
import type { Round } from "../mend/round";
import { partsIn, type View } from "../mend/view";
import { sortNamed, typeFor } from "../sorts";
import { inner, memberName } from "../syntax";
import { NOTHING, UNKNOWN, identity, partsOf, readable, type Slot, type Type } from "../types";
import { dropCalls } from "./prototypes";
import { makeOptionalInText, widenInText } from "./words";

export interface Fault {
  sort: string;
  path: string[];
}

/** Where a type is written; or the slot of a declaration whose type the compiler infers so far. */
type Spot = ts.TypeNode | Slot;

/** By the step that leads into one of the language's generic types: their names, and the position of the argument. */
const HOLDERS: Record<string, [RegExp, number] | undefined> = {
  "[]": [/^(Readonly)?Array$/, 0],
  "{}": [/^Record$/, 1],
  "<element>": [/^(Readonly)?Set$/, 0],
  "<key>": [/^(Readonly)?Map$/, 0],
  "<value>": [/^(Readonly)?Map$/, 1],
  "<result>": [/^Promise(Like)?$/, 0],
};

/** The first try widens the innermost type on the path. Each later one gives up the next type on the way out. */
export function widenAt(round: Round, node: ts.Node, { sort, path }: Fault, tries: number): boolean {
  const { view, places } = round;
  const start = startOf(round, node);
  const levels = [start.spots];
  let { types } = start;
  for (const step of path) {
    const parts = types.flatMap(partsIn);
    if (step.startsWith(".")) {
      const members = parts.flatMap((part) => view.checker.getApparentType(part).getProperty(step.slice(1)) ?? []);
      const declarations = members.flatMap(({ declarations = [] }) => declarations);
      levels.push(declarations.flatMap((declaration) => spotsOf(round, declaration)));
      // An object literal's own type can be changed only once it is written out, which the next round finds.
      if (!levels.at(-1)?.length && !tries && declarations.some((one) => places.pin(one))) return true;
      types = members.map((member) => view.checker.getTypeOfSymbol(member));
    } else if (step.startsWith("<")) {
      const [name, at] = HOLDERS[step] as [RegExp, number];
      const argumentsOf = (slot: Slot): Slot[] =>
        partsOf(slot.type).flatMap((part) => (part.kind === "name" && name.test(part.name) && part.args?.[at]) || []);
      const outside = levels.at(-1) as Spot[];
      levels.push(
        outside.flatMap((spot): Spot[] => ("kind" in spot ? contentsOf(view, spot, step) : argumentsOf(spot))),
      );
      const holders = parts.filter((part) => name.test(part.symbol?.name));
      types = holders.flatMap((part) => view.checker.getTypeArguments(part as ts.TypeReference)[at] ?? []);
    } else {
      const inside = (levels.at(-1) as Spot[]).flatMap((spot): Spot | Spot[] =>
        "kind" in spot ? contentsOf(view, spot, step) : (places.inside(spot) ?? []),
      );
      const indexes = step === "{}" ? parts.flatMap((part) => view.checker.getIndexInfosOfType(part)) : [];
      levels.push(inside.length ? inside : indexes.flatMap(({ declaration }) => declaration?.type ?? []));
      types = parts.flatMap((part) => (step === "{}" ? part.getStringIndexType() : part.getNumberIndexType()) ?? []);
    }
  }
  const seen = path.length || !ts.isExpression(node) ? NOTHING : view.expected(node);
  const wider = typeFor(sortNamed(sort), seen, view.project);
  const widenAll = (spots: Spot[], type: Type): boolean =>
    spots.filter((it) => widen(round, it, type, sort)).length > 0;
  if (widenAll(levels[path.length], wider)) return true;
  // Another place may have led to the same type in this round.
  if (!tries && levels[path.length].length) return false;
  return levels.toReversed().some((spots) => widenAll(spots, UNKNOWN));
}

/** For a member that no value had. */
export function allowAbsence(round: Round, declaration: ts.Node): void {
  const { view, places } = round;
  const name = ts.getNameOfDeclaration(declaration as ts.Declaration);
  const slot = places.ofSymbol(name && view.checker.getSymbolAtLocation(name));
  if (slot) places.makeOptional(Object.assign(slot, { settled: false, corrected: true }));
  else if (name && makeOptionalInText(view, name)) places.touch();
  // A cast only repeats what its place asks for.
  const cast = ts.findAncestor(declaration, ts.isAsExpression);
  const key = name && memberName(name as ts.PropertyName);
  const asked = cast && key ? view.checker.getContextualType(cast)?.getNonNullableType().getProperty(key) : undefined;
  const other = asked?.valueDeclaration;
  if (other && view.draftOf(other) && !ts.findAncestor(other, ts.isAsExpression)) allowAbsence(round, other);
}

function startOf(round: Round, node: ts.Node): { spots: Spot[]; types: ts.Type[] } {
  const { view, places } = round;
  const { checker } = view;
  const of = (type: ts.Type, declaration: ts.Node | undefined, slot?: Slot) => {
    const spots = declaration ? spotsOf(round, declaration) : [];
    return { types: [type], spots: spots.length || !slot ? spots : [slot] };
  };
  const ofValue = (value: ts.Expression) => {
    const symbol = places.symbolOf(inner(value));
    const type = symbol ? checker.getTypeOfSymbol(symbol) : view.typeOf(value);
    return of(type, symbol?.valueDeclaration, places.of(value));
  };
  if (ts.isTypeNode(node)) return { spots: [node], types: [checker.getTypeFromTypeNode(node)] };
  if (ts.isAsExpression(node)) return startOf(round, node.type);
  if (ts.isFunctionLike(node) && node.type) return startOf(round, node.type);
  if (ts.isCallExpression(node)) {
    const result = checker.getResolvedSignature(node)?.declaration?.type;
    return { spots: result && ts.isTypeNode(result) ? [result] : [], types: [view.typeOf(node)] };
  }
  if (ts.isBinaryExpression(node)) return ofValue(node.left);
  if (ts.isExportAssignment(node) && ts.isAsExpression(node.expression)) return startOf(round, node.expression);
  if (ts.isNonNullExpression(node)) return { ...ofValue(node.expression), types: [view.typeOf(node)] };
  if (ts.isExportAssignment(node)) return ofValue(node.expression);
  const declaration = ts.isIdentifier(node) ? node.parent : node;
  return of(view.typeOf(ts.getNameOfDeclaration(declaration as ts.Declaration) ?? node), declaration);
}

function spotsOf(round: Round, declaration: ts.Node): Spot[] {
  const { view, places } = round;
  if (!view.draftOf(declaration)) return [];
  if (ts.isBindingElement(declaration) && ts.isObjectBindingPattern(declaration.parent)) {
    const name = (declaration.propertyName ?? declaration.name).getText();
    const member = view.typeOf(declaration.parent).getNonNullableType().getProperty(name);
    const others = member?.declarations?.filter((one) => !ts.isBindingElement(one)) ?? [];
    return others.flatMap((one) => spotsOf(round, one));
  }
  const isMethod = ts.isFunctionLike(declaration) && !ts.isGetAccessor(declaration);
  const { type } = declaration as { type?: ts.TypeNode };
  if (type && !isMethod) return [type];
  const overloaded = ts.isParameter(declaration) ? typesInOverloads(view, declaration) : [];
  if (overloaded.length) return overloaded;
  const name = ts.getNameOfDeclaration(declaration as ts.Declaration);
  const slot = isMethod
    ? places.ofSymbol(name && view.checker.getSymbolAtLocation(name))
    : places.ofDeclaration(declaration);
  if (slot || !ts.isParameter(declaration) || !ts.isExpression(declaration.parent)) return slot ? [slot] : [];
  // Its type comes from a dependency's signature, or from the text of the project's own.
  const origin = view.origin(declaration);
  const own = origin && view.draftOf(declaration)?.annotate(origin, { type: reflect(view, view.typeOf(declaration)) });
  return own ? [own] : [];
}

/** A parameter of a function that is given to an overloaded member takes its type from all the overloads. */
function typesInOverloads(view: View, parameter: ts.ParameterDeclaration): ts.TypeNode[] {
  const { parent } = parameter;
  const expected = ts.isExpression(parent) ? view.checker.getContextualType(parent) : undefined;
  const signatures = expected?.getNonNullableType().getCallSignatures() ?? [];
  return (signatures.length > 1 ? signatures : []).flatMap(({ parameters }) => {
    const own = parameters[parent.parameters.indexOf(parameter)]?.valueDeclaration;
    return own && ts.isParameter(own) && !own.dotDotDotToken && view.draftOf(own) ? (own.type ?? []) : [];
  });
}

/** The types of the elements, entries or results, wherever a written type has them. */
function contentsOf(view: View, node: ts.TypeNode, step: string, within: ts.Node[] = []): ts.TypeNode[] {
  if (within.includes(node)) return [];
  const inside = (part: ts.TypeNode): ts.TypeNode[] => contentsOf(view, part, step, [...within, node]);
  if (ts.isUnionTypeNode(node) || ts.isIntersectionTypeNode(node)) return node.types.flatMap(inside);
  if (ts.isParenthesizedTypeNode(node) || ts.isTypeOperatorNode(node)) return inside(node.type);
  if (ts.isArrayTypeNode(node)) return step === "[]" ? [node.elementType] : [];
  if (ts.isTupleTypeNode(node)) return node.elements.filter((_, at) => step === `[${at}]`);
  if (!ts.isTypeReferenceNode(node)) return [];
  const [name, at] = HOLDERS[step] ?? (HOLDERS["[]"] as [RegExp, number]);
  if (name.test(node.typeName.getText())) return node.typeArguments?.slice(at, at + 1) ?? [];
  const symbol = view.checker.getSymbolAtLocation(node.typeName);
  const named = symbol && symbol.flags & ts.SymbolFlags.Alias ? view.checker.getAliasedSymbol(symbol) : symbol;
  const alias = named?.declarations?.find(ts.isTypeAliasDeclaration);
  return alias && view.draftOf(alias) ? inside(alias.type) : [];
}

function widen(round: Round, spot: Spot, type: Type, sort: string): boolean {
  const { view, places } = round;
  const slot = "kind" in spot ? slotAt(view, spot) : spot;
  if (!slot) return widenInText(view, spot as ts.TypeNode, type) && places.touch();
  if (sort === "object" && "kind" in spot) {
    // An earlier place in this round has taken its calls off.
    if (places.hasChanged(slot) && slot.type.kind === "word") return true;
    if (dropCalls(round, slot, spot)) return true;
  }
  slot.passed = (slot.passed ?? 0) | sortNamed(sort);
  return widenSlot(places, slot, type);
}

/** What was seen to go in outranks what the slot's readers need. */
export function widenSlot(places: Places, slot: Slot, type: Type): boolean {
  const wider = readable(widened(slot.type, type));
  if (identity(wider) === identity(slot.type)) return false;
  Object.assign(slot, {
    corrected: true,
    open: false,
    settled: false,
    needed: false,
    provisional: false,
    uses: undefined,
  });
  return places.set(slot, wider);
}

/** An array's slot and that of its elements start at the same position. */
function slotAt(view: View, node: ts.TypeNode): Slot | undefined {
  let depth = 0;
  for (let at = node.parent; at.getStart() === node.getStart(); at = at.parent) depth += Number(ts.isArrayTypeNode(at));
  return view.slotsAt(node)[depth];
}
