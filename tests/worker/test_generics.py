"""What the code never looks into takes any type, and gives that type back. The tests pass only numbers."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "wrappers.js": """\
exports.once = function (fn) {
  var isDone = false, result;
  return function () {
    if (!isDone) result = fn.apply(this, arguments);
    isDone = true;
    return result;
  };
};
exports.debounce = function (fn, wait = 1) {
  let timer;
  const debounced = (...args) => {
    clearTimeout(timer);
    timer = setTimeout(() => fn(...args), wait);
  };
  debounced.cancel = () => clearTimeout(timer);
  return debounced;
};
exports.memoize = (fn) => {
  const cache = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!cache.has(key)) cache.set(key, fn(...args));
    return cache.get(key);
  };
};
exports.after = function (calls, fn) {
  let result;
  return () => {
    if (--calls <= 0) result = fn();
    return result;
  };
};
exports.inTime = (promise, ms) =>
  Promise.race([promise, new Promise((_, reject) => setTimeout(reject, ms).unref())]);
exports.logged = (fn) => async (...args) => await fn(...args);
exports.deprecate = function (fn) {
  function deprecated() { return fn.apply(this, arguments); }
  return deprecated;
};
""",
    "lists.js": """\
function at(list, place) { return list[place]; }
function last(list) { return at(list, list.length - 1); }
function groupBy(list, keyOf) {
  const groups = {};
  for (const item of list) (groups[keyOf(item)] ||= []).push(item);
  return groups;
}
function chunk(list, size) {
  return list.length <= size ? [list] : [list.slice(0, size), ...chunk(list.slice(size), size)];
}
async function mapSeries(rows, fn) {
  const results = [];
  for (const row of rows) results.push(await fn(row));
  return results;
}
/**
 * @param {Array} list
 * @param {Function} fn
 */
function keep(list, fn) { return list.filter((one) => fn(one)); }
function findLast(list, test) {
  let found;
  for (const one of list) if (test(one)) found = one;
  return found;
}
const uniqueBy = (list, keyOf = (one) => one) => {
  const seen = new Set();
  return list.filter((one) => !seen.has(keyOf(one)) && seen.add(keyOf(one)));
};
function partition(list, test) {
  const yes = [], no = [];
  for (const one of list) (test(one) ? yes : no).push(one);
  return [yes, no];
}
const inTurn = async (list, fn) => mapSeries(list, fn);
const unique = (list) => [...new Set(list)];
const toList = (value) => (Array.isArray(value) ? value : [value]);
const mapValues = (obj, fn) => Object.fromEntries(Object.entries(obj).map(([key, value]) => [key, fn(value)]));
const equal = (a, b) => JSON.stringify(a) === JSON.stringify(b);
module.exports = {
  last, findLast, groupBy, chunk, mapSeries, keep, uniqueBy, partition, unique, toList, mapValues, equal, inTurn,
};
""",
    "stores.js": """\
class Stack {
  constructor(items = []) { this.items = [...items]; }
  push(item) { this.items.push(item); }
  pop() { return this.items.pop(); }
}
class Bus {
  constructor() { this.listeners = []; }
  on(listener) { this.listeners.push(listener); }
  emit(...args) { for (const listener of this.listeners) listener(...args); }
}
class Latest {
  set(value) { this.value = value; }
  get() { return this.value; }
}
function createStore(state) {
  return { get: () => state, set(next) { state = next; } };
}
module.exports = { Stack, Bus, Latest, createStore };
""",
    "orders.js": """\
const { last } = require("./lists");
exports.newest = (orders) => last(orders).id;
exports.tax = require("./wrappers").memoize((price) => price * 0.2);
""",
    "plain.js": """\
exports.total = (list) => list.reduce((all, one) => all + one, 0);
exports.line = (items) => items.join(", ");
exports.label = (value) => `#${value}`;
exports.query = (ids) => ({ where: { id: ids } });
exports.rename = function (user, value) { user.name = value; };
exports.pad = function (list) { list.push(0); return list; };
exports.toggle = (value) => (value ? "on" : "off");
""",
}

TEST = """\
const { after, once, debounce, memoize, logged, deprecate } = require("./wrappers");
const lists = require("./lists"), stores = require("./stores"), plain = require("./plain");
const twice = (n) => n * 2;
once(() => 1)(), debounce(twice)(1), debounce(twice).cancel(), memoize(twice)(1), logged(twice)(1), deprecate(twice)(1);
lists.last([1]), lists.groupBy([1], String), lists.chunk([1, 2], 1), lists.mapSeries([1], async (n) => n);
lists.keep([1], (n) => n > 0), lists.unique([1, { id: 1 }]), lists.toList(1), lists.toList([1]);
lists.mapValues({ a: 1 }, twice), lists.equal([1], [1]);
const stack = new stores.Stack([1]), bus = new stores.Bus(), store = stores.createStore(1);
stack.push(2), stack.pop(), bus.on(() => {}), bus.emit(1), store.set(2), store.get();
plain.total([1]), plain.line([1]), plain.label(1), plain.query([1]), plain.rename({ name: 1 }, 2), plain.pad([1]);
plain.toggle(true), require("./orders").newest([{ id: 1 }]), after(1, () => 1)(), lists.findLast([1], Boolean);
lists.uniqueBy([1]), lists.partition([1], (n) => n > 0), require("./wrappers").inTime(Promise.resolve(1), 9);
require("./orders").tax(1), lists.inTurn([1], (n) => n);
const latest = new stores.Latest();
latest.set(1), latest.get();
"""

USES = """\
import lists = require("./lists");
import orders = require("./orders");
import plain = require("./plain");
import stores = require("./stores");
import wrappers = require("./wrappers");

const trim = (text: string) => text.trim();
wrappers.once(trim)("a").trim(), wrappers.debounce(trim)("a"), wrappers.memoize(trim)("a").trim();
wrappers.logged(async (text: string) => text)("a").then(trim), wrappers.deprecate(trim)("a").trim();
lists.last(["a"]).trim(), lists.groupBy([{ kind: "a" }], (one) => one.kind).a[0].kind;
lists.mapSeries(["a"], trim).then((all) => all.map(trim)), lists.keep(["a"], (one) => trim(one) === "").map(trim);
lists.inTurn([1], async (n) => `${n}`).then((all) => all.map(trim));
lists.unique(["a"]).map(trim), lists.toList("a").map(trim), lists.mapValues({ a: "a" }, trim).a.trim();
lists.uniqueBy([{ id: 1 }], (one) => one.id)[0].id, lists.partition(["a"], (one) => one === "")[0].map(trim);
wrappers.inTime(Promise.resolve("a"), 1).then(trim), orders.tax(1).toFixed();
lists.equal("a", null), lists.chunk(["a"], 1)[0].map(trim);
new stores.Stack(["a"]).pop()?.trim(), stores.createStore({ n: 1 }).get().n.toFixed();
new stores.Bus().on(trim), new stores.Bus().emit("a", {});
"""

MISTAKES = [
    "wrappers.once(trim)(1)",
    "wrappers.debounce(trim)()",
    'wrappers.memoize(trim)("a").toFixed()',
    'wrappers.deprecate(trim)("a", "b")',
    'lists.chunk(["a"], "1")',
    'lists.unique(["a"])[0].toFixed()',
    'new stores.Stack(["a"]).push(1)',
    'stores.createStore(1).set("a")',
    "new stores.Bus().on((value) => value.trim())",
    "wrappers.after(2, () => 1)().toFixed()",
    "lists.findLast([1], (one) => one > 1).toFixed()",
    "new stores.Latest<number>().get().toFixed()",
    "orders.newest([1])",
    'orders.tax("1")',
    'plain.total(["a"])',
    "plain.line([{}])",
    "plain.label({})",
    'plain.query(["a"])',
    'plain.rename({ name: "a" }, "b")',
    'plain.pad(["a"])',
    'plain.toggle("off")',
]


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("generics"), SOURCES, TEST, entries=[*SOURCES])


def test_each_passes_the_gates_and_no_value_is_cast_to_a_type_parameter(migrated):
    assert (migrated.test_output.code, migrated.findings, migrated.failures) == (0, [], [])
    lines = [line for source in SOURCES for line in migrated.lines(source)]
    assert [line for line in lines if any(f" as {name}" in line for name in ("unknown", "T", "R", "A"))] == []


def test_users_get_their_own_types_back_and_are_told_of_mistakes(migrated):
    assert migrated.errors_in(USES + "".join(f"// @ts-expect-error\n{one};\n" for one in MISTAKES)) == ""
