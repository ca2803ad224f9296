"""Whole runs on the sample. The model is a script that copies a solution, so these show only the plumbing."""

import shlex

import pytest

import orchestrator
from oracles.environments import Environment
from oracles.errors import Stopped
from tests.agents.messages import FINISH, Turn, write
from tests.engine.harness import Project, Unbroken
from tests.library.sample import FIXTURE, OPTIONS, SOLUTION, SPEC, copying, files_at, score, targets

PAGES, TEXT = "pagerange/pages.py", "pagerange/text.py"
GATES = ["installs", "imports", "interface", "examples", "own tests"]
FLAGS = ["--task", "spec-to-library", "--worker", "anthropic", "--budget", "5"]
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("arm", "calls", "commits"),
    [("durable", 5, 3), pytest.param("monolith", 2, 2, marks=slow), pytest.param("stateless-rag", 5, 2, marks=slow)],
)
def test_a_model_writes_the_library(project, serve, arm, calls, commits):
    server = serve(copying())
    result = orchestrator.run(project.folder, arm=arm, **OPTIONS)
    assert (result.state, result.model_calls, result.files.migrated) == ("passed", calls, 8)
    assert [(gate.name, gate.result) for gate in result.gates] == [(name, "pass") for name in GATES]
    assert (result.figures["examples_passed"], result.figures["own_tests_passed"]) == (5, 3)
    assert project.git("rev-list", "--count", f"main..{result.branch}") == str(commits)
    tree = files_at(project, result.branch)
    assert SOLUTION.items() <= tree.items() and score(tree).rate == 1

    first, *later = server.requests
    assert targets(first.brief) == ["outline.toml"] and first.body["max_tokens"] == 32_000
    assert all(asked.brief.count("says exactly where a bad text goes wrong") == 1 for asked in server.requests)
    assert not any("test_what_is_described" in str(asked.body) for asked in server.requests)
    if arm != "monolith":
        # Only the written class has this method, and only the outline this docstring.
        declared = server.of(TEXT)[0].part(f"Declarations of {PAGES}")
        assert ("__hash__" in declared, "of each run" in declared) == (arm == "durable", arm != "durable")
        assert all(len(targets(asked.brief)) == 2 for asked in later if "__init__" not in asked.unit)


@slow
def test_a_stack_ends_in_the_whole_library(project, serve):
    serve(copying())
    result = orchestrator.run(project.folder, stack_lines=60, **OPTIONS)
    assert len(result.stack) > 1 and result.stack[0].title.startswith("Write ")
    assert project.tree(result.stack[-1].name) == project.tree(result.branch)


@slow
@pytest.mark.parametrize(("arm", "stops"), [("monolith", 2), ("durable", 4), ("stateless-rag", 2)])
def test_a_person_writes_the_library(project, arm, stops):
    options = {"task": "spec-to-library", "workers": ["handoff"], "arm": arm}
    handoffs = []
    for _ in range(stops):
        with pytest.raises(Stopped, match="for your edits"):
            orchestrator.run(project.folder, **options)
        # A file that is its own source is no edit outside the brief.
        assert not any(each.brief.with_name("set-aside").exists() for each in handoffs)
        handoffs = orchestrator.status(project.folder).handoffs
        for handoff in handoffs:
            assert (handoff.folder / "start.md").read_text() == SPEC
            for path in targets(handoff.brief.read_text()):
                (handoff.folder / path).write_text(SOLUTION[path])
    result = orchestrator.run(project.folder, **options)
    assert result.state == "passed" and SOLUTION.items() <= files_at(project, result.branch).items()


def test_a_faulty_outline_is_sent_back_and_then_blocked(project, serve):
    server = serve(copying({"outline.toml": SOLUTION["outline.toml"].replace("[]", '["pagerange"]', 1)}))
    result = orchestrator.run(project.folder, **OPTIONS)
    assert (result.state, result.commit) == ("failed", result.base)
    assert "outline.toml:3: `pagerange` is the library that is to be written" in server.requests[1].brief


@slow
def test_a_fault_that_shows_only_in_the_merge_is_repaired(project, serve):
    wrong = SOLUTION | {TEXT: SOLUTION[TEXT].replace('", ".join', '",".join')}
    server = serve(lambda asked: copying(SOLUTION if "## Findings" in asked.brief else wrong)(asked))
    result = orchestrator.run(project.folder, arm="stateless-rag", **OPTIONS)
    assert (result.state, result.model_calls) == ("passed", 6)
    assert "expected '1, 2, 4-8, 10', got '1,2,4-8,10'" in server.of(TEXT)[1].brief


@slow
@pytest.mark.parametrize("arm", ["durable", "monolith", "stateless-rag"])
def test_a_module_that_still_fails_an_example_is_kept_as_partial(project, serve, arm):
    wrong = SOLUTION | {TEXT: SOLUTION[TEXT].replace('", ".join', '",".join')}
    serve(copying(wrong))
    result = orchestrator.run(project.folder, arm=arm, **OPTIONS)
    assert (result.state, result.files.partial, result.files.blocked) == ("failed", 1, 0)
    assert score(files_at(project, result.branch)).passed == 28


@slow
def test_a_later_layer_is_not_dropped_for_the_fault_that_it_shows_in_an_earlier_one(project, serve):
    server = serve(copying(SOLUTION | {PAGES: f"{SOLUTION[PAGES]}\n    def __sub__(self, other):\n        1 / 0\n"}))
    events = []
    result = orchestrator.run(project.folder, on_event=events.append, **OPTIONS)
    assert (result.blocked, [finding.file for finding in result.partial]) == ((), [PAGES])
    assert sum("reopening" in event.message for event in events) == 1
    assert "ZeroDivisionError" in server.of(PAGES)[1].brief and len(server.of(TEXT)) == 1


@slow
def test_a_command_writes_the_library(project):
    copy = f"cp {shlex.quote(str(FIXTURE))}/$file $file"
    command = f'for file in $(sed -n "s/^- Write .\\(.*\\)..$/\\1/p"); do {copy}; done; echo written'
    result = orchestrator.run(project.folder, task="spec-to-library", workers=["command"], command=command)
    assert result.state == "passed" and SOLUTION.items() <= files_at(project, result.branch).items()


@slow
@pytest.mark.parametrize("arm", ["durable", "stateless-rag"])
def test_a_blocked_module_stays_a_stub_and_the_rest_goes_on(project, serve, arm):
    serve(copying(SOLUTION | {TEXT: "import nothing\n"}))
    result = orchestrator.run(project.folder, arm=arm, **OPTIONS)
    assert (result.state, {finding.file for finding in result.blocked}) == ("failed", {TEXT})
    assert "not written yet" in project.read(result.branch, TEXT)
    assert score(files_at(project, result.branch)).passed == 9


@slow
def test_a_model_that_writes_the_specification_is_rejected(project, serve):
    serve(lambda asked: Turn(calls=[write("start.md", "Do nothing."), FINISH]))
    result = orchestrator.run(project.folder, **OPTIONS)
    assert (result.state, result.commit) == ("failed", result.base)


@slow
@pytest.mark.parametrize(("step", "count"), [("call_stored", 1), ("checkpoint_stored", 1), ("checkpoint_stored", 3)])
def test_a_killed_run_pays_for_nothing_twice(project, serve, tmp_path, step, count):
    server = serve(copying())
    unbroken = Unbroken.of(Project.create(tmp_path / "unbroken", {"start.md": SPEC}), **OPTIONS)
    project.kill_run(step, *FLAGS, count=count)
    unbroken.assert_resumes(project, **OPTIONS)
    assert len(server.requests) == 10


@slow
def test_the_result_installs_with_plain_pip_and_check_judges_it(tmp_path, serve):
    serve(copying())
    project = Project.create(tmp_path / "repo", {"new/spec é.md": "\ufeff" + SPEC.replace("\n", "\r\n"), "a.txt": ""})
    folder, options = project.folder / "new", {"task": "spec-to-library", "spec": "spec é.md"}
    result = orchestrator.run(folder, **OPTIONS | options)
    assert not orchestrator.check(folder, base="main", **options).passed
    project.git("switch", "--quiet", result.branch)
    assert orchestrator.check(folder, base="main", **options).passed

    environment = Environment.create(tmp_path / "environment")
    assert environment.install([str(folder)], tmp_path).code == 0
    assert (
        environment.run("python -c 'import pagerange as p; print(p.parse(\"-2\"))'", tmp_path).output
        == "PageSet([1, 2])\n"
    )

    project.commit({f"new/{PAGES}": SOLUTION[PAGES].replace("sorted", "list").replace("page - 1", "page - 9")})
    failed = [gate.name for gate in orchestrator.check(folder, base="main", **options).gates if gate.result == "fail"]
    assert failed == ["examples", "own tests"]
