import { useCallback } from 'react';
import { advance, createBook } from '@/lib/books';
import { useStored } from './useStored';

export function useBooks() {
  const [books, setBooks] = useStored('books', []);

  const update = useCallback(
    (id, change) => setBooks((all) => all.map((book) => (book.id === id ? change(book) : book))),
    [setBooks],
  );

  return {
    books,
    add: (title, pages) => setBooks((all) => [...all, createBook(all, title, pages)]),
    read: (id, pages) => update(id, (book) => advance(book, pages)),
    rate: (id, rating) => update(id, (book) => ({ ...book, rating })),
  };
}
