/** Decides which of one file's declarations are written before the compiler asks for them. */
import ts from "typescript";
import { type Draft } from "../draft";
import { hoistedName, staysAssigned } from "../modules";
import { ABSENT, admittedBy, typeFor } from "../sorts";
import { isReassigned, keyOf } from "../source";
import {
  accessName,
  accumulatorOf,
  assigned,
  dotted,
  enclosingCallable,
  inner,
  isAccess,
  isAssignment,
  isCallTo,
  isCallable,
  isRelied,
  isTested,
  isThis,
  memberName,
  outer,
  readsArguments,
  returnedValues,
  thisUses,
  wordFor,
  type Assignment,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  VOID,
  contentOf,
  fields,
  filter,
  identity,
  isBlank,
  isNothing,
  isNullish,
  isVague,
  isWord,
  partsOf,
  present,
  slotOf,
  union,
  word,
  type Signature,
  type Slot,
  type Type,
} from "../types";
import { declareAssignment, isGivenToFunction } from "./assignments";
import { isPrecise } from "./blend";
import { checksNew, constructorType } from "./constructors";
import { moduleIn, seedExports } from "./exported";
import {
  documentedLiteral,
  hasGetter,
  isEmptyContainer,
  isEmptyValue,
  isScalar,
  mayBeTypedByContext,
  onlyRejects,
  tuplesOf,
} from "./forms";
import { declareForms, declareOmissions, declareStatics, declareWrappedCall } from "./functions";
import { needsOf } from "./guards";
import { isEnsured } from "./presence";
import { declareClassStatics } from "./statics";
import { Typing } from "./typing";
import { isPrimitive } from "./values";

export class Seeder {
  private readonly nodes: ts.Node[];

  constructor(
    readonly typing: Typing,
    readonly draft: Draft,
  ) {
    this.nodes = [...draft.source.nodes.values()];
  }

  adoptDocumented(): void {
    const { typing } = this;
    const { values } = typing.evidence;
    for (const node of this.nodes) {
      const jsDoc = typing.jsDocOf(node);
      const variable =
        ts.isParameter(node) || ts.isVariableDeclaration(node) ? this.draft.source.variable(node.name) : undefined;
      if (variable)
        typing.adopt(values.ofVariable(variable), ts.isParameter(node) ? jsDoc.parameter(node) : jsDoc.declared(node));
      if (isCallable(node))
        typing.adopt(
          returnedValues(node).flatMap((value) => values.of(value)),
          jsDoc.result(node),
        );
    }
  }

  functions(): void {
    for (const node of this.nodes) {
      if (isCallable(node)) this.declareFunction(node);
      if (ts.isClassLike(node)) this.typing.components.declareClass(this.draft, node);
      const generics = ts.isClassLike(node)
        ? this.typing.jsDocOf(node).generics(node, this.typing.evidence.blender.settle)
        : undefined;
      if (generics) this.draft.declared.generics[keyOf(node)] = generics;
    }
  }

  variables(): void {
    const { blender } = this.typing.evidence;
    for (const node of this.nodes) {
      if (ts.isVariableDeclaration(node) && !ts.isCatchClause(node.parent)) this.declareVariable(node);
      if (ts.isPropertyDeclaration(node)) this.declareField(node);
      const base = ts.isClassLike(node) ? node.heritageClauses?.[0].types[0] : undefined;
      const given = base && this.typing.jsDocOf(node).inherited(node as ts.ClassLikeDeclaration);
      if (given) this.draft.declared.typeArguments[keyOf(base)] = given.map((one) => slotOf(blender.settle(one)));
      if (isAssignment(node)) declareAssignment(this, node);
      if (isAssignment(node) && dotted(node.left) === "module.exports") this.declareExported(node);
      if (ts.isPropertyAssignment(node)) this.declareProperty(node);
      const cast = ts.isParenthesizedExpression(node) ? this.typing.jsDocOf(node).declared(node) : undefined;
      const type = cast && !isWord(cast, "*", "unknown") ? blender.settle(cast) : NOTHING;
      if (!isVague(type)) this.declareCast(inner(node as ts.Expression), type);
      // The author went through `unknown`, so the two types are not meant to agree.
      const around = cast && isVague(type) && this.draft.declared.assertions[keyOf(inner(node as ts.Expression))];
      if (around) around.forced = true;
    }
    declareClassStatics(this);
    seedExports(this);
  }

  expressions(): void {
    const { values, callbacks } = this.typing.evidence;
    for (const node of this.nodes) {
      if (!ts.isExpression(node) || ts.isLiteralExpression(node) || ts.isParenthesizedExpression(node)) continue;
      if (values.passed(node)) this.draft.declared.passed[keyOf(node)] = values.passed(node);
      const role = callbacks.at(node);
      const derived = this.typing.evidence.derived?.expression(node);
      if (derived) this.expect(node, derived);
      if (role) declareWrappedCall(this, node, this.typing.roles.of(role));
      // The compiler knows as much of a variable that only flow has reached, and a large project has millions.
      if (!role && ts.isIdentifier(node) && !values.isSeen(node) && values.observed(node).every(isPrimitive)) continue;
      const holder = ts.isObjectLiteralExpression(node) && ts.isCallExpression(node.parent) ? node.parent : node;
      if (documentedLiteral(holder) === node) continue;
      const isEvident =
        ts.isObjectLiteralExpression(node) || isCallable(node) || node.kind === ts.SyntaxKind.ThisKeyword;
      if (!derived)
        this.expect(
          node,
          role ? this.typing.roles.of(role) : this.typing.of(isEvident ? values.of(node) : values.observed(node)),
        );
      if (this.draft.declared.imports[keyOf(node)] === "untyped")
        this.draft.declared.assertions[keyOf(node)] = { to: slotOf(this.draft.expected(node)) };
      if (ts.isNewExpression(node)) this.declareContent(node);
      if (ts.isCallExpression(node)) this.declareAccumulator(node);
      if (ts.isCallExpression(node) && isEnsured(node) && !(values.passed(node) & ABSENT))
        this.draft.declared.assertions[keyOf(node)] ??= {};
      if (ts.isCallExpression(node)) this.typing.components.declareHook(this.draft, node);
    }
  }

  /** A cast in JSDoc is widened where the tests contradict it, as its other types are. */
  private declareCast(value: ts.Expression, type: Type): void {
    const { values, project } = this.typing.evidence;
    const lacked = isRelied(value) ? values.passed(value) & ~admittedBy(type, project) & ~ABSENT : 0;
    const others = typeFor(lacked, lacked ? this.typing.of(values.observed(value)) : NOTHING, project);
    this.draft.declared.assertions[keyOf(value)] ??= { to: { type: lacked ? union(type, others) : type } };
  }

  /** A `@type` above `module.exports = { … }` goes to the constant that the literal becomes, as does what `[]` will hold. */
  private declareExported(node: Assignment): void {
    const { source } = this.draft;
    const { blender, values } = this.typing.evidence;
    const isNamed = hoistedName(source, node.right) !== undefined && !staysAssigned(source, node.right);
    const isList = ts.isArrayLiteralExpression(node.right) && isEmptyValue(node.right);
    const documented =
      isList || ts.isObjectLiteralExpression(node.right) ? this.typing.jsDocOf(node).declared(node) : undefined;
    const slot =
      documented && isPrecise(documented)
        ? { type: blender.settle(documented), documented: true, settled: true }
        : isList && { type: this.typing.of(values.of(node.right)), open: true };
    if (slot && isNamed) this.draft.annotate(node, slot);
    else if (slot) this.declareCast(node.right, slot.type);
  }

  /** A literal has no place for the type of a property, but its value has. */
  private declareProperty(node: ts.PropertyAssignment): void {
    const value = inner(node.initializer);
    const isOpen = ts.isNewExpression(value) || isEmptyValue(value);
    const documented = isOpen ? this.typing.jsDocOf(node).declared(node) : undefined;
    if (!documented || !isPrecise(documented)) return;
    const type = this.typing.evidence.blender.settle(documented);
    const made = ts.isNewExpression(value) && value.arguments && wordFor(value.expression);
    if (type.kind !== "name" || type.name !== made)
      this.draft.declared.assertions[keyOf(value)] ??= { to: { type, documented: true } };
    else if (type.args) this.draft.declared.typeArguments[keyOf(value)] = type.args;
  }

  private expect(node: ts.Node, type: Type, role = ""): void {
    if (!isNothing(type)) this.draft.declared.expected[keyOf(node) + role] = type;
  }

  private declareFunction(fn: Callable): void {
    const { typing, draft } = this;
    const { values, objects, blender } = typing.evidence;
    const signature = typing.signatures.of(fn);
    const documented = typing.jsDocOf(fn).result(fn);
    const receiver = typing.jsDocOf(fn).receiver(fn);
    const self = values.receivers.get(fn);
    const selves = blender.blend(
      receiver,
      typing.of(self ? [self] : thisUses(fn).flatMap((use) => values.observed(use))),
    );
    this.expect(fn, signature.returns.type, "@result");
    this.expect(fn, selves, "@this");
    if (readsArguments(fn)) this.expect(fn, signature, "@signature");
    fn.parameters.forEach((node, at) =>
      this.expect(
        node,
        signature.parameters[at].optional
          ? union(signature.parameters[at].type, UNDEFINED)
          : signature.parameters[at].type,
      ),
    );
    if (
      mayBeTypedByContext(fn) &&
      !signature.generics &&
      !isGivenToFunction(this, fn) &&
      !hoistedName(draft.source, fn) &&
      !typing.evidence.exact.has(fn) &&
      !typing.components.isComponent(fn)
    )
      return declareOmissions(this, fn, signature);

    if (signature.generics) draft.declared.generics[keyOf(fn)] = signature.generics;
    const isOverloadable = ts.isFunctionDeclaration(fn) || ts.isClassLike(fn.parent);
    const overloads = typing.jsDocOf(fn).overloads(fn, blender.settle);
    const signatures = overloads.map(({ type }) => type as Signature);
    if (overloads.length && isOverloadable) draft.declared.promised[keyOf(fn)] ??= overloads;
    else if (overloads.length) draft.declared.assertions[keyOf(fn)] = { to: { type: { ...fields([]), signatures } } };
    declareForms(this, fn, signature);
    if (ts.isFunctionDeclaration(fn) && fn.parent === draft.source.tree) declareStatics(this, fn);
    fn.parameters.forEach((node, at) => {
      const slot = signature.parameters[at];
      const isInferred =
        node.initializer &&
        ts.isIdentifier(node.name) &&
        isScalar(node.initializer) &&
        identity(present(slot.type)) === values.of(node.initializer).join();
      if (!isInferred && !(slot.open && !slot.documented && hasGetter(fn))) draft.annotate(node, slot);
    });
    const isMethod = ts.isClassLike(fn.parent) && !typing.evidence.exact.has(fn);
    // JSDoc names the class, where `this` serves its subclasses too. An override that returns another object rules that out.
    if (isMethod && signature.chains && documented) draft.annotate(fn, { type: word("this"), documented: true });
    else if (isMethod && signature.chains === false && !isVague(signature.returns.type))
      draft.annotate(fn, signature.returns);
    else if (documented && !isVague(signature.returns.type) && !isWord(documented, "*", "Object", "Function"))
      draft.annotate(fn, signature.returns);
    // An empty literal would put `{}` or `never[]` in what callers get.
    const returned = returnedValues(fn).map(inner);
    const isHollow = (value: ts.Expression): boolean =>
      isEmptyValue(value) && !/^(null|undefined|void .*)$/.test(value.getText());
    if (
      returned.some((value) => isHollow(value) || typing.variants.isTagged(value)) &&
      !isVague(present(signature.returns.type)) &&
      !ts.isAccessor(fn)
    )
      draft.annotate(fn, Object.assign(signature.returns, { open: true }));
    else if (!draft.annotation(fn))
      for (const tuple of tuplesOf(fn, returned, values))
        draft.declared.assertions[keyOf(tuple)] = { to: { type: word("const") } };
    if (objects.find(values.label("instance", fn))?.maker === fn && thisUses(fn).length) {
      draft.declared.receivers[keyOf(fn)] = { type: checksNew(fn) ? union(selves, VOID) : selves };
    } else if (receiver) draft.declared.receivers[keyOf(fn)] = slotOf(selves);
  }

  private declareVariable(node: ts.VariableDeclaration): void {
    const { typing, draft } = this;
    const { values, objects, blender } = typing.evidence;
    const variable = draft.source.variable(node.name);
    const documented = typing.jsDocOf(node).declared(node);
    const seen =
      typing.evidence.derived?.variable(node.name) ??
      (variable ? typing.of(values.ofVariable(variable)) : typing.parameters.bound(node.name));
    this.expect(node, seen);
    if (documented && !isWord(documented, "*"))
      return void draft.annotate(node, slotOf(blender.settle(documented, seen)));
    if (
      !variable ||
      (node.initializer && typing.jsDocOf(node).cast(node.initializer)) ||
      draft.annotation(node) ||
      ts.isForInStatement(node.parent.parent) ||
      ts.isForOfStatement(node.parent.parent)
    )
      return;
    const slotFor = (type: Type): Slot => ({
      type,
      open: isBlank(type) || !variable.references.some((use) => values.isSeen(use)),
      uses: needsOf(variable.references).uses,
    });
    const loaded = moduleIn(draft, variable);
    if (loaded) return void draft.annotate(node, { type: loaded, settled: true });
    // A variable that starts as `this` could hold nothing else.
    if (node.initializer && isThis(node.initializer) && isReassigned(variable) && !isVague(seen))
      return void draft.annotate(node, { type: seen, open: true });
    if (!node.initializer)
      return void draft.annotate(node, slotFor(variable.references.some(isTested) ? union(seen, UNDEFINED) : seen));

    const value = assigned(node.initializer);
    const [label] = values.of(value);
    const kind =
      label && (values.isMadeHere(label) || isCallable(value)) && values.origin(label) === value
        ? objects.find(label)
        : undefined;
    const own = isCallable(value)
      ? objects.find(values.label("function", value))
      : objects.find(ts.isNewExpression(value) ? (label ?? "") : values.label("object", value));
    const made = isCallable(value) ? objects.find(values.label("instance", value)) : undefined;
    if (made?.maker) {
      draft.declared.assertions[keyOf(value)] = { to: { type: constructorType(typing, made) } };
    } else if (
      own &&
      (own.holder === node ||
        (own.holder && own.calls.includes(value as Callable)) ||
        (kind && typing.members.isFilledIn(own))) &&
      !isCallTo(value, "Object.create")
    ) {
      draft.declared.assertions[keyOf(value)] = { to: { type: typing.kind(own) } };
    } else if (
      isEmptyValue(value) ||
      typing.variants.isTagged(value) ||
      (ts.isObjectLiteralExpression(value) && own && this.outgrows(value, own.label))
    ) {
      draft.annotate(node, slotFor(seen));
    }
  }

  /** Whether a literal's inferred type would be too narrow for what the code does with it. */
  private outgrows(literal: ts.ObjectLiteralExpression, label: string): boolean {
    const kind = this.typing.evidence.objects.find(label);
    const keys = literal.properties.map((property) => property.name && memberName(property.name));
    if (literal.properties.some(ts.isSpreadAssignment)) return false;
    const grows = [...(kind?.members ?? [])].some(
      ([name, uses]) => !keys.includes(name) && uses.some((use) => isAccess(use.node) && use.value),
    );
    // A table of defaults that leaves a setting undefined is exact as it is.
    const isUnfilled = (property: ts.ObjectLiteralElementLike, at: number): boolean =>
      ts.isPropertyAssignment(property) &&
      isEmptyValue(inner(property.initializer)) &&
      (!/^(undefined|void )/.test(property.initializer.getText()) ||
        (kind?.members.get(keys[at] ?? "") ?? []).some((use) => isAccess(use.node) && use.value));
    return grows || this.typing.members.style(kind) === "record" || literal.properties.some(isUnfilled);
  }

  private declareField(node: ts.PropertyDeclaration): void {
    const { typing, draft } = this;
    const { values, blender } = typing.evidence;
    const documented = typing.jsDocOf(node).declared(node);
    const accesses = this.nodes
      .filter(isAccess)
      .filter(
        (access) =>
          access.pos >= node.parent.pos &&
          access.end <= node.parent.end &&
          accessName(access) === memberName(node.name),
      );
    const stored = accesses.flatMap((access) =>
      isAssignment(access.parent) && access.parent.left === access
        ? values.of(access.parent.right)
        : values.observed(access),
    );
    const seen = typing.of([...stored, ...(node.initializer ? values.of(node.initializer) : [])]);
    this.expect(node, seen);
    const isDoubted = !isPrecise(documented) || accesses.some((access) => values.isSeen(access));
    if (documented || !node.initializer || isEmptyValue(inner(node.initializer)))
      draft.annotate(node, slotOf(blender.blend(documented, isDoubted ? seen : filter(seen, isNullish))));
  }

  /** `reduce(add, [])` would gather into a `never[]`. */
  private declareAccumulator(call: ts.CallExpression): void {
    const start = accumulatorOf(call);
    if (!start) return;
    const seen = this.typing.of(this.typing.evidence.values.of(start));
    const isUsable = ts.isArrayLiteralExpression(start) ? seen.kind === "array" : !isVague(seen);
    if (isUsable) this.draft.declared.typeArguments[keyOf(call)] = [{ type: seen }];
  }

  /** `new Map()` alone holds `any`, and `new Promise(…)` gives `unknown`. */
  private declareContent(node: ts.NewExpression): void {
    const { parent } = outer(node);
    const isDeclared = ts.isReturnStatement(parent)
      ? this.draft.annotation(enclosingCallable(node) ?? node)
      : ts.getJSDocType(parent);
    const promised =
      dotted(node.expression) === "Promise" && !isDeclared ? contentOf(this.draft.expected(node)) : undefined;
    if (onlyRejects(node, this.draft.source))
      this.draft.declared.typeArguments[keyOf(node)] = [{ type: word("never") }];
    else if (promised && !isVague(promised.type) && node.arguments)
      this.draft.declared.typeArguments[keyOf(node)] = [promised];
    if (
      !isEmptyContainer(node) ||
      !node.arguments ||
      !(ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent))
    )
      return;
    const slot = this.draft.annotation(parent);
    const [type] = partsOf(slot?.type ?? NOTHING);
    const content =
      type?.kind === "name" && !type.from
        ? type.args
        : type?.kind === "array"
          ? [contentOf(type) ?? slotOf(NOTHING)]
          : undefined;
    if (
      !slot ||
      !content ||
      partsOf(slot.type).length > 1 ||
      ts.isPropertyDeclaration(parent) ||
      this.draft.source.variable(parent.name)?.declarations.length !== 1
    )
      return;
    delete this.draft.declared.annotations[keyOf(parent)];
    this.draft.declared.typeArguments[keyOf(node)] = content;
  }
}
