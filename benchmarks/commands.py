"""Runs commands, and measures their time and memory."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from oracles import process

_SAMPLE_EVERY = 0.2
_IDENTITY = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "commit.gpgSign=false")
NPM_INSTALL = ("npm", "install", "--no-audit", "--no-fund")


class Failed(Exception):
    """A step did not work. The message says which, and why."""


@dataclass(frozen=True)
class Measured:
    code: int
    stdout: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def require(command: Sequence[str], folder: Path, timeout: float = 1800) -> str:
    """The output of a command that has to succeed."""
    finished = process.run(command, folder, timeout=timeout)
    if finished.code:
        how = f"did not finish in {timeout:g} s" if finished.timed_out else "failed"
        raise Failed(f"`{shlex.join(command)}` {how}:\n{finished.output[-1500:].strip()}")
    return finished.output.strip()


def git(folder: Path, *arguments: str) -> str:
    return require(["git", *_IDENTITY, "-c", "core.hooksPath=/dev/null", *arguments], folder)


def measure(command: Sequence[str], folder: Path, log: Path) -> Measured:
    """Run a command with its standard error added to `log`. Memory is that of all its processes together."""
    with tempfile.TemporaryFile() as stdout, log.open("ab") as stderr:
        started, peak = time.monotonic(), 0
        cpu: dict[psutil.Process, float] = {}
        child = process.Child(command, folder, stdout=stdout, stderr=stderr)
        try:
            root = psutil.Process(child.process.pid)
            while child.process.poll() is None:
                peak = max(peak, _sample(root, cpu))
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(_SAMPLE_EVERY)
            seconds = time.monotonic() - started
        finally:
            child.kill()
        stdout.seek(0)
        return Measured(child.process.wait(), stdout.read().decode(errors="replace"), seconds, sum(cpu.values()), peak)


def _sample(root: psutil.Process, cpu: dict[psutil.Process, float]) -> int:
    """The resident bytes of a process tree. Notes each process's CPU time so far in `cpu`."""
    resident = 0
    with suppress(psutil.Error):
        for each in (root, *root.children(recursive=True)):
            with suppress(psutil.Error), each.oneshot():
                resident += each.memory_info().rss
                cpu[each] = each.cpu_times().user + each.cpu_times().system
    return resident
