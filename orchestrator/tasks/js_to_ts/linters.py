"""Keeps the project's linters away from what a tool wrote: the build's output, and instrumented sources."""

import re
from collections.abc import Sequence

from orchestrator.planner.jsonc import Document
from orchestrator.planner.packages import read_text
from orchestrator.planner.project import Project

_IGNORE_FILES = (".eslintignore", ".jshintignore", ".prettierignore")
_CHECKERS = "eslint|jshint|jscs|standard|semistandard|xo|prettier|biome|oxlint|tsd|tstyche|attw|flow|eclint|evalmd"
_STARTS = r"(^|[&;|(]\s*)(?:npx (?:-\S+ )*)?"
_ESLINT = re.compile(rf"{_STARTS}eslint(?=\s|$)")


def ignore_files(project: Project) -> list[str]:
    """Those that exist, and ESLint's if it would read one."""
    base = project.base
    reads_one = any(path.startswith(".eslintrc") for path in base.paths()) and not _is_flat(project)
    is_wanted = reads_one and "eslintIgnore" not in project.packages.root.manifest
    return [path for path in _IGNORE_FILES if path in base or (is_wanted and path == ".eslintignore")]


def scripts(project: Project, output: Sequence[str]) -> dict[str, str]:
    """The scripts that run ESLint, where an ignore file is not enough. `output` has globs."""
    flags = [f'--ignore-pattern "{glob}"' for glob in output] if _is_flat(project) else []
    if not flags and ".eslintignore" not in ignore_files(project):
        return {}
    major = re.search(r"\d+", project.packages.root.dependencies.get("eslint", ""))
    changed = {}
    for name, script in project.packages.root.scripts.items():
        words = {word.strip("\"'./").partition("/")[0] for word in script.split()}
        names_output = any(glob.partition("/")[0] in words for glob in output)
        # ESLint fails on a folder or glob of which every file is ignored.
        lenient = ["--no-error-on-unmatched-pattern"] if names_output and (not major or int(major[0]) >= 7) else []
        if (added := " ".join([*flags, *lenient])) and (found := _ESLINT.search(script)):
            changed[name] = f"{script[: found.end()]} {added}{script[found.end() :]}"
    return changed


def turned_off(project: Project, *, builds_with_tsc: bool) -> dict[str, bytes]:
    """Each `package.json` with scripts in which no check of the sources can fail before the tests have run."""
    checker = re.compile(rf"{_STARTS}({_CHECKERS}{'' if builds_with_tsc else '|tsc'})(?=\s|$|[&;|)])")
    edits = {}
    for package in project.packages.members.values():
        if changed := {name: checker.sub(r"\1true", it) for name, it in package.scripts.items() if checker.search(it)}:
            document = Document(read_text(project.base, package.path))
            for name, script in changed.items():
                document.set(["scripts", name], script)
            edits[package.path] = bytes(document)
    return edits


def _is_flat(project: Project) -> bool:
    return any(path.startswith("eslint.config.") for path in project.base.paths())
