// Whether the checker takes a value for `any`.

import ts from "typescript";
import type { Names } from "./names";
import { isInstalled } from "./program";
import { inner, isAssignment, isWritten, outer } from "./syntax";

export function isAny(type: ts.Type): boolean {
  return !!(type.flags & ts.TypeFlags.Any);
}

/** Whether a type is `any`, or has it for an element, a member of the project's own, or a result. */
export function holdsAny(checker: ts.TypeChecker, type: ts.Type, depth = 3): boolean {
  if (isAny(type) || !depth) return isAny(type);
  const holds = (part: ts.Type) => holdsAny(checker, part, depth - 1);
  if (type.isUnionOrIntersection()) return type.types.some(holds);
  if (!(type.flags & ts.TypeFlags.Object)) return false;
  const isOwn = (node: ts.Node | undefined) => !node || !isInstalled(node.getSourceFile().fileName);
  const { objectFlags } = type as ts.ObjectType;
  if (objectFlags & ts.ObjectFlags.Reference && checker.getTypeArguments(type as ts.TypeReference).some(holds))
    return true;
  if (!(objectFlags & ts.ObjectFlags.Mapped) && !isOwn(type.getSymbol()?.declarations?.[0])) return false;
  const members = type.getProperties().filter((it) => isOwn(it.declarations?.[0]));
  return [
    ...checker.getIndexInfosOfType(type).map((it) => it.type),
    ...members.map((it) => checker.getTypeOfSymbol(it)),
    ...type.getCallSignatures().map((it) => it.getReturnType()),
  ].some(holds);
}

/** `let x;` has no type of its own: each read gets that of the last assignment. */
function isEvolving(node: ts.Node): boolean {
  if (!ts.isVariableDeclaration(node) || node.type || !ts.isVariableDeclarationList(node.parent)) return false;
  const holder = node.parent.parent;
  if (ts.isForInStatement(holder) || ts.isForOfStatement(holder)) return false;
  const value = node.initializer && inner(node.initializer);
  return !value || value.kind === ts.SyntaxKind.NullKeyword || (ts.isIdentifier(value) && value.text === "undefined");
}

function isRead(name: ts.Node): boolean {
  const { parent } = outer(name);
  const steps = ts.isBinaryExpression(parent) ? !isAssignment(parent) : "operand" in parent;
  return steps || !isWritten(name);
}

/** Whether an identifier is typed `any`. Declaring or assigning an evolving variable is, only if some read of it is. */
export function isAnyName(checker: ts.TypeChecker, names: Names, name: ts.Identifier): boolean {
  if (!isAny(checker.getTypeAtLocation(name))) return false;
  const binding = names.bindingOf(name);
  if (!binding || !isEvolving(binding.declarations[0])) return true;
  const reads = binding.references.filter(isRead);
  if (!binding.references.includes(name) && !binding.declarations.includes(name.parent)) return true;
  return reads.includes(name) || reads.some((read) => isAny(checker.getTypeAtLocation(read)));
}

export function isAnyValue(checker: ts.TypeChecker, node: ts.Node): boolean {
  return isAny(checker.getTypeAtLocation(node));
}

/** What a call gives, once awaited if the function is async. */
export function resultOf(checker: ts.TypeChecker, node: ts.SignatureDeclaration): ts.Type | undefined {
  const type = checker.getSignatureFromDeclaration(node)?.getReturnType();
  return type && ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Async ? checker.getAwaitedType(type) : type;
}

/** Whether a type is the global `Function`, or a kin of it that also takes any call. */
export function isLooseFunction(program: ts.Program, type: ts.Type): boolean {
  const symbol = type.getSymbol();
  if (!symbol || !/^(Callable|Newable)?Function$/.test(symbol.name)) return false;
  return !!symbol.declarations?.some((it) => program.isSourceFileDefaultLibrary(it.getSourceFile()));
}
