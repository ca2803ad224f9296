// Runs after tsc, and takes out what it adds to files that were plain CommonJS, so that they run as they did.
// The files are listed under "tsBuild" in package.json.

import fs from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { tsBuild } = JSON.parse(fs.readFileSync("package.json", "utf8").replace(/^\uFEFF/, ""));
const listed = (name) => (tsBuild[name] || []).filter((file) => fs.existsSync(file));

// The line stays, empty, so that source maps hold.
const takeOut = (file, added) => fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(added, ""));

for (const file of listed("sloppy")) takeOut(file, /^"use strict";/m);
for (const file of listed("commonjs")) {
  const isMarked = /^Object\.defineProperty\(exports, "__esModule", \{ value: true \}\);(?![^]*^exports\.\w+ = .*void 0;)/m;
  takeOut(file, isMarked);
  takeOut(file, /^module\.exports = module\.exports;/m);
  takeOut(file, /^const moduleExports = module\.exports;\s+module\.exports = moduleExports;/m);
}
for (const file of listed("executable")) fs.chmodSync(file, 0o755);
