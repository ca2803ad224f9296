"""Each way of importing and exporting, and the declarations for JavaScript that stays."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "index.js": """\
'use strict';
const path = require('path');
const unused = require('./effect');
const { Point } = require('./point');
const measure = require('untyped');
const { CODES } = require('./vendor');
function lazy() {
  return require('./clock').now();
}
module.exports = { Point, lazy, size: () => measure(path.sep) + CODES.ok };
""",
    "effect.js": "process.title = 'loaded';\n",
    "point.js": "'use strict';\nclass Point {}\nmodule.exports = { Point };\n",
    "clock.js": "'use strict';\nexports.now = () => Date.now();\n",
    "ticket.js": """\
'use strict';
function ticket(desk) {
  return desk + 1;
}
module.exports = ticket;
module.exports.static = 'T';
""",
    "early.js": "'use strict';\nclass Early {}\nmodule.exports = { Early };\nrequire('./late');\n",
    "late.js": "'use strict';\nconst { Early } = require('./early');\nmodule.exports = class Late extends Early {};\n",
    "ping.js": "'use strict';\nvar pong = require('./pong');\nexports.one = () => 1;\nexports.go = () => pong.go();\n",
    "pong.js": "'use strict';\nconst ping = require('./ping');\nexports.go = () => ping.one();\n",
    "shelf.js": """\
'use strict';
exports.LIMIT = 3;
exports.implementation = class ShelfImpl {};
exports.count = function (n) {
  return n + 1;
};
exports.twice = (n) => n * 2 + exports.LIMIT;
""",
    "stock.js": """\
'use strict';
const Shelf = require('./shelf').implementation;
var os = require('os'), util = require('util');
const { ok } = require('./codes');
const Wrapper = require('./made/Wrapper');
module.exports = class Stock extends Shelf {
  label() {
    return util.format(os.EOL, ok, Wrapper.wrap('a').length);
  }
};
""",
    "codes.js": "'use strict';\nmodule.exports = Object.freeze({ ok: 1 });\n",
    "logger.js": "'use strict';\nmodule.exports = (topic) => (text) => `${topic}: ${text}`;\n",
    "raised.js": """\
'use strict'
const os = require('os'),
  logger = require('./logger')('raised'),
  limit = 2,
  width = limit * 2,
  { ok } = require('./codes')

// Starts the clock.
require('./clock').now()
class Feed extends require('events') {}
const bell = new (require('./late'))()
const parts = { limit, shelf: require('./shelf'), Early: require('./early').Early }
const sep = os.EOL || require('path').sep
console.assert(require('util').format(ok))
exports.all = [logger('a'), width, Feed, bell, parts, sep]
exports.ticket = require('./ticket')
""",
    "barrel.js": "'use strict';\nmodule.exports = { clock: require('./clock'), shelf: require('./shelf') };\n",
    "kit.js": "module.exports = {\n  os: require('os'),\n  net: require('net'),\n  codes: require('./codes')\n};\n",
    "loose.js": "'use strict';\nexports.all = [require('anything')('a')];\nexports.n = require('wrapped')('b');\n",
    "relay.js": "'use strict';\nmodule.exports = require('./clock');\n",
    "main.js": "'use strict';\nconst ticket = require('./ticket');\nticket.logger = require('./logger');\n",
    "greet.js": "'use strict';\nmodule.exports = function (name) {\n  return WORD + name;\n};\nvar WORD = 'hi';\n",
    "tally.js": """\
'use strict';
var Tally = function (start) {
  this.count = start;
};
Tally.prototype.next = function () {
  return ++this.count;
};
module.exports = new Tally(1).next();
""",
    "modern.mjs": "import measure from 'untyped';\nexport const width = (text) => measure(text) * 2;\n",
}
OTHERS = {
    "vendor.js": "exports.CODES = { ok: 1 };\nexports.pass = function (value) { return value; };\n",
    "made/Wrapper.js": "exports.wrap = (text) => `[${text}]`;\n",
    "node_modules/anything/index.js": "module.exports = (text) => text;\n",
    "node_modules/anything/index.d.ts": "declare const anything: any;\nexport = anything;\n",
    "node_modules/wrapped/index.js": "module.exports = (text) => text.length;\n",
    "node_modules/wrapped/index.d.ts": "export default function wrapped(text: string): number;\n",
    "node_modules/untyped/index.js": "module.exports = (text) => text.length;\n",
}
TEST = """
require('.').size();
require('./ticket')(1);
require('./ping').go();
require('./shelf').count(1);
require('./shelf').twice(1);
new (require('./stock'))().label();
require('./raised');
require('./main');
require('./greet')('you');
require('./tally');
import('./modern.mjs').then((it) => it.width('ab'));
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    return migrate(folder, SOURCES, TEST, others=OTHERS, entries=["index.js"], committed=[*SOURCES, "vendor.js"])


def test_the_result_passes_every_gate(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("index.js", "import path = require('path');"),
        ("index.js", "require('./effect');"),
        ("index.js", "import type unused = require('./effect');"),
        ("kit.js", "codes: codes"),
        ("kit.js", "0 && (module.exports.os = 0);"),
        ("loose.js", "const n = (require('wrapped') as typeof import('wrapped').default)('b');"),
        ("relay.js", "export = require('./clock') as typeof import('./clock');"),
        ("main.js", "ticket.logger = logger;"),
        ("ticket.js", "let logger: typeof import('./logger');"),
        ("greet.js", "export = api;"),
        ("tally.js", "} as TallyConstructor;"),
        ("index.js", "import Point = point.Point;"),
        ("index.js", "import measure = require('untyped');"),
        ("index.js", "return (require('./clock') as typeof import('./clock')).now();"),
        ("index.js", "const api = module.exports = { Point, lazy, size: () => measure(path.sep) + CODES.ok };"),
        ("point.js", "declare namespace module.exports {"),
        ("point.js", "export { Point };"),
        ("point.js", "export = api;"),
        ("index.js", "const { CODES } = vendor;"),
        ("clock.js", "const now = module.exports.now = () => Date.now();"),
        ("ping.js", "declare const exports: PingExports;"),
        ("ping.js", "export = exports;"),
        ("shelf.js", "class ShelfImpl {}"),
        ("shelf.js", "exports.implementation = ShelfImpl;"),
        ("shelf.js", "export { LIMIT, ShelfImpl as implementation, count, twice };"),
        ("shelf.js", "const count = module.exports.count = function (n: number) {"),
        ("shelf.js", "const twice = module.exports.twice = (n: number) => n * 2 + exports.LIMIT;"),
        ("stock.js", "import Shelf = shelf.implementation;"),
        ("stock.js", "import os = require('os');"),
        ("stock.js", "import util = require('util');"),
        ("stock.js", "import Wrapper = require('./made/Wrapper');"),
        ("stock.js", "class Stock extends Shelf {"),
        ("stock.js", "export = Stock;"),
        ("codes.js", "export = Object.freeze({ ok: 1 });"),
        ("ticket.js", "module.exports = ticket;"),
        ("ticket.js", "export { _static as static };"),
        ("ticket.js", "export = ticket;"),
        ("early.js", "module.exports = { Early };"),
        ("early.js", "export = module.exports as { Early: typeof Early };"),
        ("pong.js", "import ping = require('./ping');"),
        ("late.js", "const { Early } = early;"),
    ],
)
def test_forms(migration, source, line):
    assert line in migration.lines(source)


def test_a_load_becomes_an_import_above_its_statement_if_nothing_can_tell(migration):
    assert """\
import os = require('os')
import createLogger = require('./logger')
const logger = createLogger('raised'),
  limit = 2,
  width = limit * 2
import codes = require('./codes')
const { ok } = codes

import clock = require('./clock')
// Starts the clock.
clock.now()
import Events = require('events')
class Feed extends Events {}
import Late = require('./late')
const bell = new Late()
import shelf = require('./shelf')
import early = require('./early')
const parts = { limit, shelf, Early: early.Early }
const sep = os.EOL || (require('path') as typeof import('path')).sep
console.assert((require('util') as typeof import('util')).format(ok))
""" in migration.text["raised.js"]
    assert "import ticket = require('./ticket')" in migration.lines("raised.js")
    # Node stops looking for names at the first `require`.
    assert "shelf: require('./shelf') as typeof import('./shelf')" in migration.text["barrel.js"]


def test_an_unused_variable_stays_where_rewire_can_reach_it(tmp_path):
    sources = {"a.js": "'use strict';\nvar os = require('os');\nexports.n = 1;\n"}
    migration = migrate(tmp_path, sources, others={"node_modules/rewire/index.js": ""})
    assert "var os = require('os') as typeof import('os');" in migration.lines("a.js")


def test_javascript_that_stays_is_declared_beside_it_by_use(migration):
    declaration = migration.survey.declarations["vendor.js"]
    assert declaration.path == "vendor.d.ts"
    assert "CODES: Codes;" in declaration.text
    assert "interface Codes {\n  ok: number;\n}" in migration.text["index.js"]
    assert "vendor.js" in migration.survey.uses["index.js"]


def test_generated_javascript_is_declared_where_its_generator_does_not_write(migration):
    declaration = migration.survey.declarations["made/Wrapper.js"]
    assert (declaration.path, declaration.ambient) == ("types/made/Wrapper.d.ts", True)
    assert "declare module '*/made/Wrapper' {" in declaration.text
    assert "wrap(text: string): string;" in declaration.text


def test_a_package_without_types_is_declared_once_for_both_ways_of_importing(migration):
    declaration = migration.survey.declarations["package:untyped"]
    assert declaration.path == "types/untyped.d.ts"
    assert "declare module 'untyped' {" in declaration.text
    assert ": string) => number" in declaration.text


def test_a_file_that_no_type_can_mend_is_reported_at_its_own_line_and_still_declared(tmp_path):
    source = "'use strict';\nclass Box { constructor() { this.size = 1; } }\nconst pair = { a: 1, a: 2 };\nmodule.exports = { Box, pair };\n"  # noqa: E501
    migration = migrate(tmp_path, {"box.js": source})
    assert [finding.split(": ")[:2] for finding in migration.findings] == [["box.js:3", "TS1117"]]
    assert "size: number" in migration.survey.declarations["box.js"].text


def test_typescript_that_takes_names_with_es_imports_still_compiles(tmp_path):
    sources = {
        "plain.js": "function one() { return 1; }\nmodule.exports = { one };\n",
        "mixed.js": "module.exports = { two() { return 2; }, three: 3 };\n",
        "shape.js": "/** @typedef {{ x: number }} Spot */\nclass Shape {}\nexports.Shape = Shape;\n",
    }
    merged = """\
import { one } from './plain';
import { two, three } from './mixed';
import { Shape } from './shape';
import type { Spot } from './shape';
export const all: [Shape, Spot] = [new Shape(), { x: one() + two() + three }];
"""
    migration = migrate(tmp_path, sources, others={"merged.ts": merged})
    assert (migration.findings, migration.failures, migration.errors_in(merged)) == ([], [], "")


def test_an_unused_es_import_still_loads_and_an_excluded_file_lends_no_key(tmp_path):
    main = "import { unused } from './effect.mjs';\nimport own from './own.cjs';\nexport const role = own.get('a');\n"
    own = "module.exports = { byKey: { 'ak-7f3': 'admin' }, get(key) { return this.byKey[key]; } };\n"
    sources = {"main.mjs": main, "effect.mjs": "export const unused = 1;\n"}

    migration = migrate(tmp_path, sources, others={"own.cjs": own}, withheld=["own.cjs"])

    assert (migration.findings, migration.failures) == ([], [])
    assert migration.lines("main.mjs")[0] == "import './effect.mjs';"
    assert "7f3" not in migration.survey.model_dump_json()


def test_a_caught_value_that_is_taken_apart_gets_a_type(tmp_path):
    source = """\
exports.explain = function (work) {
  try {
    return work();
  } catch ({ message, code, response: { status } = {} }) {
    return code === 'E' ? message.trim() : status + 1;
  }
};
exports.quiet = function (work) {
  try { work(); } catch ({ message }) { message += '!'; return message; }
};
"""

    migration = migrate(tmp_path, {"index.js": source}, entries=["index.js"])

    assert migration.failures == []
    assert "catch (error) { let { message } = error as Error; message += '!';" in migration.text["index.js"]
