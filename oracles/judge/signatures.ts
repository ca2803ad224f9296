// Tells when a file needs no new check: its text is the same, and so is all that it can see of other files.
// What it can see is their declarations. So a source that replaces its stand-in changes nothing, if they declare the same.

import { createHash } from "node:crypto";
import ts from "typescript";
import { Globals } from "./globals";
import { digestGraph } from "./graph";
import { emitDeclarations, importsOf, isInstalled, resolveImport } from "./program";
import { isTypeScript, walk } from "./syntax";

/** What a file shows to those that import it. */
interface Signature {
  digest: string;
  specifiers: ts.StringLiteralLike[];
  /** For a source: the surroundings in which it was emitted. */
  within?: string;
}

const signatures = new WeakMap<ts.SourceFile, Signature>();

function digest(...parts: string[]): string {
  return createHash("sha256").update(parts.join("\0")).digest("base64");
}

function isSource(file: ts.SourceFile): boolean {
  return isTypeScript(file) && !file.isDeclarationFile && !isInstalled(file.fileName);
}

/** A source and its stand-in have one name. */
function moduleOf(name: string): string {
  return name.replace(/(\.d)?\.([cm]?)tsx?$/, ".$2ts");
}

/** The text without leading comments, and with unions sorted: the compiler writes them in the order that it met them. */
function essence(node: ts.Node, file: ts.SourceFile): string {
  if (ts.isUnionTypeNode(node)) {
    const members = node.types.map((it) => essence(it, file));
    return members.sort().join(" | ");
  }
  let [result, at] = ["", node.getStart(file)];
  ts.forEachChild(node, (child) => {
    result += `${file.text.slice(at, child.pos)} ${essence(child, file)}`;
    at = child.end;
  });
  return result + file.text.slice(at, node.end);
}

function emitSignature(program: ts.Program, file: ts.SourceFile): Signature {
  const { text } = emitDeclarations(program, file);
  const how = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const tree = ts.createSourceFile("emitted.d.ts", text, how);
  const specifiers: ts.StringLiteralLike[] = [];
  walk(tree, (node) => {
    let name: ts.Node | undefined;
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) name = node.moduleSpecifier;
    else if (ts.isExternalModuleReference(node)) name = node.expression;
    else if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) name = node.argument.literal;
    if (name && ts.isStringLiteralLike(name)) specifiers.push(name);
  });
  return { digest: digest(essence(tree, tree)), specifiers };
}

function readSignature(program: ts.Program, file: ts.SourceFile): Signature {
  const mayStandIn = file.isDeclarationFile && !isInstalled(file.fileName);
  return { digest: digest(mayStandIn ? essence(file, file) : file.text), specifiers: importsOf(program, file) };
}

/** Whether an import can mean one thing for a source and another for its stand-in, as a default import does. */
function mindsTheKind({ parent }: ts.StringLiteralLike): boolean {
  if (ts.isLiteralTypeNode(parent) || ts.isExternalModuleReference(parent)) return false;
  if (!ts.isImportDeclaration(parent)) return true;
  const { name, namedBindings: names } = parent.importClause ?? {};
  if (name || (names && ts.isNamespaceImport(names))) return true;
  return !!names?.elements.some((it) => it.propertyName?.text === "default");
}

/**
 * For each source, a digest of all that it can see of the program.
 *
 * Emitting asks for types in an order of its own, which can make a circularity where checking finds none. So `prepare`
 * is told of the sources that are about to be emitted, and can have them checked first.
 */
export function surroundings(
  program: ts.Program,
  prepare: (sources: ts.SourceFile[]) => void,
): Map<ts.SourceFile, string> {
  const files = program.getSourceFiles();
  const sources = files.filter(isSource);
  for (const file of files) {
    if (!isSource(file) && !signatures.has(file)) signatures.set(file, readSignature(program, file));
  }

  // A source's inferred types follow its surroundings, and are in turn the surroundings of others.
  const globals = new Globals(program);
  const emitted = new Map<ts.SourceFile, Signature>();
  let stale = sources.filter((file) => !signatures.has(file));
  for (;;) {
    prepare(stale);
    for (const file of stale) {
      const signature = emitSignature(program, file);
      emitted.set(file, signature);
      signatures.set(file, signature);
    }
    const found = digestSurroundings(program, globals, sources);
    stale = sources.filter((file) => !emitted.has(file) && signatures.get(file)?.within !== found.get(file));
    if (stale.length) continue;
    for (const [file, signature] of emitted) signature.within = found.get(file);
    return found;
  }
}

function digestSurroundings(program: ts.Program, globals: Globals, sources: ts.SourceFile[]) {
  const imported = (file: ts.SourceFile, specifier: ts.StringLiteralLike) => {
    const resolved = program.getSourceFile(resolveImport(program, file, specifier) ?? "");
    return [...(resolved ? [resolved] : []), ...globals.declaring(specifier.text)];
  };
  const whole = digestGraph(
    program.getSourceFiles(),
    (file) => signatures.get(file)?.specifiers.flatMap((it) => imported(file, it)) ?? [],
    (file) => `${moduleOf(file.fileName)} ${file.impliedNodeFormat} ${signatures.get(file)?.digest}`,
    digest,
  );
  const everywhere = digest(...globals.everywhere.map((file) => whole.get(file) ?? "").sort());
  const seenBy = (file: ts.SourceFile) =>
    importsOf(program, file).map((specifier) => {
      const name = resolveImport(program, file, specifier) ?? "";
      const seen = imported(file, specifier).map((other) => whole.get(other));
      return `${mindsTheKind(specifier) ? name : moduleOf(name)} ${seen.join(" ")}`;
    });
  return new Map(sources.map((file) => [file, digest(everywhere, ...seenBy(file))]));
}
