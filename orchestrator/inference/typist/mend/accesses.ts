/** Mends a property or an element that its receiver's type does not have. */
import ts from "typescript";
import { heirsWith } from "./heirs";
import { keyOf } from "../source";
import {
  accessName,
  dotted,
  hasModifier,
  inner,
  isAccess,
  isIdentifierName,
  isReserved,
  isTested,
  isThis,
  memberName,
  outer,
  required,
  writeTo,
  type Access,
} from "../syntax";
import {
  UNDEFINED,
  best,
  fields,
  filter,
  global,
  identity,
  intersection,
  isBlank,
  isNothing,
  isNullish,
  isWord,
  partsOf,
  present,
  union,
  word,
  type Fields,
  type Member,
  type Type,
} from "../types";
import { WHOLE_MODULE } from "../write/imports";
import { takeDefault } from "./declarations";
import { demand, demandOfName, demandOfUses, memberFor } from "./demand";
import { declareMembers } from "./guesses";
import { mendIndex } from "./indexes";
import { reflect, spell } from "./reflect";
import type { Round } from "./round";
import { isAbsent, isBare, isFunction, partsIn, type View } from "./view";

const MOST_USES = 50;

export function mendAccess(round: Round, access: Access): boolean {
  const { view } = round;
  const key = ts.isElementAccessExpression(access) ? access.argumentExpression : undefined;
  const keyType = key && view.typeOf(key);
  const isSymbol =
    keyType !== undefined &&
    (keyType.flags & ts.TypeFlags.UniqueESSymbol) !== 0 &&
    dotted(key as ts.Expression) !== undefined;
  const name = isSymbol ? `[${dotted(key as ts.Expression)}]` : accessName(access);
  if (name === undefined) return mendIndex(round, access as ts.ElementAccessExpression);
  const escaped = isSymbol ? (keyType as ts.UniqueESSymbolType).escapedName : ts.escapeLeadingUnderscores(name);
  const has = (type: ts.Type): boolean =>
    view.checker
      .getApparentType(type)
      .getProperties()
      .some(({ escapedName }) => escapedName === escaped) ||
    (!isSymbol &&
      (view.checker.getPropertyOfType(view.checker.getApparentType(type), name) ?? type.getStringIndexType()) !==
        undefined);
  if (!isSymbol && isTested(access) && declareLack(round, access.expression, has, name)) return true;
  return provide(
    round,
    access.expression,
    has,
    () => attachedModule(view, access, name) ?? memberFor(view, access, name),
  );
}

/** In `main.part = require("./part")`, the member is that module, whatever the tests did with it. */
function attachedModule(view: View, access: Access, name: string): Member | undefined {
  const [draft, value] = [view.draftOf(access), writeTo(access)?.right];
  const specifier = value && required(view.origin(inner(value)) ?? value);
  const from = draft && specifier && view.compiler.locate(specifier, draft);
  if (!from || !view.project.visible.has(from) || !isFunction(view.typeOf(access.expression))) return undefined;
  return { name, type: { kind: "name", name: WHOLE_MODULE, from }, open: true };
}

/** A test for a member tells the parts of a union apart, once the others are declared to lack it. */
function declareLack(round: Round, receiver: ts.Expression, has: (type: ts.Type) => boolean, name: string): boolean {
  const { view, places } = round;
  const parts = partsIn(view.typeOf(receiver)).filter((part) => !isAbsent(part));
  const lacking = parts.filter((part) => !has(part));
  const bases = new Set([...view.project.shapes.values()].map(({ parent }) => parent && view.project.shape(parent)));
  const owners = lacking.flatMap((part) => {
    const shape = places.shapeOf(part);
    return (shape && !bases.has(shape) && !isFunction(part) && places.fieldsOf(part)) || [];
  });
  if (lacking.length === parts.length || owners.length < lacking.length || round.castOn(receiver)) return false;
  if (round.tries(receiver, `without ${name}`) > 0) return false;
  return owners.map((owner) => places.addMember(owner, { name, type: word("never"), optional: true })).includes(true);
}

/** `const { name } = value`. */
export function mendElement(round: Round, element: ts.BindingElement): boolean {
  const { view, places } = round;
  const name = memberName(element.propertyName ?? element.name);
  const owner = element.parent.parent;
  if (name === undefined) return false;
  const member = (): Member => ({
    name,
    type: demandOfName(view, element.name),
    open: true,
    optional: element.initializer !== undefined,
  });
  const type = view.typeOf(element.parent);
  if (ts.isVariableDeclaration(owner) && owner.initializer && !owner.type)
    return provide(
      round,
      owner.initializer,
      (part) => view.checker.getApparentType(part).getProperty(name) !== undefined,
      member,
    );
  const ours = places.fieldsOf(type.getNonNullableType());
  const slot = places.ofDeclaration(owner);
  if (ours && !type.isUnion()) return places.addMember(ours, member());
  // A pattern within a pattern takes its member for granted.
  if (ts.isBindingElement(owner) && slot?.optional && !slot.documented)
    return places.touch(Object.assign(slot, { optional: false, settled: true, type: present(slot.type) }));
  const iterated = ts.isForOfStatement(owner.parent.parent) ? owner.parent.parent.expression : undefined;
  if (iterated)
    return round.castTo(
      iterated,
      global(
        "Iterable",
        best(view.expected(owner), () => demandOfName(view, element.parent)),
      ),
    );
  return (
    slot !== undefined &&
    places.set(
      slot,
      partsOf(slot.type).some(isNullish) && !isNothing(present(slot.type))
        ? present(slot.type)
        : demandOfName(view, element.parent),
    )
  );
}

function provide(
  round: Round,
  receiver: ts.Expression,
  has: (type: ts.Type) => boolean,
  needed: () => Member,
): boolean {
  const { view, places } = round;
  const type = view.typeOf(receiver);
  const parts = partsIn(type).filter((part) => !isAbsent(part));
  if (takeDefault(round, receiver, has)) return true;
  if (parts.some(isBare) && declareMembers(round, receiver)) return true;
  const maker = classBehind(view, receiver);
  if (maker && !round.castOn(receiver) && round.castTo(receiver, maker)) return true;
  const literal = parts.find((part) => part.getSymbol()?.flags === ts.SymbolFlags.ObjectLiteral);
  if (literal && !parts.some(has) && places.pin(literal.getSymbol()?.valueDeclaration)) return true;
  if (parts.some(has) || !parts.length || (isBare(type) && !places.fieldsOf(parts[0]))) {
    // A test for a member is how code tells the parts of a union apart, so the member must stay optional.
    return (
      round.narrow(
        receiver,
        has,
        () =>
          demandOfAll(view, receiver) ??
          withMember(
            best(() => demand(view, receiver), fields([])),
            needed(),
          ),
      ) || stopChain(round, receiver)
    );
  }

  const member = needed();
  const seen = present(view.expected(receiver));
  const current = present(reflect(view, type, true));
  const isOther =
    !isNothing(seen) &&
    !isWord(seen, "unknown") &&
    partsOf(seen).every((part) => !partsOf(current).some((one) => identity(one) === identity(part)));
  const knowsBetter =
    isOther &&
    seen.kind === "name" &&
    !(isThis(inner(receiver)) && places.fieldsOf(parts[0])) &&
    (parts.length > 1 || mayHave(round, seen, member.name));
  if (knowsBetter && round.tries(receiver, "seen") === 0) return round.castTo(receiver, seen);

  const { heirs, differ } = heirsWith(round, parts.length === 1 ? places.shapeOf(parts[0]) : undefined, member);
  if (!isNothing(heirs) && round.tries(receiver, "heir") === 0 && round.castTo(receiver, heirs)) return true;

  const likeliest = partsOf(round.likeliest(current, seen)).map(identity);
  const chosen = parts.filter((part) => parts.length === 1 || likeliest.includes(identity(reflect(view, part, true))));
  if (!differ && round.tries(receiver, member.name) < 3) {
    if (chosen.map((part) => declareMember(round, part, member)).includes(true)) return true;
    if (parts.length === 1 && extendDeclaration(round, receiver, parts[0], member)) return true;
  }
  const objects = filter(round.likeliest(current, seen), (part) => part.kind !== "word");
  return (
    round.castTo(
      receiver,
      withMember(parts.length > 1 && partsOf(objects).length === 1 ? objects : spell(view, receiver), member),
    ) ||
    stopChain(round, receiver) ||
    round.castTo(receiver, fields([member]), true)
  );
}

/** The compiler knows of `this.constructor` only that it is a function. */
function classBehind(view: View, receiver: ts.Expression): Type | undefined {
  const access = inner(receiver);
  if (!isAccess(access) || accessName(access) !== "constructor") return undefined;
  const made = reflect(view, view.checker.getApparentType(view.typeOf(access.expression)));
  const isClass = made.kind === "name" && !made.args && view.project.shape(made)?.form === "class";
  return isClass ? { ...made, typeOf: true } : undefined;
}

/** What a variable's other uses need too, if that is a type with a name. It reads better than one member does. */
function demandOfAll(view: View, receiver: ts.Expression): Type | undefined {
  const uses = ts.isIdentifier(inner(receiver)) ? view.references(inner(receiver)) : [];
  const members = uses.length <= MOST_USES ? uses.filter((use) => isAccess(outer(use).parent)) : [];
  const all = members.length > 1 ? present(demandOfUses(view, members)) : undefined;
  return all?.kind === "name" && view.project.shape(all) ? all : undefined;
}

/** Whether a type that was observed could declare a member: it does, or it is ours to extend. */
function mayHave({ view }: Round, type: Type, name: string): boolean {
  return (
    type.kind === "name" &&
    (view.project.shape(type) !== undefined || type.from !== undefined || !(name in Object.prototype))
  );
}

/** The middle of an optional chain cannot be cast, so its start is, to all that the chain needs. */
export function stopChain(round: Round, receiver: ts.Expression): boolean {
  let start = inner(receiver);
  if (!ts.isOptionalChain(start)) return false;
  while (ts.isOptionalChain(start)) start = inner(start.expression);
  return round.castTo(
    start,
    union(chainDemand(round, start), filter(reflect(round.view, round.view.typeOf(start)), isNullish)),
  );
}

function chainDemand(round: Round, node: ts.Expression): Type {
  const { parent } = node;
  const continues =
    ts.isPropertyAccessExpression(parent) &&
    ts.isOptionalChain(parent.parent) &&
    parent.parent.expression === parent &&
    !ts.isCallExpression(parent.parent);
  return continues
    ? fields([
        {
          name: parent.name.text,
          type: chainDemand(round, parent),
          optional: "questionDotToken" in parent.parent && parent.parent.questionDotToken !== undefined,
        },
      ])
    : demand(round.view, node);
}

/** A type and one member more. An extension that is already there takes it in. */
function withMember(type: Type, member: Member): Type {
  const parts = type.kind === "intersection" ? type.parts : [type];
  const extension = parts.find(
    (part): part is Fields => part.kind === "fields" && (!part.index || part.members.length > 0),
  );
  const builtIn = isWord(type, "string")
    ? String
    : isWord(type, "number")
      ? Number
      : type.kind === "array"
        ? Array
        : type.kind === "signature"
          ? Function
          : type.kind === "name" && type.name === "RegExp"
            ? RegExp
            : undefined;
  if (builtIn && Object.hasOwn(builtIn.prototype, member.name)) return type;
  const members = [...(extension?.members ?? []).filter(({ name }) => name !== member.name), member];
  return intersection(...parts.filter((part) => part !== extension && !isWord(part, "object")), {
    ...extension,
    ...fields(members),
  });
}

function declareMember(round: Round, type: ts.Type, member: Member): boolean {
  const { view, places } = round;
  const shape = places.shapeOf(type);
  if (shape?.type.kind === "signature") shape.type = { ...fields([]), signatures: [shape.type] };
  const apparent = view.checker.getApparentType(type);
  const isStatic =
    apparent.getSymbol()?.valueDeclaration !== undefined &&
    ts.isClassLike(apparent.symbol.valueDeclaration as ts.Node) &&
    apparent.getConstructSignatures().length > 0;
  const fn = isFunction(apparent) ? apparent.getSymbol()?.declarations?.find(ts.isFunctionDeclaration) : undefined;
  if (fn) return declareStatic(round, fn, member);

  // A field belongs to the first class in the line that sets it.
  let owner = apparent;
  let seen = pending(round, owner, member.name);
  for (let base = baseOf(owner); base && !isStatic; base = baseOf(base)) {
    if (pending(round, base, member.name)) [owner, seen] = [base, pending(round, base, member.name)];
  }
  const ours = shape?.type.kind === "fields" && owner === apparent ? shape.type : places.fieldsOf(owner);
  const symbol = /^\[(?!Symbol\.)([\w$]+)/.exec(member.name)?.[1];
  const home = view.draftOf(
    owner.getSymbol()?.declarations?.[0] ?? owner.aliasSymbol?.declarations?.[0] ?? view.files[0].tree,
  );
  if (!ours || (symbol && !home?.source.topLevel(symbol))) return false;
  const optional =
    (seen ?? member).optional ||
    (shape !== undefined && (shape.node ?? shape.constructs) === undefined && !member.method);
  return places.addMember(ours, {
    ...member,
    ...(seen && { ...seen, open: seen.open || isBlank(seen.type) }),
    optional,
    method: (seen ?? member).method && !optional,
    static: isStatic || undefined,
  });
}

function declareStatic({ view, places }: Round, fn: ts.FunctionDeclaration, { name, type, optional }: Member): boolean {
  const statics =
    ts.isSourceFile(fn.parent) && !hasModifier(fn, ts.SyntaxKind.DefaultKeyword)
      ? view.draftOf(fn)?.declared.statics
      : undefined;
  if (!statics || !fn.name || !isIdentifierName(name) || isReserved(name)) return false;
  const members = Object.hasOwn(statics, fn.name.text) ? statics[fn.name.text] : (statics[fn.name.text] = []);
  if (!members.some((member) => member.name === name))
    members.push({ name, type: optional ? union(type, UNDEFINED) : type, open: true });
  return places.touch();
}

function baseOf(type: ts.Type): ts.Type | undefined {
  const target = (type as ts.TypeReference).target ?? type;
  return target.isClassOrInterface() ? target.getBaseTypes()?.[0] : undefined;
}

/** What was seen in a field that a class sets and, having a base class, has not declared yet. */
function pending({ view }: Round, type: ts.Type, name: string): Member | undefined {
  const declaration = type.getSymbol()?.valueDeclaration;
  const origin = declaration && view.origin(declaration);
  return origin && view.draftOf(declaration)?.declared.pending[`${keyOf(origin)}.${name}`];
}

/** `const error: Error & { code?: string } = new Error()` needs no cast, there or later. */
function extendDeclaration(round: Round, receiver: ts.Expression, type: ts.Type, member: Member): boolean {
  const { view, places } = round;
  const slot = round.castOn(receiver) || ts.isCallExpression(inner(receiver)) ? undefined : places.of(receiver);
  const declared = slot && present(slot.type);
  const isObject = (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) !== 0;
  if (
    !slot ||
    !declared ||
    !isObject ||
    partsOf(declared).length !== 1 ||
    declared.kind === "word" ||
    member.name.startsWith("[")
  )
    return false;
  if (declared.kind !== "intersection" && identity(declared) !== identity(reflect(view, type, true))) return false;
  return places.set(
    slot,
    union(withMember(declared, { ...member, optional: true, method: false }), filter(slot.type, isNullish)),
  );
}
