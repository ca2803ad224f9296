'use strict';

const isbn = require('../util/isbn');
const { LibraryError } = require('../errors');

class Book {
  constructor(details) {
    if (!isbn.isValid(details.isbn)) {
      throw new LibraryError('BAD_ISBN', `Not an ISBN-13: ${details.isbn}`);
    }
    this.isbn = isbn.normalize(details.isbn);
    this.title = details.title;
    this.author = details.author;
    this.tags = details.tags || [];
    this.copies = details.copies || 1;
    this.onLoan = 0;
  }

  get available() {
    return this.copies - this.onLoan;
  }

  matches(word) {
    const text = `${this.title} ${this.author}`.toLowerCase();
    return text.includes(word.toLowerCase());
  }
}

module.exports = Book;
