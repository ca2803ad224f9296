/** Decides which members a kind of object declares, and which of them are optional. */
import ts from "typescript";
import { nameFor, type Draft, type Shape } from "../draft";
import { declaredName } from "../modules";
import { sortsOfLabels } from "../sorts";
import { isReassigned, keyOf, type Variable } from "../source";
import {
  assigned,
  dotted,
  enclosingCallable,
  hasModifier,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isCallable,
  isIdentifierName,
  isLogical,
  isThis,
  memberName,
  required,
  thisOwner,
  writeTo,
  type Callable,
} from "../syntax";
import {
  ITERATOR,
  UNKNOWN,
  copy,
  defined,
  fields,
  filter,
  global,
  isWord,
  iteratorOf,
  slotOf,
  union,
  word,
  type Fields,
  type Member,
  type Type,
} from "../types";
import { mayBeAbsent } from "../write/printer";
import { baseOf } from "./bases";
import { isPrecise } from "./blend";
import { claimFor } from "./claims";
import { constructorType } from "./constructors";
import { documentedLiteral } from "./forms";
import { callsOf } from "./functions";
import { admitted, needsOf } from "./guards";
import { isEvidence, isTestedUse, isWrite, type Kind, type Use } from "./kind";
import { alwaysWrites, isSetLater, isSetUp, isTakenForGranted } from "./presence";
import type { Typing } from "./typing";
import { isPrimitive, kindOf, type Label } from "./values";
import { isOfSomeCases } from "./variants";

const MANY_NAMES = 4;

/** `named`: an interface. `record`: a dictionary. `blank`: the code never looks inside. */
export type Style = "named" | "record" | "blank";

export class Members {
  private readonly styles = new Map<Kind, Style>();
  private readonly names = new Map<Label, string[]>();

  constructor(private readonly typing: Typing) {}

  style(kind: Kind | undefined): Style {
    if (!kind) return "blank";
    const style = this.styles.get(kind) ?? this.findStyle(kind);
    this.styles.set(kind, style);
    return style;
  }

  /** What an array, a set, a map or a record holds. A record's named members are entries like the rest. */
  contentOf(label: Label): Label[] {
    const { objects } = this.typing.evidence;
    const kind = kindOf(label) === "object" ? objects.find(label) : undefined;
    const named = kind ? this.own(kind).flatMap(([, uses]) => uses.flatMap((use) => use.labels)) : [];
    return [...objects.content(label), ...named.filter((one) => one !== "undefined")];
  }

  /** Whether its one literal starts without members that the same function adds at once. */
  isFilledIn(kind: Kind): boolean {
    return this.own(kind).some(([, uses]) => this.isAddedAtOnce(kind, uses));
  }

  fill(kind: Kind, shape: Shape, type: Fields): void {
    const { typing } = this;
    const { library } = typing.evidence;
    const { maker } = kind;
    const isClass = maker !== undefined && ts.isClassLike(maker);
    const base = isClass ? undefined : baseOf(typing, kind, shape);
    if (base) shape.bases.push(base);
    shape.bases.push(...this.mixed(kind));

    const place = ([, uses]: [string, Use[]]): number => {
      const here = uses.filter((use) => use.node.getSourceFile().fileName === shape.owner);
      return (here.find(isWrite) ?? here[0])?.node.pos ?? Infinity;
    };
    for (const [name, uses] of this.own(kind).sort((one, other) => place(one) - place(other) || 0)) {
      const member = this.member(kind, name, uses);
      if (isClass) {
        const isDefined = maker.members.some((node) => node.name && memberName(node.name) === name);
        // Whether a base class has it is for the compiler to say.
        if (this.isInherited(kind, name)) continue;
        // It has nothing to say of a member that only a call defines.
        const isHidden =
          uses.every((use) => use.defines) &&
          library.instanceOf(kind.base ?? "") &&
          !library.hasMember(kind.base ?? "", name);
        if (!isDefined && !member.documented && !member.inferred && !isHidden && this.hasForeignBase(kind))
          typing.draftOf(maker).declared.pending[`${keyOf(maker)}.${name}`] = member;
        else if (!isDefined) type.members.push(member);
        continue;
      }
      const isInherited = kind.base !== undefined && !kind.base.includes(" ") && library.hasMember(kind.base, name);
      const narrows = member.type.kind === "name" && typing.evidence.project.shape(member.type) !== undefined;
      const isSurer = isInherited && isTakenForGranted(uses) && library.mayLack(kind.base as string, name);
      if (!isInherited || narrows || isSurer) type.members.push(member);
    }
    this.nameShared(shape, type.members);
    // Data first, then behaviour, each in the order of the source.
    type.members.sort((one, other) => Number(one.method ?? false) - Number(other.method ?? false));
    if (kind.isIterated && !maker && !type.members.some(({ name }) => name === ITERATOR))
      type.members.push(iteratorOf(typing.of(typing.evidence.values.recorded(`element ${kind.label}`))));
    if (kind.calls.length && shape.form === "type") type.signatures = callsOf(typing, kind);
    const indexed = kind.indexed.filter((use) => this.isOnly(kind, use));
    if (!maker && !kind.holder && (this.isTable(kind) || indexed.some(isWrite))) type.index = { type: UNKNOWN };
    if (kind.isOpen && !maker && !kind.holder) type.index = { type: UNKNOWN };
    if (!isClass && kind.indexed.some((use) => use.isUnnamed)) type.index = { type: UNKNOWN };
  }

  /** An object without a prototype is made to be a table. */
  private isTable({ label }: Kind): boolean {
    const { values } = this.typing.evidence;
    return values.isMadeHere(label) && values.origin(label)?.getText() === "Object.create(null)";
  }

  /** One function that a loop stores under many names gets one type, and each member is of that type. */
  private nameShared(shape: Shape, members: Member[]): void {
    const { project, names } = this.typing.evidence;
    for (const signature of new Set(members.map(({ type }) => type))) {
      const sharing = members.filter(({ type, method }) => method && type === signature);
      if (sharing.length < MANY_NAMES || signature.kind !== "signature") continue;
      const { source } = project.drafts.get(shape.owner) as Draft;
      const name = names.choose([`${shape.name.replace(/Instance$/, "")}Method`], source.tree, source);
      const type = (signature.usual ?? signature.gets) ? { ...fields([]), signatures: [signature] } : signature;
      const shared = nameFor(project.add({ name, owner: shape.owner, form: "type", bases: [], type }));
      for (const member of sharing) Object.assign(member, { type: shared, method: false });
    }
  }

  /** A host has the members of its mixins, and a mixin runs on what all its hosts extend. */
  private mixed({ label, maker }: Kind): Type[] {
    const { typing } = this;
    const { objects, values } = typing.evidence;
    const { lineage } = objects;
    if (!maker || !declaredName(values.sourceOf(maker), maker)) return [];
    const others = [
      ...lineage.sources(label).filter((one) => !lineage.mixinsOf(label).includes(one)),
      ...lineage.descendants(label).filter((one) => !lineage.hostsOf(one).length),
    ];
    const inherited = lineage
      .line(label)
      .slice(1)
      .flatMap((one) => this.stored(one));
    const taken = new Set([...others.flatMap((one) => this.defined(one)), ...inherited]);
    const bases: Type[] = lineage.mixinsOf(label).flatMap((mixin) => {
      const names = [...new Set([...this.defined(mixin), ...this.stored(mixin)])].filter(
        (name) => !taken.has(name) && isIdentifierName(name),
      );
      for (const name of names) taken.add(name);
      const type = typing.of([mixin]);
      return names.length && type.kind === "name"
        ? [global("Pick", type, union(...names.map((name) => word(`'${name}'`))))]
        : [];
    });
    const above = ts.isClassLike(maker) && !maker.heritageClauses ? lineage.baseOf(label) : undefined;
    const host = above && lineage.hostsOf(label).length ? typing.of([above]) : undefined;
    return host?.kind === "name" ? [...bases, host] : bases;
  }

  private isInherited({ label }: Kind, name: string): boolean {
    const above = this.typing.evidence.objects.lineage.sources(label).slice(1);
    return above.some((one) => this.defined(one).includes(name) || this.stored(one).includes(name));
  }

  private hasForeignBase({ label }: Kind): boolean {
    const { objects } = this.typing.evidence;
    const root = objects.find(objects.lineage.line(label).at(-1) as Label)?.maker;
    return !root || !ts.isClassLike(root) || root.heritageClauses !== undefined;
  }

  /** The names of a class's methods, accessors and fields. */
  private defined(label: Label): string[] {
    const node = this.typing.evidence.objects.find(label)?.maker;
    const members = node && ts.isClassLike(node) ? node.members : [];
    const own = members.filter((member) => !hasModifier(member, ts.SyntaxKind.StaticKeyword));
    return own.flatMap(({ name }) => (name && ts.isIdentifier(name) ? [name.text] : []));
  }

  /** The names that a class's own code assigns. */
  private stored(label: Label): string[] {
    const kind = this.typing.evidence.objects.find(label);
    const names = this.names.get(label) ?? (kind ? this.own(kind).map(([name]) => name) : []);
    this.names.set(label, names);
    return names;
  }

  private findStyle(kind: Kind): Style {
    const members = this.own(kind);
    if (kind.holder ?? kind.maker ?? kind.base ?? kind.calls[0]) return "named";
    if (!members.length) return kind.indexed.length ? "record" : "blank";
    const indexed = kind.indexed.filter((use) => this.isTable(kind) || this.isOnly(kind, use));
    const isReadByName = members.some(([, uses]) => uses.some((use) => !ts.isObjectLiteralElement(use.node)));
    if (!indexed.length) return isReadByName || !kind.indexed.length ? "named" : "record";
    // Functions that are called by name keep their own signatures, whoever else looks them up.
    const calls = members.flatMap(([, uses]) => uses.filter(({ node }) => isAccess(node) && invocationOf(node)));
    if (calls.length > 2 * indexed.length && kind.literals.some((literal) => literal.properties.length)) return "named";
    // A table: its entries are alike, and are mostly reached by computed keys.
    const sorts = (uses: Use[]): string[] =>
      uses
        .flatMap((use) => use.labels.map((label) => kindOf(label).replace("callback", "function")))
        .filter((sort) => sort !== "undefined");
    const entries = new Set(sorts(indexed));
    const isAlike = entries.size <= 1 && new Set([...entries, ...sorts(members.flatMap(([, uses]) => uses))]).size <= 1;
    return isAlike || !isReadByName || (entries.size > 3 && !kind.literals.some((literal) => literal.properties.length))
      ? "record"
      : "named";
  }

  /** The members that belong to a kind, and not to a base class or to other objects that pass the same way. */
  private own(kind: Kind): [string, Use[]][] {
    const { values } = this.typing.evidence;
    const isInBase = ({ node }: Use): boolean => {
      const self =
        isAccess(node) && isThis(node.expression) ? values.receivers.get(thisOwner(node) ?? node) : undefined;
      return self !== undefined && values.canonical(self) !== kind.label;
    };
    const belongs = ([name, uses]: [string, Use[]]): boolean => {
      if (name === "constructor")
        return !kind.maker && !kind.holder && uses.some(({ node }) => ts.isObjectLiteralElement(node));
      if (uses.some((use) => isWrite(use) && !isInBase(use))) return true;
      if (name in (kind.calls.length ? Function : Object).prototype || kind.maker || kind.base) return false;
      return uses.some((use) => this.isOnly(kind, use) || (isEvidence(use) && !kind.literals.length));
    };
    return [...kind.members].filter(belongs);
  }

  /** Whether only this kind of object reaches an access. */
  private isOnly(kind: Kind, { node }: Use): boolean {
    const labels = isAccess(node) ? this.typing.evidence.values.of(node.expression) : [];
    return labels.every((label) => label === kind.label || label === "null" || label === "undefined");
  }

  private member(kind: Kind, name: string, uses: Use[]): Member {
    const { typing } = this;
    const { values, blender } = typing.evidence;
    const writes = uses.filter(isWrite);
    const props = name === "props" ? typing.components.propsAround(uses[0].node) : undefined;
    if (props) return { name, type: props };
    const method = this.methodOf(kind, writes);
    const made = method && kind.holder && typing.evidence.objects.find(values.makes(method) ?? "");
    if (made) return { name, type: constructorType(typing, made) };
    if (method) return { name, type: typing.signatures.of(method), method: true };
    const constant =
      writes.length === 1 && kind.holder && writes[0].value && !ts.isMethodDeclaration(writes[0].value)
        ? this.topLevelValue(kind, writes[0].value)
        : undefined;
    if (constant) return { name, type: constant };

    const labels = admitted(uses);
    const [only] =
      writes.length === 1 ? writes.flatMap(({ value }) => (value && ts.isExpression(value) ? [value] : [])) : [];
    const documented =
      writes
        .filter((use) => !use.defines)
        .map(({ node }) => typing.jsDocOf(node).declared(isAccess(node) ? (writeTo(node) ?? node) : node))
        .find(Boolean) ??
      this.givenAs(kind, writes) ??
      (only && typing.jsDocOf(only).cast(only));
    if (!documented && only && documentedLiteral(only)) return { name, type: UNKNOWN, inferred: true };
    // Blending fills in what JSDoc leaves open, in place.
    const written = documented && defined(copy(documented));
    const isReached = uses.some(({ node, value }) => values.isSeen(node) || (value && values.isSeen(value)));
    // What only flow has found is a guess, and no reason to doubt JSDoc.
    const seen = typing.of(
      isPrecise(documented) && !isReached ? labels.filter((one) => /^(null|undefined)$/.test(one)) : labels,
    );
    // An empty literal, or one with a spread, may get the member from elsewhere.
    const isMissing = kind.literals.some(
      (literal) =>
        (isSpelledOut(literal) || writes.some(({ node }) => isAccess(node))) &&
        !literal.properties.some((property) => property.name && memberName(property.name) === name),
    );
    const isGiven = !kind.maker && !kind.holder && !kind.literals.some((literal) => literal.properties.length);
    const isOption =
      isGiven &&
      (uses.some(isTestedUse) || !uses.some(({ node }) => isAccess(node) && invocationOf(node))) &&
      !(kind.literals.length && !labels.includes("undefined") && !uses.some(isTestedUse)) &&
      (uses.some(isTestedUse) || [...kind.words.keys()].some((one) => /opt(ion)?s?$|config$|settings$/i.test(one)));
    // Other objects may pass the same reads, but the literals say what this kind has.
    const isAlwaysSet =
      kind.literals.length > 0 &&
      !isMissing &&
      !uses.some(isTestedUse) &&
      !writes.some((use) => use.labels.includes("undefined"));
    // A constructor may leave a member out.
    const isSkipped = ({ node }: Use): boolean => {
      const branch = ts.findAncestor(node, (above) => ts.isIfStatement(above) || isCallable(above));
      const fn = enclosingCallable(node);
      return (
        branch !== undefined &&
        ts.isIfStatement(branch) &&
        !branch.elseStatement &&
        (fn === kind.maker || (fn?.parent === kind.maker && ts.isConstructorDeclaration(fn as ts.Node)))
      );
    };
    const isOptional = kind.maker !== undefined && writes.length > 0 && writes.every(isSkipped);
    // `unknown` takes in `undefined`, so what the constructor stores is there.
    const isKept =
      kind.maker && isWord(seen, "unknown") && writes.some(({ node }) => enclosingCallable(node) === kind.maker);
    const optional =
      isOptional ||
      (!documented && isSetLater(kind, uses)) ||
      (documented !== undefined && mayBeAbsent({ type: documented })) ||
      (labels.includes("undefined") && !isAlwaysSet && !isSetUp(kind, uses) && !isKept) ||
      isOption ||
      (isGiven && isOfSomeCases(uses)) ||
      (kind.isMixed === true && !kind.maker && !kind.holder && uses.some(isTestedUse)) ||
      (isMissing && !kind.holder && !kind.maker && !this.isAddedAtOnce(kind, uses)) ||
      (!uses.some(isEvidence) && uses.some(isTestedUse));
    const slot = slotOf(filter(blender.blend(documented, seen), (part) => !isWord(part, "undefined")));
    const isUnseen =
      !isReached ||
      (writes.some((use) => !use.labels.length) && !values.distinct(labels).some((label) => !isPrimitive(label)));
    const reads = uses.flatMap(({ node }) => (isAccess(node) && !writeTo(node) ? [node] : []));
    return {
      name,
      ...slot,
      ...needsOf(reads),
      passed: writes.reduce(
        (all, { value }) => all | (value && !ts.isMethodDeclaration(value) ? values.passed(inner(value)) : 0),
        isOptional ? sortsOfLabels(["undefined"]) : 0,
      ),
      open: slot.open || (isUnseen && !documented),
      optional,
      ...(writes.length === 1 && writes[0].isReadOnly && { readonly: true }),
      documented: isPrecise(documented),
      claim: claimFor(typing, slot.type, written, isReached && !uses.some(({ node }) => values.replaced.has(node))),
    };
  }

  /** The documented type of the constructor's parameter that a field starts as. */
  private givenAs({ maker }: Kind, writes: Use[]): Type | undefined {
    const value = writes.find(({ node }) => isAccess(node) && isThis(node.expression))?.value;
    const [parameter] = (value && this.typing.draftOf(value).source.variable(value)?.declarations) ?? [];
    const isOwn =
      parameter &&
      ts.isParameter(parameter) &&
      (parameter.parent === maker ||
        (parameter.parent.parent === maker && ts.isConstructorDeclaration(parameter.parent)));
    const type =
      isOwn && !parameter.initializer && !parameter.dotDotDotToken
        ? this.typing.jsDocOf(parameter).parameter(parameter)
        : undefined;
    return isPrecise(type) &&
      !this.typing.evidence.exact.has(parameter) &&
      !isReassigned(this.typing.draftOf(parameter).source.variable(value as ts.Node) as Variable)
      ? type
      : undefined;
  }

  /** The function that is written in as a method, if that is all that the member ever holds. */
  private methodOf(kind: Kind, writes: Use[]): Callable | undefined {
    const functions = writes
      .flatMap(({ value }): ts.Node[] => (value ? [ts.isMethodDeclaration(value) ? value : assigned(value)] : []))
      .filter(isCallable);
    const isDefinition = (fn: Callable): boolean =>
      this.typing.evidence.values.receivers.has(fn) && enclosingCallable(fn) !== kind.maker;
    return functions.find(isDefinition) ?? (writes.length === 1 ? functions[0] : undefined);
  }

  /** `typeof name`, for a holder's member that only repeats a top-level declaration or a module. */
  private topLevelValue(kind: Kind, value: ts.Expression): Type | undefined {
    const { source } = this.typing.draftOf(value);
    const loaded = required(inner(value));
    const isTyped = this.typing.draftOf(value).declared.imports[keyOf(inner(value))] === "cast";
    if (loaded !== undefined && isTyped && kind.holder?.getSourceFile() === source.tree)
      return word(`typeof import(${(inner(value) as ts.CallExpression).arguments[0].getText()})`);
    const declared = source.constant(inner(value));
    const isOwn =
      kind.holder?.getSourceFile() === source.tree &&
      source.topLevel(dotted(value) ?? "") === source.variable(inner(value));
    // The compiler knows a constant that no test has seen better than flow does.
    const variable = source.variable(inner(value));
    const isUnseen = variable && !isReassigned(variable) && !this.typing.evidence.values.isSeen(inner(value));
    const isKnown = declared && (isCallable(declared) || ts.isClassLike(declared) || ts.isCallExpression(declared));
    return isOwn && (isKnown || isUnseen) ? word(`typeof ${dotted(value)}`) : undefined;
  }

  private isAddedAtOnce(kind: Kind, uses: Use[]): boolean {
    const [literal] = kind.literals;
    const isDoubted = (use: Use): boolean =>
      use.labels.includes("undefined") || (isTestedUse(use) && use.labels.join() !== "boolean");
    if (kind.literals.length !== 1 || uses.some((use) => isDoubted(use) || ts.isObjectLiteralElement(use.node)))
      return false;
    return alwaysWrites(ts.findAncestor(literal, ts.isStatement)?.parent, uses, this.typing.draftOf(literal).source);
  }
}

/** Whether a literal shows all that its object has. */
function isSpelledOut(literal: ts.ObjectLiteralExpression): boolean {
  const isFallback =
    isLogical(literal.parent) ||
    ts.isParameter(literal.parent) ||
    (isAssignment(literal.parent) && ts.isIdentifier(literal.parent.left));
  return (literal.properties.length > 0 || isFallback) && !literal.properties.some(ts.isSpreadAssignment);
}
