"""Exact tails, and the correction for asking many questions of one run."""

import math
from collections.abc import Sequence

LEVEL = 0.05


def adjusted(p_values: Sequence[float]) -> list[float]:
    """By Benjamini and Hochberg. Those of at most `LEVEL` are rejected."""
    result, least = list(p_values), 1.0
    for rank, index in reversed(list(enumerate(sorted(range(len(result)), key=result.__getitem__), 1))):
        result[index] = least = min(least, result[index] * len(result) / rank)
    return result


def drawn_at_least(hits: int, drawn: int, marked: int, total: int) -> float:
    """The chance of so many marked items in a draw without replacement. It is Fisher's one-sided test."""

    def ways(count: int, chosen: int) -> float:
        return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)

    possible = range(max(hits, drawn + marked - total), min(drawn, marked) + 1)
    terms = (ways(marked, each) + ways(total - marked, drawn - each) - ways(total, drawn) for each in possible)
    return min(sum(map(math.exp, terms)), 1.0)


def happen_at_least(hits: int, chances: Sequence[float]) -> float:
    """The chance that so many of these independent events happen."""
    exactly = [1.0]
    for chance in chances:
        exactly = [(1 - chance) * a + chance * b for a, b in zip([*exactly, 0], [0, *exactly], strict=True)]
    return min(sum(exactly[hits:]), 1.0)
