// The JavaScript of a migrated file, with spaces where its types were, so that places in the two texts agree.

import ts from "typescript";
import { findCode, isErased, parse } from "../syntax";

const K = ts.SyntaxKind;

/** The stretches of a node that only the compiler reads, apart from its children. */
function marksOf(node: ts.Node, text: string): [number, number][] {
  const { typeParameters, type } = node as Partial<ts.FunctionDeclaration>;
  const list = typeParameters ?? (node as Partial<ts.CallExpression>).typeArguments;
  const marks: [number, number][] = list ? [[list.pos - 1, text.indexOf(">", list.end) + 1]] : [];
  if (ts.isTypeAssertionExpression(node)) return [[node.getStart(), node.expression.pos]];
  if (ts.isAsExpression(node) || ts.isSatisfiesExpression(node) || ts.isNonNullExpression(node))
    return [[node.expression.end, node.end]];
  return type ? [...marks, [type.pos - 1, type.end]] : marks;
}

function isGone(node: ts.Node): boolean {
  if (node.kind === K.QuestionToken && ts.isConditionalExpression(node.parent)) return false;
  const isAlias = ts.isImportEqualsDeclaration(node) && node.moduleReference.getText() === "module.exports";
  return isAlias || ts.isIndexSignatureDeclaration(node) || isErased(node);
}

/** Only `export =` grows, into the assignment that it stands for. */
export function erased(path: string, text: string): string {
  const file = parse(path, text);
  const units = text.split("");
  const blank = (start: number, end: number) => {
    for (let at = start; at < end; at++) if (!"\r\n".includes(units[at])) units[at] = " ";
  };
  const remove = (node: ts.Node) => {
    const rest = text.slice(node.end, node.end + 200);
    const isListed = ts.isParameter(node) || ts.isImportSpecifier(node) || ts.isExportSpecifier(node);
    blank(node.getStart(), node.end + ((isListed && /^\s*,/.exec(rest)?.[0].length) || 0));
    if (ts.isStatement(node) && /^\s*([([`+-]|\/[^/*])/.test(rest)) units[node.getStart()] = ";";
  };
  const visit = (node: ts.Node): void => {
    if (isGone(node)) return remove(node);
    if (ts.isEnumDeclaration(node)) {
      // To the rewrites, it is a variable that never changes.
      const start = node.modifiers?.find(({ kind }) => kind === K.ExportKeyword)?.end ?? node.getStart() - 1;
      blank(start + 1, node.name.getStart());
      blank(node.name.end, node.end);
      units.splice(start + 1, "let".length, ..."let");
      [units[node.members.pos - 1], units[node.end - 1]] = "=0";
      return;
    }
    for (const [start, end] of marksOf(node, text)) blank(start, end);
    ts.forEachChild(node, visit);
  };
  ts.forEachChild(file, visit);

  // The compiler drops an import that only types use. An alias may be the one use of an earlier import.
  const names = findCode(file, ts.isIdentifier);
  for (const node of file.statements.filter(ts.isImportEqualsDeclaration).toReversed()) {
    const isUse = (it: ts.Identifier) => it.text === node.name.text && it !== node.name && units[it.getStart()] !== " ";
    if (isGone(node) || node.modifiers) continue;
    if (names.some(isUse)) units.splice(node.getStart(), "import".length, ..."const ");
    else remove(node);
  }
  const last = file.statements.find((it) => ts.isExportAssignment(it) && it.isExportEquals);
  const isExports = ({ text: name, parent, end }: ts.Identifier) =>
    name === "exports" &&
    end < (last?.pos ?? 0) &&
    units[end - 1] !== " " &&
    !(ts.isPropertyAccessExpression(parent) && parent.end === end && parent.expression.getText() !== "module");
  // After the file's own assignments, it only tells the compiler what they made.
  if (last && names.some(isExports)) remove(last);
  else if (last) units.splice(last.getStart(), "export".length, "module.exports");
  return units.join("");
}
