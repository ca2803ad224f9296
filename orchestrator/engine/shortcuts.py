"""The loop as a run uses it: the plain one, with three ways to save work. The gates judge the result all the same.

Reuse puts an earlier run's result, an offer, in place of a worker's call. Where there are offers or drafts for most
units, all layers are put together first, and one verdict checks them. An early start calls workers before their layer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from arms import Files
from orchestrator.contracts import Keyed, Verdict
from orchestrator.engine import drafts
from orchestrator.engine.early_start import EarlyStart
from orchestrator.engine.loop import Loop
from orchestrator.engine.patch_check import as_state
from orchestrator.engine.recorded import Reply
from orchestrator.engine.reuse import Offer, Reuse
from orchestrator.runtime.state import State
from orchestrator.store.reuse import ResultCache

_MOST_REDONE = 0.25
"""Of the files. With more, a fault is likely enough to look for it layer by layer."""


@dataclass(frozen=True)
class ShortcutLoop(Loop):
    reuse: Reuse
    cache: ResultCache
    early_start: EarlyStart
    _offers: dict[Files, Offer | None] = field(default_factory=dict)
    """What stood in for each unit's latest first reply."""

    def run(self) -> tuple[State, Verdict]:
        with self.early_start.running():
            return super().run()

    def _remaining_layers(self, state: State) -> tuple[State, Verdict]:
        if result := self._from_offers(state):
            return result
        state = self._from_drafts(state)
        self.cache.seal(self.checkpoints.tip)
        return super()._remaining_layers(state)

    def _layer(self, number: int, checkpoint: State) -> State:
        state = super()._layer(number, checkpoint)
        self.cache.seal(self.checkpoints.tip)
        return state

    def _begin(self, number: int, checkpoint: State) -> dict[Files, State]:
        self.early_start.loop_is_at(number, checkpoint)
        return super()._begin(number, checkpoint)

    def _first_reply(self, files: Files, visible: State) -> Reply | None:
        offer = self._offers[files] = self.reuse.offer(files, visible)
        return offer.reply if offer else super()._first_reply(files, visible)

    def _migrate_alone(self, files: Files, visible: State) -> State:
        offer = self._offers[files]
        return (offer and self.reuse.take_up(files, offer, visible)) or super()._migrate_alone(files, visible)

    def _merge(self, number: int, checkpoint: State, results: Sequence[State]) -> State:
        """An offer that fails once merged is only dropped: no file is blocked before a worker has had it."""
        while True:
            state, merged = super()._merge(number, checkpoint, results), checkpoint.merged(*results)
            if not (offered := self.reuse.offered_among(merged, state)):
                return state
            self.reuse.withdraw(merged, offered)
            self.events.emit("repair", f"Dropped the earlier result of {', '.join(offered.blocked)}; a worker takes it")
            results = self._migrate(self.graph.units_to_do(number, checkpoint))

    def _commit(self, before: State, after: State) -> None:
        self._commit_under(self.recorded.judge_layer(after), before, after)

    def _commit_under(self, verdict: Verdict, before: State, after: State) -> None:
        self.reuse.keep_layer(len(self.checkpoints), before, after, verdict)
        super()._commit(before, after)
        self.reuse.drop_failed()

    def _rewind(self, state: State, at_fault: State, why: str) -> None:
        offered = self.reuse.offered_among(state, at_fault)
        self.checkpoints.rewind(offered or at_fault, block=not offered)
        self.reuse.withdraw(state, offered or at_fault)
        verb = "Dropped the earlier result of" if offered else "Blocked"
        self._announce_rewind(verb, offered or at_fault, why)

    def _announce_unit(self, result: State, verb: str = "Accepted") -> State:
        is_reused = any(self.cache.is_reused(each.attempt) for each in result.migrated.values())
        return super()._announce_unit(result, "Reused" if is_reused else verb)

    def _from_offers(self, checkpoint: State) -> tuple[State, Verdict] | None:
        """Put the remaining layers together from earlier results, and judge them once. None if that does not serve.

        A reused unit passed before with the same source and declarations, so its own checkpoint needs no verdict.
        """
        numbers = range(len(self.checkpoints), len(self.graph.layers))
        if not (isinstance(self.inputs.task, Keyed) and self.cache.others and numbers):
            return None
        states, allowed = [checkpoint], _MOST_REDONE * len(self.inputs.targets)
        for number in numbers:
            units = self._begin(number, states[-1])
            with self.cache.batch():
                offers = {files: self.reuse.offer(files, visible) for files, visible in units.items()}
            reused = {files: offer.unit for files, offer in offers.items() if offer and offer.unit}
            rest = {files: visible for files, visible in units.items() if files not in reused}
            if (allowed := allowed - sum(map(len, rest))) < 0:
                return None
            if count := sum(map(len, reused)):
                self.events.emit("unit", f"Took {count} file{'s' * (count != 1)} from earlier runs", advance=count)
            states.append(states[-1].merged(*reused.values(), *self._migrate(rest)))
            if states[-1].blocked != checkpoint.blocked:
                return None  # The fault may be in a reused dependency, and only a merge reopens one.
        final = self._final_verdict(states[-1])
        passing = final if final.passed else self.recorded.judge_layer(states[-1])
        if not passing.passed:
            self.events.emit("repair", "The earlier results do not pass together: going layer by layer")
            return None
        self._commit_all(passing, states)
        return states[-1], final

    def _from_drafts(self, checkpoint: State) -> State:
        """Commit the remaining layers under one verdict on all drafts. If that does not serve, this commits nothing.

        It starts from the first layer each time, so that a resume comes to the same decision.
        """
        done, layers = len(self.checkpoints), len(self.graph.layers)
        if self.cache.others or done >= layers:  # Polish adds checkpoints after the layers.
            return checkpoint
        states = [self.checkpoints.state(self.inputs.targets, 0)]
        if not (found := drafts.passing(self.ladder, self.graph, self.events, states[0].blocked)):
            return checkpoint
        for number in range(layers):
            units = self._begin(number, states[-1])
            accepted = self._handed_in(units, found)
            rest = {files: visible for files, visible in units.items() if files not in accepted}
            states.append(states[-1].merged(*accepted.values(), *self._migrate(rest)))
        verdict = found.verdict if states[-1].digest == found.state.digest else self.recorded.judge_layer(states[-1])
        if not verdict.passed or states[done].digest != checkpoint.digest:
            self.events.emit("repair", "The drafts do not pass together: going layer by layer")
            return checkpoint
        for number in range(done, layers):
            self.repair.record_merge(number, 0, states[number], states[number + 1], verdict)
        self._commit_all(verdict, [checkpoint, *states[done + 1 :]])
        return states[-1]

    def _handed_in(self, units: Mapping[Files, State], found: drafts.Passing) -> dict[Files, State]:
        """The units whose first reply is the draft that has passed."""
        accepted, replies = {}, []
        for files, visible in units.items():
            draft = found.state.only(files)
            reply = self.ladder.first_reply(files, visible) if draft.migrated else None
            if reply and reply.patch and reply.patch.files == self.inputs.targets.texts(draft):
                unit = as_state(self.inputs.targets, files, reply.patch.files, reply.attempt)
                accepted[files] = unit.with_facts(found.verdict)
                replies.append(reply)
        with self.cache.batch():
            self.recorded.claim(replies)
            for unit in accepted.values():
                self._announce_unit(unit)
        return accepted

    def _commit_all(self, verdict: Verdict, states: Sequence[State]) -> None:
        """`states` has the last checkpoint and those of all remaining layers. The verdict is on the last of them."""
        for number, (before, after) in enumerate(pairwise(states), len(self.checkpoints)):
            self._commit_under(verdict, before, after)
            if after is states[-1]:
                self.checkpoints.publish_progress()
            self._announce_checkpoint(number, after)
        self.cache.seal(self.checkpoints.tip)
