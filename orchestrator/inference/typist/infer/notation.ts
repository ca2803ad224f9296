/** Reads JSDoc's notation for types, with the names that one file has in scope. */
import { isBuiltin } from "node:module";
import ts from "typescript";
import { Compiler } from "../compiler";
import type { Draft } from "../draft";
import type { Library } from "../library";
import { classesOf } from "../modules";
import { isCallTo, memberName, walk } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  embedded,
  fields,
  intersection,
  isWord,
  mention,
  recordOf,
  partsOf,
  slotOf,
  slotsIn,
  union,
  word,
  type Member,
  type Name,
  type Parameter,
  type Signature,
  type Type,
} from "../types";
import { WHOLE_MODULE } from "../write/imports";
import { loadOf, localOf, mainOf } from "./loads";
import { ownerOf } from "./templates";

/** What JSDoc leaves open. Observations fill these in. */
export const SOME_OBJECT = word("Object");
export const SOME_FUNCTION = word("Function");
export const ANYTHING = word("*");

const PRIMITIVES: Record<string, string> = {
  string: "string",
  number: "number",
  boolean: "boolean",
  bool: "boolean",
  int: "number",
  integer: "number",
  float: "number",
  symbol: "symbol",
  bigint: "bigint",
  null: "null",
  undefined: "undefined",
  void: "void",
};

const OBJECT = word("object");
const LOST: Name = { kind: "name", name: "", from: "" };
/** The language's types that are worked out from their first argument, and say nothing without it. */
const DERIVED =
  /^(Partial|Required|Readonly|NonNullable|Pick|Omit|Exclude|Extract|Parameters|ReturnType|InstanceType)$/;

export type Definition = ts.JSDocTypedefTag | ts.JSDocCallbackTag;

export class Notation {
  readonly definitions = new Map<string, Definition>();
  /** By local name: the specifier, and the export unless it is the default. */
  readonly imported = new Map<string, [specifier: string, name?: string]>();
  /** Whether its author types nearly everything, and so means `object` as the compiler does. */
  isThorough = false;
  private readonly following = new Set<string>();

  constructor(
    private readonly draft: Draft,
    private readonly library: Library,
    private readonly compiler: Compiler,
    /** That of another file, by path. */
    private readonly other: (path: string) => Notation | undefined,
  ) {}

  /** What `@typedef {import('./other').Name} Name` or `@import` stands for. `inside` is the rest of a dotted name. */
  reexported(name: string, inside: string[] = []): Type | undefined {
    const tag = this.definitions.get(name);
    const type =
      tag?.typeExpression && ts.isJSDocTypeExpression(tag.typeExpression) ? tag.typeExpression.type : undefined;
    const [specifier, exported] =
      type && ts.isImportTypeNode(type) && !type.typeArguments && !type.isTypeOf
        ? [specifierIn(type), type.qualifier?.getText()]
        : (this.imported.get(name) ?? []);
    const path = [exported ?? [], inside].flat().join(".") || undefined;
    return specifier === undefined ? undefined : this.exportOf(specifier, path, tag ? "" : name);
  }

  /** A module's type, or with no name the class that the module is. A missing module leaves only a word to go by. */
  private exportOf(specifier: string, exported: string | undefined, local = ""): Type {
    const from = this.compiler.locate(specifier, this.draft);
    const other = this.other(from);
    const name = exported ?? (other && mainOf(other.draft.source));
    const isMissing =
      this.compiler.project.drafts.get(from)?.declared.described !== undefined ||
      (from.startsWith("package:") && !isBuiltin(specifier) && !this.isInstalled(specifier));
    if (isMissing && from.startsWith("package:") && name === undefined) return LOST;
    if (isMissing || (name === undefined && local)) return { kind: "name", name: name ?? local, from: "" };
    if (name === undefined) return word(`import(${JSON.stringify(specifier)})`);
    // Two files may each say that a type is the other's.
    if (!other || this.following.has(`${from} ${name}`)) return this.compiler.moved({ kind: "name", name, from });
    this.following.add(`${from} ${name}`);
    const passedOn =
      other.reexported(name) ??
      (other.definitions.has(name) ? undefined : other.ofValue(localOf(other.draft.source, name)));
    this.following.delete(`${from} ${name}`);
    const moved = this.compiler.moved({ kind: "name", name, from });
    const isDeclared = other.definitions.has(name) || other.draft.source.topLevel(name.split(".")[0]);
    if (!passedOn && !isDeclared && !this.compiler.project.shape(moved)) return { ...moved, from: "" };
    return passedOn && passedOn.kind !== "name"
      ? passedOn
      : this.compiler.moved(passedOn ?? { kind: "name", name, from });
  }

  private isClass(type: Type): boolean {
    const source = type.kind === "name" && !type.typeOf ? this.other(type.from ?? "")?.draft.source : undefined;
    return source !== undefined && classesOf(source).has((type as Name).name);
  }

  /** A package may also have its types from a `declare module` of the project's. */
  private isInstalled(specifier: string): boolean {
    return this.compiler.resolveIn(this.draft, specifier) !== undefined || this.library.isDeclared(specifier);
  }

  /** The instances of a class that the file declares or loads, or a type inside a module that it loads. */
  private ofValue(name: string): Type | undefined {
    const [head, ...rest] = name.split(".");
    const [declaration] = this.draft.source.topLevel(head)?.declarations ?? [];
    if (!declaration) return undefined;
    if (ts.isClassLike(declaration)) return rest.length ? undefined : { kind: "name", name, from: this.draft.path };
    // JavaScript's checker lets a constant stand for its own type, and an `@enum` for that of its members.
    const value = rest.length
      ? undefined
      : this.draft.source.constant(ts.getNameOfDeclaration(declaration) ?? declaration);
    if (value && (ts.isStringLiteral(value) || ts.isNumericLiteral(value))) return word(value.getText());
    if (value && isCallTo(value, "Symbol")) return { kind: "name", name, from: this.draft.path, typeOf: true };
    const listed = value && ts.getJSDocEnumTag(declaration)?.typeExpression;
    if (listed && !listed.getText().includes(head)) return this.read(listed);
    const [specifier, member] = loadOf(declaration) ?? [];
    const path = [member ?? [], rest].flat().join(".") || undefined;
    if (specifier === undefined) return undefined;
    const other = this.other(this.compiler.locate(specifier, this.draft));
    return path || other ? this.exportOf(specifier, path ?? (other && mainOf(other.draft.source)) ?? name) : undefined;
  }

  read(node: ts.Node | undefined): Type {
    const read = (part: ts.Node | undefined): Type => this.read(part);
    if (!node || isAny(node)) return ANYTHING;
    if (node.kind === ts.SyntaxKind.ObjectKeyword) return this.isThorough || isOperand(node) ? OBJECT : SOME_OBJECT;
    if (
      ts.isJSDocTypeExpression(node) ||
      ts.isParenthesizedTypeNode(node) ||
      ts.isJSDocNonNullableType(node) ||
      ts.isJSDocVariadicType(node)
    )
      return read(node.type);
    if (ts.isJSDocNullableType(node)) return union(read(node.type), word("null"));
    if (ts.isJSDocOptionalType(node)) return union(read(node.type), UNDEFINED);
    if (ts.isUnionTypeNode(node)) return union(...node.types.map(read));
    if (ts.isIntersectionTypeNode(node))
      return intersection(...node.types.filter((one) => one.getText() !== "{}").map(read));
    if (ts.isArrayTypeNode(node)) return arrayOf(read(node.elementType));
    if (ts.isTupleTypeNode(node) && node.elements.every(isPlainElement))
      return { kind: "tuple", elements: node.elements.map((one) => ({ type: read(one) })) };
    if (ts.isJSDocSignature(node)) return this.documented(node);
    if (ts.isFunctionLike(node)) return this.signature(node);
    if (ts.isJSDocTypeLiteral(node)) {
      const literal = fields((node.jsDocPropertyTags ?? []).map((tag) => this.property(tag)));
      return node.isArrayType ? arrayOf(literal) : literal;
    }
    if (ts.isTypeLiteralNode(node) && !node.members.length) return isOperand(node) ? OBJECT : SOME_OBJECT;
    if (ts.isTypeLiteralNode(node) && !node.members.some(({ name }) => name && ts.isComputedPropertyName(name))) {
      const index = node.members.find(ts.isIndexSignatureDeclaration);
      const members = node.members.flatMap((member): Member[] => {
        const name = member.name && memberName(member.name);
        const type = name && read(ts.isPropertySignature(member) ? member.type : member);
        return type ? [{ name, type, optional: !!member.questionToken, method: ts.isMethodSignature(member) }] : [];
      });
      const signatures = node.members
        .filter((member) => ts.isCallSignatureDeclaration(member) || ts.isConstructSignatureDeclaration(member))
        .map((member) => this.signature(member));
      return {
        ...fields(members),
        ...(index && { index: { type: read(index.type) }, spelled: true }),
        ...(signatures[0] && { signatures }),
      };
    }
    const named = this.reference(node);
    const args = named && (node as ts.NodeWithTypeArguments).typeArguments?.map(read);
    if (ts.isTypeReferenceNode(node)) return this.named(node.typeName, args);
    if (named && !ts.isTypeQueryNode(node)) return withArguments(named, args);
    return node.kind === ts.SyntaxKind.UnknownKeyword ? UNKNOWN : this.verbatim(node);
  }

  /** The type parameters that a comment's `@template` tags, or a function type, declare. */
  generics(parameters: readonly ts.TypeParameterDeclaration[], settle: Settle, needsDefaults = false): string {
    const texts = parameters.map((parameter, at) => {
      const written = ts.getEffectiveConstraintOfTypeParameter(parameter);
      const limit = written && asLimit(this.read(written), settle);
      const given = parameter.default && asLimit(this.read(parameter.default), settle);
      // A default may mention only the parameters before it.
      const words = written?.getText().split(/[^\w$]+/);
      const widest = parameters.slice(at).some(({ name }) => words?.includes(name.text)) ? word("never") : limit;
      const fallback = given ?? (needsDefaults || parameter.default ? (widest ?? UNKNOWN) : undefined);
      const bound = limit ? ` extends ${embedded(limit)}` : "";
      return parameter.name.text + bound + (fallback ? ` = ${embedded(fallback)}` : "");
    });
    return texts.join(", ");
  }

  /** What a name, an `import()` or a `typeof` refers to, without its arguments. */
  private reference(node: ts.Node): Type | undefined {
    if (ts.isTypeReferenceNode(node)) return this.named(node.typeName, undefined);
    const isQuery = ts.isTypeQueryNode(node) && !this.draft.source.topLevel(node.exprName.getText());
    const made = isQuery ? this.reexported(node.exprName.getText()) : undefined;
    if (made?.kind === "name") return { ...made, typeOf: true };
    if (!ts.isImportTypeNode(node)) return undefined;
    if (!node.isTypeOf) return this.exportOf(specifierIn(node), node.qualifier?.getText());
    const from = this.compiler.locate(specifierIn(node), this.draft);
    if (/^package:[./]/.test(from)) return LOST;
    return this.other(from) && !node.qualifier ? { kind: "name", name: WHOLE_MODULE, from } : undefined;
  }

  /** A type that we do not take apart, such as a conditional one. Only the names in it are looked up. */
  private verbatim(node: ts.Node): Type {
    const { text } = node.getSourceFile();
    const names: Name[] = [];
    const own = new Set<string>();
    walk(node, (part) => ts.isTypeParameterDeclaration(part) && own.add(part.name.text));
    let [written, done, isEmpty] = ["", node.getStart(), false];
    const visit = (part: ts.Node): void => {
      const type = own.has(part.getText()) ? undefined : this.reference(part);
      const isLost = isAny(part) || (type !== undefined && (isUndeclared(type) || isWord(type, "*")));
      const args = isLost ? undefined : (part as ts.NodeWithTypeArguments).typeArguments;
      const other = isLost
        ? ts.findAncestor(part, (above) => (above === node ? "quit" : ts.isParameter(above)))
          ? "never"
          : "unknown"
        : type === SOME_FUNCTION
          ? "((...args: never[]) => unknown)"
          : type?.kind === "name" && type.from
            ? mention(names.push(type) - 1)
            : undefined;
      isEmpty ||= isLost && isLookedInto(part);
      if (other === undefined) return part.forEachChild(visit);
      written += text.slice(done, part.getStart()) + other;
      done = args ? args.pos - 1 : part.end;
      args?.forEach(visit);
    };
    visit(node);
    const whole = (written + text.slice(done, node.end)).replace(/(\s\/\/.*)?\s*\n\s*\*\s*/g, " ");
    return isEmpty ? LOST : { ...word(whole), ...(names.length && { names }) };
  }

  private property(tag: ts.JSDocPropertyLikeTag): Member {
    const name = ts.isIdentifier(tag.name) ? tag.name.text : tag.name.right.text;
    const doc = ts.isJSDocPropertyTag(tag)
      ? ts.getTextOfJSDocComment(tag.comment)?.replace(/^-\s*/, "").replace(/\s+/g, " ").trim()
      : undefined;
    return { name, type: this.read(tag.typeExpression), optional: tag.isBracketed, doc };
  }

  /** That of a `@callback` or an `@overload`. */
  private documented(node: ts.JSDocSignature): Signature {
    const tags: readonly ts.JSDocTag[] = node.parameters;
    const self = tags.find(ts.isJSDocThisTag);
    const parameters = tags.filter(ts.isJSDocParameterTag).map((tag): Parameter => {
      const { name, type, optional } = this.property(tag);
      const isList = tag.typeExpression && ts.isJSDocVariadicType(tag.typeExpression.type);
      return isList ? { name, type: arrayOf(type), rest: true } : { name, type, optional };
    });
    const returns = { type: node.type ? this.read(node.type.typeExpression) : VOID };
    return { kind: "signature", parameters, returns, ...(self && { self: { type: this.read(self.typeExpression) } }) };
  }

  private signature(node: ts.SignatureDeclaration): Signature {
    const all = node.parameters.map((parameter, position): Parameter => {
      const name = parameter.name && ts.isIdentifier(parameter.name) ? parameter.name.text : `argument${position + 1}`;
      const isList = parameter.type !== undefined && ts.isJSDocVariadicType(parameter.type);
      const type = this.read(parameter.type);
      return {
        name,
        type: isList || (parameter.dotDotDotToken && (isUndeclared(type) || type === ANYTHING)) ? arrayOf(type) : type,
        optional: !!parameter.questionToken,
        rest: isList || !!parameter.dotDotDotToken,
      };
    });
    const self = ts.isJSDocFunctionType(node) ? undefined : all.find(({ name }) => name === "this");
    return {
      kind: "signature",
      parameters: all.filter(({ name }) => name !== "this" && name !== "new"),
      returns: { type: node.type ? this.read(node.type) : VOID },
      ...(self && { self: { type: self.type } }),
      generics: this.generics(node.typeParameters ?? [], closed) || undefined,
      construct: ts.isConstructorTypeNode(node) || ts.isConstructSignatureDeclaration(node),
    };
  }

  private named(node: ts.EntityName, args: Type[] | undefined): Type {
    const name = node.getText();
    const [head, ...rest] = name.split(".");
    const owner = ownerOf(name, node);
    // TypeScript gives a constructor no type parameters.
    if (owner && ts.isConstructorDeclaration(ts.isJSDoc(owner) ? owner.parent : owner)) return ANYTHING;
    if (name === "const" || owner) return word(name);
    const own: Type | undefined = this.definitions.has(name)
      ? { kind: "name", name, from: this.draft.path }
      : undefined;
    const declared = this.reexported(head, rest) ?? own ?? this.ofValue(name);
    if (declared) return withArguments(declared, args);
    const lower = name.toLowerCase();
    if (Object.hasOwn(PRIMITIVES, lower)) return word(PRIMITIVES[lower]);
    if (lower === "array") return arrayOf(args?.[0] ?? NOTHING);
    if (lower === "function" || name === "CallableFunction") return SOME_FUNCTION;
    if (name === "NewableFunction") return word("abstract new (...args: never[]) => unknown");
    if (lower === "mixed") return ANYTHING;
    if ((lower === "object" && args) || (name === "Record" && args && isText(args[0])))
      return recordOf(args.at(-1) ?? NOTHING);
    // JavaScript's checker takes a class that is a property of an export for its constructor.
    if (name === "InstanceType" && args && this.isClass(args[0])) return args[0];
    if (DERIVED.test(name) && args && isUndeclared(args[0])) return LOST;
    // Outside the language's own, a global is rarely meant: `Request` is more often the project's than fetch's.
    const global =
      lower !== "object" && (this.library.isBuiltIn(name) || /^(Buffer\w*|URL\w*|Abort\w+|HTML\w*Element)$/.test(name))
        ? this.library.globalType(name)
        : undefined;
    if (name.startsWith("NodeJS.")) return withArguments({ kind: "name", name }, args);
    return global ? withArguments(global, args ?? global.args?.map(() => NOTHING)) : { kind: "name", name, from: "" };
  }
}

type Settle = (type: Type) => Type;

function isAny(node: ts.Node): boolean {
  return node.kind === ts.SyntaxKind.AnyKeyword || ts.isJSDocAllType(node) || ts.isJSDocUnknownType(node);
}

function isUndeclared(type: Type): boolean {
  return type.kind === "name" && type.from === "";
}

/** Whether a key is `string`, or has to be taken for that. */
function isText(key: Type): boolean {
  return isWord(key, "string", "*") || isUndeclared(key);
}

function isPlainElement(node: ts.Node): boolean {
  return !ts.isNamedTupleMember(node) && !ts.isRestTypeNode(node) && !/^\.\.\.|\?$/.test(node.getText());
}

/** Whether a type is a part of another, or a limit, where no observation could say more than it does. */
function isOperand({ parent }: ts.Node): boolean {
  if (ts.isUnionTypeNode(parent)) return isOperand(parent);
  const isLimit = ts.isTypeParameterDeclaration(parent) || ts.isJSDocTemplateTag(parent.parent);
  const isArgument =
    ts.isTypeReferenceNode(parent) && !/^(Array|Promise|Object|Record)$/.test(parent.typeName.getText());
  return isLimit || isArgument || ts.isParameter(parent) || ts.isIntersectionTypeNode(parent);
}

/** Whether the type around this one is worked out from its members. */
function isLookedInto(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isTypeReferenceNode(parent)) return DERIVED.test(parent.typeName.getText()) && isLookedInto(parent);
  return ts.isIndexedAccessTypeNode(parent) || parent.getText().startsWith("keyof ");
}

/** Without what JSDoc leaves open, for a place that is never filled in. */
function closed(type: Type): Type {
  for (const slot of slotsIn(type)) slot.type = closed(slot.type);
  return partsOf(type).some((part) => isUndeclared(part) || isWord(part, "*", "Function", "Object")) ? UNKNOWN : type;
}

/** None if it allows everything. Every function has to fit `(...args: any[]) => any`. */
function asLimit(written: Type, settle: Settle): Type | undefined {
  for (const { type, rest } of written.kind === "signature" ? written.parameters : [])
    if (rest && type.kind === "array" && (isWord(type.element.type, "*") || isUndeclared(type.element.type)))
      type.element.type = word("never");
  const type = isUndeclared(written) && (written as Name).name === "Object" ? OBJECT : settle(written);
  return isWord(type, "unknown") || !partsOf(type).length ? undefined : type;
}

function withArguments(type: Type, args: Type[] | undefined): Type {
  return type.kind === "name" && args ? { ...type, args: args.map(slotOf) } : type;
}

function specifierIn(node: ts.ImportTypeNode): string {
  return node.argument.getText().slice(1, -1);
}
