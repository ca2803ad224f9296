/** What comes from outside is typed by what the code can take, since the tests show only some of that. */
import ts from "typescript";
import { takesAll } from "../mend/anys";
import { goesAnywhere } from "../mend/needless";
import type { Places } from "../mend/places";
import { isAbsent, isAny, isFunction, isObject, type View } from "../mend/view";
import { invocationOf, isArgument, isAssignment, outer } from "../syntax";
import type { Costs } from "./costs";
import type { Channel, Graph } from "./graph";
import { partsIn, saysNothing, type Candidate } from "./unions";

/** How many casts it is worth that users may pass an interface, which `Record<string, unknown>` refuses. */
const INTERFACES = 2.9;

export class Inputs {
  private readonly view: View;
  /** The parameters and callbacks' results that nothing in the project feeds, and those that they are handed on to. */
  private readonly inputs: Set<Channel>;

  constructor(
    private readonly places: Places,
    private readonly graph: Graph,
    private readonly costs: Costs,
  ) {
    this.view = places.view;
    this.inputs = new Set(graph.all().filter((one) => isGiven(one) && !one.writes.length));
    for (const input of this.inputs) for (const next of this.takersOf(input)) if (isGiven(next)) this.inputs.add(next);
  }

  /** The innermost first, since the others take what those do. */
  all(): Channel[] {
    return [...this.inputs].reverse();
  }

  /** Whether a place may grow with an input that is stored in it. */
  takeAlong(channel: Channel): boolean {
    return this.inputs.has(channel) || channel.writes.length < 2 || this.holdsAnything(channel);
  }

  /** Wider types for an input, each with the casts that it may cost. */
  *openings(input: Channel): Generator<{ type: Candidate; worth: number }> {
    const { view, costs } = this;
    for (const taker of this.takersOf(input)) {
      const type = this.opened(costs.typeOf(input), taker);
      if (type && !this.costs.unions.fits(type, costs.typeOf(input))) yield { type, worth: 0 };
    }
    if (this.isSample(input)) yield { type: view.checker.getUnknownType(), worth: 0 };
    const own = costs.typeOf(input);
    const objects = partsIn(own).filter(isObject);
    const isTable =
      objects.length === 1 && saysNothing(objects[0].getStringIndexType() ?? view.checker.getStringType());
    // A function that is handed over is given what its owner has, and its users write no call of it.
    const isCalled = ts.isParameter(input.declaration) && !ts.isFunctionTypeNode(input.declaration.parent);
    const isOwn = !input.isShared || isMethod(view, input.declaration.parent);
    if (isTable && isCalled && !objects[0].getProperties().length && !input.writes.length && isOwn)
      yield { type: this.costs.unions.of([own, view.checker.getNonPrimitiveType()]), worth: INTERFACES };
  }

  /** Whether the tests passed data of several sorts, and the code hands it only to places that take anything. */
  private isSample(input: Channel): boolean {
    const { view, costs } = this;
    const parts = partsIn(costs.typeOf(input)).filter((part) => !isAbsent(part));
    const sorts = new Set(parts.map((part) => costs.admitted(part)));
    const isOurs = (part: ts.Type): boolean =>
      this.places.shapeOf(part) !== undefined &&
      part.getProperties().some(({ flags }) => !(flags & ts.SymbolFlags.Optional));
    const isTaken = (read: ts.Expression): boolean =>
      goesAnywhere(view, outer(read)) || (isArgument(read) && takesAll(view, outer(read)));
    const isData = sorts.size > 1 && parts.some(isObject) && !parts.some((part) => isFunction(part) || isOurs(part));
    return (
      isData &&
      ts.isParameter(input.declaration) &&
      !input.isShared &&
      input.reads.length > 0 &&
      input.reads.every(isTaken)
    );
  }

  private takersOf({ reads }: Channel): Channel[] {
    // A cast of a callee says what the code passes, and not what the callee takes.
    const isReal = ({ declaration }: Channel): boolean => !ts.isAsExpression(declaration.parent.parent ?? declaration);
    return reads.flatMap((read) => this.graph.targets.get(read) ?? []).filter(isReal);
  }

  private opened(own: Candidate, taker: Channel): Candidate | undefined {
    const taken = this.costs.typeOf(taker);
    if (isAny(own) || isAny(taken)) return undefined;
    if (this.holdsAnything(taker)) return this.isData(own) ? this.view.checker.getUnknownType() : undefined;
    const more = partsIn(taken).filter(
      (part) => !isAbsent(part) && !part.isClass() && !this.costs.unions.fits(part, own) && this.takes(taker, part),
    );
    return more.length && !more.some(saysNothing) ? this.costs.unions.of([own, ...more]) : undefined;
  }

  /** It is `unknown`, or a member that holds both plain values and objects of no known form. */
  private holdsAnything(channel: Channel): boolean {
    const type = this.costs.typeOf(channel);
    const parts = partsIn(type).filter((part) => !isAbsent(part));
    const isLoose = (part: ts.Type): boolean => saysNothing(part.getStringIndexType() ?? part);
    const isMixed = parts.some((part) => !isObject(part)) && parts.some((part) => isObject(part) && isLoose(part));
    return (type.flags & ts.TypeFlags.Unknown) !== 0 || (!isGiven(channel) && isMixed && this.isData(type));
  }

  /** One of the project's own objects or a function is no sample: nothing else could stand in its place. */
  private isData(type: Candidate): boolean {
    return !partsIn(type).some((part) => isFunction(part) || this.places.shapeOf(part));
  }

  /** Whether all the code further on can do with this sort of value. */
  private takes(start: Channel, part: ts.Type): boolean {
    const { costs, graph } = this;
    const reached = new Set([start]);
    for (const { reads } of reached) {
      for (const read of reads.filter((one) => this.costs.unions.fits(part, costs.at(one)))) {
        const next = graph.targets.get(read);
        if (!this.costs.unions.fits(part, costs.at(outer(read)))) return false;
        if (!next && !(invocationOf(read) ? isFunction(part) : costs.serves(outer(read), part))) return false;
        if (next && !saysNothing(next.type)) reached.add(next);
      }
    }
    return true;
  }
}

/** Whether a function is the very one that a method of ours describes. */
function isMethod({ checker }: View, fn: ts.Node): boolean {
  const context = ts.isExpression(fn) && isAssignment(fn.parent) ? checker.getContextualType(fn) : undefined;
  const declaration = context?.getCallSignatures()[0]?.declaration;
  return declaration !== undefined && (ts.isMethodSignature(declaration) || ts.isMethodDeclaration(declaration));
}

function isGiven({ declaration, isShared }: Channel): boolean {
  return ts.isParameter(declaration) || (ts.isFunctionLike(declaration) && isShared);
}
