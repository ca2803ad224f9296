/** The type of each parameter that a function names, and whether it is optional. */
import ts from "typescript";
import { sortNamed, sortsOfLabels } from "../sorts";
import type { Variable } from "../source";
import {
  accessName,
  askedOf,
  boundNames,
  dotted,
  enclosingCallable,
  invocationOf,
  isAccess,
  isArgument,
  isAssignment,
  isCallable,
  isInvocation,
  isLogical,
  isTarget,
  isTested,
  memberName,
  nameOf,
  operatorOf,
  outer,
  wordFor,
  type Invocation,
} from "../syntax";
import {
  NOTHING,
  STRING,
  UNDEFINED,
  UNKNOWN,
  arrayOf,
  defined,
  fields,
  filter,
  global,
  identity,
  isBlank,
  isNothing,
  isNullish,
  isRecord,
  isWord,
  partsOf,
  present,
  recordOf,
  slotOf,
  union,
  word,
  type Slot,
  type Type,
} from "../types";
import { mayBeAbsent } from "../write/printer";
import { isPrecise, sortOf } from "./blend";
import { callOf, isWrapped } from "./callbacks";
import { overridesDefaults } from "./defaults";
import { isPrivate } from "./forms";
import { choicesOf, needsOf, refusedBy } from "./guards";
import { isWrite } from "./kind";
import { isEmptyWord, isErrorWord } from "./naming";
import { leaves, shiftedFrom, sortsAt } from "./narrowing";
import { isAnyWord } from "./passing";
import type { Typing } from "./typing";
import { kindOf, type Label } from "./values";

export class ParameterTypes {
  constructor(private readonly typing: Typing) {}

  of(node: ts.ParameterDeclaration): Slot {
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
    if (!documented && isAskedAbout(node, reads)) return { type: UNKNOWN, settled: true };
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
    // Tests that never fail show only the absence of an error.
    const isError =
      !documented &&
      !isNothing(seen) &&
      isNothing(present(seen)) &&
      node === node.parent.parameters[0] &&
      isErrorWord(node.name.getText());
    const type = isError
      ? union(global("Error"), word("null"), seen)
      : allowsAll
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
      (!documented && (this.hasFallback(node, type) || this.followsError(node)));
    const isGuessed = !documented && boundNames(node.name).every((name) => !values.isSeen(name));
    const choices = isWord(present(type), "string") || isBlank(type) ? choicesOf(reads) : undefined;
    if (choices) return { type: union(choices, filter(type, isNullish)), optional };
    if (!documented && mayBeTemplate(node, type, reads))
      return reads.some(needsRaw)
        ? { type: global("TemplateStringsArray"), settled: true }
        : { type: global("ReadonlyArray", STRING), optional };
    const input = asInput(oneOrMany(isPrecise(documented) ? type : this.withGaps(this.asBag(type, node), node), reads));
    const absent =
      documented || isBlank(input) || isPrivate(values.sourceOf(node), node.parent)
        ? NOTHING
        : absenceIn(node, reads, input);
    const slot: Slot = { ...slotOf(union(input, absent)), ...needsOf(reads), optional, passed };
    if (isGuessed) slot.open = true;
    if (isPrecise(documented) || allowsAll) slot.documented = true;
    if (optional) delete slot.needed;
    return slot;
  }

  /** A callback that the tests pass only in an earlier place, from which the function moves it to the same variable. */
  private withCallback(seen: Type, reads: ts.Identifier[]): Type {
    const { values } = this.typing.evidence;
    if (!isWord(seen, "undefined")) return union(seen, this.typing.of(this.shiftedInto(reads)));
    const variables = reads.flatMap((read) => {
      const name = ts.isVariableDeclaration(read.parent) ? read.parent.name : read;
      return values.sourceOf(read).variable(name) ?? [];
    });
    const labels = variables.flatMap((one) => values.ofVariable(one)).filter((label) => kindOf(label) === "callback");
    return union(seen, this.typing.of(labels));
  }

  /** The callbacks that a parameter is called with, if the function moves an earlier argument into it. */
  private shiftedInto(reads: ts.Identifier[]): Label[] {
    const { values } = this.typing.evidence;
    const isShift = (read: ts.Identifier): boolean => shiftedFrom(read, values.sourceOf(read)) !== undefined;
    const called = reads.some(isShift) ? reads.filter(invocationOf) : [];
    return called.flatMap((read) => values.observed(read)).filter((label) => kindOf(label) === "callback");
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
    const variable = this.typing.draftOf(node).source.variable(node.name);
    const { source } = this.typing.draftOf(node);
    const isAfterAll = node.parent.parameters.at(-1) === node && !isPrivate(source, node.parent);
    const isOverride = (use: ts.Node): boolean => overridesDefaults(use, source);
    if (isAfterAll && variable?.references.length && variable.references.every(isOverride)) return true;
    const sourcesOf = ({ name }: ts.ParameterDeclaration): ts.Node[] =>
      source.variable(name)?.references.flatMap((use) => shiftedFrom(use, source) ?? []) ?? [];
    if (sourcesOf(node).length && !node.parent.parameters.flatMap(sourcesOf).includes(node)) return true;
    const isHandedBack = ({ parent }: ts.Node): boolean =>
      ts.isNewExpression(parent) && dotted(parent.expression) === nameOf(node.parent);
    // A branch for another sort of argument says nothing of a missing one.
    const first = variable?.references.find(
      (use) =>
        !isTarget(use) && !ts.isTypeOfExpression(use.parent) && !isHandedBack(use) && mayBeMissing(use, variable),
    );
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

  /** Whether it is a result that a user's function is asked for, and need not give beside an error. */
  private followsError({ parent: fn, pos }: ts.ParameterDeclaration): boolean {
    const { values } = this.typing.evidence;
    const [{ name, end }] = fn.parameters;
    const call = isArgument(fn) ? (outer(fn as ts.Expression).parent as Invocation) : undefined;
    const callee = call && callOf(call).callee;
    const isUsers =
      callee &&
      !ts.isPropertyAccessExpression(callee) &&
      values.observed(callee).some((one) => kindOf(one) === "callback");
    const [first] = values.sourceOf(fn).variable(name)?.references ?? [];
    const guard = first && ts.isIfStatement(first.parent) ? first.parent : undefined;
    return Boolean(isUsers && pos > end && isErrorWord(name.getText()) && guard && leaves(guard.thenStatement));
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

  /** The type of a function from outside that is only called here, wherever else the tests passed it. */
  private calledAs(name: ts.Identifier): Type | undefined {
    const { values, callbacks } = this.typing.evidence;
    const source = values.sourceOf(name);
    const reads = source.variable(name)?.references.filter((read) => !isTested(read)) ?? [];
    const [role, ...others] = new Set(reads.map((read) => callbacks.at(read)));
    if (!role || others.length) return undefined;
    const calls = reads.map((read) => callOf(ts.findAncestor(read, isInvocation) as Invocation));
    const isWrapper = !isPrivate(source, name.parent.parent) && calls.every((call) => isWrapped(call, source));
    return isWrapper ? this.typing.roles.ofCalls(calls, []) : this.typing.roles.of(role);
  }

  /** What a name or a pattern received. */
  bound(name: ts.BindingName): Type {
    const { values } = this.typing.evidence;
    if (ts.isIdentifier(name)) {
      const variable = this.typing.draftOf(name).source.variable(name);
      const given = values.observed(name);
      const labels = given.length || !variable ? given : variable.references.flatMap((read) => values.observed(read));
      const others = labels.filter((label) => !/^(callback|function) /.test(label));
      const isGiven = labels.length - others.length > 1 || labels.some((label) => kindOf(label) === "callback");
      const own = isGiven ? this.calledAs(name) : undefined;
      return union(this.typing.of(this.typing.variants.expanded(own ? others : labels)), own ?? NOTHING);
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
}

/** Whether JSDoc gives a type that no dependency could know better: a plain one, or one that the project defines. */
function isOwnDocumented(documented: Type | undefined, { evidence }: Typing): boolean {
  const isOwn = (part: Type): boolean =>
    part.kind !== "name" || Boolean(evidence.project.shape(part)?.doc !== "" && evidence.project.shape(part));
  return isPrecise(documented) && partsOf(documented ?? NOTHING).every(isOwn);
}

/** Whether a function such as `isPromise(value)` first asks if its value is there or of some sort, and so takes any. */
function isAskedAbout({ parent: fn, name }: ts.ParameterDeclaration, [first]: ts.Identifier[]): boolean {
  const isTest = fn.parameters.length === 1 && /^_*is[A-Z]/.test(nameOf(fn) ?? "") && isAnyWord(name.getText());
  return isTest && first !== undefined && (isTested(first) || askedOf(outer(first).parent) === outer(first));
}

/** What a function does without, if it starts by returning quietly, as in `if (!text) return null`. */
function absenceIn({ parent: fn }: ts.ParameterDeclaration, [first]: ts.Identifier[], type: Type): Type {
  const guard = first?.parent.parent;
  const isOwn = guard && ts.isIfStatement(guard) && guard.parent.parent === fn && !isArgument(fn);
  if (!isOwn || !leaves(guard.thenStatement) || /throw|err|reject/i.test(guard.getText())) return NOTHING;
  const isAsked = /^!\w+$|^\w+ ?== ?(null|undefined)$/.test(guard.expression.getText());
  // A number or a flag is asked for its value.
  const isValue = partsOf(type).some((part) => isWord(part, "number", "boolean"));
  return isAsked && !isValue ? union(word("null"), UNDEFINED) : NOTHING;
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

/** By the tests on the way to a use alone, whatever is assigned between. */
function mayBeMissing(use: ts.Identifier, variable: Variable): boolean {
  return (sortsAt(use, { ...variable, references: [] }) & sortNamed("undefined")) !== 0;
}

/** A list of strings before a rest parameter, which is only read, may be what a tagged template passes. */
function mayBeTemplate(node: ts.ParameterDeclaration, type: Type, reads: ts.Identifier[]): boolean {
  const [first, second] = node.parent.parameters;
  const isRead = ({ parent }: ts.Node): boolean =>
    isAccess(parent) && !isTarget(parent) && !/^(push|pop|(un)?shift|splice|sort|reverse)$/.test(wordFor(parent) ?? "");
  const isStrings = type.kind === "array" && isWord(type.element.type, "string");
  return node === first && Boolean(second?.dotDotDotToken) && isStrings && reads.every(isRead);
}

function needsRaw({ parent }: ts.Node): boolean {
  return isAccess(parent) && accessName(parent) === "raw" && !isTested(parent);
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
