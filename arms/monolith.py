"""One worker takes the whole scope in one context, and there is one checkpoint, at the end."""

from collections.abc import Sequence

from arms import Files


class Monolith:
    def layers(self, planned: Sequence[Sequence[Files]]) -> Sequence[Sequence[Files]]:
        files = tuple(sorted(file for layer in planned for unit in layer for file in unit))
        return [[files]] if files else []

    def sees(self, unit: Files, migrated: frozenset[str]) -> frozenset[str]:
        return migrated
