// A constructor function and its prototype as a class: the same functions, in a project that uses them only as a class allows.

import path from "node:path";
import ts from "typescript";
import type { Names } from "../names";
import { equal, type Shape, shape } from "../shape";
import { certainReliance, isStrict } from "../sloppy";
import {
  dotted,
  findCode,
  hasModifier,
  isAssignment,
  isWritten,
  keyOf,
  lineOf,
  member,
  quote,
  receiverOf,
} from "../syntax";
import { type Change, contains, isCallee, requireEqual, rootOf, shapeOf, valueShape } from "./change";
import { earlyUse } from "./early";

const K = ts.SyntaxKind;
const TAKES_PROTOTYPE = /^Object\.(create|setPrototypeOf|getPrototypeOf|freeze)$/;
const TESTS = /(^|\/)(_*tests?_*|specs?)\/|[.-](test|spec)\.\w+$|(^|\/)test\.\w+$/;
const ADDS_TO = /^Object\.(assign|definePropert(y|ies))$/;

/** What a statement of the original gives a constructor. */
interface Piece {
  statement: ts.Statement;
  /** By a description such as "get size". */
  members: Map<string, ts.FunctionLikeDeclaration>;
  base?: ts.Node;
}

function nameOf(name: ts.Node): string {
  return ts.isComputedPropertyName(name) ? `[${name.expression.getText()}]` : (keyOf(name) ?? "");
}

function functionIn(property: ts.ObjectLiteralElementLike): ts.FunctionLikeDeclaration | undefined {
  if (ts.isMethodDeclaration(property) || ts.isAccessor(property)) return property;
  return ts.isPropertyAssignment(property) && ts.isFunctionExpression(property.initializer)
    ? property.initializer
    : undefined;
}

function describe(node: ts.Node, name: string): string {
  const word = ts.isGetAccessor(node)
    ? "get"
    : ts.isSetAccessor(node)
      ? "set"
      : hasModifier(node, K.StaticKeyword)
        ? "static"
        : "method";
  return `${word} ${name}`;
}

function pieceOf(statement: ts.Statement, name: string): Piece | undefined {
  if (!ts.isExpressionStatement(statement)) return undefined;
  const [node, prototype] = [statement.expression, `${name}.prototype`];
  const piece: Piece = { statement, members: new Map() };
  if (ts.isCallExpression(node)) {
    const [callee, [first, second, third]] = [dotted(node.expression), node.arguments];
    if (/^(\w+\.)?inherits$/.test(callee) && second && dotted(first) === name) return { ...piece, base: second };
    if (!second || dotted(first) !== prototype) return undefined;
    if (callee === "Object.setPrototypeOf" && member(second)?.key === "prototype")
      return { ...piece, base: member(second)?.owner };
    if (callee !== "Object.defineProperty" || !third || !ts.isObjectLiteralExpression(third)) return undefined;
    for (const property of third.properties) {
      const [key, fn] = [keyOf(property.name) ?? "", functionIn(property)];
      if (fn && /^[gs]et$/.test(key)) piece.members.set(`${key} ${ts.isStringLiteral(second) ? second.text : ""}`, fn);
      else if (!/^(configurable: true|enumerable: false)$/.test(property.getText())) return undefined;
    }
    return piece;
  }
  if (!isAssignment(node)) return undefined;
  const { left, right } = node;
  if (dotted(left) === `${prototype}.constructor`) return dotted(right) === name ? piece : undefined;
  if (dotted(left) === prototype && ts.isCallExpression(right)) {
    const base =
      dotted(right.expression) === "Object.create" && right.arguments.length === 1 && member(right.arguments[0]);
    return base && base.key === "prototype" ? { ...piece, base: base.owner } : undefined;
  }
  if (dotted(left) === prototype && ts.isObjectLiteralExpression(right)) {
    for (const property of right.properties.filter((it) => it.getText() !== `constructor: ${name}`)) {
      const fn = functionIn(property);
      if (!fn || !property.name) return undefined;
      piece.members.set(describe(property, nameOf(property.name)), fn);
    }
    return piece;
  }
  if (!ts.isFunctionExpression(right) || !(ts.isPropertyAccessExpression(left) || ts.isElementAccessExpression(left)))
    return undefined;
  const key = member(left)?.key ?? `[${(left as ts.ElementAccessExpression).argumentExpression.getText()}]`;
  const word = { [prototype]: "method", [name]: "static" }[dotted(left.expression)];
  return typeof word === "string" ? { ...piece, members: new Map([[`${word} ${key}`, right]]) } : undefined;
}

function constructorIn(statement: ts.Statement, name: string): ts.FunctionLikeDeclaration | undefined {
  if (ts.isFunctionDeclaration(statement)) return statement.name?.text === name ? statement : undefined;
  const [only, ...more] = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  const value = only && !more.length && only.name.getText() === name ? only.initializer : undefined;
  return value && ts.isFunctionExpression(value) && (value.name?.text ?? name) === name ? value : undefined;
}

/** The constructor, with `Base.call(this, a)` spelled `super(a)`. Undefined if that call is not the first use of `this`. */
function withSuper(fn: ts.FunctionLikeDeclaration, base: ts.Node): Shape | undefined {
  const isOwn = (it: ts.Node): it is ts.Node =>
    (it.kind === K.ThisKeyword || ts.isReturnStatement(it)) && receiverOf(it) === fn;
  const [first, second] = findCode(fn, isOwn);
  const call = first?.parent;
  if (!call || !ts.isCallExpression(call) || call.arguments[0] !== first || call.parent.parent !== fn.body)
    return undefined;
  const how = member(call.expression);
  if (!how || dotted(how.owner) !== dotted(base) || (second && contains(call, second))) return undefined;
  const rest = call.arguments.slice(1).map((it) => shapeOf(it));
  const spreads = how.key === "apply" && call.arguments[1]?.getText() === "arguments";
  if (how.key !== "call" && !spreads) return undefined;
  const given = spreads ? [shape(K[K.SpreadElement], call, rest)] : rest;
  const swap = (part: Shape): Shape =>
    part.node === call
      ? { ...part, children: [shape(K[K.SuperKeyword], call), ...given] }
      : { ...part, children: part.children.map(swap) };
  return swap(valueShape(fn));
}

/** Each expression of a file that may be the class: by its name, or as what its module gives. */
function mentions(names: Names, name: string, home: Change, isMain: boolean): ts.Node[] {
  const aliases = new Set([name]);
  const stem = (file: string) => file.replace(/(\/index)?(\.[cm]?js)?\/?$/, "");
  const leadsHome = (text: string) =>
    stem(path.posix.join(path.posix.dirname(names.file.fileName), text)) ===
    stem(`./${home.path}`.replace(/^\.\/(?!index)/, ""));
  const found: ts.Node[] = [];
  for (const literal of findCode(names.file, ts.isStringLiteral)) {
    if (!isMain || !literal.text.startsWith(".") || !leadsHome(literal.text)) continue;
    const { parent } = literal;
    if (ts.isImportDeclaration(parent) && parent.importClause?.name) aliases.add(parent.importClause.name.text);
    if (names.isRequire(parent)) found.push(parent);
    if (names.isRequire(parent) && ts.isVariableDeclaration(parent.parent)) aliases.add(parent.parent.name.getText());
  }
  for (const it of findCode(names.file, ts.isIdentifier)) {
    if (!aliases.has(it.text)) continue;
    const isMember = ts.isPropertyAccessExpression(it.parent) && it.parent.name === it;
    const isOwn = (node: ts.Node) => ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
    if (!isMember && names !== home.after && names.bindingOf(it)?.declarations.every(isOwn)) continue;
    const isRenamed =
      (ts.isImportSpecifier(it.parent) || ts.isBindingElement(it.parent)) && it.parent.propertyName === it;
    if (isRenamed) aliases.add(it.parent.name.getText());
    found.push(isMember ? it.parent : it);
  }
  return found;
}

/** Whether it goes where no name shows what it is. What a file exports has the same name for its users. */
function isHandedOn(use: ts.Node): boolean {
  const { parent } = use;
  const { fileName, text } = use.getSourceFile();
  const isExports = (name: string) =>
    /^(module\.)?exports$/.test(name) ||
    (!!name && new RegExp(`^(export default|module\\.exports =) ${name}\\b`, "m").test(text));
  // The tests are run, and show for themselves what they do.
  if (TESTS.test(fileName)) return false;
  if (ts.isCallOrNewExpression(parent))
    return (
      parent.expression !== use &&
      !/inherits$|^Object\.(setPrototypeOf|freeze|definePropert)/.test(dotted(parent.expression))
    );
  if (isAssignment(parent)) {
    const target = member(parent.left);
    return (
      parent.right === use &&
      target?.key !== "constructor" &&
      !isExports(dotted(parent.left)) &&
      !isExports(dotted(target?.owner ?? parent))
    );
  }
  if (!ts.isShorthandPropertyAssignment(parent) && !(ts.isPropertyAssignment(parent) && parent.initializer === use))
    return ts.isArrayLiteralExpression(parent);
  const holder = parent.parent.parent;
  return (
    keyOf(parent.name) !== "constructor" &&
    !ts.isExportAssignment(holder) &&
    !isExports(dotted(isAssignment(holder) ? holder.left : ((holder as ts.VariableDeclaration).name ?? holder)))
  );
}

/** Code that treats some object's constructor or prototype as no class allows. */
function reflection({ file }: Names): [ts.Node, string] | undefined {
  if (TESTS.test(file.fileName) || !/constructor\b|getPrototypeOf|__proto__/.test(file.text)) return undefined;
  const isPrototype = (node: ts.Node) =>
    /^Object\.getPrototypeOf\(|\.(__proto__|constructor\.prototype)$/.test(node.getText());
  const held = findCode(file, ts.isVariableDeclaration).filter((it) => it.initializer && isPrototype(it.initializer));
  const lists = (node: ts.Node | undefined) =>
    node && (isPrototype(node) || held.some((it) => it.name.getText() === node.getText()));
  for (const call of findCode(file, ts.isCallExpression)) {
    if (/\.constructor\.(call|apply)$/.test(call.expression.getText())) return [call, "may call it without `new`"];
    if (/^Object\.(keys|values|entries)$/.test(dotted(call.expression)) && lists(call.arguments[0]))
      return [call, "may enumerate its methods"];
  }
  const loop = findCode(file, ts.isForInStatement).find(({ expression }) => lists(expression));
  return loop && [loop, "may enumerate its methods"];
}

function misuse(use: ts.Node, statics: string[]): string | undefined {
  const { parent } = use;
  const key = (ts.isPropertyAccessExpression(parent) && parent.expression === use && parent.name.text) || "";
  if (isCallee(use) || /^(call|apply|bind)$/.test(key)) return "calls it without `new`";
  if (key === "super_") return "reads its `super_`";
  if (statics.includes(key) && (ts.isNewExpression(parent.parent) || member(parent.parent)?.key === "prototype"))
    return `uses \`${key}\` as a constructor`;
  if (!key && isHandedOn(use)) return "hands it to other code, which may call it without `new`";
  if (key !== "prototype") return undefined;
  const user = parent.parent;
  if (isWritten(parent)) return "replaces its prototype";
  if (rootOf(user) === rootOf(use) || (ts.isBinaryExpression(user) && !isAssignment(user))) return undefined;
  const callee = ts.isCallExpression(user) ? dotted(user.expression) : "";
  const isFirst = ts.isCallExpression(user) && user.arguments[0] === parent;
  return TAKES_PROTOTYPE.test(callee) || (isFirst && ADDS_TO.test(callee)) ? undefined : "may enumerate its methods";
}

function obstacle(change: Change, made: ts.ClassDeclaration, old: ts.Node[], project: Names[]): string | undefined {
  const { before, after } = change;
  const name = made.name as ts.Identifier;
  const binding = after.bindingOf(name);
  const isMoved = (node: ts.Node) => old.some((it) => contains(it, node));
  if (!binding || binding.declarations.length > 1 || binding.references.some(isWritten))
    return "its name is assigned again";
  if (earlyUse(after, binding, after.file, made.end)) return "it is used above its declaration";
  if (findCode(made, ts.isForInStatement).some((it) => it.expression.kind === K.ThisKeyword))
    return "it enumerates its methods";
  const isSloppy = !ts.isExternalModule(before.file) && !isStrict(before.file);
  const [, reliance] = (isSloppy && certainReliance(before).find(([node]) => isMoved(node))) || [];
  if (reliance) return `a class is strict code, and ${reliance}`;

  const base = made.heritageClauses?.[0].types[0].expression;
  const keys = made.members.flatMap((it) => (it.name && ts.isComputedPropertyName(it.name) ? it.name.expression : []));
  for (const needed of [...(base ? [base] : []), ...keys]) {
    const root = after.bindingOf(rootOf(needed));
    if (!root && needed === base) return `\`super()\` would make a real ${quote(needed)}`;
    const isLate = root?.declarations.some((it) => it.end > made.pos && !ts.isFunctionDeclaration(it));
    if (!dotted(needed) || isLate || root?.references.some(isWritten))
      return `${quote(needed)} is not yet known where it stands`;
  }
  const statics = made.members.flatMap((it) => (hasModifier(it, K.StaticKeyword) && keyOf(it.name)) || []);
  const isMain =
    hasModifier(made, K.DefaultKeyword) ||
    new RegExp(`(export default|module\\.exports =) ${name.text}\\b`).test(after.file.text);
  for (const names of project) {
    const [place, what] = reflection(names) ?? [];
    if (place) return `${names.file.fileName}:${lineOf(place)} ${what}`;
    for (const use of isMain || names.file.text.includes(name.text) ? mentions(names, name.text, change, isMain) : []) {
      const how = misuse(use, statics);
      if (how) return `${names.file.fileName}:${lineOf(use)} ${how}`;
    }
  }
  return undefined;
}

/** `project` is all of the JavaScript as it would be. */
export function judgeClasses(change: Change, project: Names[]): void {
  const { before, after } = change;
  const gone = new Set<ts.Node>();
  const [old, now] = [new Map<ts.Node, Shape>(), new Map<ts.Node, Shape>()];
  for (const made of after.file.statements.filter(ts.isClassDeclaration)) {
    const name = made.name?.text ?? "";
    const home = before.file.statements.find((it) => constructorIn(it, name));
    const fn = home && constructorIn(home, name);
    if (!home || !fn) continue;
    const members = made.members.filter((it) => !ts.isConstructorDeclaration(it)) as ts.MethodDeclaration[];
    const wanted = new Map(members.map((it) => [describe(it, nameOf(it.name)), it]));
    const pieces = before.file.statements
      .flatMap((it) => pieceOf(it, name) ?? [])
      .filter((it) => [...it.members.keys()].every((key) => wanted.has(key)));
    const given = pieces.flatMap((it) => [...it.members]);
    const [base, ...otherBases] = pieces.flatMap((it) => it.base ?? []);
    const moved = [fn, ...given.map(([, it]) => it)];
    const rest = before.file.statements.filter((it) => it !== home && !pieces.some((each) => each.statement === it));
    const isSeenEarly = ({ statement, members }: Piece) => {
      const keys = [...members.keys()].map((key) => key.replace(/^\w+ /, ""));
      const replaces = !members.size || ts.isObjectLiteralExpression([...members.values()][0].parent.parent);
      const isPrototype = (it: ts.Node): it is ts.Node => dotted(it) === `${name}.prototype` && !receiverOf(it);
      const uses = rest.filter((it) => it.pos < statement.pos).flatMap((it) => findCode(it, isPrototype));
      return uses.some(
        (it) =>
          keys.includes(member(it.parent)?.key ?? "") || (replaces && /\.prototype\s*=/.test(statement.getText())),
      );
    };
    const namesItself = (it: ts.FunctionLikeDeclaration) =>
      ts.isFunctionExpression(it) && it.name && before.bindingOf(it.name)?.references.length;
    const built = base ? withSuper(fn, base) : valueShape(fn);
    const why =
      (/\bthis\s+instanceof\b|\bnew\.target\b/.test(fn.getText()) ? "it can be called without `new`" : undefined) ??
      (given.length > wanted.size || otherBases.length || pieces.some(isSeenEarly)
        ? "its prototype is changed step by step"
        : undefined) ??
      (given.some(([, it]) => namesItself(it)) ? "a method uses its own name" : undefined) ??
      (built ? obstacle(change, made, moved, project) : "it does not call its base first");
    if (why) change.reject(`\`${name}\` stays a function, since ${why}`, home);
    change.observe(`\`${name}\` is a class: it needs \`new\` or \`extends\`, and its methods are not enumerable`, home);

    const replaces = pieces.some(({ statement }) => /^[\w$]+\.prototype\s*=/.test(statement.getText()));
    if (replaces && !new RegExp(`constructor(:| =) ${name}\\b`).test(before.file.text))
      change.observe(`the \`constructor\` of its objects is now \`${name}\``, home);

    const sorted = (entries: [string, ts.FunctionLikeDeclaration][]) =>
      entries.sort(([a], [b]) => a.localeCompare(b)).map(([key, it]) => shape(key, it, [valueShape(it)]));
    const exported = (node: ts.Node) =>
      [K.ExportKeyword, K.DefaultKeyword].map((kind) => hasModifier(node, kind)).join();
    const own = made.members.find(ts.isConstructorDeclaration);
    const isEmpty = !own && !base && equal(valueShape(fn), shape("function", fn, [shape(K[K.Block], fn)]));
    const parent = made.heritageClauses?.[0].types[0].expression;
    old.set(
      home,
      shape(`${name} ${exported(home)}`, home, [
        ...(base ? [shapeOf(base)] : []),
        ...(isEmpty ? [] : [built ?? valueShape(fn)]),
        ...sorted(given),
      ]),
    );
    now.set(
      made,
      shape(`${name} ${exported(made)}`, made, [
        ...(parent ? [shapeOf(parent)] : []),
        ...(own ? [valueShape(own)] : []),
        ...sorted([...wanted]),
      ]),
    );
    for (const { statement } of pieces) gone.add(statement);
    // Its differences would only repeat the reason.
    if (why) now.set(made, old.get(home) as Shape);
  }
  const kept = new Set(after.file.statements.map((it) => it.getText()));
  for (const statement of before.file.statements.filter((it) => !kept.has(it.getText()))) {
    const loadsHelper =
      /^(import|const|var) [^;=]*(from |= require\()['"]((node:)?util|inherits)['"]\)?(\.inherits)?;?$/.test(
        statement.getText(),
      );
    if (
      loadsHelper &&
      !findCode(statement, ts.isIdentifier).some((it) => it.text !== "require" && after.free.has(it.text))
    )
      gone.add(statement);
  }
  const whole = ({ file }: Names, classes: Map<ts.Node, Shape>) =>
    shape(
      "file",
      file,
      file.statements
        .filter((it) => !gone.has(it) && !ts.isEmptyStatement(it))
        .map((it) => classes.get(it) ?? shapeOf(it)),
    );
  requireEqual(change, whole(before, old), whole(after, now));
}
