"""How the parts of a comparison divide its budget, and add up to its cost and its state."""

import math
from collections.abc import Collection, Iterable
from typing import Literal

from orchestrator.contracts import Settings


def with_share(settings: Settings, shares: int, spent_by_others: float) -> Settings:
    """With an equal share of the budget, or with less if the others have spent more than theirs."""
    if settings.budget is None:
        return settings
    share = max(0.0, min(settings.budget / shares, settings.budget - spent_by_others))
    return settings.model_copy(update={"budget": math.floor(share * 1e9) / 1e9})


def total(amounts: Iterable[float | None]) -> float | None:
    """Unknown if any is."""
    every = list(amounts)
    known = [amount for amount in every if amount is not None]
    return round(sum(known), 9) if len(known) == len(every) else None


def state(states: Collection[str]) -> Literal["stopped", "passed", "failed"]:
    return "stopped" if "stopped" in states else "failed" if "failed" in states else "passed"
