// Builds a program from files that stay parsed and bound between requests.

import fs from "node:fs";
import ts from "typescript";

interface Parsed {
  /** The text, or for an installed file its size and time, which cost less to get. */
  version: string;
  format: ts.ResolutionMode;
  file: ts.SourceFile;
}

const parsed = new Map<string, Parsed>();
let parsedWith = "";

function versionOf(name: string): string | undefined {
  if (!name.includes("/node_modules/")) return ts.sys.readFile(name);
  const stat = fs.statSync(name, { throwIfNoEntry: false });
  return stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
}

export function createProgram(folder: string, rootNames: string[], options: ts.CompilerOptions): ts.Program {
  // Options decide how a file is parsed and bound.
  const key = JSON.stringify(options);
  if (key !== parsedWith) parsed.clear();
  parsedWith = key;

  const host = ts.createCompilerHost(options, true);
  const parse = host.getSourceFile;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.getCurrentDirectory = () => folder;
  host.getSourceFile = (name, how) => {
    const version = versionOf(name);
    if (version === undefined) return undefined;
    const format = typeof how === "object" ? how.impliedNodeFormat : undefined;
    const known = parsed.get(name);
    if (known?.version === version && known.format === format) return known.file;
    const file = parse(name, how);
    if (file) parsed.set(name, { version, format, file });
    return file;
  };
  return ts.createProgram({ rootNames, options, host });
}
