/** Moves a project's own declaration files into the sources that they describe. */
import path from "node:path";
import ts from "typescript";
import { Compiler } from "../compiler";
import { declarationPath } from "../described";
import { Draft } from "../draft";
import { pascal } from "../infer/naming";
import { canExportTypes, declaredName, isStated, namespaceName, takesValues } from "../modules";
import { isFresh } from "../onlookers";
import { lineOf, loadBehind, walk } from "../syntax";
import { word, type Name } from "../types";
import { ContractFile, MAIN, type TypeDeclaration } from "./file";
import { Implementations } from "./implementations";
import { Promises } from "./promises";
import { ContractText, type Meaning } from "./text";

/** What is left at a declaration file's path: a re-export, or nothing if the build writes there. */
export interface Remains {
  path: string;
  text: string | null;
}

interface Contract {
  file: ContractFile;
  draft: Draft;
  /** By the local names of the values that it declares. */
  implementations: Map<string, ts.Node>;
  /** Where each of its types goes, and what it is called there. */
  owners: Map<string, Name & { from: string }>;
}

export class Contracts {
  readonly promises: Promises;
  readonly notes: string[] = [];
  private readonly contracts: Contract[] = [];
  private readonly found: Implementations;

  /** `paths` holds each declaration file's path by its source. This goes before `chooseExports`, which it informs. */
  constructor(
    private readonly compiler: Compiler,
    paths: Record<string, string>,
  ) {
    const { project } = compiler;
    this.promises = new Promises(project);
    this.found = new Implementations(project, compiler.locate);
    for (const [source, declarations] of Object.entries(paths).sort()) {
      const draft = project.drafts.get(source);
      const text = ts.sys.readFile(compiler.absolute(declarations));
      if (!draft || text === undefined) continue;
      const file = new ContractFile(declarations, text);
      if (file.obstacle) {
        this.notes.push(stays(declarations, file.obstacle));
        continue;
      }
      const name = file.main ?? file.exported.get("default") ?? "api";
      draft.declared.exportName = [name, `${name}Module`].find((one) => isFresh(draft.source, one));
      draft.declared.byName = !file.main;
      this.contracts.push({ file, draft, implementations: new Map(), owners: new Map() });
    }
  }

  /** The sources that hold something of a declaration file's. */
  get sources(): string[] {
    const holders = this.contracts.flatMap(({ draft, implementations }) => [
      draft.source.tree,
      ...implementations.values(),
    ]);
    return [...new Set(holders.map((node) => node.getSourceFile().fileName))];
  }

  lift(): void {
    for (const contract of [...this.contracts]) {
      const obstacle = this.match(contract);
      if (!obstacle) continue;
      this.notes.push(stays(contract.file.path, obstacle));
      this.contracts.splice(this.contracts.indexOf(contract), 1);
    }
    for (const { file, draft, owners } of this.contracts) this.compiler.move(file.path, draft.path, owners);
    for (const contract of this.contracts) this.move(contract);
  }

  remains(): Record<string, Remains> {
    return Object.fromEntries(
      this.contracts.map(({ file, draft }) => [draft.path, { path: file.path, text: reexport(file, draft) }]),
    );
  }

  /** Finds what implements each value, and a home for each type. Returns what stands in the way, if anything. */
  private match({ file, draft, implementations, owners }: Contract): string | undefined {
    if (!canExportTypes(draft) || isStated(draft.source))
      return `${draft.path} has no form in which it could export types`;
    for (const [exported, local] of file.exported) {
      const node = file.values.has(local) && !implementations.has(local) ? this.found.of(draft, exported) : undefined;
      if (node) implementations.set(local, node);
    }
    for (const [name, [first]] of file.values) {
      const node = implementations.get(name);
      const isNamed = node !== undefined && declaredName(this.found.draftOf(node).source, node) !== undefined;
      if (ts.isClassDeclaration(first) && !isNamed) return `no class or function was found for \`${name}\``;
      if (ts.isClassDeclaration(first) && file.types.has(name)) return `\`${name}\` is both a class and an interface`;
      if (file.enums.includes(name) && !node && [...file.exported.values()].includes(name))
        return `the code has no object for the enum \`${name}\``;
      if (name === file.main && (!node || (ts.isVariableDeclaration(first) && isNamed)))
        return `\`${name}\` is not what ${draft.path} exports`;
    }
    if (file.nested.size && !takesValues(draft.source))
      return "its enums and namespaces have no function or class to join";

    const users = new Map<string, Set<string>>();
    const use = (node: ts.Node, user: string): void =>
      walk(node, (part) => {
        const name =
          ts.isIdentifier(part) && file.types.has(part.text) && !users.get(part.text)?.has(user) ? part.text : "";
        if (!name) return;
        users.set(name, (users.get(name) ?? new Set<string>()).add(user));
        for (const declaration of file.types.get(name) ?? []) use(declaration, user);
      });
    for (const [name, node] of implementations)
      for (const one of file.values.get(name) ?? []) use(one, node.getSourceFile().fileName);
    for (const [name, declarations] of file.types) {
      const isPublic = [...file.exported.values()].includes(name);
      if (isPublic && !users.has(name)) use(declarations[0], draft.path);
    }
    for (const name of [...file.types.keys()].filter((one) => users.has(one))) {
      const [user, ...others] = users.get(name) ?? [];
      const other = this.compiler.project.drafts.get(user) as Draft;
      const isGeneric = file.types.get(name)?.[0].typeParameters !== undefined;
      const isFixed = file.nested.size > 0 || isGeneric || file.enums.includes(name);
      const home = !others.length && !isFixed && canExportTypes(other) ? other : draft;
      const [rival] = home.source.topLevel(name)?.declarations ?? [];
      const isVariable =
        rival && (ts.isBindingElement(rival) || (ts.isVariableDeclaration(rival) && !loadBehind(rival)));
      const isOwnValue = file.enums.includes(name) && isVariable;
      const clashes = rival && !isOwnValue && (/^[A-Z]/.test(name) || ts.isImportSpecifier(rival) || loadBehind(rival));
      owners.set(name, { kind: "name", name: clashes ? `Public${pascal(name)}` : name, from: home.path });
    }
    return undefined;
  }

  private move(contract: Contract): void {
    const { file, draft, implementations, owners } = contract;
    const { project } = this.compiler;
    if (file.notice && !draft.source.text.replaceAll("\r", "").includes(file.notice))
      draft.declared.notice = file.notice;
    const locate = (specifier: string): string => this.compiler.locateFrom(specifier, file.path);
    const text = new ContractText(
      (parts, isValue) => this.meaning(contract, parts, isValue, locate),
      locate,
      draft.source.style.indent,
      file.types,
    );
    for (const [name, owner] of owners) {
      const [first, ...others] = file.types.get(name) as TypeDeclaration[];
      if (others.length)
        project.suspect(file.path, lineOf(others[0]), `\`${name}\` is declared twice, and only the first was moved`);
      const body = text.text(first, first.name.end);
      const isInterface = ts.isInterfaceDeclaration(first);
      const type = { ...body, text: body.text.replace(/;$/, "") };
      project.add({
        name: owner.name,
        owner: owner.from,
        form: "type",
        bases: [],
        type,
        doc: text.doc(first),
        keyword: isInterface ? "interface" : "type",
        settled: true,
        shared: true,
      });
    }
    const unkept = [...file.values].filter(([name, declarations]) => {
      const node = implementations.get(name);
      return !node || !this.promises.keep(text, declarations, node);
    });
    const statements = unkept.flatMap(([name, declarations]) =>
      name === file.main || implementations.has(name) || file.enums.includes(name) ? [] : declarations,
    );
    for (const node of takesValues(draft.source) ? [...file.nested.values(), ...statements] : []) {
      const line = text.text(ts.isVariableDeclaration(node) ? node.parent.parent : node);
      const code = line.text.replace(/^(export\s+)?(declare\s+)?|;$/g, "");
      draft.declared.nested.push({ type: { ...line, text: [text.doc(node), code].filter(Boolean).join("\n") } });
    }
    for (const [exported, local] of file.exported) {
      const isClass = ts.isClassDeclaration(file.values.get(local)?.[0] ?? file.tree);
      const meant =
        (isClass || owners.has(local)) && exported !== MAIN && exported !== "default"
          ? this.meaning(contract, [local], false, locate)
          : undefined;
      if (meant?.type.kind === "name") draft.declared.reexports[exported] = { type: meant.type };
    }
  }

  private meaning(
    { file, draft, implementations, owners }: Contract,
    all: string[],
    isValue: boolean,
    locate: (specifier: string) => string,
  ): ReturnType<Meaning> {
    const isQualified = all[0] === file.main && all.length > 1;
    const [head, ...rest] = isQualified ? all.slice(1) : all;
    const length = Number(isQualified) + 1;
    const owner = owners.get(head);
    if (owner && !isValue) return { type: owner, length };
    if (file.nested.has(head)) return { type: word(`${namespaceName(draft.source)}.${head}`), length };
    const node = implementations.get(head);
    const home = node && this.found.draftOf(node);
    const name =
      home && (declaredName(home.source, node) ?? ts.getNameOfDeclaration(node as ts.Declaration)?.getText());
    if (home && name) return { type: { kind: "name", name, from: home.path }, length };
    if (head === file.main) return { type: word(namespaceName(draft.source) ?? head), length };
    const imported = file.imported.get(head);
    const from = imported && locate(imported.specifier);
    if (!imported || !from) return undefined;
    const member = imported.name ?? rest[0];
    const type = this.compiler.moved({ kind: "name", name: member ?? head, from });
    return { type, length: length + Number(imported.name === undefined && member !== undefined) };
  }
}

export function stays(file: string, reason: string): string {
  return `${file} stays as it is, and remains the published types: ${reason}.`;
}

function reexport(file: ContractFile, { source, target }: Draft): string | null {
  if (file.path === declarationPath(source.path)) return null;
  const { quote, semicolon, newline } = source.style;
  const relative = path.posix.relative(path.posix.dirname(file.path), target).replace(/\.([cm]?)tsx?$/, ".$1js");
  const specifier = quote + (relative.startsWith("../") ? relative : `./${relative}`) + quote;
  const name = file.main ?? "api";
  const defaults = file.isRequired ? `default, default as ${quote}module.exports${quote}` : "default";
  const lines = source.isEsModule
    ? [
        `export * from ${specifier}`,
        ...(file.exported.has("default") ? [`export { ${defaults} } from ${specifier}`] : []),
      ]
    : [`import ${name} = require(${specifier})`, `export = ${name}`];
  return lines.map((line) => line + semicolon + newline).join("");
}
