/** One compilation of the drafts: ties what the compiler sees back to original nodes and to our slots. */
import ts from "typescript";
import type { Compiler, Rendered } from "../compiler";
import type { Cast, Draft, Project } from "../draft";
import type { Library } from "../library";
import { isWritten, keyAt, keyOf, type Variable } from "../source";
import { hasModifier, inner, invocationOf, walk } from "../syntax";
import { NOTHING, type Fields, type Signature, type Slot, type Type } from "../types";
import type { Mark } from "../write/printer";

type Flagged = Pick<ts.Type, "flags">;

export class View {
  readonly program: ts.Program;
  readonly checker: ts.TypeChecker;
  readonly files: Rendered[];
  readonly project: Project;
  private readonly byTree: Map<ts.SourceFile, Rendered>;
  private readonly byPath: Map<string, Rendered>;
  private readonly types = new Map<ts.Node, ts.Type>();
  private readonly fitting = new Map<ts.Type, Map<ts.Type, boolean>>();
  private readonly origins = new Map<ts.Node, ts.Node | undefined>();
  private readonly byVariable = new Map<Variable, ts.Identifier[]>();

  constructor(
    readonly compiler: Compiler,
    readonly library: Library,
    compiled = compiler.compile(),
  ) {
    ({ program: this.program, files: this.files } = compiled);
    this.checker = this.program.getTypeChecker();
    this.project = compiler.project;
    this.byTree = new Map(this.files.map((file) => [file.tree, file]));
    this.byPath = new Map(this.files.map((file) => [file.draft.path, file]));
  }

  /** The draft that a node is in, if it is in one. */
  draftOf(node: ts.Node): Draft | undefined {
    return this.byTree.get(node.getSourceFile())?.draft;
  }

  /** The original node, or none for what we inserted. */
  origin(node: ts.Node): ts.Node | undefined {
    if (!this.origins.has(node)) this.origins.set(node, this.findOrigin(node));
    return this.origins.get(node);
  }

  private findOrigin(node: ts.Node): ts.Node | undefined {
    const file = this.byTree.get(node.getSourceFile());
    if (!file || file.draft.declared.described) return undefined;
    const [start, end] = file.edited.original(node.getStart(file.tree), node.end);
    const { nodes, text } = file.draft.source;
    const find = (kind: ts.SyntaxKind): ts.Node | undefined => nodes.get(keyAt(start, end, kind));
    // The name of an import may stand for a `require`.
    const found = find(node.kind) ?? (ts.isIdentifier(node) ? find(ts.SyntaxKind.CallExpression) : undefined);
    // A read of an export may have lost the `module.` that it began with.
    const whole = start - "module.".length;
    return found ?? (text.startsWith("module.exports", whole) ? nodes.get(keyAt(whole, end, node.kind)) : undefined);
  }

  /** The nodes of this compilation that stand for original ones. */
  counterparts<T extends ts.Node>(originals: readonly T[]): T[] {
    return originals.flatMap((original) => {
      const file = this.byPath.get(original.getSourceFile().fileName);
      const position = file?.edited.position(original.getStart());
      let node: ts.Node | undefined = file?.tree;
      const mayBe = (one: ts.Node): boolean => one.kind === original.kind || ts.isIdentifier(one);
      while (node && position !== undefined && (!mayBe(node) || this.origin(node) !== original))
        node = node.forEachChild((child) => (child.pos <= position && position < child.end ? child : undefined));
      return position === undefined ? [] : ((node as T | undefined) ?? []);
    });
  }

  isInserted(node: ts.Node): boolean {
    const [start, end] = this.byTree.get(node.getSourceFile())?.edited.original(node.getStart(), node.end) ?? [0, 1];
    return start >= end;
  }

  /** Where a variable is read or written. */
  references(name: ts.Node): ts.Identifier[] {
    const variable = this.draftOf(name)?.source.variable(this.origin(name) ?? name);
    if (!variable) return [];
    const found = this.byVariable.get(variable) ?? this.counterparts(variable.references);
    this.byVariable.set(variable, found);
    return found;
  }

  /** Whether a variable gets a value anywhere but where it is declared. */
  isWritten(name: ts.Node): boolean {
    const variable = this.draftOf(name)?.source.variable(this.origin(name) ?? name);
    return variable !== undefined && isWritten(variable);
  }

  /** Whether a function is only ever called by name, in its own file. */
  isPrivate(fn: ts.Node): boolean {
    const isLocal =
      ts.isFunctionDeclaration(fn) &&
      !hasModifier(fn, ts.SyntaxKind.ExportKeyword) &&
      this.origin(fn)?.kind === fn.kind;
    return isLocal && fn.name !== undefined && this.references(fn.name).every(invocationOf);
  }

  /** Where a name that the file does not declare is used. */
  freeUses(tree: ts.SourceFile, name: string): ts.Identifier[] {
    return this.counterparts(this.draftOf(tree)?.source.free.get(name) ?? []);
  }

  /** What observations or JSDoc say of a node. */
  expected(node: ts.Node, role = ""): Type {
    const origin = this.origin(ts.isExpression(node) ? inner(node) : node);
    return (origin && this.draftOf(node)?.expected(origin, role)) ?? NOTHING;
  }

  /** Names a node the same way in every compilation. */
  identify(node: ts.Node): string {
    const origin = this.origin(ts.isExpression(node) ? inner(node) : node);
    return `${node.getSourceFile().fileName} ${origin ? keyOf(origin) : node.getText()}`;
  }

  /** The compiler works a type out anew each time that it is asked. */
  typeOf(node: ts.Node): ts.Type {
    let type = this.types.get(node);
    if (!type) this.types.set(node, (type = this.checker.getTypeAtLocation(node)));
    return type;
  }

  fits(source: ts.Type, target: ts.Type): boolean {
    if (source === target) return true;
    let known = this.fitting.get(source);
    if (!known) this.fitting.set(source, (known = new Map()));
    let fits = known.get(target);
    if (fits === undefined) known.set(target, (fits = this.checker.isTypeAssignableTo(source, target)));
    return fits;
  }

  /** The cast that mending put on a value, and that no declaration rests on. */
  mendingCast(node: ts.Expression): Cast | undefined {
    const origin = this.origin(inner(node));
    return origin && this.draftOf(node)?.casts.get(keyOf(origin));
  }

  uncast(node: ts.Expression): void {
    const origin = this.origin(inner(node));
    const cast = this.mendingCast(node);
    if (origin && cast && !this.project.kept.has(cast)) this.draftOf(node)?.casts.delete(keyOf(origin));
  }

  /** Whether an earlier survey has settled a declaration. */
  isKept(declaration: ts.Node, slot: Slot | undefined): boolean {
    const novel = this.draftOf(declaration)?.edit?.novel;
    const origin = novel && this.origin(declaration);
    return origin ? !novel.has(origin) : slot !== undefined && this.project.kept.has(slot);
  }

  /** The statements and class members that hold an edit. Undefined for a file that is all new. */
  editedParts({ draft, tree, edited }: Rendered): ts.Node[] | undefined {
    if (!draft.edit) return undefined;
    const starts = [...draft.edit.novel].map((node) => node.getStart());
    const count = (node: ts.Node): number => {
      const [start, end] = edited.original(node.getStart(), node.end);
      return starts.filter((position) => start <= position && position < end).length;
    };
    return tree.statements.filter(count).flatMap((statement): ts.Node[] => {
      const members = ts.isClassDeclaration(statement) ? statement.members.filter(count) : [];
      return members.reduce((sum, member) => sum + count(member), 0) === count(statement) ? members : [statement];
    });
  }

  /** Visits the code whose types are still to be settled. */
  walk(visit: (node: ts.Node, file: Rendered) => void): void {
    for (const file of this.files)
      for (const part of this.editedParts(file) ?? [file.tree]) walk(part, (node) => visit(node, file));
  }

  /** The slots that start where a type does, outermost first. */
  slotsAt(type: ts.Node): Slot[] {
    return this.marks(type, type.getStart()).filter((mark): mark is Slot => !("kind" in mark));
  }

  fieldsAt(node: ts.Node): Fields | undefined {
    const holds = ts.isInterfaceDeclaration(node) || ts.isTypeLiteralNode(node) || ts.isClassLike(node);
    return holds
      ? this.marks(node, node.members.pos).find((mark): mark is Fields => "kind" in mark && mark.kind === "fields")
      : undefined;
  }

  signatureAt(node: ts.SignatureDeclaration): Signature | undefined {
    return this.marks(node, node.parameters.pos).find(
      (mark): mark is Signature => "kind" in mark && mark.kind === "signature",
    );
  }

  private marks(node: ts.Node, position: number): Mark[] {
    return this.byTree.get(node.getSourceFile())?.edited.marks.get(position) ?? [];
  }
}

export function partsIn(type: ts.Type): ts.Type[] {
  return type.isUnion() ? type.types : [type];
}

export function isAny(type: Flagged): boolean {
  return (type.flags & ts.TypeFlags.Any) !== 0;
}

/** The language's own `Function`, which takes any call. A project may have a class of that name too. */
export function isLooseFunction({ symbol }: ts.Type): boolean {
  return (
    symbol?.name === "Function" && /\/lib\.es5\.d\.ts$/.test(symbol.valueDeclaration?.getSourceFile().fileName ?? "")
  );
}

/** A dependency's type that allows every member, and types each as `any`. */
export function isAnyTable(type: ts.Type): boolean {
  const index = type.getStringIndexType();
  return index !== undefined && isAny(index);
}

export function isAbsent(type: Flagged): boolean {
  return (type.flags & (ts.TypeFlags.Null | ts.TypeFlags.Undefined | ts.TypeFlags.Void)) !== 0;
}

/** `unknown`, `never`, `object`, `{}` or `Function`: a type that tells nothing of what can be done with a value. */
export function isBare(type: ts.Type): boolean {
  if (type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.Never | ts.TypeFlags.NonPrimitive))
    return true;
  if (type.isUnion()) return type.types.every((part) => isAbsent(part) || isBare(part));
  if (isLooseFunction(type)) return true;
  const isEmpty =
    !type.getProperties().length && !type.getCallSignatures().length && !type.getConstructSignatures().length;
  return (
    (type.flags & ts.TypeFlags.Object) !== 0 && isEmpty && !type.getStringIndexType() && !type.getNumberIndexType()
  );
}

export function isFunction(type: ts.Type): boolean {
  return type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0;
}

export const isNumeric = (type: Flagged): boolean =>
  (type.flags & (ts.TypeFlags.NumberLike | ts.TypeFlags.BigIntLike)) !== 0;
export const isText = (type: Flagged): boolean => (type.flags & ts.TypeFlags.StringLike) !== 0;
export const isObject = (type: Flagged): boolean =>
  (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.NonPrimitive | ts.TypeFlags.Intersection)) !== 0;

/** Whether a class or an interface, or the `this` of one, extends another. */
export function descends(heir: ts.Type, base: ts.Type): boolean {
  const own = heir.isTypeParameter() ? heir.getConstraint() : heir;
  const declared = (own as ts.TypeReference | undefined)?.target ?? own;
  const bases = declared?.isClassOrInterface() ? (declared.getBaseTypes() ?? []) : [];
  return bases.some((one) => one === base || descends(one, base));
}
