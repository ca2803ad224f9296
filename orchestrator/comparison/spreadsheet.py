"""The trials as CSV: a row for each, with nested keys joined by dots."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence

from orchestrator.comparison.records import Trial

_FIRST = ("size", "replicate", "arm", "passed")


def to_csv(trials: Sequence[Trial]) -> str:
    def absent(trial: Trial) -> set[str]:
        return {"scope", *(key for key in ("problem", "score") if getattr(trial, key) is None)}

    rows = [dict(_cells(trial.model_dump(exclude=absent(trial)))) for trial in trials]
    output = io.StringIO()
    writer = csv.DictWriter(output, list(dict.fromkeys([*_FIRST, *(key for row in rows for key in row)])))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def _cells(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            yield prefix + key, f"'{value}"  # A spreadsheet would run it as a formula.
        else:
            yield prefix + key, str(value).lower() if isinstance(value, bool) else value
