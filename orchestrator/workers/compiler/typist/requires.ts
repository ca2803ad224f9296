/** Chooses a TypeScript form for each `require`, such that the emitted program is the original. */
import ts from "typescript";
import type { Draft, ImportForm } from "./draft";
import { exportedProperties, exportsOf, exportsUses } from "./modules";
import { Source, isReassigned } from "./source";
import { boundNames, dotted, enclosingCallable, isAccess, isTarget, requireBehind, required } from "./syntax";

/** Modules whose functions are commonly replaced at run time, after which a live binding differs from a copy. */
const OFTEN_PATCHED = /^(node:)?(fs|child_process|https?|http2|dns|os|crypto|timers|process|module|tty)(\/|$)/;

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
  /** Whether it loads the importer in turn, and so may be only half loaded. */
  leadsBack: boolean;
  /** Whether the compiler turns ES imports into `require` calls in this file. */
  compilesImports: boolean;
}

/** The declaration in `const name = require("y")`, or in `const name = require("y").member`. */
export function declarationOf(call: ts.CallExpression): ts.VariableDeclaration | undefined {
  const { parent } = ts.isPropertyAccessExpression(call.parent) ? call.parent : call;
  return ts.isVariableDeclaration(parent) ? parent : undefined;
}

export function importForm(draft: Draft, call: ts.CallExpression, imported: Imported): ImportForm | undefined {
  const { source } = draft;
  if (ts.isExpressionStatement(call.parent)) return undefined;
  if (!imported.typed) return "untyped";
  const declaration = declarationOf(call);
  if (source.isEsModule || !declaration) return "cast";
  const list = declaration.parent as ts.VariableDeclarationList;
  if (!ts.isVariableStatement(list.parent) || list.parent.parent !== source.tree) return "cast";
  // An import is a statement of its own, so a list can be split only if all of it loads modules.
  if (!list.declarations.every((one) => one === declaration || isWholeLoad(source, one))) return "cast";
  if (list.declarations.length > 1 && (!isWholeLoad(source, declaration) || hasComment(list.getText()))) return "cast";
  const frame =
    source.text.slice(list.getStart(), list.declarations.pos) +
    source.text.slice(declaration.pos, declaration.name.getStart()) +
    source.text.slice(declaration.name.end, declaration.end);
  if (hasComment(frame) || !isImportable(source, declaration)) return "cast";
  if (isWholeLoad(source, declaration)) return "whole";

  const keys = takenBy(declaration).map(({ member }) => member ?? "default");
  const settled = imported.draft?.declared.described
    ? true
    : imported.draft
      ? isSettled(imported.draft.source, keys) &&
        !(imported.leadsBack && exportsOf(imported.draft.source).form !== "replaced")
      : !OFTEN_PATCHED.test(required(call) ?? "") || keys.every((key) => /^[A-Z]/.test(key));
  return imported.compilesImports && settled && keys.length && !keys.includes("default") ? "named" : "cast";
}

/** Each name that a declaration takes from a module, with the member that it gets if that is a plain one. */
export function takenBy({ name, initializer }: ts.VariableDeclaration): { name: ts.BindingName; member?: string }[] {
  const picked = initializer && ts.isPropertyAccessExpression(initializer) ? initializer.name.text : undefined;
  if (picked !== undefined || !ts.isObjectBindingPattern(name))
    return [{ name, member: ts.isIdentifier(name) ? picked : undefined }];
  return name.elements.map((element) => {
    const key = element.propertyName ?? element.name;
    const isPlain = ts.isIdentifier(element.name) && !element.initializer && !element.dotDotDotToken;
    return { name: element.name, member: isPlain && ts.isIdentifier(key) ? key.text : undefined };
  });
}

function isWholeLoad(source: Source, declaration: ts.VariableDeclaration): boolean {
  return (
    ts.isIdentifier(declaration.name) && requireBehind(declaration) !== undefined && isImportable(source, declaration)
  );
}

/** The compiler drops an import that nothing uses, and the module's effects with it. Nor is an import hoisted. */
function isImportable(source: Source, declaration: ts.VariableDeclaration): boolean {
  const variables = boundNames(declaration.name).flatMap((name) => source.variable(name) ?? []);
  const uses = variables.flatMap((variable) => variable.references);
  const isEarly = (use: ts.Node): boolean => use.pos < declaration.pos && !enclosingCallable(use);
  return !variables.some(isReassigned) && uses.length > 0 && !uses.some(isEarly);
}

function hasComment(code: string): boolean {
  return /\/[/*]/.test(code.replace(/(['"`]).*?\1/g, ""));
}

/** Whether a module has these exports for good once it has loaded. */
function isSettled(source: Source, names: string[]): boolean {
  const writes = [
    ...exportsUses(source),
    ...exportedProperties(source)
      .filter(({ name }) => names.includes(name))
      .map(({ assignment }) => assignment.left),
  ];
  return exportsOf(source).form !== "stated" && !writes.some((node) => isTarget(node) && enclosingCallable(node));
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
