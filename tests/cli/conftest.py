from typing import NamedTuple

import pytest

from orchestrator.cli import app
from tests.engine.fixtures import hold, make

__all__ = ["hold", "make"]


class Ended(NamedTuple):
    code: int
    stdout: str
    stderr: str


@pytest.fixture
def cli(capsys):
    """The command line in this process, which saves a second of imports for each call."""

    def cli(*arguments):
        with pytest.raises(SystemExit) as exit:
            app([str(argument) for argument in arguments], prog_name="stepstone")
        return Ended(exit.value.code, *capsys.readouterr())

    return cli
