"""Runs pytest, and reads the outcome of each test from JUnit XML. What the tests print counts for nothing."""

import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from oracles.environments import Environment
from oracles.masking import masked
from oracles.process import UNATTENDED
from oracles.runners import Outcome, TestResult, TestRun

__all__ = ["TestResult", "TestRun", "read_report", "run_pytest"]

_OUTPUT_TAIL = 4000
_MESSAGE_LENGTH = 300
_WORST_LAST: tuple[Outcome, ...] = ("pass", "skip", "fail")


def read_report(xml: bytes, *, repeats: bool = False) -> tuple[TestResult, ...]:
    """One result for each test id, such as `tests.test_a.TestB::test_c[1]`. A damaged report holds none.

    An error is a failure, and an expected failure is a skip. A file that cannot be collected is one failed test.
    With `repeats`, tests that share an id stay apart, as in pytest's own count.
    """
    try:
        cases = ElementTree.fromstring(xml).iter("testcase")
    except ElementTree.ParseError:
        return ()
    results: dict[str, TestResult] = {}
    for number, case in enumerate(cases):
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        line = case.get("line", "")
        result = TestResult(
            name="::".join(filter(None, [case.get("classname"), case.get("name")])),
            outcome="fail" if problem is not None else "pass" if case.find("skipped") is None else "skip",
            file=case.get("file", ""),
            line=int(line) + 1 if line.isdecimal() else 1,
            message="" if problem is None else _message(problem),
        )
        # A test is listed again when its teardown fails.
        key = str(number) if repeats else result.name
        both = (results.get(key, result), result)
        results[key] = max(both, key=lambda each: _WORST_LAST.index(each.outcome))
    return tuple(results.values())


def _message(problem: ElementTree.Element) -> str:
    message = problem.get("message", "")
    if message == "collection failure":
        raised = [line[1:] for line in (problem.text or "").splitlines() if line.startswith("E ")]
        return raised[-1] if raised else message
    return message


def run_pytest(
    environment: Environment,
    folder: Path,
    command: str | Sequence[str] = (),
    *,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
    repeats: bool = False,
) -> TestRun:
    """Run pytest in `folder`. `command` is its arguments, or a shell command line that runs it once.

    The run's `runner` is "pytest", or None if no report was written, as after a crash.
    """

    def portable(text: str) -> str:
        """The same in every checkout."""
        for root in (folder.resolve(), folder.absolute()):
            text = text.replace(f"{root}/", "").replace(str(root), ".")
        return masked(text)

    env = UNATTENDED | dict(env or {})
    with tempfile.TemporaryDirectory(prefix="stepstone-junit-") as scratch:
        report = Path(scratch, "report.xml")
        # Only the older family gives each test's file and line.
        options = [f"--junitxml={report}", "-o", "junit_family=xunit1", "-o", f"cache_dir={scratch}", "--color=no"]
        if isinstance(command, str):
            env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"
        else:
            command = [str(environment.python), "-m", "pytest", *command, *options]
        finished = environment.run(command, folder, env=env, timeout=timeout)
        xml = report.read_bytes() if report.is_file() else None
    tests = [
        test.model_copy(
            update={"name": portable(test.name), "message": " ".join(portable(test.message).split())[:_MESSAGE_LENGTH]}
        )
        for test in read_report(xml or b"", repeats=repeats)
    ]
    return TestRun(
        tests=tuple(tests),
        runner=None if xml is None else "pytest",
        code=finished.code,
        timed_out=finished.timed_out,
        output=portable(finished.output[-_OUTPUT_TAIL:]),
    )
