import assert from 'node:assert/strict';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { Group, Rates, formatSpending, formatTransfers, loadGroup, parseExpenses, saveGroup } from '../src/index.js';

const NOTE = `Ana paid 120 for Cabin #lodging
Bo paid 10 USD for Fish and chips #food with Cy

Cy paid 4.5 for Map`;

function trip() {
  const group = new Group(['Ana', 'Bo', 'Cy'], { currency: 'EUR', rates: new Rates({ 'USD/EUR': 0.9 }) });
  for (const entry of parseExpenses(NOTE)) group.add(entry);
  return group;
}

async function scratchFile(t) {
  const folder = await mkdtemp(join(tmpdir(), 'split-'));
  t.after(() => rm(folder, { recursive: true }));
  return join(folder, 'trip.json');
}

test('reads every part of a line', () => {
  assert.deepEqual([...parseExpenses(NOTE)][1], {
    label: 'Fish and chips',
    payer: 'Bo',
    amount: 1000,
    currency: 'USD',
    category: 'food',
    split: { kind: 'equal', among: ['Bo', 'Cy'] },
  });
});

test('throws at a bad line, or reports it and goes on', () => {
  const note = 'hello\nAna paid lots for Tea\nBo paid 3 for Tea';
  assert.throws(() => [...parseExpenses(note)], { line: 1 });

  const lines = [];
  assert.equal([...parseExpenses(note, (problem) => lines.push(problem.line))].length, 1);
  assert.deepEqual(lines, [1, 2]);
});

test('lists who pays whom', () => {
  assert.equal(formatTransfers(trip().settle(), 'EUR'), 'Cy pays Ana  41.50 EUR\nBo pays Ana  37.00 EUR');
  assert.equal(formatTransfers([], 'EUR'), 'All square.');
});

test('lists spending by category', () => {
  assert.equal(formatSpending(trip()), 'lodging  120.00 EUR\nfood       9.00 EUR\nother      4.50 EUR');
});

test('a saved group comes back with the same balances', async (t) => {
  const file = await scratchFile(t);
  await saveGroup(trip(), file);
  assert.deepEqual((await loadGroup(file)).balances(), trip().balances());
});

test('refuses a file from another version', async (t) => {
  const file = await scratchFile(t);
  await writeFile(file, '{"version": 99}');
  await assert.rejects(loadGroup(file), /another version/);
});
