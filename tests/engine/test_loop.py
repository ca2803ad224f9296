"""What the loop does with units that fail, alone, once merged, or in the tests."""

import json
import re
from pathlib import Path

import orchestrator
from orchestrator.engine.loop import Loop
from tests.engine import toy
from tests.engine.harness import AUTHOR, Unbroken


def reasons(result):
    return {finding.file: finding.reason for finding in reversed(result.blocked)}


def calls(unit):
    return len(toy.log_lines(f"call {unit}.old"))


def test_each_unit_sees_its_dependencies_and_their_facts(make):
    project = make(a="", b="", c="use a")

    result = orchestrator.run(project.folder, jobs=1)

    assert (result.state, result.worker_calls, result.figures) == ("passed", 3, {"files": 3})
    assert project.paths(result.branch) == ["a.new", "b.new", "c.new", "project.cfg", "test.txt"]
    assert project.read(result.branch, "b.new").endswith("# saw [] {}\n")
    assert project.read(result.branch, "c.new").endswith("# saw ['a.new'] {'a.old': 'narrow'}\n")
    assert len(toy.log_lines("furnish")) == 2


def test_an_arm_decides_the_layers_and_what_a_unit_sees(make):
    project = make(a="", b="use a")

    result = orchestrator.run(project.folder, arm="tests.engine.toy:Blind")

    assert project.git("rev-list", "--count", f"main..{result.branch}") == "2"
    assert project.read(result.branch, "b.new").endswith("# saw [] {}\n")


def test_a_layers_patches_are_judged_together_and_then_merged(make):
    orchestrator.run(make(a="", b="", c="").folder)

    assert toy.log_lines("judge") == [f"judge {stage} a.old b.old c.old" for stage in ("unit", "layer", "final")]


def test_a_patch_that_fails_beside_others_is_judged_alone_and_they_without_it(make):
    result = orchestrator.run(make(a="shuns c", b="", c="").folder)

    assert (result.state, result.worker_calls) == ("passed", 3)
    assert toy.log_lines("judge unit") == ["judge unit a.old b.old c.old", "judge unit b.old c.old", "judge unit a.old"]


def test_a_draft_is_recorded_and_judged_and_needs_no_workspace(make):
    drafted = orchestrator.run(make(a="", b="use a").folder, workers=[toy.DRAFTER])

    assert (drafted.state, drafted.worker_calls, toy.log_lines("call")) == ("passed", 2, [])
    assert toy.log_lines("judge unit") == ["judge unit a.old", "judge unit b.old"]
    assert len(toy.log_lines("furnish")) == 1


def test_a_worker_with_no_draft_gets_an_attempt(make):
    result = orchestrator.run(make(a="", b="worker: learns").folder, workers=[toy.DRAFTER])

    assert (result.state, calls("a"), calls("b")) == ("passed", 0, 1)


def test_retries_carry_findings_and_are_bounded(make):
    project = make(a="worker: learns", b="worker: stubborn", c="worker: fidgets", d="use b")

    result = orchestrator.run(project.folder)

    assert (calls("a"), calls("b"), calls("c")) == (2, 2, 3)
    assert len(toy.log_lines("judge unit b.old")) == 1
    assert (result.state, result.files.migrated, result.files.blocked) == ("failed", 2, 2)
    assert "b.old:2: still untyped" in map(str, result.blocked)
    assert project.read(result.branch, "b.old") == project.read("main", "b.old")


def test_a_refusal_a_crash_and_a_stray_edit_each_block_one_unit(make):
    project = make(a="worker: refuses", b="worker: raises", c="worker: strays", d="", e="syntax error")

    result = orchestrator.run(project.folder)

    why = reasons(result)
    assert (why["a.old"], why["e.old"]) == ("relies on magic", "syntax error")
    assert why["c.old"] == "the patch writes outside its brief: test.txt"
    assert "ValueError: [bold]no idea" in Path(re.search(r"\(see (.+)\)", why["b.old"])[1]).read_text()
    assert (calls("a"), calls("b")) == (1, 1)
    assert project.git("diff", "--name-only", "--no-renames", "main", result.branch) == "d.new\nd.old\nproject.cfg"


def test_a_file_that_the_plan_blocks_fails_the_run_and_a_skipped_one_does_not(make):
    project = make(a="", b="syntax error")

    blocked = orchestrator.run(project.folder)
    skipped = orchestrator.run(project.folder, exclude=["b.old"])

    assert (blocked.state, blocked.files.total, blocked.files.blocked) == ("failed", 2, 1)
    assert (skipped.state, skipped.files.total, skipped.files.skipped) == ("passed", 1, 1)


def test_with_nothing_migrated_the_branch_is_the_base(make):
    project = make(a="worker: refuses")

    result = orchestrator.run(project.folder)

    assert (result.state, project.git("rev-parse", result.branch)) == ("failed", result.base)


def test_the_next_worker_takes_only_what_the_first_could_not(make):
    project = make(a="", b="worker: stubborn", c="worker: raises", d="worker: refuses")

    result = orchestrator.run(project.folder, workers=[toy.WORKER, toy.EXPERT])

    briefs = dict(project.query(f"SELECT unit, brief FROM attempt WHERE worker = '{toy.EXPERT}'"))
    findings = {unit: [each["reason"] for each in json.loads(brief)["findings"]] for unit, brief in briefs.items()}
    assert result.state == "passed"
    assert findings == {"b.old": ["still untyped"], "c.old": [], "d.old": ["relies on magic"]}


def test_a_cycle_is_migrated_without_the_file_that_fails(make):
    project = make(a="use b|worker: stubborn", b="use a")

    result = orchestrator.run(project.folder)

    assert list(reasons(result)) == ["a.old"]
    assert {"a.old", "b.new"} <= set(project.paths(result.branch))


def test_repair_reopens_an_earlier_layer_in_the_merged_tree(make):
    project = make(a="", b="use a|needs a wide", c="use b|use a")

    result = orchestrator.run(project.folder)

    assert result.state == "passed"
    assert project.read(result.branch, "a.new").endswith("# saw ['a.new', 'b.new'] {}\nwide\n")
    assert "'a.old': 'wide'" in project.read(result.branch, "c.new")
    assert project.authors(result.branch, "a.new")[0] == AUTHOR


def test_a_round_that_makes_things_worse_is_rejected(make):
    project = make(a="worker: worsens", b="use a|needs a wide", c="use a")
    events = []

    result = orchestrator.run(project.folder, on_event=events.append)

    assert "Rejected repair round 1: 3 findings, up from 1" in [event.message for event in events]
    assert "mess" not in project.read(result.branch, "a.new")
    assert reasons(result) == {"b.old": "migrating it leads to a.new:1: too narrow"}
    assert (result.files.migrated, calls("a")) == (2, 2)


def test_after_a_rejected_round_the_next_worker_tries(make):
    project = make(a="worker: worsens", b="use a|needs a wide")

    result = orchestrator.run(project.folder, workers=[toy.WORKER, toy.EXPERT])

    assert result.state == "passed"
    assert project.read(result.branch, "a.new").endswith("\nwide\n")


def test_only_the_units_that_break_a_layer_are_dropped(make):
    project = make(a="", b="clashes d", c="", d="", e="use f|mess", f="use e", g="needs c wide")

    result = orchestrator.run(project.folder)

    assert reasons(result) == {"d.old": "migrating it leads to project.cfg:1: two files clash", "e.old": "a mess"}
    assert [gate.result for gate in result.gates] == ["pass"] * 3


def test_bisecting_blocks_each_unit_that_breaks_the_tests_and_leaves_it_out_of_history(make):
    project = make(a="", b="breaks tests", c="use a", d="use b", e="use c|breaks tests", f="use c")

    result = orchestrator.run(project.folder)

    assert reasons(result) == dict.fromkeys(
        ["b.old", "e.old"], "migrating it breaks a test: test.txt:7: `adds up` fails"
    )
    assert (result.state, result.files.migrated) == ("failed", 4)
    assert [gate.result for gate in result.gates] == ["pass"] * 3
    assert project.git("log", "--oneline", result.branch, "--", "b.new", "e.new") == ""
    assert (calls("a"), calls("c"), calls("f")) == (1, 1, 1)


def test_a_file_that_fails_only_the_final_verdict_is_blocked_and_left_out_of_history(make):
    project = make(a="hides a flaw", b="", c="use b")

    result = orchestrator.run(project.folder)

    assert (reasons(result), result.files.migrated) == ({"a.old": "a flaw"}, 2)
    assert [gate.result for gate in result.gates] == ["pass"] * 3
    assert project.git("log", "--oneline", result.branch, "--", "a.new") == ""


def test_no_unit_is_blamed_for_tests_that_fail_without_any(make):
    result = orchestrator.run(make(a="", b="").folder, test="false")

    assert (result.state, result.files.migrated, result.commit) == ("failed", 0, result.base)
    assert set(reasons(result).values()) == {"migrating any file breaks a test: test.txt:7: `adds up` fails"}
    assert "The tests fail even with no file migrated" in result.notes[0]


def test_no_unit_is_blamed_for_a_flaky_test(make, tmp_path):
    result = orchestrator.run(make(a="").folder, test=f"! mkdir {tmp_path}/ran")

    assert result.state == "passed"
    assert "may be flaky" in result.notes[0]


def test_the_plain_loop_takes_a_first_run_through_the_same_steps_as_the_one_with_shortcuts(make, monkeypatch):
    modules = {"a": "", "b": "worker: learns", "c": "use a|needs a wide", "d": "use b|breaks tests"}
    with_shortcuts = Unbroken.of(make(folder="one", **modules), jobs=1)
    monkeypatch.setattr(
        "orchestrator.verbs.wiring.ShortcutLoop", lambda reuse, cache, early_start, **parts: Loop(**parts)
    )

    assert Unbroken.of(make(folder="other", **modules), jobs=1) == with_shortcuts
