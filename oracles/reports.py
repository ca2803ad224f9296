"""Reads the outcome of each test from what a runner wrote."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

Outcome = Literal["pass", "fail", "skip"]

_TAP_PLAN = re.compile(r"^\s*1\.\.\d+|^TAP version \d+", re.MULTILINE)
_TAP_TEST = re.compile(r"( *)(not )?ok\b *\d* *(?:- )?(.*?)(?: *# *(?i:(skip|todo)|time=).*)?")
_TAP_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_BUN_TEST = re.compile(r"\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?")
_BUN_FILE = re.compile(r"(?:::group::)?(\S.*\.[cm]?[jt]sx?):")
_MARKED = re.compile(r"^[ \t]*(?:([✓✔√])|[✗✘✖✕\u00d7])\ufe0f? +(?:\d+\) )?(\w.*?)(?: *\(\d+ ?m?s.*\))?\r?$", re.M)
_COUNTS = (
    re.compile(r"Total: +(?P<all>\d+)\s+Passed: +(?P<passed>\d+)"),
    re.compile(r"(?P<failed>\d+) of (?P<all>\d+) tests? failed|(?P<passed>\d+) tests? passed(?= \(|\s*$)", re.M),
    re.compile(r"(?P<passed>\d+) (?:tests? )?pass(?:ed|ing)\b(?:\W+(?:\d+\w+\W+)?(?P<failed>\d+) (?:tests? )?fail)?"),
)
_MOST_COUNTED = 100_000


class TestResult(BaseModel, frozen=True):
    __test__ = False  # Keeps pytest from collecting it.

    name: str
    outcome: Outcome
    file: str = ""
    line: int = 1
    message: str = ""


def is_tap(text: str) -> bool:
    return bool(_TAP_PLAN.search(text))


def read_tap(text: str) -> Iterator[TestResult]:
    """A first line of `# file: PATH` names the file of all its tests."""
    lines = text.replace("\r\n", "\n").split("\n")
    file = lines[0].removeprefix("# file: ") if lines[0].startswith("# file: ") else ""
    titles: list[str] = []
    block_end, follows_test = "", False
    for line in lines:
        found = None
        # A test's details may quote any text.
        if block_end or (follows_test and line.strip() == "---"):
            block_end = "" if line == block_end else block_end or line.replace("---", "...")
        elif opened := _TAP_SUBTEST.fullmatch(line):
            titles[len(opened[1]) // 4 :] = [opened[2]]
        elif found := _TAP_TEST.fullmatch(line):
            name = " > ".join([*titles[: len(found[1]) // 4], found[3]])
            yield TestResult(name=name, file=file, outcome="skip" if found[4] else "fail" if found[2] else "pass")
        follows_test = found is not None


def read_lines(text: str) -> Iterator[TestResult]:
    # A killed process can leave half a line at the end.
    for line in text.split("\n")[:-1]:
        yield TestResult(**{key: value for key, value in json.loads(line).items() if value is not None})


def read_json(text: str) -> Iterator[TestResult]:
    """The report of jest, which vitest writes too."""
    outcomes: dict[str, Outcome] = {"passed": "pass", "failed": "fail"}
    try:
        files = json.loads(text)["testResults"]
    except (ValueError, KeyError, TypeError):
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


def read_bun(text: str) -> Iterator[TestResult]:
    outcomes: dict[str, Outcome] = {"pass": "pass", "fail": "fail"}
    file, error, is_unhandled = "", "", False
    # The summary lists some tests again.
    for line in re.split(r"(?m)^\d+ tests? (?:skipped|failed|todo):", text)[0].splitlines():
        if found := _BUN_TEST.fullmatch(line):
            message, error = error if found[1] == "fail" else "", ""
            yield TestResult(name=found[2], outcome=outcomes.get(found[1], "skip"), file=file, message=message)
        elif found := _BUN_FILE.fullmatch(line):
            file = found[1]
        elif line.startswith("# Unhandled error"):
            is_unhandled = True
        elif re.match(r"\w*[eE]rror: ", line):
            error = line.removeprefix("error: ")
            if is_unhandled:
                is_unhandled = False
                yield TestResult(name=file, outcome="fail", file=file, message=error)


def read_printed(text: str) -> list[TestResult]:
    """From the ticks and crosses that any runner may print, or else from its totals, which name no test."""
    marked = [TestResult(name=name, outcome="pass" if tick else "fail") for tick, name in _MARKED.findall(text)]
    if any(test.outcome == "pass" for test in marked):
        return marked
    for pattern in _COUNTS:
        passed = failed = 0
        for found in pattern.finditer(text):
            count = {key: min(int(value[:9]), _MOST_COUNTED) for key, value in found.groupdict().items() if value}
            passed += (own := count.get("passed", count.get("all", 0) - count.get("failed", 0)))
            failed += count.get("failed", count.get("all", own) - own)
        if passed:
            name = "a test that the runner only counts"
            return [TestResult(name=name, outcome="pass")] * passed + [TestResult(name=name, outcome="fail")] * failed
    return []


READERS = {"lines": read_lines, "json": read_json, "tap": read_tap, "bun": read_bun}
