// Instruments a throwaway checkout, and reads what its tests then reported.

import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { Instrumenter } from "./instrument";
import type { Event, Table } from "./protocol";

export interface Outcome {
  findings: { file: string; line: number; reason: string }[];
  places: number;
  reached: number;
}

/** Inside the project, since some test runners load nothing from outside it, and where none transforms it. */
function homeIn(folder: string): string {
  return path.join(folder, "node_modules", ".witness");
}

export function instrument({ folder, files, entries }: { folder: string; files: string[]; entries: string[] }): null {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  const config = ts.getParsedCommandLineOfConfigFile(path.join(folder, "tsconfig.json"), { strict: true }, host);
  const names = files.map((file) => path.join(folder, file));
  const program = ts.createProgram([...names, ...(config?.fileNames ?? [])], config?.options ?? {});
  const trees = new Map(names.map((name, at) => [program.getSourceFile(name) as ts.SourceFile, files[at]]));
  const home = homeIn(folder);
  const instrumenter = new Instrumenter(program, trees, path.join(home, "hooks.cjs"));
  for (const [tree, file] of trees) fs.writeFileSync(tree.fileName, instrumenter.rewrite(tree, entries.includes(file)));
  fs.rmSync(home, { recursive: true, force: true });
  fs.mkdirSync(home, { recursive: true });
  fs.copyFileSync(path.join(__dirname, "hooks.js"), path.join(home, "hooks.cjs"));
  fs.writeFileSync(path.join(home, "table.json"), JSON.stringify(instrumenter.table));
  return null;
}

export function collect({ folder }: { folder: string }): Outcome {
  const home = homeIn(folder);
  const { places } = JSON.parse(fs.readFileSync(path.join(home, "table.json"), "utf8")) as Table;
  const events = places.map((): Record<Event, Set<string>> => ({
    reached: new Set(),
    refused: new Set(),
    lacked: new Set(),
  }));
  for (const name of fs.readdirSync(home).filter((one) => one.endsWith(".trace"))) {
    // The last piece is empty, or a line cut short by a kill.
    for (const line of fs.readFileSync(path.join(home, name), "utf8").split("\n").slice(0, -1)) {
      const [place, event, detail] = line.split("\t");
      events[Number(place)]?.[event as Event]?.add(detail);
    }
  }
  fs.rmSync(home, { recursive: true });
  const findings = places.flatMap(({ file, line, text, kind }, at) => {
    const { reached, refused, lacked } = events[at];
    const sorts = [...refused].sort().join(", ");
    if (lacked.size && !reached.size) return { file, line, reason: `\`${text}\` is required, and was never there` };
    if (!refused.size) return [];
    return {
      file,
      line,
      reason:
        kind === "exports"
          ? `the module has ${sorts} that its type lacks`
          : `\`${text}\` does not admit what the tests pass through it: ${sorts}`,
    };
  });
  const counted = events.filter((_, at) => places[at].kind === "value");
  return { findings, places: counted.length, reached: counted.filter(({ reached }) => reached.size).length };
}
