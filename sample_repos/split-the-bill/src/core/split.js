import { SplitError } from '../errors.js';
import { allocate } from './money.js';

/** @typedef {import('./money.js').Cents} Cents */

/**
 * @typedef {{ kind: 'equal', among?: string[] }
 *   | { kind: 'weighted', weights: Record<string, number> }} Split
 */

/**
 * @typedef {object} Share
 * @property {string} person
 * @property {Cents} amount
 */

/**
 * @param {Cents} amount
 * @param {Split} split
 * @param {string[]} everyone
 * @returns {Share[]}
 */
export function sharesOf(amount, split, everyone) {
  const people = split.kind === 'equal' ? (split.among ?? everyone) : Object.keys(split.weights);
  const stranger = people.find((person) => !everyone.includes(person));
  if (stranger) throw new SplitError(`${stranger} is not in the group`);

  const weights = people.map((person) => (split.kind === 'equal' ? 1 : split.weights[person]));
  return allocate(amount, weights).map((part, index) => ({ person: people[index], amount: part }));
}
