/** The project's ESLint, or the one inside standard, set up as its script sets it up. */
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { requireOf, type Fix, type Linter, type Problem, type Tool } from "./tool";

export interface Message {
  ruleId: string | null;
  message: string;
  severity: number;
  line?: number;
  column?: number;
  fix?: Fix;
}

interface Config {
  parser?: string | null;
  languageOptions?: { parser?: { meta?: { name?: string } } };
  rules?: Record<string, unknown[]>;
}

interface Engine {
  lintText(text: string, options: { filePath: string }): Promise<{ messages: Message[] }[]>;
  calculateConfigForFile(file: string): Promise<Config | undefined>;
  isPathIgnored(file: string): Promise<boolean>;
}

interface OldEngine {
  executeOnText(text: string, file: string): { results: { messages: Message[] }[] };
  getConfigForFile(file: string): Config;
  isPathIgnored(file: string): boolean;
}

type Rules = Map<string, { meta?: { type?: string } }>;

interface Library {
  ESLint?: new (options: object) => Engine;
  CLIEngine: new (options: object) => OldEngine;
  Linter: new () => { getRules(): Rules };
}

const PLUGIN = "@typescript-eslint/";
export const UNUSED_DIRECTIVE = "unused directive";
/** Their fixes change only the layout, though their type says otherwise or is not known here. */
const LAYOUT =
  /^(@stylistic\/|prettier\/)|(^|\/)(no-extra-semi|quote-props|spaced-comment|indent|semi|quotes|newline-after-import)$/;

function open(root: string, tool: Tool): Engine {
  const cwd = path.join(root, tool.folder);
  const load = requireOf(root, tool);
  const name = tool.name === "eslint" ? "./" : "eslint";
  const library = load(name) as Library;
  const last = (flag: string): string | undefined => tool.flags[flag]?.at(-1);
  const file = tool.config ? path.join(root, tool.config) : undefined;
  if (tool.flat) {
    const Flat = tool.version[0] < 9 && (load("./lib/unsupported-api.js") as { FlatESLint?: Library["ESLint"] });
    const Class = (Flat ? Flat.FlatESLint : library.ESLint) as NonNullable<Library["ESLint"]>;
    return new Class({ cwd, ...((last("--config") ?? last("-c")) ? { overrideConfigFile: file } : {}) });
  }
  const plugins = last("--resolve-plugins-relative-to");
  const { configFile, ...options } =
    tool.name === "eslint"
      ? {
          configFile: file,
          useEslintrc: !tool.flags["--no-eslintrc"],
          ignorePath: last("--ignore-path"),
          rulePaths: tool.flags["--rulesdir"],
          resolvePluginsRelativeTo: plugins && path.resolve(cwd, plugins),
        }
      : standardOptions(root, tool);
  if (library.ESLint) {
    const Legacy = (tool.name === "eslint" && tool.version[0] >= 9
      ? (load("./lib/unsupported-api.js") as { LegacyESLint: Library["ESLint"] }).LegacyESLint
      : library.ESLint) as NonNullable<Library["ESLint"]>;
    const unused = tool.flags["--report-unused-disable-directives"] ? "error" : null;
    return new Legacy({ ...options, cwd, overrideConfigFile: configFile, reportUnusedDisableDirectives: unused });
  }
  const old = new library.CLIEngine({ ...options, cwd, configFile });
  return {
    lintText: async (text, { filePath }) => old.executeOnText(text, filePath).results,
    calculateConfigForFile: async (each) => old.getConfigForFile(each),
    isPathIgnored: async (each) => old.isPathIgnored(each),
  };
}

/** standard takes its rules from its own folder, and a few settings from `package.json`. */
function standardOptions(root: string, tool: Tool): { configFile: string } & Record<string, unknown> {
  const manifest = fs.readFileSync(path.join(root, tool.folder, "package.json"), "utf8").replace(/^\uFEFF/, "");
  const own = (JSON.parse(manifest) as Record<string, Record<string, unknown> | undefined>)[tool.name] ?? {};
  const listed = (key: string): string[] =>
    [own[`${key}s`] ?? own[key] ?? [], tool.flags[`--${key}`] ?? []]
      .flat()
      .flatMap((each) => (typeof each === "string" ? [each] : Object.keys(each)));
  const enabled = (key: string): object => Object.fromEntries(listed(key).map((each) => [each, true]));
  const home = path.join(root, tool.home);
  const parser = listed("parser").at(-1);
  return {
    configFile: path.join(home, "eslintrc.json"),
    useEslintrc: false,
    resolvePluginsRelativeTo: home,
    baseConfig: { env: enabled("env"), globals: enabled("global"), ...(parser ? { parser } : {}) },
  };
}

function coreRules(root: string, tool: Tool): Rules {
  const load = requireOf(root, tool);
  const home = tool.name === "eslint" ? path.join(root, tool.home) : path.dirname(load.resolve("eslint/package.json"));
  return load(path.join(home, "lib/rules")) as Rules;
}

export function problemOf(message: Message, tool: Tool, core?: Rules): Problem {
  const isDirective = !message.ruleId && message.message.startsWith("Unused eslint-");
  const rule = message.ruleId ?? (isDirective ? UNUSED_DIRECTIVE : "");
  const isLayout = isDirective || LAYOUT.test(rule) || core?.get(rule.replace(PLUGIN, ""))?.meta?.type === "layout";
  return {
    rule,
    message: message.message,
    line: message.line ?? 1,
    column: message.column ?? 1,
    fails: message.severity > 1 || tool.strict,
    fix: isLayout ? message.fix : undefined,
  };
}

const isOn = (entry?: unknown[]): boolean => entry !== undefined && entry[0] !== 0 && entry[0] !== "off";

export function eslint(root: string, tool: Tool): Linter {
  const engine = open(root, tool);
  const core = coreRules(root, tool);
  return {
    async lint(texts) {
      const found = new Map<string, Problem[]>();
      for (const [file, text] of texts) {
        const filePath = path.join(root, file);
        const [result] = (await engine.isPathIgnored(filePath)) ? [] : await engine.lintText(text, { filePath });
        // ESLint does not count a byte order mark.
        const shift = Number(text.startsWith("\uFEFF"));
        const shifted = (result?.messages ?? []).map(({ fix, ...message }) => ({
          ...message,
          fix: fix && { text: fix.text, range: [fix.range[0] + shift, fix.range[1] + shift] as Fix["range"] },
        }));
        found.set(
          file,
          shifted.map((message) => problemOf(message, tool, core)),
        );
      }
      return found;
    },
    async twins(file) {
      const rules = (await engine.calculateConfigForFile(path.join(root, file)))?.rules ?? {};
      const names = [...core.keys()].filter((name) => !isOn(rules[name]) && isOn(rules[PLUGIN + name]));
      return new Map(names.map((name) => [name, PLUGIN + name]));
    },
  };
}

interface Inspection {
  /** By path: a place in `configs`, or null if the file is ignored. */
  places: Record<string, number | null>;
  configs: object[];
  /** The rules of the TypeScript plugin, if the project has it. */
  rules: string[];
}

/** The configuration that each of these paths gets, whether or not there is such a file. */
export async function inspect({ root, tool, files }: { root: string; tool: Tool; files: string[] }): Promise<Inspection> {
  const cwd = path.join(root, tool.folder);
  process.chdir(cwd);
  const engine = open(root, tool);
  const known = new Map<string, number>();
  const places: Inspection["places"] = {};
  for (const file of files) {
    const whole = path.join(root, file);
    const config = (await engine.isPathIgnored(whole)) ? undefined : await engine.calculateConfigForFile(whole);
    const parser = config?.languageOptions?.parser?.meta?.name ?? config?.parser ?? "";
    const found = { parser: /typescript-eslint.parser/.test(parser), width: widthOf(config) };
    const text = JSON.stringify({ ...(tool.flat ? {} : config), ...found });
    if (!known.has(text)) known.set(text, known.size);
    places[file] = config ? (known.get(text) as number) : null;
  }
  const configs = [...known.keys()].map((text) => JSON.parse(text) as object);
  return { places, configs, rules: tool.flat ? [] : pluginRules(cwd) };
}

/** What `max-len` allows, in any of its spellings. */
function widthOf(config: Config | undefined): number | undefined {
  const entry = Object.entries(config?.rules ?? {}).find(([name, it]) => /(^|\/)max-len$/.test(name) && isOn(it))?.[1];
  return entry && (typeof entry[1] === "number" ? entry[1] : ((entry[1] as { code?: number } | undefined)?.code ?? 80));
}

function pluginRules(folder: string): string[] {
  try {
    const plugin = createRequire(path.join(folder, "package.json"))(`${PLUGIN}eslint-plugin`) as { rules: object };
    return Object.keys(plugin.rules);
  } catch (error) {
    if ((error as { code?: string }).code === "MODULE_NOT_FOUND") return [];
    throw error;
  }
}
