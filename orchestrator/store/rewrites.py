"""What a run with `--modern` has rewritten before it migrates."""

import json
from collections.abc import Sequence

from orchestrator.common.results import Rewrite

KEY = "rewrites"
"""Of the run's remembered value."""


def read(stored: str | None) -> tuple[Rewrite, ...]:
    return tuple(map(Rewrite.model_validate, json.loads(stored or "[]")))


def start(base: str, rewrites: Sequence[Rewrite]) -> str:
    """The commit that the checkpoints follow."""
    return next((each.commit for each in reversed(rewrites) if each.commit), base)


def branch_of(result: str) -> str:
    return f"{result}-rewrites"
