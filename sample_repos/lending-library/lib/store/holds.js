'use strict';

// Who is waiting for which book, first come first served.
function Holds() {
  this.queues = {};
}

Holds.prototype.waiting = function (book) {
  return this.queues[book.isbn] || [];
};

Holds.prototype.place = function (book, member) {
  var queue = this.waiting(book);
  if (queue.indexOf(member) === -1) {
    queue.push(member);
  }
  this.queues[book.isbn] = queue;
  return queue.indexOf(member) + 1;
};

Holds.prototype.cancel = function (book, member) {
  this.queues[book.isbn] = this.waiting(book).filter(function (other) {
    return other !== member;
  });
};

// How many people get a copy before this member does.
Holds.prototype.ahead = function (book, member) {
  var queue = this.waiting(book);
  var place = queue.indexOf(member);
  return place === -1 ? queue.length : place;
};

module.exports = Holds;
