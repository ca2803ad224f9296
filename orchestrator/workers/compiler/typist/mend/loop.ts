/** Checks and mends until the compiler is content, or nothing more helps. */
import ts from 'typescript';
import type { Compiler } from '../compiler';
import type { Library } from '../library';
import { isAssignment, isInvocation, walk } from '../syntax';
import { isVague } from '../types';
import { holdsAny, mendAnys } from './anys';
import { valueOf } from './demand';
import { IMPLICIT_ANY, mendDiagnostic } from './diagnostics';
import { Round } from './round';
import { prune } from './tidy';
import { View } from './view';

const GATHERING_ROUNDS = 4;
const DECLARATION_ROUNDS = 2;
const MOST_ROUNDS = 30;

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
          const fits = context && !(context.flags & ts.TypeFlags.Any) && !holdsAny(view, context) && view.fits(view.typeOf(value), context);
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
  let redeclared = false;
  let waiting = declarationRounds;
  let prunings = 1;
  for (let count = 0; ; count++) {
    const view = new View(compiler, library);
    const errors = new Map(view.files.map(({ tree }) => [tree, errorsIn(view, tree)]));
    const isLast = count === MOST_ROUNDS;
    const pass = (mayCast: boolean, impatient: boolean): { round: Round; anys: ts.Node[] } => {
      const round = new Round(view, history, mayCast);
      const anys = [...errors].flatMap(([tree, all]) => {
        if (view.program.getSyntacticDiagnostics(tree).length) return [];
        const real = all.filter(({ code }) => !IMPLICIT_ANY.has(code));
        if (!impatient) for (const error of real) trace(error, mendDiagnostic(round, error));
        return mendAnys(round, tree, real, impatient);
      });
      round.finish();
      return { round, anys };
    };
    const isIdle = ({ round }: { round: Round }): boolean => !round.places.changes && !round.casts;
    let result = pass(waiting <= 0, false);
    if (isIdle(result) && waiting > 0) [waiting, result] = [0, pass(true, false)];
    if (result.anys.length && (isIdle(result) || count > MOST_ROUNDS / 2)) {
      const before = result.round;
      result = pass(true, true);
      result.round.places.changes += before.places.changes;
      result.round.casts += before.casts;
    }
    waiting--;
    if (process.env.TRACE) console.error(`round ${count}: ${[...errors.values()].flat().length} errors, ${result.anys.length} anys, ${result.round.places.changes} declarations, ${result.round.casts} casts`);
    redeclared ||= result.round.places.changes > 0;
    if (!isIdle(result) && !isLast) continue;
    // What was needed early on may not be now. Whatever still is comes back in the next round.
    if (!isLast && prunings-- > 0 && prune(result.round)) {
      history.clear();
      continue;
    }
    const problems = [
      ...[...errors].flatMap(([tree, all]) => all.map(({ start = 0, messageText, code }) => ({ tree, position: start, reason: `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, ' ').replace(/\s+/g, ' ').slice(0, 300)}` }))),
      ...result.anys.map((node) => ({ tree: node.getSourceFile(), position: node.getStart(), reason: 'no type other than `any` was found for this' })),
    ];
    return { view, redeclared, problems };
  }
}

function trace(error: ts.Diagnostic, mended: boolean): void {
  const where = `${error.file?.fileName.split('/').at(-1)}:${(error.file?.getLineAndCharacterOfPosition(error.start ?? 0).line ?? 0) + 1}`;
  if (process.env.TRACE && process.env.TRACE !== '1' && new RegExp(process.env.TRACE).test(where + error.file?.text.slice(error.start, (error.start ?? 0) + 60))) console.error(`  ${mended} ${where} ${error.code} ${error.file?.text.slice(error.start, (error.start ?? 0) + 100).split('\n')[0]}\n     ${ts.flattenDiagnosticMessageText(error.messageText, ' ').replace(/\s+/g, ' ').slice(0, 400)}`);
}

/** Syntax errors hide all others. Errors in writing declarations come last, since mending the others changes them. */
function errorsIn({ program }: View, tree: ts.SourceFile): ts.Diagnostic[] {
  for (const find of [program.getSyntacticDiagnostics, program.getSemanticDiagnostics, program.getDeclarationDiagnostics]) {
    const errors = find(tree).filter(({ category }) => category === ts.DiagnosticCategory.Error);
    if (errors.length) return errors;
  }
  return [];
}
