/** Finds the value of a variable on which one cast serves all the uses that would each need it. */
import ts from "typescript";
import type { Cast } from "../draft";
import { isReassigned } from "../source";
import { askedOf, enclosingCallable, inner, isAccess, isTarget, isTested, operatorOf, outer, writeTo } from "../syntax";
import { partsOf, present } from "../types";
import type { Round } from "./round";
import { deniedBy } from "./truth";
import { isAbsent, isBare, partsIn, type View } from "./view";

/** None if the code itself asks what the variable is. */
export function sourceFor(round: Round, given: ts.Expression, cast: Cast): ts.Expression | undefined {
  const { view } = round;
  const node = inner(given);
  if (!ts.isIdentifier(node) || round.castOn(node)) return undefined;
  const declaration = round.places.symbolOf(node)?.valueDeclaration;
  const value = declaration && (firstValue(view, node, declaration, cast) ?? latestValue(view, node, declaration));
  return value && !deniedBy(view, value, cast) && round.tries(node, "source") === 0 ? value : undefined;
}

/** The value that a variable takes its type from. */
function firstValue(view: View, use: ts.Identifier, node: ts.Declaration, { to }: Cast): ts.Expression | undefined {
  if (!ts.isVariableDeclaration(node) || node.type || !node.initializer) return undefined;
  const variable = view.draftOf(use)?.source.variable(view.origin(use) ?? use);
  const declared = view.typeOf(node.name);
  const uses = view.references(node.name);
  // Of a value that cannot be missing, `if (value)` asks nothing that the cast would hide.
  const isAsked = (one: ts.Identifier): boolean =>
    isTested(one) &&
    (!to || isBare(declared) || partsIn(declared).some(isAbsent) || ts.isTypeOfExpression(outer(one).parent));
  if (!variable || uses.some(isAsked) || variable.declarations.length > 1) return undefined;
  if (!to) return ts.isConditionalExpression(inner(node.initializer)) ? undefined : node.initializer;
  if (isReassigned(variable) || uses.some((one) => view.typeOf(one) !== declared)) return undefined;
  return partsOf(present(view.expected(node))).length > 1 ? undefined : node.initializer;
}

/** The value of an assignment that always comes last before a use. The compiler narrows a union to what that gives. */
function latestValue(view: View, use: ts.Identifier, node: ts.Declaration): ts.Expression | undefined {
  if (!(ts.isParameter(node) || ts.isVariableDeclaration(node)) || !view.typeOf(node.name).isUnion()) return undefined;
  const uses = view.references(use);
  const target = uses.findLast((one) => isTarget(one) && one.pos < use.pos);
  const write = target && writeTo(target);
  if (!write || operatorOf(write) !== "=" || !ts.isExpressionStatement(write.parent)) return undefined;
  const block = write.parent.parent;
  const after = uses.filter(({ pos }) => write.end <= pos && pos < block.end);
  const isAsked = (one: ts.Identifier): boolean => isTested(one) || askedOf(outer(one).parent) === outer(one);
  if (!after.includes(use) || after.some(isTarget) || after.some(isAsked)) return undefined;
  // In a callback, it does so only for the last assignment of all, and not for a `var`.
  const isNarrowed = (one: ts.Identifier): boolean =>
    enclosingCallable(one) === enclosingCallable(write) || (ts.isParameter(node) && target === uses.findLast(isTarget));
  const reads = after.filter((one) => isNarrowed(one) && isAccess(outer(one).parent));
  return reads.length > 1 && isNarrowed(use) ? write.right : undefined;
}
