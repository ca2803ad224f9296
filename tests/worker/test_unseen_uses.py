"""The tests show only a sample. What the code does not look into must take more than they passed."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "lists.js": """\
exports.last = (list) => list[list.length - 1];
exports.sum = (list) => list.reduce((all, one) => all + one, 0);
exports.longest = function (list) {
  let best = list[0];
  for (const one of list) if (one.length > best.length) best = one;
  return best;
};
exports.pick = function (table, keys) {
  const out = {};
  for (const key of keys) out[key] = table[key];
  return out;
};
exports.tag = (strings, ...values) => strings.map((text, at) => text + (values[at] ?? "")).join("");
""",
    "calls.js": """\
exports.attempt = function (fn) {
  try {
    return [null, fn()];
  } catch (error) {
    return [error];
  }
};
exports.retry = async function (fn) {
  try {
    return await fn(1);
  } catch {
    return await fn(2);
  }
};
exports.defer = function (fn) {
  return (...args) => void setImmediate(() => fn(...args));
};
exports.once = function (fn) {
  var isDone = false;
  return function () {
    if (!isDone) fn.apply(this, arguments);
    isDone = true;
  };
};
exports.shout = (fn) => fn().toUpperCase();
exports.cached = function (ttl, load, cb) {
  if (typeof ttl === "function") { cb = load; load = ttl; ttl = 0; }
  load(function (err, value) {
    if (err) return cb(err);
    cb(null, value);
  });
};
""",
    "bag.js": """\
var defaults = { max: 100
               , ttl: 0 }
function Bag (options) {
  if (!(this instanceof Bag)) return new Bag(options)
  if (typeof options === 'number') options = { max: options }
  options = options || {}
  this.max = options.max || defaults.max
  this.items = {}
}
Object.defineProperty(Bag.prototype, 'size', { get: function () { return Object.keys(this.items).length } })
Bag.prototype.put = function (key, value) {
  this.latest = key.trim()
  this.items[key] = { value: value }
}
Bag.prototype[Symbol.iterator] = function* () {
  for (var key in this.items) yield [key, this.items[key].value]
}
module.exports = Bag
""",
    "pool.js": """\
const { EventEmitter } = require("events");
module.exports = class Pool extends EventEmitter {
  constructor(timeout) {
    super();
    Object.assign(this, { timeout });
  }
};
""",
    "page.js": """\
function complete(options) {
  const whole = { inner: { url: "about:blank" }, url: "", before() {} };
  if (options.url !== undefined) whole.inner.url = options.url;
  if (options.before !== undefined) whole.before = options.before;
  return whole;
}
module.exports = function open(options = {}) {
  options = complete(options);
  options.before();
  return options.inner.url;
};
module.exports.indent = function indent(text, options = {}) {
  options.depth++;
  return " ".repeat(options.depth) + text;
};
""",
    "umd.js": """\
(function (root, factory) {
  if (typeof module === "object") module.exports = factory();
  else root.shade = factory();
})(this, function () {
  function shade(level) { return new Shade(level); }
  function Shade(level) { this.level = level * 1; }
  shade.fn = Shade.prototype = { twice: function () { return this.level * 2; } };
  shade.parse = function (text) { return new Shade(Number(text.trim())); };
  shade.Shade = Shade;
  shade.Problem = class extends Error { constructor(status) { super(status.toFixed()); } };
  return shade;
});
""",
}

TEST = """\
const lists = require("./lists"), calls = require("./calls"), Bag = require("./bag"), shade = require("./umd");
lists.last([1, 2]), lists.sum([1, 2]), lists.longest(["a", "bc"]), lists.pick({ a: 1 }, ["a"]), lists.tag`a${1}`;
calls.attempt(() => 1), calls.retry(async () => "a"), calls.shout(() => "a");
calls.cached((done) => done(null, 1), () => {}), calls.defer(() => {})("a"), calls.once(() => {})(1);
const bag = Bag(2);
new Bag({ max: 1 }), bag.put("a", 1), bag.size, [...bag];
new (require("./pool"))(5), require("./page")(), require("./page")({ url: "a", before() {} });
require("./page").indent("a", { depth: 1 });
shade(1).twice(), shade.parse("2"), new shade.Problem(404);
"""

USES = """\
import Bag = require("./bag");
import calls = require("./calls");
import lists = require("./lists");
import open = require("./page");
import Pool = require("./pool");
import shade = require("./umd");

lists.last(["a"]).trim(), lists.pick({ a: "a" }, ["a"]), lists.tag`a${1}`;
calls.attempt(() => "a"), calls.retry(async () => 1).then((one) => one.toFixed());
calls.cached((done: (error: Error | null, value: unknown) => unknown) => done(null, 1), () => {});
calls.defer((text: string) => text.trim())("a"), calls.once((size: number) => size.toFixed())(1);
for (const entry of new Bag()) entry.length;
new Pool(5).timeout.toFixed(), open({ url: "a" }).trim(), open.indent("a", {});
shade.parse("2").twice().toFixed(), new shade.Shade(1).level.toFixed(), new shade.Problem(404).message.trim();
"""

MISTAKES = [
    'lists.last(["a"]).toFixed()',
    'lists.sum(["a"])',
    "lists.longest([1])",
    'lists.pick({ a: "a" }, ["a"]).a.toFixed()',
    "calls.attempt(() => 1)[0]?.toFixed()",
    "calls.shout(() => 1)",
    "new Bag().size = 1",
    "new Bag().latest.trim()",
    "shade.parse(2)",
]


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("samples"), SOURCES, TEST, entries=[*SOURCES])


def test_each_passes_the_gates_with_no_forced_cast(migrated):
    assert (migrated.test_output.code, migrated.findings, migrated.failures) == (0, [], [])
    assert [line for source in SOURCES for line in migrated.lines(source) if "as unknown as" in line] == []


def test_users_may_pass_what_the_code_takes_and_are_told_of_mistakes(migrated):
    assert migrated.errors_in(USES + "".join(f"// @ts-expect-error\n{one};\n" for one in MISTAKES)) == ""


def test_an_aligned_literal_does_not_set_the_indentation(migrated):
    assert "\n  max: number\n" in migrated.text["bag.js"]
