'use strict';

const Book = require('../models/book');
const { normalize } = require('../util/isbn');
const { NotFoundError } = require('../errors');

class Catalog {
  constructor() {
    this.books = new Map();
  }

  // Adding a book that we already have adds to its copies.
  add(details) {
    const book = new Book(details);
    const known = this.books.get(book.isbn);
    if (known) {
      known.copies += book.copies;
      return known;
    }
    this.books.set(book.isbn, book);
    return book;
  }

  get(isbn) {
    const book = this.books.get(normalize(isbn));
    if (!book) throw new NotFoundError('book', isbn);
    return book;
  }

  search(query, options) {
    const { tag, availableOnly = false, limit = 20 } = options || {};
    const words = query.split(/\s+/).filter(Boolean);

    return [...this.books.values()]
      .filter((book) => words.every((word) => book.matches(word)))
      .filter((book) => !tag || book.tags.includes(tag))
      .filter((book) => !availableOnly || book.available > 0)
      .sort((a, b) => a.title.localeCompare(b.title))
      .slice(0, limit);
  }
}

module.exports = Catalog;
