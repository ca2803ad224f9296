import { SplitError } from '../errors.js';
import { sharesOf } from './split.js';

/**
 * What somebody types in.
 *
 * @typedef {object} Entry
 * @property {string} label
 * @property {string} payer
 * @property {number} amount In cents.
 * @property {string} [currency] The group's, if left out.
 * @property {string} [category]
 * @property {import('./split.js').Split} [split] Equally among everyone, if left out.
 */

/**
 * An entry in the group's currency, with everyone's share worked out.
 *
 * @typedef {object} Expense
 * @property {Entry} entry
 * @property {number} amount
 * @property {import('./split.js').Share[]} shares
 */

/**
 * @param {Entry} entry
 * @param {object} group
 * @param {string[]} group.people
 * @param {string} group.currency
 * @param {import('./rates.js').Rates} group.rates
 * @returns {Expense}
 */
export function createExpense(entry, { people, currency, rates }) {
  if (!people.includes(entry.payer)) throw new SplitError(`${entry.payer} is not in the group`);
  if (!Number.isInteger(entry.amount) || entry.amount <= 0) {
    throw new SplitError('an amount is a positive number of cents');
  }

  const amount = rates.convert(entry.amount, entry.currency ?? currency, currency);
  return { entry, amount, shares: sharesOf(amount, entry.split ?? { kind: 'equal' }, people) };
}
