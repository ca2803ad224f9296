"""Processes that are forked from one which has imported stepstone. The imports take longer than a small run does."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "anthropic.resources.messages",
        "git",
        "orchestrator.cli.verbs",
        "orchestrator.tasks.js_to_ts",
        "orchestrator.verbs.run",
        "pytest",
        "tests.agents.test_kills",
        __name__,
    ]
)


def run(function, arguments, folder, words=()):
    """As `subprocess.run` with its output captured as text. `words` is what the function finds on its command line."""
    with tempfile.TemporaryDirectory() as output:
        streams = [Path(output, name) for name in ("stdout", "stderr")]
        process = _CONTEXT.Process(target=_begin, args=(function, arguments, folder, words, dict(os.environ), streams))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        return subprocess.CompletedProcess(words, process.exitcode, *(each.read_text() for each in streams))


def _begin(function, arguments, folder, words, environment, streams):
    for number, file in enumerate(streams, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), number)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.path[:0] = [str(folder), *environment["PYTHONPATH"].split(os.pathsep)]
    sys.argv = ["stepstone", *map(str, words)]
    function(*arguments)
