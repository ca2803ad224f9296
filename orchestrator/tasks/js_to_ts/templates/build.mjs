// Compiles the TypeScript with tsc, and puts the JavaScript where the project runs it from.
// Its settings are under "tsBuild" in package.json.
//
//   build.mjs               check the types and build, unless nothing has changed since both passed
//   build.mjs --quick       build only if a source has changed, and check nothing
//   build.mjs --maps        add source maps, for debuggers and coverage
//   build.mjs --check       write nothing, and fail if the output is not current
//   build.mjs --clean       remove the output
//   build.mjs --watch CMD   run a command, and build whenever a source changes
//   build.mjs --run CMD     build, and run a command with the built file in place of each source that it names

import { execSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const { join, dirname, relative } = path.posix;
const caller = process.cwd();
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const commandAt = process.argv.findIndex((word) => word === "--watch" || word === "--run") + 1;
const command = commandAt ? process.argv.slice(commandAt) : null;
const flags = process.argv.slice(1, commandAt || undefined).map((flag) => flag.slice(2));
const [quick, maps, checkOnly, cleans, watches] = ["quick", "maps", "check", "clean", "watch"].map((it) => flags.includes(it));

const HEADER = /^(?:#!.*\n)?\/\/ Built from (.+) \((\w+)\)\. Edit that file, not this one\.\r?$/m;
const IGNORED = /^(# Written by the build, which keeps this list\.(\r?\n))([^]*?)(# End of the build's output\.)/m;
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "") : "");
const manifest = JSON.parse(read("package.json"));
// An image may hold the output and this script without the sources. That output is not stale.
const hasSources = (pkg) => filesIn(pkg.sources).some((file) => /\.[cm]?[jt]sx?$/.test(file));
const packages = manifest.tsBuild.packages.filter(hasSources);
const scratch = [];
process.on("exit", () => scratch.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

function fail(message) {
  console.error(message);
  process.exit(1);
}

function temporary() {
  scratch.push(fs.mkdtempSync(path.join(os.tmpdir(), "ts-build-")));
  return scratch[scratch.length - 1];
}

function git(args, input) {
  return (spawnSync("git", args, { input, encoding: "utf8", maxBuffer: 2 ** 30 }).stdout || "").split("\0");
}

function filesIn(folder) {
  let entries = [];
  try {
    entries = fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    // A folder that is missing or closed to us holds nothing of ours.
  }
  return entries.flatMap((entry) => {
    if (entry.name === "node_modules" || entry.name === ".git") return [];
    return entry.isDirectory() ? filesIn(join(folder, entry.name)) : entry.isFile() ? [join(folder, entry.name)] : [];
  });
}

// What is built

const rebase = (file, from, to) => join(to, relative(from, file));
const specifier = (from, file) => relative(dirname(from), file).replace(/^(?!\.\.\/)/, "./");
const isDeclaration = (file) => /\.d\.[cm]?ts$/.test(file);
const emitted = (file) => file.replace(/\.([cm]?)ts(x?)$/, ".$1js$2");
const declared = (file) => file.replace(/(?:\.d)?\.([cm]?)[jt]sx?$/, ".d.$1ts");

/** The files that one source gives: each has its `path`, and the `staged` file of tsc unless it is a copy. */
function outputsOf(pkg, source) {
  const { sources, output, declarations, undeclared = [], jsxInJs = [] } = pkg;
  const isOwn = !relative(sources, source).startsWith("../");
  const home = isOwn ? rebase(source, sources, output) : source;
  const files = [];
  if (!/\.[cm]?tsx?$/.test(source)) return (pkg.copies ? /\.([cm]?jsx?|json)$/ : /\.[cm]?jsx?$/).test(source) ? [{ path: home }] : [];
  if (isOwn && !isDeclaration(source)) {
    const plain = home.replace(/\.tsx$/, ".js");
    files.push({ path: jsxInJs.includes(plain) ? plain : emitted(home), staged: emitted(source), isCode: true });
  }
  if (!declarations || undeclared.includes(dirname(home))) return files;
  const types = declared(declarations.to ? rebase(home, declarations.from, declarations.to) : home);
  if (isDeclaration(source)) {
    const isImported = /^(import|export)\b/m.test(read(source)) && !read(source).startsWith("// Leads the compiler");
    return isImported || !fs.existsSync(source) ? [{ path: types }] : [];
  }
  files.push({ path: types, staged: declared(source) });
  if (declarations.beside && isOwn) files.push({ path: declared(home), staged: declared(source) });
  if (declarations.maps) files.push({ path: `${types}.map`, staged: `${declared(source)}.map` });
  return files;
}

function plan(pkg) {
  let sources = [...filesIn(pkg.sources), ...(pkg.declarations?.also || [])];
  if (pkg.committed) {
    const ignored = git(["check-ignore", "--stdin", "-z"], sources.join("\0"));
    sources = sources.filter((source) => !ignored.includes(source));
  }
  return sources.sort().flatMap((source) => {
    const outputs = outputsOf(pkg, source);
    if (!outputs.length) return [];
    const text = read(source);
    const stamp = createHash("sha256").update(text.replace(/\r/g, "")).digest("hex").slice(0, 8);
    return outputs.map((file) => ({ ...file, source, text, stamp, isMapped: maps && file.isCode && !pkg.committed }));
  });
}

function isCurrent(file) {
  const text = read(file.path);
  const lacksMap = file.isMapped && !/^\/\/# sourceMappingURL=data:/m.test(text);
  return file.path.endsWith(".map") || (HEADER.exec(text)?.[2] === file.stamp && !lacksMap);
}

// Compiling

function installedCompiler() {
  try {
    const home = createRequire(path.resolve("package.json")).resolve("typescript/package.json");
    const [major, minor] = JSON.parse(read(home)).version.split(".").map(Number);
    return { bin: path.join(home, "../bin/tsc"), canSkipChecks: major * 100 + minor >= 506 };
  } catch {
    return null;
  }
}

/** A production install has no compiler, and still has to build. */
function borrowedCompiler() {
  const cwd = temporary();
  const { typescript } = { ...manifest.dependencies, ...manifest.devDependencies };
  fs.writeFileSync(path.join(cwd, "package.json"), JSON.stringify({ private: true, dependencies: { typescript } }));
  if (fs.existsSync(".npmrc")) fs.copyFileSync(".npmrc", path.join(cwd, ".npmrc"));
  const npm = "npm install --prefix . --no-global --no-workspaces --no-dry-run --ignore-scripts --no-audit --no-fund";
  try {
    execSync(process.versions.bun ? "bun install" : npm, { cwd, stdio: "pipe" });
  } catch (error) {
    fail(`${error.stderr}\nCould not fetch typescript@${typescript}. Install the dev dependencies, and build again.`);
  }
  return { bin: path.join(cwd, "node_modules/typescript/bin/tsc"), isBorrowed: true };
}

const builtBy = (config) => packages.filter((pkg) => (pkg.config || "tsconfig.json") === config);
// tsc can check legacy decorators only if it also compiles them, and in another way than the project's own tool does.
const checksApart = (config) => builtBy(config).some((pkg) => pkg.legacyDecorators);

function tscArguments(compiler, config, stage, onlyChecks) {
  const group = builtBy(config);
  const declares = !compiler.isBorrowed && group.some((pkg) => pkg.declarations);
  const options = {
    project: config,
    rootDir: ".",
    outDir: stage,
    noEmit: false,
    noEmitOnError: false,
    newLine: "lf",
    jsx: "preserve",
    useDefineForClassFields: true,
    sourceMap: maps,
    inlineSourceMap: false,
    declaration: declares,
    declarationMap: declares && group.some((pkg) => pkg.declarations?.maps),
    pretty: Boolean(process.stdout.isTTY),
    ...(checksApart(config) && { experimentalDecorators: Boolean(onlyChecks) }),
  };
  // These save a third of the compiler's time. A Node that lacked one would refuse to start.
  const isKnown = !process.versions.bun && parseInt(process.versions.node) <= 24;
  const tuning = isKnown ? ["--max-inlined-bytecode-size-cumulative=0", "--min-semi-space-size=32"] : [];
  if (isKnown && parseInt(process.versions.node) === 20) tuning.push("--interrupt-budget=600000");
  return [...tuning, compiler.bin, ...Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)])];
}

// A coverage tool around this script would otherwise measure the compiler too.
const env = { ...process.env, NODE_V8_COVERAGE: "" };

/** Where tsc has added a line to CommonJS that would make it strict, mark it `__esModule`, or need a `module`. */
function added(source, output, lines, top) {
  // A line that is still there in the output is in a string or a comment.
  const has = (statement) => (source.match(statement) || []).length > (output.match(statement) || []).length;
  const isNew = (line) => output.split(line).length > source.split(line).length;
  const restated = "module.exports = module.exports;";
  const found = isNew(restated) ? [lines.lastIndexOf(restated)] : [];
  const named = lines.lastIndexOf("const moduleExports = module.exports;");
  const last = "module.exports = moduleExports;";
  if (named >= 0 && lines[named + 1] === last && isNew(last)) found.push(named, named + 1);
  if (has(/^export\s+(?!=|type\b|interface\b|declare\b|import\s+type\b|\{\s*\})/gm)) return [];
  const marker = 'Object.defineProperty(exports, "__esModule", { value: true });';
  const saysStrict = /^(\s|(#!|\/\/).*\r?\n|\/\*([^*]|\*(?!\/))*\*\/|["'][\w ]*["'];?)*?["']use strict["']/.test(source);
  const isStrict = saysStrict || has(/^import\s+(?!type\b|[\w$]+\s*=)/gm);
  if (isNew(marker)) found.push(lines.indexOf(marker));
  if (!isStrict && lines[top] === '"use strict";') found.push(top);
  return found.filter((at) => at >= 0);
}

/** tsc drops a comment with the type or the `export =` below it. Licences and tags such as @openapi are read later. */
function lostNotices(source, output) {
  const comments = source.match(/^[ \t]*(\/\*[^]*?\*\/|(\/\/.*\r?\n)+)/gm) || [];
  const bare = (text) => text.replace(/\s/g, "");
  const notices = comments.filter((text) => /^\s*\/\*(!|[^]*\s@[a-z]+\s)|@licen[sc]e|copyright|SPDX-/i.test(text));
  return notices.filter((text) => !bare(output).includes(bare(text))).flatMap((text) => text.trim().split(/\r?\n/));
}

function finished(file, stage) {
  let text = file.staged ? read(path.join(stage, file.staged)) : file.text;
  const source = relative(dirname(file.path), file.source);
  if (file.path.endsWith(".json")) return text;
  if (file.path.endsWith(".map")) {
    const map = JSON.parse(text);
    return JSON.stringify({ ...map, sourceRoot: "", sources: [source], mappings: `;${map.mappings}` });
  }
  let lines = text.replace(file.isCode && maps ? /\/\/# sourceMappingURL=.*\s*$/ : "", "").split("\n");
  const { isMapped } = file;
  const top = lines[0]?.startsWith("#!") ? 1 : 0;
  const head = [`// Built from ${file.source} (${file.stamp}). Edit that file, not this one.`];
  if (file.isCode) {
    for (const at of added(file.text, text, lines, top)) lines[at] = null;
    lines = lines.flatMap((line) => (line === null ? (isMapped ? [""] : []) : [line]));
    head.push(...lostNotices(file.text, text));
  }
  lines.splice(top, 0, ...head);
  text = `${lines.join("\n").trimEnd()}\n`;
  if (!isMapped) return text;
  const map = JSON.parse(read(path.join(stage, `${file.staged}.map`)));
  const mappings = map.mappings.split(";");
  mappings.splice(top, 0, ...head.map(() => ""));
  const json = JSON.stringify({ ...map, sourceRoot: "", sources: [source], mappings: mappings.join(";") });
  return `${text}//# source${"Mapping"}URL=data:application/json;base64,${Buffer.from(json).toString("base64")}\n`;
}

// Writing

const changed = [];
let hasOtherFiles = false;

function write(file, text, mode) {
  if (read(file).replace(/\r/g, "") !== text.replace(/\r/g, "") || !fs.existsSync(file)) {
    changed.push(file);
    if (!fs.existsSync(file)) hasOtherFiles = true;
    if (checkOnly) return;
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
  if (mode && !checkOnly && (fs.statSync(file).mode & 0o111) === 0) fs.chmodSync(file, mode);
}

/** The output of a source that is gone. A copy of it that another tool made has the same first line, and stays. */
function isStale(pkg, file) {
  if (pkg.copies) return true;
  const source = /\.([cm]?jsx?|d\.[cm]?ts)$/.test(file) && HEADER.exec(read(file))?.[1];
  if (!source || relative(pkg.sources, source).startsWith("../")) return false;
  return outputsOf(pkg, source).some((each) => each.path === file);
}

function keepListed(ignoreFile, names) {
  const rules = read(ignoreFile);
  const [, start, newline, old, end] = IGNORED.exec(rules) || [];
  const inside = names.map((name) => relative(dirname(ignoreFile), name)).filter((name) => !name.startsWith("../"));
  const lines = inside.map((name) => `/${name.replace(/[[\]*?\\]/g, "\\$&")}${newline}`).sort();
  if (!start || lines.join("") === old.split(/(?<=\n)/).sort().join("")) return;
  write(ignoreFile, rules.replace(IGNORED, () => start + lines.join("") + end));
}

const placed = new Map();

function keepIgnored(pkg, files) {
  placed.set(pkg, files.map((file) => file.path));
  // Those of linters and formatters, which cover every package.
  for (const file of placed.size === packages.length ? manifest.tsBuild.ignoreFiles || [] : []) {
    keepListed(file, [...placed.values()].flat());
  }
  const [ignoreFile, npmignore] = [".gitignore", ".npmignore"].map((name) => join(pkg.package || ".", name));
  const rules = read(ignoreFile);
  if (!IGNORED.test(rules)) return;
  keepListed(ignoreFile, [...placed.get(pkg), ...(pkg.unpublished ? [npmignore] : [])]);
  // npm obeys .gitignore where there is no .npmignore, and would leave the build out.
  const heading = "# Made from .gitignore by the build. Edit that file, not this one.";
  if (pkg.unpublished && (!fs.existsSync(npmignore) || read(npmignore).startsWith(heading))) {
    write(npmignore, [heading, rules.replace(IGNORED, "").trimEnd(), ...pkg.unpublished, ""].join("\n"));
  }
}

const isOurs = (file) => HEADER.test(read(file)) || /\.(map|json)$/.test(file);

const misplaced = new Set();

/** The built code looks for a style sheet or a data file beside itself, and not beside its source. */
function refuseMisplaced(pkg, planned) {
  for (const file of filesIn(pkg.sources).filter((each) => !/\.[cm]?tsx?$/.test(each) && !outputsOf(pkg, each).length)) {
    const home = rebase(file, pkg.sources, pkg.output);
    const loads = ({ source, text }) => ["'", '"'].some((quote) => text.includes(`${quote}${specifier(source, file)}${quote}`));
    if (pkg.copies || misplaced.has(file) || fs.existsSync(home) || !planned.some(loads)) continue;
    misplaced.add(file);
    (watches ? console.error : fail)(`${file} is not built, and the code that loads it runs from ${dirname(home)}/. Move it to ${home}.`);
  }
}

/** Without a `stage`, only what needs no compiler is written. */
function place(pkg, planned, stage) {
  refuseMisplaced(pkg, planned);
  const tracked = new Set(pkg.committed ? [] : git(["ls-files", "-z"]));
  const isTaken = ({ path: file }) => tracked.has(file) || (fs.existsSync(file) && !isOurs(file));
  for (const { path: file, source } of planned.filter((each) => each.isCode && isTaken(each))) {
    fail(`${source} would be built over ${file}, which the build did not write or git tracks. Remove or rename one.`);
  }
  const files = planned.filter((file) => !isTaken(file));
  for (const file of files) {
    if (file.staged && !(stage && fs.existsSync(path.join(stage, file.staged)))) continue;
    const isProgram = !isDeclaration(file.path) && (file.text.startsWith("#!") || fs.statSync(file.source).mode & 0o100);
    write(file.path, finished(file, stage), isProgram && 0o755);
  }
  const wanted = new Set(planned.map((file) => file.path));
  for (const file of new Set([pkg.output, pkg.declarations?.to || pkg.output].flatMap(filesIn))) {
    if (wanted.has(file) || tracked.has(file) || !isOurs(file) || !isStale(pkg, file)) continue;
    changed.push(file);
    hasOtherFiles = true;
    if (!checkOnly) for (const name of [file, `${file}.map`]) fs.rmSync(name, { force: true });
  }
  keepIgnored(pkg, files);
}

// Not checking the same thing twice

const PASSED = "node_modules/.cache/ts-build";
const INSTALLS = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"].map((name) => `node_modules/${name}`);
const inputs = new Set();

/** Of what tsc read, what leads it to those files, and the output. Nothing, if git cannot list the project. */
function fingerprint(files) {
  const own = git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).filter(Boolean).sort();
  const planned = packages.flatMap(plan).flatMap((file) => [file.source, file.path]);
  const settings = own.filter((file) => /\.(json|ya?ml|lockb?)$/.test(file));
  const hash = createHash("sha256").update(String([process.cwd(), maps, own.filter((file) => /\.[cm]?[jt]sx?$/.test(file))]));
  const tools = [fileURLToPath(import.meta.url), path.join(installed.bin, "../../package.json"), ...INSTALLS];
  for (const file of [...tools, ...settings, ...planned, ...files]) hash.update(`${file}\0${read(file)}\0`);
  return own.length ? hash.digest("hex") : "";
}

function hasPassed() {
  const [known, ...files] = read(PASSED).split("\n");
  return !checkOnly && Boolean(known) && known === fingerprint(files);
}

/** Not if this build may have changed what tsc sees, or a file changed while it ran. */
function notePass(started) {
  const isSettled = [...inputs].every((file) => fs.existsSync(file) && fs.statSync(file).ctimeMs < started);
  if (checkOnly || hasOtherFiles || !isSettled || !fs.existsSync("node_modules")) return;
  try {
    fs.mkdirSync(dirname(PASSED), { recursive: true });
    fs.writeFileSync(PASSED, [fingerprint([...inputs]), ...inputs].join("\n"));
  } catch {
    // A folder that is closed to us only makes the next build slower.
  }
}

// Building

/** Returns what tsc says, if it fails. */
function compile(compiler, config, stage, checks) {
  const mode = checks ? ["--listFiles"] : compiler.canSkipChecks ? ["--noCheck"] : [];
  const args = [...tscArguments(compiler, config, stage, checks), ...mode];
  const tsc = spawnSync(process.execPath, args, { env, encoding: "utf8", maxBuffer: 2 ** 30 });
  const lines = (tsc.stdout || "").split(/\r?\n/);
  for (const line of lines) if (path.isAbsolute(line) && fs.existsSync(line)) inputs.add(line);
  return tsc.status === 0 ? "" : lines.filter((line) => !inputs.has(line)).join("\n") + tsc.stderr || "tsc was stopped.";
}

/** Returns the errors of the check. */
function build(compiler, config, checks) {
  const stage = temporary();
  const said = compile(compiler, config, stage, checks);
  if (checks && checksApart(config)) compile(compiler, config, stage, false);
  for (const pkg of builtBy(config)) {
    const files = plan(pkg);
    const missing = files.find((file) => file.isCode && !fs.existsSync(path.join(stage, file.staged)));
    if (missing) fail(said || `${config} does not include ${missing.source}. Add it there.`);
    // Codes from 1002 to 1199 are errors of syntax, after which the output means nothing.
    if (/ TS1[01]\d\d:/.test(said) && !command) fail(said);
    place(pkg, files, stage);
  }
  return checks ? said : "";
}

function watch(compiler, config) {
  const stage = temporary();
  const args = [...tscArguments(compiler, config, stage), "--watch", "--preserveWatchOutput", "--locale", "en"];
  const tsc = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const group = builtBy(config);
  process.prependListener("exit", () => tsc.kill());
  tsc.stdout.setEncoding("utf8").on("data", (text) => {
    if (/error.* TS\d+/.test(text) && !compiler.isBorrowed && !checksApart(config)) process.stderr.write(text);
    if (text.includes("Watching for file changes")) for (const pkg of group) place(pkg, plan(pkg), stage);
  });
  // tsc does not watch the files that are only copied.
  const hasCopies = (pkg) => pkg.copies || plan(pkg).some((file) => !file.staged && !isDeclaration(file.path));
  for (const pkg of group.filter(hasCopies)) setInterval(() => place(pkg, plan(pkg)), 1000);
}

const configs = [...new Set(packages.map((pkg) => pkg.config || "tsconfig.json"))];
const installed = installedCompiler();
const started = Date.now();
const checks = Boolean(installed) && !quick && !command && !cleans && !hasPassed();
const needsTsc = (file) => file.staged && (installed || file.isCode) && !isCurrent(file);
const isHandWritten = (file) => !file.isCode && fs.existsSync(file.path) && !HEADER.test(read(file.path));
const placeOnly = (config) => builtBy(config).forEach((pkg) => place(pkg, plan(pkg)));
const isOutdated = (pkg) => plan(pkg).some((file) => needsTsc(file) && !isHandWritten(file));
let compiler = installed;
if (cleans) {
  const tracked = new Set(git(["ls-files", "-z"]));
  for (const { path: file } of packages.flatMap(plan)) if (isOurs(file) && !tracked.has(file)) fs.rmSync(file, { force: true });
} else if (checks || packages.some(isOutdated)) {
  compiler = compiler || borrowedCompiler();
  // A package's declarations may rest on those of one before it.
  const needsBuild = (config) => checks || changed.some(isDeclaration) || builtBy(config).some(isOutdated);
  const buildAll = () => configs.map((config) => (needsBuild(config) ? build(compiler, config, checks) : placeOnly(config))).join("");
  let errors = buildAll();
  // TypeScript outside the sources' folder reads the built declarations, which were outdated until now.
  if (errors && !checkOnly && changed.some(isDeclaration)) errors = buildAll();
  if (errors) fail(errors);
  if (checks) notePass(started);
} else {
  for (const pkg of packages) place(pkg, plan(pkg));
}
if (checkOnly && changed.length) fail(`These are not current. Build, and commit them:\n${changed.join("\n")}`);

if (command) {
  for (const config of watches ? configs : []) {
    const start = () => watch((compiler = compiler || borrowedCompiler()), config);
    if (configs.length === 1 || builtBy(config).some((pkg) => path.resolve(pkg.package || ".") === caller)) start();
    else {
      // A workspace would have too many compilers if each of its scripts started one for every member.
      const timer = setInterval(() => {
        if (!builtBy(config).some(isOutdated)) return placeOnly(config);
        clearInterval(timer);
        start();
      }, 1000);
    }
  }
  if (command.length) {
    const code = watches ? [] : packages.flatMap(plan).filter((file) => file.isCode);
    const built = new Map(code.map((file) => [path.resolve(file.source), path.resolve(file.path)]));
    const args = command.slice(1).map((word) => built.get(path.resolve(caller, word)) || word);
    const child = spawn(command[0], args, { cwd: caller, stdio: "inherit", shell: os.platform() === "win32" });
    child.on("error", (error) => fail(`Could not run ${command[0]}: ${error.message}`));
    child.on("exit", (code) => process.exit(code ?? 1));
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  } else {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  }
}
