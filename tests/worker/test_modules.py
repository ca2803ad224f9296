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
    "modern.mjs": "import measure from 'untyped';\nexport const width = (text) => measure(text) * 2;\n",
}
OTHERS = {
    "vendor.js": "exports.CODES = { ok: 1 };\nexports.pass = function (value) { return value; };\n",
    "node_modules/untyped/index.js": "module.exports = (text) => text.length;\n",
}
TEST = """
require('.').size();
require('./ticket')(1);
require('./ping').go();
import('./modern.mjs').then((it) => it.width('ab'));
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("modules"), SOURCES, TEST, others=OTHERS, entries=["index.js"])


def test_the_result_passes_every_gate(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("index.js", "import path = require('path');"),
        ("index.js", "const unused = require('./effect') as typeof import('./effect');"),
        ("index.js", "import { Point } from './point';"),
        ("index.js", "const measure = require('untyped') as (sep: string) => number;"),
        ("index.js", "return (require('./clock') as typeof import('./clock')).now();"),
        ("index.js", "export = { Point, lazy, size: () => measure(path.sep) + CODES.ok };"),
        ("point.js", "export { Point };"),
        ("clock.js", "declare const exports: ClockExports;"),
        ("clock.js", "export = exports;"),
        ("ticket.js", "module.exports = ticket;"),
        ("ticket.js", "export { _static as static };"),
        ("ticket.js", "export = ticket;"),
        ("early.js", "module.exports = { Early };"),
        ("early.js", "export = module.exports as { Early: typeof Early };"),
        ("pong.js", "import ping = require('./ping');"),
        ("late.js", "const { Early } = require('./early') as typeof import('./early');"),
    ],
)
def test_forms(migration, source, line):
    assert line in migration.lines(source)


def test_javascript_that_stays_is_declared_without_any(migration):
    declaration = migration.survey.declarations["vendor.js"]
    assert declaration.path == "vendor.d.ts"
    assert "pass(value: unknown): unknown" in declaration.text
    assert "vendor.js" in migration.survey.uses["index.js"]


def test_a_package_without_types_is_declared_for_an_es_import(migration):
    declaration = migration.survey.declarations["package:untyped"]
    assert declaration.path == "types/untyped.d.ts"
    assert "declare module 'untyped' {" in declaration.text
    assert ": string) => number" in declaration.text


def test_a_file_that_no_type_can_mend_is_reported_at_its_own_line_and_still_declared(tmp_path):
    source = "'use strict';\nclass Box { constructor() { this.size = 1; } }\nconst pair = { a: 1, a: 2 };\nmodule.exports = { Box, pair };\n"  # noqa: E501
    migration = migrate(tmp_path, {"box.js": source})
    assert [finding.split(": ")[:2] for finding in migration.findings] == [["box.js:3", "TS1117"]]
    assert "size: number" in migration.survey.declarations["box.js"].text
