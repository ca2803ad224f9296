"""Files that are JavaScript to Node and not to the compiler: symbolic links, odd extensions and oversized data."""

import posixpath
import re
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from oracles import limits
from oracles.gate import Tree
from orchestrator.planner.layout import Layout
from orchestrator.planner.paths import is_javascript, join

LARGEST_IMPORTED_JSON = 5_000_000
"""Bytes. The compiler reads the whole of what an `import` names, at each check. It need not read what is required."""
_MOST_LINKS = 40
_JSON_TOKENS = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]')


@runtime_checkable
class Linked(Protocol):
    def links(self) -> dict[str, str]:
        """Each symbolic link, with its text."""


def links_in(tree: Tree) -> dict[str, str]:
    """Each symbolic link, with the path at the end of its chain."""
    texts = tree.links() if isinstance(tree, Linked) else {}
    return {link: _followed(link, texts) for link in texts}


def _followed(path: str, texts: Mapping[str, str]) -> str:
    for _ in range(_MOST_LINKS):
        link = next((each for each in texts if f"{path}/".startswith(f"{each}/")), None)
        if link is None:
            break
        path = join(posixpath.dirname(link), texts[link] + path.removeprefix(link))
    return path


def skipped(tree: Tree, links: Mapping[str, str]) -> dict[str, str]:
    """With the reason for each."""
    found = {
        path: "its extension is not in lower case, so the compiler ignores it; rename it to migrate it"
        for path in tree.paths()
        if is_javascript(path.lower()) and not is_javascript(path)
    }
    for link, end in links.items():
        leads_to_code = is_javascript(end) or any(is_javascript(it) for it in tree.paths() if it.startswith(f"{end}/"))
        if leads_to_code or is_javascript(link.lower()):
            found[link] = f"a symbolic link to {end}"
    return found


def link_broken_by(source: str, layout: Layout, links: Mapping[str, str]) -> str | None:
    """A link that would no longer lead to this source's code, once it is migrated and built."""
    if layout.kind == "moved" or (layout.kind == "own" and layout.sources == layout.output):
        return None
    # A tool that reads TypeScript finds it through a link to its folder too.
    through = (
        link for link, end in links.items() if end == source or (layout.scripted and source.startswith(f"{end}/"))
    )
    return next(through, None)


def json_past_limit(content: bytes) -> str | None:
    if len(content) > LARGEST_IMPORTED_JSON:
        return limits.too_large(len(content), LARGEST_IMPORTED_JSON)
    depth = 0
    for token in _JSON_TOKENS.finditer(content):
        depth += (token[0] in (b"[", b"{")) - (token[0] in (b"]", b"}"))
        if depth > limits.DEEPEST:
            return limits.TOO_DEEP
    return None
