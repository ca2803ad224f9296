// The names that a file declares, each with its type.

import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { isAny } from "./any";
import { componentOf } from "./components";
import type { Declared } from "./protocol";
import { dotted, hasModifier, inner, isAssignment, isFunction, keyOf, lineAt, lineOf, member, outer } from "./syntax";

const K = ts.SyntaxKind;
const LONGEST = 1000;
const EXPORTS = /^(module\.)?exports(\.|$)/;
const FORMAT =
  ts.TypeFormatFlags.NoTruncation |
  ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope |
  ts.TypeFormatFlags.WriteArrowStyleSignature;

const printed = new WeakMap<ts.Type, string>();

function written(node: ts.Node, end = node.end): string {
  const text = node.getSourceFile().text.slice(node.getStart(), end);
  if (!/[/\n\r]/.test(text)) return text.trim();
  // A string is matched too, so that what looks like a comment inside it stays.
  const pattern = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|(?:\s|\/\/.*|\/\*[^]*?\*\/)+/g;
  return text.replace(pattern, (_, literal?: string) => literal ?? " ").trim();
}

/** Where a declaration stops saying what its type is. */
function endOfHead(node: ts.Node): number {
  if (isFunction(node)) return node.body.pos;
  if (ts.isClassLike(node) || ts.isInterfaceDeclaration(node) || ts.isEnumDeclaration(node))
    return node.members.pos - 1;
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertyAssignment(node))
    return node.initializer?.pos ?? node.end;
  return node.end;
}

function lastValue(node: ts.Node): ts.Node {
  const value = inner(node);
  return isAssignment(value) ? lastValue(value.right) : value;
}

function qualified(owner: string, key: string): string {
  return owner ? `${owner}.${key}` : key;
}

class Symbols {
  private readonly found = new Map<string, Declared>();
  private readonly exported = new Set<string>();
  private readonly hidden = new Set<string>();

  constructor(
    private readonly analysis: Analysis,
    private readonly pair: Pair,
  ) {}

  list(): Declared[] {
    const { file } = this.pair;
    for (const statement of file.statements)
      if (componentOf(file)?.spells(statement) ?? true) this.statement(statement, "");
    const all = [...this.found.values()];
    for (const symbol of all) {
      const { name } = symbol;
      symbol.exported = !this.hidden.has(name) && (this.exported.has(name) || this.exported.has(name.split(".")[0]));
    }
    return all.sort((a, b) => a.line - b.line);
  }

  private statement(node: ts.Node, owner: string): void {
    const named = (name: string) => {
      if (hasModifier(node, K.ExportKeyword)) this.exported.add(qualified(owner, name));
      return qualified(owner, name);
    };
    if (ts.isFunctionDeclaration(node)) this.function(named(node.name?.text ?? "default"), "function", node);
    else if (ts.isClassDeclaration(node)) this.class(named(node.name?.text ?? "default"), node);
    else if (ts.isInterfaceDeclaration(node)) {
      const name = named(node.name.text);
      this.add(name, "interface", node, () => this.header(node));
      for (const each of node.members) this.member(name, each);
    } else if (ts.isTypeAliasDeclaration(node)) this.add(named(node.name.text), "type", node, () => written(node.type));
    else if (ts.isEnumDeclaration(node)) this.add(named(node.name.text), "enum", node, () => written(node));
    else if (ts.isVariableStatement(node)) for (const it of node.declarationList.declarations) this.variable(it, named);
    else if (ts.isModuleDeclaration(node) && node.body && ts.isIdentifier(node.name)) {
      const within = node.flags & ts.NodeFlags.GlobalAugmentation ? owner : named(node.name.text);
      this.statement(node.body, within);
    } else if (ts.isExportDeclaration(node)) {
      const names = !node.moduleSpecifier && node.exportClause;
      if (names && ts.isNamedExports(names))
        for (const it of names.elements) this.exported.add((it.propertyName ?? it.name).text);
    } else if (ts.isExportAssignment(node)) this.wholeExport(node.expression);
    else if (ts.isExpressionStatement(node)) this.expression(node.expression);
    else if (ts.isBlock(node) || ts.isModuleBlock(node) || ts.isIfStatement(node) || ts.isTryStatement(node))
      ts.forEachChild(node, (child) => this.statement(child, owner));
  }

  private variable(node: ts.VariableDeclaration | ts.BindingElement, named: (name: string) => string): void {
    const value = ts.isVariableDeclaration(node) && node.initializer ? lastValue(node.initializer) : undefined;
    if (value && this.pair.after.isRequire(member(value)?.owner ?? value)) return;
    if (!ts.isIdentifier(node.name)) {
      for (const it of node.name.elements) if (ts.isBindingElement(it)) this.variable(it, named);
      return;
    }
    if (node.name.text === "exports" || node.name.text === "module") return;
    const name = named(node.name.text);
    for (let it = node.initializer && inner(node.initializer); it && isAssignment(it); it = inner(it.right))
      if (EXPORTS.test(dotted(it.left))) this.exported.add(name);
    this.value(name, node, value, ["function", "variable"]);
  }

  private expression(expression: ts.Node): void {
    const node = inner(expression);
    if (ts.isPrefixUnaryExpression(node)) this.expression(node.operand);
    else if (ts.isCallExpression(node)) this.call(node);
    else if (isAssignment(node)) {
      this.assignment(node);
      if (isAssignment(inner(node.right))) this.expression(node.right);
    }
  }

  private call(node: ts.CallExpression): void {
    const callee = dotted(node.expression);
    const [target, second, third] = node.arguments.map(inner);
    const owner = target && this.nameOf(target);
    if (callee === "Object.assign" && owner && second && ts.isObjectLiteralExpression(second)) {
      for (const each of second.properties) this.member(owner, each);
    } else if (callee === "Object.defineProperty" && owner && third && ts.isStringLiteral(second)) {
      const property = this.analysis.checker.getTypeAtLocation(node.arguments[0]).getProperty(second.text);
      if (property) this.add(qualified(owner, second.text), "property", second, () => this.typeOfSymbol(property));
    } else {
      // The top level of a module in a wrapper, such as UMD's, is the body of the wrapper or of its factory.
      const called = inner(node.expression);
      const wrapper = /^(call|apply)$/.test(member(called)?.key ?? "") ? member(called)?.owner : called;
      if (!wrapper || !isFunction(wrapper)) return;
      for (const it of [wrapper, ...node.arguments.map(inner)]) if (isFunction(it)) this.statement(it.body, "");
    }
  }

  private assignment(node: ts.BinaryExpression): void {
    const path = dotted(node.left);
    const value = lastValue(node.right);
    if (/^(module\.)?exports$/.test(path)) return this.wholeExport(value);
    if (!path.includes(".")) return;
    const name = this.nameOf(node.left);
    if (path.endsWith(".prototype")) {
      if (ts.isObjectLiteralExpression(value)) for (const each of value.properties) this.member(name, each);
      return;
    }
    const isExport = EXPORTS.test(path) && !name.includes(".");
    if (isExport) this.exported.add(name);
    if (isExport && ts.isIdentifier(value) && value.text === name) return;
    this.value(name, inner(node.left), value, isExport ? ["function", "variable"] : ["method", "property"]);
  }

  private wholeExport(expression: ts.Node): void {
    const value = lastValue(expression);
    if (ts.isIdentifier(value)) this.exported.add(value.text);
    else if (ts.isObjectLiteralExpression(value)) {
      for (const each of value.properties) {
        const alias = ts.isPropertyAssignment(each) ? inner(each.initializer) : each.name;
        this.exported.add(keyOf(each.name) ?? "");
        if (alias && ts.isIdentifier(alias)) this.exported.add(alias.text);
        this.member("", each);
      }
    } else if (isFunction(value) || ts.isClassExpression(value)) {
      const name = keyOf(value.name) ?? "default";
      this.exported.add(name);
      if (isFunction(value)) this.function(name, "function", value);
      else this.class(name, value);
    }
  }

  /** `Layer.match` for `Layer.prototype.match`, and `parse` for `exports.parse`. */
  private nameOf(node: ts.Node): string {
    return dotted(node)
      .replace(EXPORTS, "")
      .replace(/\.prototype\b/, "");
  }

  /** A variable, member or property, with what it is given. `kinds` are for a function, and for anything else. */
  private value(name: string, node: ts.Node, value: ts.Node | undefined, kinds: Declared["kind"][]): void {
    if (value && ts.isClassExpression(value)) {
      const own = value.name?.text ?? name;
      if (this.exported.has(name)) this.exported.add(own);
      this.class(own, value);
      if (own === name) return;
    }
    const given = value && isFunction(value) ? value : undefined;
    const symbol = this.add(name, kinds[given ? 0 : 1], node, () => this.typeOf(node, value));
    if (given) this.cover(symbol, given);
    if (ts.isPropertyAccessExpression(node)) {
      // Its type is written where the owner's is.
      for (const it of this.analysis.checker.getSymbolAtLocation(node.name)?.declarations ?? [])
        if (it.getSourceFile() === this.pair.file && (ts.isTypeElement(it) || ts.isClassElement(it)))
          this.cover(symbol, it);
    }
    if (given) this.ownMembers(name, given);
    else if (value && ts.isObjectLiteralExpression(value)) {
      const isCode = (it: ts.Node) => isFunction(ts.isPropertyAssignment(it) ? inner(it.initializer) : it);
      for (const each of value.properties.filter(isCode)) this.member(name, each);
    }
  }

  private function(name: string, kind: Declared["kind"], node: ts.SignatureDeclaration): void {
    this.add(name, kind, node, () => this.signatures(node));
    if (kind === "function") this.ownMembers(name, node);
  }

  /** The functions that a constructor function gives its instance. */
  private ownMembers(owner: string, node: ts.Node): void {
    if (!isFunction(node) || !ts.isBlock(node.body) || !/^[A-Z][^.]*$/.test(owner)) return;
    for (const { expression } of node.body.statements.filter(ts.isExpressionStatement)) {
      if (!isAssignment(expression) || !isFunction(lastValue(expression.right))) continue;
      const access = member(expression.left);
      if (access?.owner.kind !== K.ThisKeyword) continue;
      this.value(qualified(owner, access.key), inner(expression.left), lastValue(expression.right), ["method"]);
    }
  }

  private class(name: string, node: ts.ClassLikeDeclaration): void {
    this.add(name, "class", node, () => this.header(node));
    for (const each of node.members) this.member(name, each);
  }

  private member(owner: string, node: ts.ClassElement | ts.TypeElement | ts.ObjectLiteralElement): void {
    const computed = node.name && ts.isComputedPropertyName(node.name) ? written(node.name) : undefined;
    const key = ts.isConstructorDeclaration(node) ? "constructor" : (keyOf(node.name) ?? computed);
    if (key === undefined) return;
    const name = qualified(owner, key);
    if (key.startsWith("#") || hasModifier(node, K.PrivateKeyword)) this.hidden.add(name);
    const kinds: Declared["kind"][] = owner ? ["method", "property"] : ["function", "variable"];
    if (ts.isFunctionLike(node) && !ts.isAccessor(node)) this.function(name, kinds[0], node);
    else if (owner || !ts.isShorthandPropertyAssignment(node)) {
      const value = ts.isPropertyAssignment(node) || ts.isPropertyDeclaration(node) ? node.initializer : undefined;
      if (!owner && value && dotted(value) === key) return;
      this.value(name, node, value && lastValue(value), kinds);
    }
    if (ts.isConstructorDeclaration(node)) {
      for (const it of node.parameters)
        if (ts.isParameterPropertyDeclaration(it, node))
          this.value(qualified(owner, it.name.text), it, undefined, kinds);
    }
  }

  /** Overloads, accessors, and a member that is declared in one place and assigned in another, are one symbol. */
  private add(name: string, kind: Declared["kind"], node: ts.Node, type: () => string): Declared {
    const key = `${name} ${kind === "interface" || kind === "type"}`;
    const line = lineOf(ts.getNameOfDeclaration(node as ts.Declaration) ?? node);
    let symbol = this.found.get(key);
    if (!symbol) {
      const text = this.portable(type());
      const short = text.length > LONGEST ? `${text.slice(0, LONGEST - 3)}...` : text;
      this.found.set(key, (symbol = { name, kind, line, type: short, exported: false, spans: [] }));
    } else if (isFunction(node) ? !ts.isAccessor(node) : ts.isPropertyAccessExpression(node) && kind === "method") {
      // A reader wants the line of the code.
      Object.assign(symbol, { line }, symbol.kind === "property" ? { kind } : {});
    }
    this.cover(symbol, node);
    return symbol;
  }

  private cover({ spans }: Declared, node: ts.Node): void {
    const [first, last] = [lineOf(node), lineAt(this.pair.file, endOfHead(node))];
    if (!spans.some(([from, to]) => from <= first && last <= to)) spans.push([first, last]);
  }

  private header(node: ts.ClassLikeDeclaration | ts.InterfaceDeclaration): string {
    return written(node, endOfHead(node)).replace(/^((export|default|declare) )+/, "");
  }

  private typeOf(node: ts.Node, value: ts.Node | undefined): string {
    const { checker } = this.analysis;
    const annotated = ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertySignature(node);
    const isOptional = "questionToken" in node && node.questionToken;
    if ((annotated || ts.isGetAccessor(node)) && node.type && !isOptional) return written(node.type);
    const type = checker.getTypeAtLocation(ts.isAccessor(node) || annotated ? node.name : node);
    return this.print(isAny(type) && value ? checker.getTypeAtLocation(outer(value)) : type);
  }

  private typeOfSymbol(symbol: ts.Symbol): string {
    return this.print(this.analysis.checker.getTypeOfSymbol(symbol));
  }

  private print(type: ts.Type): string {
    let text = printed.get(type);
    if (text === undefined) printed.set(type, (text = this.analysis.checker.typeToString(type, undefined, FORMAT)));
    return text;
  }

  /** What a caller sees: the overloads, if there are any. */
  private signatures(node: ts.SignatureDeclaration): string {
    const { checker } = this.analysis;
    // The first of its declarations comes here first, and one with a body has none after it.
    const all = isFunction(node) ? [] : node.name && checker.getSymbolAtLocation(node.name)?.declarations;
    const overloads = all?.filter(ts.isFunctionLike).filter((it) => !isFunction(it));
    const texts = (overloads?.length ? overloads : [node]).map((it) => this.signature(it));
    return texts.length > 1 ? texts.map((text) => `(${text})`).join(" & ") : texts[0];
  }

  private signature(node: ts.SignatureDeclaration): string {
    const { checker } = this.analysis;
    const signature = checker.getSignatureFromDeclaration(node);
    if (!signature) return "";
    // Where all is written out, the text costs far less than the checker's printer.
    if (!node.parameters.every((it) => it.type && ts.isIdentifier(it.name)))
      return checker.signatureToString(signature, undefined, FORMAT);
    const parameters = node.parameters.map((it) => {
      const mark = checker.isOptionalParameter(it) && !it.dotDotDotToken ? "?" : "";
      return `${it.dotDotDotToken ? "..." : ""}${it.name.getText()}${mark}: ${written(it.type ?? it)}`;
    });
    const generic = node.typeParameters ? `<${node.typeParameters.map((it) => written(it)).join(", ")}>` : "";
    const result = node.type ? written(node.type) : this.print(signature.getReturnType());
    return `${ts.isConstructorDeclaration(node) ? "new " : ""}${generic}(${parameters.join(", ")}) => ${result}`;
  }

  /** The checker names a module by its whole path, which is that of a workspace. */
  private portable(text: string): string {
    if (!text.includes('import("/')) return text;
    return text
      .replace(/import\("\/[^"]*\/node_modules\/(@types\/)?/g, 'import("')
      .replaceAll(`import("${this.analysis.request.folder}/`, 'import("./');
  }
}

export function symbolsOf(analysis: Analysis, pair: Pair): Declared[] {
  return new Symbols(analysis, pair).list();
}
