/** Finds the type that a file's JSDoc gives each declaration, and the tags that this makes redundant. */
import ts from "typescript";
import { Compiler } from "../compiler";
import type { Draft, Project } from "../draft";
import type { Library } from "../library";
import { outer, jsDocsOf, walk, type Callable } from "../syntax";
import { UNDEFINED, arrayOf, copy, isWord, union, type Signature, type Slot, type Type } from "../types";
import { isPrecise } from "./blend";
import { cutsFor, type Cut } from "./comments";
import { mayBeTypedByContext } from "./forms";
import { Notation, type Definition } from "./notation";
import { templatesOf } from "./templates";

const LONGEST_INLINE = 3;
/** The share of parameters that a thoroughly documented file gives precise types. */
const THOROUGH = 0.7;

export class JsDoc {
  private readonly comments: ts.JSDoc[];
  private readonly notation: Notation;
  private readonly shaped = new Map<ts.Node, Type>();
  private readonly lifted = new Set<ts.JSDocTag>();

  constructor(
    private readonly draft: Draft,
    library: Library,
    compiler: Compiler,
    /** What the project's own declaration file says, which outranks JSDoc. */
    private readonly promised: Map<ts.Node, Type>,
    /** The JSDoc of the other files, by path. */
    others: Map<string, JsDoc>,
  ) {
    this.notation = new Notation(draft, library, compiler, (path) => others.get(path)?.notation);
    const comments = new Set<ts.JSDoc>();
    const { tree } = draft.source;
    walk(tree, (node) => jsDocsOf(node, tree).forEach((one) => comments.add(one)));
    this.comments = [...comments];
    for (const tag of this.comments.flatMap((comment) => comment.tags ?? [])) {
      if ((ts.isJSDocTypedefTag(tag) || ts.isJSDocCallbackTag(tag)) && tag.name && tag.typeExpression)
        this.notation.definitions.set(tag.name.text, tag);
      if (!ts.isJSDocImportTag(tag) || !tag.importClause) continue;
      const { name: main, namedBindings: bindings } = tag.importClause;
      const specifier = (tag.moduleSpecifier as ts.StringLiteral).text;
      if (main) this.notation.imported.set(main.text, [specifier]);
      for (const { name, propertyName } of bindings && ts.isNamedImports(bindings) ? bindings.elements : [])
        this.notation.imported.set(name.text, [specifier, (propertyName ?? name).text]);
      if (bindings && ts.isNamespaceImport(bindings)) this.notation.imported.set(bindings.name.text, [specifier]);
      this.lifted.add(tag);
    }
  }

  /** Whether it types so much of the file that the compiler knows the rest better than any guess does. */
  findThorough(): boolean {
    const parameters = [...this.draft.source.nodes.values()]
      .filter(ts.isParameter)
      .filter(({ parent }) => !mayBeTypedByContext(parent as Callable));
    const typed = parameters.filter((node) => {
      const type = ts.getJSDocType(node);
      return type && isPrecise(this.notation.read(type));
    });
    return (this.notation.isThorough = typed.length > 0 && typed.length >= parameters.length * THOROUGH);
  }

  defines(name: string): boolean {
    return this.notation.definitions.has(name);
  }

  get definedNames(): string[] {
    return [...this.notation.definitions.keys()];
  }

  /** Turns each `@typedef` and `@callback` into a shape, except those that only import a type. */
  define(project: Project, settle: (type: Type) => Type): void {
    for (const [name, tag] of this.notation.definitions) {
      const comment = tag.parent as ts.JSDoc;
      this.lifted.add(tag);
      if (this.notation.reexported(name) || project.shape({ name, from: this.draft.path })?.keyword) continue;
      const isAlone = comment.tags?.every((other) => other === tag || ts.isJSDocTemplateTag(other)) ?? false;
      const prose = [isAlone ? comment.comment : undefined, tag.comment]
        .map(ts.getTextOfJSDocComment)
        .filter(Boolean)
        .join("\n");
      const doc = docOf(prose);
      const isTopLevel =
        comment.parent.parent === this.draft.source.tree &&
        /(^|\n)\uFEFF?$/.test(this.draft.source.text.slice(0, comment.pos));
      const generics = this.templates(comment.tags?.filter(ts.isJSDocTemplateTag) ?? [], settle, true);
      const type = settle(this.notation.read(tag.typeExpression as ts.Node));
      project.add({
        name,
        owner: this.draft.path,
        form: "type",
        bases: [],
        type,
        doc,
        generics,
        shared: true,
        position: isTopLevel ? comment.pos : undefined,
      });
    }
  }

  /** A parameter with many `@param name.member` tags is too long to spell out, so it gets a shape. */
  shapeParameters(declare: (type: Type, node: ts.ParameterDeclaration) => Type): void {
    for (const node of [...this.draft.source.nodes.values()].filter(ts.isParameter)) {
      const [tag] = ts.getJSDocParameterTags(node);
      const type = tag?.typeExpression && this.notation.read(tag.typeExpression);
      const isGeneric = ts.findAncestor(node, (above) => ts.getJSDocTags(above).some(ts.isJSDocTemplateTag));
      if (type?.kind === "fields" && type.members.length > LONGEST_INLINE && !isGeneric && !this.promised.has(node))
        this.shaped.set(node, declare(type, node));
    }
  }

  parameter(node: ts.ParameterDeclaration): Type | undefined {
    const [tag] = ts.getJSDocParameterTags(node);
    const promised = this.promised.get(node);
    if (tag?.typeExpression) this.lifted.add(tag);
    if (promised || !tag?.typeExpression) return promised ? copy(promised) : this.declared(node);
    const type = this.shaped.get(node) ?? this.notation.read(tag.typeExpression);
    const isList = ts.isJSDocVariadicType(tag.typeExpression.type);
    return tag.isBracketed ? union(type, UNDEFINED) : isList && node.dotDotDotToken ? arrayOf(type) : type;
  }

  result(fn: ts.SignatureDeclaration): Type | undefined {
    const documented = this.take(ts.getJSDocReturnTag(fn));
    return this.promised.get(fn) ?? documented;
  }

  receiver(fn: ts.Node): Type | undefined {
    return ts.isAccessor(fn) ? undefined : this.take(ts.getJSDocThisTag(fn));
  }

  /** The type arguments in `@extends {Base<T>}`. */
  inherited(node: ts.ClassLikeDeclaration): Type[] | undefined {
    const tag = ts.getJSDocAugmentsTag(node);
    if (tag?.class.typeArguments) this.lifted.add(tag);
    return tag?.class.typeArguments?.map((argument) => this.notation.read(argument));
  }

  /** The `@type` of a variable, a field or an expression in brackets. */
  declared(node: ts.Node): Type | undefined {
    const tag = ts.getJSDocTypeTag(node);
    return ts.isParenthesizedExpression(node) && tag?.parent.parent !== node ? undefined : this.take(tag);
  }

  /** The `@type` in the brackets around a value. */
  cast(value: ts.Node): Type | undefined {
    const [outermost] = [ts.isExpression(value) ? outer(value) : value].filter(ts.isParenthesizedExpression);
    const type = outermost && this.declared(outermost);
    return type && isPrecise(type) && !isWord(type, "const", "unknown") ? type : undefined;
  }

  /** A class's type parameters get defaults, since JSDoc may name it without arguments. */
  generics(node: ts.Node, settle: (type: Type) => Type): string | undefined {
    return ts.isConstructorDeclaration(node)
      ? undefined
      : this.templates(templatesOf(node), settle, ts.isClassLike(node));
  }

  /** The signatures of a function's `@overload` tags, each with the prose of its comment. */
  overloads(fn: ts.Node, settle: (type: Type) => Type): (Slot & { doc: string })[] {
    const host = ts.isVariableDeclaration(fn.parent) ? fn.parent.parent.parent : fn;
    if (ts.isObjectLiteralExpression(fn.parent)) return [];
    const comments = jsDocsOf(host, host.getSourceFile()).filter(({ tags }) => tags?.some(ts.isJSDocOverloadTag));
    return comments.flatMap(({ comment, tags = ts.factory.createNodeArray() }) => {
      const generics = this.templates(tags.filter(ts.isJSDocTemplateTag), settle);
      const doc = docOf(ts.getTextOfJSDocComment(comment) ?? "");
      return tags.filter(ts.isJSDocOverloadTag).map((tag) => {
        this.lifted.add(tag);
        return {
          type: { ...(settle(this.notation.read(tag.typeExpression)) as Signature), generics },
          doc,
          documented: true,
        };
      });
    });
  }

  private templates(tags: ts.JSDocTemplateTag[], settle: (type: Type) => Type, defaults = false): string | undefined {
    for (const tag of tags) this.lifted.add(tag);
    return (
      this.notation.generics(
        tags.flatMap((tag) => tag.typeParameters),
        settle,
        defaults,
      ) || undefined
    );
  }

  cuts(): Cut[] {
    const isRewritten = (tag: ts.JSDocTag): boolean => !this.notation.reexported((tag as Definition).name?.text ?? "");
    return cutsFor(this.draft.source, this.comments, this.lifted, isRewritten);
  }

  private take(tag: (ts.JSDocTag & { typeExpression?: ts.JSDocTypeExpression }) | undefined): Type | undefined {
    if (!tag?.typeExpression) return undefined;
    this.lifted.add(tag);
    return this.notation.read(tag.typeExpression);
  }
}

function docOf(prose: string): string {
  return prose.includes("\n")
    ? `/**\n${prose.replace(/^/gm, " * ").replace(/ +$/gm, "")}\n */`
    : prose && `/** ${prose} */`;
}
