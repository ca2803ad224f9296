/** What a CommonJS file requires and exports. */
import ts from "typescript";
import { functionAround, isCalled, isName, isPlainAssignment, isTarget, receiver, type Source } from "../source";
import type { Dependency } from "./packages";

const K = ts.SyntaxKind;
export const COMMONJS_NAMES = ["require", "module", "exports", "__dirname", "__filename"];

export interface Load {
  call: ts.CallExpression;
  literal: ts.StringLiteralLike;
  /** The project's file that it names. */
  file?: string;
  dependency?: Dependency;
  /** Whether it becomes an import. */
  isImported: boolean;
  /** The members that are read from it. Undefined if it is also used as a whole. */
  members?: string[];
}

export interface Member {
  key: string;
  value: ts.Node;
  /** The statement or the property that gives it. */
  holder: ts.Node;
}

/** What keeps a file CommonJS, and why. */
export type Obstacle = readonly [ts.Node, string];

/** Who else may load a module: only other modules, CommonJS too, or anyone in any way. */
export type Exposure = "imported" | "required" | "public";

export function isSure(node: ts.Node): boolean {
  for (let it = node; !ts.isSourceFile(it.parent); it = it.parent) {
    const { parent } = it;
    const isRight =
      ts.isBinaryExpression(parent) && parent.right === it && /&&|\|\||\?\?/.test(parent.operatorToken.getText());
    const isBranch =
      (ts.isConditionalExpression(parent) && parent.condition !== it) ||
      (ts.isOptionalChain(parent) && parent.expression !== it);
    const isNested = ts.isFunctionLike(parent) || ts.isClassElement(parent) || ts.isBindingElement(parent);
    const isControl =
      ts.isStatement(parent) &&
      !(ts.isVariableStatement(parent) || ts.isExpressionStatement(parent) || ts.isClassDeclaration(parent));
    if (isRight || isBranch || isNested || isControl) return false;
  }
  return true;
}

export function plainPattern(name: ts.Node): [string, ts.Identifier][] | undefined {
  if (!ts.isObjectBindingPattern(name)) return undefined;
  const isPlain = (it: ts.BindingElement) =>
    !it.dotDotDotToken && !it.initializer && ts.isIdentifier(it.name) && ts.isIdentifier(it.propertyName ?? it.name);
  return name.elements.every(isPlain)
    ? name.elements.map((it) => [(it.propertyName ?? it.name).getText(), it.name as ts.Identifier])
    : undefined;
}

export function membersRead(source: Source, node: ts.Node): string[] | undefined {
  const { parent } = node;
  if (ts.isExpressionStatement(parent)) return [];
  if (ts.isPropertyAccessExpression(parent)) return isTarget(parent) ? undefined : [parent.name.text];
  if (!ts.isVariableDeclaration(parent)) return undefined;
  if (!ts.isIdentifier(parent.name)) return plainPattern(parent.name)?.map(([key]) => key);
  const each = source.variableOf(parent.name)?.uses.map((use) => membersRead(source, use));
  return each?.includes(undefined) ? undefined : (each as string[][] | undefined)?.flat();
}

export class Module {
  readonly loads: Load[] = [];
  /** Each `exports` and `module.exports`. */
  readonly mentions: ts.Node[];
  /** `module.exports = value`, with the whole of a chain such as `exports = module.exports = value`. */
  readonly assignment?: { chain: ts.Node; value: ts.Expression; statement: ts.Statement };
  /** `require.main === module`. */
  readonly mainTests: ts.Node[];
  obstacle?: Obstacle;
  exposure: Exposure = "imported";
  /** Its exports, if each can be a name of its own. */
  members?: Member[];
  isConverted = false;

  constructor(readonly source: Source) {
    const { globals } = source;
    const isExports = (it: ts.Node) => ts.isPropertyAccessExpression(it) && it.name.text === "exports";
    this.mainTests = (globals.get("module") ?? [])
      .map((it) => it.parent)
      .filter((it) => /^(require\.main === module|module === require\.main)$/.test(it.getText()));
    const modules = (globals.get("module") ?? []).map((it) => it.parent).filter((it) => !this.mainTests.includes(it));
    this.mentions = [...(globals.get("exports") ?? []), ...modules.filter(isExports)].sort((a, b) => a.pos - b.pos);
    const isMain = (it: ts.Node) => it.getText() === "require.main" && !this.mainTests.includes(it.parent);
    const odd =
      modules.find((it) => !isExports(it)) ??
      globals
        .get("require")
        ?.map((it) => it.parent)
        .find((it) => isMain(it) || ts.isTypeOfExpression(it)) ??
      this.mentions.map((it) => it.parent).find(ts.isTypeOfExpression);
    if (odd) this.obstacle = [odd, `it uses \`${odd.getText().slice(0, 40)}\`, which only CommonJS has`];
    // Only a namespace with values outlasts the erasure of types.
    const space = source.tree.statements
      .filter(ts.isModuleDeclaration)
      .find((it) => source.find(it.name.text, source.tree));
    if (space) this.obstacle ??= [space, `a namespace adds values to \`${space.name.text}\``];

    const [first, ...others] = this.mentions.filter(isTarget);
    let chain = first?.parent;
    let value = chain && isPlainAssignment(chain) ? chain.right : undefined;
    if (value && isPlainAssignment(value) && value.left === others[0]) [value] = [value.right, others.shift()];
    while (chain && ts.isParenthesizedExpression(chain.parent)) chain = chain.parent;
    const holder = chain?.parent;
    const statement = holder && ts.isVariableDeclaration(holder) ? holder.parent.parent : holder;
    const isOnce =
      value && !others.length && statement?.parent === source.tree && /\bmodule\.exports\s*=/.test(chain.getText());
    if (isOnce && value && (ts.isExpressionStatement(statement) || ts.isVariableStatement(statement)))
      this.assignment = { chain, value, statement };
    else if (first) this.obstacle ??= [first, "it does not assign `module.exports` once, at the top level"];
    const isEarly = (it: ts.Node) => it.end < (chain?.pos ?? 0) && functionAround(it) === source.tree;
    const isStale = (it: ts.Node) =>
      ts.isIdentifier(it) && !!chain && !/(?<!\.)\bexports\s*=/.test(source.text.slice(chain.pos, value?.pos));
    const lost = this.mentions.find((it) => isEarly(it) || isStale(it));
    if (lost) this.obstacle ??= [lost, "it uses the first `exports` object, which it also replaces"];
  }

  get isCommonJs(): boolean {
    return !ts.isExternalModule(this.source.tree) && COMMONJS_NAMES.some((it) => this.source.globals.has(it));
  }

  /** `exports.a = …` at the top level, or the properties of a literal that is assigned to `module.exports`. */
  listedMembers(): Member[] {
    const value = this.assignment?.value;
    const literal = value && ts.isObjectLiteralExpression(value) ? value.properties : [];
    const listed = literal.map((it) => {
      const own = ts.isPropertyAssignment(it) ? it.initializer : ts.isShorthandPropertyAssignment(it) ? it.name : it;
      const isPlain = it.name && (ts.isIdentifier(it.name) || ts.isStringLiteral(it.name)) && !ts.isAccessor(it);
      return { key: isPlain ? (it.name as ts.Identifier).text : "", value: own as ts.Node, holder: it as ts.Node };
    });
    const assigned = this.mentions.flatMap(({ parent: access }) => {
      const isOwn =
        ts.isPropertyAccessExpression(access) && isPlainAssignment(access.parent) && access.parent.left === access;
      const statement = access.parent.parent;
      // A migration writes `const a = exports.a = …`, to name the value for the compiler.
      if (isOwn && this.source.typed && ts.isVariableDeclaration(statement) && this.source.constant(statement.name))
        return { key: access.name.text, value: statement.name, holder: statement };
      return isOwn && ts.isExpressionStatement(statement) && ts.isSourceFile(statement.parent)
        ? { key: access.name.text, value: (access.parent as ts.BinaryExpression).right, holder: statement }
        : [];
    });
    return [...listed, ...assigned];
  }

  /** Its members, unless the file itself needs them to be one object. */
  separableMembers(): Member[] | undefined {
    const { source, assignment } = this;
    const members = this.listedMembers();
    const keys = members.map((it) => it.key);
    const isLiteral =
      assignment && ts.isObjectLiteralExpression(assignment.value) && ts.isExpressionStatement(assignment.statement);
    if (source.exportsType || !members.length || (assignment && !isLiteral) || new Set(keys).size < keys.length)
      return undefined;
    if (keys.some((it) => it === "default" || it.startsWith("__") || !isName(`_${it}`) || !/^[^\d]/.test(it)))
      return undefined;
    const isRead = (it: ts.Node) => {
      const [key] = ts.isPropertyAccessExpression(it.parent) ? (membersRead(source, it) ?? []) : [];
      return (
        keys.includes(key) ||
        isTarget(it) ||
        members.some(({ holder }) => holder === it.parent.parent.parent && isTarget(it.parent))
      );
    };
    const usesThis = ({ key, value }: Member) => {
      const fn = source.constant(value)?.declarations[0].parent ?? value;
      const made = ts.isVariableDeclaration(fn) ? fn.initializer : fn;
      const body = made && isPlainAssignment(made) ? made.right : made;
      return (
        !/^[A-Z]/.test(key) &&
        source.nodes.some((it) => it.kind === K.ThisKeyword && body && receiver(it) === body && !isHandedOn(it))
      );
    };
    const changes = ({ value }: Member) => !!source.variableOf(value) && !source.constant(value);
    return this.mentions.every(isRead) && !members.some(changes) && !members.some(usesThis) ? members : undefined;
  }
}

/** In `f.call(this)`, only the callee could tell what it is. */
function isHandedOn(node: ts.Node): boolean {
  return ts.isCallExpression(node.parent) && !isCalled(node);
}
