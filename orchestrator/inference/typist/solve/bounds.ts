/** Says which types a declaration may have, for all the evidence, and what each costs a reader apart from casts. */
import ts from "typescript";
import type { Shape } from "../draft";
import { asValue, reflect } from "../mend/reflect";
import type { Round } from "../mend/round";
import { isAbsent, isFunction, isObject, type View } from "../mend/view";
import { ABSENT } from "../sorts";
import { asksFor, isCallable, isTested, nameOf, outer } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  identity,
  isNothing,
  isNullish,
  isVague,
  isWord,
  partsOf,
  present,
  union,
  type Type,
} from "../types";
import type { Costs } from "./costs";
import type { Channel, Graph } from "./graph";
import { Union, partsIn, saysNothing, type Candidate } from "./unions";

/** What a parameter's type is worth to a reader, in casts: `unknown` says nothing. */
const PRECISION = 1.5;
/** What each further member of a union costs a reader. */
const BREADTH = 0.3;
/** In a callback's parameter, which each of the package's users would have to narrow. */
const OUTPUT_BREADTH = 1.2;
/** What a type is worth that only the tests vouch for. */
const SAMPLE = 0.3;
/** What an error or one of the project's own types is worth there. */
const NAMED = 4;
const WIDEST = 4;

export class Bounds {
  /** How the casts that gave some types write them. */
  readonly spellings = new Map<Candidate, Type>();
  private readonly methods = new Map<string, number>();
  private readonly bases: Set<Shape | undefined>;
  private readonly view: View;

  constructor(
    private readonly round: Round,
    private readonly graph: Graph,
    private readonly costs: Costs,
  ) {
    this.view = round.view;
    const { project } = this.view;
    this.bases = new Set([...project.shapes.values()].map(({ parent }) => parent && project.shape(parent)));
    for (const { draft } of this.view.files) {
      for (const node of draft.source.nodes.values()) {
        const name = ts.isClassElement(node) && isCallable(node) && !ts.isSetAccessor(node) && nameOf(node);
        if (name) this.methods.set(name, (this.methods.get(name) ?? 0) + 1);
      }
    }
  }

  /** Whether a type could be the true one, for all that documents, observations and tests in the code say. */
  allows(channel: Channel, type: Candidate, narrows: boolean): boolean {
    const { view } = this;
    const { declaration, slot, reads } = channel;
    if (view.isKept(declaration, slot)) return false;
    const written = this.spelled(type);
    const isLocal = ts.isVariableDeclaration(declaration) && channel.isInferred;
    const isWritable =
      !isNothing(present(written)) &&
      (isVague(written) ? saysNothing(type) : !isWord(written, "object") || saysNothing(type)) &&
      partsOf(present(written)).filter((part) => !/^["'\d]/.test(identity(part))).length <= WIDEST &&
      !partsIn(type).some((part) => part.isIntersection() && !part.types.every(isObject)) &&
      !/typeof |\bthis\b/.test(identity(written)) &&
      ![type, channel.type].some((one) => partsIn(one).some((part) => part.isTypeParameter()));
    if (channel.isDocumented || (!isWritable && !(isLocal && channel.writes.length === 1))) return false;
    const isResult = ts.isFunctionLike(declaration);
    if (!narrows && hasVoid(type) && !isResult && !ts.isVariableDeclaration(declaration)) return false;
    const hasNamesake =
      isResult && ts.isClassElement(declaration) && (this.methods.get(nameOf(declaration) ?? "") ?? 0) > 1;
    // An override may return less than its base does, and never more.
    if (hasNamesake && (!narrows || this.bases.has(this.round.places.shapeOf(view.typeOf(declaration.parent)))))
      return false;
    if (!narrows) return true;
    const isCallback = isResult && channel.isShared && !ts.isAsExpression(declaration.parent);
    if (slot?.overridden || isCallback || isExports(declaration) || !this.suitsRoles(channel, type)) return false;

    const admitted = this.costs.admitted(type);
    const hasDefault = ts.isParameter(declaration) && declaration.initializer !== undefined;
    if ((slot?.passed ?? 0) & ~admitted & ~(hasDefault ? ABSENT : 0)) return false;
    if (channel.writes.some((value) => this.costs.isFalse(value, type) && !this.costs.isFalse(value, channel.type)))
      return false;
    const isLost = (absent: ts.Type): boolean =>
      this.costs.unions.fits(absent, channel.type) && !this.costs.unions.fits(absent, type);
    const [losesUndefined, losesNull] = [view.checker.getUndefinedType(), view.checker.getNullType()].map(isLost);
    const isOptional = slot?.optional === true && !ts.isParameter(declaration);
    if (losesUndefined && !saysNothing(channel.type) && (isOptional || (slot && this.graph.omitted.has(slot))))
      return false;
    if ((losesUndefined || losesNull) && !partsIn(type).some(isAbsent) && reads.some(isAskedIfThere)) return false;
    if (reads.some((read) => (losesNull && asksFor(read, "null")) || (losesUndefined && asksFor(read, "undefined"))))
      return false;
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
  private suitsRoles({ declaration, slot }: Channel, type: Candidate): boolean {
    if (!ts.isParameter(declaration)) return true;
    const own = declaration.parent.parameters.filter(({ name }) => name.getText() !== "this");
    const at = own.indexOf(declaration);
    return (this.graph.roles.get(declaration.parent) ?? []).every(
      (role) =>
        at < 0 ||
        at >= role.parameters.length ||
        this.round.places.ofSymbol(role.parameters[at]) === slot ||
        this.costs.unions.fits(role.getTypeParameterAtPosition(at), type),
    );
  }

  /** What a type costs apart from casts. */
  burden(channel: Channel, type: Candidate): number {
    const { declaration, isInferred, slot } = channel;
    const isUnset = ts.isVariableDeclaration(declaration) && !declaration.initializer && !slot?.definite;
    const definite = isUnset && !this.costs.unions.fits(this.view.checker.getUndefinedType(), type) ? 1 : 0;
    if (isInferred) return 0;
    const isTelling = (part: ts.Type): boolean => isError(part) || this.round.places.shapeOf(part) !== undefined;
    if (
      saysNothing(type) &&
      ts.isParameter(declaration) &&
      !this.takesAll(channel) &&
      partsIn(channel.type).some(isTelling)
    )
      return NAMED;
    if (saysNothing(type) && this.takesAll(channel)) return -SAMPLE;
    if (saysNothing(type) && this.isSample(channel)) return SAMPLE;
    const isOutput = ts.isParameter(declaration) && (channel.isShared || ts.isFunctionTypeNode(declaration.parent));
    const parts = partsOf(this.spelled(type));
    const sorts = parts.filter((part) => !isNullish(part)).length + Number(isOutput && parts.some(isNullish));
    return (
      definite +
      (saysNothing(type)
        ? ts.isParameter(declaration) || ts.isFunctionLike(declaration)
          ? PRECISION
          : 0.9
        : (isOutput ? OUTPUT_BREADTH : BREADTH) * (sorts - 1))
    );
  }

  /** The parameter of a test such as `isDate`, or one that has been given most sorts of value. */
  takesAll({ declaration, type }: Channel): boolean {
    if (!ts.isParameter(declaration) || !isCallable(declaration.parent) || saysNothing(type)) return false;
    const sorts = partsOf(present(this.spelled(type))).filter((part) => !/^["'\d]/.test(identity(part))).length;
    const isTest = /^is[A-Z]/.test(nameOf(declaration.parent) ?? "") && declaration.parent.parameters.length === 1;
    return sorts >= (isTest ? 2 : WIDEST + 1);
  }

  /** Whether a type lists what the tests happened to pass, where the code lets anything in. */
  private isSample({ type, writes }: Channel): boolean {
    const isUnknown = (value: ts.Expression): boolean =>
      saysNothing(this.costs.at(value)) && !isAbsent(this.costs.at(value));
    const parts = partsIn(type).filter((part) => !isAbsent(part));
    const isNamed = parts.some((part) => isFunction(part) || isError(part) || this.round.places.shapeOf(part));
    return !saysNothing(type) && !isNamed && writes.filter(isUnknown).length * 2 >= Math.max(1, writes.length);
  }

  spelled(type: Candidate): Type {
    const written =
      this.spellings.get(type) ??
      asValue(union(...(type instanceof Union ? type.named : [type]).map((one) => reflect(this.view, one, true))));
    this.spellings.set(type, written);
    return written;
  }
}

export function hasVoid(type: Candidate): boolean {
  return partsIn(type).some(({ flags }) => flags & ts.TypeFlags.Void);
}

/** What some code takes a module for is no promise of that module to its other users. */
export function isExports(declaration: ts.Declaration): boolean {
  return ts.isVariableDeclaration(declaration) && declaration.name.getText() === "exports";
}

function isError(type: ts.Type): boolean {
  return /(Error|Exception)$/.test(type.symbol?.name ?? "");
}

export function isAskedIfThere(read: ts.Expression): boolean {
  return isTested(read) && !ts.isTypeOfExpression(outer(read).parent);
}
