// Edits a runner's command line, so that it writes a report that we can read and goes on after a failure.

import fs from "node:fs";
import path from "node:path";
import { claim, copyOutput, stem } from "./report";

const RUNNER = /^(.*\/node_modules\/(jest|vitest|ava|tap|mocha|jasmine)(?:-cli)?)\/(?:bin|entrypoints|dist\/esm)?\/?(?:\2|_mocha|cli|run)(?:\.m?js)?$/;

class Flags {
  constructor(private readonly argv: string[]) {}

  private get end(): number {
    return this.argv.includes("--") ? this.argv.indexOf("--") : this.argv.length;
  }

  add(...flags: string[]): void {
    this.argv.splice(this.end, 0, ...flags);
  }

  has(...names: string[]): boolean {
    return this.argv.slice(0, this.end).some((it) => names.includes(it.split("=")[0]));
  }

  /** Removes each use of a flag, and gives its values. The next word is one if it matches `value`. */
  take(names: string[], value?: RegExp): string[] {
    const values: string[] = [];
    for (let at = 0; at < this.end; ) {
      const [name, ...joined] = this.argv[at].split("=");
      if (!names.includes(name)) at++;
      else if (joined.length || !value?.test(this.argv[at + 1] ?? "")) {
        this.argv.splice(at, 1);
        values.push(joined.join("="));
      } else values.push(this.argv.splice(at, 2)[1]);
    }
    return values;
  }
}

/** Where a runner should write its JSON. A later step of the script may read the project's own file, so that stays. */
function reportFile(runner: string, own: string | undefined): string {
  const ours = `${stem}.${runner}.json`;
  if (!own) return ours;
  const [file, started] = [path.resolve(own), Date.now()];
  process.on("exit", () => {
    // Some file systems keep whole seconds.
    if ((fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > started - 1000) fs.copyFileSync(file, ours);
  });
  return own;
}

export function askJest(argv: string[]): void {
  claim();
  const flags = new Flags(argv);
  const own = flags.take(["--outputFile", "--output-file"], /^[^-]/).at(-1);
  flags.take(["--bail", "-b"], /^(\d+|true|false)$/);
  flags.take(["--json"]);
  flags.add("--bail=0", "--json", `--outputFile=${reportFile("jest", own)}`);
}

function askVitest(flags: Flags, home: string): void {
  claim();
  const reporters = flags.take(["--reporter", "--reporters"], /^[^-]/);
  const shared = flags.take(["--outputFile"], /^[^-]/).at(-1);
  const own = flags.take(["--outputFile.json"], /^[^-]/).at(-1) ?? (reporters.includes("json") ? shared : undefined);
  // One file for all reporters becomes one for each. With none named here, the project's config names them.
  const sharing = shared ? (reporters.length ? reporters : ["junit"]).filter((it) => /^(junit|html|blob)$/.test(it)) : [];
  flags.add(...sharing.map((name) => `--outputFile.${name}=${shared}`));
  flags.add(...[...new Set([...reporters, ...sharing, "default", "json"])].map((name) => `--reporter=${name}`));
  flags.add(`--outputFile.json=${reportFile("vitest", own)}`);
  const { version } = JSON.parse(fs.readFileSync(`${home}/package.json`, "utf8")) as { version: string };
  const [major, minor] = version.split(".").map(Number);
  flags.take(["--bail"], /^\d+$/);
  if (major > 0 || minor >= 31) flags.add("--bail=0");
}

export function askForReport(script: string): void {
  const [, home, runner] = RUNNER.exec(script) ?? [];
  const flags = new Flags(process.argv);
  if (runner === "jest") askJest(process.argv);
  if (runner === "vitest") askVitest(flags, home);
  if (runner === "mocha") flags.take(["--bail", "-b"]);
  if (runner === "jasmine") flags.take(["--fail-fast"]);
  if (runner === "tap" && !/^(build|plugin|report|config|list|repl|replay|version|dump-config)$/.test(process.argv[2])) {
    flags.take(["--bail", "-b", "--no-bail", "-B"]);
    flags.add("--no-bail");
  }
  if (runner === "ava") {
    claim();
    flags.take(["--fail-fast", "--no-fail-fast"]);
    flags.add("--no-fail-fast", ...(flags.has("--tap", "-t") ? [] : ["--tap"]));
    copyOutput("ava.tap");
  }
}
