// Compares two files statement by statement: an original, and its TypeScript or the JavaScript that was built from that.

import path from "node:path";
import ts from "typescript";
import { dropHints, dropNewNames } from "./additions";
import type { Analysis } from "./analysis";
import { joinCatches } from "./catches";
import { dropExitReturns } from "./exits";
import { alignExportEquals } from "./export-equals";
import { idleFields, unemittedFields } from "./fields";
import { Imports, raiseLoads } from "./imports";
import type { Names } from "./names";
import { lowerLoads } from "./raised";
import { equal, type Shape, shape } from "./shape";
import { EXPORT, readSide, type Reject, type Side } from "./side";
import { lineOf, quote } from "./syntax";

export interface Difference {
  /** Where it is in the later of the two files, if it is in one place. */
  node?: ts.Node;
  reason: string;
}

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

export function hasEsSyntax(file: ts.SourceFile): boolean {
  return ts.isExternalModule(file) && !file.statements.some(ts.isImportEqualsDeclaration);
}

/** The compiler builds another module from these than the CommonJS that they look like. */
function rejectEsForms({ shapes }: Side, reject: Reject): void {
  for (const { node, label, children } of shapes) {
    if (ts.isImportDeclaration(node) && children.length) {
      const advice = "write `import y = require(...)`, and then `const { a } = y`";
      reject(node, `an ES import reads the module at each use, or wraps it, where \`require\` did neither; ${advice}`);
    } else if (children[0]?.label === EXPORT || (label.startsWith("export ") && label !== "export =")) {
      reject(node, "ES exports add `__esModule` to CommonJS, and change the order of its keys; use `export =`");
    }
  }
}

/** `migrated` is the TypeScript file, which `after` is or was built from. */
export function differences(
  analysis: Analysis,
  migrated: ts.SourceFile,
  before: Names,
  after: Names,
  commonjs: boolean,
): Difference[] {
  const found: Difference[] = [];
  const reject: Reject = (node, reason) => found.push({ node, reason });
  const imports = (names: Names) => new Imports(analysis, names, migrated, commonjs, before);
  const old = readSide(before, imports(before), new Set(unemittedFields(analysis, before.file)));
  const now = readSide(after, imports(after), new Set(idleFields(analysis, before.file, after.file, migrated)));
  joinCatches(old, now);
  if (commonjs) {
    rejectEsForms(now, reject);
    [old, now].forEach(dropHints);
    if (!found.length) alignExportEquals(analysis, old, now, reject);
    dropNewNames(old, now);
    lowerLoads(old, now);
    dropExitReturns(analysis, old, now, reject);
  }
  // After a rejected export, the differences that follow from it would only bury the reason.
  if (found.length) return found;
  const both = (arrange: (shapes: Shape[]) => Shape[]) =>
    [old, now].map((side) =>
      shape("file", side.names.file, side.imports.join(arrange(side.imports.join(side.shapes)))),
    );
  // An ES module's imports run first wherever they stand.
  const leadsBack = (module: string) =>
    commonjs && path.isAbsolute(module) && analysis.loads.leads(module, migrated.fileName);
  const [a, b] = both((shapes) => shapes);
  const [raisedA, raisedB] = equal(a, b) ? [a, b] : both((shapes) => raiseLoads(shapes, leadsBack));
  if (!equal(raisedA, raisedB)) compare(a, b, reject, now.imports.dropped);
  return found;
}
