"""Finds the simple commands in shell text, and the places where another may go before one."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

_NESTED = r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\$\{\{.*?\}\}|\$\{[^{}]*\}|`[^`]*`"
_OPAQUE = re.compile(
    rf"""(?P<blank>(?<![^\s;])\#.*|\\\r?\n)|\\.|"(?:\\[\s\S]|{_NESTED}|[^"\\])*+"|'[^']*'|{_NESTED}"""
    r"|\[\[ [^\n]*? \]\]|\(\([^\n]*?\)\)|=\([^()]*\)|[<>]&|&>"
)
_HERE_DOCUMENT = re.compile(r"""(?m)(?<!<)<<-?\s*['"]?(\w+)['"]?.*\n((?s:.*?)^\s*\1\r?$)""")
_CASE_PATTERN = re.compile(r"(?:;;|\bcase\s.*\sin\b)\s*(\(?[^\s();]+(?:\s*\|\s*[^\s();]+)*\))")
_COMMAND = re.compile(r"[^&|;()\n]+")
_OPENERS = ("then", "do", "else", "elif", "{")
_WRAPPERS = re.compile(r"\w+=.*|if|while|until|!|exec|env|time|sudo|nohup|cross-env|xvfb-run|npx|bunx|-.*", re.DOTALL)


@dataclass(frozen=True)
class Word:
    start: int
    raw: str

    @property
    def end(self) -> int:
        return self.start + len(self.raw)

    @property
    def text(self) -> str:
        return re.sub(r"""['"]""", "", self.raw)


@dataclass(frozen=True)
class Command:
    words: list[Word]
    opening: int
    """Where a command joined by `&&` can go, so that it runs first and changes the meaning of nothing else."""
    starts_line: bool
    """Whether a line of its own can go above `opening`."""
    in_background: bool

    @property
    def call(self) -> list[str]:
        """The program and its arguments, without variables and wrappers before them."""
        texts = [word.text for word in self.words]
        first = next((index for index, text in enumerate(texts) if not _WRAPPERS.fullmatch(text)), len(texts))
        return texts[first:]

    @property
    def program(self) -> str:
        return posixpath.basename(self.call[0]) if self.call else ""


def commands(text: str) -> Iterator[Command]:
    masked = _masked(text)
    opening, previous_end, starts_line = -1, 0, False
    for found in _COMMAND.finditer(masked):
        spans = [each.span() for each in re.compile(r"\S+").finditer(masked, *found.span())]
        words = [Word(start, text[start:end]) for start, end in spans]
        if not words:
            continue
        between, previous_end = masked[previous_end : words[0].start], words[-1].end
        is_keyword = words[0].raw in _OPENERS
        while words and words[0].raw in _OPENERS:
            del words[0]
        if not words or masked[found.end() :].startswith("()") or words[0].raw == "function":
            continue
        if "|" not in between or opening < 0:
            lead = text[text.rfind("\n", 0, words[0].start) + 1 : words[0].start]
            starts_line = not (is_keyword or lead.strip() or "&&" in between) and (opening < 0 or "\n" in between)
            opening = words[0].start
        yield Command(words, opening, starts_line, bool(re.match(r"&(?!&)", masked[found.end() :])))


def _masked(text: str) -> str:
    """Text of the same length, in which every separator that is left does separate commands."""
    text = _HERE_DOCUMENT.sub(lambda found: found[0][: -len(found[2])] + " " * len(found[2]), text)
    text = _OPAQUE.sub(lambda found: (" " if found["blank"] else "_") * len(found[0]), text)
    return _CASE_PATTERN.sub(lambda found: found[0][: -len(found[1])] + ";" * len(found[1]), text)
