// Sloppy code ignores a write that fails, and strict code throws. This finds the writes that might fail.

import ts from "typescript";
import type { Binding, Names } from "./names";
import { enclosingFunction, findCode, inner, isAssignment, isWritten, keyOf, member, outer } from "./syntax";

type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;

/** A function's own, or its prototype's. */
const READ_ONLY = /^(name|length|caller|arguments|__proto__)$/;
/** These do not hand the array itself to anyone. */
const ARRAY_METHODS = /^(push|pop|shift|unshift|slice|splice|concat|join|indexOf|lastIndexOf|includes)$/;

function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

function lastValue(expression: ts.Node): ts.Node {
  const node = inner(expression);
  return isAssignment(node) ? lastValue(node.right) : node;
}

/** Whether a value is made right here, and takes any write to this key. */
function isOpen(value: ts.Node, key: string | undefined): boolean {
  if (ts.isFunctionLike(value)) return key !== undefined && !READ_ONLY.test(key);
  if (ts.isArrayLiteralExpression(value)) return true;
  if (!ts.isObjectLiteralExpression(value)) return false;
  return value.properties.every((it) => !ts.isAccessor(it) && keyOf(it.name) !== "__proto__");
}

function mayRunBefore(use: ts.Node, write: ts.Node): boolean {
  if (enclosingFunction(use) !== enclosingFunction(write)) return true;
  if (ts.isReturnStatement(outer(use).parent) && !ts.findAncestor(use, ts.isTryStatement)) return false;
  const loops: ts.Node[] = [];
  ts.findAncestor(write, (it) => {
    if (ts.isIterationStatement(it, false)) loops.push(it);
    return ts.isFunctionLike(it);
  });
  return use.pos < (loops.at(-1) ?? outer(write).parent).end;
}

export class Writes {
  constructor(private readonly names: Names) {}

  /** Each write and `delete` that is not known to succeed. */
  doubtful(): Access[] {
    return findCode(this.names.file, isAccess).filter((it) => isWritten(it) && !this.succeeds(it));
  }

  private succeeds(write: Access): boolean {
    const { names } = this;
    const [owner, key] = [inner(write.expression), member(write)?.key];
    if (names.isModuleExports(write)) return !ts.isDeleteExpression(outer(write).parent);
    if (key === "__proto__" || (ts.isDeleteExpression(outer(write).parent) && /^(length|prototype)$/.test(key ?? "")))
      return false;
    if (this.isExports(owner)) return this.isOpenExports(write, key);
    const maker = member(owner)?.key === "prototype" ? member(owner)?.owner : undefined;
    const binding = names.bindingOf(maker ?? owner);
    const value = binding && this.valueOf(binding, write);
    if (!binding || !value) return false;
    if (!maker) return isOpen(value, key) && this.isPrivate(binding.references, value, write);
    const prototypes = binding.references.map((it) => outer(it).parent).filter((it) => member(it)?.key === "prototype");
    const isPlain = ts.isFunctionDeclaration(value) || ts.isFunctionExpression(value);
    const uses = [...binding.references, ...prototypes];
    return isPlain && !prototypes.some(isWritten) && this.isPrivate(uses, value, write);
  }

  private isExports(node: ts.Node): boolean {
    return this.names.isFree(node, "exports") || this.names.isModuleExports(node);
  }

  /** Once the file has loaded, its users can freeze what it exports. */
  private isOpenExports(write: Access, key: string | undefined): boolean {
    const uses = findCode(this.names.file, (it): it is ts.Node => it === inner(it) && this.isExports(it)).filter(
      (it) => !isAccess(it.parent) || it.parent.expression === it,
    );
    const isFresh = (use: ts.Node) => {
      const link = outer(use).parent;
      const given = isAssignment(link) ? lastValue(link) : link;
      const binding = this.names.bindingOf(given);
      const value = binding ? this.valueOf(binding, write) : given;
      return !!value && isOpen(value, key) && this.isPrivate(binding?.references ?? [], value, write);
    };
    return !enclosingFunction(write) && uses.filter(isWritten).every(isFresh) && this.isPrivate(uses, write, write);
  }

  /** The one value that a variable has by the time of the write. */
  private valueOf({ declarations, references }: Binding, write: ts.Node): ts.Node | undefined {
    const [declaration] = declarations;
    if (declarations.length > 1 || references.some(isWritten)) return undefined;
    if (ts.isFunctionDeclaration(declaration)) return declaration;
    if (!ts.isVariableDeclaration(declaration) || !declaration.initializer || declaration.pos > write.pos)
      return undefined;
    const value = inner(declaration.initializer);
    return isAssignment(value) && this.isExports(value.left) ? lastValue(value) : value;
  }

  /** Whether no other code can have got hold of an object, and locked it, before the write. */
  private isPrivate(uses: ts.Node[], value: ts.Node, write: Access): boolean {
    const isLoading = !enclosingFunction(write);
    return uses.every((reference) => {
      const use = outer(reference);
      const { parent } = use;
      if (isWritten(use) || ts.isTypeOfExpression(parent) || !mayRunBefore(use, write)) return true;
      if (ts.isCallOrNewExpression(parent) && parent.expression === use) return true;
      if (isAssignment(parent) && this.isExports(parent.left)) return isLoading;
      if (ts.isBinaryExpression(parent)) return /^(in|instanceof|[=!]==)$/.test(parent.operatorToken.getText());
      if (!isAccess(parent) || parent.expression !== use) return false;
      // A method gets the object as `this`.
      const call = outer(parent).parent;
      const isCalled = ts.isCallExpression(call) && call.expression === outer(parent);
      return !isCalled || (ts.isArrayLiteralExpression(value) && ARRAY_METHODS.test(member(parent)?.key ?? ""));
    });
  }
}
