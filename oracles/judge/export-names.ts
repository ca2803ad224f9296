// ES exports in place of `exports.a = ...` or `module.exports = { ... }`.

import ts from "typescript";
import { exportAssignments } from "./export-equals";
import { access, assignment, identifier, rewrite, type Shape, shape } from "./shape";
import { EXPORT, exportedValues, type Reject, type Side } from "./side";
import { inner, isAssignment, isWritten, keyOf, lineOf, member, outer } from "./syntax";

const DEFAULT = ts.SyntaxKind[ts.SyntaxKind.DefaultKeyword];

/** A top-level `exports.key = value` of the original. */
interface Entry {
  key: string;
  value: Shape;
  statement: Shape;
}

function exportsMember(key: string, node: ts.Node): Shape {
  return access(identifier("exports", node), key, node);
}

function exporting(key: string, value: Shape, node: ts.Node): Shape {
  return assignment(exportsMember(key, node), value, node);
}

function withoutName(value: Shape, name: string): Shape {
  if (value.label !== "function" && value.label !== "class") return value;
  return { ...value, children: value.children.filter(({ label }) => label !== `identifier ${name}`) };
}

/** Spells `module.exports = { a: x }` as `exports.a = x`, where no code holds the object that it replaces. */
function spread(before: Side): boolean {
  const { names } = before;
  const assignments = exportAssignments(names);
  if (!assignments.length) return true;
  const [link] = assignments;
  const index = before.shapes.findIndex(({ node }) => node === outer(link).parent);
  const usedBefore = names.free.get("module")?.some((it) => it.pos < link.pos && names.isModuleExports(it.parent));
  if (assignments.length > 1 || index < 0 || usedBefore || names.free.has("exports")) return false;
  const object = before.shapes[index].children[0].children[2];
  if (!ts.isObjectLiteralExpression(object.node)) return false;
  const statements: Shape[] = [];
  for (const { node, children } of object.children) {
    const key = ts.isObjectLiteralElement(node) && !ts.isAccessor(node) ? keyOf(node.name) : undefined;
    if (key === undefined || key === "__proto__") return false;
    const parts = children.filter(({ label }) => !label.startsWith("key "));
    statements.push(exporting(key, ts.isMethodDeclaration(node) ? shape("function", node, parts) : parts[0], node));
  }
  before.shapes.splice(index, 1, ...statements);
  return true;
}

function entriesOf(before: Side): Map<string, Entry> {
  const { names } = before;
  const entries = new Map<string, Entry>();
  for (const statement of before.shapes) {
    const { node, children } = statement;
    let key = ts.isObjectLiteralElement(node) ? keyOf(node.name) : undefined;
    const link = ts.isExpressionStatement(node) ? inner(node.expression) : undefined;
    const target = link && isAssignment(link) ? member(link.left) : undefined;
    if (target && (names.isFree(target.owner, "exports") || names.isModuleExports(target.owner))) key = target.key;
    if (key !== undefined && !entries.has(key)) entries.set(key, { key, value: children[0].children[2], statement });
  }
  return entries;
}

class Aligner {
  private readonly entries: Map<string, Entry>;
  /** Uses of an exported variable, which the compiler turns into uses of `exports`. */
  private readonly throughExports = new Map<ts.Node, string>();
  /** The specifiers whose export has been compared at its declaration. */
  private readonly declared = new Set<ts.Node>();

  constructor(
    private readonly before: Side,
    private readonly after: Side,
    private readonly reject: Reject,
  ) {
    this.entries = entriesOf(before);
  }

  align(): void {
    this.after.shapes = this.after.shapes
      .flatMap((statement) => this.convert(statement))
      .map((statement) =>
        rewrite(statement, ({ node, label }) => {
          const key = label.startsWith("identifier ") ? this.throughExports.get(node) : undefined;
          return key === undefined ? undefined : exportsMember(key, node);
        }),
      );
  }

  /** What a statement of the migrated file is in the original's terms. */
  private convert(statement: Shape): Shape[] {
    const { node, label, children } = statement;
    if (label === "export default") {
      if (ts.isIdentifier(children[0].node) && this.claim("default", children[0].node.text, node)) return [];
      return this.entry("default", node) ? [exporting("default", children[0], node)] : [];
    }
    if (ts.isExportDeclaration(node) && node.exportClause && ts.isNamedExports(node.exportClause)) {
      const from = keyOf(node.moduleSpecifier);
      return exportedValues(node.exportClause, this.after.imports).flatMap((it) => this.specifier(it, from));
    }
    if (children[0]?.label !== EXPORT) return [this.hoisted(statement) ?? statement];

    const plain = { ...statement, children: children.filter((it) => it.label !== EXPORT && it.label !== DEFAULT) };
    const name =
      ts.isVariableDeclaration(node) || ts.isFunctionLike(node) || ts.isClassLike(node) ? node.name : undefined;
    const local = keyOf(name);
    const key = children[1]?.label === DEFAULT ? "default" : local;
    if (key === undefined) return [statement];
    const entry = this.entry(key, node);
    if (!entry || (local !== undefined && this.claim(key, local, node))) return [plain];
    if (local !== undefined && !this.before.names.isUnused(local)) return [statement];
    if (!ts.isVariableDeclaration(node)) {
      entry.statement.children[0].children[2] = withoutName(entry.value, local ?? key);
      return [exporting(key, withoutName(plain, local ?? key), node)];
    }
    for (const use of this.after.names.bindingOf(node.name)?.references ?? []) this.throughExports.set(use, key);
    const value = plain.children[0].children.at(1);
    return value ? [exporting(key, value, node)] : [statement];
  }

  /** A class or function that the original exports as an expression, and that now has a declaration of a new name. */
  private hoisted(statement: Shape): Shape | undefined {
    const { node } = statement;
    const name = ts.isClassDeclaration(node) || ts.isFunctionDeclaration(node) ? node.name : undefined;
    if (!name || !this.before.names.isUnused(name.text)) return undefined;
    const listed = this.after.names
      .bindingOf(name)
      ?.references.map(({ parent }) => parent)
      .filter(ts.isExportSpecifier);
    const entry = listed?.length === 1 ? this.entries.get(listed[0].name.text) : undefined;
    if (!listed || !entry) return undefined;
    this.declared.add(listed[0]);
    entry.statement.children[0].children[2] = withoutName(entry.value, name.text);
    return exporting(entry.key, withoutName(statement, name.text), node);
  }

  private specifier(node: ts.ExportSpecifier, from: string | undefined): Shape[] {
    const [key, taken] = [node.name.text, (node.propertyName ?? node.name).text];
    const entry = this.entry(key, node);
    if (!entry || this.declared.has(node)) return [];
    const value = entry.value.node;
    if (from === undefined) return this.claim(key, taken, node) ? [] : [exporting(key, identifier(taken, node), node)];
    if (ts.isIdentifier(value) && this.claim(key, value.text, node)) {
      return [this.after.imports.load(from, node, [[taken, value.text]])];
    }
    const specifier = shape(`${ts.SyntaxKind[ts.SyntaxKind.StringLiteral]} ${from}`, node);
    const call = shape(ts.SyntaxKind[ts.SyntaxKind.CallExpression], node, [identifier("require", node), specifier]);
    return [exporting(key, access(call, taken, node), node)];
  }

  private entry(key: string, node: ts.Node): Entry | undefined {
    const entry = this.entries.get(key);
    if (!entry) this.reject(node, `the original does not export \`${key}\``);
    return entry;
  }

  /** Takes the original's `exports.key = local` out of the comparison, if it has one. */
  private claim(key: string, local: string, node: ts.Node): boolean {
    const entry = this.entries.get(key);
    if (entry?.value.label !== `identifier ${local}`) return false;
    const { value, statement } = entry;
    if (!this.before.names.isSettled(value.node, statement.node)) {
      const line = lineOf(statement.node);
      this.reject(
        node,
        `an ES export follows \`${local}\` as it changes, but line ${line} of the original copies it once`,
      );
    } else if (this.isRebound(key, statement) && ts.isVariableDeclaration(node)) {
      this.reject(node, `the file assigns \`exports.${key}\` again, which would now change \`${local}\` too`);
    }
    this.before.shapes = this.before.shapes.filter((it) => it !== statement);
    return true;
  }

  private isRebound(key: string, { node }: Shape): boolean {
    const { free } = this.before.names;
    const objects = [...(free.get("exports") ?? []), ...(free.get("module") ?? []).map(({ parent }) => parent)];
    const uses = objects.map((it) => it.parent).filter((it) => it.pos < node.pos || it.end > node.end);
    return uses.some((it) => member(it)?.key === key && isWritten(it));
  }
}

/** Rewrites both sides so that they are equal if the migrated file's ES exports are the original's exports. */
export function alignExportNames(before: Side, after: Side, reject: Reject): void {
  const isExport = ({ label, children }: Shape) => label.startsWith("export ") || children[0]?.label === EXPORT;
  const first = after.shapes.find(isExport);
  if (!first) return;
  if (exportAssignments(after.names).length || !spread(before)) {
    const reason = "ES exports cannot stand for what the original assigns to `module.exports`; use `export =`";
    return reject(first.node, reason);
  }
  // With the object never replaced, its two spellings mean the same.
  for (const side of [before, after]) {
    const respell = ({ node, label }: Shape) =>
      label === "member exports" && side.names.isModuleExports(node) ? identifier("exports", node) : undefined;
    side.shapes = side.shapes.map((statement) => rewrite(statement, respell));
  }
  new Aligner(before, after, reject).align();
}
