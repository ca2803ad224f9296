import os
from pathlib import Path

import pytest

from tests.agents.conftest import serve
from tests.cli.conftest import cli
from tests.cluster.loopback.sitecustomize import confine
from tests.cluster.machines import Dask
from tests.engine.fixtures import hold, make

__all__ = ["cli", "hold", "make", "serve"]


@pytest.fixture(autouse=True)
def sockets(tmp_path, monkeypatch):
    """Confines this process and all that it starts, and gives what they bound and connected to."""
    log = tmp_path / "sockets.log"
    log.touch()
    for name in [name for name in os.environ if name.startswith("DASK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LOOPBACK_LOG", str(log))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("loopback")), prepend=os.pathsep)
    confine(monkeypatch.setattr)
    yield lambda: log.read_text().splitlines()
    assert {line.partition(" ")[2] for line in log.read_text().splitlines()} <= {"127.0.0.1", "::1"}


@pytest.fixture
def dask(tmp_path, sockets):
    (tmp_path / "machines").mkdir()
    dask = Dask(tmp_path / "machines")
    yield dask
    dask.close()
