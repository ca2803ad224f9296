/** Checks and mends until the compiler is content, or nothing more helps. */
import ts from "typescript";
import type { Compiler } from "../compiler";
import type { Library } from "../library";
import { isAssignment, isInvocation, walk } from "../syntax";
import { isVague } from "../types";
import { holdsAny, mendAnys } from "./anys";
import { valueOf } from "./demand";
import { IMPLICIT_ANY, mendDiagnostic } from "./diagnostics";
import { Round } from "./round";
import { prune } from "./tidy";
import { View } from "./view";

const GATHERING_ROUNDS = 4;
const DECLARATION_ROUNDS = 2;
const MOST_ROUNDS = 30;
/** Rounds without a new low in the number of problems. */
const PATIENCE = 8;
const LONGEST_REASON = 300;

export interface Outcome {
  view: View;
  /** Whether any declaration changed, which may have made earlier casts needless. */
  redeclared: boolean;
  problems: Problem[];
}

export interface Problem {
  tree: ts.SourceFile;
  position: number;
  reason: string;
}

/** Fills the slots that have no evidence with what the code puts in them: arguments, assignments and results. */
export function gather(compiler: Compiler, library: Library): void {
  compiler.project.gathering = true;
  for (let count = 0; count < GATHERING_ROUNDS; count++) {
    const round = new Round(new View(compiler, library), new Map(), false);
    const { view, places } = round;
    for (const { tree } of view.files) {
      mendAnys(round, tree, [], false);
      walk(tree, (node) => {
        for (const value of valuesIn(node)) {
          const slot = places.targetOf(value);
          const type = slot?.open && !holdsAny(view, view.typeOf(value)) ? valueOf(view, value) : undefined;
          const context = type && view.checker.getContextualType(value);
          const fits =
            context &&
            !(context.flags & ts.TypeFlags.Any) &&
            !holdsAny(view, context) &&
            view.fits(view.typeOf(value), context);
          if (type && !isVague(type) && !fits) places.widen(slot, type);
        }
      });
    }
    if (!places.changes) break;
  }
  compiler.project.gathering = false;
}

function valuesIn(node: ts.Node): readonly ts.Expression[] {
  if (isInvocation(node)) return (node.arguments ?? []).filter((argument) => !ts.isSpreadElement(argument));
  if (isAssignment(node)) return [node.right];
  if (ts.isShorthandPropertyAssignment(node)) return [node.name];
  if (ts.isReturnStatement(node)) return node.expression ? [node.expression] : [];
  const isInitialized = ts.isVariableDeclaration(node) ? node.type !== undefined : ts.isPropertyAssignment(node);
  return isInitialized ? [(node as ts.VariableDeclaration).initializer ?? []].flat() : [];
}

/** Starts from the declarations alone, with no casts. The first `declarationRounds` rounds may not cast. */
export function mend(compiler: Compiler, library: Library, declarationRounds = DECLARATION_ROUNDS): Outcome {
  for (const draft of compiler.project.drafts.values()) draft.casts.clear();
  const history = new Map<string, number>();
  /** The text in which each file was last found clean. It is checked again once the others have come to rest. */
  const clean = new Map<string, string>();
  let [redeclared, pruned] = [false, false];
  let [fewest, bestRound, lastRound] = [Infinity, 0, MOST_ROUNDS];
  for (let count = 0; ; count++) {
    const view = new View(compiler, library);
    const isLast = count === lastRound;
    const mayCast = count >= declarationRounds;
    const trees = view.files.map(({ tree }) => tree);
    const doubtful = isLast ? trees : trees.filter(({ fileName, text }) => clean.get(fileName) !== text);
    let step = advance(view, history, doubtful, mayCast, count - bestRound >= PATIENCE / 2);
    if (!step.moved && (!mayCast || doubtful.length < trees.length)) step = advance(view, history, trees, true, false);
    for (const tree of doubtful) clean.set(tree.fileName, tree.text);
    for (const { tree } of step.problems) clean.delete(tree.fileName);
    redeclared ||= step.redeclared;
    if (step.problems.length < fewest || !mayCast) [fewest, bestRound] = [step.problems.length, count];
    // Two mends can undo each other for ever.
    if (count - bestRound >= PATIENCE) lastRound = Math.min(lastRound, count + 1);
    if (isLast || (!step.moved && pruned)) return { view, redeclared, problems: step.problems };
    if (step.moved) continue;
    // What was needed early on may not be now. Whatever still is comes back in the next round.
    [pruned, fewest] = [true, Infinity];
    history.clear();
    if (!prune(new Round(view, history, false))) return { view, redeclared, problems: step.problems };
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
  return { moved: moved(), redeclared: round.places.changes > 0, problems };
}

function describe({ code, messageText }: ts.Diagnostic): string {
  return `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, " ").replace(/\s+/g, " ").slice(0, LONGEST_REASON)}`;
}

/** Syntax errors hide all others. Errors in writing declarations come last, since mending the others changes them. */
function errorsIn({ program, compiler }: View, tree: ts.SourceFile): ts.Diagnostic[] {
  for (const find of [
    program.getSyntacticDiagnostics,
    program.getSemanticDiagnostics,
    ...(compiler.emitsDeclarations ? [program.getDeclarationDiagnostics] : []),
  ]) {
    const errors = find(tree).filter(({ category }) => category === ts.DiagnosticCategory.Error);
    if (errors.length) return errors;
  }
  return [];
}
