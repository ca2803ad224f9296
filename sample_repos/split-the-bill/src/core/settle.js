/** @typedef {{ from: string, to: string, amount: number }} Transfer */

const byNet = (a, b) => a.net - b.net;

/**
 * Whoever owes most pays whoever is owed most, until nobody owes anything.
 *
 * @param {import('./balances.js').Balance[]} balances
 * @param {{ ignoreBelow?: number }} [options] Leave out payments that are not worth making.
 * @returns {Transfer[]}
 */
export function settle(balances, options = {}) {
  const transfers = [];
  let open = balances.map((balance) => ({ ...balance }));

  while ((open = open.filter(({ net }) => net !== 0).sort(byNet)).length > 1) {
    const debtor = open[0];
    const creditor = open[open.length - 1];
    const amount = Math.min(-debtor.net, creditor.net);
    debtor.net += amount;
    creditor.net -= amount;
    transfers.push({ from: debtor.person, to: creditor.person, amount });
  }
  return transfers.filter(({ amount }) => amount >= (options.ignoreBelow ?? 0));
}
