/** Mends errors in the types that we wrote ourselves. */
import ts from "typescript";
import type { Shape } from "../draft";
import { keyOf } from "../source";
import { inner, isCallable, isInvocation, memberName, type Callable } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  embedded,
  embeddedIn,
  filter,
  global,
  hasTypeParameter,
  isVague,
  namesIn,
  partsOf,
  present,
  slotsIn,
  withEmbedded,
  word,
  type Slot,
  type Type,
} from "../types";
import { mendHeritage, unmixClashes } from "./classes";
import { dropOverload, mendImplementation } from "./overloads";
import { reflect } from "./reflect";
import type { Round } from "./round";

const NEVER_RETURNS = 2355;
const LACKS_RETURN = [NEVER_RETURNS, 2366, 2847, 7030];
const NOT_A_PROMISE = [1055, 1064, 2705];
const WRONG_BASE = [2415, 2417, 2430];
const CLASHING_BASES = 2320;
/** Rounds before a type goes without the bases that it does not fit. */
const PATIENCE = 1;
const UNFIT_OVERLOAD = 2394;
const NOT_A_TYPE = [2693, 2709, 2749];
const TAKES_NO_TYPES = [2558, 2743];
const NOT_A_LIST = 2370;
const BREAKS_CONSTRAINT = 2344;
const OUTSIDE_INDEX = [2411, 2413];

export function mendInserted(round: Round, node: ts.Node, code: number): boolean {
  const { view, places } = round;
  const owner = ts.findAncestor(node, (above) => view.fieldsAt(above) !== undefined);
  const fields = owner && view.fieldsAt(owner);
  const slot = ts.findAncestor(node, (above) => ts.isTypeNode(above) && view.slotsAt(above).length > 0);
  const innermost = slot && view.slotsAt(slot).at(ts.isTypeReferenceNode(slot) || ts.isTypeQueryNode(slot) ? -1 : 0);
  const result = slot && isCallable(slot.parent) ? view.slotsAt(slot)[0] : undefined;

  if (unpublish(round, node)) return true;
  const limited = ts.findAncestor(node, ts.isTypeParameterDeclaration);
  if (limited && dropLimit(round, limited)) return true;
  if (ts.isVariableDeclaration(node.parent) && node.parent.name === node && assertInstead(round, node.parent))
    return true;
  const call = TAKES_NO_TYPES.includes(code) ? ts.findAncestor(node, isInvocation) : undefined;
  const origin = call && view.origin(call);
  if (origin) return delete view.draftOf(node)?.declared.typeArguments[keyOf(origin)] && places.touch();
  const returned =
    (slot?.parent as Callable | undefined)?.asteriskToken && result?.type.kind === "name"
      ? result.type.args?.[1]
      : undefined;
  if (returned && LACKS_RETURN.includes(code)) return places.set(returned, VOID);
  const predicate = ts.findAncestor(node, ts.isTypePredicateNode);
  if (result && predicate) {
    result.guards = undefined;
    return places.set(result, predicate.assertsModifier ? VOID : word("boolean")) || places.touch(result);
  }
  if (result && code === NEVER_RETURNS && isVague(result.type)) return places.set(result, VOID);
  if (result && LACKS_RETURN.includes(code))
    return places.widen(
      places.result(slot?.parent as ts.FunctionDeclaration),
      code === NEVER_RETURNS ? VOID : UNDEFINED,
    );
  if (result && NOT_A_PROMISE.includes(code)) return places.set(result, global("Promise", result.type));
  if (fields?.index && OUTSIDE_INDEX.includes(code)) return places.set(fields.index, UNKNOWN);
  if (
    code === BREAKS_CONSTRAINT &&
    innermost &&
    ts.isNewExpression(slot.parent) &&
    places.set(innermost, word("object"))
  )
    return true;
  const list = code === NOT_A_LIST ? ts.findAncestor(node, ts.isParameter) : undefined;
  if (list) return places.redeclare(list, () => arrayOf(UNKNOWN));
  if (code === BREAKS_CONSTRAINT && innermost && isVague(innermost.type) && slot.parent)
    return mendConstraint(round, slot);
  if (owner && WRONG_BASE.includes(code) && mendHeritage(round, owner)) return true;
  if (owner && code === CLASHING_BASES && unmixClashes(round, owner)) return true;
  // A class's own members are reported there and here, and mending them is enough.
  if (owner && WRONG_BASE.includes(code) && round.tries(owner, "bases") < PATIENCE) return round.waits();
  if (code === UNFIT_OVERLOAD)
    return dropOverload(round, node) || mendImplementation(round, node) || dropDocumented(round, node);

  const imported = ts.findAncestor(
    node,
    (above) => ts.isImportDeclaration(above) || ts.isImportEqualsDeclaration(above),
  );
  if (imported)
    return forget(round, node, (name) =>
      new RegExp(`\\b${name.split(".")[0].replace(/\W/g, "\\$&")}\\b`).test(
        ts.findAncestor(node, ts.isImportSpecifier)?.getText() ?? imported.getText(),
      ),
    );
  if (NOT_A_TYPE.includes(code) && forget(round, node, (name) => name === node.getText())) return true;
  const member = ts.findAncestor(
    node,
    (above) => above.parent === owner && (ts.isTypeElement(above) || ts.isClassElement(above)),
  ) as ts.NamedDeclaration | undefined;
  if (innermost && (!member || slot.pos >= member.pos)) {
    const unknownName = ts.isTypeReferenceNode(node.parent) ? node.getText() : undefined;
    const rest = filter(
      innermost.type,
      (part) => !(part.kind === "word" ? part.text === unknownName : part.kind === "name" && part.name === unknownName),
    );
    innermost.open = false;
    return places.set(
      innermost,
      partsOf(rest).length < partsOf(innermost.type).length && partsOf(present(rest)).length ? rest : UNKNOWN,
    );
  }
  const name = member?.name && (memberName(member.name as ts.PropertyName) ?? member.name.getText());
  if (fields && name !== undefined && fields.members.some((one) => one.name === name)) {
    fields.members = fields.members.filter((one) => one.name !== name);
    return places.touch();
  }
  const declaration = ts.findAncestor(
    node,
    (above) => ts.isInterfaceDeclaration(above) || ts.isTypeAliasDeclaration(above) || ts.isClassDeclaration(above),
  ) as ts.DeclarationStatement | undefined;
  const shape = declaration?.name && view.slotsAt(declaration.name).find((one): one is Shape => "owner" in one);
  if (shape?.keyword) return false;
  if (shape?.bases.length) {
    shape.bases = [];
    return places.touch();
  }
  if (shape?.form === "type") return places.set(shape, UNKNOWN);
  const parameter = ts.findAncestor(node, ts.isParameter);
  return (
    parameter?.type !== undefined &&
    view
      .slotsAt(parameter.type)
      .some((one) =>
        places.set(one, parameter.dotDotDotToken ? { kind: "array", element: { type: UNKNOWN } } : UNKNOWN),
      )
  );
}

/** A type that cannot be passed on under its name is still there for users to infer. */
function unpublish({ view, places }: Round, at: ts.Node): boolean {
  const line = ts.findAncestor(at, (above) => ts.isTypeAliasDeclaration(above) || ts.isExportSpecifier(above));
  const { published = {} } = view.draftOf(at)?.declared ?? {};
  const name = line && (ts.isExportSpecifier(line) || ts.isModuleBlock(line.parent)) ? line.name.text : "";
  return Object.hasOwn(published, name) && delete published[name] && places.touch();
}

/** An `@overload` that its function cannot be made to fit goes. One from a declaration file is a promise, and stays. */
function dropDocumented({ view, places }: Round, at: ts.Node): boolean {
  const overload = ts.findAncestor(at, ts.isFunctionLike);
  const signature = overload && view.signatureAt(overload);
  for (const slots of Object.values(view.draftOf(at)?.declared.promised ?? {})) {
    const place = slots.findIndex(({ type, documented }) => documented && type === signature);
    if (place >= 0) return places.touch(slots.splice(place, 1)[0]);
    // Half of our own would refuse the other half's calls.
    if (slots.some(({ type, provisional }) => provisional && type === signature))
      return places.touch(slots.splice(0)[0]);
  }
  return false;
}

/** An exported value that does not fit the type of its constant is cast to it. */
function assertInstead({ view, places }: Round, { type, initializer }: ts.VariableDeclaration): boolean {
  const value = type && initializer && view.origin(inner(initializer));
  const draft = value && view.draftOf(type);
  const slot = value && draft?.annotation(value.parent);
  if (!draft || !slot) return false;
  delete draft.declared.annotations[keyOf(value.parent)];
  draft.declared.assertions[keyOf(value)] = { to: slot };
  return places.touch();
}

/** A type parameter goes without a limit or a default that does not check. */
function dropLimit({ view, places }: Round, { name, parent }: ts.TypeParameterDeclaration): boolean {
  const declared = ts.getNameOfDeclaration(parent as ts.Declaration);
  const shape = declared && view.slotsAt(declared).find((one): one is Shape => "owner" in one);
  const origin = view.origin(parent);
  const key = origin ? keyOf(origin) : shape?.form === "class" ? shape.node : undefined;
  const owner = key ? undefined : (shape ?? (ts.isFunctionLike(parent) ? view.signatureAt(parent) : undefined));
  const all = view.draftOf(name)?.declared.generics ?? {};
  const before = key ? all[key] : owner?.generics;
  const after = before?.replace(
    new RegExp(`(?<=^|, )(${name.text.replaceAll("$", "\\$")})\\b(?: extends \0[^\0]*\0)?( = \0[^\0]*\0)?`),
    (_, own: string, fallback?: string) => (fallback ? `${own} = unknown` : own),
  );
  if (!after || after === before) return false;
  if (key) all[key] = after;
  else if (owner) owner.generics = after;
  return places.touch();
}

/** `unknown` will not do as a type argument: its limit will, or else the whole type gives way. */
function mendConstraint(round: Round, argument: ts.Node): boolean {
  const { view, places } = round;
  const reference = argument.parent as ts.NodeWithTypeArguments;
  const name = ts.isTypeReferenceNode(reference)
    ? reference.typeName
    : ts.isExpressionWithTypeArguments(reference)
      ? reference.expression
      : undefined;
  const named = name && view.checker.getSymbolAtLocation(name);
  const generic =
    named &&
    (named.flags & ts.SymbolFlags.Alias ? view.checker.getAliasedSymbol(named) : named).declarations?.find(
      (node) => "typeParameters" in node,
    );
  const parameter =
    generic &&
    ts.getEffectiveTypeParameterDeclarations(generic as ts.InterfaceDeclaration)[
      reference.typeArguments?.indexOf(argument as ts.TypeNode) ?? 0
    ];
  const limit = parameter?.constraint && view.checker.getTypeFromTypeNode(parameter.constraint);
  const [slot] = view.slotsAt(argument);
  // A limit that names another parameter cannot be written here, and `never` keeps within any.
  if (limit && hasTypeParameter(reflect(view, limit, true))) return places.set(slot, word("never"));
  if (
    limit &&
    round.tries(name ?? reference, "constraint") === 0 &&
    !isVague(reflect(view, limit)) &&
    places.set(slot, reflect(view, limit, true))
  )
    return true;
  const whole = ts.findAncestor(
    reference,
    (above) => view.slotsAt(above).length > 0 && above.getStart() < argument.getStart(),
  );
  return whole !== undefined && places.set(view.slotsAt(whole).at(-1) as Slot, UNKNOWN);
}

/** A name that cannot be imported after all is `unknown` wherever the file mentions it. */
function forget({ view, places }: Round, at: ts.Node, isLost: (name: string) => boolean): boolean {
  const draft = view.draftOf(at);
  const lost = (type: Type): boolean =>
    namesIn(type).some(({ name, from }) => from && from !== draft?.path && isLost(name));
  const clean = (slot: Slot): boolean => {
    if (!lost(slot.type)) return false;
    slotsIn(slot.type).forEach(clean);
    return !lost(slot.type) || places.set(slot, NOTHING);
  };
  const without = (generics: string): string =>
    withEmbedded(generics, (type) => [embedded(lost(type) ? UNKNOWN : type)]).join("");
  const { generics = {} } = draft?.declared ?? {};
  const shapes = view.project.shapesOf(draft?.path ?? "");
  const limits = [...Object.values(generics), ...shapes.map((shape) => shape.generics)].flatMap(embeddedIn);
  for (const key of Object.keys(generics)) generics[key] = without(generics[key]);
  for (const shape of shapes) shape.generics &&= without(shape.generics);
  for (const [key, type] of Object.entries(draft?.declared.expected ?? {}))
    if (lost(type)) delete draft?.declared.expected[key];
  return [...(draft?.slots() ?? []), ...shapes].map(clean).includes(true) || (limits.some(lost) && places.touch());
}
