/** Reads from a compilation with marks where each one goes, and which of them the code looks into. */
import ts from "typescript";
import { isEmptyContainer } from "../infer/forms";
import { isAbsent, isAny, isBare, partsIn, type View } from "../mend/view";
import {
  accessName,
  dotted,
  enclosingCallable,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isCallable,
  isInvocation,
  isLogical,
  isReference,
  isTested,
  operatorOf,
  outer,
  thisOwner,
  walk,
  type Invocation,
} from "../syntax";
import { MARK } from "./marks";

const DEEPEST = 5;
const TAKES_ALL = ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.Void | ts.TypeFlags.TypeParameter;

export class Flows {
  /** By mark: the marks that its values go to. */
  readonly targets = new Map<string, Set<string>>();
  /** By mark: all else that goes into it. */
  readonly values = new Map<string, Set<ts.Type>>();
  /** The code needs these to be what they are. */
  readonly needed = new Set<string>();
  /** Some expression has such a value on its own, outside any container. */
  readonly read = new Set<string>();
  /** Some condition asks whether such a value is true. */
  readonly tested = new Set<string>();
  private readonly related = new Map<ts.Type, Set<ts.Type>>();
  private readonly inside = new Map<ts.Type, string[]>();

  constructor(
    private readonly view: View,
    owner: ts.Node,
  ) {
    walk(owner, (node) => {
      if (isInvocation(node)) this.noteCall(node);
      if (ts.isFunctionDeclaration(node) && node.body) this.noteOverload(node);
      if (!ts.isExpression(node) || (ts.isIdentifier(node) && !isReference(node)) || ts.isPartOfTypeNode(node)) return;
      if (isStored(node) && !isEmpty(node))
        this.store(view.typeOf(node), view.checker.getContextualType(node), node.parent);
      if (!ts.isLiteralExpression(node) && !ts.isSpreadElement(node) && !isMade(node)) this.noteUse(node);
    });
    // The owner's own cast may stand between it and its member.
    if (ts.isExpression(owner) && outer(owner) !== owner)
      this.store(view.typeOf(outer(owner)), view.checker.getContextualType(outer(owner)), outer(owner).parent);
  }

  /** The marks in a type, at any depth. */
  marksIn(type: ts.Type): string[] {
    const known = this.inside.get(type);
    if (known) return known;
    const found = new Map([[type, 0]]);
    for (const [one, depth] of found)
      for (const part of depth < DEEPEST * 2 ? this.partsOf(one) : []) if (!found.has(part)) found.set(part, depth + 1);
    const marks = [...found.keys()].flatMap(marksOf);
    this.inside.set(type, marks);
    return marks;
  }

  private partsOf(type: ts.Type): readonly ts.Type[] {
    const { checker } = this.view;
    if (type.isUnionOrIntersection()) return type.types;
    if (!(type.flags & ts.TypeFlags.Object)) return [];
    if (!((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Anonymous))
      return type.aliasTypeArguments ?? this.argumentsOf(type);
    const isOurs = type.symbol?.declarations?.some((one) => !ts.isClassLike(one) && this.view.draftOf(one));
    const members = isOurs && !(type.symbol.flags & ts.SymbolFlags.ValueModule) ? type.getProperties() : [];
    const calls = type.getCallSignatures();
    return [
      ...[...members, ...calls.flatMap((one) => one.parameters)].map((one) => checker.getTypeOfSymbol(one)),
      ...calls.map((one) => one.getReturnType()),
      ...checker.getIndexInfosOfType(type).map((one) => one.type),
    ];
  }

  private argumentsOf(type: ts.Type): readonly ts.Type[] {
    const { objectFlags, target } = type as ts.TypeReference;
    const isReference = type.flags & ts.TypeFlags.Object && objectFlags & ts.ObjectFlags.Reference;
    const all = isReference ? this.view.checker.getTypeArguments(type as ts.TypeReference) : [];
    return all.slice(0, target?.typeParameters?.length ?? 0);
  }

  private need(type: ts.Type): void {
    for (const mark of this.marksIn(type)) this.needed.add(mark);
  }

  private noteUse(node: ts.Expression): void {
    const { view } = this;
    const { parent } = node;
    const type = view.typeOf(node);

    if (isPrinted(node)) this.need(type);
    for (const part of partsIn(type)) {
      const [mark] = marksOf(part);
      if (!mark) continue;
      this.read.add(mark);
      // Beside a plain string, the compiler drops a mark that is one.
      const whole = this.wholeOf(node);
      if (whole && !this.marksIn(whole).includes(mark)) this.needed.add(mark);
      if (isTested(node) && (!ts.isBinaryExpression(parent) || isLogical(parent))) this.tested.add(mark);
      if (!ts.isBinaryExpression(parent) || !/^[!=]==?$/.test(operatorOf(parent))) {
        // Awaiting changes a promise, which the value may be unless its type tells the two apart.
        const isSettled =
          ts.isAwaitExpression(parent) && partsIn(type).some(({ symbol }) => symbol?.name === "Promise");
        if (!isSettled && !isHandedOn(node)) this.needed.add(mark);
        continue;
      }
      for (const other of partsIn(view.typeOf(parent.left === node ? parent.right : parent.left)))
        if (!isAbsent(other) && !(other.flags & ts.TypeFlags.Unknown)) this.relate(part, other, 0);
    }
  }

  /** The type that the compiler makes of a value and its alternatives. */
  private wholeOf(node: ts.Expression): ts.Type | undefined {
    const { checker } = this.view;
    const fn = ts.isReturnStatement(node.parent) && !checker.getContextualType(node) && enclosingCallable(node);
    if (fn) return checker.getSignatureFromDeclaration(fn)?.getReturnType();
    return isChoice(node) ? this.view.typeOf(node.parent) : undefined;
  }

  private noteOverload(fn: ts.FunctionDeclaration): void {
    const own = this.view.checker.getSignatureFromDeclaration(fn);
    for (const shown of own ? this.view.typeOf(fn).getCallSignatures() : [])
      this.relate((own as ts.Signature).getReturnType(), shown.getReturnType(), 0);
  }

  private noteCall(call: Invocation): void {
    const { view } = this;
    const signature = view.checker.getResolvedSignature(call);
    const callee = inner(call.expression);
    if (signature?.thisParameter && isAccess(callee))
      this.relate(view.typeOf(callee.expression), view.checker.getTypeOfSymbol(signature.thisParameter), 0);
    (call.arguments ?? []).forEach((argument, at) => {
      const isSpread = ts.isSpreadElement(argument);
      const list = isSpread ? argument.expression : argument;
      const type = dotted(list) === "arguments" ? this.restOf(list) : view.typeOf(list);
      const given = isSpread ? (type.getNumberIndexType() ?? this.argumentsOf(type)[0] ?? type) : type;
      const isTaken = signature?.declaration && (at < signature.parameters.length || hasRest(signature));
      if (isTaken) this.relate(given, signature.getTypeParameterAtPosition(at), 0);
      else this.need(given);
    });
  }

  /** The list that a function's cast or overload says it takes. */
  private restOf(use: ts.Expression): ts.Type {
    const fn = thisOwner(use);
    const [signature] = fn ? this.view.typeOf(ts.isExpression(fn) ? outer(fn) : fn).getCallSignatures() : [];
    const isList = signature?.parameters.length === 1 && hasRest(signature);
    return isList ? this.view.checker.getTypeOfSymbol(signature.parameters[0]) : this.view.typeOf(use);
  }

  /** A place of no type is one that mending has still to declare. */
  private store(source: ts.Type, target: ts.Type | undefined, at: ts.Node): void {
    const isExported = isAssignment(at) && /^(module\.)?exports\b/.test(at.left.getText());
    if (target && !isAny(target)) this.relate(source, target, 0);
    else if (isAssignment(at) && !isExported) this.need(source);
  }

  private relate(source: ts.Type, target: ts.Type, depth: number): void {
    if (source === target || source.flags & ts.TypeFlags.Never || this.related.get(source)?.has(target)) return;
    if (!this.marksIn(source).length && !this.marksIn(target).length) return;
    this.related.set(source, (this.related.get(source) ?? new Set<ts.Type>()).add(target));
    if (source.isUnion()) return source.types.forEach((part) => this.relate(part, target, depth));
    const peers = partsIn(target);
    const marks = peers.map(marksOf).find(({ length }) => length) ?? [];
    const [mark] = marks;
    if (!mark && peers.some(({ flags }) => flags & TAKES_ALL)) return;
    const [own] = marksOf(source);
    if (own && mark) return void this.targets.set(own, new Set([...(this.targets.get(own) ?? []), ...marks]));
    if (own) return void this.needed.add(own);
    const isObject = source.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection);
    const objects = isObject && depth < DEEPEST ? peers.filter((peer) => !markOf(peer)) : [];
    if (objects.some((peer) => this.relateParts(source, peer, depth + 1))) return;
    if (peers.some((peer) => !markOf(peer) && !isAny(source) && this.view.fits(source, peer))) return;
    // What comes from nowhere may be of any build.
    const open = isBare(source) && !isAbsent(source) ? this.marksIn(target) : marks;
    for (const one of open) this.values.set(one, (this.values.get(one) ?? new Set<ts.Type>()).add(source));
    if (!open.length && !isAbsent(source)) [source, target].forEach((one) => this.need(one));
  }

  /** Returns whether the two are of one build. */
  private relateParts(source: ts.Type, target: ts.Type, depth: number): boolean {
    const { checker } = this.view;
    if (!(target.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return false;
    const [given, taken] = [source, target].map((type) => this.argumentsOf(type));
    if (given.length && taken.length) {
      const isList = checker.isArrayLikeType(source);
      const isSame = (source as ts.TypeReference).target === (target as ts.TypeReference).target;
      const isAlike = source.symbol?.name === "Promise" ? /^Promise/ : /Iterable|Iterator|Array|Like$/;
      if (!isSame && !(given.length === 1 || isList ? isAlike.test(target.symbol?.name) : false)) return false;
      given.forEach((part, at) => this.relate(part, taken[isSame ? at : 0], depth));
      return true;
    }
    const [[own], [wanted]] = [source, target].map((type) => type.getCallSignatures().slice(-1));
    if (!own !== !wanted || (taken.length && !wanted) || (given.length && !isBare(target))) return false;
    if (own) {
      const count = Math.max(own.parameters.length, hasRest(own) ? wanted.parameters.length : 0);
      for (let at = 0; at < count && (at < wanted.parameters.length || hasRest(wanted)); at++)
        this.relate(wanted.getTypeParameterAtPosition(at), own.getTypeParameterAtPosition(at), depth);
      this.relate(own.getReturnType(), wanted.getReturnType(), depth);
    }
    const entry = target.getStringIndexType();
    for (const member of source.getProperties()) {
      const peer = target.getProperty(member.name);
      const type = peer ? checker.getTypeOfSymbol(peer) : entry;
      if (type) this.relate(checker.getTypeOfSymbol(member), type, depth);
    }
    const held = source.getStringIndexType();
    if (held && entry) this.relate(held, entry, depth);
    return true;
  }
}

export function markOf(type: ts.Type): string | undefined {
  const name = (type.aliasSymbol ?? type.symbol)?.name;
  return name?.startsWith(MARK) ? name : undefined;
}

/** Also those of a value that a test has narrowed, and of the parameter of a method of a union. */
function marksOf(type: ts.Type): string[] {
  const names = markOf(type) ?? (type.isIntersection() ? type.getProperties().map(({ name }) => name) : []);
  return [names].flat().filter((name) => name.startsWith(MARK));
}

/** `new Map()` and `new Array(size).fill(null)` hold `any` only because they hold nothing. */
function isEmpty(node: ts.Expression): boolean {
  const filled = ts.isCallExpression(node) && /\.fill\((null|undefined)\)$/.test(node.getText()) && node.expression;
  return isEmptyContainer(filled && isAccess(filled) ? filled.expression : node);
}

function hasRest({ declaration }: ts.Signature): boolean {
  return declaration !== undefined && ts.hasRestParameter(declaration);
}

function isMade(node: ts.Expression): boolean {
  return ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node) || isCallable(node);
}

/** Whether the expression around a value may give it, or holds it in a list. */
function isChoice(node: ts.Expression): boolean {
  const { parent } = node;
  if (ts.isConditionalExpression(parent)) return parent.condition !== node;
  return isLogical(parent) ? parent.right === node || operatorOf(parent) !== "&&" : ts.isArrayLiteralExpression(parent);
}

/** Whether a value goes to a place that may have a written type. Calls are read apart. */
function isStored(node: ts.Expression): boolean {
  const { parent } = node;
  if (isAssignment(parent)) return parent.right === node;
  if (ts.isAsExpression(parent)) return dotted(node) !== "arguments";
  const fn =
    ts.isReturnStatement(parent) || ts.isYieldExpression(parent) ? ts.findAncestor(parent, isCallable) : parent;
  if (fn && isCallable(fn)) return fn !== parent || fn.body === node;
  return "initializer" in parent && parent.initializer === node && "type" in parent && parent.type !== undefined;
}

/** Whether the code around a value works whatever that is. */
function isHandedOn(node: ts.Expression): boolean {
  const { parent } = node;
  if (isInvocation(parent)) return parent.expression !== node;
  if (ts.isBinaryExpression(parent)) {
    const isPattern = ts.isArrayLiteralExpression(parent.left) || ts.isObjectLiteralExpression(parent.left);
    return isLogical(parent) || operatorOf(parent) === "," || (isAssignment(parent) && !isPattern);
  }
  if (ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent))
    return ts.isIdentifier(parent.name);
  if (ts.isTypeOfExpression(parent)) return /['"]undefined['"]/.test(parent.parent.getText());
  if (ts.isYieldExpression(parent)) return !parent.asteriskToken;
  return isTested(node) && !ts.isOptionalChain(parent) ? true : CARRIERS.has(parent.kind);
}

const CARRIERS = new Set([
  ts.SyntaxKind.ArrayLiteralExpression,
  ts.SyntaxKind.ArrowFunction,
  ts.SyntaxKind.AsExpression,
  ts.SyntaxKind.ConditionalExpression,
  ts.SyntaxKind.ExpressionStatement,
  ts.SyntaxKind.NonNullExpression,
  ts.SyntaxKind.ParenthesizedExpression,
  ts.SyntaxKind.PropertyAssignment,
  ts.SyntaxKind.ReturnStatement,
  ts.SyntaxKind.ShorthandPropertyAssignment,
  ts.SyntaxKind.VoidExpression,
]);

/** These compile for a list of anything, but are meant for one whose elements make good text. */
function isPrinted(node: ts.Expression): boolean {
  const { parent } = node;
  const method = isAccess(parent) && parent.expression === node ? accessName(parent) : undefined;
  const isSorted = method === "sort" && invocationOf(parent as ts.Expression)?.arguments?.length === 0;
  return ts.isTemplateSpan(parent) || isSorted || method === "join" || method === "toString";
}
