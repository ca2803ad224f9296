'use strict';

/**
 * Format an amount for a receipt.
 *
 * @param {number} cents
 * @param {string} [symbol]
 */
module.exports = function formatMoney(cents, symbol) {
  return (symbol || '$') + (cents / 100).toFixed(2);
};
