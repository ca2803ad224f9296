/** Writes types as text in a file's own style, marking where each part went. */
import type { Project } from "../draft";
import type { Piece } from "../edits";
import type { Style } from "../source";
import { isIdentifierName } from "../syntax";
import {
  NOTHING,
  SYMBOL_INDEX,
  defined,
  filter,
  identity,
  isBlank,
  isNothing,
  isRecord,
  isWord,
  partsOf,
  present,
  withEmbedded,
  withMentions,
  word,
  type Fields,
  type Member,
  type Name,
  type Parameter,
  type Signature,
  type Slot,
  type Type,
} from "../types";

/** A slot is marked where its type starts; fields and a signature just inside their opening bracket. */
export type Mark = Slot | Fields | Signature;
export type Text = Piece<Mark>[];

export interface Naming {
  /** How this file writes a name, or the type to write in its place. */
  resolve(name: Name): string | Type;
  /** Whether the symbol in a `[key]` member is in scope. */
  knows(symbol: string): boolean;
}

export function joined(texts: Text[], separator: string): Text {
  return texts.flatMap((text, at) => (at ? [separator, ...text] : text));
}

export function mayBeAbsent(slot: Slot): boolean {
  return slot.optional === true || partsOf(slot.type).some((part) => isWord(part, "undefined"));
}

/** A parameter can be marked optional only if all after it are. */
export function optionalFrom(slots: (Slot | undefined)[]): number {
  return slots.findLastIndex((slot) => slot && !(slot as Parameter).rest && !mayBeAbsent(slot)) + 1;
}

export class Printer {
  constructor(
    private readonly style: Style,
    private readonly naming: Naming,
    private readonly project: Pick<Project, "gathering" | "kept">,
  ) {}

  /** `optional` leaves out `undefined`, which a `?` or a default value already says. */
  slot(slot: Slot, optional = false, tight = false): Text {
    const gathering = this.project.gathering && !this.project.kept.has(slot);
    const blank = slot.open && isBlank(slot.type) && (gathering || isNothing(present(slot.type)));
    const type = optional ? filter(slot.type, (part) => !isWord(part, "undefined")) : slot.type;
    if (blank) return [{ mark: slot }, gathering ? "any" : "unknown"];
    if (!tight || !this.isLoose(type)) return [{ mark: slot }, ...this.type(type)];
    return [{ mark: slot }, "(", ...this.type(type), ")"];
  }

  type(given: Type): Text {
    const type = this.resolved(given);
    switch (type.kind) {
      case "word":
        if (type.names) return withMentions(type, (name) => this.type(name));
        return [/^['"][^'"\\]*['"]$/.test(type.text) ? this.quoted(type.text.slice(1, -1)) : type.text];
      case "name":
        if (type.typeOf) return [`typeof ${this.naming.resolve(type) as string}`];
        return [this.naming.resolve(type) as string, ...(type.args?.length ? ["<", ...this.list(type.args), ">"] : [])];
      case "array":
        return [...this.slot(type.element, false, true), "[]"];
      case "tuple":
        return ["[", ...this.list(type.elements), "]"];
      case "signature":
        return [type.construct ? "new " : "", ...this.signature(type, " => ")];
      case "fields": {
        if (isRecord(type) && !type.spelled) return ["Record<string, ", ...this.slot(type.index), ">"];
        const lines = this.lines(type);
        return lines.length ? ["{", { mark: type }, " ", ...joined(lines, "; "), " }"] : ["object"];
      }
      default: {
        if (!type.parts.length) return ["unknown"];
        const needsBrackets = (part: Type): boolean =>
          this.isLoose(part) && (type.kind === "intersection" || /^(signature|word)$/.test(this.resolved(part).kind));
        const parts = type.parts.map((part) =>
          needsBrackets(part) ? ["(", ...this.type(part), ")"] : this.type(part),
        );
        return joined(parts, type.kind === "union" ? " | " : " & ");
      }
    }
  }

  list(slots: Slot[]): Text {
    return joined(
      slots.map((slot) => this.slot(slot)),
      ", ",
    );
  }

  generics(text: string | undefined, end = ">"): Text {
    const unmarked = (type: Type): Text => this.type(type).filter((piece) => typeof piece === "string");
    return text ? ["<", ...withEmbedded(text, unmarked), end] : [];
  }

  quoted(text: string): string {
    const { quote } = this.style;
    return (
      quote +
      JSON.stringify(text)
        .slice(1, -1)
        .replaceAll("'", quote === "'" ? "\\'" : "'") +
      quote
    );
  }

  parameters(parameters: Parameter[]): Text[] {
    const firstOptional = optionalFrom(parameters);
    return parameters.map((parameter, at) => {
      const optional = at >= firstOptional && !parameter.rest;
      const name =
        parameters.findIndex((other) => other.name === parameter.name) < at
          ? `${parameter.name}${at + 1}`
          : parameter.name;
      return [`${parameter.rest ? "..." : ""}${name}${optional ? "?" : ""}: `, ...this.slot(parameter, optional)];
    });
  }

  /** One text for each member, without its separator. In a real class, members are only declared. */
  lines(type: Fields, place: "literal" | "interface" | "class" = "literal"): Text[] {
    const inClass = place === "class";
    const calls = (type.signatures ?? [])
      .flatMap((call) => methodForms(call, false))
      .map((call) => [call.construct ? "new " : "", ...this.signature(call, ": ")]);
    const members = type.members.filter(
      (member) => !isSymbolKey(member) || this.naming.knows(member.name.slice(1, -1)),
    );
    const index = type.index ? [["[key: string]: ", ...this.slot(type.index)]] : [];
    return [
      ...calls,
      ...members
        .flatMap((member) =>
          member.method && !inClass && member.type.kind === "signature"
            ? methodForms(member.type, place === "interface").map((type) =>
                type === member.type ? member : { ...member, type },
              )
            : [member],
        )
        .map((member) => this.member(member, inClass)),
      ...index,
    ];
  }

  /** The lines of a declaration's body, each after a line break. */
  block(lines: Text[], indent: string): Text {
    const { newline, semicolon } = this.style;
    const indented = (piece: Piece<Mark>): Piece<Mark> =>
      typeof piece === "string" ? piece.replaceAll("\n", newline + indent) : piece;
    return lines.flatMap((line) => [newline, indent, ...line.map(indented), semicolon]);
  }

  /** Without `arrow`, the result is left out. */
  signature(type: Signature, arrow?: string): Text {
    const self = type.self ? [["this: ", ...this.slot(type.self)]] : [];
    const parameters = joined([...self, ...this.parameters(type.parameters)], ", ");
    return [
      ...this.generics(type.generics),
      "(",
      { mark: type },
      ...parameters,
      ")",
      ...(arrow ? [arrow, ...this.slot(type.returns)] : []),
    ];
  }

  private member(member: Member, inClass: boolean): Text {
    const { name, type } = member;
    const optional = mayBeAbsent(member);
    const key =
      isIdentifierName(name) || name === SYMBOL_INDEX || isSymbolKey(member) || /^(0|[1-9]\d*)$/.test(name)
        ? name
        : this.quoted(name);
    const modifiers = [
      inClass && "declare",
      member.static && "static",
      member.readonly && !member.method && "readonly",
    ];
    const head = `${member.doc ? `/** ${member.doc} */\n` : ""}${[...modifiers, key].filter(Boolean).join(" ")}${optional ? "?" : ""}`;
    if (member.inferred && inClass) return [head];
    if (member.method && type.kind === "signature" && !type.construct && !inClass && name !== "new")
      return [head, ...this.signature(type, ": ")];
    return [head, ": ", ...this.slot(member, optional)];
  }

  private resolved(type: Type): Type {
    const meaning = type.kind === "name" ? this.naming.resolve(type) : undefined;
    return meaning === undefined || typeof meaning === "string" ? type : this.resolved(meaning);
  }

  private isLoose(given: Type): boolean {
    const type = this.resolved(given);
    if (type.kind === "word") return type.loose ?? /^(keyof|readonly) | extends |=>/.test(type.text);
    return (
      type.kind === "signature" || ((type.kind === "union" || type.kind === "intersection") && type.parts.length > 1)
    );
  }
}

function isSymbolKey(member: Member): boolean {
  return /^\[[\w$.]+\]$/.test(member.name);
}

function usualForm(type: Type): Signature[] {
  if (type.kind !== "signature" || !type.usual) return [];
  const parameters = type.parameters.map((parameter, at) =>
    isNothing(type.usual?.[at] ?? NOTHING) ? parameter : { ...parameter, type: type.usual?.[at] ?? NOTHING },
  );
  // A callback that comes early has moved up from the last place, and nothing follows it.
  const [at, last] = [type.usual.findIndex((one) => !isNothing(one)), parameters.at(-1) as Parameter];
  const isShifted =
    at < parameters.length - 1 && !last.rest && identity(present(last.type)) === identity(type.usual[at]);
  const moved = { ...last, type: type.usual[at], optional: mayBeAbsent(parameters[at]) };
  return [{ ...type, parameters: isShifted ? [...parameters.slice(0, at), moved] : parameters }];
}

/** The signatures that a method shows to its callers. A type literal has no `this`. */
export function methodForms(type: Signature, hasThis: boolean): Signature[] {
  if (type.gives) return [{ ...type, returns: type.gives }, type];
  const { parameters, gets } = type;
  if (type.floats)
    return methodForms({ ...type, floats: undefined }, hasThis).flatMap((form) => [
      { ...form, parameters: form.parameters.slice(1) },
      form,
    ]);
  if (gets && parameters.at(-1)?.rest)
    return [{ ...type, parameters: parameters.slice(0, -1), returns: gets }, ...usualForm(type), type];
  if (!hasThis) return [...usualForm(type), type];
  const returns = { type: word("this") };
  if (!gets) return [...usualForm(type), type].map((form) => (type.chains ? { ...form, returns } : form));
  const [last] = parameters.slice(-1);
  const given = [...parameters.slice(0, -1), { ...last, optional: false, type: defined(last.type) }];
  return [
    { ...type, parameters: parameters.slice(0, -1), returns: gets },
    { ...type, parameters: given, returns },
  ];
}
