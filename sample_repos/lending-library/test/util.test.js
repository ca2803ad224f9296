'use strict';

const test = require('node:test');
const assert = require('node:assert/strict');
const dates = require('../lib/util/dates');
const isbn = require('../lib/util/isbn');
const formatMoney = require('../lib/util/money');
const sequence = require('../lib/util/sequence');

test('adds days across the end of a month', () => {
  assert.equal(dates.formatDate(dates.addDays(new Date('2024-02-27'), 3)), '2024-03-01');
});

test('counts whole days only', () => {
  assert.equal(dates.daysBetween(new Date('2024-03-01T10:00Z'), new Date('2024-03-03T09:00Z')), 1);
});

test('checks the last digit of an ISBN', () => {
  assert.ok(isbn.isValid('978-0-14-143951-8'));
  assert.ok(!isbn.isValid('978-0-14-143951-9'));
  assert.ok(!isbn.isValid('12345'));
});

test('formats cents', () => {
  assert.equal(formatMoney(1205), '$12.05');
  assert.equal(formatMoney(40, '£'), '£0.40');
});

test('each sequence counts by itself', () => {
  const members = sequence('M');
  assert.deepEqual([members(), members(), sequence('L')()], ['M-0001', 'M-0002', 'L-0001']);
});
