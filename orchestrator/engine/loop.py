"""The run loop.

For each layer that has no checkpoint yet: migrate its units in parallel, merge them, make the merge pass, and commit.
Then run every gate on the whole. If a unit fails only now, block it, go back to its layer, and go on from there.
Polish comes last, so that it spends only what the migration has left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from arms import Arm, Files
from orchestrator.contracts import Verdict
from orchestrator.engine import examining, merging, partial, pausing, polishing, units
from orchestrator.engine.bench import Bench, Reply
from orchestrator.engine.bisecting import failed_tests, first_guilty
from orchestrator.engine.checkpoints import Checkpoints
from orchestrator.engine.reporter import Reporter
from orchestrator.engine.state import State
from orchestrator.results import Progress


@dataclass(frozen=True)
class Loop:
    arm: Arm
    layers: Sequence[Sequence[Files]]
    bench: Bench
    checkpoints: Checkpoints
    reporter: Reporter
    jobs: int
    on_checkpoint: Callable[[], None]

    def run(self) -> tuple[State, Verdict]:
        state, verdict = self._migrate()
        if self.bench.office.settings.polish and state.migrated and not failed_tests(verdict):
            return polishing.polish(self.bench, self.checkpoints, self.reporter, len(self.layers), self.jobs, verdict)
        return state, verdict

    def outline(self) -> State:
        """Take only the first layer to its checkpoint, since the rest of the plan follows from it."""
        if not len(self.checkpoints):
            self._layer(0, State())
        return self.checkpoints.state(self.bench.layout, 1)

    def _migrate(self) -> tuple[State, Verdict]:
        while True:
            state = self.checkpoints.state(self.bench.layout)
            for number in range(len(self.checkpoints), len(self.layers)):
                state = self._layer(number, state)

            verdict = self._final(state)
            if late := self._late_failures(state, verdict):
                self.checkpoints.rewind(late)
                self.reporter.emit("repair", f"Blocked {', '.join(late.blocked)}, by the final gates; going back")
                continue
            if not failed_tests(verdict):
                return state, verdict
            self.reporter.say("Tests fail: looking for the unit that breaks them")
            # By the plan's units, so that one fault costs every arm the same files.
            planned = [[unit.files for unit in layer] for layer in self.bench.office.plan.layers]
            guilty = first_guilty(self.bench, state, planned)
            if guilty is None:
                self.reporter.note("The tests fail even with no file migrated, so no file was blocked for them.")
                return state, verdict
            self.checkpoints.rewind(guilty)
            self.reporter.emit("repair", f"Blocked {', '.join(guilty.blocked)} for breaking the tests; going back")

    def _layer(self, number: int, checkpoint: State) -> State:
        todo = [tuple(file for file in files if file not in checkpoint.blocked) for files in self.layers[number]]
        todo = [files for files in todo if files]
        progress = Progress(
            layer=number + 1,
            layers=len(self.layers),
            done=len(checkpoint.migrated) + len(checkpoint.blocked),
            total=len(self.bench.layout.targets),
        )
        name = f"Layer {progress.layer} of {progress.layers}"
        self.reporter.emit("layer", f"{name}: {len(todo)} unit{'s' * (len(todo) != 1)}", progress=progress)

        merged = checkpoint.merged(*self._units(todo, checkpoint))
        state = merging.settle(self.bench, self.reporter, checkpoint, merged, self.jobs, number)
        proven = examining.proven_parts(self.bench, checkpoint, state)
        self.checkpoints.add(self.bench.layout, checkpoint, state, len(self.layers), proven)

        self.reporter.emit("checkpoint", f"{name}: checkpoint {self.checkpoints.tip[:7]}")
        self.on_checkpoint()
        return state

    def _units(self, todo: Sequence[Files], checkpoint: State) -> list[State]:
        """Each unit's result, in the plan's order."""
        bench, migrated = self.bench, frozenset(checkpoint.migrated)
        groups: dict[frozenset[str], list[Files]] = {}
        for files in todo:
            groups.setdefault(self.arm.sees(files, migrated) | bench.layout.fixed, []).append(files)
        seen: dict[Files, State] = {}
        for view, group in groups.items():
            seen.update(dict.fromkeys(group, checkpoint.only(view)))

        def first(files: Files) -> Reply | None:
            return units.first_reply(bench, files, seen[files])

        def alone(files: Files) -> State:
            return self._announced(units.migrate(bench, files, seen[files]))

        replies = dict(zip(todo, bench.halt.parallel(first, todo, self.jobs), strict=True))
        results: dict[Files, State] = {}
        for group in groups.values():
            for result in units.accept_together(bench, {files: replies[files] for files in group}, seen[group[0]]):
                results[tuple(result.migrated)] = self._announced(result)
        rest = [files for files in todo if files not in results]
        results.update(zip(rest, pausing.all_of(bench.halt, alone, rest, self.jobs), strict=True))
        return [results[files] for files in todo]

    def _announced(self, result: State) -> State:
        for file, findings in result.blocked.items():
            self.reporter.emit("unit", f"Blocked {file}: {findings[0].reason}", advance=1)
        if result.migrated:
            names = (file + " (partial)" * (partial.FACT in each.facts) for file, each in result.migrated.items())
            self.reporter.emit("unit", f"Accepted {', '.join(names)}", advance=len(result.migrated))
        return result

    def _late_failures(self, state: State, verdict: Verdict) -> State | None:
        """The migrated files that fail one of the layers' gates only in the final verdict, as blocked files.

        A task may check less at a merge, so that this is the first sight of the fault.
        """
        if verdict.passed:
            return None
        names = {gate.name for gate in self.bench.judge_layer(state).gates}
        findings = [finding for gate in verdict.gates if gate.name in names for finding in gate.findings]
        findings = [finding for finding in findings if finding not in verdict.partial]
        files = self.bench.layout.named(sorted(state.migrated), findings)
        return self.bench.layout.block(files, findings) if files else None

    def _final(self, state: State) -> Verdict:
        if not state.migrated:
            return Verdict(gates=())
        self.reporter.say("Running every gate on the result")
        verdict = self.bench.judge_final(state)
        if failure := failed_tests(verdict):
            # A flaky test would send the search after an innocent unit.
            self.reporter.say("Tests fail: running them once more")
            verdict = self.bench.judge_final(state, trial=2)
            if not failed_tests(verdict):
                which = "; ".join(map(str, failure.findings[:3]))
                self.reporter.note(f"The tests failed once and then passed, so they may be flaky: {which}")
        return verdict
