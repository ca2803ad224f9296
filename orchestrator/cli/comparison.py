"""Renders a comparison as tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from orchestrator.cli.output import count, dollars, show, show_handoffs
from orchestrator.cli.summary import show_notes

if TYPE_CHECKING:
    from orchestrator.comparison.records import CompareResult, Difference, Effort, Episode, Interval, Saving, Trial

_FIGURES = {
    "any_typed_percent": "Any %",
    "vague_parameters_percent": "Vague %",
    "assertions_per_100_lines": "Assertions/100",
    "forced_casts_per_100_lines": "Forced/100",
}
_MEASURES = {
    "passed": "Passed",
    "errors_before_repair": "Errors before repair",
    "errors": "Errors",
    "cost_usd": "Cost",
    **_FIGURES,
}
_EFFORTS = {
    "worker_calls": "Worker calls",
    "tokens": "Tokens",
    "cost_usd": "Cost",
    "seconds": "Seconds",
    "verification_seconds": "Verification seconds",
}
_VERDICTS = {
    "beyond the noise": "Beyond the noise",
    "within the noise": "Within the noise",
    "too few replicates": "Different, with too few replicates to tell it from noise",
}
Row = dict[str, object]


def show_comparison(result: "CompareResult") -> None:
    _table("Results", [_key(trial) | _outcome(trial) for trial in result.trials])
    _table("Effort", [_key(trial) | _effort(trial) for trial in result.trials])
    repeated = [each for each in result.summaries if each.measures["passed"].count > 1]
    means = [{_label(name): _interval(value) for name, value in each.measures.items()} for each in repeated]
    rows: list[Row] = [{"Size": each.size, "Arm": each.arm, **row} for each, row in zip(repeated, means, strict=True)]
    _table("Means, with 95% intervals", rows)
    if result.differences:
        show("Differences", "bold")
        for line in _differences(result.differences):
            show(f"  {line}")
        show()
    _table("Interruptions", list(_interruptions(result)))
    _table("Concurrency", list(_sweep(result)))
    _table("Episodes: without reuse > with it", [_episode(each) for each in result.episodes])
    _table("Cumulative", [_cumulative(each) for each in result.episodes])
    _table("Savings", [_saving(each) for each in result.savings])
    show_notes(result.notes)
    show_handoffs(result.handoffs)

    passed = [trial.passed for trial in result.trials]
    passed += [each.forget.state == each.reuse.state == "passed" for each in result.episodes]
    parts = count(len(passed), "trial" if result.trials else "episode")
    state = "stopped" if result.state == "stopped" else "finished"
    show(f"Comparison {result.comparison} {state}: {sum(passed)} of {parts} passed.", "bold")
    cost = "an unknown amount" if result.cost_usd is None else dollars(result.cost_usd)
    show(f"Spent: {cost}, {count(result.model_calls, 'model call')}")
    if result.state == "stopped":
        show(f"Next: {'make the edits' if result.handoffs else 'raise --budget'}, and run the same command again")


def _key(trial: "Trial") -> Row:
    scope: Row = {"Problem": trial.problem} if trial.problem else {"Size": trial.size}
    return {**scope, "Replicate": trial.replicate, "Arm": trial.arm}


def _outcome(trial: "Trial") -> Row:
    before, after = trial.error_classes_before_repair, trial.error_classes
    score = trial.score
    return {
        **({"Score": f"{score.passed}/{score.total} ({score.rate:.1%}, {score.tests})"} if score else {}),
        "Verdict": trial.state,
        "Files": f"{trial.files.migrated}/{trial.files.total}",
        "Errors": f"{trial.errors_before_repair} > {trial.errors}",
        **{name.title(): f"{before[name]} > {after[name]}" for name in ("conflict", "capacity", "wiring")},
        **{label: _number(trial.figures[name]) for name, label in _FIGURES.items() if name in trial.figures},
    }


def _effort(trial: "Trial") -> Row:
    return {
        "Run": trial.run,
        "Calls": trial.worker_calls,
        "Tokens": trial.input_tokens + trial.output_tokens,
        "Cost": "unknown" if trial.cost_usd is None else dollars(trial.cost_usd),
        "Seconds": f"{trial.seconds.total:.1f}",
        "Peak context": trial.peak_context_tokens,
        "Reuse": _number(trial.discovery_reuse_rate),
        "Headroom": _number(trial.headroom),
    }


def _differences(differences: "Sequence[Difference]") -> Iterator[str]:
    for size in dict.fromkeys(each.size for each in differences):
        yield f"Size {size}"
        own = [each for each in differences if each.size == size]
        for verdict, title in _VERDICTS.items():
            if found := [each for each in own if each.verdict == verdict]:
                yield f"  {title}"
            for each in found:
                yield f"    {_label(each.measure)}, {each.arm} less {each.other}: {_interval(each)}"
        unequal = {each.measure for each in own if each.verdict != "equal"}
        if equal := dict.fromkeys(_label(each.measure).lower() for each in own if each.measure not in unequal):
            yield f"  Equal in all arms: {', '.join(equal)}"


def _interruptions(result: "CompareResult") -> Iterator[Row]:
    for each in result.interruptions:
        yield {
            "Size": each.size,
            "Replicate": each.replicate,
            "Arm": each.arm,
            "Killed at": f"{each.moment:.0%}" if each.killed else "ended first",
            "Committed": f"{each.files_committed}/{each.files}",
            "Kept": f"{each.files_kept}/{each.files}",
            "Calls redone": each.worker_calls_redone,
            "Worker seconds redone": _number(each.worker_seconds_redone),
            "Resume seconds": f"{each.seconds_after:.1f}",
            "Passed": "yes" if each.passed else "no",
            "Same tree": "yes" if each.same_tree else "no",
        }


def _sweep(result: "CompareResult") -> Iterator[Row]:
    for each in result.sweep:
        yield {
            "Jobs": each.jobs,
            "Runs counted": f"{sum(run.counted for run in each.runs)}/{len(each.runs)}",
            "Success rate": _interval(each.success_rate) if each.success_rate else "too little data",
            "K_eff": _number(each.k_eff),
            "Peak at once": max(run.peak_at_once for run in each.runs),
        }


def _episode(each: "Episode") -> Row:
    return {
        "Arm": each.arm,
        "Episode": each.episode,
        "Commit": each.commit[:7],
        "Changed": each.changed,
        "Reused": f"{each.reuse.files.reused}/{each.reuse.files.total}",
        "Runs": f"{each.forget.run} > {each.reuse.run}",
        "Verdict": " > ".join(dict.fromkeys([each.forget.state, each.reuse.state])),
        **_efforts(each.forget, each.reuse),
    }


def _cumulative(each: "Episode") -> Row:
    efforts = _efforts(each.cumulative_forget, each.cumulative_reuse)
    return {"Arm": each.arm, "Episode": each.episode, **efforts, "Calls saved": _percent(each.saved["worker_calls"])}


def _efforts(*efforts: "Effort") -> Row:
    return {
        label: " > ".join(_amount(name, getattr(each, name)) for each in efforts) for name, label in _EFFORTS.items()
    }


def _saving(each: "Saving") -> Row:
    crossover = f"{each.crossover}, then lost" if each.crossover and (each.share or 0) < 0 else each.crossover
    return {
        "Arm": each.arm,
        "Measure": _EFFORTS[each.measure],
        "Without reuse": _amount(each.measure, each.forget),
        "With reuse": _amount(each.measure, each.reuse),
        "Saved": _percent(each.share),
        "Crossover N*": crossover or ("unknown" if None in (each.forget, each.reuse) else "not reached"),
    }


def _amount(measure: str, value: float | None) -> str:
    if value is None:
        return "unknown"
    return dollars(value) if measure == "cost_usd" else f"{value:.{1 if 'seconds' in measure else 0}f}"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _label(measure: str) -> str:
    return _MEASURES.get(measure, measure.replace("_", " ").capitalize())


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2g}" if abs(value) < 0.01 else f"{round(value, 2):.10g}"


def _interval(value: "Interval") -> str:
    if value.low == value.high:
        return _number(value.mean)
    return f"{_number(value.mean)} ({_number(value.low)} to {_number(value.high)})"


def _table(title: str, rows: Sequence[Row]) -> None:
    if not rows:
        return
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([str(row.get(column, "-")) for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    show(title, "bold")
    for cells in lines:
        show("  " + "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip())
    show()
