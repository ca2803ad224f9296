"""Finds and reads the specification, and picks the parts of it that a unit needs."""

import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token

from oracles.errors import StepstoneError
from oracles.gate import Tree

_NAMES = ("start.md", "spec.md")
_SECTION_LINES = 150


@dataclass(frozen=True)
class Spec:
    path: str
    text: str
    """With no byte order mark or carriage return."""

    @classmethod
    def find(cls, base: Tree, named: str | None) -> "Spec":
        path = _only_one(base) if named is None else posixpath.normpath(named)
        if path not in base:
            raise StepstoneError(
                f"The specification {named} is not a committed file of this project.",
                "Copy it into the project's folder, commit it, and give --spec its path from there.",
            )
        try:
            text = re.sub(r"\r\n?", "\n", base.read(path).decode("utf-8-sig"))
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise StepstoneError(f"{path} is not UTF-8 text.", "Save it as Markdown in UTF-8, and commit it.")
        if not text.strip():
            raise StepstoneError(f"{path} is empty.", "Describe the library in it, and commit it.")
        return cls(path, text)

    @cached_property
    def tokens(self) -> list[Token]:
        return MarkdownIt().disable("inline").parse(self.text)

    def mentions(self, package: str) -> bool:
        spellings = "[-_.]".join(map(re.escape, re.split(r"[-_.]+", package)))
        return bool(re.search(rf"(?<![\w-]){spellings}(?![\w-])", self.text, re.IGNORECASE))

    def excerpts(self, names: Collection[str], room: int) -> dict[str, str]:
        """By title: all of it if it fits in this many bytes, or else the sections that say most about these names."""
        lines = self.text.split("\n")
        headings = sorted({0, *(each.map[0] for each in self.tokens if each.type == "heading_open" and each.map)})
        spans = itertools.pairwise([*headings, len(lines)])
        starts = [start for first, end in spans for start in range(first, end, _SECTION_LINES)]
        texts = {span: "\n".join(lines[slice(*span)]) for span in itertools.pairwise([*starts, len(lines)])}

        found = {span: set(re.findall(r"\w+", text)).intersection(names) for span, text in texts.items()}
        # A name that few sections have says more than one that all have.
        sections = Counter(name for each in found.values() for name in each)
        chosen = []
        for span in sorted(texts, key=lambda span: -sum(1 / sections[name] for name in sorted(found[span]))):
            if (size := len(texts[span].encode()) + 1) <= room:
                chosen.append(span)
                room -= size
        if len(chosen) == len(texts):
            return {self.path: self.text}

        runs: list[tuple[int, int]] = []
        for first, end in sorted(chosen):
            runs.append((runs.pop()[0] if runs and runs[-1][1] == first else first, end))
        return {f"{self.path}, lines {first + 1} to {end}": "\n".join(lines[first:end]) for first, end in runs}


def _only_one(base: Tree) -> str:
    found = [path for path in base.paths() if path.lower() in _NAMES]
    if not found:
        raise StepstoneError(
            "No start.md or SPEC.md is committed in this folder.",
            "Commit the specification under one of those names, or name it with --spec FILE.",
        )
    if found[1:]:
        raise StepstoneError(f"Both {found[0]} and {found[1]} could be the specification.", "Name one with --spec.")
    return found[0]
