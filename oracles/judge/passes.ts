// Remembers which files passed which gate, so that a merge checks only what it can affect. A failure is never kept.

import type ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { isGlobal } from "./globals";
import type { Doubt } from "./loads";
import type { Report } from "./protocol";

interface Pass {
  /** A pass holds for the program in which it was found, and for any in which the file has the same surroundings. */
  program: number;
  surroundings: string | undefined;
  judged: Pair["judged"];
  doubts: Doubt[];
  report: Report;
}

/** An edited file is parsed anew, and so has no passes. */
const passes = new WeakMap<ts.SourceFile, Map<string, Pass>>();

function holds(pass: Pass, gate: string, analysis: Analysis, { judged, file }: Pair): boolean {
  const [old, now] = [pass.judged.original, judged.original];
  if (pass.judged.format !== judged.format || old?.format !== now?.format) return false;
  if (old?.path !== now?.path || old?.text !== now?.text) return false;
  const isBuiltAlike =
    pass.judged.trimmed === judged.trimmed && pass.judged.built?.join("\0") === judged.built?.join("\0");
  if (gate === "same program" && !isBuiltAlike) return false;
  const unchanged =
    pass.program === analysis.programId ||
    (pass.surroundings !== undefined && pass.surroundings === analysis.surroundingsOf(file));
  return unchanged && !pass.doubts.some((doubt) => doubt(analysis.loads));
}

/** One gate's report on all judged files. A whole judgement keeps only the passes that its own checker gave. */
export function checkEach(analysis: Analysis, gate: string, check: (pair: Pair) => Report): Report {
  const reports = analysis.pairs.map((pair) => {
    const { judged, file } = pair;
    // What a file may declare for all others depends on which originals are judged with it.
    if (isGlobal(file)) return check(pair);
    const known = passes.get(file) ?? new Map<string, Pass>();
    passes.set(file, known);
    const pass = known.get(gate);
    const [report, doubts] =
      pass && holds(pass, gate, analysis, pair) ? [pass.report, pass.doubts] : analysis.loads.doubting(() => check(pair));
    const surroundings = analysis.surroundingsOf(file);
    if (report.findings.length) known.delete(gate);
    else known.set(gate, { program: analysis.programId, surroundings, judged, doubts, report });
    return report;
  });
  return { findings: reports.flatMap((it) => it.findings), notes: reports.flatMap((it) => it.notes) };
}
