import { parseAmount } from '../core/money.js';
import { SplitError } from '../errors.js';

// Ana paid 12.50 EUR for Lunch #food with Bo, Cy
const LINE = /^(\w+) paid (\S+)(?: ([A-Z]{3}))? for (.+?)(?: #(\w+))?(?: with (.+))?$/;

/**
 * @callback OnProblem
 * @param {SplitError} problem
 * @returns {void}
 */

/** @returns {import('../core/expense.js').Entry} */
function parseLine(line) {
  const match = LINE.exec(line);
  if (!match) throw new SplitError('expected "NAME paid AMOUNT for LABEL"');
  const [, payer, amount, currency, label, category, others] = match;
  const among = others ? [payer, ...others.split(/,\s*/)] : undefined;
  return { label, payer, amount: parseAmount(amount), currency, category, split: { kind: 'equal', among } };
}

/**
 * Read one expense from each line of a note.
 *
 * @param {string} text
 * @param {OnProblem} [onProblem] Without it, the first bad line throws.
 */
export function* parseExpenses(text, onProblem) {
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    try {
      yield parseLine(line.trim());
    } catch (cause) {
      if (!(cause instanceof SplitError)) throw cause;
      const problem = new SplitError(cause.message, { line: index + 1, cause });
      if (!onProblem) throw problem;
      onProblem(problem);
    }
  }
}
