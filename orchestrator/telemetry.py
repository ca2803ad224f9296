"""OpenTelemetry spans of a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orchestrator.store.home import Home


@contextmanager
def exporting(home: Home, run: int) -> Iterator[Callable[[], None]]:
    """Around one start of a run. What it yields is called at each checkpoint."""
    yield lambda: None
