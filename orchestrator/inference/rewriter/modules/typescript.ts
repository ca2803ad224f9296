/** TypeScript with `import` and `export`, which the compiler has turned into CommonJS so far. */
import { isBuiltin } from "node:module";
import ts from "typescript";
import type { Source } from "../source";
import { COMMONJS_NAMES, type Obstacle } from "./module";
import { type Dependency, describeDependencies } from "./packages";

function specifierOf(node: ts.ImportDeclaration): string {
  return (node.moduleSpecifier as ts.StringLiteral).text;
}

function getsTheSame(node: ts.ImportDeclaration, dependency: Dependency | undefined): boolean {
  const { name, namedBindings: named } = node.importClause ?? {};
  if (dependency?.specifier !== specifierOf(node) || (name && !dependency.hasDefault)) return false;
  const isKnown = (it: ts.ImportSpecifier) => dependency.names.has((it.propertyName ?? it.name).text);
  return !named || (ts.isNamedImports(named) && named.elements.every(isKnown));
}

/** Why the compiler has to go on doing that. `folder` is an installed checkout. */
export function typeScriptObstacle(source: Source, folder: string): Obstacle | undefined {
  const [use] = COMMONJS_NAMES.flatMap((it) => source.globals.get(it) ?? []);
  if (use) return [use, `it mixes \`${use.text}\` with \`import\` and \`export\``];
  const external = source.tree.statements
    .filter(ts.isImportDeclaration)
    .filter((it) => !specifierOf(it).startsWith(".") && !isBuiltin(specifierOf(it)));
  const known = external.length ? describeDependencies(folder, external.map(specifierOf)) : undefined;
  const node = external.find((it) => !getsTheSame(it, known?.get(specifierOf(it))));
  return node && [node, "this import could give an ES module less"];
}
