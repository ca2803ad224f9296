"""Reads a Dockerfile's instructions, with their places in the text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from orchestrator.tasks.js_to_ts.deployment.shell import Word

NAME = re.compile(r"(.*/)?([\w.-]+\.)?(Docker|Container)file([.-](?!.*(dockerignore|md)$)[\w.-]+)?", re.IGNORECASE)
_CONTINUED = r"\\[ \t]*\r?\n(?:[ \t]*(?:#.*|\r)?\n)*"
_INSTRUCTION = re.compile(rf"(?m)^\ufeff?[ \t]*([A-Za-z]+)[ \t]+((?:{_CONTINUED}|[^\r\n])*)")
_WORD = re.compile(rf"""{_CONTINUED}|"(?:\\.|[^"\\])*"|(?:(?!{_CONTINUED})\S)+""")


@dataclass(frozen=True)
class Instruction:
    name: str
    start: int
    body_start: int
    body: str
    """All after the name, with any here-document."""

    @property
    def end(self) -> int:
        return self.body_start + len(self.body)

    @property
    def flags(self) -> list[Word]:
        words = self._words(self.body, self.body_start)
        return words[: next((index for index, word in enumerate(words) if not word.raw.startswith("--")), len(words))]

    def flag(self, name: str) -> str | None:
        return next((word.text.partition("=")[2] for word in self.flags if word.raw.startswith(f"--{name}=")), None)

    @property
    def rest(self) -> tuple[int, str]:
        """What follows the flags, and where it starts."""
        start = self.flags[-1].end if self.flags else self.body_start
        return start, self.body[start - self.body_start :]

    @property
    def vector(self) -> list[str] | None:
        """The words of the JSON form."""
        try:
            value = json.loads(re.sub(_CONTINUED, " ", self.rest[1]))
        except ValueError:
            return None
        return [str(word) for word in value] if isinstance(value, list) else None

    @property
    def arguments(self) -> list[Word]:
        start, text = self.rest
        if self.vector is not None:
            return [Word(start + found.start(), found[0]) for found in re.finditer(r'"(?:\\.|[^"\\])*"', text)]
        return self._words(text, start)

    @property
    def shell(self) -> str:
        """`rest` as a shell would get it, with each word still in its place."""
        text = re.sub(_CONTINUED, lambda found: " " * len(found[0]), self.rest[1])
        if self.vector is not None:
            return re.sub(r'("(?:\\.|[^"\\])*")|[\[\],]', lambda found: found[1] or " ", text)
        # A here-document by itself is the script.
        return re.sub(r"^\s*<<\S+", lambda found: " " * len(found[0]), text)

    @staticmethod
    def _words(text: str, start: int) -> list[Word]:
        found = (each for each in _WORD.finditer(text) if not re.fullmatch(_CONTINUED, each[0]))
        return [Word(start + each.start(), each[0]) for each in found]


@dataclass
class Stage:
    opening: Instruction
    image: str
    name: str
    parent: "Stage | None"
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def base(self) -> str:
        """The image that it comes from in the end."""
        return self.parent.base if self.parent else self.image

    @property
    def history(self) -> list[Instruction]:
        return [*(self.parent.history if self.parent else ()), *self.instructions]

    def last(self, name: str) -> Instruction | None:
        return next((each for each in reversed(self.history) if each.name == name), None)


def stages(text: str) -> list[Stage]:
    found: list[Stage] = []
    variables: dict[str, str] = {}
    for instruction in _instructions(text):
        words = [word.text for word in instruction.arguments]
        if instruction.name == "FROM" and words:
            image = expanded(words[0], variables)
            parent = next((stage for stage in found if stage.name == image.lower()), None)
            found.append(Stage(instruction, image, words[2].lower() if words[2:] else str(len(found)), parent))
        elif found:
            found[-1].instructions.append(instruction)
        elif instruction.name == "ARG":
            variables |= assigned(instruction)
    return found


def assigned(instruction: Instruction) -> dict[str, str]:
    """What an ARG or an ENV sets."""
    words = [word.text for word in instruction.arguments]
    if words and "=" not in words[0]:
        return {words[0]: " ".join(words[1:])} if instruction.name == "ENV" else {}
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def expanded(text: str, variables: dict[str, str]) -> str:
    return re.sub(
        r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})", lambda it: variables.get(it[1] or it[2], it[3] or it[0]), text
    )


def _instructions(text: str) -> Iterator[Instruction]:
    end = 0
    while found := _INSTRUCTION.search(text, end):
        end = found.end()
        for marker in re.findall(r"""(?<!\S)<<-?['"]?([A-Za-z_]\w*)""", found[2]):
            closing = re.compile(rf"(?m)^\t*{marker}(?=\r?$)").search(text, end)
            end = closing.end() if closing else end
        yield Instruction(found[1].upper(), found.start(1), found.start(2), text[found.start(2) : end])
