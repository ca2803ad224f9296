"""File names and globs, always relative to the project's folder."""

import functools
import posixpath
import re
from collections.abc import Iterable, Sequence

from pathspec import GitIgnoreSpec

from oracles.components import is_component

TYPESCRIPT_FOR = {".js": ".ts", ".jsx": ".tsx", ".mjs": ".mts", ".cjs": ".cts"}


def is_javascript(path: str) -> bool:
    return path.endswith(tuple(TYPESCRIPT_FOR))


def is_typescript(path: str) -> bool:
    return path.endswith(tuple(TYPESCRIPT_FOR.values()))


def is_declaration(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


def target_of(source: str, *, jsx: bool) -> str:
    if is_component(source):
        return source
    stem, extension = posixpath.splitext(source)
    return stem + (".tsx" if jsx and extension == ".js" else TYPESCRIPT_FOR[extension])


@functools.lru_cache(maxsize=2**16)
def declaration_of(path: str) -> str:
    """The sibling declaration file of a JavaScript or TypeScript file. That of a declaration file is itself."""
    if is_component(path):
        return f"{path}.d.ts"
    stem, extension = posixpath.splitext(path)
    return stem.removesuffix(".d" * is_declaration(path)) + {".m": ".d.mts", ".c": ".d.cts"}.get(extension[:2], ".d.ts")


@functools.lru_cache(maxsize=2**16)
def join(*parts: str) -> str:
    """A normal path, in which the project's folder is the empty string."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


@functools.cache
def folders_of(path: str) -> tuple[str, ...]:
    """The folders that hold a path, from the project's own to the nearest."""
    parts = path.split("/")
    return tuple("/".join(parts[:depth]) for depth in range(len(parts)))


def within(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/") if folder else path


def is_inside(folder: str, path: str) -> bool:
    return path.startswith(f"{folder}/") if folder else not path.startswith("../")


def listed(paths: Sequence[str]) -> str:
    """The first few, for a note."""
    return ", ".join(paths[:3]) + (" and others" if paths[3:] else "")


class Globs:
    """Globs that start at the project's folder. `*` stays in one folder, and a folder's name takes all below it."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._patterns = [re.compile(_translate(join(one))) for glob in globs for one in _expand(glob)]

    def __contains__(self, path: str) -> bool:
        return any(pattern.fullmatch(path) for pattern in self._patterns)


def _expand(glob: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
    if braces is None:
        return [glob]
    before, after = glob[: braces.start()], glob[braces.end() :]
    return [one for choice in braces[1].split(",") for one in _expand(before + choice + after)]


def _translate(glob: str) -> str:
    # Not gitignore's rules, by which `lib/*` would descend and `[id].js` would not match itself.
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", glob.lstrip("/"))
    pattern = "".join(wildcards.get(piece) or re.escape(piece) for piece in pieces)
    return pattern if "*" in posixpath.basename(glob) else f"{pattern}(?:/.*)?" if pattern else ".*"


def matches_gitignore(lines: Iterable[str], path: str) -> bool:
    return _gitignore(tuple(lines)).match_file(path)


@functools.lru_cache(maxsize=256)
def _gitignore(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(line for line in lines if not line.endswith("\\"))
