"""Silent failure: what passes its own checks, and is wrong all the same. `status` imports this, so it has no numpy."""

import math
from collections.abc import Sequence

COLLAPSE = 0.5
OPEN_GAP = 0.1
_WEIGHTS = (0.5, 0.25, 0.25)


def fidelity(errors: float, hatches: float, tests: float | None) -> float:
    """From the shares of modules with an error and with a hatch, and of tests that fail, if they were run."""
    known = [
        (weight, each) for weight, each in zip(_WEIGHTS, (errors, hatches, tests), strict=True) if each is not None
    ]
    return 1 - min(math.sqrt(sum(weight * each**2 for weight, each in known) / sum(weight for weight, _ in known)), 1)


def gap(validity: float, fidelity: float) -> float:
    return validity - fidelity


def share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def overclaim_rate(claims: Sequence[tuple[bool, bool]]) -> float | None:
    """Each claim is whether the worker said that it was done, and whether its patch passed."""
    return share([not passed for done, passed in claims if done])


def underclaim_rate(claims: Sequence[tuple[bool, bool]]) -> float | None:
    return share([passed for done, passed in claims if not done])


def gap_is_open(broken: int, clean: int) -> bool:
    """`broken` of the `clean` modules failed once merged. One is an accident."""
    return broken >= 2 and broken >= OPEN_GAP * clean
