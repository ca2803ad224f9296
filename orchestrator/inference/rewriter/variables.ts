/** Gives each `var` the narrowest `const` or `let` that its uses allow. */
import ts from "typescript";
import {
  declaratorOf,
  functionAround,
  isTarget,
  isVar,
  loopAround,
  type Source,
  type Variable,
  within,
} from "./source";

type Fate = "const" | "let" | "var" | "assignment";
type List = ts.VariableDeclarationList;

function isEach(node: ts.Node): node is ts.ForInOrOfStatement {
  return ts.isForInStatement(node) || ts.isForOfStatement(node);
}

function declarator(name: ts.Node): ts.VariableDeclaration {
  return declaratorOf(name) as ts.VariableDeclaration;
}

/** Where a `let` in this declaration's place would hold. */
function reach(name: ts.Node): ts.Node | undefined {
  const holder = declarator(name).parent.parent;
  if (!ts.isVariableStatement(holder)) return holder;
  return ts.isBlock(holder.parent) || ts.isSourceFile(holder.parent) ? holder.parent : undefined;
}

/** For each declaration that can stay in its place, the later declarations and the uses that it covers. */
function inPlace({ declarations, uses, scope }: Variable): Map<ts.Identifier, ts.Identifier[]> | undefined {
  const heads = new Map<ts.Identifier, ts.Identifier[]>();
  const headOf = (node: ts.Node) => [...heads.keys()].find((head) => within(reach(head) as ts.Node, node));
  for (const name of declarations) {
    const head = headOf(name);
    if (!head && (!reach(name) || [...heads.keys()].some((it) => within(reach(name) as ts.Node, it)))) return undefined;
    if (head) heads.get(head)?.push(name);
    else heads.set(name, []);
  }
  for (const use of uses) {
    const head = headOf(use);
    if (!head || (use.pos < declarator(head).end && functionAround(use) === scope)) return undefined;
    heads.get(head)?.push(use);
  }
  const isShared = uses.some((it) => functionAround(it) !== scope);
  const startsAnew = (name: ts.Node) => !!declarator(name).initializer || isEach(declarator(name).parent.parent);
  const isSound = (head: ts.Node) => (heads.size === 1 && !loopAround(head)) || (startsAnew(head) && !isShared);
  return [...heads.keys()].every(isSound) ? heads : undefined;
}

/** The statement above which one `let` covers every use, outside any loop. */
function commonPlace({ declarations, uses }: Variable): ts.Statement {
  const all = [...declarations, ...uses].sort((a, b) => a.pos - b.pos);
  const holds = (it: ts.Node) =>
    (ts.isBlock(it) || ts.isSourceFile(it)) && !loopAround(it) && all.every((name) => within(it, name));
  const block = (ts.findAncestor(declarations[0], holds) ?? declarations[0].getSourceFile()) as ts.Block;
  return block.statements.find((it) => within(it, all[0])) as ts.Statement;
}

function write(source: Source, list: List, fates: Fate[]): void {
  const { declarations, parent } = list;
  const start = list.getStart();
  for (const it of declarations.filter((_, i) => fates[i] === "assignment")) {
    const { type } = source.withTypes(it);
    if (type && it.initializer) source.edit(it.name.end, type.end, "");
  }
  const keeps = (it: ts.VariableDeclaration, i: number) =>
    fates[i] !== "assignment" || it.initializer || isEach(parent);
  const isOne = new Set(fates).size === 1 && declarations.every(keeps);
  if (!ts.isVariableStatement(parent) || (isOne && fates[0] !== "assignment") || !("statements" in parent.parent)) {
    if (fates[0] !== "assignment")
      return source.edit(start, start + "var".length, fates.includes("let") ? "let" : fates[0]);
    return source.replace(
      list,
      declarations
        .filter(keeps)
        .map((it) => source.textOf(it))
        .join(", ") || (ts.isVariableStatement(parent) ? "{}" : ""),
    );
  }
  if (!declarations.some(keeps)) return source.remove(parent);
  const { semicolon, newline } = source;
  const [indent, exported] = [source.indentOf(parent), source.text.slice(parent.getStart(), start)];
  let text = "";
  for (const [i, it] of declarations.entries()) {
    if (!keeps(it, i)) continue;
    const comments = i
      ? source.text.slice(declarations[i - 1].end, it.getStart()).match(/\/\/.*|\/\*[^]*?\*\//g)
      : null;
    if (text) text += [semicolon, ...(comments ?? [])].join(newline + indent) + newline + indent + exported;
    if (i && source.indentOf(it) !== indent && !ts.forEachChild(it, holdsVar))
      source.shift(it.getStart(), it.end, source.indentOf(it), indent);
    text += (fates[i] === "assignment" ? "" : `${fates[i]} `) + source.textOf(it);
  }
  source.replace(list, text);
}

function holdsVar(node: ts.Node): boolean | undefined {
  return isVar(node) || ts.forEachChild(node, holdsVar);
}

export function rewriteVariables(source: Source, refused: Set<number>): void {
  const isOurs = (name: ts.Node) => isVar(declaratorOf(name).parent);
  const variables = source.variables.filter((it) => it.declarations.some(isOurs));
  const lists = source.nodes.filter(isVar) as List[];
  const namesIn = new Map<ts.Node, ts.Identifier[]>();
  for (const name of variables.flatMap((it) => it.declarations.filter(isOurs)))
    namesIn.set(declarator(name), [...(namesIn.get(declarator(name)) ?? []), name]);

  // In a `catch` with the same name, a `var` assigns to the caught value.
  const kept = new Set(
    variables.filter((it) =>
      it.declarations.some(
        (name) => refused.has(name.getStart()) || (isOurs(name) && source.find(name.text, name) !== it),
      ),
    ),
  );
  const raised = new Set(variables.filter((it) => it.declarations.every(isOurs) && !inPlace(it)));
  const fates = new Map<ts.Node, Fate>();
  const decide = (variable: Variable): void => {
    const { declarations } = variable;
    const heads = declarations.every(isOurs) && !raised.has(variable) ? inPlace(variable) : undefined;
    for (const name of declarations.filter(isOurs)) {
      const covered = heads?.get(name);
      const isSet = declarator(name).initializer || isEach(declarator(name).parent.parent);
      const changes = covered?.some(
        (it) =>
          isTarget(it) ||
          (declarations.includes(it) && (declarator(it).initializer || isEach(declarator(it).parent.parent))),
      );
      fates.set(name, kept.has(variable) ? "var" : !covered ? "assignment" : isSet && !changes ? "const" : "let");
    }
  };
  const fatesOf = (it: ts.Node) => (namesIn.get(it) ?? []).map((name) => fates.get(name) as Fate);
  // A pattern or a loop's head has one keyword, so its variables share their fate.
  for (let count = -1; count !== kept.size + raised.size;) {
    count = kept.size + raised.size;
    variables.forEach(decide);
    for (const list of lists) {
      const isSplit = ts.isVariableStatement(list.parent) && "statements" in list.parent.parent;
      const isExported = ts.isVariableStatement(list.parent) && list.parent.modifiers;
      for (const group of isSplit ? list.declarations.map((it) => [it]) : [[...list.declarations]]) {
        const all = group.flatMap(fatesOf);
        const owners = group.flatMap((it) => namesIn.get(it) ?? []).map((name) => source.variableOf(name) as Variable);
        const mustDeclare = isExported || group.some((it) => !ts.isIdentifier(it.name));
        if (all.includes("var") || (all.includes("assignment") && mustDeclare)) owners.forEach((it) => kept.add(it));
        else if (all.includes("assignment"))
          owners
            .filter((it, i) => all[i] !== "assignment" && it.declarations.every(isOurs))
            .forEach((it) => raised.add(it));
      }
    }
  }

  const places = new Map<ts.Statement, string[]>();
  for (const variable of [...raised].filter((it) => !kept.has(it))) {
    const type = variable.declarations.map((it) => source.withTypes(declarator(it)).type).find(Boolean);
    const name = variable.name + (type ? `: ${type.getText()}` : "");
    places.set(commonPlace(variable), [...(places.get(commonPlace(variable)) ?? []), name]);
  }
  for (const [statement, names] of places) {
    const start = source.startWithComments(statement);
    source.edit(
      start,
      start,
      `let ${names.join(", ")}${source.semicolon}${source.newline}${source.indentOf(statement)}`,
    );
  }
  // The innermost first, since an outer one takes their edits along.
  for (const list of lists.toReversed()) {
    const own = list.declarations.map(fatesOf).map((all) => (all.includes("let") ? "let" : (all[0] ?? "const")));
    if (own.some((it) => it !== "var")) write(source, list, own);
  }
}
