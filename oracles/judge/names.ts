// Which declaration each name refers to at run time. The checker cannot say: it believes `declare`.

import ts from "typescript";
import { enclosingFunction, inner, isFunction, isWritten, member, walkCode } from "./syntax";

export const MODULE_VARIABLES = ["exports", "module", "require", "__dirname", "__filename", "arguments"];

export interface Binding {
  declarations: ts.Node[];
  references: ts.Identifier[];
}

function isBlockScope(node: ts.Node): boolean {
  if (ts.isBlock(node)) return !isFunction(node.parent);
  return ts.isCaseBlock(node) || ts.isIterationStatement(node, false) || ts.isCatchClause(node) || isVarScope(node);
}

function isVarScope(node: ts.Node): boolean {
  return isFunction(node) || ts.isSourceFile(node) || ts.isClassStaticBlockDeclaration(node) || ts.isModuleBlock(node);
}

/** The scope in which a node declares its name, if it declares one. */
function scopeOf(node: ts.Node): ts.Node | undefined {
  if (ts.isVariableDeclaration(node) || ts.isBindingElement(node) || ts.isParameter(node)) {
    const root = ts.isBindingElement(node) ? ts.walkUpBindingElementsAndPatterns(node) : node;
    if (ts.isParameter(root) || ts.isCatchClause(root.parent)) return root.parent;
    return ts.findAncestor(root, root.parent.flags & ts.NodeFlags.BlockScoped ? isBlockScope : isVarScope);
  }
  if (ts.isFunctionExpression(node) || ts.isClassExpression(node)) return node;
  const declares =
    ts.isFunctionDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isModuleDeclaration(node) ||
    ts.isImportClause(node) ||
    ts.isImportSpecifier(node) ||
    ts.isNamespaceImport(node) ||
    ts.isImportEqualsDeclaration(node);
  return declares ? ts.findAncestor(node.parent, isBlockScope) : undefined;
}

function isReference(name: ts.Identifier): boolean {
  const parent = name.parent;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isExportSpecifier(parent)) {
    return !parent.parent.parent.moduleSpecifier && (parent.propertyName ?? parent.name) === name;
  }
  if (ts.isQualifiedName(parent)) return parent.left === name;
  if ("name" in parent && parent.name === name) return false;
  if ("propertyName" in parent && parent.propertyName === name) return false;
  return !("label" in parent && parent.label === name);
}

export class Names {
  /** The uses of each name that the file does not declare. */
  readonly free = new Map<string, ts.Identifier[]>();
  private readonly scopes = new Map<ts.Node, Map<string, Binding>>();

  constructor(readonly file: ts.SourceFile) {
    const references: ts.Identifier[] = [];
    walkCode(file, (node) => {
      if (!ts.isIdentifier(node)) return;
      if (isReference(node)) references.push(node);
      else if ("name" in node.parent && node.parent.name === node) this.declare(node);
    });
    for (const name of references) {
      const uses = this.bindingOf(name)?.references ?? this.free.get(name.text);
      if (uses) uses.push(name);
      else this.free.set(name.text, [name]);
    }
  }

  lookUp(name: string, from: ts.Node): Binding | undefined {
    for (let node: ts.Node | undefined = from; node; node = node.parent) {
      const binding = this.scopes.get(node)?.get(name);
      if (binding) return binding;
    }
    return undefined;
  }

  bindingOf(expression: ts.Node): Binding | undefined {
    const node = inner(expression);
    if (!ts.isIdentifier(node)) return undefined;
    // A function's own name belongs to the scope around it, even if a parameter has that name too.
    return this.lookUp(node.text, ts.isFunctionDeclaration(node.parent) ? node.parent.parent : node);
  }

  /** Whether the scope in which a statement stands has a real value of this name. */
  declaresBeside(name: string, statement: ts.Node): boolean {
    const scope = ts.findAncestor(statement.parent, isBlockScope);
    return !!scope && !!this.scopes.get(scope)?.has(name);
  }

  /** Whether a new top-level declaration of this name would meet no other use of it. */
  isUnused(name: string): boolean {
    return !this.hasEval && !MODULE_VARIABLES.includes(name) && !this.free.has(name) && !this.lookUp(name, this.file);
  }

  /** The code in a string can use any of the file's names, and any global. */
  get hasEval(): boolean {
    return this.free.has("eval");
  }

  /** `import x = module.exports`, or the variable that it compiles to. */
  aliasesModuleExports(node: ts.Node): boolean {
    if (ts.isVariableDeclaration(node)) return !!node.initializer && this.isModuleExports(node.initializer);
    const name = ts.isImportEqualsDeclaration(node) ? node.moduleReference : node;
    return ts.isQualifiedName(name) && name.right.text === "exports" && this.isFree(name.left, "module");
  }

  isFree(expression: ts.Node, name: string): boolean {
    const node = inner(expression);
    return ts.isIdentifier(node) && node.text === name && !this.bindingOf(node);
  }

  isModuleExports(expression: ts.Node): boolean {
    const access = member(expression);
    return access?.key === "exports" && this.isFree(access.owner, "module");
  }

  isRequire(node: ts.Node): node is ts.CallExpression & { readonly arguments: { 0: ts.Expression } } {
    return ts.isCallExpression(node) && node.arguments.length === 1 && this.isFree(node.expression, "require");
  }

  /** Whether a variable has its last value once `point` has run. */
  isSettled(expression: ts.Node, point: ts.Node): boolean {
    const binding = this.bindingOf(expression);
    if (!binding) return false;
    const writes = binding.references.filter(isWritten);
    const declarations = binding.declarations.filter((it) => !ts.isFunctionDeclaration(it));
    return [...writes, ...declarations].every((it) => it.pos < point.end && !enclosingFunction(it));
  }

  private declare(name: ts.Identifier): void {
    const scope = scopeOf(name.parent);
    if (!scope) return;
    const bindings = this.scopes.get(scope) ?? new Map<string, Binding>();
    const binding = bindings.get(name.text) ?? { declarations: [], references: [] };
    binding.declarations.push(name.parent);
    this.scopes.set(scope, bindings.set(name.text, binding));
  }
}
