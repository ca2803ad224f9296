// A Vue component is in the program as `X.vue.ts`: the TypeScript that vue-tsc makes of its scripts and its template.

import ts from "typescript";
import { attributeOf, hasVue, parseComponent, vue, type Mapping, type Parsed, type SourceMap } from "./vue";

export const EXTENSIONS = [{ extension: "vue", isMixedContent: true, scriptKind: ts.ScriptKind.Deferred }];

const components = new WeakMap<ts.Node, Component>();

export function isComponent(name: string): boolean {
  return name.endsWith(".vue");
}

/** The name under which the compiler knows a file, and finds it for an import. */
export function compiledName(name: string): string {
  return isComponent(name) ? `${name}.ts` : name;
}

export function nameOnDisk(file: ts.SourceFile): string {
  return components.has(file) ? file.fileName.replace(/\.ts$/, "") : file.fileName;
}

export function componentOf(file: ts.Node): Component | undefined {
  return components.get(file);
}

/** The text of the component that a compiled name stands for. One that is JavaScript is known only by its stand-in. */
export function readComponent(name: string): string | undefined {
  const text = hasVue() && name.endsWith(".vue.ts") ? ts.sys.readFile(name.replace(/\.ts$/, "")) : undefined;
  if (text === undefined) return undefined;
  return parseComponent(text).scripts.every((it) => /^tsx?$/.test(attributeOf(it, "lang") ?? "")) ? text : undefined;
}

/** With vue-tsc's default settings, whatever the project's are. */
export function compileComponent(
  name: string,
  text: string,
  how: ts.ScriptTarget | ts.CreateSourceFileOptions,
  options: ts.CompilerOptions,
): ts.SourceFile {
  const { core } = vue();
  const { vueOptions } = core.createParsedCommandLineByJson(ts, ts.sys, name.replace(/\/[^/]*$/, ""), {});
  const plugin = core.createVueLanguagePlugin(ts, options, vueOptions);
  const root = plugin.createVirtualCode(name.replace(/\.ts$/, ""), "vue", ts.ScriptSnapshot.fromString(text), {});
  const { snapshot, mappings } = plugin.typescript.getServiceScript(root).code;
  const parsed = parseComponent(text);
  const kind = parsed.scripts.some((it) => attributeOf(it, "lang") === "tsx") ? ts.ScriptKind.TSX : ts.ScriptKind.TS;
  const file = ts.createSourceFile(name, snapshot.getText(0, snapshot.getLength()), how, true, kind);
  components.set(file, new Component(text, parsed, file, mappings));
  return file;
}

export class Component {
  private readonly map: SourceMap;
  /** For each character of the generated text: its offset in the component, or -1. */
  private readonly origins: Int32Array;
  private written?: Set<ts.Node>;

  constructor(
    readonly text: string,
    readonly parsed: Parsed,
    private readonly file: ts.SourceFile,
    mappings: Mapping[],
  ) {
    this.map = new (vue().core.SourceMap)(mappings);
    this.origins = new Int32Array(file.text.length + 1).fill(-1);
    for (const { sourceOffsets, generatedOffsets, lengths, data } of mappings) {
      for (const [at, length] of data.verification ? lengths.entries() : []) {
        const [from, to] = [sourceOffsets[at], generatedOffsets[at]];
        // Some generated code is mapped only so that its errors have a place.
        if (!text.startsWith(file.text.slice(to, to + length), from)) continue;
        for (let step = 0; step < length; step++) this.origins[to + step] = from + step;
      }
    }
  }

  /** The component's line for a position in the generated text, or for the next one that the component spells. */
  lineAt(position: number): number {
    const offset = this.origins.subarray(position).find((it) => it >= 0) ?? 0;
    return this.text.slice(0, offset).split("\n").length;
  }

  /** Whether vue-tsc would show this error. */
  shows({ start = 0, length = 0, source, code }: ts.Diagnostic): boolean {
    const fits = (data: Mapping["data"]) => vue().core.shouldReportDiagnostics(data, String(source), String(code));
    return [...this.map.toSourceRange(start, start + length, true, fits)].length > 0;
  }

  /** The comments that turn off checks of the template. */
  suppressions(): { line: number; reason: string }[] {
    return [...this.text.matchAll(/<!--\s*(@vue-(?:ignore|skip|expect-error)|@skipTemplateCodegen)/g)].map((match) => ({
      line: this.text.slice(0, match.index).split("\n").length,
      reason: `\`${match[1]}\` suppresses errors`,
    }));
  }

  spellsAt(position: number): boolean {
    return this.origins[position] >= 0;
  }

  /** Whether a node is the author's: any in a script, and the types and casts of the template. */
  spells(node: ts.Node): boolean {
    return (this.written ??= this.findWritten()).has(node);
  }

  private findWritten(): Set<ts.Node> {
    const found = new Map<string, ts.Node>();
    const inScript = (offset: number) =>
      this.parsed.scripts.some(({ innerLoc: { start, end } }) => start.offset <= offset && offset < end.offset);
    const visit = (node: ts.Node, isClaim: boolean): void => {
      const [start, end] = [this.origins[node.getStart(this.file)], this.origins[node.end - 1]];
      const claims = end >= 0 && (isClaim || ts.isAssertionExpression(node) || ts.isNonNullExpression(node));
      const isCopy = inScript(start) && inScript(end);
      const isWritten = inScript(end) ? isCopy : claims || (start >= 0 && end >= 0 && ts.isTypeNode(node));
      // The declaration of the props is repeated.
      const key = `${start} ${end} ${node.kind}`;
      if (isWritten && !found.has(key)) found.set(key, node);
      node.forEachChild((child) => visit(child, claims && ts.isTypeNode(child)));
    };
    this.file.forEachChild((child) => visit(child, false));
    return new Set(found.values());
  }
}
