// One side of the comparison: the top level of a file, as a list of shapes.

import ts from "typescript";
import type { Imports } from "./imports";
import type { Names } from "./names";
import { erase, type Shape, shape } from "./shape";
import { hasModifier, isErased, isUseStrict, prologue } from "./syntax";

export interface Side {
  names: Names;
  imports: Imports;
  shapes: Shape[];
}

/** Says that the two sides differ, at a node of the migrated file. */
export type Reject = (node: ts.Node, reason: string) => void;

export const EXPORT = ts.SyntaxKind[ts.SyntaxKind.ExportKeyword];

/** The specifiers of `export { ... }` that name values. */
function exportedValues(node: ts.NamedExports, imports: Imports): ts.ExportSpecifier[] {
  return node.elements.filter((it) => !isErased(it) && imports.isValue(it.name));
}

function shapesOf(node: ts.Statement, imports: Imports, omitted: ReadonlySet<ts.Node>): Shape[] {
  // One shape for each declarator, since `var a = require("a"), b = 1` has to be split to import `a`.
  if (ts.isVariableStatement(node)) {
    const exported = hasModifier(node, ts.SyntaxKind.ExportKeyword);
    const { declarations, flags } = node.declarationList;
    const label = `variable ${flags & ts.NodeFlags.BlockScoped}`;
    return declarations.flatMap((it) => {
      const parts = [...(exported ? [shape(EXPORT, it)] : []), erase(it, omitted)];
      return (exported ? undefined : imports.shapes(it)) ?? [shape(label, it, parts)];
    });
  }
  if (ts.isExportDeclaration(node)) {
    const { exportClause: clause, moduleSpecifier: from, attributes } = node;
    const named = clause && ts.isNamedExports(clause) ? exportedValues(clause, imports) : undefined;
    if (named?.length === 0) return [];
    const names = named?.map((it) => shape(`${(it.propertyName ?? it.name).text} as ${it.name.text}`, it));
    const module = from && ts.isStringLiteral(from) ? [imports.load(from.text, from, [])] : [];
    const rest = [names ? undefined : clause, attributes].flatMap((it) => (it ? [erase(it, omitted)] : []));
    return [shape(named ? "export names" : "export all", node, [...(names ?? []), ...module, ...rest])];
  }
  if (ts.isExportAssignment(node)) {
    if (ts.isIdentifier(node.expression) && !imports.isValue(node.expression)) return [];
    return [shape(node.isExportEquals ? "export =" : "export default", node, [erase(node.expression, omitted)])];
  }
  return imports.shapes(node) ?? [erase(node, omitted)];
}

export function readSide(names: Names, imports: Imports, omitted: ReadonlySet<ts.Node>): Side {
  const { statements } = names.file;
  // Whether the built file is strict, and whether that matters, is a question of its own.
  const directives = prologue(statements).filter(isUseStrict);
  const code = statements.filter((it) => !isErased(it) && !ts.isEmptyStatement(it) && !directives.includes(it));
  return { names, imports, shapes: code.flatMap((it) => shapesOf(it, imports, omitted)) };
}
