// Declarations that reach a file by another way than a resolved import.

import ts from "typescript";
import { isInstalled } from "./program";

function augmentsGlobals(node: ts.Statement): boolean {
  return ts.isModuleDeclaration(node) && !!(node.flags & ts.NodeFlags.GlobalAugmentation);
}

/** The name in `declare module "name"`. */
function declaredName(node: ts.Statement): string | undefined {
  return ts.isModuleDeclaration(node) && ts.isStringLiteral(node.name) ? node.name.text : undefined;
}

/** Whether a file can matter to one that does not import it by its path. */
export function isGlobal(file: ts.SourceFile): boolean {
  if (file.fileName.endsWith(".json")) return false;
  const reachesOut = (it: ts.Statement) =>
    ts.isNamespaceExportDeclaration(it) || augmentsGlobals(it) || declaredName(it) !== undefined;
  return !ts.isExternalModule(file) || file.statements.some(reachesOut);
}

function matches(name: string, specifier: string): boolean {
  const [start, end] = name.split("*");
  return end === undefined ? name === specifier : specifier.startsWith(start) && specifier.endsWith(end);
}

export class Globals {
  /** The files that every file can see. */
  readonly everywhere: ts.SourceFile[] = [];
  /** Those that only declare modules of their own. A file sees one through a specifier that it matches. */
  private readonly named: [name: string, file: ts.SourceFile][] = [];
  private readonly matched = new Map<string, ts.SourceFile[]>();

  constructor(program: ts.Program) {
    const files = program.getSourceFiles().filter(isGlobal);
    const names = files.flatMap(({ statements }) => statements.flatMap((it) => declaredName(it) ?? []));
    const standsAlone = (node: ts.Statement) => {
      const name = declaredName(node);
      if (name === undefined || names.indexOf(name) !== names.lastIndexOf(name)) return false;
      const { body } = node as ts.ModuleDeclaration;
      return !body || !ts.isModuleBlock(body) || !body.statements.some(augmentsGlobals);
    };
    for (const file of files) {
      if (isInstalled(file.fileName) || ts.isExternalModule(file) || !file.statements.every(standsAlone)) {
        this.everywhere.push(file);
      } else {
        for (const statement of file.statements) this.named.push([declaredName(statement) ?? "", file]);
      }
    }
  }

  /** The files that declare a module which this specifier may name. */
  declaring(specifier: string): ts.SourceFile[] {
    const files =
      this.matched.get(specifier) ?? this.named.flatMap(([name, file]) => (matches(name, specifier) ? [file] : []));
    this.matched.set(specifier, files);
    return files;
  }
}
