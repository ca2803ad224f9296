/** Puts the signatures that a declaration file promises on the functions and classes that keep them. */
import ts from "typescript";
import { Draft, Project, type Shape } from "../draft";
import { declaredName } from "../modules";
import { keyOf } from "../source";
import {
  accessName,
  assigned,
  hasModifier,
  isAccess,
  isCallable,
  isThis,
  lineOf,
  memberName,
  nameOf,
  returnedValues,
  thisUses,
  writeTo,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  UNKNOWN,
  claimOf,
  isWord,
  mention,
  union,
  withMentions,
  type Fields,
  type Member,
  type Name,
  type Slot,
  type Type,
  type Word,
} from "../types";
import { ContractText } from "./text";

export class Promises {
  /** Types for parameters and results. Observations may add to those that are not `exact`. */
  readonly types = new Map<ts.Node, Type>();
  readonly exact = new Set<ts.Node>();
  /** What is left to do once the classes have their shapes. */
  private readonly later: (() => void)[] = [];

  constructor(private readonly project: Project) {}

  finish(): void {
    for (const step of this.later) step();
  }

  /** Returns whether the implementation is of a kind that can carry these declarations. */
  keep(text: ContractText, declarations: ts.Declaration[], implementation: ts.Node): boolean {
    const [first] = declarations;
    if (ts.isClassDeclaration(first)) return this.keepClass(text, first, implementation);
    if (ts.isFunctionDeclaration(first) && isCallable(implementation))
      return this.keepFunction(text, declarations.filter(ts.isFunctionDeclaration), implementation);
    const value = ts.isVariableDeclaration(implementation)
      ? implementation.initializer
      : (implementation as ts.Expression);
    if (!value || !ts.isExpression(value)) return false;
    const type = ts.isVariableDeclaration(first)
      ? text.type(first.type)
      : callsOf(text, declarations as ts.FunctionDeclaration[]);
    this.later.push(() => (this.draftOf(value).declared.assertions[keyOf(assigned(value))] = { to: promisedAs(type) }));
    return true;
  }

  private draftOf(node: ts.Node): Draft {
    return this.project.drafts.get(node.getSourceFile().fileName) as Draft;
  }

  private keepFunction(text: ContractText, signatures: ts.SignatureDeclaration[], fn: Callable): boolean {
    const draft = this.draftOf(fn);
    const [first] = signatures;
    const listed = (signature: ts.SignatureDeclaration): ts.ParameterDeclaration[] =>
      signature.parameters.filter(({ name }) => name.getText() !== "this");
    const isPlain =
      signatures.length === 1 &&
      !first.typeParameters &&
      listed(first).length === first.parameters.length &&
      first.parameters.every(
        (one, at) => at < fn.parameters.length && !one.dotDotDotToken === !fn.parameters[at].dotDotDotToken,
      ) &&
      !(first.type && (ts.isTypePredicateNode(first.type) || /^never$|\bthis\[/.test(first.type.getText()))) &&
      (first.type?.getText() !== "this" ||
        returnedValues(fn).every((value) => isThis(value) || ts.isCallExpression(value))) &&
      !(thisUses(fn).length && ts.isFunctionLike(fn) && !ts.isClassElement(fn) && /^[A-Z]/.test(nameOf(fn) ?? ""));
    const isGeneric = (node: ts.Node | undefined, { typeParameters }: ts.SignatureDeclaration): boolean =>
      (typeParameters ?? []).some(({ name }) => new RegExp(`\\b${name.text}\\b`).test(node?.getText() ?? ""));

    fn.parameters.forEach((parameter, at) => {
      const given = signatures.map((signature) => listed(signature).at(at));
      if (
        signatures.some(
          (signature, nth) =>
            isGeneric(given[nth]?.type, signature) || !given[nth]?.dotDotDotToken !== !parameter.dotDotDotToken,
        )
      )
        return;
      const types = given.map((one) =>
        one ? union(text.type(one.type), one.questionToken ? UNDEFINED : NOTHING) : UNDEFINED,
      );
      if (given.some(Boolean)) this.types.set(parameter, union(...types));
      if (isPlain && given[0]) this.exact.add(parameter);
      if (!given.every(Boolean) || given.some((one) => one?.questionToken))
        this.later.push(() => void Object.assign(draft.annotation(parameter) ?? {}, { optional: true }));
    });
    if (isPlain) {
      const result = ts.isConstructorDeclaration(fn) ? UNKNOWN : text.type(first.type);
      if (!isWord(result, "void", "unknown")) this.types.set(fn, result);
      this.exact.add(fn);
      if (text.doc(first) && !ts.getJSDocCommentsAndTags(fn).length) draft.declared.docs[keyOf(fn)] = text.doc(first);
    } else if (
      ts.isClassElement(fn) ? ts.isClassLike(fn.parent) : ts.isFunctionDeclaration(fn) || declaredName(draft.source, fn)
    ) {
      draft.declared.promised[keyOf(fn)] = signatures.map((one) => ({
        doc: text.doc(one),
        type: signatureOf(text, one),
      }));
    } else if (ts.isExpression(fn)) {
      this.later.push(() => (draft.declared.assertions[keyOf(fn)] = { to: promisedAs(callsOf(text, signatures)) }));
    } else return false;
    return true;
  }

  private keepClass(text: ContractText, declaration: ts.ClassDeclaration, maker: ts.Node): boolean {
    const draft = this.draftOf(maker);
    const name = declaredName(draft.source, maker);
    if (!name) return false;
    const generics = declaration.typeParameters?.map((one) => text.text(one));
    if (generics?.some(({ names }) => names)) return false;
    const parameters = generics
      ?.map((one) =>
        one.text.includes("=") ? one.text : `${one.text} = ${/ extends (.*)/s.exec(one.text)?.[1] ?? "unknown"}`,
      )
      .join(", ");
    const keyFor = (member: ts.ClassElement): string =>
      `${hasModifier(member, ts.SyntaxKind.StaticKeyword) ? "static " : ""}${member.name?.getText().replace(/['"]/g, "") ?? "constructor"}`;
    const own = ts.isClassLike(maker) ? maker.members : [];
    const rest: ts.ClassElement[] = [];
    for (const key of new Set(declaration.members.map(keyFor))) {
      const promised = declaration.members.filter((member) => keyFor(member) === key);
      const kept = ts.isClassLike(maker) ? own.find((member) => keyFor(member) === key) : undefined;
      const signatures = promised.filter(
        (member) => ts.isMethodDeclaration(member) || ts.isConstructorDeclaration(member),
      );
      if (kept && signatures.length && isCallable(kept) && !ts.isAccessor(kept))
        this.keepFunction(text, signatures, kept);
      else if (!kept) rest.push(...promised);
    }
    if (text.doc(declaration) && !ts.getJSDocCommentsAndTags(maker).length)
      draft.declared.docs[keyOf(maker)] = text.doc(declaration);

    this.later.push(() => {
      const shape = this.project.shape({ name, from: draft.path });
      if (shape?.type.kind !== "fields") return;
      if (parameters && shape.form === "class") draft.declared.generics[keyOf(maker)] = parameters;
      else if (parameters) shape.generics = parameters;
      const base = declaration.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
      if (base && shape.form === "constructor") shape.bases = [text.text(base)];
      for (const member of rest) this.keepMember(text, draft, shape, member);
    });
    return true;
  }

  /** A member that the class's body does not define: a field, or a method on a prototype. */
  private keepMember(text: ContractText, draft: Draft, shape: Shape, promised: ts.ClassElement): void {
    const { members } = shape.type as Fields;
    const name = promised.name && memberName(promised.name);
    const at = members.findIndex((member) => member.name === name);
    const maker = draft.source.nodes.get(shape.node ?? "") as ts.Node;
    const pending = `${shape.node}.${name}`;
    // A subclass may promise more of a field than its base does.
    const isSet =
      ts.isClassLike(maker) &&
      !hasModifier(promised, ts.SyntaxKind.StaticKeyword) &&
      maker.members
        .filter(ts.isConstructorDeclaration)
        .flatMap((constructor) => thisUses(constructor as Callable))
        .some(({ parent }) => isAccess(parent) && accessName(parent) === name && writeTo(parent));
    if (name && ts.isPropertyDeclaration(promised) && (at >= 0 || pending in draft.declared.pending || isSet)) {
      const doc = text
        .doc(promised)
        .replace(/^\/\*\*|\*\/$|\n\s*\*(?!\/)/g, "")
        .replace(/\s+/g, " ")
        .trim();
      const type = text.type(promised.type);
      const known: Member | undefined = members[at] ?? draft.declared.pending[pending];
      const member = {
        name,
        type: isWord(type, "unknown") ? UNKNOWN : type,
        optional: !!promised.questionToken || known?.optional,
        doc: doc || undefined,
        claim: claimOf("declaration file", type),
      };
      members.splice(at < 0 ? members.length : at, Number(at >= 0), member);
    } else if (shape.form === "constructor") {
      if (at >= 0) members.splice(at, 1);
      const line = text.text(promised);
      (shape.promised ??= []).push({
        ...line,
        text: [text.doc(promised), line.text.replace(/[;,]$/, "")].filter(Boolean).join("\n"),
      });
    } else if (name && at < 0 && !(ts.isClassLike(maker) && maker.heritageClauses)) {
      // Users' code may name it, so the promise stays, even where it is not kept.
      const type = ts.isMethodDeclaration(promised)
        ? callsOf(text, [promised])
        : text.type((promised as ts.PropertyDeclaration).type);
      const isStatic = hasModifier(promised, ts.SyntaxKind.StaticKeyword) || undefined;
      const optional = !!(promised as ts.PropertyDeclaration).questionToken;
      members.push({ name, type, optional, static: isStatic, claim: claimOf("declaration file", type) });
      const reason = `${promised.getSourceFile().fileName} declares \`${shape.name}.${name}\`, which the code does not have`;
      if (![...this.project.drafts.values()].some(({ source }) => source.text.includes(name)))
        this.project.suspect(draft.path, lineOf(maker), reason);
    }
  }
}

function promisedAs(type: Type): Slot {
  return { type, settled: true, claim: claimOf("declaration file", type) };
}

/** From the type parameters to the result. */
function signatureOf(text: ContractText, signature: ts.SignatureDeclaration): Word {
  const whole = text.text(signature, (signature.typeParameters ?? signature.parameters).pos - 1);
  return { ...whole, text: whole.text.replace(/;$/, "") };
}

/** A type with these call signatures. */
function callsOf(text: ContractText, signatures: ts.SignatureDeclaration[]): Word {
  const names: Name[] = [];
  const parts = signatures.map((signature) => {
    const one = signatureOf(text, signature);
    return withMentions(one, (name) => [mention(names.push(name) - 1)]).join("");
  });
  return { kind: "word", text: `{ ${parts.join("; ")} }`, names };
}
