"""The tests gate: the project's own tests, unchanged, pass as they did at the base."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from oracles import complete, process
from oracles.gate import Finding, GateResult, Subject
from oracles.runners import TestResult, TestRun, run_tests
from oracles.scripts import MANIFEST, Scripts

__all__ = ["TestResult", "TestRun", "TestsGate", "run_tests"]

_VOLATILE = re.compile(r"[\w.+/-]*\d[\w.+/-]*")
_OUTPUT_TAIL = 600
_MOST_LISTED = 30


def _exact(test: TestResult) -> Hashable:
    return test.file, test.name


def _masked(test: TestResult) -> Hashable:
    """Without the times, ports, temporary paths and random values that a name may hold."""
    return test.file, _VOLATILE.sub("#", test.name)


def _without(
    tests: Sequence[TestResult], others: Sequence[TestResult], key: Callable[[TestResult], Hashable]
) -> list[TestResult]:
    """The tests that are left when each of the others has cancelled one with the same key."""
    available = Counter(map(key, others))
    left = []
    for test in tests:
        available[key(test)] -= 1
        if available[key(test)] < 0:
            left.append(test)
    return left


def _lost(baseline: TestRun, run: TestRun, same_script: bool) -> list[TestResult]:
    """The tests that passed at the base and do not now."""
    passed = [test for test in run.tests if test.outcome == "pass"]
    lost = _without([test for test in baseline.tests if test.outcome == "pass"], passed, _exact)
    # Only a name that is gone can have turned into another, and only into one that is new.
    old, now = set(map(_exact, baseline.tests)), set(map(_exact, run.tests))
    renamed = [test for test in lost if _exact(test) not in now]
    new = [test for test in passed if _exact(test) not in old]
    renamed, new = _without(renamed, new, _masked), _without(new, renamed, _masked)
    if same_script:
        renamed = _without(renamed, new, lambda test: test.file)
    return [test for test in lost if _exact(test) in now] + renamed


def _first_difference(old: bytes, new: bytes) -> int:
    pairs = zip([*old.split(b"\n"), None], [*new.split(b"\n"), None], strict=False)
    return next(number for number, (a, b) in enumerate(pairs, 1) if a != b)


class TestsGate:
    """Test files are byte-identical, and every test that passed in `baseline` passes when `command` is run now."""

    __test__ = False  # Keeps pytest from collecting it.
    name = "tests"

    def __init__(self, command: str, baseline: TestRun, test_files: Sequence[str], timeout: float) -> None:
        self._command = command
        self._baseline = baseline
        self._test_files = test_files
        self._timeout = timeout

    def judge(self, subject: Subject) -> GateResult:
        if self._baseline.timed_out:
            finding = self._about_script(subject, "the tests did not finish at the base, so there is no baseline")
            return GateResult(name=self.name, result="could not run", findings=(finding,))
        notes = list(self._baseline_notes(subject))
        findings = [*self._edited_tests(subject), *self._weakened_script(subject)] or list(self._build(subject))
        if not findings:
            findings = self._run(subject, notes)
            findings += self._rewritten_tests(subject)
        result = GateResult(name=self.name, result="fail" if findings else "pass")
        return result.model_copy(update={"findings": tuple(findings), "notes": tuple(notes)})

    def _about_script(self, subject: Subject, reason: str) -> Finding:
        return Finding(file=MANIFEST, line=Scripts(subject.head).line_of("test"), reason=reason)

    def _about_test(self, subject: Subject, test: TestResult, what: str) -> Finding:
        reason = f'"{test.name}" {what}' + (f": {test.message}" if test.message else "")
        # Some runners name no file or no line, but a test's title is usually spelled in its file.
        titles = [title.encode() for title in re.split(" [>\u203a] ", test.name) if title]
        words = test.name.split()
        titles += [" ".join(words[start:]).encode() for start in range(len(words))] if test.file else []
        files = [path for path in ([test.file] if test.file else self._test_files) if (subject.folder / path).is_file()]
        for title in titles if test.line == 1 else ():
            for path in files:
                content = (subject.folder / path).read_bytes()
                if found := re.search(rb"""['"`]""" + re.escape(title) + rb"""['"`]""", content):
                    return Finding(file=path, line=content.count(b"\n", 0, found.start()) + 1, reason=reason)
        if test.file:
            return Finding(file=test.file, line=test.line, reason=reason)
        return self._about_script(subject, reason)

    def _about_tests(self, subject: Subject, tests: Sequence[TestResult], what: str) -> Iterator[Finding]:
        for test in tests[:_MOST_LISTED]:
            yield self._about_test(subject, test, what)
        if rest := tests[_MOST_LISTED:]:
            yield self._about_test(subject, rest[0], f"{what}, like {len(rest) - 1} more" if rest[1:] else what)

    def _baseline_notes(self, subject: Subject) -> Iterator[Finding]:
        baseline = self._baseline
        failed = [test for test in baseline.tests if test.outcome == "fail"]
        yield from self._about_tests(subject, failed, "already failed at the base")
        if baseline.code and not baseline.passed:
            yield self._about_script(subject, "no test passed at the base, so the tests prove nothing")
        elif not baseline.tests:
            yield self._about_script(subject, "the runner gave no result for each test, so only its exit code counts")

    def _edited_tests(self, subject: Subject) -> Iterator[Finding]:
        for path in self._test_files:
            if path not in subject.base:
                continue
            if path not in subject.head:
                yield Finding(file=path, line=1, reason="this test file was deleted or renamed")
            elif (old := subject.base.read(path)) != (new := subject.head.read(path)):
                yield Finding(file=path, line=_first_difference(old, new), reason="this test file was edited")

    def _rewritten_tests(self, subject: Subject) -> Iterator[Finding]:
        """A build step can do to a test what no commit shows. Tests may write to their own data, though."""
        for path in filter(complete.is_javascript, self._test_files):
            file = subject.folder / path
            if path in subject.head and not (file.is_file() and file.read_bytes() == subject.head.read(path)):
                yield Finding(file=path, line=1, reason="the test command rewrites this test file")

    def _keeps_script(self, subject: Subject) -> bool:
        old, new = (Scripts(tree).steps(self._command) for tree in (subject.base, subject.head))
        return set(old) <= set(new)

    def _weakened_script(self, subject: Subject) -> Iterator[Finding]:
        old, new = (Scripts(tree).ignored_failures(self._command) for tree in (subject.base, subject.head))
        if new > old:
            yield self._about_script(subject, "the test script now ignores a failure")
        # Without results from inside the runner, nothing else shows that the same tests ran.
        elif (not self._baseline.tests or self._baseline.runner == "tap") and not self._keeps_script(subject):
            yield self._about_script(subject, "the test script no longer runs what it ran at the base")

    def _build(self, subject: Subject) -> Iterator[Finding]:
        """Remove JavaScript that an earlier build left, and build again unless the command does."""
        stale = list(subject.folder.glob("*.tsbuildinfo"))
        for source, target in complete.targets(subject).items():
            stem, suffix = posixpath.splitext(target)
            for output in sorted({source, stem + suffix.replace("tsx", "js").replace("ts", "js")} - {target}):
                if output in subject.head:
                    yield Finding(file=output, line=1, reason=f"the tests would run this file in place of {target}")
                elif (subject.folder / output).is_file():
                    stale.append(subject.folder / output)
        for file in stale:
            file.unlink()

        old, new = Scripts(subject.base), Scripts(subject.head)
        # The build is the first of these that the migration added or changed.
        for name in ("pretest", "prepare", "build"):
            steps = new.steps(new.by_name.get(name, ""))
            if name not in new.by_name or steps == old.steps(old.by_name.get(name, "")):
                continue
            # npm can be set to skip `pretest`, so a caller that built ahead gets its build back.
            is_hook = name == "pretest" and "test" in new.called_by(self._command) and not stale
            if not is_hook and not set(steps) <= set(new.steps(self._command)):
                built = process.run(["npm", "run", name], subject.folder, timeout=self._timeout)
                if built.code:
                    reason = f"`npm run {name}` failed: {built.output[-_OUTPUT_TAIL:].strip()}"
                    yield Finding(file=MANIFEST, line=new.line_of(name), reason=reason)
            return

    def _run(self, subject: Subject, notes: list[Finding]) -> list[Finding]:
        same_script = self._keeps_script(subject)
        run = run_tests(subject.folder, self._command, self._timeout)
        lost = _lost(self._baseline, run, same_script)
        if not run.timed_out and (lost or self._broken(run)):
            first, first_lost = run, lost
            run = run_tests(subject.folder, self._command, self._timeout)
            again = _lost(self._baseline, run, same_script)
            flaky = _without(first_lost, again, _exact)
            lost = _without(first_lost, flaky, _exact)
            notes += self._about_tests(subject, flaky, "is flaky: it passed when run again")
            # Each run may have had a flaky test of its own, which then explains its exit code.
            if not lost and not run.timed_out and (not self._broken(first) or (again and first_lost and run.failed)):
                return []
        broken = self._broken(run)
        if broken and not (lost and run.failed):
            return [self._about_script(subject, f"{broken}: {run.output[-_OUTPUT_TAIL:].strip()}")]
        return list(self._regressions(subject, lost, run))

    def _broken(self, run: TestRun) -> str | None:
        """What is wrong with a run as a whole."""
        baseline = self._baseline
        if run.timed_out:
            return f"the tests did not finish in {self._timeout:g} seconds"
        if baseline.passed and not run.tests:
            return f"no test ran, and {baseline.passed} passed at the base"
        if baseline.passed and run.runner != baseline.runner:
            return f"the tests ran under {run.runner}, and under {baseline.runner} at the base"
        if run.code and (not baseline.code or (baseline.failed and not run.failed) or run.code < 0):
            return f"`{self._command}` exited with code {run.code}"
        return None

    def _regressions(self, subject: Subject, lost: list[TestResult], run: TestRun) -> Iterator[Finding]:
        old = {_exact(test) for test in self._baseline.tests}
        lost_keys = set(map(_exact, lost))
        # A failure with a new name, such as a hook's or a whole file's, says why other tests did not run.
        failures = [
            it for it in run.tests if it.outcome == "fail" and (_exact(it) in lost_keys or _exact(it) not in old)
        ]
        yield from self._about_tests(subject, failures if lost else (), "fails now")
        absent: dict[str, list[TestResult]] = {}
        for test in _without(lost, failures, _exact):
            absent.setdefault(test.file, []).append(test)
        for first, *rest in absent.values():
            others = f", like {len(rest)} more" if rest else ""
            yield self._about_test(subject, first, f"passed at the base and did not run now{others}")
