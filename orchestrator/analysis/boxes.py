"""Box counting on the import graph: how tightly a set of modules is packed."""

import functools
import heapq
import operator
from collections.abc import Collection, Sequence

from orchestrator.analysis.bursts import slopes
from orchestrator.analysis.trace import Graph

_RADII = 5
_FEWEST_SIZES = 3


def dimension(sizes: Sequence[int], counts: Sequence[int]) -> float | None:
    return -float(slopes(sizes, counts)[0]) if len(sizes) >= _FEWEST_SIZES else None


class Balls:
    """The modules within each distance of each module, as the bits of a number."""

    def __init__(self, graph: Graph) -> None:
        self._index = {file: number for number, file in enumerate(sorted(graph))}
        self._near = [[number] for number in self._index.values()]
        for file, imports in graph.items():
            for each in imports:
                self._near[self._index[file]].append(self._index[each])
                self._near[self._index[each]].append(self._index[file])
        self._balls = [[1 << number for number in self._index.values()]]

    def counts(self, files: Collection[str]) -> list[int]:
        """The balls that cover these modules, by radius, for as long as a larger radius needs fewer."""
        wanted, counts = sum(1 << self._index[file] for file in files), [len(files)]
        while len(counts) < _RADII and (count := self._cover(wanted, len(counts))) < counts[-1]:
            counts.append(count)
        return counts

    def dimension(self, files: Collection[str]) -> float | None:
        counts = self.counts(files)
        return dimension([2 * radius + 1 for radius in range(len(counts))], counts)

    def _cover(self, left: int, radius: int) -> int:
        """Greedily: the ball that covers most of what is left comes first, and ties go by name."""
        while len(self._balls) <= radius:
            inner = self._balls[-1]
            self._balls.append([functools.reduce(operator.or_, (inner[each] for each in near)) for near in self._near])
        balls, count = self._balls[radius], 0
        heap = sorted((-(ball & left).bit_count(), centre) for centre, ball in enumerate(balls) if ball & left)
        while left:
            # A ball's gain only falls, so the first whose recorded gain still holds is the best.
            recorded, centre = heapq.heappop(heap)
            if (gain := (balls[centre] & left).bit_count()) == -recorded:
                left, count = left & ~balls[centre], count + 1
            elif gain:
                heapq.heappush(heap, (-gain, centre))
        return count
