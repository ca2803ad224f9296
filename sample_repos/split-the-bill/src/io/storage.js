import { readFile, rename, writeFile } from 'node:fs/promises';
import { Rates } from '../core/rates.js';
import { SplitError } from '../errors.js';
import { Group } from '../group.js';

const VERSION = 1;

/**
 * @typedef {object} Saved
 * @property {number} version
 * @property {string[]} people
 * @property {string} currency
 * @property {Record<string, number>} rates
 * @property {import('../core/expense.js').Entry[]} entries
 */

/**
 * @param {Group} group
 * @param {string} file
 */
export async function saveGroup(group, file) {
  /** @type {Saved} */
  const saved = {
    version: VERSION,
    people: group.people,
    currency: group.currency,
    rates: Object.fromEntries(group.rates.known),
    entries: group.expenses.map((expense) => expense.entry),
  };
  // Rename into place, so that a crash cannot leave half a file.
  await writeFile(`${file}.tmp`, JSON.stringify(saved, null, 2));
  await rename(`${file}.tmp`, file);
}

/**
 * @param {string} file
 * @returns {Promise<Group>}
 */
export async function loadGroup(file) {
  const saved = /** @type {Saved} */ (JSON.parse(await readFile(file, 'utf8')));
  if (saved.version !== VERSION) throw new SplitError(`${file} was saved by another version`);

  const group = new Group(saved.people, { currency: saved.currency, rates: new Rates(saved.rates) });
  for (const entry of saved.entries) group.add(entry);
  return group;
}
