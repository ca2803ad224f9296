"""The tests gate: the project's own tests, unchanged, pass as they did at the base."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from oracles.gate import GateResult, Subject

Outcome = Literal["pass", "fail", "skip"]


class TestResult(BaseModel, frozen=True):
    name: str
    outcome: Outcome
    file: str = ""
    line: int = 1
    message: str = ""


class TestRun(BaseModel, frozen=True):
    tests: tuple[TestResult, ...] = ()
    """Empty if no test ran, or if the runner is not one that we can read."""
    runner: str | None = None
    code: int
    timed_out: bool = False
    output: str = ""
    """The end of what the command printed."""

    @property
    def passed(self) -> int:
        return sum(test.outcome == "pass" for test in self.tests)

    @property
    def failed(self) -> int:
        return sum(test.outcome == "fail" for test in self.tests)


def run_tests(folder: Path, command: str, timeout: float, env: Mapping[str, str] | None = None) -> TestRun:
    """Run a shell command in a project's folder, and learn the outcome of each test."""
    raise NotImplementedError


class TestsGate:
    name = "tests"

    def __init__(self, command: str, baseline: TestRun, test_files: Sequence[str], timeout: float) -> None:
        raise NotImplementedError

    def judge(self, subject: Subject) -> GateResult:
        raise NotImplementedError
