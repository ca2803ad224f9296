"""Bursts."""

import math
import random
import statistics
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from orchestrator.analysis import boxes, bursts, scaling
from orchestrator.analysis.cascades import Floats, p_value
from orchestrator.analysis.figures import Measure, Reading, modules_of
from orchestrator.analysis.records import Series
from orchestrator.analysis.trace import Trace

_STRESS = Measure("bursts", "stress", "Stress")
_ERRORS = Measure("bursts", "errors", "Errors of each module")
AVALANCHES = Measure("bursts", "avalanches", "Failing modules")
FAILING_SHARE = Measure("bursts", "failing_share", "Share of modules that fail")
_BERNOULLI = Measure("bursts", "bernoulli", "Longest run of failures, against independent ones")
_MARKOV = Measure("bursts", "markov", "Longest run of failures, against one step of memory")
_SPECTRAL = Measure("bursts", "spectral_exponent", "Spectral exponent")
_DFA = Measure("bursts", "dfa_exponent", "DFA exponent")
_BOXES = Measure("bursts", "box_dimension", "Box-counting dimension of the failures")
_SCALING = Measure("bursts", "scaling", "Growth of failures with the scope")

_FEWEST_STEPS = 12
_FEWEST_FOR_EXPONENTS = 128
_FEWEST_FAILURES = 8
_RANDOM_SETS = 20
_MODULES_COVERED = 40_000
"""Over all random sets, so that a large graph gets fewer."""


def readings(traces: Sequence[Trace], *, compared: bool) -> Iterator[Reading]:
    """An order holds within one run only, so of several the largest is taken."""
    trace = max(traces, key=lambda each: len(each.modules))
    yield _stress(traces)
    yield from _avalanches(trace)
    yield _exponent(_SPECTRAL, bursts.spectral_exponent, trace)
    yield _exponent(_DFA, bursts.dfa_exponent, trace)
    yield _boxes(trace)
    yield _scaling(traces, compared=compared)


def series(trace: Trace) -> Iterator[Series]:
    steps = list(enumerate(trace.steps, 1))
    yield _ERRORS.series("Module, in merge order", ((step, each.errors, each.file) for step, each in steps))
    yield _STRESS.series("Module, in merge order", ((step, each.stress, each.file) for step, each in steps))


def _stress(traces: Sequence[Trace]) -> Reading:
    if not (modules := modules_of(traces)):
        return _STRESS.lacking("no module has been judged")
    mean, peak = statistics.fmean(each.stress for each in modules), max(modules, key=lambda each: each.stress)
    calm = f"{peak.file} was written with the most left unsettled, so give it a closer look."
    calm = calm if peak.stress else "No module was written with anything unsettled, so there is nothing to do."
    return _STRESS.of(mean, f"{mean:.2f} (highest {peak.stress:g})", calm)


def _avalanches(trace: Trace) -> Iterator[Reading]:
    bad = [module.failed for module in trace.steps]
    if not bad:
        yield AVALANCHES.lacking("no module has been judged")
    elif (found := bursts.avalanches(bad)).episodes:
        first, last = max(found.episodes, key=lambda episode: episode[1] - episode[0])
        text = f"{found.size} of {len(bad)}; episodes: {len(found.episodes)}; longest span: {last - first + 1}"
        yield AVALANCHES.of(found.size, text, f"Look first at {trace.steps[first].file}, where the longest one starts.")
    else:
        yield AVALANCHES.of(0, f"0 of {len(bad)}", "No module failed, so there is nothing to do.")

    if len(bad) < _FEWEST_STEPS or not 2 <= sum(bad) < len(bad):
        why = f"it takes {_FEWEST_STEPS} modules, of which two fail and one passes"
        yield from (measure.lacking(why) for measure in (_BERNOULLI, _MARKOV))
        return
    longest = bursts.longest_run(bad)
    start = trace.steps[bytes(bad).index(bytes([True] * longest))].file
    yield _BERNOULLI.tested(
        longest,
        str(longest),
        bursts.bernoulli_p(bad),
        "Independent failures give runs as long, so plain retries of each file will do.",
        f"Failures persist, so look for one cause in the {longest} modules from {start} on.",
    )
    yield _MARKOV.tested(
        longest,
        str(longest),
        bursts.markov_p(bad),
        "One step of memory explains it, so look for no deeper pattern.",
        f"One failure does not explain the next, so look for what the {longest} modules from {start} on share.",
    )


def _exponent(measure: Measure, exponent: Callable[[ArrayLike], Floats], trace: Trace) -> Reading:
    if len(trace.steps) < _FEWEST_FOR_EXPONENTS or len(trace.failed) < _FEWEST_FAILURES:
        return measure.lacking(f"it takes {_FEWEST_FOR_EXPONENTS} modules, of which {_FEWEST_FAILURES} fail")
    errors = [math.log1p(max(module.errors, module.failed)) for module in trace.steps]
    value, null = float(exponent(errors)[0]), bursts.shuffled(exponent, errors, seed=trace.run)
    if math.isnan(value) or not len(null := null[~np.isnan(null)]):
        return measure.lacking("the numbers of errors hardly vary")
    low, high = np.percentile(null, [2.5, 97.5])
    return measure.tested(
        value,
        f"{value:.2f} (shuffled: {low:.2f} to {high:.2f})",
        p_value(value, null),
        "The errors show no long memory, so there is nothing to do.",
        "Errors rise and fall over long stretches, so compare the layers and folders in which they are high.",
    )


def _boxes(trace: Trace) -> Reading:
    balls = boxes.Balls(trace.graph) if len(trace.failed) >= _FEWEST_FAILURES else None
    if not balls or (value := balls.dimension(trace.failed)) is None:
        return _BOXES.lacking(f"it takes {_FEWEST_FAILURES} failing modules, spread over three sizes of box")
    chance, files = random.Random(trace.run), sorted(trace.graph)
    sets = range(min(_RANDOM_SETS, max(_MODULES_COVERED // len(files), 2)))
    others = [balls.dimension(chance.sample(files, len(trace.failed))) for _ in sets]
    null = sorted(each for each in others if each is not None)
    text = f"{value:.2f}" + (f" (random sets: {null[0]:.2f} to {null[-1]:.2f})" if null else "")
    return _BOXES.of(value, text, "Hubs leave it few sizes of box, so go by the clusters where the two disagree.")


def _scaling(traces: Sequence[Trace], *, compared: bool) -> Reading:
    failures: dict[int, list[int]] = {}
    for trace in (trace for trace in traces if trace.modules):
        failures.setdefault(len(trace.modules), []).append(len(trace.failed))
    if (exponent := scaling.exponent(failures)) is None:
        how = "" if compared else ", which `stepstone compare --size` runs"
        return _SCALING.lacking(f"it takes failures at two sizes of scope{how}")
    p = scaling.growth_p(failures)
    calm = "The failing share does not grow with the scope beyond chance, so there is no need to split it."
    return _SCALING.tested(
        exponent,
        f"size to the power of {exponent:.2f}",
        p,
        "Run five replicates at each size, to learn whether the failing share grows." if p is None else calm,
        "A larger scope fails more for each module, so migrate it in smaller ones.",
    )
