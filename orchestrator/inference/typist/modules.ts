/** Chooses a TypeScript form for a file's CommonJS exports, such that the emitted program is the original. */
import path from "node:path";
import ts from "typescript";
import type { Draft } from "./draft";
import { isFresh, lexed, mayBeScript, mayLoseExports } from "./onlookers";
import { isReassigned, keyOf, type Source } from "./source";
import {
  accessName,
  assigned,
  camelCase,
  dotted,
  enclosingCallable,
  inner,
  isAccess,
  isAssignment,
  isCallTo,
  isFunctionValue,
  isTarget,
  isThis,
  loadBehind,
  operatorOf,
  outer,
  required,
  thisUses,
  walk,
  writeTo,
  type Access,
  type Assignment,
} from "./syntax";

/** `exports.name = value` at the top level, and the top-level name that stands for the value. */
export interface NamedExport {
  name: string;
  statement: ts.ExpressionStatement;
  value: ts.Expression;
  /** The value is a variable already, or it becomes the declaration of a function or class, or that of a constant. */
  form: "alias" | "declaration" | "constant";
  local: string;
  /** The file's own reads of `exports.name`. */
  reads: ts.PropertyAccessExpression[];
}

export type Exports =
  /** An ES module, or a script that exports nothing. */
  | { form: "es" | "none" }
  /**
   * `module.exports = value` is the last thing that happens, so `export =`, which is emitted last, can replace it.
   * With `hoisted`, the value can first be declared under `name`.
   */
  | { form: "replaced"; statement: ts.ExpressionStatement; value: ts.Expression; name?: string; hoisted?: boolean }
  /**
   * The statement stays, and `export = name` is added. With `restated`, that is `module.exports as typeof name`.
   * `value` is a class that the statement makes, and that is declared above it.
   */
  | { form: "repeated"; name: string; restated?: boolean; value?: ts.ClassExpression }
  /** Properties are set on an `exports` that we declare. With `value`, that is first put in place of the object. */
  | { form: "properties"; name: "exports"; value?: ts.Expression; restated?: boolean }
  /** Each property is set once, to a value that has a name. A namespace called `exports` lists those. */
  | { form: "named"; exports: NamedExport[] }
  /**
   * Anything else: the code stays, and `export = module.exports as T` states its type. A `constant` lets `T` name the value.
   * With `name`, that constant is all there is to export, so `export = name` does.
   */
  | { form: "stated"; assignments: Assignment[]; constant?: string; name?: string };

const known = new WeakMap<Source, Exports>();
/** Names an entry point's `module.exports as T`, so that a namespace can join it. The build knows it by this name. */
const STATED = "moduleExports";
const withStatedName = new WeakSet<Source>();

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
  const passesOn = lexed(source).reexports.length > 0;
  // One more assignment to `module.exports` would hide from Node what is passed on, throw in a page, or undo another.
  const isFinal = (): boolean => !passesOn && !mayBeScript(source) && !mayLoseExports(source);
  if (exports.form === "properties" || exports.form === "repeated")
    exports.restated = !isFinal() || extendsLoaded(source);
  if (exports.form === "repeated" && exports.value) source.hoist(exports.name, exports.value);
  const [assignment, ...others] = exports.form === "stated" ? exports.assignments : [];
  const isWhole =
    assignment &&
    !others.length &&
    assignment.parent.parent === source.tree &&
    ts.isExpressionStatement(assignment.parent);
  if (
    exports.form === "stated" &&
    isWhole &&
    (isFunctionValue(assignment.right) || ts.isClassExpression(assignment.right))
  )
    exports.constant = ["api", "moduleApi"].find((name) => isFresh(source, name));
  if (exports.form === "stated" && exportsUses(source).length === 1 && isFinal()) exports.name = exports.constant;
  if (declared.entry && isStated(source) && isFresh(source, STATED)) withStatedName.add(source);
  else withStatedName.delete(source);
  if (exports.form === "replaced" && !exports.name && !passesOn && !mayListExports(draft)) {
    const name = nameForValue(draft, exports.value);
    if (name === undefined) return;
    Object.assign(exports, { name, hoisted: true });
    source.hoist(name, exports.value as ts.Node as ts.Declaration);
  }
  // An interface serves an entry's users better, and in a cycle inferred types would depend on themselves.
  const isInner = !declared.entry && !declared.inCycle;
  const named = exports.form === "properties" && !exports.value && !exports.restated && isInner && namedExports(source);
  if (!named) return;
  known.set(source, { form: "named", exports: named });
  for (const { form, local, value } of named)
    if (form !== "alias") source.hoist(local, value as ts.Node as ts.Declaration);
}

/** Whether it exports another module's value with properties of its own, which no namespace could declare. */
export function extendsLoaded(source: Source): boolean {
  const exports = exportsOf(source);
  const declarations = exports.form === "repeated" ? source.topLevel(exports.name)?.declarations : undefined;
  return !!declarations?.some(loadBehind) && exportedProperties(source).length > 0;
}

/** Whether the file ends by asserting the type of `module.exports`. */
export function isStated(source: Source): boolean {
  const exports = exportsOf(source);
  return exports.form === "stated" ? !exports.name : "restated" in exports && exports.restated === true;
}

function nameForValue({ source, declared }: Draft, value: ts.Expression): string | undefined {
  if (isDeclarable(value)) return [value.name.text].find((name) => isFresh(source, name));
  const called = camelCase(path.posix.basename(source.path).replace(/\.\w+$/, ""));
  // Types can be exported only under a name. A file that has none does not use it.
  const isNameable = required(value) === undefined && !ts.isClassExpression(inner(value));
  const isWanted = declared.byName || !(staysAssigned(source, value) && hasThis(value));
  const names =
    isNameable && isWanted
      ? [called, `${called}Module`, "api"].filter(
          (name) => !/^index(Module)?$/.test(name) || (name !== "index" && !declared.entry),
        )
      : [];
  return [declared.exportName ?? [], names].flat().find((name) => isFresh(source, name));
}

function isDeclarable(value: ts.Node): value is (ts.FunctionExpression | ts.ClassExpression) & { name: ts.Identifier } {
  return (ts.isFunctionExpression(value) || ts.isClassExpression(value)) && value.name !== undefined;
}

/** A declaration would give it a `name`, which it does not get from an assignment to a property. */
export function isAnonymous(expression: ts.Expression): boolean {
  const value = inner(expression);
  return (isFunctionValue(value) || ts.isClassExpression(value)) && !isDeclarable(value);
}

/** Whether a hoisted value has to follow `module.exports =` still: to have no name, or to show Node its keys. */
export function staysAssigned(source: Source, value: ts.Expression): boolean {
  return isAnonymous(value) || (value.getText().startsWith("{") && lexed(source).exports.length > 0);
}

/** Behind `module.exports`, which is `any`, the compiler would take `this` for `any` too. */
function hasThis(value: ts.Node): boolean {
  let found = false;
  walk(
    value,
    (node) =>
      void (found ||=
        isThis(node) && !ts.findAncestor(node, (above) => (above === value ? "quit" : ts.isClassLike(above)))),
  );
  return found;
}

function namedExports(source: Source): NamedExport[] | undefined {
  const accesses = exportsUses(source).map((use) => use.parent);
  if (!accesses.every(ts.isPropertyAccessExpression) || exportsUses(source).some((use) => use.parent.pos !== use.pos))
    return undefined;
  if (source.topLevel("module") || source.topLevel("exports")) return undefined;
  const found: NamedExport[] = [];
  for (const { name, assignment } of exportedProperties(source)) {
    const { parent: statement, right: value } = assignment;
    const isPlain = ts.isExpressionStatement(statement) && statement.parent === source.tree;
    if (!isPlain || operatorOf(assignment) !== "=" || /^(default|__esModule)$/.test(name)) return undefined;
    if (/\/[/*]/.test(source.text.slice(statement.getStart(), value.getStart()))) return undefined;
    const reads = accesses.filter((access) => access.name.text === name && access !== assignment.left);
    const isReadable = (read: ts.PropertyAccessExpression): boolean =>
      !isTarget(read) &&
      !ts.isDeleteExpression(read.parent) &&
      !source.lookup("exports", read) &&
      (read.pos >= statement.end || enclosingCallable(read) !== undefined);
    if (!reads.every(isReadable) || isAssignment(value)) return undefined;
    const variable = source.variable(value);
    const isFree = (local: string): boolean => isFresh(source, local) && !found.some((one) => one.local === local);
    const isSet = (declaration: ts.Node): boolean =>
      declaration.pos < statement.pos || ts.isFunctionDeclaration(declaration);
    if (variable && !isReassigned(variable) && isSet(variable.declarations[0]))
      found.push({ name, statement, value, form: "alias", local: variable.name, reads });
    else if (isDeclarable(value) && isFree(value.name.text))
      found.push({ name, statement, value, form: "declaration", local: value.name.text, reads });
    else if (isFree(name) && !(isFunctionValue(value) && thisUses(value).length))
      found.push({ name, statement, value, form: "constant", local: name, reads });
    else return undefined;
  }
  return accesses.length === found.flatMap(({ reads }) => [0, ...reads]).length ? found : undefined;
}

/** Whether `exports.name = require("y")` gets an import for its constant, and so needs no cast. */
export function isImportedExport(draft: Draft, value: ts.Node): boolean {
  const isTyped =
    required(value) !== undefined && draft.declared.imports[keyOf(value)] === "cast" && !draft.cast(value);
  return isTyped && exportsOf(draft.source).form === "named" && hoistedName(draft.source, value) !== undefined;
}

/** The name under which the migrated file declares a value that the original only exports. */
export function hoistedName(source: Source, value: ts.Node): string | undefined {
  const exports = exportsOf(source);
  if (exports.form === "replaced") return exports.hoisted && exports.value === value ? exports.name : undefined;
  if (exports.form === "repeated") return exports.value === value ? exports.name : undefined;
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
  let chain = outer(assignment);
  while (isAssignment(chain.parent) && chain.parent.right === chain) chain = outer(chain.parent);
  const statement = ts.isVariableDeclaration(chain.parent) ? chain.parent.parent.parent : chain.parent;
  if (assignments.length > 1 || statement.parent !== source.tree) return { form: "stated", assignments };

  const named = ts.isVariableDeclaration(chain.parent) ? chain.parent.name : assigned(assignment);
  const variable = source.variable(named);
  const name = variable && !isReassigned(variable) ? variable.name : undefined;
  const later = source.tree.statements.filter((line) => line.pos >= statement.end);
  const isLast = later.every((line) => ts.isFunctionDeclaration(line) || ts.isEmptyStatement(line));
  if (
    ts.isExpressionStatement(statement) &&
    chain === assignment &&
    isLast &&
    !(name && isAssignment(assignment.right))
  )
    return { form: "replaced", statement, value: assignment.right, name };
  if (name) return { form: "repeated", name };
  // Only a declaration makes it a type, and has statics that a declaration file can name.
  const { right: value } = assignment;
  const isOwnStatement = ts.isExpressionStatement(statement) && chain === assignment;
  if (
    isOwnStatement &&
    ts.isClassExpression(value) &&
    value.name &&
    (isFresh(source, value.name.text) || source.topLevel(value.name.text)?.declarations[0] === value)
  )
    return { form: "repeated", name: value.name.text, value };
  const links = [inner(chain), inner(assignment.right)].filter(isAssignment);
  const isShared = links.some(({ left }) => dotted(left) === "exports") && ts.isExpressionStatement(statement);
  const isOnce = uses.filter(isTarget).length === 2 && uses.every((use) => use.pos >= statement.pos);
  return isShared && isOnce
    ? { form: "properties", name: "exports", value: assigned(assignment) }
    : { form: "stated", assignments };
}

/** The pairs in `module.exports = { a, b: c }`, if a namespace could list the same. */
export function exportList(source: Source): { local: string; exported: string }[] | undefined {
  const exports = exportsOf(source);
  if (exports.form !== "replaced" || exports.hoisted || exportsUses(source).length > 1) return undefined;
  // The namespace is called `module.exports`, and so hides the rest of `module`.
  if (source.free.get("module")?.length !== 1) return undefined;
  if (!ts.isObjectLiteralExpression(exports.value)) return undefined;
  const pairs = exports.value.properties.flatMap((property) => {
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : undefined;
    const variable = value && source.variable(value);
    if (!variable || isReassigned(variable) || !property.name || !ts.isIdentifier(property.name)) return [];
    return property.name.text === "default" ? [] : [{ local: variable.name, exported: property.name.text }];
  });
  return pairs.length && pairs.length === exports.value.properties.length ? pairs : undefined;
}

/** The name under which a file that lists its exports passes them to `export =`. */
export function aliasName({ source, declared }: Draft): string | undefined {
  // The project's own declarations give the object a type, which a list would lose.
  if (!exportList(source) || (declared.exportName && !declared.byName)) return undefined;
  return ["api", "moduleApi"].find((name) => isFresh(source, name));
}

export function mayListExports(draft: Draft): boolean {
  return aliasName(draft) !== undefined;
}

/** What a namespace lists for the file, if its exports have such a form. */
export function listedExports(draft: Draft): { local: string; exported: string }[] | undefined {
  const exports = exportsOf(draft.source);
  if (exports.form === "named") return exports.exports.map(({ local, name }) => ({ local, exported: name }));
  return mayListExports(draft) ? exportList(draft.source) : undefined;
}

/** Whether a copy of a top-level value would lose something: a class is a type too, and a symbol is unique. */
export function isNominal(source: Source, local: string): boolean {
  const [declaration] = source.topLevel(local)?.declarations ?? [];
  if (!declaration) return false;
  if (loadBehind(declaration)) return /^k?[A-Z]/.test(local);
  const value = ts.isVariableDeclaration(declaration) ? declaration.initializer : declaration;
  if (!value || ts.isClassLike(value)) return value !== undefined;
  if (ts.isFunctionDeclaration(value) || ts.isFunctionExpression(value)) return /^[A-Z]/.test(local);
  return isCallTo(value, "Symbol") || isCallTo(value, "Symbol.for");
}

/** The name that a namespace must merge with to export types beside `export =`. */
export function namespaceName(source: Source): string | undefined {
  if (isStated(source)) return withStatedName.has(source) ? STATED : undefined;
  const exports = exportsOf(source);
  const name = "name" in exports ? exports.name : undefined;
  return name && source.topLevel(name)?.declarations.some(loadBehind) ? undefined : name;
}

/** Whether that namespace may hold values too, as it may beside a function or a class. */
export function takesValues(source: Source): boolean {
  const [declaration] = source.topLevel(namespaceName(source) ?? "")?.declarations ?? [];
  return declaration !== undefined && declaredName(source, declaration) !== undefined;
}

export function canExportTypes(draft: Draft): boolean {
  const { form } = exportsOf(draft.source);
  return form === "es" || form === "named" || mayListExports(draft) || namespaceName(draft.source) !== undefined;
}

/** Each `main.Maker = Maker`, where `main` is the exported function. Its namespace lists the class, as value and type. */
export function attachedMakers(source: Source): Access[] {
  const main = takesValues(source) ? source.topLevel(namespaceName(source) ?? "") : undefined;
  const accesses = main?.declarations.some(ts.isFunctionDeclaration)
    ? main.references.map(({ parent }) => parent).filter(isAccess)
    : [];
  return accesses.filter((access) => {
    const [name = "", value] = [accessName(access), writeTo(access)?.right];
    const maker = value && ts.isIdentifier(value) && value.text === name ? source.constant(value) : undefined;
    return /^[A-Z]/.test(name) && name !== main?.name && maker !== undefined && declaredName(source, maker) === name;
  });
}

/** Each top-level `Owner.name = value` that is the only one to give a function or a class this member. */
export function assignedStatics(source: Source): { owner: string; name: string; assignment: Assignment }[] {
  return source.tree.statements.flatMap((statement) => {
    const assignment = ts.isExpressionStatement(statement) ? statement.expression : statement;
    if (!isAssignment(assignment) || !ts.isPropertyAccessExpression(assignment.left)) return [];
    const [variable, name] = [source.variable(assignment.left.expression), assignment.left.name.text];
    const owner = variable && source.constant(assignment.left.expression);
    if (!owner || name in Function.prototype || name === "prototype") return [];
    const isWrite = ({ parent }: ts.Node): boolean =>
      isAccess(parent) && accessName(parent) === name && isTarget(parent);
    const isDefined = ts.isClassLike(owner) && owner.members.some((member) => member.name?.getText() === name);
    return isDefined || variable.references.filter(isWrite).length > 1
      ? []
      : [{ owner: variable.name, name, assignment }];
  });
}
