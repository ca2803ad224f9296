/** The types that the platform and the project's dependencies offer, and how to name them. */
import ts from "typescript";
import { UNKNOWN, type Name } from "./types";
import { PACKAGE } from "./write/imports";

/** Where a class that two modules export is best known from. */
const HOME_MODULES = ["events", "stream", "net", "http", "https", "url", "fs", "util"];

export class Library {
  private readonly checker: ts.TypeChecker;
  private readonly names = new Map<ts.Declaration, Name>();
  private readonly classes = new Map<string, ts.Symbol>();

  /** `packages` holds each imported package's module symbol by its specifier. */
  constructor(
    program: ts.Program,
    packages: Map<string, ts.Symbol>,
    /** Finds that of any other installed package. */
    private readonly moduleOf: (specifier: string) => ts.Symbol | undefined,
  ) {
    this.checker = program.getTypeChecker();
    const rank = (name: string): number =>
      HOME_MODULES.includes(name.slice(5)) ? HOME_MODULES.indexOf(name.slice(5)) : HOME_MODULES.length;
    const builtIn = this.checker.getAmbientModules().map((symbol) => [symbol.name.slice(1, -1), symbol] as const);
    const modules = builtIn
      .filter(([name]) => name.startsWith("node:"))
      .sort(([one], [other]) => rank(one) - rank(other));
    const rare = new Set<string>();
    for (const [specifier, module] of [...modules, ...packages]) {
      const whole = packages.has(specifier) ? this.mainOf(module) : undefined;
      if (whole?.declarations && !this.names.has(whole.declarations[0])) {
        const name = ts.getNameOfDeclaration(whole.declarations[0])?.getText() ?? whole.name;
        this.names.set(whole.declarations[0], { kind: "name", name, from: PACKAGE + specifier, main: true });
        if (!this.classes.has(name)) this.classes.set(name, whole);
      }
      for (const exported of this.checker.getExportsOfModule(module)) {
        const symbol = exported.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(exported) : exported;
        const declaration = symbol.declarations?.[0];
        if (
          !declaration ||
          !(symbol.flags & ts.SymbolFlags.Type) ||
          this.names.has(declaration) ||
          exported.name === "default"
        )
          continue;
        this.names.set(declaration, { kind: "name", name: exported.name, from: PACKAGE + specifier });
        const isClass =
          symbol.flags & ts.SymbolFlags.Class || (symbol.flags & ts.SymbolFlags.Interface && packages.has(specifier));
        // What the project imports comes before a namesake in one of Node's rarer modules, such as the inspector's `Session`.
        const isFree =
          !this.classes.has(exported.name) ||
          (packages.has(specifier) && (symbol.flags & ts.SymbolFlags.Class) !== 0 && rare.delete(exported.name));
        if (!isClass || !isFree) continue;
        this.classes.set(exported.name, symbol);
        if (!packages.has(specifier) && rank(specifier) === HOME_MODULES.length) rare.add(exported.name);
      }
    }
  }

  /** The class in a package's `export =`. */
  private mainOf(module: ts.Symbol): ts.Symbol | undefined {
    const alias = module.exports?.get(ts.InternalSymbolName.ExportEquals);
    const symbol = alias && alias.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(alias) : undefined;
    return symbol && symbol.flags & ts.SymbolFlags.Class ? symbol : undefined;
  }

  /** How to name a type that is declared outside the project. */
  nameOf(symbol: ts.Symbol): Name | undefined {
    const declaration = symbol.declarations?.[0];
    if (!declaration) return undefined;
    let [name, outermost] = [symbol.name, symbol];
    for (let above: ts.Node = declaration.parent; ; above = above.parent) {
      if (ts.isSourceFile(above) && !ts.isExternalModule(above)) return { kind: "name", name };
      if (ts.isSourceFile(above)) return this.names.get(declaration) ?? this.exportedName(outermost, name);
      if (!ts.isModuleDeclaration(above)) continue;
      if (above.flags & ts.NodeFlags.GlobalAugmentation) return { kind: "name", name };
      if (ts.isStringLiteral(above.name)) return this.names.get(declaration);
      name = `${above.name.text}.${name}`;
      outermost = this.checker.getSymbolAtLocation(above.name) ?? outermost;
    }
  }

  /** A type of a package that the sources reach only through others, or one inside a namespace. */
  private exportedName(outermost: ts.Symbol, name: string): Name | undefined {
    const file = outermost.declarations?.[0].getSourceFile().fileName ?? "";
    const folder = /^(?!.*node_modules.*node_modules).*node_modules\/(?:@types\/)?((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1];
    const specifier = folder?.replace(/^(.+)__/, "@$1/");
    const module = specifier && this.moduleOf(specifier);
    const [head, ...rest] = name.split(".");
    const exported = module && this.checker.tryGetMemberInModuleExports(head, module);
    const target =
      exported && (exported.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(exported) : exported);
    const isSame = target && target.declarations?.[0] === outermost.declarations?.[0];
    return isSame ? { kind: "name", name: [head, ...rest].join("."), from: PACKAGE + specifier } : undefined;
  }

  /** Whether the language itself has a type of this name, which no type of ours should hide. */
  isBuiltIn(name: string): boolean {
    return (
      this.global(name)?.declarations?.some((node) =>
        /\/lib\.(es|decorators)[\w.]*\.d\.ts$/.test(node.getSourceFile().fileName),
      ) ?? false
    );
  }

  /** Whether a `declare module` gives a specifier its types. */
  isDeclared(specifier: string): boolean {
    return this.checker.getAmbientModules().some(({ name }) => name === `"${specifier}"`);
  }

  globalType(name: string): Name | undefined {
    const symbol = this.global(name);
    return symbol && this.instantiated(symbol);
  }

  /** The type for the nearest typed class in a chain such as `TLSSocket<Socket<`. */
  instanceOf(chain: string): Name | undefined {
    const symbol = this.classIn(chain);
    return symbol && this.instantiated(symbol);
  }

  /** The DOM's class for a tag, such as `HTMLInputElement`. */
  elementOf(tag: string): Name | undefined {
    const map = this.global("HTMLElementTagNameMap");
    const member = map && this.checker.getDeclaredTypeOfSymbol(map).getProperty(tag);
    return member && this.nameOf(this.checker.getTypeOfSymbol(member).symbol);
  }

  hasMember(chain: string, name: string): boolean {
    const symbol = this.classIn(chain);
    return symbol !== undefined && this.checker.getDeclaredTypeOfSymbol(symbol).getProperty(name) !== undefined;
  }

  mayLack(chain: string, name: string): boolean {
    const symbol = this.classIn(chain);
    const member = symbol && this.checker.getDeclaredTypeOfSymbol(symbol).getProperty(name);
    return member !== undefined && (member.flags & ts.SymbolFlags.Optional) !== 0;
  }

  private classIn(chain: string): ts.Symbol | undefined {
    // Code that meets one kind of error can meet any.
    for (const name of /(^|<)Error<$/.test(chain) ? ["Error"] : chain.split("<")) {
      const global =
        name === "Timeout"
          ? this.global("NodeJS", ts.SymbolFlags.Namespace)?.exports?.get(name as ts.__String)
          : this.global(name);
      const isValue =
        global !== undefined &&
        (name === "Timeout" || name === "RegExpMatchArray" || this.global(name, ts.SymbolFlags.Value) !== undefined);
      const found = isValue ? global : this.classes.get(name);
      // An interface is no one's base class, so there its name is only a coincidence.
      const symbol =
        isValue || chain.startsWith(name) || (found && found.flags & ts.SymbolFlags.Class) ? found : undefined;
      if (symbol && name !== "Object" && name !== "Function") return symbol;
    }
    return undefined;
  }

  private global(name: string, meaning = ts.SymbolFlags.Type): ts.Symbol | undefined {
    return name ? this.checker.resolveName(name, undefined, meaning, false) : undefined;
  }

  private instantiated(symbol: ts.Symbol): Name | undefined {
    const name = this.nameOf(symbol);
    const lists = (symbol.declarations ?? []).map((node) =>
      "typeParameters" in node ? ((node.typeParameters ?? []) as ts.TypeParameterDeclaration[]) : [],
    );
    const needed = lists.some((list) => list[0]?.default)
      ? []
      : (lists.find((list) => list.length) ?? []).filter((parameter) => !parameter.default);
    return name && needed.length ? { ...name, args: needed.map(() => ({ type: UNKNOWN })) } : name;
  }
}

/** A package's declarations are a module, or a script with `declare module` in it. */
export function moduleIn(program: ts.Program, file: string | undefined, specifier: string): ts.Symbol | undefined {
  const [checker, tree] = [program.getTypeChecker(), file ? program.getSourceFile(file) : undefined];
  return (
    tree &&
    (checker.getSymbolAtLocation(tree) ?? checker.getAmbientModules().find(({ name }) => name === `"${specifier}"`))
  );
}
