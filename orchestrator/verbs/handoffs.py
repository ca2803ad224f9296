"""Tries the edits in a run's handoffs with the quick gates, and submits none."""

import json

from oracles.errors import StepstoneError, Stopped
from orchestrator.common.failures import explained
from orchestrator.common.results import HandoffCheck, HandoffResult, Listener
from orchestrator.contracts import Settings
from orchestrator.git.repository import Repository
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.lock import lock_repository
from orchestrator.store import runs
from orchestrator.store.schema import NO_BRANCH
from orchestrator.verbs.api import Folder
from orchestrator.verbs.open_run import Selection
from orchestrator.verbs.run import proceed
from orchestrator.workers.handoff import OpenUnit


def check_handoffs(folder: Folder, listener: Listener | None) -> HandoffResult:
    """The run goes again as far as it had come, from what it recorded. It keeps its base, wherever HEAD is now."""
    checks: dict[str, HandoffCheck] = {}

    def attend(unit: OpenUnit) -> None:
        if unit.loan.is_touched() or unit.brief.retry:
            checked, name = unit.check()[0], unit.brief.unit
            checks[name] = HandoffCheck(unit=name, findings=checked.findings, gain=checked.gain)

    with explained():
        repository = Repository.find(folder)
        with lock_repository(repository, listener) as locked:
            own = [run for run in runs.of_project(locked.database, repository.prefix) if run.branch != NO_BRANCH]
            run = max(own, key=lambda run: run.started, default=None)
            if not run or run.state != "stopped" or "handoff" not in json.loads(run.settings)["workers"]:
                raise StepstoneError(
                    "No unit waits for edits here.",
                    "Run this in your project, and not in a handoff's folder. `stepstone status` shows its latest run.",
                )
            with Snapshot(repository, run.base) as base:
                try:
                    proceed(locked, base, Settings(**json.loads(run.settings)), Selection(run), attendant=attend)
                except Stopped:
                    if not json.loads((runs.get(locked.database, run.id) or run).handoffs or "[]"):
                        raise
    if not checks:
        raise StepstoneError("No handoff has a saved edit.", "`stepstone status` shows the folders to edit in.")
    units = tuple(checks[name] for name in sorted(checks))
    return HandoffResult(passed=not any(each.findings for each in units), units=units)
