'use strict';

const { addDays, daysBetween, formatDate } = require('../util/dates');

class Loan {
  constructor(member, book, today, days) {
    if (!(member instanceof Member)) {
      throw new TypeError('Only a member can borrow');
    }
    this.member = member;
    this.book = book;
    this.due = addDays(today, days);
    this.renewals = 0;
    this.returned = null;
  }

  isOpen() {
    return this.returned === null;
  }

  daysLate(today) {
    return Math.max(0, daysBetween(this.due, this.returned || today));
  }

  extend(days) {
    this.due = addDays(this.due, days);
    this.renewals += 1;
  }

  close(today) {
    this.returned = today;
    this.book.onLoan -= 1;
  }

  describe() {
    return `${this.book.title}, due ${formatDate(this.due)}`;
  }
}

module.exports = Loan;

// Last, because member.js requires this file back.
const Member = require('./member');
