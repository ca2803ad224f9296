// The no-hatches gate: ways to make the compiler look away.

import ts from "typescript";
import { checkAmbient } from "./ambient";
import type { Analysis, Compiled, Named } from "./analysis";
import { holdsAny, isAny, isAnyName, isAnyValue, isLooseFunction, resultOf } from "./any";
import { componentOf } from "./components";
import { looseProps } from "./macros";
import { checkEach } from "./passes";
import { isInstalled } from "./program";
import type { Report } from "./protocol";
import { isWritten, lineAt, quote, walk } from "./syntax";

const K = ts.SyntaxKind;

/** Where comments suppress errors. */
export function suppressions(file: ts.SourceFile): { line: number; reason: string }[] {
  const component = componentOf(file);
  const matches = [...file.text.matchAll(/@ts-(ignore|nocheck|expect-error)/gi)].filter(
    ({ index }) => component?.spellsAt(index) ?? true,
  );
  if (!matches.length) return [];
  const literals: ts.Node[] = [];
  walk(file, (node) => {
    if (ts.isLiteralExpression(node) || ts.isTemplateLiteralToken(node)) literals.push(node);
  });
  return matches
    .filter(({ index }) => !literals.some((it) => it.getStart() <= index && index < it.end))
    .map((match) => ({ line: lineAt(file, match.index), reason: `\`${match[0]}\` suppresses errors` }));
}

/** Whether one of the project's generic types makes `any` of arguments that hold none. No line then spells it. */
function launders(checker: ts.TypeChecker, node: ts.Node, type: ts.Type): boolean {
  const name = ts.isTypeReferenceNode(node) ? node.typeName : ts.isExpressionWithTypeArguments(node) && node.expression;
  const given = (node as ts.NodeWithTypeArguments).typeArguments;
  const found = name && given ? checker.getSymbolAtLocation(name) : undefined;
  const symbol = found && found.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(found) : found;
  const declaration = symbol?.declarations?.[0];
  if (!symbol || !declaration || isInstalled(declaration.getSourceFile().fileName)) return false;
  const isLoose = (it: ts.Type) => holdsAny(checker, it);
  if (given?.some((it) => isLoose(checker.getTypeFromTypeNode(it)))) return false;
  return isLoose(type) && !isLoose(checker.getDeclaredTypeOfSymbol(symbol));
}

export function typeHatch({ checker, program }: Compiled, node: ts.Node): string | undefined {
  if (node.kind === K.AnyKeyword) return "the `any` keyword";
  const extended = ts.isExpressionWithTypeArguments(node) && ts.isPartOfTypeNode(node);
  const named = ts.isTypeReferenceNode(node) && !ts.isConstTypeReference(node);
  const computed =
    ts.isIndexedAccessTypeNode(node) ||
    ts.isTypeQueryNode(node) ||
    ts.isImportTypeNode(node) ||
    ts.isConditionalTypeNode(node);
  if (!named && !extended && !computed) return undefined;
  const type = checker.getTypeAtLocation(node);
  if (isAny(type)) return `the type ${quote(node)} is \`any\``;
  if (launders(checker, node, type)) return `the type ${quote(node)} works out to one with \`any\` in it`;
  return isLooseFunction(program, type) ? "the `Function` type takes any call and returns `any`" : undefined;
}

function isUntypedRequire({ checker }: Compiled, { after }: Named, node: ts.Node): boolean {
  if (!after.isRequire(node) || !isAnyValue(checker, node)) return false;
  let use: ts.Node = node;
  while (ts.isParenthesizedExpression(use.parent)) use = use.parent;
  if (ts.isExpressionStatement(use.parent) || ts.isAssertionExpression(use.parent)) return false;
  if (ts.isVariableDeclaration(use.parent)) return !use.parent.type;
  const expected = ts.isSatisfiesExpression(use.parent) ? undefined : checker.getContextualType(node);
  return !expected || isAny(expected);
}

function isAnyImport(analysis: Analysis, name: ts.Identifier): boolean {
  const { checker } = analysis;
  const symbol = analysis.resolve(name);
  if (!symbol || checker.isUnknownSymbol(symbol)) return true;
  return !!(symbol.flags & ts.SymbolFlags.Value) && isAny(checker.getTypeOfSymbol(symbol));
}

/** An installed package's `any` has no place for a type in an ES import. As with `require`, a counted cast gives it one. */
function isCastAtEachUse(analysis: Analysis, name: ts.Identifier): boolean {
  const declaration = analysis.resolve(name)?.valueDeclaration;
  if (!ts.isImportSpecifier(name.parent) || !declaration || !analysis.isInstalled(declaration)) return false;
  let isCast = true;
  walk(name.getSourceFile(), (node) => {
    if (!ts.isIdentifier(node) || node.text !== name.text || node.parent === name.parent) return;
    const { parent } = node;
    const isKey = (ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent)) && parent.name === node;
    isCast &&= isKey || ts.isAssertionExpression(parent);
  });
  return isCast;
}

function importHatch(analysis: Analysis, node: ts.Node): string | undefined {
  const imports =
    ts.isImportClause(node) ||
    ts.isImportSpecifier(node) ||
    ts.isNamespaceImport(node) ||
    ts.isImportEqualsDeclaration(node);
  return imports && node.name && isAnyImport(analysis, node.name) && !isCastAtEachUse(analysis, node.name)
    ? `the import ${quote(node.name)} is typed \`any\``
    : undefined;
}

export function valueHatch(analysis: Compiled, pair: Named, node: ts.Node): string | undefined {
  const { checker } = analysis;
  if (isUntypedRequire(analysis, pair, node)) return `${quote(node)} is untyped`;
  // An annotation that is `any` has been reported as a type.
  if ("type" in node && node.type) return undefined;
  if (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node)) {
    const { name } = node;
    const loose = ts.isIdentifier(name) && isAnyName(checker, pair.after, name);
    return loose ? `the ${ts.isParameter(node) ? "parameter" : "variable"} ${quote(name)} is typed \`any\`` : undefined;
  }
  const inObject = ts.isPropertyAssignment(node) && !checker.getContextualType(node.parent) && !isWritten(node.parent);
  // The compiler writes `#private` into declarations as a mark. Nothing can read it.
  if (pair.after.file.isDeclarationFile && ts.isPropertyDeclaration(node) && ts.isPrivateIdentifier(node.name))
    return undefined;
  if (inObject || ts.isPropertyDeclaration(node) || ts.isPropertySignature(node)) {
    const value = ts.isPropertyAssignment(node) ? node.initializer : node;
    return isAnyValue(checker, value) ? `the property ${quote(node.name)} is typed \`any\`` : undefined;
  }
  if (ts.isFunctionLike(node) && !ts.isConstructorDeclaration(node) && !ts.isSetAccessor(node)) {
    const result = resultOf(checker, node);
    return result && isAny(result) ? `${node.name ? quote(node.name) : "this function"} returns \`any\`` : undefined;
  }
  // A name is reported where it is declared, and the checker has no type for a literal in this place.
  if (!ts.isExportAssignment(node) || ts.isToken(node.expression)) return undefined;
  return isAnyValue(checker, node.expression) ? "the exported value is typed `any`" : undefined;
}

export function hatches(analysis: Analysis): Report {
  return checkEach(analysis, "no hatches", (pair) => {
    const report: Report = { findings: [], notes: [] };
    const { file } = pair;
    for (const found of suppressions(file)) report.findings.push({ file: pair.judged.target, ...found });
    for (const found of componentOf(file)?.suppressions() ?? [])
      report.findings.push({ file: pair.judged.target, ...found });
    walk(file, (node) => {
      const reason = typeHatch(analysis, node) ?? importHatch(analysis, node) ?? valueHatch(analysis, pair, node);
      if (reason) report.findings.push(analysis.finding(node, reason));
      for (const prop of componentOf(file) ? looseProps(node) : [])
        report.findings.push(
          analysis.finding(prop, `the prop ${quote(prop)} is typed with \`any\`; give it a PropType`),
        );
      checkAmbient(analysis, pair, node, report);
    });
    pair.release();
    return report;
  });
}
