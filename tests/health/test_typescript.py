"""A wrong type in a hub, before the real compiler."""

import json

import pytest

import orchestrator
from orchestrator.contracts import Patch
from tests.engine.harness import Project
from tests.health.toy import figures, health_of

USERS = [f"lib/user{number}.js" for number in range(4)]
USER = """\
const text = require('./text');
const units = require('./units');

function describe(amount) {
  const label = text.upper('size');
  const shown = units.show(amount);
  return label + shown;
}

module.exports = describe;
"""
FILES = {
    "package.json": json.dumps({"name": "sizes", "version": "1.0.0"}),
    ".gitignore": "node_modules/\n",
    "lib/units.js": "function show(amount) {\n  return String(amount);\n}\n\nmodule.exports = { show };\n",
    "lib/text.js": "function upper(word) {\n  return word.toUpperCase();\n}\n\nmodule.exports = { upper };\n",
    **{path: f"// {path}\n{USER}" for path in USERS},
}
EDITS = {
    "describe(amount)": "describe(amount: number)",
    "upper(word)": "upper(word: string)",
    "const text = require": "import text = require",
    "const units = require": "import units = require",
    "module.exports =": "export =",
}


class Stuck:
    """It types `show` as taking a string, which nothing in its own file contradicts."""

    def attempt(self, brief, folder):
        ((source, text),) = brief.sources.items()
        for old, new in {**EDITS, "function show(amount)": f"function show(amount: {self.type(brief)})"}.items():
            text = text.replace(old, new)
        return Patch(files={brief.targets[source]: text})

    def type(self, brief):
        return "string"

    def close(self):
        pass


class Learning(Stuck):
    def type(self, brief):
        return "number" if any("units.show(amount)" in finding.reason for finding in brief.findings) else "string"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("worker", "arm", "blocked"),
    [("Stuck", "durable", USERS), ("Learning", "durable", []), ("Learning", "stateless-rag", [])],
)
def test_the_hub_is_named_as_the_root(tmp_path, worker, arm, blocked):
    project = Project.create(tmp_path / "sizes", FILES)

    workers = [f"tests.health.test_typescript:{worker}"]
    result = orchestrator.run(project.folder, workers=workers, arm=arm, no_tests=True, source=["lib/*.js"])

    assert sorted({finding.file for finding in result.blocked}) == blocked and (result.state == "passed") != bool(
        blocked
    )
    found = health_of(project)
    assert [(each.root, each.root_failed, list(each.dependants), each.cascade) for each in found.clusters] == [
        ("lib/units.js", False, USERS, True)
    ]
    assert figures(found)["root"] in found.alarms
    report = orchestrator.report(project.folder)
    assert (report.files[0].file, report.files[0].review_first) == ("lib/units.js", True)
    assert report.next_steps[0].text.startswith("Correct the types in src/lib/units.ts") == bool(blocked)
