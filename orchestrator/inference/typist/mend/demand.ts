/** Works out the type that a value needs, from what the code does with it. */
import ts from "typescript";
import { nameFor } from "../draft";
import { someFunction } from "../infer/blend";
import { declaredName } from "../modules";
import {
  accessName,
  dotted,
  inner,
  invocationOf,
  isAccess,
  isIdentifierName,
  isLogical,
  isReserved,
  isTarget,
  isTested,
  isThis,
  isUnused,
  operatorOf,
  outer,
  wordFor,
  writeTo,
  type Access,
  type Invocation,
} from "../syntax";
import {
  NOTHING,
  NUMBER,
  STRING,
  UNDEFINED,
  UNKNOWN,
  VOID,
  arrayOf,
  best,
  fields,
  filter,
  global,
  identity,
  isNothing,
  isVague,
  partsOf,
  present,
  isRecord,
  recordOf,
  slotOf,
  union,
  word,
  type Fields,
  type Member,
  type Parameter,
  type Signature,
  type Type,
} from "../types";
import { asValue, reflect } from "./reflect";
import { isAny, isBare, type View } from "./view";

const DEEPEST = 4;

/** The type for one use. */
export function demand(view: View, given: ts.Expression, depth = 0): Type {
  if (depth > DEEPEST) return NOTHING;
  const node = outer(given);
  const { parent } = node;
  const invocation = invocationOf(node);
  if (invocation) return signatureFor(view, invocation, depth);
  if (isAccess(parent))
    return parent.expression === node
      ? receiverFor(view, parent, depth)
      : view.checker.isArrayLikeType(view.typeOf(parent.expression))
        ? NUMBER
        : STRING;
  if (isLogical(parent))
    return operatorOf(parent) === "&&" && parent.left === node
      ? NOTHING
      : best(demand(view, parent, depth + 1), () => (parent.left === node ? valueOf(view, parent.right) : undefined));
  if (ts.isConditionalExpression(parent) && parent.condition !== node) return demand(view, parent, depth + 1);
  if (ts.isAwaitExpression(parent)) return global("Promise", demand(view, parent, depth + 1));
  if (ts.isVariableDeclaration(parent) && !parent.type) return demandOfName(view, parent.name, depth + 1);
  if (ts.isForOfStatement(parent) && ts.isVariableDeclarationList(parent.initializer))
    return arrayOf(demandOfName(view, parent.initializer.declarations[0].name, depth + 1));
  if (ts.isSpreadElement(parent)) return arrayOf(NOTHING);
  if (ts.isForInStatement(parent) || ts.isSpreadAssignment(parent)) return recordOf(NOTHING);
  if (
    (ts.isPrefixUnaryExpression(parent) && parent.operator !== ts.SyntaxKind.ExclamationToken) ||
    ts.isPostfixUnaryExpression(parent)
  )
    return NUMBER;
  if (ts.isSwitchStatement(parent))
    return union(...parent.caseBlock.clauses.filter(ts.isCaseClause).map((clause) => valueOf(view, clause.expression)));
  if (ts.isBinaryExpression(parent) && !writeTo(parent.left)) {
    const operator = operatorOf(parent);
    const other = valueOf(view, parent.left === node ? parent.right : parent.left);
    if (/^([-*/%&|^]|\*\*|<<|>>>?)=?$/.test(operator)) return NUMBER;
    if (/^([<>]=?|\+=?)$/.test(operator)) return best(present(other), operator.startsWith("+") ? STRING : NUMBER);
    if (operator === "in") return parent.left === node ? STRING : word("object");
    if (operator === "instanceof")
      return parent.left === node ? NOTHING : { ...(someFunction() as Signature), construct: true };
    return /^[!=]==?$/.test(operator) ? present(other) : NOTHING;
  }
  // `[].concat(value)` takes anything, whatever its empty array suggests.
  if (
    ts.isCallExpression(parent) &&
    isAccess(parent.expression) &&
    ts.isArrayLiteralExpression(inner(parent.expression.expression))
  )
    return NOTHING;
  if (
    ts.isCallExpression(parent) &&
    /^(Object\.prototype\.)?(toString|toStr|hasOwn\w*|has)\.call$/.test(dotted(parent.expression) ?? "") &&
    parent.arguments[0] === node
  )
    return NOTHING;
  const context = view.checker.getContextualType(node);
  if (!context || isBare(context) || context.isTypeParameter()) return NOTHING;
  // A place that also takes a function to make its value with, as `useState` does, is as a rule given the value.
  const type = reflect(view, context, true);
  const plain = filter(type, (part) => part.kind !== "signature");
  const isMaker = (part: Type): boolean => part.kind === "signature" && identity(part.returns.type) === identity(plain);
  return partsOf(type).some(isMaker) ? plain : type;
}

/** The type for all uses of a variable, or of the parts of a pattern. */
export function demandOfName(view: View, name: ts.BindingName, depth = 0): Type {
  if (ts.isArrayBindingPattern(name)) {
    const elements = name.elements.map((element) =>
      ts.isBindingElement(element) ? demandOfName(view, element.name, depth) : UNKNOWN,
    );
    return name.elements.some((element) => "dotDotDotToken" in element && element.dotDotDotToken)
      ? arrayOf(union(...elements.slice(0, -1)))
      : { kind: "tuple", elements: elements.map(slotOf) };
  }
  if (ts.isObjectBindingPattern(name)) {
    const elements = name.elements.filter((element) => !element.dotDotDotToken);
    return fields(
      elements.map((element) => ({
        name: (element.propertyName ?? element.name).getText(),
        ...slotOf(demandOfName(view, element.name, depth)),
        optional: !!element.initializer,
      })),
    );
  }
  return demandOfUses(
    view,
    view.references(name).filter((use) => !isTarget(use)),
    depth,
  );
}

export function demandOfUses(view: View, uses: ts.Expression[], depth = 0): Type {
  const needed = recognise(view, combine(uses.map((use) => demand(view, use, depth))), uses[0]);
  const tested = union(...uses.map((use) => testedFor(view, use)));
  // Code that asks what a value is, and does nothing particular with it, takes anything.
  if (isNothing(needed)) return isNothing(tested) ? NOTHING : UNKNOWN;
  const type = union(
    needed,
    ...partsOf(tested).filter(
      (part) => !partsOf(needed).some((known) => known.kind === part.kind && part.kind !== "word"),
    ),
  );
  return uses.some((use) => isTested(use) && !ts.isTypeOfExpression(outer(use).parent)) && !isVague(type)
    ? union(type, UNDEFINED)
    : type;
}

/** The project's one type that has all the members which are needed, if the evidence for it is strong enough. */
function recognise(view: View, needed: Type, use: ts.Expression | undefined): Type {
  const names = needed.kind === "fields" && !needed.index ? needed.members.map(({ name }) => name) : [];
  if (!use || !names.length) return needed;
  const hint = isThis(use) ? undefined : wordFor(use)?.toLowerCase();
  const fitting = [...view.project.shapes.values()].filter((shape) => {
    const { source } = view.project.drafts.get(shape.owner) ?? {};
    const node =
      shape.form === "class" ? (source?.nodes.get(shape.node ?? "") as ts.ClassLikeDeclaration | undefined) : undefined;
    if (shape.type.kind !== "fields" || (source && node && declaredName(source, node) !== shape.name)) return false;
    const own = [
      ...shape.type.members.map(({ name }) => name),
      ...(node?.members ?? []).map(({ name }) => name?.getText()),
    ];
    const found = names.filter((name) => own.includes(name)).length;
    const isLikely =
      (isThis(use) && shape.form !== "type" && shape.owner === view.draftOf(use)?.path) ||
      (hint !== undefined && hint.length > 2 && shape.name.toLowerCase().endsWith(hint));
    return isLikely ? found * 2 >= names.length : found === names.length && found > 1;
  });
  return fitting.length === 1 ? nameFor(fitting[0]) : needed;
}

/** The type of a value, fit to be stored. */
export function valueOf(view: View, node: ts.Expression): Type {
  const type = view.typeOf(node);
  return isAny(type) || type.flags & ts.TypeFlags.Unknown
    ? best(view.expected(node), reflect(view, type))
    : asValue(reflect(view, type));
}

export function signatureFor(view: View, call: Invocation, depth = 0, skipped = 0): Signature {
  const parameters: Parameter[] = [];
  for (const argument of (call.arguments ?? []).slice(skipped)) {
    if (ts.isSpreadElement(argument)) {
      parameters.push({ name: "rest", rest: true, type: arrayOf(UNKNOWN) });
      break;
    }
    parameters.push(parameterFor(view, argument, parameters));
  }
  const returns = isUnused(call) ? VOID : best(view.expected(call), () => demand(view, call, depth + 1));
  return { kind: "signature", parameters, returns: slotOf(returns), construct: ts.isNewExpression(call) };
}

export function parameterFor(view: View, argument: ts.Expression, before: Parameter[]): Parameter {
  const own = wordFor(argument);
  const isUsable =
    own &&
    !/^(undefined|arguments|eval)$/.test(own) &&
    isIdentifierName(own) &&
    !isReserved(own) &&
    !before.some(({ name }) => name === own);
  return { name: isUsable ? own : `value${before.length || ""}`, type: valueOf(view, argument), open: true };
}

/** The member that an access needs its receiver to have. */
export function memberFor(view: View, access: Access, name: string, depth = 0): Member {
  const value = writeTo(access)?.right;
  const seen = view.expected(access);
  const type = value
    ? best(
        ts.isFunctionLike(inner(value)) || isBlank(view, value) ? view.expected(value) : undefined,
        valueOf(view, value),
      )
    : best(foreign(present(seen)), () => demand(view, access, depth + 1));
  const optional =
    !value && (isTested(access) || partsOf(seen).some((part) => part.kind === "word" && part.text === "undefined"));
  return { name, type, open: true, optional, method: type.kind === "signature" && !optional };
}

/** A table that others fill may hold anything, whatever the tests put in it. */
function foreign(seen: Type): Type {
  return isRecord(seen) && seen.index.type.kind === "word" ? recordOf(UNKNOWN) : seen;
}

function isBlank(view: View, value: ts.Expression): boolean {
  return (
    isBare(view.typeOf(value)) ||
    ts.isArrayLiteralExpression(inner(value)) ||
    ts.isObjectLiteralExpression(inner(value))
  );
}

function receiverFor(view: View, access: Access, depth: number): Type {
  const name = accessName(access);
  const call = invocationOf(access);
  if (name === undefined) {
    const key = view.typeOf((access as ts.ElementAccessExpression).argumentExpression);
    const { type } = memberFor(view, access, "", depth);
    return key.flags & ts.TypeFlags.NumberLike ? arrayOf(type) : recordOf(type);
  }
  if (call && name === "call") return signatureFor(view, call, depth, 1);
  if (call && (name === "apply" || name === "bind"))
    return {
      kind: "signature",
      parameters: [{ name: "args", rest: true, type: arrayOf(UNKNOWN) }],
      returns: slotOf(demand(view, call, depth + 1)),
    };
  if (name in Object.prototype) return fields([]);
  const [ofString, ofArray] = [
    name in String.prototype && !/^(link|search|big|small|bold|sub|sup|fixed|anchor|normalize)$/.test(name),
    name in Array.prototype && !/^(keys|values|entries)$/.test(name),
  ];
  if (call && ofString && !ofArray) return STRING;
  if (call && ofArray && !ofString)
    return arrayOf(
      /^(push|unshift)$/.test(name)
        ? union(...(call.arguments ?? []).map((argument) => valueOf(view, argument)))
        : NOTHING,
    );
  if (call && /^(test|exec)$/.test(name) && call.arguments?.length === 1) return global("RegExp");
  if (name === "length") return fields([{ name, type: NUMBER }]);
  return fields([memberFor(view, access, name, depth)]);
}

/** The types that `typeof`, `instanceof`, `Array.isArray` and `Buffer.isBuffer` look for in a value. */
export function testedFor(view: View, use: ts.Expression): Type {
  const { parent } = outer(use);
  if (ts.isCallExpression(parent) && wordFor(parent.expression) === "isArray") return arrayOf(NOTHING);
  if (ts.isCallExpression(parent) && dotted(parent.expression) === "Buffer.isBuffer") return global("Buffer");
  if (ts.isBinaryExpression(parent) && operatorOf(parent) === "instanceof" && parent.left === outer(use)) {
    const made = view.typeOf(parent.right).getProperty("prototype");
    return made ? reflect(view, view.checker.getTypeOfSymbol(made)) : NOTHING;
  }
  const test = ts.isTypeOfExpression(parent) && ts.isBinaryExpression(parent.parent) ? parent.parent : undefined;
  const name = [test?.left, test?.right]
    .find((side) => side && ts.isStringLiteralLike(side))
    ?.getText()
    .slice(1, -1);
  return name === "function"
    ? someFunction()
    : name && /^(string|number|boolean|bigint|symbol|undefined)$/.test(name)
      ? word(name)
      : NOTHING;
}

/** One type that serves several uses: their members together, or a built-in that has them all. */
export function combine(demands: Type[]): Type {
  const known = demands.filter((type) => !isVague(type));
  const objects = known.filter((type): type is Fields => type.kind === "fields");
  const calls = known.filter((type): type is Signature => type.kind === "signature");
  const members = new Map<string, Member>();
  for (const member of objects.flatMap((type) => type.members)) {
    const other = members.get(member.name);
    members.set(
      member.name,
      other
        ? { ...other, type: combine([other.type, member.type]), optional: other.optional || member.optional }
        : member,
    );
  }
  // Each place that takes a value narrows what it can be, so the narrowest one decides.
  const rest = known.filter((type) => type.kind !== "fields" && type.kind !== "signature").map(present);
  const narrowest = Math.min(...rest.map((type) => partsOf(type).length));
  const plain = union(
    ...rest.filter((type) => partsOf(type).length === narrowest).slice(0, narrowest > 1 ? 1 : undefined),
  );
  if (!isNothing(plain))
    return partsOf(plain).some((part) => part.kind === "word" && part.text === "string") && members.size
      ? union(...partsOf(plain).filter((part) => part.kind !== "array"))
      : plain;
  if (calls.length) {
    const longest = calls.reduce((one, other) => (other.parameters.length > one.parameters.length ? other : one));
    const parameters = longest.parameters.map((parameter, at) => ({
      ...parameter,
      optional: calls.some((call) => call.parameters.length <= at),
    }));
    const returns = calls.map((call) => call.returns).find(({ type }) => type !== VOID) ?? longest.returns;
    return { ...longest, parameters, returns };
  }
  const indexes = objects.flatMap((type) => type.index?.type ?? []);
  if (
    members.size &&
    !indexes.length &&
    [...members.keys()].every((name) => name in String.prototype && name in Array.prototype)
  )
    return members.size === 1 && members.has("length") ? fields([...members.values()]) : STRING;
  if (!members.size && !indexes.length) return objects.length ? word("object") : NOTHING;
  return {
    ...fields([...members.values()]),
    index: indexes.length ? slotOf(members.size ? UNKNOWN : combine(indexes)) : undefined,
  };
}
