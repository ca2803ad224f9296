/** A value that the code only hands on to a dependency takes the type that the dependency has for it. */
import ts from "typescript";
import {
  accessName,
  dotted,
  enclosingCallable,
  inner,
  isAccess,
  isAssignment,
  isInvocation,
  outer,
  returnedValues,
  type Invocation,
} from "../syntax";
import { global, mention, union, word, type Member } from "../types";
import { PACKAGE } from "../write/imports";
import { mayBeAbsent } from "../write/printer";
import type { Places } from "./places";
import { reflect } from "./reflect";
import type { Round } from "./round";
import type { View } from "./view";

export function adoptReceivers({ view, places }: Round): void {
  view.walk((node) => {
    if (!isInvocation(node)) return;
    adoptSignatures(view, places, node);
    for (const argument of node.arguments ?? []) adoptOptions(view, places, argument);
  });
}

/** The options that a dependency gets may have all that it takes, whether or not the project's own code names them. */
function adoptOptions(view: View, places: Places, argument: ts.Expression): void {
  const own = view.typeOf(inner(argument)).getNonNullableType();
  const shape = own.isClassOrInterface() || own.aliasSymbol ? places.shapeOf(own) : undefined;
  if (shape?.form !== "type" || shape.type.kind !== "fields" || shape.node || shape.doc !== undefined) return;
  const wanted =
    shape.bases.length || view.project.kept.has(shape)
      ? undefined
      : view.checker.getContextualType(argument)?.getNonNullableType();
  const base = wanted && reflect(view, wanted, true);
  const offered = wanted?.getProperties() ?? [];
  if (base?.kind !== "name" || !base.from?.startsWith(PACKAGE) || !offered.length) return;
  if (!offered.every(({ flags }) => flags & ts.SymbolFlags.Optional) || !shape.type.members.every(mayBeAbsent)) return;
  const clashes = offered
    .filter((theirs) => {
      const ours = own.getProperty(theirs.name);
      return ours && !view.fits(view.checker.getTypeOfSymbol(ours), view.checker.getTypeOfSymbol(theirs));
    })
    .map(({ name }) => name);
  const isTaken = ({ name }: Member): boolean => offered.some((one) => one.name === name) && !clashes.includes(name);
  shape.bases.push(clashes.length ? global("Omit", base, union(...clashes.map((name) => word(`'${name}'`)))) : base);
  Object.assign(shape.type, { members: shape.type.members.filter((member) => !isTaken(member)), index: undefined });
  places.touch();
}

/** A method that returns `other.method.apply(other, arguments)` has all the signatures of that one. */
function adoptSignatures(view: View, places: Places, call: Invocation): void {
  const through = inner(call.expression);
  const method = isAccess(through) && accessName(through) === "apply" ? inner(through.expression) : undefined;
  const list = call.arguments?.[1];
  if (!method || !isAccess(method) || !list || dotted(list) !== "arguments") return;
  const fn = enclosingCallable(call);
  if (
    !fn ||
    fn.parameters.length ||
    !ts.isFunctionExpression(fn) ||
    returnedValues(fn)
      .map(inner)
      .some((one) => one !== call)
  )
    return;
  const { parent } = outer(fn);
  const member =
    isAssignment(parent) && returnedValues(fn).length ? (places.of(parent.left) as Member | undefined) : undefined;
  const [owner, name] = [reflect(view, view.typeOf(method.expression), true), accessName(method)];
  if (
    !member?.method ||
    view.project.kept.has(member) ||
    owner.kind !== "name" ||
    !owner.from?.startsWith(PACKAGE) ||
    !name
  )
    return;
  // A union with the function's own type could not be called, so the function is cast.
  Object.assign(member, { method: false, settled: true });
  places.set(member, {
    ...word(`${mention(0)}[${JSON.stringify(name).replaceAll('"', view.draftOf(call)?.source.style.quote ?? '"')}]`),
    names: [{ ...owner, args: undefined }],
  });
}
