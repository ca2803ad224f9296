// Reads a module of either format as what it loads, runs and exports, with no trace of the names that join those.

import ts from "typescript";
import type { Binding, Names } from "../names";
import { access, identifier, type Shape, shape } from "../shape";
import {
  dotted,
  findCode,
  hasModifier,
  inner,
  isAssignment,
  isUseStrict,
  isWritten,
  keyOf,
  member,
  prologue,
} from "../syntax";
import { shapeOf, valueShape } from "./change";

const K = ts.SyntaxKind;
export const MAIN = "module.exports";
export const DOTENV = "dotenv/config";
const SPELLINGS = new Map([
  ["import.meta.dirname", "__dirname"],
  ["import.meta.filename", "__filename"],
  ["import.meta.main", "is main"],
  ["require.main===module", "is main"],
  ["module===require.main", "is main"],
]);

export interface Load {
  node: ts.Node;
  /** The file that it resolves to, or else its specifier. */
  module: string;
}

export class Linked {
  readonly imports: Load[] = [];
  readonly requires: Load[] = [];
  /** By name. `default` is the value of `module.exports`. */
  readonly exports = new Map<string, Shape>();
  /** By the label of each value that the top level makes. */
  readonly definitions = new Map<string, ts.Node>();
  readonly values = new Map<Binding, Shape>();
  private readonly steps: (() => Shape)[] = [];
  private hasAlias = false;

  /** With `isNamed`, CommonJS is read as a list of named exports, and otherwise as one value. */
  constructor(
    readonly names: Names,
    private readonly isNamed: boolean,
    private readonly resolve: (specifier: string) => string,
  ) {
    const { statements } = names.file;
    for (const node of statements.filter(ts.isImportDeclaration)) this.readImport(node);
    for (const node of statements.filter(ts.isFunctionDeclaration)) this.bind(node.name, shape("later", node));
    const directives = prologue(statements).filter(isUseStrict);
    for (const node of statements) if (!directives.includes(node)) this.read(node);
    for (const call of findCode(names.file, ts.isCallExpression)) {
      const module = this.required(call);
      if (module) this.requires.push({ node: call, module: isDotenv(call.parent.parent) ? DOTENV : module });
    }
    for (const node of statements.filter(ts.isExportDeclaration)) this.readList(node);
    this.imports.sort((a, b) => a.node.pos - b.node.pos);
    if (!isNamed && !this.exports.has("default")) {
      this.exports.set("default", shape("the exports", names.file));
      this.hasAlias = true;
    }
  }

  /** All that runs, in order. */
  get code(): Shape {
    return shape(
      "module",
      this.names.file,
      this.steps.map((step) => step()),
    );
  }

  /** What an expression is another name for: a module, a value of the top level, or a member of either. */
  meaning(expression: ts.Node): Shape | undefined {
    const node = inner(expression);
    const module = this.required(node);
    if (module) return shape(`module ${module}`, node);
    const isAlias = this.names.isFree(node, "exports");
    if (isAlias || this.names.isModuleExports(node)) {
      if (this.isNamed) return shape("the exports", node);
      const main = this.exports.get("default");
      return isAlias && main && !this.hasAlias ? undefined : (main ?? shape("the exports", node));
    }
    const binding = this.names.bindingOf(node);
    if (binding) return this.values.get(binding);
    const part = ts.isOptionalChain(node) ? undefined : member(node);
    const owner = part && this.meaning(part.owner);
    if (!part || !owner) return undefined;
    return (
      (this.isNamed && owner.label === "the exports" && this.exports.get(part.key)) || access(owner, part.key, node)
    );
  }

  private required(node: ts.Node): string | undefined {
    if (!ts.isCallExpression(node) || node.arguments.length !== 1 || !ts.isStringLiteralLike(node.arguments[0]))
      return undefined;
    const binding = this.names.bindingOf(node.expression);
    const isOurs = binding ? this.values.get(binding)?.label === "identifier require" : this.names.isRequire(node);
    return isOurs ? this.resolve(node.arguments[0].text) : undefined;
  }

  private spelled(part: Shape): Shape {
    const { node, label } = part;
    const known = (ts.isPropertyAccessExpression(node) || ts.isBinaryExpression(node)) && node.getWidth() < 30;
    const spelling = known && SPELLINGS.get(node.getText().replace(/\s/g, ""));
    if (spelling) return identifier(spelling, node);
    const isKey =
      label.startsWith("key ") ||
      label === "nothing" ||
      (ts.isPropertyAccessExpression(node.parent) && node.parent.name === node);
    const isWhole = !isKey && !ts.isShorthandPropertyAssignment(node);
    if (ts.isStringLiteral(node) && !isKey && node.text.startsWith("."))
      return shape(`path ${this.resolve(node.text)}`, node);
    return (isWhole && this.meaning(node)) || { ...part, children: part.children.map((it) => this.spelled(it)) };
  }

  private bind(name: ts.Node | undefined, value: Shape): boolean {
    const binding = name && this.names.bindingOf(name);
    if (!binding || binding.declarations.length > 1 || binding.references.some(isWritten)) return false;
    // What already stands for a hoisted function learns its place only now.
    const known = this.values.get(binding);
    this.values.set(binding, known?.label === "later" ? Object.assign(known, value) : value);
    return true;
  }

  private define(expression: ts.Node): Shape {
    const node = inner(expression);
    const known = this.meaning(node);
    if (known) return known;
    // CommonJS starts with such an object.
    const isImplied = ts.isObjectLiteralExpression(node) && !node.properties.length && this.isMain(node);
    const value = shape(isImplied ? "the exports" : `value ${this.steps.length}`, node);
    this.definitions.set(value.label, node);
    const isNamed =
      ts.isClassLike(node) ||
      ts.isFunctionDeclaration(node) ||
      ts.isFunctionExpression(node) ||
      ts.isMethodDeclaration(node);
    if (isNamed && !ts.isMethodDeclaration(node)) this.bind(node.name, value);
    if (!isImplied)
      this.steps.push(() => shape(value.label, node, [this.spelled(isNamed ? valueShape(node) : shapeOf(node))]));
    return value;
  }

  /** Whether a value goes to `module.exports` or `export default`, at once or through its variable. */
  private isMain(node: ts.Node): boolean {
    const { parent } = node;
    if (isAssignment(parent)) return this.names.isModuleExports(parent.left) || this.isMain(parent);
    const uses = ts.isVariableDeclaration(parent) ? (this.names.bindingOf(parent.name)?.references ?? []) : [];
    return ts.isExportAssignment(parent) || uses.some((it) => !ts.isVariableDeclaration(it.parent) && this.isMain(it));
  }

  /** The value of an expression that may assign to `exports` and `module.exports` on its way. */
  private evaluate(expression: ts.Node): Shape {
    const targets: ts.Node[] = [];
    let node = inner(expression);
    const part = this.isNamed && isAssignment(node) ? member(node.left) : undefined;
    if (part && this.meaning(part.owner)?.label === "the exports" && !this.exports.has(part.key)) {
      const value = this.define((node as ts.BinaryExpression).right);
      this.exports.set(part.key, value);
      return value;
    }
    const isTarget = (it: ts.Node) => this.names.isModuleExports(it) || this.names.isFree(it, "exports");
    for (; isAssignment(node) && isTarget(node.left); node = inner(node.right)) targets.push(node.left);
    if (!targets.some((it) => this.names.isModuleExports(it)) || this.exports.size) return this.define(expression);
    if (this.isNamed && ts.isObjectLiteralExpression(node)) {
      for (const property of node.properties) {
        const value = ts.isPropertyAssignment(property)
          ? property.initializer
          : ts.isShorthandPropertyAssignment(property)
            ? property.name
            : property;
        this.exports.set(keyOf(property.name) ?? "", this.define(value));
      }
      return shape("the exports", node);
    }
    const value = this.define(node);
    this.exports.set("default", value);
    this.hasAlias = targets.some(ts.isIdentifier);
    return value;
  }

  private declare(name: ts.BindingName, value: Shape, isExported: boolean): void {
    const isPlain = (it: ts.BindingElement) =>
      !it.initializer && !it.dotDotDotToken && keyOf(it.propertyName ?? it.name) !== undefined;
    if (ts.isObjectBindingPattern(name) && name.elements.every(isPlain)) {
      for (const it of name.elements)
        this.declare(it.name, access(value, keyOf(it.propertyName ?? it.name) ?? "", it), isExported);
    } else if (!ts.isIdentifier(name) || !this.bind(name, value)) {
      this.steps.push(() => shape("variable", name, [this.spelled(shapeOf(name)), value]));
    } else if (isExported) this.exports.set(name.text, value);
  }

  private read(node: ts.Statement): void {
    const isExported = hasModifier(node, K.ExportKeyword);
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isEmptyStatement(node)) return;
    if (ts.isExportAssignment(node)) return void this.exports.set("default", this.define(node.expression));
    if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node)) {
      const value = this.define(node);
      if (isExported)
        this.exports.set(hasModifier(node, K.DefaultKeyword) ? "default" : (node.name?.text ?? ""), value);
    } else if (ts.isVariableStatement(node)) {
      for (const { name, initializer } of node.declarationList.declarations) {
        if (initializer?.getText() === "createRequire(import.meta.url)") this.bind(name, identifier("require", name));
        else if (initializer) this.declare(name, this.evaluate(initializer), isExported);
        else this.steps.push(() => shape("variable", name, [shapeOf(name)]));
      }
    } else if (ts.isExpressionStatement(node)) {
      if (!isDotenv(node.expression)) this.evaluate(node.expression);
    } else this.steps.push(() => this.spelled(shapeOf(node)));
  }

  private loaded(node: ts.ImportDeclaration | ts.ExportDeclaration): Shape {
    const { text } = node.moduleSpecifier as ts.StringLiteral;
    const module = text === DOTENV ? text : this.resolve(text);
    this.imports.push({ node, module });
    return shape(`module ${module}`, node);
  }

  private readImport(node: ts.ImportDeclaration): void {
    const module = this.loaded(node);
    const { name, namedBindings: named } = node.importClause ?? {};
    for (const whole of [name, named && ts.isNamespaceImport(named) ? named.name : undefined]) this.bind(whole, module);
    for (const it of named && ts.isNamedImports(named) ? named.elements : [])
      this.bind(it.name, access(module, (it.propertyName ?? it.name).text, it));
  }

  private readList(node: ts.ExportDeclaration): void {
    if (node.moduleSpecifier) return void this.exports.set("*", this.loaded(node));
    for (const it of (node.exportClause as ts.NamedExports).elements)
      this.exports.set(it.name.text, this.meaning(it.propertyName ?? it.name) ?? shape("a variable that changes", it));
  }
}

/** The statement `require("dotenv").config()`, for which that package has a module. */
function isDotenv(node: ts.Node): boolean {
  const owner = ts.isCallExpression(node) && !node.arguments.length && member(node.expression);
  const load = owner && owner.key === "config" && ts.isCallExpression(owner.owner) ? owner.owner : undefined;
  const isOurs = !!load && dotted(load.expression) === "require" && keyOf(load.arguments[0]) === "dotenv";
  return isOurs && ts.isExpressionStatement(node.parent) && ts.isSourceFile(node.parent.parent);
}
