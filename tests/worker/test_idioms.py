"""Idioms of older libraries, each of which must pass the gates with types that a user can work with."""

import re

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "commas.js": """\
function first() { return 1 }
function second() { return 2 }
module.exports = {
    first: first
  , second: second
}
""",
    "barrel.js": """\
module.exports = {
    commas: require('./commas.js')
  , scanner: require('./scanner.js')
  , checksum: require('./checksum.js')
}
""",
    "scanner.js": """\
function scan(text) {
  scan.rest = text.trim()
  return scan.next()
}
scan.rest = null
scan.next = function () {
  return scan.rest.length
}
module.exports = scan
""",
    "checksum.js": """\
exports.sum = function (block) {
  var total = 0, part = block.slice(1)
  for (var i = 0; i < block.length; i++) total += block[i] * 2 + (block[i] >> 1)
  return total + part.length
}
exports.letters = function (word) {
  var total = 0, at
  for (at in word) total += word.charCodeAt(at)
  return total
}
exports.skip = function (text, start) {
  start = start || 0
  var start = 0
  return text.slice(start)
}
""",
    "wrapped.js": """\
(function () {
  function Ticket(desk) {
    if (!(this instanceof Ticket)) return new Ticket(desk);
    this.desk = desk.trim();
    return this;
  }
  Ticket.NONE = 'none';
  function Stub() {}
  Stub.prototype = Object.create(Stub.prototype);
  exports.Ticket = Ticket;
})();
""",
    "factory.js": """\
function make(size) {
  var Tray = function () {
    if (!(this instanceof Tray)) return new Tray()
    this.size = size
  }
  return Tray
}
module.exports = make(1)
module.exports.large = make(9)
module.exports.make = make
""",
    "chain.js": "'use strict';\nclass Gate {}\nmodule.exports = exports = Gate;\n",
    "front.js": "'use strict';\nmodule.exports = exports = require('./chain');\n",
    "own.js": "var exports = module.exports = {};\nexports.twice = function (n) { return n * 2; };\n",
    "station.js": """\
'use strict';
const Emitter = require('events');
module.exports = class Station extends Emitter {
  open() { return this.emit('open'); }
};
module.exports.VERSION = 2;
""",
    "lines.js": """\
module.exports = function (width) {
  return module.exports.create(width);
};
module.exports.create = function (width) {
  return new Ruler(width);
};
module.exports.Ruler = Ruler;
function Ruler(width) {
  this.width = width * 1;
}
""",
    "lazy.js": """\
function clock() {
  var start = Date.now();
  clock = function () { return start; };
  return start;
}
exports.started = function () { return clock(); };
""",
    "lists.js": """\
exports.each = function (tables, name) {
  if (!Array.isArray(tables)) tables = [tables]
  tables.forEach(function (table) { table[name]() })
}
""",
    "sign.js": """\
exports.sign = function (text, options, done) {
  if (typeof options === 'function') {
    done = options
    options = {}
  }
  options = Object.assign({}, options)
  if (options.nonce) text += options.nonce.trim()
  if (options.salt) text += options.salt.trim()
  return done ? done(text) : text
}
""",
    "joins.js": """\
function Joiner(options) {
  this.glue = options.glue || options.separator || ','
  this.upper = options.upper
}
Joiner.prototype.size = function (data) {
  if (Buffer.isBuffer(data)) return data.byteLength
  return data.length
}
module.exports = Joiner
""",
    "desk.js": """\
var desk = {}
desk.waiting = []
desk.take = function (name) {
  if (name !== 'me') return desk.waiting.push(name)
}
module.exports = desk
""",
}
TEST = """\
new (require('./wrapped').Ticket)('a');
require('./factory')(), require('./factory').large(), require('./factory').make(2)();
require('./lines')(2);
require('./lists').each({ run() {} }, 'run');
new (require('./joins'))({ upper: true }).size('a');
require('./desk').take('you');
"""


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("idioms"), SOURCES, TEST, entries=[*SOURCES])


def test_each_passes_the_gates(migrated):
    assert (migrated.test_output.code, migrated.findings, migrated.failures) == (0, [], [])


def test_none_needs_a_forced_cast(migrated):
    assert [line for source in SOURCES for line in migrated.lines(source) if "as unknown as" in line] == []


def test_users_get_the_types_that_the_code_has(migrated):
    user = """\
import desk = require("./desk");
import factory = require("./factory");
import Gate = require("./front");
import Joiner = require("./joins");
import lines = require("./lines");
import own = require("./own");
import sign = require("./sign");
import Station = require("./station");
import wrapped = require("./wrapped");

new wrapped.Ticket("a").desk.trim(), wrapped.Ticket("a").desk.trim();
factory().size.toFixed(), factory.large().size.toFixed(), new (factory.make(2))().size.toFixed();
const gate: Gate = new Gate(), station: Station = new Station(), ruler: lines.Ruler = lines.create(2);
Station.VERSION.toFixed(), own.twice(2).toFixed();
new Joiner({ glue: ";" }).size(Buffer.from("a")), new Joiner({}).glue.trim();
sign.sign("a", { nonce: "b" }), sign.sign("a", () => {});
// @ts-expect-error
sign.sign("a", { nonce: 1 });
// @ts-expect-error
lines.create("wide");
// @ts-expect-error
new Joiner({ separator: 1 });
// @ts-expect-error
desk.take("me").toFixed();
"""
    assert migrated.errors_in(user) == ""


def test_what_is_indexed_for_numbers_is_not_taken_for_text(migrated):
    assert re.search(r"block: (Buffer|number\[\])\)", migrated.text["checksum.js"])
