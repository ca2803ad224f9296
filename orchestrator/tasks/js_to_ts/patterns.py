"""Short lists of patterns that match some files and spare others."""

import posixpath
import re
from collections.abc import Collection, Iterable

from orchestrator.planner.paths import folders_of, is_declaration


def cover(wanted: Iterable[str], spared: Iterable[str]) -> dict[str, bool]:
    """Each wanted file's largest folder that holds nothing spared, or else the file; and whether it is a folder."""
    mixed = {"", *(folder for path in spared for folder in folders_of(path))}
    found = {}
    for path in wanted:
        folder = next((folder for folder in folders_of(path) if folder not in mixed), None)
        found[folder or path] = folder is not None
    return dict(sorted(found.items()))


def globs(wanted: Collection[str], tracked: Collection[str]) -> list[str]:
    """Such as `lib/**/*.js`. They match no other tracked file of the same kind, and never span packages."""
    found = []
    for kind in sorted({_kind(path) for path in wanted}, key=lambda kind: (is_declaration(kind), kind)):
        spared = [path for path in tracked if path not in wanted and _kind(path) == kind]
        spared += [path for path in tracked if path.endswith("package.json")]
        for path, is_folder in cover((path for path in wanted if _kind(path) == kind), spared).items():
            found.append(f"{_literal(path)}/**/*{kind}" if is_folder else _literal(path))
    return found


def possible(path: str) -> set[str]:
    """Every glob that `globs` could give for this file. By these, a later run knows the entries that are ours."""
    return {_literal(path), *(f"{_literal(folder)}/**/*{_kind(path)}" for folder in folders_of(path)[1:])}


def all_possible(paths: Iterable[str]) -> set[str]:
    return {glob for path in paths for glob in possible(path)}


def _literal(path: str) -> str:
    return re.sub(r"([\[\]*?\\])", r"\\\1", path)


def _kind(path: str) -> str:
    extension = posixpath.splitext(path)[1]
    return f".d{extension}" if is_declaration(path) else extension
