"""Finds the unit whose migration breaks the project's tests."""

from collections.abc import Sequence

from arms import Files
from oracles.gate import Finding, GateResult
from orchestrator.contracts import Verdict
from orchestrator.engine.bench import Bench
from orchestrator.engine.state import State


def failed_tests(verdict: Verdict) -> GateResult | None:
    return next((gate for gate in verdict.gates if gate.name == "tests" and gate.result == "fail"), None)


def first_guilty(bench: Bench, state: State, layers: Sequence[Sequence[Files]]) -> State | None:
    """The first unit with which the tests fail, as blocked files. None if they fail with no unit migrated.

    Only leading runs of the plan's order are tried, so no unit is ever judged without its dependencies.
    """
    order = [state.only(files) for layer in layers for files in layer]
    order = [unit for unit in order if unit.migrated.keys() - bench.layout.fixed]
    if not order:
        return None

    def failure(count: int) -> GateResult | None:
        return failed_tests(bench.judge_final(state.only(bench.layout.fixed).merged(*order[:count])))

    good, bad = 0, len(order)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if failure(middle) else (middle, bad)
    gate = failure(bad)
    if gate is None or (good == 0 and failure(0)):
        return None
    reasons = [f"migrating it breaks a test: {finding}" for finding in gate.findings[:5]] or ["it breaks the tests"]
    files = order[bad - 1].migrated
    return State(blocked={file: tuple(Finding(file=file, line=1, reason=each) for each in reasons) for file in files})
