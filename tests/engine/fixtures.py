"""Fixtures for the toy task, shared by the tests of the engine and of the command line."""

from pathlib import Path

import pytest

from tests.engine import toy
from tests.engine.harness import Project, wait_until


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Makes a project of toy modules. The toy task and worker are chosen through the environment."""
    monkeypatch.setenv("STEPSTONE_TASK", toy.TASK)
    monkeypatch.setenv("STEPSTONE_WORKERS", toy.WORKER)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "toy.log"))

    def make(files=None, *, folder="project", **modules):
        return Project.create(tmp_path / folder, toy.sources(**modules) | (files or {}))

    return make


class Hold:
    """While it is on, the toy's waiting children wait."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def waiters(self, count=1):
        """The process ids of the children, once that many wait."""
        pids = Path(f"{self._path}.pids")
        wait_until(lambda: pids.exists() and pids.read_text().count("\n") >= count)
        return [int(pid) for pid in pids.read_text().split()]

    def release(self):
        self._path.unlink(missing_ok=True)


@pytest.fixture
def hold(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_HOLD", str(tmp_path / "hold"))
    hold = Hold(tmp_path / "hold")
    yield hold
    hold.release()
