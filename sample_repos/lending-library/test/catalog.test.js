'use strict';

const test = require('node:test');
const assert = require('node:assert/strict');
const path = require('node:path');
const createLibrary = require('..');
const Catalog = require('../lib/store/catalog');

const EMMA = { isbn: '9780141439587', title: 'Emma', author: 'Jane Austen', tags: ['comedy'] };
const PERSUASION = { isbn: '9780141439686', title: 'Persuasion', author: 'Jane Austen' };

test('a second delivery adds copies', () => {
  const catalog = new Catalog();
  catalog.add(EMMA);
  catalog.add({ ...EMMA, copies: 2 });
  assert.equal(catalog.get('978-0-14-143958-7').copies, 3);
});

test('turns down a bad ISBN and an unknown book', () => {
  const catalog = new Catalog();
  assert.throws(() => catalog.add({ ...EMMA, isbn: '42' }), { code: 'BAD_ISBN' });
  assert.throws(() => catalog.get(EMMA.isbn), { code: 'NOT_FOUND', kind: 'book' });
});

test('searches titles and authors', () => {
  const catalog = new Catalog();
  catalog.add(PERSUASION);
  catalog.add(EMMA).onLoan = 1;
  const titles = (query, options) => catalog.search(query, options).map((book) => book.title);

  assert.deepEqual(titles('austen'), ['Emma', 'Persuasion']);
  assert.deepEqual(titles('jane pers'), ['Persuasion']);
  assert.deepEqual(titles('', { tag: 'comedy' }), ['Emma']);
  assert.deepEqual(titles('', { availableOnly: true }), ['Persuasion']);
  assert.deepEqual(titles('', { limit: 1 }), ['Emma']);
});

test('imports the good lines of a file and reports the others', (t, done) => {
  const library = createLibrary();
  library.importBooks(path.join(__dirname, 'books.csv'), (err, result) => {
    assert.ifError(err);
    assert.deepEqual(result, { added: 2, rejected: [{ line: 3, reason: 'Not an ISBN-13: 1234' }] });
    assert.equal(library.catalog.get('9780141439518').copies, 2);
    done();
  });
});

test('passes on the error for a missing file', (t, done) => {
  createLibrary().importBooks(path.join(__dirname, 'missing.csv'), (err) => {
    assert.equal(err.code, 'ENOENT');
    done();
  });
});
