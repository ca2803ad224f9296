// Applies an ESLint configuration that was written for JavaScript to the TypeScript that replaced it.
const fs = require("node:fs");
const path = require("node:path");

// The TypeScript, and the folders that it moved from and to.
const typescript = [];
const moves = [];
// Vue components. Vue's parser hands their scripts to TypeScript's.
const components = [];
// The folders whose .gitignore lists what the build writes, and what else belongs to the build.
const packages = [];
const built = [];
// TypeScript that this configuration was not written for.
const others = [];
// Core rules that misread TypeScript. Each gives its severity and options to the plugin's rule of the same name.
const twins = [];
// Rules that misread TypeScript and have no twin. The compiler checks most of what they did.
const off = [];

const PLUGIN = "@typescript-eslint";
const COMMONJS = { require: "readonly", module: "readonly", exports: "writable", global: "readonly" };

/** What a pattern that names JavaScript must be to name its TypeScript. */
function moved(pattern, [from, to]) {
  if (Array.isArray(pattern)) {
    const parts = pattern.map((part) => moved(part, [from, to])[0] ?? part);
    return [parts];
  }
  if (typeof pattern === "function") {
    const [before, after] = [from, to].map((folder) => path.join(__dirname, folder, path.sep));
    const original = (file) => before + file.slice(after.length).replace(/ts(x?)$/, "js$1");
    return [(file) => file.startsWith(after) && /\.[cm]?tsx?$/.test(file) && pattern(original(file))];
  }
  const [, not, glob] = /^(!?)(?:\.\/)?(.*)$/.exec(pattern);
  if (!glob.startsWith(from) && !glob.startsWith("**/")) return [];
  const rest = (glob.startsWith(from) ? glob.slice(from.length) : glob).replace(/\.[^./]*$/, (ending) =>
    ending === ".js" ? ".{ts,tsx}" : ending.replace(/js(?!on)/g, "ts"),
  );
  return [not + to + rest];
}

function followed(entry) {
  const both = (patterns) => patterns.flatMap((each) => [each, ...moves.flatMap((move) => moved(each, move))]);
  const { files, ignores } = entry;
  return { ...entry, ...(files && { files: both(files) }), ...(ignores && { ignores: both(ignores) }) };
}

/** What an entry needs after it, for the TypeScript among its files. */
function translated({ files, ignores, rules = {}, languageOptions }, swapped, typed) {
  const names = swapped.filter((name) => name in rules);
  const isCommonJS = languageOptions?.sourceType === "commonjs";
  if (!names.length && !isCommonJS) return [];
  const pairs = names.flatMap((name) => [
    [name, "off"],
    [`${PLUGIN}/${name}`, rules[name]],
  ]);
  return {
    files: files ? typed.flatMap((glob) => files.map((each) => [glob, each].flat())) : typed,
    ...(ignores && { ignores }),
    ...(isCommonJS && { languageOptions: { globals: COMMONJS } }),
    rules: Object.fromEntries(pairs),
  };
}

function output(folder) {
  const file = path.join(__dirname, folder, ".gitignore");
  const rules = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  const list = /^# Written by the build.*([^]*?)^# End of/m.exec(rules)?.[1] ?? "";
  return (list.match(/^\/.*/gm) ?? []).map((line) => path.posix.join(folder, line));
}

function installed(name) {
  try {
    return require(name);
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND") throw error;
  }
}

module.exports = function withTypeScript(config) {
  if (typeof config === "function") return (...args) => withTypeScript(config(...args));
  if (typeof config.then === "function") return config.then(withTypeScript);
  const entries = [config].flat(Infinity).map(followed);
  const ignored = { ignores: [path.basename(__filename), ...packages.flatMap(output), ...built, ...others] };
  if (!typescript.length) return [...entries, ignored];

  // ESLint refuses a second copy of a plugin, so one that the configuration brings comes first.
  const plugin =
    entries.map((entry) => entry.plugins?.[PLUGIN]).find(Boolean) ??
    installed(`${PLUGIN}/eslint-plugin`) ??
    installed("typescript-eslint")?.plugin;
  const parser =
    entries.map((entry) => entry.languageOptions?.parser).find((it) => it?.meta?.name === "typescript-eslint/parser") ??
    installed("typescript-eslint")?.parser ??
    require(`${PLUGIN}/parser`);
  const isSet = (rule) => entries.some((entry) => entry.rules?.[rule] !== undefined);
  const swapped = twins.filter((name) => plugin?.rules[name] && !isSet(`${PLUGIN}/${name}`));
  const vue = entries.some((entry) => entry.plugins?.vue) ? components : [];
  return [
    ...entries.flatMap((entry) => [entry, translated(entry, swapped, [...typescript, ...vue])].flat()),
    ...vue.map((glob) => ({
      files: [glob],
      ...(plugin && { plugins: { [PLUGIN]: plugin } }),
      languageOptions: { parserOptions: { parser } },
      rules: Object.fromEntries([...off, "no-undef"].filter(isSet).map((rule) => [rule, "off"])),
    })),
    { files: typescript.map((glob) => [glob, "**/*.cts"]), languageOptions: { globals: COMMONJS } },
    {
      files: typescript,
      ...(plugin && { plugins: { [PLUGIN]: plugin } }),
      languageOptions: { parser, sourceType: "module" },
      rules: Object.fromEntries(off.filter(isSet).map((rule) => [rule, "off"])),
    },
    ignored,
  ];
};
