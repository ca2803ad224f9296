"""Counts JavaScript, hatches and casts in single files. It needs no checkout, and nothing of theirs installed."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Literal, NamedTuple

from oracles import complete, components
from oracles.errors import StepstoneError
from oracles.node import Service, ServiceFailed, require_node
from oracles.typescript import SOURCE

Measure = Literal["javascript_files", "javascript_lines", "hatches", "casts", "forced_casts"]
_AT_ONCE = 2_000_000
"""Characters. It bounds the compiler's memory."""


class Place(NamedTuple):
    """It adds one to its measure."""

    measure: Measure
    line: int
    reason: str


def text_of(content: bytes) -> str:
    """Decoded as the compiler does it, with one kind of line break."""
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return re.sub("\r\n?", "\n", content.decode(encoding, errors="replace"))


def tally(files: Sequence[tuple[str, str]]) -> list[list[Place]]:
    """The places of each path and text."""
    if not files:
        return []
    require_node()
    batches: list[list[tuple[str, str]]] = [[]]
    size = 0
    for path, text in files:
        if size > _AT_ONCE:
            batches.append([])
            size = 0
        batches[-1].append((path, text))
        size += len(text)
    with closing(Service(SOURCE)) as service:
        return [places for batch in batches for places in _ask(service, batch)]


def _as_script(path: str, text: str) -> dict[str, str]:
    """A component counts by its scripts, in their language."""
    if not components.is_vue(path):
        return {"path": path, "text": text}
    source = text.encode(errors="replace")
    return {
        "path": path + (".ts" if components.is_typed(source) else ".js"),
        "text": components.code(path, source).decode(),
    }


def _ask(service: Service, files: Sequence[tuple[str, str]]) -> list[list[Place]]:
    scripts = [_as_script(path, text) for path, text in files]
    try:
        answers = service.call("tally", "tally", scripts)
    except ServiceFailed as error:
        if half := len(files) // 2:
            return _ask(service, files[:half]) + _ask(service, files[half:])
        why = str(error).strip().partition("\n")[0][:200]
        raise StepstoneError(
            f"The compiler failed on {files[0][0]}: {why}.", "If the file is not a source, name it with --exclude."
        ) from error
    return [_places(script["path"], answer) for script, answer in zip(scripts, answers, strict=True)]


def _places(path: str, answer: Any) -> list[Place]:
    places = [Place("javascript_files", 1, "a new JavaScript file")] * complete.is_javascript(path)
    places += [Place("javascript_lines", line, "") for line in answer["lines"]]
    places += [Place("hatches", each["line"], each["reason"]) for each in answer["hatches"]]
    for cast in answer["casts"]:
        is_forced = cast["kind"] == "forced"
        reason = f"a {'forced ' * is_forced}cast: `{cast['text']}`"
        places.append(Place("casts", cast["line"], reason))
        places += [Place("forced_casts", cast["line"], reason)] * is_forced
    return places
