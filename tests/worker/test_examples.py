"""The calls in a README and in examples widen the public types, and nothing else of them counts."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "index.js": """\
'use strict';
function label(id, suffix) { return `#${id}${suffix}`; }
function shout(text) { return text.toUpperCase(); }
function count(times) { return `${times}!`; }
function open(options) { return `${options.host}:${options.port}:${options.path}`; }
module.exports = { label, shout, count, open };
"""
}
TEST = (
    "const it = require('.'); it.label(1, 'a'); it.shout('a'); it.count(1); it.open({ host: 'a', port: 1, path: '' });"
)
OTHERS = {
    "README.md": """\
```js
const tags = require('tags');
require('fs').writeFileSync('ran', '');
```
```sh
tags.count(true)
```
```js
tags.count([ ... ] and so on
```
```javascript
tags.label('one');
tags.shout(1);
tags.shout();
tags.missing(undeclared).length;
try { tags.count(/wrong/); } catch {}
```
""",
    "examples/open.mjs": "import { open as connect } from '../index.js';\n"
    "connect({ host: 'a', port: 1, retries: 3 });\n",
    "examples/other.js": "const tags = require('other');\ntags.count('text');\n",
}


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    folder, package = tmp_path_factory.mktemp("examples"), {"name": "tags"}
    committed = [*SOURCES, "examples/open.mjs", "examples/other.js"]
    return migrate(folder, SOURCES, TEST, others=OTHERS, entries=["index.js"], package=package, committed=committed)


def test_the_examples_calls_compile(migration):
    user = "import tags = require('./index');\ntags.label('one');\ntags.open({ host: 'a', port: 1, retries: 3 });\n"
    assert (migration.findings, migration.failures, migration.errors_in(user)) == ([], [], "")


def test_what_the_code_rules_out_or_no_example_means_stays_out(migration):
    assert "function shout(text: string) " in migration.text["index.js"]
    assert "function count(times: number) " in migration.text["index.js"]


def test_they_cost_one_compilation_and_are_neither_run_nor_written(migration):
    assert [each.compilations for each in migration.survey.measures.passes if each.name == "examples"] == [1]
    assert not list(migration.folder.parent.glob("*/ran"))
    assert "example" not in str([migration.text, migration.survey.declarations])
