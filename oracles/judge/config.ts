// Reads the tsconfig of a request, reports where it is weak, and pins the options that we judge with.

import path from "node:path";
import ts from "typescript";
import { compiledName, EXTENSIONS, isComponent, nameOnDisk, readComponent } from "./components";
import type { Finding, Request } from "./protocol";
import { keyOf, lineAt, walk } from "./syntax";

const STRICT = [
  "noImplicitAny",
  "noImplicitThis",
  "strictNullChecks",
  "strictFunctionTypes",
  "strictBindCallApply",
  "strictPropertyInitialization",
  "strictBuiltinIteratorReturn",
  "useUnknownInCatchVariables",
  "alwaysStrict",
];
const LOOSE = [
  "noCheck",
  "noResolve",
  "noStrictGenericChecks",
  "suppressExcessPropertyErrors",
  "suppressImplicitAnyIndexErrors",
];
/** Not part of `strict`, but a project that had them must keep them. */
const STRICTER = [
  "exactOptionalPropertyTypes",
  "noImplicitOverride",
  "noPropertyAccessFromIndexSignature",
  "noUncheckedIndexedAccess",
];
/** The same, unless the code fails them: only a run-time edit could mend that. Each has the code of its error. */
const OF_FORM = { noFallthroughCasesInSwitch: 7029, noImplicitReturns: 7030 };
const ROOT = "tsconfig.json";
const NO_INPUTS = new Set([18002, 18003]);

export interface Config {
  options: ts.CompilerOptions;
  fileNames: string[];
  findings: Finding[];
}

export function describe(diagnostic: ts.Diagnostic, { folder, config }: Request): Finding {
  const { file, start, code, messageText } = diagnostic;
  return {
    file: file ? path.relative(folder, nameOnDisk(file)) : config,
    line: file ? lineAt(file, start ?? 0) : 1,
    reason: `TS${code}: ${ts.flattenDiagnosticMessageText(messageText, " ").replace(/\s+/g, " ")}`.replaceAll(
      `${folder}/`,
      "",
    ),
  };
}

function parse(name: string, text: string, host: ts.ParseConfigHost): [ts.ParsedCommandLine, ts.TsConfigSourceFile] {
  const source: ts.TsConfigSourceFile = ts.readJsonConfigFile(name, () => text);
  return [
    ts.parseJsonSourceFileConfigFileContent(source, host, path.dirname(name), undefined, name, undefined, EXTENSIONS),
    source,
  ];
}

/** A member that had no settings of its own was held to the root's. */
function baseOptions({ folder, config, configs }: Request): ts.CompilerOptions {
  const own = config in configs ? config : ROOT;
  const text = configs[own];
  if (text === undefined) return {};
  const readFile = (name: string) => configs[path.relative(folder, name)] ?? ts.sys.readFile(name);
  const fileExists = (name: string) => readFile(name) !== undefined;
  const host = { useCaseSensitiveFileNames: true, readDirectory: () => [], readFile, fileExists };
  return parse(path.join(folder, own), text, host)[0].options;
}

export interface BaseBuild {
  /** Whether the base's own `tsc` wrote the JavaScript that ran. */
  compilesJavaScript: boolean;
  /** Whether it made that strict. */
  isStrict: boolean;
}

export function baseBuild(request: Request): BaseBuild {
  const { allowJs, checkJs, outDir, noEmit, emitDeclarationOnly, strict, alwaysStrict } = baseOptions(request);
  const compilesJavaScript = !!(allowJs ?? checkJs) && !!outDir && !noEmit && !emitDeclarationOnly;
  return { compilesJavaScript, isStrict: compilesJavaScript && !!(alwaysStrict ?? strict) };
}

/** Where the first of these keys is written, in the configuration or one that it extends. */
function locate(folder: string, root: ts.TsConfigSourceFile, keys: string[]): Omit<Finding, "reason"> {
  const extended = (root.extendedSourceFiles ?? []).map((name) => ts.readJsonConfigFile(name, ts.sys.readFile));
  for (const key of keys) {
    for (const source of [root, ...extended]) {
      let found: ts.Node | undefined;
      walk(source, (node) => {
        if (ts.isPropertyAssignment(node) && keyOf(node.name) === key) found = node;
      });
      if (found) return { file: path.relative(folder, source.fileName), line: lineAt(source, found.getStart(source)) };
    }
  }
  return { file: path.relative(folder, root.fileName), line: 1 };
}

function weaknesses(request: Request, parsed: ts.ParsedCommandLine, source: ts.TsConfigSourceFile): Finding[] {
  const { folder } = request;
  const { options } = parsed;
  const findings: Finding[] = [];
  const report = (keys: string[], reason: string) => findings.push({ ...locate(folder, source, keys), reason });
  if (options.strict !== true && !STRICT.every((flag) => options[flag] === true)) {
    report(["strict", "compilerOptions"], "`strict` is not set to true");
  }
  for (const flag of STRICT) if (options[flag] === false) report([flag], `\`${flag}: false\` weakens \`strict\``);
  for (const flag of LOOSE) if (options[flag] === true) report([flag], `\`${flag}\` turns checks off`);
  const before = baseOptions(request);
  for (const flag of STRICTER) {
    if (before[flag] === true && !options[flag]) report([flag, "compilerOptions"], `\`${flag}\` was on at the base`);
  }
  for (const [flag, code] of request.whole ? Object.entries(OF_FORM) : []) {
    if (before[flag] !== true || options[flag]) continue;
    const errors = ts.createProgram(parsed.fileNames, { ...options, [flag]: true }).getSemanticDiagnostics();
    if (!errors.some((error) => error.code === code))
      report([flag, "compilerOptions"], `\`${flag}\` was on at the base, and the code passes it`);
  }
  const covered = new Set(parsed.fileNames);
  for (const { target, inScope } of request.files) {
    if (inScope && !covered.has(path.join(folder, target))) {
      report(["exclude", "include", "files"], `${request.config} does not cover ${target}`);
    }
  }
  return findings;
}

/** Options that TypeScript 6 deprecates are no fault where the project's own compiler is older. */
function withOwnCompiler(folder: string, options: ts.CompilerOptions): ts.CompilerOptions {
  const own = ts.sys.readFile(path.join(folder, "node_modules/typescript/package.json")) ?? "";
  return /"version":\s*"5\./.test(own) ? Object.assign(options, { ignoreDeprecations: "6.0" }) : options;
}

function pin(options: ts.CompilerOptions): ts.CompilerOptions {
  for (const flag of STRICT) options[flag] = true;
  for (const flag of LOOSE) delete options[flag];
  // The project's own files see what this would hide from its declarations.
  delete options.stripInternal;
  // Libraries are not checked all the same: we ask for the diagnostics of the judged files only.
  return Object.assign(options, { strict: true, skipLibCheck: false, noEmit: true });
}

export function readConfig(request: Request): Config {
  const { folder, config } = request;
  const text = ts.sys.readFile(path.join(folder, config));
  if (text === undefined) {
    const options = pin({ module: ts.ModuleKind.NodeNext, types: ["*"], jsx: ts.JsxEmit.Preserve });
    return { options, fileNames: [], findings: [{ file: config, line: 1, reason: `the project has no ${config}` }] };
  }
  const [parsed, source] = parse(path.join(folder, config), text, ts.sys);
  const errors = ts.getConfigFileParsingDiagnostics(parsed).filter((error) => !NO_INPUTS.has(error.code));
  const findings = [...errors.map((error) => describe(error, request)), ...weaknesses(request, parsed, source)];
  const fileNames = parsed.fileNames.filter((name) => !isComponent(name) || readComponent(compiledName(name)));
  return { options: pin(withOwnCompiler(folder, parsed.options)), fileNames, findings };
}
