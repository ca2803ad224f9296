"""The verbs. Each imports what it needs when it is called, so that `status` never waits for the engine to load."""

import os
from contextlib import closing
from pathlib import Path
from typing import Unpack

from orchestrator.common.failures import explained
from orchestrator.common.results import CheckResult, CleanResult, Listener, PlanResult, RunResult
from orchestrator.git.repository import Repository
from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.plugins import registry
from orchestrator.settings import Options
from orchestrator.store import finished_run, run_summary
from orchestrator.store.folder import StoreFolder
from orchestrator.verbs import costs, samples
from orchestrator.verbs.settings_sources import resolve

Folder = str | os.PathLike[str]


def plan(folder: Folder = ".", **options: Unpack[Options]) -> PlanResult:
    """What a run would migrate at HEAD, and in which order. It installs, runs and writes nothing."""
    from orchestrator.engine.arm_layers import as_worked

    with explained():
        repository = Repository.find(folder)
        settings = resolve(repository.folder, options)
        arm = registry.arm(settings.arm)
        for name in settings.workers:
            registry.require("worker", name)
        registry.require_learner(settings)
        with (
            Snapshot(repository, repository.head()) as base,
            closing(registry.task(settings.task, EditedTree(base), settings)) as task,
        ):
            found = as_worked(arm, task.plan(), settings)
            cost = costs.estimate(settings, EditedTree(base), found)
        dirty = ("The working tree has uncommitted changes, which are left out.",) if repository.is_dirty() else ()
        notes = (*found.notes, *registry.remarks(settings), *dirty)
        return PlanResult.model_validate(dict(found, notes=notes, base=base.commit, settings=settings, cost=cost))


def run(
    folder: Folder = ".", *, fresh: bool = False, on_event: Listener | None = None, **options: Unpack[Options]
) -> RunResult:
    """Migrate HEAD to the result branch, or resume doing so. Returns a run that has `passed` or `failed`.

    `on_event` is called for one event at a time, from any thread.
    """
    with explained():
        repository = Repository.find(folder)
        settings = resolve(repository.folder, options, to_run=True)
        if fresh or (number := finished_run.find(repository, settings, on_event)) is None:
            from orchestrator.verbs.run import start

            number = start(repository, settings, fresh=fresh, listener=on_event)
        return run_summary.read(StoreFolder(repository.common), repository.root, repository.prefix, number)


def status(folder: Folder = ".", *, run: int | None = None) -> RunResult:
    """The latest or the numbered run, also while it runs."""
    with explained():
        repository = Repository.find(folder)
        return run_summary.read(StoreFolder(repository.common), repository.root, repository.prefix, run)


def check(
    folder: Folder = ".", *, base: str, on_event: Listener | None = None, **options: Unpack[Options]
) -> CheckResult:
    """Judge the commit at HEAD as a migration of `base`, whoever made it."""
    from orchestrator.verbs.check import check_head

    with explained():
        repository = Repository.find(folder)
        return check_head(repository, base, resolve(repository.folder, options), on_event)


def clean(folder: Folder = ".", *, run: int | None = None) -> CleanResult:
    """Remove the repository's workspaces, and the state of the numbered run. Branches stay."""
    from orchestrator.verbs.clean import clean_repository

    with explained():
        return clean_repository(Repository.find(folder), run)


def demo(folder: Folder | None = None, *, sample: str = samples.DEFAULT, on_event: Listener | None = None) -> RunResult:
    """Copy a bundled sample to a new folder, make it a git repository, and migrate it."""
    with explained():
        copy = samples.copy(sample, samples.free_folder(Path()) if folder is None else Path(folder))
    return run(copy, on_event=on_event)
