/** The signatures of the project's own functions. */
import ts from "typescript";
import { sortsOfLabels } from "../sorts";
import {
  boundNames,
  enclosingCallable,
  hasModifier,
  inner,
  isArgument,
  isAssignment,
  isAsync,
  isCallable,
  isIdentifierName,
  isLogical,
  isReserved,
  isTarget,
  isTested,
  memberName,
  operatorOf,
  outer,
  readsArguments,
  returnedValues,
  walkOwn,
  wordFor,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  STRING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  defined,
  fields,
  filter,
  global,
  identity,
  isBlank,
  isNothing,
  isNullish,
  isRecord,
  isVague,
  isWord,
  partsOf,
  present,
  recordOf,
  slotOf,
  union,
  word,
  type Parameter,
  type Signature,
  type Slot,
  type Type,
} from "../types";
import { mayBeAbsent } from "../write/printer";
import { isPrecise, someFunction, sortOf } from "./blend";
import type { Role } from "./callbacks";
import { isGetterToo, isGetterWithoutRest, namesakesOf, returnsBesidesThis } from "./chaining";
import { choicesOf, needsOf, refusedBy } from "./guards";
import { isWrite } from "./kind";
import { isEmptyWord } from "./naming";
import { isFunctionLabel, listOf, restOf } from "./rests";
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
    const { blender, objects } = this.typing.evidence;
    const jsDoc = this.typing.jsDocOf(fn);
    const signature: Signature = {
      kind: "signature",
      parameters: [],
      returns: { type: NOTHING, open: true },
      generics: jsDoc.generics(fn, blender.settle) ?? objects.generics.get(fn)?.join(", "),
    };
    // A function that is passed to itself would otherwise be an endless type.
    this.signatures.set(fn, someFunction() as Signature);
    signature.parameters = fn.parameters.map((node, at) => ({
      name: ts.isIdentifier(node.name) ? node.name.text : at ? "options" : "input",
      ...this.parameter(node),
      ...(node.dotDotDotToken && { rest: true }),
    }));
    const placed = this.placedArguments(fn);
    if (placed) signature.parameters.push(...placed);
    else if (readsArguments(fn) && !fn.parameters.at(-1)?.dotDotDotToken) this.addRest(fn, signature);
    signature.returns = this.result(fn);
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

  private parameter(node: ts.ParameterDeclaration): Slot {
    const { values, blender, project } = this.typing.evidence;
    const documented = this.typing.jsDocOf(node).parameter(node);
    if (documented && this.typing.evidence.exact.has(node))
      return {
        documented: true,
        type: documented,
        optional: partsOf(documented).some((part) => isWord(part, "undefined")),
      };
    const props = !documented && !this.typing.evidence.derived?.isFixed(node) && this.typing.components.propsOf(node);
    if (props) return { type: props, optional: node.initializer !== undefined };
    const derived = this.typing.evidence.derived?.parameter(node, isPrecise(documented));
    if (derived && !isOwnDocumented(documented, this.typing)) {
      const isOptional = partsOf(documented ?? NOTHING).some((part) => isWord(part, "undefined"));
      return isOptional ? { ...derived, optional: true } : derived;
    }
    const reads = this.typing.draftOf(node).source.variable(node.name)?.references ?? [];
    const refused = documented && values.isSeen(node.name) ? refusedBy(reads, values.observed(node.name)) : [];
    const seen = refused.length
      ? this.typing.of(values.observed(node.name).filter((label) => !refused.includes(label)))
      : this.withCallback(this.bound(node.name), reads);
    const passed = values.passed(node.name) & ~sortsOfLabels(refused);
    const allowsAll =
      documented &&
      isWord(present(documented), "*") &&
      !this.isLookedInto(node) &&
      !values.replaced.has(node.name) &&
      !(present(seen).kind === "name" && !isEmptyWord(node.name.getText()));
    const type = allowsAll
      ? UNKNOWN
      : blender.blend(
          documented,
          node.initializer && isNothing(seen)
            ? this.typing.of(values.of(node.initializer))
            : documented && !values.isSeen(node.name) && ts.isIdentifier(node.name)
              ? NOTHING
              : seen,
          values.isSeen(node.name) ? node : undefined,
        );
    const isList = documented && isPrecise(documented) && /^(array|opaque)$/.test(sortOf(type, project));
    if (node.dotDotDotToken && isList && !isWord(type, "unknown")) return { type };
    if (node.dotDotDotToken) return { type: partsOf(type).find((part) => part.kind === "array") ?? arrayOf(type) };
    const wasAbsent = values.observed(node.name).includes("undefined") && !refused.includes("undefined");
    // JSDoc's brackets do not make code that reads the parameter's members work without it.
    const isNeeded =
      documented &&
      mayBeAbsent({ type: documented }) &&
      !node.initializer &&
      !wasAbsent &&
      values.isSeen(node.name) &&
      isReadAtOnce(reads);
    if (isNeeded)
      return {
        type: defined(type),
        ...needsOf(reads),
        documented: isPrecise(documented),
        passed,
      };
    const optional =
      node.initializer !== undefined ||
      partsOf(documented ?? NOTHING).some((part) => isWord(part, "undefined")) ||
      (wasAbsent && isWord(type, "unknown")) ||
      (!documented && this.hasFallback(node, type));
    const isGuessed = !documented && boundNames(node.name).every((name) => !values.isSeen(name));
    const choices = isWord(present(type), "string") || isBlank(type) ? choicesOf(reads) : undefined;
    if (choices) return { type: union(choices, filter(type, isNullish)), optional };
    const input = asInput(oneOrMany(isPrecise(documented) ? type : this.withGaps(this.asBag(type, node), node), reads));
    const slot: Slot = { ...slotOf(input), ...needsOf(reads), optional, passed };
    if (isGuessed) slot.open = true;
    if (isPrecise(documented) || allowsAll) slot.documented = true;
    if (optional) delete slot.needed;
    return slot;
  }

  /** A callback that the tests pass only in an earlier place, from which the function moves it to the same variable. */
  private withCallback(seen: Type, reads: ts.Identifier[]): Type {
    const { values } = this.typing.evidence;
    if (!isWord(seen, "undefined")) return seen;
    const variables = reads.flatMap((read) => {
      const name = ts.isVariableDeclaration(read.parent) ? read.parent.name : read;
      return values.sourceOf(read).variable(name) ?? [];
    });
    const labels = variables.flatMap((one) => values.ofVariable(one)).filter((label) => kindOf(label) === "callback");
    return union(seen, this.typing.of(labels));
  }

  /** An object that is copied whole may be of any type, if all that the code names in it is its own bookkeeping. */
  private asBag(type: Type, { name }: ts.ParameterDeclaration): Type {
    const { values, objects } = this.typing.evidence;
    const kinds = values
      .observed(name)
      .flatMap((label) => (values.isMadeHere(label) ? [] : (objects.find(label) ?? [])));
    const bags = kinds
      .filter(
        ({ isOpen, members }) => isOpen && members.size && [...members.keys()].every((key) => key.startsWith("_")),
      )
      .map(({ label }) => identity(this.typing.of([label])));
    return union(...partsOf(type).map((part) => (bags.includes(identity(part)) ? word("object") : part)));
  }

  /** A table of strings in which the code expects to miss may hold `undefined`, as `process.env` does. */
  private withGaps(type: Type, { name }: ts.ParameterDeclaration): Type {
    const { values, objects } = this.typing.evidence;
    const tables = values.observed(name).filter((label) => kindOf(label) === "object" && !values.isMadeHere(label));
    const uses = tables.flatMap((label) => objects.find(label)?.indexed ?? []);
    if (uses.some(isWrite) || !uses.some(({ node }) => values.observed(node).includes("undefined"))) return type;
    const isStrings = (part: Type): boolean => isRecord(part) && isWord(part.index.type, "string");
    return union(...partsOf(type).map((part) => (isStrings(part) ? recordOf(union(STRING, UNDEFINED)) : part)));
  }

  /** Whether the function does without an argument, even if the tests always pass it. */
  private hasFallback(node: ts.ParameterDeclaration, type: Type): boolean {
    const [first] =
      this.typing
        .draftOf(node)
        .source.variable(node.name)
        ?.references.filter((use) => !isTarget(use) && !ts.isTypeOfExpression(use.parent)) ?? [];
    const guard = first && ts.findAncestor(first, ts.isStatement);
    if (
      !first ||
      !guard ||
      !isTested(first) ||
      /\b(throw|assert)\b/.test(guard.getText().slice(0, 200)) ||
      enclosingCallable(first) !== node.parent
    )
      return false;
    const { parent } = outer(first);
    const isDefaulted =
      ts.isBinaryExpression(parent) &&
      (/^(\|\||\?\?)$/.test(operatorOf(parent)) ? !isTested(parent) : /undefined|void /.test(parent.getText()));
    const isLast = node.parent.parameters.at(-1) === node && node.parent.parameters.length > 1;
    return isDefaulted || (isLast && partsOf(type).every((part) => part.kind !== "word"));
  }

  private isLookedInto(node: ts.ParameterDeclaration): boolean {
    const references = this.typing.draftOf(node).source.variable(node.name)?.references ?? [];
    return references.some(
      (name) =>
        "expression" in name.parent &&
        name.parent.expression === name &&
        !ts.isStatement(name.parent) &&
        !ts.isTypeOfExpression(name.parent),
    );
  }

  /** What a name or a pattern received. */
  bound(name: ts.BindingName): Type {
    const { values } = this.typing.evidence;
    if (ts.isIdentifier(name)) {
      const variable = this.typing.draftOf(name).source.variable(name);
      const given = values.observed(name);
      const labels = given.length || !variable ? given : variable.references.flatMap((read) => values.observed(read));
      return this.typing.of(this.typing.variants.expanded(labels));
    }
    const slotFor = (element: ts.BindingElement): Slot => {
      const type = union(
        this.bound(element.name),
        element.initializer ? this.typing.of(values.of(element.initializer)) : NOTHING,
      );
      return { ...slotOf(type), optional: element.initializer !== undefined };
    };
    if (ts.isArrayBindingPattern(name)) {
      if (name.elements.some((element) => ts.isBindingElement(element) && element.dotDotDotToken))
        return arrayOf(NOTHING);
      return {
        kind: "tuple",
        elements: name.elements.map((element) => (ts.isBindingElement(element) ? slotFor(element) : { type: UNKNOWN })),
      };
    }
    const named = name.elements.filter((element) => !element.dotDotDotToken);
    const members = named.map((element) => ({
      name: memberName(element.propertyName ?? element.name) ?? "",
      ...slotFor(element),
    }));
    return { ...fields(members), index: named.length < name.elements.length ? { type: UNKNOWN } : undefined };
  }

  private yielded(fn: Callable): Type {
    const labels: Label[] = [];
    walkOwn(fn, (node) => {
      if (!ts.isYieldExpression(node) || !node.expression) return;
      const given = this.typing.evidence.values.of(node.expression);
      labels.push(...(node.asteriskToken ? given.flatMap((label) => this.typing.members.contentOf(label)) : given));
    });
    return best(this.typing.of(labels), UNKNOWN);
  }

  private result(fn: Callable): Slot {
    const { values, blender } = this.typing.evidence;
    const documented = this.typing.jsDocOf(fn).result(fn);
    const returned = returnedValues(fn);
    if (documented && this.typing.evidence.exact.has(fn) && returned.length)
      return { type: isPrecise(documented) ? documented : UNKNOWN, settled: true, documented: true };
    const isChainable =
      returned.length > 0 && returned.every((value) => inner(value).kind === ts.SyntaxKind.ThisKeyword);
    const self = isChainable ? values.receivers.get(fn) : undefined;
    const derived = self ? undefined : this.typing.evidence.derived?.result(fn, returned.map(inner));
    // What only flow has found is a guess, and no reason to doubt JSDoc.
    const isGuess = (value: ts.Expression): boolean => isPrecise(documented) && !values.isSeen(inner(value));
    const labelsOf = (value: ts.Expression): Label[] =>
      values.of(value).filter((label) => !isGuess(value) || /^(null|undefined)$/.test(label));
    const seen = derived ?? this.typing.of(self ? [self] : returned.flatMap(labelsOf));
    const isVoid =
      !returned.length || (isWord(seen, "undefined") && returned.every((value) => labelsOf(value).length > 0));
    const plain = isVoid ? VOID : seen;
    if (fn.asteriskToken)
      return {
        type: documented
          ? blender.settle(documented)
          : global(isAsync(fn) ? "AsyncGenerator" : "Generator", this.yielded(fn)),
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
            isVoid ? UNDEFINED : documented && returned.every(ts.isElementAccessExpression) ? present(seen) : seen,
            returned.every((value) => values.isSeen(inner(value))) ? fn : undefined,
          ),
    );
    if (isPrecise(documented)) slot.documented = true;
    return documented || returned.some((value) => values.isSeen(inner(value))) ? slot : { ...slot, open: true };
  }
}

/** Whether JSDoc gives a type that no dependency could know better: a plain one, or one that the project defines. */
function isOwnDocumented(documented: Type | undefined, { evidence }: Typing): boolean {
  const isOwn = (part: Type): boolean =>
    part.kind !== "name" || Boolean(evidence.project.shape(part)?.doc !== "" && evidence.project.shape(part));
  return isPrecise(documented) && partsOf(documented ?? NOTHING).every(isOwn);
}

/** Whether the first use of a parameter reads a member of it, in a statement that always runs. */
function isReadAtOnce([first]: ts.Identifier[]): boolean {
  if (!first || !ts.isPropertyAccessExpression(first.parent) || first.parent.questionDotToken) return false;
  const statement = ts.findAncestor(first, (node) =>
    isLogical(node) ? node.left.end < first.pos : ts.isStatement(node) || ts.isConditionalExpression(node),
  );
  const isAlways = statement !== undefined && ts.isStatement(statement) && isCallable(statement.parent.parent);
  return isAlways && !/\breturn\b/.test(first.getSourceFile().text.slice(statement.parent.pos, statement.pos));
}

/** An abstract method: it only throws, and subclasses return what its JSDoc says. */
function isThrower(fn: Callable): boolean {
  const last = fn.body && ts.isBlock(fn.body) ? fn.body.statements.at(-1) : undefined;
  return last !== undefined && ts.isThrowStatement(last);
}

/** What takes one value or a list of them takes a list of any such values, though the tests try few. */
function oneOrMany(type: Type, reads: ts.Identifier[]): Type {
  const isOne = (part: Type): boolean =>
    isWord(part, "string", "number") || (part.kind === "name" && part.name === "RegExp");
  const one = filter(type, isOne);
  const element = partsOf(type).find((part) => part.kind === "array")?.element.type;
  const isAsked = reads.some(({ parent }) => {
    const test = ts.isCallExpression(parent) && wordFor(parent.expression) === "isArray" ? parent : undefined;
    return test && !/\bthrow\b/.test(ts.findAncestor(test, ts.isStatement)?.getText() ?? "");
  });
  const isHandedOn = reads.every((read) => isArgument(read) || isAssignment(read.parent));
  const isList = element
    ? isHandedOn && isWord(element, "string") && partsOf(one).some((part) => part.kind === "name")
    : isAsked && isWord(present(type), "string");
  return isList ? union(type, arrayOf(one)) : type;
}

/** `Record<string, unknown>` refuses every interface, so it will not do for an object that the code never looks into. */
function asInput(type: Type): Type {
  const isUnread = (part: Type): boolean => isRecord(part) && part.unread === true;
  return partsOf(type).some(isUnread)
    ? union(
        filter(type, (part) => !isUnread(part)),
        word("object"),
      )
    : type;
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
