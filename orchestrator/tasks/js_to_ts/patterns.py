"""Short lists of patterns that match some files and spare others."""

from collections.abc import Iterable

from orchestrator.planner.paths import folders_of


def cover(wanted: Iterable[str], spared: Iterable[str]) -> dict[str, bool]:
    """Each wanted file's largest folder that holds nothing spared, or else the file; and whether it is a folder."""
    mixed = {"", *(folder for path in spared for folder in folders_of(path))}
    found = {}
    for path in wanted:
        folder = next((folder for folder in folders_of(path) if folder not in mixed), None)
        found[folder or path] = folder is not None
    return dict(sorted(found.items()))
