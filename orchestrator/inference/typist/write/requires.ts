/** Writes each `require` in its TypeScript form. The compiler turns that back into the same statements. */
import path from "node:path";
import ts from "typescript";
import type { Draft } from "../draft";
import type { Edits } from "../edits";
import { aliasName } from "../modules";
import { isFresh } from "../onlookers";
import { declarationOf, hasJsx, requireCalls, takenBy } from "../requires";
import { keyOf, type Source } from "../source";
import { camelCase, walk } from "../syntax";
import { keywordOf, splitLists } from "./lists";
import type { Mark } from "./printer";
import type { Raised } from "./raised";

/** An import cannot be cast, nor given a type. */
export function keepTypedCalls(draft: Draft): void {
  const { source, declared } = draft;
  for (const { call } of requireCalls(source)) {
    const isTyped =
      keyOf(call) in declared.assertions ||
      (keyOf(call) in declared.imports && draft.annotation(declarationOf(call) ?? call));
    if (isTyped && declared.imports[keyOf(call)] !== "untyped") declared.imports[keyOf(call)] = "cast";
  }
}

export function writeImports(draft: Draft, raised: Raised, edits: Edits<Mark>): void {
  const { source, declared } = draft;
  const { newline, semicolon } = source.style;
  const given = new Set([aliasName(draft), ...raised.values()]);
  splitLists(draft, raised, edits);
  let last: { declaration: ts.Node; specifier: string; name: string } | undefined;
  for (const { call, specifier } of requireCalls(source)) {
    const form = declared.imports[keyOf(call)];
    const declaration = declarationOf(call);
    if (!declaration || !form || form === "cast" || form === "untyped" || form === "plain") continue;
    const { name: pattern, initializer = call } = declaration;
    const list = declaration.parent as ts.VariableDeclarationList;
    const start = (declaration === list.declarations[0] ? list : declaration).getStart();
    if (form === "whole") {
      // The compiler drops an import that no code uses, so the load has to stand by itself.
      const isUsed = source.variable(pattern)?.references.length;
      const head = isUsed ? "import " : `${call.getText()}${semicolon}${newline}import type `;
      edits.replace(start, pattern.getStart(), head);
      last = isUsed ? { declaration, specifier, name: pattern.getText() } : undefined;
      continue;
    }
    // The line before has just loaded the module, and loading it again would give the same.
    const loaded = last?.specifier === specifier && last.declaration === previous(declaration) ? last.name : undefined;
    const name = loaded ?? nameFor(source, specifier, given);
    const [head, tail] = [
      source.text.slice(pattern.getStart(), call.getStart()),
      source.text.slice(call.end, initializer.end),
    ];
    const taking =
      form === "alias"
        ? takenBy(declaration).map((one) => `import ${one.name.getText()} = ${name}.${one.member}`)
        : [`${keywordOf(list)} ${head}${name}${tail}`];
    const text = taking.join(semicolon + newline);
    if (loaded) edits.replace(start, initializer.end, text);
    else {
      edits.replace(start, call.getStart(), `import ${name} = `);
      edits.replace(call.end, initializer.end, semicolon, newline, text);
    }
    last = { declaration, specifier, name };
  }
}

/** The top-level declaration that runs just before another. */
function previous(declaration: ts.VariableDeclaration): ts.Node | undefined {
  const { declarations, parent: statement } = declaration.parent as ts.VariableDeclarationList;
  if (declaration !== declarations[0]) return declarations[declarations.indexOf(declaration) - 1];
  const before = declaration.getSourceFile().statements.find(({ end }) => end === statement.pos);
  return before && ts.isVariableStatement(before) ? before.declarationList.declarations.at(-1) : undefined;
}

/** The compiler drops an import whose names are all unused, and the module's effects with it. */
export function keepLoads({ source }: Draft, edits: Edits<Mark>): void {
  const { newline, semicolon } = source.style;
  const isJsx = hasJsx(source);
  for (const statement of source.tree.statements.filter(ts.isImportDeclaration)) {
    const { importClause, moduleSpecifier, attributes } = statement;
    let isUsed = !importClause || (isJsx && /\b(React|h|Fragment)\b/.test(importClause.getText()));
    if (importClause) walk(importClause, (node) => void (isUsed ||= !!source.variable(node)?.references.length));
    const loaded = source.text.slice(moduleSpecifier.getStart(), (attributes ?? moduleSpecifier).end);
    if (!isUsed) edits.insert(statement.getStart(), `import ${loaded}${semicolon}${newline}`);
  }
}

const variables = new WeakMap<Source, Set<string>>();

/** The names of a file's variables, in any scope. */
export function variableNames(source: Source): Set<string> {
  const names =
    variables.get(source) ?? new Set([...source.nodes.values()].flatMap((node) => source.variable(node)?.name ?? []));
  variables.set(source, names);
  return names;
}

/** The word for a module, as a variable would have it. */
export function stemOf(specifier: string): string {
  const parts = specifier.replace(/^node:|\.([cm]?jsx?|json)$/g, "").split(path.posix.sep);
  const word = camelCase(parts.findLast((part) => /[a-z]/i.test(part) && part !== "index") ?? "index");
  return word.replace(/^[^a-z]+/i, "").replace(/^[A-Z]+/, (start) => start.toLowerCase());
}

/** A name for a module, which no variable of the file hides. */
function nameFor(source: Source, specifier: string, given: Set<string | undefined>): string {
  const [stem, used] = [stemOf(specifier), variableNames(source)];
  for (let number = 0; ; number++) {
    const name = number ? `${stem}Module${number > 1 ? number : ""}` : stem;
    if (!isFresh(source, name) || used.has(name) || given.has(name)) continue;
    given.add(name);
    return name;
  }
}
