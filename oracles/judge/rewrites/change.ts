// One kind of rewrite to a project's JavaScript, and what the judge has to say about it.

import ts from "typescript";
import { Names } from "../names";
import { equal, erase, type Shape } from "../shape";
import { lineOf, parse, quote } from "../syntax";

export interface Rewriting {
  kind: string;
  /** An installed checkout of the base. */
  folder: string;
  /** All of the project's JavaScript. */
  before: Record<string, string>;
  /** The files that changed, by their old paths. */
  after: Record<string, string>;
  renames: Record<string, string>;
}

/** Its place is in the text before the rewrite. With no `at`, it is about the whole file. */
export interface Remark {
  file: string;
  line: number;
  reason: string;
  at?: number;
}

export interface Change {
  path: string;
  before: Names;
  after: Names;
  /** A condition fails for the rewrite at this node, or for all in the file. */
  reject(reason: string, site?: ts.Node): void;
  /** The rewrite holds, and a program could still tell. */
  observe(reason: string, node?: ts.Node): void;
}

const parsed = new Map<string, { text: string; names: Names }[]>();

/** Most files come up unchanged in round after round. */
export function namesOf(path: string, text: string): Names {
  const known = parsed.get(path) ?? [];
  const found = known.find((it) => it.text === text) ?? { text, names: new Names(parse(path, text)) };
  parsed.set(path, [found, ...known.filter((it) => it !== found)].slice(0, 2));
  return found.names;
}

export function shapeOf(node: ts.Node, ...omitted: (ts.Node | undefined)[]): Shape {
  return erase(node, new Set(omitted.filter((it) => it !== undefined)));
}

/** A function, method or class without its name, or the words that say where it stands. */
export function valueShape(node: ts.FunctionLikeDeclaration | ts.ClassLikeDeclaration): Shape {
  const modifiers = (ts.getModifiers(node as ts.HasModifiers) ?? []).filter(
    ({ kind }) => kind !== ts.SyntaxKind.AsyncKeyword,
  );
  return { ...shapeOf(node, node.name, ...modifiers), label: ts.isClassLike(node) ? "class" : "function" };
}

export function requireEqual(change: Change, before: Shape, after: Shape): boolean {
  if (equal(before, after)) return true;
  for (;;) {
    const at = before.children.findIndex((it, i) => after.children[i] && !equal(it, after.children[i]));
    if (before.label !== after.label || at < 0) break;
    [before, after] = [before.children[at], after.children[at]];
  }
  change.reject(`the rewrite would change ${quote(before.node)} on line ${lineOf(before.node)}`);
  return false;
}

export function contains(outer: ts.Node, node: ts.Node): boolean {
  return node.pos >= outer.pos && node.end <= outer.end;
}

/** The `a` of `a.b[c]`. */
export function rootOf(node: ts.Node): ts.Node {
  const leads =
    ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node) || ts.isParenthesizedExpression(node);
  return leads ? rootOf(node.expression) : node;
}

export function isCallee(node: ts.Node): boolean {
  return !!node.parent && ts.isCallExpression(node.parent) && node.parent.expression === node;
}
