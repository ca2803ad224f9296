"""Types that go beyond what the tests passed: from flow, from the code's own words, and from use."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "tree.js": """\
'use strict';
class Node {
  constructor(depth) {
    this.depth = depth;
    this._parentNode = null;
  }
  adopt(child) {
    child._parentNode = this;
  }
}
class Sized {
  area() {
    return this.depth * 2;
  }
}
class Leaf extends Node {}
class Twig extends Node {}
function mixin(target, source) {
  for (const key of Object.getOwnPropertyNames(source)) {
    if (key !== 'constructor') Object.defineProperty(target, key, Object.getOwnPropertyDescriptor(source, key));
  }
}
mixin(Leaf.prototype, Sized.prototype);
mixin(Twig.prototype, Sized.prototype);
function isRoot(candidate) {
  return candidate._parentNode === null && candidate.depth === 0;
}
function describe(otherLeaf) {
  return format(otherLeaf.area());
}
function format(amount) {
  return amount.toFixed(1);
}
module.exports = { Node, Leaf, Twig, isRoot, describe };
""",
    "stack.js": """\
'use strict';
class Stack {
  constructor() {
    this.items = [];
  }
  push(item) {
    this.items.push(item);
  }
  pop() {
    return this.items.pop();
  }
}
function logged(label, value) {
  console.log(label.trim());
  return value;
}
function align(text, side) {
  switch (side) {
    case 'left':
      return text.padEnd(8);
    case 'right':
      return text.padStart(8);
    default:
      throw new Error('no such side');
  }
}
function visit(names, callback) {
  const cursor = { index: 0, isLast: false, total: names.length };
  for (const name of names) {
    cursor.isLast = ++cursor.index === cursor.total;
    callback.call(cursor, name);
  }
}
module.exports = { Stack, logged, align, visit };
""",
    "request.js": """\
'use strict';
var request = module.exports = {};
request.header = function (name) {
  return name.toLowerCase();
};
Object.defineProperty(request, 'secure', { get: function () { return this.header('A') === 'a'; } });
""",
    "bugs.js": """\
'use strict';
function add(one, other) {
  return one + other;
}
/** @param {string} count */
function double(count) {
  return count * 2;
}
function shout(text) {
  if (typeof text === 'strnig') return '';
  return text.toUppercase() + add(1, 2, 3);
}
module.exports = { double, shout: () => shout('a') };
""",
}
TEST = """
const { Leaf, Twig } = require('./tree');
new Leaf(1).adopt(new Twig(2));
const { Stack, logged, align, visit } = require('./stack');
const stack = new Stack();
stack.push(1);
stack.pop();
logged('a', 1);
align('a', 'left');
visit(['a'], function () {});
require('./request').secure;
require('./bugs').double(2);
"""
USER = """
import { Stack, logged, align, visit } from './stack';
import request = require('./request');
const stack = new Stack<string>();
stack.push(align('a', 'right'));
const top: string | undefined = stack.pop();
const day: Date = logged('day', new Date());
visit(['a'], function (name) { console.log(this.isLast, name.length, top, day); });
const secure: boolean = request.secure;
// @ts-expect-error: not a side
align('a', 'middle');
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("inference"), SOURCES, TEST)


def test_the_result_passes_every_gate(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


def test_users_are_not_held_to_what_the_tests_passed(migration):
    assert migration.errors_in(USER) == ""


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("tree.js", "function isRoot(candidate: Node) {"),
        ("tree.js", "function describe(otherLeaf: Leaf) {"),
        ("tree.js", "function format(amount: number) {"),
        ("tree.js", "interface Leaf extends Pick<Sized, 'area'> {}"),
        ("tree.js", "interface Sized extends Node {}"),
        ("stack.js", "class Stack<T = unknown> {"),
        ("stack.js", "function logged<T>(label: string, value: T) {"),
        ("stack.js", "function align(text: string, side: 'left' | 'right') {"),
    ],
)
def test_declarations(migration, source, line):
    assert line in migration.lines(source)


def test_likely_bugs_are_reported_at_the_lines_of_the_original(migration):
    assert [str(bug) for bug in migration.survey.bugs] == [
        "bugs.js:6: `count` is documented as string, but the tests saw only number",
        "bugs.js:10: `typeof text === 'strnig'` names a result that `typeof` never has",
        "bugs.js:11: `add` is given 3 arguments, and takes only 2",
        "bugs.js:11: `toUppercase` is used nowhere else; `toUpperCase` may be meant",
    ]
