// The process that tests types against values: one JSON request a line in, one reply a line out.

import readline from "node:readline";
import { collect, instrument } from "./checkout";

const METHODS = { instrument, collect };

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let reply: object;
  try {
    const { method, params } = JSON.parse(line) as { method: keyof typeof METHODS; params: never };
    reply = { result: METHODS[method](params) };
  } catch (error) {
    reply = { error: error instanceof Error ? (error.stack ?? error.message) : String(error) };
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
});
