"""The records and protocols that the engine, tasks and workers share.

Every tree of a run is `base + task.scaffold(migrated files) + accepted patches`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel, JsonValue

from oracles.gate import Finding, GateResult, Tree
from oracles.process import Finished
from orchestrator.settings import Settings

__all__ = [
    "Attended",
    "Brief",
    "Building",
    "Cloning",
    "Context",
    "Drafter",
    "Earlier",
    "Edits",
    "Growing",
    "Historian",
    "Host",
    "Keyed",
    "Origin",
    "Patch",
    "Plan",
    "Settings",
    "Skipped",
    "Stage",
    "Task",
    "Tidying",
    "Unit",
    "Verdict",
    "Worker",
]

Edits = Mapping[str, bytes | None]
"""New contents by path. None deletes the file."""

Stage = Literal["unit", "layer", "final"]


class Unit(BaseModel, frozen=True):
    """A file or an import cycle: what one worker takes."""

    name: str
    """Its first file."""
    files: tuple[str, ...]
    dependencies: tuple[str, ...] = ()
    """Names of the units that it imports."""


class Skipped(BaseModel, frozen=True):
    file: str
    reason: str


class Plan(BaseModel, frozen=True):
    layers: tuple[tuple[Unit, ...], ...]
    targets: dict[str, str]
    """The path that each file in a layer has once migrated."""
    cycles: tuple[tuple[str, ...], ...] = ()
    skipped: tuple[Skipped, ...] = ()
    """Left alone on purpose, and outside the scope."""
    tests: tuple[str, ...] = ()
    """The tests' code. It judges the migration, so it stays as it is, and does not count as skipped."""
    blocked: tuple[Finding, ...] = ()
    """In scope, but known before any edit to be beyond migration. They are in no layer."""
    chosen: dict[str, str] = {}
    """What the task found out by itself, such as the package manager and the test command."""
    checks: tuple[str, ...] = ()
    """The commands that must still work in a fresh clone of the result."""
    notes: tuple[str, ...] = ()
    outline: tuple[str, ...] = ()
    """The files of a first unit whose text decides the rest of the plan. The task is then `Growing`."""
    companions: dict[str, str] = {}
    """For a file such as a module's tests: the file whose unit it joins, however an arm regroups them."""
    imports: dict[str, tuple[str, ...]] = {}
    """For each file in a layer: the project's files that it imports, in the scope or not. A task may leave it out."""

    def graph(self) -> dict[str, tuple[str, ...]]:
        """The imports of every file in a layer. Where the task gives none, those of its unit stand for them."""
        units = {unit.name: unit for layer in self.layers for unit in layer}

        def of_unit(unit: Unit, file: str) -> tuple[str, ...]:
            needed = [each for name in unit.dependencies if name in units for each in units[name].files]
            return tuple(each for each in (*unit.files, *needed) if each != file)

        return {
            file: self.imports[file] if file in self.imports else of_unit(unit, file)
            for unit in units.values()
            for file in unit.files
        }


class Brief(BaseModel, frozen=True):
    """All that a worker is told. It holds no temporary path and no time, so it can be hashed."""

    unit: str
    sources: dict[str, str]
    """Each file's text at the base, or else the text that a new file starts from."""
    targets: dict[str, str]
    """The path to write for each source. A worker may write no other."""
    declarations: dict[str, str] = {}
    """What the unit's dependencies export, by their path, from their stored facts."""
    evidence: dict[str, JsonValue] = {}
    """By source: what was learned about it from the base."""
    findings: tuple[Finding, ...] = ()
    """Why the last attempt was rejected, or why the unit was reopened."""


class Origin(BaseModel, frozen=True):
    """Where one type in a patch came from."""

    line: int
    name: str
    """The parameter, variable, member, function or type that it is on."""
    origin: Literal["declaration file", "jsdoc", "observed", "inferred"]


class Patch(BaseModel, frozen=True):
    files: dict[str, str]
    """New text by target path. The engine removes the sources."""
    done: bool = True
    findings: tuple[Finding, ...] = ()
    """What the worker knows to be wrong still. They name source or target paths."""
    origins: dict[str, tuple[Origin, ...]] = {}
    """By target path. A worker may leave them out."""


class Verdict(BaseModel, frozen=True):
    gates: tuple[GateResult, ...]
    figures: dict[str, float] = {}
    facts: dict[str, dict[str, JsonValue]] = {}
    """By source path: what later briefs should know of a file that passed."""
    bugs: tuple[Finding, ...] = ()
    """What may be wrong in the base, at its own lines. It is not held against the migration."""
    partial: tuple[Finding, ...] = ()
    """Those of the gates' findings that are work left to do, and no fault of a patch. They name source paths."""

    @property
    def passed(self) -> bool:
        return all(gate.result == "pass" for gate in self.gates)

    @property
    def is_partial(self) -> bool:
        """It fails, but only for work left to do. If no worker does better, the patch is kept."""
        return not self.passed and bool(self.partial) and set(self.findings) <= set(self.partial)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for gate in self.gates for finding in gate.findings)

    def joined(self, other: "Verdict") -> "Verdict":
        """With the other's gates too. A gate that both have passes only if it does in both."""
        gates, added = list(self.gates), {gate.name: gate for gate in other.gates}
        for place, old in enumerate(gates):
            if new := added.pop(old.name, None):
                gates[place] = GateResult(
                    name=old.name,
                    result=new.result if old.result == "pass" else old.result,
                    findings=tuple(dict.fromkeys((*old.findings, *new.findings))),
                    notes=tuple(dict.fromkeys((*old.notes, *new.notes))),
                )
        # New ones follow the tests.
        place = next((place + 1 for place, gate in enumerate(gates) if gate.name == "tests"), len(gates))
        return self.model_copy(update={"gates": (*gates[:place], *added.values(), *gates[place:])})


class Earlier(Protocol):
    """The run that this one follows."""

    @property
    def base(self) -> Tree: ...

    @property
    def renames(self) -> Mapping[str, str]:
        """For each file that has moved since: its path now, by its path then."""

    def recall(self, key: str) -> JsonValue:
        """What its task remembered under this key, or None."""


class Context(Protocol):
    """What the engine lends a task."""

    def workspace(self, name: str, edits: Edits) -> Path:
        """The project's folder in a disposable checkout of `base + edits`.

        A name gives the same folder each time, in later runs too. Files that git does not track stay in it.
        """

    def remember(self, key: str, compute: Callable[[], JsonValue]) -> JsonValue:
        """The value stored under this key for this run; computed and stored first if there is none.

        It must follow from the base and `earlier` alone: the trials of a comparison that have one scope share it.
        """

    def earlier(self) -> Earlier | None:
        """A run of another commit, from whose values the task may work out its own with less effort."""

    def waiting_for(self, what: Literal["install", "tests"]) -> AbstractContextManager[None]:
        """Count the time inside as spent on the package manager or on the project's tests."""

    def say(self, message: str) -> None:
        """Report progress."""

    def note(self, message: str) -> None:
        """Tell the user something at the end of the run. A repeated note is kept once."""


@runtime_checkable
class Historian(Protocol):
    """A context that knows the base's history, as that of a run does."""

    def before_deleting(self, paths: Collection[str]) -> Iterator[Edits]:
        """For each commit that deleted one of these files, the latest first: what takes the base back to before it."""


@runtime_checkable
class Host(Protocol):
    """A context that has the user's checkout, as those of a run and a check do. Use it through `tasks/world.py`."""

    def hosting(self, folder: Path) -> AbstractContextManager[None]:
        """Inside, this workspace's tree is a commit of its repository, and it has the lent files."""

    def unlent(self) -> list[str]:
        """The checkout's ignored files that are not lent. A folder that is ignored whole ends in a slash."""


@runtime_checkable
class Attended(Protocol):
    """A context whose user can watch a command and end it, as that of a run can."""

    def attend(self, command: str, folder: Path, env: Mapping[str, str], is_over: Callable[[], bool]) -> Finished:
        """Run a shell command until it ends, or `is_over`. The user sees its output, and the store does not."""

    def ctrl_c(self) -> AbstractContextManager[Callable[[], bool]]:
        """Inside, Ctrl-C only makes this function true. So does SIGTERM, which stops the run afterwards."""

    def of_this_base(self, prefix: str) -> list[JsonValue]:
        """What earlier runs of the same base remembered under keys that start so, the oldest first."""


class Task(Protocol):
    """What a migration means. It is built with `(base: Tree, settings: Settings)`, and never schedules."""

    def plan(self) -> Plan:
        """Reads the base only."""

    def prepare(self, context: Context) -> None:
        """Install, record the baseline and gather evidence. Called on every start, before the methods below."""

    def scaffold(self, migrated: frozenset[str]) -> Edits:
        """The shared files of a tree in which these sources are migrated. A pure function."""

    def furnish(self, folder: Path) -> None:
        """Give a workspace what git does not track, such as dependencies. Cheap when it has them already."""

    def brief(
        self, files: Sequence[str], facts: Mapping[str, Mapping[str, JsonValue]], findings: Sequence[Finding]
    ) -> Brief: ...

    def judge(self, stage: Stage, head: Tree, folder: Path, files: Sequence[str]) -> Verdict:
        """Run a stage's gates on a furnished workspace. It is called for one tree at a time, from any thread.

        `files` are sources: those of one unit, or of several units of a layer, at "unit", and all that are migrated
        in `head` at "layer" and "final".
        Only "final" runs the project's tests, under the gate name "tests".
        """

    def check(self, context: Context, head: Tree, edits: Edits) -> Verdict:
        """Judge anyone's migration, `head = base + edits`, without `prepare`."""

    def close(self) -> None: ...


@runtime_checkable
class Growing(Protocol):
    """A task that has no graph until a worker writes an outline. Its first plan has that one unit.

    Every arm starts with it, and shows it to every later unit. Once committed, it is never reopened.
    """

    def grow(self, outline: Mapping[str, str]) -> Plan:
        """The first plan with more layers, as a pure function of the outline's texts, by target.

        Called on every start, once the outline is committed. It may not change the scaffold of the outline alone.
        """


@runtime_checkable
class Building(Protocol):
    """A task whose result may hold files that are built from the migrated ones."""

    def built(self, edits: Edits) -> Edits:
        """What a commit of `base + edits` holds besides. The same edits give the same answer."""


@runtime_checkable
class Keyed(Protocol):
    """A task that says what a result depends on. For any other, that is the whole brief.

    Its final gates must find all that its unit's gates would: reused units may be checked by those alone.
    The drafts of all its layers are first judged as one unit.
    """

    def basis(self, brief: Brief) -> JsonValue:
        """A result is reused where this is the same."""


@runtime_checkable
class Cloning(Protocol):
    """A task that also tries its result in a fresh clone. That is slow, so it is a verdict of its own."""

    def judge_clone(self, head: Tree, edits: Edits, folder: Path, files: Sequence[str]) -> Verdict:
        """Called as `judge` is at "final", for `head = base + edits`, unless the tests fail.

        It has the gate "still works". A gate that the final verdict has too is joined with that one.
        """


@runtime_checkable
class Tidying(Protocol):
    """A task that formats what the workers write."""

    def tidy(self, patch: Patch) -> Patch:
        """The same program in the project's style. It is what gets recorded and judged. Called from any thread."""


Retrieve = Callable[[Mapping[str, str]], Mapping[str, Collection[int]]]
"""For a unit's sources: the lines of other files that its arm retrieves, counted from 1."""


@runtime_checkable
class Isolating(Protocol):
    """A task whose evidence comes from reading the whole project, which would make the arms of a comparison alike."""

    def isolate(self, retrieve: Retrieve) -> None:
        """Called before `prepare`, in a trial. Briefs and the scaffold then tell nothing of unshown files."""


class Worker(Protocol):
    """Proposes a patch for one unit. It is built with no arguments, and never commits or judges."""

    def attempt(self, brief: Brief, folder: Path) -> Patch:
        """`folder` is a furnished workspace, with what the unit depends on migrated, and the scaffold that it needs.

        May be called from several threads, on different folders.
        """

    def close(self) -> None: ...


@runtime_checkable
class Drafter(Protocol):
    """A worker that can answer some briefs with no workspace. The engine then prepares none."""

    def draft(self, brief: Brief) -> Patch | None:
        """A free and pure function of the brief. With None, the worker gets an `attempt`."""
