// Puts what the compiler worker's recorder saw into words: for each function, the types that its parameters had.

import readline from "node:readline";
import ts from "typescript";

interface Request {
  texts: Record<string, string>;
  /** A site is `file:node`, both as numbers. Nodes are numbered in tree order. */
  observations: { files: string[]; facts: Record<string, string[]> };
}

const DEEPEST = 2;
const MOST_PARTS = 12;

function nodesOf(file: string, text: string): ts.Node[] {
  const nodes: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    nodes.push(node);
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true, ts.ScriptKind.JSX));
  return nodes;
}

function nameOf(node: ts.Node | undefined): string | undefined {
  if (node && ts.isConstructorDeclaration(node)) return nameOf(node.parent);
  return node && ts.getNameOfDeclaration(node as ts.Declaration)?.getText();
}

function some(parts: Iterable<string>, separator: string): string {
  const all = [...new Set(parts)].sort();
  return [...all.slice(0, MOST_PARTS), ...(all.length > MOST_PARTS ? ["..."] : [])].join(separator);
}

function describe({ texts, observations: { files, facts } }: Request): Record<string, string> {
  const nodes = files.map((file) => nodesOf(file, texts[file] ?? ""));
  const nodeAt = (site: string): ts.Node | undefined => {
    const [file, node] = site.split(":").map(Number);
    return nodes[file]?.[node];
  };

  /** By an object's label and a property's name: the labels of what was read or written there. */
  const members = new Map<string, Map<string, string[]>>();
  for (const [subject, labels] of Object.entries(facts)) {
    const [kind, site, ...holder] = subject.split(" ");
    const access = kind === "member" ? nodeAt(site) : undefined;
    if (!access || !ts.isPropertyAccessExpression(access)) continue;
    const own = members.get(holder.join(" ")) ?? new Map<string, string[]>();
    members.set(holder.join(" "), own.set(access.name.text, [...(own.get(access.name.text) ?? []), ...labels]));
  }

  const typeOf = (labels: string[] | undefined, depth: number): string =>
    some((labels ?? ["unknown"]).map((label) => one(label, depth)), " | ");

  function one(label: string, depth: number): string {
    const [kind, site = "", classes = ""] = label.split(" ");
    const inside = (part: string): string => (depth < DEEPEST ? typeOf(facts[`${part} ${label}`], depth + 1) : "...");
    if (kind === "array") return `Array<${inside("element")}>`;
    if (kind === "Set") return `Set<${inside("element")}>`;
    if (kind === "Map") return `Map<${inside("key")}, ${inside("element")}>`;
    if (kind === "instance") return nameOf(nodeAt(site)) ?? "object";
    if (kind === "class") return `typeof ${nameOf(nodeAt(site)) ?? "a class"}`;
    if (kind === "foreign") return classes.split("<")[0] || "object";
    if (["function", "callback", "builtin", "emitter"].includes(kind)) return "a function";
    const own = kind === "object" && depth < DEEPEST ? members.get(label) : undefined;
    return own ? `{ ${some([...own].map(([name, labels]) => `${name}: ${typeOf(labels, depth + 1)}`), "; ")} }` : kind;
  }

  const described: Record<string, string> = {};
  for (const [number, file] of files.entries()) {
    const seen = new Map<ts.Node, string[]>();
    for (const [site, node] of nodes[number].entries()) {
      const labels = ts.isIdentifier(node) && ts.getNameOfDeclaration(node.parent as ts.Declaration) === node && facts[`site ${number}:${site}`];
      const parameter = labels && ts.findAncestor(node, (it) => (ts.isFunctionLike(it) ? "quit" : ts.isParameter(it)));
      if (!labels || !parameter) continue;
      seen.set(parameter.parent, [...(seen.get(parameter.parent) ?? []), `${node.getText()}: ${typeOf(labels, 0)}`]);
    }
    const lines = [...seen].map(([fn, parameters]) => {
      const line = fn.getSourceFile().getLineAndCharacterOfPosition(fn.getStart()).line + 1;
      return `line ${line}: ${nameOf(fn) ?? ""}(${parameters.join(", ")})`;
    });
    if (lines.length) described[file] = `Arguments seen at run time. Other callers may pass more.\n${lines.join("\n")}`;
  }
  return described;
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { params } = JSON.parse(line) as { params: Request };
  process.stdout.write(`${JSON.stringify({ result: describe(params) })}\n`);
});
