// TypeScript cannot take a caught value apart without `any`. A constant at the top of the block does the same.

import ts from "typescript";
import { type Shape, shape } from "./shape";
import type { Side } from "./side";
import { findCode, inner, isWritten } from "./syntax";

/** Reads `catch (error) { const { a } = error; … }` as `catch ({ a }) { … }`. */
export function joinCatches(before: Side, after: Side): void {
  if (/catch\s*\(\s*[{[]/.test(before.names.file.text)) [before, after].forEach(joinIn);
}

function joinIn(side: Side): void {
  const { names } = side;
  const isPlain = (node: ts.CatchClause): boolean => {
    const [first] = node.block.statements;
    const list = first && ts.isVariableStatement(first) ? first.declarationList : undefined;
    const [only, ...more] = list && list.flags & ts.NodeFlags.BlockScoped ? list.declarations : [];
    const caught = node.variableDeclaration && names.bindingOf(node.variableDeclaration.name);
    if (!list || !only?.initializer || more.length || ts.isIdentifier(only.name) || names.hasEval) return false;
    if (caught?.references.length !== 1 || caught.references[0] !== inner(only.initializer)) return false;
    // The block's own names could hide one that the pattern reads.
    const isPart = (name: ts.Identifier) => ts.isBindingElement(name.parent) && name.parent.initializer !== name;
    const isChanged = (name: ts.Identifier) => !!names.bindingOf(name)?.references.some(isWritten);
    const parts = findCode(only.name, ts.isIdentifier);
    return parts.every(isPart) && !(list.flags & ts.NodeFlags.Const && parts.some(isChanged));
  };
  const join = (part: Shape): Shape => {
    const children = part.children.map(join);
    if (!ts.isCatchClause(part.node) || children.length < 2 || !isPlain(part.node)) return { ...part, children };
    const [
      variable,
      {
        children: [first, ...rest],
        ...block
      },
    ] = children;
    const pattern = first.children[0].children[0].children[0];
    return { ...part, children: [shape(variable.label, variable.node, [pattern]), { ...block, children: rest }] };
  };
  side.shapes = side.shapes.map(join);
}
