// Gives each load of a module one shape: which module it is, and what is taken from it.

import { isBuiltin } from "node:module";
import ts from "typescript";
import type { Analysis } from "./analysis";
import type { Names } from "./names";
import { mayBeReadEarly } from "./onlookers";
import { erase, type Shape, shape } from "./shape";
import { enclosingFunction, inner, isErased, isTypeScript, isWritten, keyOf, member, walk } from "./syntax";

/** Stands for the value of `module.exports`, where a key would name one of its properties. */
const WHOLE = "(whole)";
const NAMESPACE = "(namespace)";

type Taken = [key: string, local: ts.Identifier];

export class Imports {
  /** Imports that the compiler leaves out of its output. */
  readonly dropped: { label: string; node: ts.Node }[] = [];
  private implied: Set<string> | undefined;

  constructor(
    private readonly analysis: Analysis,
    private readonly names: Names,
    /** The migrated file, from which both sides' specifiers are resolved. */
    readonly migrated: ts.SourceFile,
    private readonly commonjs: boolean,
    private readonly original = names,
  ) {}

  load(specifier: string, node: ts.Node, taken: [key: string, local: string][]): Shape {
    const file = this.analysis.loads.resolve(specifier, this.migrated.fileName);
    const builtin = isBuiltin(specifier) && `node:${specifier.replace(/^node:/, "")}`;
    // An ES module must spell its specifiers as before, but the compiler can rewrite their extension.
    const spelled = file ? specifier.replace(/\.([cm]?)tsx?$/, ".$1js") : specifier;
    const children = taken.map(([key, local]) => shape(`${key} as ${local}`, node));
    return shape(`load ${builtin || (this.commonjs && file) || spelled}`, node, children);
  }

  /** The shapes of a top-level statement or declarator that only loads a module. */
  shapes(node: ts.Node): Shape[] | undefined {
    if (ts.isImportDeclaration(node) && ts.isStringLiteral(node.moduleSpecifier)) {
      const loads = this.imported(node, node.moduleSpecifier.text, node.importClause && takenBy(node.importClause));
      return node.attributes && loads.length ? [...loads, erase(node.attributes, new Set())] : loads;
    }
    if (ts.isImportEqualsDeclaration(node) && !node.modifiers) {
      const reference = node.moduleReference;
      if (!ts.isExternalModuleReference(reference)) return this.isUsed(node.name) ? undefined : [];
      return this.imported(node, keyOf(reference.expression) ?? "", [[WHOLE, node.name]]);
    }
    if (!this.commonjs) return undefined;
    if (ts.isVariableDeclaration(node)) return this.required(node);
    const specifier = ts.isExpressionStatement(node) ? this.specifier(node.expression) : undefined;
    return specifier === undefined ? undefined : [this.load(specifier, node, [])];
  }

  /** Whether an imported or exported name exists at run time. */
  isValue(name: ts.Node): boolean {
    if (!isTypeScript(this.names.file)) return true;
    const symbol = this.analysis.resolve(name.getSourceFile() === this.migrated ? name : this.twin(name));
    return !symbol || this.analysis.checker.isUnknownSymbol(symbol) || !!(symbol.flags & ts.SymbolFlags.Value);
  }

  /** The checker knows only the migrated file, so a name in an older TypeScript file is looked up there. */
  private twin(name: ts.Node): ts.Node {
    let twin: ts.Node | undefined;
    walk(this.migrated, (node) => {
      if (node.parent?.kind === name.parent.kind && keyOf(node) === keyOf(name)) twin ??= node;
    });
    return twin ?? this.migrated.endOfFileToken;
  }

  private specifier(expression: ts.Node): string | undefined {
    const call = inner(expression);
    const argument = this.names.isRequire(call) ? inner(call.arguments[0]) : undefined;
    return argument && ts.isStringLiteralLike(argument) ? argument.text : undefined;
  }

  private used(taken: Taken[]): [string, string][] {
    return taken.filter(([, local]) => this.isUsed(local)).map(([key, local]) => [key, local.text]);
  }

  private isUsed(local: ts.Identifier): boolean {
    const references = this.names.bindingOf(local)?.references ?? [];
    if (references.some(({ parent }) => !ts.isExportSpecifier(parent) || this.isValue(local))) return true;
    return (this.implied ??= this.jsxFactories()).has(local.text);
  }

  /** Names that JSX uses without spelling them. */
  private jsxFactories(): Set<string> {
    const { file } = this.names;
    let hasJsx = false;
    if (this.migrated.languageVariant === ts.LanguageVariant.JSX) {
      walk(file, (node) => (hasJsx ||= ts.isJsxOpeningLikeElement(node) || ts.isJsxFragment(node)));
    }
    if (!hasJsx) return new Set();
    const { jsxFactory = "React", jsxFragmentFactory = "" } = this.analysis.program.getCompilerOptions();
    const pragmas = [...file.text.matchAll(/@jsx(?:Frag)?\s+([\w$]+)/g)].map((match) => match[1]);
    return new Set([jsxFactory, jsxFragmentFactory, ...pragmas].map((name) => name.split(".")[0]));
  }

  private imported(node: ts.Node, specifier: string, taken: Taken[] | undefined): Shape[] {
    const load = this.load(specifier, node, this.used(taken ?? []));
    const { verbatimModuleSyntax } = this.analysis.program.getCompilerOptions();
    if (!taken || load.children.length || !isTypeScript(this.names.file) || verbatimModuleSyntax) return [load];
    this.dropped.push(load);
    return [];
  }

  private required(node: ts.VariableDeclaration): Shape[] | undefined {
    const found = pickedBy(node);
    const specifier = found && this.specifier(found.from);
    if (!found || specifier === undefined || !this.areConstant(found.taken, specifier)) return undefined;
    // A member is read even if nothing uses it.
    const taken = found.taken.filter(([key, local]) => key !== WHOLE || this.names.hasEval || this.isUsed(local));
    return [
      this.load(
        specifier,
        node,
        taken.map(([key, local]) => [key, local.text]),
      ),
    ];
  }

  /** Whether `const` would do for these variables, as an import becomes one. */
  private areConstant(taken: Taken[], specifier?: string): boolean {
    const { names, original, analysis, migrated } = this;
    const inCycle = () => {
      const file = specifier && analysis.loads.resolve(specifier, migrated.fileName);
      return !!file && analysis.loads.leads(file, migrated.fileName);
    };
    return taken.every(([, local]) => {
      const binding = names.bindingOf(local);
      const isEarly = (use: ts.Node) =>
        use.pos < local.pos && !enclosingFunction(use) && !ts.isExportSpecifier(use.parent);
      if (binding?.declarations.length !== 1 || binding.references.some((use) => isWritten(use) || isEarly(use)))
        return false;
      if (ts.getCombinedNodeFlags(local.parent) & ts.NodeFlags.Const) return true;
      const old = original.lookUp(local.text, original.file);
      return !names.hasEval && !(old && mayBeReadEarly(original, old, inCycle));
    });
  }

  /** Joins neighbouring loads of one module. In CommonJS, so it does with what is then picked from the module. */
  join(shapes: Shape[]): Shape[] {
    const joined: Shape[] = [];
    const spent = new Set<ts.Node>();
    for (const next of shapes) {
      const last = joined.at(-1);
      const picked = this.commonjs && last?.label.startsWith("load ") ? this.picked(last, next, spent) : undefined;
      const more = picked ?? (next.label.startsWith("load ") && last?.label === next.label ? next.children : undefined);
      if (last && more) joined[joined.length - 1] = { ...last, children: [...last.children, ...more] };
      else joined.push(next);
    }
    const isSpent = ({ label }: Shape) => {
      const binding = label.startsWith(WHOLE) && this.names.lookUp(label.split(" ")[2], this.names.file);
      return !!binding && !this.names.hasEval && binding.references.every((it) => spent.has(it));
    };
    // A getter can tell in which order CommonJS reads the members.
    const rank = ({ label }: Shape) => (this.commonjs && !label.startsWith(WHOLE) ? "~" : label);
    return joined.map((it) => {
      if (!it.label.startsWith("load ")) return it;
      const taken = [...new Map(it.children.map((child) => [child.label, child])).values()].filter(
        (one) => !isSpent(one),
      );
      return { ...it, children: taken.sort((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))) };
    });
  }

  /** Whether a statement only takes names from this load, so that the two are joined. */
  picks(load: Shape, next: Shape): boolean {
    return this.picked(load, next, new Set()) !== undefined;
  }

  /** What `const { a } = y` or `import a = y.a` takes from the module that has just been loaded as `y`. */
  private picked(load: Shape, { node, label }: Shape, spent: Set<ts.Node>): Shape[] | undefined {
    const declares = label.startsWith("variable ") || ts.isImportEqualsDeclaration(node);
    const found = declares && !this.names.hasEval ? pickedBy(node) : undefined;
    if (!found || found.taken.some(([key]) => key === WHOLE) || !found.taken.length) return undefined;
    const isLoaded =
      ts.isIdentifier(found.from) && load.children.some((it) => it.label === `${WHOLE} as ${keyOf(found.from)}`);
    if (!isLoaded || !this.areConstant(found.taken)) return undefined;
    spent.add(found.from);
    return found.taken.map(([key, local]) => shape(`${key} as ${local.text}`, node));
  }
}

function takenBy({ name, namedBindings }: ts.ImportClause): Taken[] {
  const taken: Taken[] = name ? [["default", name]] : [];
  if (namedBindings && ts.isNamespaceImport(namedBindings)) return [...taken, [NAMESPACE, namedBindings.name]];
  const elements = namedBindings?.elements.filter((it) => !isErased(it)) ?? [];
  return [...taken, ...elements.map((it): Taken => [(it.propertyName ?? it.name).text, it.name])];
}

/** The names that a declaration takes from one value: all of it, a member, or the members in a plain pattern. */
function pickedBy(node: ts.Node): { from: ts.Node; taken: Taken[] } | undefined {
  if (ts.isImportEqualsDeclaration(node)) {
    const name = node.moduleReference;
    return ts.isQualifiedName(name) ? { from: name.left, taken: [[name.right.text, node.name]] } : undefined;
  }
  if (!ts.isVariableDeclaration(node) || !node.initializer) return undefined;
  const { name, initializer } = node;
  const property = ts.isOptionalChain(inner(initializer)) ? undefined : member(initializer);
  const from = property?.owner ?? inner(initializer);
  if (ts.isIdentifier(name)) return { from, taken: [[property?.key ?? WHOLE, name]] };
  if (property || ts.isArrayBindingPattern(name)) return undefined;
  const taken: Taken[] = [];
  for (const element of name.elements) {
    const key = keyOf(element.propertyName ?? element.name);
    const plain = !element.initializer && !element.dotDotDotToken;
    if (key === undefined || !plain || !ts.isIdentifier(element.name)) return undefined;
    taken.push([key, element.name]);
  }
  return { from, taken };
}

/** Whether a statement does nothing but give a name to a function or a literal. */
function isInert({ node, label }: Shape): boolean {
  const isPlain = (expression: ts.Node): boolean => {
    const value = inner(expression);
    if (ts.isArrayLiteralExpression(value)) return value.elements.every(isPlain);
    if (ts.isObjectLiteralExpression(value)) {
      return value.properties.every(
        (it) => ts.isPropertyAssignment(it) && keyOf(it.name) !== undefined && isPlain(it.initializer),
      );
    }
    return ts.isFunctionLike(value) || (ts.isToken(value) && !ts.isIdentifier(value));
  };
  if (!label.startsWith("variable ") || !ts.isVariableDeclaration(node)) return label === "function";
  return ts.isIdentifier(node.name) && (!node.initializer || isPlain(node.initializer));
}

/** Moves each load ahead of the inert statements before it, unless the module could load this one and see them. */
export function raiseLoads(shapes: Shape[], leadsBack: (module: string) => boolean): Shape[] {
  const raised: Shape[] = [];
  for (const next of shapes) {
    const highest = next.label.startsWith("load ") ? raised.findLastIndex((it) => !isInert(it)) + 1 : raised.length;
    // Asked last, since the answer takes reading all that the module loads.
    const rises = highest < raised.length && !leadsBack(next.label.slice("load ".length));
    raised.splice(rises ? highest : raised.length, 0, next);
  }
  return raised;
}
