'use strict';

const fs = require('node:fs');

function parseLine(line) {
  const [isbn, title, author, copies] = line.split(',').map((cell) => cell.trim());
  return { isbn, title, author, copies: parseInt(copies, 10) || 1 };
}

// Calls back with the number of books added and the lines that were turned down.
module.exports = function importCsv(catalog, file, callback) {
  fs.readFile(file, 'utf8', (err, text) => {
    if (err) return callback(err);

    const result = { added: 0, rejected: [] };
    text.split(/\r?\n/).forEach((line, index) => {
      if (index === 0 || line.trim() === '') return;
      try {
        catalog.add(parseLine(line));
        result.added += 1;
      } catch (problem) {
        result.rejected.push({ line: index + 1, reason: problem.message });
      }
    });
    callback(null, result);
  });
};
