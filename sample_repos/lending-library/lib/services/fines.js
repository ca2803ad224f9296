'use strict';

const { LibraryError } = require('../errors');

function fineFor(loan, today, policy) {
  const late = loan.daysLate(today);
  if (late <= policy.graceDays) return 0;
  return Math.min(late * policy.finePerDay, policy.fineCap);
}

// Includes what is building up on books that are still out.
function owed(member, today, policy) {
  return member.openLoans().reduce((sum, loan) => sum + fineFor(loan, today, policy), member.balance);
}

function pay(member, cents) {
  if (cents <= 0 || cents > member.balance) {
    throw new LibraryError('BAD_PAYMENT', `Cannot pay ${cents} of ${member.balance}`);
  }
  member.balance -= cents;
  return member.balance;
}

module.exports = { fineFor, owed, pay };
