"""State."""

import statistics
from collections.abc import Iterator, Sequence

from orchestrator.analysis import feasibility
from orchestrator.analysis.figures import Measure, Reading
from orchestrator.analysis.figures.cascades import Spread
from orchestrator.analysis.records import Series
from orchestrator.analysis.trace import Load, Trace

_MARGIN = Measure("state", "feasibility_margin", "Feasibility margin")
_REUSE = Measure("state", "reuse_value", "Tokens gained by each use of another worker's declarations")


def readings(spreads: Sequence[Spread]) -> Iterator[Reading]:
    margins = [each for spread in spreads for each in _margins(spread.trace)]
    if not margins:
        yield from (measure.lacking("no worker was called") for measure in (_MARGIN, _REUSE))
        return
    least, load = min(margins, key=lambda each: each[0])
    over = sum(margin < 0 for margin, _ in margins)
    calm = f"No agent ran, but for one, give --brief-tokens {load.outside + load.own} or more, which {load.unit} takes."
    yield _MARGIN.of(
        least,
        f"{least:+.2f} at the least; {over} of {len(margins)} briefs over the limit",
        calm if over else "Every brief fits, so --brief-tokens can stay as it is.",
        f"Briefs had to shed parts, so raise --brief-tokens above {load.outside + load.own}, which {load.unit} takes.",
        when=load.agent and bool(over),
    )
    yield _reuse(spreads, least if load.agent else 0, agents=load.agent)


def series(trace: Trace) -> Iterator[Series]:
    yield _MARGIN.series("Brief", ((x, margin, load.unit) for x, (margin, load) in enumerate(_margins(trace), 1)))


def _margins(trace: Trace) -> list[tuple[float, Load]]:
    """Of the agents' briefs. If there is none, of what an agent would have got."""
    loads = [load for load in trace.loads if load.agent] or trace.loads
    return [(feasibility.margin(trace.capacity, load.outside, load.own), load) for load in loads]


def _reuse(spreads: Sequence[Spread], least_margin: float, *, agents: bool) -> Reading:
    uses: list[tuple[int, int, bool]] = []
    for spread in spreads:
        trace = spread.trace
        sizes = {file: size for load in trace.loads for file, size in load.sources.items()}
        faulty = spread.suspects | {module.file for module in trace.modules if module.broken}
        carried = [each for _, load in _margins(trace) for each in load.declarations.items()]
        # Without the declarations, a worker would read the dependency's source.
        uses += [(sizes[file], size, file in faulty) for file, size in carried if file in sizes]
    if not uses:
        return _REUSE.lacking("no brief carried the declarations of a module that this run wrote")
    saved, size, share = (statistics.fmean(column) for column in zip(*uses, strict=True))
    redo = statistics.fmean(load.outside + load.own for spread in spreads for _, load in _margins(spread.trace))
    cluster = max(statistics.fmean(spread.susceptibility for spread in spreads), 1)
    value = feasibility.reuse_value(saved, size, share, cluster, redo)
    advice = feasibility.advice(value, least_margin)
    if advice == "accumulate":
        sentence = "Accumulate: go on giving workers the declarations of their dependencies."
    elif value > 0:
        sentence = "Shed: briefs outgrow their limit, so keep to verified declarations, as a run does by itself."
    elif share:
        sentence = "Shed: faulty declarations cost more than sound ones save, so mend those before more rests on them."
    else:
        sentence = "Shed if tokens are short: the declarations are no shorter than the sources that they stand for."
    return _REUSE.of(value, f"{value:+.0f}: {advice}", sentence, sentence, when=agents and value <= 0 < share)
