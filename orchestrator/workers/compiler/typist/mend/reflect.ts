/** Turns one of the compiler's types into one of ours. Wherever it has `any`, ours is left open. */
import ts from 'typescript';
import { nameFor, type Shape } from '../draft';
import { someFunction } from '../infer/blend';
import { memberName } from '../syntax';
import { NOTHING, STRING, UNDEFINED, UNKNOWN, arrayOf, fields, filter, intersection, isWord, slotOf, union, word, type Member, type Name, type Parameter, type Signature, type Type } from '../types';
import { PACKAGE } from '../write/imports';
import { isAny, type View } from './view';

const DEEPEST = 4;
const MOST_MEMBERS = 40;
const MOST_LITERALS = 16;

/** With `exact`, `'a'` stays `'a'`; otherwise it becomes `string`. */
export function reflect(view: View, type: ts.Type, exact = false, depth = 0): Type {
  const { checker } = view;
  const inside = (part: ts.Type): Type => reflect(view, part, true, depth + 1);
  const { flags } = type;
  if (isAny(type) || flags & ts.TypeFlags.Never) return NOTHING;
  if (flags & ts.TypeFlags.Unknown) return UNKNOWN;
  const alias = type.aliasSymbol && nameOf(view, type.aliasSymbol);
  if (alias && alias.name !== 'Record') return withArguments(alias, type.aliasTypeArguments ?? [], parametersOf(view, type.aliasSymbol), inside);
  if (type.isUnion()) return union(...type.types.map((part) => reflect(view, part, exact && type.types.length <= MOST_LITERALS, depth)));
  if (type.isIntersection()) return intersection(...type.types.map((part) => reflect(view, part, exact, depth)).filter((part) => !isWord(part, 'object') || type.types.length < 2));
  if (flags & ts.TypeFlags.ESSymbolLike) return word('symbol');
  if (flags & (ts.TypeFlags.TemplateLiteral | ts.TypeFlags.StringMapping)) return STRING;
  if (flags & ts.TypeFlags.EnumLike) return word(flags & ts.TypeFlags.StringLike ? 'string' : 'number');
  if (flags & ts.TypeFlags.TypeParameter) return type.symbol.flags & ts.SymbolFlags.TypeParameter ? word(type.symbol.name) : reflect(view, checker.getApparentType(type), exact, depth);
  if (flags & ts.TypeFlags.Instantiable) return reflect(view, checker.getBaseConstraintOfType(type) ?? checker.getUnknownType(), exact, depth + 1);
  if (!(flags & ts.TypeFlags.Object)) return word(checker.typeToString(exact ? type : checker.getBaseTypeOfLiteralType(type)));
  if (depth > DEEPEST) return UNKNOWN;

  const args = (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference ? checker.getTypeArguments(type as ts.TypeReference) : [];
  if (checker.isTupleType(type)) {
    const { elementFlags } = (type as ts.TupleTypeReference).target;
    const elements = args.slice(0, elementFlags.length).map(inside);
    return elementFlags.every((flag) => flag & ts.ElementFlags.Required) ? { kind: 'tuple', elements: elements.map(slotOf) } : arrayOf(union(...elements));
  }
  if (checker.isArrayType(type) && type.symbol.name === 'Array') return arrayOf(reflect(view, args[0], exact, depth + 1));
  if (type.symbol?.name === 'Function') return someFunction();
  const isInstance = (type as ts.ObjectType).objectFlags & (ts.ObjectFlags.ClassOrInterface | ts.ObjectFlags.Reference);
  const name = isInstance ? nameOf(view, type.symbol) : undefined;
  if (name) return withArguments(name, args, (type as ts.TypeReference).target?.localTypeParameters ?? [], inside);
  const made = type.symbol?.flags & ts.SymbolFlags.Class ? nameOf(view, type.symbol) : undefined;
  if (made && !isInstance && (!made.from || made.from.startsWith(PACKAGE))) return { ...made, typeOf: true };
  const literal = type.symbol?.flags === ts.SymbolFlags.ObjectLiteral ? type.symbol.valueDeclaration : undefined;
  const seen = literal && ts.isObjectLiteralExpression(literal) && !literal.properties.some(ts.isSpreadAssignment) ? view.expected(literal) : undefined;
  return seen?.kind === 'name' ? seen : structure(view, type, depth);
}

/** Arguments at the end that only repeat their defaults are left out. */
function withArguments(name: Name, args: readonly ts.Type[], parameters: readonly ts.Type[], inside: (type: ts.Type) => Type): Name {
  const given = args.slice(0, parameters.length);
  const needed = given.findLastIndex((arg, at) => arg !== parameters[at].getDefault() || isAny(arg)) + 1;
  return needed ? { ...name, args: given.slice(0, needed).map((arg) => slotOf(inside(arg))) } : name;
}

function parametersOf(view: View, alias: ts.Symbol | undefined): ts.Type[] {
  return (alias?.declarations?.find(ts.isTypeAliasDeclaration)?.typeParameters ?? []).map((parameter) => view.typeOf(parameter));
}

function structure(view: View, type: ts.Type, depth: number): Type {
  const { checker } = view;
  const calls = type.getCallSignatures().map((signature) => reflectSignature(view, signature, depth));
  const constructs = type.getConstructSignatures().map((signature) => ({ ...reflectSignature(view, signature, depth), construct: true }));
  const properties = type.getProperties().filter(({ name }) => name !== 'prototype' && !name.startsWith('#'));
  const index = type.getStringIndexType() ?? type.getNumberIndexType();
  const signatures = [...calls, ...constructs];
  if (signatures.length && (!properties.length || depth > 0 || constructs.length)) return constructs[0] ?? calls.at(-1);
  if (properties.length > MOST_MEMBERS) return word('object');
  const members = properties.flatMap((property): Member[] => {
    const declared = property.valueDeclaration && ts.getNameOfDeclaration(property.valueDeclaration);
    const name = property.name.startsWith('__@') ? declared && memberName(declared as ts.PropertyName) : property.name;
    const optional = (property.flags & ts.SymbolFlags.Optional) !== 0;
    const memberType = reflect(view, checker.getTypeOfSymbol(property), false, depth + 1);
    return name ? [{ name, ...slotOf(optional ? filter(memberType, (part) => !isWord(part, 'undefined')) : memberType), optional }] : [];
  });
  if (!members.length && !index && !signatures.length) return word('object');
  return { ...fields(members), index: index && slotOf(reflect(view, index, false, depth + 1)), signatures };
}

export function reflectSignature(view: View, signature: ts.Signature, depth = 0): Signature {
  const { checker } = view;
  // Its own type parameters mean nothing once it is copied.
  const generics = (signature.typeParameters ?? []).map(({ symbol }) => symbol.name);
  const of = (type: ts.Type): Type => reflect(view, type, true, depth + 1);
  const parameters = signature.parameters.map((parameter, at): Parameter => {
    const declaration = parameter.valueDeclaration && ts.isParameter(parameter.valueDeclaration) ? parameter.valueDeclaration : undefined;
    const type = of(checker.getTypeOfSymbol(parameter));
    const name = parameter.name.startsWith('__') ? `argument${at + 1}` : parameter.name;
    if (declaration?.dotDotDotToken) return { name, rest: true, type: type.kind === 'array' || type.kind === 'tuple' ? type : arrayOf(UNKNOWN) };
    return { name, ...slotOf(type), optional: declaration !== undefined && checker.isOptionalParameter(declaration) };
  });
  return { kind: 'signature', parameters, returns: slotOf(of(signature.getReturnType())), generics: generics.join(', ') || undefined };
}

/** `void` belongs only in a function's result. */
export function asValue(type: Type): Type {
  return union(...(type.kind === 'union' ? type.parts : [type]).map((part) => (isWord(part, 'void') ? UNDEFINED : part)));
}

function nameOf(view: View, symbol: ts.Symbol): Name | undefined {
  const declaration = symbol.declarations?.find((node) => ts.isClassLike(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node));
  if (!declaration) return undefined;
  const source = view.compiler.sourceOf(declaration.getSourceFile().fileName);
  if (!source) return view.library.nameOf(symbol) ?? view.compiler.nameInProject(declaration, symbol.name);
  const name = ts.getNameOfDeclaration(declaration);
  const shape = name && view.slotsAt(name).find((slot): slot is Shape => 'owner' in slot);
  if (shape) return nameFor(shape);
  const visible = view.project.visible.get(source);
  const isNameable = view.project.drafts.has(source) || visible?.names.includes(symbol.name) || visible?.values.includes(symbol.name);
  return name && isNameable && ts.isSourceFile(declaration.parent) ? { kind: 'name', name: name.getText(), from: source } : undefined;
}
