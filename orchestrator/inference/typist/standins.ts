/** Declaration files that the compiler can write: for sources that wait for their layer, and for files that stay. */
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";
import type { Compiler, Rendered } from "./compiler";
import { SOME_COMPONENT, componentBehind } from "./components/names";
import { vueVersion } from "./components/vue";
import { declarationPath } from "./described";
import type { Draft } from "./draft";
import { Edits } from "./edits";
import { isJsonPastLimits, unlessTooDeep } from "./limits";
import { isAny, isLooseFunction, type View } from "./mend/view";
import { importsOf } from "./requires";
import { nodeAt, walk } from "./syntax";
import { holdsData, withoutValues } from "./withheld";
import { PACKAGE } from "./write/imports";

export interface Declaration {
  path: string;
  text: string;
  uses: string[];
  ambient?: boolean;
  /** A packed `FileState`, if it was made from use. */
  state?: string;
  /** Of a source: the types and values that it exports. */
  names?: string[];
}

/** Larger files are bundles or data, whose inferred declarations nobody would read. */
const LARGEST_INFERRED = 200_000;
const MOST_REPAIRS = 12;
const DUPLICATE = 2300;
const COMPUTED = new Set([
  ts.SyntaxKind.TypeReference,
  ts.SyntaxKind.IndexedAccessType,
  ts.SyntaxKind.TypeQuery,
  ts.SyntaxKind.ImportType,
]);
const SCRIPT = /\.([cm]?)jsx?$/;
const UNUSABLE = /export = .*\n[^]*^export [^=]|^declare const _exports: unknown/m;
const SOME_VALUE = "declare const value: unknown;\nexport = value;\n";

export class StandIns {
  /** By the key that `keyFor` gives. */
  readonly others: Record<string, Declaration> = {};
  private readonly tried = new Set<string>();
  private readonly parsed = new Map<string, ts.SourceFile | undefined>();

  constructor(
    private readonly compiler: Compiler,
    /** Whether git tracks a JavaScript file. */
    readonly isCommitted: (file: string) => boolean,
    private readonly withheld: string[] = [],
    /** Whether each file is read without the project's others. */
    private readonly isolated = false,
  ) {}

  /** The source, the JavaScript file or the package that a specifier means. A file that stays gets its declarations now. */
  keyFor(draft: Draft, specifier: string): string {
    const file = this.compiler.resolveIn(draft, specifier)?.resolvedFileName;
    return this.keyOfFile(file) ?? PACKAGE + specifier;
  }

  isInstalled(draft: Draft, name: string): boolean {
    return this.compiler.resolveIn(draft, name) !== undefined;
  }

  isTyped(draft: Draft, specifier: string): boolean {
    const file = this.compiler.resolveIn(draft, specifier)?.resolvedFileName;
    if (file !== undefined && isJsonPastLimits(file)) return false;
    return (
      isBuiltin(specifier) ||
      this.others[this.keyFor(draft, specifier)]?.ambient === true ||
      this.compiler.project.drafts.has(this.keyFor(draft, specifier)) ||
      (file !== undefined && (!SCRIPT.test(file) || this.keyFor(draft, specifier) in this.others))
    );
  }

  ofDraft(view: View, { draft, tree }: Rendered): Declaration {
    const none = { path: declarationPath(draft.path), text: "export {};\n", uses: [] };
    return this.emit(view.program, tree, draft.path) ?? none;
  }

  /** Lets the drafts import the modules that the tree declares by name, as they would those that a survey describes. */
  adoptAmbient(drafts: Draft[]): void {
    const modules = this.compiler.compileLibraries().getTypeChecker().getAmbientModules();
    const patterns = modules.map(({ name }) => name.slice(1, -1).split("*"));
    for (const draft of drafts) {
      for (const specifier of importsOf(draft.source).filter((one) => !this.isTyped(draft, one))) {
        const fits = ([start, end]: string[]): boolean =>
          end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end);
        if (patterns.some(fits))
          this.others[this.keyFor(draft, specifier)] = { path: "", text: "", uses: [], ambient: true };
      }
    }
  }

  /** Replaces the sources' declarations by what each one's own text says, and takes their types out of all others. */
  isolate(declarations: Record<string, Declaration>, sources: string[]): void {
    const { compiler } = this;
    const scripts = sources.filter((file) => !componentBehind(compiler.absolute(file)));
    const program = this.compileAlone(scripts.map((file) => compiler.absolute(file)));
    const changed: Declaration[] = [];
    for (const [key, declaration] of Object.entries(declarations)) {
      const { path, text, uses } = declaration;
      if (scripts.includes(key)) {
        const tree = program.getSourceFile(compiler.absolute(key));
        const own = tree && unlessTooDeep(() => this.emit(program, tree, key));
        const usable = own && !UNUSABLE.test(own.text) ? own : { text: SOME_VALUE, uses: [] };
        const shown = this.withheld.includes(key) ? withoutValues(usable.text) : usable.text;
        // Without an export, the compiler would take it for a script.
        const module = /^export /m.test(shown) ? shown : "export {};\n";
        changed.push(
          (declarations[key] = { path, text: module, uses: usable.uses.filter((it) => it in declarations) }),
        );
      } else if (sources.includes(key)) {
        declarations[key] = { path, text: SOME_COMPONENT, uses: [] };
      } else if (uses.some((other) => sources.includes(other))) {
        declaration.text = withoutOtherFiles(text);
        declaration.uses = uses.filter((other) => !sources.includes(other));
        if (!declaration.ambient) changed.push(declaration);
      }
    }
    this.makeSound(changed);
  }

  /** Gives up each type, or else each member or statement, that the compiler objects to or takes for `any`. */
  makeSound(declarations: Declaration[]): void {
    for (let round = 0, rest = declarations; round < MOST_REPAIRS && rest.length; round++) {
      const { program, trees } = this.compiler.compileDeclarations(rest);
      const faults = trees.map((tree) => faultsIn(program, tree));
      trees.forEach((tree, at) => (rest[at].text = withoutFaults(tree, faults[at])));
      rest = rest.filter((_, at) => faults[at].length);
    }
  }

  private keyOfFile(file: string | undefined): string | undefined {
    const { compiler } = this;
    if (!file || file.includes("/node_modules/")) return undefined;
    const relative = path.relative(compiler.root, file);
    if (SCRIPT.test(file) && !this.tried.has(file)) unlessTooDeep(() => this.infer(file, relative));
    return (
      compiler.sourceOf(file) ?? Object.keys(this.others).find((key) => this.others[key].path === relative) ?? relative
    );
  }

  /** What the compiler can tell from the JavaScript itself. */
  private infer(file: string, relative: string): void {
    this.tried.add(file);
    if (componentBehind(file)) {
      // Any other kind of component is described from its use.
      if (file.endsWith(".vue.js") && vueVersion(file) >= 3)
        this.offer(relative, { path: declarationPath(relative), text: SOME_COMPONENT, uses: [] });
      return;
    }
    if (!this.isCommitted(relative) || fs.statSync(file).size > LARGEST_INFERRED) return;
    // Without JSDoc a function's parameters come out unknown, and its callers tell more.
    const text = fs.readFileSync(file, "utf8");
    if (/\bfunction\b|=>/.test(text) && !/@(param|returns?|type)\s*\{|\bclass\s/.test(text)) return;
    const isWithheld = this.withheld.includes(relative);
    // The keys of mere data may be secrets too, so its importers say which members it has.
    if (isWithheld && !/\b(function|class)\b|=>|\)\s*\{/.test(text)) return;
    const program = this.isolated ? this.compileAlone([file]) : this.compiler.compileJavaScript([file]);
    const tree = program.getSourceFile(file);
    if (isWithheld && tree && holdsData(tree)) return;
    const exported = tree && program.getTypeChecker().getSymbolAtLocation(tree)?.exports?.size;
    const declaration =
      exported && !program.getSyntacticDiagnostics(tree).length ? this.emit(program, tree, relative) : undefined;
    if (declaration && !UNUSABLE.test(declaration.text))
      this.offer(relative, isWithheld ? { ...declaration, text: withoutValues(declaration.text) } : declaration);
  }

  /** A program of JavaScript files, in which only the types of packages are found. */
  private compileAlone(files: string[]): ts.Program {
    const { compiler, parsed } = this;
    const options = {
      ...compiler.options,
      allowJs: true,
      emitDeclarationOnly: true,
      outDir: undefined,
      declarationDir: undefined,
      removeComments: true,
    };
    const host = ts.createCompilerHost(options, true);
    return ts.createProgram(files, options, {
      ...host,
      getCurrentDirectory: () => compiler.root,
      getSourceFile: (name, version) =>
        parsed.get(name) ?? parsed.set(name, host.getSourceFile(name, version)).get(name),
      resolveModuleNameLiterals: (literals, from, _, __, tree) =>
        literals.map((literal) => {
          const found = compiler.resolve(literal.text, from, ts.getModeForUsageLocation(tree, literal, options));
          const isLibrary = found?.resolvedFileName.includes("/node_modules/") && !SCRIPT.test(found.resolvedFileName);
          return { resolvedModule: isLibrary ? found : undefined };
        }),
    });
  }

  private offer(key: string, declaration: Declaration): void {
    this.makeSound([declaration]);
    this.others[key] = declaration;
    this.compiler.provide(declaration.path, declaration.text);
  }

  emit(program: ts.Program, tree: ts.SourceFile, source: string): Declaration | undefined {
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
    if (this.isolated) emitted = withoutOtherFiles(emitted);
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

/** Whatever these declarations take from another file of the project is `unknown`. */
function withoutOtherFiles(text: string): string {
  const edits = new Edits();
  const isFile = (specifier: ts.Node | undefined): boolean => /^["'][./#]/.test(specifier?.getText() ?? "");
  const unknown = (names: ts.Node[], keyword = ""): string =>
    names
      .map((name) => name.getText())
      .filter((name) => name !== "default")
      .map((name) => `${keyword}declare const ${name}: unknown;\n${keyword}type ${name} = unknown;`)
      .join("\n");
  const namesIn = (bindings?: ts.NamedImportBindings | ts.NamedExportBindings): ts.Node[] =>
    !bindings ? [] : "elements" in bindings ? bindings.elements.map(({ name }) => name) : [bindings.name];
  const replacement = (node: ts.Node): string | undefined => {
    if (ts.isImportTypeNode(node) && isFile(node.argument)) return "unknown";
    if (ts.isExportDeclaration(node) && isFile(node.moduleSpecifier))
      return unknown(namesIn(node.exportClause), "export ");
    if (ts.isImportDeclaration(node) && isFile(node.moduleSpecifier))
      return unknown([node.importClause?.name ?? [], namesIn(node.importClause?.namedBindings)].flat());
    if (!ts.isImportEqualsDeclaration(node)) return undefined;
    const { moduleReference: from } = node;
    const isLost = ts.isExternalModuleReference(from)
      ? isFile(from.expression)
      : lost.has(from.getText().split(".")[0]);
    if (!isLost) return undefined;
    lost.add(node.name.text);
    return unknown([node.name], node.modifiers?.length ? "export " : "");
  };
  const lost = new Set<string>();
  const visit = (node: ts.Node): void => {
    const other = replacement(node);
    if (other === undefined) ts.forEachChild(node, visit);
    else edits.replace(node.getStart(), node.end, other);
  };
  visit(ts.createSourceFile("alone.d.ts", text, ts.ScriptTarget.Latest, true));
  return edits.apply(text).text;
}

type Fault = Partial<Pick<ts.Diagnostic, "start" | "length" | "code">>;

/** The compiler's errors, or else the types that work out to `any` or `Function`. */
function faultsIn(program: ts.Program, tree: ts.SourceFile): Fault[] {
  const faults: Fault[] = [...program.getSyntacticDiagnostics(tree), ...program.getSemanticDiagnostics(tree)];
  if (faults.length) return faults;
  walk(tree, (node) => {
    const type = COMPUTED.has(node.kind) && program.getTypeChecker().getTypeAtLocation(node);
    if (type && (isAny(type) || isLooseFunction(type)))
      faults.push({ start: node.getStart(), length: node.getWidth() });
  });
  return faults;
}

function withoutFaults(tree: ts.SourceFile, errors: Fault[]): string {
  const isPart = (node: ts.Node): boolean =>
    ts.isStatement(node) || ts.isClassElement(node) || ts.isTypeElement(node) || ts.isHeritageClause(node);
  const faults = errors.map((error) =>
    ts.findAncestor(
      nodeAt(tree, error),
      (node) => isPart(node) || (ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)),
    ),
  );
  // Where `unknown` breaks a type parameter's limit, `never` does not, and a class keeps its base.
  const instead = (node: ts.Node): string =>
    isPart(node) ? "" : node.kind === ts.SyntaxKind.UnknownKeyword ? "never" : "unknown";
  const edits = new Edits();
  // Of two declarations that clash, the first can stay.
  for (const node of new Set(errors.every(({ code }) => code === DUPLICATE) ? faults.slice(-1) : faults)) {
    if (node && !faults.some((other) => other && other !== node && ts.findAncestor(node, (above) => above === other)))
      edits.replace(node.getStart(), node.end, instead(node));
  }
  return edits.apply(tree.text).text;
}
