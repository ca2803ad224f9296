"""Keeps the project's linters away from what a tool wrote: the build's output, new types, and instrumented sources."""

import re

from orchestrator.planner.jsonc import Document
from orchestrator.planner.packages import read_text
from orchestrator.planner.project import Project

_CHECKERS = "eslint|jshint|jscs|standard|semistandard|xo|prettier|biome|oxlint|tsd|tstyche|attw|flow|eclint|evalmd"
_STARTS = r"(^|[&;|(]\s*)(?:npx (?:-\S+ )*)?"


def turned_off(project: Project, *, builds_with_tsc: bool) -> dict[str, bytes]:
    """Each `package.json` with scripts in which no check of the sources can fail before the tests have run."""
    needs_tsc = builds_with_tsc or project.merged.beside
    checker = re.compile(rf"{_STARTS}({_CHECKERS}{'' if needs_tsc else '|tsc'})(?=\s|$|[&;|)])")
    edits = {}
    for package in project.packages.members.values():
        if changed := {name: checker.sub(r"\1true", it) for name, it in package.scripts.items() if checker.search(it)}:
            document = Document(read_text(project.base, package.path))
            for name, script in changed.items():
                document.set(["scripts", name], script)
            edits[package.path] = bytes(document)
    return edits
