/** What the compiler cannot find out about a function by itself: its hidden members, and the other ways to call it. */
import ts from "typescript";
import { declaredName, exportedProperties, hoistedName } from "../modules";
import { keyOf } from "../source";
import {
  accessName,
  hasModifier,
  invocationOf,
  isAccess,
  isArgument,
  isCallable,
  isIdentifierName,
  isReserved,
  type Callable,
} from "../syntax";
import { UNKNOWN, arrayOf, contentOf, fields, isWord, slotOf, type Member, type Signature, type Type } from "../types";
import { mayBeAbsent, methodForms } from "../write/printer";
import { isWrite, type Kind, type Use } from "./kind";
import { isUsers, listOf } from "./rests";
import type { Seeder } from "./seeder";
import type { Typing } from "./typing";

/** The members that a loop or a call gives to a function, where the compiler does not look. */
export function declareStatics({ typing, draft }: Seeder, fn: ts.FunctionDeclaration): void {
  const { objects, values } = typing.evidence;
  const isHidden = ({ node, defines, value }: Use): boolean =>
    defines === true || (value !== undefined && isAccess(node) && accessName(node) === undefined);
  const members = [...(objects.find(values.label("function", fn))?.members ?? [])].flatMap(([name, uses]): Member[] => {
    const isFree =
      isIdentifierName(name) &&
      !isReserved(name) &&
      !(name in Function.prototype) &&
      uses.filter(isWrite).every(isHidden);
    const hidden = isFree ? uses.filter(isHidden) : [];
    const type = typing.of(
      hidden.flatMap(({ value, labels }) => (value && ts.isExpression(value) ? values.of(value) : labels)),
    );
    if (!hidden.length) return [];
    return [{ name, ...slotOf(hidden[0].defines ? type : underName(typing, type, name, hidden[0])) }];
  });
  if (members.length && fn.name && !hasModifier(fn, ts.SyntaxKind.DefaultKeyword))
    draft.declared.statics[fn.name.text] = members;
}

/** A wrapper takes a function of any parameters, so it alone knows that it may pass its own arguments. */
export function declareWrappedCall({ typing, draft }: Seeder, callee: ts.Expression, given: Type): void {
  const type = given.kind === "name" ? typing.evidence.project.shape(given)?.type : given;
  const [rest] = type?.kind === "signature" && invocationOf(callee) ? type.parameters : [];
  if (type?.kind !== "signature" || !rest?.rest || !isWord(contentOf(rest.type)?.type ?? UNKNOWN, "never")) return;
  const parameters = [{ ...rest, type: arrayOf(UNKNOWN) }];
  draft.declared.assertions[keyOf(callee)] ??= { to: { type: { ...type, parameters } } };
}

/**
 * One function under many names takes other arguments under each. If it hands them to a method of that name, they are
 * that method's. Otherwise the tests show only some.
 */
function underName(typing: Typing, type: Type, name: string, { node, value }: Use): Type {
  const { values, objects } = typing.evidence;
  const rest = type.kind === "signature" ? type.parameters.at(-1) : undefined;
  if (type.kind !== "signature" || !rest?.rest) return type;
  const keyIn = (one: ts.Node): string | undefined =>
    ts.isElementAccessExpression(one) ? one.argumentExpression.getText() : undefined;
  const takers = value && isCallable(value) ? listOf(value, values.sourceOf(value)).takers : [];
  const [method] = takers
    .flatMap((taker) => (keyIn(taker) === keyIn(node) && isAccess(taker) ? values.of(taker.expression) : []))
    .flatMap((label) => objects.find(label)?.members.get(name) ?? [])
    .flatMap((use) => (use.value && isCallable(use.value) ? [typing.signatures.of(use.value)] : []));
  const own = type.parameters.slice(0, -1);
  if (method)
    return { ...type, generics: method.generics, parameters: [...own, ...method.parameters], returns: method.returns };
  const parameters = [...own, { ...rest, type: arrayOf(UNKNOWN) }];
  return { ...fields([]), signatures: [type, { ...type, parameters }].map((one) => ({ ...one, usual: undefined })) };
}

/** How an object may be called. It takes a library's objects as they come, if they get their prototype only later. */
export function callsOf(typing: Typing, { calls }: Kind): Signature[] {
  const { values, library } = typing.evidence;
  const adopted = new Map([...values.subjects("becomes")].map(([label]) => [values.origin(label), label]));
  return calls.map((fn) => {
    const signature = typing.signatures.of(fn);
    const parameters = signature.parameters.map((parameter, at) => {
      const type = library.instanceOf(adopted.get(fn.parameters[at]?.name)?.split(" ")[2] ?? "");
      return at < fn.parameters.length && type ? { name: parameter.name, type, settled: true } : parameter;
    });
    return parameters.every((one) => signature.parameters.includes(one)) ? signature : { ...signature, parameters };
  });
}

/** A method that fits a shorter overload too has to say which of its parameters may then be missing. */
export function declareOmissions({ draft }: Seeder, fn: Callable, signature: Signature): void {
  if (!signature.usual || signature.gets || signature.floats) return;
  const fewest = Math.min(...methodForms(signature, false).map(({ parameters }) => parameters.length));
  for (const [at, node] of fn.parameters.entries())
    if (at >= fewest && mayBeAbsent(signature.parameters[at])) draft.annotate(node, signature.parameters[at]);
}

/** Shows callers what a function's own head cannot: the arguments beyond its parameters, and a getter that also sets. */
export function declareForms({ typing, draft }: Seeder, fn: Callable, signature: Signature): void {
  const { values, exact } = typing.evidence;
  const isWrapper = (): boolean =>
    !fn.parameters.length && listOf(fn, draft.source).takers.some((one) => isUsers(typing, one));
  const takesMore =
    signature.parameters.length > fn.parameters.length && (values.passed(fn.body as ts.Node) > 0 || isWrapper());
  if (fn.asteriskToken || ts.isAccessor(fn) || exact.has(fn) || !(takesMore || signature.gets)) return;
  const isDeclared =
    ts.isFunctionDeclaration(fn) || ts.isClassLike(fn.parent) || declaredName(draft.source, fn) !== undefined;
  // The module's own type lists an export, unless that gets a constant.
  const isListed = exportedProperties(draft.source).some(({ assignment }) => assignment.right === fn);
  const isStored =
    ts.isFunctionExpression(fn) &&
    !isArgument(fn) &&
    !values.receivers.has(fn) &&
    !signature.generics &&
    (!isListed || hoistedName(draft.source, fn) !== undefined);
  if (isDeclared) draft.declared.overloads[keyOf(fn)] = { type: signature };
  else if (takesMore && isStored) draft.declared.assertions[keyOf(fn)] ??= { to: { type: signature } };
}
