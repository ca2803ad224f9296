/** Trades many casts where a value is used for one better declaration. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { ABSENT, admittedBy } from "../sorts";
import { keyOf } from "../source";
import { askedOf, inner, isAssignment, isTested } from "../syntax";
import {
  filter,
  identity,
  isBlank,
  isNullish,
  isVague,
  isWord,
  partsOf,
  present,
  union,
  type Slot,
  type Type,
} from "../types";
import { combine } from "../mend/demand";
import { Places } from "../mend/places";
import { View, isAbsent, partsIn } from "../mend/view";
import { isExports } from "./bounds";

/** This many equal casts of one variable or member show that its declaration is wider than the code is. */
const TELLING_CASTS = 3;
/** The share of its casts that must agree: for a guess, and for a declaration that says nothing. */
const MOSTLY = 0.6;
const NEARLY_ALWAYS = 0.7;

interface Tally {
  casts: Type[];
  /** How often it is asserted present, tested for, and given null or undefined in so many words. */
  asserted: number;
  tested: number;
  cleared: Set<string>;
  /** The code asks what it is. */
  isAsked: boolean;
  isVariable: boolean;
}

export function narrowDeclarations(view: View, weighed: Set<Slot | undefined>): void {
  const places = new Places(view);
  const tallies = new Map<Slot, Tally>();
  const tallyOf = (node: ts.Expression): Tally | undefined => {
    const value = inner(node);
    const content = ts.isElementAccessExpression(value) ? places.of(value) : undefined;
    if (content && view.project.kept.has(content)) return undefined;
    if (content && !tallies.has(content))
      tallies.set(content, {
        casts: [],
        asserted: 0,
        tested: 0,
        cleared: new Set(),
        // A list that was seen to hold several sorts does, whatever its readers want.
        isAsked: !content.open && partsOf(present(content.type)).length > 1,
        isVariable: false,
      });
    if (content) return tallies.get(content);
    const declaration =
      ts.isIdentifier(value) || ts.isPropertyAccessExpression(value)
        ? places.symbolOf(value)?.valueDeclaration
        : undefined;
    const slot =
      declaration && !ts.isFunctionLike(declaration) && !ts.isBindingElement(declaration)
        ? places.ofDeclaration(declaration)
        : undefined;
    // A parameter's type is a promise to callers, whom the tests stand for, unless it is a guess or they are all in sight.
    const isPromise =
      declaration &&
      ts.isParameter(declaration) &&
      !(declaration.type && (slot?.open || view.isPrivate(declaration.parent)));
    if (!slot || !declaration || isPromise || isExports(declaration) || view.isKept(declaration, slot))
      return undefined;
    const first =
      ts.isVariableDeclaration(declaration) || ts.isPropertyDeclaration(declaration)
        ? declaration.initializer
        : undefined;
    const isVariable = ts.isVariableDeclaration(declaration) || ts.isParameter(declaration);
    const cleared = new Set(first && isCleared(first) ? [first.getText()] : []);
    if (!tallies.has(slot))
      tallies.set(slot, { casts: [], asserted: 0, tested: 0, cleared, isAsked: false, isVariable });
    return tallies.get(slot);
  };

  view.walk((node, { draft }) => {
    if (!ts.isAsExpression(node) && !ts.isNonNullExpression(node)) return;
    const cast = draft.casts.get(keyOf(view.origin(inner(node)) ?? node));
    const tally = cast && !cast.forced ? tallyOf(node) : undefined;
    if (!tally) return;
    const to = cast?.to?.type;
    if (to && !isVague(to)) tally.casts.push(present(to));
    // A cast of a member to one of its parts says that it is there, too.
    const dropsAbsence = to && !tally.isVariable && !partsOf(to).some(isNullish);
    if (!to || (dropsAbsence && partsIn(view.typeOf(node.expression)).some(isAbsent))) tally.asserted++;
  });
  const names = new Set(
    [...tallies]
      .filter(([, one]) => one.casts.length + one.asserted > 0)
      .map(([slot]) => ("name" in slot ? slot.name : "")),
  );
  const known = (node: ts.Expression | undefined): Tally | undefined => {
    const value = node && inner(node);
    return value && (ts.isIdentifier(value) || (ts.isPropertyAccessExpression(value) && names.has(value.name.text)))
      ? tallyOf(value)
      : undefined;
  };
  view.walk((node) => {
    const asked = known(askedOf(node));
    if (asked) asked.isAsked = true;
    const tested =
      (ts.isIdentifier(node) || ts.isPropertyAccessExpression(node)) && isTested(node) ? known(node) : undefined;
    if (tested) tested.tested++;
    if (isAssignment(node) && isCleared(node.right)) known(node.left)?.cleared.add(node.right.getText());
    if (ts.isDeleteExpression(node)) known(node.expression)?.cleared.add("undefined");
    if (ts.isPropertyAssignment(node) && isCleared(node.initializer) && names.has(node.name.getText()))
      tallies.get(places.targetOf(node.initializer) as Slot)?.cleared.add(node.initializer.getText());
  });
  for (const [slot, tally] of tallies) {
    if (weighed.has(slot) || slot.overridden) continue;
    narrow(places, slot, tally);
    dropAbsence(places, slot, tally);
  }
}

/** What is cast alike wherever it is used, and whose type no code asks for, is declared as that. */
function narrow(places: Places, slot: Slot, { casts, isAsked, isVariable }: Tally): void {
  // A function of which nothing is known takes the signature that it is handed over as.
  const isHanded =
    isBlank(slot.type) && casts.length > 0 && casts.every((type) => sortOf(type, places.view.project) === "function");
  if (!isHanded && (isAsked || casts.length < TELLING_CASTS - Number(isVariable || slot.open === true))) return;
  const saysNothing = isHanded || isVague(slot.type);
  const count = (type: Type): number => casts.filter((other) => identity(other) === identity(type)).length;
  const [first] = casts.toSorted((one, other) => count(other) - count(one));
  // Casts that each name a member or two describe one object.
  const isPieces = saysNothing && casts.every((type) => type.kind === "fields" && !type.index);
  const commonest = isPieces ? combine(casts) : first;
  // A cast may name its own operand or `this`, which would not do for a declaration.
  if (/typeof |\bthis\b/.test(identity(commonest))) return;
  const isPart = partsOf(commonest).every((part) => partsOf(slot.type).some((own) => identity(own) === identity(part)));
  const share = slot.open ? MOSTLY : saysNothing && commonest.kind !== "word" ? NEARLY_ALWAYS : 1;
  if (!isPieces && (count(first) < casts.length * share || !(isPart || isVariable || slot.open || saysNothing))) return;
  const narrowed = union(commonest, filter(slot.type, isNullish));
  if ((slot.passed ?? 0) & ~ABSENT & ~admittedBy(narrowed, places.view.project)) return;
  slot.settled = places.set(slot, narrowed) || slot.settled;
}

/** What is asserted present again and again, far more often than tested, and never cleared, is declared so. */
function dropAbsence(places: Places, slot: Slot, { asserted, tested, cleared, isVariable }: Tally): void {
  if (
    asserted < TELLING_CASTS - Number(!tested) ||
    tested * 2 > asserted ||
    (isVariable && tested) ||
    (slot.passed ?? 0) & ABSENT ||
    isVague(present(slot.type))
  )
    return;
  const keepsUndefined = [...cleared].some((text) => text !== "null");
  places.set(
    slot,
    filter(slot.type, (part) => !isNullish(part) || (isWord(part, "null") ? cleared.has("null") : keepsUndefined)),
  );
  if (!keepsUndefined && !isVariable) slot.optional = false;
  slot.settled = true;
  places.touch(slot);
}

function isCleared(value: ts.Expression): boolean {
  return /^(null|undefined|void \w+)$/.test(value.getText());
}
