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
  /** Requests with the same id share one analysis. */
  id: number;
  folder: string;
  whole: boolean;
  files: Judged[];
  /** The text of the project's own declaration files at the base. Only the figures need it. */
  declarations?: string[];
  /** The project's compiler configurations at the base, by path. */
  configs: Record<string, string>;
  /** JavaScript and JSON outside the scope that is new or edited. */
  changed: string[];
}
