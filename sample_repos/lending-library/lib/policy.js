'use strict';

const DEFAULTS = {
  loanDays: 21,
  maxLoans: 5,
  maxRenewals: 2,
  graceDays: 1,
  finePerDay: 20,
  fineCap: 1000,
  blockAt: 500,
};

module.exports = function makePolicy(overrides) {
  const policy = Object.assign({}, DEFAULTS, overrides);
  if (policy.loanDays < 1) {
    throw new RangeError('loanDays must be at least 1');
  }
  return policy;
};
