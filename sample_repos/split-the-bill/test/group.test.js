import assert from 'node:assert/strict';
import test from 'node:test';
import { Group, Rates, SplitError } from '../src/index.js';

const PEOPLE = ['Ana', 'Bo', 'Cy'];
const nets = (group) => group.balances().map(({ net }) => net);

test('shares equally unless told otherwise', () => {
  const group = new Group(PEOPLE);
  group.add({ label: 'Cabin', payer: 'Ana', amount: 30000 });
  group.add({ label: 'Wine', payer: 'Bo', amount: 2400, split: { kind: 'equal', among: ['Bo', 'Cy'] } });
  assert.deepEqual(nets(group), [20000, -8800, -11200]);
});

test('shares by weight, in the currency of the group', () => {
  const group = new Group(PEOPLE, { currency: 'EUR', rates: new Rates({ 'USD/EUR': 0.9 }) });
  const split = { kind: 'weighted', weights: { Ana: 2, Bo: 1 } };
  group.add({ label: 'Fuel', payer: 'Cy', amount: 1000, currency: 'USD', split });
  assert.deepEqual(nets(group), [-600, -300, 900]);
});

test('turns down strangers, twins and fractions of a cent', () => {
  const group = new Group(PEOPLE);
  const tea = { label: 'Tea', payer: 'Ana', amount: 300 };
  assert.throws(() => group.add({ ...tea, payer: 'Di' }), /Di is not/);
  assert.throws(() => group.add({ ...tea, split: { kind: 'equal', among: ['Ed'] } }), /Ed is not/);
  assert.throws(() => group.add({ ...tea, amount: 2.5 }), SplitError);
  assert.throws(() => new Group(['Ana', 'Ana']), /share a name/);
});

test('settles without passing money along', () => {
  const group = new Group(PEOPLE);
  group.add({ label: 'Lunch', payer: 'Ana', amount: 2000, split: { kind: 'equal', among: ['Bo'] } });
  group.add({ label: 'Taxi', payer: 'Bo', amount: 2030, split: { kind: 'equal', among: ['Cy'] } });

  assert.deepEqual(group.settle(), [
    { from: 'Cy', to: 'Ana', amount: 2000 },
    { from: 'Cy', to: 'Bo', amount: 30 },
  ]);
  assert.equal(group.settle({ ignoreBelow: 50 }).length, 1);
});

test('undoes the last expense', () => {
  const group = new Group(PEOPLE);
  const expense = group.add({ label: 'Oops', payer: 'Ana', amount: 900 });
  assert.equal(group.undo(), expense);
  assert.deepEqual(nets(group), [0, 0, 0]);
});

test('tells listeners until they leave', () => {
  const group = new Group(PEOPLE);
  const heard = [];
  const leave = group.added.subscribe((expense) => heard.push(expense.entry.label));
  group.add({ label: 'Bread', payer: 'Bo', amount: 300 });
  leave();
  group.add({ label: 'Jam', payer: 'Bo', amount: 450 });
  assert.deepEqual(heard, ['Bread']);
});
