/** Finds what makes each kind of object, and what `this` is in its methods. */
import ts from "typescript";
import { exportsOf } from "../modules";
import { Source } from "../source";
import {
  accessName,
  assigned,
  dotted,
  enclosingCallable,
  isArgument,
  outer,
  returnedValues,
  hasModifier,
  inner,
  isAccess,
  isAssignment,
  isCallable,
  isFunctionValue,
  isTarget,
  nameOf,
  thisUses,
  wordFor,
  writeTo,
  type Access,
  type Callable,
} from "../syntax";
import { definitionsIn } from "./definitions";
import { addUse, isWrite, type Kind } from "./kind";
import { Objects } from "./objects";
import { kindOf } from "./values";

export function findMakers(objects: Objects, source: Source): void {
  const { values } = objects;
  for (const node of source.nodes.values()) {
    if (ts.isClassLike(node)) {
      const kind = Object.assign(objects.kind(values.label("instance", node)), { maker: node });
      for (const member of node.members) {
        values.receivers.set(
          member,
          hasModifier(member, ts.SyntaxKind.StaticKeyword) ? values.label("class", node) : kind.label,
        );
      }
    }
    const isPrototype = isAccess(node) && accessName(node) === "prototype";
    const named =
      isPrototype || ts.isNewExpression(node) ? source.constant(inner((node as Access).expression)) : undefined;
    const maker =
      named ??
      (isCallable(node) &&
      /^[A-Z]/.test(nameOf(node) ?? "") &&
      thisUses(node).some(({ parent }) =>
        isAccess(parent) ? writeTo(parent) : ts.isCallExpression(parent) && definitionsIn(parent).length,
      )
        ? node
        : undefined);
    if (!maker || !(ts.isFunctionDeclaration(maker) || ts.isFunctionExpression(maker))) continue;
    const kind = Object.assign(objects.kind(values.label("instance", maker)), { maker });
    values.receivers.set(maker, kind.label);
    const replacement = isPrototype ? writeTo(node as Access)?.right : undefined;
    for (const label of replacement ? values.of(replacement) : []) {
      if (kindOf(label) === "object" && values.origin(label) === assigned(replacement as ts.Expression))
        values.alias(label, kind.label);
    }
  }
}

/** `var api = {}` followed by `api.method = function () {}`. */
export function findHolders(objects: Objects, source: Source): void {
  const { values } = objects;
  const exports = exportsOf(source);
  if (exports.form === "properties" && !exports.value)
    objects.kind(values.label("object", source.tree)).holder = source.tree;
  for (const node of source.nodes.values()) {
    const literal = ts.isObjectLiteralExpression(node) ? objects.find(values.label("object", node)) : undefined;
    for (const property of literal?.maker ? (node as ts.ObjectLiteralExpression).properties : []) {
      values.receivers.set(
        ts.isPropertyAssignment(property) ? inner(property.initializer) : property,
        (literal as Kind).label,
      );
    }
    if (!isAssignment(node) || !isAccess(node.left) || !isFunctionValue(assigned(node))) continue;
    const receiver = inner(node.left.expression);
    const declaration = source.variable(receiver)?.declarations[0];
    const value = source.constant(receiver);
    const isHolder =
      declaration &&
      ts.isVariableDeclaration(declaration) &&
      enclosingCallable(declaration) === enclosingCallable(node);
    const labels = values.of(receiver);
    if (
      isHolder &&
      value &&
      labels.length === 1 &&
      (values.isMadeHere(labels[0]) || (isFunctionValue(value) && !values.receivers.has(value)))
    ) {
      const kind = objects.kind(labels[0]);
      kind.holder ??= declaration;
      if (isFunctionValue(value) && !kind.calls.length) kind.calls.push(value);
    }
    const kind = labels.length === 1 ? objects.find(labels[0]) : undefined;
    if (kind && (kind.holder ?? kind.maker) && !isConstructed(objects, assigned(node), node.left))
      values.receivers.set(assigned(node), kind.label);
  }
}

/** A capital letter alone does not make a constructor of a method: it takes `new`, or a look at its prototype. */
function isConstructed({ values }: Objects, fn: ts.Expression, place: Access): boolean {
  const made = values.makes(fn);
  if (!made) return false;
  const name = accessName(place);
  const isUse = (node: ts.Node): boolean =>
    (ts.isNewExpression(node) || (isAccess(node) && accessName(node) === "prototype")) &&
    wordFor(node.expression) === name;
  return (
    thisUses(fn as Callable).some((use) => values.observed(use).includes(made)) ||
    [...values.sourceOf(fn).nodes.values()].some(isUse)
  );
}

/** A function that is defined on an object runs on that object. */
export function findDefinedMethods(objects: Objects, source: Source): void {
  const { values } = objects;
  for (const node of source.nodes.values()) {
    for (const { target, methods } of ts.isCallExpression(node) ? definitionsIn(node) : []) {
      const [label, ...others] = values.of(target);
      const kind = label && !others.length ? objects.find(label) : undefined;
      for (const fn of kind && (kind.holder ?? kind.maker) ? methods : [])
        values.receivers.set(fn, (kind as Kind).label);
    }
  }
}

/** `{ ...original }` is of the original's kind. */
export function findCopies(objects: Objects, source: Source): void {
  for (const node of source.nodes.values()) {
    const [spread, ...others] = ts.isObjectLiteralExpression(node) && !isTarget(node) ? node.properties : [];
    const [original, ...more] =
      spread && ts.isSpreadAssignment(spread) && !others.length ? objects.values.of(spread.expression) : [];
    if (original && !more.length && kindOf(original) === "object" && !objects.find(original)?.holder)
      objects.values.alias(objects.values.label("object", node), original);
  }
}

/** Whatever a holder's methods run on is of its kind, however it came by them: mixins, prototypes, copies. */
export function absorbReceivers(objects: Objects): void {
  for (const [fn, label] of objects.values.receivers) {
    // Called without `new`, a constructor runs on whatever it is a member of.
    if (objects.values.makes(fn) && /\bthis instanceof\b|\bnew\.target\b/.test(fn.getText())) continue;
    for (const seen of isCallable(fn) ? thisUses(fn).flatMap((use) => objects.values.observed(use)) : []) {
      const other = objects.find(seen);
      const origin = objects.values.origin(seen);
      const kind = objects.find(label);
      if (
        !kind ||
        kind === other ||
        other?.holder ||
        other?.maker ||
        !/^(object|foreign|function|callback) /.test(seen)
      )
        continue;
      if (kindOf(seen) === "function" && origin && isCallable(origin)) kind.calls.push(origin);
      objects.values.alias(seen, label);
      if (other) objects.kinds.delete(other.label);
    }
  }
}

/** Notes the objects that are copied whole into another: `{ ...defaults, ...options }` and its kin. */
export function findSpreads(objects: Objects, source: Source): void {
  const { values } = objects;

  for (const node of source.nodes.values()) {
    const isCopying =
      ts.isCallExpression(node) && /^_*(assign|extend|merge|mixin)$/.test(wordFor(node.expression) ?? "");
    const originals = isCopying
      ? node.arguments.slice(1)
      : ts.isObjectLiteralExpression(node) && !isTarget(node)
        ? node.properties.filter(ts.isSpreadAssignment).map((one) => one.expression)
        : [];
    const [copy, ...others] = originals.length
      ? values.of(isCopying ? node.arguments[0] : (node as ts.Expression))
      : [];
    if (copy && originals.length > 1 && values.isMadeHere(copy)) objects.kind(copy).isBlended = true;
    for (const label of originals.flatMap((one) => values.of(one)).filter((one) => kindOf(one) === "object")) {
      const kind = objects.kind(label);
      if (copy && !others.length && values.isMadeHere(copy)) kind.copy ??= copy;
      kind.isOpen ||= values.hasMore(label);
      // The copy has the defaults' members too, whether or not the code reads them there.
      const into =
        originals.length > 1 && kind.copy && copy && copy !== label && kind.literals.length === 1
          ? objects.kind(copy)
          : undefined;
      for (const [name, uses] of into && into !== kind ? kind.members : [])
        for (const use of uses.filter(({ node }) => ts.isObjectLiteralElement(node))) addUse(into as Kind, name, use);
      if (kind.isOpen && kind.copy && !kind.members.size) objects.kind(kind.copy).isOpen = true;
    }
  }
}

/** An instance of a library's class that the code makes, and gives members which other functions go on to use. */
export function findExtensions(objects: Objects, has: (chain: string, name: string) => boolean): void {
  for (const kind of objects.all()) {
    const [sort, , chain] = kind.label.split(" ");
    const made = sort === "foreign" && !chain.endsWith("Error<") ? objects.values.origin(kind.label) : undefined;
    if (!made || !ts.isNewExpression(made) || !ts.isVariableDeclaration(made.parent)) continue;
    const added = [...kind.members].filter(([name, uses]) => !has(chain, name) && uses.some(isWrite));
    const users = new Set(added.flatMap(([, uses]) => uses.map(({ node }) => enclosingCallable(node))));
    if (users.size > 1) Object.assign(kind, { holder: made.parent, base: chain });
  }
}

/** A function inside another that is given members by `Object.defineProperties`, or in any way if a UMD factory makes it. */
export function findFunctionsWithMembers(objects: Objects, source: Source): void {
  for (const node of source.nodes.values()) {
    const isInner =
      ts.isFunctionDeclaration(node) && isCallable(node) && node.parent !== source.tree && !objects.values.makes(node);
    const kind = isInner ? objects.find(objects.values.label("function", node)) : undefined;
    const uses = kind && !kind.calls.length ? [...kind.members.values()].flat() : [];
    if (uses.some((use) => use.defines || (isWrite(use) && isMadeByFactory(node as Callable))))
      kind?.calls.push(node as Callable);
  }
}

function isMadeByFactory(fn: Callable): boolean {
  const factory = enclosingCallable(fn);
  const call = factory && isArgument(factory) && !enclosingCallable(factory) && outer(factory as ts.Expression).parent;
  const isWrapped = call && ts.isCallExpression(call) && isCallable(inner(call.expression));
  return Boolean(isWrapped && returnedValues(factory).some((value) => dotted(value) === nameOf(fn)));
}
