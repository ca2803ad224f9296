"""Types that are chosen from both of their bounds, judged by what a user's code may and may not do with them."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "walk.js": """'use strict';
function walk(root, visit) {
  const state = { node: root };
  state.update = function (replacement) {
    state.node = replacement;
  };
  for (const key of Object.keys(root)) visit(root[key], key, state);
  return state.node;
}
module.exports = walk;
""",
    "find.js": """'use strict';
function matches(text, pattern) {
  return typeof pattern === 'string' ? text === pattern : pattern.test(text);
}
function first(list, pattern) {
  return list.find((text) => matches(text, pattern));
}
module.exports = { matches, first };
""",
    "dates.js": """'use strict';
function isDate(value) {
  return Object.prototype.toString.call(value) === '[object Date]';
}
function show(value) {
  if (isDate(value)) return value.getFullYear() + '-' + value.getMonth();
  return String(value);
}
module.exports = { isDate, show };
""",
    "read.js": """'use strict';
function read(name, options, done) {
  if (typeof options === 'function') {
    done = options;
    options = {};
  }
  done(null, options.upper ? name.toUpperCase() : name);
}
module.exports = read;
""",
    "stamp.js": """'use strict';
function stamp(record) {
  record.seen = record.seen + 1;
  return record;
}
module.exports = stamp;
""",
    "lines.js": """'use strict';
const { Transform } = require('stream');
function transform(chunk, encoding, done) {
  this.rest += chunk.toString();
  this.count += 1;
  done(null, this.rest);
}
function lines() {
  const stream = new Transform({ transform });
  stream.rest = '';
  stream.count = 0;
  return stream;
}
module.exports = lines;
""",
    "words.js": """'use strict';
function words(texts) {
  return texts.reduce(function (all, text) {
    return text ? all.concat(text.split(' ')) : all.concat(0);
  }, []);
}
module.exports = words;
""",
    "both.js": """'use strict';
var stamp = require('./stamp');
module.exports = stamp;
module.exports.words = require('./words');
""",
    "index.js": "'use strict';\nexports.walk = require('./walk');\nexports.words = require('./words');\n",
}
TEST = """
const walk = require('./walk');
walk({ a: 1 }, (value, key, state) => state.update(7));
walk({ a: 'x', b: [] }, () => {});
const { matches, first } = require('./find');
matches('a', 'a'); matches('a', /a/); first(['a'], 'a');
const { show } = require('./dates');
[new Date(), 1, 'a', {}, [], null, true].forEach((value) => show(value));
const read = require('./read');
read('a', () => {}); read('a', { upper: true }, () => {});
require('./stamp')({ seen: 1 });
require('./lines')().end('a');
require('./index').words(['a b', '']);
"""

UNTESTED = {
    "sink.js": """var util = require('util')
var EventEmitter = require('events').EventEmitter

var Part = function (size) {
  this.size = size + 0
}

var Sink = function () {
  if (!(this instanceof Sink)) return new Sink()
  EventEmitter.call(this)
  this.parts = []
}
util.inherits(Sink, EventEmitter)

Sink.prototype.add = function (size) {
  this.parts.push(new Part(size))
  this.emit('added')
}

module.exports = Sink
""",
    "check.js": """const limit = 3
module.exports = function check(text) {
  const assert = require('node:assert')
  assert(text.trim())
  assert.ok(text.length < limit)
}
""",
    "queue.js": "module.exports = class Queue {\n  size() {\n    return 0\n  }\n}\n",
    "pool.js": """const Queue = require('./queue')
class Pool {
  constructor(Queue, options) {
    this.queue = new Queue()
    this.endings = options.endings || ['.js']
  }
}
exports.Pool = Pool
exports.make = (options) => new Pool(Queue, options)
""",
}


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("tested"), SOURCES, TEST, entries=list(SOURCES))


@pytest.fixture(scope="module")
def untested(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("untested"), UNTESTED)


def test_both_projects_pass_the_gates(tested, untested):
    assert tested.findings + tested.failures + untested.findings + untested.failures == []


def test_a_user_may_do_what_the_code_takes_and_no_more(tested):
    user = """
import walk = require('./walk');
import find = require('./find');
import dates = require('./dates');
import read = require('./read');
import stamp = require('./stamp');
import lines = require('./lines');
import index = require('./index');
import both = require('./both');

interface Point { x: number }
declare const point: Point;
walk(point, (value, key, state) => state.update({ anything: true }));
find.first(['a'], /a/);
// @ts-expect-error
find.first(['a'], 7);

declare const something: unknown;
if (dates.isDate(something)) something.getTime();

read('a', (error, text) => error?.message ?? text.trim());
read('a', { upper: true }, (error, text) => text.trim());
// @ts-expect-error
read('a', { upper: true });
// @ts-expect-error
read('a', () => {}, () => {});

stamp({ seen: 1, name: 'a' }).name.trim();
// @ts-expect-error
stamp({ name: 'a' });

lines().pipe(process.stdout);
lines().count.toFixed();
index.words(['a']).forEach((word) => word);
both({ seen: both.words(['a']).length });
"""
    assert tested.errors_in(user) == ""


def test_a_predicate_and_a_named_extension_take_the_place_of_casts(tested):
    assert " as " not in tested.text["dates.js"]
    assert " as " not in tested.text["words.js"]
    assert "this as" not in tested.text["lines.js"]
    assert "extends Transform {" in tested.text["lines.js"]


def test_a_module_that_is_passed_on_keeps_its_own_type(tested):
    assert "walk: typeof import('./walk');" in tested.lines("index.js")


def test_a_constructor_in_a_variable_has_its_base(untested):
    assert "interface Sink extends EventEmitter {" in untested.lines("sink.js")
    assert "this as" not in untested.text["sink.js"]


def test_one_annotation_lets_every_assertion_check(untested):
    assert "const assert: typeof import('node:assert') =" in untested.text["check.js"]
    assert {"assert(text.trim())", "assert.ok(text.length < limit)"} <= set(untested.lines("check.js"))


def test_a_setting_has_the_type_of_its_default(untested):
    assert "endings?: string[]" in untested.text["pool.js"]
