"""Keeps the project's linters away from what a tool wrote: the build's output, new types, and instrumented sources."""

import re
from collections.abc import Collection, Mapping, Sequence

from orchestrator.planner.jsonc import Document
from orchestrator.planner.packages import read_text
from orchestrator.planner.project import Project

_IGNORE_FILES = (".eslintignore", ".jshintignore", ".prettierignore")
_CHECKERS = "eslint|jshint|jscs|standard|semistandard|xo|prettier|biome|oxlint|tsd|tstyche|attw|flow|eclint|evalmd"
_STARTS = r"(^|[&;|(]\s*)(?:npx (?:-\S+ )*)?"
_ESLINT = re.compile(rf"{_STARTS}eslint(?=\s|$)")
_XO = re.compile(rf"{_STARTS}xo(?=\s|$)")
_PRETTIER = re.compile(rf"{_STARTS}prettier\b[^&;|]* (--check|-c|--list-different|-l)\b")
_IGNORES = re.compile(r' --ignore(?:-pattern)? "([^"]*)"')
_UNMATCHED = "--no-error-on-unmatched-pattern"
_READS_TYPESCRIPT = re.compile(r"typescript-eslint|neostandard|@antfu/")


def ignore_files(project: Project) -> list[str]:
    """Those that exist, and those that a linter of the project's would read."""
    base = project.base
    reads_one = any(path.startswith(".eslintrc") for path in base.paths()) and not _is_flat(project)
    wanted = {
        ".eslintignore": reads_one and "eslintIgnore" not in project.packages.root.manifest,
        ".prettierignore": "prettier" in judging_typescript(project),
    }
    return [path for path in _IGNORE_FILES if path in base or wanted.get(path)]


def judging_typescript(project: Project) -> list[str]:
    """The linters that the tests run and that read TypeScript. They would fail the tests for a space in a type."""
    run = "\n;".join(_run_by_tests(project).values())
    reads = any(map(_READS_TYPESCRIPT.search, project.packages.dependencies))
    found = {"eslint": reads and _ESLINT.search(run), "prettier": _PRETTIER.search(run), "xo": _XO.search(run)}
    return [name for name, is_run in found.items() if is_run]


def ignored_by_flags(project: Project) -> set[str]:
    """The globs in the scripts."""
    return {found[1] for script in project.packages.root.scripts.values() for found in _IGNORES.finditer(script)}


def scripts(
    project: Project, output: Sequence[str], typescript: Sequence[str], earlier: Collection[str]
) -> dict[str, str]:
    """The scripts that need flags, where an ignore file is not enough. These globs replace the `earlier` ones."""
    judging, tested = judging_typescript(project), _run_by_tests(project)
    is_flat = _is_flat(project)
    is_ignored = bool(output) and (is_flat or ".eslintignore" in ignore_files(project))
    version = re.search(r"\d+", project.packages.root.dependencies.get("eslint", ""))
    changed = {}
    for name, old in project.packages.root.scripts.items():
        ignored = [
            *(output if is_flat else ()),
            *(typescript if "eslint" in judging and name in tested else ()),
        ]
        flags = [f'--ignore-pattern "{glob}"' for glob in ignored]
        script = _IGNORES.sub(lambda found: "" if found[1] in earlier else found[0], old)
        words = {word.strip("\"'./").partition("/")[0] for word in script.split()}
        # ESLint fails on a folder or glob of which every file is ignored.
        if (
            is_ignored
            and any(glob.partition("/")[0] in words for glob in output)
            and int(version[0] if version else 7) >= 7
        ):
            flags.append(_UNMATCHED)
            script = script.replace(f"eslint {_UNMATCHED}", "eslint") if earlier else script
        script = _with_flags(script, _ESLINT, flags)
        script = _with_flags(script, _XO, [f'--ignore "{glob}"' for glob in typescript if name in tested])
        if script != old:
            changed[name] = script
    return changed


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


def _with_flags(script: str, program: re.Pattern[str], flags: Sequence[str]) -> str:
    added = "".join(f" {flag}" for flag in flags if flag not in script)
    return program.sub(lambda found: found[0] + added, script)


def _run_by_tests(project: Project) -> Mapping[str, str]:
    scripts = project.packages.root.scripts
    names = ["test"]
    for name in names:
        words = [
            f"pre{name}",
            f"post{name}",
            *re.findall(r"(?:run|run-[sp]|npm-run-all|yarn|pnpm) +([\w:. -]+)", scripts.get(name, "")),
        ]
        names += [word for word in " ".join(words).split() if word in scripts and word not in names]
    return {name: scripts[name] for name in names if name in scripts}


def _is_flat(project: Project) -> bool:
    return any(path.startswith("eslint.config.") for path in project.base.paths())
