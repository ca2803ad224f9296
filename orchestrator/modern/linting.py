"""Lets the project's linters read the new syntax, and has them tidy the rewritten files."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from oracles.gate import Tree
from oracles.node import Service, ServiceFailed
from oracles.text import encode_lossless
from orchestrator.contracts import Edits
from orchestrator.modern.steps import Step, renames_of
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import is_javascript, is_typescript
from orchestrator.tasks.js_to_ts.linters import tools
from orchestrator.tasks.js_to_ts.linters.settings import Settings
from orchestrator.tasks.js_to_ts.linters.tools import SERVICE, Tool


def follow(
    project: Project, base: Path, steps: Sequence[Step], head: Tree, furnished: Callable[[Edits], Path]
) -> dict[str, str]:
    """The files that change. `base` is installed, and `furnished` gives such a folder of `head` with more edits."""
    found, renames = tools.find(project, base), renames_of(steps)
    changed: dict[str, str] = {}
    for tool in (it for it in found if it.name == "eslint"):
        if path := tool.config or tools.eslintrc_in(project, [tool.folder]):
            path = renames.get(path, path)
            changed[path] = _configured(tool, path, read_text(head, path), steps, base)
    written = {path for step in steps for path in step.texts if is_javascript(path) or is_typescript(path)}
    texts = {path: changed.get(path) or read_text(head, path) for path in sorted(written)}
    origins = {new: old for old, new in renames.items()}
    for tool in found:
        own = {path: text for path, text in texts.items() if tool in tools.covering(found, path)}
        olds = {origins.get(it, it): text for it in own if (text := read_text(project.base, origins.get(it, it)))}
        folder = furnished({path: encode_lossless(text) for path, text in changed.items()})
        # If it cannot be run, the project's own script says whether that matters.
        with suppress(ServiceFailed):
            standings = {renames.get(old, old): it for old, it in _call("measure", base, tool, olds).items()}
            texts |= _call("tidy", folder, tool, own, standings=standings)
    return {path: text for path, text in (changed | texts).items() if text != read_text(head, path)}


def _call(method: str, root: Path, tool: Tool, texts: Mapping[str, str], **more: object) -> Any:
    with closing(Service(SERVICE)) as service:
        return service.call("", method, {"root": str(root), "tool": tool.model_dump(), "texts": texts} | more)


def _configured(tool: Tool, path: str, text: str, steps: Sequence[Step], base: Path) -> str:
    modules = next((step for step in steps if step.kind == "modules" and step.texts), None)
    if tool.flat:
        text = re.sub(r"\b(ecmaVersion['\"]?: *)(\d|20[01]\d|202[01])\b", r"\g<1>2022", text)
        return re.sub(r"""\b(sourceType['"]?: *['"])(commonjs|script)""", r"\1module", text) if modules else text
    # As new as this ESLint can read.
    version = 2022 if tool.version >= (8,) else 2020 if tool.version >= (7, 2) else 2018
    overrides: list[dict[str, object]] = [
        {"files": ["*.js", "*.cjs"], "env": {"es6": True}, "parserOptions": {"ecmaVersion": version}}
    ]
    if modules:
        folders = [it.removesuffix("package.json") + "**" for it in modules.texts if it.endswith("/package.json")]
        override: dict[str, object] = {"files": ["*.js"], **({"excludedFiles": folders} if folders else {})}
        override["parserOptions"] = {"sourceType": "module"}
        if (base / "node_modules/eslint-plugin-import").exists():
            override["rules"] = {"import/extensions": "off"}
        overrides.append(override)
    settings = Settings(path, text)
    settings.append(["eslintConfig"] * path.endswith("package.json") + ["overrides"], overrides)
    return settings.text
