"""Environments, and pytest's outcomes as JUnit XML gives them."""

import sys

import pytest

from oracles.environments import Environment
from oracles.errors import StepstoneError
from oracles.junit import read_report, run_pytest

TESTS = """
import pytest

@pytest.fixture
def leaky():
    yield
    raise OSError("teardown")

def test_passes(): print("999 passed")
def test_fails(): assert 1 == 2
def test_leaks(leaky): pass
@pytest.mark.xfail
def test_expected(): assert False
class TestGroup:
    @pytest.mark.parametrize("n", [1])
    def test_each(self, n): pass
"""


@pytest.mark.parametrize("command", [["--continue-on-collection-errors"], "pytest --continue-on-collection-errors"])
def test_outcomes_come_from_the_report(tmp_path, command):
    (tmp_path / "test_a.py").write_text(TESTS)
    (tmp_path / "test_b.py").write_text("import absent")
    run = run_pytest(Environment.find(sys.executable), tmp_path, command)
    assert {test.name: test.outcome for test in run.tests} == {
        "test_a::test_passes": "pass",
        "test_a::test_fails": "fail",
        "test_a::test_leaks": "fail",
        "test_a::test_expected": "skip",
        "test_a.TestGroup::test_each[1]": "pass",
        "test_b": "fail",
    }
    by_name = {test.name: test for test in run.tests}
    assert (by_name["test_a::test_fails"].file, by_name["test_a::test_fails"].line) == ("test_a.py", 10)
    assert "No module named 'absent'" in by_name["test_b"].message


def test_a_crash_or_a_damaged_report_gives_no_outcomes(tmp_path):
    run = run_pytest(Environment.find(sys.executable), tmp_path, "echo 999 passed")
    assert (run.tests, run.runner) == ((), None)
    assert read_report(b"<testsuite><testcase") == ()


def test_commands_get_no_keys_and_none_of_our_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    environment = Environment.find(sys.executable)
    assert environment.run('echo "$SOME_API_KEY$PYTHONPATH"', tmp_path).output == "\n"
    assert environment.run(["no-such-program"], tmp_path).code == 127
    with pytest.raises(StepstoneError, match="no Python at"):
        Environment.find(tmp_path)


@pytest.mark.slow
def test_a_fresh_environment_holds_only_what_is_installed(tmp_path):
    environment = Environment.create(tmp_path / "an env")
    assert environment.run(["python", "-c", "import iniconfig"], tmp_path).code == 1
    assert environment.install(["iniconfig"], tmp_path).code == 0
    assert environment.run(["python", "-c", "import iniconfig"], tmp_path).code == 0
