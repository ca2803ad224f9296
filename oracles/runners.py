"""Runs a project's test command, and learns the outcome of each test without changing the project."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from oracles import node, process, reports, shims
from oracles.masking import masked
from oracles.reports import Outcome, TestResult

__all__ = ["PRINTED", "Outcome", "TestResult", "TestRun", "run_tests"]

PRINTED = "an unknown runner"
"""Its results are guessed from what it prints."""

_OUTPUT_TAIL = 4000
_MESSAGE_LENGTH = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class TestRun(BaseModel, frozen=True):
    __test__ = False  # Keeps pytest from collecting it.

    tests: tuple[TestResult, ...] = ()
    """Empty if no test ran, or if the runner is not one that we can read."""
    runner: str | None = None
    code: int
    timed_out: bool = False
    output: str = ""
    """The end of what the command printed."""
    programs: tuple[TestResult, ...] = ()
    """How each Node program of the command ended, which the command's own exit code may hide."""
    rewritten: tuple[str, ...] = ()
    """The watched files that the command changed or removed."""

    @property
    def passed(self) -> int:
        return sum(test.outcome == "pass" for test in self.tests)

    @property
    def failed(self) -> int:
        return sum(test.outcome == "fail" for test in self.tests)

    @property
    def has_failure(self) -> bool:
        return bool(self.code or self.failed or any(each.outcome == "fail" for each in self.programs))


def run_tests(
    folder: Path,
    command: str,
    timeout: float,
    env: Mapping[str, str] | None = None,
    *,
    watched: Sequence[str] = (),
    guess: bool | None = None,
) -> TestRun:
    """Run a shell command in a project's folder, and learn the outcome of each test.

    `watched` files are put back as they were, so that a second run starts as the first did. `guess` says whether to
    read an unknown runner's output. By default that is done after a failure, when an exit code has too little to say.
    """

    def portable(text: str) -> str:
        """The same in every checkout, and safe to store."""
        for root in (folder.resolve(), folder):
            text = text.replace(f"{root.absolute().as_uri()}/", "").replace(f"{root}/", "").replace(str(root), ".")
        return _COLOUR.sub("", text).encode(errors="replace").decode()

    def stored(tests: Iterable[TestResult]) -> tuple[TestResult, ...]:
        return tuple(
            TestResult(
                name=masked(portable(test.name)),
                outcome=test.outcome,
                file=portable(test.file),
                line=test.line,
                message=test.message and " ".join(masked(portable(test.message)).split())[:_MESSAGE_LENGTH],
            )
            for test in tests
        )

    before = {path: content for path in watched if (content := _read(folder / path)) is not None}
    finished, results = _record(folder, command, timeout, {**process.UNATTENDED, **(env or {})})
    rewritten = tuple(path for path, content in before.items() if _read(folder / path) != content)
    for path in rewritten:
        _put_back(folder, path, before[path])

    programs, output = results.pop("program", []), portable(finished.output)
    run = TestRun(code=finished.code, timed_out=finished.timed_out, programs=stored(programs), rewritten=rewritten)
    if not results and reports.is_tap(output):
        results["tap"] = list(reports.read_tap(output))
    elif not results and (run.has_failure if guess is None else guess):
        printed = reports.read_printed(output)
        # With no failure among them, the ticks are those of a build or a linter.
        if printed and (guess or any(test.outcome == "fail" for test in printed)):
            results[PRINTED] = printed
    learned = {
        "tests": stored(test for tests in results.values() for test in tests),
        "runner": "+".join(sorted(results)) or None,
        "output": masked(output[-2 * _OUTPUT_TAIL :])[-_OUTPUT_TAIL:],
    }
    return run.model_copy(update=learned)


def _record(
    folder: Path, command: str, timeout: float, env: Mapping[str, str]
) -> tuple[process.Finished, dict[str, list[TestResult]]]:
    """Returns the results by runner."""
    preload = json.dumps(str(node.build(Path(__file__).with_name("recorder")) / "preload.js"), ensure_ascii=False)
    inherited = {"NODE_OPTIONS": "", "PATH": os.defpath, **os.environ, **env}
    results: dict[str, list[TestResult]] = {}
    with tempfile.TemporaryDirectory(prefix="stepstone-tests-") as scratch:
        shims.write(Path(scratch, "bin"), preload, inherited["PATH"])
        ours = {
            "NODE_OPTIONS": f"--require {preload} {inherited['NODE_OPTIONS']}".strip(),
            "PATH": f"{scratch}/bin:{inherited['PATH']}",
            "STEPSTONE_TEST_RESULTS": scratch,
            "STEPSTONE_TEST_NESTED": "",
        }
        finished = process.run(command, folder, env={**env, **ours}, timeout=timeout)
        for report in sorted(Path(scratch).glob("*.*.*")):
            _, runner, kind = report.name.split(".")
            text = _COLOUR.sub("", report.read_text(encoding="utf-8", errors="replace"))
            tests = list(reports.READERS[kind](text))
            results.setdefault(runner, []).extend(tests[-1:] if runner == "program" else tests)
    return finished, results


def _read(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _put_back(folder: Path, path: str, content: bytes) -> None:
    file = folder / path
    # The tests may have left a link in its place, or on the way to it.
    if file.resolve() == folder.resolve() / path and not file.is_dir():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
