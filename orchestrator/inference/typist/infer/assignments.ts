/** The casts that an assignment to a function, a prototype or a holder needs from the start. */
import ts from "typescript";
import { keyOf } from "../source";
import { accessName, assigned, isAccess, isAssignment, isCallable, type Access, type Assignment } from "../syntax";
import { fields } from "../types";
import { constructorType } from "./constructors";
import { isWrite } from "./kind";
import type { Seeder } from "./seeder";

export function declareAssignment(seeder: Seeder, node: Assignment): void {
  declarePrototype(seeder, node);
  declareConstructor(seeder, node);
  if (isGivenToFunction(seeder, node.right)) declareSharedPrototype(seeder, node);
  declareUnsetStatic(seeder, node);
}

/** A function declaration takes its members' types from their values, whatever interface describes it. */
export function isGivenToFunction(seeder: Seeder, value: ts.Node): boolean {
  const { values, objects } = seeder.typing.evidence;
  const place = isAssignment(value.parent) && isAccess(value.parent.left) ? value.parent.left : undefined;
  const fn = place && seeder.draft.source.constant(place.expression);
  return Boolean(fn && ts.isFunctionDeclaration(fn) && objects.find(values.label("function", fn))?.calls.length);
}

/** Left plain, `Maker.prototype = …` would declare a second `prototype` beside the class's. */
function declarePrototype(seeder: Seeder, { left }: Assignment): void {
  const { values, objects, project } = seeder.typing.evidence;
  const maker =
    isAccess(left) && accessName(left) === "prototype" ? seeder.draft.source.constant(left.expression) : undefined;
  const kind = maker && objects.find(values.label("instance", maker));
  const type = kind?.maker && seeder.typing.kind(kind);
  if (type?.kind !== "name" || project.shape(type)?.form !== "constructor") return;
  seeder.draft.declared.assertions[keyOf((left as Access).expression)] = {
    to: { type: fields([{ name: "prototype", type }]) },
  };
}

/** `exports.Token = function () { … }`, and the like on another object that is given its members one by one. */
function declareConstructor(seeder: Seeder, { left, right }: Assignment): void {
  const { values, objects } = seeder.typing.evidence;
  const fn = isGivenToFunction(seeder, right) ? (seeder.draft.source.constant(right) ?? right) : right;
  const isNested = isCallable(fn) && fn.parent !== seeder.draft.source.tree;
  const made = isNested ? objects.find(values.makes(fn) ?? "") : undefined;
  const isHeld = isAccess(left) && values.of(left.expression).some((label) => objects.find(label)?.holder);
  if (made && (isHeld || isGivenToFunction(seeder, right)))
    seeder.draft.declared.assertions[keyOf(right)] ??= { to: { type: constructorType(seeder.typing, made) } };
}

/** The literal in `lib.fn = Lib.prototype = { … }` stands for an instance, but lacks what the constructor adds. */
function declareSharedPrototype({ typing, draft }: Seeder, node: Assignment): void {
  const literal = assigned(node);
  const { objects, values } = typing.evidence;
  const kind = ts.isObjectLiteralExpression(literal) ? objects.find(values.label("object", literal)) : undefined;
  // To the compiler, an instance's `constructor` is any function, so the two would not overlap.
  const forced = kind?.members.has("constructor");
  if (kind?.maker) draft.declared.assertions[keyOf(node.right)] ??= { to: { type: typing.kind(kind) }, forced };
}

/** In `parse.input = null`, the compiler would give the member the type of that first value for good. */
function declareUnsetStatic({ typing, draft }: Seeder, { left, right, parent }: Assignment): void {
  const { objects, values } = typing.evidence;
  const fn = isAccess(left) ? draft.source.constant(left.expression) : undefined;
  if (!fn || !isCallable(fn) || ts.findAncestor(fn, ts.isStatement)?.parent !== parent.parent) return;
  const kind = objects.find(values.label("function", fn));
  const uses = kind?.members.get(accessName(left as Access) ?? "") ?? [];
  if (kind?.holder || !/^(null|undefined)$/.test(right.getText()) || uses.filter(isWrite).length < 2) return;
  const type = typing.of([...uses.flatMap(({ labels }) => labels), right.getText()]);
  draft.declared.assertions[keyOf(right)] ??= { to: { type, open: true } };
}
