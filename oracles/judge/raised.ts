// `import y = require("y")` above a statement that uses `y` once is that statement with the load in its place.

import ts from "typescript";
import type { Names } from "./names";
import { mayLoseExports } from "./onlookers";
import { erase, identifier, rewrite, type Shape, shape } from "./shape";
import type { Side } from "./side";
import { inner, isFunction, isWritten, outer } from "./syntax";

const K = ts.SyntaxKind;
const GIVEN = ["exports", "module", "__dirname", "__filename"];
const WORDS = [K.TrueKeyword, K.FalseKeyword, K.NullKeyword];

interface Raised {
  load: Shape;
  use: ts.Identifier;
  specifier: ts.Node;
}

/** A load of a whole module under a name that the original lacks, and that one place reads. */
function raisedBy(before: Names, after: Names, load: Shape): Raised | undefined {
  const { node, label } = load;
  if (!label.startsWith("load ") || !(ts.isImportEqualsDeclaration(node) || ts.isVariableDeclaration(node))) return;
  if (!ts.isIdentifier(node.name) || !before.isUnused(node.name.text)) return;
  const value = ts.isVariableDeclaration(node) ? inner(node.initializer ?? node) : node.moduleReference;
  const specifier = ts.isExternalModuleReference(value)
    ? value.expression
    : after.isRequire(value) && value.arguments[0];
  const { declarations = [], references = [] } = after.bindingOf(node.name) ?? {};
  const [use] = references;
  if (!specifier || declarations.length !== 1 || references.length !== 1 || isWritten(use)) return;
  return after.lookUp("require", use) ? undefined : { load, use, specifier };
}

/** The variables that a statement is sure to read, in order, before it does anything that other code could observe. */
function firstReads(names: Names, statement: Shape): ts.Node[] {
  const reads: ts.Node[] = [];
  // A module can change the file's variables only by calling its code.
  const isWrittenInCall = (use: ts.Node) =>
    isWritten(use) && !!ts.findAncestor(use, (it) => isFunction(it) || ts.isClassLike(it));
  const keepsModuleExports = () =>
    !mayLoseExports(names) &&
    !names.free
      .get("module")
      ?.some((it) => names.isModuleExports(outer(it).parent) && isWrittenInCall(outer(it).parent));

  /** Whether reading the name cannot throw, and gives the same before and after a load. A global may do neither. */
  const isSteady = (name: string, at: ts.Node): boolean => {
    const binding = names.lookUp(name, at);
    const isSet = binding?.declarations.every((it) => ts.isFunctionDeclaration(it) || it.end <= at.pos);
    return (isSet ?? GIVEN.includes(name)) && !(binding?.references ?? names.free.get(name))?.some(isWrittenInCall);
  };
  const isTarget = ({ label, node, children }: Shape): boolean =>
    label.startsWith("identifier ")
      ? isSteady(label.slice("identifier ".length), node)
      : label.startsWith("member ") && isQuiet(children[0]);

  /** Notes the reads of a part, and says whether the part has then ended with nothing observed. */
  const isQuiet = ({ label, node, children }: Shape): boolean => {
    const [kind, detail] = label.split(" ");
    const startsWith = (parts: Shape[]): false => (parts.every(isQuiet), false);
    switch (kind) {
      case "identifier":
        reads.push(node);
        return isSteady(detail, node);
      case "member":
        return isQuiet(children[0]) && names.isModuleExports(node) && keepsModuleExports();
      case "key":
      case "function":
      case K[K.ArrowFunction]:
        return true;
      case K[K.MethodDeclaration]:
      case K[K.GetAccessor]:
      case K[K.SetAccessor]:
        return children.some((it) => it.label.startsWith("key "));
      case K[K.ObjectLiteralExpression]:
      case K[K.PropertyAssignment]:
      case K[K.ArrayLiteralExpression]:
        return children.every(isQuiet);
      case K[K.CallExpression]:
      case K[K.NewExpression]:
      case K[K.ElementAccessExpression]:
        return startsWith(detail === "optional" ? children.slice(0, 1) : children);
      case K[K.BinaryExpression]:
        if (children[1].label !== K[K.EqualsToken]) return startsWith(children.slice(0, 1));
        return isTarget(children[0]) && startsWith(children.slice(2));
      case K[K.VariableDeclaration]:
        return startsWith(children.slice(1));
      case "class":
        // A decorator runs before the base is read.
        if (children.some((it) => ts.isDecorator(it.node))) return false;
        return startsWith(children.filter((it) => ts.isHeritageClause(it.node)));
      case "variable":
      case K[K.ExpressionStatement]:
      case K[K.HeritageClause]:
      case K[K.PropertyAccessExpression]:
      case K[K.ConditionalExpression]:
      case K[K.SpreadAssignment]:
      case K[K.SpreadElement]:
        return startsWith(children.slice(0, 1));
      default:
        return ts.isLiteralExpression(node) || WORDS.includes(node.kind);
    }
  };
  isQuiet(statement);
  return reads;
}

/** Puts each such load back where its name is read, if that changes the order of nothing that can be observed. */
export function lowerLoads(before: Side, after: Side): void {
  const shapes: Shape[] = [];
  // The loads that have just run. The declaration of a function runs nothing.
  let waiting: Raised[] = [];
  for (let next of after.shapes) {
    const raised = raisedBy(before.names, after.names, next);
    if (raised) waiting.push(raised);
    else if (waiting.length && next.label !== "function") {
      let reads = firstReads(after.names, next);
      for (const { load, use, specifier } of waiting.reverse()) {
        if (!reads.includes(use) || after.imports.picks(load, next)) break;
        reads = reads.slice(0, reads.indexOf(use));
        const call = shape(K[K.CallExpression], use, [identifier("require", use), erase(specifier, new Set())]);
        next = rewrite(next, ({ node, label }) => (node === use && !label.startsWith("key ") ? call : undefined));
        shapes.splice(shapes.lastIndexOf(load), 1);
      }
      waiting = [];
    }
    shapes.push(next);
  }
  after.shapes = shapes;
}
