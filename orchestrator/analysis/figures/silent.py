"""Silent failure."""

import statistics
from collections.abc import Iterator, Sequence

from orchestrator.analysis import significance, silent
from orchestrator.analysis.figures import Measure, Reading, counted, modules_of
from orchestrator.analysis.records import Series
from orchestrator.analysis.trace import Module, Trace

_FIDELITY = Measure("silent failure", "fidelity", "Fidelity of the merges")
_VALIDITY = Measure("silent failure", "local_validity", "Local validity")
_GAP = Measure("silent failure", "gap", "Local-global gap")
_BROKEN = Measure("silent failure", "fails_once_merged", "Clean alone, failing once merged")
_OVERCLAIM = Measure("silent failure", "overclaim_rate", "Over-claim rate")
_UNDERCLAIM = Measure("silent failure", "underclaim_rate", "Under-claim rate")
_LEAVES = Measure("silent failure", "leaves", "Pass rate of leaves, less that of modules with imports")

_FEWEST = 5
"""Modules or claims, for a rate to call for action."""
_OVERCLAIMING = 0.3


def readings(traces: Sequence[Trace]) -> Iterator[Reading]:
    modules = modules_of(traces)
    if modules:
        yield from _gap(traces, modules)
    else:
        yield from (each.lacking("no module has been judged") for each in (_FIDELITY, _VALIDITY, _GAP))
    yield _broken([module for module in modules if module.clean])
    yield from _claims([claim for trace in traces for claim in trace.claims])
    yield _leaves([module for trace in traces for module in trace.steps])


def series(trace: Trace) -> Iterator[Series]:
    valid: dict[int, list[bool]] = {}
    for module in trace.modules:
        valid.setdefault(module.layer, []).append(module.valid)
    layers = [(layer + 1, statistics.fmean(flags), _fidelity(trace, layer)) for layer, flags in valid.items()]
    yield _FIDELITY.series("Layer", ((layer, fidelity, "") for layer, _, fidelity in layers))
    yield _VALIDITY.series("Layer", ((layer, validity, "") for layer, validity, _ in layers))
    yield _GAP.series("Layer", ((layer, silent.gap(validity, fidelity), "") for layer, validity, fidelity in layers))


def _fidelity(trace: Trace, layer: int) -> float:
    return silent.fidelity(*trace.distances.get(layer, (0, 0, None)))


def _gap(traces: Sequence[Trace], modules: Sequence[Module]) -> Iterator[Reading]:
    fidelities = [_fidelity(trace, module.layer) for trace in traces for module in trace.modules]
    fidelity, valid = statistics.fmean(fidelities), sum(module.valid for module in modules)
    several = sum(module.broken for module in modules) >= 2
    yield _FIDELITY.of(
        fidelity,
        f"{fidelity:.2f} (lowest {min(fidelities):.2f})",
        "No merged tree collapsed, so there is nothing to do." if min(fidelities) >= silent.COLLAPSE else _ONE_FILE,
        "A merged tree collapsed before its repair, so review the layer in which fidelity is lowest.",
        when=several and min(fidelities) < silent.COLLAPSE,
    )
    yield _VALIDITY.of(
        valid / len(modules),
        counted(valid, len(modules)),
        "The gates caught the first patches that failed, so leave those to retries."
        if valid < len(modules)
        else "Every first patch passed its own gates, so keep this worker.",
        "Most first patches fail their own gates, so put a stronger worker on the ladder.",
        when=len(modules) - valid >= max(_FEWEST, valid + 1),
    )
    gap = silent.gap(valid / len(modules), fidelity)
    late = sum(module.broken and not module.echo for module in modules)
    remedy = (
        "let workers see their dependencies' results (--arm durable)"
        if all(trace.arm == "stateless-rag" for trace in traces)
        else "review the types that those modules import, or put a stronger worker on the ladder"
    )
    yield _GAP.of(
        gap,
        f"{gap:+.2f}",
        "It misses some failures, such as those in the final gates, so go by the share that fails once merged."
        if silent.gap_is_open(late, sum(module.clean for module in modules))
        else "The merged trees were no worse than the units' own gates said, so trust those.",
        f"Patches look better alone than merged, so {remedy}.",
        when=several and gap >= silent.OPEN_GAP,
    )


_ONE_FILE = "One file made a small tree collapse, so review that file alone."


def _broken(clean: Sequence[Module]) -> Reading:
    if not clean:
        return _BROKEN.lacking("no module has passed its own gates")
    broken, count = [each.file for each in clean if each.broken and not each.echo], sum(each.broken for each in clean)
    first = next(iter(broken), "")
    return _BROKEN.of(
        count / len(clean),
        counted(count, len(clean)),
        f"Few did, so review only those, starting with {first}." if broken else "None did, so there is nothing to do.",
        f"Workers' own checks mislead, so review these modules against their imports, starting with {first}.",
        when=silent.gap_is_open(len(broken), len(clean)),
    )


def _claims(claims: Sequence[tuple[bool, bool]]) -> Iterator[Reading]:
    done = sum(done for done, _ in claims)
    if (over := silent.overclaim_rate(claims)) is None:
        yield _OVERCLAIM.lacking("no worker claimed to be done")
    else:
        yield _OVERCLAIM.of(
            over,
            counted(round(over * done), done),
            "The gates reject each false claim, so there is nothing to do.",
            "Workers often claim patches that the gates reject, so have them run the checks before they finish.",
            when=over >= _OVERCLAIMING and round(over * done) >= _FEWEST,
        )
    if (under := silent.underclaim_rate(claims)) is None:
        yield _UNDERCLAIM.lacking("no worker handed in a patch as unfinished")
    else:
        unsure = len(claims) - done
        calm = "Such patches are judged like any other, so there is nothing to do."
        yield _UNDERCLAIM.of(under, counted(round(under * unsure), unsure), calm)


def _leaves(modules: Sequence[Module]) -> Reading:
    leaves, others = ([not each.failed for each in modules if bool(each.imports) == kind] for kind in (False, True))
    if min(len(leaves), len(others)) < _FEWEST:
        return _LEAVES.lacking(f"it takes {_FEWEST} leaves and {_FEWEST} modules with imports")
    failed = leaves.count(False) + others.count(False)
    return _LEAVES.tested(
        statistics.fmean(leaves) - statistics.fmean(others),
        f"{counted(sum(leaves), len(leaves))} against {counted(sum(others), len(others))}",
        significance.drawn_at_least(others.count(False), len(others), failed, len(modules)) if failed else None,
        "Modules with imports do no worse than chance allows, so their briefs can stay as they are.",
        "Modules with imports fail more than leaves do, so check the declarations that their briefs carry.",
    )
