"""Makes the paths in lint scripts, and lint-staged's globs, name the TypeScript."""

import posixpath
import re

from orchestrator.planner.jsonc import loads
from orchestrator.planner.packages import Package
from orchestrator.planner.paths import is_javascript, is_typescript, join
from orchestrator.tasks.js_to_ts.branch import Branch
from orchestrator.tasks.js_to_ts.linters import hiding
from orchestrator.tasks.js_to_ts.linters.calls import Call, edited, quoted
from orchestrator.tasks.js_to_ts.linters.globs import Moves, below, matches
from orchestrator.tasks.js_to_ts.linters.inspection import Linting
from orchestrator.tasks.js_to_ts.linters.settings import Settings
from orchestrator.tasks.js_to_ts.linters.tools import STANDARDS, Tool

_READ_JAVASCRIPT = ("jshint", "jscs", "jslint", "eslint", *STANDARDS)
_RELATED = re.compile(r"""(?:(?<=["'`])|(?<=[-:] ))(?=(npx )?(jest [^"'`\n]*--findRelatedTests|vitest related))""")
_STAGED = re.compile(r"(^|/)(\.lintstagedrc(\.\w+)?|lint-staged\.config\.\w+)$")


def follow(branch: Branch, linting: Linting) -> None:
    for package in branch.project.packages.members.values():
        if package.path in branch.paths() and below(package.folder, branch.targets):
            _Scripts(branch, linting, package).follow()
    for path in sorted(filter(_STAGED.search, branch.paths())):
        _follow_staged(branch, path, [])


def _follow_staged(branch: Branch, path: str, keys: list[str]) -> None:
    settings, folder = Settings(path, branch.read(path)), posixpath.dirname(path)
    settings.rename(keys, Moves(branch.targets, folder).widened)
    text = settings.text
    if branch.script:
        # The runner knows the built files, and is given the sources.
        text = _RELATED.sub(f"node {posixpath.relpath(branch.script, folder or '.')} --run ", text)
    branch.write(path, text)


class _Scripts:
    def __init__(self, branch: Branch, linting: Linting, package: Package) -> None:
        self._branch = branch
        self._package = package
        self._folder = package.folder
        # A script at the root may lint members that have tools of their own.
        self._tools = {tool.name: tool for tool in sorted(linting.tools, key=lambda it: it.folder == package.folder)}
        self._moves = Moves(branch.targets, package.folder)

    def follow(self) -> None:
        branch, path = self._branch, self._package.path
        for name, script in Package(self._folder, loads(branch.read(path))).scripts.items():
            if (new := edited(script, self._edit)) != script:
                branch.json(path).set(["scripts", name], new)
        if "lint-staged" in self._package.manifest:
            _follow_staged(branch, path, ["lint-staged"])

    def _edit(self, call: Call) -> None:
        if tool := self._tools.get(call.name):
            call.follow(["--ignore", "--ignore-pattern"], lambda glob: self._moves.follow(glob, anywhere=True))
            self._paths(call)
            self._endings(call, tool)
            self._hide(call)
        elif call.name in _READ_JAVASCRIPT:
            call.follow([None], Moves(self._branch.outputs, self._folder).follow)

    def _paths(self, call: Call) -> None:
        call.follow([None], self._moves.follow)
        tracked = below(self._folder, self._branch.paths())
        # A linter fails on a path at which it finds nothing to read.
        left = [path for path in tracked if call.name == "prettier" or is_javascript(path) or is_typescript(path)]
        for each in [each for each in call.arguments if each.flag is None and self._moves.named_by(each.value)]:
            if not any(matches(each.value, path) for path in left):
                call.arguments.remove(each)
            elif call.has("--max-warnings") and each.word == each.value and "*" in each.value:
                # ESLint warns of each built file that the shell names to it. To the shell, `**` was `*`.
                each.word = quoted(each.value.replace("**", "*"), like='"')

    def _endings(self, call: Call, tool: Tool) -> None:
        endings = sorted({posixpath.splitext(target)[1] for target in self._moves.pairs.values()})
        flags = [each for each in call.arguments if each.flag == "--ext" and each.word]
        if call.name == "eslint" and flags:
            known = {f".{ending.lstrip('.')}" for each in flags for ending in each.value.split(",")}
            flags[-1].word = ",".join([flags[-1].value, *(ending for ending in endings if ending not in known)])
        elif call.name in STANDARDS and tool.version < (16,):
            # These take no endings, so each folder becomes globs.
            folders = [path for path in call.values(None) if not posixpath.splitext(path)[1]]
            for folder in folders or ["."] * (not call.values(None)):
                for ending in ([] if folders else [".js", ".jsx", ".mjs", ".cjs"]) + endings:
                    if any(
                        path.endswith(ending) and matches(folder, path)
                        for path in below(self._folder, self._branch.paths())
                    ):
                        call.add(None, join(folder, f"**/*{ending}"))
            for each in call.arguments:
                each.word = quoted(each.value, like='"') if each.flag is None and "**" in each.value else each.word

    def _hide(self, call: Call) -> None:
        """From a tool that takes its list from git, which hides the output and not the scripts."""
        uses_git = any(path.endswith(".gitignore") for path in call.values("--ignore-path"))
        committed = any(layout.committed for layout in self._branch.layouts)
        paths = call.values(None)
        for path in (hiding.built if committed else hiding.machinery)(self._branch, self._folder):
            if paths and not committed and not any(matches(glob, path) for glob in paths):
                continue
            if call.name == "xo":
                call.add("--ignore", path)
            elif call.name == "oxlint" or (call.name == "eslint" and uses_git):
                call.add("--ignore-pattern", path)
            elif call.name == "prettier" and uses_git:
                call.add(None, f"!{path}")
