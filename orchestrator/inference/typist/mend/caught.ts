/** One type for all that a `catch` reads of its error, since a cast for each member would tell the reader nothing. */
import ts from "typescript";
import { inner, outer } from "../syntax";
import { fields, global, intersection, isWord, present, type Type } from "../types";
import { memberFor } from "./demand";
import type { Round } from "./round";

const OF_ERROR = /^(name|message|stack)$/;
const OF_SYSTEM = /^(code|errno|syscall|path)$/;

export function errorFor({ view, places }: Round, use: ts.Expression): Type | undefined {
  const declaration = ts.isIdentifier(inner(use)) ? places.symbolOf(inner(use))?.valueDeclaration : undefined;
  if (!declaration || !ts.isCatchClause(declaration.parent) || !ts.isPropertyAccessExpression(outer(use).parent))
    return undefined;
  const accesses = view
    .references(inner(use))
    .map((one) => outer(one).parent)
    .filter(ts.isPropertyAccessExpression);
  const others = [...new Map(accesses.map((one) => [one.name.text, one]))].filter(([name]) => !OF_ERROR.test(name));
  if (!others.length) return global("Error");
  // What the tests threw may be of a class that has them all.
  if (present(view.expected(use)).kind === "name" && others.some(([name]) => !OF_SYSTEM.test(name))) return undefined;
  const members = others.map(([name, access]) => ({ ...memberFor(view, access, name), method: false }));
  const isOfSystem =
    members.every(({ name, type }) => OF_SYSTEM.test(name) && (name === "errno" || !isWord(type, "number"))) &&
    view.checker.resolveName("NodeJS", undefined, ts.SymbolFlags.Namespace, false);
  return isOfSystem ? global("NodeJS.ErrnoException") : intersection(global("Error"), fields(members));
}
