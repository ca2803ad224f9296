/** Writes a module's exports: each by its name, or else one value as the default. */
import ts from "typescript";
import { declaratorOf, isName, isTarget, nameFor, type Source } from "../source";
import type { Imports } from "./imports";
import type { Member, Module } from "./module";
import { importableNames } from "./packages";

function exportList(source: Source, pairs: [string, string][]): string[] {
  const names = pairs.map(([local, key]) => (local === key ? key : `${local} as ${key}`));
  return names.length ? [`export ${source.listed(names)}${source.semicolon}`] : [];
}

/** A function or class as a declaration of this name, unless it has another. */
function declared(source: Source, value: ts.Node, name: string): string | undefined {
  const isFunction = ts.isFunctionExpression(value) || ts.isMethodDeclaration(value);
  if ((!isFunction && !ts.isClassExpression(value)) || ts.isAsExpression(source.withTypes(value).parent))
    return undefined;
  if (!ts.isMethodDeclaration(value) && (value.name?.text ?? name) !== name) return undefined;
  if (!isFunction)
    return `class ${name}${source.take(value.name?.end ?? value.getStart() + "class".length, value.end)}`;
  const gap = source.written[value.parameters.pos - 2] === " " && (!source.semicolon || value.name) ? " " : "";
  const head = `${value.modifiers ? "async " : ""}function${value.asteriskToken ? "*" : ""} ${name}${gap}`;
  return head + source.opening(value) + source.take(value.parameters.pos, value.end);
}

/** A constructor function may get a `declare class`, which cannot join one with `export` before it. */
function mayNeedClass(node: ts.Node): boolean {
  return ts.isFunctionDeclaration(node) && /^_*[A-Z]/.test(node.name?.text ?? "");
}

export class Exports {
  private readonly source: Source;
  /** For the top of the file, after the imports. */
  readonly first: string[] = [];
  readonly last: string[] = [];

  constructor(
    private readonly module: Module,
    private readonly imports: Imports,
  ) {
    this.source = module.source;
  }

  writeNames(members: Member[]): void {
    const { source, module } = this;
    const reads = module.mentions
      .filter((it) => !isTarget(it) && !isTarget(it.parent))
      .map((it) => it.parent as ts.PropertyAccessExpression);
    const locals = new Map<Member, string>();
    for (const member of members) {
      const places = reads.filter((it) => it.name.text === member.key);
      const known = this.nameOf(member.value);
      const isVisible = known && places.every((it) => source.find(known, it) === source.find(known, source.tree));
      const local = isVisible ? known : source.newName([member.key, `${member.key}Export`], places);
      locals.set(member, local);
      for (const read of places) source.replace(read, local);
    }
    const listed: [string, string][] = [];
    const lines: string[] = [];
    for (const [member, local] of locals) {
      const { key, value, holder } = member;
      const isKnown = local === this.nameOf(value);
      const isInline = local === key && (!isKnown || this.markExported(value, [...locals]));
      if (!isInline) listed.push([local, key]);
      if (ts.isVariableDeclaration(holder)) {
        const chain = holder.initializer as ts.BinaryExpression;
        source.replace(chain, source.textOf(chain.right));
        continue;
      }
      const isProperty = !ts.isExpressionStatement(holder);
      if (isProperty && !isKnown) source.shift(holder.getStart(), holder.end, source.indentOf(holder), "");
      const code = isKnown
        ? ""
        : (isInline ? "export " : "") +
          (declared(source, value, local) ?? `const ${local} = ${source.textOf(value)}${source.semicolon}`);
      if (!isProperty && code) source.replace(holder, code);
      else if (!isProperty) source.remove(holder);
      else if (code)
        lines.push(
          source.text
            .slice(source.startWithComments(holder), holder.getStart())
            .replaceAll(`\n${source.indentOf(holder)}`, "\n") + code,
        );
    }
    const literal = module.assignment?.statement;
    if (!literal) return void this.last.push(...exportList(source, listed));
    const gap = source.newline.repeat(lines.some((it) => it.includes("\n")) ? 2 : 1);
    const text = [...lines, ...exportList(source, listed)].join(gap);
    if (text) source.replace(literal, text);
    else source.remove(literal);
  }

  /** `ownName` serves a value that has none, and `passesOn` is the specifier whose names a module hands on. */
  writeValue(ownName: string, passesOn: string | undefined): void {
    const { source, module, imports } = this;
    const { assignment, exposure } = module;
    const { semicolon } = source;
    const uses = module.mentions.filter((it) => !isTarget(it));
    const holder =
      assignment && ts.isVariableDeclaration(assignment.chain.parent) ? assignment.chain.parent.name : undefined;
    const known = assignment && (holder ? source.constant(holder)?.name : this.nameOf(assignment.value));
    const isVisible = known && uses.every((it) => source.find(known, it) === source.find(known, source.tree));
    const own =
      assignment && (ts.isFunctionExpression(assignment.value) || ts.isClassExpression(assignment.value))
        ? assignment.value.name?.text
        : undefined;
    const stem = nameFor(ownName);
    const wanted = assignment && ts.isClassExpression(assignment.value) ? stem[0].toUpperCase() + stem.slice(1) : stem;
    const name = isVisible ? known : source.newName([own ?? wanted, wanted, `${wanted}Module`], uses);
    for (const use of uses)
      source.replace(use, ts.isShorthandPropertyAssignment(use.parent) ? `exports: ${name}` : name);
    const extras = exposure === "public" ? this.namesForImporters(name) : [];
    // The types of a public value join it in a namespace, which `export default function` would forbid.
    const isInner = exposure !== "public" && !source.typed;
    let closing = [`export default ${name}${semicolon}`];

    if (!assignment)
      this.first.push(`const ${name} = {}${source.exportsType ? ` as ${source.exportsType}` : ""}${semicolon}`);
    else if (holder) {
      imports.exporting.add(assignment.statement);
      source.replace(assignment.chain, source.textOf(assignment.value));
      if (!isVisible)
        source.edit(
          assignment.statement.end,
          assignment.statement.end,
          `${source.newline}const ${name} = ${holder.getText()}${semicolon}`,
        );
    } else if (isVisible) {
      const declaration = source.constant(assignment.value)?.declarations[0].parent;
      const isPlain = declaration && ts.isFunctionDeclaration(declaration) && !mayNeedClass(declaration);
      if (isInner && declaration && (isPlain || ts.isClassDeclaration(declaration))) {
        source.edit(declaration.getStart(), declaration.getStart(), "export default ");
        closing = [];
      }
      const isLast = assignment.statement === source.tree.statements.at(-1);
      source.remove(assignment.statement, isLast ? undefined : this.startOfLabel(assignment.statement));
    } else {
      const code = declared(source, assignment.value, name);
      const isInline = isInner && (code || (!uses.length && exposure === "imported"));
      const value = code ?? (isInline ? "" : `const ${name} = `) + source.textOf(assignment.value) + semicolon;
      source.replace(assignment.statement, isInline ? `export default ${value}` : value);
      if (isInline) closing = [];
    }
    this.last.push(
      ...extras,
      ...(passesOn ? [`export * from ${source.quoted(passesOn)}${semicolon}`] : []),
      ...closing,
    );
    if (exposure !== "imported") this.last.push(`export { ${name} as ${source.quoted("module.exports")} }${semicolon}`);
  }

  /** A comment that only labels the exports goes with them. */
  private startOfLabel(statement: ts.Node): number | undefined {
    const start = this.source.startWithComments(statement);
    const comment = this.source.text.slice(start, statement.getStart());
    return comment.length < 80 && /\b(exports?|expose)\b/i.test(comment) ? start : undefined;
  }

  /** The top-level name that a value has already. */
  private nameOf(value: ts.Node): string | undefined {
    return this.source.constant(value)?.name ?? this.imports.names.get(value);
  }

  /** Puts `export` before a value's declaration, if all that it declares is exported under its own name. */
  private markExported(value: ts.Node, locals: [Member, string][]): boolean {
    const { source, imports } = this;
    const name = source.constant(value)?.declarations[0];
    const node = name && declaratorOf(name);
    const statement = node && ts.isVariableDeclaration(node) ? node.parent.parent : node;
    if (!name || !statement || !ts.isSourceFile(statement.parent) || imports.holds(statement)) return false;
    if (mayNeedClass(statement) || source.hasTypedNamesake(name)) return false;
    const names = ts.isVariableStatement(statement)
      ? statement.declarationList.declarations.map((it) => it.name.getText())
      : [];
    if (!names.every((it) => locals.some(([{ key }, local]) => key === it && local === it))) return false;
    if (!imports.exporting.has(statement)) source.edit(statement.getStart(), statement.getStart(), "export ");
    imports.exporting.add(statement);
    return true;
  }

  /** Node let importers take by name what it found in the text, so those names stay. */
  private namesForImporters(owner: string): string[] {
    const { source, module } = this;
    const members = module.listedMembers();
    const found = new Set([...importableNames(source.text), ...members.map((it) => it.key)]);
    const listed: [string, string][] = [];
    const taken: string[] = [];
    for (const key of [...found].filter(
      (it) => isName(`_${it}`) && /^\D/.test(it) && !/^(default|__esModule)$/.test(it),
    )) {
      const [only, ...more] = members.filter((it) => it.key === key);
      const known = only && !more.length ? this.nameOf(only.value) : undefined;
      const local = known ?? source.newName([key, `${key}Export`]);
      if (!known) taken.push(local === key ? key : `${key}: ${local}`);
      listed.push([local, key]);
    }
    const isAll = taken.length === listed.length && listed.every(([local, key]) => local === key);
    const reading = taken.length
      ? [`${isAll ? "export " : ""}const { ${taken.join(", ")} } = ${owner}${source.semicolon}`]
      : [];
    return isAll ? reading : [...reading, ...exportList(source, listed)];
  }
}
