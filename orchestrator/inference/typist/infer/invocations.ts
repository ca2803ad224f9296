/** Follows values into calls and out of them. */
import ts from "typescript";
import { Source } from "../source";
import {
  accessName,
  choicesIn,
  dotted,
  isAccess,
  isAsync,
  isCallTo,
  isCallable,
  isThis,
  memberName,
  required,
  thisOwner,
  wordFor,
  type Callable,
  type Invocation,
} from "../syntax";
import { callOf } from "./callbacks";
import { CONTENT, NONE, RESULT } from "./cells";
import { definitionsIn, mixedIn } from "./definitions";
import { Flow } from "./flow";
import { moduleOf } from "./links";
import { kindOf, type Label } from "./values";

const GIVES_STRING =
  /^(to(Lower|Upper)Case|trim\w*|substr(ing)?|charAt|replace(All)?|pad(Start|End)|join|toString|toFixed|String)$/;

const GIVES_NUMBER = /^((last)?[iI]ndexOf|charCodeAt|parse(Int|Float)|Number|floor|ceil|round|abs)$/;

const GIVES_ELEMENT = /^(pop|shift|find|findLast|at|get)$/;

const GIVES_SAME = /^(filter|slice|concat|sort|reverse|splice|values)$/;

const VISITS_ELEMENTS = /^(forEach|map|flatMap|filter|find\w*|some|every|sort)$/;

export function invoke(flow: Flow, source: Source, node: Invocation): Label[] {
  const { values, cells } = flow;
  const specifier = required(node);
  if (specifier !== undefined) return moduleOf(flow, source, specifier);
  const call = callOf(node);
  const given = call.arguments ?? [];
  if (ts.isCallExpression(node)) extend(flow, node);
  if (given[0] && /^Object\.(freeze|seal|assign)$/.test(dotted(call.callee) ?? "")) return flow.labels(given[0]);
  const method = isAccess(call.callee) ? accessName(call.callee) : undefined;
  const holder = isAccess(call.callee) ? call.callee.expression : undefined;
  if (holder && method && flow.labels(holder).some((label) => /^(array|(Weak)?(Map|Set)) /.test(label)))
    return collect(flow, source, node, holder, method);

  const isSuper = call.callee.kind === ts.SyntaxKind.SuperKeyword;
  const self = isSuper ? values.receivers.get(thisOwner(node) ?? node) : undefined;
  const callees = flow.labels(call.callee);
  const made = isSuper ? [self && flow.lineage.baseOf(self)] : callees.map((label) => flow.instanceOf(label));
  const functions =
    ts.isNewExpression(node) || isSuper
      ? made.flatMap((label) => (label && constructorOf(flow, label)) || [])
      : [...callees, ...overrides(flow, holder, method)].flatMap((label) =>
          kindOf(label) === "function" ? [values.origin(label) as Callable] : [],
        );
  for (const fn of functions.filter((one) => one && isCallable(one))) {
    fn.parameters.forEach((parameter, at) => {
      if (given[at] && !parameter.dotDotDotToken) flow.bind(values.sourceOf(fn), parameter.name, given[at]);
    });
  }
  if (ts.isNewExpression(node)) {
    const name = dotted(node.expression) ?? "";
    return /^(Weak)?(Map|Set)$/.test(name) ? [values.label(name, node)] : made.filter((label) => label !== undefined);
  }
  flow.probe(call.callee);
  // A function from outside that is kept in a variable or a field is the user's, and takes back what it gave.
  const isUsers =
    callees.some((label) => kindOf(label) === "callback") &&
    !flow.labels(holder).some((label) => /^(module|foreign) /.test(label));
  const isResolver = holder
    ? method === "resolve" && flow.labels(holder).some((label) => values.isMadeHere(label)) && !functions.length
    : /^(resolve|cb|callback|done)$/.test(wordFor(call.callee) ?? "");
  const isOutput = method === "push" && holder && isThis(holder) && !functions.length;
  for (const argument of isUsers || isResolver || isOutput ? (node.arguments ?? []) : []) {
    for (const value of choicesIn(argument)) {
      flow.passed.add(value);
      flow.places.get(value)?.targets.add(cells.outside);
    }
  }
  const plain = functions.filter((fn) => fn && isCallable(fn) && !isAsync(fn) && !fn.asteriskToken);
  if (functions.length)
    return flow.read(
      node,
      plain.map((fn) => flow.result(fn)),
    );
  const name = wordFor(call.callee) ?? "";
  if (GIVES_STRING.test(name)) return ["string"];
  if (GIVES_NUMBER.test(name)) return ["number"];
  if (isCallTo(node, "Object.create")) return [values.label("object", node)];
  // What a function from outside gave at one call is the best guess for another.
  const place = flow.places.get(call.callee);
  const isForeign = holder && flow.labels(holder).some((label) => kindOf(label) === "foreign");
  const result = place && !isForeign ? cells.part(place, RESULT) : undefined;
  const isShared = result !== undefined && result.labels.length < 2;
  if (result && !isShared && flow.seen.has(node)) cells.see(result, flow.seen.get(node) ?? NONE);
  // Waiting for what the user gives is no look into it.
  if (isUsers && ts.isAwaitExpression(node.parent)) {
    flow.passed.add(node);
    flow.places.set(node.parent, isShared ? result : cells.of(node));
  }
  return isShared ? flow.read(node, [result]) : flow.place(node, cells.of(node));
}

/** A tag calls its component, with its attributes as one object. */
export function invokeTag(flow: Flow, { tagName, attributes }: ts.JsxOpeningLikeElement): void {
  for (const fn of flow
    .labels(tagName)
    .flatMap((label) => flow.values.origin(label) ?? [])
    .filter(isCallable)) {
    const pattern = fn.parameters[0]?.name;
    for (const element of pattern && ts.isObjectBindingPattern(pattern) ? pattern.elements : []) {
      const name = memberName(element.propertyName ?? element.name);
      const given = attributes.properties
        .filter(ts.isJsxAttribute)
        .find((one) => one.name.getText() === name)?.initializer;
      flow.bind(flow.values.sourceOf(fn), element.name, given && ts.isJsxExpression(given) ? given.expression : given);
    }
  }
}

function overrides(flow: Flow, holder: ts.Node | undefined, method: string | undefined): Label[] {
  const heirs = method ? flow.labels(holder).flatMap((label) => flow.lineage.descendants(label)) : [];
  const cells = new Set(heirs.flatMap((heir) => flow.cells.inherited(heir, method as string) ?? []));
  return [...cells].flatMap((cell) => cell.labels);
}

function constructorOf(flow: Flow, instance: Label): Callable | undefined {
  const makers = flow.lineage.line(instance).map((label) => flow.values.origin(label));
  const own = makers.map((maker) =>
    maker && ts.isClassLike(maker) ? maker.members.find(ts.isConstructorDeclaration) : maker,
  );
  return own.find((node) => node !== undefined && isCallable(node));
}

function extend(flow: Flow, call: ts.CallExpression): void {
  const [host, ...mixins] = mixedIn(call).map(
    (node) => flow.labels(node).flatMap((label) => flow.instanceOf(label) ?? [])[0],
  );
  for (const mixin of mixins) if (host && mixin) flow.lineage.mix(host, mixin);
  for (const { target, name, value, getter } of definitionsIn(call)) {
    for (const cell of flow.members(target, name, true)) {
      if (value) flow.move(value, cell);
      if (getter) flow.feed(flow.result(getter), cell);
    }
  }
}

/** A method of an array, a set or a map. */
function collect(flow: Flow, source: Source, node: Invocation, holder: ts.Expression, method: string): Label[] {
  const [first, second] = node.arguments ?? [];
  const contents = flow.members(holder, CONTENT);
  const stored = method === "set" ? [second] : /^(push|unshift|add)$/.test(method) ? [...(node.arguments ?? [])] : [];
  const visitor = VISITS_ELEMENTS.test(method) && first && isCallable(first) ? first : undefined;
  const element = visitor?.parameters[0] && source.variable(visitor.parameters[0].name);
  for (const content of contents) {
    for (const value of stored.filter(Boolean)) flow.move(value, content);
    if (element) flow.feed(content, flow.variable(element));
  }
  if (GIVES_ELEMENT.test(method)) return flow.read(node, contents);
  return GIVES_SAME.test(method) ? flow.labels(holder) : NONE;
}
