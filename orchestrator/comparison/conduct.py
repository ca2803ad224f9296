"""Takes a comparison through its trials, one at a time so that their times compare, and then its experiments."""

import re
import shlex
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator import registry
from orchestrator.comparison import interrupting, intervals, scopes, sweeping, trees
from orchestrator.comparison.assignment import Assignment
from orchestrator.comparison.design import Design
from orchestrator.comparison.records import CompareResult, Concurrency, Interruption, Measures, Trial
from orchestrator.comparison.scopes import Scope
from orchestrator.contracts import Settings
from orchestrator.engine import choosing
from orchestrator.engine.site import held
from orchestrator.git.repository import Repository
from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.results import Event, Listener, RunResult
from orchestrator.store import comparisons, timelines
from orchestrator.store.reader import flags_of
from orchestrator.store.schema import digest, to_json

SWEPT_ARM = "durable"


def identity(settings: Settings) -> str:
    """A run can be polished later. A trial cannot, since it has been measured."""
    return digest(choosing.identity(settings), settings.polish)


def conduct(
    repository: Repository,
    settings: Settings,
    design: Design,
    *,
    fresh: bool,
    trees_folder: Path | None,
    listener: Listener | None,
) -> CompareResult:
    settings = settings.model_copy(update={"arm": Settings().arm})
    head = repository.head()
    with held(repository, listener, fresh=fresh) as site:
        base = choosing.choose_base(site.database, repository, head)
        with (
            Snapshot(repository, base) as snapshot,
            closing(registry.task(settings.task, EditedTree(snapshot), settings)) as task,
        ):
            chosen, notes = scopes.choose(task.plan(), design)
        if trees_folder:
            trees.claim(trees_folder)
        number = comparisons.choose(site.database, repository.prefix, base, identity(settings), fresh=fresh)

    series = _Series(repository, base, number, settings, design, chosen, listener)
    trials = [trial for scope in chosen for trial in series.trials(scope, trees_folder)]
    interruptions = tuple(each for trial in trials if trial.state != "stopped" for each in series.interruptions(trial))
    sweep = tuple(map(series.concurrency, design.sweep))

    runs = series.results
    if settings.budget is not None:
        notes.append(f"Each of {series.shares} trials has ${settings.budget / series.shares:.2f} of the budget.")
    if repository.is_dirty():
        notes.append("The working tree has uncommitted changes, which are left out.")
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    stopped = any(run.state == "stopped" for run in runs)
    result = CompareResult(
        comparison=number,
        state="stopped" if stopped else "passed" if all(trial.passed for trial in trials) else "failed",
        folder=repository.folder,
        base=base,
        trials=tuple(trials),
        summaries=tuple(intervals.summaries(trials)),
        differences=tuple(intervals.differences(trials)),
        interruptions=interruptions,
        sweep=sweep,
        model_calls=sum(run.model_calls for run in runs),
        cost_usd=round(sum(costs), 9) if len(costs) == len(runs) else None,
        handoffs=tuple(handoff for run in runs for handoff in run.handoffs),
        notes=(*notes, *registry.remarks(settings)),
    )
    with held(repository, listener) as site:
        comparisons.conclude(site.database, number, to_json(result.model_dump(mode="json")))
    return result


@dataclass(frozen=True)
class _Series:
    repository: Repository
    base: str
    number: int
    settings: Settings
    design: Design
    scopes: list[Scope]
    listener: Listener | None
    results: list[RunResult] = field(default_factory=list)

    @property
    def shares(self) -> int:
        design = self.design
        return len(self.scopes) * len(design.arms) * (1 + design.interrupt) + len(design.sweep) * design.replicates

    def trials(self, scope: Scope, trees_folder: Path | None) -> list[Trial]:
        arms, trials = self.design.arms, {}
        # The arm that goes first finds the workspaces cold, so that falls to each in turn.
        turn = self.scopes.index(scope) % len(arms)
        for arm in (*arms[turn:], *arms[:turn]):
            self._announce(f"{arm} on {_named(scope)}")
            with self._assignment(scope, arm).opened(self.listener) as sitting:
                enrolment, result = sitting.finish()
                if trees_folder and (found := sitting.find()):
                    name = re.sub(r"[^\w-]+", "-", f"{scope.size}-{scope.replicate}-{arm}")
                    trees.write(sitting.site.database, self.repository, found[1], trees_folder / name)
            self.results.append(result)
            trials[arm] = _trial(arm, scope, Measures.model_validate_json(enrolment.measures or ""), result)
        return [trials[arm] for arm in arms]

    def interruptions(self, trial: Trial) -> Iterator[Interruption]:
        scope = Scope(trial.size, trial.replicate, trial.scope)
        unbroken = self._assignment(scope, trial.arm)
        for number in range(self.design.interrupt):
            self._announce(f"{trial.arm} on {_named(scope)}, killed and resumed")
            interruption, result = interrupting.interrupt(trial, unbroken, number, self.listener)
            self.results.append(result)
            yield interruption

    def concurrency(self, jobs: int) -> Concurrency:
        """Its noise is the server's, so its replicates are repeats on one scope, the largest."""
        scope, runs = max(self.scopes, key=lambda scope: len(scope.files)), []
        for repeat in range(self.design.replicates):
            self._announce(f"{SWEPT_ARM} on {_named(scope)}, with {jobs} jobs")
            plain = self._assignment(scope, SWEPT_ARM)
            settings = plain.settings.model_copy(update={"jobs": jobs})
            changes = {"settings": settings, "experiment": f"sweep {jobs} {repeat}", "adapts": False}
            with plain.model_copy(update=changes).opened(self.listener) as sitting:
                self.results.append(result := sitting.finish()[1])
                runs.append(sweeping.counted(result.run, timelines.read(sitting.site.database, result.run)))
        return sweeping.concurrency(jobs, runs)

    def _assignment(self, scope: Scope, arm: str) -> Assignment:
        source = self.settings.source if scope.size == "all" else scope.files
        return Assignment(
            folder=self.repository.folder,
            base=self.base,
            comparison=self.number,
            scope=scope,
            settings=self.settings.model_copy(update={"arm": arm, "source": source}),
            shares=self.shares,
            command=shlex.join(["stepstone", "compare", *flags_of(self.settings), *self.design.flags]),
        )

    def _announce(self, what: str) -> None:
        if self.listener:
            message = f"Trial {len(self.results) + 1} of {self.shares}: {what}"
            self.listener(Event(kind="trial", message=message, time=time.time()))


def _named(scope: Scope) -> str:
    files = "all files" if scope.size == "all" else f"{scope.size} file{'s' * (scope.size != 1)}"
    return f"{files}, replicate {scope.replicate}"


def _trial(arm: str, scope: Scope, measures: Measures, result: RunResult) -> Trial:
    spend = result.spend
    return Trial(
        **dict(measures),
        arm=arm,
        size=scope.size,
        replicate=scope.replicate,
        scope=scope.files,
        run=result.run,
        state=result.state,
        passed=result.state == "passed",
        stopped_by=result.stopped_by,
        files=result.files,
        figures=result.figures,
        worker_calls=result.worker_calls,
        model_calls=result.model_calls,
        input_tokens=spend.input_tokens + spend.cache_write_tokens + spend.cache_read_tokens,
        output_tokens=spend.output_tokens,
        cost_usd=result.cost_usd,
        seconds=result.seconds,
    )
