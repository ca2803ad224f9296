/** The types of the callbacks that the project's functions are given, one for each role. */
import ts from "typescript";
import { nameFor, type Draft, type Shape } from "../draft";
import { canExportTypes } from "../modules";
import { sortsOfLabels } from "../sorts";
import {
  inner,
  isIdentifierName,
  isLogical,
  isReserved,
  isTested,
  isThis,
  isUnused,
  memberName,
  nameOf,
  outer,
  wordFor,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  NUMBER,
  UNKNOWN,
  VOID,
  arrayOf,
  claimOf,
  copy,
  global,
  identity,
  isBlank,
  isNothing,
  isWord,
  partsOf,
  present,
  slotOf,
  union,
  word,
  type Parameter,
  type Signature,
  type Type,
} from "../types";
import { sortOf } from "./blend";
import { isWrapped, type Call, type Role } from "./callbacks";
import { isErrorWord, rankedWords } from "./naming";
import type { Typing } from "./typing";

export class Roles {
  private readonly types = new Map<Role, Type | undefined>();
  private readonly sameSignature = new Map<string, Type>();

  constructor(private readonly typing: Typing) {}

  /** Gives a role the type that JSDoc has for it. */
  adopt(role: Role, type: Type): void {
    if (!this.types.has(role)) this.types.set(role, type);
  }

  of(role: Role): Type {
    const known = this.types.get(role);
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
      const words = rankedWords(role.words).filter((one) => one !== "Result");
      // A handler is known by what it handles.
      const taken = type.kind === "signature" ? type.parameters.slice(0, 1) : [];
      const [subject] = rankedWords(new Map(taken.map(({ name }) => [name, 1])));
      if (subject && /^Handler?$/.test(words[0])) words.unshift(`${subject}Handler`);
      else if (subject && words.length) words.push(subject);
      const { source, path } = this.typing.draftOf(first);
      const name = this.typing.evidence.names.choose(
        words,
        ts.isSourceFile(context) ? (role.entry ?? context) : context,
        source,
        ts.isNewExpression(first) ? "Constructor" : "Function",
      );
      return this.typing.evidence.project.add({ name, owner: path, form: "type", bases: [], type });
    };
    if (this.types.has(role)) {
      this.types.set(role, nameFor(declare(NOTHING)));
      return this.of(role);
    }
    this.types.set(role, undefined);
    const signature = this.signatureOf(role);
    const recursive = this.types.get(role);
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
    const type = isTrivial ? signature : (this.sameSignature.get(key) ?? nameFor(declare(signature)));
    this.sameSignature.set(key, type);
    this.types.set(role, type);
    return type;
  }

  private signatureOf({ calls, functions }: Role): Signature {
    const { values } = this.typing.evidence;
    if (calls.every(({ list }) => list)) {
      const contents = calls.map(({ list }) =>
        values.of(list as ts.Expression).flatMap((label) => this.typing.members.contentOf(label)),
      );
      // A comparator is written for one sort of element. A list that may hold more is cast where it is sorted.
      const common = contents[0].filter((label) => contents.every((one) => one.includes(label)));
      const type = present(this.typing.of(common.length ? common : contents.flat()));
      const parameters = [..."ab"].map((name) => ({ name, ...slotOf(copy(type)), settled: !isBlank(type) }));
      return { kind: "signature", parameters, returns: { type: NUMBER } };
    }
    const signature = this.ofCalls(calls, functions);
    const { parameters } = signature;
    if (calls.some((call) => !call.arguments)) return signature;
    for (const [at, parameter] of parameters.entries()) {
      const given = calls.flatMap((call) => call.arguments?.[at] ?? []);
      // A default that is passed along with its own call keeps its signature, which may need fewer arguments.
      const [own, ...others] = new Set(given.flatMap((one) => values.of(one)).map((label) => values.origin(label)));
      const fn = others.length ? undefined : functions.find((one) => one === own);
      if (fn) this.typing.signatures.lend(fn, parameter);
      // A callback that is told one of a few fixed words can switch on them.
      const words = union(...given.map((one) => word(one.getText())));
      if (at && !parameter.optional && given.every(ts.isStringLiteral) && partsOf(words).length > 1)
        Object.assign(parameter, { type: words, claim: undefined });
    }
    // Code outside the project may pass more, which shows in the project's own callbacks that take it.
    for (const fn of functions.filter((one) => nameOf(one) === undefined))
      for (const { name, dotDotDotToken } of fn.parameters.slice(parameters.length)) {
        const labels = values.observed(name).filter((label) => sortsOfLabels([label]) & values.passed(name));
        const type = dotDotDotToken ? NOTHING : present(this.typing.of(labels));
        if (isNothing(type)) break;
        parameters.push({ name: name.getText(), type, optional: true, settled: true });
      }
    return signature;
  }

  /** The signature that these calls need. `functions` are some that they reach, and give the parameters' names. */
  ofCalls(calls: Call[], functions: Callable[]): Signature {
    const { values } = this.typing.evidence;
    const lists = calls.flatMap((call) => (call.arguments ? [call.arguments] : []));
    const failures = calls.filter(({ isFailure }) => isFailure).length;
    const length = Math.max(failures && 1, ...lists.map((list) => list.length));
    const models = functions.filter((fn) => fn.parameters.length >= length);
    const parameters: Parameter[] = [];
    for (let at = 0; at < length; at++) {
      const given = lists.flatMap((list) => list[at] ?? []);
      const words = [
        ...models.map((fn) => memberName(fn.parameters[at].name)),
        ...given.map(wordFor),
        given.some(isThis) ? "self" : undefined,
      ];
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
      const seen = this.typing.of(given.flatMap((argument) => values.of(argument)));
      // By Node's custom, the `null` in `done(null, result)` stands in the place of an error.
      const isError = at === 0 && (failures > 0 || (length > 1 && given.every((one) => one.getText() === "null")));
      const type = isError ? union(global("Error"), seen) : seen;
      const fallback = partsOf(type).some((part) => part.kind === "name" && part.name === "Error")
        ? "error"
        : sortOf(present(type), this.typing.evidence.project) === "function"
          ? "callback"
          : "value";
      const name = usable ?? (parameters.some((one) => one.name === fallback) ? `${fallback}${at + 1}` : fallback);
      const open = isBlank(type) || !calls.some(({ callee }) => values.isSeen(callee));
      const claim = open || !given.some((one) => values.isSeen(inner(one))) ? undefined : claimOf("observed", type);
      parameters.push({ name, type, open, optional: given.length + (at ? 0 : failures) < lists.length, claim });
    }
    // Only `never` lets in a function of any parameters.
    if (!lists.length && calls.every((call) => isWrapped(call, values.sourceOf(call.node))))
      parameters.push({ name: "args", rest: true, type: arrayOf(word("never")), settled: true });
    else if (!lists.length) parameters.push({ name: "args", rest: true, type: arrayOf(UNKNOWN) });
    const used = calls.filter(({ node, isHanded, list }) => !isHanded && !list && !isUnused(node));
    const results = used.flatMap(({ node }) => values.observed(node));
    const isPassedOn = used.every(
      ({ node }) => ts.isReturnStatement(outer(node).parent) || ts.isArrowFunction(outer(node).parent),
    );
    const seen = this.typing.of(results);
    const type =
      !used.length || (isPassedOn && (results.includes("undefined") || isErrorWord(parameters[0]?.name ?? "")))
        ? VOID
        : seen;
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
}
