"""What mypy reads in place of an imported file that it could not read, or not in time."""

from typing import Any


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
