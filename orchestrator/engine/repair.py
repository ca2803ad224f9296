"""Makes a merged layer pass: by having workers repair it if they can, and else by blocking the units that break it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from arms import Files
from orchestrator.contracts import Verdict
from orchestrator.engine.recorded import Recorded
from orchestrator.engine.shared_dependency import SharedDependencies
from orchestrator.engine.source_lines import blocked_for
from orchestrator.engine.unit import Ladder
from orchestrator.runtime.events import Events
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.state import State
from orchestrator.runtime.threads import Threads
from orchestrator.store.journal import Journal

ROUNDS = 3


@dataclass(frozen=True)
class Repair:
    inputs: RunInputs
    ladder: Ladder
    recorded: Recorded
    shared_dependencies: SharedDependencies
    journal: Journal
    threads: Threads
    events: Events

    def settle(self, layer: int, checkpoint: State, merged: State) -> State:
        """A state that passes the layer's gates, as the checkpoint did. If `merged` passes, that is it."""
        judge, rounds = self.recorded.judge_layer, itertools.count()

        def record(state: State) -> None:
            self.record_merge(layer, next(rounds), checkpoint, state, judge(state))

        record(merged)
        # Where several units fail for one that they all import, that one goes first.
        state = self.shared_dependencies.repair(checkpoint, merged)
        if state is not merged:
            record(state)
        for repaired in self._rounds(state):
            record(state := repaired)
        if not judge(state).passed:
            state = self._block_what_breaks(checkpoint, merged, state)
            for file in sorted(state.blocked.keys() - merged.blocked.keys()):
                self.events.emit("repair", f"Blocked {file}, whose draft fails once merged")
        return state.with_facts(judge(state))

    def record_merge(self, layer: int, round: int, checkpoint: State, state: State, verdict: Verdict) -> None:
        new = {file: each.attempt for file, each in state.migrated.items() if checkpoint.migrated.get(file) != each}
        self.journal.merged(layer, round, new, {gate.name: gate.findings for gate in verdict.gates if gate.findings})

    def _rounds(self, state: State) -> Iterator[State]:
        """Reopen the units that the findings name, whichever layer they are from, and yield each state that is kept.

        A unit is held while one that it imports waits for its repair, since that may mend both.
        """
        targets, verdict, tried_patches = self.inputs.targets, self.recorded.judge_layer(state), set[str]()

        def reopen(state: State, files: Files) -> State:
            return self.ladder.reopen(files, state, targets.about(files, verdict.findings), tried_patches)

        def failing(among: Sequence[Files]) -> list[Files]:
            named = set(targets.named(list(state.migrated), verdict.findings))
            return [files for files in among if not named.isdisjoint(files)]

        for round_number in range(1, ROUNDS + 1):
            waiting, patched = [] if verdict.passed else state.units(), False
            while named := failing(waiting):
                first, waiting = self._roots_first(named)
                message = f"Repair round {round_number}: reopening {_names(first)}"
                self.events.emit("repair", message + f", and holding {_names(waiting)}" * bool(waiting))
                tried_patches.update(state.only(files).digest for files in first)
                patches = self.threads.all_of(partial(reopen, state), first)
                if not any(patch.migrated for patch in patches):
                    continue
                tried_patches.update(patch.digest for patch in patches)
                patched, repaired = True, state.merged(*patches)
                after = self.recorded.judge_layer(repaired)
                if len(after.findings) > len(verdict.findings):
                    worse = f"{len(after.findings)} findings, up from {len(verdict.findings)}"
                    self.events.emit("repair", f"Rejected repair round {round_number}: {worse}")
                else:
                    state, verdict = repaired, after
                    yield state
            if not patched:
                break

    def _roots_first(self, named: Sequence[Files]) -> tuple[list[Files], list[Files]]:
        """The units that import no other of these, and the rest."""
        from orchestrator.analysis import roots  # networkx is slow to import, and a healthy run needs none of this.

        imports, unit_of = self.inputs.plan.graph(), {file: files[0] for files in named for file in files}
        among = {files[0]: {unit_of[it] for file in files for it in imports[file] if it in unit_of} for files in named}
        first = set(roots.first_of(among))
        return [files for files in named if files[0] in first], [files for files in named if files[0] not in first]

    def _block_what_breaks(self, checkpoint: State, merged: State, repaired: State) -> State:
        """Start from a tree that passes, and add the layer's units for as long as it still does."""
        targets, judge = self.inputs.targets, self.recorded.judge_layer
        # Repairs to earlier layers stay only if they stand without this layer. The other repairs may rest on them.
        source = repaired if judge(repaired.only(checkpoint.migrated)).passed else merged
        state = source.only(checkpoint.migrated).merged(State(blocked=source.blocked))
        added = [files for files in source.units() if files[0] not in checkpoint.migrated]
        findings = judge(source).findings
        # The units that no finding names most likely pass together, which saves most of the search.
        for suspects in (False, True):
            group = [source.only(files) for files in added if bool(targets.named(files, findings)) == suspects]
            state = self._add_by_halves(state, group)
        return state

    def _add_by_halves(self, state: State, group: Sequence[State]) -> State:
        if not group:
            return state
        verdict = self.recorded.judge_layer(together := state.merged(*group))
        if verdict.passed:
            return together
        if half := len(group) // 2:
            return self._add_by_halves(self._add_by_halves(state, group[:half]), group[half:])
        unit, files = group[0], sorted(group[0].migrated)
        at_fault = self.inputs.targets.named(files, verdict.findings) or files
        rest = unit.only(file for file in files if file not in at_fault)
        state = state.merged(blocked_for(self.inputs, unit.only(at_fault), verdict.findings))
        return self._add_by_halves(state, [rest] if rest.migrated else [])


def _names(units: Sequence[Files]) -> str:
    return ", ".join(files[0] for files in units)
