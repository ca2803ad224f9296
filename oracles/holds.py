"""The gate "types hold": each annotation, cast and `!` admits the values that pass it while the tests run.

The migrated files are instrumented, their types are erased, and the result runs in the place of the originals. So the
tests are those of the base, and no build of the branch has a say in what they see.
"""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from oracles.gate import Finding, GateResult
from oracles.node import Service, build
from oracles.runners import TestRun
from oracles.scripts import MANIFEST
from oracles.spelling import unspelled

TYPES_HOLD = "types hold"
SOURCE = Path(__file__).with_name("witness")

_HOOKS = "__stepstone_hooks__"
"""Stands for their path, which depends on the checkout."""
_MOST_SORTS = 5
_STEPS = {"{}": "an entry", "<key>": "a key", "<value>": "an entry", "<result>": "the promise"}


class Place(BaseModel, frozen=True):
    """See witness/protocol.ts, as for the other records of the instrumented code."""

    file: str
    line: int
    text: str
    node: int


class Instrumented(BaseModel, frozen=True):
    texts: dict[str, str]
    """By source: the JavaScript to run in its place."""
    table: dict[str, Any]
    places: tuple[Place, ...]

    @property
    def digest(self) -> str:
        """Two with the same digest report the same under the same tests."""
        return hashlib.sha256(json.dumps([self.texts, self.table], sort_keys=True).encode()).hexdigest()


class Trace(BaseModel, frozen=True):
    """What one run of the tests reported. It holds no value, and no name that the sources do not spell."""

    events: tuple[tuple[int, str, str], ...]
    passed: int
    has_failure: bool
    timed_out: bool


class Contradiction(BaseModel, frozen=True):
    place: Place
    event: Literal["refused", "lacked", "extra", "missing"]
    sort: str = ""
    path: tuple[str, ...] = ()
    """From the place to the value of that sort; or the name of an export."""


class Witnessed(BaseModel, frozen=True):
    contradictions: tuple[Contradiction, ...]
    notes: tuple[Finding, ...]
    places: int
    """The annotations, casts and `!` that some value could contradict."""
    reached: int
    overloads: dict[str, list[int]]
    """By file: the lines of the overloads that were called, and held."""

    @property
    def gate(self) -> GateResult:
        grouped: dict[tuple[Place, str], list[Contradiction]] = defaultdict(list)
        for each in self.contradictions:
            grouped[each.place, each.event].append(each)
        findings = sorted(
            (Finding(file=place.file, line=place.line, reason=_reason(own)) for (place, _), own in grouped.items()),
            key=lambda it: (it.file, it.line),
        )
        return GateResult(
            name=TYPES_HOLD, result="fail" if findings else "pass", findings=tuple(findings), notes=self.notes
        )

    @property
    def figures(self) -> dict[str, float]:
        share = {"reached_places_percent": round(100 * self.reached / self.places, 2)} if self.places else {}
        return {"places": self.places, "reached_places": self.reached} | share


class Witness:
    """It keeps one process, in which the libraries of a project are parsed once for all of its checkouts."""

    def __init__(self) -> None:
        self._service = Service(SOURCE)

    def instrument(
        self,
        folder: Path,
        files: Mapping[str, str],
        *,
        entries: Sequence[str] = (),
        others: Mapping[str, str] | None = None,
        declarations: Sequence[str] = (),
    ) -> Instrumented:
        """Reads a checkout with its dependencies, and writes nothing. `files` has each source's TypeScript file.

        The exports of the sources in `entries` are tested too. `others` has the text of each source that is not
        migrated, and `declarations` lists declaration files that the tsconfig may leave out.
        """
        request = {
            "folder": str(folder.resolve()),
            "files": dict(files),
            "others": dict(others or {}),
            "declarations": list(declarations),
            "entries": list(entries),
            "hooks": _HOOKS,
        }
        return Instrumented.model_validate(self._service.call("", "instrument", request))

    @property
    def leaves_room(self) -> bool:
        return self._service.leaves_room

    def close(self) -> None:
        self._service.close()


def trace(instrumented: Instrumented, folder: Path, run_tests: Callable[[], TestRun]) -> Trace:
    """Overwrites the sources in `folder`, a throwaway checkout of the base in which `run_tests` runs its tests."""
    # Inside the project, since some test runners load nothing from outside it, and where none transforms it.
    home = folder.resolve() / "node_modules" / ".witness"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    shutil.copy(build(SOURCE) / "hooks.js", home / "hooks.cjs")
    (home / "table.json").write_text(json.dumps(instrumented.table))
    for source, text in instrumented.texts.items():
        located = text.replace(json.dumps(_HOOKS), json.dumps(str(home / "hooks.cjs")))
        (folder / source).write_bytes(located.encode(errors="replace"))
    run = run_tests()
    # The last piece is empty, or a line cut short by a kill.
    lines = {line for file in home.glob("*.trace") for line in file.read_text(errors="replace").split("\n")[:-1]}
    shutil.rmtree(home, ignore_errors=True)
    events = {(int(place), event, detail) for place, event, detail in (line.split("\t") for line in lines)}
    names = {each: json.loads(each[2])[0] for each in events if each[1] == "extra"}
    secret = unspelled(names.values(), (text.encode(errors="replace") for text in instrumented.texts.values()))
    events = {(each[0], "unnamed", "") if names.get(each) in secret else each for each in events}
    return Trace(events=tuple(sorted(events)), passed=run.passed, has_failure=run.has_failure, timed_out=run.timed_out)


def witnessed(instrumented: Instrumented, traced: Trace, baseline: TestRun | None = None) -> Witnessed:
    """Tests that fail only on the instrumented code, and not in `baseline`, reach less and fail nothing."""
    events: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for number, event, detail in traced.events:
        events[number][event].append(detail)
    contradictions: list[Contradiction] = []
    notes = list(_shortfall(traced, baseline)) if baseline else []
    values: list[bool] = []
    overloads: dict[str, list[int]] = defaultdict(list)
    for number, (place, claim) in enumerate(zip(instrumented.places, instrumented.table["claims"], strict=True)):
        seen = events[number]
        contradictions += _contradictions(place, seen)
        notes += [Finding(file=place.file, line=place.line, reason=it) for it in _remarks(claim["kind"], seen)]
        if claim["kind"] == "value":
            values.append("reached" in seen)
        elif claim["kind"] == "overload" and "reached" in seen and "refused" not in seen:
            overloads[place.file].append(place.line)
    return Witnessed(
        contradictions=tuple(contradictions),
        notes=tuple(notes),
        places=len(values),
        reached=sum(values),
        overloads=overloads,
    )


def _contradictions(place: Place, seen: Mapping[str, list[str]]) -> Iterator[Contradiction]:
    if "lacked" in seen and "reached" not in seen:
        yield Contradiction(place=place, event="lacked")
    for sort, *path in map(json.loads, seen.get("refused", ())):
        yield Contradiction(place=place, event="refused", sort=sort, path=tuple(path))
    for name, sort in map(json.loads, seen.get("extra", ())):
        yield Contradiction(place=place, event="extra", sort=sort, path=(name,))
    for (name,) in map(json.loads, seen.get("missing", ())):
        yield Contradiction(place=place, event="missing", path=(name,))


def _remarks(kind: str, seen: Mapping[str, list[str]]) -> Iterator[str]:
    if "unfit" in seen:
        yield "the tests make a call that no overload of this function takes"
    if "unnamed" in seen:
        yield "the module has exports that its type lacks, under names that no source spells"
    if kind == "exports" and "reached" not in seen:
        yield "no test loads this entry point, so its exports were not compared with its type"


def _shortfall(traced: Trace, baseline: TestRun) -> Iterator[Finding]:
    if traced.timed_out:
        what = "the tests did not finish"
    elif (lost := baseline.passed - traced.passed) > 0:
        what = f"{lost} of the {baseline.passed} tests did not pass"
    elif traced.has_failure and not baseline.has_failure:
        what = "the test command failed"
    else:
        return
    yield Finding(file=MANIFEST, line=1, reason=f"{what} on the instrumented code, so fewer places may be reached")


def _reason(own: Sequence[Contradiction]) -> str:
    """Of one place and one event."""
    text, names = own[0].place.text, ", ".join(f"`{it}`" for it in sorted({each.path[0] for each in own if each.path}))
    match own[0].event:
        case "lacked":
            return f"`{text}` is required, and was never there"
        case "extra":
            return f"the module exports {names}, which its type lacks"
        case "missing":
            return f"the module's type has {names}, which it does not export"
    sorts = sorted({" in ".join([each.sort, *map(_step, reversed(each.path))]) for each in own})
    more = f", and {len(sorts) - _MOST_SORTS} more" if sorts[_MOST_SORTS:] else ""
    return f"`{text}` does not admit what the tests pass through it: {', '.join(sorts[:_MOST_SORTS])}{more}"


def _step(step: str) -> str:
    return f"`{step[1:]}`" if step.startswith(".") else _STEPS.get(step, "an element")
