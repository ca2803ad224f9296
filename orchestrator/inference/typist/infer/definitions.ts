/** Members that a call gives to an object: by mixins, `Object.defineProperty`, and helpers like them. */
import ts from "typescript";
import { accessName, inner, isAccess, isCallable, memberName, wordFor, type Callable } from "../syntax";

export interface Definition {
  target: ts.Expression;
  name: string;
  node: ts.Node;
  /** What is stored. */
  value?: ts.Expression | ts.MethodDeclaration;
  /** Or the function that computes it. */
  getter?: Callable;
  /** It has a getter and no setter. */
  isReadOnly?: boolean;
  /** The functions that run with the target as `this`. */
  methods: Callable[];
}

const COPIES = /^_*(assign|define|extend|mixin|merge)(Properties|Descriptors)?$/i;

export function definitionsIn(call: ts.CallExpression): Definition[] {
  const callee = wordFor(call.expression) ?? "";
  const [target, second, third] = call.arguments.map(inner);
  if (!second || ts.isObjectLiteralExpression(target) || ts.isSpreadElement(target)) return [];
  if (/^define\w*$/.test(callee) && ts.isStringLiteralLike(second) && third) {
    // A wrapper, such as one that deprecates, stands for the function in it.
    const getter = (ts.isCallExpression(third) && third.arguments[0]) || third;
    const described =
      /getter/i.test(callee) && isCallable(getter)
        ? { getter, isReadOnly: true, methods: [getter] }
        : describedBy(third);
    return [{ target, name: second.text, node: call, ...described }];
  }
  if (!COPIES.test(callee) || !ts.isObjectLiteralExpression(second)) return [];
  return second.properties.flatMap((node): Definition[] => {
    const name = node.name && memberName(node.name);
    const value = propertyValue(node);
    if (!name) return [];
    if (callee === "defineProperties")
      return value && ts.isExpression(value) ? [{ target, name, node, ...describedBy(value) }] : [];
    const methods = [(value ?? node) as ts.Node].filter(isCallable);
    return [{ target, name, node, value, getter: ts.isGetAccessor(node) ? node : undefined, methods }];
  });
}

/** The classes in `mixin(Host.prototype, Mixin.prototype)`, host first. */
export function mixedIn(call: ts.CallExpression): ts.Expression[] {
  const classes = call.arguments.flatMap((argument) =>
    isAccess(argument) && accessName(argument) === "prototype" ? [argument.expression] : [],
  );
  const isTopLevel = ts.isExpressionStatement(call.parent) && ts.isSourceFile(call.parent.parent);
  const inherits = /inherit|setPrototypeOf/i.test(wordFor(call.expression) ?? "");
  return isTopLevel && !inherits && classes.length > 1 && classes.length === call.arguments.length ? classes : [];
}

export function propertyValue(property: ts.ObjectLiteralElementLike): ts.Expression | ts.MethodDeclaration | undefined {
  if (ts.isPropertyAssignment(property)) return inner(property.initializer);
  if (ts.isShorthandPropertyAssignment(property)) return property.name;
  return ts.isMethodDeclaration(property) ? property : undefined;
}

function describedBy(descriptor: ts.Expression): Pick<Definition, "value" | "getter" | "isReadOnly" | "methods"> {
  if (!ts.isObjectLiteralExpression(descriptor)) return { methods: [] };
  const part = (name: string): ts.Expression | ts.MethodDeclaration | undefined => {
    const property = descriptor.properties.find((one) => one.name && memberName(one.name) === name);
    return property && propertyValue(property);
  };
  const [value, getter, setter] = ["value", "get", "set"].map(part);
  const methods = [value, getter, setter].flatMap((one) => (one && isCallable(one) ? [one] : []));
  return { value, getter: getter && isCallable(getter) ? getter : undefined, isReadOnly: getter && !setter, methods };
}
