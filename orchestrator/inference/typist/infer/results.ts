/** The type of what a function returns, yields or promises. */
import ts from "typescript";
import { inner, isAsync, returnedValues, walkOwn, type Callable } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  best,
  global,
  isVague,
  isWord,
  partsOf,
  present,
  slotOf,
  union,
  type Slot,
  type Type,
} from "../types";
import { isPrecise } from "./blend";
import type { Typing } from "./typing";
import { type Label } from "./values";

export function resultOf(typing: Typing, fn: Callable): Slot {
  const { values, blender } = typing.evidence;
  const documented = typing.jsDocOf(fn).result(fn);
  const returned = returnedValues(fn);
  if (documented && typing.evidence.exact.has(fn) && returned.length)
    return { type: isPrecise(documented) ? documented : UNKNOWN, settled: true, documented: true };
  const isChainable = returned.length > 0 && returned.every((value) => inner(value).kind === ts.SyntaxKind.ThisKeyword);
  const self = isChainable ? values.receivers.get(fn) : undefined;
  const derived = self ? undefined : typing.evidence.derived?.result(fn, returned.map(inner));
  // What only flow has found is a guess, and no reason to doubt JSDoc.
  const isGuess = (value: ts.Expression): boolean => isPrecise(documented) && !values.isSeen(inner(value));
  const labelsOf = (value: ts.Expression): Label[] =>
    values.of(value).filter((label) => !isGuess(value) || /^(null|undefined)$/.test(label));
  const seen = derived ?? typing.of(self ? [self] : returned.flatMap(labelsOf));
  const isVoid =
    !returned.length || (isWord(seen, "undefined") && returned.every((value) => labelsOf(value).length > 0));
  const plain = isVoid ? VOID : seen;
  const isPartial = !documented && !isVague(seen) && mayGiveNothing(fn);
  if (fn.asteriskToken)
    return {
      type: documented
        ? blender.settle(documented)
        : global(isAsync(fn) ? "AsyncGenerator" : "Generator", yielded(typing, fn)),
    };
  if (isAsync(fn)) {
    const awaited = union(...partsOf(plain).filter((part) => part.kind !== "name" || part.name !== "Promise"));
    const promised =
      documented?.kind === "name" && documented.name === "Promise" ? documented.args?.[0].type : documented;
    return { type: global("Promise", blender.blend(promised, isVoid && promised ? NOTHING : awaited)) };
  }
  if (documented?.kind === "word" && documented.text.startsWith("asserts ")) return { type: documented };
  if (!returned.length)
    return { type: documented ? union(blender.settle(documented), ...(isThrower(fn) ? [] : [VOID])) : VOID };
  const slot = slotOf(
    isVoid && !documented
      ? VOID
      : blender.blend(
          documented,
          // A missing element of a list is `undefined` at run time, and no news to the compiler.
          isVoid
            ? UNDEFINED
            : documented && returned.every(ts.isElementAccessExpression)
              ? present(seen)
              : union(seen, isPartial ? UNDEFINED : NOTHING),
          returned.every((value) => values.isSeen(inner(value))) ? fn : undefined,
        ),
  );
  if (isPrecise(documented)) slot.documented = true;
  return documented || returned.some((value) => values.isSeen(inner(value))) ? slot : { ...slot, open: true };
}

function yielded(typing: Typing, fn: Callable): Type {
  const labels: Label[] = [];
  walkOwn(fn, (node) => {
    if (!ts.isYieldExpression(node) || !node.expression) return;
    const given = typing.evidence.values.of(node.expression);
    labels.push(...(node.asteriskToken ? given.flatMap((label) => typing.members.contentOf(label)) : given));
  });
  return best(typing.of(labels), UNKNOWN);
}

/** Whether a function has a plain `return`, or can surely reach its end. */
function mayGiveNothing(fn: Callable): boolean {
  const runsOn = (node: ts.Node | undefined): boolean => {
    if (node && ts.isBlock(node)) return runsOn(node.statements.findLast((one) => !ts.isFunctionDeclaration(one)));
    if (node && ts.isIfStatement(node)) return runsOn(node.thenStatement) || runsOn(node.elseStatement);
    return !node || ts.isExpressionStatement(node) || ts.isForOfStatement(node) || ts.isForInStatement(node);
  };
  let isPlain = false;
  walkOwn(fn, (node) => void (isPlain ||= ts.isReturnStatement(node) && !node.expression));
  return isPlain || runsOn(fn.body);
}

/** An abstract method: it only throws, and subclasses return what its JSDoc says. */
function isThrower(fn: Callable): boolean {
  const last = fn.body && ts.isBlock(fn.body) ? fn.body.statements.at(-1) : undefined;
  return last !== undefined && ts.isThrowStatement(last);
}
