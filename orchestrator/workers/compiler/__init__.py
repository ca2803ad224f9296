"""The worker that needs no model: it types a unit from the survey's evidence and mends what the compiler reports."""

from pathlib import Path

from oracles.node import Service
from orchestrator.contracts import Brief, Patch
from orchestrator.workers.compiler.evidence import SOURCE


class CompilerWorker:
    def __init__(self) -> None:
        self._service = Service(SOURCE)

    def draft(self, brief: Brief) -> Patch | None:
        # The survey has checked its drafts against each other, so a compiler is needed only if one is turned down.
        drafts = {target: _draft(brief, source) for source, target in brief.targets.items()}
        if all(source.endswith(".py") for source in brief.sources):
            # The annotator has had mypy's findings already, and has nothing more to try.
            return Patch(files={path: draft or brief.sources[path] for path, draft in drafts.items()})
        return Patch(files=drafts) if all(drafts.values()) and not brief.findings else None

    def attempt(self, brief: Brief, folder: Path) -> Patch:
        if patch := self.draft(brief):
            return patch
        params = {"root": str(folder), "sources": brief.sources, "targets": brief.targets, "evidence": brief.evidence}
        reply = self._service.call(str(folder), "attempt", params)
        return Patch(files=reply["files"], findings=reply["findings"], done=not reply["findings"])

    def close(self) -> None:
        self._service.close()


def _draft(brief: Brief, source: str) -> str:
    evidence = brief.evidence.get(source)
    return str(evidence.get("draft") or "") if isinstance(evidence, dict) else ""
