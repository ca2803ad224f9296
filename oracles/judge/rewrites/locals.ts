// A new local in place of an assignment: every use after it takes the new name, and no other can see the old one.

import ts from "typescript";
import { identifier, rewrite, type Shape } from "../shape";
import { enclosingFunction, findCode, isAssignment, isWritten } from "../syntax";
import { type Change, requireEqual, shapeOf } from "./change";
import { lower } from "./variables";

export function judgeLocals(change: Change): void {
  const { before, after } = change;
  const known = new Set(findCode(before.file, ts.isIdentifier).map((it) => it.text));
  const [old, now] = [before, after].map(({ file }) => lower(shapeOf(file)));
  const renamed = new Map<ts.Node, string>();
  const pair = (one: Shape, other: Shape | undefined): void => {
    one.children.forEach((child, i) => pair(child, other?.children[i]));
    const [use, name] = [one.node, other?.node];
    if (!name || !ts.isIdentifier(use) || !ts.isIdentifier(name) || known.has(name.text)) return;
    if (!ts.isVariableDeclaration(name.parent) || name.parent.name !== name) return;
    const [variable, assignment, owner] = [before.bindingOf(use), use.parent, enclosingFunction(use)];
    const block =
      isAssignment(assignment) && ts.isExpressionStatement(assignment.parent) ? assignment.parent.parent : undefined;
    const [declaration, ...others] = variable?.declarations ?? [];
    const home = declaration && ts.findAncestor(declaration, (it) => ts.isBlock(it) || it === owner);
    const isBeside =
      block && (home === block || (home === owner && owner?.body === block)) && declaration.pos < use.pos;
    const isSeen = before.hasEval || before.free.get("arguments")?.some((it) => enclosingFunction(it) === owner);
    const isPrivate = owner && !isSeen && variable?.references.every((it) => enclosingFunction(it) === owner);
    const isChangeable = declaration && (ts.isParameter(declaration) || declaration.parent.flags & ts.NodeFlags.Let);
    if (!isChangeable || others.length || !isBeside || !isPrivate)
      change.reject(`\`${use.text}\` keeps both of its values, since other code could read it`, use);
    for (const it of variable?.references ?? []) if (it === use || it.pos >= assignment.end) renamed.set(it, name.text);
  };
  pair(old, now);
  const isConstant = (it: ts.Node): it is ts.VariableDeclaration =>
    ts.isVariableDeclaration(it) && !!(it.parent.flags & ts.NodeFlags.Const);
  const count = (names: typeof before) =>
    findCode(names.file, isConstant).filter((it) => names.bindingOf(it.name)?.references.some(isWritten)).length;
  if (count(after) > count(before)) change.reject("a constant would be assigned");
  const named = ({ node, label }: Shape) =>
    label.startsWith("identifier ") && renamed.has(node) ? identifier(renamed.get(node) as string, node) : undefined;
  requireEqual(change, rewrite(old, named), now);
}
