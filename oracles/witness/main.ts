// The process that instruments migrated files: one JSON request a line in, one reply a line out.

import readline from "node:readline";
import { instrument, type Request } from "./checkout";

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let reply: object;
  try {
    reply = { result: instrument((JSON.parse(line) as { params: Request }).params) };
  } catch (error) {
    reply = { error: error instanceof Error ? (error.stack ?? error.message) : String(error) };
  }
  process.stdout.write(`${JSON.stringify(reply)}\n`);
});
