/** Decides how one file names the types of other modules, and writes the imports that this takes. */
import path from "node:path";
import ts from "typescript";
import type { Draft, Project, Shape, Visible } from "../draft";
import { canExportTypes, classesOf, exportsOf, listedExports, namespaceName } from "../modules";
import { importsOf, takenBy } from "../requires";
import { keyOf } from "../source";
import { hasModifier, loadBehind, required } from "../syntax";
import { UNKNOWN, word, type Name, type Type } from "../types";
import type { Naming } from "./printer";
import type { Raised } from "./raised";

export const PACKAGE = "package:";
/** The name of a module's own type, `typeof import(…)`. */
export const WHOLE_MODULE = "*";

/** Says which source, or which `package:NAME`, a specifier in a file stands for. */
export type Locate = (specifier: string, from: Draft) => string;

export function visibleOf(project: Project, draft: Draft): Visible {
  const { source, target } = draft;
  const classes = classesOf(source);
  const shapes = project.shapesOf(draft.path).filter((shape) => shape.form !== "class");
  const names = [...shapes.map((shape) => shape.name), ...classes.keys()];
  const exports = exportsOf(source);
  const main = source.isEsModule
    ? [...classes].find(([, node]) => hasModifier(node, ts.SyntaxKind.DefaultKeyword))?.[0]
    : namespaceName(source);
  const renamed = (listedExports(draft) ?? []).filter(
    ({ local, exported }) => local !== exported && names.includes(local),
  );
  const literal =
    exports.form === "replaced" ? exports.value : exports.form === "stated" ? exports.assignments[0].right : undefined;
  const values =
    literal && ts.isObjectLiteralExpression(literal) ? literal.properties.filter(ts.isShorthandPropertyAssignment) : [];
  return {
    target,
    ...(main && names.includes(main) ? { main } : {}),
    names: canExportTypes(draft) ? names : [],
    renamed: Object.fromEntries(renamed.map(({ local, exported }) => [local, exported])),
    values: values.map(({ name }) => name.text).filter((name) => names.includes(name)),
  };
}

/** Whether a file has to declare a shape itself: it owns it, or the owner has no way to export it. */
export function isLocal(project: Project, draft: Draft, shape: Shape): boolean {
  return (
    shape.owner === draft.path ||
    (shape.form === "type" && !project.visible.get(shape.owner)?.names.includes(shape.name))
  );
}

export class Imports implements Naming {
  /** The sources whose types this file mentions. */
  readonly sources = new Set<string>();
  private readonly resolved = new Map<string, string | Type>();
  private readonly lists = new Map<string, string[]>();
  private readonly locals = new Map<string, string>();
  private readonly wholes: string[] = [];
  private readonly taken: Set<string>;
  private names?: string[];

  constructor(
    private readonly project: Project,
    private readonly draft: Draft,
    private readonly locate: Locate,
    /** Shapes that are written out where they are used, having no name in this file. */
    private readonly inlined: Set<Shape>,
    private readonly raised: Raised = new Map(),
  ) {
    this.taken = new Set([...project.shapesOf(draft.path).map((shape) => shape.name), ...raised.values()]);
  }

  knows(symbol: string): boolean {
    return symbol.startsWith("Symbol.") || this.draft.source.topLevel(symbol.split(".")[0]) !== undefined;
  }

  resolve(name: Name): string | Type {
    const key = `${name.from}#${name.name}${name.typeOf ? " value" : ""}${name.inline ? " inline" : ""}${name.args && this.draft.source.topLevel(name.name) ? " generic" : ""}`;
    const meaning = this.resolved.get(key) ?? this.find(name);
    this.resolved.set(key, meaning);
    return meaning;
  }

  lines(): string[] {
    const { semicolon } = this.draft.source.style;
    const lists = [...this.lists].map(
      ([specifier, names]) => `import type { ${names.sort().join(", ")} } from ${specifier}`,
    );
    const fromOf = (line: string): string =>
      (line.startsWith("type") ? "~~" : "") + line.replace(/^[^'"]*['"]/, "").replace(/^\./, "~");
    return [...lists, ...this.wholes]
      .sort((one, other) => (fromOf(one) < fromOf(other) ? -1 : 1))
      .map((line) => line + semicolon);
  }

  private find(type: Name): string | Type {
    const { name, from } = type;
    const { source } = this.draft;
    const shape = this.project.shape(type);
    if (!from) return this.isShadowed(name.split(".")[0]) ? `globalThis.${name}` : name;
    if (shape && this.inlined.has(shape)) return shape.type;
    if (from === source.path && name === WHOLE_MODULE) return word("object");
    if (from === source.path) return name;
    if (shape && isLocal(this.project, this.draft, shape))
      return this.locals.get(`${from}#${name}`) ?? this.claim(from, name);

    const visible = this.project.visible.get(from);
    if (!visible && !from.startsWith(PACKAGE)) return UNKNOWN;
    const place = visible ? (this.ownName(from) ?? this.relative(visible.target)) : from.slice(PACKAGE.length);
    const specifier = source.style.quote + place + source.style.quote;
    if (visible) this.sources.add(from);
    if (name === WHOLE_MODULE) return `typeof import(${specifier})`;
    const isMain = visible?.main === name || type.main === true;
    const exported = visible?.renamed && Object.hasOwn(visible.renamed, name) ? visible.renamed[name] : name;
    const existing = type.inline ? undefined : this.existing(from, name, exported, isMain);
    if (existing) return existing;
    if (type.typeOf && visible && !isMain) return word(`typeof import(${specifier}).${exported}`);
    if (visible && !visible.foreign && !isMain && !visible.names.includes(name)) {
      return visible.values.includes(name) ? `InstanceType<typeof import(${specifier}).${name}>` : word("object");
    }

    // Inside `declare module`, only this form can name a file.
    if (type.inline || this.draft.declared.described?.patterns.length)
      return `import(${specifier})${isMain ? "" : `.${exported}`}`;

    const [head, ...rest] = name.split(".");
    const [imported] = exported.split(".");
    // A variable and a type may share a name, though a variable and an import may not.
    const [declaration] = source.topLevel(head)?.declarations ?? [];
    const call = declaration && loadBehind(declaration);
    const isVariable =
      declaration &&
      (ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration)) &&
      !/^(whole|alias)$/.test(call ? (this.draft.declared.imports[keyOf(call)] ?? "") : "");
    const isPlain =
      !type.args && !type.typeOf && !rest.length && (!isMain || (!source.isEsModule && shape?.form === "type"));
    if (isVariable && isPlain && !this.taken.has(head)) {
      this.taken.add(head);
      this.wholes.push(`type ${head} = import(${specifier})${isMain ? "" : `.${imported}`}`);
      return head;
    }
    const known = this.locals.get(`${from}#${head}`);
    if (known) return [known, ...rest].join(".");
    const local = this.claim(from, head);
    if (isMain)
      this.wholes.push(
        source.isEsModule || visible?.target.endsWith(".mts")
          ? `import type ${local} from ${specifier}`
          : `import type ${local} = require(${specifier})`,
      );
    else
      this.lists.set(specifier, [
        ...(this.lists.get(specifier) ?? []),
        local === imported ? local : `${imported} as ${local}`,
      ]);
    return [local, ...rest].join(".");
  }

  /** A name for another file's type that means nothing else here. */
  private claim(from: string, name: string): string {
    const { source } = this.draft;
    let local = name;
    while (source.topLevel(local) || source.free.has(local) || this.taken.has(local)) local += "Type";
    this.taken.add(local);
    this.locals.set(`${from}#${name}`, local);
    return local;
  }

  private isShadowed(name: string): boolean {
    return this.taken.has(name) || (this.draft.source.topLevel(name)?.declarations.some(ts.isClassLike) ?? false);
  }

  /** The name under which the file's own imports already bring in a type. */
  private existing(from: string, own: string, name: string, isMain: boolean): string | undefined {
    const { source, declared } = this.draft;
    const same = (specifier: string): boolean =>
      this.locate(specifier, this.draft).replace("node:", "") === from.replace("node:", "");
    for (const [call, local] of this.raised) if (isMain && same(required(call) ?? "")) return local;
    for (const statement of source.tree.statements) {
      if (ts.isImportDeclaration(statement) && same((statement.moduleSpecifier as ts.StringLiteral).text)) {
        const bindings = statement.importClause?.namedBindings;
        const named =
          bindings && ts.isNamedImports(bindings)
            ? bindings.elements.find((one) => (one.propertyName ?? one.name).text === name)
            : undefined;
        const local = isMain ? statement.importClause?.name : named?.name;
        if (local) return local.text;
      }
      for (const declaration of ts.isVariableStatement(statement) ? statement.declarationList.declarations : []) {
        const call = loadBehind(declaration);
        if (!call || !same(required(call) ?? "")) continue;
        const form = declared.imports[keyOf(call)];
        if (form === "whole" && (isMain || from.startsWith(PACKAGE)))
          return declaration.name.getText() + (isMain ? "" : `.${name}`);
        // A property of an exported object is only a value.
        const visible = this.project.visible.get(from);
        const isType = !visible || visible.foreign || visible.names.includes(own);
        const taken =
          form === "alias" && isType ? takenBy(declaration).find(({ member }) => member === name) : undefined;
        if (taken) return taken.name.getText();
      }
    }
    return undefined;
  }

  /** The package name or alias by which the file loads a source. A path into another package would not ship. */
  private ownName(from: string): string | undefined {
    this.names ??= importsOf(this.draft.source).filter((specifier) => !/^[./]|\?/.test(specifier));
    return this.names.find((specifier) => this.locate(specifier, this.draft) === from);
  }

  private relative(target: string): string {
    const relative = path.posix
      .relative(path.posix.dirname(this.draft.target), target)
      .replace(/\.([cm]?)tsx?$/, ".$1js");
    const specifier = relative.startsWith("../") ? relative : `./${relative}`;
    const isSpelled =
      (this.draft.source.isEsModule || this.draft.declared.described?.es) && !omitsExtensions(this.project, this.draft);
    return isSpelled ? specifier : specifier.replace(/\.js$/, "");
  }
}

const styles = new WeakMap<Project, Map<string, boolean>>();

/** Whether the ES modules around a file leave out the extension of what they import, as they may under a bundler. */
function omitsExtensions(project: Project, draft: Draft): boolean {
  const known = styles.get(project) ?? new Map<string, boolean>();
  const top = ({ path }: Draft): string => path.split("/").slice(0, -1).slice(0, 2).join("/");
  const omits = (other: Draft): boolean =>
    top(other) === top(draft) && other.source.isEsModule && /\bfrom\s*["']\.\.?\/[\w/-]*["']/.test(other.source.text);
  const found = known.get(top(draft)) ?? [...project.drafts.values()].some(omits);
  styles.set(project, known.set(top(draft), found));
  return found && !draft.target.endsWith(".mts");
}
