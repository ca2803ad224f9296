// What Python asks and what it is told. Paths are relative to the project's folder.

export interface Finding {
  file: string;
  line: number;
  reason: string;
}

export interface Report {
  findings: Finding[];
  notes: Finding[];
}

export type Format = "commonjs" | "module";

/** A TypeScript file to judge. */
export interface Judged {
  target: string;
  inScope: boolean;
  /** What it was at the base, unless it is new. */
  original: { path: string; text: string; format: Format } | null;
  format: Format;
}

export interface Request {
  folder: string;
  whole: boolean;
  /** Whether a file's pass in an earlier tree counts, if nothing that it can see has changed. */
  incremental: boolean;
  files: Judged[];
  /** The project's compiler configurations at the base, by path. */
  configs: Record<string, string>;
  /** JavaScript and JSON outside the scope that is new or edited. */
  changed: string[];
}

export interface Question {
  /** Questions with the same id share one analysis. */
  id: number;
  /** It is large, so it is sent only once the judge has answered null for want of it. */
  request?: Request;
  /** The text of the project's own declaration files at the base. Only the figures need it. */
  declarations?: string[];
}
