"""Finds a project's checking scripts, by their names and by what they run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from oracles.works.dangers import danger
from oracles.works.steps import Manifests, Step

Kind = Literal["lint", "format", "typecheck", "build", "coverage", "own"]
"""In the order in which they run."""

_NAMES: dict[Kind, str] = {
    "coverage": "coverage|cov|cover",
    "build": "build|compile|bundle",
    "typecheck": "typecheck|typechecks|types|typings|tsc|typescript",
    "lint": "lint|eslint|stylelint",
}
_TOOLS: dict[Kind, str] = {
    "coverage": r"(nyc|c8|istanbul)\b.*|.* --(coverage(=true)?|check-coverage|experimental-test-coverage)( .*)?",
    "build": r"""(babel|webpack|rollup|esbuild|swc|browserify|tsup|tsdown|unbuild|microbundle|uglifyjs|terser)(\ .*)?
        |(vite|next|nuxt|ncc|parcel|react-scripts|craco|vue-cli-service|astro|ng|bun)\ build\b.*
        |tsc(?!.*\ --noEmit)(\ .*)?""",
    "typecheck": r"(tsc|vue-tsc|tsd|tstyche|dtslint|attw|svelte-check)( .*)?|flow check.*",
    "lint": r"""(eslint|standard|semistandard|ts-standard|xo|jshint|jscs|oxlint|stylelint|tslint|publint|knip)(\ .*)?
        |(next|vue-cli-service|ng|biome)\ (lint|check|ci)\b.*""",
    "format": r"prettier.* (--check|-c|--list-different|-l)( .*)?|dprint check.*|biome format.*",
}
_PLAIN = re.compile("echo|rm|rimraf|del|del-cli|mkdir|mkdirp|cp|cpy|ncp|copyfiles|mv|cat|chmod|true|exit|snazzy|set")
_RUNNERS = re.compile(r"(mocha|_mocha|jest|vitest|ava|tape?|jasmine|uvu|borp)( .*)?|node .*--test\b.*")
_NOT_A_CHECK = re.compile(
    r"""^(start|dev|preview|release|clean|ci:release)\b|\b(deploy|publish|upload|push|serve|watch|fix|write|clean|docker
    |coveralls|codecov|open|analy[sz]e|staged|update)\b""",
    re.VERBOSE,
)
_LIFECYCLE = re.compile(r"(pre|post)?(install|uninstall|prepare|pack|publish(Only)?|version|start|stop|restart)")
_READERS = {"tsc", "babel", "babel-node", "webpack", "rollup", "esbuild", "vite", "next", "tsx", "ts-node", "bun"}
_REWRITES = {"--fix", "--write", "--apply", "--init", "--clean"}


@dataclass(frozen=True)
class Check:
    folder: str
    name: str
    """A script, or the user's command line."""
    kind: Kind
    steps: frozenset[Step] = frozenset()
    danger: str | None = None
    """The command in it that keeps it from being run."""

    @property
    def key(self) -> str:
        return f"--check {self.name}" if self.kind == "own" else f"{self.folder}#{self.name}"

    def command(self, manager: str) -> str:
        return self.name if self.kind == "own" else f"{manager} run {shlex.quote(self.name)}"

    def label(self, manager: str) -> str:
        return f"`{self.command(manager)}`" + (f" in {self.folder}" if self.folder else "")

    def is_within(self, steps: set[Step]) -> bool:
        return bool(self.steps) and self.steps <= {step for step in steps if step.certain}


def find(manifests: Manifests, tested: str | None = None, own: Sequence[str] = ()) -> list[Check]:
    """In the order to run them. `tested` is the command of the tests gate, whose work is not done again."""
    covered = {*_essential(manifests.command_steps(tested))} if tested else set()
    found = [check for folder in manifests.members for check in _of_package(manifests, folder)]
    # Other checks need what a build writes, so it runs here even if the tests ran it elsewhere.
    found = [check for check in found if check.kind == "build" or not check.is_within(covered)]
    # A script with the usual name goes first, since it knows the order of its parts.
    found.sort(key=lambda it: (get_args(Kind).index(it.kind), it.name != it.kind, bool(it.folder), len(it.steps)))
    return [*found, *(Check("", command, "own") for command in dict.fromkeys(own))]


def as_in(manifests: Manifests, check: Check) -> Check | None:
    """The script of the same name in another tree."""
    if check.kind == "own":
        return check
    if check.name not in manifests.scripts(check.folder):
        return None
    steps = manifests.script_steps(check.folder, check.name)
    return replace(check, steps=frozenset(_essential(steps)), danger=danger(steps, manifests))


def _of_package(manifests: Manifests, folder: str) -> Iterator[Check]:
    scripts = manifests.scripts(folder)
    for name in scripts:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", name).lower()
        is_hook = _LIFECYCLE.fullmatch(name) or re.sub("^(pre|post)", "", name) in scripts.keys() - {name}
        if is_hook or _NOT_A_CHECK.search(words):
            continue
        steps = manifests.script_steps(folder, name)
        # Some projects let `lint` itself mend what it can.
        if name not in ("lint", "build") and any(_REWRITES.intersection(step.words) for step in steps):
            continue
        if steps and (kind := _by_name(words, steps) or _by_tools(steps)):
            yield Check(folder, name, kind, frozenset(_essential(steps)), danger(steps, manifests))


def _by_name(words: str, steps: Sequence[Step]) -> Kind | None:
    for kind, names in _NAMES.items():
        if re.search(rf"\b({names})\b", words.replace("type-check", "typecheck")):
            return kind
    if re.search(r"\b(format|fmt|prettier|style)\b", words) and re.search(r"\b(check|verify)\b", words):
        return "format"
    return _by_tools(steps) or "lint" if words in ("check", "verify", "validate") else None


def _by_tools(steps: Sequence[Step]) -> Kind | None:
    """Only if all of it is known: `tsc && node dist/seed.js` is no check."""
    kinds = set()
    for step in steps:
        line = " ".join((step.program, *step.words[1:]))
        kind = next((kind for kind, tools in _TOOLS.items() if _matches(tools, line)), None)
        if not (kind or _PLAIN.fullmatch(step.program) or _RUNNERS.fullmatch(line)):
            return None
        kinds.add(kind)
    return next((kind for kind in _TOOLS if kind in kinds), None)


def _matches(pattern: str, line: str) -> bool:
    return bool(re.fullmatch(pattern, line, re.VERBOSE if "\n" in pattern else 0))


def _essential(steps: Sequence[Step]) -> Iterator[Step]:
    """Two scripts that differ only in their reporters check the same."""
    for step in steps:
        yield replace(step, words=tuple(word for word in step.words if not word.startswith("--reporter=")))


def is_compiled(manifests: Manifests, folder: str) -> bool:
    """Whether a package, or the root for it, has a tool that reads its sources before they run."""
    steps = [
        step for each in {"", folder} for name in manifests.scripts(each) for step in manifests.script_steps(each, name)
    ]
    has_build = any(check.kind == "build" for each in {"", folder} for check in _of_package(manifests, each))
    return has_build or any(step.program in _READERS for step in steps)
