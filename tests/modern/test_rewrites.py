"""What the rewriter makes of files, with the judge's consent."""

import json

import pytest

from orchestrator.contracts import Settings
from orchestrator.modern.scope import following
from tests.modern.harness import APPLICATION, PAIRS, node, read, rewritten, services, write

LIBRARY = '{"name": "lib", "version": "1.0.0", "main": "index.js"}\n'


def test_the_pairs_are_what_is_written_today_and_run_the_same(tmp_path):
    after, kept = rewritten(tmp_path, read(PAIRS / "before"))

    assert after == read(PAIRS / "after"), "run `make pairs`, and read the diff"
    assert node(PAIRS / "after", "test/all.js") == node(PAIRS / "before", "test/all.js") != ""
    assert [it.partition(":")[0] for it in kept] == ["lib/legacy.js", "lib/variables.js", "lib/classes.js"]


def test_a_late_import_goes_above_a_first_statement_that_is_exported(tmp_path):
    late = "class A {}\nmodule.exports = A;\nconst path = require('path');\nA.sep = path.sep;\n"
    files = {"package.json": APPLICATION, "index.js": "new (require('./a'))();\n", "a.js": late}

    after, kept = rewritten(tmp_path, files, ["modules"])

    assert after["a.js"].startswith("import path from 'path';\n\nexport default class A {}") and kept == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "#!/usr/bin/env node\n"])
def test_files_as_people_save_them(tmp_path, start, newline):
    code = "'use strict'\nvar path = require('path')\n\n// \U0001f600\nfunction A () {\n\tthis.a = path.sep\n}\n"
    code += "A.prototype.m = function () {\n\tvar b = `\n${this.a}`\n\treturn b\n}\nmodule.exports = A"
    files = {"package.json": APPLICATION, "index.js": (start + code).replace("\n", newline)}

    after, kept = rewritten(tmp_path, files)

    text = after["index.js"]
    assert text.replace("\r", "").startswith(f"{start}import path from 'path'\n") and not kept
    assert f"\t\tconst b = `{newline}${{this.a}}`{newline}\t\treturn b" in text
    assert text.count("\n") == text.count(newline)


def test_a_package_has_the_same_shape_for_require_and_import(tmp_path):
    files = {
        "package.json": LIBRARY,
        "index.js": "exports.z = 1;\nexports.static = require('./lib/a');\nexports.b = require('./lib/b').b;\n",
        "lib/a.js": "module.exports = function () { return 2; };\n",
        "lib/b.js": "this.b = 3;\nexports.c = 4;\n",
    }
    use = """
        const lib = require('.');
        lib.z++;
        import('./index.js').then((it) => console.log(lib, it.default === lib, it.static === lib.static, it.b));
        console.log(require('./lib/a')(), require('./lib/b'));
    """

    after, _ = rewritten(tmp_path / "before", files)

    old, new = (
        node(it, "--input-type=commonjs", "-e", use) for it in (tmp_path / "before", write(tmp_path / "new", after))
    )
    assert new == old.replace("(anonymous)]", ": a]").replace("Function :", "Function:")
    assert "export default" in after["index.js"] and after["lib/b.cjs"] == files["lib/b.js"]


def test_a_dependency_is_imported_in_the_way_that_it_allows(tmp_path):
    dual = {"exports": {"import": "./a.mjs", "require": "./a.js"}}
    files = {
        "package.json": APPLICATION,
        "index.js": "const { a } = require('plain');\nconst { b } = require('hidden');\nconst dual = require('dual');\n"
        "const c = require('plain/c');\nconsole.log(a, b, dual.d, c);\n",
        "node_modules/plain/index.js": "exports.a = 1;",
        "node_modules/plain/c.js": "module.exports = 3;",
        "node_modules/hidden/index.js": "Object.assign(exports, { b: 2 });",
        "node_modules/dual/package.json": json.dumps(dual),
        "node_modules/dual/a.js": "exports.d = 4;",
        "node_modules/dual/a.mjs": "export const d = 4;",
    }

    after, _ = rewritten(tmp_path / "before", files)

    assert after["index.js"].startswith(
        "import { a } from 'plain';\nimport hidden from 'hidden';\nimport * as dual from 'dual';\n"
        "import c from 'plain/c.js';\n\nconst { b } = hidden;\n"
    )
    assert node(write(tmp_path / "after", after), "index.js") == "1 2 4 3\n"


def test_settings_are_loaded_before_what_reads_them(tmp_path):
    files = {
        "package.json": APPLICATION,
        "index.js": "require('dotenv').config();\nrequire('./a');\nprocess.env.B = 2;\nconsole.log(require('./b'));\n",
        "a.js": "console.log(process.env.A);\n",
        "b.js": "module.exports = process.env.B;\n",
        "node_modules/dotenv/index.js": "exports.config = () => { process.env.A = 1; };",
        "node_modules/dotenv/config.js": "require('.').config();",
        "node_modules/dotenv/package.json": '{"exports": {".": "./index.js", "./config": "./config.js"}}',
    }

    after, (kept,) = rewritten(tmp_path / "before", files)

    assert after["index.js"].startswith("import 'dotenv/config';\nimport './a.js';\n") and "runs first" in kept
    assert node(write(tmp_path / "after", after), "index.js") == "1\n2\n"


def test_what_is_not_rewritten_stays_commonjs_under_a_name_that_says_so(tmp_path):
    manifest = {"private": True, "main": "index.js", "scripts": {"seed": "node tools.config", "a": "x ./.eslintrc.js"}}
    others = dict.fromkeys([".eslintrc.js", "tools.config.js", "examples/a/b.js", "public/a.js"], "module.exports = 1;")
    files = {"package.json": json.dumps(manifest), "index.js": "exports.a = 1;\n"} | others

    after, _ = rewritten(tmp_path, files)

    assert after.keys() - files.keys() == {".eslintrc.cjs", "tools.config.cjs", "examples/package.json"}
    assert json.loads(after["package.json"])["scripts"] == {"seed": "node tools.config.cjs", "a": "x ./.eslintrc.cjs"}


@pytest.mark.parametrize(
    ("members", "real"),
    [
        ("declare a: 1; declare b: 1; constructor() { this.a = 1; this.b = this.a; }", ["a", "b"]),
        ("declare b: 1; declare a: 1; constructor() { this.a = 1; this.b = 1; }", ["a"]),
        ("declare a: 1; declare b: 1; constructor() { this.a = 1; f(this); this.b = 1; }", ["a"]),
        ("declare a: 1; constructor() { this.a = this.a.bind(this); }", []),
        ("declare size: 1; constructor() { this.size = 1; }", []),
    ],
)
def test_a_field_is_real_only_if_no_code_could_tell(members, real):
    texts = {"a.ts": f"class A {{ {members} }}", "b.ts": "class B extends A { set size(it: 1) {} }"}

    text = (texts | services()[0].finish(texts, fields=True, real_endings=False))["a.ts"]

    assert [name for name in ("a", "b", "size") if f" {name}: 1" in text and f"declare {name}" not in text] == real


MAIN = "exports.a = 1;\nif (require.main === module) console.log(1);\n"
SCRIPT = "#!/usr/bin/env node\nconsole.log(require('..').a);\n"


def test_programs_that_no_test_loads_still_run(tmp_path):
    files = {
        "package.json": APPLICATION,
        "index.js": "const os = require('os'); const path = require('path')\nlet a = 1\nmodule.exports = { a }\na++\n",
        "other.js": "exports.b = function () {\n  try { f() } catch (e) { var e = 1 }\n  var c = e\n}\n",
        "bin/www": SCRIPT,
        "total.js": "total = 3;\nconsole.log(total);\n",
    }

    after, _ = rewritten(tmp_path / "before", files)

    folder = write(tmp_path / "after", after)
    assert [node(folder, it) for it in ("bin/www", "total.cjs")] == ["1\n", "3\n"]
    assert "export default" in after["index.js"] and "const c = e" in after["other.js"]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"jobs/a.js": MAIN, "b.js": "require('child_process').fork(__dirname + '/jobs/a.js');"}, "b.js has"),
        ({"jobs/a.js": MAIN, "Dockerfile": "CMD node /app/jobs/a.js"}, "Dockerfile has"),
        ({"jobs/a.js": MAIN, "run.sh": "for job in jobs/*.js; do node $job; done"}, "run.sh has"),
        ({"jobs/a.js": MAIN, "package.json": LIBRARY}, "users can load jobs/a.js"),
        ({"www": SCRIPT + "console.log(module.id);"}, "no ending"),
        ({".gitignore": "config/local.js\n"}, "git ignores config/local.js"),
    ],
)
def test_a_package_stays_commonjs_if_a_file_could_not_follow(tmp_path, files, why):
    files = {"package.json": APPLICATION, "index.js": "exports.a = 1;\n", "c.js": "exports.c = 1;\n"} | files

    after, kept = rewritten(tmp_path, files, ["modules"])

    assert after == files and why in kept[0]


def test_a_renamed_file_stays_in_the_scope_or_out_of_it():
    settings = Settings(source=("lib/*.js",), exclude=("lib/key.js",))

    followed = following(settings, ["lib/a.js", "lib/key.js", "b.js"], ["lib/a.cjs", "lib/key.cjs", "b.cjs"])

    assert followed.source == ("lib/*.js", "lib/a.cjs", "lib/key.cjs")
    assert followed.exclude == ("lib/key.js", "lib/key.cjs")


def test_the_functions_of_a_class_that_users_require_stay_enumerable(tmp_path):
    code = "function A() {}\nA.prototype.m = function () {};\nA.make = function () {};\nmodule.exports = A;\n"

    after, _ = rewritten(tmp_path, {"package.json": LIBRARY, "index.js": code})

    assert "class A {" in after["index.js"] and "\nA.make = function () {};" in after["index.js"]
