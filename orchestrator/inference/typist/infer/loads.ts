/** What a name in JSDoc may mean in a module that the file loads. */
import ts from "typescript";
import { classesOf, exportList, exportedProperties, exportsOf } from "../modules";
import type { Source } from "../source";
import { assigned, loadBehind, required } from "../syntax";

/** The name of the class that a module is. */
export function mainOf(source: Source): string | undefined {
  const exports = exportsOf(source);
  const name = "name" in exports ? exports.name : undefined;
  const value = "value" in exports ? exports.value?.getText() : undefined;
  return [name, value].find((one) => one !== undefined && classesOf(source).has(one));
}

/** What a CommonJS module calls the value that it exports under a name. */
export function localOf(source: Source, exported: string): string {
  const property = exportedProperties(source).find(({ name }) => name === exported);
  const value = property && assigned(property.assignment);
  return value && ts.isIdentifier(value)
    ? value.text
    : (exportList(source)?.find((one) => one.exported === exported)?.local ?? exported);
}

/** The module that a declaration loads, and the member that it takes. */
export function loadOf(declaration: ts.Declaration): [specifier: string, member?: string] | undefined {
  const statement = ts.findAncestor(declaration, ts.isImportDeclaration);
  const call = loadBehind(declaration);
  const specifier = statement ? (statement.moduleSpecifier as ts.StringLiteral).text : call && required(call);
  const member =
    ts.isImportSpecifier(declaration) || ts.isBindingElement(declaration)
      ? (declaration.propertyName ?? declaration.name)
      : call && ts.isPropertyAccessExpression(call.parent)
        ? call.parent.name
        : undefined;
  return specifier === undefined ? undefined : [specifier, member?.getText()];
}
