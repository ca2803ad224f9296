"""The tests gate for pytest: the same tests, unchanged, pass as they did at the base."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from oracles.environments import Environment
from oracles.gate import Finding, GateResult, Subject
from oracles.junit import TestResult, TestRun, run_pytest
from oracles.python.settings import changed_for_pytest

_TRIES = 4
_MOST_LISTED = 30
_OUTPUT_TAIL = 600


@dataclass(frozen=True)
class Suite:
    environment: Environment
    command: str | Sequence[str]
    """pytest's arguments, or a shell command."""
    roots: Sequence[str]
    timeout: float

    def run(self, folder: Path, env: Mapping[str, str] | None = None, path: Sequence[Path] = ()) -> TestRun:
        ours = {
            # Ahead of any installed copy of the project.
            "PYTHONPATH": os.pathsep.join(str(each) for each in (*path, *(folder / root for root in self.roots))),
            # Test ids may come from a set's order.
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        return run_pytest(self.environment, folder, self.command, timeout=self.timeout, env=ours | dict(env or {}))


def judge_tests(
    subject: Subject, suite: Suite, baseline: TestRun, test_files: Sequence[str], missing: Sequence[str] = ()
) -> GateResult:
    """`missing` names files for want of which tests may fail at the base."""
    base, head = subject.base, subject.head
    why = f"fails at the base too, whose copy lacks {', '.join(missing)}" if missing else "already failed at the base"
    notes = list(_about([each for each in baseline.tests if each.outcome == "fail"], why))
    findings = list(changed_for_pytest(base, head))
    for path in test_files:
        if path not in head or head.read(path) != base.read(path):
            findings.append(Finding(file=path, line=1, reason="this test file was edited, renamed or deleted"))
    if not findings:
        run = suite.run(subject.folder)
        lost = _lost(baseline, run)
        for _ in range(_TRIES - 1):
            if not lost or run.timed_out:
                break
            run = suite.run(subject.folder)
            again = {each.name for each in _lost(baseline, run)}
            notes += _about([each for each in lost if each.name not in again], "is flaky: it passed when run again")
            lost = [each for each in lost if each.name in again]
        findings = list(_regressions(baseline, run, lost, suite.timeout))
    return GateResult(name="tests", result="fail" if findings else "pass", findings=tuple(findings), notes=tuple(notes))


def _lost(baseline: TestRun, run: TestRun) -> list[TestResult]:
    """The tests that passed at the base and do not now. An id that varies is matched by its function."""
    before, now = {each.name for each in baseline.tests}, {each.name: each for each in run.tests}
    renamed = [each.name.partition("[")[0] for each in run.tests if each.outcome == "pass" and each.name not in before]
    lost = []
    for test in baseline.tests:
        if test.outcome != "pass" or (test.name in now and now[test.name].outcome == "pass"):
            continue
        if test.name not in now and (function := test.name.partition("[")[0]) in renamed:
            renamed.remove(function)
        else:
            lost.append(test)
    return lost


def _regressions(baseline: TestRun, run: TestRun, lost: list[TestResult], timeout: float) -> Iterator[Finding]:
    if not lost:
        return
    if run.timed_out or not run.tests:
        why = (
            f"did not finish in {timeout:g} seconds" if run.timed_out else f"did not run: {run.output[-_OUTPUT_TAIL:]}"
        )
        yield Finding(file=lost[0].file, line=1, reason=f"the tests {why}".strip())
        return
    before, names = {each.name for each in baseline.tests}, {each.name for each in lost}
    failed = [each for each in run.tests if each.outcome == "fail" and (each.name in names or each.name not in before)]
    yield from _about(failed, "fails now")
    names -= {each.name for each in failed}
    yield from _about([each for each in lost if each.name in names], "passed at the base and did not run now")


def _about(tests: Sequence[TestResult], what: str) -> Iterator[Finding]:
    for index, test in enumerate(tests[:_MOST_LISTED], 1):
        more = f", like {len(tests) - index} more" if index == _MOST_LISTED < len(tests) else ""
        reason = f'"{test.name}" {what}{more}' + (f": {test.message}" if test.message else "")
        yield Finding(file=test.file, line=test.line, reason=reason)
