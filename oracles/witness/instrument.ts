// Rewrites migrated files, so that each value that passes an annotation, a cast or a `!` is tested against its type.

import ts from "typescript";
import { Forms } from "./forms";
import type { Claim, Need, Place, Table } from "./protocol";

const K = ts.SyntaxKind;
const LONGEST = 100;
/** Starts the number of a place in the rewritten text, where it can then be told from any other number. */
export const PLACE = "__stepstone_place_";
const HOOKS = "__stepstone()";
/** These convert whatever they are given, and the compiler has no way to say so. */
const CONVERTING = /^([-+*/%&|^<>]|\*\*|<<|>>>?|[<>]=|[-+*/%&|^]=|[!=]==?)$/;

type Body = ts.FunctionLikeDeclaration & { body: ts.ConciseBody };

interface Loading {
  /** The specifier of the hooks. */
  hooks: string;
  isEntry: boolean;
  isEsModule: boolean;
}

export class Instrumenter {
  readonly places: Place[] = [];
  private readonly claims: Claim[] = [];
  private readonly numbers = new Map<ts.Node, number>();
  private readonly forms: Forms;
  private readonly checker: ts.TypeChecker;
  private readonly members = new Map<ts.Declaration, number>();
  /** The members that some code sets after their object is made, or that unmigrated code may give it. */
  private readonly later = new Set<string>();

  constructor(
    private readonly program: ts.Program,
    /** With the path of each. */
    private readonly files: Map<ts.SourceFile, string>,
    /** The sources that are still JavaScript. */
    scripts: ts.SourceFile[],
  ) {
    const isOwn = (node: ts.Node): boolean => files.has(node.getSourceFile());
    this.checker = program.getTypeChecker();
    this.forms = new Forms(this.checker, isOwn, (member) => this.memberPlace(member));
    for (const file of files.keys()) {
      let count = 0;
      walk(file, (node) => {
        this.numbers.set(node, count++);
        if (isAssignment(node) && ts.isPropertyAccessExpression(node.left)) this.later.add(node.left.name.text);
      });
    }
    for (const script of scripts) walk(script, (node) => ts.isIdentifier(node) && this.later.add(node.text));
  }

  get table(): Table {
    return { forms: this.forms.all, claims: this.claims };
  }

  /** JavaScript gets only what tells a call that throws from one that returns. */
  rewrite(file: ts.SourceFile, { hooks: specifier, isEntry, isEsModule }: Loading): string {
    const isTyped = this.files.has(file);
    const edits: [at: number, text: string][] = [];
    const visit = (node: ts.Node): void => {
      if (ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)) return;
      // The types are erased one file at a time.
      if (isTyped && ts.isExportSpecifier(node) && this.isOnlyType(node)) edits.push([node.getStart(), "type "]);
      const fn = hasBody(node.parent) && node.parent.body === node ? node.parent : undefined;
      const [entry, exit] = fn ? this.frame(fn, isTyped) : ["", ""];
      if (fn && ts.isBlock(node)) edits.push([afterDirectives(node.statements, node.getStart() + 1), `;${entry}`]);
      else if (fn) edits.push([node.getStart(), `{${entry}return `]);
      const hooks = isTyped && ts.isExpression(node) ? this.hooksAround(node) : [];
      // A call would be taken for the arguments of `new`.
      const [open, close] = ts.isNewExpression(node.parent) && node.parent.expression === node ? ["(", ")"] : [" ", ""];
      for (const hook of hooks) edits.push([node.getStart(), `${open}${hook}(`]);
      node.forEachChild(visit);
      for (const _ of hooks) edits.push([node.end, `))${close}`]);
      if (fn) edits.push(ts.isBlock(node) ? [node.end - 1, exit] : [node.end, `${exit}}`]);
    };

    const path = JSON.stringify(specifier);
    const isModule =
      isEsModule ||
      (!file.statements.some((one) => ts.isImportEqualsDeclaration(one) || isExportEquals(one)) &&
        file.statements.some((one) => isEsSyntax(one)));
    // A hoisted function, because in an import cycle this file's functions can run before its first line.
    const header = isModule
      ? `;import __witness from ${path};function __stepstone(){return __witness};`
      : `;var __witness;function __stepstone(){return __witness||(__witness=require(${path}))};`;
    const start = file.statements[0]?.getStart();
    if (start === undefined) return file.text;
    edits.push([afterDirectives(file.statements, start), header]);
    file.forEachChild(visit);
    // Node reads the names for `import` from the text of such a literal, and stops at a hook.
    for (const name of isTyped && !isModule ? literalExports(file) : [])
      edits.push([file.text.length, `\n;0&&(exports[${JSON.stringify(name)}]=0);`]);
    // The compiler ties an ES module's declared exports to its real ones.
    if (isTyped && isEntry && !isModule && /\bexports?\b/.test(file.text)) {
      const test = `${HOOKS}.outside().exports(${PLACE}${this.exportsPlace(file)},module.exports)`;
      edits.push([file.text.length, `\n;typeof module==="object"&&${test};`]);
    }

    let done = 0;
    const pieces = edits
      .sort(([one], [other]) => one - other)
      .map(([at, text]) => file.text.slice(done, (done = at)) + text);
    return pieces.join("") + file.text.slice(done);
  }

  private isOnlyType(node: ts.ExportSpecifier): boolean {
    const alias = ts.isTypeOnlyExportDeclaration(node) ? undefined : this.checker.getSymbolAtLocation(node.name);
    return alias !== undefined && !(this.checker.getAliasedSymbol(alias).flags & ts.SymbolFlags.Value);
  }

  /** A type that says nothing of its members declares no export, and so hides none. */
  private exportsPlace(file: ts.SourceFile): number {
    const { checker, forms } = this;
    const statement = file.statements.find(isExportEquals);
    if (!statement) return this.add(file, { kind: "exports", form: 0, declared: [], required: [], isTable: false });
    // Asked for the type of a class's name here, the compiler gives that of its instances.
    const { expression } = statement;
    const symbol = ts.isIdentifier(expression) ? checker.getSymbolAtLocation(expression) : undefined;
    const type = symbol ? checker.getTypeOfSymbol(symbol) : checker.getTypeAtLocation(expression);
    const parts = type.isUnion() ? type.types : [type];
    const isRequired = ({ name, flags, declarations }: ts.Symbol): boolean =>
      !(flags & (ts.SymbolFlags.Optional | ts.SymbolFlags.ConstEnum)) &&
      !/^(__@|#|prototype$)/.test(name) &&
      !this.later.has(name) &&
      !!declarations?.some((node) => this.files.has(node.getSourceFile()));
    return this.add(statement, {
      kind: "exports",
      form: forms.of(type),
      declared: parts.flatMap((part) => checker.getPropertiesOfType(part).map(({ name }) => name)).sort(),
      required: checker
        .getPropertiesOfType(type)
        .filter(isRequired)
        .map(({ name }) => name)
        .sort(),
      isTable: parts.some(
        (part) =>
          checker.isArrayLikeType(part) || !forms.isIdle(forms.of(part.getStringIndexType() ?? checker.getAnyType())),
      ),
    });
  }

  private overloadPlaces(fn: Body): number[] {
    const { checker, forms } = this;
    return overloadsOf(fn).flatMap((overload) => {
      const signature = checker.getSignatureFromDeclaration(overload);
      if (!signature) return [];
      const all = overload.parameters.filter(({ name }) => name.getText() !== "this");
      const fixed = all.filter(({ dotDotDotToken }) => !dotDotDotToken);
      const rest = all.slice(fixed.length).map((one) => checker.getTypeAtLocation(one).getNumberIndexType());
      return this.add(overload, {
        kind: "overload",
        parameters: fixed.map((one) => forms.of(checker.getTypeAtLocation(one))),
        least: fixed.filter((one) => !checker.isOptionalParameter(one)).length,
        rest: rest.length ? forms.of(rest[0] ?? checker.getAnyType()) : undefined,
        result: isPlain(fn) && !ts.isConstructorDeclaration(fn) ? forms.of(signature.getReturnType()) : 0,
      });
    });
  }

  /** The code that starts and ends a function's body. */
  private frame(fn: Body, hasTypes: boolean): [string, string] {
    const tests = (hasTypes ? fn.parameters : []).flatMap((parameter) => {
      // A function that is assigned takes its parameters' types from the declaration that it implements.
      const isTyped = parameter.type !== undefined || ts.isBinaryExpression(fn.parent);
      return (isTyped ? namesIn(parameter.name) : []).flatMap((name) => {
        // The object that a constructor is about to fill is not of its type yet.
        const type = name.text === "this" ? undefined : this.checker.getTypeAtLocation(name);
        const place = type && this.place(name === parameter.name ? parameter : name, type);
        return place === undefined ? [] : `__call.test(${PLACE}${place},${name.text});`;
      });
    });
    if (!canWrap(fn)) return [`var __call=${HOOKS}.outside();`, ""];
    if (tests.length) tests.push("__call.given();");
    const overloads = this.overloadPlaces(fn);
    if (overloads.length)
      tests.push(`__call.enter([${overloads.map((it) => PLACE + it).join()}],arguments,new.target);`);
    return [
      `var __call=new (${HOOKS}.Call)("${flowOf(fn)}");try{${tests.join("")}`,
      "}catch(__thrown){__call.threw();throw __thrown}finally{__call.leave()}",
    ];
  }

  /** The start of each call to put around an expression. */
  private hooksAround(node: ts.Expression): string[] {
    const { checker } = this;
    const { parent } = node;
    const promised: [at: ts.Node, type: ts.Type | undefined][] = [];
    const isCast = ts.isAsExpression(node) && !ts.isConstTypeReference(node.type);
    // A cast of a function cannot be tested where it stands, but what it promises of the result can.
    const isCastCall = ts.isCallExpression(node) && ts.isAsExpression(inner(node.expression));
    if ((isCast || isCastCall || ts.isNonNullExpression(node)) && isClaim(node) && !this.isConverted(node))
      promised.push([node, checker.getTypeAtLocation(node)]);
    if (
      (ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent)) &&
      parent.initializer === node &&
      parent.type
    )
      promised.push([parent, checker.getTypeFromTypeNode(parent.type)]);
    if (isAssignment(parent) && parent.right === node) promised.push([parent, this.storedAs(parent)]);
    const isResult = ts.isReturnStatement(parent) || (ts.isArrowFunction(parent) && parent.body === node);
    const fn = isResult ? ts.findAncestor(parent, hasBody) : undefined;
    if (fn?.type && isPlain(fn)) promised.push([fn.type, checker.getSignatureFromDeclaration(fn)?.getReturnType()]);

    const call =
      ts.findAncestor(node, (above) => hasBody(above.parent) && above.parent.body === above) && !isInHead(node)
        ? "__call"
        : `${HOOKS}.outside()`;
    // A call around a function or a class would take away the name that it gets from its place.
    const hooks = (ts.isFunctionLike(node) || ts.isClassExpression(node) ? [] : promised).flatMap(([at, type]) => {
      const place = type && this.place(at, type, at === node ? needOf(node) : undefined);
      return place === undefined ? [] : `${call}.test(${PLACE}${place},`;
    });
    // The operand of an `await` and the `await` itself are the last and the first that a function runs.
    const owner =
      ts.isAwaitExpression(node) || ts.isAwaitExpression(parent) ? ts.findAncestor(parent, hasBody) : undefined;
    if (owner?.parameters.length && call === "__call") {
      if (ts.isAwaitExpression(parent)) hooks.unshift("__call.pause(");
      if (ts.isAwaitExpression(node)) hooks.push("__call.resume(");
    }
    return fn && !fn.asteriskToken ? [...this.hooksOfResult(fn, node), ...hooks] : hooks;
  }

  /** The written type of a variable; or of a member, if the compiler could not check the value against it. */
  private storedAs({ left, right }: ts.BinaryExpression): ts.Type | undefined {
    const { checker } = this;
    const isMember = ts.isPropertyAccessExpression(left);
    const symbol = isMember || ts.isIdentifier(left) ? checker.getSymbolAtLocation(left) : undefined;
    const declaration = symbol?.valueDeclaration;
    if (!declaration || !this.files.has(declaration.getSourceFile())) return undefined;
    if (ts.isVariableDeclaration(declaration)) return declaration.type && checker.getTypeFromTypeNode(declaration.type);
    if (!(ts.isPropertySignature(declaration) || ts.isPropertyDeclaration(declaration)) || !declaration.type)
      return undefined;
    const given = checker.getTypeAtLocation(right);
    const isUnchecked = given.flags & ts.TypeFlags.Any || given === checker.getUnknownType().getNonNullableType();
    return isUnchecked ? checker.getTypeOfSymbol(symbol) : undefined;
  }

  private hooksOfResult(fn: Body, result: ts.Expression): string[] {
    const { checker } = this;
    if (isPlain(fn)) {
      const mayReject = (): boolean => {
        const type = checker.getTypeAtLocation(result);
        return (type.isUnion() ? type.types : [type]).some((part) => part.getProperty("then"));
      };
      return (overloadsOf(fn).length || (fn.parameters.length && mayReject())) && canWrap(fn)
        ? ["__call.returns("]
        : [];
    }
    const type = fn.type && checker.getSignatureFromDeclaration(fn)?.getReturnType();
    const place = fn.type && type && this.forms.promised(type) !== undefined ? this.place(fn.type, type) : undefined;
    return [`__call.gives(${place === undefined ? -1 : PLACE + place},`];
  }

  /** The language's own functions, and HTML's attributes, convert what they declare as a string or a number. */
  private isConverted(node: ts.Expression): boolean {
    const { parent } = node;
    if (ts.isJsxExpression(parent) && ts.isJsxAttribute(parent.parent)) {
      const isText = (this.checker.getTypeAtLocation(node).flags & (ts.TypeFlags.String | ts.TypeFlags.Number)) !== 0;
      return isText && /^[a-z][\w-]*$/.test(parent.parent.parent.parent.tagName.getText());
    }
    if (!ts.isCallExpression(parent) && !ts.isNewExpression(parent)) return false;
    const callee = this.checker.getResolvedSignature(parent)?.declaration;
    if (!callee || ts.isJSDocSignature(callee) || !this.program.isSourceFileDefaultLibrary(callee.getSourceFile()))
      return false;
    const parameter = callee.parameters[parent.arguments?.indexOf(node) ?? 0] ?? callee.parameters.at(-1);
    return /^(string|number)\b/.test(parameter?.type?.getText() ?? "");
  }

  private place(at: ts.Node, type: ts.Type, need?: Need): number | undefined {
    const form = this.forms.of(type);
    return this.forms.isIdle(form)
      ? undefined
      : this.add(at, { kind: "value", form, need, promised: this.forms.promised(type) });
  }

  private memberPlace({ flags, name, valueDeclaration: node }: ts.Symbol): number | undefined {
    const isWritten =
      node && (ts.isTypeElement(node) || ts.isPropertyDeclaration(node)) && this.files.has(node.getSourceFile());
    if (!isWritten || flags & ts.SymbolFlags.Optional || this.later.has(name)) return undefined;
    if (!this.members.has(node)) this.members.set(node, this.add(node, { kind: "member" }));
    return this.members.get(node);
  }

  private add(at: ts.Node, claim: Claim): number {
    const file = at.getSourceFile();
    const whole = at.getText().replace(/\s+/g, " ");
    const text = whole.length > LONGEST ? `${whole.slice(0, LONGEST / 2)}...${whole.slice(-LONGEST / 2)}` : whole;
    const line = file.getLineAndCharacterOfPosition(at.getStart()).line + 1;
    this.places.push({ file: this.files.get(file) as string, line, text, node: this.numbers.get(at) as number });
    return this.claims.push(claim) - 1;
  }
}

function walk(node: ts.Node, visit: (node: ts.Node) => unknown): void {
  visit(node);
  node.forEachChild((child) => walk(child, visit));
}

function inner(node: ts.Expression): ts.Expression {
  return ts.isParenthesizedExpression(node) ? inner(node.expression) : node;
}

function needOf(node: ts.Node): Need | undefined {
  const { parent } = node;
  if (ts.isParenthesizedExpression(parent)) return needOf(parent);
  if (ts.isOptionalChain(parent) && "questionDotToken" in parent && parent.questionDotToken) return undefined;
  if (ts.isBinaryExpression(parent) && parent.right === node)
    return /^(in|instanceof)$/.test(parent.operatorToken.getText()) ? "object" : undefined;
  if (ts.isVariableDeclaration(parent) && !ts.isIdentifier(parent.name))
    return ts.isArrayBindingPattern(parent.name) ? "iterable" : "present";
  if (ts.isSpreadElement(parent) || (ts.isForOfStatement(parent) && !parent.awaitModifier)) return "iterable";
  if ((parent as ts.CallExpression).expression !== node) return undefined;
  if (ts.isCallExpression(parent) || ts.isNewExpression(parent)) return "function";
  if (ts.isPropertyAccessExpression(parent) && ts.isIdentifier(parent.name) && needOf(parent) === "function")
    return `.${parent.name.text}`;
  return ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent) ? "present" : undefined;
}

function isPlain(fn: Body): boolean {
  return !fn.asteriskToken && !(ts.getCombinedModifierFlags(fn) & ts.ModifierFlags.Async);
}

/** As `Call` in hooks.ts takes it. */
function flowOf(fn: Body): string {
  const hasLoop = (node: ts.Node): boolean =>
    (ts.isForOfStatement(node) && !!node.awaitModifier) || !!node.forEachChild((it) => !hasBody(it) && hasLoop(it));
  return isPlain(fn) ? "plain" : fn.asteriskToken || hasLoop(fn.body) ? "hidden" : "async";
}

function isExportEquals(node: ts.Node): node is ts.ExportAssignment {
  return ts.isExportAssignment(node) && node.isExportEquals === true;
}

function literalExports(file: ts.SourceFile): string[] {
  return file.statements.flatMap((statement) => {
    const code = ts.isExpressionStatement(statement) ? statement.expression : undefined;
    const isExport = code && isAssignment(code) && code.left.getText() === "module.exports";
    const value = isExportEquals(statement) ? statement.expression : isExport ? code.right : undefined;
    const literal = value && ts.isAsExpression(value) ? value.expression : value;
    const properties = literal && ts.isObjectLiteralExpression(literal) ? literal.properties : [];
    return properties.flatMap(({ name }) => (name && "text" in name ? name.text : []));
  });
}

/** The signatures that stand right above a function. */
function overloadsOf(fn: Body): ts.SignatureDeclaration[] {
  const { parent } = fn;
  const siblings: readonly ts.Node[] = ts.isClassLike(parent)
    ? parent.members
    : ((parent as ts.Block).statements ?? []);
  const found: ts.SignatureDeclaration[] = [];
  for (let at = siblings.indexOf(fn) - 1; at >= 0; at--) {
    const above = siblings[at] as ts.SignatureDeclaration;
    if (above.kind !== fn.kind || ("body" in above && above.body) || above.name?.getText() !== fn.name?.getText())
      break;
    found.unshift(above);
  }
  return found;
}

function hasBody(node: ts.Node | undefined): node is Body {
  return node !== undefined && ts.isFunctionLike(node) && "body" in node && node.body !== undefined;
}

function isAssignment(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === K.EqualsToken;
}

/** A default value or a field's first value is worked out where the nearest function's own names are not in scope. */
function isInHead(node: ts.Node): boolean {
  const owner = ts.findAncestor(node, (above) => hasBody(above.parent) || ts.isClassElement(above.parent));
  return owner !== undefined && !(hasBody(owner.parent) && owner.parent.body === owner);
}

function isEsSyntax(node: ts.Statement): boolean {
  if (ts.isImportDeclaration(node)) return !node.importClause?.isTypeOnly;
  if (ts.isExportDeclaration(node)) return !node.isTypeOnly;
  const isType = ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  return (
    ts.isExportAssignment(node) ||
    (!isType && ts.canHaveModifiers(node) && !!ts.getModifiers(node)?.some(({ kind }) => kind === K.ExportKeyword))
  );
}

/** Whether a cast gives a value that some code goes on to rely on, and a call can stand around it. */
function isClaim(cast: ts.Expression): boolean {
  let node: ts.Node = cast;
  while (ts.isParenthesizedExpression(node.parent)) node = node.parent;
  const { parent } = node;
  if (ts.isAsExpression(parent) || ts.isDeleteExpression(parent) || ts.isTemplateSpan(parent)) return false;
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) return false;
  if (ts.isBinaryExpression(parent)) {
    const { kind } = parent.operatorToken;
    const isTarget = parent.left === node && kind >= K.FirstAssignment && kind <= K.LastAssignment;
    return !isTarget && !CONVERTING.test(parent.operatorToken.getText());
  }
  // A key is converted too, and `for … in` takes any value.
  if (ts.isElementAccessExpression(parent) && parent.argumentExpression === node) return false;
  if (ts.isForInStatement(parent) || (ts.isExpressionStatement(parent) && ts.isCallExpression(cast))) return false;
  if (ts.isOptionalChain(cast)) return false;
  // A method would lose its `this`. If it is no function, the call throws.
  return !((ts.isCallExpression(parent) && parent.expression === node) || ts.isTaggedTemplateExpression(parent));
}

function namesIn(name: ts.BindingName): ts.Identifier[] {
  return ts.isIdentifier(name)
    ? [name]
    : name.elements.flatMap((one) => (ts.isBindingElement(one) ? namesIn(one.name) : []));
}

function afterDirectives(statements: readonly ts.Statement[], start: number): number {
  const first = statements.findIndex((one) => !ts.isExpressionStatement(one) || !ts.isStringLiteral(one.expression));
  return statements[(first < 0 ? statements.length : first) - 1]?.end ?? start;
}

/** In a block, a function may not share its name with another declaration. */
function canWrap({ body, parameters }: Body): boolean {
  const functions = ts.isBlock(body) ? body.statements.filter(ts.isFunctionDeclaration).filter(hasBody) : [];
  if (!functions.length) return true;
  const names = [...functions.flatMap(({ name }) => name ?? []), ...parameters.flatMap(({ name }) => namesIn(name))];
  const visit = (node: ts.Node): void => {
    if (ts.isVariableDeclaration(node)) names.push(...namesIn(node.name));
    if (!ts.isFunctionLike(node)) node.forEachChild(visit);
  };
  visit(body);
  return functions.every(({ name }) => names.filter(({ text }) => text === name?.text).length === 1);
}
