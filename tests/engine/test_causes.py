"""What a run does when its fresh clone fails, and when many files fail for one cause."""

import pytest

import orchestrator
from oracles.errors import StepstoneError
from tests.engine import toy

TWELVE = dict.fromkeys("abcdefghijkl", "")
NONE_MIGRATED = "! ls *.new"


def reasons(result):
    return {finding.file: finding.reason for finding in reversed(result.blocked)}


def test_a_file_that_the_clones_findings_name_is_blocked_without_a_search(make):
    project = make(a="", b="fails lint", c="use b", d="fails lint")

    result = orchestrator.run(project.folder, task=toy.SHIPPED)

    assert reasons(result) == {"b.old": "`lint` fails", "d.old": "`lint` fails"}
    assert {gate.name: gate.result for gate in result.gates}["still works"] == "pass"
    assert toy.log_lines("clone") == ["clone a.old b.old c.old d.old", "clone a.old c.old"]


@pytest.mark.parametrize("guilty", ["a", "d"])
def test_a_search_finds_the_one_file_that_breaks_the_clone_and_runs_no_tests_for_it(make, guilty):
    project = make(**dict.fromkeys("abcde", "") | {guilty: "breaks the clone"})

    result = orchestrator.run(project.folder, task=toy.SHIPPED)

    assert list(reasons(result)) == [f"{guilty}.old"]
    assert reasons(result)[f"{guilty}.old"].startswith(
        "migrating it fails the still works gate: project.cfg:1: `build`"
    )
    assert len(toy.log_lines("judge final")) == 2
    assert project.git("log", "--oneline", result.branch, "--", f"{guilty}.new") == ""


def test_no_clone_is_tried_until_the_tests_pass(make):
    orchestrator.run(make(a="", b="", c="breaks tests").folder, task=toy.SHIPPED)

    assert toy.log_lines("clone") == ["clone a.old b.old"]


@pytest.mark.parametrize(
    ("settings", "log", "most"), [({"test": NONE_MIGRATED}, "judge final", 6), ({"check": [NONE_MIGRATED]}, "clone", 4)]
)
def test_a_cause_that_all_files_share_is_found_once_and_leaves_no_broken_branch(make, settings, log, most):
    project = make(**TWELVE)

    result = orchestrator.run(project.folder, task=toy.SHIPPED, stack=True, **settings)

    assert (result.state, result.files.blocked, result.stack) == ("failed", 12, ())
    assert len(set(reasons(result).values())) == 1
    assert "12 files were left as they are, for this one cause" in result.notes[0]
    assert project.git("rev-parse", result.branch).strip() == result.base
    assert len(toy.log_lines(log)) == most


def test_a_cause_that_one_folder_shares_costs_only_that_folder(make):
    project = make(**{f"{folder}/{name}": "" for folder in ("api", "web") for name in "abcdef"})

    result = orchestrator.run(project.folder, test="! ls api/*.new")

    assert sorted(reasons(result)) == [f"api/{name}.old" for name in "abcdef"]
    assert (result.files.migrated, len(set(reasons(result).values()))) == (6, 1)
    assert len(toy.log_lines("judge final")) <= 8


def test_each_branch_of_a_stack_works_in_a_fresh_clone(make):
    project = make(a="", b="use a", c="use b", d="use c")

    result = orchestrator.run(project.folder, task=toy.SHIPPED, stack_lines=1, check=["test -e c.new -o ! -e b.new"])

    assert [branch.files for branch in result.stack] == [("a.old",), ("b.old", "c.old"), ("d.old",)]
    assert "the still works gate fails" in result.stack[1].notes[0]


def test_a_task_with_no_clone_refuses_checks(make):
    with pytest.raises(StepstoneError, match="has no use for --check"):
        orchestrator.run(make(a="").folder, check=["true"])
