/** The signatures of the project's own functions. */
import ts from "typescript";
import {
  hasModifier,
  isAssignment,
  isAsync,
  isIdentifierName,
  isLogical,
  isReserved,
  isTarget,
  memberName,
  readsArguments,
  walkOwn,
  wordFor,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  UNKNOWN,
  arrayOf,
  isNothing,
  isVague,
  isWord,
  partsOf,
  present,
  slotOf,
  union,
  type Parameter,
  type Signature,
  type Slot,
  type Type,
} from "../types";
import { someFunction, sortOf } from "./blend";
import type { Role } from "./callbacks";
import { isGetterToo, isGetterWithoutRest, namesakesOf, returnsBesidesThis } from "./chaining";
import { isFunctionLabel, listOf, restOf } from "./rests";
import { resultOf } from "./results";
import type { Typing } from "./typing";
import { kindOf, type Label } from "./values";

export class Signatures {
  private readonly signatures = new Map<Callable, Signature>();
  private readonly waiting = new Map<Callable, Slot[]>();

  constructor(private readonly typing: Typing) {}

  isUnderWay(fn: Callable): boolean {
    return this.signatures.get(fn)?.vague === true;
  }

  /** Makes a function's signature the type of a callback's parameter, and holds the function to its result. */
  lend(fn: Callable, slot: Slot): void {
    // Only a name can stand in a type that mentions itself.
    if (this.isUnderWay(fn) && slot.type.kind !== "name") return;
    if (this.isUnderWay(fn)) return void this.waiting.set(fn, [...(this.waiting.get(fn) ?? []), slot]);
    const signature = this.of(fn);
    if (!this.waiting.has(fn) && slot.type !== signature) return;
    slot.type = signature;
    if (!isVague(signature.returns.type)) this.typing.draftOf(fn).annotate(fn, signature.returns);
  }

  /** One object for each function, so that its annotations and the members that hold it change together. */
  of(fn: Callable): Signature {
    const known = this.signatures.get(fn);
    if (known) return known;
    const { blender } = this.typing.evidence;
    const jsDoc = this.typing.jsDocOf(fn);
    const signature: Signature = {
      kind: "signature",
      parameters: [],
      returns: { type: NOTHING, open: true },
      generics: jsDoc.generics(fn, blender.settle),
    };
    // A function that is passed to itself would otherwise be an endless type.
    this.signatures.set(fn, someFunction() as Signature);
    signature.parameters = fn.parameters.map((node, at) => ({
      name: ts.isIdentifier(node.name) ? node.name.text : at ? "options" : "input",
      ...this.typing.parameters.of(node),
      ...(node.dotDotDotToken && { rest: true }),
    }));
    const placed = this.placedArguments(fn);
    if (placed) signature.parameters.push(...placed);
    else if (readsArguments(fn) && !fn.parameters.at(-1)?.dotDotDotToken) this.addRest(fn, signature);
    signature.returns = resultOf(this.typing, fn);
    signature.usual = this.usual(fn, signature);
    const { values } = this.typing.evidence;
    const isMethod =
      values.receivers.has(fn) &&
      !ts.isAccessor(fn) &&
      !isAsync(fn) &&
      !fn.asteriskToken &&
      !hasModifier(fn, ts.SyntaxKind.StaticKeyword);
    const gotten = isMethod ? returnsBesidesThis(fn) : undefined;
    const rivals = gotten ? namesakesOf(this.typing.evidence.objects, fn) : [];
    // An override has to fit its base, so all of them show the same.
    if (gotten && !gotten.length) signature.chains = rivals.every((other) => returnsBesidesThis(other)?.length === 0);
    else if (
      gotten &&
      !rivals.length &&
      isGetterToo(fn, gotten) &&
      signature.parameters.length === fn.parameters.length
    ) {
      // What a computed key finds may be anything, whatever the tests looked up.
      const isSeen = gotten.every(
        ({ expression }) => expression && !ts.isElementAccessExpression(expression) && values.of(expression).length,
      );
      signature.gets = {
        type: isSeen
          ? this.typing.of(gotten.flatMap(({ expression }) => values.of(expression as ts.Expression)))
          : UNKNOWN,
      };
    }
    if (
      gotten?.length &&
      !ts.isClassElement(fn) &&
      signature.parameters.at(-1)?.rest &&
      isGetterWithoutRest(fn, gotten)
    ) {
      signature.gets = { type: UNKNOWN };
      signature.returns = { type: this.typing.of([values.receivers.get(fn) as Label]) };
    }
    this.signatures.set(fn, signature);
    for (const slot of this.waiting.get(fn) ?? []) this.lend(fn, slot);
    return signature;
  }

  /** In `use([path], ...handlers)`, the first parameter is for the path alone, and the handlers are all in the rest. */
  private addRest(fn: Callable, signature: Signature): void {
    const { values } = this.typing.evidence;
    const source = values.sourceOf(fn);
    const list = listOf(fn, source);
    const isMethod = values.receivers.has(fn) && !ts.isClassElement(fn);
    const [first] = list.isFloating && isMethod && fn.parameters.length === 1 ? fn.parameters : [];
    const given = first ? values.observed(first.name) : [];
    const moved = given.filter(isFunctionLabel);
    const plain = present(
      this.typing.of(given.filter((label) => !/^(array|object) /.test(label) && !moved.includes(label))),
    );
    signature.floats = (moved.length > 0 && !isVague(plain)) || undefined;
    if (signature.floats) {
      const names = source.variable(first.name)?.references.filter(({ parent }) => isAssignment(parent));
      const name = names?.filter((use) => !isTarget(use)).map(destinationOf)[0] ?? signature.parameters[0].name;
      const isListed = given.some(
        (label) => kindOf(label) === "array" && this.typing.members.contentOf(label).includes("string"),
      );
      signature.parameters[0] = { name, type: isListed ? union(plain, arrayOf(plain)) : plain };
    }
    signature.parameters.push(restOf(this.typing, fn, list, signature.floats ? moved : []));
  }

  /** The parameters that a function reads as `arguments[1]` and the like, if it reads its arguments in no other way. */
  private placedArguments(fn: Callable): Parameter[] | undefined {
    const reads: ts.Node[] = [];
    if (readsArguments(fn))
      walkOwn(
        fn,
        (node) =>
          void (
            ts.isIdentifier(node) &&
            node.text === "arguments" &&
            !ts.isPropertyAccessExpression(node.parent) &&
            reads.push(node.parent)
          ),
        true,
      );
    const placeOf = (read: ts.Node): number =>
      ts.isElementAccessExpression(read) ? Number(read.argumentExpression.getText()) : NaN;
    const count = Math.max(...reads.map(placeOf)) + 1 - fn.parameters.length;
    if (!(count > 0) || fn.parameters.at(-1)?.dotDotDotToken) return undefined;
    return Array.from({ length: count }, (_, at): Parameter => {
      const own = reads.filter((read) => placeOf(read) === fn.parameters.length + at);
      const type = present(this.typing.of(own.flatMap((read) => this.typing.evidence.values.observed(read))));
      const name = own.map(destinationOf).find((one) => one && isIdentifierName(one) && !isReserved(one));
      return { name: name ?? `argument${fn.parameters.length + at + 1}`, ...slotOf(type), optional: true };
    });
  }

  /** A callback gets no types from a union of signatures, so a method also shows the one that it is mostly given. */
  private usual(fn: Callable, { parameters, floats }: Signature): Type[] | undefined {
    const { values, callbacks, project } = this.typing.evidence;
    if (!values.receivers.has(fn) || ts.isClassElement(fn)) return undefined;
    const types = parameters.map(({ type, rest }, at) => {
      const given = rest && type.kind === "array" ? type.element.type : type;
      const functions = partsOf(given).filter((part) => sortOf(part, project) === "function");
      // The only function in a union types a callback by itself, unless the arguments shift.
      if (!rest && (floats || (functions.length === 1 && at === parameters.length - 1))) return NOTHING;
      const labels = values.observed(fn.parameters[at]?.name ?? (fn.body as ts.Node));
      const roles = labels.flatMap((label) => (kindOf(label) === "callback" ? callbacks.rolesOf([label]) : []));
      const count = (role: Role): number => roles.filter((other) => other === role).length;
      const [commonest] = roles.toSorted((one, other) => count(other) - count(one));
      const isMixed =
        isWord(given, "unknown") ||
        (partsOf(given).length > 1 &&
          partsOf(given).filter((part) => sortOf(part, project) !== "primitive").length > 1);
      if (!isMixed || !commonest || count(commonest) < 2 || count(commonest) * 2 < roles.length) return NOTHING;
      return rest
        ? arrayOf(this.typing.roles.of(commonest))
        : union(this.typing.of(labels.filter((label) => label === "string")), this.typing.roles.of(commonest));
    });
    return types.every(isNothing) ? undefined : types;
  }
}

/** The name of the variable or member that a value goes to. */
function destinationOf({ parent }: ts.Node): string | undefined {
  if (ts.isConditionalExpression(parent) || isLogical(parent) || ts.isParenthesizedExpression(parent))
    return destinationOf(parent);
  return ts.isVariableDeclaration(parent)
    ? memberName(parent.name)
    : isAssignment(parent)
      ? wordFor(parent.left)
      : undefined;
}
