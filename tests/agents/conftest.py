import functools

import pytest

import orchestrator
from tests.agents import messages, toy
from tests.cli.conftest import cli
from tests.engine.fixtures import hold
from tests.engine.fixtures import make as make_toy

__all__ = ["cli", "hold", "make_toy"]


@pytest.fixture
def make(make_toy, monkeypatch):
    monkeypatch.setenv("STEPSTONE_TASK", toy.TASK)
    return make_toy


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with this script, and points the worker `anthropic` at it. No request may be invalid."""
    servers = []

    def serve(script=toy.at_once):
        servers.append(messages.Server(script))
        monkeypatch.setenv("ANTHROPIC_API_KEY", messages.KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", servers[-1].url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        return servers[-1]

    yield serve
    for server in servers:
        server.close()
        assert server.invalid == []


@pytest.fixture
def run():
    return functools.partial(orchestrator.run, workers=["anthropic"], budget=5)
