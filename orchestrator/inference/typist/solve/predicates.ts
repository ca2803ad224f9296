/** Makes a type predicate of a function whose callers cast the value that it has just approved. */
import ts from "typescript";
import { leaves } from "../infer/narrowing";
import { reflect } from "../mend/reflect";
import { isAbsent, isBare, partsIn, type View } from "../mend/view";
import { dotted, inner, isCallable, isLogical, nameOf, operatorOf, outer, walk, type Callable } from "../syntax";
import { identity, union } from "../types";

interface Guard {
  call: ts.CallExpression;
  /** Those of its argument, in the code that runs only if it held. */
  casts: ts.AsExpression[];
}

export function declarePredicates(view: View): void {
  const guards = new Map<Callable, Guard[]>();
  view.walk((call) => {
    if (
      !ts.isCallExpression(call) ||
      call.arguments.length !== 1 ||
      !/\bis[A-Z]\w*$/.test(dotted(call.expression) ?? "")
    )
      return;
    const fn = view.checker.getResolvedSignature(call)?.declaration;
    if (fn && isCallable(fn)) guards.set(fn, [...(guards.get(fn) ?? []), { call, casts: castsAfter(view, call) }]);
  });
  for (const [fn, all] of guards) declare(view, fn, all);
}

function declare(view: View, fn: Callable, guards: Guard[]): void {
  const [draft, origin, [parameter]] = [view.draftOf(fn), view.origin(fn), fn.parameters];
  const result = view.checker.getSignatureFromDeclaration(fn)?.getReturnType();
  if (!draft || !origin || !parameter?.type || !ts.isIdentifier(parameter.name) || parameter.dotDotDotToken) return;
  if (!result || !(result.flags & ts.TypeFlags.Boolean) || view.isKept(fn, draft.annotation(origin))) return;
  if (fn.type && ts.isTypePredicateNode(fn.type)) return;

  // A predicate also rules its type out where it fails. That is safe if it is the very thing that the function asks,
  // or if nothing is known of the values, so that there is nothing to rule out.
  const isHarmless = guards.every(({ call }) => isBare(view.typeOf(inner(call.arguments[0]))));
  const subject = (nameOf(fn) ?? "").replace(/^_*is/, "").toLowerCase();
  const casts = guards.flatMap((guard) => guard.casts);
  const all = [...new Set(casts.flatMap((cast) => partsIn(view.typeOf(cast))))].filter(
    (part) => !isAbsent(part) && !isBare(part) && (isHarmless || wordFor(view, part) === subject),
  );
  const named = all.filter((part) => wordFor(view, part) === subject);
  const parts = named.length ? named : all;
  const type = union(...parts.map((part) => reflect(view, part, true)));
  if (parts.length !== 1 || !view.fits(parts[0], view.typeOf(parameter.name)) || /typeof |this/.test(identity(type)))
    return;
  if (guards.some(({ call }) => view.fits(view.typeOf(inner(call.arguments[0])), parts[0]))) return;
  draft.annotate(origin, { type, guards: parameter.name.text, settled: true });
  for (const cast of casts) view.uncast(cast);
}

/** What a function that asks for this type would be called, after its `is`. */
function wordFor({ checker }: View, type: ts.Type): string {
  if (checker.isArrayType(type)) return "array";
  const name = (type.aliasSymbol ?? type.getSymbol())?.name ?? checker.typeToString(type);
  return (name.startsWith("__") && type.getCallSignatures().length ? "function" : name)
    .replace(/Impl$/, "")
    .toLowerCase();
}

function castsAfter(view: View, call: ts.CallExpression): ts.AsExpression[] {
  const name = dotted(call.arguments[0]);
  const casts: ts.AsExpression[] = [];
  for (const code of name ? codeAfter(call, true) : [])
    walk(
      code,
      (node) => void (ts.isAsExpression(node) && dotted(node) === name && view.mendingCast(node) && casts.push(node)),
    );
  return casts;
}

/** The code that runs only if a condition came out this way. */
function codeAfter(condition: ts.Expression, holds: boolean): ts.Node[] {
  const node = outer(condition);
  const { parent } = node;
  if (ts.isPrefixUnaryExpression(parent))
    return parent.operator === ts.SyntaxKind.ExclamationToken ? codeAfter(parent, !holds) : [];
  if (isLogical(parent) && operatorOf(parent) === (holds ? "&&" : "||"))
    return [...(parent.left === node ? [parent.right] : []), ...codeAfter(parent, holds)];
  if (ts.isConditionalExpression(parent))
    return parent.condition === node ? [holds ? parent.whenTrue : parent.whenFalse] : [];
  if (!ts.isIfStatement(parent)) return [];
  if (holds) return [parent.thenStatement];
  const rest =
    leaves(parent.thenStatement) && ts.isBlock(parent.parent)
      ? parent.parent.statements.filter(({ pos }) => pos >= parent.end)
      : [];
  return [...(parent.elseStatement ? [parent.elseStatement] : []), ...rest];
}
