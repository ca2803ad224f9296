"""The worker that needs no model: it types a unit from the survey's evidence and mends what the compiler reports.

In a comparison it gets no such evidence, and surveys what its arm shows.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from oracles.components import is_component, is_vue
from oracles.node import Service, vue_toolchain
from orchestrator.contracts import Brief, Origin, Patch
from orchestrator.inference.evidence import SOURCE, Shown
from orchestrator.planner.javascript import tsconfig
from orchestrator.planner.paths import is_declaration, is_typescript


class CompilerWorker:
    def __init__(self) -> None:
        self._service = Service(SOURCE)
        self._surveyed: dict[str, tuple[str, Patch]] = {}
        """By unit: a digest of all that its last survey could read, and the patch."""

    def draft(self, brief: Brief) -> Patch | None:
        # The survey has checked its drafts against each other, so a compiler is needed only if one is turned down.
        drafts = {target: _draft(brief, source) for source, target in brief.targets.items()}
        if all(source.endswith(".py") for source in brief.sources):
            # The annotator has had mypy's findings already, and has nothing more to try.
            return Patch(files={path: draft or brief.sources[path] for path, draft in drafts.items()})
        if brief.findings or not all(drafts.values()):
            return None
        listed = {target: _evidence(brief, source).get("origins") for source, target in brief.targets.items()}
        return Patch(files=drafts, origins=_origins(listed))

    def attempt(self, brief: Brief, folder: Path) -> Patch:
        if patch := self.draft(brief):
            return patch
        if shown := _evidence(brief, brief.unit).get("shown"):
            # The typist reads no findings, so a second attempt in the same tree would repeat the whole survey.
            seen, last = _digest(brief, folder), self._surveyed.get(brief.unit)
            patch = last[1] if last and last[0] == seen else self._attempt_isolated(brief, folder, shown)
            self._surveyed[brief.unit] = seen, patch
            return patch
        params = {"sources": brief.sources, "targets": brief.targets, "evidence": brief.evidence}
        return _patch([self._call(folder, _config(brief, brief.unit), "attempt", params)])

    def close(self) -> None:
        self._service.close()

    def _attempt_isolated(self, brief: Brief, folder: Path, given: JsonValue) -> Patch:
        shown = Shown.model_validate(given)
        for file in filter(is_component, brief.sources):
            # The typist reads a component from the tree, which in a repair round holds the migrated one.
            (folder / file).write_bytes(brief.sources[file].encode(errors="surrogateescape"))
        vue = str(vue_toolchain()) if any(map(is_vue, brief.sources)) else None
        replies = []
        # Each member of a workspace has its own options.
        for config in dict.fromkeys(_config(brief, file) for file in brief.sources):
            sources = {file: text for file, text in brief.sources.items() if _config(brief, file) == config}
            targets = shown.targets | {file: brief.targets[file] for file in sources}
            params = shown.model_dump() | {"sources": sources, "targets": targets, "vue": vue}
            replies.append(self._call(folder, config, "attemptIsolated", params))
        return _patch(replies)

    def _call(self, folder: Path, config: str, method: str, params: Mapping[str, object]) -> Any:
        with tsconfig.rooted(folder, config):
            # Parsed files are kept, and hold only under the options that they were parsed with.
            return self._service.call(f"{folder}/{config}", method, {"root": str(folder), **params})


def _digest(brief: Brief, folder: Path) -> str:
    """Of a brief without its findings, and of the files in which the trees of one run can differ for a compiler."""
    whole = hashlib.sha256(json.dumps([brief.sources, brief.targets, brief.evidence]).encode())
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"node_modules", ".git"})
        for name in sorted(names):
            is_read = is_typescript(name) or is_declaration(name) or is_component(name) or name.endswith(".json")
            if is_read and (file := Path(parent, name)).is_file():
                whole.update(os.fsencode(file.relative_to(folder)) + hashlib.sha256(file.read_bytes()).digest())
    return whole.hexdigest()


def _patch(replies: Sequence[Any]) -> Patch:
    findings = tuple(finding for reply in replies for finding in reply["findings"])
    return Patch(
        files={target: text for reply in replies for target, text in reply["files"].items()},
        findings=findings,
        done=not findings,
        origins=_origins({target: each for reply in replies for target, each in reply["origins"].items()}),
    )


def _config(brief: Brief, source: str) -> str:
    return str(_evidence(brief, source).get("tsconfig") or "tsconfig.json")


def _evidence(brief: Brief, source: str) -> dict[str, JsonValue]:
    evidence = brief.evidence.get(source)
    return evidence if isinstance(evidence, dict) else {}


def _draft(brief: Brief, source: str) -> str:
    return str(_evidence(brief, source).get("draft") or "")


def _origins(listed: Mapping[str, Any]) -> dict[str, tuple[Origin, ...]]:
    return {
        target: tuple(Origin(line=line, name=name, origin=origin) for line, name, origin in entries)
        for target, entries in listed.items()
        if entries is not None
    }
