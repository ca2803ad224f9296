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
  const roughPasses = lines < SMALL ? 2 : lines < LARGE ? 1 : 0;
  gather(compiler, library, lines < SMALL ? 4 : 1);
  // Each pass starts without casts, so that only those which the final declarations need shape the result.
  for (let pass = 0; pass < roughPasses; pass++) {
    const { view } = mend(compiler, library, { declarationRounds: 2, rough: true });
    narrowDeclarations(view, weighDeclarations(view));
    // What mending has typed may now show what other slots are given.
    if (pass + 1 < roughPasses) gather(compiler, library, 2);
  }
  return finish(compiler, library, { declarationRounds: lines < SMALL || !roughPasses ? 1 : 0 }, lines < SMALL);
}

/** Mends to the end, takes out what is not needed after all, and puts back whatever was. */
export function finish(compiler: Compiler, library: Library, effort: Effort, isThorough: boolean): Outcome {
  prune(new Round(mend(compiler, library, { ...effort, rough: !isThorough }).view, new Map(), false));
  const outcome = mend(compiler, library, { keepsCasts: true });
  return isThorough && shed(compiler, library, outcome) ? mend(compiler, library, { keepsCasts: true }) : outcome;
}
