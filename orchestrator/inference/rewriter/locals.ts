/** Gives a value a local of its own, where an assignment would change a variable's type. */
import ts from "typescript";
import { functionAround, isPlainAssignment, isTarget, type Source } from "./source";

/** What a conversion of `x` looks like, and the name for its result. */
const CONVERSIONS: [RegExp, (name: string) => string][] = [
  [/^x\.split\([^()]*\)$|^Array\.isArray\(x\)\?x:\[x\]$|^(Array\.from|\[\]\.concat)\(x\)$/, (name) => `${name}List`],
  [/^(String|JSON\.stringify)\(x\)$|^x\.(join|toString)\([^()]*\)$/, (name) => `${name}Text`],
  [/^(Number|parseInt|parseFloat)\(x(,\d+)?\)$/, (name) => `${name}Number`],
  [/^JSON\.parse\(x\)$/, (name) => `${name}Data`],
  [/^Object\.keys\(x\)$/, (name) => `${name}Keys`],
  [/^Buffer\.from\(x[^()]*\)$/, (name) => `${name}Bytes`],
  [/^newDate\(x\)$/, (name) => `${name}Date`],
  [/^newRegExp\(x[^()]*\)$/, (name) => `${name}Pattern`],
];

export function rewriteLocals(source: Source, refused: Set<number>): void {
  const taken = new Set(source.nodes.filter(ts.isIdentifier).map((it) => it.text));
  for (const { name, scope, declarations, uses } of source.variables) {
    const block = ts.isFunctionLike(scope) ? (scope as ts.FunctionDeclaration).body : scope;
    const owner = functionAround(declarations[0]);
    const declarator = declarations[0].parent;
    if (!ts.isParameter(declarator) && !(declarator.parent.flags & ts.NodeFlags.Let)) continue;
    if (declarations.length > 1 || !block || !ts.isBlock(block) || uses.some((it) => functionAround(it) !== owner))
      continue;
    for (const use of uses) {
      const assignment = use.parent;
      if (!isPlainAssignment(assignment) || assignment.left !== use || assignment.parent.parent !== block) continue;
      const words = assignment.right.getText().split(/([\w$]+)/);
      const value = words
        .map((it) => (it === name ? "x" : it === "x" ? "y" : it.trim()))
        .join("")
        .replace(/\s/g, "");
      const local = CONVERSIONS.find(([pattern]) => pattern.test(value))?.[1](name);
      if (!local || taken.has(local) || !ts.isExpressionStatement(assignment.parent) || refused.has(use.getStart()))
        continue;
      const later = uses.filter((it) => it.pos >= assignment.end);
      source.replace(use, `${later.some(isTarget) ? "let" : "const"} ${local}`);
      for (const it of later)
        source.replace(it, ts.isShorthandPropertyAssignment(it.parent) ? `${name}: ${local}` : local);
      const list =
        ts.isVariableDeclaration(declarator) && declarator.initializer && declarator.name === declarations[0]
          ? declarator.parent
          : undefined;
      const isConstant =
        uses.find(isTarget) === use &&
        list &&
        ts.isVariableDeclarationList(list) &&
        list.declarations.length === 1 &&
        list.flags & ts.NodeFlags.Let;
      if (isConstant) source.edit(list.getStart(), list.getStart() + "let".length, "const");
      break;
    }
  }
}
