/** Declaration files for JavaScript: sources that wait for their layer, files that stay, and packages without types. */
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";
import type { Compiler, Rendered } from "./compiler";
import type { Draft } from "./draft";
import { Edits } from "./edits";
import { demandOfUses } from "./mend/demand";
import type { View } from "./mend/view";
import { nodeAt, walk } from "./syntax";
import { UNKNOWN, best, union, word, type Member, type Type } from "./types";
import { PACKAGE } from "./write/imports";
import { Printer, type Text } from "./write/printer";

export interface Declaration {
  path: string;
  text: string;
  uses: string[];
  ambient?: boolean;
}

/** Larger files are bundles or data, whose inferred declarations nobody would read. */
const LARGEST_INFERRED = 200_000;
const MOST_REPAIRS = 12;
const DUPLICATE = 2300;
const SCRIPT = /\.([cm]?)jsx?$/;

export class StandIns {
  /** By the key that `keyFor` gives. */
  readonly others: Record<string, Declaration> = {};
  private readonly tried = new Set<string>();

  constructor(private readonly compiler: Compiler) {}

  /** The source, the JavaScript file or the package that a specifier means. A file that stays gets its declarations now. */
  keyFor(draft: Draft, specifier: string): string {
    const file = this.compiler.resolveIn(draft, specifier)?.resolvedFileName;
    return this.keyOfFile(file) ?? PACKAGE + specifier;
  }

  isTyped(draft: Draft, specifier: string): boolean {
    const file = this.compiler.resolveIn(draft, specifier)?.resolvedFileName;
    return (
      isBuiltin(specifier) ||
      (file !== undefined && (!SCRIPT.test(file) || this.keyFor(draft, specifier) in this.others))
    );
  }

  /** A draft with problems will stay JavaScript, and its declarations with it, so those have to check. */
  ofDraft(view: View, { draft, tree }: Rendered, hasProblems: boolean): Declaration {
    const declaration = this.emit(view.program, tree, draft.path) ?? {
      path: declarationPath(draft.path),
      text: "export {};\n",
      uses: [],
    };
    return hasProblems ? this.sound(declaration) : declaration;
  }

  /** Gives up each type, or else each member or statement, that the compiler objects to. */
  private sound(declaration: Declaration): Declaration {
    let { text } = declaration;
    for (let round = 0; round < MOST_REPAIRS; round++) {
      const { tree, errors } = this.compiler.checkDeclarations(declaration.path, text);
      if (!errors.length) break;
      const isPart = (node: ts.Node): boolean =>
        ts.isStatement(node) || ts.isClassElement(node) || ts.isTypeElement(node) || ts.isHeritageClause(node);
      const faults = errors.map((error) =>
        ts.findAncestor(
          nodeAt(tree, error),
          (node) => isPart(node) || (ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)),
        ),
      );
      const edits = new Edits();
      // Of two declarations that clash, the first can stay.
      for (const node of new Set(errors.every(({ code }) => code === DUPLICATE) ? faults.slice(-1) : faults)) {
        if (
          node &&
          !faults.some((other) => other && other !== node && ts.findAncestor(node, (above) => above === other))
        )
          edits.replace(node.getStart(), node.end, isPart(node) ? "" : "unknown");
      }
      text = edits.apply(text).text;
    }
    return { ...declaration, text };
  }

  /** An ES import cannot be cast, so a module without types is declared from what its importers were seen to use. */
  describeUntyped(view: View): void {
    const modules = new Map<string, { specifier: string; draft: Draft; members: Map<string, Type[]> }>();
    for (const { draft, tree } of view.files) {
      for (const statement of tree.statements.filter(
        (line) => ts.isImportDeclaration(line) || ts.isExportDeclaration(line),
      )) {
        const specifier =
          statement.moduleSpecifier && view.origin(statement)
            ? (statement.moduleSpecifier as ts.StringLiteral).text
            : undefined;
        const key = specifier && this.keyFor(draft, specifier);
        const isAsset = key?.startsWith(`${PACKAGE}.`) ?? false;
        if (
          !specifier ||
          !key ||
          isAsset ||
          this.isTyped(draft, specifier) ||
          view.checker.getSymbolAtLocation(statement.moduleSpecifier as ts.Node)
        )
          continue;
        const module = modules.get(key) ?? { specifier, draft, members: new Map<string, Type[]>() };
        modules.set(key, module);
        const note = (name: string, uses: ts.Expression[]): void => {
          const type = best(
            () => union(...uses.map((use) => view.expected(use))),
            () => demandOfUses(view, uses),
          );
          module.members.set(name, [...(module.members.get(name) ?? []), type]);
        };
        walk(statement, (node) => {
          if (ts.isImportClause(node) && node.name) note("default", view.references(node.name));
          if (ts.isImportSpecifier(node)) note((node.propertyName ?? node.name).text, view.references(node.name));
          if (ts.isExportSpecifier(node)) note((node.propertyName ?? node.name).text, []);
          for (const { parent } of ts.isNamespaceImport(node) ? view.references(node.name) : [])
            if (ts.isPropertyAccessExpression(parent)) note(parent.name.text, [parent]);
        });
      }
    }
    for (const [key, { specifier, draft, members }] of modules) {
      const lines = this.describe(
        view,
        draft,
        [...members].map(([name, types]) => ({ name, type: best(union(...types), UNKNOWN) })),
        key.startsWith(PACKAGE),
      );
      const { indent, newline, quote } = draft.source.style;
      const body = key.startsWith(PACKAGE)
        ? [`declare module ${quote}${specifier}${quote} {`, ...lines.map((line) => indent + line), "}"]
        : lines;
      const file = key.startsWith(PACKAGE)
        ? `types/${specifier.replace(/^@/, "").replace(/[^\w.-]+/g, "__")}.d.ts`
        : declarationPath(key);
      this.offer(key, { path: file, text: body.join(newline) + newline, uses: [] });
    }
  }

  private describe(view: View, draft: Draft, members: Member[], isAmbient: boolean): string[] {
    // These files import nothing, so the project's shapes are spelled out, down to where they would recur.
    const spelled = new Set<string>();
    const resolve = (name: { name: string; from?: string }): string | Type => {
      const shape = view.project.shape(name);
      if (!name.from || name.from.startsWith(`${PACKAGE}node:`))
        return name.from ? `import('${name.from.slice(PACKAGE.length)}').${name.name}` : name.name;
      spelled.add(name.name);
      return shape?.form === "type" && !view.project.reachable([shape.type]).has(shape) ? shape.type : word("object");
    };
    const printer = new Printer(draft.source.style, { resolve, knows: () => false }, false);
    const plain = (text: Text): string => text.filter((piece) => typeof piece === "string").join("");
    const { semicolon } = draft.source.style;
    return members.flatMap(({ name, type }) => {
      if (name !== "default")
        return [`export ${isAmbient ? "" : "declare "}const ${name}: ${plain(printer.type(type))}${semicolon}`];
      return [
        `${isAmbient ? "" : "declare "}const main: ${plain(printer.type(type))}${semicolon}`,
        `export default main${semicolon}`,
      ];
    });
  }

  private keyOfFile(file: string | undefined): string | undefined {
    const { compiler } = this;
    if (!file || file.includes("/node_modules/")) return undefined;
    const relative = path.relative(compiler.root, file);
    if (SCRIPT.test(file) && !this.tried.has(file)) this.infer(file, relative);
    return (
      compiler.sourceOf(file) ?? Object.keys(this.others).find((key) => this.others[key].path === relative) ?? relative
    );
  }

  /** What the compiler can tell from the JavaScript itself. */
  private infer(file: string, relative: string): void {
    this.tried.add(file);
    if (fs.statSync(file).size > LARGEST_INFERRED) return;
    const program = this.compiler.compileJavaScript([file]);
    const tree = program.getSourceFile(file);
    const exported = tree && program.getTypeChecker().getSymbolAtLocation(tree)?.exports?.size;
    const declaration =
      exported && !program.getSyntacticDiagnostics(tree).length ? this.emit(program, tree, relative) : undefined;
    if (declaration && !/export = .*\n[^]*^export [^=]|^declare const _exports: unknown/m.test(declaration.text))
      this.offer(relative, this.sound(declaration));
  }

  private offer(key: string, declaration: Declaration): void {
    this.others[key] = declaration;
    this.compiler.provide(declaration.path, declaration.text);
  }

  private emit(program: ts.Program, tree: ts.SourceFile, source: string): Declaration | undefined {
    let emitted: string | undefined;
    // The last argument makes the compiler write declarations in spite of errors.
    (program.emit as (...args: unknown[]) => void)(
      tree,
      (name: string, text: string) => void (/\.d\.[cm]?ts$/.test(name) && (emitted = text)),
      undefined,
      true,
      undefined,
      true,
    );
    if (emitted === undefined) return undefined;
    const parsed = ts.createSourceFile("emitted.d.ts", emitted, ts.ScriptTarget.Latest, true);
    const edits = new Edits();
    walk(parsed, (node) => {
      if (node.kind === ts.SyntaxKind.AnyKeyword) edits.replace(node.getStart(), node.end, "unknown");
      if (ts.isTypeReferenceNode(node) && node.getText() === "Function")
        edits.replace(node.getStart(), node.end, "((...args: never[]) => unknown)");
      if (ts.isPropertyDeclaration(node) && !node.type && !node.initializer && !ts.isPrivateIdentifier(node.name))
        edits.insert(node.end - 1, ": unknown");
    });
    const specifiers = ts.preProcessFile(emitted).importedFiles.map(({ fileName }) => fileName);
    const uses = specifiers.map(
      (specifier) =>
        this.keyOfFile(this.compiler.resolve(specifier, tree.fileName, tree.impliedNodeFormat)?.resolvedFileName) ??
        PACKAGE + specifier,
    );
    return {
      path: declarationPath(source),
      text: edits.apply(emitted).text,
      uses: [...new Set(uses)].filter((key) => key !== source).sort(),
    };
  }
}

function declarationPath(source: string): string {
  return source.replace(SCRIPT, ".d.$1ts");
}
