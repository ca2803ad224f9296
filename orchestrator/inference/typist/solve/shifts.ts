/** Gives two overloads to a function that moves its arguments up when one of them is left out. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { reflectSignature } from "../mend/reflect";
import type { View } from "../mend/view";
import { declaredName } from "../modules";
import { keyOf } from "../source";
import {
  inner,
  invocationOf,
  isAssignment,
  isCallable,
  isTested,
  readsArguments,
  walk,
  walkOwn,
  type Callable,
} from "../syntax";
import { copy, filter, isNothing, isNullish, isVague, partsOf, present, type Parameter, type Type } from "../types";

const GUARD = /^typeof(\w+)===?["'](function|string|number|boolean)["']$/;

export function declareShifts(view: View): void {
  const shifting = new Map<Callable, Parameter[][]>();
  view.walk((fn) => {
    const forms = isCallable(fn) && fn.parameters.length > 1 ? formsOf(view, fn) : undefined;
    if (forms) shifting.set(fn as Callable, forms);
  });
  // A caller that hands on its own shifting arguments fits neither overload.
  view.walk((call) => {
    if (!shifting.size || !ts.isCallExpression(call)) return;
    const isEither = (argument: ts.Expression): boolean => view.typeOf(argument).getNonNullableType().isUnion();
    if (call.arguments.some(isEither))
      shifting.delete(view.checker.getResolvedSignature(call)?.declaration as Callable);
  });
  for (const [fn, forms] of shifting) {
    const own = view.checker.getSignatureFromDeclaration(fn) as ts.Signature;
    const { returns } = reflectSignature(view, own);
    const promised = view.draftOf(fn)?.declared.promised ?? {};
    promised[keyOf(view.origin(fn) as ts.Node)] = forms.map((parameters) => ({
      doc: "",
      provisional: true,
      type: { kind: "signature", parameters, returns: copy(returns) },
    }));
  }
}

/** The parameters of a function that can be given overloads. */
export function parametersFor(view: View, fn: Callable): Parameter[] | undefined {
  const [draft, origin] = [view.draftOf(fn), view.origin(fn) as Callable | undefined];
  if (!draft || !origin || fn.typeParameters || view.isKept(fn, undefined)) return undefined;
  const isDeclared = ts.isMethodDeclaration(fn) ? ts.isClassLike(fn.parent) : declaredName(draft.source, origin);
  const { overloads, promised, receivers } = draft.declared;
  if (!isDeclared || [overloads, promised, receivers].some((one) => keyOf(origin) in one) || readsArguments(origin))
    return undefined;
  const uses = (origin.name && draft.source.variable(origin.name)?.references) || [];
  const isHanded = uses.some((use) => ts.isCallExpression(use.parent) && !invocationOf(use));
  const all = origin.parameters.flatMap((node): Parameter[] => {
    const slot = ts.isIdentifier(node.name) && !node.dotDotDotToken ? draft.annotation(node) : undefined;
    return slot ? [{ name: node.name.getText(), type: copy(slot.type), optional: slot.optional }] : [];
  });
  return isHanded || all.length < origin.parameters.length ? undefined : all;
}

/** The parameters without the one that may be left out, and with it. */
function formsOf(view: View, fn: Callable): Parameter[][] | undefined {
  const origin = view.origin(fn) as Callable | undefined;
  const shift = origin && shiftIn(origin);
  const all = shift && parametersFor(view, fn);
  if (!shift || !all) return undefined;

  const sort = (part: Type): string => (part.kind === "word" ? part.text : sortOf(part, view.project));
  const full = [...all];
  // Each parameter also holds what belongs to the next one.
  let passed = [shift.sort];
  for (let at = shift.from; at < all.length; at++) {
    const [own, isFirst, isLast] = [all[at].type, at === shift.from, at === all.length - 1];
    const type = filter(own, (part) => isNullish(part) || passed.includes(sort(part)) !== isFirst);
    if (isVague(own) || isNothing(present(type)) || (!isFirst && !shift.moved.has(at))) return undefined;
    full[at] = { ...all[at], type };
    if (!isFirst)
      passed = partsOf(present(own))
        .map(sort)
        .filter((one) => !passed.includes(one));
    if (!isLast && !passed.length) return undefined;
  }
  // What was missing only because the arguments had moved is needed, unless the code asks for it.
  const needed = (parameter: Parameter, at: number): Parameter =>
    at > shift.from && !shift.tested.has(parameter.name)
      ? { ...parameter, optional: false, type: present(parameter.type) }
      : parameter;
  const long = full.map(needed);
  return [copy(long.toSpliced(shift.from, 1)), long];
}

interface Shift {
  /** The place of the parameter that may be left out, and the sort of value that shows it. */
  from: number;
  sort: string;
  /** The places that get the value of the one before. */
  moved: Set<number>;
  /** The parameters that may be left out at the end. */
  tested: Set<string>;
}

/** `if (typeof options === "function") { done = options; … }`, among a function's own statements. */
function shiftIn(fn: Callable): Shift | undefined {
  const names = fn.parameters.map(({ name }) => name.getText());
  const statements = fn.body && ts.isBlock(fn.body) ? fn.body.statements : [];
  for (const { expression, thenStatement } of [...statements].filter(ts.isIfStatement)) {
    const [, name, sort] = GUARD.exec(expression.getText().replace(/\s/g, "")) ?? [];
    const moved = new Set<number>();
    walkOwn(fn, (node) => {
      if (!isAssignment(node) || node.pos < thenStatement.pos || node.end > thenStatement.end) return;
      const [to, from] = [node.left, inner(node.right)].map((side) => names.indexOf(side.getText()));
      if (from >= 0 && to === from + 1) moved.add(to);
    });
    const from = names.indexOf(name);
    if (from >= 0 && moved.has(from + 1)) return { from, sort, moved, tested: testedIn(fn) };
  }
  return undefined;
}

function testedIn(fn: Callable): Set<string> {
  const names = new Set(fn.parameters.filter((one) => one.initializer).map(({ name }) => name.getText()));
  walk(fn.body as ts.Node, (node) => void (ts.isIdentifier(node) && isTested(node) && names.add(node.text)));
  return names;
}
