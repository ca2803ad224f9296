/** Finds the declaration behind a value, as a slot. */
import ts from "typescript";
import type { Shape } from "../draft";
import { keyOf } from "../source";
import {
  accessName,
  accumulatorOf,
  assigned,
  enclosingCallable,
  handedFrom,
  holderOf,
  inner,
  isAccess,
  isAssignment,
  isAsync,
  isCallable,
  isInvocation,
  isLogical,
  isTarget,
  isThis,
  memberName,
  outer,
  thisOwner,
  writeTo,
  type Callable,
  type Invocation,
} from "../syntax";
import { UNKNOWN, best, contentOf, isRecord, partsOf, type Fields, type Member, type Slot, type Type } from "../types";
import { reflect, spell } from "./reflect";
import type { View } from "./view";

export class Locator {
  /** Slots for what the compiler infers so far. They are written only if they change. */
  private readonly unwritten = new Map<Slot, () => void>();
  private readonly offered = new Map<ts.Node, Slot>();
  private readonly parents = new Map<Slot, Slot>();

  constructor(readonly view: View) {}

  /** Puts a changed slot into its draft, and each slot that holds it. */
  protected write(slot: Slot | undefined): void {
    for (let at = slot; at; at = this.parents.get(at)) this.unwritten.get(at)?.();
  }

  /** The slot of a declaration; of a function, that of its result. */
  ofDeclaration(node: ts.Node | undefined): Slot | undefined {
    const { view } = this;
    const draft = node && view.draftOf(node);
    if (!node || !draft) return undefined;
    if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) return this.ofSymbol(this.takenBy(node));
    if (ts.isBindingElement(node))
      return ts.isVariableDeclaration(node.parent.parent)
        ? this.inside(this.ofDeclaration(node.parent.parent))
        : undefined;
    // A member that a function gets by assignment has the type of its first value.
    const first = isAccess(node) && writeTo(node)?.right;
    if (first) return draft.declared.assertions[keyOf(view.origin(inner(first)) ?? first)]?.to;
    const member = ts.isPropertySignature(node) || ts.isPropertyDeclaration(node) ? this.member(node) : undefined;
    const annotation = "type" in node ? (node.type as ts.Node | undefined) : undefined;
    if (member) return member;
    if (annotation) return withNeeds(view.slotsAt(annotation)[0], node);

    const origin = view.origin(node);
    // A getter has its setter's type until it is given one.
    const setter =
      ts.isGetAccessor(node) && view.checker.getSymbolAtLocation(node.name)?.declarations?.find(ts.isSetAccessor);
    if (origin && setter && setter.parameters[0]?.type) {
      const current = (): Type => reflect(view, view.typeOf(setter.parameters[0].name), true);
      return this.offer(node, current, (made) => draft.annotate(origin, made));
    }
    const isNamed =
      (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isParameter(node)) && node.initializer;
    if (origin && isNamed && !ts.isForOfStatement(node.parent.parent)) {
      const value = view.origin(assigned(node.initializer as ts.Expression));
      const asserted = value && draft.declared.assertions[keyOf(value)]?.to;
      const slot =
        asserted ??
        draft.annotation(origin) ??
        this.offer(
          node,
          () => this.inferred(node),
          (made) => draft.annotate(origin, made),
        );
      return draft.declared.imports[keyOf(value ?? origin)] === "cast" ? undefined : slot;
    }
    const call = ts.isParameter(node) && node.parent.parameters[0] === node ? node.parent.parent : undefined;
    const reduced = call && accumulatorOf(call) && view.origin(call);
    if (reduced) return draft.declared.typeArguments[keyOf(reduced)]?.[0];
    const holder = holderOf(node);
    if (holder) return this.content(holder);
    return ts.isParameter(node) && ts.isExpression(node.parent)
      ? this.ofDeclaration(this.contextOf(node.parent as Callable)?.parameters[node.parent.parameters.indexOf(node)])
      : undefined;
  }

  /** The member that a constant in a pattern stands for. */
  takenBy(element: ts.BindingElement): ts.Symbol | undefined {
    const isCopy = !element.dotDotDotToken && !this.view.isWritten(element.name);
    const name = isCopy ? memberName(element.propertyName ?? element.name) : undefined;
    const member =
      name === undefined ? undefined : this.view.typeOf(element.parent).getNonNullableType().getProperty(name);
    return member?.valueDeclaration && !ts.isBindingElement(member.valueDeclaration) ? member : undefined;
  }

  ofSymbol(symbol: ts.Symbol | undefined): Slot | undefined {
    const declaration = symbol?.valueDeclaration;
    if (declaration && ts.isMethodSignature(declaration)) return this.member(declaration);
    return declaration && !ts.isFunctionLike(declaration) ? this.ofDeclaration(declaration) : undefined;
  }

  /** Where an expression reads its value from, or writes it to. */
  of(given: ts.Expression): Slot | undefined {
    const node = inner(given);
    if (ts.isIdentifier(node))
      return (
        (isTarget(node) && this.reused(this.symbolOf(node)?.valueDeclaration)) || this.ofSymbol(this.symbolOf(node))
      );
    if (ts.isCallExpression(node)) return this.ofDeclaration(this.calleeOf(node));
    const owner = isThis(node) ? thisOwner(node) : undefined;
    const self = owner && isCallable(owner) ? owner.parameters[0] : undefined;
    if (!isAccess(node)) return self?.name.getText() === "this" ? this.ofDeclaration(self) : undefined;
    const setter = isTarget(node) ? this.symbolOf(node)?.declarations?.find(ts.isSetAccessor) : undefined;
    if (setter) return this.reused(setter.parameters[0]) ?? this.ofDeclaration(setter.parameters[0]);
    return (
      this.ofSymbol(this.symbolOf(node)) ??
      (this.symbolOf(node)?.valueDeclaration ? undefined : this.content(node.expression))
    );
  }

  /** The signature that a call runs, also through `call` and `apply`. */
  calleeOf(call: ts.CallExpression): ts.Declaration | undefined {
    const callee = call.expression;
    const isThrough = ts.isPropertyAccessExpression(callee) && /^(call|apply)$/.test(callee.name.text);
    const own = isThrough ? this.view.typeOf(callee.expression).getNonNullableType().getCallSignatures() : [];
    return (own.at(-1) ?? this.view.checker.getResolvedSignature(call))?.declaration;
  }

  symbolOf(node: ts.Expression): ts.Symbol | undefined {
    const { checker } = this.view;
    if (!isAccess(node))
      return ts.isShorthandPropertyAssignment(node.parent)
        ? checker.getShorthandAssignmentValueSymbol(node.parent)
        : checker.getSymbolAtLocation(node);
    const receiver = checker.getApparentType(this.view.typeOf(node.expression).getNonNullableType());
    if (ts.isPropertyAccessExpression(node) && ts.isPrivateIdentifier(node.name))
      return checker.getSymbolAtLocation(node.name);
    const key = ts.isElementAccessExpression(node) ? this.view.typeOf(node.argumentExpression) : undefined;
    const name =
      key && key.flags & ts.TypeFlags.UniqueESSymbol ? (key as ts.UniqueESSymbolType).escapedName : undefined;
    return name
      ? receiver.getProperties().find(({ escapedName }) => escapedName === name)
      : receiver.getProperty(accessName(node) ?? "");
  }

  /** The slot for what an array, a record, a set or a map holds. */
  content(holder: ts.Expression): Slot | undefined {
    const { view } = this;
    const node = inner(holder);
    const origin = view.origin(node);
    const cast = origin && view.draftOf(node)?.cast(origin)?.to;
    const typeArguments = origin && view.draftOf(node)?.declared.typeArguments[keyOf(origin)];
    const index = this.fieldsOf(view.typeOf(holder).getNonNullableType())?.index;
    if (index ?? typeArguments) return index ?? typeArguments?.at(-1);
    const declaration = ts.isIdentifier(node) ? this.symbolOf(node)?.valueDeclaration : undefined;
    const alias =
      declaration && ts.isVariableDeclaration(declaration) && !declaration.type && declaration.end <= node.pos
        ? declaration.initializer
        : undefined;
    return (alias && this.content(alias)) ?? this.inside(this.of(node) ?? cast);
  }

  /** Where the value of an expression goes. */
  targetOf(given: ts.Expression): Slot | undefined {
    const node = outer(given);
    const { parent } = node;
    if (isAssignment(parent)) return parent.right === node ? this.of(parent.left) : undefined;
    if (isLogical(parent) || ts.isConditionalExpression(parent)) return this.targetOf(parent);
    if (ts.isReturnStatement(parent) || ts.isArrowFunction(parent)) return this.result(enclosingCallable(node));
    if (ts.isArrayLiteralExpression(parent)) {
      const list = this.targetOf(parent);
      return list && !partsOf(list.type).some(isRecord) ? this.inside(list) : this.elementOf(list);
    }
    if (ts.isJsxExpression(parent) && ts.isJsxAttribute(parent.parent))
      return this.ofSymbol(
        this.view.checker.getContextualType(parent.parent.parent)?.getProperty(parent.parent.name.getText()),
      );
    if (ts.isPropertyAssignment(parent) || ts.isShorthandPropertyAssignment(parent)) {
      const context = this.view.checker.getContextualType(parent.parent)?.getNonNullableType();
      const property = context?.getProperty(memberName(parent.name) ?? "");
      return property
        ? this.ofSymbol(property)
        : ((context && this.fieldsOf(context)?.index) ?? this.inside(this.targetOf(parent.parent)));
    }
    if (isInvocation(parent))
      return parent.expression === node ? undefined : this.parameter(parent, parent.arguments?.indexOf(node) ?? 0);
    return "initializer" in parent && parent.initializer === node ? this.ofDeclaration(parent) : undefined;
  }

  /** A function's own result, or that of the signature which it implements. */
  result(fn: Callable | undefined): Slot | undefined {
    const slot = fn && this.ofDeclaration(fn.type || !ts.isExpression(fn) ? fn : this.contextOf(fn));
    return slot && fn && isAsync(fn) ? (this.inside(slot) ?? slot) : slot;
  }

  parameter(call: Invocation, position: number): Slot | undefined {
    const { checker } = this.view;
    const callee = inner(call.expression);
    const method = isAccess(callee) ? accessName(callee) : undefined;
    const isHanded = position >= handedFrom(call);
    const real = isHanded ? call.arguments?.[0] : method === "call" && isAccess(callee) ? callee.expression : undefined;
    const through = real && this.view.typeOf(real).getNonNullableType().getCallSignatures()[0];
    const declaration = (through ?? checker.getResolvedSignature(call))?.declaration;
    if (!declaration || ts.isJSDocSignature(declaration)) return undefined;
    // A setter that a generic call gave, such as a hook's, takes that call's type argument.
    const element = ts.isIdentifier(callee) ? this.symbolOf(callee)?.valueDeclaration : undefined;
    const made = element && ts.isBindingElement(element) ? element.parent.parent.initializer : undefined;
    const origin = made && position === 0 ? this.view.origin(made) : undefined;
    const [held] = (origin && this.view.draftOf(callee)?.declared.typeArguments[keyOf(origin)]) ?? [];
    if (held) return call.arguments?.some(isCallable) ? undefined : held;
    if (!this.view.draftOf(declaration) && isAccess(callee)) {
      const stores =
        /^(push|unshift|add)$/.test(method ?? "") ||
        (method === "set" && position === 1) ||
        (method === "splice" && position > 1);
      if (stores) return this.content(callee.expression);
      const [map] =
        /^(set|get|has|delete)$/.test(method ?? "") && position === 0 ? this.argumentsOf(callee.expression) : [];
      return map;
    }
    const parameters = declaration.parameters.filter(({ name }) => name.getText() !== "this");
    const at = position - (through ? (isHanded ? handedFrom(call) : 1) : 0);
    if (at < 0) return this.ofDeclaration(declaration.parameters.find(({ name }) => name.getText() === "this"));
    const rest = parameters.findIndex(({ dotDotDotToken }) => dotDotDotToken);
    return rest >= 0 && at >= rest
      ? this.inside(this.ofDeclaration(parameters[rest]))
      : this.ofDeclaration(parameters[at]);
  }

  /** The members of an interface, a class or a type literal of ours. */
  fieldsOf(type: ts.Type): Fields | undefined {
    const apparent = type.isTypeParameter() ? this.view.checker.getApparentType(type) : type;
    const declarations = (apparent.isIntersection() ? apparent.types : [apparent]).flatMap(
      (part) => part.getSymbol()?.declarations ?? [],
    );
    return declarations.map((node) => this.view.fieldsAt(node)).find(Boolean);
  }

  shapeOf(type: ts.Type): Shape | undefined {
    return this.shapeAt((type.aliasSymbol ?? type.getSymbol())?.declarations?.[0]);
  }

  shapeAt(declaration: ts.Declaration | undefined): Shape | undefined {
    const name = declaration && ts.getNameOfDeclaration(declaration);
    const from = name && declaration && ts.isClassDeclaration(declaration) ? this.view.draftOf(name)?.path : undefined;
    const marked = name && this.view.slotsAt(name).find((slot): slot is Shape => "owner" in slot);
    return marked ?? (name && from ? this.view.project.shape({ name: name.getText(), from }) : undefined);
  }

  private inferred(node: ts.VariableDeclaration | ts.PropertyDeclaration | ts.ParameterDeclaration): Type {
    const { view } = this;
    const value = node.initializer as ts.Expression;
    const spelled = spell(view, value);
    return spelled.kind === "word" && spelled.text.startsWith("typeof ")
      ? spelled
      : reflect(view, view.typeOf(ts.isArrayBindingPattern(node.name) ? value : node.name));
  }

  /** A callback may reuse its parameter for another type, which is no concern of the signature that it implements. */
  private reused(node: ts.Node | undefined): Slot | undefined {
    const [draft, origin] = [node && this.view.draftOf(node), node && this.view.origin(node)];
    if (!node || !ts.isParameter(node) || node.type || !draft || !origin) return undefined;
    return this.offer(
      node,
      () => reflect(this.view, this.view.typeOf(node.name)),
      (made) => draft.annotate(origin, made),
    );
  }

  private contextOf(fn: Callable): ts.SignatureDeclaration | undefined {
    const context = this.view.checker.getContextualType(fn as ts.Expression)?.getNonNullableType();
    const declaration = context?.getCallSignatures()[0]?.declaration;
    return declaration && !ts.isJSDocSignature(declaration) && declaration !== fn && !isCallable(declaration)
      ? declaration
      : undefined;
  }

  private member(node: ts.PropertySignature | ts.PropertyDeclaration | ts.MethodSignature): Member | undefined {
    return this.view.isInserted(node)
      ? this.view
          .fieldsAt(node.parent)
          ?.members.find(({ name, inferred }) => name === memberName(node.name) && !inferred)
      : undefined;
  }

  private argumentsOf(holder: ts.Expression): Slot[] {
    const declaration = this.symbolOf(inner(holder))?.valueDeclaration;
    const made =
      declaration && ts.isVariableDeclaration(declaration) && declaration.initializer
        ? this.view.origin(inner(declaration.initializer))
        : undefined;
    const written = made && this.view.draftOf(holder)?.declared.typeArguments[keyOf(made)];
    const slot = written ? undefined : this.of(holder);
    const args =
      written ??
      partsOf(slot?.type ?? UNKNOWN).flatMap((part) => (part.kind === "name" && !part.from ? (part.args ?? []) : []));
    if (slot) for (const arg of args) this.parents.set(arg, slot);
    return args;
  }

  inside(slot: Slot | undefined): Slot | undefined {
    const content = slot && contentOf(slot.type);
    if (slot && content) this.parents.set(content, slot);
    return content;
  }

  /** Unlike `inside`, it passes over a record. */
  private elementOf(slot: Slot | undefined): Slot | undefined {
    const element = slot && partsOf(slot.type).find((part) => part.kind === "array")?.element;
    if (slot && element) this.parents.set(element, slot);
    return element;
  }

  private offer(node: ts.Node, current: () => Type, write: (slot: Slot) => void): Slot {
    // Most are only asked whether they are open, and never for their type.
    let type: Type | undefined;
    const slot = this.offered.get(node) ?? {
      get type(): Type {
        return (type ??= best(current));
      },
      set type(given: Type) {
        type = given;
      },
    };
    this.offered.set(node, slot);
    // As plain data, since the getter would keep this whole compilation alive.
    this.unwritten.set(slot, () => write(Object.defineProperty(slot, "type", { value: slot.type, writable: true })));
    return slot;
  }
}

/** A pattern takes its members for granted, so its type cannot take in a value without them. */
function withNeeds(slot: Slot | undefined, node: ts.Node): Slot | undefined {
  const isNamed = ts.isVariableDeclaration(node) || ts.isParameter(node);
  if (!slot || !isNamed || !ts.isObjectBindingPattern(node.name)) return slot;
  const uses = node.name.elements.flatMap(
    (one) => (!one.dotDotDotToken && memberName(one.propertyName ?? one.name)) || [],
  );
  return Object.assign(slot, { uses, needed: !ts.isParameter(node) || !node.initializer });
}
