"""Whether failures follow the imports."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import networkx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from orchestrator.analysis.trace import Graph

Floats = NDArray[np.float64]
Edges = Sequence[tuple[int, int]]
"""Each goes from a dependency to its dependant."""

SHUFFLES = 1000
RESAMPLES = 2000
_CELLS = 4_000_000
"""Of shuffles by edges, at a time."""


@dataclass(frozen=True)
class CrossTerm:
    phi: float
    null: Floats
    """Of the shuffled flags."""

    @property
    def excess(self) -> float:
        return self.phi - float(self.null.mean())

    @property
    def p_value(self) -> float:
        return p_value(self.phi, self.null)


def p_value(observed: float, null: Floats) -> float:
    return (1 + int((null >= observed - 1e-12).sum())) / (1 + len(null))


def phi(flags: ArrayLike, edges: Edges) -> Floats:
    """For each row of flags: the correlation between the two ends of an edge. NaN where one end is constant."""
    rows, ends = np.atleast_2d(np.asarray(flags, dtype=bool)), np.asarray(edges).T
    first, second = rows[:, ends[0]], rows[:, ends[1]]
    a, b, both = (np.count_nonzero(each, axis=1) / len(edges) for each in (first, second, first & second))
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.sqrt(a * (1 - a) * b * (1 - b))
        return np.where(spread > 0, (both - a * b) / spread, np.nan)


def cross_term(
    flags: Sequence[bool], edges: Edges, *, layers: Sequence[int] | None = None, shuffles: int = SHUFFLES, seed: int = 0
) -> CrossTerm | None:
    """With `layers`, the flags are shuffled only within each."""
    if not edges or np.isnan(observed := phi(flags, edges)[0]):
        return None
    random, strata = np.random.default_rng(seed), np.asarray(layers or [0] * len(flags))
    rows = np.tile(np.asarray(flags, dtype=bool), (shuffles, 1))
    for stratum in np.unique(strata):
        rows[:, strata == stratum] = random.permuted(rows[:, strata == stratum], axis=1)
    parts = np.array_split(rows, min(1 + shuffles * len(edges) // _CELLS, shuffles))
    return CrossTerm(float(observed), np.nan_to_num(np.concatenate([phi(part, edges) for part in parts])))


def pooled(terms: Sequence[CrossTerm]) -> CrossTerm:
    """The mean over runs, whose shuffles must have had seeds of their own."""
    return CrossTerm(float(np.mean([term.phi for term in terms])), np.mean([term.null for term in terms], axis=0))


def bootstrap(excesses: Sequence[float], *, seed: int = 0) -> tuple[float, float]:
    """The 95% interval of the mean, by resampling whole runs. Where there are few resamples, all are taken."""
    count = len(excesses)
    if count**count <= RESAMPLES:
        resamples = np.array(list(itertools.product(excesses, repeat=count)))
    else:
        resamples = np.random.default_rng(seed).choice(excesses, (RESAMPLES, count))
    low, high = np.percentile(resamples.mean(axis=1), [2.5, 97.5])
    return float(low), float(high)


def susceptibility(graph: Graph, failed: Collection[str]) -> float:
    """The mean size of the cluster that a failing module is in."""
    among: networkx.Graph[str] = networkx.Graph()
    among.add_nodes_from(failed)
    among.add_edges_from((file, each) for file in failed for each in graph[file] if each in failed)
    sizes = [len(cluster) for cluster in networkx.connected_components(among)]
    return sum(size**2 for size in sizes) / sum(sizes) if sizes else 0
