"""Who works when, and what they see. An arm is pure policy: it touches no disk and calls no worker."""

from collections.abc import Sequence
from typing import Protocol

Files = tuple[str, ...]
"""The files of one unit."""


class Arm(Protocol):
    """It is built with no arguments. Its answers depend on their arguments alone, since a resume asks again.

    With an attribute `retrieves = True`, agents' briefs also quote the passages of the base that bear on their unit.
    """

    def layers(self, planned: Sequence[Sequence[Files]]) -> Sequence[Sequence[Files]]:
        """Regroup the planned layers, keeping each file exactly once.

        The units of a layer work in parallel, and each layer ends in a checkpoint.
        """

    def sees(self, unit: Files, migrated: frozenset[str]) -> frozenset[str]:
        """Of the files migrated at the last checkpoint, those whose edits and facts this unit's worker is shown."""
