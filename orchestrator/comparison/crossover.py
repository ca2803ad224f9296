"""When state pays: what reuse has saved over a series of episodes, and the episode from which it is ahead."""

import itertools
from collections.abc import Sequence

from orchestrator.comparison import sums
from orchestrator.comparison.records import Effort, Episode, Saving

MEASURES = tuple(Effort.model_fields)


def crossover(forget: Sequence[float], reuse: Sequence[float], development: float = 0) -> int | None:
    """N*: the fewest episodes whose savings exceed what it cost to develop them, which `reuse` must leave out."""
    savings = itertools.accumulate(each - other for each, other in zip(forget, reuse, strict=True))
    return next((number for number, saved in enumerate(savings, 1) if round(saved - development, 9) > 0), None)


def share_saved(forget: float | None, reuse: float | None) -> float | None:
    return round(1 - reuse / forget, 4) if forget and reuse is not None else None


def summed(efforts: Sequence[Effort]) -> Effort:
    return Effort.model_validate({name: sums.total(getattr(each, name) for each in efforts) for name in MEASURES})


def savings(episodes: Sequence[Episode]) -> list[Saving]:
    """For each arm and measure."""
    arms = dict.fromkeys(each.arm for each in episodes)
    return [_saving([each for each in episodes if each.arm == arm], name) for arm in arms for name in MEASURES]


def _saving(episodes: Sequence[Episode], measure: str) -> Saving:
    forget = [getattr(each.forget, measure) for each in episodes]
    reuse = [getattr(each.reuse, measure) for each in episodes]
    totals, found = (sums.total(forget), sums.total(reuse)), None
    if None not in totals:
        # The first episode has nothing to reuse. What it costs more is an outlay, and what it costs less is luck.
        found = crossover(forget, [forget[0], *reuse[1:]], max(reuse[0] - forget[0], 0))
    return Saving(
        arm=episodes[0].arm,
        measure=measure,
        forget=totals[0],
        reuse=totals[1],
        share=share_saved(*totals),
        crossover=found,
    )
