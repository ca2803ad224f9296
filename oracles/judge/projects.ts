// Which tsconfig judges each file, where the root one only refers to others.

import path from "node:path";
import ts from "typescript";

export interface Files {
  folder: string;
  files: string[];
}

const ROOT = "tsconfig.json";

function read(name: string): ts.ParsedCommandLine | undefined {
  return ts.getParsedCommandLineOfConfigFile(name, {}, { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} });
}

/** By tsconfig, in the order of the references. Of those that cover a file the nearest counts. */
export function projects({ folder, files }: Files): Record<string, string[]> {
  const root = read(path.join(folder, ROOT));
  const references = root && !root.fileNames.length ? (root.projectReferences ?? []) : [];
  const configs = references.map(ts.resolveProjectReferencePath).map((name) => ({
    name,
    covered: new Set(read(name)?.fileNames),
    files: [] as string[],
  }));
  const others: string[] = [];
  for (const file of files) {
    const whole = path.join(folder, file);
    const above = configs
      .filter(({ name }) => whole.startsWith(path.dirname(name) + path.sep))
      .sort((one, other) => path.dirname(other.name).length - path.dirname(one.name).length);
    const chosen = [...above, ...configs].find(({ covered }) => covered.has(whole)) ?? above[0];
    (chosen?.files ?? others).push(file);
  }
  const found = [
    ...configs.map(({ name, files }) => [path.relative(folder, name), files] as const),
    [ROOT, others] as const,
  ];
  return Object.fromEntries(found.filter(([, own]) => own.length));
}
