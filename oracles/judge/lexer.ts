// What an ES module can import by name from CommonJS. Node finds that in the text, so equal code may differ in it.

import ts from "typescript";

interface Lexed {
  exports: string[];
  reexports: string[];
}

const lexer = require("cjs-module-lexer") as { parse(text: string): Lexed };
const MARKER = "__esModule";

function lex(text: string): Lexed {
  try {
    return lexer.parse(text);
  } catch {
    return { exports: [], reexports: [] };
  }
}

function listed(names: string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

export function gainsMarker(before: ts.SourceFile, after: string): boolean {
  return lex(after).exports.includes(MARKER) && !lex(before.text).exports.includes(MARKER);
}

/** How the names differ. `resolve` gives one spelling to the specifiers that name one module. */
export function nameChanges(before: ts.SourceFile, after: string, resolve: (specifier: string) => string): string[] {
  const [old, now] = [lex(before.text), lex(after)];
  const missing = (names: string[], from: string[]) => names.filter((it) => it !== MARKER && !from.includes(it));
  const changes: string[] = [];
  const lost = missing(old.exports, now.exports);
  if (lost.length) changes.push(`an ES module could import ${listed(lost)} from the original, and no longer can`);
  // The search gives up at a space before a comma, which no compiler keeps.
  const gained = missing(now.exports, old.exports);
  const added = gained.length ? missing(gained, lex(ts.createPrinter().printFile(before)).exports) : [];
  if (added.length) changes.push(`an ES module could not import ${listed(added)} from the original, and now can`);
  if (old.reexports.map(resolve).join() !== now.reexports.map(resolve).join()) {
    const modules = listed([...new Set([...old.reexports, ...now.reexports])]);
    changes.push(`the names of ${modules} no longer reach an ES module as they did through the original`);
  }
  return changes;
}
