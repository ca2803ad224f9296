import { sumBy } from '../util/collections.js';

/**
 * @typedef {object} Balance
 * @property {string} person
 * @property {number} net Above zero if the others owe this person.
 */

/**
 * @param {string[]} people
 * @param {import('./expense.js').Expense[]} expenses
 * @returns {Balance[]}
 */
export function balancesOf(people, expenses) {
  const shares = expenses.flatMap((expense) => expense.shares);
  return people.map((person) => {
    const paid = sumBy(expenses, (expense) => (expense.entry.payer === person ? expense.amount : 0));
    const used = sumBy(shares, (share) => (share.person === person ? share.amount : 0));
    return { person, net: paid - used };
  });
}
