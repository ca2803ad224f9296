import pytest

from tests.cli.conftest import cli
from tests.engine.fixtures import hold
from tests.engine.fixtures import make as make_toy
from tests.health import toy

__all__ = ["cli", "hold", "make_toy"]


@pytest.fixture
def make(make_toy, monkeypatch):
    monkeypatch.setenv("STEPSTONE_TASK", toy.TASK)
    monkeypatch.setenv("STEPSTONE_WORKERS", toy.WORKER)
    return make_toy
