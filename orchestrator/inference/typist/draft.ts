/** A file's types, kept apart from its text. Rendering the two together gives the TypeScript. */
import ts from "typescript";
import type { Extension } from "./frameworks/framework";
import type { Sorts } from "./sorts";
import { keyOf, startOf, type Source } from "./source";
import {
  NOTHING,
  copy,
  embeddedIn,
  identity,
  namesIn,
  partsOf,
  union,
  type Claim,
  type Member,
  type Name,
  type Slot,
  type Type,
  type Word,
} from "./types";

/** A named type that we declare. */
export interface Shape extends Slot {
  name: string;
  /** The source that declares it. */
  owner: string;
  /** `constructor` describes a constructor function, and `class` the fields that a class leaves undeclared. */
  form: "type" | "constructor" | "class";
  bases: Type[];
  /** The class of the project's that it extends. */
  parent?: Name;
  /** The key of the function or class that it describes. */
  node?: string;
  /** The key of the function that it lets code call with `new`. */
  constructs?: string;
  /** Where its JSDoc stood. */
  position?: number;
  generics?: string;
  doc?: string;
  /** It comes from the project's own declaration file, and its type is all the text after this keyword and its name. */
  keyword?: "interface" | "type";
  /** Members of a constructor function's class, as the project's own declaration file has them. */
  promised?: Word[];
  /** It goes where a `Record` is wanted, which takes an alias and no interface. */
  isAlias?: boolean;
  /** Written even when its own file does not mention it. */
  shared?: boolean;
}

export interface Finding {
  file: string;
  line: number;
  reason: string;
}

export interface Cast {
  /** None for `!`. */
  to?: Slot;
  /** Goes through `unknown`, because the two types have nothing in common. */
  forced?: boolean;
}

/**
 * `whole` is `import y = require("y")`. `named` adds `const { a } = y` to that, and `alias` adds `import a = y.a`.
 * The others keep the call, and cast it to the module's type, to one of our making, or not at all.
 */
export type ImportForm = "whole" | "named" | "alias" | "cast" | "untyped" | "plain";

/** What other files may import as types from a module. */
export interface Visible {
  target: string;
  /** The type that the module itself stands for, through `export =` or `export default`. */
  main?: string;
  names: string[];
  /** For classes that are exported under another name: that name. */
  renamed?: Record<string, string>;
  /** Classes that can be reached only as properties of the exported value. */
  values: string[];
  /** Not part of the migration, so its names are not listed. */
  foreign?: boolean;
}

export interface Described {
  /** The names by which it is declared. With none, its declarations stand beside it. */
  patterns: string[];
  /** Whether its members are ES exports, and not the properties of one value. */
  es: boolean;
  /** Set if it stands for no module, but adds to these interfaces. */
  extensions?: Extension[];
}

/** All that is settled before a unit's attempt. Records are by node key. */
export interface Declarations {
  entry: boolean;
  inCycle: boolean;
  /** What to call the exported value, if it has no name and needs one. */
  exportName?: string;
  /** Whether TypeScript may take names from it with `import { … }`, which a bare `export = { … }` does not allow. */
  byName?: boolean;
  /** Set for a module that has no types and is not migrated. Its draft has no code, and renders as declarations. */
  described?: Described;
  /** The file's classes that other files use as types. */
  borrowed: string[];
  /** How each `require` call is written. */
  imports: Record<string, ImportForm>;
  /** Parameters, variables, class fields, and each function's result. */
  annotations: Record<string, Slot>;
  /** Each function's `this`. */
  receivers: Record<string, Slot>;
  /** The signature that callers see, for a function that reads `arguments`. */
  overloads: Record<string, Slot>;
  /** Signatures from the project's own declaration file, which become overloads. */
  promised: Record<string, (Slot & { doc: string })[]>;
  /** Doc comments from there, for declarations that have none. */
  docs: Record<string, string>;
  /** What only a namespace can hold of that file. */
  nested: Slot[];
  /** The licence comment of that file. */
  notice?: string;
  /** By name: the types that it exported, and that this file now has to. */
  reexports: Record<string, Slot>;
  /** By name: the types of other files that an entry point's users meet, and so have to be able to name. */
  published: Record<string, Slot>;
  /** By name: the properties that a top-level function is given in places where the compiler does not look. */
  statics: Record<string, Member[]>;
  generics: Record<string, string>;
  typeArguments: Record<string, Slot[]>;
  /** Casts that act as declarations, such as `{} as Registry` for an object that is filled in later. */
  assertions: Record<string, Cast>;
  /** Names that the file finds in its environment. */
  ambient: Record<string, Slot>;
  /** Ranges of JSDoc whose types are now real ones, with what replaces them. */
  lifted: [start: number, end: number, text: string][];
  /** By class and name: the fields that a class sets, and that wait to be declared unless its base has them. */
  pending: Record<string, Member>;
  /** What observations and JSDoc say of a node, for when the compiler needs to be told. */
  expected: Record<string, Type>;
  /** The sorts of value that the tests passed through an expression, in calls that returned. */
  passed: Record<string, Sorts>;
  /** Where the first type of a declaration came from. A survey of an earlier release has none. */
  claims?: Record<string, Claim>;
}

export function noDeclarations(entry: boolean): Declarations {
  return {
    entry,
    inCycle: false,
    borrowed: [],
    imports: {},
    annotations: {},
    receivers: {},
    overloads: {},
    promised: {},
    docs: {},
    nested: [],
    reexports: {},
    statics: {},
    generics: {},
    typeArguments: {},
    assertions: {},
    ambient: {},
    lifted: [],
    pending: {},
    expected: {},
    passed: {},
    published: {},
  };
}

/** How a draft stands to that of an earlier survey. */
export interface Edit {
  /** The nodes whose types are still to be settled. */
  novel: Set<ts.Node>;
  /** The classes that other files used as types then, and may still. */
  borrowed: string[];
  /** The shapes that it mentioned then, in their order. */
  order?: Shape[];
}

export class Draft {
  casts = new Map<string, Cast>();
  edit?: Edit;

  constructor(
    readonly source: Source,
    readonly target: string,
    readonly declared: Declarations,
  ) {}

  get path(): string {
    return this.source.path;
  }

  expected(node: ts.Node, role = ""): Type {
    return copy(this.declared.expected[keyOf(node) + role] ?? NOTHING);
  }

  passed(node: ts.Node): Sorts {
    return this.declared.passed[keyOf(node)] ?? 0;
  }

  cast(node: ts.Node): Cast | undefined {
    const key = keyOf(node);
    return this.casts.get(key) ?? this.declared.assertions[key];
  }

  annotation(node: ts.Node): Slot | undefined {
    return this.declared.annotations[this.annotationKey(node)];
  }

  annotate(node: ts.Node, slot: Slot): Slot {
    return (this.declared.annotations[this.annotationKey(node)] = slot);
  }

  /** Where each node starts that gets a type or a cast, in order. */
  annotatedPositions(): number[] {
    const { annotations, receivers, overloads, generics, typeArguments, assertions, imports, promised, docs } =
      this.declared;
    const keys = [
      annotations,
      receivers,
      overloads,
      generics,
      typeArguments,
      assertions,
      imports,
      promised,
      docs,
    ].flatMap(Object.keys);
    const again = this.source.redeclared().map((node) => node.getStart());
    return [...keys, ...this.casts.keys()]
      .map(startOf)
      .concat(again)
      .sort((one, other) => one - other);
  }

  /** Every slot that is written in the file's own code. */
  slots(): Slot[] {
    const { annotations, receivers, overloads, typeArguments, assertions, ambient, statics } = this.declared;
    const { promised, nested, reexports, published } = this.declared;
    const casts = [...Object.values(assertions), ...this.casts.values()].flatMap((cast) => cast.to ?? []);
    const limits = Object.values(this.declared.generics).flatMap(embeddedIn);
    return [annotations, receivers, overloads, ambient, reexports, published]
      .flatMap((slots) => Object.values(slots))
      .concat(limits.map((type) => ({ type })))
      .concat(...Object.values(typeArguments), ...Object.values(statics), ...Object.values(promised), nested, casts);
  }

  /** A `var` that is declared twice must have one type, so its declarations share a slot. */
  private annotationKey(node: ts.Node): string {
    const first = ts.isVariableDeclaration(node) ? this.source.variable(node.name)?.declarations[0] : undefined;
    return keyOf(first && (ts.isVariableDeclaration(first) || ts.isParameter(first)) ? first : node);
  }
}

/** The drafts that may be changed, and the shapes that they can mention. */
export class Project {
  readonly drafts = new Map<string, Draft>();
  readonly shapes = new Map<string, Shape>();
  readonly visible = new Map<string, Visible>();
  readonly bugs = new Map<string, Finding>();
  /** The members that some code tests for. */
  readonly testedNames = new Set<string>();
  /** The slots and casts of an earlier survey. Only an error changes them. */
  readonly kept = new Set<Slot | Cast>();
  /** The shapes that an earlier survey exported for other files. */
  readonly offered = new Set<Shape>();
  /** The texts of the sources that have no draft here. */
  elsewhere: string[] = [];
  /** A slot with no evidence is written `any` while call sites are still being read, so that it causes no errors. */
  gathering = false;
  /** Whether the compiler leaves each ES import as it is written. */
  keepsImports = false;
  private readonly ranks = new Map<Shape, number>();
  private readonly byOwner = new Map<string, Map<string, Shape>>();

  /** Notes what looks like a mistake in the original. */
  suspect(file: string, line: number, reason: string): void {
    this.bugs.set(`${file}:${line} ${reason}`, { file, line, reason });
  }

  add(shape: Shape): Shape {
    this.ranks.set(shape, this.ranks.size);
    this.shapes.set(`${shape.owner}#${shape.name}`, shape);
    this.byOwner.set(shape.owner, (this.byOwner.get(shape.owner) ?? new Map<string, Shape>()).set(shape.name, shape));
    return shape;
  }

  remove(shape: Shape): void {
    this.shapes.delete(`${shape.owner}#${shape.name}`);
    this.byOwner.get(shape.owner)?.delete(shape.name);
  }

  shape(name: Pick<Name, "name" | "from">): Shape | undefined {
    return this.shapes.get(`${name.from}#${name.name}`);
  }

  /** In the order that a draft had for them before, and then in that in which they were added. */
  inOrder(shapes: Iterable<Shape>, { edit }: Draft): Shape[] {
    const order = edit?.order ?? [];
    const rank = (shape: Shape): number =>
      order.includes(shape) ? order.indexOf(shape) - order.length : (this.ranks.get(shape) ?? 0);
    return [...shapes].sort((one, other) => rank(one) - rank(other));
  }

  shapesOf(path: string): Shape[] {
    return [...(this.byOwner.get(path)?.values() ?? [])];
  }

  /** A union of classes without their subclasses, and with several of one family as the class that they all extend. */
  simplify(type: Type): Type {
    const line = (name: Name): Name[] => {
      const parent = this.shape(name)?.parent;
      return parent ? [name, ...line(parent)] : [name];
    };
    const classes = partsOf(type).filter((part): part is Name => part.kind === "name" && !part.typeOf && !part.args);
    if (classes.length < 2) return type;
    const lines = classes.map((name) => line(name).map(identity));
    const widest = classes.map((name, at) => {
      const family = lines.filter((other) => other.at(-1) === lines[at].at(-1));
      const isShared = (above: Name): boolean => family.every((other) => other.includes(identity(above)));
      const listed = line(name).findLast((above) => lines.some(([own]) => own === identity(above)));
      return (family.length > 2 ? line(name).find(isShared) : listed) ?? name;
    });
    return union(...partsOf(type).map((part) => widest[classes.indexOf(part as Name)] ?? part));
  }

  /** The shapes that these types mention, directly or through the shapes that `follow` admits. */
  reachable(types: Type[], follow: (shape: Shape) => boolean = () => true): Set<Shape> {
    const found = new Set<Shape>();
    const queue = [...types];
    for (const type of queue) {
      for (const name of namesIn(type)) {
        const shape = this.shape(name);
        if (!shape || found.has(shape)) continue;
        found.add(shape);
        if (follow(shape)) queue.push(...typesOf(shape));
      }
    }
    return found;
  }
}

export function nameFor(shape: Shape): Name {
  return { kind: "name", name: shape.name, from: shape.owner };
}

/** All that a shape's declaration mentions. */
export function typesOf(shape: Shape): Type[] {
  return [shape.type, ...shape.bases, ...(shape.promised ?? []), ...embeddedIn(shape.generics)];
}
