/** A parameter takes each sort of value that its function asks for and then handles, whether or not a test passes it. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { shiftedFrom } from "../infer/narrowing";
import { admittedBy } from "../sorts";
import { isTarget, outer, writeTo } from "../syntax";
import { NOTHING, filter, isBlank, isNothing, isNullish, partsOf, present } from "../types";
import { testedFor } from "./demand";
import type { Round } from "./round";

export function admitAsked({ view, places }: Round, parameter: ts.ParameterDeclaration): void {
  const slot = ts.isIdentifier(parameter.name) && !parameter.dotDotDotToken && places.ofDeclaration(parameter);
  if (!slot || slot.documented || isBlank(slot.type) || view.isKept(parameter, slot)) return;
  if (view.isPrivate(parameter.parent)) return;
  const { project } = view;
  const uses = view.references(parameter.name);
  // After a write, a test asks about another value, unless that is a plain object.
  const isReplaced = (use: ts.Identifier): boolean =>
    isTarget(use) && !/^(\w+ \|\| )?\{/.test(writeTo(use)?.right.getText() ?? "");
  const written = uses.find(isReplaced)?.pos ?? Infinity;
  for (const use of uses.filter(({ pos }) => pos < written)) {
    const type = testedFor(view, use);
    if (isNothing(type) || partsOf(type).some(isNullish) || isRefusal(use)) continue;
    const isBuffer = type.kind === "name" && type.name === "Buffer";
    // A type with only optional members would admit a function, but tells no caller how to write one.
    const alike = filter(slot.type, (part) => [sortOf(type, project), "opaque"].includes(sortOf(part, project)));
    if (isBuffer || isNothing(alike) || !(admittedBy(type, project) & admittedBy(alike, project)))
      places.widen(Object.assign(slot, { uses: undefined }), type);
  }
}

/** A parameter takes the callback that its function moves up from it, whether or not a test leaves an argument out. */
export function admitShifted({ view, places }: Round, parameter: ts.ParameterDeclaration): void {
  const [source, origin] = [view.draftOf(parameter)?.source, view.origin(parameter.name)];
  const callback = present(places.ofDeclaration(parameter)?.type ?? NOTHING);
  if (!source || !origin || sortOf(callback, view.project) !== "function") return;
  const earlier = source.variable(origin)?.references.flatMap((use) => shiftedFrom(use, source) ?? []) ?? [];
  for (const slot of view.counterparts(earlier).flatMap((one) => places.ofDeclaration(one) ?? [])) {
    const hasFunction = partsOf(slot.type).some((part) => sortOf(part, view.project) === "function" && !isBlank(part));
    if (!hasFunction && !slot.documented && !isBlank(slot.type) && !view.project.kept.has(slot))
      places.admit(slot, callback);
  }
}

/** Whether the test is part of a check that throws. */
function isRefusal(use: ts.Expression): boolean {
  const statement = ts.findAncestor(outer(use), ts.isStatement) as ts.Statement;
  const body = ts.isIfStatement(statement) ? statement.thenStatement : statement;
  const last = ts.isBlock(body) ? body.statements.at(-1) : body;
  return /^(throw|assert)\b/.test(last?.getText() ?? "");
}
