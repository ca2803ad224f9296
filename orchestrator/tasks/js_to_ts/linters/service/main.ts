/** Runs the project's own linters and formatters for the Python side: one JSON request a line, one reply a line. */
import readline from "node:readline";
import { inspect } from "./eslint";
import { widths } from "./programs";
import { measure, tidy } from "./tidy";

const METHODS: Record<string, (params: never) => Promise<unknown>> = { inspect, measure, tidy, widths };

// A configuration or a plugin may print, and must not be taken for a reply.
const send = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { method, params } = JSON.parse(line) as { method: string; params: never };
  METHODS[method](params).then(
    (result) => send(`${JSON.stringify({ result })}\n`),
    (error: unknown) => send(`${JSON.stringify({ error: error instanceof Error ? error.message : String(error) })}\n`),
  );
});
