import { formatAmount } from '../core/money.js';
import { groupBy, sumBy } from '../util/collections.js';
import { table } from '../util/table.js';

/**
 * @param {import('../core/settle.js').Transfer[]} transfers
 * @param {string} currency
 */
export function formatTransfers(transfers, currency) {
  if (transfers.length === 0) return 'All square.';
  return table(transfers.map(({ from, to, amount }) => [`${from} pays ${to}`, formatAmount(amount, currency)]));
}

// Biggest category first.
export function formatSpending(group) {
  const categories = groupBy(group.expenses, (expense) => expense.entry.category ?? 'other');
  const totals = [...categories].map(([name, expenses]) => ({ name, total: sumBy(expenses, (e) => e.amount) }));
  totals.sort((a, b) => b.total - a.total);
  return table(totals.map(({ name, total }) => [name, formatAmount(total, group.currency)]));
}
