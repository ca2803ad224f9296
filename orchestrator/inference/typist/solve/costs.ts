/** Estimates, without compiling again, which values would need a cast if some declarations had other types. */
import ts from "typescript";
import type { Cast } from "../draft";
import { ABSENT, admittedByCompiled, type Sorts } from "../sorts";
import { enclosingCallable, inner, isLogical, isTested, isUnused, operatorOf, outer, wordFor } from "../syntax";
import type { Channel, Graph } from "./graph";
import { isPlain } from "../mend/fit";
import { deniedOf } from "../mend/truth";
import { isAbsent, isAny, isFunction, isObject, isText, type View } from "../mend/view";
import { Unions, partsIn, saysNothing, type Candidate } from "./unions";

/** A forced cast is two, and hides more than two do. */
const FORCED = 3;

export class Costs {
  /** The types that graph would have. */
  readonly planned = new Map<Channel, Candidate>();
  readonly unions: Unions;

  constructor(
    private readonly view: View,
    private readonly graph: Graph,
  ) {
    this.unions = new Unions(view);
  }

  typeOf(channel: Channel): Candidate {
    return this.planned.get(channel) ?? channel.type;
  }

  castOn(node: ts.Expression): Cast | undefined {
    return outer(node) === node ? undefined : this.view.mendingCast(node);
  }

  /** The casts that one value needs. Infinity if the plan contradicts what the code does with it. */
  of(node: ts.Expression): number {
    const [source, target] = [this.graph.sources.get(node), this.graph.targets.get(node)];
    const cast = this.castOn(node);
    const isMoved = (channel: Channel | undefined): boolean => channel !== undefined && this.planned.has(channel);
    const now = cast ? (cast.forced ? FORCED : 1) : 0;
    if (!isMoved(source) && !isMoved(target)) return now;
    // A cast that is part of a declaration stays, whatever goes into it.
    const type = !cast && isCast(node) ? this.at(outer(node)) : this.valueOf(node);
    if (!type) return Infinity;
    if (isAny(type)) return now;
    if (target) return this.toStore(node, type, target) ?? now;
    if (this.unions.fits(type, this.at(outer(node))) || this.serves(outer(node), type)) return 0;
    if (this.isFalse(node, this.at(outer(node)))) return Infinity;
    return !cast || this.overlaps(type, this.at(outer(node))) ? 1 : cast.forced ? FORCED : Infinity;
  }

  /** A value's type under the plan, as the tests around it narrow it. None if they ask for what it could not be. */
  valueOf(node: ts.Expression): Candidate | undefined {
    const own = this.at(node);
    const source = this.graph.sources.get(node);
    const planned = source && this.planned.get(source);
    if (!source || !planned) return own;
    const isSame = (one: Candidate, other: Candidate): boolean =>
      this.unions.fits(one, other) && this.unions.fits(other, one);
    if (isSame(own, source.type)) return planned;
    if (isSame(own, source.type.getNonNullableType())) return this.unions.present(planned);
    if (partsIn(own).every(isAbsent) || isAskedFor(source, own)) return this.overlaps(own, planned) ? own : undefined;
    if (!this.unions.fits(planned, source.type))
      return partsIn(own).some(isAbsent) ? planned : this.unions.present(planned);
    const kept = partsIn(planned).flatMap((part) =>
      this.unions.fits(part, own) ? [part] : partsIn(own).filter((one) => this.unions.fits(one, part)),
    );
    return kept.length || own.flags & ts.TypeFlags.Never ? this.unions.of(kept) : undefined;
  }

  /** What of a value reaches its target: the left side of `||` is not absent there. */
  stored(node: ts.Expression, type: Candidate): Candidate {
    const { parent } = outer(node);
    return isLogical(parent) && parent.left === outer(node) ? this.unions.present(type) : type;
  }

  private toStore(node: ts.Expression, given: Candidate, target: Channel): number | undefined {
    const type = this.stored(node, given);
    const wanted = this.typeOf(target);
    const hasDefault = ts.isParameter(target.declaration) && target.declaration.initializer !== undefined;
    const parts = partsIn(type).filter((part) => !(hasDefault && part.flags & ts.TypeFlags.Undefined));
    if (parts.every((part) => this.unions.fits(part, wanted))) return 0;
    // A literal takes its type from where it goes, so it fits a wider place as well as it did.
    const isLiteral =
      ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node) || ts.isFunctionLike(node);
    if (isLiteral && this.unions.fits(target.type, wanted)) return undefined;
    if (this.isFalse(node, wanted)) return Infinity;
    if (!isLiteral && this.overlaps(type, wanted)) return 1;
    if (/^(\{\}|\[\])$/.test(node.getText()) && partsIn(wanted).some(isObject))
      return ts.isArrayLiteralExpression(node) ? FORCED : 1;
    return this.castOn(node)?.forced ? FORCED : Infinity;
  }

  /** Whether the tests contradict a cast of a value to this type. */
  isFalse(node: ts.Expression, type: Candidate): boolean {
    const { parent } = outer(node);
    const skipped = isLogical(parent) && parent.left === outer(node) ? ABSENT : 0;
    return deniedOf(this.view, node, this.admitted(type) | skipped) > 0;
  }

  admitted(type: Candidate): Sorts {
    return partsIn(type).reduce((all, part) => all | admittedByCompiled(this.view.checker, part), 0);
  }

  /** Whether the code around a value can do with this type. */
  serves(node: ts.Expression, type: Candidate): boolean {
    const { view } = this;
    const { parent } = node;
    if (isLogical(parent))
      return parent.left === node && operatorOf(parent) === "&&"
        ? isTested(parent) || isUnused(parent) || !partsIn(type).some(isAbsent)
        : this.serves(outer(parent), parent.left === node ? this.unions.present(type) : type);
    if (ts.isConditionalExpression(parent) && parent.condition !== node) return this.serves(outer(parent), type);
    if (ts.isPropertyAccessExpression(parent)) {
      const receiver = parent.questionDotToken ? this.unions.present(type) : type;
      const member = (part: ts.Type): ts.Symbol | undefined =>
        view.checker.getPropertyOfType(view.checker.getApparentType(part), parent.name.text);
      const used = member(this.at(node).getNonNullableType());
      return partsIn(receiver).every((part) => {
        const own = isAbsent(part) || saysNothing(part) ? undefined : member(part);
        return (
          own !== undefined &&
          (!used || this.unions.fits(view.checker.getTypeOfSymbol(own), view.checker.getTypeOfSymbol(used)))
        );
      });
    }
    if (isTested(node) || isUnused(node) || ts.isTemplateSpan(parent) || ts.isThrowStatement(parent)) return true;
    if (ts.isBinaryExpression(parent) && operatorOf(parent) !== "=") {
      const other = this.at(parent.left === node ? parent.right : parent.left);
      if (operatorOf(parent) === "instanceof") return parent.left === node && (saysNothing(type) || isObject(type));
      if (/^[!=]==?$/.test(operatorOf(parent))) return this.overlaps(type, other) || isAbsent(other);
      return (
        /^\+=?$/.test(operatorOf(parent)) && isText(other) && !(operatorOf(parent) === "+=" && parent.left === node)
      );
    }
    const context = view.checker.getContextualType(node);
    // A result that nothing in the project reads is whatever it is given.
    return context ? this.unions.fits(type, context) : ts.isReturnStatement(parent) && !enclosingCallable(node)?.type;
  }

  /** Whether a plain cast gets from one type to the other. */
  overlaps(one: Candidate, other: Candidate): boolean {
    const { view } = this;
    const isLoose = (type: Candidate): boolean => (type.flags & (ts.TypeFlags.Unknown | ts.TypeFlags.Never)) !== 0;
    if (isLoose(one) || isLoose(other)) return true;
    const [ones, others] = [one, other].map((type) =>
      partsIn(type).filter((part) => !isAbsent(part) || partsIn(one).every(isAbsent)),
    );
    // A cast that only lists a member or two is mended by declaring them.
    const isPiece = (part: ts.Type): boolean =>
      part.isIntersection() || (part.symbol?.flags === ts.SymbolFlags.TypeLiteral && !isFunction(part));
    // The compiler assigns nothing foreign to a type whose members are all optional, but it does cast it.
    const isWeak = (part: ts.Type): boolean =>
      isPlain(view, part) && part.getProperties().every(({ flags }) => flags & ts.SymbolFlags.Optional);
    if (ones.some(isWeak) && others.some(isObject)) return true;
    return ones.some((part) =>
      others.some(
        (peer) => this.unions.fits(part, peer) || this.unions.fits(peer, part) || (isObject(part) && isPiece(peer)),
      ),
    );
  }

  at(node: ts.Node): ts.Type {
    return this.view.typeOf(node);
  }
}

function isCast(node: ts.Expression): boolean {
  let above = node.parent;
  while (ts.isParenthesizedExpression(above)) above = above.parent;
  return ts.isAsExpression(above);
}

/** Whether some test picks exactly this sort out of a channel, and so would out of a wider one. */
function isAskedFor({ reads }: Channel, type: ts.Type): boolean {
  return reads.some((read) => {
    const { parent } = outer(read);
    if (ts.isTypeOfExpression(parent)) {
      const word = /["'](string|number|boolean|bigint|symbol)["']/.exec(parent.parent.getText())?.[1];
      const flags = { string: ts.TypeFlags.StringLike, number: ts.TypeFlags.NumberLike }[word ?? ""];
      return word !== undefined && partsIn(type).every((part) => (flags ? part.flags & flags : !isObject(part)));
    }
    if (ts.isBinaryExpression(parent) && operatorOf(parent) === "instanceof")
      return type.getSymbol()?.name === wordFor(inner(parent.right));
    return ts.isCallExpression(parent) && wordFor(parent.expression) === `is${type.getSymbol()?.name}`;
  });
}
