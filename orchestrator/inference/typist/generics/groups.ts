/** Decides which marks become type parameters, which `unknown`, and which stay what they were. */
import ts from "typescript";
import { isPrivate } from "../infer/forms";
import { reflect } from "../mend/reflect";
import { isAbsent, type View } from "../mend/view";
import { hasModifier, isCallable, outer, thisUses, within, type Callable } from "../syntax";
import { UNKNOWN, isBlank, isNothing, isVague, isWord, word, type Type } from "../types";
import { Flows, markOf } from "./flows";
import { sortsIn, type Mark } from "./marks";
import type { Owner } from "./owners";

/** Inputs that have to be of one type, since each may get the others' values. */
export interface Group {
  inputs: Mark[];
  /** Those, and all that their values reach. */
  marks: Set<Mark>;
  /** The function or class that declares it. Without one, it is `unknown`. */
  scope?: ts.Node;
  /** It stands for all the arguments of a call. */
  isList: boolean;
}

/** A mark that changes is all of these. The other values may mention marks. */
export interface Meaning {
  groups: Group[];
  others: Type[];
}

export class Groups {
  readonly meanings = new Map<Mark, Meaning>();
  readonly all = new Set<Group>();
  private readonly solved = new Set<Owner>();

  constructor(
    readonly view: View,
    readonly marks: Map<string, Mark>,
  ) {}

  /** The functions that an owner calls come first, since what they take decides what it can. */
  solve(owner: Owner): void {
    if (this.solved.has(owner)) return;
    this.solved.add(owner);
    const [node] = this.view.counterparts([owner.node]);
    if (node) new Solution(this, owner, node).choose();
  }

  /** A helper that only ever gets one type keeps it, unless a function that takes any calls it. */
  dropIdle(): void {
    const isIdle = ({ inputs, scope }: Group): boolean =>
      scope !== undefined &&
      isPrivate(inputs[0].owner.draft.source, scope) &&
      !inputs.some(({ type }) => isVague(type) || sortsIn(this.view, type) > 1);
    const idle = new Set([...this.all].filter(isIdle));
    for (const group of idle) this.all.delete(group);
    for (const { marks } of this.all)
      for (const group of idle) if (group.inputs.some((input) => marks.has(input))) this.all.add(group);
  }
}

class Solution {
  private readonly flows: Flows;
  private readonly own: Mark[];
  private readonly targets = new Map<Mark, Set<Mark>>();
  /** What goes into a mark, apart from marks. */
  private readonly others = new Map<Mark, Type[]>();
  /** By mark: those that are parts of what goes into it. */
  private readonly held = new Map<Mark, Mark[]>();
  private readonly fixed = new Set<Mark>();

  constructor(
    private readonly groups: Groups,
    private readonly owner: Owner,
    private readonly node: ts.Node,
  ) {
    const { view } = groups;
    const { targets, values, needed } = (this.flows = new Flows(view, node));
    this.own = owner.marks;
    for (const [name, names] of targets) for (const next of names) this.link(this.mark(name), this.mark(next));
    for (const [name, types] of values) {
      const spelled = (type: ts.Type): Type | undefined => (markOf(type) ? word(markOf(type) as string) : undefined);
      const mark = this.mark(name);
      const all = [...types].filter((type) => !isAbsent(type) || isVague(mark.type));
      const others = all.map((type) => reflect(view, type, false, spelled));
      this.others.set(
        mark,
        others.map((type) => (isNothing(type) ? mark.type : type)),
      );
      this.held.set(
        mark,
        all.flatMap((type) => this.marksIn(type)),
      );
    }
    // Another function's type parameter cannot be written here.
    for (const [mark, parts] of this.held) if (parts.some((part) => part.owner !== owner)) this.fixed.add(mark);
    for (const name of needed) this.fixed.add(this.mark(name));
    // A cast only claims what a function takes, unless that function is in sight.
    const isClaimed = ({ site, place }: Mark): boolean =>
      site.role === "other" &&
      ts.isExpression(site.node) &&
      !ts.isNewExpression(site.node) &&
      /^(argument|rest)$/.test(place);
    for (const mark of this.own) if (isClaimed(mark) && !this.targets.has(mark)) this.fixed.add(mark);
    const met = new Set([...this.targets].flatMap(([mark, next]) => [mark, ...next]).concat(...this.fixed));
    for (const mark of met) if (mark.owner !== owner) this.adopt(mark);
  }

  choose(): void {
    const fed = new Set([...this.targets.values()].flatMap((next) => [...next]));
    const inputs = this.own.filter((one) => one.isInput ?? !(fed.has(one) || this.others.get(one)?.length));
    const sources = new Map(inputs.map((input) => [input, this.reach([input])]));
    // An input that may get a given value is of that value's type.
    for (const [mark, others] of this.others)
      if (!others.every(isBlank)) for (const one of this.reach([mark])) if (sources.has(one)) this.fixed.add(one);
    // What a method or an inner function stores is of the type parameter that its place has already.
    const stored = this.reach(inputs.filter(({ isPassed }) => !isPassed));
    let chosen = unite(sources, (mark) => isField(mark) || stored.has(mark)).map((united) => this.groupOf(united));
    for (let before = -1; before !== this.fixed.size;) {
      before = this.fixed.size;
      this.spreadFixed();
      for (const group of chosen.filter((one) => !this.isOpened(one)))
        for (const one of group.inputs) this.fixed.add(one);
      chosen = chosen.filter((group) => !group.inputs.some((one) => this.fixed.has(one)));
    }
    for (const group of chosen) this.groups.all.add(group);
    this.noteMeanings(chosen, inputs);
  }

  private noteMeanings(chosen: Group[], inputs: Mark[]): void {
    const kept = inputs.filter((input) => this.fixed.has(input)).map((input): [Mark, Type[]] => [input, [input.type]]);
    const others = new Map<Mark, Type[]>();
    for (const [start, types] of [...this.others, ...kept])
      for (const mark of this.reach([start])) others.set(mark, [...(others.get(mark) ?? []), ...types]);
    const opened = new Set(chosen.flatMap(({ marks }) => [...marks]));
    const holders = this.reach(
      [...this.held].flatMap(([mark, parts]) => (parts.some((one) => opened.has(one)) ? mark : [])),
    );
    for (const mark of this.own.filter((one) => !this.fixed.has(one) && (opened.has(one) || holders.has(one)))) {
      const groups = chosen.filter(({ marks }) => marks.has(mark));
      this.groups.meanings.set(mark, { groups, others: others.get(mark) ?? [] });
    }
  }

  private mark(name: string): Mark {
    return this.groups.marks.get(name) as Mark;
  }

  private marksIn(type: ts.Type): Mark[] {
    return this.flows.marksIn(type).map((name) => this.mark(name));
  }

  private link(from: Mark, to: Mark): void {
    if (from !== to) this.targets.set(from, (this.targets.get(from) ?? new Set<Mark>()).add(to));
  }

  private reach(starts: Mark[]): Set<Mark> {
    const reached = new Set(starts);
    for (const mark of reached)
      for (const next of this.targets.get(mark) ?? []) if (!isDefaulted(next)) reached.add(next);
    return reached;
  }

  /** Another function's type parameter is here whatever this one passes for it. */
  private adopt(mark: Mark): void {
    this.groups.solve(mark.owner);
    const meaning = this.groups.meanings.get(mark);
    const isGeneric = meaning?.groups.length && meaning.groups.every(({ scope }) => scope && isCallable(scope));
    const type = meaning?.groups.some(({ scope }) => !scope) ? UNKNOWN : mark.type;
    this.others.set(mark, [...(this.others.get(mark) ?? []), ...(isGeneric ? meaning.others : [type])]);
    if (!isGeneric && !isVague(type)) this.fixed.add(mark);
    for (const { inputs, marks } of isGeneric ? meaning.groups : [])
      for (const input of inputs) for (const one of [mark, ...marks]) this.link(input, one);
  }

  /** What goes to a place of a fixed type has to stay as it is too. */
  private spreadFixed(): void {
    for (let before = -1; before !== this.fixed.size;) {
      before = this.fixed.size;
      for (const [mark, next] of this.targets) if ([...next].some((one) => this.fixed.has(one))) this.fixed.add(mark);
      for (const [mark, parts] of this.held) if (this.fixed.has(mark)) for (const part of parts) this.fixed.add(part);
    }
  }

  private groupOf(inputs: Mark[]): Group {
    const { owner } = this;
    const marks = this.reach(inputs);
    const holders = [...this.held].flatMap(([mark, parts]) => (parts.some((one) => marks.has(one)) ? mark : []));
    const own = [...marks, ...this.reach(holders)].filter((mark) => mark.owner === owner);
    const fn = [...owner.functions].find((one) => own.every(({ site }) => within(site.node, one)));
    const isStatic = ({ site }: Mark): boolean =>
      hasModifier(ts.findAncestor(site.node, ts.isClassElement) ?? site.node, ts.SyntaxKind.StaticKeyword);
    const isOfClass = ts.isClassDeclaration(owner.node) && !own.some((one) => isStatic(one) || one.place === "rest");
    const scope = fn ?? (isOfClass ? owner.node : undefined);
    const isRest = [...marks].every((mark) => mark.place === "rest" && !this.flows.read.has(mark.name));
    const isList = isRest && own.some(isTold);
    // No type can say that a function gets a list of arguments and some more.
    const isFedByOthers = (mark: Mark): boolean =>
      [...this.targets].some(([from, next]) => next.has(mark) && !marks.has(from));
    const isExtended = own.some(
      (mark) => isTold(mark) && mark.place === "rest" && (!isList || this.isMixed(mark) || isFedByOthers(mark)),
    );
    // `Record<string, T>` refuses every interface, which is worth it only to type a callback.
    const isTable = inputs.some(({ place }) => place === "entry") && !own.some(isTold);
    return {
      inputs,
      marks,
      scope:
        scope && !isTable && !isExtended && !inputs.some(isDefaulted) && this.isShown(marks, this.reach(holders), scope)
          ? scope
          : undefined,
      isList,
    };
  }

  /** A type parameter is of use if it comes in at one place, and users meet it at another. */
  private isShown(marks: Set<Mark>, holders: Set<Mark>, scope: ts.Node): boolean {
    const { checker } = this.groups.view;
    const { node } = this;
    const members = ts.isClassDeclaration(node) ? node.members : [node];
    const counts = members
      .filter((one) => isCallable(one) && (scope === this.owner.node || this.groups.view.origin(one) === scope))
      .map((fn) => {
        const face = ts.isExpression(fn)
          ? (checker.getContextualType(outer(fn)) ?? checker.getContextualType(fn))
          : undefined;
        const signature =
          face?.getCallSignatures()[0] ?? (checker.getSignatureFromDeclaration(fn as Callable) as ts.Signature);
        const taken = signature.parameters.flatMap((one) => this.marksIn(checker.getTypeOfSymbol(one)));

        const given = this.marksIn(signature.getReturnType());
        return {
          taken: taken.filter((one) => marks.has(one)),
          given: given.filter((one) => marks.has(one) || holders.has(one)),
        };
      });
    const [taken, given] = (["taken", "given"] as const).map((key) => counts.flatMap((one) => one[key]));
    const isTied = taken.length > 1 && isCallable(scope);
    return taken.length > 0 && (given.length > 0 || taken.some(isTold) || isTied);
  }

  private isMixed(mark: Mark): boolean {
    return !(this.others.get(mark) ?? []).every(isBlank);
  }

  /** Whether the tests showed only a sample of what may come in. */
  private isOpened({ inputs, marks, scope, isList }: Group): boolean {
    const { flows, owner } = this;
    const own = [...marks].filter((mark) => mark.owner === owner);
    const isRead = own.some(({ name }) => flows.read.has(name));
    const isTested = [...marks].some(({ name }) => flows.tested.has(name));
    const isFlag = isTested && inputs.some(({ type, word }) => isWord(type, "boolean") && !/^cond/.test(word));
    const isMeant = ({ isOurs, isOpen, place, depth }: Mark): boolean =>
      isOurs
        ? !/^(result|receiver)$/.test(place) && !(isOpen && scope && isCallable(scope))
        : place === "whole" && depth > 0 && !isOpen;
    if (isFlag || inputs.some(isMeant)) return false;
    // The project's own code sees the instances of a generic class as holding `unknown`.
    if (owner.isUsed && own.some((mark) => isField(mark) && !isVague(mark.type))) return false;
    const isMixed = own.some((mark) => this.isMixed(mark));
    if (
      scope
        ? isMixed && inputs.every(({ place }) => place === "result")
        : own.some((mark) => mark.isNamed && !isDefaulted(mark))
    )
      return false;
    if (scope && !isCallable(scope)) return !isMixed && inputs.some(({ isOpen }) => isOpen);
    const told = own.filter(isTold);
    const isArgument = told.some(({ place }) => place === "argument");
    const isFunction = isCallable(owner.node) && !thisUses(owner.node).length;
    const isSample = ({ isOpen, place, type }: Mark): boolean => {
      if (place === "result") return !isWord(type, "void") && (scope !== undefined || !isTested);
      // A method's `value` that was only ever text is a setting.
      if (!scope && place === "whole" && isWord(type, "string", "number")) return isOpen && isFunction;
      if (!scope) return isOpen || (place === "rest" && !isRead && told.length > 0);
      return (
        isOpen ||
        isList ||
        ((place !== "whole" || isWord(type, "object")) && isArgument) ||
        (place === "element" && isRead)
      );
    };
    if (scope) return inputs.some(isSample);
    if (inputs.some(({ place }) => place === "receiver")) return true;
    return (
      !isPrivate(owner.draft.source, owner.node) &&
      told.every(({ type }) => isVague(type)) &&
      inputs.some((one) => (one.isInput || one.place === "rest") && isSample(one))
    );
  }
}

/** The result of a callback that has a default. A user's need not give what that gives, so it can only be `unknown`. */
function isDefaulted({ place, isInput, site: { node } }: Mark): boolean {
  return place === "result" && isInput === true && ts.isParameter(node) && node.initializer !== undefined;
}

function isField({ site: { node }, owner }: Mark): boolean {
  const holder = ts.findAncestor(node, (above) => above === owner.node || ts.isClassElement(above));
  return ts.isClassDeclaration(owner.node) && (holder === owner.node || ts.isPropertyDeclaration(holder as ts.Node));
}

/** Whether a mark stands for what a caller's callback is told. */
function isTold({ isPassed, isInput }: Mark): boolean {
  return isPassed === true && !isInput;
}

/** The inputs that reach one another, or one `isShared` mark. */
function unite(sources: Map<Mark, Set<Mark>>, isShared: (mark: Mark) => boolean): Mark[][] {
  const united = new Map([...sources.keys()].map((input) => [input, [input]]));
  const first = new Map<Mark, Mark>();
  for (const [input, reached] of sources)
    for (const other of reached) {
      if (isShared(other) && !first.has(other)) first.set(other, input);
      const [mine, theirs] = [united.get(input) as Mark[], united.get(first.get(other) ?? other)];
      if (!theirs || theirs === mine) continue;
      const all = [...mine, ...theirs];
      for (const one of all) united.set(one, all);
    }
  return [...new Set(united.values())];
}
