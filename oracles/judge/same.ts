// The same-program gate: with types erased, each file is its original.

import path from "node:path";
import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { alignExportEquals } from "./export-equals";
import { alignExportNames } from "./export-names";
import { idleFields, unemittedFields } from "./fields";
import { Imports, joinLoads, raiseLoads } from "./imports";
import type { Names } from "./names";
import { checkEach } from "./passes";
import type { Finding, Report } from "./protocol";
import { equal, type Shape, shape } from "./shape";
import { readSide, type Reject } from "./side";
import { sloppyReliance } from "./sloppy";
import { isErased, isTypeScript, lineAt, lineOf, quote, walk } from "./syntax";

const MOST_PER_FILE = 10;

function original({ node }: Shape): string {
  return `${quote(node)} (line ${lineOf(node)} of the original)`;
}

function added({ node }: Shape): string {
  if (ts.isPropertyDeclaration(node) && !node.initializer) {
    return `the field ${quote(node.name)} is set to undefined at run time; write \`declare\` before it`;
  }
  return `${quote(node)} is not in the original`;
}

/** Reports where two shapes differ, as deep down as they still correspond. */
function compare(before: Shape, after: Shape, reject: Reject, dropped: Imports["dropped"]): void {
  if (before.label !== after.label || (before.label.startsWith("load ") && !equal(before, after))) {
    const [old, now] = quote(before.node) === quote(after.node) ? [before, after].map(widen) : [before, after];
    return reject(after.node, `${quote(now.node)} was ${original(old)}`);
  }
  const [old, now] = [[...before.children], [...after.children]];
  let place = after.node;
  while (old.length && now.length && equal(old[old.length - 1], now[now.length - 1])) {
    old.pop();
    place = now.pop()?.node ?? place;
  }
  while (old.length && now.length && equal(old[0], now[0])) for (const list of [old, now]) list.shift();

  const missing = old.filter((it) => !now.some((other) => equal(it, other)));
  const extra = now.filter((it) => !old.some((other) => equal(it, other)));
  if (!missing.length && !extra.length) {
    if (old.length && now.length)
      reject(now[0].node, `code has moved: ${quote(now[0].node)} stands where ${original(old[0])} did`);
  } else if (missing.length === extra.length) {
    missing.forEach((it, i) => compare(it, extra[i], reject, dropped));
  } else {
    for (const lost of missing) {
      const index = extra.findIndex(({ label }) => label === lost.label);
      const unused = dropped.find(({ label }) => label === lost.label);
      if (index >= 0) compare(lost, extra.splice(index, 1)[0], reject, dropped);
      else if (unused)
        reject(unused.node, "the compiler drops this import, as no value uses it, and the module is not loaded");
      else reject(now[0]?.node ?? place, `${original(lost)} is missing`);
    }
    for (const it of extra) reject(it.node, added(it));
  }
}

/** The difference is in what surrounds the node, such as `var` for `let`. */
function widen(part: Shape): Shape {
  return { ...part, node: part.node.parent ?? part.node };
}

function hasEsSyntax(file: ts.SourceFile): boolean {
  return ts.isExternalModule(file) && !file.statements.some(ts.isImportEqualsDeclaration);
}

/** Comments that decide how a file runs. */
function directives({ text }: ts.SourceFile): string {
  const pragmas = [...text.matchAll(/\/[*/][\s*]*(@jsx\w*\s+[^\s*]+)/g)].map((match) => match[1]);
  return [ts.getShebang(text), ...pragmas].join(" ").trim();
}

function syntaxError(file: ts.SourceFile): ts.Diagnostic | undefined {
  return (file as ts.SourceFile & { parseDiagnostics: ts.Diagnostic[] }).parseDiagnostics[0];
}

function differences(analysis: Analysis, { judged, after }: Pair, before: Names): Finding[] {
  const findings: Finding[] = [];
  const report = (line: number, reason: string) => findings.push({ file: judged.target, line, reason });
  const reject: Reject = (node, reason) => report(ts.isSourceFile(node) ? 1 : lineOf(node), reason);
  const commonjs = !isTypeScript(before.file) && judged.original?.format === "commonjs" && !hasEsSyntax(before.file);

  if (commonjs) {
    for (const [node, how] of sloppyReliance(analysis, before)) {
      report(counterpart(node, after.file), `${before.file.fileName} relies on sloppy mode: ${how}`);
    }
  }
  const error = syntaxError(before.file);
  if (error) {
    report(1, `line ${lineAt(before.file, error.start ?? 0)} of the original does not parse, so nothing can be proven`);
    return findings;
  }
  if (judged.original?.format !== judged.format && !hasEsSyntax(before.file)) {
    report(
      1,
      `Node loaded the original as "${judged.original?.format}", and would load this file as "${judged.format}"`,
    );
  }
  if (directives(before.file) !== directives(after.file)) report(1, "the `#!` line or a JSX pragma has changed");

  const imports = (names: Names) => new Imports(analysis, names, after.file, commonjs);
  const old = readSide(before, imports(before), new Set(unemittedFields(analysis, before.file)));
  const now = readSide(after, imports(after), new Set(idleFields(analysis, before.file, after.file)));
  const known = findings.length;
  if (commonjs) {
    alignExportEquals(analysis, old, now, reject);
    alignExportNames(old, now, reject);
  }
  // After a rejected export, the differences that follow from it would only bury the reason.
  if (findings.length === known) {
    const both = (arrange: (shapes: Shape[]) => Shape[]) =>
      [old, now].map(({ names, shapes }) => shape("file", names.file, joinLoads(arrange(shapes))));
    // An ES module's imports run first wherever they stand.
    const leadsBack = (module: string) =>
      commonjs && path.isAbsolute(module) && analysis.loads.leads(module, after.file.fileName);
    const [a, b] = both((shapes) => shapes);
    const [raisedA, raisedB] = equal(a, b) ? [a, b] : both((shapes) => raiseLoads(shapes, leadsBack));
    if (!equal(raisedA, raisedB)) compare(a, b, reject, now.imports.dropped);
  }
  return findings.slice(0, MOST_PER_FILE);
}

/** The line of the migrated file that holds a node of the original: that of its nearest leaf, counted in order. */
function counterpart(node: ts.Node, after: ts.SourceFile): number {
  let leaf = node;
  for (let child: ts.Node | undefined = node; child; child = ts.forEachChild(child, (it) => it)) leaf = child;
  const twins = (file: ts.SourceFile) => {
    const found: ts.Node[] = [];
    walk(file, (it) => {
      if (it.kind === leaf.kind && it.getText() === leaf.getText() && !ts.findAncestor(it, isErased)) found.push(it);
    });
    return found;
  };
  return lineOf(twins(after)[twins(node.getSourceFile()).indexOf(leaf)] ?? node);
}

export function sameProgram(analysis: Analysis): Report {
  const { pairs, request, loads } = analysis;
  const report = checkEach(analysis, "same program", (pair) => {
    const before = pair.file.isDeclarationFile ? undefined : pair.before;
    const findings = before ? differences(analysis, pair, before) : [];
    pair.release();
    return { findings, notes: [] };
  });
  const runs = ({ after, file }: Pair) =>
    readSide(after, new Imports(analysis, after, file, false), new Set()).shapes.length > 0;
  const fresh = pairs.filter((pair) => !pair.judged.original && !pair.file.isDeclarationFile && runs(pair));
  const unproven = [...request.changed, ...fresh.map(({ judged }) => judged.target)];
  const scope = pairs.filter(({ judged }) => judged.inScope).map(({ file }) => file.fileName);
  const loaded = loads.closure(unproven.length ? scope : []);
  for (const file of unproven) {
    if (loaded.has(path.join(request.folder, file))) {
      report.findings.push({ file, line: 1, reason: "the migrated code loads this file, which is new or edited" });
    } else if (!file.endsWith(".json")) {
      report.notes.push({ file, line: 1, reason: "new or edited code outside the scope" });
    }
  }
  return report;
}
