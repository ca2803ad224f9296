/** Gives what only the compiler reads of a file's imports the forms of an ES module. */
import { isBuiltin } from "node:module";
import ts from "typescript";
import { plainPattern } from "../modules/module";
import { isExported, type Source } from "../source";
import type { Finder } from "./targets";

/** `import * as a from "a"` and `const { b } = a` are one import by name. */
function fold(source: Source, node: ts.ImportDeclaration): void {
  const { name, namedBindings: named } = node.importClause ?? {};
  const isOfNode = !named && isBuiltin((node.moduleSpecifier as ts.StringLiteral).text);
  const whole = named && ts.isNamespaceImport(named) ? named.name : isOfNode ? name : undefined;
  const uses = (whole && source.variableOf(whole)?.uses) ?? [];
  const parts = uses.map(({ parent }): [ts.Node, string[][] | undefined] => {
    if (ts.isQualifiedName(parent) && ts.isImportEqualsDeclaration(parent.parent))
      return [parent.parent, [[parent.right.text, parent.parent.name.text]]];
    const isAlone =
      ts.isVariableDeclaration(parent) &&
      ts.isVariableDeclarationList(parent.parent) &&
      parent.parent.declarations.length === 1;
    const pairs = isAlone && !parent.type ? plainPattern(parent.name) : undefined;
    const isFixed = pairs?.every(([, local]) => source.constant(local));
    return [parent.parent.parent, isFixed ? pairs?.map(([key, local]) => [key, local.text]) : undefined];
  });
  if (!node.importClause || !parts.length || parts.some(([holder, pairs]) => !pairs || isExported(holder))) return;
  const names = parts.flatMap(([, pairs]) => pairs ?? []).map(([key, it]) => (key === it ? it : `${key} as ${it}`));
  source.replace(node.importClause, source.listed(names));
  for (const [holder] of parts) source.remove(holder);
}

export function rewriteImportTypes(source: Source, find: Finder): void {
  const { semicolon } = source;
  for (const literal of source.nodes.filter(ts.isStringLiteral)) {
    const { parent } = literal;
    const target = find(literal.text);
    const specifier = source.quoted(target?.specifier ?? literal.text);
    if (ts.isExternalModuleReference(parent)) {
      const { name, isTypeOnly } = parent.parent;
      const isType = (it: ts.Node) =>
        !!ts.findAncestor(it, (above) => ts.isTypeNode(above) || ts.isQualifiedName(above));
      const clause = target && !target.hasDefault ? `* as ${name.text}` : name.text;
      if (isTypeOnly || source.mentions(name).every(isType))
        source.replace(parent.parent, `import type ${clause} from ${specifier}${semicolon}`);
      else source.replace(literal, specifier);
    } else if (target && ts.isImportTypeNode(parent.parent)) {
      const { qualifier, isTypeOf, argument } = parent.parent;
      const close = source.text.indexOf(")", argument.end) + 1;
      source.replace(literal, specifier);
      if (target.hasDefault && (isTypeOf || !qualifier)) source.edit(close, close, ".default");
    } else if (target && (ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent))) {
      source.replace(literal, specifier);
    }
  }
  const { statements } = source.tree;
  for (const node of statements.filter(ts.isImportDeclaration)) fold(source, node);
  // The other imports have gone to the top without these.
  const first = statements.findIndex((it) => !ts.isImportDeclaration(it));
  for (const node of first > 0 ? statements.slice(first).filter((it) => it.getText().startsWith("import type ")) : []) {
    source.edit(statements[first - 1].end, statements[first - 1].end, source.newline + source.textOf(node));
    source.remove(node);
  }
}
