/** Checks and mends until the compiler is content, or nothing more helps. */
import ts from "typescript";
import type { Compiler } from "../compiler";
import type { Library } from "../library";
import { mendAnys } from "./anys";
import { IMPLICIT_ANY, mendDiagnostic } from "./diagnostics";
import { Round } from "./round";
import { View } from "./view";

/** The share of its errors that a rough pass leaves. */
const ROUGH_SHARE = 0.1;
const MOST_ROUNDS = 30;
/** A new low is under this share of the fewest problems so far. */
const PROGRESS = 0.95;
/** Rounds without a new low. */
const PATIENCE = 8;
const LONGEST_REASON = 300;

export interface Outcome {
  view: View;
  problems: Problem[];
}

export interface Problem {
  tree: ts.SourceFile;
  position: number;
  reason: string;
}

export interface Effort {
  /** The first rounds, which may not cast. */
  declarationRounds?: number;
  /** Stop once few errors are left, since the casts will be thrown away. */
  rough?: boolean;
  /** Go on from the casts that are there. */
  keepsCasts?: boolean;
}

/** Starts from the declarations alone, with no casts, unless told to keep them. */
export function mend(compiler: Compiler, library: Library, effort: Effort = {}): Outcome {
  const { declarationRounds = 0, rough, keepsCasts } = effort;
  if (!keepsCasts) for (const draft of compiler.project.drafts.values()) draft.casts.clear();
  const history = new Map<string, number>();
  /** The text in which each file was last found clean. It is checked again once the others have come to rest. */
  const clean = new Map<string, string>();
  let [most, fewest, bestRound, lastRound] = [0, Infinity, 0, MOST_ROUNDS];
  for (let count = 0; ; count++) {
    const view = new View(compiler, library);
    const isLast = count === lastRound;
    const mayCast = count >= declarationRounds;
    if (isLast) return { view, problems: problemsIn(view) };
    const trees = view.files.map(({ tree }) => tree);
    const doubtful = trees.filter(({ fileName, text }) => clean.get(fileName) !== text);
    let step = advance(view, history, doubtful, mayCast, count - bestRound >= PATIENCE / 2);
    if (!step.moved && (!mayCast || doubtful.length < trees.length)) {
      step = advance(view, history, trees, true, false);
      if (step.problems.some(({ tree }) => !doubtful.includes(tree))) fewest = Infinity;
    }
    for (const tree of doubtful) clean.set(tree.fileName, tree.text);
    for (const { tree } of step.problems) clean.delete(tree.fileName);
    most = Math.max(most, step.problems.length);
    if (step.problems.length < fewest * PROGRESS || !mayCast) [fewest, bestRound] = [step.problems.length, count];
    // Two mends can undo each other for ever.
    if (count - bestRound >= PATIENCE) lastRound = Math.min(lastRound, count + 1);
    const isEnough = rough && mayCast && step.problems.length <= most * ROUGH_SHARE;
    if (!step.moved || isEnough) return { view, problems: step.problems };
  }
}

/** One round of mends. An `any` waits for the errors behind it only as long as something else moves. */
function advance(
  view: View,
  history: Map<string, number>,
  trees: ts.SourceFile[],
  mayCast: boolean,
  impatient: boolean,
): Omit<Outcome, "view"> & { moved: boolean } {
  const round = new Round(view, history, mayCast);
  const moved = (): boolean => round.places.changes + round.casts > 0 || round.isWaiting;
  const errors = new Map(trees.map((tree) => [tree, errorsIn(view, tree)]));
  const parsed = trees.filter((tree) => !view.program.getSyntacticDiagnostics(tree).length);
  const explicit = (tree: ts.SourceFile): ts.Diagnostic[] =>
    (errors.get(tree) ?? []).filter(({ code }) => !IMPLICIT_ANY.has(code));
  // A fault in one mend costs its file at most, not the whole survey, and is reported with the error that it left.
  const faults = new Map<ts.Diagnostic, string>();
  for (const error of parsed.flatMap(explicit)) {
    try {
      mendDiagnostic(round, error);
    } catch (fault) {
      faults.set(error, ` (stepstone failed while mending this, which is a bug: ${String(fault)})`);
    }
  }
  const anys = parsed.flatMap((tree) => mendAnys(round, tree, explicit(tree), false));
  if (anys.length && mayCast && (impatient || !moved())) for (const tree of parsed) mendAnys(round, tree, [], true);
  round.finish();
  const problems = [
    ...[...errors].flatMap(([tree, all]) =>
      all.map((error) => ({ tree, position: error.start ?? 0, reason: describe(error) + (faults.get(error) ?? "") })),
    ),
    ...anys.map((node) => ({
      tree: node.getSourceFile(),
      position: node.getStart(),
      reason: "no type other than `any` was found for this",
    })),
  ];
  return { moved: moved(), problems };
}

/** What is wrong with a compilation, which is left as it is. */
function problemsIn(view: View): Problem[] {
  return view.files.flatMap(({ tree }) =>
    errorsIn(view, tree).map((error) => ({ tree, position: error.start ?? 0, reason: describe(error) })),
  );
}

function describe({ code, messageText }: ts.Diagnostic): string {
  return `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, " ").replace(/\s+/g, " ").slice(0, LONGEST_REASON)}`;
}

/** Syntax errors hide all others. Errors in writing declarations come last, since mending the others changes them. */
export function errorsIn({ program, compiler }: View, tree: ts.SourceFile): ts.Diagnostic[] {
  for (const find of [
    program.getSyntacticDiagnostics,
    program.getSemanticDiagnostics,
    ...(compiler.emitsDeclarations && !tree.isDeclarationFile ? [program.getDeclarationDiagnostics] : []),
  ]) {
    const errors = find(tree).filter(({ category }) => category === ts.DiagnosticCategory.Error);
    if (errors.length) return errors;
  }
  return [];
}
