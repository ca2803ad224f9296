"""One run of a comparison: it finds its place in the store, and takes itself as far as it can go."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from oracles.errors import StepstoneError, Stopped
from orchestrator.agents import BudgetReached
from orchestrator.common.results import Listener, RunResult
from orchestrator.comparison import sums
from orchestrator.comparison.measures import measure
from orchestrator.comparison.retrieved import Retrieved
from orchestrator.comparison.scopes import TrialScope
from orchestrator.contracts import Isolating, Plan, Settings, Verdict
from orchestrator.engine.graph import Graph
from orchestrator.engine.recorded import Recorded
from orchestrator.git.repository import Repository
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.lock import LockedRepository, lock_repository
from orchestrator.runtime.state import State
from orchestrator.store import comparisons, outlines, run_summary, timelines
from orchestrator.store.database import Database
from orchestrator.store.folder import StoreFolder
from orchestrator.store.schema import Run, TrialRow, digest, to_json
from orchestrator.verbs.open_run import Selection
from orchestrator.verbs.run import proceed

OUTLINE = "outline"
"""The experiment that writes an outline for all arms, and nothing else."""


class ReuseSource(BaseModel, frozen=True):
    """What an episode's run may draw on. By default, nothing."""

    pool: str | None = None
    earlier: int | None = None


class TrialSpec(BaseModel, frozen=True):
    """What a trial is to run. It can be sent to another process."""

    folder: Path
    base: str
    comparison: int
    scope: TrialScope
    settings: Settings
    """With the trial's arm and sources, and the whole comparison's budget."""
    shares: int
    """How many runs divide that budget."""
    command: str
    """What shows or resumes the comparison."""
    experiment: str = ""
    adapts: bool = True
    reuse_source: ReuseSource | None = None
    """Only an episode has it."""
    outline_run: int | None = None
    """The run whose outline it starts from."""

    @property
    def key(self) -> str:
        # Not the replicate's number, so that a scope is paid for once. Only repeats of the whole need it.
        repeat = self.scope.replicate if self.scope.size == "all" else None
        return digest(self.settings.arm, self.scope.files, repeat, self.experiment)

    @contextmanager
    def opened(self, listener: Listener | None = None) -> Iterator["OpenTrial"]:
        repository = Repository.find(self.folder)
        with lock_repository(repository, listener) as locked:
            yield OpenTrial(self, repository, locked)


@dataclass(frozen=True)
class OpenTrial:
    """A trial, while it holds the lock of the repository."""

    spec: TrialSpec
    repository: Repository
    locked: LockedRepository

    @property
    def adapts(self) -> bool:
        return self.spec.adapts

    @property
    def grows(self) -> bool:
        return self.spec.experiment != OUTLINE

    def find(self) -> tuple[TrialRow, Run] | None:
        return comparisons.find(self.locked.database, self.spec.comparison, self.spec.key)

    def finish(self) -> tuple[TrialRow, RunResult]:
        """A run that waits for money or for a person is returned as stopped, so that the others can go on."""
        found = self.find()
        if not found or found[1].state == "stopped":
            try:
                with Snapshot(self.repository, self.spec.base) as base:
                    selection = Selection(found[1] if found else None, earlier=self._earlier())
                    proceed(self.locked, base, self._settings(), selection, trial=self)
            except Stopped as stop:
                found = self.find()
                if not (found and (isinstance(stop, BudgetReached) or json.loads(found[1].handoffs or "[]"))):
                    raise
            found = self.find()
        assert found
        return found[0], self.read(found[1].id)

    def read(self, run: int) -> RunResult:
        return run_summary.read(StoreFolder(self.repository.common), self.repository.root, self.repository.prefix, run)

    def enrol(self, database: Database, run: Run, plan: Plan) -> Run:
        spec = self.spec
        if tuple(sorted(plan.targets)) != spec.scope.files:
            raise StepstoneError(
                f"The task `{spec.settings.task}` does not plan exactly the files that --source names.",
                "Drop --size, and compare the arms on the whole project.",
            )
        run.remedy = spec.command
        scope = digest(spec.scope.files)
        if reuse_source := spec.reuse_source:
            # Gathering evidence is part of what an episode costs, so it gets no other trial's.
            scope, run.pool, run.reuses = spec.key, reuse_source.pool, reuse_source.pool is not None
        with database.batch():
            run = comparisons.enrol(database, spec.comparison, spec.key, scope, run)
            if spec.outline_run:
                outlines.share(database, spec.outline_run, run.id)
        return run

    def isolate(self, inputs: RunInputs) -> None:
        # An episode stands for an ordinary run, which keeps the best evidence.
        if isinstance(inputs.task, Isolating) and not self.spec.reuse_source:
            inputs.task.isolate(Retrieved(inputs).lines)

    def measure(
        self, run: int, inputs: RunInputs, graph: Graph, recorded: Recorded, state: State, verdict: Verdict | None
    ) -> None:
        if self.spec.reuse_source:
            return  # Measuring takes a verdict, which would count in the episode's time.
        measures = measure(inputs, graph, recorded, timelines.read(self.locked.database, run), state, verdict)
        comparisons.record(self.locked.database, run, measures=to_json(measures))

    def _earlier(self) -> Run | None:
        reuse_source = self.spec.reuse_source
        return (
            comparisons.run_of(self.locked.database, reuse_source.earlier)
            if reuse_source and reuse_source.earlier
            else None
        )

    def _settings(self) -> Settings:
        spec = self.spec
        spent = comparisons.spent_by_others(self.locked.database, spec.comparison, spec.key)
        return sums.with_share(spec.settings, spec.shares, spent)
