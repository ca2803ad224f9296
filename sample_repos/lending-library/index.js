'use strict';

const Library = require('./lib/library');
const { LibraryError } = require('./lib/errors');

function createLibrary(options) {
  return new Library(options);
}

module.exports = createLibrary;
module.exports.Library = Library;
module.exports.LibraryError = LibraryError;
