"""Each file has a worker of its own, on the untouched base. Retrieval takes the place of the others' results."""

from collections.abc import Sequence

from arms import Files


class StatelessRag:
    retrieves = True

    def layers(self, planned: Sequence[Sequence[Files]]) -> Sequence[Sequence[Files]]:
        units = [(file,) for layer in planned for unit in layer for file in unit]
        return [units] if units else []

    def sees(self, unit: Files, migrated: frozenset[str]) -> frozenset[str]:
        return frozenset()
