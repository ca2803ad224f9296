"""Drafts of all layers are judged in one verdict, and give what a run that goes layer by layer gives."""

import pytest

from orchestrator.runtime.crash_points import CrashPoint
from tests.engine import timed, toy
from tests.engine.harness import Project, Unbroken

DRAFTER = "tests.engine.toy:Drafter"
MODULES = {"a": "", "b": "use a", "c": "use b", "d": "", "e": "use d"}


def stages(project):
    return [stage for (stage,) in project.query("SELECT stage FROM judgement ORDER BY ended")]


def test_one_verdict_covers_every_layer(make):
    project = make(**MODULES)

    result = Unbroken.of(project, task=timed.KEYED, workers=[DRAFTER])

    assert (result.state, result.calls, stages(project)) == ("passed", 5, ["unit", "final"])
    assert project.query("SELECT count(*) FROM checkpoint") == [(3,)]
    assert project.query("SELECT count(*) FROM claim WHERE passed") == [(5,)]


@pytest.mark.parametrize(
    "line",
    ["", "worker: learns", "shuns d", "breaks tests", "worker: learns|mess"],
    ids=["none", "no draft", "a draft that fails", "a broken test", "a merge that fails"],
)
def test_the_commits_and_the_briefs_are_those_of_a_run_by_layers(make, tmp_path, line):
    files = toy.sources(**MODULES | {"b": f"use a|{line}"})
    at_once, by_layers = make(files), Project.create(tmp_path / "by layers", files)

    first = Unbroken.of(at_once, task=timed.KEYED, workers=[DRAFTER])
    second = Unbroken.of(by_layers, task=toy.TASK, workers=[DRAFTER])

    assert (first.state, first.subjects) == (second.state, second.subjects)
    briefs = "SELECT file, brief FROM outcome JOIN attempt ON attempt.id = outcome.attempt ORDER BY file"
    assert at_once.query(briefs) == by_layers.query(briefs)


def test_a_kill_between_two_of_their_commits_costs_no_verdict(make, tmp_path):
    options = {"task": timed.KEYED, "workers": [DRAFTER]}
    unbroken = Unbroken.of(Project.create(tmp_path / "unbroken", toy.sources(**MODULES)), **options)
    project = make(**MODULES)

    project.kill_run(CrashPoint.CHECKPOINT_STORED, f"--task={timed.KEYED}", f"--worker={DRAFTER}")
    unbroken.assert_resumes(project, **options)

    assert stages(project) == ["unit", "final"]
