// The same-program gate: with types erased, each file is its original, and so is the file that is built from it.

import path from "node:path";
import ts from "typescript";
import type { Analysis, Pair } from "./analysis";
import { predictBuilt, proveBuilt, staysSloppy } from "./built";
import { type Difference, differences, hasEsSyntax } from "./compare";
import { componentOf, nameOnDisk } from "./components";
import { Imports } from "./imports";
import { proveComponent } from "./markup";
import type { Names } from "./names";
import { checkEach } from "./passes";
import type { Finding, Report } from "./protocol";
import { readSide } from "./side";
import { isStrict, sloppyReliance } from "./sloppy";
import { isErased, isTypeScript, lineAt, lineOf, syntaxError, walk } from "./syntax";

const MOST_PER_FILE = 10;

/** Comments that decide how a file runs. */
function directives({ text }: ts.SourceFile): string {
  const pragmas = [...text.matchAll(/\/[*/][\s*]*(@jsx\w*\s+[^\s*]+)/g)].map((match) => match[1]);
  return [ts.getShebang(text), ...pragmas].join(" ").trim();
}

/** Whether a CommonJS file that has not been built yet will run in another mode than its original. */
function mayChangeMode({ base }: Analysis, { judged, file }: Pair, before: Names): boolean {
  if (base.isStrict) return false;
  return judged.trimmed ? isStrict(before.file) === staysSloppy(file) : !isStrict(before.file);
}

function prove(analysis: Analysis, pair: Pair, before: Names): Finding[] {
  const { judged, after, file } = pair;
  const component = componentOf(file);
  if (component) return proveComponent(analysis, pair, component).slice(0, MOST_PER_FILE);
  const findings: Finding[] = [];
  const report = (line: number, reason: string) => findings.push({ file: judged.target, line, reason });
  const add = (found: Difference[], lead = "") => {
    for (const { node, reason } of found)
      report(node && !ts.isSourceFile(node) ? counterpart(node, file) : 1, lead + reason);
  };
  const commonjs = !isTypeScript(before.file) && judged.original?.format === "commonjs" && !hasEsSyntax(before.file);

  const error = syntaxError(before.file);
  if (error) {
    report(1, `line ${lineAt(before.file, error.start ?? 0)} of the original does not parse, so nothing can be proven`);
  }
  if (judged.original?.format !== judged.format && !hasEsSyntax(before.file)) {
    report(
      1,
      `Node loaded the original as "${judged.original?.format}", and would load this file as "${judged.format}"`,
    );
  }
  if (directives(before.file) !== directives(file)) report(1, "the `#!` line or a JSX pragma has changed");
  if (!error) add(differences(analysis, file, before, after, commonjs));

  // The built file would only repeat what is wrong with its source.
  const built = judged.built && !findings.length ? proveBuilt(analysis, pair, before, ...judged.built) : undefined;
  const isPredicted = commonjs && !built && !findings.length && !syntaxError(file);
  add(built?.changes ?? (isPredicted ? predictBuilt(analysis, pair, before) : []), "in the built file, ");

  const proven = findings.splice(0);
  if (commonjs && (built?.changesMode ?? (!judged.built && mayChangeMode(analysis, pair, before)))) {
    const { fileName } = before.file;
    const isLost = isStrict(before.file) || analysis.base.isStrict;
    const lead = isLost
      ? `${fileName} ran as strict code, and would no longer: `
      : `${fileName} relies on sloppy mode: `;
    add(
      sloppyReliance(before).map(([node, reason]) => ({ node, reason })),
      lead,
    );
  }
  return [...findings, ...proven].slice(0, MOST_PER_FILE);
}

/** The line of the migrated file that holds a node of the original or of the built file: that of its nearest leaf, counted in order. */
function counterpart(node: ts.Node, after: ts.SourceFile): number {
  if (node.getSourceFile() === after) return lineOf(node);
  let leaf = node;
  for (let child: ts.Node | undefined = node; child; child = ts.forEachChild(child, (it) => it)) leaf = child;
  const twins = (file: ts.SourceFile) => {
    const found: ts.Node[] = [];
    walk(file, (it) => {
      if (it.kind === leaf.kind && it.getText() === leaf.getText() && !ts.findAncestor(it, isErased)) found.push(it);
    });
    return found;
  };
  const twin = twins(after)[twins(node.getSourceFile()).indexOf(leaf)];
  return twin ? lineOf(twin) : 1;
}

export function sameProgram(analysis: Analysis): Report {
  const { pairs, request, loads } = analysis;
  const report = checkEach(analysis, "same program", (pair) => {
    const before = pair.file.isDeclarationFile ? undefined : pair.before;
    const findings = before ? prove(analysis, pair, before) : [];
    pair.release();
    return { findings, notes: [] };
  });
  const runs = ({ after, file }: Pair) =>
    readSide(after, new Imports(analysis, after, file, false), new Set()).shapes.length > 0;
  const fresh = pairs.filter((pair) => !pair.judged.original && !pair.file.isDeclarationFile && runs(pair));
  const unproven = [...request.changed, ...fresh.map(({ judged }) => judged.target)];
  const scope = pairs.filter(({ judged }) => judged.inScope).map(({ file }) => nameOnDisk(file));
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
