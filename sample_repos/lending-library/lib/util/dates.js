'use strict';

const DAY = 24 * 60 * 60 * 1000;

exports.addDays = function addDays(date, days) {
  return new Date(date.getTime() + days * DAY);
};

// Whole days only: a book that is an hour late is not late.
exports.daysBetween = function daysBetween(from, to) {
  return Math.floor((to.getTime() - from.getTime()) / DAY);
};

exports.formatDate = function formatDate(date) {
  return date.toISOString().slice(0, 10);
};
