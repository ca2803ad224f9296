/** Declares once what a project adds to a framework's types, such as the `req.user` that its middleware sets. */
import ts from "typescript";
import { Draft, noDeclarations } from "../draft";
import type { Extension, Framework } from "../frameworks/framework";
import { Source } from "../source";
import { defined, fields, isVague, present, slotOf, type Member, type Type } from "../types";
import { isPiece } from "./kinds";
import type { Spelling } from "./spelling";

/** The key of these declarations. */
export const ADDITIONS = "additions:";
const FILE = "types/additions.d.ts";

/** Returns the sources that need them. */
export function declareAdditions(spelling: Spelling, frameworks: Framework[]): Set<string> {
  const { flow } = spelling;
  const { compiler, project } = flow.view;
  const users = new Set<string>();
  const added = new Map<string, { extension: Extension; members: Member[]; bases: Type[] }>();
  const add = (symbol: ts.Symbol, nodes: ts.Node[], members: Member[], bases: Type[] = []): void => {
    const extension = frameworks.map((one) => one.extension?.(symbol)).find(Boolean);
    if (!extension || (!members.length && !bases.length)) return;
    const key = JSON.stringify(extension);
    const known = added.get(key) ?? { extension, members: [], bases };
    known.members.push(...members.filter(({ name }) => !known.members.some((one) => one.name === name)));
    added.set(key, known);
    for (const node of nodes) users.add(flow.draftOf(node).path);
  };
  for (const [symbol, members] of flow.dependencies.additions)
    for (const [name, { cell, nodes }] of flow.isExtensible(symbol) ? members : []) {
      // What `decorate` adds is there for good, and what middleware adds only after it has run.
      const optional = !nodes.some(ts.isStringLiteralLike);
      add(symbol, nodes, [{ name, ...slotOf(defined(spelling.of(cell))), open: true, optional }]);
    }
  for (const [symbol, nodes] of flow.dependencies.blanks) {
    const cell = flow.cells.of(symbol);
    const type = present(spelling.of(cell));
    if (type.kind === "name") add(symbol, nodes, [], [type]);
    else if (!isVague(type)) add(symbol, nodes, spelling.members(cell.values.filter(isPiece)));
  }
  if (!added.size || compiler.has(FILE)) return new Set();

  const { source } = project.drafts.get([...users][0]) as Draft;
  const described = {
    patterns: [ADDITIONS],
    es: source.isEsModule,
    extensions: [...added.values()].map(({ extension }) => extension),
  };
  compiler.describe(new Draft(new Source(ADDITIONS, "", source.style), FILE, { ...noDeclarations(false), described }));
  [...added.values()].forEach(({ members, bases }, at) =>
    project.add({ name: `${ADDITIONS}${at}`, owner: ADDITIONS, form: "type", bases, type: fields(members), doc: "" }),
  );
  return users;
}
