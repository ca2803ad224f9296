/** The tools that are run as programs, and Prettier. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { problemOf, type Message } from "./eslint";
import { requireOf, type Formatter, type Linter, type Problem, type Tool } from "./tool";

const FILES_AT_ONCE = 500;

function run(root: string, tool: Tool, args: string[], input = ""): { stdout: string; stderr: string; ok: boolean } {
  const { bin } = requireOf(root, tool)("./package.json") as { bin: string | Record<string, string> };
  const program = path.join(root, tool.home, typeof bin === "string" ? bin : bin[tool.name]);
  const cwd = path.join(root, tool.folder);
  // Under GitHub Actions, xo takes another reporter than the one that it is told.
  const env = { ...process.env, GITHUB_ACTIONS: undefined };
  const options = { cwd, env, input, encoding: "utf8", maxBuffer: 2 ** 29, timeout: 1_800_000 } as const;
  const { stdout, stderr, status, error } = spawnSync(process.execPath, [program, ...args], options);
  if (error) throw error;
  return { stdout, stderr, ok: status === 0 };
}

/** `report` lints files that are on disk, and names them from the tool's folder. */
function onDisk(root: string, tool: Tool, report: (files: string[]) => [string, Problem][]): Linter {
  const cwd = path.join(root, tool.folder);
  return {
    async lint(texts) {
      const found = new Map([...texts.keys()].map((file): [string, Problem[]] => [file, []]));
      const files = [...texts.keys()].map((file) => `./${path.relative(cwd, path.join(root, file))}`);
      for (let at = 0; at < files.length; at += FILES_AT_ONCE)
        for (const [file, problem] of report(files.slice(at, at + FILES_AT_ONCE)))
          found.get(path.relative(root, path.resolve(cwd, file)))?.push(problem);
      return found;
    },
  };
}

export function xo(root: string, tool: Tool): Linter {
  return onDisk(root, tool, (files) => {
    const { stdout, stderr } = run(root, tool, ["--reporter=json", ...files]);
    if (!stdout.includes("[")) throw new Error(stderr);
    const results = JSON.parse(stdout.slice(stdout.indexOf("["))) as { filePath: string; messages: Message[] }[];
    return results.flatMap(({ filePath, messages }) =>
      messages.map((message): [string, Problem] => [filePath, problemOf(message, tool)]),
    );
  });
}

/** Biome and oxlint change their JSON between versions, and keep the form of GitHub's annotations. */
export function annotating(root: string, tool: Tool): Linter {
  const passed = ["--config", "-c", "--deny", "-D", "--warn", "-W", "--allow", "-A"];
  const command =
    tool.name === "biome"
      ? ["lint", "--reporter=github", "--max-diagnostics=none"]
      : ["--format=github", ...passed.flatMap((flag) => (tool.flags[flag] ?? []).flatMap((value) => [flag, value]))];
  return onDisk(root, tool, (files) =>
    [...run(root, tool, [...command, ...files]).stdout.matchAll(/^::(error|warning) (.*?)::(.*)$/gm)].map(
      ([, severity, fields, message]) => {
        const field = (name: string): string => new RegExp(`(?:^|,)${name}=([^,]*)`).exec(fields)?.[1] ?? "";
        // oxlint names a rule `plugin(rule)`, and takes the bare name in a comment.
        const rule = /\((.*)\)/.exec(field("title"))?.[1] ?? (field("title").startsWith("lint/") ? field("title") : "");
        const fails = severity === "error" || tool.strict;
        const file = field("file").replace(/%[0-9A-F]{2}/g, decodeURIComponent);
        return [file, { rule, message, line: Number(field("line")), column: Number(field("col")), fails }];
      },
    ),
  );
}

export function biome(root: string, tool: Tool): Formatter {
  return async (file, text) => {
    const named = `--stdin-file-path=${path.relative(path.join(root, tool.folder), path.join(root, file))}`;
    // `check` also sorts imports, which may or may not change the program.
    const commands = [["check", "--write", "--linter-enabled=false"], ["format"]];
    const results = commands.map((command) => run(root, tool, [...command, named], text));
    return results.filter(({ ok, stdout }) => ok && stdout).map(({ stdout }) => stdout);
  };
}

type Options = Record<string, unknown>;

interface Prettier {
  getFileInfo(file: string, options: object): Promise<{ ignored: boolean; inferredParser: string | null }>;
  resolveConfig(file: string, options: object): Promise<object | null>;
  format(text: string, options: object): string | Promise<string>;
}

const PRETTIER_FLAG =
  /^--(no-)?(semi|single-quote|jsx-single-quote|use-tabs|bracket-spacing|bracket-same-line|tab-width|print-width|trailing-comma|arrow-parens|quote-props|end-of-line)$/;

/** The library, and its options for a file. There are none for a file that it leaves alone. */
function openPrettier(root: string, tool: Tool): [Prettier, (file: string) => Promise<Options | undefined>] {
  const library = requireOf(root, tool)("./") as Prettier;
  const cwd = path.join(root, tool.folder);
  const ignorePath = path.resolve(cwd, tool.flags["--ignore-path"]?.at(-1) ?? ".prettierignore");
  const config = tool.config && fs.existsSync(path.join(root, tool.config)) ? path.join(root, tool.config) : undefined;
  const flags: Options = {};
  for (const [flag, values] of Object.entries(tool.flags)) {
    const [, no, name] = PRETTIER_FLAG.exec(flag) ?? [];
    const value = values.at(-1);
    if (name)
      flags[name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())] =
        value === undefined ? !no : /^(\d+|true|false)$/.test(value) ? JSON.parse(value) : value;
  }
  const optionsFor = async (file: string): Promise<Options | undefined> => {
    const filepath = path.join(root, file);
    const { ignored, inferredParser } = await library.getFileInfo(filepath, { ignorePath });
    if (ignored || !inferredParser) return undefined;
    return { ...(await library.resolveConfig(filepath, { editorconfig: true, config })), ...flags, filepath };
  };
  return [library, optionsFor];
}

/** The widths to which Prettier formats these files. */
export async function widths({ root, tool, files }: { root: string; tool: Tool; files: string[] }): Promise<unknown[]> {
  const found = await Promise.all(files.map(openPrettier(root, tool)[1]));
  return found.flatMap((options) => (options ? [options.printWidth ?? 80] : []));
}

export function prettier(root: string, tool: Tool): Formatter {
  const [library, optionsFor] = openPrettier(root, tool);
  return async (file, text) => {
    const options = await optionsFor(file);
    if (!options) return [];
    try {
      // A chain of calls can need a second pass to settle.
      const once = await library.format(text, options);
      return [once === text ? once : await library.format(once, options)];
    } catch (error) {
      if (error instanceof SyntaxError) return [];
      throw error;
    }
  };
}
