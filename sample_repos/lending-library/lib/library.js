'use strict';

const { EventEmitter } = require('node:events');
const Catalog = require('./store/catalog');
const Holds = require('./store/holds');
const importCsv = require('./store/import-csv');
const Member = require('./models/member');
const Mailer = require('./services/mailer');
const fines = require('./services/fines');
const { sendReminders } = require('./services/reminders');
const makePolicy = require('./policy');
const sequence = require('./util/sequence');
const { LibraryError, NotFoundError } = require('./errors');

/**
 * The front desk. Emits `checkout`, `return` and `ready` (a held book is back).
 */
class Library extends EventEmitter {
  constructor(options = {}) {
    super();
    this.policy = makePolicy(options.policy);
    this.clock = options.clock || (() => new Date());
    this.mailer = options.transport ? new Mailer(options.transport, options.mail) : null;
    this.catalog = new Catalog();
    this.holds = new Holds();
    this.members = new Map();
    this.nextId = sequence('M');
  }

  addBook(details) {
    return this.catalog.add(details);
  }

  importBooks(file, callback) {
    importCsv(this.catalog, file, callback);
  }

  join(name, options) {
    const member = new Member(this.nextId(), name, options);
    this.members.set(member.id, member);
    return member;
  }

  member(id) {
    const member = this.members.get(id);
    if (!member) throw new NotFoundError('member', id);
    return member;
  }

  checkOut(memberId, isbn) {
    const member = this.member(memberId);
    const book = this.catalog.get(isbn);
    const today = this.clock();

    if (fines.owed(member, today, this.policy) >= this.policy.blockAt) {
      throw new LibraryError('BLOCKED', `${member.name} has fines to pay first`);
    }
    if (member.openLoans().length >= this.policy.maxLoans) {
      throw new LibraryError('TOO_MANY', `${member.name} has too many books out`);
    }
    if (book.available <= this.holds.ahead(book, member)) {
      throw new LibraryError('UNAVAILABLE', `No copy of ${book.title} is free`);
    }

    this.holds.cancel(book, member);
    const loan = member.borrow(book, today, this.policy.loanDays);
    this.emit('checkout', loan);
    return loan;
  }

  renew(memberId, isbn) {
    const loan = this._openLoan(memberId, isbn);
    if (loan.renewals >= this.policy.maxRenewals || this.holds.waiting(loan.book).length > 0) {
      throw new LibraryError('NO_RENEWAL', `${loan.book.title} has to come back`);
    }
    loan.extend(this.policy.loanDays);
    return loan.due;
  }

  checkIn(memberId, isbn) {
    const loan = this._openLoan(memberId, isbn);
    const today = this.clock();
    const fine = fines.fineFor(loan, today, this.policy);

    loan.close(today);
    loan.member.balance += fine;
    this.emit('return', loan, fine);

    const [first] = this.holds.waiting(loan.book);
    if (first) this.emit('ready', loan.book, first);
    return fine;
  }

  hold(memberId, isbn) {
    return this.holds.place(this.catalog.get(isbn), this.member(memberId));
  }

  pay(memberId, cents) {
    return fines.pay(this.member(memberId), cents);
  }

  remind(callback) {
    if (!this.mailer) {
      return callback(new LibraryError('NO_MAIL', 'No mail transport was given'), 0);
    }
    sendReminders([...this.members.values()], this.mailer, this.clock(), this.policy, callback);
  }

  _openLoan(memberId, isbn) {
    const loan = this.member(memberId).loanOf(this.catalog.get(isbn));
    if (!loan) throw new NotFoundError('loan', isbn);
    return loan;
  }
}

module.exports = Library;
