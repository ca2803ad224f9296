// The folder to which the processes of a test command write what they learn. A file is TIME-PID.RUNNER.FORMAT.

import fs from "node:fs";
import path from "node:path";

export const VARIABLE = "STEPSTONE_TEST_RESULTS";
export const folder = process.env[VARIABLE] ?? "";
/** Holds stand-ins for `node` and `bun`, which a script cannot lose by setting NODE_OPTIONS. */
export const shims = path.join(folder, "bin");
export const stem = path.join(folder, `${process.hrtime.bigint().toString().padStart(20, "0")}-${process.pid}`);
// Tests replace such things with stubs.
const { openSync, writeSync } = fs;
const { stringify } = JSON;

export type Outcome = "pass" | "fail" | "skip";

interface Test {
  name: string;
  outcome: Outcome;
  file?: string;
  line?: number;
  message?: string;
}

/** Makes this process the one that reports. Runners that its tests start in turn are not the project's tests. */
export function claim(): void {
  delete process.env[VARIABLE];
  if (process.env.PATH) process.env.PATH = process.env.PATH.replaceAll(`${shims}:`, "");
}

const reports = new Map<string, { descriptor?: number; unwritten: string }>();

export function append(name: string, text: string): void {
  const report = reports.get(name) ?? { unwritten: "" };
  reports.set(name, report);
  report.unwritten += text;
  try {
    writeSync((report.descriptor ??= openSync(`${stem}.${name}`, "a")), report.unwritten);
    report.unwritten = "";
  } catch {
    // A test has mocked the file system or polluted a prototype. We try again with the next result, and at exit.
  }
}

export function flush(): void {
  reports.forEach((_, name) => append(name, ""));
}

export function record(runner: string, test: Test): void {
  append(`${runner}.lines`, `${stringify({ __proto__: null, ...test })}\n`);
}

/** Keeps a copy of all that this process prints. */
export function copyOutput(name: string): void {
  const write = process.stdout.write.bind(process.stdout) as (...args: unknown[]) => boolean;
  process.stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    append(name, Buffer.from(chunk).toString());
    return write(chunk, ...rest);
  };
}

/** The real path of the file that this process runs, if it has one. */
export function mainScript(): string {
  const given = process.argv[1] ?? "";
  try {
    return path.isAbsolute(given) ? require.resolve(given) : "";
  } catch {
    return "";
  }
}
