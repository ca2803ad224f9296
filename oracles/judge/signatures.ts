// Tells when a file needs no new check: its text is the same, and so is all that it can see of other files.
// What it can see is their declarations. So a source that replaces its stand-in changes nothing, if they declare the same.

import { createHash } from "node:crypto";
import ts from "typescript";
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

/** Whether a file can matter to one that does not import it. */
export function isGlobal(file: ts.SourceFile): boolean {
  if (file.fileName.endsWith(".json")) return false;
  const reachesOut = (it: ts.Statement) =>
    ts.isNamespaceExportDeclaration(it) ||
    (ts.isModuleDeclaration(it) && (ts.isStringLiteral(it.name) || !!(it.flags & ts.NodeFlags.GlobalAugmentation)));
  return !ts.isExternalModule(file) || file.statements.some(reachesOut);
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

function readSignature(file: ts.SourceFile): Signature {
  const mayStandIn = file.isDeclarationFile && !isInstalled(file.fileName);
  return { digest: digest(mayStandIn ? essence(file, file) : file.text), specifiers: [...importsOf(file)] };
}

/** Whether an import can mean one thing for a source and another for its stand-in, as a default import does. */
function mindsTheKind({ parent }: ts.StringLiteralLike): boolean {
  if (ts.isLiteralTypeNode(parent) || ts.isExternalModuleReference(parent)) return false;
  if (!ts.isImportDeclaration(parent)) return true;
  const { name, namedBindings: names } = parent.importClause ?? {};
  if (name || (names && ts.isNamespaceImport(names))) return true;
  return !!names?.elements.some((it) => it.propertyName?.text === "default");
}

/** For each source, a digest of all that it can see of the program. */
export function surroundings(program: ts.Program): Map<ts.SourceFile, string> {
  const files = program.getSourceFiles();
  const sources = files.filter(isSource);
  const emitted = new Set<ts.SourceFile>();
  const emit = (file: ts.SourceFile) => {
    emitted.add(file);
    signatures.set(file, emitSignature(program, file));
  };
  for (const file of files) {
    if (signatures.has(file)) continue;
    if (isSource(file)) emit(file);
    else signatures.set(file, readSignature(file));
  }

  // A source's inferred types follow its surroundings, and are in turn the surroundings of others.
  for (;;) {
    const found = digestSurroundings(program, sources);
    const stale = sources.filter((file) => !emitted.has(file) && signatures.get(file)?.within !== found.get(file));
    stale.forEach(emit);
    if (stale.length) continue;
    for (const file of emitted) Object.assign(signatures.get(file) ?? {}, { within: found.get(file) });
    return found;
  }
}

function digestSurroundings(program: ts.Program, sources: ts.SourceFile[]): Map<ts.SourceFile, string> {
  const files = program.getSourceFiles();
  const imported = (file: ts.SourceFile, specifier: ts.StringLiteralLike) =>
    program.getSourceFile(resolveImport(program, file, specifier) ?? "");
  const whole = digestGraph(
    files,
    (file) => signatures.get(file)?.specifiers.flatMap((it) => imported(file, it) ?? []) ?? [],
    (file) => `${moduleOf(file.fileName)} ${file.impliedNodeFormat} ${signatures.get(file)?.digest}`,
    digest,
  );
  const globals = files.filter(isGlobal).map((file) => whole.get(file) ?? "");
  const everywhere = digest(...globals.sort());
  const seenBy = (file: ts.SourceFile) =>
    importsOf(file).map((specifier) => {
      const other = imported(file, specifier);
      if (!other) return `unread ${resolveImport(program, file, specifier)}`;
      return `${whole.get(other)} ${mindsTheKind(specifier) ? other.fileName : ""}`;
    });
  return new Map(sources.map((file) => [file, digest(everywhere, ...seenBy(file))]));
}
