"""One start of a run. Every start takes the same path: lock, recover, restore the commits, and go on."""

import json
import time
from contextlib import ExitStack

from orchestrator.common.results import Listener
from orchestrator.contracts import Settings
from orchestrator.git.repository import Repository
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.crash_points import CrashPoint, reached
from orchestrator.runtime.events import Events
from orchestrator.runtime.lock import LockedRepository, lock_repository
from orchestrator.store import finished_run
from orchestrator.store.journal import Journal
from orchestrator.verbs import select_run
from orchestrator.verbs.open_run import Experiment, OpenRun, Selection, restored_checkpoints, warn_if_dirty
from orchestrator.workers.handoff import Attendant


def start(
    repository: Repository,
    settings: Settings,
    *,
    fresh: bool,
    listener: Listener | None,
    attendant: Attendant | None = None,
) -> int:
    """Take the run that these settings mean to its end, and return its number."""
    head = repository.head()
    with (
        lock_repository(repository, listener, fresh=fresh) as locked,
        Snapshot(repository, select_run.choose_base(locked.database, repository, head)) as base,
    ):
        run, why_new = (None, "") if fresh else select_run.find_run(locked.database, repository, base.commit, settings)
        if not run or not finished_run.is_finished(run.state, Settings(**json.loads(run.settings)), settings):
            earlier = None if fresh or run else select_run.find_earlier(locked.database, repository, settings)
            return proceed(locked, base, settings, Selection(run, why_new, earlier, fresh), attendant=attendant)
        journal = Journal(locked.database, run)
        journal.update(started=time.time())
        events = Events(locked.cancellation, listener)
        events.emit("start", finished_run.finished_already(run.id, base.commit))
        warn_if_dirty(repository, events)
        # Its rewrites are in the repository for as long as its branch is, and are otherwise made again.
        if not repository.commit(journal.start()):
            return proceed(locked, base, settings, Selection(run), attendant=attendant)
        with Snapshot(repository, journal.start()) as migrated:
            restored_checkpoints(locked, migrated, journal).publish()
        return run.id


def proceed(
    locked: LockedRepository,
    base: Snapshot,
    settings: Settings,
    selection: Selection,
    trial: Experiment | None = None,
    *,
    attendant: Attendant | None = None,
) -> int:
    """Open the run, prepare its task, go through the loop, and finish. Returns the run's number.

    An `attendant` gets each unit of the worker `handoff`, which otherwise takes what was saved.
    """
    with ExitStack() as resources:
        run = OpenRun(resources, locked, base, settings, selection, trial)
        if attendant:
            run.hand_to(attendant)
        with run.under_way():
            prepared = run.prepare()
            engine, state, verdict = run.loop(prepared)
            run.finish(prepared, engine, state, verdict)
        reached(CrashPoint.RESULT_STORED)
        return run.number
