/** Narrows or widens declarations, along with those that they feed or are fed by, wherever that saves casts. */
import ts from "typescript";
import type { Shape } from "../draft";
import { ABSENT, admittedByCompiled } from "../sorts";
import { invocationOf, isAccess, isCallable, isInvocation, isTested, nameOf, operatorOf, outer } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  filter,
  identity,
  isNothing,
  isNullish,
  isVague,
  isWord,
  partsOf,
  present,
  union,
  type Slot,
  type Type,
} from "../types";
import { mayBeAbsent } from "../write/printer";
import { Graph, type Channel } from "./graph";
import { Costs } from "./costs";
import { asValue, reflect } from "../mend/reflect";
import { Round } from "../mend/round";
import { isAbsent, isAny, isBare, isFunction, isObject, partsIn, type View } from "../mend/view";

/** How many declarations in a row one change may take along, and how many values it may look at. */
const DEEPEST = 5;
const MOST_VALUES = 3000;
const SWEEPS = 3;
/** What a parameter's type is worth to a reader, in casts: `unknown` says nothing. */
const PRECISION = 1.5;
/** What each further member of a union costs a reader. */
const BREADTH = 0.3;
/** In a callback's parameter, which each of the package's users would have to narrow. */
const OUTPUT_BREADTH = 1.2;
/** What a type is worth that only the tests vouch for. */
const SAMPLE = 0.3;
/** Anything can be thrown, but a callback whose error is `unknown` is of little use. */
const ERROR = 4;
const UNCHECKED = 0.4;
const WIDEST = 4;
const MOSTLY = 0.7;

/** Returns the slots that it has decided on. */
export function solve(view: View): Set<Slot | undefined> {
  return new Solver(new Round(view, new Map(), false)).run();
}

class Solver {
  private readonly view: View;
  private readonly graph: Graph;
  private readonly costs: Costs;
  /** Each step of the plan, with what it replaced. */
  private readonly steps: [Channel, ts.Type | undefined][] = [];
  private readonly visiting = new Set<Channel>();
  /** How the casts that gave some types write them. */
  private readonly spellings = new Map<ts.Type, Type>();
  private readonly methods = new Map<string, number>();
  private readonly bases: Set<Shape | undefined>;
  private budget = 0;
  /** Set while these are opened. Then only casts count, and a wider type is no loss. */
  private inputs?: Set<Channel>;

  constructor(private readonly round: Round) {
    this.view = round.view;
    this.graph = new Graph(round.places);
    this.costs = new Costs(this.view, this.graph);
    const { project } = this.view;
    this.bases = new Set([...project.shapes.values()].map(({ parent }) => parent && project.shape(parent)));
    for (const { draft } of this.view.files) {
      for (const node of draft.source.nodes.values()) {
        const name = ts.isClassElement(node) && isCallable(node) && !ts.isSetAccessor(node) && nameOf(node);
        if (name) this.methods.set(name, (this.methods.get(name) ?? 0) + 1);
      }
    }
  }

  run(): Set<Slot | undefined> {
    for (let sweep = 0, before = -1; sweep < SWEEPS && before < this.steps.length; sweep++) {
      before = this.steps.length;
      for (const channel of this.graph.all()) this.improve(channel);
    }
    this.openInputs();
    for (const [channel, type] of this.costs.planned) this.write(channel, type);
    for (const { reads } of this.costs.planned.keys()) for (const read of reads) this.holdBack(read);
    for (const { reads, writes } of this.costs.planned.keys())
      for (const value of [...reads, ...writes]) this.view.uncast(value);
    return new Set([...this.costs.planned.keys()].map(({ slot }) => slot));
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

  private start(channel: Channel, type: ts.Type): number {
    this.budget = MOST_VALUES;
    return this.change(channel, type, 0);
  }

  /** What comes from outside is typed by what the code can take, since the tests show only some of that. */
  private openInputs(): void {
    const { graph, costs } = this;
    const isGiven = ({ declaration, isShared }: Channel): boolean =>
      ts.isParameter(declaration) || (ts.isFunctionLike(declaration) && isShared);
    const inputs = new Set(graph.all().filter((one) => isGiven(one) && !one.writes.length));
    const takers = ({ reads }: Channel): Channel[] => reads.flatMap((read) => graph.targets.get(read) ?? []);
    for (const input of inputs) for (const next of takers(input)) if (isGiven(next)) inputs.add(next);
    this.inputs = inputs;
    for (let sweep = 0, before = -1; sweep < SWEEPS && before < this.steps.length; sweep++) {
      before = this.steps.length;
      for (const input of [...inputs].reverse()) {
        for (const taker of takers(input)) {
          const [mark, type] = [this.steps.length, this.opened(costs.typeOf(input), taker)];
          if (type && !this.view.fits(type, costs.typeOf(input)) && this.start(input, type) > 0) this.undo(mark);
        }
      }
    }
  }

  /** One of the project's own objects or a function is no sample: nothing else could stand in its place. */
  private opened(own: ts.Type, taker: Channel): ts.Type | undefined {
    const taken = this.costs.typeOf(taker);
    const isOurs = (part: ts.Type): boolean => this.round.places.shapeOf(part) !== undefined;
    if (isAny(own) || isAny(taken)) return undefined;
    if (taken.flags & ts.TypeFlags.Unknown)
      return partsIn(own).some((part) => isOurs(part) || isFunction(part)) ? undefined : taken;
    const more = partsIn(taken).filter(
      (part) => !isAbsent(part) && !part.isClass() && !this.view.fits(part, own) && this.takes(taker, part),
    );
    return more.length && !more.some(isBare) ? this.view.unionOf([own, ...more]) : undefined;
  }

  /** Whether no code further on casts this sort of value away. */
  private takes(start: Channel, part: ts.Type): boolean {
    const reached = new Set([start]);
    for (const { reads } of reached) {
      for (const read of reads.filter((one) => this.view.fits(part, this.costs.at(one)))) {
        if (!this.view.fits(part, this.costs.at(outer(read)))) return false;
        const next = this.graph.targets.get(read);
        if (!next && !(invocationOf(read) ? isFunction(part) : this.costs.serves(outer(read), part))) return false;
        if (next && !isBare(next.type)) reached.add(next);
      }
    }
    return true;
  }

  /** What its readers cast it to, and what its writers cast to it. */
  private candidates(channel: Channel): ts.Type[] {
    const { view, costs } = this;
    const own = costs.typeOf(channel);
    const isCostly = (node: ts.Expression): boolean => costs.of(node) > 0;
    const narrower = channel.reads.filter(isCostly).flatMap((read) => {
      const type = costs.at(outer(read));
      const written = costs.castOn(read)?.to?.type;
      if (written) this.spellings.set(type, written);
      const given = isBare(own) ? channel.writes.flatMap((value) => partsIn(costs.at(value))) : [];
      const absent = [...partsIn(own), ...given].filter(isAbsent);
      if (isBare(own) && channel.reads.some(isAskedIfThere)) absent.push(view.checker.getUndefinedType());
      return view.fits(type, own) ? [view.unionOf([type, ...absent]), type] : [];
    });
    const wider = channel.writes.filter(isCostly).flatMap((value) => this.widened(channel, value) ?? []);
    return [...new Set([...narrower, ...wider, ...(this.takesAll(channel) ? [view.checker.getUnknownType()] : [])])];
  }

  private widened(channel: Channel, value: ts.Expression): ts.Type | undefined {
    const { view, costs } = this;
    const given = costs.valueOf(value);
    if (!given || isAny(given)) return undefined;
    const type = costs.stored(value, view.checker.getBaseTypeOfLiteralType(given));
    return channel.isInferred && channel.writes.length === 1 ? type : view.unionOf([costs.typeOf(channel), type]);
  }

  /** Plans a type for a channel, and for its neighbours where that pays. Returns how many more casts there would be. */
  private change(channel: Channel, type: ts.Type, depth: number): number {
    const { view, costs } = this;
    const own = costs.typeOf(channel);
    const narrows = view.fits(type, own);
    const values = [...new Set([...channel.reads, ...channel.writes])];
    this.budget -= values.length;
    if (this.budget < 0 || (narrows && view.fits(own, type)) || !this.allows(channel, type, narrows)) return Infinity;
    const total = (): number => values.reduce((sum, value) => sum + costs.of(value), 0);
    const before = total();
    const lost =
      narrows && !isBare(own) ? partsIn(own).filter((part) => !isAbsent(part) && !view.fits(part, type)) : [];
    const isClaim = lost.length > 0 && this.holdsOthers(channel, lost.some(isObject));
    this.steps.push([channel, costs.planned.get(channel)]);
    costs.planned.set(channel, type);
    let more = total() - before + this.burden(channel, type) - this.burden(channel, own);
    if (!Number.isFinite(more)) return Infinity;
    // A cast from `unknown` is checked against nothing.
    if (!narrows && isBare(type)) more += UNCHECKED * channel.reads.filter((read) => costs.of(read)).length;

    for (const link of narrows ? [] : channel.links) {
      const held = "reads" in link ? costs.typeOf(link) : link;
      if (view.fits(type, held)) continue;
      more += "reads" in link ? this.change(link, view.unionOf([held, type]), depth + 1) : Infinity;
      if (!Number.isFinite(more)) return Infinity;
    }
    this.visiting.add(channel);
    for (const value of depth < DEEPEST && !isClaim ? values : []) {
      const next = this.neighbour(channel, value, narrows);
      if (!next || this.visiting.has(next.channel)) continue;
      if (this.inputs && !this.inputs.has(next.channel) && next.channel.writes.length > 1) continue;
      const mark = this.steps.length;
      const saved = -this.change(next.channel, next.type, depth + 1);
      if (saved > 0) more -= saved;
      else this.undo(mark);
    }
    this.visiting.delete(channel);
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
  ): { channel: Channel; type: ts.Type } | undefined {
    const { view, costs } = this;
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
      isAbsent(part) && (view.fits(part, wanted) || !view.fits(part, arrives) || source.reads.some(isTested));
    const kept = partsIn(own).flatMap((part) =>
      isHarmless(part) || view.fits(part, wanted) ? [part] : partsIn(wanted).filter((one) => view.fits(one, part)),
    );
    return kept.length ? { channel: source, type: view.unionOf(kept) } : undefined;
  }

  private undo(mark: number): void {
    for (const [channel, type] of this.steps.splice(mark).reverse()) {
      if (type) this.costs.planned.set(channel, type);
      else this.costs.planned.delete(channel);
    }
  }

  /** What a type costs apart from casts. */
  private burden(channel: Channel, type: ts.Type): number {
    const { declaration, isInferred, slot } = channel;
    const isUnset = ts.isVariableDeclaration(declaration) && !declaration.initializer && !slot?.definite;
    const definite = isUnset && !this.view.fits(this.view.checker.getUndefinedType(), type) ? 1 : 0;
    if (isInferred || this.inputs) return 0;
    if (isBare(type) && partsIn(channel.type).some(isError) && ts.isParameter(declaration)) return ERROR;
    if (isBare(type) && this.takesAll(channel)) return -SAMPLE;
    if (isBare(type) && this.isSample(channel)) return SAMPLE;
    const isOutput = ts.isParameter(declaration) && (channel.isShared || ts.isFunctionTypeNode(declaration.parent));
    const sorts = partsOf(present(this.spelled(type))).length;
    return (
      definite +
      (isBare(type)
        ? ts.isParameter(declaration) || ts.isFunctionLike(declaration)
          ? PRECISION
          : 0.9
        : (isOutput ? OUTPUT_BREADTH : BREADTH) * (sorts - 1))
    );
  }

  /** The parameter of a test such as `isDate`, or one that has been given most sorts of value. */
  private takesAll({ declaration, type }: Channel): boolean {
    if (!ts.isParameter(declaration) || !isCallable(declaration.parent) || isBare(type)) return false;
    const sorts = partsOf(present(this.spelled(type))).filter((part) => !/^["'\d]/.test(identity(part))).length;
    const isTest = /^is[A-Z]/.test(nameOf(declaration.parent) ?? "") && declaration.parent.parameters.length === 1;
    return sorts >= (isTest ? 2 : WIDEST + 1);
  }

  /** Whether a type lists what the tests happened to pass, where the code lets anything in. */
  private isSample({ type, writes }: Channel): boolean {
    const isUnknown = (value: ts.Expression): boolean =>
      isBare(this.costs.at(value)) && !isAbsent(this.costs.at(value));
    const parts = partsIn(type).filter((part) => !isAbsent(part));
    const isNamed = parts.some((part) => isFunction(part) || isError(part) || this.round.places.shapeOf(part));
    return !isBare(type) && !isNamed && writes.filter(isUnknown).length * 2 >= Math.max(1, writes.length);
  }

  /** Whether a type could be the true one, for all that documents, observations and tests in the code say. */
  private allows(channel: Channel, type: ts.Type, narrows: boolean): boolean {
    const { view } = this;
    const { declaration, slot, reads } = channel;
    if (view.isKept(declaration, slot)) return false;
    const written = this.spelled(type);
    const isLocal = ts.isVariableDeclaration(declaration) && channel.isInferred;
    const isWritable =
      !isNothing(present(written)) &&
      (isVague(written) ? isBare(type) : !isWord(written, "object") || isBare(type)) &&
      partsOf(present(written)).filter((part) => !/^["'\d]/.test(identity(part))).length <= WIDEST &&
      !partsIn(type).some((part) => part.isIntersection() && !part.types.every(isObject)) &&
      !/typeof |\bthis\b/.test(identity(written)) &&
      ![type, channel.type].some((one) => partsIn(one).some((part) => part.isTypeParameter()));
    if (channel.isDocumented || (!isWritable && !(isLocal && channel.writes.length === 1))) return false;
    const isResult = ts.isFunctionLike(declaration);
    const hasNamesake =
      isResult && ts.isClassElement(declaration) && (this.methods.get(nameOf(declaration) ?? "") ?? 0) > 1;
    // An override may return less than its base does, and never more.
    if (hasNamesake && (!narrows || this.bases.has(this.round.places.shapeOf(view.typeOf(declaration.parent)))))
      return false;
    if (!narrows) return true;
    const isCallback = isResult && channel.isShared && !ts.isAsExpression(declaration.parent);
    if (slot?.overridden || isCallback || !this.suitsRoles(channel, type)) return false;

    const admitted = admittedByCompiled(view.checker, type);
    const hasDefault = ts.isParameter(declaration) && declaration.initializer !== undefined;
    if ((slot?.passed ?? 0) & ~admitted & ~(hasDefault ? ABSENT : 0)) return false;
    if (channel.writes.some((value) => this.costs.isFalse(value, type) && !this.costs.isFalse(value, channel.type)))
      return false;
    const isLost = (absent: ts.Type): boolean => view.fits(absent, channel.type) && !view.fits(absent, type);
    const [losesUndefined, losesNull] = [view.checker.getUndefinedType(), view.checker.getNullType()].map(isLost);
    const isOptional = slot?.optional === true && !ts.isParameter(declaration);
    if (losesUndefined && !isBare(channel.type) && (isOptional || (slot && this.graph.omitted.has(slot)))) return false;
    if ((losesUndefined || losesNull) && !partsIn(type).some(isAbsent) && reads.some(isAskedIfThere)) return false;
    // Nobody but its own function relies on a variable.
    const isFree = slot?.open || ts.isVariableDeclaration(declaration);
    const promised =
      slot && view.isInserted(declaration)
        ? union(slot.type, slot.optional ? UNDEFINED : NOTHING)
        : view.expected(declaration);
    const seen = isFree ? [] : ts.isParameter(declaration) ? [promised] : reads.map((one) => view.expected(one));
    return seen
      .flatMap(partsOf)
      .every((part) =>
        isNullish(part)
          ? !(isWord(part, "null") ? losesNull : losesUndefined)
          : !isVague(part) && this.round.agrees(written, part),
      );
  }

  /** A function that is handed over has to take what its new owner passes. */
  private suitsRoles({ declaration, slot }: Channel, type: ts.Type): boolean {
    if (!ts.isParameter(declaration)) return true;
    const own = declaration.parent.parameters.filter(({ name }) => name.getText() !== "this");
    const at = own.indexOf(declaration);
    return (this.graph.roles.get(declaration.parent) ?? []).every(
      (role) =>
        at < 0 ||
        at >= role.parameters.length ||
        this.round.places.ofSymbol(role.parameters[at]) === slot ||
        this.view.fits(role.getTypeParameterAtPosition(at), type),
    );
  }

  private spelled(type: ts.Type): Type {
    const written = this.spellings.get(type) ?? asValue(reflect(this.view, type, true));
    this.spellings.set(type, written);
    return written;
  }

  /** A variable that would follow a wider value keeps its type, so that one cast of the value does for all its uses. */
  private holdBack(value: ts.Expression): void {
    const target = this.graph.targets.get(value);
    if (!target?.isInferred || !target.slot || this.costs.planned.has(target) || !this.costs.of(value)) return;
    if (target.writes.length > 1 && !this.view.isKept(target.declaration, target.slot))
      this.round.places.touch(Object.assign(target.slot, { settled: true }));
  }

  private write(channel: Channel, type: ts.Type): void {
    const { view, costs } = this;
    const { declaration, slot, writes } = channel;
    const narrows = view.fits(type, channel.type);
    const isFree = writes.every((value) => !costs.of(value));
    if (channel.isInferred && (narrows ? isFree : writes.length === 1 || !slot)) return;
    // The parts that stay keep the names that they had.
    const written = this.spelled(type);
    const kept = filter(slot?.type ?? written, (part) => isNullish(part) && !narrows);
    const origin = view.origin(declaration);
    if (!slot) return void (origin && view.draftOf(declaration)?.annotate(origin, { type: written, settled: true }));
    if (isBare(type) && !ts.isVariableDeclaration(declaration) && mayBeAbsent(slot)) slot.optional = true;
    this.round.places.set(slot, view.project.simplify(union(written, kept)));
    const keepsUndefined = view.fits(view.checker.getUndefinedType(), type);
    const hasDefault = ts.isParameter(declaration) && declaration.initializer !== undefined;
    if (!keepsUndefined && !hasDefault && !isBare(channel.type)) slot.optional = false;
    Object.assign(slot, { settled: narrows, provisional: false }, !narrows && { needed: false, uses: undefined });
  }
}

function isError(type: ts.Type): boolean {
  return /(Error|Exception)$/.test(type.symbol?.name ?? "");
}

function isAskedIfThere(read: ts.Expression): boolean {
  return isTested(read) && !ts.isTypeOfExpression(outer(read).parent);
}

/** Whether a condition looks at a value more closely than for its presence. */
function isExamined(read: ts.Expression): boolean {
  let node = outer(read);
  while (isAccess(node.parent) || isInvocation(node.parent)) node = outer(node.parent);
  const { parent } = node;
  const isCompared = ts.isBinaryExpression(parent) && /^([!=]==?|in)$/.test(operatorOf(parent));
  return node !== outer(read) && (isCompared || isTested(node) || ts.isSwitchStatement(parent));
}
