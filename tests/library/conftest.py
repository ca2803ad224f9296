import pytest

from tests.agents.conftest import serve
from tests.cli.conftest import cli
from tests.engine.harness import Project
from tests.library.sample import SPEC

__all__ = ["cli", "serve"]


@pytest.fixture
def project(tmp_path):
    """A repository that holds only the sample's specification."""
    return Project.create(tmp_path / "my library é", {"start.md": SPEC})
