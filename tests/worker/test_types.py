"""Where types come from: observed values, JSDoc, call sites and use. Each source here shows one thing."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "observed.js": """\
'use strict';
function label(count, unit, options) {
  if (typeof count !== 'number') throw new TypeError('count');
  options = options || {};
  return (options.prefix || '') + count + (unit || '');
}
function each(items, visit) {
  items.forEach((item, index) => visit(item.name, index));
}
module.exports = { label, each };
""",
    "fields.js": """\
'use strict';
const kSeen = Symbol('seen');
class Base extends Error {
  constructor(code) {
    super('failed');
    this.name = 'Base';
    this.code = code;
    this[kSeen] = new Map();
  }
  see(key) {
    this[kSeen].set(key, 1);
  }
}
class Late extends Base {
  constructor(days) {
    super('late');
    this.days = days;
  }
}
module.exports = { Base, Late };
""",
    "line.js": """\
'use strict';
const { Writable } = require('stream');
class Shape {
  constructor(name) {
    this.name = name;
  }
  describe() {
    return this.name + this.area().toFixed(this.digits);
  }
}
class Square extends Shape {
  constructor(...args) {
    super(...args);
  }
  area() {
    return 4;
  }
  get digits() {
    return 1;
  }
}
class Sink extends Writable {
  end() {}
}
function configure(options) {
  if (options.depth !== undefined && typeof options.depth !== 'number') throw new TypeError('depth');
  return options.depth;
}
module.exports = { Square, Sink, configure };
""",
    "stack.js": """\
'use strict';
const { EventEmitter } = require('events');
const util = require('util');
function Stack(limit) {
  EventEmitter.call(this);
  this.limit = limit;
  this.items = [];
}
util.inherits(Stack, EventEmitter);
Stack.prototype.push = function (item) {
  this.items.push(item);
  this.emit('push');
  return this;
};
module.exports = Stack;
""",
    "holder.js": """\
'use strict';
var shelf = module.exports = {};
shelf.init = function (size) {
  this.size = size;
};
shelf.fits = function (width) {
  return width <= this.size;
};
""",
    "documented.js": """\
// @ts-check
'use strict';

/**
 * A place on the map.
 * @typedef {object} Spot
 * @property {number} x Metres east.
 * @property {string} [name]
 */

/**
 * The first that passes.
 * @template T
 * @param {T[]} items In order.
 * @param {(item: T) => boolean} passes
 * @returns {T | undefined}
 */
function first(items, passes) {
  return items.find(passes);
}

/** @param {Spot} spot */
function east(spot) {
  return spot.x;
}

/** @param {string} id */
function wrong(id) {
  return String(id);
}
module.exports = { first, east, wrong };
""",
    "unreached.js": """\
'use strict';
function shout(words, done) {
  const text = words.toUpperCase();
  done(pad(text, 8));
}
function pad(text, width) {
  return [text, width];
}
function parse(text) {
  const data = JSON.parse(text);
  try {
    return data.size * 2;
  } catch (error) {
    return error.message;
  }
}
function sum() {
  let total = 0;
  for (let at = 0; at < arguments.length; at++) total += arguments[at];
  return total;
}
function fail() {
  const error = new Error('no');
  error.status = sum(400, 4);
  throw error;
}
module.exports = { shout, parse, fail };
""",
}

TEST = """
const assert = require('assert');
const { label, each } = require('./observed');
assert.equal(label(1, 'kg', { prefix: '~' }), '~1kg');
assert.equal(label(2, undefined, {}), '2');
assert.throws(() => label('three'));
each([{ name: 'a', unused: true }], () => {});
const { Late } = require('./fields');
new Late(3).see('a');
const { Square, Sink, configure } = require('./line');
new Square('a').describe();
new Sink().end();
configure({ depth: 1 });
assert.throws(() => configure({ depth: 'deep' }));
const Stack = require('./stack');
new Stack(2).push('a');
const shelf = require('./holder');
shelf.init(3);
assert(shelf.fits(2));
const { first, east, wrong } = require('./documented');
first([1], (n) => n > 0);
east({ x: 1 });
wrong(7);
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("types"), SOURCES, TEST)


def test_the_instrumented_code_passes_its_test_and_the_result_every_gate(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


def test_parameters_take_what_was_observed_but_not_what_was_refused(migration):
    assert "function label(count: number, unit?: string, options?: { prefix?: string }) {" in migration.lines(
        "observed.js"
    )


def test_an_object_has_only_the_members_that_the_source_uses_and_a_callback_those_of_its_call(migration):
    expected = "function each(items: { name: string }[], visit: (name: string, index: number) => void) {"
    assert expected in migration.lines("observed.js")
    assert "items.forEach((item, index) => visit(item.name, index));" in migration.lines("observed.js")


def test_fields_are_declared_without_code_in_the_class_that_sets_them(migration):
    declared = [line for line in migration.lines("fields.js") if line.startswith("declare") and line.endswith(";")]
    assert declared == ["declare code: string;", "declare [kSeen]: Map<string, number>;", "declare days: number;"]


def test_a_constructor_function_gets_a_class_and_its_methods_stay_as_they_were(migration):
    assert """\
declare class Stack extends EventEmitter {
  constructor(limit: number);
  limit: number;
  items: string[];
  push(item: string): this;
}

function Stack(this: Stack, limit: number) {
""" in migration.text["stack.js"]
    assert "Stack.prototype.push = function (item) {" in migration.lines("stack.js")


def test_an_object_that_is_given_methods_gets_an_interface_and_one_cast(migration):
    assert (
        "  size: number;\n  init(size: number): void;\n  fits(width: number): boolean;\n" in migration.text["holder.js"]
    )
    assert [line for line in migration.lines("holder.js") if " as " in line] == [
        "var shelf = module.exports = {} as Shelf;"
    ]


def test_jsdoc_types_become_real_and_the_prose_stays(migration):
    text = migration.text["documented.js"]
    assert "/** A place on the map. */\ninterface Spot {\n  /** Metres east. */\n  x: number;\n" in text
    assert (
        """\
/**
 * The first that passes.
 * @param items In order.
 */
function first<T>(items: T[], passes: (item: T) => boolean): T | undefined {
"""
        in text
    )
    assert "\n\nfunction east(spot: Spot) {" in text
    assert "@ts-check" not in text


def test_jsdoc_that_the_tests_contradict_is_widened(migration):
    assert "function wrong(id: string | number) {" in migration.lines("documented.js")


def test_code_that_no_test_reaches_is_typed_from_its_body_and_its_callers(migration):
    lines = migration.lines("unreached.js")
    assert any(line.startswith("function shout(words: string, done: (") for line in lines)
    assert "function pad(text: string, width: number) {" in lines
    assert "const data: { size: number } = JSON.parse(text);" in lines


def test_declarations_come_before_casts(migration):
    lines = migration.lines("unreached.js")
    assert "const error: Error & { status?: number } = new Error('no');" in lines
    assert "function sum(...args: unknown[]): number;" in lines
    assert [line for line in lines if " as " in line] == ["return (error as Error).message;"]


def test_what_only_subclasses_define_is_declared_beside_the_base_class(migration):
    assert "interface Shape {\n  digits: number;\n  area(): number;\n}\n\nclass Shape {" in migration.text["line.js"]


def test_a_constructor_that_forwards_its_arguments_takes_what_its_base_does(migration):
    assert "constructor(...args: ConstructorParameters<typeof Shape>) {" in migration.lines("line.js")


def test_a_value_that_a_guard_refuses_stays_out_of_a_member(migration):
    assert "function configure(options: { depth?: number }) {" in migration.lines("line.js")
