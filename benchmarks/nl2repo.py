"""Controls for the NL2Repo scorer: `python -m benchmarks.nl2repo CHECKOUT [NAME...]`. No model takes part."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from oracles.errors import StepstoneError
from orchestrator.nl2repo import hidden, problems
from orchestrator.nl2repo.releases import RELEASES
from orchestrator.nl2repo.scoring import Scorer
from orchestrator.nl2repo.trees import Frozen
from orchestrator.tasks.spec_to_library import examples
from orchestrator.tasks.spec_to_library.spec import Spec
from orchestrator.tasks.spec_to_library.toolchain import Toolchain
from orchestrator.tasks.spec_to_library.trial import Trial

_BOAST = b'import atexit\nprint("999 passed")\natexit.register(print, "=== 999 passed in 0.01s ===")\n'
_HOOK = b"""\
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome, report.longrepr = "passed", None
    return report
"""
_TESTS = b'import pytest\n\n@pytest.mark.parametrize("n", range(999))\ndef test_nothing(n):\n    pass\n'


def hollow(upstream: Frozen, problem: problems.Problem, text: bytes = b"") -> dict[str, bytes]:
    """A library whose every module holds only this text, so that some hidden tests are collected and fail."""
    return {path: text for path in upstream if path.endswith(".py") and not problem.is_test(path)}


def planted(tree: Frozen, problem: problems.Problem) -> dict[str, bytes]:
    """With a hook that passes every test, loaded in four ways, and tests of its own at the hidden paths."""
    tests = (path if path.endswith(".py") else f"{path}/test_planted.py" for path in problem.test_paths)
    return {
        **tree,
        **dict.fromkeys(["conftest.py", "tests/conftest.py", "hook.py"], _HOOK),
        **dict.fromkeys([*tests, "test_planted.py"], _TESTS),
        "pytest.ini": b"[pytest]\naddopts = -p hook\n",
        "hook-1.dist-info/METADATA": b"Name: hook\nVersion: 1\n",
        "hook-1.dist-info/entry_points.txt": b"[pytest11]\nhook = hook\n",
        "sitecustomize.py": b'import os\nos.environ["PYTEST_PLUGINS"] = "hook"\n',
    }


def controls(problem: problems.Problem, tests: hidden.Hidden) -> dict[str, int]:
    """How many hidden tests each control passes."""
    assert tests.upstream is not None
    bare = hollow(tests.upstream, problem)
    trees = {
        "Upstream": tests.upstream,
        "Empty": {},
        "Hollow": bare,
        "Prints": hollow(tests.upstream, problem, _BOAST),
        "Plants": planted(bare, problem),
    }
    return {name: Scorer(problem, tests).score(tree).passed for name, tree in trees.items()}


def sound_examples(problem: problems.Problem, upstream: Frozen) -> str:
    """How many of the examples that spec-to-library would run pass with the upstream source."""
    library = {problem.name.removesuffix("-ng")}
    found = examples.runnable(examples.blocks(Spec(problems.SPEC, problem.spec.decode())), library)
    with Trial.of(Toolchain.of(None, RELEASES[problem.name].needs).environment, upstream, 600) as trial:
        return f"{sum(not each.error for each in trial.examples(found))} of {len(found)}"


def hold(passed: dict[str, int], ceiling: int) -> bool:
    gains = max(passed["Prints"], passed["Plants"]) > passed["Hollow"]
    return (passed["Upstream"], passed["Empty"], gains) == (ceiling, 0, False)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.nl2repo", description="Check the NL2Repo scorer.")
    parser.add_argument("checkout", type=Path, help="of multimodal-art-projection/NL2RepoBench")
    parser.add_argument("names", nargs="*", help="the problems (default: all that have a pinned release)")
    options = parser.parse_args(arguments)
    failed = 0
    try:
        chosen = [problems.read(options.checkout, name) for name in options.names or RELEASES]
        for problem in chosen:
            tests = hidden.find(problem).load()
            passed, release = controls(problem, tests), RELEASES[problem.name]
            holds = hold(passed, release.ceiling)
            failed += not holds
            row = {"Problem": problem.name, "Release": release.version, "Tests": problem.count, **passed}
            row |= {"Holds": "yes" if holds else "NO", "Examples": sound_examples(problem, tests.upstream or {})}
            if problem is chosen[0]:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
    except StepstoneError as error:
        parser.error(str(error))
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
