// `var` as `const` and `let`: the same assignments, and every read still sees the value that it saw.

import ts from "typescript";
import type { Binding, Names } from "../names";
import { assignment, type Shape, shape } from "../shape";
import { enclosingFunction, findCode, hasModifier, isFunction, isWritten, lineOf } from "../syntax";
import { type Change, contains, requireEqual, shapeOf } from "./change";
import { earlyUse } from "./early";

const K = ts.SyntaxKind;

function isEach(node: ts.Node): node is ts.ForInOrOfStatement {
  return ts.isForInStatement(node) || ts.isForOfStatement(node);
}

/** The assignments and other expressions of a statement, or of a loop's head, one by one. */
function stepsOf(part: Shape): Shape[] {
  const { node, children, label } = part;
  if (label === "nothing") return [];
  if (ts.isVariableStatement(node) && hasModifier(node, K.ExportKeyword))
    return children[1].children.map((it) => shape("export", it.node, it.children.map(lower)));
  if (ts.isVariableStatement(node) || ts.isExpressionStatement(node)) return stepsOf(children[0]);
  if (ts.isVariableDeclarationList(node))
    return children.flatMap(({ children: [name, value], node }) =>
      value ? assignment(lower(name), lower(value), node).children : [],
    );
  const isComma = ts.isBinaryExpression(node) && node.operatorToken.kind === K.CommaToken;
  return isComma ? [...stepsOf(children[0]), ...stepsOf(children[2])] : [lower(part)];
}

/** Without declarations, so that only what runs is left. */
export function lower(part: Shape): Shape {
  const { node, children, label } = part;
  if (label === "nothing") return part;
  if (ts.isVariableStatement(node) || ts.isExpressionStatement(node)) return shape("steps", node, stepsOf(part));
  if (label === "for")
    return { ...part, children: [shape("steps", node, stepsOf(children[0])), ...children.slice(1).map(lower)] };
  if (ts.isVariableDeclarationList(node) && isEach(node.parent)) return lower(children[0].children[0]);
  const lowered = children.map(lower);
  const flat = "statements" in node ? lowered.flatMap((it) => (it.label === "steps" ? it.children : it)) : lowered;
  return { ...part, children: flat };
}

function variableAt(names: Names, node: ts.Node): Binding | undefined {
  const binding = ts.isIdentifier(node) ? names.bindingOf(node) : undefined;
  const declares = binding?.declarations.some((it) => (it as ts.NamedDeclaration).name === node);
  return declares || binding?.references.includes(node as ts.Identifier) ? binding : undefined;
}

function listOf(declaration: ts.Node): ts.VariableDeclarationList | undefined {
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  return ts.isVariableDeclarationList(root.parent) ? root.parent : undefined;
}

function isVar(declaration: ts.Node): boolean {
  const list = listOf(declaration);
  return !!list && !(list.flags & ts.NodeFlags.BlockScoped);
}

function scopeOf(list: ts.VariableDeclarationList): ts.Node {
  return ts.isVariableStatement(list.parent) ? list.parent.parent : list.parent;
}

/** `all` are the variables that have taken the place of one `var`. */
function obstacle({ before, after }: Change, variable: Binding, all: Binding[]): string | undefined {
  const list = variable.declarations
    .filter((it) => !isVar(it))
    .map(listOf)
    .find(Boolean);
  // A function expression's own name lies outside its variables, and cannot be assigned.
  const [declaration, ...others] = variable.declarations.filter((it) => !ts.isFunctionExpression(it));
  if (!declaration) return "it would be the function's own name";
  if (!list) return all.length > 1 ? "its uses would no longer share one variable" : undefined;
  const [scope, owner] = [scopeOf(list), enclosingFunction(list)];
  const isScript =
    !ts.isExternalModule(before.file) && !["require", "module", "exports"].some((it) => before.free.has(it));
  if (before.hasEval || findCode(before.file, ts.isWithStatement).length) return "`eval` or `with` can reach it";
  if (ts.isSourceFile(scope) && isScript) return "it is a global if the file runs as a plain script";
  if (others.length || (ts.isVariableStatement(list.parent) && !("statements" in scope)))
    return "only `var` can stand there";
  if (list.flags & ts.NodeFlags.Const && variable.references.some(isWritten)) return "it is assigned again";
  if (variable.references.some((it) => !contains(scope, it))) return "it is used in another case of the switch";

  const root = ts.findAncestor(declaration, ts.isVariableDeclaration) as ts.VariableDeclaration;
  const loop = ts.findAncestor(list, (it) => (isFunction(it) ? "quit" : ts.isIterationStatement(it, false)));
  if (loop || all.length > 1) {
    if (!root.initializer && !isEach(list.parent)) return "it may keep a value from an earlier turn";
    if (variable.references.some((it) => enclosingFunction(it) !== owner)) return "a function shares it between turns";
    const overlaps = (other: Binding) => other !== variable && other.declarations.some((it) => contains(scope, it));
    if (all.some(overlaps)) return "an inner declaration would hide it";
  }
  const end = isEach(scope) ? scope.expression.end : root.end;
  const use = earlyUse(after, variable, scope, end);
  return use && `it may be read before it is set, near line ${lineOf(use)}`;
}

export function judgeVariables(change: Change): void {
  const [before, after] = [change.before, change.after].map(({ file }) => lower(shapeOf(file)));
  if (!requireEqual(change, before, after)) return;
  const heirs = new Map<Binding, Set<Binding>>();
  const origins = new Map<Binding, Binding>();
  const pair = (old: Shape, now: Shape): void => {
    old.children.forEach((child, i) => pair(child, now.children[i]));
    if (!old.label.startsWith("identifier ")) return;
    const [origin, heir] = [variableAt(change.before, old.node), variableAt(change.after, now.node)];
    if (!origin && !heir) return;
    if (!origin || !heir || (origins.get(heir) ?? origin) !== origin)
      return change.reject(`\`${old.node.getText()}\` on line ${lineOf(old.node)} would be another variable`);
    origins.set(heir, origin);
    heirs.set(origin, (heirs.get(origin) ?? new Set<Binding>()).add(heir));
  };
  pair(before, after);
  for (const [origin, set] of heirs) {
    const name = (origin.declarations.find(isVar) as ts.NamedDeclaration | undefined)?.name;
    if (!name) {
      const turnsConstant = [...set].some(
        (it) =>
          it.references.some(isWritten) &&
          it.declarations.some((each) => (listOf(each)?.flags ?? 0) & ts.NodeFlags.Const),
      );
      const wasConstant = origin.declarations.some((it) => (listOf(it)?.flags ?? 0) & ts.NodeFlags.Const);
      if (set.size > 1 || (turnsConstant && !wasConstant)) change.reject("a variable that is no `var` would change");
      continue;
    }
    const why = [...set].map((heir) => obstacle(change, heir, [...set])).find(Boolean);
    if (why) change.reject(`\`var ${name.getText()}\` stays, since ${why}`, name);
  }
}
