"""Judges the first worker's drafts of all layers in one verdict. They were made together, and mostly pass so."""

from collections.abc import Collection
from dataclasses import dataclass

from arms.durable import Durable
from orchestrator.contracts import Drafter, Keyed, Tidying, Verdict
from orchestrator.engine.graph import Graph
from orchestrator.engine.patch_check import as_state, path_errors
from orchestrator.engine.unit import Ladder
from orchestrator.runtime.events import Events
from orchestrator.runtime.state import State

_TRIES = 2
"""Each checks nearly the whole project. The second is without the units that the first has named."""


@dataclass(frozen=True)
class Passing:
    state: State
    """With its facts. No attempt has handed these texts in yet."""
    verdict: Verdict


def passing(ladder: Ladder, graph: Graph, events: Events, blocked: Collection[str]) -> Passing | None:
    """The drafts that pass the unit's gates in one tree. None if the run is better off going layer by layer."""
    inputs, worker = ladder.inputs, next(iter(ladder.workers.values()))
    is_whole = isinstance(inputs.task, Keyed) and isinstance(graph.arm, Durable)
    if not (is_whole and isinstance(worker, Drafter) and graph.layers[1:]):
        return None
    wanted = [own for files in graph.layer_of if (own := tuple(file for file in files if file not in blocked))]
    units = []
    for files in wanted:
        patch = worker.draft(inputs.task.brief(files, {}, ()))
        if patch and not path_errors(inputs.targets, files, patch):
            patch = inputs.task.tidy(patch) if isinstance(inputs.task, Tidying) else patch
            units.append(as_state(inputs.targets, files, patch.files, 0))
    # An agent's patch changes what later units see, and should be committed as soon as it has been paid for.
    least = len(wanted) if any(map(ladder.is_agent, ladder.workers)) else len(wanted) / 2
    for _ in range(_TRIES):
        if not units or len(units) < least:
            break
        state = State().merged(*units)
        files = tuple(sorted(state.migrated))
        events.say(f"Checking the drafts of {len(files)} file{'s' * (len(files) != 1)} together")
        if (verdict := ladder.recorded.judge_units(state, files)).passed:
            return Passing(state.with_facts(verdict), verdict)
        named = set(inputs.targets.named(files, verdict.findings))
        units = [unit for unit in units if named and named.isdisjoint(unit.migrated)]
    return None
