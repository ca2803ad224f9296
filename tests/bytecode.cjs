// Keeps tsc's bytecode between its starts, as Node does by itself from version 22. The tests start it hundreds of times.

const fs = require("node:fs");
const Module = require("node:module");
const os = require("node:os");
const path = require("node:path");

const compile = Module.prototype._compile;

function compileWithBytecode(text, filename, ...rest) {
  if (!filename.endsWith("/typescript/lib/_tsc.js")) return compile.call(this, text, filename, ...rest);
  const { version } = require(path.join(filename, "../../package.json"));
  const name = `tsc-${version}-${process.version}-${require("node:v8").cachedDataVersionTag()}`;
  const kept = path.join(os.tmpdir(), `stepstone-tests-${process.getuid()}`, name);
  const cachedData = fs.existsSync(kept) ? fs.readFileSync(kept) : undefined;
  const script = new (require("node:vm").Script)(Module.wrap(text), { filename, cachedData });
  // V8 compiles a function when it is first called, so only a start that has checked something is worth keeping.
  if ((!cachedData || script.cachedDataRejected) && process.argv.includes("--listFiles")) {
    process.on("exit", (code) => {
      if (code || !fs.existsSync(path.dirname(kept))) return;
      fs.writeFileSync(`${kept}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${kept}.${process.pid}`, kept);
    });
  }
  script.runInThisContext()(this.exports, Module.createRequire(filename), this, filename, path.dirname(filename));
}

if (!Module.enableCompileCache && /\/tsc$/.test(process.argv[1])) Module.prototype._compile = compileWithBytecode;
