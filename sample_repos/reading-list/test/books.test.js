import { advance, createBook, progress, shelfOf } from '../src/lib/books.js';

test('a new book gets the next id', () => {
  const first = createBook([], 'Emma', 400);
  expect(createBook([first], 'Kim', 300).id).toBe(2);
});

test('reading moves a book along the shelves, and stops at its end', () => {
  const book = createBook([], 'Emma', 400);
  expect([0, 100, 900].map((pages) => shelfOf(advance(book, pages)))).toEqual(['unread', 'reading', 'finished']);
  expect(progress(advance(book, 900))).toBe(100);
});
