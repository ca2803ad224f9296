'use strict';

// `transport` is a function (message, callback), so that tests need no mail server.
function Mailer(transport, options) {
  options = options || {};
  this.transport = transport;
  this.from = options.from || 'desk@library.example';
  this.retries = options.retries === undefined ? 1 : options.retries;
}

Mailer.prototype.send = function (member, subject, text, callback) {
  var self = this;
  var message = { from: this.from, to: member.email, subject: subject, text: text };

  function attempt(left) {
    self.transport(message, function (err) {
      if (err && left > 0) return attempt(left - 1);
      callback(err || null);
    });
  }

  attempt(this.retries);
};

module.exports = Mailer;
