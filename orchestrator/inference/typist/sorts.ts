/** The sorts of value that `typeof` and `Array.isArray` tell apart, as sets. A type has to admit those that were seen. */
import ts from "typescript";
import type { Project } from "./draft";
import { someFunction } from "./infer/blend";
import { UNKNOWN, arrayOf, best, filter, isWord, union, word, type Type } from "./types";

/** One bit for each sort. */
export type Sorts = number;

const PRIMITIVES = ["string", "number", "boolean", "bigint", "symbol", "null", "undefined"];
const [FUNCTION, ARRAY, OBJECT] = [0, 1, 2].map((at) => 1 << (PRIMITIVES.length + at));
export const OBJECTS = FUNCTION | ARRAY | OBJECT;
export const ABSENT = primitive("null") | primitive("undefined");
export const EVERY_SORT = (OBJECT << 1) - 1;
export const PRESENT = EVERY_SORT & ~ABSENT;

function primitive(name: string): Sorts {
  return PRIMITIVES.includes(name) ? 1 << PRIMITIVES.indexOf(name) : 0;
}

/** By what `typeof` gives, or `null` or `array`. */
export function sortNamed(name: string): Sorts {
  return name === "function" ? FUNCTION : name === "array" ? ARRAY : primitive(name) || OBJECT;
}

function sum(all: Sorts[]): Sorts {
  return all.reduce((one, other) => one | other, 0);
}

export function sortsOfLabels(labels: readonly string[]): Sorts {
  return sum(
    labels.map((label) => {
      if (/^(function|class|callback) /.test(label)) return FUNCTION;
      if (/^array |RegExpMatchArray<$/.test(label)) return ARRAY;
      return label.includes(" ") ? OBJECT : primitive(label);
    }),
  );
}

/** A type that we cannot see into gets the benefit of the doubt. */
export function admittedBy(type: Type, project: Project, depth = 0): Sorts {
  switch (type.kind) {
    case "union":
      return type.parts.length ? sum(type.parts.map((part) => admittedBy(part, project, depth))) : EVERY_SORT;
    case "intersection":
      return type.parts.reduce((all, part) => all & admittedBy(part, project, depth), EVERY_SORT);
    case "array":
    case "tuple":
      return ARRAY;
    case "signature":
      return FUNCTION;
    case "fields": {
      const required = type.members.filter((member) => !member.optional);
      if (type.signatures?.length) return FUNCTION;
      if (!required.length) return PRESENT;
      return OBJECTS | (required.every(({ name }) => name in String.prototype) ? primitive("string") : 0);
    }
    case "name": {
      const shape = project.shape(type);
      if (type.typeOf) return FUNCTION;
      if (shape?.form === "type" && !shape.keyword && !shape.bases.length && depth < 5)
        return admittedBy(shape.type, project, depth + 1);
      if (shape) return shape.keyword === "type" ? EVERY_SORT : OBJECTS;
      return !type.from && /^(Error|RegExp|Date|Promise|Buffer|Map|Set|Uint8Array)$/.test(type.name)
        ? OBJECTS
        : PRESENT;
    }
    default: {
      const { text } = type;
      if (/^['"]/.test(text)) return primitive("string");
      if (/^-?\d+$/.test(text)) return primitive("number");
      if (/^(true|false)$/.test(text)) return primitive("boolean");
      return text === "never" ? 0 : text === "object" ? OBJECTS : primitive(text) || EVERY_SORT;
    }
  }
}

const admitted = new WeakMap<ts.Type, Sorts>();

/** The same for one of the compiler's types. */
export function admittedByCompiled(checker: ts.TypeChecker, type: ts.Type): Sorts {
  if (!admitted.has(type)) admitted.set(type, findAdmitted(checker, type));
  return admitted.get(type) as Sorts;
}

function findAdmitted(checker: ts.TypeChecker, type: ts.Type): Sorts {
  const F = ts.TypeFlags;
  if (type.isUnion()) return sum(type.types.map((part) => admittedByCompiled(checker, part)));
  if (type.flags & (F.Any | F.Unknown | F.Void | F.Instantiable)) return EVERY_SORT;
  const flags = [F.StringLike, F.NumberLike, F.BooleanLike, F.BigIntLike, F.ESSymbolLike, F.Null, F.Undefined];
  const at = flags.findIndex((flag) => type.flags & flag);
  if (at >= 0 || type.flags & F.Never) return at < 0 ? 0 : 1 << at;
  if (checker.isArrayType(type) || checker.isTupleType(type)) return ARRAY;
  if (type.getCallSignatures().length || type.getConstructSignatures().length) return FUNCTION;
  const plain = [checker.getStringType(), checker.getNumberType(), checker.getBooleanType()];
  return OBJECTS | sum(plain.map((one, place) => (checker.isTypeAssignableTo(one, type) ? 1 << place : 0)));
}

/** A type for each of these sorts: the part of `seen` that is of it, or else the widest. */
export function typeFor(sorts: Sorts, seen: Type, project: Project): Type {
  const widest = [...PRIMITIVES.map(word), someFunction(), arrayOf(UNKNOWN), word("object")];
  return union(
    ...widest.flatMap((fallback, at) => {
      if (!(sorts & (1 << at))) return [];
      const isOfSort = (part: Type): boolean =>
        !isWord(part, "unknown") &&
        (admittedBy(part, project) & (1 << at)) > 0 &&
        (1 << at === OBJECT || admittedBy(part, project) === 1 << at);
      return at < PRIMITIVES.length ? fallback : best(filter(seen, isOfSort), fallback);
    }),
  );
}
