import { SplitError } from '../errors.js';

/** @typedef {number} Cents A whole number of a currency's smallest coin. */

/**
 * @param {string} text Such as `12`, `12.5` or `12.50`.
 * @returns {Cents}
 */
export function parseAmount(text) {
  const match = /^(\d+)(?:\.(\d{1,2}))?$/.exec(text);
  if (!match) throw new SplitError(`"${text}" is not an amount`);
  const [, whole, fraction = ''] = match;
  return Number(whole) * 100 + Number(fraction.padEnd(2, '0'));
}

/**
 * @param {Cents} amount
 * @param {string} currency
 */
export function formatAmount(amount, currency) {
  return `${(amount / 100).toFixed(2)} ${currency}`;
}

/**
 * Divide an amount by weight without losing a cent. Those who were rounded down the most get the spare ones.
 *
 * @param {Cents} amount
 * @param {number[]} weights
 * @returns {Cents[]}
 */
export function allocate(amount, weights) {
  const total = weights.reduce((a, b) => a + b, 0);
  if (total <= 0) throw new SplitError('there is nobody to share with');

  const exact = weights.map((weight) => (amount * weight) / total);
  const parts = exact.map(Math.floor);
  const spare = amount - parts.reduce((a, b) => a + b, 0);
  const neediest = [...parts.keys()].sort((a, b) => (exact[b] % 1) - (exact[a] % 1));
  for (const index of neediest.slice(0, spare)) parts[index] += 1;
  return parts;
}
