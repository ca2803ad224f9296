"""Finding the specification, and the examples in it."""

import random

import pytest

import orchestrator
from orchestrator.tasks.spec_to_library import examples
from orchestrator.tasks.spec_to_library.spec import Spec
from tests.engine.harness import Project
from tests.library.sample import OPTIONS, SPEC
from tests.planner.trees import MemoryTree


def runnable(*blocks):
    text = "".join(f"```python\n{block}\n```\n" for block in blocks)
    return examples.runnable(examples.blocks(Spec("start.md", text)), {"lib"})


@pytest.mark.parametrize("name", ["start.md", "SPEC.md", "spec.md"])
def test_it_is_found_by_its_name(name):
    assert Spec.find(MemoryTree({name: SPEC, "README.md": "Hello"}), None).path == name


def test_any_path_to_it_will_do(tmp_path, monkeypatch):
    project = Project.create(tmp_path / "p", {"my docs/spéc.md": SPEC})
    monkeypatch.chdir(tmp_path)
    for path in ("my docs/spéc.md", "./my docs/spéc.md", str(project.folder / "my docs/spéc.md"), "p/my docs/spéc.md"):
        plan = orchestrator.plan(project.folder, spec=path, **OPTIONS)
        assert (plan.chosen, plan.cost.high_usd) == ({"specification": "my docs/spéc.md"}, None)


def test_the_task_is_implied_by_the_flag_or_by_a_folder_without_code(project):
    assert orchestrator.plan(project.folder, workers=["handoff"]).settings.task == "spec-to-library"
    project.commit({"index.js": ""})
    assert orchestrator.plan(project.folder).settings.task == "js-to-ts"
    assert orchestrator.plan(project.folder, spec="start.md", workers=["handoff"]).outline == ("outline.toml",)


def test_a_byte_order_mark_and_carriage_returns_change_nothing():
    saved = MemoryTree({"start.md": "\ufeff" + SPEC.replace("\n", "\r\n")})
    assert Spec.find(saved, None) == Spec("start.md", SPEC)


@pytest.mark.parametrize(
    ("files", "flags", "said"),
    [
        ({"start.md": SPEC}, [], "`compiler` cannot write a library"),
        ({"notes.txt": "x"}, ["--worker", "handoff"], "No start.md or SPEC.md"),
        ({"start.md": SPEC, "SPEC.md": SPEC}, ["--worker", "handoff"], "Name one with --spec"),
        ({"start.md": SPEC}, ["--worker", "handoff", "--spec", "../other.md"], "../other.md is not a committed file"),
        ({"start.md": " \n"}, ["--worker", "handoff"], "start.md is empty"),
        ({"start.md": SPEC.encode("utf-16")}, ["--worker", "handoff"], "start.md is not UTF-8"),
        ({"start.md": SPEC, "pyproject.toml": ""}, ["--worker", "handoff"], "pyproject.toml is committed here"),
        ({"start.md": SPEC}, ["--worker", "handoff", "--exclude", "*.md"], "--exclude hides start.md"),
        ({"start.md": SPEC}, ["--worker", "handoff", "--python", "/bin/true"], "is not Python 3.9 or later"),
    ],
)
def test_bad_input_is_explained(tmp_path, cli, files, flags, said):
    project = Project.create(tmp_path / "p", files)
    finished = cli("run", "-C", project.folder, "--task", "spec-to-library", *flags)
    assert finished.code == 2 and said in " ".join(finished.stderr.split())


def test_the_samples_examples():
    found = examples.runnable(examples.blocks(Spec("start.md", SPEC)), {"pagerange"})
    starts = [SPEC.split("\n")[example.block.line - 1][:14] for example in found]
    assert starts == ["from pagerange", ">>> PageSet([5", "assert list(pa", "def test_backw", ">>> describe(p"]


def test_an_example_gets_the_imports_that_other_blocks_show():
    last = runnable("from lib.a import f as g", "assert g(io.StringIO(), lib.X)")[-1]
    assert last.prelude == "from lib.a import f as g\nimport io\nimport lib\n"


@pytest.mark.parametrize(
    "block",
    [
        "def f(x: int) -> int",
        "def f(x):\n    return x\nf(1)",
        "def helper():\n    return lib.f()",
        "lib.f(data)",
        "lib.f(token)",
        "import numpy\nlib.f(numpy.e)",
        "from . import g\nlib.f(g)",
        "print(1)",
        "return lib.f()",
    ],
)
def test_signatures_listings_and_fragments_are_no_examples(block):
    assert len(runnable("from lib import f", block)) == 1


def test_excerpts_fit_and_are_the_lines_that_they_name():
    chance = random.Random(1)
    for _ in range(30):
        sections = [f"# Part {n}\n" + f"name{n} é\n" * chance.randint(1, 40) for n in range(chance.randint(8, 20))]
        spec, room = Spec("s.md", "".join(sections)), chance.randint(500, 900)
        excerpts = spec.excerpts({"name7"}, room)
        assert sum(len(text.encode()) for text in excerpts.values()) <= room
        assert any("name7 " in text for text in excerpts.values())
        for title, text in excerpts.items():
            first, last = (1, None) if title == "s.md" else map(int, title.split()[2::2])
            assert text.split("\n") == spec.text.split("\n")[first - 1 : last]
