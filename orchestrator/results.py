"""What the verbs return. `--json` prints these records as they are."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from oracles.gate import Finding, GateResult
from orchestrator.contracts import Plan, Settings

RunState = Literal["running", "stopped", "passed", "failed"]
EventKind = Literal["start", "step", "note", "layer", "unit", "repair", "checkpoint"]


class Progress(BaseModel, frozen=True):
    layer: int
    """From 1."""
    layers: int
    done: int
    """Files that are accepted or blocked."""
    total: int


class Event(BaseModel, frozen=True):
    kind: EventKind
    message: str
    time: float
    """Seconds since the epoch."""
    progress: Progress | None = None


Listener = Callable[[Event], None]


class FileCounts(BaseModel, frozen=True):
    total: int
    """In scope: migrated, blocked or still to do."""
    migrated: int
    reused: int = 0
    blocked: int
    skipped: int


class Seconds(BaseModel, frozen=True):
    total: float
    install: float
    tests: float


class RunResult(BaseModel, frozen=True):
    """A run, as the store has it. Counts and times cover all of its starts."""

    run: int
    state: RunState
    folder: Path
    base: str
    branch: str
    commit: str
    """The last checkpoint."""
    published: bool
    """Whether the branch had that commit when the run last looked."""
    files: FileCounts
    worker_calls: int
    lost_calls: int
    """Worker calls that a kill or an interrupt cut short."""
    model_calls: int = 0
    cost_usd: float = 0
    seconds: Seconds
    progress: Progress | None
    gates: tuple[GateResult, ...]
    figures: dict[str, float]
    blocked: tuple[Finding, ...]
    bugs: tuple[Finding, ...] = ()
    """Suspected in the original, at its own lines. The code is left as it is."""
    notes: tuple[str, ...]
    stopped_by: str | None
    next_command: str


class PlanResult(Plan, frozen=True):
    base: str
    settings: Settings


class CheckResult(BaseModel, frozen=True):
    passed: bool
    base: str
    head: str
    gates: tuple[GateResult, ...]
    figures: dict[str, float]
    notes: tuple[str, ...]


class CleanResult(BaseModel, frozen=True):
    workspaces: int
    """How many were removed."""
    run: int | None
    """The run whose state was removed."""
