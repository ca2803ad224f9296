// Compiled TypeScript is strict. This finds where a file without "use strict" would then act differently.

import ts from "typescript";
import type { Analysis } from "./analysis";
import type { Binding, Names } from "./names";
import {
  dotted,
  enclosingFunction,
  findCode,
  inner,
  isAssignment,
  isFunction,
  isUseStrict,
  isWritten,
  keyOf,
  member,
  outer,
  prologue,
  quote,
  receiverOf,
  walkCode,
} from "./syntax";

const K = ts.SyntaxKind;
const MODULE_VARIABLES = ["exports", "module", "require", "__dirname", "__filename", "arguments"];
const CONSTANTS = ["undefined", "NaN", "Infinity"];

type Reliance = [node: ts.Node, how: string];

function isStrict(node: ts.Node): boolean {
  return !!ts.findAncestor(node, (it) => {
    const body = isFunction(it) ? it.body : ts.isSourceFile(it) ? it : undefined;
    if (body && (ts.isBlock(body) || ts.isSourceFile(body))) return prologue(body.statements).some(isUseStrict);
    return ts.isClassLike(it);
  });
}

function* freeNames(analysis: Analysis, names: Names): Iterable<Reliance> {
  const inBlocks = findCode(names.file, ts.isFunctionDeclaration).filter((it) => !isStrict(it.parent));
  for (const [name, uses] of names.free) {
    const write = uses.find((use) => isWritten(use) && !isStrict(use));
    if (write && !MODULE_VARIABLES.includes(name)) {
      const declarations = analysis.checker.resolveName(name, undefined, ts.SymbolFlags.Value, false)?.declarations;
      const exists = name in globalThis || declarations?.some((it) => analysis.isInstalled(it));
      if (!exists || CONSTANTS.includes(name)) yield [write, `it assigns to \`${name}\`, which is not declared`];
    }
    for (const declaration of inBlocks.filter((it) => it.name?.text === name)) {
      const scope = enclosingFunction(declaration) ?? names.file;
      const use = uses.find((it) => it.pos >= scope.pos && it.end <= scope.end);
      if (use) yield [use, `it uses the function \`${name}\` outside the block that declares it`];
    }
  }
}

function numberIn(expression: ts.Node | undefined, names: Names): number | undefined {
  const node = expression && inner(expression);
  if (!node || ts.isNumericLiteral(node)) return node && Number(node.text);
  // A counter that only goes up is never less than it starts.
  const binding = names.bindingOf(node);
  const [counter] = binding?.declarations ?? [];
  const rises = ({ parent }: ts.Node) => /^\+\+|\+\+$|\+= *\d+$/.test(parent.getText());
  if (!counter || !ts.isVariableDeclaration(counter) || !binding?.references.filter(isWritten).every(rises))
    return undefined;
  return counter.initializer && ts.isNumericLiteral(counter.initializer) ? Number(counter.initializer.text) : undefined;
}

/** Whether a use of `arguments` can reach the element at an index. */
function reaches(use: ts.Node, index: number, names: Names): boolean {
  const { parent } = use;
  if (ts.isPropertyAccessExpression(parent)) return false;
  if (ts.isElementAccessExpression(parent) && parent.expression === use) {
    const first = numberIn(parent.argumentExpression, names) ?? 0;
    return ts.isNumericLiteral(parent.argumentExpression) ? index === first : index >= first;
  }
  const slices = ts.isCallExpression(parent) && /slice(\.call)?$/i.test(parent.expression.getText());
  return index >= ((slices && numberIn(parent.arguments[1], names)) || 0);
}

function mayFollow(later: ts.Node, write: ts.Node): boolean {
  const loop = ts.findAncestor(write, (it) => (ts.isFunctionLike(it) ? "quit" : ts.isIterationStatement(it, false)));
  if (enclosingFunction(later) !== enclosingFunction(write)) return true;
  return later.pos >= (loop?.pos ?? outer(write).parent.end);
}

function* aliasedArguments(names: Names): Iterable<Reliance> {
  for (const use of names.free.get("arguments") ?? []) {
    const owner = receiverOf(use);
    if (!owner || !isFunction(owner) || isStrict(use)) continue;
    if (member(use.parent)?.key === "callee") yield [use, "it reads `arguments.callee`"];
    if (owner.parameters.some((it) => it.initializer || it.dotDotDotToken || !ts.isIdentifier(it.name))) continue;
    const mutates =
      ts.isCallExpression(use.parent) &&
      /\b(shift|unshift|splice|reverse|sort)\.(call|apply)$/.test(use.parent.expression.getText());
    const writes = mutates || (ts.isElementAccessExpression(use.parent) && isWritten(use.parent));
    for (const [index, { name }] of owner.parameters.entries()) {
      if (!reaches(use, index, names)) continue;
      const references = names.bindingOf(name)?.references ?? [];
      if (references.some((it) => isWritten(it) && mayFollow(use, it))) {
        yield [use, `\`arguments\` follows the reassigned parameter ${quote(name)}`];
      } else if (writes && references.some((it) => mayFollow(it, mutates ? use : use.parent))) {
        yield [use, `writing to \`arguments\` changes the parameter ${quote(name)}`];
      }
    }
  }
}

/** The expressions that stand for a function: itself, and the uses of its name. */
function mentionsOf(owner: ts.Node, names: Names): ts.Node[] {
  const holder = outer(owner).parent;
  const declared = [ts.isFunctionLike(owner) && owner.name, ts.isVariableDeclaration(holder) && holder.name];
  const named = ts.isFunctionDeclaration(owner) || ts.isFunctionExpression(owner) ? declared : [];
  return [owner, ...named.flatMap((name) => (name && names.bindingOf(name)?.references) || [])];
}

function isCalledBare(mention: ts.Node): boolean {
  const callee = outer(mention);
  const { parent } = callee;
  if (ts.isCallExpression(parent)) return parent.expression === callee;
  if (!/^(call|apply)$/.test(member(parent)?.key ?? "") || !ts.isCallExpression(parent.parent)) return false;
  return /^(null|undefined|void 0)$/.test(parent.parent.arguments[0]?.getText() ?? "undefined");
}

function* globalThisUses(names: Names): Iterable<Reliance> {
  const byOwner = new Map<ts.Node, ts.Node[]>();
  walkCode(names.file, (node) => {
    const owner = node.kind === K.ThisKeyword && receiverOf(node);
    if (owner) byOwner.set(owner, [...(byOwner.get(owner) ?? []), node]);
  });
  const isGuard = ({ parent }: ts.Node) =>
    ts.isBinaryExpression(parent) && parent.operatorToken.kind === K.InstanceOfKeyword;
  const isPassedOn = ({ parent }: ts.Node) =>
    ts.isCallExpression(parent) && /^(call|apply|bind)$/.test(member(parent.expression)?.key ?? "");
  for (const [owner, uses] of byOwner) {
    const use = uses.find((it) => !isPassedOn(it));
    if (!use || uses.some(isGuard) || isStrict(owner) || /\bnew\.target\b/.test(owner.getText())) continue;
    if (mentionsOf(owner, names).some(isCalledBare)) yield [use, "`this` is the global object in a plain call"];
  }
}

/** An object with properties that cannot be written. */
interface Locked {
  from: ts.Node;
  refuses: (key: string | undefined) => boolean;
  /** Its keys, where they are in sight. */
  keys: (string | undefined)[];
}

function lockedObjects(names: Names): [Binding, Locked][] {
  const found: [Binding, Locked][] = [];
  const add = (subject: ts.Node, locked: Locked) => {
    const holder = outer(locked.from).parent;
    for (const name of [subject, ts.isVariableDeclaration(holder) ? holder.name : subject]) {
      const binding = names.bindingOf(name);
      if (binding && !binding.references.some(isWritten)) found.push([binding, locked]);
    }
  };
  const keysOf = (subject: ts.Node | undefined) => {
    const declaration = subject && names.bindingOf(subject)?.declarations[0];
    const object = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : subject;
    return object && ts.isObjectLiteralExpression(object) ? object.properties.map(({ name }) => keyOf(name)) : [];
  };
  walkCode(names.file, (from) => {
    if (ts.isObjectLiteralExpression(from)) {
      const setters = from.properties.filter(ts.isSetAccessor).map(({ name }) => keyOf(name));
      const keys = from.properties.filter(ts.isGetAccessor).map(({ name }) => keyOf(name));
      if (keys.length) add(from, { from, keys: [], refuses: (key) => keys.includes(key) && !setters.includes(key) });
    }
    if (!ts.isCallExpression(from) || !from.arguments.length) return;
    const [subject, name, descriptor] = from.arguments;
    const callee = dotted(from.expression);
    const keys = keysOf(subject);
    if (callee === "Object.freeze") add(subject, { from, keys, refuses: () => true });
    if ((callee === "Object.seal" || callee === "Object.preventExtensions") && keys.length) {
      add(subject, { from, keys: [], refuses: (key) => key !== undefined && !keys.includes(key) });
    }
    if (callee === "Object.defineProperty" && keysOf(descriptor).length && ts.isStringLiteral(name)) {
      const writable =
        keysOf(descriptor).includes("set") || /\bwritable['"]?\s*:(?!\s*false)/.test(descriptor.getText());
      if (!writable) add(subject, { from, keys: [], refuses: (key) => key === name.text });
    }
  });
  return found;
}

function* ignoredWrites(names: Names): Iterable<Reliance> {
  const writesThrough = (binding: Binding | undefined) =>
    (binding?.references ?? [])
      .filter((it) => "expression" in it.parent && it.parent.expression === it)
      .map(({ parent }) => parent)
      .filter(
        (it) =>
          (ts.isPropertyAccessExpression(it) || ts.isElementAccessExpression(it)) && isWritten(it) && !isStrict(it),
      );
  const parameterWrites = ({ name }: ts.ParameterDeclaration) => {
    const binding = names.bindingOf(name);
    return binding?.references.some(isWritten) ? [] : writesThrough(binding);
  };
  for (const [binding, { from, refuses, keys }] of lockedObjects(names)) {
    const writes = writesThrough(binding).filter(
      (it) => it.pos >= from.end || enclosingFunction(it) !== enclosingFunction(from),
    );
    for (const use of binding.references) {
      const call = use.parent;
      const callee =
        ts.isCallExpression(call) && use.pos >= from.end && names.bindingOf(call.expression)?.declarations[0];
      const parameter = callee && isFunction(callee) && callee.parameters[call.arguments.indexOf(use)];
      if (parameter) writes.push(...parameterWrites(parameter));
      // Callers can hand an exported object back to a function that writes one of its keys.
      const link = ts.findAncestor(use, (it) => (ts.isFunctionLike(it) ? "quit" : isAssignment(it)));
      if (link && isAssignment(link) && /^(module\.)?exports\b/.test(dotted(link.left))) {
        const all = findCode(names.file, ts.isParameter).flatMap(parameterWrites);
        writes.push(...all.filter((it) => keys.includes(member(it)?.key ?? "")));
      }
    }
    for (const write of writes) {
      if (refuses(member(write)?.key)) yield [write, `a write to ${quote(write)}, which is read-only, would throw`];
    }
  }
}

function forbidden(node: ts.Node, names: Names): string | undefined {
  if (ts.isWithStatement(node)) return "it has a `with` statement";
  if (ts.isNumericLiteral(node) && /^0\d/.test(node.getText())) return `it has the legacy literal ${quote(node)}`;
  if (ts.isDeleteExpression(node) && ts.isIdentifier(inner(node.expression))) return "it deletes a variable";
  if (ts.isCallExpression(node) && names.isFree(node.expression, "eval")) {
    return /^['"`]\s*(var|function)\s/.test(node.arguments[0]?.getText() ?? "") ? "`eval` declares a name" : undefined;
  }
  const access = ts.isPropertyAccessExpression(node) ? member(node) : undefined;
  const binding = access && names.bindingOf(access.owner);
  if (!access || !binding?.declarations.every(ts.isFunctionLike) || binding.references.some(isWritten))
    return undefined;
  if (access.key === "caller" || access.key === "arguments") return `it uses ${quote(node)}`;
  const readOnly = access.key === "name" || access.key === "length";
  const throws = readOnly && isWritten(node) && !ts.isDeleteExpression(node.parent);
  return throws ? `a write to ${quote(node)}, which is read-only, would throw` : undefined;
}

export function sloppyReliance(analysis: Analysis, names: Names): Reliance[] {
  if (isStrict(names.file)) return [];
  const found = [
    ...freeNames(analysis, names),
    ...aliasedArguments(names),
    ...globalThisUses(names),
    ...ignoredWrites(names),
  ];
  walkCode(names.file, (node) => {
    const how = forbidden(node, names);
    if (how && !isStrict(node)) found.push([node, how]);
  });
  return [...new Map(found)].sort(([a], [b]) => a.pos - b.pos);
}
