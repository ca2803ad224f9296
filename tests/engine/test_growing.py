"""A plan that grows from an outline, with files that the base does not have."""

import pytest

import orchestrator
from oracles.errors import StepstoneError
from oracles.gate import Finding
from orchestrator.contracts import Brief, Patch, Plan, Unit, Verdict
from tests.engine import toy
from tests.engine.harness import Unbroken

HERE = "tests.engine.test_growing"
OPTIONS = {"task": f"{HERE}:Task", "workers": [f"{HERE}:Worker"]}
FLAGS = ["--task", OPTIONS["task"], "--worker", *OPTIONS["workers"]]


class Task(toy.Task):
    """The outline is a copy of `wish`. Each of its lines is a layer, and each word a file with a companion."""

    def plan(self):
        first = Unit(name="outline", files=["outline"])
        return Plan(layers=[[first]], targets={"outline": "outline"}, outline=["outline"])

    def grow(self, outline):
        names = [line.split() for line in outline["outline"].splitlines()]
        layers = [[Unit(name=name, files=[name, f"{name}.test"]) for name in line] for line in names]
        layers = [*self.plan().layers, *layers]
        return Plan(
            layers=layers,
            targets={file: file for layer in layers for unit in layer for file in unit.files},
            outline=["outline"],
            companions={f"{name}.test": name for line in names for name in line},
        )

    def scaffold(self, migrated):
        return {}

    def brief(self, files, facts, findings):
        targets = {file: file for file in files}
        return Brief(unit=files[0], sources=dict.fromkeys(files, ""), targets=targets, findings=tuple(findings))

    def judge(self, stage, head, folder, files):
        blame = [Finding(file="outline", line=1, reason="it is to blame")]
        gates = [toy.gate("written", blame if b"nonsense" in head.read("outline") else [])]
        if stage != "unit":
            gates.append(toy.gate("merged", blame if "clash" in head else []))
        if stage == "final":
            gates.append(toy.gate("tests", blame if "broken" in head else []))
        return Verdict(gates=gates)


class Worker(toy.Worker):
    def attempt(self, brief, folder):
        toy.record(f"call {' '.join(brief.sources)}")
        seen = " ".join(sorted(path.name for path in folder.iterdir() if path.is_file() and "." not in path.name))
        text = (folder / "wish").read_text() if brief.unit == "outline" else seen
        return Patch(files=dict.fromkeys(brief.sources, text))


class Apart(toy.Blind):
    def layers(self, planned):
        return [[(file,) for layer in planned for files in layer for file in files]]


def test_later_layers_build_on_the_outline_and_on_each_other(make):
    project = make({"wish": "a b\nc\n"})
    assert orchestrator.plan(project.folder, **OPTIONS).outline == ("outline",)
    result = orchestrator.run(project.folder, **OPTIONS)
    assert (result.state, result.files.total, result.files.migrated) == ("passed", 7, 7)
    assert project.read(result.branch, "c") == "a b outline wish"
    subjects = project.git("log", "--format=%s", f"main..{result.branch}").splitlines()
    assert subjects == ["Write 2 files (layer 3 of 3)", "Write 4 files (layer 2 of 3)", "Write 1 file (the outline)"]


def test_an_arm_regroups_only_what_the_outline_adds(make):
    project = make({"wish": "a b\nc\n"})
    result = orchestrator.run(project.folder, arm=f"{HERE}:Apart", jobs=1, **OPTIONS)
    assert result.state == "passed"
    assert toy.log_lines("call") == ["call outline", "call a a.test", "call b b.test", "call c c.test"]
    assert project.read(result.branch, "c") == "outline wish"


def test_a_blocked_outline_ends_the_run(make):
    result = orchestrator.run(make({"wish": "nonsense\n"}).folder, **OPTIONS)
    assert (result.state, result.files.total, result.files.blocked) == ("failed", 1, 1)


@pytest.mark.parametrize("name", ["clash", "broken"])
def test_a_committed_outline_is_neither_reopened_nor_blocked(make, name):
    result = orchestrator.run(make({"wish": f"a\n{name}\n"}).folder, **OPTIONS)
    assert {finding.file for finding in result.blocked} == {name, f"{name}.test"}
    assert toy.log_lines("call outline") == ["call outline"]


@pytest.mark.parametrize(("step", "count"), [("reply_stored", 1), ("checkpoint_stored", 1), ("checkpoint_stored", 2)])
def test_a_killed_run_grows_the_same_plan(make, step, count):
    unbroken = Unbroken.of(make({"wish": "a b\nc\n"}, folder="unbroken"), **OPTIONS)
    project = make({"wish": "a b\nc\n"})
    project.kill_run(step, *FLAGS, count=count)
    unbroken.assert_resumes(project, **OPTIONS)


def test_an_upgrade_that_grows_another_plan_is_refused(make, monkeypatch):
    project = make({"wish": "a b\nc\n"})
    project.kill_run("checkpoint_stored", *FLAGS, count=2)
    grow = Task.grow
    monkeypatch.setattr(Task, "grow", lambda self, outline: grow(self, {"outline": "z"}))
    with pytest.raises(StepstoneError, match="--fresh"):
        orchestrator.run(project.folder, **OPTIONS)
