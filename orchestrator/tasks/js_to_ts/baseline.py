"""The project's tests on the untouched base."""

import posixpath
import shlex
import time
from pathlib import Path

from pydantic import BaseModel

from oracles.errors import StepstoneError, Stopped
from oracles.gate import Tree
from oracles.tests import TestRun, run_tests
from orchestrator.contracts import Context
from orchestrator.tasks.js_to_ts.install import Installation, last_lines
from orchestrator.tasks.world import users_world

_OTHERWISE = "name another command with --test CMD, or go without tests with --no-tests."


class Baseline(BaseModel, frozen=True):
    run: TestRun
    seconds: float


def no_tests(base: Tree) -> StepstoneError:
    nested = [path for path in base.paths() if path.endswith("/package.json") and "node_modules/" not in path]
    if nested and "package.json" not in base:
        folder = posixpath.dirname(min(nested, key=lambda path: path.count("/")))
        return StepstoneError(
            f"This folder has no package.json, and so no tests, but {folder} has one.",
            f"Give the project's folder with -C {shlex.quote(folder)}, {_OTHERWISE}",
        )
    return StepstoneError(
        "This project has no test script, so nothing would check how the result behaves.",
        "Name a command with --test CMD, or go without tests with --no-tests.",
    )


def record(context: Context, installation: Installation, folder: Path, command: str, timeout: float) -> Baseline:
    context.say(f"Running `{command}` on the base")
    started = time.monotonic()
    with users_world(context, folder):
        run = run_tests(folder, installation.command(command), timeout)
    if run.timed_out:
        raise Stopped(
            f"`{command}` was still running after {timeout:g} s, before any change. "
            f"Its output ends:\n{last_lines(run.output) or '  (it printed nothing)'}\n",
            f"Turn off any watch mode, allow more time with --test-timeout SECONDS, {_OTHERWISE}",
        )
    if not run.passed and (run.code or run.runner):
        raise StepstoneError(
            f"No test passes in `{command}`, before any change:\n{last_lines(run.output)}\n",
            f"Mend the tests and commit, {_OTHERWISE}",
        )
    return Baseline(run=run, seconds=time.monotonic() - started)
