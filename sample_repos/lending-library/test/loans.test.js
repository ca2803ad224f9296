'use strict';

const test = require('node:test');
const assert = require('node:assert/strict');
const Loan = require('../lib/models/loan');
const createLibrary = require('..');
const { addDays } = require('../lib/util/dates');

const EMMA = '9780141439587';
const PERSUASION = '9780141439686';

function setUp(options) {
  let today = new Date('2024-03-01');
  const library = createLibrary({ clock: () => today, ...options });
  library.addBook({ isbn: EMMA, title: 'Emma', author: 'Jane Austen' });
  library.addBook({ isbn: PERSUASION, title: 'Persuasion', author: 'Jane Austen' });
  const ada = library.join('Ada', { email: 'ada@example.com' });
  const ben = library.join('Ben');
  return { library, ada, ben, wait: (days) => (today = addDays(today, days)) };
}

test('lends a book for the loan period', () => {
  const { library, ada } = setUp({ policy: { loanDays: 14 } });
  const seen = [];
  library.on('checkout', (loan) => seen.push(loan.describe()));

  assert.ok(library.checkOut(ada.id, EMMA) instanceof Loan);
  assert.deepEqual(seen, ['Emma, due 2024-03-15']);
  assert.equal(library.catalog.get(EMMA).available, 0);
});

test('only members borrow', () => {
  const { library } = setUp();
  assert.throws(() => library.checkOut('M-9999', EMMA), createLibrary.LibraryError);
  assert.throws(() => new Loan(null, library.catalog.get(EMMA), new Date(), 7), /Only a member/);
});

test('keeps to the limits of the policy', () => {
  const { library, ada, ben } = setUp({ policy: { maxLoans: 1 } });
  library.checkOut(ada.id, EMMA);
  assert.throws(() => library.checkOut(ada.id, PERSUASION), { code: 'TOO_MANY' });
  assert.throws(() => library.checkOut(ben.id, EMMA), { code: 'UNAVAILABLE' });
  assert.throws(() => createLibrary({ policy: { loanDays: 0 } }), RangeError);
});

test('renews twice and no more', () => {
  const { library, ada } = setUp();
  library.checkOut(ada.id, EMMA);
  library.renew(ada.id, EMMA);
  assert.deepEqual(library.renew(ada.id, EMMA), new Date('2024-05-03'));
  assert.throws(() => library.renew(ada.id, EMMA), { code: 'NO_RENEWAL' });
});

test('keeps a returned book for whoever waited longest', () => {
  const { library, ada, ben } = setUp();
  const ready = [];
  library.on('ready', (book, member) => ready.push(`${book.title} for ${member.name}`));

  library.checkOut(ada.id, EMMA);
  assert.equal(library.hold(ben.id, EMMA), 1);
  assert.throws(() => library.renew(ada.id, EMMA), { code: 'NO_RENEWAL' });
  library.checkIn(ada.id, EMMA);

  assert.deepEqual(ready, ['Emma for Ben']);
  assert.throws(() => library.checkOut(ada.id, EMMA), { code: 'UNAVAILABLE' });
  assert.equal(library.checkOut(ben.id, EMMA).member, ben);
});

for (const [late, fine] of [[0, 0], [1, 0], [2, 40], [400, 1000]]) {
  test(`a book ${late} days late costs ${fine}`, () => {
    const { library, ada, wait } = setUp();
    library.checkOut(ada.id, EMMA);
    wait(21 + late);
    assert.equal(library.checkIn(ada.id, EMMA), fine);
    assert.equal(ada.balance, fine);
  });
}

test('blocks a member until the fines are paid', () => {
  const { library, ada, wait } = setUp();
  library.checkOut(ada.id, EMMA);
  wait(51);
  library.checkIn(ada.id, EMMA);

  assert.throws(() => library.checkOut(ada.id, PERSUASION), { code: 'BLOCKED' });
  assert.throws(() => library.pay(ada.id, 601), { code: 'BAD_PAYMENT' });
  assert.equal(library.pay(ada.id, 200), 400);
  assert.ok(library.checkOut(ada.id, PERSUASION).isOpen());
});

test('reminds those who are late and have an address', (t, done) => {
  const outbox = [];
  const transport = (message, callback) => {
    outbox.push(message);
    setImmediate(callback);
  };
  const { library, ada, ben, wait } = setUp({ transport, mail: { from: 'loans@example.com' } });
  library.checkOut(ada.id, EMMA);
  library.checkOut(ben.id, PERSUASION);
  wait(24);

  library.remind((err, sent) => {
    assert.ifError(err);
    assert.equal(sent, 1);
    assert.equal(outbox[0].from, 'loans@example.com');
    assert.equal(outbox[0].text, 'Dear Ada,\n- Emma, due 2024-03-22\nYou owe $0.60.');
    done();
  });
});

test('tries a letter again before giving up', (t, done) => {
  let tries = 0;
  const transport = (message, callback) => callback(new Error(`refused ${++tries}`));
  const { library, ada, wait } = setUp({ transport, mail: { retries: 2 } });
  library.checkOut(ada.id, EMMA);
  wait(30);

  library.remind((err, sent) => {
    assert.equal(err.message, 'refused 3');
    assert.equal(sent, 0);
    done();
  });
});

test('cannot remind without a transport', (t, done) => {
  setUp().library.remind((err) => {
    assert.equal(err.code, 'NO_MAIL');
    done();
  });
});
