/** Asks the compiler which casts it needs, by checking the code without them. */
import ts from "typescript";
import { Compiler } from "../compiler";
import { Draft, type Cast } from "../draft";
import { Library } from "../library";
import { beginPass } from "../progress";
import { enclosingCallable, nodeAt } from "../syntax";
import { holdsAny } from "./anys";
import { errorsIn, type Outcome } from "./loop";
import { View } from "./view";

/** Casts in one statement are tried in turn, and a statement with more than this many keeps the rest. */
const BATCHES = 3;

interface Trial {
  draft: Draft;
  key: string;
  cast: Cast;
  statement: ts.Node;
}

/** Removes the casts without which nothing is an error or `any`. Returns whether there were some. */
export function shed(compiler: Compiler, library: Library, { view: start, problems }: Outcome): boolean {
  beginPass("shedding");
  const batches: Trial[][] = [];
  for (const { draft, tree } of start.files) {
    const counts = new Map<ts.Node, number>();
    for (const [key, cast] of problems.some((one) => one.tree === tree) ? [] : draft.casts) {
      if (start.project.kept.has(cast)) continue;
      const statement = statementOf(draft.source.nodes.get(key) as ts.Node);
      const turn = counts.get(statement) ?? 0;
      counts.set(statement, turn + 1);
      if (turn < BATCHES) (batches[turn] ??= []).push({ draft, key, cast, statement });
    }
  }
  const isAnyValue = (view: View, { draft, key }: Trial): boolean =>
    view.counterparts([draft.source.nodes.get(key) as ts.Node]).some((node) => holdsAny(view, view.typeOf(node)));

  let removed = 0;
  for (const batch of batches) {
    let trials = batch;
    for (const { draft, key } of trials) draft.casts.delete(key);
    // First each cast answers for its own statement, then for its function, and last for its file.
    for (const scope of [statementOf, outermostFunction, (node: ts.Node) => node.getSourceFile()]) {
      const view = new View(compiler, library);
      const failing = new Set<ts.Node>();
      for (const { draft, tree, edited } of view.files.filter((file) =>
        trials.some((one) => one.draft === file.draft),
      )) {
        for (const { start = 0 } of errorsIn(view, tree))
          failing.add(scope(nodeAt(draft.source.tree, { start: edited.original(start, start + 1)[0], length: 1 })));
      }
      const needed = trials.filter((trial) => failing.has(scope(trial.statement)) || isAnyValue(view, trial));
      for (const { draft, key, cast } of needed) draft.casts.set(key, cast);
      trials = trials.filter((trial) => !needed.includes(trial));
      if (!trials.length || (!failing.size && !needed.length)) break;
    }
    removed += trials.length;
  }
  return removed > 0;
}

function statementOf(node: ts.Node): ts.Node {
  return ts.findAncestor(node, (above) => ts.isStatement(above) && !ts.isBlock(above)) ?? node.getSourceFile();
}

function outermostFunction(node: ts.Node): ts.Node {
  const fn = enclosingCallable(node);
  return fn ? (enclosingCallable(fn) ? outermostFunction(fn) : fn) : node.getSourceFile();
}
