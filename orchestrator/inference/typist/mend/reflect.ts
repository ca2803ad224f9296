/** Turns one of the compiler's types into one of ours. Wherever it has `any`, ours is left open. */
import ts from "typescript";
import { nameFor, type Shape } from "../draft";
import { someFunction } from "../infer/blend";
import { inner, isThis, memberName, outer } from "../syntax";
import {
  NOTHING,
  STRING,
  UNDEFINED,
  UNKNOWN,
  arrayOf,
  best,
  fields,
  filter,
  identity,
  intersection,
  isNothing,
  isWord,
  present,
  slotOf,
  union,
  word,
  type Member,
  type Name,
  type Parameter,
  type Signature,
  type Type,
} from "../types";
import { isAny, isBare, isFunction, isLooseFunction, type View } from "./view";

const DEEPEST = 3;
const LONGEST = 600;
const MOST_MEMBERS = 40;
const MOST_ARGUMENTS = 5;
const MOST_LITERALS = 16;
/** Types that mention each other would take for ever to spell out, so each answer gets this many steps. */
const MOST_STEPS = 300;

/** Printing a type is slow, and most have a keyword. */
const KEYWORDS: [ts.TypeFlags, string][] = [
  [ts.TypeFlags.String, "string"],
  [ts.TypeFlags.Number, "number"],
  [ts.TypeFlags.Boolean, "boolean"],
  [ts.TypeFlags.Undefined, "undefined"],
  [ts.TypeFlags.Null, "null"],
  [ts.TypeFlags.Void, "void"],
  [ts.TypeFlags.NonPrimitive, "object"],
];

let steps = 0;
let spelling: ((type: ts.Type) => Type | undefined) | undefined;

/** With `exact`, `'a'` stays `'a'`; otherwise it becomes `string`. `known` may spell any part of it otherwise. */
export function reflect(view: View, type: ts.Type, exact = false, known?: typeof spelling): Type {
  const around = [steps, spelling] as const;
  [steps, spelling] = [0, known];
  try {
    return visit(view, type, exact, 0);
  } finally {
    [steps, spelling] = around;
  }
}

function visit(view: View, type: ts.Type, exact: boolean, depth: number): Type {
  const { checker } = view;
  const inside = (part: ts.Type): Type => visit(view, part, true, depth + 1);
  const { flags } = type;
  const known = spelling?.(type);
  if (known) return known;
  if (isAny(type) || flags & ts.TypeFlags.Never) return NOTHING;
  if (flags & ts.TypeFlags.Unknown) return UNKNOWN;
  if (depth > DEEPEST * 2 || ++steps > MOST_STEPS * 2) return UNKNOWN;
  const alias = type.aliasSymbol && nameOf(view, type.aliasSymbol);
  if (alias && alias.name !== "Record") {
    const before = steps;
    const named = withArguments(alias, type.aliasTypeArguments ?? [], parametersOf(view, type.aliasSymbol), inside);
    // A library's computed types nest without end, and their result is shorter.
    if (identity(named).length <= LONGEST || flags & ts.TypeFlags.Instantiable) return named;
    steps = (before + steps) / 2;
  }
  const listed = flags & ts.TypeFlags.EnumLike && depth > 0 ? type.symbol.valueDeclaration : undefined;
  if (listed && view.draftOf(listed)) return word(pathOf(listed));
  // The compiler remembers the aliases that a union was made of.
  const { origin } = type as { origin?: ts.Type };
  if (type.isUnion())
    return union(
      ...(origin?.isUnion() ? origin : type).types.map((part) =>
        visit(view, part, exact && type.types.length <= MOST_LITERALS, depth),
      ),
    );
  if (type.isIntersection())
    return intersection(
      ...type.types
        .map((part) => visit(view, part, exact, depth))
        .filter((part) => !isWord(part, "object") || type.types.length < 2),
    );
  if (flags & ts.TypeFlags.ESSymbolLike) return word("symbol");
  if (flags & (ts.TypeFlags.TemplateLiteral | ts.TypeFlags.StringMapping)) return STRING;
  if (flags & ts.TypeFlags.EnumLike) return word(flags & ts.TypeFlags.StringLike ? "string" : "number");
  if (flags & ts.TypeFlags.TypeParameter)
    return isOwnParameter(view, type)
      ? word(type.symbol.name)
      : visit(view, type.getDefault() ?? type.getConstraint() ?? checker.getAnyType(), exact, depth + 1);
  if (flags & ts.TypeFlags.Instantiable)
    return visit(view, checker.getBaseConstraintOfType(type) ?? checker.getUnknownType(), exact, depth + 1);
  if (!(flags & ts.TypeFlags.Object)) {
    const plain = exact ? type : checker.getBaseTypeOfLiteralType(type);
    return word(KEYWORDS.find(([flag]) => plain.flags & flag)?.[1] ?? checker.typeToString(plain));
  }

  // What is left of `unknown` once it is known to be there is no `object`, and tells nothing.
  if (type === checker.getUnknownType().getNonNullableType()) return NOTHING;
  const args =
    (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference
      ? checker.getTypeArguments(type as ts.TypeReference)
      : [];
  if (checker.isTupleType(type)) {
    const { elementFlags } = (type as ts.TupleTypeReference).target;
    const elements = args.slice(0, elementFlags.length).map(inside);
    return elementFlags.every((flag) => flag & ts.ElementFlags.Required)
      ? { kind: "tuple", elements: elements.map(slotOf) }
      : arrayOf(union(...elements));
  }
  if (
    /^(Concat)?Array$/.test(type.symbol?.name) &&
    args.length &&
    !view.draftOf(type.symbol.declarations?.[0] as ts.Node)
  )
    return arrayOf(visit(view, args[0], exact, depth + 1));
  if (isLooseFunction(type)) return someFunction();
  const isInstance = (type as ts.ObjectType).objectFlags & (ts.ObjectFlags.ClassOrInterface | ts.ObjectFlags.Reference);
  const name = isInstance ? nameOf(view, type.symbol) : undefined;
  if (name)
    return withArguments(name, args, (type as ts.TypeReference).target?.localTypeParameters ?? [], inside, exact);
  const made = type.symbol?.flags & ts.SymbolFlags.Class ? nameOf(view, type.symbol) : undefined;
  if (made && !isInstance) return { ...made, typeOf: true };
  const literal = type.symbol?.flags === ts.SymbolFlags.ObjectLiteral ? type.symbol.valueDeclaration : undefined;
  const seen =
    literal && ts.isObjectLiteralExpression(literal) && !literal.properties.some(ts.isSpreadAssignment)
      ? view.expected(literal)
      : undefined;
  if (seen?.kind === "name") return seen;
  // What has no name here is spelled out, but only as far as a reader would follow.
  const spelled = depth > DEEPEST || steps > MOST_STEPS ? UNKNOWN : structure(view, type, depth);
  if (steps <= MOST_STEPS && identity(spelled).length <= LONGEST) return spelled;
  return spelled.kind === "signature"
    ? ({ ...someFunction(), construct: spelled.construct } as Signature)
    : word("object");
}

/** Arguments at the end that only repeat their defaults are left out. */
function withArguments(
  name: Name,
  args: readonly ts.Type[],
  parameters: readonly ts.Type[],
  inside: (type: ts.Type) => Type,
  isExact = true,
): Name {
  const given = args.slice(0, parameters.length);
  const isDefault = (arg: ts.Type, at: number): boolean => {
    const fallback = parameters[at].getDefault();
    // No reader cares what an iterator returns or is sent, or which memory a buffer lies in.
    if (
      !name.from &&
      /^(TReturn|TNext|TArrayBuffer)$/.test(parameters[at].symbol.name) &&
      (isAny(arg) || isBare(arg) || (!isExact && /^ArrayBuffer/.test(arg.symbol?.name)))
    )
      return fallback !== undefined;
    // Of many parameters, the last are worked out from the first.
    const written = parameters[at].symbol.declarations?.find(ts.isTypeParameterDeclaration)?.default;
    if (parameters.length > MOST_ARGUMENTS && written && ts.isTypeReferenceNode(written) && written.typeArguments)
      return parameters.slice(0, at).some(({ symbol }) => written.getText().includes(symbol.name)) || arg === fallback;
    return fallback !== undefined && !isAny(fallback) && (arg === fallback || arg === parameters[at] || isAny(arg));
  };
  const needed = given.findLastIndex((arg, at) => !isDefault(arg, at)) + 1;
  const slots = given.slice(0, needed).map((arg, at) => {
    const limit = parameters[at].getConstraint();
    return slotOf(best(inside(arg), () => (limit && !isAny(limit) && limit !== arg ? inside(limit) : undefined)));
  });
  return needed ? { ...name, args: slots } : name;
}

function parametersOf(view: View, alias: ts.Symbol | undefined): ts.Type[] {
  return (alias?.declarations?.find(ts.isTypeAliasDeclaration)?.typeParameters ?? []).map((parameter) =>
    view.typeOf(parameter),
  );
}

/** A type parameter of the project's own code. A dependency's would be out of scope wherever we wrote it. */
function isOwnParameter(view: View, type: ts.Type): boolean {
  return (
    (type.symbol.flags & ts.SymbolFlags.TypeParameter) !== 0 &&
    (type.symbol.declarations ?? []).some((node) => view.draftOf(node))
  );
}

function structure(view: View, type: ts.Type, depth: number): Type {
  const { checker } = view;
  const calls = type.getCallSignatures().map((signature) => signatureAt(view, signature, depth));
  const constructs = type
    .getConstructSignatures()
    .map((signature) => ({ ...signatureAt(view, signature, depth), construct: true }));
  const properties = type
    .getProperties()
    .filter(({ name }) => (name !== "prototype" || !isFunction(type)) && !name.startsWith("#"));
  const index = type.getStringIndexType() ?? type.getNumberIndexType();
  const signatures = [...calls, ...constructs];
  if (signatures.length && (!properties.length || depth > 0 || constructs.length)) return constructs[0] ?? calls.at(-1);
  if (properties.length > MOST_MEMBERS) return word("object");
  // A library's bookkeeping, as knex keeps of a selection, describes no value.
  const isInternal = ({ name, valueDeclaration: node }: ts.Symbol): boolean =>
    name.startsWith("_") && node?.getSourceFile().fileName.includes("/node_modules/") === true;
  if (properties.length > 2 && properties.every(isInternal)) return NOTHING;
  const members = properties.flatMap((property): Member[] => {
    const declared = property.valueDeclaration && ts.getNameOfDeclaration(property.valueDeclaration);
    const name = property.name.startsWith("__@") ? declared && memberName(declared as ts.PropertyName) : property.name;
    const optional = (property.flags & ts.SymbolFlags.Optional) !== 0;
    const memberType = visit(view, checker.getTypeOfSymbol(property), false, depth + 1);
    return name
      ? [
          {
            name,
            ...slotOf(optional ? filter(memberType, (part) => !isWord(part, "undefined")) : memberType),
            optional,
          },
        ]
      : [];
  });
  if (!members.length && !index && !signatures.length) return word("object");
  return { ...fields(members), index: index && slotOf(visit(view, index, false, depth + 1)), signatures };
}

export function reflectSignature(view: View, signature: ts.Signature): Signature {
  steps = 0;
  return signatureAt(view, signature, 0);
}

function signatureAt(view: View, signature: ts.Signature, depth: number): Signature {
  const { checker } = view;
  const generics = (signature.typeParameters ?? [])
    .filter((parameter) => isOwnParameter(view, parameter))
    .map(({ symbol }) => symbol.name);
  const of = (type: ts.Type): Type => visit(view, type, true, depth + 1);
  const parameters = signature.parameters.map((parameter, at): Parameter => {
    const declaration =
      parameter.valueDeclaration && ts.isParameter(parameter.valueDeclaration) ? parameter.valueDeclaration : undefined;
    const type = of(checker.getTypeOfSymbol(parameter));
    const name = parameter.name.startsWith("__") ? `argument${at + 1}` : parameter.name;
    if (declaration?.dotDotDotToken)
      return { name, rest: true, type: type.kind === "array" || type.kind === "tuple" ? type : arrayOf(UNKNOWN) };
    return { name, ...slotOf(type), optional: declaration !== undefined && checker.isOptionalParameter(declaration) };
  });
  const returns = of(signature.getReturnType());
  return {
    kind: "signature",
    parameters,
    returns: isNothing(returns) ? slotOf(returns) : { type: returns },
    generics: generics.join(", ") || undefined,
  };
}

/** An expression's type without null and undefined, as `typeof name` if it has no shorter spelling. */
export function spell(view: View, node: ts.Expression): Type {
  const value = inner(node);
  const type = view.typeOf(outer(node));
  const reflected = present(reflect(view, type, true));
  if (view.typeOf(value) !== type || type.isUnion()) return reflected;
  if (isThis(value) && type.isTypeParameter()) return word("this");
  const name = value.getText();
  const isAnonymous =
    reflected.kind === "signature" ||
    isWord(reflected, "object") ||
    (reflected.kind === "fields" && (reflected.members.length > 2 || Boolean(reflected.signatures?.length)));
  return isAnonymous && !isBare(type) && /^[\w$]+(\.[\w$]+)*$/.test(name) ? word(`typeof ${name}`) : reflected;
}

/** `void` belongs only in a function's result. */
export function asValue(type: Type): Type {
  return union(
    ...(type.kind === "union" ? type.parts : [type]).map((part) => (isWord(part, "void") ? UNDEFINED : part)),
  );
}

function nameOf(view: View, symbol: ts.Symbol): Name | undefined {
  const declaration = symbol.declarations?.find(
    (node) => ts.isClassLike(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node),
  );
  if (!declaration) return undefined;
  const source = view.compiler.sourceOf(declaration.getSourceFile().fileName);
  if (!source) return view.library.nameOf(symbol) ?? view.compiler.nameInProject(declaration, symbol.name);
  const name = ts.getNameOfDeclaration(declaration);
  const shape = name && view.slotsAt(name).find((slot): slot is Shape => "owner" in slot);
  if (shape) return nameFor(shape);
  const visible = view.project.visible.get(source);
  const isNameable =
    view.project.drafts.has(source) ||
    visible?.names.includes(symbol.name) ||
    visible?.values.includes(symbol.name) ||
    visible?.main === symbol.name;
  return name && isNameable && (ts.isSourceFile(declaration.parent) || ts.isExportAssignment(declaration.parent))
    ? { kind: "name", name: name.getText(), from: source }
    : undefined;
}

/** An enum or its member, as the file that has it in a namespace writes it. */
function pathOf(node: ts.Node): string {
  const above = ts.isSourceFile(node.parent) ? "" : pathOf(node.parent);
  const name = ts.isModuleBlock(node) ? "" : ts.getNameOfDeclaration(node as ts.Declaration)?.getText();
  return [above, name].filter(Boolean).join(".");
}
