/** The order of gathering, mending and tidying. Large projects get fewer rounds, since each one checks them whole. */
import { Compiler } from "../compiler";
import type { Project } from "../draft";
import { Library } from "../library";
import { beginPass } from "../progress";
import { publishTypes } from "../publish";
import { nameLongTypes } from "./aliases";
import { adoptReceivers } from "./forwarding";
import { gather, gatherRest } from "./gather";
import { mend, type Effort, type Outcome } from "./loop";
import { narrowDeclarations } from "./narrow";
import { Round } from "./round";
import { shed } from "./shed";
import { prune } from "./tidy";
import { weighDeclarations } from "./weigh";

const SMALL = 12_000;
const LARGE = 150_000;
const LATE = 3;
const ROUNDS_WHEN_LARGE = 10;

export function settleProject(compiler: Compiler, library: Library): Outcome {
  const lines = linesOf(compiler.project);
  const small = isSmall(lines);
  beginPass("gathering");
  gather(compiler, library, small ? 3 : 1);
  if (lines >= LARGE) return finish(compiler, library, { declarationRounds: 1, mostRounds: ROUNDS_WHEN_LARGE }, false);
  rehearse(compiler, library);
  // What mending has typed may now show what other slots are given.
  if (small) gather(compiler, library, 1);
  return finish(compiler, library, { declarationRounds: Number(small), weighs: true }, small);
}

/** The rough passes over the edits in a project that was settled before. */
export function mendEdits(compiler: Compiler, library: Library, small: boolean, reachOut: Effort["reachOut"]): void {
  beginPass("gathering");
  gather(compiler, library, small ? 3 : 1);
  rehearse(compiler, library, reachOut);
  if (small) gather(compiler, library, 1);
  placeCasts(compiler, library, { declarationRounds: Number(small), weighs: true });
}

/** Mends whatever no longer checks in the drafts, and leaves the casts that they have. */
export function finishEdits(compiler: Compiler, library: Library, isThorough: boolean): Outcome {
  beginPass("casting");
  const outcome = mend(compiler, library, { keepsCasts: true, prunes: true, lateFrom: LATE });
  return isThorough && shed(compiler, library, outcome) ? mend(compiler, library, { keepsCasts: true }) : outcome;
}

export function isSmall(lines: number): boolean {
  return lines < SMALL;
}

export function isLarge(project: Project): boolean {
  return linesOf(project) >= LARGE;
}

function linesOf({ drafts }: Project): number {
  return [...drafts.values()].reduce((sum, { source }) => sum + source.tree.getLineStarts().length, 0);
}

// Each pass is a function of its own, so that its last compilation is freed before the next one is made.

/** The casts of this pass only show which declarations are wrong. The next starts without them. */
function rehearse(compiler: Compiler, library: Library, reachOut?: Effort["reachOut"]): void {
  beginPass("rehearsing");
  const { view } = mend(compiler, library, { declarationRounds: 2, rough: true, reachOut });
  narrowDeclarations(view, weighDeclarations(view));
  gatherRest(view);
  adoptReceivers(new Round(view, new Map(), false));
}

function placeCasts(compiler: Compiler, library: Library, effort: Effort & { weighs?: boolean }): void {
  beginPass("weighing");
  const { view } = mend(compiler, library, { ...effort, rough: true });
  if (effort.weighs) weighDeclarations(view);
  prune(new Round(view, new Map(), false));
  if (!effort.isUnit) publishTypes(view);
  if (!effort.isUnit) nameLongTypes(view);
}

/** Mends to the end, takes out what is not needed after all, and puts back whatever was. */
export function finish(
  compiler: Compiler,
  library: Library,
  effort: Effort & { weighs?: boolean },
  isThorough: boolean,
): Outcome {
  placeCasts(compiler, library, effort);
  beginPass("casting");
  const { mostRounds } = effort;
  const outcome = mend(compiler, library, {
    keepsCasts: true,
    prunes: !mostRounds,
    mostRounds,
    lateFrom: mostRounds ? 0 : LATE,
  });
  return isThorough && shed(compiler, library, outcome) ? mend(compiler, library, { keepsCasts: true }) : outcome;
}
