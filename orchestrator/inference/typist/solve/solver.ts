/** Chooses a type for each declaration of the graph, by searching for the changes that save most casts. */
import ts from "typescript";
import { Round } from "../mend/round";
import { isAbsent, isAny, isObject, type View } from "../mend/view";
import { isAccess, isInvocation, isTested, operatorOf, outer } from "../syntax";
import { NOTHING, VOID, filter, isNullish, union, type Slot } from "../types";
import { mayBeAbsent } from "../write/printer";
import { Bounds, hasVoid, isAskedIfThere } from "./bounds";
import { Costs } from "./costs";
import { Graph, type Channel } from "./graph";
import { Inputs } from "./inputs";
import { Union, Unions, partsIn, saysNothing, type Candidate } from "./unions";

/** How many declarations in a row one change may take along, and how many values it may look at. */
const DEEPEST = 5;
const MOST_VALUES = 3000;
const SWEEPS = 3;
const UNCHECKED = 0.4;
const MOSTLY = 0.7;

/** Returns the slots that it has decided on. */
export function solve(view: View): Set<Slot | undefined> {
  return new Solver(new Round(view, new Map(), false)).run();
}

class Solver {
  private readonly view: View;
  private readonly graph: Graph;
  private readonly costs: Costs;
  private readonly unions: Unions;
  /** Each step of the plan, with what it replaced. */
  private readonly steps: [Channel, Candidate | undefined][] = [];
  private readonly visiting = new Set<Channel>();
  private readonly bounds: Bounds;
  private budget = 0;
  /** Set while these are opened. Then only casts count, and a wider type is no loss. */
  private inputs?: Inputs;

  constructor(private readonly round: Round) {
    this.view = round.view;
    this.graph = new Graph(round.places);
    this.costs = new Costs(this.view, this.graph);
    this.unions = this.costs.unions;
    this.bounds = new Bounds(round, this.graph, this.costs);
  }

  run(): Set<Slot | undefined> {
    this.sweep(this.graph.all(), (channel) => this.improve(channel));
    const inputs = (this.inputs = new Inputs(this.round.places, this.graph, this.costs));
    this.sweep(inputs.all(), (input) => {
      for (const { type, worth } of inputs.openings(input)) {
        const mark = this.steps.length;
        if (this.start(input, type) > worth) this.undo(mark);
      }
    });
    for (const [channel, type] of this.costs.planned) if (type === channel.type) this.costs.planned.delete(channel);
    for (const [channel, type] of this.costs.planned) this.write(channel, type);
    for (const { reads } of this.costs.planned.keys()) for (const read of reads) this.holdBack(read);
    for (const { reads, writes } of this.costs.planned.keys())
      for (const value of [...reads, ...writes]) this.view.uncast(value);
    return new Set([...this.costs.planned.keys()].map(({ slot }) => slot));
  }

  private sweep(channels: Channel[], visit: (channel: Channel) => void): void {
    for (let sweep = 0, due = channels; sweep < SWEEPS && due.length; sweep++) {
      const before = this.steps.length;
      due.forEach(visit);
      // Only a change next to a channel gives it anything new to try.
      const near = new Set(this.steps.slice(before).flatMap(([changed]) => this.graph.around(changed)));
      due = channels.filter((channel) => near.has(channel));
    }
  }

  private improve(channel: Channel): void {
    const gains = this.candidates(channel).map((type) => {
      const mark = this.steps.length;
      const gain = -this.start(channel, type);
      this.undo(mark);
      return { type, gain };
    });
    const [best] = gains.sort((one, other) => other.gain - one.gain);
    if (best?.gain > 0) this.start(channel, best.type);
  }

  private start(channel: Channel, type: Candidate): number {
    this.budget = MOST_VALUES;
    return this.change(channel, type, 0);
  }

  /** What its readers cast it to, and what its writers cast to it. */
  private candidates(channel: Channel): Candidate[] {
    const { view, costs } = this;
    const own = costs.typeOf(channel);
    const isCostly = (node: ts.Expression): boolean => costs.of(node) > 0;
    const narrower = channel.reads.filter(isCostly).flatMap((read) => {
      const type = costs.at(outer(read));
      const written = costs.castOn(read)?.to?.type;
      if (written) this.bounds.spellings.set(type, written);
      const given = saysNothing(own) ? channel.writes.flatMap((value) => partsIn(costs.at(value))) : [];
      const absent = [...partsIn(own), ...given].filter(isAbsent);
      if (saysNothing(own) && channel.reads.some(isAskedIfThere)) absent.push(view.checker.getUndefinedType());
      return this.unions.fits(type, own)
        ? [absent, ...absent.map((one) => [one]), []].map((kept) => this.unions.of([type, ...kept]))
        : [];
    });
    const wider = channel.writes.filter(isCostly).flatMap((value) => this.widened(channel, value) ?? []);
    return [
      ...new Set([...narrower, ...wider, ...(this.bounds.takesAll(channel) ? [view.checker.getUnknownType()] : [])]),
    ];
  }

  private widened(channel: Channel, value: ts.Expression): Candidate | undefined {
    const { view, costs } = this;
    const given = costs.valueOf(value);
    if (!given || isAny(given)) return undefined;
    const type = costs.stored(
      value,
      this.unions.of(
        (given instanceof Union ? given.named : [given]).map((one) => view.checker.getBaseTypeOfLiteralType(one)),
      ),
    );
    if (channel.isInferred && channel.writes.length === 1) return type;
    const own = costs.typeOf(channel);
    // Users would lose the members that it still lacks, and no cost counts their calls.
    if (!ts.isParameter(channel.declaration) && partsIn(own).some((part) => this.isUnfinished(type, part)))
      return undefined;
    return this.unions.of([own, type]);
  }

  /** Whether an object without a type's name has only some of the members of one of the project's types. */
  private isUnfinished(type: Candidate, whole: ts.Type): boolean {
    const { places } = this.round;
    if (type instanceof Union || !isObject(type) || places.shapeOf(type) || !places.shapeOf(whole)) return false;
    const members = type.getProperties();
    const { length } = whole.getProperties();
    return members.length > 0 && members.length < length && members.every(({ name }) => whole.getProperty(name));
  }

  /** Plans a type for a channel, and for its neighbours where that pays. Returns how many more casts there would be. */
  private change(channel: Channel, type: Candidate, depth: number): number {
    const { costs } = this;
    const own = costs.typeOf(channel);
    const narrows = this.unions.fits(type, own);
    const values = [...new Set([...channel.reads, ...channel.writes])];
    this.budget -= values.length;
    if (this.budget < 0 || (narrows && this.unions.fits(own, type)) || !this.bounds.allows(channel, type, narrows))
      return Infinity;
    const total = (): number => values.reduce((sum, value) => sum + costs.of(value), 0);
    const before = total();
    const lost =
      narrows && !saysNothing(own)
        ? partsIn(own).filter((part) => !isAbsent(part) && !this.unions.fits(part, type))
        : [];
    const isClaim = lost.length > 0 && this.holdsOthers(channel, lost.some(isObject));
    this.steps.push([channel, costs.planned.get(channel)]);
    costs.planned.set(channel, type);
    let more = total() - before;
    if (!this.inputs) more += this.bounds.burden(channel, type) - this.bounds.burden(channel, own);
    if (!Number.isFinite(more)) return Infinity;

    for (const link of narrows ? [] : channel.links) {
      const held = "reads" in link ? costs.typeOf(link) : link;
      if (this.unions.fits(type, held)) continue;
      more += "reads" in link ? this.change(link, this.unions.of([held, type]), depth + 1) : Infinity;
      if (!Number.isFinite(more)) return Infinity;
    }
    this.visiting.add(channel);
    for (const value of depth < DEEPEST && !isClaim ? values : []) {
      const next = this.neighbour(channel, value, narrows);
      if (!next || this.visiting.has(next.channel)) continue;
      if (this.inputs && !this.inputs.takeAlong(next.channel)) continue;
      const mark = this.steps.length;
      const saved = -this.change(next.channel, next.type, depth + 1);
      if (saved > 0) more -= saved;
      else this.undo(mark);
    }
    this.visiting.delete(channel);
    // A cast from `unknown` is checked against nothing.
    if (!narrows && saysNothing(type)) more += UNCHECKED * channel.reads.filter((read) => costs.of(read)).length;
    return isClaim && channel.writes.some((value) => costs.of(value)) ? Infinity : more;
  }

  /** Whether its casts are no sign of what it always holds: the code asks first, or most readers do without. */
  private holdsOthers({ declaration, reads }: Channel, losesObjects: boolean): boolean {
    const cast = reads.filter((read) => this.costs.of(read) > 0);
    if (!ts.isParameter(declaration) && !ts.isVariableDeclaration(declaration))
      return cast.length < reads.length * MOSTLY;
    // A look at a member tells objects apart, and says nothing of a number.
    const isLookedAt = losesObjects || ts.isParameter(declaration);
    return isLookedAt && reads.some((read) => read.pos < cast[0]?.pos && isExamined(read));
  }

  /** The channel at a value's other end, with the type that would suit this one. */
  private neighbour(
    channel: Channel,
    value: ts.Expression,
    narrows: boolean,
  ): { channel: Channel; type: Candidate } | undefined {
    const { costs } = this;
    const [source, target] = [this.graph.sources.get(value), this.graph.targets.get(value)];
    const follows = target?.isInferred === true && target.writes.length === 1;
    if (source === channel && target && (narrows ? follows && !costs.of(value) : costs.of(value) > 0)) {
      const type = this.widened(target, value);
      return type && { channel: target, type };
    }
    if (!narrows || target !== channel || !source || !costs.of(value)) return undefined;
    const [own, wanted] = [costs.typeOf(source), costs.typeOf(channel)];
    const arrives = costs.stored(value, costs.valueOf(value) ?? own);
    const isHarmless = (part: ts.Type): boolean =>
      isAbsent(part) &&
      (this.unions.fits(part, wanted) || !this.unions.fits(part, arrives) || source.reads.some(isTested));
    const kept = partsIn(own).flatMap((part) =>
      isHarmless(part) || this.unions.fits(part, wanted)
        ? [part]
        : partsIn(wanted).filter((one) => this.unions.fits(one, part)),
    );
    return kept.length ? { channel: source, type: this.unions.of(kept) } : undefined;
  }

  private undo(mark: number): void {
    for (const [channel, type] of this.steps.splice(mark).reverse()) {
      if (type) this.costs.planned.set(channel, type);
      else this.costs.planned.delete(channel);
    }
  }

  /** A variable that would follow a wider value keeps its type, so that one cast of the value does for all its uses. */
  private holdBack(value: ts.Expression): void {
    const target = this.graph.targets.get(value);
    if (!target?.isInferred || !target.slot || this.costs.planned.has(target) || !this.costs.of(value)) return;
    if (target.writes.length > 1 && !this.view.isKept(target.declaration, target.slot))
      this.round.places.touch(Object.assign(target.slot, { settled: true }));
  }

  private write(channel: Channel, type: Candidate): void {
    const { view, costs } = this;
    const { declaration, slot, writes } = channel;
    const narrows = this.unions.fits(type, channel.type);
    const isFree = writes.every((value) => !costs.of(value));
    if (channel.isInferred && (narrows ? isFree : writes.length === 1 || !slot)) return;
    // The parts that stay keep the names that they had.
    const written = union(this.bounds.spelled(type), hasVoid(type) && !narrows ? VOID : NOTHING);
    const kept = filter(slot?.type ?? written, (part) => isNullish(part) && !narrows);
    const origin = view.origin(declaration);
    if (!slot) return void (origin && view.draftOf(declaration)?.annotate(origin, { type: written, settled: true }));
    if (saysNothing(type) && !ts.isVariableDeclaration(declaration) && mayBeAbsent(slot)) slot.optional = true;
    this.round.places.set(slot, view.project.simplify(union(written, kept)));
    const keepsUndefined = this.unions.fits(view.checker.getUndefinedType(), type);
    const hasDefault = ts.isParameter(declaration) && declaration.initializer !== undefined;
    if (!keepsUndefined && !hasDefault && !saysNothing(channel.type)) slot.optional = false;
    Object.assign(slot, { settled: narrows, provisional: false }, !narrows && { needed: false, uses: undefined });
  }
}

/** Whether a condition looks at a value more closely than for its presence. */
function isExamined(read: ts.Expression): boolean {
  let node = outer(read);
  while (isAccess(node.parent) || isInvocation(node.parent)) node = outer(node.parent);
  const { parent } = node;
  const isCompared = ts.isBinaryExpression(parent) && /^([!=]==?|in)$/.test(operatorOf(parent));
  return node !== outer(read) && (isCompared || isTested(node) || ts.isSwitchStatement(parent));
}
