"""The one place where each part of the engine is handed the others that it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from arms import Arm
from orchestrator.agent_calls.calls import Calls
from orchestrator.agent_calls.session import AgentServices
from orchestrator.agent_calls.workspaces import AgentWorkspaces
from orchestrator.agents import Agent
from orchestrator.contracts import Worker
from orchestrator.engine.checkpoints import Checkpoints
from orchestrator.engine.early_start import EarlyStart
from orchestrator.engine.graph import Graph
from orchestrator.engine.loop import Loop
from orchestrator.engine.recorded import Recorded
from orchestrator.engine.repair import Repair
from orchestrator.engine.reuse import Reuse
from orchestrator.engine.shared_dependency import SharedDependencies
from orchestrator.engine.shortcuts import ShortcutLoop
from orchestrator.engine.unit import Ladder
from orchestrator.polish.changes import Polish
from orchestrator.rules import stored
from orchestrator.runtime.cancellation import Cancellation
from orchestrator.runtime.earlier import EarlierRun
from orchestrator.runtime.events import Events
from orchestrator.runtime.executor import Executor
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.slots import Slots
from orchestrator.runtime.threads import Threads
from orchestrator.store.database import Database
from orchestrator.store.journal import Journal
from orchestrator.store.reuse import ResultCache


@dataclass(frozen=True)
class Prepared:
    """What a start has opened, and each of its plans shares."""

    database: Database
    journal: Journal
    events: Events
    cancellation: Cancellation
    workers: Mapping[str, Worker | Agent]
    checkpoints: Checkpoints
    cache: ResultCache
    executor: Executor
    earlier: EarlierRun | None
    on_checkpoint: Callable[[], None]
    adapts: bool
    """Whether admission control may lower the number of calls at once."""


@dataclass(frozen=True)
class Engine:
    """The parts that were wired up for one plan, as far as a run calls them or hands them on."""

    inputs: RunInputs
    graph: Graph
    agent_workspaces: AgentWorkspaces
    recorded: Recorded
    loop: Loop
    polish: Polish


def wire(prepared: Prepared, arm: Arm, inputs: RunInputs) -> Engine:
    settings, journal, events, cancellation = inputs.settings, prepared.journal, prepared.events, prepared.cancellation
    checkpoints, cache, executor, workers = prepared.checkpoints, prepared.cache, prepared.executor, prepared.workers
    threads, slots = Threads(settings.jobs, cancellation), Slots(settings.jobs, cancellation)
    calls = Calls(settings, journal, events, cancellation, adapts=prepared.adapts)
    agents = AgentServices(inputs, calls, executor, events, journal.run, retrieves=getattr(arm, "retrieves", False))
    agents = agents.with_rules(_given_rules(prepared))
    graph = Graph(arm, inputs)
    recorded = Recorded(inputs, workers, executor, agents, graph, slots, journal, cache, cancellation)
    ladder = Ladder(inputs, workers, recorded, agents)
    shared_dependencies = SharedDependencies(inputs, ladder, recorded, journal, threads, events)
    reuse = Reuse(inputs, graph, ladder, recorded, cache, journal.run, prepared.earlier)
    loop = ShortcutLoop(
        inputs=inputs,
        graph=graph,
        ladder=ladder,
        recorded=recorded,
        repair=Repair(inputs, ladder, recorded, shared_dependencies, journal, threads, events),
        checkpoints=checkpoints,
        threads=threads,
        events=events,
        on_checkpoint=prepared.on_checkpoint,
        reuse=reuse,
        cache=cache,
        early_start=EarlyStart(inputs, graph, ladder, reuse, slots, cancellation),
    )
    polish = Polish(inputs, ladder, recorded, checkpoints, reuse, journal, events, len(graph.layers))
    return Engine(inputs, graph, agents.workspaces, recorded, loop, polish)


def _given_rules(prepared: Prepared) -> tuple[str, ...]:
    if not any(isinstance(worker, Agent) for worker in prepared.workers.values()):
        return ()
    rules = stored.given(prepared.database, prepared.journal)
    for rule in rules:
        prepared.events.note(f"Briefs hold a rule that was learned from {rule.unit}, until --fresh: {rule.text}")
    return tuple(rule.text for rule in rules)
