export const SHELVES = ['unread', 'reading', 'finished'];

export function createBook(books, title, pages) {
  const id = Math.max(0, ...books.map((book) => book.id)) + 1;
  return { id, title, pages, page: 0 };
}

export function advance(book, pages) {
  return { ...book, page: Math.min(book.pages, book.page + pages) };
}

export function progress(book) {
  return Math.round((100 * book.page) / book.pages);
}

export function shelfOf(book) {
  if (book.page === 0) return 'unread';
  return book.page < book.pages ? 'reading' : 'finished';
}

export function pagesRead(books) {
  return books.reduce((sum, book) => sum + book.page, 0);
}
