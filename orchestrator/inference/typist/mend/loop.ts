/** Checks and mends until the compiler is content, or nothing more helps. */
import ts from "typescript";
import type { Compiler } from "../compiler";
import type { Library } from "../library";
import { tell } from "../progress";
import { mendAnys } from "./anys";
import { IMPLICIT_ANY, mendDiagnostic } from "./diagnostics";
import { Doubts, type Scope } from "./doubts";
import { pruneCasts } from "./needless";
import { Round, type History } from "./round";
import { View } from "./view";

/** The share of its errors that a rough pass leaves, or the number if that is more. */
const ROUGH_SHARE = 0.15;
const FEW = 8;
/** A round that changes declarations for fewer of its errors than this is the last one without casts. */
const IDLE_SHARE = 0.05;
const MOST_ROUNDS = 40;
/** A new low is under this share of the fewest problems so far. */
const PROGRESS = 0.95;
/** Rounds without a new low. */
const PATIENCE = 7;
/** Those after that, in which any cast will do. */
const LAST_ROUNDS = 3;
/** With this share of the text in doubt, a check of all of it saves the one at the end. */
const MOST_IN_DOUBT = 0.6;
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
  /** Stop once few errors are left, since the types are still to be chosen. */
  rough?: boolean;
  /** Go on from the casts that are there. */
  keepsCasts?: boolean;
  /** Take out the casts that have become needless. */
  prunes?: boolean;
  /** The first round that casts where it could change a declaration. */
  lateFrom?: number;
  /** Adds the drafts at which the errors in a scope could be mended, and returns whether there were any. */
  reachOut?: (view: View, scope: Scope) => boolean;
}

/** Starts from the declarations alone, with no casts, unless told to keep them. */
export function mend(compiler: Compiler, library: Library, effort: Effort = {}): Outcome {
  const { rough, keepsCasts, lateFrom = Infinity } = effort;
  let { declarationRounds = 0 } = effort;
  const { drafts, kept } = compiler.project;
  for (const { casts } of keepsCasts ? [] : drafts.values())
    for (const [key, cast] of casts) if (!kept.has(cast)) casts.delete(key);
  const history: History = new Map();
  const doubts = new Doubts();
  const joined = new Set(drafts.values());
  /** The files in which mending has got nowhere. The others are finished without them. */
  const stuck = new Set<string>();
  let mayGiveUp = !rough;
  /** `isStale` if a file may have been broken since it was found clean. */
  let [wantsWhole, isStale] = [true, false];
  let [most, fewest, bestRound, lastRound] = [0, Infinity, 0, MOST_ROUNDS];
  for (let count = 0; ; count++) {
    const view = new View(compiler, library);
    if (count === lastRound) return { view, problems: problemsIn(view) };
    // A draft that has just joined was clean.
    for (const { draft, tree } of view.files) if (joined.size < joined.add(draft).size) doubts.note(tree, true);
    const open = view.files.filter(({ tree }) => !stuck.has(tree.fileName));
    const trees = open.map(({ tree }) => tree);
    const doubtful = wantsWhole ? trees : doubts.among(trees);
    const isWhole = wantsWhole || (!rough && sizeOf(doubtful) >= sizeOf(trees) * MOST_IN_DOUBT);
    // A rough pass leaves to the last one what an earlier survey has settled.
    const scope: Scope = new Map(
      open
        .filter(({ tree }) => isWhole || doubtful.includes(tree))
        .map((file) => [file.tree, rough && wantsWhole ? view.editedParts(file) : undefined] as const)
        .filter(([, parts]) => parts?.length !== 0),
    );
    if (effort.reachOut?.(view, scope)) {
      count--;
      continue;
    }
    const mayCast = count >= declarationRounds;
    const isLast = !rough && count - bestRound >= PATIENCE;
    const round = new Round(view, history, mayCast, count >= lateFrom, isLast);
    let step = advance(round, scope, count - bestRound >= PATIENCE / 2, effort.prunes && !isLast);
    if (!step.moved && !mayCast) {
      step = advance(new Round(view, history, true), scope, false);
      declarationRounds = count;
    }
    const { problems } = step;
    tell(`round ${count + 1}, with ${step.problems.length} places left to type`);
    if (step.changes < problems.length * IDLE_SHARE) declarationRounds = Math.min(declarationRounds, count + 1);
    const faulty = new Set(problems.map(({ tree }) => tree));
    for (const tree of trees) doubts.note(tree, !faulty.has(tree));
    // A few casts leave no doubt but about their own files.
    isStale = (isStale && !isWhole) || step.changes > 0 || problems.length > FEW;
    if (wantsWhole && count > 0) [fewest, lastRound] = [Infinity, MOST_ROUNDS];
    wantsWhole = !step.moved;
    if (problems.length < fewest * PROGRESS || !mayCast) [fewest, bestRound] = [problems.length, count];
    most = Math.max(most, problems.length);
    // The solver needs to see the casts of an earlier round.
    const isEnough = rough && count > declarationRounds && problems.length <= Math.max(most * ROUGH_SHARE, FEW);
    if (isEnough || (!step.moved && (isWhole || rough || !isStale)))
      return { view, problems: [...problems, ...problemsIn(view, stuck)] };
    // Two mends can undo each other for ever.
    if (count - bestRound < PATIENCE + (rough ? 0 : LAST_ROUNDS)) continue;
    if (mayGiveUp) {
      for (const tree of faulty) stuck.add(tree.fileName);
      [mayGiveUp, wantsWhole, fewest, bestRound] = [false, true, Infinity, count];
    } else lastRound = Math.min(lastRound, count + 1);
  }
}

function sizeOf(trees: ts.SourceFile[]): number {
  return trees.reduce((sum, { text }) => sum + text.length, 0);
}

/** One round of mends. An `any` waits for the errors behind it only as long as something else moves. */
function advance(
  round: Round,
  scope: Scope,
  impatient: boolean,
  prunes = false,
): Omit<Outcome, "view"> & { moved: boolean; changes: number } {
  const { view, mayCast } = round;
  const moved = (): boolean => round.places.changes + round.casts > 0 || round.isWaiting;
  const trees = [...scope.keys()];
  const errors = new Map(trees.map((tree) => [tree, errorsIn(view, tree, scope.get(tree))]));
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
  const anys = parsed.flatMap((tree) => mendAnys(round, tree, explicit(tree), false, scope.get(tree)));
  if (anys.length && mayCast && (impatient || !moved()))
    for (const tree of parsed) mendAnys(round, tree, [], true, scope.get(tree));
  const isPruned = prunes && pruneCasts(round, parsed);
  round.finish();
  const problems = [
    ...[...errors].flatMap(([tree, all]) =>
      all.map((error) => ({
        tree,
        position: error.start ?? 0,
        reason: describe(view, error) + (faults.get(error) ?? ""),
      })),
    ),
    ...anys.map((node) => ({
      tree: node.getSourceFile(),
      position: node.getStart(),
      reason: "no type other than `any` was found for this",
    })),
  ];
  return { moved: moved() || isPruned, changes: round.places.changes, problems };
}

/** What is wrong with a compilation, which is left as it is. */
function problemsIn(view: View, only?: Set<string>): Problem[] {
  return view.files
    .filter(({ tree }) => only?.has(tree.fileName) ?? true)
    .flatMap(({ tree }) =>
      errorsIn(view, tree).map((error) => ({ tree, position: error.start ?? 0, reason: describe(view, error) })),
    );
}

function describe({ compiler }: View, { code, messageText }: ts.Diagnostic): string {
  const message = ts.flattenDiagnosticMessageText(messageText, " ").replaceAll(`${compiler.root}/`, "");
  return `TS${code}: ${message.replace(/\s+/g, " ").slice(0, LONGEST_REASON)}`;
}

/** Syntax errors hide all others. Errors in writing declarations come last, since mending the others changes them. */
export function errorsIn(
  { program, compiler }: Pick<View, "program" | "compiler">,
  tree: ts.SourceFile,
  parts?: ts.Node[],
): ts.Diagnostic[] {
  const real = (all: readonly ts.Diagnostic[]): ts.Diagnostic[] =>
    all.filter(({ category }) => category === ts.DiagnosticCategory.Error);
  const syntactic = real(program.getSyntacticDiagnostics(tree));
  if (syntactic.length) return syntactic;
  const semantic = real(program.getSemanticDiagnostics(tree));
  if (parts) return semantic.filter(({ start = 0 }) => parts.some(({ pos, end }) => pos <= start && start < end));
  const isWritten = !semantic.length && compiler.emitsDeclarations && !tree.isDeclarationFile;
  return isWritten ? real(program.getDeclarationDiagnostics(tree)) : semantic;
}
