// `node probe.cjs RESULTS PACKAGE SPECIFIER...` loads entry points as a user would, and appends what each one exports.

import childProcess = require("node:child_process");
import dgram = require("node:dgram");
import fs = require("node:fs");
import net = require("node:net");
import path = require("node:path");

const [results, folder, ...specifiers] = process.argv.splice(2);
const { exit } = process;
const append = fs.appendFileSync;

// A module that turns out to be an application must not serve, connect or start anything.
function idle<Self>(this: Self): Self {
  return this;
}
Object.assign(net.Server.prototype, { listen: idle });
Object.assign(net.Socket.prototype, { connect: idle });
Object.assign(dgram.Socket.prototype, { bind: idle, send: idle });
Object.assign(childProcess.ChildProcess.prototype, { spawn: idle });
// Only the load is judged, and not what the module goes on to do.
process.on("uncaughtException", idle).on("unhandledRejection", idle);

function names(value: unknown): string[] {
  const kind = value === null ? "null" : typeof value;
  if (Object(value) !== value) return [`(${kind})`];
  const object = Object(value) as object;
  const keys = Array.isArray(object) ? [] : Object.keys(object);
  const isMarked = Object.hasOwn(object, "__esModule") && !keys.includes("__esModule");
  return [...(kind === "object" ? [] : [`(${kind})`]), ...(isMarked ? ["__esModule"] : []), ...keys];
}

function report(how: string, what: string, outcome: { names: string[] } | { error: string }): void {
  append(results, JSON.stringify({ how, what, ...outcome }) + "\n");
}

async function load(how: string, specifier: string, loader: () => { value: unknown } | Promise<{ value: unknown }>) {
  try {
    report(how, specifier, { names: names((await loader()).value) });
  } catch (error) {
    report(how, specifier, { error: String(error).split("\n")[0] });
  }
}

async function main(): Promise<void> {
  for (const specifier of specifiers) {
    await load("require", specifier, () => ({ value: require(specifier) as unknown }));
    await load("import", specifier, () => import(specifier).then((value: unknown) => ({ value })));
  }
  // Users can reach these too, and they are loaded already.
  for (const [file, module] of Object.entries(require.cache)) {
    // The manifest has new keys, and other data is compared as files.
    if (module && file.startsWith(folder + path.sep) && !file.endsWith(".json")) {
      const inner = path.relative(folder, file);
      await load("file", inner, () => ({ value: module.exports as unknown }));
    }
  }
  exit.call(process, 0);
}

void main();
