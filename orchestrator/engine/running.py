"""One start of a run. Every start takes the same path: lock, recover, restore the commits, and go on."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from arms import Arm, Files
from arms.durable import Durable
from oracles.errors import StepstoneError
from orchestrator import registry
from orchestrator.agents import Paused
from orchestrator.contracts import Growing, Plan, Settings, Task
from orchestrator.engine import choosing
from orchestrator.engine.bench import Bench
from orchestrator.engine.checkpoints import Checkpoints
from orchestrator.engine.context import RunContext
from orchestrator.engine.desk import Office
from orchestrator.engine.halt import Halt, Halted
from orchestrator.engine.loop import Loop
from orchestrator.engine.reporter import Reporter, printable
from orchestrator.engine.state import Layout, State
from orchestrator.engine.steps import Step, reached
from orchestrator.engine.workspace import Workspaces, cache_of
from orchestrator.failures import explained
from orchestrator.git.history import History
from orchestrator.git.repository import Author, Repository
from orchestrator.git.trees import SUBMODULE, EditedTree, Snapshot
from orchestrator.results import Listener
from orchestrator.store import runs
from orchestrator.store.database import Database
from orchestrator.store.home import Damaged, Home
from orchestrator.store.journal import Journal
from orchestrator.store.schema import Run, to_json


def start(repository: Repository, settings: Settings, *, fresh: bool, listener: Listener | None) -> int:
    """Take the run that these settings mean to its end, and return its number."""
    began = time.monotonic()
    head = repository.head()
    home = Home(repository.common)
    halt = Halt()
    with halt.on_signals(), ExitStack() as stack:
        holds = stack.enter_context(home.locked())
        reached(Step.LOCKED)
        database = stack.enter_context(_open(home, Reporter(halt, listener), fresh=fresh))
        runs.recover(database)
        base = stack.enter_context(Snapshot(repository, choosing.choose_base(database, repository, head)))
        run, why_new = (None, "") if fresh else choosing.find_run(database, repository, base.commit, settings)

        if run and choosing.is_finished(run, settings):
            journal = Journal(database, run)
            journal.update(started=time.time())
            reporter = Reporter(halt, listener)
            reporter.emit("start", f"Run {run.id} of {base.commit[:7]} has finished already; --fresh starts again")
            _warn_if_dirty(repository, reporter)
            _checkpoints(home, base, journal, holds).publish()
            return run.id

        arm = registry.arm(settings.arm)
        workers = {name: stack.enter_context(closing(worker)) for name, worker in registry.ladder(settings)}
        task = stack.enter_context(closing(registry.task(settings.task, EditedTree(base), settings)))
        plan = task.plan()
        _layers(arm, plan, settings)  # A faulty arm leaves no run behind.
        if run and not choosing.has_plan(run, plan):
            why_new = f"the plan differs from that of run {run.id}"
            run = None
        journal = Journal(database, run or choosing.new_run(database, repository, base.commit, settings, plan))
        reporter = Reporter(halt, listener, journal, began)

        with _under_way(journal, reporter, settings):
            _announce(reporter, journal.run, base, plan, resumed=run is not None, why_new=why_new)
            checkpoints = _checkpoints(home, base, journal, holds)
            for note in registry.remarks(settings):
                reporter.note(note)
            layout = Layout(task, plan.targets)
            workspaces = Workspaces(repository, "run", layout.sources)
            task.prepare(RunContext(base, workspaces, journal, reporter, halt))

            def loop_of(arm: Arm, plan: Plan, layout: Layout) -> Loop:
                office = Office(settings, plan, base, layout, journal, reporter, halt)
                bench = Bench(layout, workers, base, workspaces, journal, halt, office)
                return Loop(arm, _layers(arm, plan, settings), bench, checkpoints, reporter, settings.jobs)

            try:
                if plan.outline and (outline := loop_of(Durable(), plan, layout).outline()).migrated:
                    plan = _grown(task, plan, outline, journal, reporter)
                    layout = Layout(task, plan.targets, frozenset(plan.outline))
                loop = loop_of(arm, plan, layout)
                state, verdict = loop.run()
            except Paused as pause:
                journal.update(handoffs=to_json([each.model_dump(mode="json") for each in pause.handoffs]))
                raise pause.error from None

            loop.bench.office.lender.finish()
            checkpoints.publish()
            passed = verdict.passed and not state.blocked and not plan.blocked
            journal.update(state="passed" if passed else "failed", verdict=to_json(verdict), **reporter.seconds())
        reached(Step.RESULT_STORED)
        return journal.run.id


def _open(home: Home, reporter: Reporter, *, fresh: bool) -> Database:
    try:
        return Database(home)
    except Damaged:
        if not fresh:
            raise
    reporter.say(f"Moved the damaged store to {home.set_aside()}")
    return Database(home)


def _checkpoints(home: Home, base: Snapshot, journal: Journal, holds: tuple[int, ...]) -> Checkpoints:
    run = journal.run
    history = History(base.repository, home.history, Author(run.author, run.email), run.date, holds)
    checkpoints = Checkpoints(base, history, journal)
    checkpoints.restore()
    return checkpoints


def _layers(arm: Arm, plan: Plan, settings: Settings) -> Sequence[Sequence[Files]]:
    """The arm regroups all but the outline, which comes first, and the companions, which follow their files."""
    first, own = ([[plan.outline]], plan.layers[1:]) if plan.outline else ([], plan.layers)
    planned = [[tuple(file for file in unit.files if file not in plan.companions) for unit in layer] for layer in own]
    layers = arm.layers(planned) if planned or not first else []
    if _files(layers) != _files(planned):
        raise StepstoneError(f"The arm `{settings.arm}` does not keep each file exactly once.", "Mend its `layers`.")

    def joined(files: Files) -> Files:
        return (*files, *(companion for companion, file in plan.companions.items() if file in files))

    return [*first, *([joined(files) for files in layer] for layer in layers)]


def _files(layers: Sequence[Sequence[Files]]) -> list[str]:
    return sorted(file for layer in layers for files in layer for file in files)


def _grown(task: Task, first: Plan, outline: State, journal: Journal, reporter: Reporter) -> Plan:
    assert isinstance(task, Growing), "a task whose plan has an outline needs `grow`"
    plan = task.grow({first.targets[file]: each.text for file, each in outline.migrated.items()})
    if not choosing.has_plan(journal.run, plan):
        raise StepstoneError(
            f"The outline of run {journal.run.id} now gives another plan, which its checkpoints do not fit.",
            "Start again with --fresh, or go back to the version of stepstone that began it.",
        )
    journal.update(plan=to_json(plan))
    added = len(plan.targets) - len(first.targets)
    reporter.say(f"The outline adds {added} file{'s' * (added != 1)} to the plan")
    for note in plan.notes:
        reporter.note(note)
    return plan


@contextmanager
def _under_way(journal: Journal, reporter: Reporter, settings: Settings) -> Iterator[None]:
    """The run is `running` inside, and `stopped`, with the reason, if it does not come to its end."""
    journal.update(state="running", stopped_by=None, handoffs=None, started=time.time(), settings=to_json(settings))
    reached(Step.RUN_STORED)
    try:
        with explained():
            yield
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | Halted):
            reason = "It was interrupted."
        else:
            reason = error.message if isinstance(error, StepstoneError) else f"It met a bug: {error!r}."
        # On a full disk this fails too. The run then counts as killed, which resumes the same way.
        with contextlib.suppress(Exception):
            journal.update(state="stopped", stopped_by=printable(reason), **reporter.seconds())
        raise


def _announce(reporter: Reporter, run: Run, base: Snapshot, plan: Plan, *, resumed: bool, why_new: str) -> None:
    verb = "Resuming" if resumed else "Starting"
    reporter.emit("start", f"{verb} run {run.id} of {run.base[:7]}" + (f": {why_new}" if why_new else ""))
    _warn_if_dirty(base.repository, reporter)
    for what, choice in plan.chosen.items():
        reporter.say(f"{what[:1].upper()}{what[1:]}: {choice}")
    for finding in plan.blocked:
        reporter.say(f"Blocked {finding}")
    for note in plan.notes:
        reporter.note(note)
    if any(entry.mode == SUBMODULE for entry in base.entries.values()):
        reporter.note("Submodules are empty in workspaces, so tests that need one fail before and after.")
    if cache_of(base.repository).is_relative_to(base.repository.root):
        reporter.note("Workspaces inside the repository can resolve its dependencies: set STEPSTONE_CACHE elsewhere.")


def _warn_if_dirty(repository: Repository, reporter: Reporter) -> None:
    if repository.is_dirty():
        reporter.note(
            "The working tree had uncommitted changes. They are left out: only what is committed is migrated."
        )
