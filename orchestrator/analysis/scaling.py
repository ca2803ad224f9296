"""How failures grow with the size of the scope."""

import itertools
from collections.abc import Mapping, Sequence

from orchestrator.analysis.bursts import slopes

_FEWEST_RUNS = 5
"""With fewer, even sizes that do not overlap would not pass the correction."""

BySize = Mapping[int, Sequence[int]]
"""For each size of scope, each run's number of failing modules."""


def exponent(failures: BySize) -> float | None:
    """Of the largest count against the size. Independent failures give about 1."""
    largest = {size: max(counts) for size, counts in failures.items() if any(counts)}
    return float(slopes(list(largest), list(largest.values()))[0]) if len(largest) >= 2 else None


def growth_p(failures: BySize) -> float | None:
    """Whether the failing share grows from one size to the next, by Mann and Whitney's one-sided test.

    It is the least of those p-values, times their number.
    """
    shares = [[each / size for each in failures[size]] for size in sorted(failures)]
    pairs = [pair for pair in itertools.pairwise(shares) if min(map(len, pair)) >= _FEWEST_RUNS]
    if not (pairs := [(small, large) for small, large in pairs if len({*small, *large}) > 1]):
        return None
    from scipy.stats import mannwhitneyu

    least = min(float(mannwhitneyu(large, small, alternative="greater").pvalue) for small, large in pairs)
    return min(least * len(pairs), 1)
