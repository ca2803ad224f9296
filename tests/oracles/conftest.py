import pytest

from oracles import node
from oracles.typescript import Judge
from tests.oracles.harness import Bench


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """One folder and one warm compiler for all tests, as in a run."""
    folder = tmp_path_factory.mktemp("judged")
    (folder / "node_modules").symlink_to(node.toolchain() / "node_modules")
    judge = Judge()
    yield Bench(judge, folder)
    judge.close()
