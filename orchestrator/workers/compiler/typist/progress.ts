/** Tells the Python side how far a long survey has come. */

const EVERY = 15_000;
let due = Infinity;
let pass = "";

/** Until this is called, nothing is told. */
export function startProgress(): void {
  due = Date.now() + EVERY;
}

export function beginPass(name: string): void {
  pass = name;
  tell();
}

export function tell(detail?: string): void {
  if (Date.now() < due) return;
  startProgress();
  process.stdout.write(`${JSON.stringify({ progress: detail ? `${pass}, ${detail}` : pass })}\n`);
}
