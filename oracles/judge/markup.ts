// The same-program gate for a component: its blocks, its template and its scripts are the original's, with types erased.

import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { differences } from "./compare";
import type { Component } from "./components";
import { normalized } from "./macros";
import { Names } from "./names";
import type { Finding } from "./protocol";
import { equal, erase } from "./shape";
import { lineOf, parse, syntaxError } from "./syntax";
import { parseComponent, type Attribute, type Expression, type Markup, type Parsed } from "./vue";

type Report = (line: number, reason: string) => void;

const lines = (text: string): string => text.replaceAll("\r\n", "\n");
const quote = ({ loc }: Markup | Attribute): string => `\`${loc.source.trim().split("\n")[0].trim().slice(0, 60)}\``;

function isSameCode(before: string, after: string, frame: (code: string) => string): boolean {
  if (before === after) return true;
  const [old, now] = [parse("a.js", frame(before)), parse("a.ts", frame(after))];
  return !syntaxError(old) && !syntaxError(now) && equal(erase(old, new Set()), erase(now, new Set()));
}

const asValue = (code: string): string => `(${code}\n)`;
const asParameters = (code: string): string => `(${code}\n) => {}`;

function isSameAttribute(before: Attribute, after: Attribute): boolean {
  if (before.name !== after.name || before.rawName !== after.rawName) return false;
  if (!before.exp || !after.exp)
    return before.exp === after.exp && lines(before.value?.content ?? "") === lines(after.value?.content ?? "");
  const [old, now] = [before.exp.content, after.exp.content];
  if (before.forParseResult && after.forParseResult) {
    const [one, other] = [before.forParseResult, after.forParseResult];
    const aliases = (loop: typeof one) => [loop.value, loop.key, loop.index].map((it) => it?.content ?? "_").join();
    return (
      isSameCode(one.source.content, other.source.content, asValue) &&
      isSameCode(aliases(one), aliases(other), asParameters)
    );
  }
  if (before.name === "slot") return isSameCode(old, now, asParameters);
  if (before.name !== "on") return isSameCode(old, now, asValue);
  // Vue calls a path or a function, and runs anything else. Before 3.5 it took one in a cast for anything else.
  const isCalled = (code: string) => {
    const [first] = parse("a.ts", asValue(code)).statements;
    const value = first && ts.isExpressionStatement(first) ? first.expression : undefined;
    const node = value && ts.isParenthesizedExpression(value) ? value.expression : undefined;
    return !!node && (ts.isIdentifier(node) || "name" in node || ts.isElementAccessExpression(node));
  };
  return isCalled(old) === isCalled(now) && (isSameCode(old, now, asValue) || isSameCode(old, now, (code) => code));
}

function compareLists(before: Markup[], after: Markup[], line: number, isTop: boolean, report: Report): void {
  for (const [at, now] of after.entries()) {
    const old: Markup | undefined = before[at];
    const where = now.loc.start.line;
    if (!old || old.type !== now.type || old.tag !== now.tag)
      return report(where, `${quote(now)} ${old ? `was ${quote(old)}` : "is not in the original"}`);
    const isScript = isTop && now.tag === "script";
    const [had, has] = [old, now].map(({ props = [] }) => props.filter(({ name }) => !isScript || name !== "lang"));
    if (had.length !== has.length) report(where, `${quote(now)} has other attributes than ${quote(old)}`);
    for (const [index, it] of had.length === has.length ? has.entries() : [])
      if (!isSameAttribute(had[index], it)) report(it.loc.start.line, `${quote(it)} was ${quote(had[index])}`);
    if (typeof now.content === "object") {
      if (!isSameCode((old.content as Expression).content, now.content.content, asValue))
        report(where, `${quote(now)} was ${quote(old)}`);
    } else if (lines(now.content ?? "") !== lines((old.content as string | undefined) ?? "")) {
      report(where, `this text differs from line ${old.loc.start.line} of the original`);
    }
    if (!isScript) compareLists(old.children ?? [], now.children ?? [], where, false, report);
  }
  if (before.length > after.length) report(line, `${quote(before[after.length])} is missing`);
}

/** One script on its own lines. A template uses the imports that it names, so they are used here too. */
function scriptOf({ innerLoc }: Markup, name: string, used: string[]): Names {
  const file = parse(name, "\n".repeat((innerLoc?.start.line ?? 1) - 1) + innerLoc?.source);
  return new Names(parse(name, `${normalized(file)}\n;[${used.join()}];`));
}

/** The original's names that a template or another script may mean. `my-card` means `MyCard`. */
function sharedNames({ blocks }: Parsed, script: Markup): string[] {
  const bare = (text: string) => text.replaceAll("-", "").toLowerCase();
  const rest = bare(blocks.flatMap((it) => (it === script ? [] : it.loc.source)).join());
  const names = new Set<string>();
  const visit = (node: ts.Node): void => (ts.isIdentifier(node) ? void names.add(node.text) : node.forEachChild(visit));
  for (const { importClause } of parse("a.js", script.innerLoc?.source ?? "").statements.filter(ts.isImportDeclaration))
    if (importClause) visit(importClause);
  return [...names].filter((name) => name !== "default" && rest.includes(bare(name)));
}

export function proveComponent(analysis: Analysis, { judged, file }: Pair, { parsed: after }: Component): Finding[] {
  const findings: Finding[] = [];
  const report: Report = (line, reason) => void findings.push({ file: judged.target, line, reason });
  const before = parseComponent(judged.original?.text ?? "");
  for (const { line } of before.errors.slice(0, 1))
    report(1, `line ${line} of the original does not parse, so nothing can be proven`);
  const [had, has] = [before, after].map(({ blocks }) => blocks.filter((it) => it.loc.source.trim()));
  compareLists(had, has, 1, true, report);
  if (before.scripts.length !== after.scripts.length) report(1, "a script has been added or emptied");
  for (const [at, script] of findings.length ? [] : before.scripts.entries()) {
    const used = sharedNames(before, script);
    const wasTyped = script.props?.some(({ name, value }) => name === "lang" && value?.content.startsWith("ts"));
    const [old, now] = [scriptOf(script, wasTyped ? "a.ts" : "a.js", used), scriptOf(after.scripts[at], "a.ts", used)];
    if (syntaxError(old.file)) report(1, "the original's script does not parse, so nothing can be proven");
    else
      for (const it of differences(analysis, file, old, now, false)) report(it.node ? lineOf(it.node) : 1, it.reason);
  }
  return findings;
}
