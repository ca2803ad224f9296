/** One pass over one compilation: the means to change declarations, and as a last resort to cast. */
import ts from "typescript";
import type { Cast } from "../draft";
import { sortOf } from "../infer/blend";
import { keyOf } from "../source";
import { inner, outer } from "../syntax";
import { best, filter, identity, isNothing, isVague, partsOf, present, union, type Type } from "../types";
import { errorFor } from "./caught";
import { demand, demandOfName, demandOfUses } from "./demand";
import { Places } from "./places";
import { asValue, reflect } from "./reflect";
import { sourceFor } from "./sources";
import { withTruth } from "./truth";
import { descends, isAbsent, isBare, partsIn, type View } from "./view";

const CLASS_TRIES = 2;

/** By node and purpose: how many earlier rounds have tried to mend it. */
export type History = Map<string, Map<string, number>>;

export class Round {
  readonly places: Places;
  casts = 0;
  isWaiting = false;
  /** The `require` calls whose form has changed in this round. */
  readonly imports = new Set<ts.Node>();
  private readonly tried = new Map<string, Set<string>>();
  private readonly cast = new Set<ts.Node>();

  constructor(
    readonly view: View,
    private readonly history: History,
    readonly mayCast: boolean,
    /** A changed declaration raises new errors elsewhere, so the last rounds cast wherever that will do. */
    readonly isLate = false,
    /** Mending has got nowhere, so each error gets a cast that cannot be refused. */
    readonly isLast = false,
  ) {
    this.places = new Places(view);
  }

  /** What failed before is not tried again, so each mend escalates with this count. */
  tries(node: ts.Node, purpose: string): number {
    const key = this.view.identify(node);
    if (this.mayCast) this.tried.set(key, (this.tried.get(key) ?? new Set<string>()).add(purpose));
    return this.history.get(key)?.get(purpose) ?? 0;
  }

  /**
   * A subclass fits its base again once its members are mended. A cast or a wider type would outlast that, so an error
   * between the two waits.
   */
  awaitsClasses(node: ts.Node, one: ts.Type, other: ts.Type): boolean {
    const isAtOdds = (heir: ts.Type, base: ts.Type): boolean => descends(heir, base) && !this.view.fits(heir, base);
    const isFamily = partsIn(one).some((part) =>
      partsIn(other).some((peer) => isAtOdds(part, peer) || isAtOdds(peer, part)),
    );
    if (!isFamily || this.tries(node, "classes") >= CLASS_TRIES) return false;
    this.waits();
    return true;
  }

  /** Whether a cast may be taken out. That is tried once, and if it is needed after all, mending starts afresh. */
  release(node: ts.Expression): boolean {
    const key = this.view.identify(node);
    if (this.tried.has(key) || this.history.get(key)?.has("released")) return false;
    this.history.set(key, new Map([["released", 1]]));
    return true;
  }

  /** Whether an earlier pass placed a value's cast, and this one has not looked at it. */
  isInherited(node: ts.Expression): boolean {
    return !this.history.has(this.view.identify(node));
  }

  /** Asks for another round, in which this error is tried again. */
  waits(): boolean {
    this.isWaiting ||= this.mayCast;
    return this.mayCast;
  }

  finish(): void {
    for (const [key, purposes] of this.tried) {
      const counts = this.history.get(key) ?? new Map<string, number>();
      for (const purpose of purposes) counts.set(purpose, (counts.get(purpose) ?? 0) + 1);
      this.history.set(key, counts);
    }
  }

  castOn(node: ts.Expression): Cast | undefined {
    const origin = this.view.origin(inner(node));
    return origin && this.view.draftOf(node)?.cast(origin);
  }

  castTo(node: ts.Expression, type: Type, forced = false): boolean {
    return !isNothing(type) && this.put(node, { to: { type }, forced });
  }

  /** `!`, or the cast that is already there without its null and undefined. */
  assertPresent(given: ts.Expression, onlyHere = false): boolean {
    const node = (!onlyHere && sourceFor(this, given, {})) || given;
    const known = this.castOn(node);
    return this.put(node, known?.to ? { ...known, to: { type: present(known.to.type) } } : {});
  }

  /** Makes an expression's type one for which `able` holds: by its declaration if that says nothing, else by a cast. */
  narrow(
    node: ts.Expression,
    able: (type: ts.Type) => boolean,
    needed: () => Type = () => demand(this.view, node),
  ): boolean {
    const { view } = this;
    const type = view.typeOf(outer(node));
    const parts = partsIn(type);
    const good = parts.filter((part) => !isAbsent(part) && able(part));
    const seen = present(view.expected(node));
    if (good.length && good.length < parts.length) {
      if (parts.every((part) => good.includes(part) || isAbsent(part))) return this.assertPresent(node);
      // The 3 in `limit = 3` is no reason to say that a value is 3.
      const kept = union(...good.map((part) => reflect(view, part, !part.isNumberLiteral() || good.length > 1)));
      const type = this.likeliest(kept, seen);
      return this.castTo(sourceFor(this, node, { to: { type } }) ?? node, type);
    }
    if (isBare(type) && this.declareByUse(node)) return true;
    if (type.flags & ts.TypeFlags.Never && this.tries(node, "never") === 0 && this.admitRuledOut(node)) return true;
    const isFirst = this.tries(node, "narrow") === 0;
    const error = isFirst ? errorFor(this, node) : undefined;
    if (error && this.castTo(node, error)) return true;
    const wanted = isFirst && (isBare(type) || parts.every(isAbsent)) ? best(seen, needed) : needed();
    return this.castTo(
      (isFirst && isBare(type) && sourceFor(this, node, { to: { type: wanted } })) || node,
      asValue(wanted),
    );
  }

  /** Of the types that would do, those that the value was seen to have. */
  likeliest(candidates: Type, seen: Type): Type {
    // That the tests saw only null says nothing of what else it is.
    if (isNothing(present(seen))) return candidates;
    const same = filter(candidates, (part) => partsOf(seen).some((one) => identity(one) === identity(part)));
    const alike = filter(candidates, (part) => this.agrees(part, seen));
    return best(
      partsOf(same).length === partsOf(alike).length || partsOf(seen).length === 1 ? same : undefined,
      alike,
      candidates,
    );
  }

  /** Whether two types have a sort of value in common. One that we cannot see into is given the benefit of the doubt. */
  agrees(type: Type, seen: Type): boolean {
    const sort = (part: Type): string => {
      const known = sortOf(part, this.view.project);
      return known === "primitive" && part.kind === "word"
        ? part.text
            .replace(/^['"].*/, "string")
            .replace(/^[\d-].*/, "number")
            .replace(/^(true|false)$/, "boolean")
        : known;
    };
    const isAlias = (part: Type): boolean =>
      sort(part) === "opaque" ||
      (part.kind === "name" &&
        !this.view.project.shape(part) &&
        (part.from !== undefined || /Like$|Key$|Encoding$/.test(part.name)));
    return partsOf(type).some((part) => isAlias(part) || partsOf(seen).some((one) => sort(one) === sort(part)));
  }

  /** A declaration with no evidence behind it takes the type that the code needs of it. */
  declareByUse(given: ts.Expression): boolean {
    const { view, places } = this;
    const node = inner(given);
    const slot = places.of(node);
    if (!slot?.open || !isNothing(present(slot.type)) || this.castOn(node)) return false;
    const declaration = ts.isIdentifier(node) ? places.symbolOf(node)?.valueDeclaration : undefined;
    const name =
      declaration && (ts.isParameter(declaration) || ts.isVariableDeclaration(declaration))
        ? declaration.name
        : undefined;
    const type = name ? demandOfName(view, name) : demand(view, node);
    slot.demanded = present(type).kind === "fields";
    return !isVague(present(type)) && places.set(slot, union(slot.type, type));
  }

  /** Code that runs where the compiler has ruled out every type shows that a parameter takes one more. */
  private admitRuledOut(given: ts.Expression): boolean {
    const { view, places } = this;
    const declaration = ts.isIdentifier(inner(given)) ? places.symbolOf(inner(given))?.valueDeclaration : undefined;
    const slot = declaration && ts.isParameter(declaration) ? places.ofDeclaration(declaration) : undefined;
    if (!slot || slot.documented || this.castOn(given)) return false;
    const uses = view
      .references((declaration as ts.ParameterDeclaration).name)
      .filter((use) => view.typeOf(use).flags & ts.TypeFlags.Never);
    const needed = best(...uses.map((use) => present(view.expected(use))), () => demandOfUses(view, uses));
    return !isVague(needed) && (this.places.widen(slot, needed) || this.places.hasChanged(slot));
  }

  put(given: ts.Expression, wanted: Cast): boolean {
    const node = inner(given);
    const [draft, origin] = [this.view.draftOf(node), this.view.origin(node)];
    if (
      !this.mayCast ||
      !draft ||
      !origin ||
      ts.isSpreadElement(node) ||
      /^(super|import)$/.test(ts.tokenToString(node.kind) ?? "")
    )
      return false;
    if (this.cast.has(origin)) return true;
    if (/^(whole|named|alias)$/.test(draft.declared.imports[keyOf(origin)] ?? "")) return false;
    const cast = withTruth(this, node, wanted);
    if (cast === true) return true;
    // Brackets would end an optional chain, and change what it skips.
    if (
      cast.to &&
      ts.isOptionalChain(origin) &&
      ts.isOptionalChain(origin.parent) &&
      origin.parent.expression === origin
    )
      return false;
    const known = draft.cast(origin);
    const describe = (one: Cast): string => `${one.forced === true} ${one.to ? identity(one.to.type) : "!"}`;
    // A truer cast that did not help must not end the search, since the next round may try another way.
    const refuse = (): boolean => cast !== wanted && this.waits();
    if (known && describe(known) === describe(cast)) return refuse();
    // A cast that was made before and did not last will not last now, so the caller has to try something else.
    if (this.tries(node, describe(cast)) > 0) return refuse();
    draft.casts.set(keyOf(origin), cast);
    this.cast.add(origin);
    this.casts++;
    return true;
  }
}
