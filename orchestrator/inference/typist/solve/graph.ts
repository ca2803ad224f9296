/** The declarations of one compilation as graph: each with the values that go in, and the places that read them. */
import ts from "typescript";
import type { Shape } from "../draft";
import {
  assigned,
  enclosingCallable,
  inner,
  invocationOf,
  isAsync,
  isCallable,
  isInvocation,
  isLogical,
  isReference,
  isTarget,
  operatorOf,
  outer,
  returnedValues,
  writeTo,
  type Invocation,
} from "../syntax";
import type { Slot } from "../types";
import { valuesIn } from "../mend/gather";
import type { Places } from "../mend/places";
import type { View } from "../mend/view";

export interface Channel {
  /** A variable, a parameter or a member; or a function, for its result. */
  declaration: ts.Declaration;
  /** None for a result that the compiler infers. */
  slot?: Slot;
  type: ts.Type;
  reads: ts.Expression[];
  writes: ts.Expression[];
  /** No type is written, so it follows what goes in. */
  isInferred: boolean;
  /** JSDoc or the project's own declarations gave its type. */
  isDocumented: boolean;
  /** It belongs to a function type, which functions that we do not see may have to fit. */
  isShared: boolean;
  /** Through functions that are handed over: the places that get all its values, with no expression to cast. */
  links: (Channel | ts.Type)[];
}

export class Graph {
  readonly sources = new Map<ts.Expression, Channel>();
  readonly targets = new Map<ts.Expression, Channel>();
  /** The parameters that some call leaves out. */
  readonly omitted = new Set<Slot>();
  /** By function: the signatures that it is handed over as. */
  readonly roles = new Map<ts.Node, ts.Signature[]>();
  private readonly byKey = new Map<Slot | ts.Node, Channel>();
  private readonly byDeclaration = new Map<ts.Node, Channel | undefined>();
  private readonly view: View;

  constructor(private readonly places: Places) {
    this.view = places.view;
    const values: ts.Expression[] = [];
    const signatures: ts.SignatureDeclaration[] = [];
    this.view.walk((node) => {
      values.push(...valuesIn(node));
      if ((ts.isVariableDeclaration(node) && !node.type) || ts.isParameter(node) || ts.isPropertyDeclaration(node))
        values.push(...(node.initializer ? [node.initializer] : []));
      if (ts.isParameter(node) && isCallable(node.parent)) this.of(node);
      if (isInvocation(node)) this.noteOmitted(node);
      if (ts.isFunctionLike(node) && node.type && !ts.isIndexSignatureDeclaration(node)) signatures.push(node);
      this.noteRead(node);
    });
    // What only the package's users read or call has no use in sight.
    for (const signature of signatures) for (const node of [signature, ...signature.parameters]) this.of(node);
    for (const [fn, roles] of this.roles) for (const role of roles) this.link(fn as ts.SignatureDeclaration, role);
    for (const value of values) {
      const channel = this.targetOf(value);
      for (const part of channel ? choicesOf(value) : []) {
        this.targets.set(part, channel as Channel);
        channel?.writes.push(part);
      }
    }
  }

  all(): Channel[] {
    return [...this.byKey.values()];
  }

  /** A channel, and those at the other ends of its values. */
  around(channel: Channel): Channel[] {
    return [...channel.reads, ...channel.writes]
      .flatMap((value) => [this.sources.get(value) ?? channel, this.targets.get(value) ?? channel])
      .concat(channel);
  }

  private noteRead(node: ts.Node): void {
    const { checker } = this.view;
    const isName = ts.isIdentifier(node) && isReference(node) && !ts.isPartOfTypeNode(node);
    if (ts.isFunctionExpression(node) || ts.isArrowFunction(node)) return this.noteRole(node, node);
    if (!isName && !ts.isPropertyAccessExpression(node) && !ts.isCallExpression(node)) return;
    if (writeTo(node as ts.Expression)) return;
    const symbol = ts.isCallExpression(node)
      ? undefined
      : ts.isPropertyAccessExpression(node)
        ? checker.getSymbolAtLocation(node.name)
        : this.places.symbolOf(node as ts.Identifier);
    const named = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    const element = named?.valueDeclaration;
    const isTaken =
      element && ts.isBindingElement(element) && ts.isObjectBindingPattern(element.parent) && !element.initializer;
    const meant = isTaken ? this.places.takenBy(element) : named;
    const declaration = ts.isCallExpression(node)
      ? this.places.calleeOf(node)
      : (meant?.declarations?.find(ts.isGetAccessor) ?? meant?.valueDeclaration);
    if (!declaration || !this.view.draftOf(declaration)) return;
    const initial = "initializer" in declaration ? (declaration.initializer as ts.Expression | undefined) : undefined;
    const fn = initial ? assigned(initial) : declaration;
    if (!ts.isCallExpression(node) && ts.isFunctionLike(fn) && !ts.isGetAccessor(fn)) {
      if (!invocationOf(node as ts.Expression)) this.noteRole(fn, node as ts.Expression);
      if (fn === declaration) return;
    }
    const channel = this.of(declaration);
    channel?.reads.push(node as ts.Expression);
    if (channel) this.sources.set(node as ts.Expression, channel);
  }

  private noteRole(fn: ts.Node, value: ts.Expression): void {
    const context = this.view.checker.getContextualType(outer(value))?.getNonNullableType();
    const signatures = (context?.isUnion() ? context.types : context ? [context] : []).flatMap((part) =>
      part.getCallSignatures(),
    );
    if (signatures.length) this.roles.set(fn, [...(this.roles.get(fn) ?? []), ...signatures]);
  }

  private link(fn: ts.SignatureDeclaration, role: ts.Signature): void {
    const channelOf = (node: ts.Declaration | undefined): Channel | undefined =>
      node && this.view.draftOf(node) ? this.of(node) : undefined;
    const add = (from: Channel | undefined, to: Channel | ts.Type): void => void (from !== to && from?.links.push(to));
    // A function that is written in place returns straight into its role's result.
    if (
      !(role.getReturnType().flags & ts.TypeFlags.Void) &&
      (fn.type || !ts.isExpression(fn) || !channelOf(role.declaration))
    )
      add(channelOf(fn), channelOf(role.declaration) ?? role.getReturnType());
    fn.parameters
      .filter(({ name }) => name.getText() !== "this")
      .forEach((own, at) =>
        add(channelOf(role.parameters[at]?.valueDeclaration), channelOf(own) ?? this.view.typeOf(own.name)),
      );
  }

  private noteOmitted(call: Invocation): void {
    const parameters = this.view.checker.getResolvedSignature(call)?.parameters ?? [];
    for (const { valueDeclaration } of parameters.slice(call.arguments?.length ?? 0)) {
      const slot = this.places.ofDeclaration(valueDeclaration);
      if (slot) this.omitted.add(slot);
    }
  }

  private targetOf(value: ts.Expression): Channel | undefined {
    const { parent } = outer(value);
    const fn = ts.isReturnStatement(parent) || ts.isArrowFunction(parent) ? enclosingCallable(value) : undefined;
    const slot = this.places.targetOf(value);
    return (fn && this.byDeclaration.get(fn)) ?? (slot && this.byKey.get(slot));
  }

  private of(declaration: ts.Declaration): Channel | undefined {
    if (!this.byDeclaration.has(declaration)) this.byDeclaration.set(declaration, this.open(declaration));
    return this.byDeclaration.get(declaration);
  }

  private open(declaration: ts.Declaration): Channel | undefined {
    const { view, places } = this;
    const isResult = ts.isFunctionLike(declaration);
    if (isResult ? !hasPlainResult(declaration) : !isPlainPlace(view, declaration)) return undefined;
    const slot = places.ofDeclaration(declaration);
    const known = this.byKey.get(slot ?? declaration);
    if (known || !(slot || isResult)) return known;
    const name = ts.getNameOfDeclaration(declaration);
    const symbol = name && view.checker.getSymbolAtLocation(name);
    const type = isResult
      ? view.checker.getSignatureFromDeclaration(declaration)?.getReturnType()
      : symbol && view.checker.getTypeOfSymbol(symbol);
    if (!type) return undefined;
    const isWritten = (declaration as ts.ParameterDeclaration).type !== undefined;
    const isContextual = ts.isParameter(declaration) && !isWritten && !declaration.initializer;
    const owner = ts.findAncestor(declaration, ts.isInterfaceDeclaration);
    const shape = owner && view.slotsAt(owner.name).find((one): one is Shape => "owner" in one);
    const channel: Channel = {
      declaration,
      slot,
      type,
      reads: [],
      writes: [],
      links: [],
      isInferred: !isWritten && !ts.isParameter(declaration) && !(isResult && slot),
      isDocumented: slot?.documented === true || shape?.doc !== undefined,
      isShared: isContextual || ts.isFunctionTypeNode(declaration) || ts.isCallSignatureDeclaration(declaration),
    };
    this.byKey.set(slot ?? declaration, channel);
    return channel;
  }
}

/** The values of which an expression gives one. A cast makes it one value. */
function choicesOf(value: ts.Expression): ts.Expression[] {
  const node = inner(value);
  if (!ts.isParenthesizedExpression(value) && value !== node) return [node];
  if (ts.isParenthesizedExpression(value)) return choicesOf(value.expression);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(choicesOf);
  return isLogical(node) && operatorOf(node) !== "&&" ? [node.left, node.right].flatMap(choicesOf) : [node];
}

function hasPlainResult(fn: ts.SignatureDeclaration): boolean {
  if (fn.typeParameters || ts.isConstructorDeclaration(fn) || (fn.type && ts.isTypePredicateNode(fn.type)))
    return false;
  return !isCallable(fn) || (!isAsync(fn) && !fn.asteriskToken && returnedValues(fn).length > 0);
}

/** Whether all that goes in is a whole value: not a part of a pattern, an element, or the result of `+=`. */
function isPlainPlace(view: View, node: ts.Declaration): boolean {
  if (ts.isPropertyDeclaration(node) || ts.isPropertySignature(node)) return true;
  if ((!ts.isParameter(node) && !ts.isVariableDeclaration(node)) || !ts.isIdentifier(node.name)) return false;
  if (node.name.text === "this") return false;
  const isElement = ts.isParameter(node)
    ? (node.dotDotDotToken !== undefined && node.type?.getText() !== "unknown[]") ||
      (!node.type && ts.isCallExpression(node.parent.parent) && isBuiltIn(view, node))
    : !ts.isVariableDeclarationList(node.parent) ||
      ts.isForOfStatement(node.parent.parent) ||
      ts.isForInStatement(node.parent.parent);
  return !isElement && view.references(node.name).every((use) => writeTo(use) || !isTarget(use));
}

function isBuiltIn(view: View, { parent }: ts.ParameterDeclaration): boolean {
  const callee = view.checker.getResolvedSignature(parent.parent as ts.CallExpression)?.declaration;
  return !callee || !view.draftOf(callee);
}
