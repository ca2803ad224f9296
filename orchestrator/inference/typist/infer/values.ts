/** The labels of the values that each node has held: as observed, or else as far as the syntax shows. */
import ts from "typescript";
import { exportsOf, exportsUses } from "../modules";
import { sitesOf } from "../observe/instrument";
import type { Observations } from "../observe/traces";
import { sortsOfLabels, type Sorts } from "../sorts";
import { valuesPutIn, type Source, type Variable } from "../source";
import {
  accessName,
  boundNames,
  inner,
  isAccess,
  isAssignment,
  isCallTo,
  isCallable,
  isThis,
  operatorOf,
  thisOwner,
} from "../syntax";

export type Label = string;

/** `object`, `array`, `function`, `instance`, and so on; for a primitive, its type. */
export function kindOf(label: Label): string {
  const end = label.indexOf(" ");
  return end < 0 ? label : label.slice(0, end);
}

export function isPrimitive(label: Label): boolean {
  return !label.includes(" ");
}

export class Values {
  /** What `this` stands for in a function, as far as the place where it is stored shows. */
  readonly receivers = new Map<ts.Node, Label>();
  /** The nodes whose labels are not the observed ones. */
  readonly replaced = new Set<ts.Node>();
  private destructured?: Set<Label>;
  private fuller?: Label[];
  private readonly facts: Record<string, string[]>;
  private readonly sites = new Map<ts.Node, string>();
  private readonly nodes = new Map<string, ts.Node>();
  private readonly sources = new Map<ts.SourceFile, Source>();
  private readonly aliases = new Map<Label, Label>();
  private readonly seen = new Map<ts.Node, Label[]>();
  private readonly canonicals = new Map<Label, Label>();
  private readonly inferred = new Map<ts.Node, Label[]>();
  private readonly exported = new Map<ts.Node, Label>();

  constructor(
    sources: Source[],
    observations: Observations | null,
    /** Whether one of these foreign classes has a type. If not, its instances count as plain objects. */
    private readonly isTyped: (classes: string) => boolean,
  ) {
    this.facts = { ...observations?.facts };
    const files = observations?.files ?? [];
    sources.forEach((source, position) => {
      const file = files.includes(source.path) ? files.indexOf(source.path) : files.length + position;
      this.sources.set(source.tree, source);
      sitesOf(source).forEach((node, site) => {
        this.sites.set(node, `${file}:${site}`);
        this.nodes.set(`${file}:${site}`, node);
      });
    });
    for (const [site, labels] of this.subjects("site")) this.seen.set(this.nodes.get(site) as ts.Node, labels);
    for (const source of sources) this.labelExports(source);
    for (const [subject, labels] of Object.entries(this.facts)) {
      if (subject.startsWith("becomes ")) this.alias(subject.slice("becomes ".length), labels[0]);
    }
  }

  sourceOf(node: ts.Node): Source {
    return this.sources.get(node.getSourceFile()) as Source;
  }

  label(kind: string, node: ts.Node): Label {
    return this.canonical(`${kind} ${this.sites.get(node)}`);
  }

  /** The label of a class's instances, or of a constructor function's. */
  makes(node: ts.Node): Label | undefined {
    if (ts.isClassLike(node)) return this.label("instance", node);
    const isFunction = ts.isFunctionDeclaration(node) || ts.isFunctionExpression(node);
    const label = isFunction ? this.receivers.get(node) : undefined;
    return label && kindOf(label) === "instance" && this.origin(label) === node ? label : undefined;
  }

  /** Where a value was written, or first seen. */
  origin(label: Label): ts.Node | undefined {
    return this.nodes.get(label.split(" ")[1]?.split("/")[0]);
  }

  /** Whether this is the very object that a literal or an `Object.create` in the project makes. */
  isMadeHere(label: Label): boolean {
    const origin = label.includes("/") ? undefined : this.origin(label);
    return origin !== undefined && (ts.isObjectLiteralExpression(origin) || isCallTo(origin, "Object.create"));
  }

  /** From now on, `label` counts as `same`. */
  alias(label: Label, same: Label): void {
    const [from, to] = [this.canonical(label), this.canonical(same)];
    if (from !== to) this.aliases.set(from, to);
  }

  canonical(given: Label): Label {
    let label = this.canonicals.get(given) ?? this.normalise(given);
    this.canonicals.set(given, label);
    while (this.aliases.has(label)) label = this.aliases.get(label) as Label;
    return label;
  }

  private normalise(given: Label): Label {
    let label = given;
    // A class is recorded under the first function in its text.
    const origin = /^(instance|class) /.test(label) ? this.origin(label) : undefined;
    const owner =
      origin && (label.startsWith("class") || ts.isClassElement(origin) || ts.isClassElement(origin.parent))
        ? ts.findAncestor(origin, ts.isClassLike)
        : undefined;
    if (owner) label = `${kindOf(label)} ${this.sites.get(owner)}`;
    if (label.startsWith("foreign ") && !this.isTyped(label.split(" ")[2])) label = `object ${label.split(" ")[1]}`;
    return label;
  }

  /** The labels recorded under a subject such as `element array 2:14`. */
  recorded(subject: string): Label[] {
    return this.distinct(this.facts[subject] ?? []);
  }

  /** Each subject that starts with a word, with the rest of it and its labels as they were recorded. */
  *subjects(kind: string): Generator<[string, Label[]]> {
    for (const [subject, labels] of Object.entries(this.facts)) {
      if (subject.startsWith(`${kind} `)) yield [subject.slice(kind.length + 1), labels];
    }
  }

  site(node: ts.Node): string {
    return this.sites.get(node) ?? "";
  }

  /** What the tests saw at a node, or else what flows there from elsewhere. */
  observed(node: ts.Node): Label[] {
    const labels = this.seen.get(node) ?? this.inferred.get(node);
    return labels ? this.distinct(labels) : [];
  }

  /** What passed through a node in calls that returned, whatever type it is given. */
  passed(node: ts.Node): Sorts {
    const subject = `site ${this.site(node)}`;
    return `thrown ${subject}` in this.facts ? 0 : sortsOfLabels(this.facts[subject] ?? []);
  }

  /** Whether the tests gave such an object a key that no source spells. */
  hasMore(label: Label): boolean {
    this.fuller ??= [...this.subjects("more")].map(([subject]) => subject);
    return this.fuller.some((one) => this.canonical(one) === label);
  }

  /** Takes a parameter to have been given these too. */
  admit(name: ts.Node, labels: Label[]): void {
    (this.isSeen(name) ? this.seen : this.inferred).set(name, [...this.observed(name), ...labels]);
  }

  /** Whether the tests reached a node. */
  isSeen(node: ts.Node): boolean {
    return this.seen.has(node);
  }

  infer(node: ts.Node, labels: Label[]): void {
    this.inferred.set(node, labels);
  }

  /** Forgets what a node was seen to hold, but for its absence. */
  replace(node: ts.Node, label: Label): void {
    const absent = this.observed(node).filter(
      (one) => one === "undefined" || (one === "null" && !ts.isParameter(node.parent)),
    );
    this.seen.set(node, [label, ...absent]);
    this.replaced.add(node);
  }

  replaceContent(holder: Label, label: Label): void {
    this.facts[`element ${holder}`] = [label];
  }

  inferContent(label: Label, content: Label[]): void {
    if (content.length) this.facts[`element ${label}`] ??= content;
  }

  of(given: ts.Expression, depth = 0): Label[] {
    const node = inner(given);
    const observed = this.observed(node);
    return observed.length || depth > 8 ? observed : this.distinct(this.evident(node, depth + 1));
  }

  /** Whether some code destructures the array that a literal makes. */
  isTakenApart(list: ts.ArrayLiteralExpression): boolean {
    this.destructured ??= new Set(
      [...this.sites.keys()].flatMap((node) =>
        ts.isVariableDeclaration(node) && ts.isArrayBindingPattern(node.name) && node.initializer
          ? this.of(node.initializer)
          : [],
      ),
    );
    return this.destructured.has(this.label("array", list));
  }

  /** What a parameter was given, or all that a variable held. */
  ofVariable(variable: Variable): Label[] {
    const given = variable.declarations.flatMap((node) =>
      ts.isParameter(node) || ts.isBindingElement(node) ? boundNames(node.name) : [],
    );
    const isSeen = variable.references.some((name) => this.isSeen(name));
    const reads = variable.references
      .filter((name) => !isSeen || this.isSeen(name))
      .flatMap((name) => this.observed(name));
    return this.distinct([
      ...given.flatMap((name) => this.observed(name)),
      ...valuesPutIn(variable).flatMap((value) => this.of(value)),
      ...reads,
    ]);
  }

  distinct(labels: Label[]): Label[] {
    return [...new Set(labels.map((label) => this.canonical(label)))].filter((label) => label !== "builtin").sort();
  }

  /** What the syntax alone shows. */
  evident(node: ts.Node, depth = 0): Label[] {
    const exported = this.exported.get(node);
    if (exported) return [exported];
    if (ts.isStringLiteralLike(node) || ts.isTemplateExpression(node) || ts.isTypeOfExpression(node)) return ["string"];
    if (ts.isNumericLiteral(node) || ts.isPostfixUnaryExpression(node)) return ["number"];
    if (isCallTo(node, "Symbol") || isCallTo(node, "Symbol.for")) return ["symbol"];
    if (ts.isBigIntLiteral(node)) return ["bigint"];
    if (node.kind === ts.SyntaxKind.TrueKeyword || node.kind === ts.SyntaxKind.FalseKeyword) return ["boolean"];
    if (node.kind === ts.SyntaxKind.NullKeyword) return ["null"];
    if (ts.isVoidExpression(node) || (ts.isIdentifier(node) && node.text === "undefined")) return ["undefined"];
    if (ts.isPrefixUnaryExpression(node))
      return [node.operator === ts.SyntaxKind.ExclamationToken ? "boolean" : "number"];
    if (isCallable(node)) return [this.label("function", node)];
    if (ts.isClassLike(node)) return [this.label("class", node)];
    if (ts.isObjectLiteralExpression(node) || isCallTo(node, "Object.create")) return [this.label("object", node)];
    if (ts.isArrayLiteralExpression(node)) return [this.label("array", node)];
    if (isAssignment(node) && operatorOf(node) === "=") return this.of(node.right, depth);
    if (isThis(node)) return [this.receivers.get(thisOwner(node) ?? node) ?? []].flat();
    if (ts.isIdentifier(node)) {
      const value = this.sourceOf(node).constant(node);
      return value ? this.of(value as ts.Expression, depth) : [];
    }
    const makesInstance = ts.isNewExpression(node) || (isAccess(node) && accessName(node) === "prototype");
    const maker = makesInstance
      ? this.sourceOf(node).constant(inner((node as ts.NewExpression).expression))
      : undefined;
    return maker && (isCallable(maker) || ts.isClassLike(maker)) ? [this.label("instance", maker)] : [];
  }

  /** `exports` is the file's own object, or whatever the file puts in `module.exports`. */
  private labelExports(source: Source): void {
    const exports = exportsOf(source);
    const uses = exportsUses(source);
    if (exports.form === "named" || (exports.form === "properties" && !exports.value)) {
      const label = this.label("object", source.tree);
      for (const seen of uses.flatMap((use) => this.observed(use))) if (!isPrimitive(seen)) this.alias(seen, label);
      for (const use of uses) this.exported.set(use, label);
    } else {
      const write = uses.map(({ parent }) => parent).find(isAssignment);
      const [label] = write ? this.of(write.right) : [];
      if (label) for (const use of uses) this.exported.set(use, label);
    }
  }
}
