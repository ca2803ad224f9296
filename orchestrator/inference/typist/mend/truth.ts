/** Keeps casts true: what the tests passed through a value is a bound that no cast of it may go below. */
import ts from "typescript";
import type { Cast } from "../draft";
import { ABSENT, EVERY_SORT, OBJECTS, PRESENT, admittedBy, admittedByCompiled, typeFor, type Sorts } from "../sorts";
import {
  accessName,
  dotted,
  inner,
  invocationOf,
  isAccess,
  isInvocation,
  isRelied,
  isTarget,
  outer,
  type Invocation,
} from "../syntax";
import { UNKNOWN, best, fields, identity, present, union } from "../types";
import { loosen } from "./calls";
import { reflect } from "./reflect";
import type { Round } from "./round";
import type { View } from "./view";

/** After this many rounds on one value, the cast that compiles is placed, though the tests contradict it. */
const TRIES = 4;

/** The sorts that passed through a value, and that a cast of it would deny. */
export function deniedBy(view: View, node: ts.Expression, { to }: Cast): Sorts {
  return deniedOf(view, node, to ? admittedBy(to.type, view.project) : PRESENT);
}

export function deniedOf(view: View, node: ts.Expression, admitted: Sorts): Sorts {
  const origin = view.origin(inner(node)) as ts.Expression | undefined;
  const passed = origin && isRelied(origin) ? (view.draftOf(node)?.passed(origin) ?? 0) : 0;
  const { parent } = outer(node);
  // Code that reads a member of null has thrown, and caught that itself.
  const isReceiver = isAccess(parent) && !parent.questionDotToken;
  const denied = passed & ~admitted & ~(isReceiver ? ABSENT : 0);
  return denied && !isConverted(view, outer(node)) ? denied : 0;
}

/**
 * What to do in place of a false cast: a wider cast, if the place takes that. Or else true, once the place has given
 * way. Without either, the cast stays as it is.
 */
export function withTruth(round: Round, node: ts.Expression, cast: Cast): Cast | true {
  const { view, places } = round;
  const denied = deniedBy(view, node, cast);
  const tries = denied ? round.tries(node, "truth") : TRIES;
  if (tries >= TRIES) return cast;
  const value = outer(node);
  const { parent } = value;
  const others = typeFor(denied, view.expected(node), view.project);
  if (isAccess(parent)) {
    const name = isTarget(parent) || invocationOf(parent) ? undefined : accessName(parent);
    if (name === undefined || !cast.to || tries || denied & ABSENT) return cast;
    return { to: { type: fields([{ name, type: best(present(view.expected(parent)), UNKNOWN), optional: true }]) } };
  }

  const context = view.checker.getContextualType(value);
  const refused = denied & ~(context ? admittedByCompiled(view.checker, context) : EVERY_SORT);
  const own = reflect(view, view.typeOf(inner(node)), true);
  // The place's own type for a function or an object is sure to fit it.
  const taken = context && denied & OBJECTS ? typeFor(denied, reflect(view, context, true), view.project) : others;
  const wider = union(cast.to?.type ?? present(own), taken);
  if (!refused && identity(wider) !== identity(own) && round.tries(node, "wider") === 0)
    return { ...cast, to: { type: wider } };
  if ((!round.isLate || tries < TRIES / 2) && places.admit(places.targetOf(node), others)) return true;
  const isArgument = isInvocation(parent) && !ts.isOptionalChain(parent) && dotted(parent.expression) !== "require";
  if (!isArgument || !loosen(round, parent, inner(node))) return cast;
  view.uncast(node);
  return true;
}

/** The language's own functions convert an argument that they declare as a string or a number. */
function isConverted({ checker, program }: View, value: ts.Expression): boolean {
  const callee = isInvocation(value.parent) ? checker.getResolvedSignature(value.parent)?.declaration : undefined;
  if (!callee || ts.isJSDocSignature(callee) || !program.isSourceFileDefaultLibrary(callee.getSourceFile()))
    return false;
  const parameter =
    callee.parameters[(value.parent as Invocation).arguments?.indexOf(value) ?? 0] ?? callee.parameters.at(-1);
  return /^(string|number)\b/.test(parameter?.type?.getText() ?? "");
}
