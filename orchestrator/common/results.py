"""What the verbs return. `--json` prints these records as they are."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from oracles.gate import Finding, GateResult
from orchestrator.contracts import Plan, Settings

RunState = Literal["running", "stopped", "passed", "failed"]
EventKind = Literal["start", "step", "note", "layer", "unit", "repair", "checkpoint", "trial", "output"]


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
    """In scope: migrated, partial, blocked or still to do."""
    migrated: int
    partial: int = 0
    """On the branch with sound edits, and not yet passing."""
    reused: int = 0
    """Of the migrated ones: taken from an earlier run and checked again, with no worker."""
    blocked: int
    skipped: int


class Seconds(BaseModel, frozen=True):
    total: float
    install: float
    tests: float


class Spend(BaseModel, frozen=True):
    budget_usd: float | None = None
    known_usd: float = 0
    held_usd: float = 0
    """The most that calls which were cut short, or not counted, can have cost. It counts against the budget."""
    unknown_calls: int = 0
    """Calls to an agent that reported no cost."""
    throttled_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0


class Claims(BaseModel, frozen=True):
    """One worker's patches."""

    judged: int
    claimed: int
    """It said that it was done."""
    passed: int
    overclaimed: int
    """Claimed, and rejected."""


class Handoff(BaseModel, frozen=True):
    unit: str
    folder: Path
    brief: Path


class HandoffCheck(BaseModel, frozen=True):
    unit: str
    findings: tuple[Finding, ...]
    gain: str = ""
    """For polish: what the edits do to the project's figures."""


class HandoffResult(BaseModel, frozen=True):
    passed: bool
    units: tuple[HandoffCheck, ...]
    """Those that have edits."""


class RuntimeEdit(BaseModel, frozen=True):
    file: str
    commit: str
    findings: tuple[Finding, ...]
    """Where it differs from the original."""


class Rewrite(BaseModel, frozen=True):
    """One kind of the rewrites of `--modern`. Its lines are those before its commit."""

    kind: str
    title: str
    commit: str | None
    """None if all stayed as it was."""
    files: int
    observable: tuple[Finding, ...] = ()
    """What a program could tell."""
    kept: tuple[Finding, ...] = ()
    """What stayed as it was, and why."""


class StackBranch(BaseModel, frozen=True):
    name: str
    commit: str
    onto: str
    """What its pull request goes against."""
    files: tuple[str, ...]
    lines: int
    """Changed ones, in those files."""
    description: Path
    title: str = ""
    number: int = 0
    """It stays while the branches before it are merged."""
    aim: int = 0
    """The `stack_lines` that it was cut for."""
    carried: int = 0
    """The user's commits on it."""
    published: bool = True
    """False if the branch was left alone, so that `name` is a spare one."""
    notes: tuple[str, ...] = ()
    remedy: str | None = None


class BlockedFile(BaseModel, frozen=True):
    file: str
    line: int
    reason: str
    """Its first one. Empty if the cause's `detail` says it."""
    more: int = 0
    """How many other findings it has."""
    under: str | None = None
    """A blocked file that it depends on, and which may be why it is blocked."""


class Cause(BaseModel, frozen=True):
    title: str
    detail: str = ""
    """What fails, if that is the same for all of the files."""
    next_step: str
    files: tuple[BlockedFile, ...]
    """Each comes after the one that it is under."""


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
    renames: bool = Field(default=True, exclude=True)
    """Whether the task renames files."""
    files: FileCounts
    worker_calls: int
    lost_calls: int
    """Worker calls that a kill or an interrupt cut short."""
    model_calls: int = 0
    cost_usd: float | None = 0
    """None if an agent did not report its cost."""
    spend: Spend = Spend()
    claims: dict[str, Claims] = {}
    """By worker."""
    handoffs: tuple[Handoff, ...] = ()
    """The units that wait for someone's edits."""
    runtime_edits: tuple[RuntimeEdit, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    stack: tuple[StackBranch, ...] = ()
    earlier: int | None = None
    """The run that this one follows."""
    warnings: tuple[str, ...] = ()
    """Signs that the run is going wrong."""
    seconds: Seconds
    progress: Progress | None
    gates: tuple[GateResult, ...]
    figures: dict[str, float]
    blocked: tuple[Finding, ...]
    causes: tuple[Cause, ...] = ()
    """The blocked files, each once."""
    partial: tuple[Finding, ...] = ()
    """What is left to do in the partial files, once the run has finished."""
    bugs: tuple[Finding, ...] = ()
    """Suspected in the original, at its own lines. The code is left as it is."""
    notes: tuple[str, ...]
    stopped_by: str | None
    next_command: str


class CostRange(BaseModel, frozen=True):
    low_usd: float
    high_usd: float | None
    """None is unknown."""
    basis: str


class PlanResult(Plan, frozen=True):
    base: str
    settings: Settings
    cost: CostRange | None = None
    """None if every worker is free."""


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
