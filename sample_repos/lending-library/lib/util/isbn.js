'use strict';

function normalize(isbn) {
  return isbn.replace(/[\s-]/g, '');
}

function isValid(isbn) {
  const digits = normalize(isbn);
  if (!/^\d{13}$/.test(digits)) return false;

  let sum = 0;
  for (let i = 0; i < digits.length; i++) {
    sum += Number(digits[i]) * (i % 2 === 0 ? 1 : 3);
  }
  return sum % 10 === 0;
}

module.exports = { normalize, isValid };
