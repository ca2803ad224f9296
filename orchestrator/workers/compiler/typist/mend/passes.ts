/** The order of gathering, mending and tidying. Large projects get fewer rounds, since each one checks them whole. */
import { Compiler } from "../compiler";
import { Library } from "../library";
import { gather } from "./gather";
import { mend, type Effort, type Outcome } from "./loop";
import { narrowDeclarations } from "./narrow";
import { Round } from "./round";
import { shed } from "./shed";
import { prune } from "./tidy";
import { weighDeclarations } from "./weigh";

const SMALL = 12_000;
const LARGE = 150_000;

export function settleProject(compiler: Compiler, library: Library): Outcome {
  const drafts = [...compiler.project.drafts.values()];
  const lines = drafts.reduce((sum, { source }) => sum + source.tree.getLineStarts().length, 0);
  const [isSmall, isLarge] = [lines < SMALL, lines >= LARGE];
  gather(compiler, library, isSmall ? 3 : 1);
  if (isLarge) return finish(compiler, library, { declarationRounds: 1 }, false);
  // The casts of this pass only show which declarations are wrong. The next starts without them.
  const { view } = mend(compiler, library, { declarationRounds: 2, rough: true });
  narrowDeclarations(view, weighDeclarations(view));
  // What mending has typed may now show what other slots are given.
  if (isSmall) gather(compiler, library, 1);
  return finish(compiler, library, { declarationRounds: Number(isSmall), weighs: true }, isSmall);
}

/** Mends to the end, takes out what is not needed after all, and puts back whatever was. */
export function finish(
  compiler: Compiler,
  library: Library,
  effort: Effort & { weighs?: boolean },
  isThorough: boolean,
): Outcome {
  const { view } = mend(compiler, library, { ...effort, rough: true });
  if (effort.weighs) weighDeclarations(view);
  prune(new Round(view, new Map(), false));
  const outcome = mend(compiler, library, { keepsCasts: true, prunes: true });
  return isThorough && shed(compiler, library, outcome) ? mend(compiler, library, { keepsCasts: true }) : outcome;
}
