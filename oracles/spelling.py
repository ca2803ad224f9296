"""Tells the names that the project spells from those that only its tests saw.

A test may take a name from the environment, a lent file or a database, and such a name must never be kept.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from oracles.gate import Tree


def unspelled(words: Iterable[str], texts: Iterable[bytes]) -> set[str]:
    """The words that stand in none of the texts as a whole. No text is read once all are found."""
    left = {word: word.encode(errors="replace") for word in words}
    for text in texts if left else ():
        for word, raw in list(left.items()):
            if raw in text and re.search(rb"(?<![\w$])%s(?![\w$])" % re.escape(raw), text):
                del left[word]
        if not left:
            break
    return set(left)


def committed(base: Tree, is_withheld: Callable[[str], bool]) -> Iterator[bytes]:
    """The names and texts of the files that anyone may see."""
    paths = [path for path in base.paths() if not is_withheld(path)]
    yield "\n".join(paths).encode(errors="replace")
    yield from map(base.read, paths)
