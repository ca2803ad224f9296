/** Changes the declaration behind a value. Each change is counted, since the code must be checked again. */
import ts from "typescript";
import { someFunction, sortOf } from "../infer/blend";
import { keyOf } from "../source";
import { enclosingCallable, isAccess, isAsync, isTarget, isTested, outer, type Access } from "../syntax";
import {
  NOTHING,
  copy,
  filter,
  hasTypeParameter,
  identity,
  isBlank,
  isNothing,
  isNullish,
  isTypeParameter,
  isWord,
  partsOf,
  readable,
  slotOf,
  union,
  type Fields,
  type Member,
  type Signature,
  type Slot,
  type Type,
} from "../types";
import { WHOLE_MODULE } from "../write/imports";
import { Locator } from "./locator";

export class Places extends Locator {
  changes = 0;
  private readonly changed = new Set<Slot>();

  set(slot: Slot, type: Type): boolean {
    if (identity(slot.type) === identity(type)) return false;
    slot.type = copy(type);
    return this.touch(slot);
  }

  /** `set`, for a declaration that may have no slot. */
  redeclare(node: ts.Node | undefined, type: (current: Type) => Type): boolean {
    const slot = this.ofDeclaration(node);
    return slot !== undefined && this.set(slot, type(slot.type));
  }

  widen(slot: Slot | undefined, given: Type): boolean {
    const { project } = this.view;
    const hasObjects = partsOf(slot?.type ?? NOTHING).some((part) => part.kind === "name" && project.shape(part));
    const isIdle = (part: Type): boolean =>
      (hasObjects && isWord(part, "object")) || (slot?.needed === true && isNullish(part) && !isBlank(given));
    const type = filter(given, (part) => !isIdle(part));
    // A plain null or undefined is no guess, and could go in only by force.
    const isFixed = slot?.settled && (slot.documented || !partsOf(given).every(isNullish));
    if (!slot || isFixed || isNothing(type) || isWord(slot.type, "unknown")) return false;
    const isFunction = partsOf(type).some((part) => sortOf(part, project) === "function");
    const isNamed = slot.open && partsOf(type).some((part) => part.kind === "name");
    // What the tests saw here came in through that parameter. Any other source will show itself in the next round.
    const becomesGeneric = !slot.documented && partsOf(type).some(isTypeParameter) && !hasTypeParameter(slot.type);
    const givesWay = (part: Type): boolean =>
      Boolean(
        (becomesGeneric && !isNullish(part)) ||
        (isFunction && part.kind === "signature" && part.vague) ||
        (isNamed && (isWord(part, "object") || (slot.demanded && part.kind === "fields"))),
      );
    const kept = filter(slot.type, (part) => !givesWay(part));
    return this.set(slot, readable(project.simplify(union(kept, type))));
  }

  /** `widen`, for what was seen to go in. That outranks what the slot's readers need. */
  admit(slot: Slot | undefined, type: Type): boolean {
    if (!slot || this.hasChanged(slot)) return slot !== undefined;
    return this.widen(Object.assign(slot, { settled: false, needed: false, uses: undefined }), type);
  }

  makeOptional(slot: Slot | undefined): boolean {
    if (!slot || slot.optional || slot.settled) return false;
    slot.optional = true;
    return this.touch(slot);
  }

  /** A parameter that its function looks into without a test has to be given. */
  allowOmitting(declaration: ts.Declaration | undefined): boolean {
    const original = declaration && ts.isParameter(declaration) ? this.implementation(declaration) : undefined;
    const uses = original ? this.view.references(original.name) : [];
    const isLookedInto = uses.some(
      (use) => isAccess(outer(use).parent) && (outer(use).parent as Access).expression === outer(use),
    );
    if (isLookedInto && !uses.some((use) => isTested(use) || isTarget(use))) return false;
    const slot = this.ofDeclaration(declaration);
    // A narrowed type says what the value is if it is given. A cast of the function would check no argument.
    if (slot?.settled && !slot.documented && !slot.optional && !isLookedInto)
      return this.touch(Object.assign(slot, { optional: true }));
    return this.makeOptional(slot);
  }

  addMember(to: Fields, member: Member): boolean {
    const known = to.members.find(({ name, static: isStatic }) => name === member.name && isStatic === member.static);
    // Another error in this round has added it already.
    if (known?.open && known.type.kind === "signature" && member.type.kind === "signature")
      joinCalls(known.type, member.type);
    else if (known?.open && !member.method) this.widen(known, member.type);
    if (known) return true;
    const firstMethod = member.method ? -1 : to.members.findIndex(({ method }) => method);
    to.members.splice(firstMethod < 0 ? to.members.length : firstMethod, 0, copy(member));
    return this.touch();
  }

  hasChanged(slot: Slot): boolean {
    return this.changed.has(slot);
  }

  touch(slot?: Slot): true {
    if (slot) this.changed.add(slot);
    this.write(slot);
    this.changes++;
    return true;
  }

  /** Gives an object literal a declared type in place of the inferred one, so that it can be changed. */
  pin(declaration: ts.Node | undefined, given?: Type): boolean {
    const { view } = this;
    const literal = declaration && (ts.isObjectLiteralElement(declaration) ? declaration.parent : declaration);
    if (!literal || !ts.isObjectLiteralExpression(literal) || literal.properties.some(ts.isSpreadAssignment))
      return false;
    const [draft, origin, { parent }] = [view.draftOf(literal), view.origin(literal), outer(literal)];
    if (ts.isPropertyAssignment(parent) && !given && this.pin(parent)) return true;
    const type = given ?? view.expected(literal);
    const isModule = ts.isExportAssignment(parent) || (type.kind === "name" && type.name === WHOLE_MODULE);
    if (!draft || !origin || isNothing(type) || draft.cast(origin) || isModule) return false;
    const fn = ts.isReturnStatement(parent) ? enclosingCallable(parent) : undefined;
    const owner =
      ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name) && !parent.type
        ? parent
        : fn && !fn.type && !isAsync(fn) && !fn.asteriskToken
          ? fn
          : undefined;
    const annotated = owner && view.origin(owner);
    if (annotated) draft.annotate(annotated, slotOf(given ?? union(type, view.expected(owner, fn ? "@result" : ""))));
    else if (given) return false;
    else draft.declared.assertions[keyOf(origin)] = { to: { type } };
    return this.touch();
  }

  /** A parameter as its function has it, also for the copy in a constructor function's class. */
  private implementation(parameter: ts.ParameterDeclaration): ts.ParameterDeclaration | undefined {
    const { parent } = parameter;
    if (!ts.isConstructorDeclaration(parent) || parent.body) return parameter;
    const fn = this.view.typeOf(parent.parent).getSymbol()?.declarations?.find(ts.isFunctionDeclaration);
    return fn?.parameters.find(({ name }) => name.getText() === parameter.name.getText());
  }
}

/** One signature for two calls of a member. Nothing could call a union of them. */
function joinCalls(known: Signature, other: Signature): void {
  other.parameters.forEach(({ type }, at) => {
    const own = known.parameters[at];
    if (!own || own.rest || identity(own.type) === identity(type)) return;
    const areFunctions = own.type.kind === "signature" && type.kind === "signature";
    Object.assign(
      own,
      areFunctions ? { type: someFunction(), open: false } : { type: readable(union(own.type, copy(type))) },
    );
  });
}
