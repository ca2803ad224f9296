"""The same-program gate on the file that a build wrote, whatever its source says."""

import pytest

from tests.oracles.harness import tsconfig

ORIGINAL = """\
const { sep } = require('path');
function tag(it) { it.sep = sep; return import('os'); }
class Box { constructor() { this.size = 1; } }
module.exports = { tag, Box };
"""
SOURCE = """\
import path = require('path');
const { sep } = path;
function tag(it: { sep: string }) { it.sep = sep; return import('os'); }
class Box { declare size: number; constructor() { this.size = 1; } }
export = { tag, Box };
"""
BUILT = "// Built.\n" + ORIGINAL.replace(
    "const { sep } = require('path')", "const path = require('path'), { sep } = path"
)
MARKER = 'Object.defineProperty(exports, "__esModule", { value: true });\n'

WRONG = {
    "strict": ('"use strict";\n' + BUILT, "relies on sloppy mode"),
    "marker": (MARKER + BUILT, "`exports.__esModule` is set"),
    "format": (BUILT.replace("module.exports =", "export"), "CommonJS has become an ES module"),
    "key order": (BUILT.replace("{ tag, Box }", "{ Box, tag }"), "code has moved"),
    "hidden names": (
        BUILT.replace("module.exports", "const api") + "module.exports = api;",
        "could import `tag`, `Box`",
    ),
    "read at each use": (BUILT.replace(", { sep } = path", "").replace("= sep", "= path.sep"), "`path.sep` was `sep`"),
    "import made a require": (BUILT.replace("import('os')", "Promise.resolve(require('os'))"), "was `import"),
    "field": (BUILT.replace("Box { ", "Box { other; "), "the field `other`"),
    "cut off": (BUILT[: BUILT.index("return")], "syntax error"),
}


def findings(bench, ran, written, original=ORIGINAL, source=SOURCE):
    return bench.same_program(original, source, built={"a.js": (ran.encode(), written.encode())})


def test_a_faithful_build_passes(bench):
    assert findings(bench, ORIGINAL, BUILT) == []


@pytest.mark.parametrize(("written", "reason"), WRONG.values(), ids=WRONG)
def test_a_build_that_changes_the_program_fails_at_its_source(bench, written, reason):
    found = findings(bench, ORIGINAL, written)
    assert any(reason in it for it in found), found
    assert all(it.startswith("a.ts:") for it in found)


def test_a_plain_script_and_a_umd_file_touch_no_module(bench):
    script = "function greet() {}\n"
    umd = script + "if (typeof module === 'object') module.exports = greet;\n"
    source = umd + "export = module.exports as typeof greet;"
    assert findings(bench, script, script, script, script) == findings(bench, umd, umd, umd, source) == []
    assert findings(bench, script, MARKER + script, script, script)
    assert findings(bench, umd, umd + "module.exports = module.exports;", umd, source)


def test_a_umd_file_may_name_its_exports_if_the_build_takes_that_out(bench):
    umd = "function greet() {}\nif (typeof module === 'object') module.exports = greet;\n"
    named = "const moduleExports = module.exports as typeof greet;\nexport = moduleExports;"
    left = "const moduleExports = module.exports;\nmodule.exports = moduleExports;"
    assert findings(bench, umd, umd, umd, umd + named) == []
    assert findings(bench, umd, umd + left, umd, umd + named)
    assert findings(bench, umd, umd, umd, umd + named.replace("module.exports as", "greet as"))


def test_what_the_base_built_is_what_counts(bench):
    original, lowered = "exports.n = 2 ** 3;", '"use strict";\nexports.n = Math.pow(2, 3);'
    assert findings(bench, lowered, lowered, original, original) == []
    assert findings(bench, lowered, lowered.replace("3", "4"), original, original)
    assert findings(bench, original, lowered, original, original)


def test_an_es_module_stays_one(bench):
    original = "export const n = 1;"
    assert findings(bench, original, original, original, original) == []
    assert "has become CommonJS" in findings(bench, original, "exports.n = 1;", original, original)[0]


@pytest.mark.parametrize("options", [{"module": "commonjs"}, {"target": "es2015"}], ids=str)
def test_what_the_compiler_would_lower_is_found_before_any_build(bench, options):
    code = "async function load() { return import('os'); }"
    judgement = bench.project({"a.js": code}, {"a.ts": code, "tsconfig.json": tsconfig(**options)})
    assert "in the built file" in judgement.findings("same program")[0]
