/** A parsed file with its variables and its style, and the edits to it. */
import path from "node:path";
import ts from "typescript";

const K = ts.SyntaxKind;
const RESERVED = new Set(
  (
    "arguments await break case catch class const continue debugger default delete do else enum eval export extends " +
    "false finally for function if implements import in instanceof interface let new null package private protected " +
    "public return static super switch this throw true try typeof undefined var void while with yield " +
    "module exports require"
  ).split(" "),
);

export interface Variable {
  name: string;
  scope: ts.Node;
  declarations: ts.Identifier[];
  uses: ts.Identifier[];
}

export function isName(text: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(text) && !RESERVED.has(text);
}

export function within(outer: ts.Node, node: ts.Node): boolean {
  return outer.pos <= node.pos && node.end <= outer.end;
}

export function functionAround(node: ts.Node): ts.Node {
  return (
    ts.findAncestor(node.parent, (it) => ts.isFunctionLike(it) || ts.isClassStaticBlockDeclaration(it)) ??
    node.getSourceFile()
  );
}

/** What `this` and `arguments` belong to. */
export function receiver(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(
    node.parent,
    (it) => (ts.isFunctionLike(it) && !ts.isArrowFunction(it)) || ts.isClassElement(it),
  );
}

export function loopAround(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(node.parent, (it) => (ts.isFunctionLike(it) ? "quit" : ts.isIterationStatement(it, false)));
}

export function isPlainAssignment(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === K.EqualsToken;
}

export function isCalled(node: ts.Node): boolean {
  return ts.isCallExpression(node.parent) && node.parent.expression === node;
}

export function isTarget(node: ts.Node): boolean {
  const { parent } = node;
  switch (parent.kind) {
    case K.BinaryExpression: {
      const { left, operatorToken } = parent as ts.BinaryExpression;
      return left === node && operatorToken.kind >= K.FirstAssignment && operatorToken.kind <= K.LastAssignment;
    }
    case K.PrefixUnaryExpression:
    case K.PostfixUnaryExpression:
      return [K.PlusPlusToken, K.MinusMinusToken].includes((parent as ts.PostfixUnaryExpression).operator);
    case K.ForInStatement:
    case K.ForOfStatement:
      return (parent as ts.ForInStatement).initializer === node;
    case K.PropertyAssignment:
      return (parent as ts.PropertyAssignment).initializer === node && isTarget(parent);
    case K.ShorthandPropertyAssignment:
    case K.SpreadAssignment:
    case K.SpreadElement:
    case K.ObjectLiteralExpression:
    case K.ArrayLiteralExpression:
    case K.ParenthesizedExpression:
      return isTarget(parent);
    default:
      return parent.kind === K.DeleteExpression;
  }
}

export function isExported(node: ts.Node): boolean {
  return !!(ts.getCombinedModifierFlags(node as ts.Declaration) & ts.ModifierFlags.Export);
}

export function isVar(list: ts.Node): boolean {
  return ts.isVariableDeclarationList(list) && !(list.flags & ts.NodeFlags.BlockScoped);
}

export function declaratorOf(name: ts.Node): ts.Node {
  return ts.isBindingElement(name.parent) ? ts.walkUpBindingElementsAndPatterns(name.parent) : name.parent;
}

function homeOf(name: ts.Identifier): ts.Node | undefined {
  const node = declaratorOf(name);
  const isBlock = (it: ts.Node) =>
    ts.isBlock(it)
      ? !ts.isFunctionLike(it.parent)
      : ts.isCaseBlock(it) || ts.isIterationStatement(it, false) || ts.isFunctionLike(it) || ts.isSourceFile(it);
  if (ts.isParameter(node) || (ts.isVariableDeclaration(node) && ts.isCatchClause(node.parent))) return node.parent;
  if (ts.isFunctionExpression(node) || ts.isClassExpression(node)) return node;
  if (ts.isVariableDeclaration(node) && isVar(node.parent)) return functionAround(node);
  const kinds = [
    K.VariableDeclaration,
    K.FunctionDeclaration,
    K.ClassDeclaration,
    K.ImportClause,
    K.ImportSpecifier,
    K.NamespaceImport,
  ];
  return kinds.includes(node.kind) ? ts.findAncestor(node.parent, isBlock) : undefined;
}

export class Source {
  readonly tree: ts.SourceFile;
  readonly nodes: ts.Node[] = [];
  readonly variables: Variable[] = [];
  readonly globals = new Map<string, ts.Identifier[]>();
  readonly semicolon: string;
  readonly quote: string;
  readonly newline: string;
  readonly step: string;
  private readonly scopes = new Map<ts.Node, Map<string, Variable>>();
  private readonly meanings = new Map<ts.Node, Variable>();
  private edits: { start: number; end: number; text: string }[] = [];
  private given = new Set<string>();
  private ending = "";
  /** The text that the edits go to, place for place with `text`. */
  readonly written: string;
  private readonly typedTree?: ts.SourceFile;

  /** Of a migrated file, `typed` is the TypeScript, and `text` is that with spaces for its types. */
  constructor(
    readonly path: string,
    readonly text: string,
    readonly typed?: string,
  ) {
    const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
    this.tree = ts.createSourceFile(path, text, how, true);
    this.written = typed?.replace(/^export(?= ?=)/m, "export".padEnd(6 + text.length - typed.length)) ?? text;
    if (typed) this.typedTree = ts.createSourceFile(path.replace(/js(x?)$/, "ts$1"), this.written, how, true);
    const visit = (node: ts.Node): void => {
      this.nodes.push(node);
      ts.forEachChild(node, visit);
    };
    visit(this.tree);
    this.resolve();
    const most = (nodes: ts.Node[], test: (node: ts.Node) => boolean) => nodes.filter(test).length * 2 >= nodes.length;
    const statements = this.nodes.filter(
      (it) => ts.isExpressionStatement(it) || ts.isVariableStatement(it) || ts.isExportAssignment(it),
    );
    this.semicolon = most(statements, ({ end }) => text[end - 1] === ";") ? ";" : "";
    this.quote = most(this.nodes.filter(ts.isStringLiteral), ({ end }) => text[end - 1] === "'") ? "'" : '"';
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.step = /[{(]\r?\n([ \t]+)[^\s*]/.exec(text)?.[1] ?? "  ";
  }

  /** The text with its edits, which are then forgotten. */
  get result(): string {
    const text = this.take(0, this.text.length).replace(/^export {8}(?= ?=)/m, "export");
    const { ending, newline } = this;
    [this.given, this.ending] = [new Set(), ""];
    if (ending) return [text.trimEnd(), ending].filter(Boolean).join(newline + newline) + newline;
    // The last statement may have gone.
    return text === this.written ? text : text.trimEnd() + (/\s*$/.exec(this.written.slice(-80))?.[0] ?? "");
  }

  /** The same node in the TypeScript, where it may reach further. */
  withTypes<T extends ts.Node>(node: T): T {
    const [start, end] = [node.getStart(), node.end];
    const search = (it: ts.Node): ts.Node | undefined => {
      if (it.pos > start || it.end < end) return undefined;
      const isSame =
        it.kind === node.kind && !this.text.slice(it.getStart(), start).concat(this.text.slice(end, it.end)).trim();
      return isSame ? it : ts.forEachChild(it, search);
    };
    return ((this.typedTree && search(this.typedTree)) ?? node) as T;
  }

  /** The type that the TypeScript declares for `exports`. */
  get exportsType(): string | undefined {
    return /^declare \w+ exports: (.+?);?\r?$/m.exec(this.typed ?? "")?.[1];
  }

  /** Whether an overload, an interface or the like shares a top-level name. */
  hasTypedNamesake({ text, end }: ts.Identifier): boolean {
    const names = this.typedTree?.statements.map((it) => (it as ts.DeclarationStatement).name) ?? [];
    return names.some((it) => it?.getText() === text && it.end !== end);
  }

  /** Whether a `typeof` in a type may mean this variable. */
  isNamedByType({ name, scope }: Variable): boolean {
    const search = (it: ts.Node): boolean =>
      ts.isTypeQueryNode(it) && it.exprName.getText().split(".")[0] === name
        ? scope.pos <= it.end && it.end <= scope.end
        : !!ts.forEachChild(it, search);
    return !!this.typedTree && search(this.typedTree);
  }

  /** The other identifiers with this text, whatever they mean. */
  mentions(name: ts.Identifier): ts.Identifier[] {
    return this.nodes.filter(ts.isIdentifier).filter((it) => it.text === name.text && it !== name);
  }

  /** A function's type parameters, and the bracket that opens its parameters. */
  opening(fn: ts.SignatureDeclaration): string {
    const list = this.withTypes(fn).typeParameters;
    return list ? this.written.slice(list.pos - 1, fn.parameters.pos) : "(";
  }

  append(lines: string): void {
    this.ending = lines;
  }

  variableOf(node: ts.Node): Variable | undefined {
    return this.meanings.get(node);
  }

  find(name: string, from: ts.Node): Variable | undefined {
    return this.scopes.get(from)?.get(name) ?? (from.parent && this.find(name, from.parent));
  }

  /** The variable that a name means, if it is declared once at the top level and never assigned. */
  constant(node: ts.Node): Variable | undefined {
    const variable = this.variableOf(node);
    return variable?.scope === this.tree && variable.declarations.length === 1 && !variable.uses.some(isTarget)
      ? variable
      : undefined;
  }

  isGlobal(node: ts.Node, name: string): boolean {
    return ts.isIdentifier(node) && node.text === name && !!this.globals.get(name)?.includes(node);
  }

  /** Whether a new top-level variable can have this name, and be seen from these places. */
  isFree(name: string, places: ts.Node[] = []): boolean {
    return (
      isName(name) &&
      !this.given.has(name) &&
      !this.globals.has(name) &&
      [this.tree, ...places].every((it) => !this.find(name, it))
    );
  }

  /** The first of these names that is free, or else the last with a number. */
  newName(wanted: string[], places: ts.Node[] = []): string {
    let name = wanted.find((it) => this.isFree(it, places));
    for (let number = 2; !name; number++) name = [`${wanted.at(-1)}${number}`].find((it) => this.isFree(it, places));
    this.given.add(name);
    return name;
  }

  quoted(text: string): string {
    return this.quote + text.replace(/[\\'"]/g, "\\$&") + this.quote;
  }

  /** Names in braces, on lines of their own if they are many. */
  listed(names: string[], limit = 80): string {
    const { newline, step } = this;
    const flat = names.join(", ");
    return flat.length > limit ? `{${newline}${step}${names.join(`,${newline}${step}`)}${newline}}` : `{ ${flat} }`;
  }

  indentOf(node: ts.Node): string {
    return (
      /^[ \t]*/.exec(this.written.slice(this.text.lastIndexOf("\n", node.getStart()) + 1, node.getStart()))?.[0] ?? ""
    );
  }

  /** Where the comments start that stand directly above a node. */
  startWithComments(node: ts.Node): number {
    const isAttached = (gap: string) => gap.split("\n").length <= 2;
    let start = node.getStart();
    for (const { pos, end } of (ts.getLeadingCommentRanges(this.text, node.pos) ?? []).toReversed()) {
      const isDoc = this.text.startsWith("/**", pos) && start === node.getStart() && node.pos > 0;
      const gap = this.written.slice(end, start);
      if (gap.trim() || (!isAttached(gap) && !isDoc)) break;
      start = pos;
    }
    return start;
  }

  edit(start: number, end: number, text: string): void {
    this.edits.push({ start, end, text });
  }

  /** Before all else that is inserted there. */
  prepend(at: number, text: string): void {
    this.edits.unshift({ start: at, end: at, text });
  }

  replace(plain: ts.Node, text: string): void {
    const node = this.withTypes(plain);
    this.take(node.getStart(), node.end);
    const sharesLine = ts.isStatement(node) && /^;[ \t]*[^\s/]/.test(this.text.slice(node.end - 1, node.end + 40));
    this.edit(node.getStart(), node.end, sharesLine && !text.endsWith(";") ? `${text};` : text);
  }

  /** Takes a statement out with its line, and with one of two blank lines that would meet. */
  remove(plain: ts.Node, start = plain.getStart()): void {
    const [node, text] = [this.withTypes(plain), this.written];
    this.take(start, node.end);
    const lead = /(?<=^\uFEFF?|\n)[ \t]*$/.exec(text.slice(0, start))?.[0];
    const tail = /^[ \t]*(\r?\n|$)/.exec(text.slice(node.end))?.[0];
    if (lead === undefined || tail === undefined) return this.edit(start, node.end, "");
    const [from, to] = [start - lead.length, node.end + tail.length];
    const followsBlank = /(^\uFEFF?|\n[ \t]*\r?\n|\{\r?\n)$/.test(text.slice(Math.max(0, from - 80), from));
    this.edit(from, to + ((followsBlank && /^[ \t]*\r?\n/.exec(text.slice(to))?.[0].length) || 0), "");
  }

  /** A stretch of the text with the edits inside it, to be put elsewhere. */
  take(start: number, end: number): string {
    const isWhole = start === 0 && end === this.text.length;
    const isInside = (it: { start: number; end: number }) =>
      it.start >= start && it.end <= end && (isWhole || it.start < it.end || (it.start > start && it.end < end));
    const own = this.edits.filter(isInside).sort((a, b) => a.start - b.start || a.end - b.end);
    if (own.length) this.edits = this.edits.filter((it) => !isInside(it));
    let [text, at] = ["", start];
    for (const it of own)
      [text, at] = [text + this.written.slice(at, Math.max(at, it.start)) + it.text, Math.max(at, it.end)];
    return text + this.written.slice(at, end);
  }

  /** With the casts around it. */
  textOf(plain: ts.Node): string {
    let node = this.withTypes(plain);
    while ([K.AsExpression, K.SatisfiesExpression, K.NonNullExpression].includes(node.parent.kind)) node = node.parent;
    return this.take(node.getStart(), node.end);
  }

  /** Indents or outdents each line that starts inside a node, unless a literal holds it. */
  shift(start: number, end: number, from: string, to: string): void {
    const literals = this.nodes.filter(
      (it) => it.pos < end && it.end > start && (ts.isStringLiteral(it) || ts.isTemplateLiteralToken(it)),
    );
    for (const { index } of this.written.slice(start, end).matchAll(/(?<=\n)(?=[ \t]*\S)/g)) {
      const at = start + index;
      if (this.written.startsWith(from, at) && !literals.some((it) => it.getStart() < at && at < it.end))
        this.edit(at, at + from.length, to);
    }
  }

  private resolve(): void {
    const uses: ts.Identifier[] = [];
    for (const node of this.nodes.filter(ts.isIdentifier)) {
      const parent = node.parent as ts.Node & Partial<Record<"name" | "propertyName" | "label", ts.Node>>;
      const isListed = ts.isExportSpecifier(parent) && (parent.propertyName ?? parent.name) === node;
      if (
        isListed ||
        ts.isShorthandPropertyAssignment(parent) ||
        ![parent.name, parent.propertyName, parent.label].includes(node)
      )
        uses.push(node);
      const scope = parent.name === node ? homeOf(node) : undefined;
      if (!scope) continue;
      const names = this.scopes.get(scope) ?? new Map<string, Variable>();
      // A function expression's own name lies outside its variables.
      if (ts.isFunctionExpression(names.get(node.text)?.declarations[0].parent ?? node)) names.delete(node.text);
      const variable = names.get(node.text) ?? { name: node.text, scope, declarations: [], uses: [] };
      if (!variable.declarations.length) this.variables.push(variable);
      variable.declarations.push(node);
      this.scopes.set(scope, names.set(node.text, variable));
      this.meanings.set(node, variable);
    }
    for (const node of uses) {
      const variable = this.find(node.text, node);
      if (variable) this.meanings.set(node, variable);
      else if (!this.globals.has(node.text)) this.globals.set(node.text, []);
      (variable?.uses ?? this.globals.get(node.text))?.push(node);
    }
  }
}

/** `import-csv.js` gives `importCsv`, and an index file takes its folder's name. */
export function nameFor(file: string): string {
  const stem = path.posix.basename(file.replace(/(\/index)?(\.[cm]?js(on)?)?\/?$/, "")).replace(/^node:/, "");
  const name = stem
    .replace(/^[^A-Za-z]+|[^\w]+$/g, "")
    .replace(/[^\w]+(\w)/g, (_, letter: string) => letter.toUpperCase());
  return name || "api";
}
