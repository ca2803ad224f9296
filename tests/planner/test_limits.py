"""Files that are too large, too deep, or not what their name says."""

import pytest

import orchestrator
from oracles import limits
from tests.engine.harness import Project
from tests.planner.shapes import SHAPES, deepest
from tests.planner.trees import project


def planned(files):
    plan = project({"index.js": "require('./a');\n", **files}).plan
    return list(map(str, plan.blocked)), list(plan.targets)


@pytest.mark.parametrize("shape", SHAPES)
def test_code_that_nests_too_deeply_is_refused_by_name_and_the_rest_go_on(shape):
    (reason,), migrated = planned({"a.js": SHAPES[shape](5000)})

    assert reason.startswith("a.js:") and "is nested too deeply" in reason
    assert migrated == ["index.js"]
    assert planned({"a.js": SHAPES[shape](50)})[0] == planned({"a.js": deepest(SHAPES[shape])})[0] == []


def test_a_large_file_is_refused_with_its_size():
    line = "exports.a = 1;\n"

    assert planned({"a.js": line * 70_000}) == (
        ["a.js:1: is too large: 1,050,000 bytes, and the limit is 1,000,000"],
        ["index.js"],
    )
    assert planned({"a.js": line * (limits.LARGEST // len(line))})[0] == []


def test_deep_data_blocks_only_a_file_that_the_compiler_would_read_it_for():
    files = {"data.json": "[" * 600 + "]" * 600, "a.js": "require('./data.json');\n"}

    (reason,), _ = planned(files | {"b.mjs": "import data from './data.json' with { type: 'json' };\n"})

    assert reason.startswith("b.mjs:1: imports data.json, which is nested too deeply")


def test_a_link_and_an_extension_in_capitals_are_listed(tmp_path):
    made = Project.create(tmp_path / "project", {"package.json": "{}", "a.js": "", "UP.JS": ""})
    (made.folder / "link.js").symlink_to("a.js")
    made.commit({})

    skipped = {each.file: each.reason for each in orchestrator.plan(made.folder).skipped}

    assert skipped["link.js"] == "a symbolic link to a.js"
    assert "not in lower case" in skipped["UP.JS"]
