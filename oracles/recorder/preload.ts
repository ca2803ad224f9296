// Preloaded into every Node process of a test command. In the test runner's own process it writes each test's outcome
// to a folder. It sets no global, since some runners look for leaks.

import { EventEmitter } from "node:events";
import Module from "node:module";
import { Readable } from "node:stream";
import { isMainThread } from "node:worker_threads";
import { askForReport, askJest } from "./flags";
import { keepRecorder, watchExit } from "./processes";
import { VARIABLE, append, claim, copyOutput, flush, folder, mainScript, record, type Outcome } from "./report";

type Emit = (this: object, event: string, ...details: unknown[]) => boolean;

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

interface Suite {
  _bail?: boolean;
  suites?: Suite[];
}

/** Otherwise a test that fails at the base would hide all later ones. */
function neverBail(suite: Suite | undefined): void {
  if (suite?._bail) suite._bail = false;
  suite?.suites?.forEach(neverBail);
}

/** Takes the prototype or an instance of any class, and watches it if that is mocha's runner. */
function watchMocha(runner: { emit: Emit }): void {
  // In parallel mode the main process hears of every test too.
  if (!("hookUp" in runner && "runSuite" in runner) || process.env.MOCHA_WORKER_ID) return;
  if ([...ancestry(runner)].some((it) => watched.has(it))) return;
  watched.add(runner);
  const outcomes: Record<string, Outcome | undefined> = { pass: "pass", fail: "fail", pending: "skip" };
  listen(runner, function (event, subject, error) {
    if (event === "start") claim();
    if (event === "start" || event === "fail") neverBail((this as { suite?: Suite }).suite);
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
  env?: { configure?(options: object): void };
}

function watchJasmine(prototype: Jasmine): void {
  const { execute } = prototype;
  prototype.execute = function (...args) {
    claim();
    this.env?.configure?.({ stopOnSpecFailure: false });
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
  watched.add(stream);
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

/** With all files in one process, Node makes its stream of results before it preloads anything. */
function watchEarlierStream(): void {
  const prototype = Readable.prototype as { push(...args: unknown[]): boolean };
  const { push } = prototype;
  prototype.push = function (this: { emit: Emit }, ...args) {
    if (this.constructor?.name === "TestsStream" && !watched.has(this)) watchNodeTest(this);
    return push.apply(this, args);
  };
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

interface Jest {
  run(argv?: string[], ...rest: unknown[]): unknown;
}

/** react-scripts and its like start jest from their own code. */
function watchedJest(jest: Jest): Jest {
  const run: Jest["run"] = (argv = process.argv.slice(2), ...rest) => {
    const edited = [...argv];
    if (process.env[VARIABLE]) askJest(edited);
    return jest.run(edited, ...rest);
  };
  return Object.create(Object.prototype, { ...Object.getOwnPropertyDescriptors(jest), run: { value: run, enumerable: true } }) as Jest;
}

function watchModules(): void {
  const loader = Module.prototype as Module & { load(file: string): void };
  const { load } = loader;
  loader.load = function (file) {
    load.call(this, file);
    const exported: unknown = this.exports;
    if (/\/node_modules\/jest\/build\/(jest|index)\.js$/.test(file)) this.exports = watchedJest(exported as Jest);
    if (typeof exported !== "function" || !file.includes("/node_modules/")) return;
    const prototype = exported.prototype as Jasmine & { emit: Emit };
    if (file.endsWith("/lib/runner.js") && prototype) watchMocha(prototype);
    else if (file.endsWith("/tape/lib/test.js")) watchTape(prototype);
    else if (/\/jasmine\/lib\/(jasmine|parallel_runner)\.js$/.test(file)) watchJasmine(prototype);
  };
}

/** Each file of a tap suite prints TAP to the runner, whatever reporter that has. */
function watchTapChild(script: string): void {
  claim();
  append("node-tap.tap", `# file: ${script}\n`);
  copyOutput("node-tap.tap");
  process.on("uncaughtExceptionMonitor", () => append("node-tap.tap", `\nnot ok - ${script}\n`));
}

if (folder && isMainThread) {
  const script = mainScript();
  process.on("exit", flush);
  keepRecorder(__filename);
  watchExit(script);
  if (process.env.TAP_CHILD_ID && script) watchTapChild(script);
  else askForReport(script);
  if (process.env[VARIABLE] && /(^| )--(experimental-)?test-isolation[= ]none/.test(process.execArgv.join(" ")))
    watchEarlierStream();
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
