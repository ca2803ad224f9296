/** The order in which bounds are gathered, types are chosen and casts are placed. It is the same at any size. */
import { Compiler } from "../compiler";
import { generalise, placeMarks } from "../generics/generalise";
import type { Marks } from "../generics/marks";
import { Library } from "../library";
import { beginPass } from "../progress";
import { publishTypes } from "../publish";
import { narrowCallbacks } from "../solve/callbacks";
import { declareIdentities } from "../solve/identities";
import { openListeners } from "../solve/listeners";
import { declarePredicates } from "../solve/predicates";
import { declarePromises } from "../solve/promises";
import { declareShifts } from "../solve/shifts";
import { solve } from "../solve/solver";
import { declarePresence } from "../solve/subtypes";
import { narrowDeclarations } from "../solve/tallies";
import { nameLongTypes } from "./aliases";
import { adoptReceivers } from "./forwarding";
import { gather, gatherRest } from "./gather";
import { mend, type Effort, type Outcome } from "./loop";
import { dropLastResorts } from "./needless";
import { Places } from "./places";
import { Round } from "./round";
import { prune } from "./tidy";

const LATE = 3;

export function chooseTypes(compiler: Compiler, library: Library, reachOut?: Effort["reachOut"]): void {
  beginPass("gathering");
  gather(compiler, library);
  const marks = rehearse(compiler, library, reachOut);
  beginPass("generalising");
  generalise(compiler, library, marks);
  beginPass("weighing");
  const { view } = mend(compiler, library, { keepsCasts: true, rough: true });
  solve(view);
  declarePresence(new Places(view));
  narrowCallbacks(view);
  declarePredicates(view);
  declareIdentities(view);
  declareShifts(view);
  declarePromises(view);
  openListeners(view);
  prune(new Round(view, new Map(), false));
  dropLastResorts(view);
  publishTypes(view);
  nameLongTypes(view);
}

/** Mends whatever does not check in the drafts, and leaves the casts that they have. */
export function placeCasts(compiler: Compiler, library: Library): Outcome {
  beginPass("casting");
  return mend(compiler, library, { keepsCasts: true, prunes: true, lateFrom: LATE });
}

/** A function of its own, so that its last compilation is freed before the next one is made. */
function rehearse(compiler: Compiler, library: Library, reachOut?: Effort["reachOut"]): Marks {
  beginPass("rehearsing");
  const { view } = mend(compiler, library, { declarationRounds: 1, rough: true, reachOut });
  narrowDeclarations(view, solve(view));
  dropLastResorts(view);
  gatherRest(view);
  adoptReceivers(new Round(view, new Map(), false));
  return placeMarks(view);
}

/** For one unit's drafts, whose names and exports the other files rely on. */
export function settleUnit(compiler: Compiler, library: Library): Outcome {
  prune(new Round(mend(compiler, library, { rough: true }).view, new Map(), false));
  return placeCasts(compiler, library);
}
