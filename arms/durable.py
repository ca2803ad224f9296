"""Each unit builds on everything that was committed before it."""

from collections.abc import Sequence

from arms import Files


class Durable:
    def layers(self, planned: Sequence[Sequence[Files]]) -> Sequence[Sequence[Files]]:
        return planned

    def sees(self, unit: Files, migrated: frozenset[str]) -> frozenset[str]:
        return migrated
