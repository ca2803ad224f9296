"""Cascades."""

import statistics
from collections.abc import Iterator, Sequence
from functools import cached_property

from orchestrator.analysis import cascades, roots
from orchestrator.analysis.figures import Measure, Reading
from orchestrator.analysis.records import Cluster, Figure
from orchestrator.analysis.trace import Trace

_CROSS_TERM = Measure("cascades", "cross_term", "Failure cross-term, over its shuffled null")
SUSCEPTIBILITY = Measure("cascades", "susceptibility", "Cluster susceptibility")
_ROOT = Measure("cascades", "root", "Failing dependants of the likeliest root")

_FEWEST_RUNS = 5


class Spread:
    """How the failures of one run lie on its imports."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._clues = {module.file: module.clues for module in trace.steps if module.failed}
        self.hubs = roots.hubs(trace.graph, trace.failed, self._clues)
        self.susceptibility = cascades.susceptibility(trace.graph, trace.failed)

    def cross_term(self, *, by_depth: bool) -> cascades.CrossTerm | None:
        steps, graph = self.trace.steps, self.trace.graph
        index = {module.file: number for number, module in enumerate(steps)}
        edges = [(index[each], index[file]) for file, imports in graph.items() for each in imports]
        layers = [module.depth for module in steps] if by_depth else None
        return cascades.cross_term([module.failed for module in steps], edges, layers=layers, seed=self.trace.run)

    @cached_property
    def suspects(self) -> set[str]:
        return {hub.module for hub in roots.suspects(self.hubs)}

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        # Two or three dependants are too few for the test. Then it is enough that most of all point at it.
        counts = {hub.module: hub.dependants for hub in self.hubs}
        pointed = roots.pointed_at(self.hubs, self._clues).items()
        blamed = self.suspects | {hub for hub, files in pointed if 2 * len(files) > counts[hub]}
        return roots.clusters(self.trace.graph, self.trace.failed, self._clues, blamed)

    def root_of(self, module: str) -> str:
        return next((group[0] for group in self.groups if module in group), module)


def readings(spreads: Sequence[Spread]) -> Iterator[Reading]:
    yield _cross_term(spreads)
    if failing := [spread.susceptibility for spread in spreads if spread.trace.failed]:
        mean = statistics.fmean(failing)
        calm = "A failing module is in a cluster of this mean size, so expect a repair to touch about that many."
        yield SUSCEPTIBILITY.of(mean, f"{mean:.2f}", calm)
    elif any(spread.trace.modules for spread in spreads):
        yield SUSCEPTIBILITY.of(0, "0", "No module failed, so there is nothing to do.")
    else:
        yield SUSCEPTIBILITY.lacking("no module has been judged")
    yield _root(spreads)


def clusters(spreads: Sequence[Spread], figures: Sequence[Figure]) -> list[Cluster]:
    """As far as the figures call for action, a suspect's cluster is a cascade, and so is each run's largest."""
    alarms = {figure.name for figure in figures if figure.needs_action}
    found = [
        Cluster(
            run=spread.trace.run,
            root=group[0],
            root_failed=group[0] in spread.trace.failed,
            dependants=group[1:],
            cascade=(_ROOT.name in alarms and not spread.suspects.isdisjoint(group))
            or (_CROSS_TERM.name in alarms and group == spread.groups[0]),
        )
        for spread in spreads
        for group in spread.groups
    ]
    return sorted(found, key=lambda cluster: (not cluster.cascade, -len(cluster.dependants)))


def _cross_term(spreads: Sequence[Spread]) -> Reading:
    terms = [term for spread in spreads if (term := spread.cross_term(by_depth=False))]
    if not terms:
        return _CROSS_TERM.lacking("it takes modules that fail and modules that pass, at both ends of the imports")
    term = cascades.pooled(terms)
    # Deep modules may simply be harder. So the failures must also beat a shuffle within each layer of the plan.
    strict = cascades.pooled([each for spread in spreads if (each := spread.cross_term(by_depth=True))])
    text = f"{term.excess:+.2f}"
    if len(terms) >= _FEWEST_RUNS:
        low, high = cascades.bootstrap([each.excess for each in terms])
        text += f" (95% of resamples of {len(terms)} runs: {low:+.2f} to {high:+.2f})"
    largest = max((group for spread in spreads for group in spread.groups), key=len, default=("",))
    return _CROSS_TERM.tested(
        term.excess,
        text,
        max(term.p_value, strict.p_value),
        "A module's failure does not go with that of its dependants beyond chance.",
        f"Failures follow the imports, so start with {largest[0]}, the root of the largest cluster.",
    )


def _root(spreads: Sequence[Spread]) -> Reading:
    if not (found := [(spread.hubs[0], spread) for spread in spreads if spread.hubs]):
        if not any(imports for spread in spreads for imports in spread.trace.graph.values()):
            return _ROOT.lacking("no judged module imports another")
        return _ROOT.of(0, "none", "No module has two failing dependants, so there is no root to look for.")
    hub, spread = min(found, key=lambda each: each[0].p_value)
    root = spread.root_of(hub.module)
    blocked = any(module.blocked for module in spread.trace.modules if module.file in hub.failing)
    what = "correct its types before you retry them" if blocked else "review its types first"
    if root != hub.module:
        alarm = f"Dependants of {hub.module} failed beyond chance, and that goes back to {root}, so {what}."
    elif root in spread.trace.failed:
        alarm = f"{root} failed, and so did its dependants beyond chance, so {what}."
    else:
        alarm = f"{root} passed its own gates, but its dependants failed beyond chance, so {what}."
    return _ROOT.tested(
        len(hub.failing),
        f"{len(hub.failing)} of {hub.dependants} ({hub.module})",
        min(hub.p_value * len(spreads), 1),
        f"That many could be chance, but their findings point at {root}, so {what}."
        if root not in spread.trace.failed and any(group[0] == root for group in spread.groups)
        else "Chance explains that many, so take the failing files one by one.",
        alarm,
    )
