"""Whether types hold: each annotation, cast and `!` is tested against the values that pass it while the tests run."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from oracles.gate import Finding
from oracles.node import Service

SOURCE = Path(__file__).with_name("witness")


class Witnessed(BaseModel, frozen=True):
    findings: tuple[Finding, ...]
    """One for each type that a value contradicted."""
    places: int
    """The annotations, casts and `!` that some value could contradict."""
    reached: int


def witness(folder: Path, files: Sequence[str], entries: Sequence[str], run_tests: Callable[[], object]) -> Witnessed:
    """Rewrites the TypeScript `files` in `folder`, which must be a throwaway checkout with its dependencies.

    `run_tests` builds and tests it. Its outcome does not matter. The exports of `entries` are tested too.
    """
    with closing(Service(SOURCE)) as service:
        where = {"folder": str(folder.resolve())}
        service.call("", "instrument", where | {"files": list(files), "entries": list(entries)})
        run_tests()
        return Witnessed.model_validate(service.call("", "collect", where))
