"""What one tool did on one project, and the folder that keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, JsonValue

RATIOS = {
    "any_typed_percent": ("any_identifiers", "identifiers"),
    "vague_parameters_percent": ("vague_parameters", "parameters"),
    "assertions_per_100_lines": ("assertions", "lines"),
    "forced_casts_per_100_lines": ("forced_casts", "lines"),
}


class Result(BaseModel):
    tool: str
    project: str
    failures: list[str]
    """The gates that did not pass, or why the tool did not finish."""
    branch: str | None = None
    """Where the migration is, in the tool's copy."""
    files: int = 0
    migrated: int = 0
    figures: dict[str, float] = {}
    seconds: float = 0
    """Wall time, without installs and the project's own commands: its tests, builds, checks and packing."""
    migrate_seconds: float | None = None
    """Of ts-migrate: its `migrate` step alone, without `rename`."""
    wall_seconds: float = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0
    checks: dict[str, str | None] = {}
    """For each check of the shipped package that was made: why it failed, or None."""
    survey: JsonValue = None
    """The compilations and seconds of each pass, and the assertions by cause."""
    types: dict[str, int] | None = None
    """How far the types hold, and agree with those that people wrote. See `benchmarks.truth`."""
    contradicted: list[str] = []
    """Each type that a value in the tests contradicted."""

    @property
    def passed(self) -> bool:
        return not self.failures


def pooled(results: Sequence[Result]) -> dict[str, float]:
    """The type figures of several results: counts are added up before dividing."""

    def total(count: str) -> float:
        return sum(result.figures.get(count, 0) for result in results)

    return {name: 100 * total(part) / total(whole) for name, (part, whole) in RATIOS.items() if total(whole)}


@dataclass(frozen=True)
class Place:
    """Where one tool works on one project."""

    output: Path
    tool: str
    project: str

    @property
    def copy(self) -> Path:
        return self.output / self.tool / self.project

    @property
    def log(self) -> Path:
        return self._beside(".log")

    def read(self) -> Result | None:
        file = self._beside(".json")
        return Result.model_validate_json(file.read_bytes()) if file.exists() else None

    def write(self, result: Result) -> None:
        partial = self._beside(".partial")
        partial.write_text(result.model_dump_json(indent=2) + "\n")
        partial.replace(self._beside(".json"))

    def forget(self) -> None:
        for suffix in (".json", ".log"):
            self._beside(suffix).unlink(missing_ok=True)

    def _beside(self, suffix: str) -> Path:
        return self.copy.with_name(self.project + suffix)
