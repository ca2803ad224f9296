'use strict';

const fines = require('./fines');
const formatMoney = require('../util/money');

function letter(member, loans, today, policy) {
  const lines = loans.map((loan) => `- ${loan.describe()}`);
  const total = formatMoney(fines.owed(member, today, policy));
  return [`Dear ${member.name},`, ...lines, `You owe ${total}.`].join('\n');
}

// One at a time, and stops at the first letter that cannot be sent.
exports.sendReminders = function sendReminders(members, mailer, today, policy, done) {
  const pending = members.filter((member) => member.email !== null);
  let sent = 0;

  function next() {
    const member = pending.shift();
    if (!member) return done(null, sent);

    const overdue = member.openLoans().filter((loan) => loan.daysLate(today) > 0);
    if (overdue.length === 0) return next();

    mailer.send(member, 'Overdue books', letter(member, overdue, today, policy), (err) => {
      if (err) return done(err, sent);
      sent += 1;
      next();
    });
  }

  next();
};
