/** The signatures of the project's own functions, and of the callbacks that they are given. */
import ts from "typescript";
import { nameFor, type Draft, type Shape } from "../draft";
import { canExportTypes } from "../modules";
import {
  boundNames,
  enclosingCallable,
  inner,
  isAsync,
  isIdentifierName,
  isLogical,
  isReserved,
  isTarget,
  isTested,
  isUnused,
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
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  claimOf,
  fields,
  filter,
  global,
  identity,
  isBlank,
  isNothing,
  isNullish,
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
import { isPrecise, someFunction, sortOf } from "./blend";
import type { Call, Role } from "./callbacks";
import { choicesOf, needsOf } from "./guards";
import { isEmptyWord, rankedWords } from "./naming";
import type { Typing } from "./typing";
import type { Label } from "./values";
import { kindOf } from "./values";

export class Signatures {
  private readonly roles = new Map<Role, Type | undefined>();
  private readonly signatures = new Map<Callable, Signature>();
  private readonly sameSignature = new Map<string, Type>();

  constructor(private readonly typing: Typing) {}

  /** Gives a role the type that JSDoc has for it. */
  adopt(role: Role, type: Type): void {
    if (!this.roles.has(role)) this.roles.set(role, type);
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
      generics:
        jsDoc.generics(ts.isConstructorDeclaration(fn) ? [] : ts.getJSDocTags(fn), blender.settle) ??
        objects.generics.get(fn)?.join(", "),
    };
    // A function that is passed to itself would otherwise be an endless type.
    this.signatures.set(fn, someFunction() as Signature);
    signature.parameters = fn.parameters.map((node, at) => ({
      name: ts.isIdentifier(node.name) ? node.name.text : at ? "options" : "input",
      ...this.parameter(node),
      ...(node.dotDotDotToken && { rest: true }),
    }));
    if (readsArguments(fn) && !fn.parameters.at(-1)?.dotDotDotToken) {
      const name = signature.parameters.length ? "rest" : "args";
      signature.parameters.push({
        name,
        rest: true,
        type: arrayOf(best(present(this.typing.of(this.typing.evidence.values.observed(fn.body as ts.Node))), UNKNOWN)),
      });
    }
    signature.returns = this.result(fn);
    signature.usual = this.usual(fn, signature);
    this.signatures.set(fn, signature);
    return signature;
  }

  /** A callback gets no types from a union of signatures, so a method also shows the one that it is mostly given. */
  private usual(fn: Callable, { parameters }: Signature): Type[] | undefined {
    const { values, callbacks, project } = this.typing.evidence;
    if (!values.receivers.has(fn) || ts.isClassElement(fn)) return undefined;
    const types = parameters.map(({ type, rest }, at) => {
      const given = rest && type.kind === "array" ? type.element.type : type;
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
        ? arrayOf(this.role(commonest))
        : union(this.typing.of(labels.filter((label) => label === "string")), this.role(commonest));
    });
    return types.every(isNothing) ? undefined : types;
  }

  role(role: Role): Type {
    const known = this.roles.get(role);
    if (known) return known;
    // The file that calls it most owns it; of equals, the one in the lowest layer.
    const calls = (path: string): number =>
      role.calls.filter(({ node }) => this.typing.draftOf(node).path === path).length;
    const rank = ({ path }: Draft): number =>
      (this.typing.evidence.heights.get(path) ?? 0) / this.typing.evidence.heights.size - calls(path);
    const height = ({ node }: Call): number =>
      canExportTypes(this.typing.draftOf(node)) ? rank(this.typing.draftOf(node)) : Infinity;
    const first = role.calls.reduce((one, other) => (height(other) < height(one) ? other : one)).node;
    const context = ts.findAncestor(first, (above) =>
      role.calls.every(
        ({ node }) =>
          node.getSourceFile() !== first.getSourceFile() || (above.pos <= node.pos && node.end <= above.end),
      ),
    ) as ts.Node;
    const declare = (type: Type): Shape => {
      const { source, path } = this.typing.draftOf(first);
      const name = this.typing.evidence.names.choose(
        rankedWords(role.words),
        context,
        source,
        ts.isNewExpression(first) ? "Constructor" : "Function",
      );
      return this.typing.evidence.project.add({ name, owner: path, form: "type", bases: [], type });
    };
    if (this.roles.has(role)) {
      this.roles.set(role, nameFor(declare(NOTHING)));
      return this.role(role);
    }
    this.roles.set(role, undefined);
    const signature = this.ofCalls(role.calls, role.functions);
    const recursive = this.roles.get(role);
    if (recursive?.kind === "name") {
      (this.typing.evidence.project.shape(recursive) as Shape).type = signature;
      return recursive;
    }
    const [name] = rankedWords(role.words);
    const key = `${signature.parameters.length > 2 ? "" : name} ${identity(signature)}`;
    const isShort =
      !signature.self &&
      partsOf(signature.returns.type).length === 1 &&
      signature.parameters.every(({ type }) => partsOf(present(type)).length === 1);
    const isTrivial =
      isShort &&
      signature.parameters.length <= (role.calls.length > 5 && name !== "Callback" ? 0 : 1) &&
      signature.returns.type.kind === "word";
    const isGeneric = signature.parameters.some(({ type }) => partsOf(type).some((part) => isWord(part, ..."TUVW")));
    const type = isTrivial || isGeneric ? signature : (this.sameSignature.get(key) ?? nameFor(declare(signature)));
    this.sameSignature.set(key, type);
    this.roles.set(role, type);
    return type;
  }

  /** The signature that these calls need. `functions` are some that they reach, and give the parameters' names. */
  ofCalls(calls: Call[], functions: Callable[]): Signature {
    const { values } = this.typing.evidence;
    const lists = calls.flatMap((call) => (call.arguments ? [call.arguments] : []));
    const length = Math.max(0, ...lists.map((list) => list.length));
    const models = functions.filter((fn) => fn.parameters.length >= length);
    const parameters: Parameter[] = [];
    for (let at = 0; at < length; at++) {
      const given = lists.flatMap((list) => list[at] ?? []);
      const words = [...models.map((fn) => memberName(fn.parameters[at].name)), ...given.map(wordFor)];
      const usable = words
        .map((one) => one?.replace(/^_+/, ""))
        .find(
          (one) =>
            one &&
            isIdentifierName(one) &&
            !isReserved(one) &&
            one !== "undefined" &&
            !parameters.some(({ name }) => name === one),
        );
      const type = this.typing.of(given.flatMap((argument) => values.of(argument)));
      const fallback = partsOf(type).some((part) => part.kind === "name" && part.name === "Error")
        ? "error"
        : sortOf(present(type), this.typing.evidence.project) === "function"
          ? "callback"
          : "value";
      const name = usable ?? (parameters.some((one) => one.name === fallback) ? `${fallback}${at + 1}` : fallback);
      const open = isBlank(type) || !calls.some(({ callee }) => values.isSeen(callee));
      const claim = open || !given.some((one) => values.isSeen(inner(one))) ? undefined : claimOf("observed", type);
      parameters.push({ name, type, open, optional: given.length < lists.length, claim });
    }
    if (!lists.length) parameters.push({ name: "args", rest: true, type: arrayOf(UNKNOWN) });
    const used = calls.filter(({ node }) => !isUnused(node));
    const results = used.flatMap(({ node }) => values.observed(node));
    const isPassedOn = used.every(
      ({ node }) => ts.isReturnStatement(outer(node).parent) || ts.isArrowFunction(outer(node).parent),
    );
    const type = !used.length || (isPassedOn && results.includes("undefined")) ? VOID : this.typing.of(results);
    // A function that returns nothing has the type `void`, which `undefined` does not admit.
    const mayBeNothing =
      partsOf(type).some((part) => isWord(part, "undefined")) ||
      used.every(
        ({ node }) =>
          isTested(node) &&
          !ts.isIfStatement(outer(node).parent) &&
          ts.isBinaryExpression(outer(node).parent) &&
          !isLogical(outer(node).parent),
      );
    const returns = slotOf(mayBeNothing && !isNothing(present(type)) ? union(type, VOID) : type);
    const selves = this.typing.of(calls.flatMap(({ self }) => (self ? values.of(self) : ["undefined"])));
    const self = selves.kind === "name" && this.typing.evidence.project.shape(selves) ? { type: selves } : undefined;
    return { kind: "signature", parameters, returns, self, construct: ts.isNewExpression(calls[0].node) };
  }

  private parameter(node: ts.ParameterDeclaration): Slot {
    const { values, blender } = this.typing.evidence;
    const documented = this.typing.jsDocOf(node).parameter(node);
    if (documented && this.typing.evidence.exact.has(node))
      return {
        documented: true,
        type: documented,
        optional: partsOf(documented).some((part) => isWord(part, "undefined")),
      };
    const props = !documented && this.typing.components.propsOf(node);
    if (props) return { type: props, optional: node.initializer !== undefined };
    const seen = this.bound(node.name);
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
    if (node.dotDotDotToken) return { type: partsOf(type).find((part) => part.kind === "array") ?? arrayOf(type) };
    const wasAbsent = ts.isIdentifier(node.name) && values.observed(node.name).includes("undefined");
    const optional =
      node.initializer !== undefined ||
      partsOf(documented ?? NOTHING).some((part) => isWord(part, "undefined")) ||
      (wasAbsent && isWord(type, "unknown")) ||
      (!documented && this.hasFallback(node, type));
    const isGuessed = !documented && boundNames(node.name).every((name) => !values.isSeen(name));
    const reads = this.typing.draftOf(node).source.variable(node.name)?.references ?? [];
    const choices = isWord(present(type), "string") || isBlank(type) ? choicesOf(reads) : undefined;
    if (choices) return { type: union(choices, filter(type, isNullish)), optional };
    const slot: Slot = { ...slotOf(type), ...needsOf(reads), optional };
    if (isGuessed) slot.open = true;
    if (isPrecise(documented) || allowsAll) slot.documented = true;
    if (optional) delete slot.needed;
    return slot;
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
      return this.typing.of(
        given.length || !variable ? given : variable.references.flatMap((read) => values.observed(read)),
      );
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
      if (ts.isYieldExpression(node) && node.expression && !node.asteriskToken)
        labels.push(...this.typing.evidence.values.of(node.expression));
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
    const seen = this.typing.of(self ? [self] : returned.flatMap((value) => values.of(value)));
    const isVoid =
      !returned.length || (isWord(seen, "undefined") && returned.every((value) => values.of(value).length > 0));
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

/** An abstract method: it only throws, and subclasses return what its JSDoc says. */
function isThrower(fn: Callable): boolean {
  const last = fn.body && ts.isBlock(fn.body) ? fn.body.statements.at(-1) : undefined;
  return last !== undefined && ts.isThrowStatement(last);
}
