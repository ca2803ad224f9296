/** One original JavaScript file: its tree, its variables and its way of writing. */
import ts from "typescript";
import { assigned, boundNames, isCallable, isReference, isTarget, walk, writeTo } from "./syntax";

const REDECLARED = /^var\s+exports\s*=\s*module\.exports\b/;

export interface Variable {
  name: string;
  declarations: ts.Declaration[];
  references: ts.Identifier[];
  isWritten?: boolean;
}

export interface Style {
  newline: string;
  indent: string;
  quote: string;
  semicolon: string;
}

/** Names a node in a way that survives storage. */
export function keyOf(node: ts.Node): string {
  return ((node as ts.Node & { key?: string }).key ??= keyAt(node.getStart(), node.end, node.kind));
}

export function startOf(key: string): number {
  return parseInt(key, 10);
}

/** An exported class or function may turn from an expression into a declaration, and is still the same node. */
export function keyAt(start: number, end: number, kind: ts.SyntaxKind): string {
  const { ClassDeclaration, ClassExpression, FunctionDeclaration, FunctionExpression } = ts.SyntaxKind;
  const same = kind === ClassDeclaration ? ClassExpression : kind === FunctionDeclaration ? FunctionExpression : kind;
  return `${start}:${end}:${same}`;
}

export class Source {
  readonly tree: ts.SourceFile;
  readonly text: string;
  readonly nodes = new Map<string, ts.Node>();
  readonly style: Style;
  /** Names that the file uses and does not declare. */
  readonly free = new Map<string, ts.Identifier[]>();
  private readonly scopes = new Map<ts.Node, Map<string, Variable>>();
  private readonly again: ts.Declaration[] = [];
  private readonly variables = new Map<ts.Node, Variable>();

  constructor(
    readonly path: string,
    text: string,
    style?: Style,
  ) {
    this.tree = parse(path, text);
    this.text = this.tree.text;
    walk(this.tree, (node) => {
      this.nodes.set(keyOf(node), node);
      this.declareIn(node);
    });
    walk(this.tree, (node) => {
      if (ts.isIdentifier(node) && isReference(node)) this.resolve(node);
    });
    this.style = style ?? styleOf(this.tree);
  }

  get isEsModule(): boolean {
    return ts.isExternalModule(this.tree) || this.path.endsWith(".mjs");
  }

  /** The variable that an identifier declares or refers to. */
  variable(name: ts.Node): Variable | undefined {
    return this.variables.get(name);
  }

  topLevel(name: string): Variable | undefined {
    return this.scopes.get(this.tree)?.get(name);
  }

  /** Each `var` that declares its name a second time. */
  redeclared(): ts.Declaration[] {
    return this.again;
  }

  /** Whether a new top-level declaration could take this name. */
  isUnused(name: string): boolean {
    return !this.topLevel(name) && !this.free.has(name);
  }

  /** Notes a value that the migrated file declares at the top level, where the original only exports it. */
  hoist(name: string, node: ts.Declaration): void {
    const names = this.scopes.get(this.tree) ?? new Map<string, Variable>();
    for (const [earlier, { declarations }] of names) if (declarations[0] === node) names.delete(earlier);
    const own = this.scopes.get(node)?.get(name);
    const variable = own?.declarations[0] === node ? own : { name, declarations: [node], references: [] };
    this.scopes.set(this.tree, names.set(name, variable));
  }

  /** The variable that this name would mean at a node. */
  lookup(name: string, at: ts.Node): Variable | undefined {
    for (let scope: ts.Node | undefined = at; scope; scope = scope.parent) {
      const variable = this.scopes.get(scope)?.get(name);
      if (variable) return variable;
    }
    return undefined;
  }

  /** The function, class or initial value that an identifier always stands for. */
  constant(name: ts.Node): ts.Node | undefined {
    const variable = this.variable(name);
    if (!variable || isReassigned(variable)) return undefined;
    const [declaration] = variable.declarations;
    if (ts.isVariableDeclaration(declaration)) return declaration.initializer && assigned(declaration.initializer);
    return isCallable(declaration) || ts.isClassLike(declaration) ? declaration : undefined;
  }

  private declareIn(node: ts.Node): void {
    const functionScope = (): ts.Node => ts.findAncestor(node.parent, isCallable) ?? this.tree;
    if (ts.isParameter(node)) {
      for (const name of boundNames(node.name)) this.declare(name, node.parent);
    } else if (ts.isVariableDeclaration(node)) {
      const hoisted = ts.isVariableDeclarationList(node.parent) && !(node.parent.flags & ts.NodeFlags.BlockScoped);
      for (const name of boundNames(node.name)) this.declare(name, hoisted ? functionScope() : blockScope(node));
    } else if ((ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node)) && node.name) {
      this.declare(node.name, blockScope(node));
    } else if ((ts.isFunctionExpression(node) || ts.isClassExpression(node)) && node.name) {
      // A parameter or a local of the same name hides it, so it gets a scope of its own just outside.
      const hidden = ts.isFunctionExpression(node) && declaresName(node, node.name.text);
      if (!hidden) this.declare(node.name, node);
    } else if ((ts.isImportClause(node) || ts.isImportSpecifier(node) || ts.isNamespaceImport(node)) && node.name) {
      this.declare(node.name, this.tree);
    }
  }

  private declare(name: ts.Identifier, scope: ts.Node): void {
    const names = this.scopes.get(scope) ?? new Map<string, Variable>();
    const variable = names.get(name.text) ?? { name: name.text, declarations: [], references: [] };
    if (variable.declarations.length) this.again.push(name.parent as ts.Declaration);
    variable.declarations.push(name.parent as ts.Declaration);
    this.scopes.set(scope, names.set(name.text, variable));
    this.variables.set(name, variable);
  }

  private resolve(name: ts.Identifier): void {
    const variable = this.lookup(name.text, name);
    if (variable) {
      variable.references.push(name);
      this.variables.set(name, variable);
    } else {
      const uses = this.free.get(name.text) ?? [];
      uses.push(name);
      this.free.set(name.text, uses);
    }
  }
}

/** TypeScript refuses `var exports = module.exports`. Node has declared that variable already, so `var` can go. */
function parse(path: string, text: string): ts.SourceFile {
  const tree = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true, ts.ScriptKind.JSX);
  const lists = ts.isExternalModule(tree) ? [] : tree.statements.filter(ts.isVariableStatement);
  const { declarationList: list } =
    lists.find((one) => one.declarationList.declarations.length === 1 && REDECLARED.test(one.getText())) ?? {};
  return list ? parse(path, text.slice(0, list.getStart()) + text.slice(list.declarations[0].getStart())) : tree;
}

export function isReassigned(variable: Variable): boolean {
  return variable.declarations.length > 1 || isWritten(variable);
}

/** Kept, since a constant of a large file has thousands of references, and each of them asks. */
export function isWritten(variable: Variable): boolean {
  return (variable.isWritten ??= variable.references.some(isTarget));
}

/** Every expression that is put in a variable. */
export function valuesPutIn(variable: Variable): ts.Expression[] {
  const initial = variable.declarations.map((node) =>
    "initializer" in node ? (node.initializer as ts.Expression) : undefined,
  );
  return [...initial, ...variable.references.map((name) => writeTo(name)?.right)].filter(
    (value) => value !== undefined,
  );
}

function declaresName(fn: ts.FunctionExpression, name: string): boolean {
  const variables = fn.body.statements
    .filter(ts.isVariableStatement)
    .flatMap((line) => line.declarationList.declarations);
  return [...fn.parameters, ...variables].some((node) => boundNames(node.name).some((bound) => bound.text === name));
}

function blockScope(node: ts.Node): ts.Node {
  const { parent } = node;
  if (ts.isBlock(parent)) return isCallable(parent.parent) ? parent.parent : parent;
  const opens =
    ts.isSourceFile(parent) ||
    ts.isCaseBlock(parent) ||
    ts.isCatchClause(parent) ||
    ts.isIterationStatement(parent, false);
  return opens ? parent : blockScope(parent);
}

function styleOf(tree: ts.SourceFile): Style {
  const { text } = tree;
  let semicolons = 0;
  let doubleQuotes = 0;
  let indent: string | undefined;
  walk(tree, (node) => {
    if (ts.isStringLiteral(node) && !ts.isJsxAttribute(node.parent))
      doubleQuotes += text[node.end - 1] === '"' ? 1 : -1;
    if (
      ts.isVariableStatement(node) ||
      ts.isExpressionStatement(node) ||
      ts.isReturnStatement(node) ||
      ts.isImportDeclaration(node)
    ) {
      semicolons += text[node.end - 1] === ";" ? 1 : -1;
    }
    // Only the first line of a body shows the step. Others may be aligned with something above them.
    const isInBody = ts.isStatement(node) || ts.isClassElement(node) || ts.isObjectLiteralElement(node);
    const isFirst =
      !indent && (isInBody || ts.isObjectLiteralExpression(node)) && /[{[(]/.test(text[node.pos - 1] ?? "");
    if (isFirst) indent = indentAt(text, node.getStart()).slice(indentAt(text, node.pos).length);
  });
  return {
    newline: text.split("\r\n").length * 2 > text.split("\n").length + 1 ? "\r\n" : "\n",
    indent: indent || "  ",
    quote: doubleQuotes > 0 ? '"' : "'",
    semicolon: semicolons >= 0 ? ";" : "",
  };
}

/** The white space that starts the line of a position. */
export function indentAt(text: string, position: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", position - 1) + 1, position))?.[0] ?? "";
}

/** After a trailing comment, if the line has no more code. */
export function endOfLine(text: string, position: number): number {
  const before = text.slice(0, position - 1).trimEnd().length;
  // In code without semicolons, a statement's own may open the next line.
  const from = text[position - 1] === ";" && text.slice(before, position).includes("\n") ? before : position;
  const rest = /^[ \t]*(\/\/[^\r\n]*|\/\*[^\r\n]*?\*\/[ \t]*)?(?=\r?\n|$)/.exec(text.slice(from));
  return from + (rest?.[0].length ?? 0);
}
