import assert from 'node:assert/strict';
import test from 'node:test';
import { allocate, formatAmount, parseAmount } from '../src/core/money.js';
import { Rates } from '../src/core/rates.js';

test('reads amounts with no, one or two decimals', () => {
  assert.deepEqual(['12', '12.5', '0.07'].map(parseAmount), [1200, 1250, 7]);
  assert.throws(() => parseAmount('1.234'), /not an amount/);
});

test('writes two decimals and the currency', () => {
  assert.equal(formatAmount(1250, 'EUR'), '12.50 EUR');
});

test('never loses a cent', () => {
  assert.deepEqual(allocate(100, [1, 1, 1]), [34, 33, 33]);
  assert.deepEqual(allocate(5, [3, 1]), [4, 1]);
  assert.throws(() => allocate(5, []), /nobody/);
});

test('converts in both directions', () => {
  const rates = new Rates({ 'USD/EUR': 0.8 });
  assert.equal(rates.convert(1000, 'USD', 'EUR'), 800);
  assert.equal(rates.convert(1000, 'EUR', 'USD'), 1250);
  assert.throws(() => rates.convert(1, 'JPY', 'EUR'), /no rate/);
});

test('asks its source once for each missing rate', () => {
  const asked = [];
  const rates = new Rates({}, (from, to) => {
    asked.push(`${from}/${to}`);
    return 2;
  });
  assert.deepEqual([rates.convert(5, 'GBP', 'NZD'), rates.convert(6, 'GBP', 'NZD')], [10, 12]);
  assert.deepEqual(asked, ['GBP/NZD']);
});
