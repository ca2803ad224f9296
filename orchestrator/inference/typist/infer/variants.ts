/** Finds the member by which code tells the variants of an object apart, as in `switch (shape.kind)`. */
import ts from "typescript";
import { nameFor } from "../draft";
import { sortsOfLabels } from "../sorts";
import {
  dotted,
  enclosingCallable,
  isAccess,
  isTarget,
  memberName,
  operatorOf,
  outer,
  thisUses,
  walkOwn,
  type Access,
  type Callable,
} from "../syntax";
import { copy, fields, union, word, type Fields, type Member, type Type } from "../types";
import { callOf } from "./callbacks";
import { isWrite, type Kind, type Use } from "./kind";
import type { Typing } from "./typing";
import type { Label } from "./values";

export class Variants {
  private readonly tags = new Map<Kind, string | undefined>();
  private readonly families = new Map<Label, Type | undefined>();

  constructor(private readonly typing: Typing) {}

  /** The union of a constructor function's heirs, if each has a tag of its own. */
  familyOf(base: Label): Type | undefined {
    if (this.families.has(base)) return this.families.get(base);
    const { objects, names, project } = this.typing.evidence;
    const heirs = [...(this.heirsOf(base)?.texts.keys() ?? [])];
    const root = heirs.length ? this.typing.kind(objects.find(base) as Kind) : undefined;
    const shape = root?.kind === "name" ? project.shape(root) : undefined;
    const { source } = project.drafts.get(shape?.owner ?? "") ?? {};
    if (!shape || !source) return void this.families.set(base, undefined);
    const name = names.choose([`Any${shape.name}`], source.tree, source);
    const type = union(...heirs.map((heir) => this.typing.kind(heir)));
    this.families.set(base, nameFor(project.add({ name, owner: shape.owner, form: "type", bases: [], type })));
    return this.families.get(base);
  }

  /** An instance of such a base is one of its heirs. */
  expanded(labels: Label[]): Label[] {
    return labels.flatMap((label) => [...(this.heirsOf(label)?.texts.keys() ?? [{ label }])].map((one) => one.label));
  }

  tagHeir(kind: Kind, { members }: Fields): void {
    const { tag, texts } = this.heirsOf(this.typing.evidence.objects.lineage.baseOf(kind.label)) ?? {};
    const text = texts?.get(kind);
    const at = members.findIndex(({ name }) => name === tag);
    if (tag && text) members.splice(Math.max(at, 0), Number(at >= 0), { name: tag, type: word(text.getText()) });
  }

  /** The member that code compares, and that each heir sets to another fixed string, by itself or through its base. */
  private heirsOf(label: Label | undefined): { tag: string; texts: Map<Kind, ts.StringLiteral> } | undefined {
    const { objects, values } = this.typing.evidence;
    const base = label ? objects.find(label) : undefined;
    const heirs = objects.lineage.descendants(label ?? "").flatMap((one) => objects.find(one) ?? []);
    const isPlain = ({ maker }: Kind): boolean => maker !== undefined && !ts.isClassLike(maker);
    if (!base || heirs.length < 2 || ![base, ...heirs].every(isPlain)) return undefined;
    const textOf = (heir: Kind, name: string): ts.Node | undefined => {
      const [{ value } = { value: undefined }, ...others] = [heir, base].flatMap(
        (one) =>
          one.members.get(name)?.filter((use) => isWrite(use) && enclosingCallable(use.node) === one.maker) ?? [],
      );
      if (!value || others.length || ts.isStringLiteral(value)) return others.length ? undefined : value;
      const [parameter] = values.sourceOf(value).variable(value)?.declarations ?? [];
      const at = (base.maker as Callable).parameters.indexOf(parameter as ts.ParameterDeclaration);
      const calls = thisUses(heir.maker as Callable).flatMap((use) =>
        ts.isCallExpression(use.parent) && callOf(use.parent).self === use ? [callOf(use.parent)] : [],
      );
      return calls.length === 1 ? calls[0].arguments?.[at] : undefined;
    };
    for (const [tag, uses] of heirs.flatMap(({ members }) => [...members])) {
      if (!uses.some(({ node }) => isAccess(node) && comparedWith(node).length)) continue;
      const texts = heirs.flatMap((heir) => textOf(heir, tag) ?? []).filter(ts.isStringLiteral);
      if (new Set(texts.map(({ text }) => text)).size === heirs.length)
        return { tag, texts: new Map(heirs.map((heir, at) => [heir, texts[at]])) };
    }
    return undefined;
  }

  /** A member that each literal sets to a fixed string, that nothing else sets, and that some code compares. */
  tagOf(kind: Kind): string | undefined {
    const isTag = ([name, uses]: [string, Use[]]): boolean => {
      const written = uses.filter(isWrite).map(({ value }) => (value as ts.StringLiteral | undefined)?.text);
      const asked = uses.flatMap(({ node }) => (isAccess(node) ? comparedWith(node) : []));
      return (
        isFixed(kind, name) &&
        written.length === kind.literals.length &&
        asked.length > 0 &&
        asked.every((text) => written.includes(text))
      );
    };
    // What others make may have any tag.
    const isOurs = !kind.maker && !kind.holder && !kind.isMixed;
    if (!this.tags.has(kind)) this.tags.set(kind, isOurs ? [...kind.members].find(isTag)?.[0] : undefined);
    return this.tags.get(kind);
  }

  /** Whether a value is a literal whose tag the compiler would widen to `string`. */
  isTagged(value: ts.Expression): boolean {
    const { objects, values } = this.typing.evidence;
    const kind = ts.isObjectLiteralExpression(value) ? objects.find(values.label("object", value)) : undefined;
    return kind !== undefined && this.tagOf(kind) !== undefined;
  }

  /** One type for each tag, if their members differ and the code asks for the tag before it reads those. */
  split(kind: Kind, whole: Fields): Type {
    const tag = this.tagOf(kind);
    const member = whole.members.find(({ name }) => name === tag);
    if (!tag || !member) return whole;
    const groups = new Map<string, ts.ObjectLiteralExpression[]>();
    for (const { node, value } of kind.members.get(tag)?.filter(isWrite) ?? []) {
      const text = `'${(value as ts.StringLiteral).text.replace(/['\\\n\r]/g, (it) => JSON.stringify(it).slice(1, -1).replace("'", "\\'"))}'`;
      groups.set(text, [...(groups.get(text) ?? []), node.parent as ts.ObjectLiteralExpression]);
    }
    Object.assign(member, {
      type: union(...[...groups.keys()].map(word)),
      open: false,
      optional: false,
      claim: undefined,
    });

    const has = (literal: ts.ObjectLiteralExpression, name: string): boolean =>
      literal.properties.some((one) => one.name && memberName(one.name) === name);
    const own = whole.members.filter(({ name }) => !kind.literals.every((literal) => has(literal, name)));
    const isGuarded = ({ node }: Use): boolean =>
      ts.isObjectLiteralElement(node) || (isAccess(node) && !isTarget(node) && isAfterTest(node, tag));
    const isSpelledOut =
      !whole.index && !kind.literals.some((literal) => literal.properties.some(ts.isSpreadAssignment));
    if (
      groups.size < 2 ||
      !own.length ||
      !isSpelledOut ||
      !own.every(({ name }) => kind.members.get(name)?.every(isGuarded))
    )
      return whole;
    const parts = [...groups].map(([text, literals]) =>
      fields(
        [member, ...whole.members.filter((one) => one !== member)].flatMap((one): Member[] => {
          if (one === member) return [{ name: tag, type: word(text) }];
          const count = literals.filter((literal) => has(literal, one.name)).length;
          const optional = count < literals.length || Boolean((one.passed ?? 0) & sortsOfLabels(["undefined"]));
          return count ? [{ ...copy(one), optional }] : [];
        }),
      ),
    );
    return { kind: "union", parts };
  }
}

/** Two kinds that meet are variants of one if they have the same tag, however little else they share. */
export function areVariants(one: Kind, other: Kind): boolean {
  const isAsked = ({ members }: Kind, name: string): boolean =>
    members.get(name)?.some(({ node }) => isAccess(node) && comparedWith(node).length) ?? false;
  return [...one.members.keys()].some(
    (name) => isFixed(one, name) && isFixed(other, name) && (isAsked(one, name) || isAsked(other, name)),
  );
}

/** Whether a member is read only in some cases of a `switch` on its object's tag. The other variants need not have it. */
export function isOfSomeCases(uses: Use[]): boolean {
  const clauses = uses.map(({ node }) => {
    const clause = isAccess(node) && !isTarget(node) ? ts.findAncestor(node, ts.isCaseClause) : undefined;
    const tag = clause?.parent.parent.expression;
    const isOwnTag = tag && isAccess(tag) && dotted(tag.expression) === dotted((node as Access).expression);
    return isOwnTag && ts.isStringLiteral(clause.expression) ? clause : undefined;
  });
  const isWithout = (clause: ts.CaseOrDefaultClause): boolean =>
    ts.isCaseClause(clause) && clause.statements.length > 0 && !clauses.includes(clause);
  return clauses.length > 0 && clauses.every((clause) => clause?.parent.clauses.some(isWithout));
}

/** Whether each literal of a kind sets a member to a fixed string. */
function isFixed({ members, literals }: Kind, name: string): boolean {
  const writes = members.get(name)?.filter(({ node }) => ts.isObjectLiteralElement(node)) ?? [];
  const isLiteral = ({ node, value }: Use): boolean =>
    ts.isPropertyAssignment(node) && value !== undefined && ts.isStringLiteral(value);
  return writes.length > 0 && writes.length === literals.length && writes.every(isLiteral);
}

/** The strings with which code compares a member. */
function comparedWith(access: Access): string[] {
  const { parent } = outer(access);
  const isComparison = ts.isBinaryExpression(parent) && /^[!=]==?$/.test(operatorOf(parent));
  const sides = ts.isSwitchStatement(parent)
    ? parent.caseBlock.clauses.filter(ts.isCaseClause).map(({ expression }) => expression)
    : isComparison
      ? [parent.left, parent.right]
      : [];
  return sides.filter(ts.isStringLiteral).map(({ text }) => text);
}

/** Whether the same function has compared the tag of this very object by the time that it reads a member. */
function isAfterTest(read: Access, tag: string): boolean {
  const [fn, holder] = [enclosingCallable(read), dotted(read.expression)];
  let found = false;
  if (fn && holder)
    walkOwn(
      fn,
      (node) =>
        (found ||=
          isAccess(node) &&
          node.end <= read.pos &&
          dotted(node) === `${holder}.${tag}` &&
          comparedWith(node).length > 0),
    );
  return found;
}
