// Turns the compiler's types into forms that a value can be tested against.

import ts from "typescript";
import type { Form, Member, ObjectForm } from "./protocol";

const F = ts.TypeFlags;
const DEEPEST = 6;
const ANYTHING = 0;
const TAGGED = /^(Date|RegExp|Map|Set|WeakMap|WeakSet|ArrayBuffer)$/;
const PRIMITIVES: [ts.TypeFlags, string][] = [
  [F.StringLike, "string"],
  [F.NumberLike, "number"],
  [F.BigIntLike, "bigint"],
  [F.BooleanLike, "boolean"],
  [F.ESSymbolLike, "symbol"],
  [F.Null, "null"],
  [F.Undefined, "undefined"],
];

export class Forms {
  readonly all: Form[] = [{ is: "anything" }];
  private readonly numbers = new Map<ts.Type, number>();

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly isOwn: (node: ts.Node) => boolean,
    private readonly placeOf: (member: ts.Symbol) => number | undefined,
  ) {}

  of(type: ts.Type, depth = 0): number {
    const known = this.numbers.get(type);
    // A generic type can make new ones without end.
    if (known !== undefined || depth > DEEPEST * 4) return known ?? ANYTHING;
    const number = this.all.push(this.all[ANYTHING]) - 1;
    this.numbers.set(type, number);
    this.all[number] = this.describe(type, depth + 1);
    return number;
  }

  /** The form of what a promise of this type gives, unless that may be anything. */
  promised(type: ts.Type): number | undefined {
    const parts = (type.isUnion() ? type.types : [type]).filter((part) => part.getProperty("then"));
    const [result] = parts.length === 1 ? this.argumentsOf(parts[0], /^Promise(Like)?$/) : [];
    const form = result && this.of(this.checker.getAwaitedType(result) ?? result);
    return form === undefined || this.isIdle(form) ? undefined : form;
  }

  isIdle(number: number): boolean {
    const form = this.all[number];
    return form.is === "anything" || (form.is === "union" && form.parts.some((part) => this.isIdle(part)));
  }

  /** Those of one of the language's own generic types. */
  private argumentsOf(type: ts.Type, name: RegExp): readonly ts.Type[] {
    const isIt = name.test(type.symbol?.name) && !type.symbol.declarations?.some(this.isOwn);
    const isReference = (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference;
    return isIt && isReference ? this.checker.getTypeArguments(type as ts.TypeReference) : [];
  }

  private describe(type: ts.Type, depth: number): Form {
    const { checker } = this;
    const of = (part: ts.Type): number => this.of(part, depth);
    // A function that is said to return `void` may return anything.
    if (type.flags & (F.Any | F.Unknown | F.Void)) return { is: "anything" };
    if (type.flags & F.Never) return { is: "union", parts: [] };
    if (type.isUnionOrIntersection())
      return { is: type.isUnion() ? "union" : "intersection", parts: type.types.map(of) };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { is: "literal", value: type.value };
    if (type.flags & F.BooleanLiteral) return { is: "literal", value: checker.typeToString(type) === "true" };
    const primitive = PRIMITIVES.find(([flags]) => type.flags & flags);
    if (primitive) return { is: "primitive", type: primitive[1] };
    if (type.flags & F.Instantiable) {
      const limit = checker.getBaseConstraintOfType(type);
      return limit && limit !== type ? { is: "union", parts: [of(limit)] } : { is: "anything" };
    }
    if (checker.isArrayType(type)) return { is: "array", element: of(type.getNumberIndexType() as ts.Type) };
    if (!checker.isTupleType(type)) return this.describeObject(type, depth);
    const { fixedLength } = (type as ts.TupleTypeReference).target;
    return {
      is: "tuple",
      elements: checker
        .getTypeArguments(type as ts.TypeReference)
        .slice(0, fixedLength)
        .map(of),
    };
  }

  private describeObject(type: ts.Type, depth: number): ObjectForm {
    const { checker } = this;
    const members = type.getProperties().flatMap((member): Member[] => {
      if (/^(__@|#|prototype$|__proto__$)/.test(member.name) || !member.declarations?.some(this.isOwn)) return [];
      return [
        { name: member.name, form: this.of(checker.getTypeOfSymbol(member), depth), place: this.placeOf(member) },
      ];
    });
    const primitives = {
      string: checker.getStringType(),
      number: checker.getNumberType(),
      boolean: checker.getBooleanType(),
    };
    // The compiler refuses a primitive for a type whose members are all optional, though it has all that is asked for.
    const isWeak =
      !(type.flags & F.NonPrimitive) && type.getProperties().every(({ flags }) => flags & ts.SymbolFlags.Optional);
    // Vue gives a component, which is a plain object, the type of a class.
    const signatures = type.getCallSignatures().length + type.getConstructSignatures().length;
    const callable = signatures > 0 && !type.getProperty("__isFragment");
    const [element] = this.argumentsOf(type, /^(Readonly)?Set$/);
    const [key, value = element] = this.argumentsOf(type, /^(Readonly)?Map$/);
    const index = type.getStringIndexType();
    const isBuiltIn = !type.symbol?.declarations?.some(this.isOwn);
    return {
      is: "object",
      primitives:
        isWeak && !callable
          ? [...Object.keys(primitives), "symbol", "bigint"]
          : Object.entries(primitives).flatMap(([name, one]) => (checker.isTypeAssignableTo(one, type) ? name : [])),
      callable,
      tag: isBuiltIn && TAGGED.test(type.symbol?.name) ? type.symbol.name : undefined,
      members,
      index: index && this.of(index, depth),
      key: key && this.of(key, depth),
      element: value && this.of(value, depth),
    };
  }
}
