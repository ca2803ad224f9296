"""Carries what a migration wrote in a file over to a newer version of that file."""

from collections.abc import Iterator

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

_ALIKE = 50
"""Percent. A line that is less like any migrated one has no counterpart."""
_MOST_PAIRS = 250_000


def carried(old: str, migrated: str, new: str) -> str:
    """`new`, in which each line that it kept from `old` is as it was migrated, and with the lines that were added."""
    before, after, now = (text.splitlines(keepends=True) for text in (old, migrated, new))
    twins = dict(_pairs(before, after))
    # By line of `old`: the migrated lines that go before it.
    added: dict[int, list[str]] = {}
    last = -1
    for line, twin in [*twins.items(), (len(before), len(after))]:
        added[line], last = after[last + 1 : twin], twin

    lines: list[str] = []
    edited = new_edited = 0
    for start, new_start, size in Indel.opcodes(before, now).as_matching_blocks():
        # Declarations above an edited line are likely to be needed still.
        lines += [*(added.get(edited, ()) if edited < start else ()), *now[new_edited:new_start]]
        for line in range(start, start + size):
            lines += [*added[line], after[twins[line]]] if line in twins else []
        edited, new_edited = start + size, new_start + size
    return "".join([*lines, *added[len(before)]])


def loses_lines(old: str, migrated: str, result: str) -> bool:
    """Whether `result` lacks a line that the migration wrote, since the newer version has changed that line too."""
    before, after, now = ({line.strip() for line in text.splitlines()} for text in (old, migrated, result))
    return bool(after - before - now)


def _pairs(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    """Each old line that has a counterpart, with that line, in order."""
    line = twin = 0
    for start, twin_start, size in Indel.opcodes(before, after).as_matching_blocks():
        gap, twin_gap = range(line, start), range(twin, twin_start)
        if len(gap) == len(twin_gap) or len(gap) * len(twin_gap) > _MOST_PAIRS:
            yield from zip(gap, twin_gap, strict=False)
        else:
            for each in gap:
                score, best = max(((fuzz.ratio(before[each], after[it]), -it) for it in twin_gap), default=(0, 0))
                if score >= _ALIKE:
                    yield each, -best
                    twin_gap = range(1 - best, twin_start)
        yield from zip(range(start, start + size), range(twin_start, twin_start + size), strict=True)
        line, twin = start + size, twin_start + size
