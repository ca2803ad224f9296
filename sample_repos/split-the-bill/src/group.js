import { balancesOf } from './core/balances.js';
import { createExpense } from './core/expense.js';
import { Rates } from './core/rates.js';
import { settle } from './core/settle.js';
import { SplitError } from './errors.js';
import { Signal } from './util/signal.js';

/** @typedef {import('./core/expense.js').Expense} Expense */

/**
 * @typedef {object} GroupOptions
 * @property {string} [currency]
 * @property {Rates} [rates]
 */

export class Group {
  /** @type {Expense[]} */
  expenses = [];

  /** @type {Signal<Expense>} */
  added = new Signal();

  /**
   * @param {string[]} people
   * @param {GroupOptions} [options]
   */
  constructor(people, { currency = 'USD', rates = new Rates() } = {}) {
    if (new Set(people).size !== people.length) throw new SplitError('two people share a name');
    this.people = people;
    this.currency = currency;
    this.rates = rates;
  }

  /** @param {import('./core/expense.js').Entry} entry */
  add(entry) {
    const expense = createExpense(entry, this);
    this.expenses.push(expense);
    this.added.send(expense);
    return expense;
  }

  undo() {
    return this.expenses.pop();
  }

  balances() {
    return balancesOf(this.people, this.expenses);
  }

  settle(options) {
    return settle(this.balances(), options);
  }
}
