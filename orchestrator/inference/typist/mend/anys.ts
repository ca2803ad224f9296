/** Finds all that the checker types as `any`, reported or not, and gives it a type. */
import ts from "typescript";
import { someFunction } from "../infer/blend";
import { admittedBy, admittedByCompiled } from "../sorts";
import { keyOf } from "../source";
import {
  assigned,
  boundNames,
  inner,
  isAssignment,
  isAsync,
  isCallable,
  isInvocation,
  isThis,
  outer,
  returnedValues,
  thisUses,
  walk,
  type Callable,
} from "../syntax";
import {
  NOTHING,
  UNKNOWN,
  arrayOf,
  best,
  filter,
  global,
  isBlank,
  isNothing,
  isWord,
  partsOf,
  present,
  slotOf,
  union,
  type Type,
} from "../types";
import { mendImport, raisedBy, takenFrom } from "./declarations";
import { demandOfName, demandOfUses } from "./demand";
import { reflect } from "./reflect";
import type { Round } from "./round";
import { isAny, isAnyTable, isFunction, isLooseFunction, type View } from "./view";

const MAY_BE_ANY = new Set([
  ts.SyntaxKind.VariableDeclaration,
  ts.SyntaxKind.PropertyDeclaration,
  ts.SyntaxKind.BinaryExpression,
  ts.SyntaxKind.PropertyAssignment,
  ts.SyntaxKind.ImportEqualsDeclaration,
  ts.SyntaxKind.ImportSpecifier,
  ts.SyntaxKind.CallExpression,
  ts.SyntaxKind.IndexedAccessType,
]);

/**
 * An `any` that only follows from an error, or from another `any`, waits for its cause to be mended: annotating it
 * now would leave an annotation that nobody needs. With `impatient`, nothing waits. Returns the nodes found.
 */
export function mendAnys(
  round: Round,
  tree: ts.SourceFile,
  errors: ts.Diagnostic[],
  impatient: boolean,
  parts: ts.Node[] = [tree],
): ts.Node[] {
  const { view, places } = round;
  const draft = view.draftOf(tree);
  const found: ts.Node[] = [];
  if (!draft) return found;

  const isSettled = (cause: ts.Node | undefined): boolean => {
    if (impatient || !cause) return true;
    let settled = !errors.some(
      ({ start = 0 }) => cause.pos <= start && start < cause.end && !isInCallback(cause, start),
    );
    const look = (node: ts.Node): void => {
      if (!settled || (isCallable(node) && node !== cause && ts.isBlock(node.body as ts.Node))) return;
      if (isThis(node) || ts.isIdentifier(node)) settled = !isOwnAny(view, node);
      else if (ts.isCallExpression(node) && isAny(view.typeOf(node))) {
        const callee = view.checker.getResolvedSignature(node)?.declaration;
        settled = !callee || !view.draftOf(callee);
      }
      node.forEachChild(look);
    };
    look(cause);
    return settled;
  };

  const annotate = (node: ts.Node, causes: (ts.Node | undefined)[], type: () => Type): void => {
    const origin = view.origin(node);
    if (origin && draft.annotation(origin) && view.project.gathering) return;
    found.push(node);
    if (!origin || !causes.every(isSettled)) return;
    const slot = draft.annotation(origin);
    // Unless it has an error, a pattern gets its `any` from a member of its type, and waiting would not change that.
    const pattern = ts.isVariableDeclaration(node) && !ts.isIdentifier(node.name) && node.type && node.name;
    if (!slot) places.touch(draft.annotate(origin, { ...slotOf(type()), provisional: true }));
    else if (
      impatient ||
      (pattern && slot.provisional && !errors.some(({ start = 0 }) => pattern.pos <= start && start < pattern.end))
    )
      places.set(slot, plainest(view, node));
  };

  const visitFunction = (fn: Callable): void => {
    const origin = view.origin(fn);
    const cause = causeOf(fn);
    for (const parameter of fn.parameters) {
      if (parameter.type || !boundNames(parameter.name).some((name) => holdsAny(view, view.typeOf(name)))) continue;
      annotate(parameter, [cause], () => {
        const type = best(
          view.expected(parameter),
          () => reflect(view, view.typeOf(parameter.name)),
          ts.isIdentifier(parameter.name) ? undefined : () => demandOfName(view, parameter.name),
        );
        return parameter.dotDotDotToken && type.kind !== "array" ? arrayOf(NOTHING) : type;
      });
    }
    const uses = thisUses(fn);
    if (
      origin &&
      uses.length &&
      !ts.isAccessor(fn) &&
      !draft.declared.receivers[keyOf(origin)] &&
      (isAny(view.typeOf(uses[0])) || (!view.project.gathering && isAnyTable(view.typeOf(uses[0]))))
    ) {
      found.push(uses[0]);
      if (isSettled(cause)) {
        draft.declared.receivers[keyOf(origin)] = slotOf(
          best(view.expected(fn, "@this"), () => demandOfUses(view, uses)),
        );
        places.touch();
      }
    }
    const result =
      ts.isConstructorDeclaration(fn) || ts.isSetAccessor(fn)
        ? undefined
        : view.checker.getSignatureFromDeclaration(fn)?.getReturnType();
    if (!result || fn.type || !holdsAny(view, result) || view.project.gathering) return;
    annotate(
      fn,
      returnedValues(fn).filter((value) => !isRecursive(view, fn, value)),
      () => {
        const context = ts.isExpression(fn)
          ? view.checker.getContextualType(fn)?.getNonNullableType().getCallSignatures()[0]?.getReturnType()
          : undefined;
        const wanted =
          context && !holdsAny(view, context) && !(context.flags & (ts.TypeFlags.TypeParameter | ts.TypeFlags.Unknown))
            ? reflect(view, context, true)
            : undefined;
        const type = best(view.expected(fn, "@result"), wanted, () => reflect(view, result));
        if (fn.asteriskToken)
          return type.kind === "name" ? type : global(isAsync(fn) ? "AsyncGenerator" : "Generator", NOTHING);
        return isAsync(fn) && !(type.kind === "name" && type.name === "Promise") ? global("Promise", type) : type;
      },
    );
  };

  const visitVariable = (node: ts.VariableDeclaration | ts.PropertyDeclaration): void => {
    const names = ts.isVariableDeclaration(node) ? boundNames(node.name) : [node.name];
    if (!names.some((name) => holdsAny(view, view.typeOf(name)))) return;
    const loop = node.parent.parent;
    const byUse = (): Type => (ts.isVariableDeclaration(node) ? demandOfName(view, node.name) : NOTHING);
    // The name that we gave to an export has no place for a type, but its value has.
    if (!view.origin(node) && node.initializer && view.origin(assigned(node.initializer))) {
      const value = assigned(node.initializer);
      found.push(node);
      if (isSettled(value)) round.castTo(value, best(view.expected(value), reflect(view, view.typeOf(value)), UNKNOWN));
      return;
    }
    if (!ts.isForOfStatement(loop))
      return annotate(node, [node.initializer], () =>
        fill(view.expected(node), ts.isIdentifier(node.name) ? reflect(view, view.typeOf(node.name)) : NOTHING, byUse),
      );
    found.push(node);
    const holder = view.checker.isArrayLikeType(view.typeOf(loop.expression))
      ? arrayOf
      : (type: Type): Type => global(loop.awaitModifier ? "AsyncIterable" : "Iterable", type);
    if (isSettled(loop.expression)) round.castTo(loop.expression, holder(best(view.expected(node), byUse, UNKNOWN)));
  };

  const visitTaken = (node: ts.Node): void => {
    const names = ts.isVariableDeclaration(node) || ts.isImportEqualsDeclaration(node) ? boundNames(node.name) : [];
    if (!(takenFrom(view, node) ?? raisedBy(view, node)) || !names.some((name) => isAny(view.typeOf(name)))) return;
    found.push(node);
    mendImport(round, node);
  };

  /** JSDoc may look up a member that a dependency types as `any` or `Function`. One of ours may yet be mended. */
  const visitLookup = (node: ts.IndexedAccessTypeNode): void => {
    const type = view.typeOf(node);
    const [slot] = view.slotsAt(node).slice(-1);
    if (!slot || !(isAny(type) || isLooseFunction(type))) return;
    found.push(node);
    const others = filter(slot.type, (part) => part.kind !== "word" || !part.text.endsWith("]"));
    if (impatient) places.set(slot, isAny(type) ? UNKNOWN : union(someFunction(), others));
  };

  const visit = (node: ts.Node): void => {
    if (isCallable(node)) visitFunction(node);
    else if (view.project.gathering || !MAY_BE_ANY.has(node.kind)) return;
    else if (ts.isIndexedAccessTypeNode(node)) visitLookup(node);
    else if (view.isInserted(node)) visitTaken(node);
    else if ((ts.isVariableDeclaration(node) && !ts.isCatchClause(node.parent)) || ts.isPropertyDeclaration(node))
      visitVariable(node);
    else if (
      isAssignment(node) &&
      ts.isArrayLiteralExpression(node.right) &&
      !node.right.elements.length &&
      ts.isPropertyAccessExpression(node.left) &&
      isExpando(view, node.left)
    ) {
      found.push(node);
      round.castTo(node.right, best(view.expected(node.right), arrayOf(UNKNOWN)));
    } else if (
      ts.isPropertyAssignment(node) &&
      // Asking for a literal's type checks all of it again.
      !ts.isObjectLiteralExpression(node.initializer) &&
      !ts.isArrayLiteralExpression(node.initializer) &&
      isAny(view.typeOf(node.initializer)) &&
      !takesAll(view, node.initializer)
    ) {
      found.push(node);
      if (isSettled(node.initializer))
        round.castTo(
          node.initializer,
          best(
            filter(
              view.expected(node.initializer),
              (part) => isWord(part, "string", "number", "boolean") && takes(view, node.initializer, part),
            ),
            contextual(view, node.initializer),
            // That the tests left it out says nothing of what it is.
            isBlank(view.expected(node.initializer)) ? undefined : view.expected(node.initializer),
            UNKNOWN,
          ),
        );
    } else if (
      (ts.isImportEqualsDeclaration(node) || ts.isImportSpecifier(node)) &&
      !ts.isTypeOnlyImportDeclaration(node) &&
      isAny(view.typeOf(node.name))
    ) {
      const uses = usesOfImport(view, node);
      const bare = uses?.filter(({ parent }) => !ts.isAsExpression(parent));
      if (bare?.length !== 0) found.push(node);
      if (!bare) mendImport(round, node);
      for (const use of bare ?? [])
        round.castTo(
          use,
          best(view.expected(use), () => demandOfUses(view, uses ?? []), UNKNOWN),
        );
    } else if (
      ts.isCallExpression(node) &&
      ts.isIdentifier(node.expression) &&
      node.expression.text === "require" &&
      isAny(view.typeOf(outer(node))) &&
      !ts.isExpressionStatement(node.parent) &&
      draft.declared.imports[keyOf(view.origin(node) ?? node)] !== "plain"
    ) {
      found.push(node);
      const origin = view.origin(node);
      if (!origin || draft.cast(origin)) return;
      draft.declared.assertions[keyOf(origin)] = { to: slotOf(view.expected(node)) };
      places.touch();
    }
  };
  for (const part of parts) walk(part, visit);
  return found;
}

/** The type that a declaration falls back on when the one we gave it still comes out as `any`. */
function plainest(view: View, node: ts.Node): Type {
  if (ts.isParameter(node) && node.dotDotDotToken) return arrayOf(UNKNOWN);
  const name = ts.isParameter(node) || ts.isVariableDeclaration(node) ? node.name : undefined;
  return name && !ts.isIdentifier(name) ? demandOfName(view, name) : UNKNOWN;
}

/** Observations first; what the compiler knows of a type apart from its `any` next; use last. */
function fill(seen: Type, known: Type, byUse: () => Type): Type {
  if (!isNothing(present(seen)))
    return partsOf(known).length > 1 ? union(seen, ...partsOf(known).filter((part) => part.kind === "word")) : seen;
  return union(seen, best(known, byUse));
}

/** Whether a value goes to a place that promises nothing of it. */
export function takesAll({ checker }: View, node: ts.Expression): boolean {
  return ((checker.getContextualType(node)?.flags ?? 0) & (ts.TypeFlags.Any | ts.TypeFlags.Unknown)) !== 0;
}

/** Whether the place of a value takes this plain type, and the value was never of another. */
function takes(view: View, node: ts.Expression, part: Type): boolean {
  const wanted = view.checker.getContextualType(node);
  const sort = admittedBy(part, view.project);
  return (
    partsOf(view.expected(node)).length === 1 &&
    (!wanted || isFunction(wanted.getNonNullableType()) || (admittedByCompiled(view.checker, wanted) & sort) > 0)
  );
}

function contextual(view: View, node: ts.Expression): Type | undefined {
  const type = view.checker.getContextualType(node);
  return type && !type.isTypeParameter() ? reflect(view, type, true) : undefined;
}

export function holdsAny(view: View, type: ts.Type, depth = 0): boolean {
  if (isAny(type)) return true;
  if (depth > 2) return false;
  if (type.isUnionOrIntersection()) return type.types.some((part) => holdsAny(view, part, depth + 1));
  const isContainer =
    view.checker.isArrayType(type) ||
    view.checker.isTupleType(type) ||
    /^(Promise|(Weak)?(Map|Set))$/.test(type.getSymbol()?.name ?? "");
  const isReference = ((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference) !== 0;
  return (
    isContainer &&
    isReference &&
    view.checker.getTypeArguments(type as ts.TypeReference).some((part) => holdsAny(view, part, depth + 1))
  );
}

/** What would give a function's parameters their types: the call that it is passed to, or the place that takes it. */
function causeOf(fn: Callable): ts.Node | undefined {
  if (!ts.isExpression(fn)) return undefined;
  const { parent } = outer(fn);
  return isInvocation(parent) && parent.expression !== outer(fn)
    ? parent.expression
    : isAssignment(parent)
      ? parent.left
      : undefined;
}

function isOwnAny(view: View, node: ts.Node): boolean {
  if (isThis(node)) return isAny(view.typeOf(node));
  const symbol = view.checker.getSymbolAtLocation(node);
  const declaration = symbol?.valueDeclaration;
  return (
    declaration !== undefined &&
    view.draftOf(declaration) !== undefined &&
    holdsAny(view, view.checker.getTypeOfSymbol(symbol as ts.Symbol))
  );
}

function isInCallback(cause: ts.Node, position: number): boolean {
  const inside = (node: ts.Node): boolean =>
    node.pos <= position &&
    position < node.end &&
    ((isCallable(node) && ts.isBlock(node.body as ts.Node)) || Boolean(node.forEachChild(inside)));
  return inside(cause);
}

function isRecursive(view: View, fn: Callable, value: ts.Expression): boolean {
  const call = inner(value);
  return ts.isCallExpression(call) && view.checker.getResolvedSignature(call)?.declaration === fn;
}

/** A property that exists only because it is assigned to a function, and has the type of that first value. */
function isExpando(view: View, access: ts.PropertyAccessExpression): boolean {
  return view.checker.getSymbolAtLocation(access)?.valueDeclaration === access && holdsAny(view, view.typeOf(access));
}

/** Of an ES import that a dependency declares as `any`, such as `workerData`. Only its uses have a place for a type. */
function usesOfImport(view: View, node: ts.ImportEqualsDeclaration | ts.ImportSpecifier): ts.Identifier[] | undefined {
  const { checker } = view;
  const symbol = ts.isImportSpecifier(node) && view.origin(node) ? checker.getSymbolAtLocation(node.name) : undefined;
  const declaration = symbol && checker.getAliasedSymbol(symbol).valueDeclaration;
  if (!declaration?.getSourceFile().fileName.includes("/node_modules/")) return undefined;
  const uses: ts.Identifier[] = [];
  walk(node.getSourceFile(), (use) => {
    if (ts.isIdentifier(use) && use.text === node.name.text && use.parent !== node)
      if (checker.getSymbolAtLocation(use) === symbol) uses.push(use);
  });
  return uses;
}
