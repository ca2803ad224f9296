/** Chooses a TypeScript form for each `require`, such that the emitted program is the original. */
import ts from "typescript";
import type { Draft, ImportForm } from "./draft";
import { isNominal, listedExports } from "./modules";
import { hasEval, mayBeReadEarly } from "./onlookers";
import { Source, isReassigned } from "./source";
import { boundNames, dotted, enclosingCallable, isAccess, requireBehind, required } from "./syntax";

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
  /** The form that an earlier survey settled on. */
  earlier?: ImportForm;
  /** Whether tests may read and set the file's variables from outside, as rewire lets them. */
  isRewired: () => boolean;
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
  if (list.declarations.length > 1 && !isSeparable(list)) return "cast";
  const frame =
    source.text.slice(list.getStart(), list.declarations.pos) +
    source.text.slice(declaration.pos, declaration.name.getStart()) +
    source.text.slice(declaration.name.end, declaration.end);
  if (hasComment(frame) || !isImportable(draft, declaration)) return "cast";
  if (isWholeLoad(draft, declaration))
    return source.variable(declaration.name)?.references.length || !imported.isRewired() ? "whole" : "cast";

  const taken = takenBy(declaration);
  if (hasEval(source) || !taken.length || taken.some(({ member }) => member === undefined)) return "cast";
  // The compiler leaves out an alias that nothing uses, and with it the read.
  const isUsed = taken.every(({ name }) => source.variable(name)?.references.length);
  if (!isUsed || hasComment(declaration.name.getText())) return "named";
  if (imported.earlier === "named" || imported.earlier === "alias") return imported.earlier;
  return taken.some(({ member = "" }) => needsAlias(required(call) ?? "", member, imported.draft)) ? "alias" : "named";
}

/** A constant holds only the value: not a class's type, a symbol's identity, or what a function asserts. */
function needsAlias(specifier: string, member: string, module: Draft | undefined): boolean {
  if (!module) return /^(k?[A-Z][a-z]|URL)/.test(member) || /^(node:)?assert\b/.test(specifier);
  const local = listedExports(module)?.find(({ exported }) => exported === member)?.local;
  return local !== undefined && isNominal(module.source, local);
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

/** Whether a list can be split into statements, with no comment lost and no lines left at the wrong depth. */
export function isSeparable({ declarations }: ts.VariableDeclarationList): boolean {
  const { text } = declarations[0].getSourceFile();
  return declarations
    .slice(1)
    .every((one, at) => !hasComment(text.slice(declarations[at].end, one.getStart())) && !one.getText().includes("\n"));
}

function isWholeLoad(draft: Draft, declaration: ts.VariableDeclaration): boolean {
  return (
    ts.isIdentifier(declaration.name) && requireBehind(declaration) !== undefined && isImportable(draft, declaration)
  );
}

/** An import is a constant, and is not hoisted. */
function isImportable({ source, declared }: Draft, declaration: ts.VariableDeclaration): boolean {
  if (hasEval(source) && !(declaration.parent.flags & ts.NodeFlags.Const)) return false;
  const variables = boundNames(declaration.name).flatMap((name) => source.variable(name) ?? []);
  const uses = variables.flatMap((variable) => variable.references);
  const isEarly = (use: ts.Node): boolean => use.pos < declaration.pos && !enclosingCallable(use);
  if (variables.some((variable) => mayBeReadEarly(source, variable, declared.inCycle))) return false;
  // With no use in sight the name becomes a type only, but `eval` and JSX use names without spelling them.
  if (!uses.length && (hasEval(source) || hasJsx(source))) return false;
  return !variables.some(isReassigned) && !uses.some(isEarly);
}

export function hasJsx(source: Source): boolean {
  return [...source.nodes.values()].some((node) => ts.isJsxOpeningLikeElement(node) || ts.isJsxFragment(node));
}

function hasComment(code: string): boolean {
  return /\/[/*]/.test(code.replace(/(['"`]).*?\1/g, ""));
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

const loaded = new WeakMap<Source, string[]>();

/** Every specifier that a file loads, in any way. */
export function importsOf(source: Source): string[] {
  const specifiers = loaded.get(source) ?? findImports(source);
  loaded.set(source, specifiers);
  return [...specifiers];
}

function findImports(source: Source): string[] {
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
