import { SplitError } from '../errors.js';

/**
 * Asked for a rate that is not in the table.
 *
 * @callback RateSource
 * @param {string} from
 * @param {string} to
 * @returns {number | undefined}
 */

export class Rates {
  /**
   * @param {Record<string, number>} [known] Keyed like `USD/EUR`.
   * @param {RateSource} [source]
   */
  constructor(known = {}, source) {
    this.known = new Map(Object.entries(known));
    this.source = source;
  }

  rate(from, to) {
    if (from === to) return 1;
    const inverse = this.known.get(`${to}/${from}`);
    const rate = this.known.get(`${from}/${to}`) ?? (inverse ? 1 / inverse : this.source?.(from, to));
    if (rate === undefined) throw new SplitError(`no rate from ${from} to ${to}`);
    this.known.set(`${from}/${to}`, rate);
    return rate;
  }

  /**
   * @param {import('./money.js').Cents} amount
   * @param {string} from
   * @param {string} to
   */
  convert(amount, from, to) {
    return Math.round(amount * this.rate(from, to));
  }
}
