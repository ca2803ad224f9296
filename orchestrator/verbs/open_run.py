"""A run while it is open: its task is prepared, it goes through the loop, and its result is stored."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

from arms.durable import Durable
from oracles.errors import StepstoneError
from oracles.masking import masked
from orchestrator.agents import Paused
from orchestrator.common.failures import explained
from orchestrator.contracts import Growing, Plan, Settings, Task, Verdict
from orchestrator.engine.arm_layers import regrouped
from orchestrator.engine.blame import failed_gate
from orchestrator.engine.checkpoints import Checkpoints
from orchestrator.engine.graph import Graph
from orchestrator.engine.recorded import Recorded
from orchestrator.git.history import History
from orchestrator.git.repository import Author, Repository
from orchestrator.git.trees import SUBMODULE, EditedTree, Snapshot
from orchestrator.modern.commits import rewrite
from orchestrator.modern.scope import following, with_tests
from orchestrator.plugins import registry
from orchestrator.rules.learning import learn
from orchestrator.runtime.cancellation import Cancelled
from orchestrator.runtime.context import RunContext
from orchestrator.runtime.crash_points import CrashPoint, reached
from orchestrator.runtime.earlier import followed_by
from orchestrator.runtime.events import Events, printable
from orchestrator.runtime.executor import Local
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.lock import LockedRepository
from orchestrator.runtime.state import State
from orchestrator.runtime.targets import Targets
from orchestrator.runtime.workspace import Workspaces, cache_of
from orchestrator.runtime.workspace_watch import watching
from orchestrator.runtime.world import World
from orchestrator.stack.branches import Stack
from orchestrator.store import finished_run, runs
from orchestrator.store.database import Database
from orchestrator.store.journal import Journal
from orchestrator.store.reuse import ResultCache
from orchestrator.store.schema import NO_BRANCH, Run, to_json
from orchestrator.tracing import telemetry
from orchestrator.verbs import executors, select_run
from orchestrator.verbs.wiring import Engine, Prepared, wire
from orchestrator.workers.handoff import Attendant, HandoffWorker


class Experiment(Protocol):
    """What a comparison adds to a run. Such a run has no branch, and its time is that of the loop alone."""

    @property
    def adapts(self) -> bool:
        """Whether admission control may lower the number of calls at once."""

    @property
    def grows(self) -> bool:
        """Whether the run goes on after an outline."""

    def enrol(self, database: Database, run: Run, plan: Plan) -> Run:
        """Store a new run. It has no pool, so it shares no result, unless this gives it one."""

    def isolate(self, inputs: RunInputs) -> None:
        """Called before the task is prepared, so that each worker can be kept to what its arm shows."""

    def measure(
        self, run: int, inputs: RunInputs, graph: Graph, recorded: Recorded, state: State, verdict: Verdict | None
    ) -> None:
        """Called at the end, and with no verdict when the run must wait."""


@dataclass(frozen=True)
class Selection:
    """The run to resume, or how a new one begins."""

    run: Run | None
    why_new: str = ""
    earlier: Run | None = None
    """The run that a new one follows."""
    fresh: bool = False
    """A new one reuses nothing."""


class OpenRun:
    def __init__(
        self,
        resources: ExitStack,
        locked: LockedRepository,
        base: Snapshot,
        settings: Settings,
        selection: Selection,
        trial: Experiment | None,
    ) -> None:
        """Build what the settings name, plan, and only then store a new run: a faulty setting leaves none behind."""
        self._resources, self._locked, self._base, self._settings = resources, locked, base, settings
        self._trial, self._cancellation, database = trial, locked.cancellation, locked.database
        self._arm = registry.arm(settings.arm)
        self._workers = {name: resources.enter_context(closing(each)) for name, each in registry.ladder(settings)}
        self._open(base)
        executors.require_usable(settings)
        self._world = World(base, settings.lend)

        # The plan of a modern run is known only after its rewrites.
        if selection.run and not settings.modern and not select_run.has_plan(selection.run, self._plan):
            selection = replace(selection, run=None, why_new=f"the plan differs from that of run {selection.run.id}")
        self._selection = selection
        run = selection.run or _new_run(database, base, settings, self._plan, selection, trial)
        self._journal, self.number = Journal(database, run), run.id
        self._events = Events(self._cancellation, locked.listener, self._journal, locked.began)
        self._events.count_time(not trial)
        self._export_spans = resources.enter_context(telemetry.exporting(database.store, self.number))

    def _open(self, base: Snapshot) -> None:
        settings, self._base = self._settings, base
        self._task = self._resources.enter_context(closing(registry.task(settings.task, EditedTree(base), settings)))
        self._plan = self._task.plan()
        regrouped(self._arm, self._plan, settings)

    def hand_to(self, attendant: Attendant) -> None:
        for worker in self._workers.values():
            if isinstance(worker, HandoffWorker):
                worker.attendant = attendant

    @contextmanager
    def under_way(self) -> Iterator[None]:
        with _running(self._journal, self._events, self._settings):
            _announce(self._events, self._journal.run, self._base, self._selection)
            if self._settings.modern and not self._trial:
                self._rewrite()
            base, database = self._base, self._locked.database
            self._earlier = self._resources.enter_context(followed_by(self._journal.run, database, base))
            self._workspaces = Workspaces(base.repository, "run", Targets(self._plan.targets).sources)
            with watching(self._workspaces, self._cancellation):
                yield

    def _rewrite(self) -> None:
        """Commit the rewrites of `--modern`. The rest of the run takes the last of them for its base."""
        locked, base, journal = self._locked, self._base, self._journal
        origins = {path.removesuffix("js") + "cjs": path for path in base.files if path.endswith(".js")}
        workspaces = Workspaces(base.repository, "run", origins)
        context = RunContext(
            base, workspaces, journal, self._events, self._cancellation, locked.signals, None, self._world, "modern: "
        )
        with watching(workspaces, self._cancellation):
            tip = rewrite(base, self._settings, context, _history(locked, base, journal.run), journal)
        rewritten = self._resources.enter_context(Snapshot(base.repository, tip))
        self._settings = following(self._settings, base.files, rewritten.files)
        if self._settings.type_tests:
            self._settings = with_tests(self._settings, EditedTree(rewritten), self._events.note)
        self._open(rewritten)
        if journal.checkpoints() and not select_run.has_plan(journal.run, self._plan):
            raise _other_plan(f"The rewritten code of run {self.number}")
        journal.update(plan=to_json(self._plan))

    def prepare(self) -> Prepared:
        """Restore the commits, and let the task install, record its baseline and work out the types."""
        locked, base, journal, events = self._locked, self._base, self._journal, self._events
        _announce_plan(events, base, self._plan)
        checkpoints = restored_checkpoints(locked, base, journal)
        for note in registry.remarks(self._settings):
            events.note(note)
        cache = ResultCache(locked.database, journal.run)
        local = Local(self._task, self._workers, base, self._workspaces, self._cancellation)
        executor = self._resources.enter_context(executors.chosen(self._settings, local, journal, events))
        context = RunContext(
            base, self._workspaces, journal, events, self._cancellation, locked.signals, self._earlier, self._world
        )
        if self._trial:
            self._trial.isolate(self._inputs(self._plan))
        self._task.prepare(context)
        events.count_time(True)
        return Prepared(
            database=locked.database,
            journal=journal,
            events=events,
            cancellation=self._cancellation,
            workers=self._workers,
            checkpoints=checkpoints,
            cache=cache,
            executor=executor,
            earlier=self._earlier,
            on_checkpoint=self._export_spans,
            adapts=not self._trial or self._trial.adapts,
        )

    def loop(self, prepared: Prepared) -> tuple[Engine, State, Verdict]:
        """The outline if the plan has one, then the layers. Polish is last, so that it spends only what is left."""
        plan = self._plan
        engine = wire(prepared, Durable() if plan.outline else self._arm, self._inputs(plan))
        try:
            if plan.outline and (not self._trial or self._trial.grows) and (outline := engine.loop.outline()).migrated:
                texts = engine.inputs.targets.texts(outline)
                plan = _grown(self._task, plan, texts, self._journal, self._events)
                prepared.executor.grow(texts)
                engine = wire(prepared, self._arm, self._inputs(plan, plan.outline))
            state, verdict = engine.loop.run()
            if self._settings.polish and state.migrated and not failed_gate(verdict):
                state, verdict = engine.polish.run()
            if self._settings.learn_rules:
                learn(engine.recorded, self._locked.database, engine.loop.threads, self._events, state)
        except Paused as pause:
            self._journal.update(handoffs=to_json([each.model_dump(mode="json") for each in pause.handoffs]))
            self._measure(engine, prepared.checkpoints.state(engine.inputs.targets), None)
            raise pause.error from None
        return engine, state, verdict

    def finish(self, prepared: Prepared, engine: Engine, state: State, verdict: Verdict) -> None:
        """Publish the branch and any stack, and store the result."""
        journal, events, checkpoints = self._journal, self._events, prepared.checkpoints
        engine.agent_workspaces.finish()
        checkpoints.publish()
        if self._settings.stack and not self._trial:
            database = self._locked.database
            stack = Stack(engine.inputs, engine.recorded, checkpoints, events, database, journal.run, (state, verdict))
            journal.update(stack=to_json([branch.model_dump(mode="json") for branch in stack.write()]))
        self._measure(engine, state, verdict)
        passed = verdict.passed and not state.blocked and not engine.inputs.plan.blocked
        journal.update(state="passed" if passed else "failed", verdict=to_json(verdict), **events.seconds())

    def _inputs(self, plan: Plan, fixed: Sequence[str] = ()) -> RunInputs:
        return RunInputs(self._settings, self._task, plan, self._base, Targets(plan.targets, fixed=fixed))

    def _measure(self, engine: Engine, state: State, verdict: Verdict | None) -> None:
        if self._trial:
            self._events.count_time(False)
            self._trial.measure(self.number, engine.inputs, engine.graph, engine.recorded, state, verdict)


def _new_run(
    database: Database, base: Snapshot, settings: Settings, plan: Plan, selection: Selection, trial: Experiment | None
) -> Run:
    branch = NO_BRANCH if trial else select_run.choose_branch(database, base.repository, settings)
    run = select_run.new_run(base.repository, base.commit, settings, plan, branch)
    run.earlier = selection.earlier.id if selection.earlier else None
    if trial:
        return trial.enrol(database, run, plan)
    run.pool, run.reuses = f"project /{run.project}", not selection.fresh
    return runs.add(database, run)


def _history(locked: LockedRepository, base: Snapshot, run: Run) -> History:
    author = Author(run.author, run.email)
    return History(base.repository, locked.database.store.history, author, run.date, locked.holds)


def _other_plan(what: str) -> StepstoneError:
    return StepstoneError(
        f"{what} now gives another plan, which its checkpoints do not fit.",
        "Start again with --fresh, or go back to the version of stepstone that began it.",
    )


def restored_checkpoints(locked: LockedRepository, base: Snapshot, journal: Journal) -> Checkpoints:
    checkpoints = Checkpoints(base, _history(locked, base, journal.run), journal)
    checkpoints.restore()
    return checkpoints


def _grown(task: Task, first: Plan, outline: Mapping[str, str], journal: Journal, events: Events) -> Plan:
    assert isinstance(task, Growing), "a task whose plan has an outline needs `grow`"
    plan = task.grow(outline)
    if not select_run.has_plan(journal.run, plan):
        raise _other_plan(f"The outline of run {journal.run.id}")
    journal.update(plan=to_json(plan))
    added = len(plan.targets) - len(first.targets)
    events.say(f"The outline adds {added} file{'s' * (added != 1)} to the plan")
    for note in plan.notes:
        events.note(note)
    return plan


@contextmanager
def _running(journal: Journal, events: Events, settings: Settings) -> Iterator[None]:
    """The run is `running` inside, and `stopped`, with the reason, if it does not come to its end."""
    journal.update(state="running", stopped_by=None, handoffs=None, started=time.time(), settings=to_json(settings))
    reached(CrashPoint.RUN_STORED)
    try:
        with explained():
            yield
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | Cancelled):
            reason = "It was interrupted."
        else:
            reason = error.message if isinstance(error, StepstoneError) else f"It met a bug: {error!r}."
        # On a full disk this fails too. The run then counts as killed, which resumes the same way.
        with contextlib.suppress(Exception):
            journal.update(state="stopped", stopped_by=printable(masked(reason)), **events.seconds())
        raise


def _announce(events: Events, run: Run, base: Snapshot, selection: Selection) -> None:
    verb, why_new = "Resuming" if selection.run else "Starting", selection.why_new
    events.emit("start", f"{verb} run {run.id} of {run.base[:7]}" + (f": {why_new}" if why_new else ""))
    warn_if_dirty(base.repository, events)


def _announce_plan(events: Events, base: Snapshot, plan: Plan) -> None:
    for what, choice in plan.chosen.items():
        events.say(f"{what[:1].upper()}{what[1:]}: {choice}")
    for finding in plan.blocked:
        events.say(f"Blocked {finding}")
    for note in plan.notes:
        events.note(note)
    if any(entry.mode == SUBMODULE for entry in base.entries.values()):
        events.note("Submodules are empty in workspaces, so tests that need one fail before and after.")
    if cache_of(base.repository).is_relative_to(base.repository.root):
        events.note("Workspaces inside the repository can resolve its dependencies: set STEPSTONE_CACHE elsewhere.")


def warn_if_dirty(repository: Repository, events: Events) -> None:
    if repository.is_dirty():
        events.note(finished_run.DIRTY)
