/** Reads a project's own declaration file: its types, and the values that it promises. */
import { isBuiltin } from "node:module";
import ts from "typescript";
import { dotted, hasModifier, lineOf, walk } from "../syntax";
import { withoutEnums } from "./enums";

export type TypeDeclaration = ts.InterfaceDeclaration | ts.TypeAliasDeclaration;

/** Stands for the module's own value, as `export =` gives it. */
export const MAIN = "export=";

function listOf({ body }: ts.ModuleDeclaration): readonly ts.Statement[] {
  return body && ts.isModuleDeclaration(body) ? listOf(body) : body && ts.isModuleBlock(body) ? body.statements : [];
}

function isListing(node: ts.Node): node is ts.ModuleDeclaration {
  const [first] = ts.isModuleDeclaration(node) && /^(module|exports)$/.test(node.name.text) ? listOf(node) : [];
  return first !== undefined && ts.isExportDeclaration(first) && !first.isTypeOnly;
}

function isAliasOfExports(node: ts.Node): boolean {
  return ts.isImportEqualsDeclaration(node) && node.moduleReference.getText() === "module.exports";
}

/** `Outline` of evidence.py. */
export function outline({ text }: { text: string }): object {
  const file = new ContractFile("index.d.ts", text);
  const names = [...file.exported, ...[...file.nested.keys()].map((name) => [name, name])].filter(
    ([name]) => name !== MAIN,
  );
  const imports = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
  return {
    types: names.flatMap(([name, local]) => (file.types.has(local) ? name : [])),
    values: names.flatMap(([name, local]) => (file.types.has(local) ? [] : name)),
    imports: [...new Set(imports)].filter((name) => !isBuiltin(name)),
    is_facade: !file.types.size && !file.values.size,
    obstacle: file.obstacle,
  };
}

export class ContractFile {
  readonly tree: ts.SourceFile;
  /** The name in `export = name`. */
  readonly main?: string;
  /** Whether it is an ES module whose default export is what `require` gets. */
  readonly isRequired: boolean;
  readonly types = new Map<string, TypeDeclaration[]>();
  /** Functions, classes and constants, by their local names. */
  readonly values = new Map<string, ts.Declaration[]>();
  /** Enums and inner namespaces, which only a namespace can hold. */
  readonly nested = new Map<string, ts.Statement>();
  /** The enums at its top level, each of which counts as a type and a constant. */
  readonly enums: string[];
  /** Local names by the names that users see. */
  readonly exported = new Map<string, string>();
  /** By local name: the module, and the name there. */
  readonly imported = new Map<string, { specifier: string; name?: string }>();
  /** Why its types cannot move, if so. */
  obstacle?: string;
  /** The licence comment that it starts with, which has to go where its types go. */
  readonly notice?: string;

  constructor(
    readonly path: string,
    text: string,
  ) {
    const spelled = withoutEnums(text);
    this.enums = spelled.names;
    this.tree = ts.createSourceFile(path, spelled.text, ts.ScriptTarget.Latest, true);
    this.notice = /^\/\*![^]*?\*\//.exec(text)?.[0].replaceAll("\r", "");
    // A stand-in lists its exports in a namespace, which says what ES exports would.
    const listing = this.tree.statements.find(isListing);
    const assignment = listing ? undefined : this.tree.statements.find(ts.isExportAssignment);
    const name = assignment && dotted(assignment.expression);
    // An ES module that gives `require` its default export has the same namespace as `export =`.
    const restates = (node: ts.Node): boolean =>
      node.getText().replace(/["';]/g, "") === `export { ${name} as module.exports }`;
    this.isRequired = this.tree.statements.some(restates);
    if (assignment?.isExportEquals || this.isRequired) this.main = name;
    if (assignment && !name) this.obstacle = "it exports an expression";
    if (name) this.exported.set(assignment.isExportEquals ? MAIN : "default", name);
    if (/generated|do not (edit|modify)/i.test(text.slice(0, this.tree.statements[0]?.getStart())))
      this.obstacle = "it is generated";
    if (!ts.isExternalModule(this.tree)) this.obstacle = "it is no module";
    const isMember = (node: ts.Node): boolean =>
      ts.isImportEqualsDeclaration(node) && node.moduleReference.getText() === `${this.main}.${node.name.text}`;
    const isSelf = (node: ts.Node): boolean =>
      node.getText().replace(/["';]/g, "") ===
      `export * as default from ./${path
        .split("/")
        .at(-1)
        ?.replace(/d\.ts$/, "js")}`;
    const own = this.tree.statements.filter(
      (node) => !restates(node) && !isSelf(node) && !(this.isRequired && isMember(node)),
    );
    const statements = own.flatMap((node) =>
      node === listing ? [...listOf(listing)] : listing && isAliasOfExports(node) ? [] : [node],
    );
    this.read(statements, !assignment && !statements.some(ts.isExportDeclaration));
  }

  /** With `isOpen`, a declaration is exported without saying so. */
  private read(statements: readonly ts.Statement[], isOpen: boolean): void {
    for (const node of statements) {
      const declare = (name: string): void => {
        const isDefault = hasModifier(node, ts.SyntaxKind.DefaultKeyword);
        if (isOpen || hasModifier(node, ts.SyntaxKind.ExportKeyword))
          this.exported.set(isDefault ? "default" : name, name);
      };
      const addValue = (name: string, declaration: ts.Declaration): void => {
        const isMember = name === this.main && !ts.isSourceFile(node.parent);
        if (isMember) return;
        this.values.set(name, [...(this.values.get(name) ?? []), declaration]);
        declare(name);
      };
      if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) {
        this.types.set(node.name.text, [...(this.types.get(node.name.text) ?? []), node]);
        declare(node.name.text);
      } else if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node))
        addValue(node.name?.text ?? "default", node);
      else if (ts.isVariableStatement(node))
        for (const one of node.declarationList.declarations) addValue(one.name.getText(), one);
      else if (ts.isModuleDeclaration(node) && node.name.text === this.main && node.body && ts.isModuleBlock(node.body))
        this.read(node.body.statements, !node.body.statements.some(ts.isExportDeclaration));
      else if ((ts.isEnumDeclaration(node) || ts.isModuleDeclaration(node)) && !ts.isSourceFile(node.parent))
        this.nested.set(node.name.text, node);
      else if (ts.isImportDeclaration(node) || ts.isImportEqualsDeclaration(node)) this.readImport(node);
      else if (
        ts.isExportDeclaration(node) &&
        !node.moduleSpecifier &&
        node.exportClause &&
        ts.isNamedExports(node.exportClause)
      )
        for (const { name, propertyName } of node.exportClause.elements)
          this.exported.set(name.text, (propertyName ?? name).text);
      else if (!ts.isExportAssignment(node) && !ts.isNamespaceExportDeclaration(node) && !ts.isEmptyStatement(node))
        this.obstacle ??= `line ${lineOf(node)} has no place in a source`;
    }
  }

  private readImport(node: ts.ImportDeclaration | ts.ImportEqualsDeclaration): void {
    const alias =
      ts.isImportEqualsDeclaration(node) && ts.isQualifiedName(node.moduleReference) && node.moduleReference;
    const module = alias && this.imported.get(alias.left.getText());
    if (module && !module.name) return void this.imported.set(node.name.text, { ...module, name: alias.right.text });
    const literal = ts.isImportDeclaration(node)
      ? node.moduleSpecifier
      : (node.moduleReference as ts.ExternalModuleReference).expression;
    if (!literal) return void (this.obstacle ??= `line ${lineOf(node)} has no place in a source`);
    const specifier = (literal as ts.StringLiteral).text;
    walk(node, (part) => {
      if (ts.isImportSpecifier(part))
        this.imported.set(part.name.text, { specifier, name: (part.propertyName ?? part.name).text });
      else if (
        (ts.isImportClause(part) || ts.isNamespaceImport(part) || ts.isImportEqualsDeclaration(part)) &&
        part.name
      )
        this.imported.set(part.name.text, { specifier });
    });
  }
}
