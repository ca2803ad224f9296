/** Unions that no compilation has. The compiler publishes no way to make one. */
import ts from "typescript";
import { isAbsent, isBare, type View } from "../mend/view";

export class Union {
  readonly flags = ts.TypeFlags.Union;

  constructor(
    readonly types: ts.Type[],
    /** The same, but with each of the compiler's unions left whole, since it may have a name. */
    readonly named: ts.Type[],
  ) {}
}

/** A type that a declaration has, or might be given. */
export type Candidate = ts.Type | Union;

export function partsIn(type: Candidate): ts.Type[] {
  return type instanceof Union || type.isUnion() ? type.types : [type];
}

export function saysNothing(type: Candidate): boolean {
  return type instanceof Union ? type.types.every((part) => isAbsent(part) || isBare(part)) : isBare(type);
}

export class Unions {
  private readonly numbers = new Map<ts.Type, number>();
  private readonly made = new Map<string, Union>();

  constructor(private readonly view: View) {}

  fits(source: Candidate, target: Candidate): boolean {
    if (source instanceof Union) return source.types.every((part) => this.fits(part, target));
    if (!(target instanceof Union)) return this.view.fits(source, target);
    return partsIn(source).every((part) => target.types.some((peer) => this.view.fits(part, peer)));
  }

  present(type: Candidate): Candidate {
    return type instanceof Union
      ? this.of(type.named.map((part) => part.getNonNullableType()))
      : type.getNonNullableType();
  }

  /** One type for all of these, without the parts that others cover. Equal unions are one object. */
  of(given: Candidate[]): Candidate {
    const all = [...new Set(given.flatMap(partsIn))];
    const types = all.filter(
      (part, at) => !all.some((other, place) => place !== at && this.covers(other, part, place < at)),
    );
    if (types.length < 2) return types[0] ?? this.view.checker.getNeverType();
    const whole = given
      .flatMap((type) => (type instanceof Union ? type.named : [type]))
      .filter((type) => type.isUnion() && type.types.every((part) => types.includes(part)));
    const same = whole.find((type) => partsIn(type).length === types.length);
    if (same) return same;
    const key = types
      .map((part) => this.numbers.get(part) ?? this.numbers.set(part, this.numbers.size).get(part))
      .sort()
      .join();
    const rest = types.filter((part) => !whole.some((type) => partsIn(type).includes(part)));
    const union = this.made.get(key) ?? new Union(types, [...whole, ...rest]);
    this.made.set(key, union);
    return union;
  }

  /** Of two types that admit each other, the one with more members says more, or else the first does. */
  private covers(wide: ts.Type, part: ts.Type, isFirst: boolean): boolean {
    if (!this.view.fits(part, wide)) return false;
    const lacks = (one: ts.Type, other: ts.Type): boolean =>
      other.getProperties().some(({ name }) => !one.getProperty(name));
    const isObject = (part.flags & wide.flags & ts.TypeFlags.Object) !== 0;
    // An optional member is a promise too, which an object without it does not make.
    if (isObject && lacks(part, wide)) return false;
    return !this.view.fits(wide, part) || isFirst || (isObject && lacks(wide, part));
  }
}
