"""Whole runs with `--modern`."""

import json

import pytest

from tests.end_to_end.migrated import Migrated
from tests.engine.harness import Project

pytestmark = pytest.mark.slow

REWRITES = "stepstone/js-to-ts-rewrites"
MANIFEST = {"name": "till", "version": "1.0.0", "scripts": {"test": "node --test"}, "engines": {"node": ">=10"}}
TILL = {
    "package.json": json.dumps(MANIFEST, indent=2) + "\n",
    ".gitignore": "node_modules\npackage-lock.json\n",
    "index.js": "var Till = require('./lib/till');\n\nmodule.exports = function open() {\n  return new Till();\n};\n",
    "lib/till.js": "function Till() {\n  this.cents = 0;\n}\n\n"
    "Till.prototype.add = function (cents) {\n  var sum = this.cents + cents;\n  return (this.cents = sum);\n};\n\n"
    "module.exports = Till;\n",
    "test/till.test.js": "var assert = require('node:assert');\nvar test = require('node:test');\n"
    "var open = require('..');\n\ntest('adds', function () {\n  assert.equal(open().add(2), 2);\n});\n",
}


def test_a_library_is_rewritten_once_its_node_is_accepted_and_the_run_resumes_and_follows(tmp_path):
    reloading = {
        "lib/coin.js": "exports.one = 1;\n",
        "test/coin.js": "delete require.cache[require.resolve('../lib/coin')];\n",
    }
    project = Project.create(tmp_path / "project", TILL | reloading)
    untouched = project.fingerprint()

    refused = project.stepstone("run", "--modern")
    assert refused.returncode == 2 and "allows Node >=10" in refused.stderr and "--raise-engines" in refused.stderr
    flags = ["--modern", "--raise-engines", "--stack"]
    project.kill_run("published", *flags)
    first = Migrated.run(project, *flags)

    assert first.result["run"] == 1 and project.fingerprint() == untouched
    assert [it["kind"] for it in first.result["rewrites"]] == ["modules", "variables", "classes", "settings"]
    assert project.git("rev-parse", REWRITES) == first.result["rewrites"][-1]["commit"]
    assert first.result["stack"][0]["onto"] == REWRITES
    assert "class Till {\n  cents: number;\n" in first.read("src/lib/till.ts")
    assert "import open from '../index.js';" in first.read("test/till.test.js")
    assert "export const { one } = forwarded;" in first.read("src/lib/coin.ts") and "src/lib/coin.cts" in first.paths
    assert json.loads(first.read("package.json"))["engines"] == {"node": "^20.19.0 || >=22.12.0"}
    assert "its methods are not enumerable" in project.stepstone("status").stdout
    assert project.stepstone("report", "--html", str(tmp_path / "page.html")).returncode == 0
    assert "its methods are not enumerable" in (tmp_path / "page.html").read_text()

    project.commit({"index.js": TILL["index.js"] + "module.exports.currency = 'EUR';\n"})
    second = Migrated.run(project, *flags[:2])

    assert (second.result["earlier"], second.result["files"]["reused"]) == (1, 3)
    assert "export const { currency } = open;" in second.read("src/index.ts")


def test_a_kind_that_breaks_a_test_is_left_out_and_an_application_imports_real_names(tmp_path):
    copies = "test('copies', function () {\n  var all = [];\n  for (var key in open()) all.push(key);\n"
    copies += "  assert.deepEqual(all, ['cents', 'add']);\n});\n"
    manifest = json.dumps({"private": True, "scripts": MANIFEST["scripts"]})
    files = TILL | {"package.json": manifest, "test/till.test.js": TILL["test/till.test.js"] + copies}

    migrated = Migrated.of(tmp_path, files, "--modern", "--skip-rewrite", "variables", "--type-tests")

    modules, classes, _ = migrated.result["rewrites"]
    assert modules["commit"] and not classes["commit"] and '"copies" fails now' in classes["kept"][0]["reason"]
    assert "import Till from './lib/till.ts';" in migrated.read("src/index.ts")
    assert "import open from '../index.ts';" in migrated.read("src/test/till.test.ts")
    assert migrated.result["figures"]["reached_places_percent"] == 100
    assert "var sum" in migrated.read("src/lib/till.ts")
    assert json.loads(migrated.read("tsconfig.json"))["compilerOptions"]["erasableSyntaxOnly"]


def test_a_merged_migration_is_rewritten_with_the_types_that_the_team_has_given_it(tmp_path):
    stubbed = "test('reloads', function () {\n  delete require.cache[require.resolve('../lib/till')];\n});\n"
    files = TILL | {"package.json": json.dumps(MANIFEST | {"engines": {}}), "lib/coin.js": "exports.one = 1;\n"}
    project = Migrated.of(tmp_path, files | {"test/till.test.js": TILL["test/till.test.js"] + stubbed}).project
    project.git("merge", "--quiet", "stepstone/js-to-ts")
    coin = "type Coin = 1 | 2;\nvar one: Coin = 1;\n// As a constant, this would not compile.\nvar two = 2;\n"
    project.commit({"src/lib/coin.ts": coin + "export = { one: two === 3 ? 2 : one };\n"})

    migrated = Migrated.run(project, "--modern")

    assert "import Till from './lib/till.cjs';" in migrated.read("src/index.ts")
    assert "class Till {\n  declare cents: number;\n" in migrated.read("src/lib/till.cts")
    assert "  add(cents: number): number {\n    const sum" in migrated.read("src/lib/till.cts")
    assert migrated.read("src/lib/coin.ts").startswith(coin) and "export default" in migrated.read("src/lib/coin.ts")
    (variables,) = (it for it in migrated.result["rewrites"] if it["kind"] == "variables")
    assert [(it["file"], "TS2367" in it["reason"]) for it in variables["kept"]] == [("src/lib/coin.ts", True)]
    assert "import forwarded from './till.cjs';" in migrated.read("src/lib/till.ts")
    assert "nothing to merge" not in project.stepstone("report").stdout
    migrated.clone()
