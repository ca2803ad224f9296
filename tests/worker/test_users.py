"""A package's users can make the calls that its code allows, whatever its tests happened to pass."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "index.js": """\
exports.Stack = require('./stack');
exports.tokens = require('./tokens');
exports.Queue = require('./queue');
exports.tables = require('./tables');
exports.hooks = require('./hooks');
Object.assign(exports, require('./state'));
""",
    "stack.js": """\
/** @template T */
class Stack {
  constructor() {
    this.items = [];
  }

  /** @param {T} item */
  push(item) {
    this.items.push(item);
  }

  /** @returns {T | undefined} */
  pop() {
    return this.items.pop();
  }
}
module.exports = Stack;
""",
    "tables.js": """\
/**
 * @template T, U
 * @param {Record<string, T>} table
 * @param {(value: T) => U} change
 * @returns {Record<string, U>}
 */
function mapValues(table, change) {
  const result = {};
  for (const key in table) result[key] = change(table[key]);
  return result;
}

/**
 * @template {object} T
 * @template {keyof T} K
 * @param {T} table
 * @param {K[]} keys
 * @returns {Pick<T, K>}
 */
function pick(table, keys) {
  const result = {};
  for (const key of keys) result[key] = table[key];
  return result;
}
module.exports = { mapValues, pick };
""",
    "tokens.js": """\
exports.Token = function (text) {
  this.text = text;
};
exports.Token.prototype.upper = function () {
  return this.text.toUpperCase();
};
var Failure = exports.Failure = function (code) {
  this.code = code;
};
Failure.prototype.isFatal = function () {
  return this.code > 1;
};
""",
    "queue.js": """\
var Queue = function Queue(limit) {
  if (!(this instanceof Queue)) return new Queue(limit);
  this.limit = limit;
};
module.exports = Queue;
""",
    "registry.js": "module.exports = [];\n",
    "hooks.js": """\
const names = require('./registry');
exports.add = (name) => names.push(name.trim());
""",
    "state.js": """\
function reduce(items, action) {
  switch (action.type) {
    case 'add':
      return [...items, action.item];
    case 'remove':
      return items.filter((item, at) => at !== action.index);
    default:
      return items;
  }
}
module.exports = { reduce };
""",
}

TEST = """\
const { Stack, Queue, tokens, tables, hooks, reduce } = require('./index');
const stack = new Stack();
stack.push(1);
stack.pop();
tables.mapValues({ a: 1 }, (value) => value + 1);
tables.pick({ a: 1, b: 2 }, ['a']);
new tokens.Token('a').upper();
new tokens.Failure(1).isFatal();
Queue(2);
hooks.add('a');
hooks.add('b');
reduce(reduce([], { type: 'add', item: 'a' }), { type: 'remove', index: 0 });
"""

USER = """\
import api = require('./index');
const stack: api.Stack<string> = new api.Stack<string>();
const top: string | undefined = stack.pop();
const flags: Record<string, boolean> = api.tables.mapValues({ a: 'a' }, (value) => value === 'a');
const name: string = api.tables.pick({ name: 'a', age: 1 }, ['name']).name;
const upper: string = new api.tokens.Token('a').upper();
const isFatal: boolean = new api.tokens.Failure(2).isFatal();
const limit: number = api.Queue(2).limit;
api.reduce(['a'], { type: 'add', item: 'b' });
// @ts-expect-error
stack.push(1);
// @ts-expect-error
api.tokens.text;
// @ts-expect-error
api.reduce(['a'], { type: 'remove', index: 'first' });
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("users"), SOURCES, TEST, entries=["index.js"])


def test_every_file_passes_the_gates(migration):
    assert (migration.findings, migration.failures) == ([], [])


def test_right_calls_compile_and_mistakes_do_not(migration):
    assert migration.errors_in(USER) == ""


def test_an_exported_list_has_the_type_of_what_other_files_put_in_it(migration):
    assert ": string[] = []" in migration.text["registry.js"]
    assert " as " not in migration.text["hooks.js"]
