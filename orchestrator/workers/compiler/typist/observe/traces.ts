/** Instruments a checkout, and gathers what its test processes recorded. */
import fs from "node:fs";
import path from "node:path";
import { Source } from "../source";
import { instrument } from "./instrument";

export interface Observations {
  /** A site's first number is a position in this list. */
  files: string[];
  /** Labels by subject, as the recorder wrote them. */
  facts: Record<string, string[]>;
}

const FILES = "files.json";

export function instrumentFiles({ root, files, traces }: { root: string; files: string[]; traces: string }): null {
  // Inside the project, since some test runners load nothing from outside it; under node_modules, where none transforms it.
  const recorder = path.join(root, "node_modules", ".recorder", "recorder.cjs");
  fs.mkdirSync(path.dirname(recorder), { recursive: true });
  fs.rmSync(recorder, { force: true });
  fs.copyFileSync(path.join(__dirname, "recorder.js"), recorder);
  fs.writeFileSync(path.join(traces, FILES), JSON.stringify(files));
  files.forEach((file, number) => {
    const location = path.join(root, file);
    const source = new Source(file, fs.readFileSync(location, "utf8"));
    fs.writeFileSync(location, instrument(source, number, recorder, traces));
  });
  return null;
}

/** Sorted, so that the order in which tests ran leaves no mark. */
export function collect({ traces }: { traces: string }): Observations {
  const facts = new Map<string, Set<string>>();
  for (const name of fs.readdirSync(traces).filter((entry) => entry.endsWith(".trace"))) {
    // The last piece is empty, or a line cut short by a kill.
    for (const line of fs.readFileSync(path.join(traces, name), "utf8").split("\n").slice(0, -1)) {
      const [subject, label] = line.split("\t");
      if (label) facts.set(subject, (facts.get(subject) ?? new Set<string>()).add(label));
    }
  }
  const subjects = [...facts.keys()].sort();
  return {
    files: JSON.parse(fs.readFileSync(path.join(traces, FILES), "utf8")) as string[],
    facts: Object.fromEntries(subjects.map((subject) => [subject, [...(facts.get(subject) ?? [])].sort()])),
  };
}
