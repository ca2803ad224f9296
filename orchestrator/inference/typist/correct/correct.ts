/**
 * Has the drafts tested against the values in the tests, and corrects each type that one contradicts.
 * A correction only ever widens, and a place that is contradicted again gives up more, so the rounds come to an end.
 */
import ts from "typescript";
import { ask } from "../ask";
import { Round } from "../mend/round";
import type { View } from "../mend/view";
import { beginPass, passesSoFar } from "../progress";
import type { Survey } from "../record";
import { walk } from "../syntax";
import { correctCast } from "./casts";
import { declareExport } from "./exports";
import { precedeOverride } from "./overrides";
import { allowAbsence, widenAt } from "./widen";

/** Each runs the tests once. */
const MOST_ROUNDS = 8;

/** As oracles/holds.py gives it. */
export interface Contradiction {
  /** `node` counts the file's nodes, parents first. */
  place: { file: string; node: number };
  event: "refused" | "lacked" | "extra" | "missing";
  sort: string;
  /** The steps of a `Fault` in oracles/witness/protocol.ts, or the name of an export. */
  path: string[];
}

/** A survey in the making. */
export interface Settling {
  targets: Record<string, string>;
  /** The compilation that was last written down. */
  view(): View;
  /** Mends the drafts and writes them down. What it gives is never changed afterwards. */
  mend(): Survey;
  /** Makes drafts of these sources, and of those that their types come from. Returns whether any was new. */
  open?(sources: string[]): boolean;
}

/** Gives the state with the fewest contradictions in which no file has lost its draft, and how many are left in it. */
export function corrected(first: Survey, settling: Settling): { survey: Survey; left: number } {
  const { targets } = settling;
  const history = new Map<string, number>();
  const sources = new Map(Object.entries(targets).map(([source, target]) => [target, source]));
  let best = { survey: first, left: Infinity };
  const draftedIn = ({ evidence }: Survey) => Object.keys(targets).filter((source) => evidence[source]?.draft);
  let drafted = draftedIn(first);
  for (let count = 0, survey = first; drafted.length; count++) {
    beginPass("witnessing");
    const found = contradictionsOf(survey, drafted, targets);
    if (found.length < best.left) best = { survey, left: found.length };
    if (!found.length || count === MOST_ROUNDS) break;
    beginPass("correcting");
    // Opening a file may change its text, and so the numbers of its nodes.
    const isOpened = settling.open?.(found.flatMap(({ place }) => sources.get(place.file) ?? []));
    if (!isOpened && !correctAll(settling.view(), found, history)) break;
    survey = settling.mend();
    if (drafted.some((source) => !survey.evidence[source].draft)) break;
    // A file that has gained a draft is still to be tested, and is worth more than any contradiction.
    if (draftedIn(survey).length > drafted.length) [drafted, best] = [draftedIn(survey), { survey, left: Infinity }];
  }
  passesSoFar();
  return drafted.length ? best : { ...best, left: 0 };
}

function contradictionsOf(survey: Survey, drafted: string[], targets: Record<string, string>): Contradiction[] {
  const declarations = Object.entries(survey.declarations).flatMap(([key, one]) => (drafted.includes(key) ? [] : one));
  const contracts = drafted.flatMap((source) => survey.contracts[source] ?? []);
  return ask({
    targets: Object.fromEntries(drafted.map((source) => [source, targets[source]])),
    texts: Object.fromEntries([
      ...[...declarations, ...contracts].map(({ path, text }) => [path, text]),
      ...drafted.map((source) => [targets[source], survey.evidence[source].draft]),
    ]),
    ambient: declarations.filter(({ ambient }) => ambient).map(({ path }) => path),
  });
}

/** Returns whether there is anything new to try. */
function correctAll(view: View, found: Contradiction[], history: Map<string, number>): boolean {
  const round = new Round(view, new Map(), true);
  const seen = new Set<string>();
  for (const { draft, tree } of view.files) {
    const own = found.filter(({ place }) => place.file === draft.target);
    const nodes: ts.Node[] = [];
    if (own.length) walk(tree, (node) => nodes.push(node));
    for (const contradiction of own) {
      const { place, sort, path } = contradiction;
      const node = nodes[place.node];
      const key = `${view.identify(ts.isTypeNode(node) ? node.parent : node)} ${sort} ${path.join()}`;
      const tries = history.get(key) ?? 0;
      seen.add(key);
      try {
        correct(round, node, contradiction, tries);
      } catch {
        // A fault in one correction must not cost the whole survey. The gate names the type that is left.
      }
    }
  }
  for (const key of seen) history.set(key, (history.get(key) ?? 0) + 1);
  return round.places.changes + round.casts > 0 || [...seen].some((key) => history.get(key) === 1);
}

function correct(round: Round, node: ts.Node, { event, sort, path }: Contradiction, tries: number): void {
  if (event === "lacked") allowAbsence(round, node);
  else if (event === "extra") declareExport(round, node, path[0], sort);
  else if (event === "missing") declareExport(round, node, path[0]);
  else if (ts.isAsExpression(node) || ts.isNonNullExpression(node)) correctCast(round, node, { sort, path }, tries);
  else if (path.length || !precedeOverride(round, node, sort)) widenAt(round, node, { sort, path }, tries);
}
