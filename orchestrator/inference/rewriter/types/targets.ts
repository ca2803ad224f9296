/** The project's modules as they are after the rewrite, for the imports that only types use. */
import path from "node:path";
import { resolveRequired, specifierFor } from "../modules/packages";

/** A module of the project, as it is now. */
export interface Target {
  specifier: string;
  hasDefault: boolean;
  hasClass(name: string): boolean;
}

export type Finder = (specifier: string) => Target | undefined;

/** The module among `texts` that a specifier names, once they are rewritten. */
export function targetOf(
  folder: string,
  texts: Record<string, string>,
  renames: Record<string, string>,
  from: string,
  specifier: string,
): Target | undefined {
  const found = specifier.startsWith(".") ? resolveRequired(path.join(folder, from), specifier) : undefined;
  const file = found && path.relative(folder, found);
  if (!file || !(file in texts)) return undefined;
  const hasClass = (name: string) => new RegExp(`\\bclass ${name}\\b`).test(texts[file]);
  const hasDefault = file in renames || /^export default\b/m.test(texts[file]);
  return { specifier: specifierFor(from, renames[file] ?? file), hasDefault, hasClass };
}
