/** Turns labels into types, declaring a shape for each kind of object. */
import ts from "typescript";
import type { Derived } from "../derive/derived";
import { nameFor, type Draft, type Project } from "../draft";
import type { Library } from "../library";
import { declaredName, exportsOf } from "../modules";
import { ABSENT, sortsOfLabels } from "../sorts";
import { keyOf } from "../source";
import { hasModifier, isCallable, memberName, nameOf, type Callable } from "../syntax";
import {
  NOTHING,
  UNKNOWN,
  VOID,
  arrayOf,
  fields,
  global,
  identity,
  isWord,
  present,
  readable,
  recordOf,
  slotsIn,
  union,
  word,
  type Fields,
  type Name,
  type Signature,
  type Type,
} from "../types";
import { WHOLE_MODULE } from "../write/imports";
import { someFunction, type Blender } from "./blend";
import type { Callbacks } from "./callbacks";
import { Components } from "./components";
import { constructorType } from "./constructors";
import { homeOf } from "./homes";
import type { JsDoc } from "./jsdoc";
import type { Kind, Use } from "./kind";
import { Members } from "./members";
import { moduleWord, pascal, rankedWords, type Names } from "./naming";
import type { Objects } from "./objects";
import { ParameterTypes } from "./parameters";
import { Roles } from "./roles";
import { isAnyData, plainer } from "./samples";
import { Signatures } from "./signatures";
import { isPrimitive, kindOf, type Label, type Values } from "./values";
import { Variants } from "./variants";

export interface Evidence {
  project: Project;
  values: Values;
  objects: Objects;
  callbacks: Callbacks;
  library: Library;
  names: Names;
  blender: Blender;
  jsDocs: Map<string, JsDoc>;
  /** The type that the compiler gives an original node before anything is annotated. */
  compiled: (node: ts.Node) => Type;
  /** How many sources each source needs. A type is best declared where this is lowest. */
  heights: Map<string, number>;
  /** The parameters and functions whose types the project's own declaration file fixes. */
  exact: Set<ts.Node>;
  precedent?: Precedent;
  derived?: Derived;
}

/** What an earlier survey called things. With one, only a part of the project is seeded. */
export interface Precedent {
  /** The name of the shape that described a holder, a maker or a parameter. */
  nameOf(node: ts.Node): string | undefined;
  /** The project's own class in a chain of classes that were not instrumented. */
  classIn(chain: string): Type | undefined;
  /** Tells `typing` the types that objects and callbacks had. */
  teach(typing: Typing): void;
}

/** Containers nested deeper than this are data of no fixed form. */
const DEEPEST_CONTENT = 3;

export class Typing {
  readonly members: Members;
  readonly signatures: Signatures;
  readonly parameters: ParameterTypes;
  readonly roles: Roles;
  readonly variants: Variants;
  readonly components: Components;
  private readonly kinds = new Map<Kind, Type>();
  private readonly given = new Map<Label, Type | undefined>();
  private readonly unfilled: (() => void)[] = [];

  constructor(readonly evidence: Evidence) {
    this.members = new Members(this);
    this.signatures = new Signatures(this);
    this.parameters = new ParameterTypes(this);
    this.roles = new Roles(this);
    this.variants = new Variants(this);
    this.components = new Components(this);
  }

  draftOf(node: ts.Node): Draft {
    return this.evidence.project.drafts.get(node.getSourceFile().fileName) as Draft;
  }

  jsDocOf(node: ts.Node): JsDoc {
    return this.evidence.jsDocs.get(node.getSourceFile().fileName) as JsDoc;
  }

  /** Shapes get their members late, so that they can mention each other. */
  fill(): void {
    for (let next = this.unfilled.shift(); next; next = this.unfilled.shift()) next();
  }

  of(given: Label[], within: Label[] = []): Type {
    const { values, objects } = this.evidence;
    const all = values.distinct(given).filter((label) => label !== "emitter");
    const labels = all.filter((label) => !this.known(label));
    const having = (kind: string): Label[] => labels.filter((label) => kindOf(label) === kind);
    const content = (holders: Label[], part?: "key"): Type => {
      const inside = holders.flatMap((label) => (part ? objects.keys(label) : this.members.contentOf(label)));
      const keyed = new Set(holders.flatMap((label) => objects.find(label)?.indexed ?? []).map(({ node }) => node));
      // One access that looks into a table and into its entries walks data of any depth.
      const isWalked = (label: Label): boolean =>
        !values.isMadeHere(label) && objects.find(label)?.indexed.some(({ node }) => keyed.has(node)) === true;
      const recurs = inside.some((label) => holders.includes(label) || within.includes(label) || isWalked(label));
      return recurs || within.filter((label) => label === "").length >= DEEPEST_CONTENT
        ? UNKNOWN
        : plainer(this.of(inside, [...within, ...holders, ""]));
    };
    const isNamed = (label: Label): boolean =>
      Boolean(objects.find(label)?.holder ?? objects.find(label)?.calls[0]) ||
      (kindOf(label) === "object" && this.members.style(objects.find(label)) === "named");

    const parts = labels.filter(isPrimitive).map(word) as Type[];
    parts.push(...all.flatMap((label) => this.known(label) ?? []));
    parts.push(...labels.filter(isNamed).map((label) => this.kind(objects.find(label) as Kind)));
    const isCovered = (label: Label): boolean =>
      having("foreign").some((other) => other.endsWith(" Error<")) && /Error<$/.test(this.rootOf(label));
    parts.push(
      ...objects.lineage
        .merged(having("instance"))
        .filter((label) => !isCovered(label))
        .map((label) => (!labels.includes(label) && this.variants.familyOf(label)) || this.instance(label)),
    );
    parts.push(
      ...this.foreign(
        having("foreign").filter((label) => !isNamed(label)),
        labels.flatMap((label) => (isNamed(label) ? (objects.find(label)?.base ?? []) : [])),
        content,
      ),
    );
    parts.push(
      this.functions(
        [...having("callback"), ...having("function"), ...having("class")].filter((label) => !isNamed(label)),
      ),
    );
    if (having("array").length) parts.push(arrayOf(content(having("array"))));
    for (const name of ["Set", "WeakSet"])
      if (having(name).length) parts.push(global(name, name === "Set" ? content(having(name)) : word("object")));
    for (const name of ["Map", "WeakMap"])
      if (having(name).length)
        parts.push(global(name, name === "Map" ? content(having(name), "key") : word("object"), content(having(name))));

    const iterated = having("object").filter((label) => !isNamed(label) && objects.find(label)?.isIterated);
    if (iterated.length) parts.push(global("Iterable", content(iterated)));
    const plain = having("object").filter((label) => !isNamed(label) && !iterated.includes(label));
    const records = plain.filter((label) => this.members.style(objects.find(label)) === "record");
    // An object that the code never looks into is taken to be like the others that it appears with.
    // A table from outside that holds several sorts of value holds whatever its owner likes.
    const sorts = new Set(
      records
        .flatMap((label) => this.members.contentOf(label))
        .map((label) => sortsOfLabels([label]) & ~ABSENT)
        .filter(Boolean),
    );
    const isOpen =
      sorts.size > 1 && !records.some((label) => values.isMadeHere(label) && objects.find(label)?.literals.length);
    if (records.length) parts.push(recordOf(isOpen ? UNKNOWN : content(records)));
    else if (
      plain.length &&
      labels.length === all.length &&
      !labels.some(
        (label) =>
          isNamed(label) ||
          kindOf(label) === "instance" ||
          (kindOf(label) === "foreign" && !/(Error|Date|RegExp|Promise|Array)<$/.test(label)),
      )
    )
      parts.push({ ...recordOf(NOTHING), unread: true });
    if (isAnyData(union(...parts))) return UNKNOWN;
    // The classes that a precedent gives have no lineage.
    return readable(this.evidence.precedent ? this.evidence.project.simplify(union(...parts)) : union(...parts));
  }

  kind(kind: Kind): Type {
    const known = this.kinds.get(kind);
    if (known) return known;
    const { project, names } = this.evidence;
    const home = homeOf(this, kind);
    const { source, path } = this.draftOf(home);
    const { maker, holder } = kind;
    const declared = maker && declaredName(source, maker);
    const isTopLevel = maker !== undefined && declared !== undefined;
    const own = maker
      ? (declared ?? nameOf(maker))
      : holder && ts.isVariableDeclaration(holder)
        ? memberName(holder.name)
        : undefined;
    const words = [
      ...rankedWords(new Map(own ? [[own, 1]] : [])),
      ...(holder ? [pascal(moduleWord(source)) + (ts.isSourceFile(holder) ? "Exports" : "")] : []),
      ...rankedWords(kind.words),
    ];
    const isClass = maker !== undefined && ts.isClassLike(maker);
    const name =
      isTopLevel && own
        ? own
        : (((maker ?? holder) && this.evidence.precedent?.nameOf(home)) ??
          (maker && own && !isClass && !project.shape({ name: own, from: path })
            ? own
            : names.choose(words.filter(Boolean), home, source)));
    // `export function` cannot merge with a class.
    const form = isClass
      ? "class"
      : isTopLevel && !hasModifier(maker, ts.SyntaxKind.ExportKeyword)
        ? "constructor"
        : "type";
    const shape = project.add({
      name,
      owner: path,
      form,
      bases: [],
      type: fields([]),
      node: (maker ?? holder) ? keyOf(maker ?? (holder as ts.Node)) : undefined,
    });
    // A class that is not at the top level cannot be named from there.
    const type = isClass && !isTopLevel ? word("object") : nameFor(shape);
    this.kinds.set(kind, type);
    const base = this.evidence.objects.lineage.baseOf(kind.label);
    const parent = base ? this.instance(base) : undefined;
    if (parent?.kind === "name") shape.parent = parent;
    this.unfilled.push(() => {
      this.members.fill(kind, shape, shape.type as Fields);
      if (shape.bases.length) this.variants.tagHeir(kind, shape.type as Fields);
      else shape.type = this.variants.split(kind, shape.type as Fields);
    });
    return type;
  }

  private instance(label: Label): Type {
    const kind = this.evidence.objects.find(label);
    return kind?.maker ? this.kind(kind) : word("object");
  }

  /** The foreign classes at the top of a class's line. */
  private rootOf(label: Label): string {
    const base = this.evidence.objects.find(label)?.base ?? "";
    return base.startsWith("instance ") && this.evidence.values.canonical(base) !== label
      ? this.rootOf(this.evidence.values.canonical(base))
      : base;
  }

  /** `extended` are the classes that shapes in the same place extend: their plain instances are on the way to those. */
  private foreign(labels: Label[], extended: string[], content: (holders: Label[]) => Type): Type[] {
    const chains = [...new Set(labels.map((label) => label.split(" ")[2]))].filter(
      (chain) => !extended.includes(chain),
    );
    const roots = chains.filter((chain) => !chains.some((other) => other !== chain && chain.endsWith(`<${other}`)));
    const promised = (): Type => {
      const type = content(labels.filter((label) => label.endsWith(" Promise<")));
      return isWord(type, "undefined") ? VOID : type;
    };
    return roots.flatMap((chain) =>
      chain === "Promise<" ? global("Promise", promised()) : (this.evidence.library.instanceOf(chain) ?? []),
    );
  }

  /** From now on, these objects are of this type. */
  give(label: Label, type: Type): void {
    this.given.set(label, type);
  }

  /** The type that JSDoc or a dependency already has for an object, which is better than one made from its uses. */
  private known(label: Label): Type | undefined {
    if (!this.given.has(label)) {
      const { values, objects, compiled, precedent } = this.evidence;
      const origin =
        kindOf(label) === "object" &&
        !label.includes("/") &&
        !objects.find(label)?.literals.length &&
        !objects.find(label)?.holder
          ? values.origin(label)
          : undefined;
      const type = origin && !ts.isSourceFile(origin) ? present(compiled(origin)) : undefined;
      const isForeign =
        type?.kind === "name" &&
        (precedent || !this.evidence.project.drafts.has(type.from ?? "")) &&
        type.name !== "Object";
      const ours = kindOf(label) === "foreign" ? precedent?.classIn(label.split(" ")[2]) : undefined;
      this.given.set(label, isForeign ? type : (ours ?? this.moduleOf(label) ?? this.partOfCopy(label)));
    }
    return this.given.get(label);
  }

  /** What is only copied into another object may have any of that one's members. */
  private partOfCopy(label: Label): Type | undefined {
    const { objects } = this.evidence;
    const kind = objects.find(label);
    const copies = new Set(kind?.copy && !this.evidence.values.isMadeHere(label) ? [objects.find(kind.copy)] : []);
    for (const one of copies) if (one?.copy) copies.add(objects.find(one.copy));
    const copy = [...copies].findLast((one) => this.members.style(one) === "named");
    if (!copy || copy === kind || this.members.style(kind) !== "blank") return undefined;
    // `{ ...given, id }` tells nothing of what is given, unless more is read of it.
    const [first] = copy.literals.length === 1 && !copy.isBlended ? copy.literals[0].properties : [];
    const isSpelled = (uses: Use[]): boolean => uses.some(({ node }) => ts.isObjectLiteralElement(node));
    if (first && ts.isSpreadAssignment(first) && [...copy.members.values()].every(isSpelled)) return undefined;
    const type = this.known(copy.label) ?? this.kind(copy);
    const isFilled =
      copy.isBlended || this.members.isFilledIn(copy) || copy.literals.some((literal) => literal.properties.length);
    return isFilled ? global("Partial", type) : type;
  }

  /** `typeof import(…)`, for the object that a module exports. */
  private moduleOf(label: Label): Type | undefined {
    const origin = this.evidence.values.origin(label);
    if (origin && ts.isSourceFile(origin) && exportsOf(this.draftOf(origin).source).form === "named")
      return { kind: "name", name: WHOLE_MODULE, from: origin.fileName };
    const [literal] = this.evidence.objects.find(label)?.literals ?? [];
    const exports = literal && exportsOf(this.draftOf(literal).source);
    const isUsedWithin = literal && this.evidence.objects.find(label)?.literals.length !== 1;
    return exports?.form === "replaced" && exports.value === literal && !isUsedWithin
      ? { kind: "name", name: WHOLE_MODULE, from: this.draftOf(literal).path }
      : undefined;
  }

  /** The objects and functions seen where JSDoc names one type are of that type, wherever else they go. */
  adopt(labels: Label[], documented: Type | undefined): void {
    const { values, objects, callbacks, project } = this.evidence;
    const type = documented && present(documented);
    if (type?.kind === "array")
      return this.adopt(
        labels.flatMap((label) => (kindOf(label) === "array" ? objects.content(label) : [])),
        type.element.type,
      );
    const declared = type?.kind === "name" ? project.shape(type) : undefined;
    const isForeign = type?.kind === "name" && type.from !== undefined && project.visible.get(type.from)?.foreign;
    const isSpelledOut = type?.kind === "fields" && type.members.length > 0 && isPortable(type);
    for (const label of isSpelledOut ? values.distinct(labels) : [])
      if (kindOf(label) === "object" && !objects.find(label)?.literals.length && !this.given.get(label))
        this.given.set(label, type);
    if (type?.kind !== "name" || type.args || (declared?.form !== "type" && !isForeign)) return;
    for (const role of declared?.type.kind === "signature" ? callbacks.rolesOf(labels) : [])
      this.roles.adopt(role, type);
    for (const label of values
      .distinct(labels)
      .filter((one) => kindOf(one) === "object" && !this.given.get(one) && declared?.type.kind !== "signature")) {
      const kind = objects.find(label);
      if (kind?.holder) continue;
      this.given.set(label, type);
      if (kind) this.kinds.set(kind, type);
      for (const member of declared?.type.kind === "fields" ? declared.type.members : [])
        this.adopt(
          (kind?.members.get(member.name) ?? []).flatMap((use) => use.labels),
          member.type,
        );
    }
  }

  private functions(labels: Label[]): Type {
    const { values, callbacks } = this.evidence;
    const roles = callbacks.rolesOf(labels);
    const isOneOfOurs =
      labels.length === 1 &&
      kindOf(labels[0]) === "function" &&
      !this.signatures.isUnderWay(values.origin(labels[0]) as Callable) &&
      !roles.some((role) => role.functions.length > 1 || ts.isNewExpression(role.calls[0].node));
    if (roles.length && !isOneOfOurs && !labels.every((label) => kindOf(label) === "class"))
      return withoutIdle(roles.map((role) => this.roles.of(role)));
    const origins = labels.flatMap((label) => (kindOf(label) === "callback" ? [] : (values.origin(label) ?? [])));
    const made = origins.flatMap((node) => values.makes(node) ?? []);
    const classes = made.map((label) => this.instance(label));
    const isNamed = (type: Type): type is Name =>
      type.kind === "name" && this.evidence.project.shape(type)?.form !== "type";
    if (made.length && made.length <= 3 && classes.every(isNamed))
      return union(...classes.map((name) => ({ ...name, typeOf: true })));
    const kind = made.length === 1 && origins.length === 1 ? this.evidence.objects.find(made[0]) : undefined;
    if (kind?.maker && !ts.isClassLike(kind.maker) && !this.signatures.isUnderWay(kind.maker as Callable))
      return constructorType(this, kind);
    const maker = kind?.maker && ts.isClassLike(kind.maker) ? kind.maker : undefined;
    const chain = kind?.base ?? `${maker?.heritageClauses?.[0].types[0].getText()}<`;
    const base = maker && !chain.includes(" ") ? this.evidence.library.instanceOf(chain) : undefined;
    const own = maker?.members.find(ts.isConstructorDeclaration);
    if (own && isCallable(own) && !this.signatures.isUnderWay(own))
      return { ...this.signatures.of(own), construct: true, returns: { type: base ?? this.of(made) } };
    if (made.length)
      return { ...(someFunction() as Signature), vague: undefined, construct: true, returns: { type: this.of(made) } };
    const [widest] = (origins as Callable[]).toSorted((one, other) => other.parameters.length - one.parameters.length);
    return widest ? this.signatures.of(widest) : labels.length ? someFunction() : NOTHING;
  }
}

/** Whether a type from JSDoc means the same in any file: it has no type parameter, and leaves nothing open. */
function isPortable(type: Type): boolean {
  if (type.kind === "word") return !/^[*A-Z]/.test(type.text);
  if (type.kind === "union" || type.kind === "intersection") return type.parts.every(isPortable);
  return !(type.kind === "name" && type.from === "") && slotsIn(type).every((slot) => isPortable(slot.type));
}

/** A function that takes and gives nothing fits any other callback type, and a union with it could not be called. */
function withoutIdle(callbacks: Type[]): Type {
  const isIdle = (type: Type): boolean => identity(type) === "()=>(void)";
  return union(...(callbacks.every(isIdle) ? callbacks : callbacks.filter((type) => !isIdle(type))));
}
