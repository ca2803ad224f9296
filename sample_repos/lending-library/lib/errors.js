'use strict';

class LibraryError extends Error {
  constructor(code, message) {
    super(message);
    this.name = 'LibraryError';
    this.code = code;
  }
}

class NotFoundError extends LibraryError {
  constructor(kind, key) {
    super('NOT_FOUND', `No such ${kind}: ${key}`);
    this.kind = kind;
  }
}

module.exports = { LibraryError, NotFoundError };
