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
    "modern.mjs": "import measure from 'untyped';\nexport const width = (text) => measure(text) * 2;\n",
}
OTHERS = {
    "vendor.js": "exports.CODES = { ok: 1 };\nexports.pass = function (value) { return value; };\n",
    "made/Wrapper.js": "exports.wrap = (text) => `[${text}]`;\n",
    "node_modules/untyped/index.js": "module.exports = (text) => text.length;\n",
}
TEST = """
require('.').size();
require('./ticket')(1);
require('./ping').go();
require('./shelf').count(1);
require('./shelf').twice(1);
new (require('./stock'))().label();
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
        ("index.js", "const unused = require('./effect') as typeof import('./effect');"),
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
