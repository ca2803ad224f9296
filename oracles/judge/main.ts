// The judge's process: one JSON request a line in, one reply a line out.

import readline from "node:readline";
import { Analysis } from "./analysis";
import { forcedCasts } from "./casts";
import { facts } from "./facts";
import { figures } from "./figures";
import { hatches } from "./hatches";
import { projects, type Files } from "./projects";
import type { Question, Text } from "./protocol";
import type { Rewriting } from "./rewrites/change";
import { erased } from "./rewrites/erasure";
import { judgeRewrite } from "./rewrites/rewrites";
import { sameProgram } from "./same";
import { tally } from "./tally";

const METHODS = {
  strict: (analysis: Analysis) => ({ findings: analysis.errors, notes: [] }),
  "no hatches": hatches,
  "same program": sameProgram,
  "forced casts": forcedCasts,
  figures,
  facts,
  declarations: (analysis: Analysis) => analysis.declarations(),
};

let latest: { id: number; analysis: Analysis } | undefined;

type Message =
  | { method: keyof typeof METHODS; params: Question }
  | { method: "tally"; params: Text[] }
  | { method: "projects"; params: Files }
  | { method: "erase"; params: [path: string, text: string] }
  | { method: "rewrite"; params: Rewriting };

function answer(line: string): unknown {
  const { method, params } = JSON.parse(line) as Message;
  if (method === "tally") return tally(params);
  if (method === "projects") return projects(params);
  if (method === "erase") return erased(...params);
  if (method === "rewrite") return judgeRewrite(params);
  if (latest?.id !== params.id) {
    // Lets the last checker be collected while the next one is built.
    latest = undefined;
    if (!params.request) return null;
    latest = { id: params.id, analysis: new Analysis(params.request) };
  }
  return METHODS[method](latest.analysis, params);
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let reply: object;
  try {
    reply = { result: answer(line) };
  } catch (error) {
    reply = { error: error instanceof Error ? (error.stack ?? error.message) : String(error) };
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
});
