/** Gives a declaration file the form of the ES module that it now describes. */
import ts from "typescript";
import { isExported, type Source } from "../source";

/** `respell` gives the specifier that names a file exactly, and `hasDefault` says whether the module has such an export. */
export function rewriteDeclarations(source: Source, respell: (specifier: string) => string, hasDefault: boolean): void {
  const { tree, semicolon, newline } = source;
  for (const literal of source.nodes.filter(ts.isStringLiteral)) {
    const isLoad =
      ts.isImportDeclaration(literal.parent) ||
      ts.isExportDeclaration(literal.parent) ||
      ts.isImportTypeNode(literal.parent.parent);
    if (isLoad && literal.text.startsWith(".")) source.replace(literal, source.quoted(respell(literal.text)));
  }
  const assignment = tree.statements.find(ts.isExportAssignment);
  if (
    hasDefault &&
    ts.isExternalModule(tree) &&
    !assignment &&
    !/\bexport default\b|\bas default\b/.test(source.text)
  ) {
    const own = source.quoted(
      `./${source.path
        .split("/")
        .at(-1)
        ?.replace(/d\.ts$/, "js")}`,
    );
    source.append(`export * as default from ${own}${semicolon}`);
  }
  if (!assignment?.isExportEquals || !ts.isIdentifier(assignment.expression)) return;
  const name = assignment.expression.text;
  const inner = tree.statements.flatMap((it) =>
    ts.isModuleDeclaration(it) && it.name.text === name && it.body && ts.isModuleBlock(it.body)
      ? it.body.statements
      : [],
  );
  const declared = inner.flatMap(
    (it) => (ts.isVariableStatement(it) ? [...it.declarationList.declarations] : [it]) as ts.NamedDeclaration[],
  );
  const isOpen = !inner.some(ts.isExportDeclaration);
  const shown = declared.filter((it) => it.name && (isOpen || isExported(it)));
  const own = new Set(tree.statements.map((it) => (it as ts.DeclarationStatement).name?.getText()));
  // Users could import the namespace's members by name.
  const aliases = [...new Set(shown.map((it) => it.name?.getText()))].filter(
    (it) => !own.has(it) && !source.find(it ?? "", tree),
  );
  const lines = [
    ...aliases.map((it) => `export import ${it} = ${name}.${it}`),
    `export default ${name}`,
    `export { ${name} as ${source.quoted("module.exports")} }`,
  ];
  source.replace(assignment, lines.map((it) => it + semicolon).join(newline));
}
