// Gives `require` and every form of `import` one shape: which module is loaded, and what is taken from it.

import { isBuiltin } from "node:module";
import ts from "typescript";
import type { Analysis } from "./analysis";
import type { Names } from "./names";
import { erase, type Shape, shape } from "./shape";
import { enclosingFunction, inner, isErased, isTypeScript, isWritten, keyOf, member, outer, walk } from "./syntax";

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
    private readonly migrated: ts.SourceFile,
    private readonly commonjs: boolean,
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
      const loads = this.imported(
        node,
        node.moduleSpecifier.text,
        node.importClause && this.taken(node, node.importClause),
      );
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

  private taken(node: ts.ImportDeclaration, { name, namedBindings }: ts.ImportClause): Taken[] {
    const taken: Taken[] = name ? [["default", name]] : [];
    if (namedBindings && ts.isNamespaceImport(namedBindings)) {
      const whole = this.commonjs && this.isAsGoodAsModule(node, namedBindings.name);
      taken.push([whole ? WHOLE : NAMESPACE, namedBindings.name]);
    } else {
      const elements = namedBindings?.elements.filter((it) => !isErased(it)) ?? [];
      taken.push(...elements.map((it): Taken => [(it.propertyName ?? it.name).text, it.name]));
    }
    // The default import of a module that has no default export is the module itself.
    const isWhole = (key: string) => key === "default" && this.commonjs && !this.hasDefault(node);
    return taken.map(([key, local]) => [isWhole(key) ? WHOLE : key, local]);
  }

  private hasDefault(node: ts.ImportDeclaration): boolean {
    const module = this.analysis.checker.getSymbolAtLocation(node.moduleSpecifier);
    return !!module?.exports?.has(ts.InternalSymbolName.Default) || this.isCompiledEsModule(node);
  }

  private isCompiledEsModule(node: ts.ImportDeclaration): boolean {
    const module = this.analysis.checker.getSymbolAtLocation(node.moduleSpecifier);
    const file = module?.declarations?.find(ts.isSourceFile);
    if (!file || file.isDeclarationFile || !isTypeScript(file)) return false;
    return !module?.exports?.has(ts.InternalSymbolName.ExportEquals);
  }

  /** `import * as` copies a CommonJS module's own properties. That serves code that only reads them. */
  private isAsGoodAsModule(node: ts.ImportDeclaration, local: ts.Identifier): boolean {
    if (this.isCompiledEsModule(node)) return true;
    return (this.names.bindingOf(local)?.references ?? []).every((reference) => {
      const use = outer(reference).parent;
      if (!ts.isPropertyAccessExpression(use) || isWritten(use) || use.name.text === "default") return false;
      const declarations = this.analysis.checker.getSymbolAtLocation(use)?.declarations ?? [];
      return !declarations.some((it) => ts.isClassLike(it.parent));
    });
  }

  private required(node: ts.VariableDeclaration): Shape[] | undefined {
    const { name, initializer } = node;
    if (!initializer) return undefined;
    const property = ts.isOptionalChain(inner(initializer)) ? undefined : member(initializer);
    const specifier = this.specifier(property?.owner ?? initializer);
    if (specifier === undefined) return undefined;
    const taken: Taken[] = [];
    if (ts.isIdentifier(name)) taken.push([property?.key ?? WHOLE, name]);
    else if (property || ts.isArrayBindingPattern(name)) return undefined;
    else {
      for (const element of name.elements) {
        const key = keyOf(element.propertyName ?? element.name);
        const plain = !element.initializer && !element.dotDotDotToken;
        if (key === undefined || !plain || !ts.isIdentifier(element.name)) return undefined;
        taken.push([key, element.name]);
      }
    }
    if (!taken.every(([, local]) => this.isConstant(local))) return undefined;
    return [this.load(specifier, node, this.used(taken))];
  }

  /** Whether `const` would do for a variable, as an import becomes one. */
  private isConstant(local: ts.Identifier): boolean {
    const binding = this.names.bindingOf(local);
    const isEarly = (use: ts.Node) =>
      use.pos < local.pos && !enclosingFunction(use) && !ts.isExportSpecifier(use.parent);
    return binding?.declarations.length === 1 && !binding.references.some((use) => isWritten(use) || isEarly(use));
  }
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
    const rises = next.label.startsWith("load ") && !leadsBack(next.label.slice("load ".length));
    raised.splice(rises ? raised.findLastIndex((it) => !isInert(it)) + 1 : raised.length, 0, next);
  }
  return raised;
}

/** Joins neighbouring loads of one module, and puts what they take in one order. */
export function joinLoads(shapes: Shape[]): Shape[] {
  const joined: Shape[] = [];
  for (const next of shapes) {
    if (!next.label.startsWith("load ")) {
      joined.push(next);
      continue;
    }
    const earlier = joined.at(-1)?.label === next.label ? joined.pop() : undefined;
    const taken = new Map([...(earlier?.children ?? []), ...next.children].map((it) => [it.label, it]));
    joined.push({ ...(earlier ?? next), children: [...taken.values()].sort((a, b) => (a.label < b.label ? -1 : 1)) });
  }
  return joined;
}
