/** Chooses a TypeScript form for a file's CommonJS exports, such that the emitted program is the original. */
import path from "node:path";
import ts from "typescript";
import type { Draft } from "./draft";
import { type Declarations } from "./draft";
import { isReassigned, type Source } from "./source";
import {
  accessName,
  assigned,
  dotted,
  enclosingCallable,
  inner,
  invocationOf,
  isAccess,
  isAssignment,
  isFunctionValue,
  isIdentifierName,
  isReserved,
  isTarget,
  loadBehind,
  operatorOf,
  outer,
  required,
  thisUses,
  writeTo,
  type Assignment,
} from "./syntax";

/** `exports.name = value` at the top level, and the ES export that replaces it. */
export interface NamedExport {
  name: string;
  statement: ts.ExpressionStatement;
  value: ts.Expression;
  /** `export { local as name }` for a variable; a declaration called `local` for a function or class; or `export const`. */
  form: "alias" | "declaration" | "constant";
  local: string;
  /** The file's own reads of `exports.name`, which the compiler writes again for an exported constant. */
  reads: ts.PropertyAccessExpression[];
}

export type Exports =
  /** An ES module, or a script that exports nothing. */
  | { form: "es" | "none" }
  /**
   * `module.exports = value` is the last thing that happens, so `export =`, which is emitted last, can replace it.
   * With `hoisted`, the value is first declared under `name`.
   */
  | { form: "replaced"; statement: ts.ExpressionStatement; value: ts.Expression; name?: string; hoisted?: boolean }
  /** The statement stays where it is, and `export = name` is added. */
  | { form: "repeated"; name: string }
  /** Properties are set on an `exports` that we declare. With `value`, that is first put in place of the object. */
  | { form: "properties"; name: "exports"; value?: ts.Expression }
  /** Each property is set once, and becomes an ES export. */
  | { form: "named"; exports: NamedExport[] }
  /** Anything else: the code stays, and `export = module.exports as T` states its type. */
  | { form: "stated"; assignments: Assignment[] };

const known = new WeakMap<Source, Exports>();

/** The form that `chooseExports` settled on. */
export function exportsOf(source: Source): Exports {
  const exports = known.get(source) ?? findExports(source);
  known.set(source, exports);
  return exports;
}

/** Picks the form that gives the file's values names, and so lets it export types, where its place allows one. */
export function chooseExports(draft: Draft): void {
  const { source, declared } = draft;
  const exports = findExports(source);
  known.set(source, exports);
  if (exports.form === "replaced" && !exports.name) {
    const { value } = exports;
    const own = isDeclarable(value) ? value.name?.text : undefined;
    // Named imports can be taken only from a variable.
    const isData =
      !isFunctionValue(value) && !isDeclarable(value) && required(value) === undefined && !mayListExports(draft);
    const called = path.posix
      .basename(source.path)
      .replace(/\.\w+$/, "")
      .replace(/[^\w$]+(.?)/g, (_, next: string) => next.toUpperCase());
    const names = isData && !declared.entry ? [called, `${called}Module`] : [];
    const name =
      own ??
      declared.exportName ??
      names.find((one) => isIdentifierName(one) && !isReserved(one) && one !== "index" && source.isUnused(one));
    if (name === undefined || !source.isUnused(name)) return;
    Object.assign(exports, { name, hoisted: true });
    source.hoist(name, value as ts.Node as ts.Declaration);
  }
  const named = exports.form === "properties" && !exports.value && mayExportEs(declared) && namedExports(source);
  if (!named) return;
  known.set(source, { form: "named", exports: named });
  for (const { form, local, value } of named)
    if (form !== "alias") source.hoist(local, value as ts.Node as ts.Declaration);
}

/** ES exports add `__esModule`, which changes what `import x from` gives a package's transpiled users. */
function mayExportEs({ entry, inCycle }: Declarations): boolean {
  return !entry && !inCycle;
}

function isDeclarable(value: ts.Node): value is ts.FunctionExpression | ts.ClassExpression {
  return ts.isFunctionExpression(value) || ts.isClassExpression(value);
}

function namedExports(source: Source): NamedExport[] | undefined {
  const accesses = exportsUses(source).map((use) => use.parent);
  if (!accesses.every(ts.isPropertyAccessExpression) || exportsUses(source).some((use) => use.parent.pos !== use.pos))
    return undefined;
  const found: NamedExport[] = [];
  for (const { name, assignment } of exportedProperties(source)) {
    const { parent: statement, right: value } = assignment;
    const isPlain = ts.isExpressionStatement(statement) && statement.parent === source.tree;
    if (!isPlain || operatorOf(assignment) !== "=" || /^(default|__esModule)$/.test(name)) return undefined;
    if (/\/[/*]/.test(source.text.slice(statement.getStart(), value.getStart()))) return undefined;
    const reads = accesses.filter((access) => access.name.text === name && access !== assignment.left);
    const variable = source.variable(value);
    const isFree = (local: string): boolean =>
      source.isUnused(local) && !isReserved(local) && !found.some((one) => one.local === local);
    // An imported name would be exported through a getter, and could no longer be replaced.
    const isAlias = variable && !isReassigned(variable) && !variable.declarations.some(loadBehind);
    const own = isDeclarable(value) ? (value.name?.text ?? name) : undefined;
    const isDeclaration = own !== undefined && isFree(own) && (ts.isClassExpression(value) || own === name);
    const keepsReceiver = (read: ts.PropertyAccessExpression): boolean =>
      !invocationOf(read) || (isFunctionValue(value) && !thisUses(value).length);
    const isReadable = (read: ts.PropertyAccessExpression): boolean =>
      !isTarget(read) &&
      !ts.isDeleteExpression(read.parent) &&
      !source.lookup(name, read) &&
      keepsReceiver(read) &&
      (read.pos >= statement.end || enclosingCallable(read) !== undefined);
    if (isAlias && !reads.length && variable.declarations[0].pos < statement.pos)
      found.push({ name, statement, value, form: "alias", local: variable.name, reads });
    else if (isDeclaration && !reads.length)
      found.push({ name, statement, value, form: "declaration", local: own, reads });
    else if (isFree(name) && reads.every(isReadable) && !isAssignment(value))
      found.push({ name, statement, value, form: "constant", local: name, reads });
    else return undefined;
  }
  return accesses.length === found.flatMap(({ reads }) => [0, ...reads]).length ? found : undefined;
}

/** The name under which the migrated file declares a value that the original only exports. */
export function hoistedName(source: Source, value: ts.Node): string | undefined {
  const exports = exportsOf(source);
  if (exports.form === "replaced") return exports.hoisted && exports.value === value ? exports.name : undefined;
  const named = exports.form === "named" ? exports.exports.find((one) => one.value === value) : undefined;
  return named?.form === "alias" ? undefined : named?.local;
}

/** The name of a class or function that the migrated file has as a top-level declaration. */
export function declaredName(source: Source, node: ts.Node): string | undefined {
  if (ts.isClassDeclaration(node) || ts.isFunctionDeclaration(node))
    return node.parent === source.tree ? node.name?.text : undefined;
  const exports = exportsOf(source);
  const isConstant =
    exports.form === "named" && exports.exports.some(({ value, form }) => value === node && form === "constant");
  return isDeclarable(node) && !isConstant ? hoistedName(source, node) : undefined;
}

/** The classes that the migrated file declares at the top level, by name. */
export function classesOf(source: Source): Map<string, ts.ClassLikeDeclaration> {
  const exports = exportsOf(source);
  const values =
    exports.form === "named" ? exports.exports.map(({ value }) => value) : "value" in exports ? [exports.value] : [];
  const classes = [...source.tree.statements, ...values].filter((node) => node !== undefined && ts.isClassLike(node));
  return new Map(classes.flatMap((node) => [declaredName(source, node) ?? []].flat().map((name) => [name, node])));
}

/** Each `module.exports` and `exports` in a file. */
export function exportsUses(source: Source): ts.Expression[] {
  const viaModule = (source.free.get("module") ?? []).map(({ parent }) => parent).filter(isAccess);
  return [...viaModule.filter((access) => accessName(access) === "exports"), ...(source.free.get("exports") ?? [])];
}

/** Each `exports.name = value`, in order. */
export function exportedProperties(source: Source): { name: string; assignment: Assignment }[] {
  const found = exportsUses(source).flatMap((use) => {
    const access = outer(use).parent;
    const name = isAccess(access) && access.expression === outer(use) ? accessName(access) : undefined;
    const assignment = name && isAccess(access) ? writeTo(access) : undefined;
    return name && assignment ? [{ name, assignment }] : [];
  });
  return found.sort((one, other) => one.assignment.pos - other.assignment.pos);
}

function findExports(source: Source): Exports {
  if (source.isEsModule) return { form: "es" };
  const uses = exportsUses(source);
  const assignments = uses.filter(isAccess).flatMap((use) => writeTo(use) ?? []);
  if (!assignments.length) return uses.length ? { form: "properties", name: "exports" } : { form: "none" };
  const [assignment] = assignments;
  let chain: ts.Node = assignment;
  while (isAssignment(chain.parent) && chain.parent.right === chain) chain = chain.parent;
  const statement = ts.isVariableDeclaration(chain.parent) ? chain.parent.parent.parent : chain.parent;
  if (assignments.length > 1 || statement.parent !== source.tree) return { form: "stated", assignments };

  const named = ts.isVariableDeclaration(chain.parent) ? chain.parent.name : assigned(assignment);
  const variable = source.variable(named);
  const name = variable && !isReassigned(variable) ? variable.name : undefined;
  const later = source.tree.statements.filter((line) => line.pos >= statement.end);
  const isLast = later.every((line) => ts.isFunctionDeclaration(line) || ts.isEmptyStatement(line));
  if (ts.isExpressionStatement(statement) && chain === assignment && isLast)
    return { form: "replaced", statement, value: assignment.right, name };
  if (name) return { form: "repeated", name };
  const links = [chain, inner(assignment.right)].filter(isAssignment);
  const isShared = links.some(({ left }) => dotted(left) === "exports") && ts.isExpressionStatement(statement);
  const isOnce = uses.filter(isTarget).length === 2 && uses.every((use) => use.pos >= statement.pos);
  return isShared && isOnce
    ? { form: "properties", name: "exports", value: assigned(assignment) }
    : { form: "stated", assignments };
}

/** The pairs in `module.exports = { a, b: c }`, if an ES export list could say the same. */
export function exportList(source: Source): { local: string; exported: string }[] | undefined {
  const exports = exportsOf(source);
  if (exports.form !== "replaced" || exports.hoisted || exportsUses(source).length > 1) return undefined;
  if (!ts.isObjectLiteralExpression(exports.value)) return undefined;
  const pairs = exports.value.properties.flatMap((property) => {
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : undefined;
    const variable = value && source.variable(value);
    if (!variable || isReassigned(variable) || !property.name || !ts.isIdentifier(property.name)) return [];
    // An imported name would be exported through a getter, and could no longer be replaced.
    const imported = variable.declarations.some(loadBehind);
    return imported || property.name.text === "default" ? [] : [{ local: variable.name, exported: property.name.text }];
  });
  return pairs.length && pairs.length === exports.value.properties.length ? pairs : undefined;
}

export function mayListExports({ source, declared }: Draft): boolean {
  return mayExportEs(declared) && exportList(source) !== undefined;
}

/** The name that a namespace must merge with to export types beside `export =`. */
export function namespaceName(source: Source): string | undefined {
  const exports = exportsOf(source);
  const name = "name" in exports ? exports.name : undefined;
  return name && source.topLevel(name)?.declarations.some(loadBehind) ? undefined : name;
}

/** Whether that namespace may hold values too, as it may beside a function or a class. */
export function takesValues(source: Source): boolean {
  const [declaration] = source.topLevel(namespaceName(source) ?? "")?.declarations ?? [];
  return declaration !== undefined && declaredName(source, declaration) !== undefined;
}

/** Whether the migrated file has ES exports, and so can put `export` before a type. */
export function exportsAsEs(draft: Draft): boolean {
  return /^(es|named)$/.test(exportsOf(draft.source).form) || mayListExports(draft);
}

export function canExportTypes(draft: Draft): boolean {
  return exportsAsEs(draft) || namespaceName(draft.source) !== undefined;
}
