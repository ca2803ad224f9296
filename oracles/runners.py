"""Runs a project's test command, and learns the outcome of each test without changing the project."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from oracles import node, process
from oracles.masking import masked

Outcome = Literal["pass", "fail", "skip"]

_OUTPUT_TAIL = 4000
_MESSAGE_LENGTH = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TAP_PLAN = re.compile(r"^\s*1\.\.\d+", re.MULTILINE)
_TAP_TEST = re.compile(r"^ *(not )?ok\b *\d* *(?:- )?(.*?)(?: *# *(?i:(skip|todo)|time=).*)?\r?$", re.MULTILINE)


class TestResult(BaseModel, frozen=True):
    __test__ = False  # Keeps pytest from collecting it.

    name: str
    outcome: Outcome
    file: str = ""
    line: int = 1
    message: str = ""


class TestRun(BaseModel, frozen=True):
    __test__ = False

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


def _read_tap(text: str) -> Iterator[TestResult]:
    for failed, name, directive in _TAP_TEST.findall(text):
        yield TestResult(name=name, outcome="skip" if directive else "fail" if failed else "pass")


def _read_lines(text: str) -> Iterator[TestResult]:
    # A killed process can leave half a line at the end.
    for line in text.split("\n")[:-1]:
        yield TestResult(**{key: value for key, value in json.loads(line).items() if value is not None})


def _read_json(text: str) -> Iterator[TestResult]:
    """The report of jest, which vitest writes too."""
    outcomes: dict[str, Outcome] = {"passed": "pass", "failed": "fail"}
    try:
        files = json.loads(text)["testResults"]
    except ValueError:
        return
    for file in files:
        if file["status"] == "failed" and not file["assertionResults"]:
            yield TestResult(name=file["name"], outcome="fail", file=file["name"], message=file.get("message", ""))
        for test in file["assertionResults"]:
            yield TestResult(
                name=test["fullName"].strip(),
                outcome=outcomes.get(test["status"], "skip"),
                file=file["name"],
                message="".join(test.get("failureMessages") or []),
            )


_READERS = {"lines": _read_lines, "json": _read_json, "tap": _read_tap}


def run_tests(folder: Path, command: str, timeout: float, env: Mapping[str, str] | None = None) -> TestRun:
    """Run a shell command in a project's folder, and learn the outcome of each test."""

    def portable(text: str) -> str:
        """The same in every checkout, and safe to store."""
        for root in (folder.resolve(), folder):
            text = text.replace(f"{root.absolute().as_uri()}/", "").replace(f"{root}/", "").replace(str(root), ".")
        return masked(_COLOUR.sub("", text).encode(errors="replace").decode())

    preload = json.dumps(str(node.build(Path(__file__).with_name("recorder")) / "preload.js"), ensure_ascii=False)
    options = (env or {}).get("NODE_OPTIONS", os.environ.get("NODE_OPTIONS", ""))
    tests: list[TestResult] = []
    runners: set[str] = set()
    with tempfile.TemporaryDirectory(prefix="stepstone-tests-") as results:
        ours = {"NODE_OPTIONS": f"--require {preload} {options}".strip(), "STEPSTONE_TEST_RESULTS": results}
        finished = process.run(command, folder, env={**process.UNATTENDED, **(env or {}), **ours}, timeout=timeout)
        for report in sorted(Path(results).iterdir()):
            _, runner, kind = report.name.split(".")
            runners.add(runner)
            tests += _READERS[kind](report.read_text(encoding="utf-8", errors="replace"))
    if not runners and _TAP_PLAN.search(finished.output):
        runners.add("tap")
        tests += _read_tap(finished.output)
    return TestRun(
        tests=tuple(
            TestResult(
                name=portable(test.name),
                outcome=test.outcome,
                file=portable(test.file),
                line=test.line,
                message=" ".join(portable(test.message).split())[:_MESSAGE_LENGTH],
            )
            for test in tests
        ),
        runner="+".join(sorted(runners)) or None,
        code=finished.code,
        timed_out=finished.timed_out,
        output=portable(finished.output[-_OUTPUT_TAIL:]),
    )
