// Vue's parser and the core of vue-tsc, as far as the judge uses them. They are installed only for projects with components.

import { createRequire } from "node:module";
import path from "node:path";
import ts from "typescript";

export interface Located {
  loc: { start: { offset: number; line: number }; end: { offset: number }; source: string };
}

export interface Expression extends Located {
  content: string;
  isStatic: boolean;
}

export interface Attribute extends Located {
  name: string;
  value?: { content: string };
  /** A directive's name with its argument and modifiers. */
  rawName?: string;
  exp?: Expression;
  forParseResult?: { source: Expression; value?: Expression; key?: Expression; index?: Expression };
}

export interface Markup extends Located {
  type: number;
  tag?: string;
  props?: Attribute[];
  children?: Markup[];
  content?: string | Expression;
  innerLoc?: Located["loc"];
}

export interface Mapping {
  sourceOffsets: number[];
  generatedOffsets: number[];
  lengths: number[];
  data: { verification?: unknown };
}

export interface SourceMap {
  toSourceRange(start: number, end: number, any: boolean, fits: (data: Mapping["data"]) => boolean): Iterable<number[]>;
}

export interface Plugin {
  createVirtualCode(name: string, language: "vue", text: ts.IScriptSnapshot, context: object): object;
  typescript: { getServiceScript(root: object): { code: { snapshot: ts.IScriptSnapshot; mappings: Mapping[] } } };
}

interface Core {
  createParsedCommandLineByJson(
    compiler: typeof ts,
    host: ts.System,
    folder: string,
    json: object,
  ): { vueOptions: object };
  createVueLanguagePlugin(compiler: typeof ts, options: object, vueOptions: object): Plugin;
  shouldReportDiagnostics(data: Mapping["data"], source: string, code: string): boolean;
  SourceMap: new (mappings: Mapping[]) => SourceMap;
}

interface Parser {
  parse(text: string, options: { parseMode: "sfc"; onError(error: Error & Partial<Located>): void }): Markup;
}

let tools: { core: Core; parser: Parser } | undefined;

export function loadVue(folder: string): void {
  const load = createRequire(path.join(folder, "package.json"));
  const own = createRequire(load.resolve("@vue/language-core"));
  tools ??= { core: load("@vue/language-core") as Core, parser: own("@vue/compiler-dom") as Parser };
}

export function vue(): { core: Core; parser: Parser } {
  if (!tools) throw new Error("Vue's tools were not loaded");
  return tools;
}

export function hasVue(): boolean {
  return tools !== undefined;
}

export interface Parsed {
  blocks: Markup[];
  /** Vue passes over an empty one. */
  scripts: (Markup & { innerLoc: Located["loc"] })[];
  errors: { line: number; reason: string }[];
}

export function parseComponent(text: string): Parsed {
  const errors: Parsed["errors"] = [];
  const onError = ({ loc, message }: Error & Partial<Located>) =>
    void errors.push({ line: loc?.start.line ?? 1, reason: message });
  const blocks = vue().parser.parse(text, { parseMode: "sfc", onError }).children ?? [];
  const scripts = blocks.filter(({ tag, innerLoc }) => tag === "script" && innerLoc?.source.trim());
  return { blocks, scripts: scripts as Parsed["scripts"], errors };
}

export function attributeOf(block: Markup, name: string): string | undefined {
  const found = block.props?.find((it) => it.name === name);
  return found && (found.value?.content ?? "");
}
