'use strict';

class Member {
  constructor(id, name, options = {}) {
    this.id = id;
    this.name = name;
    this.email = options.email || null;
    this.loans = [];
    this.balance = 0;
  }

  borrow(book, today, days) {
    const loan = new Loan(this, book, today, days);
    this.loans.push(loan);
    book.onLoan += 1;
    return loan;
  }

  openLoans() {
    return this.loans.filter((loan) => loan.isOpen());
  }

  loanOf(book) {
    return this.openLoans().find((loan) => loan.book === book);
  }
}

module.exports = Member;

// Last, because loan.js requires this file back.
const Loan = require('./loan');
