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

/** A claim that the compiler does not prove. */
export interface Cast {
  line: number;
  kind: "forced" | "assertion" | "non-null" | "require";
  text: string;
  /** What it adds to the figure of that name: 2 for `x as unknown as T`, and 0 for a function that claims any type. */
  assertions: number;
}

/** A name that a file declares. */
export interface Declared {
  /** A member's starts with its owner's, as in `Layer.match`. */
  name: string;
  kind: "function" | "class" | "interface" | "type" | "enum" | "variable" | "method" | "property";
  line: number;
  type: string;
  exported: boolean;
  /** The first and last line of each place where its type is written, or would be. */
  spans: [number, number][];
}

/** A file to count, outside any project. */
export interface Text {
  path: string;
  text: string;
}

export interface Tally {
  /** For JavaScript: the lines that hold code. */
  lines: number[];
  hatches: { line: number; reason: string }[];
  casts: Cast[];
}

export type Format = "commonjs" | "module";

/** A TypeScript file to judge. */
export interface Judged {
  target: string;
  inScope: boolean;
  /** What it was at the base, unless it is new. */
  original: { path: string; text: string; format: Format } | null;
  format: Format;
  /** Whether its build takes out what the compiler adds to CommonJS, and so keeps sloppy code sloppy. */
  trimmed: boolean;
  /** The JavaScript that ran at the base, and the file that the branch's build wrote. */
  built: [ran: string, written: string] | null;
}

export interface Request {
  folder: string;
  /** The tsconfig under which these files are judged. */
  config: string;
  whole: boolean;
  /** Whether a file's pass in an earlier tree counts, if nothing that it can see has changed. */
  incremental: boolean;
  /** The same for requests about the same trees, if the caller knows that. */
  stamp: string | null;
  files: Judged[];
  /** Where Vue's tools are installed, if the project has components. */
  vue?: string | null;
  /** The TypeScript file of each source that has one, whether it is judged or not. */
  renames: Record<string, string>;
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
  /** The text of the project's own declaration files at the base. Only the figures and the facts need it. */
  declarations?: string[];
  /** By file: the lines of the overloads that the tests bore out. */
  checked?: Record<string, number[]>;
}
