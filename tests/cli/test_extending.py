"""The manual's own task, arm, worker and gate."""

import re
import sys
from pathlib import Path

import pytest

import orchestrator
from tests.engine.harness import Project

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()
FLAGS = re.search(r"stepstone run (.+)", PAGE)[1].split()


@pytest.fixture
def project(tmp_path, monkeypatch):
    broken = "class Broken:\n    name = 'broken'\n\n    def judge(self, subject):\n        return 1 / 0\n"
    (tmp_path / "mine.py").write_text("\n".join([*re.findall(r"```python\n(.+?)```", PAGE, re.S), broken]))
    monkeypatch.syspath_prepend(tmp_path)
    yield Project.create(tmp_path / "notes", {"a.txt": "one\n", "b.txt": "two\n", "wide.txt": "wide " * 30})
    sys.modules.pop("mine", None)


def test_the_examples_work_together(cli, project):
    assert cli("run", "-C", project.folder, *FLAGS).code == 1

    result = orchestrator.status(project.folder)
    assert [str(finding) for finding in result.blocked] == ["wide.txt:1: longer than 120 characters"]
    assert [gate.name for gate in result.gates] == ["heading", "short lines"]
    assert project.read(result.branch, "CONTENTS") == "a.md\nb.md\n"
    assert project.git("log", "-1", "--format=%s", result.branch) == "Migrate 1 file (layer 2 of 3)"


def test_check_runs_the_gate(project):
    project.commit({"a.md": "# a\n", "b.md": "# b\n", "wide.md": "# " + "wide " * 30})

    result = orchestrator.check(project.folder, base="HEAD~", task="mine:Headings", gate=["mine:ShortLines"])

    assert [(gate.name, gate.result) for gate in result.gates] == [("heading", "pass"), ("short lines", "fail")]


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ("mine:Broken", "The broken gate could not run: it raised ZeroDivisionError"),
        ("mine:Titler", "is no gate: it lacks judge"),
        ("lint", "There is no gate named `lint`"),
    ],
)
def test_a_faulty_gate_is_named(project, gate, message):
    with pytest.raises(orchestrator.StepstoneError, match=message):
        orchestrator.run(project.folder, task="mine:Headings", workers=["mine:Titler"], gate=[gate])
