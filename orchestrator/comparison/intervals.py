"""Means with 95% intervals, and the differences between arms on the same scopes."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence

from orchestrator.comparison.records import Difference, Interval, Size, Summary, Trial

_LEVEL = 0.95
_FIGURES = ("vague_parameters_percent", "assertions_per_100_lines")


def mean_of(values: Sequence[float]) -> Interval:
    """With Student's t."""
    count, mean = len(values), statistics.fmean(values)
    if count < 2:
        return Interval(count=count, mean=mean, low=None, high=None)
    from scipy.special import stdtrit

    margin = float(stdtrit(count - 1, (1 + _LEVEL) / 2)) * statistics.stdev(values) / math.sqrt(count)
    return Interval(count=count, mean=mean, low=mean - margin, high=mean + margin)


def share_of(outcomes: Sequence[float]) -> Interval:
    """With Wilson's interval, since t would give none for three passes of three."""
    if len(outcomes) < 2:
        return mean_of(outcomes)
    from scipy.stats import binomtest

    low, high = binomtest(round(sum(outcomes)), len(outcomes)).proportion_ci(_LEVEL, method="wilson")
    return Interval(count=len(outcomes), mean=statistics.fmean(outcomes), low=float(low), high=float(high))


def measures_of(trial: Trial) -> dict[str, float]:
    """Those that arms are compared by."""
    values = {
        "score": trial.score.rate if trial.score else None,
        "passed": trial.passed,
        "errors_before_repair": trial.errors_before_repair,
        "errors": trial.errors,
        **{name: trial.figures.get(name) for name in _FIGURES},
        "tokens": trial.input_tokens + trial.output_tokens,
        "cost_usd": trial.cost_usd,
        "seconds": trial.seconds.total,
    }
    return {name: float(value) for name, value in values.items() if value is not None}


def summaries(trials: Sequence[Trial]) -> Iterator[Summary]:
    for size, arms in _grouped(trials).items():
        for arm, replicates in arms.items():
            measures = {}
            for name in dict.fromkeys(name for each in replicates.values() for name in each):
                values = [each[name] for each in replicates.values() if name in each]
                measures[name] = share_of(values) if name == "passed" else mean_of(values)
            yield Summary(size=size, arm=arm, measures=measures)


def differences(trials: Sequence[Trial]) -> Iterator[Difference]:
    for size, arms in _grouped(trials).items():
        for (arm, ours), (other, theirs) in itertools.combinations(arms.items(), 2):
            pairs = [(ours[replicate], theirs[replicate]) for replicate in ours if replicate in theirs]
            for name in dict.fromkeys(name for one, two in pairs for name in one if name in two):
                gaps = [one[name] - two[name] for one, two in pairs if name in one and name in two]
                interval = mean_of(gaps)
                about = {"size": size, "measure": name, "arm": arm, "other": other}
                yield Difference.model_validate(dict(interval, **about, verdict=_verdict(gaps, interval)))


def _verdict(gaps: Sequence[float], interval: Interval) -> str:
    if not any(gaps):
        return "equal"
    if interval.low is None or interval.high is None:
        return "too few replicates"
    # Equal gaps give an interval of no width, however few they are. Then the chance of so many like signs decides.
    if len(set(gaps)) == 1:
        return "beyond the noise" if 2 * 0.5 ** len(gaps) < 1 - _LEVEL else "too few replicates"
    return "within the noise" if interval.low <= 0 <= interval.high else "beyond the noise"


def _grouped(trials: Sequence[Trial]) -> dict[Size, dict[str, dict[object, dict[str, float]]]]:
    """By size, arm, and problem with replicate. A stopped trial has no result yet."""
    groups: dict[Size, dict[str, dict[object, dict[str, float]]]] = {}
    for trial in trials:
        if trial.state != "stopped":
            replicates = groups.setdefault(trial.size, {}).setdefault(trial.arm, {})
            replicates[trial.problem, trial.replicate] = measures_of(trial)
    return groups
