"""Results as a Markdown table, and as JSON."""

from collections import Counter
from collections.abc import Sequence

from benchmarks.results import RATIOS, Result, pooled

_HEADINGS = (
    *("Tool", "Project", "Result", "Files", "Lines"),
    *("Any-typed %", "Vague %", "Assertions", "Forced casts"),
    *("Seconds", "Peak MB"),
)
_TYPE_HEADINGS = ("Contradicted", "Reached %", "Agree %", "Narrow %")


def markdown(results: Sequence[Result]) -> str:
    checks = sorted({name for result in results for name in result.checks})
    tested = _TYPE_HEADINGS if any(result.types for result in results) else ()
    rows = [[*_HEADINGS, *tested, *(name.capitalize() for name in checks)]]
    for tool, own in _by_tool(results).items():
        for result in own:
            verdict = f"fail: {', '.join(result.failures)}" if result.failures else "pass"
            made = ["" if name not in result.checks else "fail" if result.checks[name] else "pass" for name in checks]
            rows.append([tool, result.project, verdict, *_numbers([result]), *_types([result])[: len(tested)], *made])
        outcomes = [[result.checks[name] is None for result in own if name in result.checks] for name in checks]
        verdict = _share([result.passed for result in own])
        rows.append([tool, "**all**", verdict, *_numbers(own), *_types(own)[: len(tested)], *map(_share, outcomes)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def summary(results: Sequence[Result]) -> dict[str, object]:
    return {
        "schema": 1,
        "results": [result.model_dump() | {"passed": result.passed} for result in results],
        "tools": {
            tool: {
                "projects": len(own),
                "passed": sum(result.passed for result in own),
                "figures": pooled(own),
                "seconds": sum(result.seconds for result in own),
                "migrate_seconds": _migrate_seconds(own),
                "peak_bytes": max(result.peak_bytes for result in own),
            }
            for tool, own in _by_tool(results).items()
        },
    }


def _by_tool(results: Sequence[Result]) -> dict[str, list[Result]]:
    return {tool: [each for each in results if each.tool == tool] for tool in dict.fromkeys(r.tool for r in results)}


def _migrate_seconds(results: Sequence[Result]) -> float | None:
    known = [result.migrate_seconds for result in results if result.migrate_seconds is not None]
    return sum(known) if known else None


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} pass" if outcomes else ""


def _types(results: Sequence[Result]) -> list[str]:
    total = sum((Counter(result.types) for result in results), Counter[str]())
    shares = [("reached", "places"), ("agrees", "slots"), ("narrow", "slots")]
    percents = [f"{100 * total[part] / total[whole]:.1f}" if total[whole] else "" for part, whole in shares]
    return [str(total["contradicted"]) if total["places"] else "", *percents]


def _numbers(results: Sequence[Result]) -> list[str]:
    figures, step = pooled(results), _migrate_seconds(results)
    return [
        f"{sum(result.migrated for result in results)}/{sum(result.files for result in results)}",
        f"{sum(result.figures.get('lines', 0) for result in results):,.0f}",
        *(f"{figures[name]:.2f}" if name in figures else "" for name in RATIOS),
        f"{sum(result.seconds for result in results):.1f}" + (f" (migrate {step:.1f})" if step else ""),
        f"{max(result.peak_bytes for result in results) / 1e6:,.0f}",
    ]
