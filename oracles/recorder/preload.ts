// Preloaded into every Node process of a test command. In the test runner's own process it writes each test's outcome
// to a folder. It sets no global, since some runners look for leaks.

import { EventEmitter } from "node:events";
import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import { isMainThread } from "node:worker_threads";

const VARIABLE = "STEPSTONE_TEST_RESULTS";
const folder = process.env[VARIABLE] ?? "";
// Tests replace such things with stubs.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
const stem = path.join(folder, `${process.hrtime.bigint().toString().padStart(20, "0")}-${process.pid}`);

type Outcome = "pass" | "fail" | "skip";
type Emit = (this: object, event: string, ...details: unknown[]) => boolean;

interface Test {
  name: string;
  outcome: Outcome;
  file?: string;
  line?: number;
  message?: string;
}

/** Makes this process the one that reports. Runners that its tests start in turn are not the project's tests. */
function claim(): void {
  delete process.env[VARIABLE];
}

const reports = new Map<string, { descriptor?: number; unwritten: string }>();

function append(name: string, text: string): void {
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

function record(runner: string, test: Test): void {
  append(`${runner}.lines`, `${stringify({ __proto__: null, ...test })}\n`);
}

function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return typeof error === "string" ? error : "";
  return "message" in error && typeof error.message === "string" ? error.message : "";
}

function listen(
  prototype: { emit: Emit },
  listener: (this: object, event: string, ...details: unknown[]) => void,
): void {
  const { emit } = prototype;
  const value: Emit = function (event, ...details) {
    listener.call(this, event, ...details);
    return emit.call(this, event, ...details);
  };
  Object.defineProperty(prototype, "emit", { value, writable: true, configurable: true });
}

const watched = new WeakSet<object>();

function* ancestry(object: object | null): Iterable<object> {
  for (let it = object; it; it = Object.getPrototypeOf(it) as object | null) yield it;
}

/** Takes the prototype or an instance of any class, and watches it if that is mocha's runner. */
function watchMocha(runner: { emit: Emit }): void {
  // In parallel mode the main process hears of every test too.
  if (!("hookUp" in runner && "runSuite" in runner) || process.env.MOCHA_WORKER_ID) return;
  if ([...ancestry(runner)].some((it) => watched.has(it))) return;
  watched.add(runner);
  const outcomes: Record<string, Outcome | undefined> = { pass: "pass", fail: "fail", pending: "skip" };
  listen(runner, (event, subject, error) => {
    if (event === "start") claim();
    const outcome = outcomes[event];
    if (!outcome) return;
    const test = subject as { fullTitle?(): string; title?: string; file?: string };
    record("mocha", {
      name: test.fullTitle?.() ?? test.title ?? "",
      outcome,
      file: test.file,
      message: messageOf(error),
    });
  });
}

function watchTape(test: { emit: Emit }): void {
  listen(test, function (event, subject) {
    if (event === "prerun") claim();
    if (event !== "result" || typeof subject !== "object") return;
    const result = subject as {
      ok: boolean;
      name?: unknown;
      todo?: unknown;
      file?: string;
      line?: number;
      error?: unknown;
    };
    const name = `${(this as { name?: string }).name} > ${typeof result.name === "string" ? result.name : ""}`;
    // Like tape itself, this takes a skipped assertion for a passed one.
    const outcome = result.ok ? "pass" : result.todo ? "skip" : "fail";
    const place = /([^\s(]+):(\d+):\d+\)?$/.exec(result.file ?? "");
    record("tape", {
      name,
      outcome,
      message: result.ok ? "" : `${messageOf(result.error)} ${place?.[0] ?? ""}`.trim(),
    });
  });
}

interface Jasmine {
  execute(...args: unknown[]): unknown;
  addReporter(reporter: object): void;
}

function watchJasmine(prototype: Jasmine): void {
  const { execute } = prototype;
  prototype.execute = function (...args) {
    claim();
    this.addReporter({
      reporterCapabilities: { parallel: true },
      specDone(spec: { fullName: string; status: string; filename?: string; failedExpectations: unknown[] }) {
        const outcome = spec.status === "passed" ? "pass" : spec.status === "failed" ? "fail" : "skip";
        record("jasmine", {
          name: spec.fullName,
          outcome,
          file: spec.filename,
          message: messageOf(spec.failedExpectations[0]),
        });
      },
    });
    return execute.apply(this, args);
  };
}

interface NodeTestEvent {
  name: string;
  nesting: number;
  file?: string;
  line?: number;
  skip?: unknown;
  todo?: unknown;
  details?: { type?: string; error?: unknown };
}

let sawNodeTest = false;

function watchNodeTest(stream: { emit: Emit }): void {
  claim();
  const titles: string[] = [];
  listen(stream, (event, subject) => {
    const test = subject as NodeTestEvent;
    if (event === "test:start") titles.splice(test.nesting, Infinity, test.name);
    if (event !== "test:pass" && event !== "test:fail") return;
    sawNodeTest = true;
    if (test.details?.type === "suite") return;
    const outcome = test.skip || test.todo ? "skip" : event === "test:pass" ? "pass" : "fail";
    const name = [...titles.slice(0, test.nesting), test.name].join(" > ");
    record("node", { name, outcome, file: test.file, line: test.line, message: messageOf(test.details?.error) });
  });
}

/** Node's own runner and mocha as an ES module offer nothing to patch, but they report through emitters. */
function watchEmitters(): void {
  const emitter = EventEmitter as typeof EventEmitter & { init(this: object, ...args: unknown[]): void };
  const { init } = emitter;
  emitter.init = function (...args) {
    init.apply(this, args);
    if (this.constructor?.name === "TestsStream") watchNodeTest(this as { emit: Emit });
    else watchMocha(this as { emit: Emit });
  };
}

function watchModules(): void {
  const loader = Module.prototype as Module & { load(file: string): void };
  const { load } = loader;
  loader.load = function (file) {
    load.call(this, file);
    const exported: unknown = this.exports;
    if (typeof exported !== "function" || !file.includes("/node_modules/")) return;
    const prototype = exported.prototype as Jasmine & { emit: Emit };
    if (file.endsWith("/lib/runner.js") && prototype) watchMocha(prototype);
    else if (file.endsWith("/tape/lib/test.js")) watchTape(prototype);
    else if (/\/jasmine\/lib\/(jasmine|parallel_runner)\.js$/.test(file)) watchJasmine(prototype);
  };
}

/** Asks a runner's command line for a report that we can read. */
function askForReport(): void {
  const { argv } = process;
  const script = argv[1] && fs.existsSync(argv[1]) ? fs.realpathSync(argv[1]) : "";
  const runner = /\/node_modules\/(jest|vitest|ava)(?:-cli)?\/(?:bin\/|entrypoints\/)?(?:jest|vitest|cli)\.m?js$/.exec(
    script,
  )?.[1];
  if (!runner || argv.some((it) => it.startsWith("--outputFile"))) return;
  claim();
  const add = (...flags: string[]) => argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...flags);
  if (runner === "jest") add("--json", `--outputFile=${stem}.jest.json`);
  if (runner === "vitest") add("--reporter=default", "--reporter=json", `--outputFile.json=${stem}.vitest.json`);
  if (runner !== "ava") return;
  if (!argv.includes("--tap") && !argv.includes("-t")) add("--tap");
  const write = process.stdout.write.bind(process.stdout) as (...args: unknown[]) => boolean;
  process.stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    append("ava.tap", Buffer.from(chunk).toString());
    return write(chunk, ...rest);
  };
}

if (folder && isMainThread) {
  process.on("exit", () => reports.forEach((_, name) => append(name, "")));
  askForReport();
  if (process.env[VARIABLE]) {
    watchEmitters();
    watchModules();
  }
  // Newer Nodes preload only into the process of each test file. A file that declares no test is one itself.
  if (process.env.NODE_TEST_CONTEXT) {
    const file = process.argv[1];
    claim();
    process.on("exit", (code) => sawNodeTest || record("node", { name: file, file, outcome: code ? "fail" : "pass" }));
  }
}
