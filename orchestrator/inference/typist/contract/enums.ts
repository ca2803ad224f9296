/** An `enum` in a source would emit code, so one at the top of a declaration file moves as a union and a constant. */
import ts from "typescript";
import { Edits } from "../edits";
import { hasModifier, walk } from "../syntax";

/** The text with each such enum spelled out, on the same lines, and the names of those enums. */
export function withoutEnums(text: string): { text: string; names: string[] } {
  if (!text.includes("enum")) return { text, names: [] };
  const tree = ts.createSourceFile("a.d.ts", text, ts.ScriptTarget.Latest, true);
  const edits = new Edits();
  const literals = new Map<string, string>();
  const enums = tree.statements.filter(ts.isEnumDeclaration).filter((node) => valuesOf(node) !== undefined);
  for (const node of enums) {
    const [name, values] = [node.name.text, valuesOf(node) as string[]];
    const head = hasModifier(node, ts.SyntaxKind.ExportKeyword) ? "export" : "declare";
    const alias = `${head} type ${name} = ${[...new Set(values)].join(" | ")};`;
    edits.replace(node.getStart(), node.members.pos, `${alias} ${head} const ${name}: {`);
    node.members.forEach((member, at) => {
      literals.set(`${name}.${member.name.getText()}`, values[at]);
      edits.replace(member.getStart(), member.end, `readonly ${member.name.getText()}: ${values[at]}`);
    });
  }
  walk(tree, (node) => {
    const literal = ts.isTypeReferenceNode(node) ? literals.get(node.getText()) : undefined;
    if (literal) edits.replace(node.getStart(), node.end, literal);
  });
  return { text: edits.apply(text).text, names: enums.map(({ name }) => name.text) };
}

/** None if a member is computed. */
function valuesOf({ members }: ts.EnumDeclaration): string[] | undefined {
  const values: string[] = [];
  for (const { initializer } of members) values.push(initializer?.getText() ?? `${Number(values.at(-1) ?? -1) + 1}`);
  return values.length && values.every((value) => /^(-?\d\w*|'[^']*'|"[^"]*")$/.test(value)) ? values : undefined;
}
