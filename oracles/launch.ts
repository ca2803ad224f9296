// Starts the `main.js` beside it, with V8 tuned for the compiler and the compiler's bytecode kept from an earlier start.

import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import v8 from "node:v8";
import vm from "node:vm";
import type TypeScript from "typescript";

// Set here and not on the command line, where a flag that some Node lacks would be fatal.
// Inlining into the checker's huge functions costs more CPU than it saves.
v8.setFlagsFromString("--max-inlined-bytecode-size-cumulative=150");
// Left alone, the heap grows to four times what is alive before V8 collects it.
v8.setFlagsFromString("--heap-growing-percent=60");

/** V8 compiles a function when it is first called, so the bytecode is worth keeping only after some work. */
function exercise(ts: typeof TypeScript): void {
  const options = { strict: true, declaration: true, lib: ["lib.es5.d.ts"], types: [] };
  const program = ts.createProgram([path.join(__dirname, "launch.ts")], { ...options, noResolve: true });
  ts.getPreEmitDiagnostics(program);
  program.emit(undefined, () => {});
}

function loadCompiler(): void {
  const filename = require.resolve("typescript");
  const kept = path.join(__dirname, "..", `bytecode-${process.version}-${v8.cachedDataVersionTag()}`);
  const cachedData = fs.existsSync(kept) ? fs.readFileSync(kept) : undefined;
  const code = `(function (exports, require, module, __filename, __dirname) {${fs.readFileSync(filename, "utf8")}\n})`;
  const script = new vm.Script(code, { filename, cachedData });
  const compiler = new Module(filename);
  const wrapper = script.runInThisContext() as (...parts: unknown[]) => void;
  wrapper(compiler.exports, Module.createRequire(filename), compiler, filename, path.dirname(filename));
  // It exports through getters, which every `ts.isIdentifier(node)` would call.
  const ts = { ...(compiler.exports as typeof TypeScript) };
  require.cache[filename] = Object.assign(compiler, { exports: ts, filename, loaded: true });
  if (cachedData && !script.cachedDataRejected) return;

  exercise(ts);
  const partial = `${kept}.${process.pid}`;
  try {
    fs.writeFileSync(partial, script.createCachedData(), { flush: true });
    fs.renameSync(partial, kept);
  } catch {
    // A cache that is full or read-only only makes the next start slower.
    fs.rmSync(partial, { force: true });
  }
}

loadCompiler();
require("./main.js");
