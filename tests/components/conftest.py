import json

import pytest

from oracles import process
from oracles.typescript import Judge
from tests.oracles.harness import Bench


@pytest.fixture(scope="session")
def modules(tmp_path_factory):
    """Vue and Pinia, installed once."""
    folder = tmp_path_factory.mktemp("installed")
    (folder / "package.json").write_text(json.dumps({"dependencies": {"vue": "3.5.22", "pinia": "3.0.3"}}))
    installed = process.run("npm install --prefer-offline --ignore-scripts --no-audit --no-fund", folder, timeout=300)
    assert installed.code == 0, installed.output
    return folder / "node_modules"


@pytest.fixture(scope="session")
def bench(tmp_path_factory, modules):
    folder = tmp_path_factory.mktemp("judged")
    (folder / "node_modules").symlink_to(modules)
    judge = Judge()
    yield Bench(judge, folder)
    judge.close()
