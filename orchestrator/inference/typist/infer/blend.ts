/** Checks what JSDoc says against what was observed. JSDoc wins where it is precise, and is widened where it is wrong. */
import ts from "typescript";
import type { Project } from "../draft";
import type { Library } from "../library";
import { lineOf } from "../syntax";
import {
  NOTHING,
  UNKNOWN,
  contentOf,
  filter,
  identity,
  isBlank,
  isNothing,
  isNullish,
  isTypeParameter,
  isWord,
  partsOf,
  present,
  recordOf,
  slotsIn,
  union,
  word,
  type Name,
  type Type,
} from "../types";

export type Sort = "primitive" | "function" | "array" | "object" | "opaque";

export function sortOf(type: Type, project: Project): Sort {
  if (type.kind === "word")
    return /^(string|number|boolean|bigint|symbol|null|undefined|void|true|false|['"\d-].*)$/.test(type.text)
      ? "primitive"
      : "opaque";
  if (type.kind === "signature" || (type.kind === "fields" && type.signatures?.length && type.members.length < 3))
    return "function";
  if (type.kind === "array" || type.kind === "tuple") return "array";
  if (type.kind !== "name") return "object";
  if (type.typeOf) return "function";
  const shape = project.shape(type);
  if (
    shape?.keyword === "interface" &&
    shape.type.kind === "word" &&
    !/^[^{]*\{\s*(\/\*[^]*?\*\/\s*)?[(<]/.test(shape.type.text)
  )
    return "object";
  if (shape) return /^(fields|signature|array|tuple)$/.test(shape.type.kind) ? sortOf(shape.type, project) : "opaque";
  return type.from && project.visible.get(type.from)?.foreign
    ? "opaque"
    : /^(Readonly|Iterable|ArrayLike|Partial|Parameters|ReturnType)/.test(type.name)
      ? "opaque"
      : "object";
}

/** A function of which nothing is known: any function fits it, until calls show more. */
export function someFunction(): Type {
  return {
    kind: "signature",
    parameters: [{ name: "args", rest: true, type: { kind: "array", element: { type: word("never") } } }],
    returns: { type: UNKNOWN },
    vague: true,
  };
}

/** Whether JSDoc names a type, and leaves nothing of it to observations. */
export function isPrecise(documented: Type | undefined): boolean {
  const isOpen = (part: Type): boolean =>
    isWord(part, "*", "Object", "Function") || (part.kind === "name" && part.from === "");
  return documented !== undefined && !partsOf(documented).some(isOpen);
}

/** Beside `T[]`, a set holds `T` too. What one test put in it would tie the generic to that test. */
export function widened(type: Type, others: Type): Type {
  const held = contentOf(type)?.type;
  if (!held || !isTypeParameter(held)) return union(type, others);
  const holding = (part: Type): Type => {
    if (part.kind === "array") return { ...part, element: { type: held } };
    return part.kind === "name" && part.name === "Set" ? { ...part, args: [{ type: held }] } : part;
  };
  return union(type, ...partsOf(others).map(holding));
}

export class Blender {
  constructor(
    private readonly project: Project,
    private readonly library: Library,
    /** Whether a `@typedef` declares a name, which may have no shape yet. */
    private readonly isDefined: (name: Pick<Name, "name" | "from">) => boolean,
  ) {}

  /** JSDoc's type, with all that it leaves open filled in. */
  readonly settle = (documented: Type, seen: Type = NOTHING): Type => {
    const seenAs = (sort: Sort): Type => filter(seen, (part) => sortOf(part, this.project) === sort);
    const or = (type: Type, fallback: () => Type): Type => (isNothing(type) ? fallback() : type);
    const isPartlyKnown = partsOf(present(documented)).some(isPrecise);
    const parts = partsOf(documented).map((part): Type => {
      if (isWord(part, "*")) return or(seen, () => UNKNOWN);
      // An object of the project's that can be called has no members yet to show that.
      const own = filter(seen, (one) => one.kind === "name" && this.project.shape(one)?.node !== undefined);
      if (isWord(part, "Function"))
        return or(seenAs("function"), () => (part === documented ? or(own, someFunction) : someFunction()));
      if (isWord(part, "Object"))
        return isWord(seen, "unknown")
          ? seen
          : or(union(seenAs("object"), seenAs("array")), () =>
              partsOf(seen).every(isNullish) ? recordOf(NOTHING) : NOTHING,
            );
      const model = part.kind === "name" && !this.project.shape(part) ? this.modelNamed(part) : undefined;
      if (model) return model;
      if (part.kind === "name" && part.from === "")
        return or(
          filter(seen, (one) => sortOf(one, this.project) !== "primitive"),
          // Left out, it would make the rest of a union too narrow.
          () => or(this.guess(part.name), () => (isPartlyKnown ? word("object") : NOTHING)),
        );
      if (part.kind === "intersection") return { ...part, parts: part.parts.map((one) => this.settle(one)) };
      const content = contentOf(part);
      const seenContent = contentOf(filter(seen, (one) => one.kind === part.kind))?.type;
      for (const slot of part.kind === "fields"
        ? [...part.members, ...(part.index ? [part.index] : [])]
        : slotsIn(part)) {
        const isLost = partsOf(slot.type).some((one) => one.kind === "name" && one.from === "");
        // `*` inside a type means that anything is allowed there, whatever the tests happened to pass.
        slot.type = isWord(slot.type, "*")
          ? UNKNOWN
          : or(
              this.settle(slot.type, slot === content ? seenContent : undefined),
              () => (slot === content && seenContent) || NOTHING,
            );
        if (isLost && isBlank(slot.type)) slot.open = true;
      }
      return part;
    });
    return union(...parts);
  };

  /** `at` is where the JSDoc stands, if what it contradicts was really seen. */
  blend(documented: Type | undefined, seen: Type, at?: ts.Node): Type {
    if (!documented) return seen;
    const type = this.settle(documented, seen);
    if (isNothing(filter(type, (part) => !isNullish(part)))) return union(type, seen);
    if (isWord(seen, "unknown")) return type;
    const parts = partsOf(type);
    const sorts = parts.map((part) => sortOf(part, this.project));
    const isCovered = (part: Type): boolean => {
      const sort = sortOf(part, this.project);
      if (sorts.includes("opaque")) return !isNullish(part) || parts.some((one) => one.kind === "word");
      if (sort !== "primitive") return sorts.includes(sort);
      const literal = isWord(part, "string")
        ? /^['"]/
        : isWord(part, "number")
          ? /^[\d-]/
          : isWord(part, "boolean")
            ? /^(true|false)$/
            : /^$/;
      return parts.some((one) => one.kind === "word" && literal.test(one.text));
    };
    const others = filter(seen, (part) => !isCovered(part));
    const unlisted = partsOf(present(others)).filter((part) => !parts.some((one) => identity(one) === identity(part)));
    const agreed = partsOf(present(seen)).length - unlisted.length;
    const isPlain = (all: Type[]): boolean => all.every((part) => sortOf(part, this.project) === "primitive");
    if (at && unlisted.length && !agreed && (isPlain(unlisted) || isPlain(parts))) {
      const kinds = (all: Type[]): string =>
        [...new Set(all.map((part) => (part.kind === "word" ? part.text : sortOf(part, this.project))))].join(" or ");
      const what = ts.isParameter(at) ? `\`${at.name.getText()}\`` : "the result";
      this.project.suspect(
        at.getSourceFile().fileName,
        lineOf(at),
        `${what} is documented as ${kinds(partsOf(present(type)))}, but the tests saw only ${kinds(unlisted)}`,
      );
    }
    return widened(type, others);
  }

  /** JSDoc names a model by the variable that holds it, wherever that comes from. */
  private modelNamed({ name, from }: Name): Type | undefined {
    const isOurs = from === "" || (this.project.drafts.has(from ?? "") && !this.isDefined({ name, from }));
    const shape = isOurs && [...this.project.shapes.values()].find((one) => one.name === name && one.doc === "");
    return shape ? { kind: "name", name, from: shape.owner } : undefined;
  }

  /** A name that its file does not declare or import: the project's own type, or the platform's. */
  private guess(name: string): Type {
    const shape = [...this.project.shapes.values()].find((one) => one.name === name);
    return shape ? { kind: "name", name, from: shape.owner } : (this.library.instanceOf(name) ?? NOTHING);
  }
}
