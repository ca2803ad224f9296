/** Some packages declare a default export, and are that value when required. Their types flow only once a cast says so. */
import ts from "typescript";
import { declarationOf, requireCalls } from "../requires";
import { keyOf } from "../source";
import { accessName, invocationOf, isAccess, outer } from "../syntax";
import { word } from "../types";
import { isFunction, type View } from "../mend/view";

/** Says whether it has found one. */
export function takeDefaults(view: View): boolean {
  let isFound = false;
  for (const { draft } of view.files)
    for (const { call, specifier } of requireCalls(draft.source)) {
      const declaration = declarationOf(call);
      const isWhole = declaration?.initializer === call && ts.isIdentifier(declaration.name);
      if (specifier.startsWith(".")) continue;
      const uses = view.counterparts<ts.Expression>(
        isWhole ? (draft.source.variable(declaration.name)?.references ?? []) : [call],
      );
      if (!uses.some((use) => needsDefault(view, outer(use)))) continue;
      draft.declared.imports[keyOf(call)] = "untyped";
      draft.declared.assertions[keyOf(call)] = {
        to: { type: word(`typeof import(${call.arguments[0].getText()}).default`) },
      };
      isFound = true;
    }
  return isFound;
}

function needsDefault(view: View, use: ts.Expression): boolean {
  const name = isAccess(use.parent) ? accessName(use.parent) : undefined;
  const serves = (type: ts.Type): boolean =>
    invocationOf(use) ? isFunction(type) : name !== undefined && type.getProperty(name) !== undefined;
  const module = view.typeOf(use);
  const value = module.getProperty("default");
  return value !== undefined && !serves(module) && serves(view.checker.getTypeOfSymbol(value));
}
