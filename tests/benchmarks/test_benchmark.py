"""The benchmark, with the real tools, on one tiny project."""

import json
import sys

import pytest

from benchmarks import projects, shipping
from benchmarks.__main__ import main
from benchmarks.commands import Failed, git, measure
from benchmarks.results import Result, pooled
from tests.engine.harness import Project

FILES = {
    "package.json": json.dumps({"name": "twice", "version": "1.0.0", "scripts": {"test": "node test/twice.js"}}),
    "index.js": '"use strict";\nfunction twice(n) {\n  return n * 2;\n}\nmodule.exports = twice;\n',
    "extra.js": "module.exports = 1;\n",
    "test/twice.js": 'require("assert").equal(require("..")(2), 4);\n',
}


@pytest.fixture
def benchmark(tmp_path):
    """Runs the command on the project, and gives its one result."""
    Project.create(tmp_path / "projects/twice", FILES)
    (tmp_path / "manifest.json").write_text(json.dumps([{"name": "twice", "source": ["index.js"]}]))

    def run(*flags):
        paths = [f"--output={tmp_path / 'output'}", f"--manifest={tmp_path / 'manifest.json'}"]
        assert main([str(tmp_path / "projects"), *paths, *flags]) == 0
        (result,) = json.loads((tmp_path / "output/results.json").read_text())["results"]
        return result

    return run


@pytest.mark.slow
def test_a_result_is_measured_and_kept_and_can_be_checked_later(benchmark, tmp_path, capsys):
    (tmp_path / "twice.cts").write_text(
        'import twice = require("twice");\nconst four: number = twice(2);\n// @ts-expect-error\ntwice({});\n'
    )

    result = benchmark("--tool=stepstone")

    assert (result["passed"], result["files"], result["migrated"]) == (True, 1, 1)
    assert 0 < result["seconds"] < result["wall_seconds"]
    assert "| stepstone | twice   | pass " in capsys.readouterr().out
    assert benchmark("--tool=stepstone", f"--consumers={tmp_path}") == result | {"checks": {"consumer": None}}
    assert sum(each["compilations"] for each in result["survey"]["passes"]) > 0
    assert benchmark("--tool=stepstone", "--types")["types"] == {"places": 1, "reached": 1, "contradicted": 0}


@pytest.mark.slow  # ts-migrate brings some 480 packages
def test_ts_migrate_is_judged_by_the_same_gates(benchmark):
    result = benchmark("--tool=ts-migrate", "--fresh-clone")

    assert (result["migrated"], result["figures"]["any_keywords"]) == (1, 1)
    assert "no hatches" in result["failures"]
    assert "`npm test` failed" in result["checks"]["fresh clone"]


def test_a_clone_whose_tests_fail_is_reported(tmp_path):
    project = Project.create(tmp_path / "twice", FILES | {"index.js": "module.exports = () => 5;\n"})
    with pytest.raises(Failed, match="`npm test` failed"):
        shipping.fresh_clone(project.folder, "main")


def test_a_project_that_has_its_own_types_package_is_refused(tmp_path, capsys):
    manifest = {"name": "@shop/twice", "devDependencies": {"@types/shop__twice": "1"}}
    Project.create(tmp_path / "projects/twice", FILES | {"package.json": json.dumps(manifest)})
    main([str(tmp_path / "projects"), f"--output={tmp_path / 'output'}", "--tool=stepstone"])
    printed = capsys.readouterr()
    assert "fail: did not finish" in printed.out
    assert "depends on @types/shop__twice" in printed.err


def test_a_release_is_fetched_as_a_repository_without_its_tooling(tmp_path):
    projects.fetch(projects.Project(name="minimist", npm="minimist@1.2.8", test="node ."), tmp_path / "minimist")
    package = json.loads(git(tmp_path / "minimist", "show", "HEAD:package.json"))
    assert (package["version"], package["devDependencies"], package["scripts"]["test"]) == ("1.2.8", {}, "node .")
    assert "pretest" not in package["scripts"]
    assert [each.source for each in projects.choose(tmp_path, projects.MANIFEST, [], fetching=False)] == [("index.js",)]


def test_counts_are_pooled_before_dividing():
    results = [
        Result(tool="tool", project=name, failures=[], figures={"assertions": assertions, "lines": lines})
        for name, assertions, lines in (("small", 5, 10), ("large", 5, 990))
    ]
    assert pooled(results)["assertions_per_100_lines"] == 1


def test_memory_is_that_of_the_whole_process_tree(tmp_path):
    hold = f"{sys.executable} -c 'import time; held = b\"x\" * 100_000_000; time.sleep(3)'"
    measured = measure(["sh", "-c", f"{hold} & {hold}; wait; echo done"], tmp_path, tmp_path / "log")
    assert (measured.code, measured.stdout) == (0, "done\n")
    assert measured.peak_bytes > 200_000_000
