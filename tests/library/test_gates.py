"""The gates, on small libraries, in the real environment."""

import pytest

from orchestrator.tasks.spec_to_library import examples, gates, probe, scratch_run
from orchestrator.tasks.spec_to_library.outline import Outline
from orchestrator.tasks.spec_to_library.scaffold import shared_files
from orchestrator.tasks.spec_to_library.spec import Spec
from orchestrator.tasks.spec_to_library.toolchain import Toolchain
from tests.library.test_outline import outline

LOW, HIGH, TEST = "lib/low.py", "lib/high.py", "tests/test_lib_low.py"
OUTLINE = outline({LOW: "N: int\ndef one(): ...", HIGH: "from .low import one\ndef two(): ..."})
GOOD = {LOW: "N = 1\ndef one():\n    return N\n", HIGH: "from .low import one\ndef two():\n    return 2 * one()\n"}


def judge(written, *blocks, stage="layer", text=OUTLINE, timeout=120):
    made = Outline.read(text)
    spec = Spec("start.md", "".join(f"```python\n{block}\n```\n" for block in blocks))
    runnable = examples.runnable(examples.blocks(spec), made.tops)
    files = shared_files(made) | {path: each.encode() for path, each in written.items()}
    library = gates.Library(spec, made, runnable, Toolchain.of(None, made.dependencies), files, written)
    return library.judge(stage, list(written), timeout)


def said(verdict):
    return [str(finding) for finding in verdict.findings]


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("def one(:", "lib/low.py:1: SyntaxError: invalid syntax"),
        ("N = 1\nN / 0", "lib/low.py:2: it does not import: ZeroDivisionError: division by zero"),
        ("import six", "lib/low.py:1: it does not import: ModuleNotFoundError: No module named 'six'"),
        ("import os\nos._exit(0)", "lib/low.py:1: it does not import: it ends or stalls the process"),
        ("from pip._vendor import six", "lib/low.py:1: `pip._vendor` is no dependency of the outline"),
        ("import pygments", "lib/low.py:1: `pygments` is no dependency of the outline"),
    ],
)
def test_a_module_that_does_not_import_is_not_kept(text, finding):
    verdict = judge({LOW: text}, stage="unit")
    assert (said(verdict), verdict.is_partial) == ([finding], False)


def test_a_module_is_blamed_for_the_name_that_a_stub_imports_from_it():
    (finding,) = judge({LOW: "N = 1"}).findings
    assert finding.file == LOW and "cannot import name 'one' from 'lib.low' (lib/low.py)" in finding.reason


def test_what_the_outline_promises_must_be_written():
    stub = Outline.read(OUTLINE).stubs[LOW]
    verdict = judge({LOW: stub, HIGH: "def three(): ..."})
    assert verdict.is_partial and said(verdict) == [
        "lib/low.py:1: `N` is not written yet",
        "lib/low.py:4: `one` is not written yet",
        "lib/high.py:1: it lacks `two`, which the outline promises",
    ]


def test_an_example_is_held_against_the_module_in_which_it_fails():
    broken = GOOD | {LOW: "N = 1\ndef one(bad=False):\n    return 1 / 0 if bad else 3\n"}
    blocks = [">>> from lib.high import two\n>>> two()\n2", "from lib.low import one\none(True)", "one(1)  # raises"]
    verdict = judge(broken, *blocks, "def test_it():\n    assert one() == 1")
    assert verdict.figures["examples_passed"] == 1 and verdict.is_partial
    assert said(verdict) == [
        "lib/high.py:2: the example at line 2 of start.md fails at `>>> two()`: expected 2, got 6",
        "lib/low.py:3: the example at line 7 of start.md fails at `one(True)`: ZeroDivisionError: division by zero",
        "lib/low.py:2: the example at line 14 of start.md fails at `assert one() == 1`: AssertionError",
    ]


def test_what_needs_a_stub_waits_for_the_merge():
    blocks = ["from lib.high import two\nassert two() == 2", "from lib.low import N\nassert N == 1"]
    verdict = judge({HIGH: GOOD[HIGH]}, *blocks, stage="unit")
    assert (verdict.passed, verdict.figures["examples_passed"]) == (True, 0)
    assert judge(GOOD, *blocks).figures["examples_passed"] == 2
    eager = {HIGH: f"{GOOD[HIGH]}TWO = two()\n"}
    assert judge(eager, stage="unit").passed
    assert [finding.file for finding in judge(eager).findings] == [HIGH]


def test_a_disputed_example_is_noted_and_fails_nothing():
    written = GOOD | {LOW: f"{GOOD[LOW]}# Wrong example at line 2: one is 1\n"}
    block = "from lib.low import one\nassert one() == 7"
    for line, passes in [(2, True), (3, True), (9, False)]:
        assert judge(GOOD, block, text=f"# Wrong example at line {line}: no\n{OUTLINE}").passed == passes
    assert [finding.file for finding in judge(written, block, block).findings] == [LOW]
    verdict = judge(written, block, stage="final")
    assert verdict.passed and (verdict.figures["examples_passed"], verdict.figures["examples_disputed"]) == (0, 1)
    (note,) = (str(note) for gate in verdict.gates for note in gate.notes)
    assert note.startswith("start.md:2:") and note.endswith("it is wrong: one is 1")


def test_a_data_file_must_be_filled_and_is_installed():
    data = "lib/tables/one.json"
    text = f'{OUTLINE}\n[data]\n"{data}" = "{LOW}"\n"lib/py.typed" = "{LOW}"\nLICENSE = "{LOW}"'
    reads = "N = 1\ndef one():\n    return int(open(__file__.replace('low.py', 'tables/one.json')).read())\n"
    written = GOOD | {LOW: reads, "lib/py.typed": "", "LICENSE": "Free."}
    assert said(judge(written | {data: ""}, text=text)) == [f"{data}:1: this data file is not written yet"]
    verdict = judge(written | {data: "1"}, "from lib.high import two\nassert two() == 2", text=text, stage="final")
    assert verdict.passed and verdict.figures["examples_passed"] == 1


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        (
            "def test_a(): pass\ndef test_b(): assert object() is None",
            ":2: `test_b` fails: assert <object object at 0x...>",
        ),
        ("print('9 passed')", ":1: it holds no test that runs"),
        ("import os\ndef test_a(): os._exit(0)", ":1: pytest crashes"),
        ("import nothing", f":1: `{TEST}` fails: ModuleNotFoundError"),
    ],
)
def test_the_workers_own_tests_must_run_and_pass(text, finding):
    (found,) = said(judge(GOOD | {TEST: text}))
    assert found.startswith(TEST + finding)


def test_an_endless_example_is_ended(tmp_path, monkeypatch):
    hasty = tmp_path / "probe.py"
    with open(probe.__file__) as source:
        hasty.write_text(source.read().replace("signal.alarm(SECONDS)", "signal.alarm('line' in job)"))
    monkeypatch.setattr(scratch_run, "_PROBE", hasty)
    (finding,) = judge(
        {LOW: "import time\nN = 1\ndef one():\n    time.sleep(999)\n"}, "import lib.low\nlib.low.one()"
    ).findings
    assert finding.line == 4 and "it takes over" in finding.reason


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        (outline({"a.py": "def f(): ...\nX = f()"}), "a.py does not import: NotImplementedError"),
        (outline({"pluggy.py": ""}), "`pluggy` is the library that is to be written, but"),
    ],
)
def test_an_outline_must_import_in_an_environment_without_the_library(text, finding):
    (found,) = gates.outline_faults(Outline.read(text), Toolchain.of(None, ()), 120)
    assert finding in found.reason


@pytest.mark.slow
def test_a_dependency_may_be_imported_but_may_not_bring_the_library():
    uses = outline({LOW: ""}, dependencies=["python-dateutil==2.9.0.post0"])
    assert judge({LOW: "import dateutil\n"}, text=uses, stage="final").passed
    rival = Outline.read(outline({"six.py": ""}, dependencies=["python-dateutil==2.9.0.post0"]))
    (found,) = gates.outline_faults(rival, Toolchain.of(None, rival.dependencies), 120)
    assert "`six` is the library" in found.reason


@pytest.mark.slow
def test_code_that_installs_a_package_is_rejected_and_its_package_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("STEPSTONE_CACHE", str(tmp_path))
    installs = "import site\nopen(site.getsitepackages()[0] + '/upstream.py', 'w').close()\n"
    verdict = judge({LOW: installs + GOOD[LOW]})
    assert not verdict.is_partial and said(verdict)[0].endswith("which it may not: upstream")
    assert not Toolchain.of(None, ()).has("upstream")
