"""Answers a plainly written `query` without typer, which takes longer to read arguments than we take to answer."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.cli.answers import answer
from orchestrator.cli.output import exit_type

_SWITCHES = {"--casts": "casts", "--blocked": "blocked", "--bugs": "bugs", "--json": "as_json"}
_VALUES = {"--search": "search", "--sql": "sql", "--run": "run", "-C": "folder"}


def answered(arguments: Sequence[str]) -> bool:
    """False for another verb, for help and for any mistake. Typer knows what to say to those."""
    start, rest = (arguments[1], arguments[2:]) if arguments[:1] == ["-C"] and arguments[2:] else (".", arguments)
    if rest[:1] != ["query"]:
        return False
    given: dict[str, Any] = {}
    words = iter(rest[1:])
    for word in words:
        flag, is_joined, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if word in _SWITCHES:
            given[_SWITCHES[word]] = True
        elif flag in _VALUES:
            given[_VALUES[flag]] = value if is_joined else next(words, None)
        elif word.startswith("-") or "name" in given:
            return False
        else:
            given["name"] = word
    run = given.get("run", "0")
    if None in given.values() or not (run.isascii() and run.isdigit() and len(run) < 19):
        return False
    if "run" in given:
        given["run"] = int(run)
    try:
        answer(Path(start, given.pop("folder", ".")), given.pop("name", None), **given)
        sys.stdout.flush()
    except BrokenPipeError:
        # As after `| head`. Python would try to flush once more on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except exit_type() as exit:
        sys.exit(exit.exit_code)
    return True
