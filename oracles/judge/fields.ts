// A class field with no value is not only a type: it defines a property, and sets it to undefined.

import ts from "typescript";
import type { Analysis } from "./analysis";
import {
  findCode,
  hasModifier,
  isAssignment,
  isErased,
  isTypeScript,
  isWritten,
  keyOf,
  member,
  walkCode,
} from "./syntax";

function fieldsOf(owner: ts.ClassLikeDeclaration): ts.PropertyDeclaration[] {
  return owner.members.filter(ts.isPropertyDeclaration).filter((field) => !isErased(field));
}

function instanceKeys(fields: ts.PropertyDeclaration[]): (string | undefined)[] {
  return fields.filter((field) => !hasModifier(field, ts.SyntaxKind.StaticKeyword)).map(({ name }) => keyOf(name));
}

function ownKey(node: ts.Node): string | undefined {
  const access = member(node);
  return access?.owner.kind === ts.SyntaxKind.ThisKeyword ? access.key : undefined;
}

/**
 * The properties that a constructor always assigns before it reads them, in order.
 * An inherited one counts only until a method is called, which could read it.
 */
function assignedKeys(owner: ts.ClassLikeDeclaration, isInherited: (key: string) => boolean): string[] {
  const keys: string[] = [];
  const read = new Set<string>();
  let called = false;
  for (const statement of owner.members.find(ts.isConstructorDeclaration)?.body?.statements ?? []) {
    let returns = false;
    walkCode(statement, (node) => {
      const key = ownKey(node);
      if (key !== undefined && !(isWritten(node) && isAssignment(node.parent))) read.add(key);
      called ||= ts.isCallExpression(node) && ownKey(node.expression) !== undefined;
      returns ||= ts.isReturnStatement(node) && ts.findAncestor(node, ts.isFunctionLike)?.parent === owner;
    });
    if (returns) break;
    if (!ts.isExpressionStatement(statement) || !isAssignment(statement.expression)) continue;
    const key = ownKey(statement.expression.left);
    if (key !== undefined && !read.has(key) && !(called && isInherited(key))) keys.push(key);
  }
  return keys;
}

/** The fields added to a class, if its instances end up with the same properties in the same order. */
function harmless(analysis: Analysis, [before, after, typed]: ts.ClassLikeDeclaration[]): ts.Node[] {
  const base = typed.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
  const inherited = (key: string) => base && analysis.checker.getTypeAtLocation(base).getProperty(key);
  // A field would hide a setter from the assignment.
  const isPlain = (key: string) => !((inherited(key)?.flags ?? 0) & ts.SymbolFlags.Accessor);
  const assigned = assignedKeys(before, (key) => !!inherited(key)).filter(isPlain);
  const [old, now] = [instanceKeys(fieldsOf(before)), instanceKeys(fieldsOf(after))];
  const order = (keys: (string | undefined)[]) => [...new Set([...keys, ...assigned])].join();
  if (order(old) !== order(now)) return [];
  return fieldsOf(after).filter(
    (field) => !field.initializer && instanceKeys([field]).some((key) => !old.includes(key)),
  );
}

const classes = new WeakMap<ts.SourceFile, ts.ClassLikeDeclaration[]>();

function classesIn(file: ts.SourceFile): ts.ClassLikeDeclaration[] {
  const found = classes.get(file) ?? findCode(file, ts.isClassLike);
  classes.set(file, found);
  return found;
}

/** The fields that the compiler leaves out, as it does for older targets. */
export function unemittedFields({ program }: Analysis, file: ts.SourceFile): ts.Node[] {
  const { useDefineForClassFields, target = ts.ScriptTarget.Latest } = program.getCompilerOptions();
  if (!isTypeScript(file) || (useDefineForClassFields ?? target >= ts.ScriptTarget.ES2022)) return [];
  const fields = classesIn(file).flatMap(fieldsOf);
  return fields.filter((it) => !it.initializer && !ts.isPrivateIdentifier(it.name));
}

/** The fields of a migrated file, or of the file that was built from it, that make no difference at run time. */
export function idleFields(analysis: Analysis, before: ts.SourceFile, after: ts.SourceFile, migrated: ts.SourceFile) {
  const [originals, typed] = [before, migrated].map((file) => classesIn(file));
  const gainsFields = (it: ts.ClassLikeDeclaration, i: number) =>
    originals[i] && typed[i] && fieldsOf(it).some((field) => !field.initializer);
  const added = classesIn(after).flatMap((it, i) =>
    gainsFields(it, i) ? harmless(analysis, [originals[i], it, typed[i]]) : [],
  );
  return [...added, ...unemittedFields(analysis, after)];
}
