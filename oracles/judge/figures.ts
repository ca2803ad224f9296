// Counts that say how much the types tell a reader.

import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { isAnyName, isLooseFunction } from "./any";
import { castsOf, declaredSignatures, forcedCasts, usesOf } from "./casts";
import { suppressions } from "./hatches";
import type { Question } from "./protocol";
import { isFunction, walk, walkCode } from "./syntax";

const F = ts.TypeFlags;

function isUsedOnce(type: ts.Type): boolean {
  const declaration = type.getSymbol()?.declarations?.find(ts.isTypeParameterDeclaration);
  if (!declaration || !ts.isFunctionLike(declaration.parent)) return false;
  if (declaration.constraint && declaration.constraint.kind !== ts.SyntaxKind.UnknownKeyword) return false;
  const { parameters, type: result, typeParameters = [] } = declaration.parent;
  return usesOf(declaration, [...parameters, result, ...typeParameters]) <= 1;
}

function isVague(analysis: Analysis, type: ts.Type, within: ts.Type[] = []): boolean {
  const { checker, program } = analysis;
  if (type.flags & (F.Any | F.Unknown | F.Never | F.NonPrimitive) || isLooseFunction(program, type)) return true;
  if (within.includes(type)) return false;
  const allVague = (parts: readonly ts.Type[]) => parts.every((it) => isVague(analysis, it, [...within, type]));
  if (type.isUnion()) {
    const present = type.types.filter(({ flags }) => !(flags & (F.Undefined | F.Null)));
    return present.length > 0 && allVague(present);
  }
  if (type.flags & F.TypeParameter) return isUsedOnce(type);
  if (!(type.flags & F.Object)) return false;
  if (checker.isArrayType(type)) return allVague(checker.getTypeArguments(type as ts.TypeReference));
  if (type.getSymbol()?.name === "Object") return true;
  const members = type.getProperties().length + type.getCallSignatures().length + type.getConstructSignatures().length;
  return !members && allVague(checker.getIndexInfosOfType(type).map((it) => it.type));
}

/** Whether an identifier in running code names a value, and not a label, a key to look up or an imported type. */
function isValueName(analysis: Analysis, name: ts.Identifier): boolean {
  const { parent } = name;
  if ("label" in parent || ("propertyName" in parent && parent.propertyName === name)) return false;
  if (ts.isMetaProperty(parent) || ts.isJsxClosingElement(parent) || ts.isImportAttribute(parent)) return false;
  if (ts.isJsxOpeningLikeElement(parent)) return !/^[a-z]/.test(name.text);
  const aliases =
    ts.isImportOrExportSpecifier(parent) || ts.isImportClause(parent) || ts.isImportEqualsDeclaration(parent);
  return !aliases || !!((analysis.resolve(name)?.flags ?? 0) & ts.SymbolFlags.Value);
}

export function figures(analysis: Analysis, question: Question): Record<string, number> {
  const { checker, pairs } = analysis;
  const counts = {
    any_keywords: 0,
    suppressions: 0,
    identifiers: 0,
    any_identifiers: 0,
    parameters: 0,
    vague_parameters: 0,
    assertions: 0,
    forced_casts: forcedCasts(analysis).length,
  };
  const countCode = ({ after }: Pair, node: ts.Node) => {
    if (ts.isIdentifier(node) && isValueName(analysis, node)) {
      counts.identifiers++;
      counts.any_identifiers += Number(isAnyName(checker, after, node));
    } else if (ts.isParameter(node) && isFunction(node.parent)) {
      counts.parameters++;
      counts.vague_parameters += Number(isVague(analysis, checker.getTypeAtLocation(node)));
    }
  };
  const declared = declaredSignatures(question.declarations ?? []);
  for (const pair of pairs) {
    const { file } = pair.after;
    counts.suppressions += suppressions(file).length;
    walk(file, ({ kind }) => (counts.any_keywords += Number(kind === ts.SyntaxKind.AnyKeyword)));
    if (file.isDeclarationFile) continue;
    const checked = question.checked?.[pair.judged.target];
    for (const cast of castsOf(analysis, pair, declared, checked)) counts.assertions += cast.assertions;
    walkCode(file, (node) => countCode(pair, node));
  }
  return counts;
}
