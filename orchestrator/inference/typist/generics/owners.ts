/** Finds the functions and classes that could have type parameters, and the types that are written in each. */
import ts from "typescript";
import type { Cast, Draft, Project, Shape } from "../draft";
import type { View } from "../mend/view";
import { keyOf } from "../source";
import {
  dotted,
  enclosingCallable,
  inner,
  invocationOf,
  isArgument,
  isCallable,
  nameOf,
  outer,
  readsArguments,
  walk,
  within,
  type Callable,
} from "../syntax";
import { UNKNOWN, namesIn, slotsIn, type Member, type Slot } from "../types";
import type { Mark } from "./marks";

/** A written type. Other declarations may share its slot, so `put` replaces that and leaves it unchanged. */
export interface Site {
  /** The original node that it belongs to. */
  node: ts.Node;
  /** A `face` is the signature by which others know a function. */
  role: "annotation" | "face" | "receiver" | "other";
  slot: Slot;
  put(slot: Slot): void;
}

export interface Owner {
  draft: Draft;
  node: Callable | ts.ClassDeclaration;
  /** The function itself, or those methods of the class that no other class has to agree with. */
  functions: Set<ts.Node>;
  sites: Site[];
  marks: Mark[];

  /** The project's own code uses the instances of this class. */
  isUsed: boolean;
}

export function findOwners(view: View): Owner[] {
  const used = usedClasses(view);
  return view.files.flatMap(({ draft, tree }) => {
    const { generics, overloads, promised } = draft.declared;
    const taken = [generics, promised].flatMap(Object.keys).flatMap((it) => draft.source.nodes.get(it) ?? []);
    // Only a function inside another has an overload that marks can follow.
    for (const node of Object.keys(overloads).flatMap((key) => draft.source.nodes.get(key) ?? []))
      if (!ts.isFunctionDeclaration(node) || !enclosingCallable(node)) taken.push(node);
    const owners = new Map<ts.Node, Owner>();
    const visit = (node: ts.Node): void => {
      const origin = isCallable(node) || ts.isClassDeclaration(node) ? (view.origin(node) as Owner["node"]) : undefined;
      const isFree = origin && !view.isKept(node, undefined) && !taken.some((one) => within(one, origin));
      const faces =
        isFree &&
        !holdsMaker(origin) &&
        !(isCallable(origin) && readsArguments(origin)) &&
        (isCallable(node) ? facesOf(view, node) : fieldsOf(view, node));
      if (!origin || !faces) return node.forEachChild(visit);
      const functions = ts.isClassDeclaration(node) ? node.members.filter((one) => isAlone(view, one)) : [node];
      owners.set(origin, {
        draft,
        node: origin,
        functions: new Set(functions.flatMap((one) => view.origin(one) ?? [])),
        sites: faces,
        marks: [],
        isUsed: used.has(nameOf(origin) ?? ""),
      });
    };
    visit(tree);
    for (const site of sitesIn(draft))
      owners.get(ts.findAncestor(site.node, (it) => owners.has(it)) ?? tree)?.sites.push(site);
    return [...owners.values()];
  });
}

/** The project's own vocabulary: the objects that several owners mention, and the callbacks that objects keep. */
export function sharedShapes(project: Project, owners: Owner[]): Set<Shape> {
  const ownerOf = new Map(owners.flatMap((owner) => owner.sites.map(({ slot }) => [slot, owner] as const)));
  const users = new Map<Shape, Set<Owner | Shape | undefined>>();
  const note = (user: Owner | Shape | undefined, { type }: Slot): void => {
    for (const shape of namesIn(type).flatMap((name) => project.shape(name) ?? []))
      users.set(shape, (users.get(shape) ?? new Set<Owner>()).add(user));
  };
  for (const slot of [...project.drafts.values()].flatMap((draft) => draft.slots())) note(ownerOf.get(slot), slot);
  for (const shape of project.shapes.values())
    for (const slot of shape.type.kind === "fields" ? slotsIn(shape.type) : [shape])
      note(ownerOf.get(slot) ?? shape, slot);
  const isKept = (user: Owner | Shape | undefined): boolean => !user || ("form" in user && user.type.kind === "fields");
  const isShared = ({ type }: Shape, all: Set<Owner | Shape | undefined>): boolean =>
    all.size > 1 && (type.kind !== "signature" || [...all].some(isKept));
  return new Set([...users].flatMap(([shape, all]) => (isShared(shape, all) ? shape : [])));
}

/** A constructor or a component is described elsewhere too. So is all that a function around one declares. */
function holdsMaker(owner: ts.Node): boolean {
  let found = false;
  walk(owner, (node) => {
    const isNamed = isCallable(node) && !ts.isClassElement(node) && /^[A-Z]/.test(nameOf(node) ?? "");
    found ||= isNamed || (node !== owner && ts.isClassLike(node));
  });
  return found;
}

/** The member that a function is stored as. Undefined if something else decides its signature. */
function facesOf(view: View, fn: Callable): Site[] | undefined {
  if (ts.isClassElement(fn) && ts.isClassLike(fn.parent)) return isAlone(view, fn) ? [] : undefined;
  if (ts.isAccessor(fn) || isArgument(fn) || (ts.isExpression(fn) && invocationOf(fn))) return undefined;
  const holder = ts.isMethodDeclaration(fn) ? view.checker.getContextualType(fn.parent as ts.Expression) : undefined;
  const context = ts.isExpression(fn) ? view.checker.getContextualType(outer(fn)) : holder;
  if (!context || context.flags & ts.TypeFlags.Any) return [];
  const [{ declaration } = { declaration: undefined }, ...others] = holder ? [] : context.getCallSignatures();
  const name = declaration && ts.getNameOfDeclaration(declaration);
  if (!name || others.length || !view.isInserted(declaration)) return undefined;
  const fields = view.fieldsAt(declaration.parent);
  const member = fields?.members.find((one) => one.name === name.getText());
  // The members of other shapes may have many functions.
  const isOwn = [...view.project.shapes.values()].some((shape) => shape.type === fields && shape.node);
  const origin = view.origin(fn);
  if (!fields || !member || !isOwn || !origin || view.project.kept.has(member)) return undefined;
  return [memberSite(fields.members, member, origin, "face")];
}

function fieldsOf(view: View, node: ts.Node): Site[] {
  const origin = view.origin(node) as ts.Node;
  const { type } = view.project.shapesOf(view.draftOf(node)?.path ?? "").find((it) => it.node === keyOf(origin)) ?? {};
  const members = type?.kind === "fields" ? type.members : [];
  return members
    .filter((member) => !member.inferred && !member.static && !member.merged)
    .map((member) => memberSite(members, member, origin, "other"));
}

function memberSite(members: Member[], slot: Member, node: ts.Node, role: Site["role"]): Site {
  const at = members.indexOf(slot);
  return { node, role, slot, put: (other) => (members[at] = other as Member) };
}

/** Whether a method neither overrides one nor may be overridden. */
function isAlone(view: View, method: ts.ClassElement): boolean {
  if (!ts.isMethodDeclaration(method) || !ts.isClassDeclaration(method.parent)) return false;
  const type = view.typeOf(method.parent);
  const bases = type.isClassOrInterface() ? (type.getBaseTypes() ?? []) : [];
  const name = method.parent.name?.text;
  return !bases.some((base) => base.getProperty(method.name.getText())) && !(name && heirs(view).has(name));
}

const parents = new WeakMap<View, Set<string | undefined>>();

function heirs(view: View): Set<string | undefined> {
  const known = parents.get(view) ?? new Set([...view.project.shapes.values()].map(({ parent }) => parent?.name));
  parents.set(view, known);
  return known;
}

/** The names of the classes whose instances the project makes for itself. */
function usedClasses(view: View): Set<string | undefined> {
  const names = new Set(heirs(view));
  for (const { draft } of view.files)
    for (const node of draft.source.nodes.values())
      if (ts.isNewExpression(node) && !ts.isReturnStatement(node.parent) && !ts.isArrowFunction(node.parent))
        names.add(inner(node.expression).getText().split(".").at(-1));
  return names;
}

function sitesIn({ source, declared, casts }: Draft): Site[] {
  const sites: Site[] = [];
  const add = (key: string, role: Site["role"], slot: Slot | undefined, put: Site["put"]): void => {
    const node = source.nodes.get(key);
    if (node && slot) sites.push({ node, role: role === "face" && !isCallable(node) ? "other" : role, slot, put });
  };
  const addCast = (key: string, cast: Cast): void => add(key, "face", cast.to, (slot) => (cast.to = slot));
  for (const [key, slot] of Object.entries(declared.annotations))
    add(key, "annotation", slot, (other) => (declared.annotations[key] = other));
  for (const [key, slot] of Object.entries(declared.overloads))
    add(key, "face", slot, (other) => (declared.overloads[key] = other));
  for (const [key, slot] of Object.entries(declared.receivers))
    add(key, "receiver", slot, (other) => (declared.receivers[key] = other));
  for (const [key, slots] of Object.entries(declared.typeArguments)) {
    const own = (declared.typeArguments[key] = [...slots]);
    own.forEach((slot, at) => add(key, "other", slot, (other) => (own[at] = other)));
  }
  for (const [key, node] of source.nodes) {
    if (!ts.isNewExpression(node) || dotted(node.expression) !== "Promise" || key in declared.typeArguments) continue;
    // It gives `unknown` unless it is told otherwise.
    const unwritten = { type: UNKNOWN };
    add(key, "other", unwritten, (slot) =>
      slot === unwritten ? delete declared.typeArguments[key] : (declared.typeArguments[key] = [slot]),
    );
  }
  for (const [key, cast] of Object.entries(declared.assertions)) addCast(key, cast);
  for (const [key, cast] of casts) addCast(key, cast);
  return sites;
}
