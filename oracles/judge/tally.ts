// The gates' hatches and casts, as far as a file shows them with nothing installed.
// A place counts only if no other declaration bears on it, so code counts the same wherever it is moved.

import path from "node:path";
import ts from "typescript";
import { ambientHatch } from "./ambient";
import type { Compiled } from "./analysis";
import { annotated, claims } from "./casts";
import { suppressions, typeHatch, valueHatch } from "./hatches";
import { Names } from "./names";
import type { Tally, Text } from "./protocol";
import { isFunction, isTypeScript, lineAt, lineOf, walk } from "./syntax";

const K = ts.SyntaxKind;
const OPTIONS: ts.CompilerOptions = { strict: true, lib: ["lib.esnext.d.ts"], types: [], noEmit: true };

function parse({ path: name, text }: Text, index: number): ts.SourceFile {
  return ts.createSourceFile(
    `/${index}/${path.posix.basename(name).replaceAll("\\", "_")}`,
    text,
    {
      languageVersion: ts.ScriptTarget.Latest,
      jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
      // As modules, the files see nothing of each other.
      setExternalModuleIndicator: (file) => Object.assign(file, { externalModuleIndicator: true }),
    },
    true,
  );
}

function compile(files: ts.SourceFile[]): Compiled {
  const own = new Map(files.map((file) => [file.fileName, file]));
  const host = ts.createCompilerHost(OPTIONS);
  const { getSourceFile } = host;
  const library = path.dirname(ts.getDefaultLibFilePath(OPTIONS));
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.getSourceFile = (name, how) =>
    own.get(name) ?? (path.dirname(name) === library ? getSourceFile(name, how) : undefined);
  host.resolveModuleNameLiterals = (names) => names.map(() => ({ resolvedModule: undefined }));
  host.resolveTypeReferenceDirectiveReferences = (names) =>
    names.map(() => ({ resolvedTypeReferenceDirective: undefined }));
  for (const file of files) file.libReferenceDirectives = [];
  const program = ts.createProgram([...own.keys()], OPTIONS, host);
  return { program, checker: program.getTypeChecker() };
}

/** Whether every name in a node is the language's own. */
function isStandard({ checker, program }: Compiled, root: ts.Node): boolean {
  const isForeign = (node: ts.Node): boolean | undefined => {
    if (node.kind === K.ThisKeyword || node.kind === K.ThisType || ts.isImportTypeNode(node)) return true;
    if (!ts.isIdentifier(node)) return ts.forEachChild(node, isForeign);
    const declarations = checker.getSymbolAtLocation(node)?.declarations;
    return !declarations?.some((it) => program.isSourceFileDefaultLibrary(it.getSourceFile()));
  };
  return !isForeign(root);
}

/** Whether a value comes from `require`, or from a function such as `JSON.parse` that always gives `any`. */
function givesAny(compiled: Compiled, names: Names, node: ts.Node | undefined): boolean {
  if (!node) return false;
  if (names.isRequire(node)) return true;
  const passesOn =
    ts.isParenthesizedExpression(node) ||
    ts.isAwaitExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isPropertyAccessExpression(node) ||
    ts.isElementAccessExpression(node);
  if (passesOn) return givesAny(compiled, names, node.expression);
  if (!ts.isCallExpression(node)) return false;
  const callee = node.expression;
  const owner = ts.isPropertyAccessExpression(callee) ? callee.expression : callee;
  if (!ts.isIdentifier(owner) || !isStandard(compiled, callee)) return givesAny(compiled, names, callee);
  const signatures = compiled.checker.getTypeAtLocation(callee).getCallSignatures();
  return signatures.length > 0 && signatures.every((it) => it.getDeclaration().type?.kind === K.AnyKeyword);
}

/** Whether nothing around an expression can say what type it should have. */
function standsAlone(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isParenthesizedExpression(parent)) return standsAlone(parent);
  if (ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent)) return !parent.type;
  return ts.isExportAssignment(parent);
}

function isUsedAtOnce(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isParenthesizedExpression(parent)) return isUsedAtOnce(parent);
  const uses =
    ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent) || ts.isCallOrNewExpression(parent);
  return uses && parent.expression === node;
}

/** Whether it is plain from the node alone that it is `any`. Any other could be so only for want of a library's types. */
function isEvident(compiled: Compiled, names: Names, node: ts.Node): boolean {
  if (names.isRequire(node)) return standsAlone(node) || isUsedAtOnce(node);
  if (ts.isParameter(node) && !node.initializer) {
    const owner = node.parent;
    if (ts.isFunctionExpression(owner) || ts.isArrowFunction(owner)) return standsAlone(owner);
    return !ts.isSetAccessor(owner) && !ts.isObjectLiteralExpression(owner.parent);
  }
  const declares = ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node);
  if (declares) return givesAny(compiled, names, node.initializer);
  if (ts.isBindingElement(node)) {
    const root = ts.walkUpBindingElementsAndPatterns(node);
    return ts.isVariableDeclaration(root) && !root.type && givesAny(compiled, names, root.initializer);
  }
  if (!isFunction(node) || !(ts.isFunctionDeclaration(node) || ts.isClassLike(node.parent) || standsAlone(node)))
    return false;
  if (!ts.isBlock(node.body)) return givesAny(compiled, names, node.body);
  return node.body.statements.some((it) => ts.isReturnStatement(it) && givesAny(compiled, names, it.expression));
}

function countTypeScript(compiled: Compiled, file: ts.SourceFile): Tally {
  const named = { after: new Names(file) };
  const hatches = suppressions(file);
  walk(file, (node) => {
    const reason =
      ambientHatch(node) ??
      (ts.isPartOfTypeNode(node) && isStandard(compiled, node) ? typeHatch(compiled, node) : undefined) ??
      (isEvident(compiled, named.after, node) ? valueHatch(compiled, named, node) : undefined);
    if (reason) hatches.push({ line: lineOf(node), reason });
  });
  const trustsAny = (node: ts.Node) => {
    const { value, type } = annotated(node);
    const promises = type && ![K.AnyKeyword, K.UnknownKeyword, K.VoidKeyword].includes(type.kind);
    return !!promises && givesAny(compiled, named.after, value);
  };
  const beyond = { documented: 0, declared: () => new Map<string, number>(), trustsAny };
  const casts = claims(compiled, named, beyond).filter(({ kind }) => kind === "forced" || !file.isDeclarationFile);
  return { lines: [], hatches, casts };
}

function countJavaScript(file: ts.SourceFile): Tally {
  const lines = new Set<number>();
  const visit = (node: ts.Node) => {
    if (!ts.isToken(node)) return node.getChildren(file).forEach(visit);
    // A template or JSX text may span lines.
    const first = lineAt(file, node.getStart(file));
    for (const [offset, part] of node.getText(file).split("\n").entries()) if (part.trim()) lines.add(first + offset);
  };
  visit(file);
  return { lines: [...lines], hatches: suppressions(file), casts: [] };
}

export function tally(texts: Text[]): Tally[] {
  const files = texts.map(parse);
  let compiled: Compiled | undefined;
  return files.map((file) =>
    isTypeScript(file) ? countTypeScript((compiled ??= compile(files.filter(isTypeScript))), file) : countJavaScript(file),
  );
}
