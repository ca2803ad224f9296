// What is worth keeping of a file that passed.

import type { Analysis } from "./analysis";
import { castsOf, declaredSignatures } from "./casts";
import type { Cast, Declared, Question } from "./protocol";
import { symbolsOf } from "./symbols";

interface Facts {
  declaration: string;
  symbols: Declared[];
  casts: Cast[];
}

/** For each file in scope, by its original's path. */
export function facts(analysis: Analysis, question: Question): Record<string, Facts> {
  // First, since the order of a union's members follows the order in which the checker was asked.
  const declarations = analysis.declarations();
  const declared = declaredSignatures(question.declarations ?? []);
  const found: Record<string, Facts> = {};
  for (const pair of analysis.pairs) {
    const { original, inScope } = pair.judged;
    if (!original || !inScope) continue;
    const [symbols, casts] = [symbolsOf(analysis, pair), castsOf(analysis, pair, declared)];
    found[original.path] = { declaration: declarations[original.path], symbols, casts };
  }
  return found;
}
