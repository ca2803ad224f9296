/** Writes a module's `require` calls as imports, which it gathers at the top. */
import path from "node:path";
import ts from "typescript";
import { isCalled, isPlainAssignment, nameFor, type Source } from "../source";
import { type Load, type Module, plainPattern } from "./module";

/** How another module can be imported. */
export interface Offer {
  specifier: string;
  names: Set<string>;
  hasDefault: boolean;
}

interface Import {
  offer: Offer;
  whole?: string;
  named: string[];
  /** The statement in whose place it stands. */
  place: ts.Statement;
}

function printed({ offer, whole, named }: Import, source: Source): string[] {
  const { semicolon } = source;
  const attributes = offer.specifier.endsWith(".json") ? ` with { type: ${source.quoted("json")} }` : "";
  const from = source.quoted(offer.specifier) + attributes + semicolon;
  const list = source.listed(named, 84 - from.length);
  const clauses = [...(whole ? [offer.hasDefault ? whole : `* as ${whole}`] : []), ...(named.length ? [list] : [])];
  if (!clauses.length) return [`import ${from}`];
  return (offer.hasDefault ? [clauses.join(", ")] : clauses).map((it) => `import ${it} from ${from}`);
}

function namesFor({ call, literal, file }: Load): string[] {
  const stem = nameFor(file ?? literal.text);
  const name = literal.text.endsWith(".json") || file?.endsWith(".json") ? `${stem}Json` : stem;
  const capital = name[0].toUpperCase() + name.slice(1);
  const folder = nameFor(path.posix.dirname(file ?? literal.text));
  if (ts.isNewExpression(call.parent) || ts.isNewExpression(call.parent.parent)) return [capital, `${capital}Class`];
  if (isCalled(call)) return [`create${capital}`];
  const { parent } = call;
  const key =
    isPlainAssignment(parent) && ts.isPropertyAccessExpression(parent.left)
      ? parent.left.name
      : ts.isPropertyAssignment(parent)
        ? parent.name
        : undefined;
  return [key?.getText() ?? name, name, ...(file?.includes("/") ? [folder + capital] : []), `${name}Module`];
}

export class Imports {
  private readonly all: Import[] = [];
  /** The declarators and statements that an import replaces. */
  private readonly replaced = new Set<ts.Node>();
  /** What each other load is called now. */
  readonly names = new Map<ts.Node, string>();
  /** The statements that the exports have changed, and which so stay in their place. */
  readonly exporting = new Set<ts.Node>();

  constructor(
    private readonly module: Module,
    offerOf: (load: Load) => Offer,
  ) {
    for (const load of module.loads.filter((it) => it.isImported)) this.add(load, offerOf(load));
  }

  /** `after` are the lines that follow the imports. This goes last, since it moves code that other edits are in. */
  write(after: string[]): void {
    const { source } = this.module;
    const { newline, semicolon } = source;
    const code = source.tree.statements.filter(
      (it) => !(ts.isExpressionStatement(it) && ts.isStringLiteral(it.expression)),
    );
    const holdsLoad = (it: ts.Statement) =>
      this.module.loads.some((load) => load.isImported && load.call.pos >= it.pos && load.call.end <= it.end);
    const isLeading = (it: ts.Statement) =>
      holdsLoad(it) && (this.replaced.has(it) || (ts.isVariableStatement(it) && !this.exporting.has(it)));
    const count = code.findIndex((it) => !isLeading(it));
    const leading = code.slice(0, count < 0 ? code.length : count);
    const lines = (wanted: (place: ts.Statement) => boolean) =>
      this.all.filter((it) => wanted(it.place)).flatMap((it) => printed(it, source));
    const commentsOf = (it: ts.Node) => source.text.slice(source.startWithComments(it), it.getStart());
    const isGone = (it: ts.Statement) =>
      this.replaced.has(it) ||
      (ts.isVariableStatement(it) && it.declarationList.declarations.every((each) => this.replaced.has(each)));
    const late = code.flatMap((statement) => {
      const own = leading.includes(statement) ? [] : lines((it) => it === statement);
      return own.length && isGone(statement) ? own.with(0, commentsOf(statement) + own[0]) : own;
    });
    if (after.some((it) => it.includes("createRequire(")))
      late.push(`import { createRequire } from ${source.quoted("node:module")}${semicolon}`);
    const rest = [...after];
    for (const statement of code.filter(holdsLoad)) {
      const left = this.leftOf(statement, leading.includes(statement));
      if (!leading.includes(statement)) {
        if (left?.length === 0) source.remove(statement, source.startWithComments(statement));
        else if (left) source.replace(statement, left.join(newline));
        continue;
      }
      rest.push(...(left ?? []));
      const own = lines((it) => it === statement);
      if (statement === leading.at(-1)) own.push(...late, ...(rest.length ? ["", ...rest] : []));
      if (own.length) source.replace(statement, own.join(newline).trimStart());
      else source.remove(statement);
    }
    if (leading.length || !code.length || !(late.length || rest.length)) return;
    const start = code[0].pos ? source.startWithComments(code[0]) : code[0].getStart();
    source.prepend(start, [late, rest].flatMap((it) => (it.length ? [...it, ""] : [])).join(newline) + newline);
  }

  holds(statement: ts.Node): boolean {
    return (
      ts.isVariableStatement(statement) && statement.declarationList.declarations.some((it) => this.replaced.has(it))
    );
  }

  /** What is left of a statement besides its imports. Undefined if that is all of it, and it stays in its place. */
  private leftOf(statement: ts.Statement, moves: boolean): string[] | undefined {
    const { source } = this.module;
    if (this.replaced.has(statement)) return [];
    if (!ts.isVariableStatement(statement) || !this.holds(statement))
      return moves ? [source.textOf(statement)] : undefined;
    const keyword = statement.getText().split(/\b/)[0];
    const left = statement.declarationList.declarations.filter((it) => !this.replaced.has(it));
    return left.map((it) => `${keyword} ${source.textOf(it)}${source.semicolon}`);
  }

  private add(load: Load, offer: Offer): void {
    const { source } = this.module;
    const { call } = load;
    const place = ts.findAncestor(call, (it) => ts.isSourceFile(it.parent)) as ts.Statement;
    const entry = (fits: (it: Import) => boolean = () => true, specifier = offer.specifier): Import => {
      const known = this.all.find((it) => it.offer.specifier === specifier && fits(it));
      return known ?? this.all[this.all.push({ offer: { ...offer, specifier }, named: [], place }) - 1];
    };
    const isDotenv =
      ts.isExpressionStatement(place) && /^require\(['"]dotenv['"]\)\.config\(\)$/.test(place.expression.getText());
    if (call.parent === place || isDotenv) {
      entry(undefined, isDotenv ? "dotenv/config" : undefined);
      return void this.replaced.add(place);
    }
    const access = ts.isPropertyAccessExpression(call.parent) ? call.parent : undefined;
    const holder = (access ?? call).parent;
    const isBare = (it: ts.VariableDeclaration) => !source.withTypes(it).type && source.withTypes(it).end === it.end;
    const declarator =
      ts.isVariableDeclaration(holder) && holder.parent.parent === place && isBare(holder) ? holder : undefined;
    const name = declarator && source.constant(declarator.name) ? declarator.name.getText() : undefined;
    const pairs = access
      ? name && [[access.name.text, name]]
      : declarator && plainPattern(declarator.name)?.map(([key, it]) => [key, source.constant(it)?.name]);
    if (declarator && pairs && pairs.every(([key, local]) => local && offer.names.has(key as string))) {
      entry().named.push(...pairs.map(([key, local]) => (key === local ? `${key}` : `${key} as ${local}`)));
      this.replaced.add(declarator);
    } else if (declarator && name && !access) {
      entry((it) => !it.whole).whole = name;
      this.replaced.add(declarator);
    } else {
      const shared = entry((it) => !it.whole || source.find(it.whole, call) === source.find(it.whole, source.tree));
      shared.whole ??= source.newName(namesFor(load), [call]);
      this.names.set(call, shared.whole);
      const isWrapped = ts.isParenthesizedExpression(call.parent);
      source.replace(isWrapped ? call.parent : call, shared.whole);
    }
  }
}
