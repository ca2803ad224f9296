"""The tests gate: the project's own tests, unchanged, pass as they did at the base."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from oracles import complete, outputs
from oracles.gate import Finding, GateResult, Subject
from oracles.runners import PRINTED, TestResult, TestRun, run_tests
from oracles.scripts import MANIFEST, Scripts

__all__ = ["TestResult", "TestRun", "TestsGate", "run_tests"]

_VOLATILE = re.compile(r"[\w.+/-]*\d[\w.+/-]*")
_IS_TOOL = re.compile(r"(?!.*/typescript/bin/).*node_modules/")
_OUTPUT_TAIL = 600
_MOST_LISTED = 30
_MOST_FLAKY = 10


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


def _common(tests: Sequence[TestResult], others: Sequence[TestResult]) -> list[TestResult]:
    return _without(tests, _without(tests, others, _exact), _exact)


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

    def __init__(
        self,
        command: str,
        baseline: TestRun,
        test_files: Sequence[str],
        timeout: float,
        *,
        run_script: Callable[[str], str] = "npm run {}".format,
        builds: bool = False,
        tries: int = 2,
        more_baselines: Callable[[], Iterable[TestRun]] = tuple,
        missing: Sequence[str] = (),
    ) -> None:
        """`run_script` gives the shell command for a script of package.json, and `builds` says that `command` builds.

        Tests that fail are run up to `tries` times, and `more_baselines` then gives further runs at the base.
        `missing` names files for want of which tests may fail at the base.
        """
        self._run_script = run_script
        self._builds = builds
        self._tries = tries
        self._more_baselines = more_baselines
        self._missing = missing
        self._command = command
        self._baseline = baseline
        self._test_files = test_files
        self._timeout = timeout

    def judge(self, subject: Subject) -> GateResult:
        if self._baseline.timed_out:
            finding = self._about_script(subject, "the tests did not finish at the base, so there is no baseline")
            return GateResult(name=self.name, result="could not run", findings=(finding,))
        notes = list(self._baseline_notes(subject))
        findings = [*self._edited_tests(subject), *self._weakened_script(subject)]
        findings = findings or list(
            outputs.rebuild(subject, self._command, self._run_script, self._timeout, builds=self._builds)
        )
        findings = findings or self._rebuilt_tests(subject) or self._run(subject, notes)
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
        lacks = f"fails at the base too, whose copy lacks {', '.join(self._missing)}"
        yield from self._about_tests(subject, failed, lacks if self._missing else "already failed at the base")
        if baseline.code and not baseline.passed:
            yield self._about_script(subject, "no test passed at the base, so the tests prove nothing")
        elif not baseline.tests:
            yield self._about_script(subject, "the runner gave no result for each test, so only exit codes count")

    def _edited_tests(self, subject: Subject) -> Iterator[Finding]:
        for path in self._test_files:
            if path not in subject.base:
                continue
            if path not in subject.head:
                yield Finding(file=path, line=1, reason="this test file was deleted or renamed")
            elif (old := subject.base.read(path)) != (new := subject.head.read(path)):
                yield Finding(file=path, line=_first_difference(old, new), reason="this test file was edited")

    def _rebuilt_tests(self, subject: Subject) -> list[Finding]:
        """An install or a build can do to a test what no commit shows."""
        return [
            Finding(file=path, line=1, reason="the build rewrites this test file")
            for path in filter(complete.is_javascript, self._test_files)
            if path in subject.head
            and not ((file := subject.folder / path).is_file() and file.read_bytes() == subject.head.read(path))
            and path not in self._baseline.rewritten
        ]

    def _keeps_script(self, subject: Subject) -> bool:
        old, new = (Scripts(tree).steps(self._command) for tree in (subject.base, subject.head))
        return set(old) <= set(new)

    def _weakened_script(self, subject: Subject) -> Iterator[Finding]:
        old, new = (Scripts(tree).ignored_failures(self._command) for tree in (subject.base, subject.head))
        if new > old:
            yield self._about_script(subject, "the test script now ignores a failure")
        # Without results from inside the runner, nothing else shows that the same tests ran.
        elif (not self._baseline.tests or self._baseline.runner in ("tap", PRINTED)) and not self._keeps_script(
            subject
        ):
            yield self._about_script(subject, "the test script no longer runs what it ran at the base")

    def _run(self, subject: Subject, notes: list[Finding]) -> list[Finding]:
        """A test is lost only if no run passes it, and the base passes it each time."""
        baseline, same_script = self._baseline, self._keeps_script(subject)
        first = run = self._run_once(subject)
        lost = at_first = _lost(baseline, run, same_script)
        runs = [run]

        def holds() -> bool:
            # Each run may have had a flaky test of its own, which then explains its exit code.
            is_explained = all(
                each.failed and not self._did_not_run(each) and _lost(baseline, each, same_script) for each in runs
            )
            return not lost and (is_explained or not all(self._broken(subject, each) for each in runs))

        def may_be_flaky() -> bool:
            """Not so where the build is broken, or where many tests fail together time after time."""
            return not self._did_not_run(run) and len(lost) <= _MOST_FLAKY

        while not holds() and not run.timed_out and len(runs) < (self._tries if may_be_flaky() else 2):
            runs.append(run := self._run_once(subject))
            lost = _common(lost, _lost(baseline, run, same_script))
        notes += self._about_tests(subject, _without(at_first, lost, _exact), "is flaky: it passed when run again")
        for again in self._more_baselines() if lost and may_be_flaky() else ():
            # A base that now fails at large has lost its database, say, and excuses nothing.
            if 2 * again.passed >= baseline.passed:
                failed = [test for test in again.tests if test.outcome == "fail"]
                flaky = _common(_common(lost, failed), _lost(baseline, again, same_script=True))
                notes += self._about_tests(subject, flaky, "is flaky: it also failed at the base when run again")
                lost = _without(lost, flaky, _exact)
            if not lost:
                break
        rewritten = [
            Finding(file=path, line=1, reason="the test command rewrites this test file")
            for path in first.rewritten
            # Tests may write to their own data, and to the fixtures that they write to at the base.
            if complete.is_javascript(path) and path not in baseline.rewritten
        ]
        if holds():
            return rewritten
        broken = self._broken(subject, run)
        if broken and not (lost and run.failed):
            return [self._about_script(subject, f"{broken}: {run.output[-_OUTPUT_TAIL:].strip()}"), *rewritten]
        return [*self._regressions(subject, lost, run), *rewritten]

    def _run_once(self, subject: Subject) -> TestRun:
        guess = self._baseline.runner == PRINTED
        return run_tests(subject.folder, self._command, self._timeout, watched=self._test_files, guess=guess)

    def _did_not_run(self, run: TestRun) -> str | None:
        baseline = self._baseline
        if run.timed_out:
            return f"the tests did not finish in {self._timeout:g} seconds"
        if baseline.passed and not run.tests:
            return f"no test ran, and {baseline.passed} passed at the base"
        if baseline.passed and run.runner != baseline.runner:
            return f"the tests ran under {run.runner}, and under {baseline.runner} at the base"
        return None

    def _broken(self, subject: Subject, run: TestRun) -> str | None:
        """What is wrong with a run as a whole."""
        baseline = self._baseline
        if why := self._did_not_run(run):
            return why
        if run.code and (not baseline.code or (baseline.failed and not run.failed) or run.code < 0):
            return f"`{self._command}` exited with code {run.code}"
        failed = [each for each in run.programs if each.outcome == "fail"]
        failed = _without(failed, [each for each in baseline.programs if each.outcome == "fail"], _exact)
        passed = [each for each in baseline.programs if each.outcome == "pass"]
        for program in _without(passed, [each for each in run.programs if each.outcome == "pass"], _exact):
            if _common([program], failed):
                return f"`{program.name}` fails now, which the exit code of `{self._command}` does not show"
            is_test = program.file in self._test_files or _IS_TOOL.match(program.file)
            if is_test and not baseline.tests and Scripts(subject.base).hides_failure(self._command):
                return f"`{program.name}` passed at the base and did not run now"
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
