/** Chooses a TypeScript form for each CommonJS import and export, such that the emitted program is the original. */
import ts from "typescript";
import type { Draft, ImportForm } from "./draft";
import { isReassigned, type Source } from "./source";
import {
  accessName,
  assigned,
  boundNames,
  dotted,
  inner,
  isAccess,
  isAssignment,
  isCallTo,
  outer,
  required,
  writeTo,
  type Assignment,
} from "./syntax";

export type Exports =
  /** An ES module, or a script that exports nothing. */
  | { form: "es" | "none" }
  /** `module.exports = value` is the last thing that happens, so `export =`, which is emitted last, can replace it. */
  | { form: "replaced"; statement: ts.ExpressionStatement; value: ts.Expression; name?: string }
  /** The statement stays where it is, and `export = name` is added. */
  | { form: "repeated"; name: string }
  /** Only properties are set, on an `exports` that we declare. */
  | { form: "properties"; name: "exports" }
  /** Anything else: the code stays, and `export = module.exports as T` states its type. */
  | { form: "stated"; assignments: Assignment[] };

/** Modules whose functions nobody replaces at run time, so that a live binding equals a copy. */
const NEVER_PATCHED = /^(node:)?(assert|buffer|events|path|querystring|stream|string_decoder|url|util)(\/|$)/;

const known = new WeakMap<Source, Exports>();

export function exportsOf(source: Source): Exports {
  const exports = known.get(source) ?? findExports(source);
  known.set(source, exports);
  return exports;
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
  return name ? { form: "repeated", name } : { form: "stated", assignments };
}

/** The pairs in `module.exports = { a, b: c }`, if an ES export list could say the same. */
export function exportList(source: Source): { local: string; exported: string }[] | undefined {
  const exports = exportsOf(source);
  if (exports.form !== "replaced" || !ts.isObjectLiteralExpression(exports.value) || exportsUses(source).length > 1)
    return undefined;
  const pairs = exports.value.properties.flatMap((property) => {
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : undefined;
    const variable = value && source.variable(value);
    if (!variable || isReassigned(variable) || !property.name || !ts.isIdentifier(property.name)) return [];
    // An imported name would be exported through a getter, and could no longer be replaced.
    const imported = variable.declarations.some((node) => requireBehind(node));
    return imported || property.name.text === "default" ? [] : [{ local: variable.name, exported: property.name.text }];
  });
  return pairs.length && pairs.length === exports.value.properties.length ? pairs : undefined;
}

/** An ES export list adds `__esModule`, which changes what `import x from` gives a package's transpiled users. */
export function mayListExports({ source, declared }: Draft): boolean {
  return !declared.entry && !declared.inCycle && exportList(source) !== undefined;
}

/** The name that a namespace must merge with to export types beside `export =`. */
export function namespaceName(source: Source): string | undefined {
  const exports = exportsOf(source);
  const name = "name" in exports ? exports.name : undefined;
  return name && source.topLevel(name)?.declarations.some((node) => requireBehind(node)) ? undefined : name;
}

export function canExportTypes(draft: Draft): boolean {
  return draft.source.isEsModule || mayListExports(draft) || namespaceName(draft.source) !== undefined;
}

/** Whether the module exports something that is also a type, or a symbol, which only an export list preserves. */
export function exportsNominals(source: Source): boolean {
  return (exportList(source) ?? []).some(({ local }) => {
    const [declaration] = source.topLevel(local)?.declarations ?? [];
    const value =
      ts.isVariableDeclaration(declaration) && declaration.initializer ? inner(declaration.initializer) : declaration;
    return ts.isClassDeclaration(value) || isCallTo(value, "Symbol") || isCallTo(value, "Symbol.for");
  });
}

/** The `require` call that a declaration takes its value, or a part of it, straight from. */
export function requireBehind(declaration: ts.Node): ts.CallExpression | undefined {
  const owner = ts.isBindingElement(declaration) ? declaration.parent.parent : declaration;
  const value = ts.isVariableDeclaration(owner) ? owner.initializer : undefined;
  return value && required(value) !== undefined ? (value as ts.CallExpression) : undefined;
}

export function requireCalls(source: Source): { call: ts.CallExpression; specifier: string }[] {
  return (source.free.get("require") ?? []).flatMap(({ parent }) => {
    const specifier = required(parent);
    return specifier === undefined ? [] : [{ call: parent as ts.CallExpression, specifier }];
  });
}

export interface Imported {
  typed: boolean;
  /** The draft that the specifier resolves to. */
  draft?: Draft;
  /** Whether the compiler turns ES imports into `require` calls in this file. */
  compilesImports: boolean;
}

export function importForm(draft: Draft, call: ts.CallExpression, imported: Imported): ImportForm | undefined {
  const { source } = draft;
  const declaration = call.parent;
  if (ts.isExpressionStatement(declaration)) return undefined;
  if (!imported.typed) return "untyped";
  if (source.isEsModule || !ts.isVariableDeclaration(declaration)) return "cast";
  const list = declaration.parent as ts.VariableDeclarationList;
  if (list.declarations.length > 1 || !ts.isVariableStatement(list.parent) || list.parent.parent !== source.tree)
    return "cast";
  if (
    /\/[/*]/.test(
      source.text.slice(list.getStart(), declaration.name.getStart()) +
        source.text.slice(declaration.name.end, call.end).replace(call.arguments[0].getText(), ""),
    )
  )
    return "cast";

  const variables = boundNames(declaration.name).flatMap((name) => source.variable(name) ?? []);
  // The compiler drops an import that nothing uses, and the module's effects with it.
  if (variables.some(isReassigned) || variables.every((variable) => !variable.references.length)) return "cast";
  if (ts.isIdentifier(declaration.name)) return "whole";
  if (!ts.isObjectBindingPattern(declaration.name) || !imported.compilesImports || draft.declared.inCycle)
    return "cast";

  const keys = declaration.name.elements.map((element) => {
    const key = element.propertyName ?? element.name;
    return ts.isIdentifier(key) && ts.isIdentifier(element.name) && !element.initializer && !element.dotDotDotToken
      ? key.text
      : "default";
  });
  const settled = imported.draft
    ? isSettled(imported.draft.source)
    : NEVER_PATCHED.test(required(call) ?? "") || keys.every((key) => /^[A-Z]/.test(key));
  return settled && !keys.includes("default") && followsOnlyImports(list.parent) ? "named" : "cast";
}

/** Whether a module sets each of its exports once, while it loads. */
function isSettled(source: Source): boolean {
  const { form } = exportsOf(source);
  const properties = exportedProperties(source);
  if (form !== "properties") return form === "replaced" && exportsUses(source).length === 1;
  return properties.every(
    ({ name, assignment }, at) =>
      !ts.findAncestor(assignment, ts.isFunctionLike) && properties.findIndex((other) => other.name === name) === at,
  );
}

/** Other compilers hoist ES imports, which is harmless only when nothing else has run yet. */
function followsOnlyImports(statement: ts.Statement): boolean {
  return statement.getSourceFile().statements.every((line) => line.pos >= statement.pos || isImportLike(line));
}

export function isImportLike(statement: ts.Statement): boolean {
  const loads = (node: ts.Expression): boolean =>
    required(node) !== undefined ||
    ((isAccess(node) || ts.isCallExpression(node)) && dotted(node) === undefined && loads(node.expression));
  if (ts.isExpressionStatement(statement))
    return ts.isStringLiteral(statement.expression) || required(statement.expression) !== undefined;
  if (ts.isVariableStatement(statement))
    return statement.declarationList.declarations.every(({ initializer }) => initializer && loads(initializer));
  return ts.isImportDeclaration(statement);
}

/** Every specifier that a file loads, in any way. */
export function importsOf(source: Source): string[] {
  const specifiers = [...source.nodes.values()].flatMap((node) => {
    const isDynamic = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
    const literal =
      ts.isImportDeclaration(node) || ts.isExportDeclaration(node)
        ? node.moduleSpecifier
        : isDynamic
          ? node.arguments[0]
          : undefined;
    return literal && ts.isStringLiteralLike(literal) ? [literal.text] : [];
  });
  return [...new Set([...specifiers, ...requireCalls(source).map(({ specifier }) => specifier)])];
}

/** The class in `module.exports = class Name {}`, which other files can import as a type. */
export function exportedClass(source: Source): ts.ClassExpression | undefined {
  const exports = exportsOf(source);
  return exports.form === "replaced" && ts.isClassExpression(exports.value) && exports.value.name
    ? exports.value
    : undefined;
}
