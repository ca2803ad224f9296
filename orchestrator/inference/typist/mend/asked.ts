/** A parameter takes each sort of value that its function asks for and then handles, whether or not a test passes it. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { admittedBy } from "../sorts";
import { isTarget, outer } from "../syntax";
import { filter, isBlank, isNothing, isNullish, partsOf } from "../types";
import { testedFor } from "./demand";
import type { Round } from "./round";

export function admitAsked({ view, places }: Round, parameter: ts.ParameterDeclaration): void {
  const slot = ts.isIdentifier(parameter.name) && !parameter.dotDotDotToken && places.ofDeclaration(parameter);
  if (!slot || slot.documented || isBlank(slot.type) || view.isKept(parameter, slot)) return;
  if (view.isPrivate(parameter.parent)) return;
  const { project } = view;
  const uses = view.references(parameter.name);
  // After a write, a test asks about another value.
  const written = uses.find(isTarget)?.pos ?? Infinity;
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

/** Whether the test is part of a check that throws. */
function isRefusal(use: ts.Expression): boolean {
  const statement = ts.findAncestor(outer(use), ts.isStatement) as ts.Statement;
  const body = ts.isIfStatement(statement) ? statement.thenStatement : statement;
  const last = ts.isBlock(body) ? body.statements.at(-1) : body;
  return /^(throw|assert)\b/.test(last?.getText() ?? "");
}
