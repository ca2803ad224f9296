// Follows the processes of a test command: it keeps the recorder in them, and notes how each program ends.

import { ChildProcess } from "node:child_process";
import { VARIABLE, record, shims } from "./report";

const NESTED = "STEPSTONE_TEST_NESTED";
const MANAGER = /\/(np[mx](-cli)?|pnp[mx]|yarn[\w.-]*|corepack)(\.[cm]?js)?$/;

/** Yarn puts a `node` of its own ahead of ours, and cross-env sets NODE_OPTIONS with no shell between. */
export function keepRecorder(preload: string): void {
  const prototype = ChildProcess.prototype as ChildProcess & { spawn(options: { envPairs?: string[] }): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const pairs = options.envPairs ?? [];
    const ensure = (name: string, start: string, isThere: (value: string) => boolean): void => {
      const at = pairs.findIndex((pair) => pair.startsWith(`${name}=`));
      if (at >= 0 && !isThere(pairs[at])) pairs[at] = `${name}=${start}${pairs[at].slice(name.length + 1)}`;
    };
    if (pairs.some((pair) => pair.startsWith(`${VARIABLE}=`))) {
      const quoted = JSON.stringify(preload);
      ensure("NODE_OPTIONS", `--require ${quoted} `, (pair) => pair.includes(quoted.slice(1, -1)));
      ensure("PATH", `${shims}:`, (pair) => pair.startsWith(`PATH=${shims}:`));
    }
    return spawn.call(this, options);
  };
}

/** A pipe or `|| true` hides a program's exit code from the script's. The last outcome that is written counts. */
export function watchExit(script: string): void {
  if (MANAGER.test(script)) return void delete process.env[NESTED];
  if (process.env[NESTED]) return;
  process.env[NESTED] = "1";
  const note = (code: unknown): void =>
    record("program", { name: `node ${script}`.trim(), file: script, outcome: Number(code ?? 0) ? "fail" : "pass" });
  note(1); // A signal leaves no time to write.

  // Runners set the code in listeners of their own, or leave from inside one.
  const internals = process as unknown as Record<"emit" | "reallyExit", (...args: unknown[]) => unknown>;
  const { emit, reallyExit } = internals;
  internals.emit = function (...args) {
    const result = emit.apply(this, args);
    if (args[0] === "exit") note(process.exitCode ?? args[1]);
    return result;
  };
  internals.reallyExit = function (...args) {
    note(args[0]);
    return reallyExit.apply(this, args);
  };
}
