/** What the adapters of the project's tools have in common. */
import { createRequire } from "node:module";
import path from "node:path";

/** `Tool` of tools.py. */
export interface Tool {
  name: "eslint" | "standard" | "semistandard" | "xo" | "oxlint" | "biome" | "prettier";
  folder: string;
  home: string;
  version: number[];
  config: string | null;
  flat: boolean;
  flags: Record<string, string[]>;
  strict: boolean;
}

/** By path from the project's folder. */
export type Texts = Map<string, string>;

export interface Fix {
  range: [number, number];
  text: string;
}

export interface Problem {
  rule: string;
  message: string;
  line: number;
  column: number;
  /** Whether it makes the project's script fail. */
  fails: boolean;
  /** Only one that changes the layout. */
  fix?: Fix;
}

export interface Linter {
  lint(texts: Texts): Promise<Map<string, Problem[]>>;
  /** For each rule that is off in this file, the twin that is on in its place. */
  twins?(file: string): Promise<Map<string, string>>;
}

/** The texts to try, the best first. None if the formatter leaves this file alone. */
export type Formatter = (file: string, text: string) => Promise<string[]>;

/** Loads what the tool itself would. */
export function requireOf(root: string, tool: Tool): NodeJS.Require {
  return createRequire(path.join(root, tool.home, "package.json"));
}
