// Vue compiles a component's declarations of props and events, and reads some of their types to do so.

import ts from "typescript";
import { inner, keyOf, walk } from "./syntax";

const MACROS = /^define(Props|Emits|Model)$/;

function macroOf(node: ts.Node): string | undefined {
  return ts.isCallExpression(node) ? MACROS.exec(keyOf(node.expression) ?? "")?.[1] : undefined;
}

/** The list or table that declares the props, if this node holds it. */
export function propsIn(node: ts.Node): ts.Node | undefined {
  if (macroOf(node) === "Props") return (node as ts.CallExpression).arguments[0];
  if (!ts.isPropertyAssignment(node) || keyOf(node.name) !== "props") return undefined;
  const { parent: holder } = node.parent;
  const isDefined = ts.isCallExpression(holder) && keyOf(holder.expression) === "defineComponent";
  return ts.isExportAssignment(holder) || isDefined ? node.initializer : undefined;
}

/** The names in `{ (event: "a"): void }` or in `{ a: [] }`. */
function eventsIn(type: ts.TypeNode): string[] | undefined {
  if (!ts.isTypeLiteralNode(type)) return undefined;
  const names = type.members.map((member) => {
    const first = ts.isCallSignatureDeclaration(member) ? member.parameters[0]?.type : undefined;
    return first && ts.isLiteralTypeNode(first) ? keyOf(first.literal) : keyOf(member.name);
  });
  return names.every((name) => name !== undefined) ? [...new Set(names)] : undefined;
}

/**
 * A script in which the declarations that Vue makes the same of are spelled alike, on the lines that they had:
 * `["a"]` and `{ a: {} }` as props, `defineModel()` and `defineModel({})`, and the events of a list and of a type.
 * Any other type argument of a macro decides what runs, and so becomes code.
 */
export function normalized(file: ts.SourceFile): string {
  const edits: [start: number, end: number, text: string][] = [];
  walk(file, (node) => {
    const props = propsIn(node);
    const list = props && inner(props);
    if (list && ts.isArrayLiteralExpression(list) && list.elements.every(ts.isStringLiteral))
      edits.push([list.getStart(), list.end, `{${list.elements.map((it) => `${it.getText()}: {}`).join()}}`]);
    const macro = macroOf(node);
    if (!macro || !ts.isCallExpression(node)) return;
    const [[type], given] = [node.typeArguments ?? [], node.arguments];
    const events = macro === "Emits" && type && !given.length ? eventsIn(type) : undefined;
    if (events) edits.push([given.pos, given.pos, JSON.stringify(events)]);
    else if (type) edits.push([given.pos, given.pos, `${JSON.stringify(`props of the type ${type.getText()}`)},`]);
    else if (macro === "Model" && given.every(ts.isStringLiteral))
      edits.push([given.end, given.end, given.length && !given.hasTrailingComma ? ", {}" : "{}"]);
  });
  let { text } = file;
  for (const [start, end, spelled] of edits.sort((a, b) => b[0] - a[0]))
    text = text.slice(0, start) + spelled + text.slice(start, end).replace(/[^\n]/g, "") + text.slice(end);
  return text;
}

/** The props that Vue types as `any`, or as a table or a function of it. */
export function looseProps(node: ts.Node): ts.Node[] {
  const props = propsIn(node);
  if (!props) return [];
  if (ts.isArrayLiteralExpression(props)) return [...props.elements];
  const isLoose = (value: ts.Node | undefined): boolean => {
    if (!value || value.kind === ts.SyntaxKind.NullKeyword) return true;
    if (ts.isArrayLiteralExpression(value)) return value.elements.some(isLoose);
    if (!ts.isObjectLiteralExpression(value)) return ts.isIdentifier(value) && /^(Object|Function)$/.test(value.text);
    if (value.properties.some(ts.isSpreadAssignment)) return false;
    const members = new Map(value.properties.map((it) => [keyOf(it.name), it]));
    const type = members.get("type");
    return type ? ts.isPropertyAssignment(type) && isLoose(type.initializer) : !members.has("default");
  };
  const table = ts.isObjectLiteralExpression(props) ? props.properties.filter(ts.isPropertyAssignment) : [];
  return table.filter(({ initializer }) => isLoose(initializer)).map(({ name }) => name);
}
