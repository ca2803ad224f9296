/** Finds the parameters that only override a table of defaults, as `options` does in `{ ...DEFAULTS, ...options }`. */
import ts from "typescript";
import type { Source } from "../source";
import { isCallTo } from "../syntax";

/** Whether a use of a variable is copied over an object whose members the source spells. */
export function overridesDefaults(use: ts.Node, source: Source): boolean {
  const { parent } = use;
  const parts = ts.isSpreadAssignment(parent)
    ? parent.parent.properties.map((one) => (ts.isSpreadAssignment(one) ? one.expression : parent.parent))
    : isCallTo(parent, "Object.assign")
      ? [...parent.arguments]
      : [];
  const isTable = (part: ts.Node): boolean => {
    const value = source.constant(part) ?? part;
    const literal = isCallTo(value, "Object.freeze") ? value.arguments[0] : value;
    return ts.isObjectLiteralExpression(literal) && literal.properties.some((one) => !ts.isSpreadAssignment(one));
  };
  return parts.slice(0, Math.max(0, parts.indexOf(use as ts.Expression))).some(isTable);
}
