"""What the compiler and the project's tests tell us about the base, before any unit is migrated."""

import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from oracles.components import is_component, is_vue
from oracles.gate import Finding
from oracles.node import TYPESCRIPT, Service, vue_toolchain
from oracles.process import UNATTENDED
from orchestrator.inference.changes import Changes
from orchestrator.inference.collector import collecting

SOURCE = Path(__file__).with_name("typist")
FORMAT = f"6 {TYPESCRIPT}"
"""A survey can follow only one of the same format. The number goes up when `FileState` or a node's key changes."""
_SITE = re.compile(r" (\d+):")
_LAST_WORDS = 0.2
"""Seconds for a page to send what it saw last."""


class Declaration(BaseModel, frozen=True):
    """A declaration file for JavaScript: a file that is not migrated (yet), or a package without types."""

    path: str
    text: str
    uses: tuple[str, ...]
    """The files and packages that it imports, as keys of `Survey.declarations`."""
    ambient: bool = False
    """It declares its module by name, so the compiler finds it only if the tsconfig includes it."""
    state: str | None = None
    """What a later survey needs to add to it, if it was made from use."""
    names: tuple[str, ...] = ()
    """Of a source: the types and values that it exports."""


class Contract(BaseModel, frozen=True):
    """A declaration file of the project's own, whose types have moved into its source."""

    path: str
    text: str | None
    """What the file holds once the source is migrated: a re-export, or None if it is where the build now writes."""


@dataclass(frozen=True)
class Pass:
    name: str
    compilations: int
    seconds: float = field(compare=False)
    """The one thing in which two surveys of the same input differ."""


class Measures(BaseModel, frozen=True):
    passes: tuple[Pass, ...]
    assertions: dict[str, int]
    """By cause."""


class Drafts(BaseModel, frozen=True):
    """What a survey has settled so far, and wants tested against the values in the tests."""

    targets: dict[str, str]
    """Of the sources that have a draft."""
    texts: dict[str, str | None]
    """By path: the drafts, and the declaration files that they need. None deletes a file."""
    ambient: list[str]


Witness = Callable[[Drafts], JsonValue]
"""Gives a list of `oracles.holds.Contradiction`."""


class Survey(BaseModel, frozen=True):
    evidence: dict[str, JsonValue]
    """By source, for its brief."""
    uses: dict[str, tuple[str, ...]]
    """By source: what it will import once migrated, types included, as keys of `declarations`."""
    declarations: dict[str, Declaration]
    """By JavaScript path, or by `package:NAME`."""
    contracts: dict[str, Contract] = {}
    """By source."""
    facades: dict[str, str] = {}
    """By entry point: the source that it only passes on, and whose declarations have the types."""
    bugs: tuple[Finding, ...] = ()
    """What the types suggest is wrong in the original, at its own lines. The code is left as it is."""
    notes: tuple[str, ...] = ()
    followed: bool = False
    """Whether it kept the types of an earlier survey."""
    derived: bool = False
    """Whether types were derived from the dependencies, for which values are followed through all files."""
    format: str = ""
    setting: str = ""
    """A digest of the compiler's options and the installed versions that the drafts were checked under."""
    lifted: str | None = None
    """The `@types` release that it was given as a contract."""
    width: int | None = None
    """The longest line that it may write."""
    measures: Measures | None = None
    """Of a survey of the whole."""


class Shown(BaseModel, frozen=True):
    """In a comparison: all that the compiler worker infers from, besides its unit's sources and its tree."""

    observations: JsonValue
    """Those that were made in the unit's own files."""
    excerpts: dict[str, str]
    """By source: what was retrieved of it."""
    targets: dict[str, str]
    """Of the excerpts."""
    entries: tuple[str, ...]
    """The files that are loaded by code which is not shown."""
    cyclic: tuple[str, ...]
    width: int | None


class Outline(BaseModel, frozen=True):
    """What a declaration file exports, and the modules that it imports besides Node's."""

    types: tuple[str, ...]
    values: tuple[str, ...]
    imports: tuple[str, ...]
    is_facade: bool
    """It declares nothing itself."""
    obstacle: str | None = None
    """Why no source could take its types."""


class Reach(BaseModel, frozen=True):
    """How much of the sources a recording saw."""

    functions: dict[str, int]
    """By file: how many it has."""
    called: dict[str, list[int]]
    """By file: the sites of those that were called."""

    @classmethod
    def of_all(cls, reaches: Sequence["Reach"]) -> "Reach":
        functions = {file: count for each in reaches for file, count in each.functions.items()}
        called = {file: sorted({it for each in reaches for it in each.called.get(file, ())}) for file in functions}
        return cls(functions=functions, called={file: sites for file, sites in called.items() if sites})

    @property
    def unreached(self) -> list[str]:
        """The files with the most functions first."""
        files = (file for file, count in self.functions.items() if count and file not in self.called)
        return sorted(files, key=lambda file: (-self.functions[file], file))

    def __str__(self) -> str:
        called, files = sum(map(len, self.called.values())), sum(map(bool, self.functions.values()))
        total = sum(self.functions.values())
        return f"{called} of {total} functions, in {len(self.called)} of the {files} files that have any"


def outline(declarations: str) -> Outline:
    with closing(Service(SOURCE)) as service:
        return Outline.model_validate(service.call("", "outline", {"text": declarations}))


def observe(folder: Path, files: Sequence[str], run_tests: Callable[[Mapping[str, str]], object]) -> JsonValue:
    """Instrument `files` in a throwaway checkout of the base, and record the values that its tests pass through them.

    `run_tests` runs the test command in `folder` with the given extra environment. Its outcome does not matter.
    """
    with closing(Service(SOURCE)) as service, tempfile.TemporaryDirectory(dir=folder.parent) as traces:
        scripts = [file for file in files if not is_component(file)]
        service.call("", "instrument", {"root": str(folder), "files": scripts, "traces": traces})
        run_tests(UNATTENDED)
        observations: JsonValue = service.call("", "collect", {"traces": traces})
        return observations


def record(folder: Path, files: Sequence[str], run: Callable[[Mapping[str, str]], object]) -> tuple[JsonValue, Reach]:
    """As `observe`, for any command: its code may go through a bundler, and run in a browser. None if none ran."""
    files = [file for file in files if not is_component(file)]
    with (
        closing(Service(SOURCE)) as service,
        tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as traces,
        collecting(Path(traces)) as collector,
    ):
        request = {"root": str(folder), "files": files, "traces": traces, "collector": collector}
        counts = service.call("", "instrument", request)
        # The lint step of react-scripts would fail on the instrumented code.
        run({"DISABLE_ESLINT_PLUGIN": "true"})
        time.sleep(_LAST_WORDS)
        observations = service.call("", "collect", {"traces": traces})
    called: dict[str, list[int]] = {}
    for file, site in (each.split(":") for each in observations["facts"].pop("called", ())):
        called.setdefault(files[int(file)], []).append(int(site))
    reach = Reach(functions=dict(zip(files, counts, strict=True)), called=called)
    return observations if observations["facts"] or called else None, reach


def survey(
    folder: Path,
    targets: Mapping[str, str],
    entries: Sequence[str],
    observations: JsonValue,
    *,
    contracts: Mapping[str, str] | None = None,
    committed: Sequence[str] | None = None,
    withheld: Sequence[str] = (),
    width: int | None = None,
    on_progress: Callable[[str], None] | None = None,
    witness: Witness | None = None,
    importers: Sequence[str] | None = None,
    isolated: bool = False,
) -> Survey:
    """Work out each source's declarations from observations, JSDoc, use and call sites. Writes nothing.

    `folder` holds the base with the root `tsconfig.json` of the result, and with dependencies' types installed.
    `entries` are the sources that the package's users load directly. `observations` is None without tests.
    `contracts` names the project's own declaration file for each source that has one.
    `committed` lists the JavaScript that git tracks. Any other is generated, so no declaration is put beside it.
    The declarations of `withheld` files hold none of their values or comments.
    `width` is the project's limit on the length of a line, if it has one.
    With a `witness`, the types that it contradicts are corrected.
    With `importers`, the targets are one part of a workspace, and these sources of other parts import them.
    If it is `isolated`, a source's declarations are what its own text says, and no others name its types.
    """
    params = _request(folder, targets, entries, observations, committed, withheld, width) | {
        "contracts": dict(contracts or {}),
        "hasWitness": witness is not None,
        "vue": str(vue_toolchain()) if any(map(is_vue, targets)) else None,
        "importers": importers,
        "isolated": isolated,
    }
    with closing(Service(SOURCE)) as service:
        reply = service.call("", "survey", params, on_progress, _answering(witness))
    return Survey.model_validate(reply | {"format": FORMAT})


def follow(
    folder: Path,
    targets: Mapping[str, str],
    entries: Sequence[str],
    observations: JsonValue,
    earlier: JsonValue,
    changes: Changes,
    *,
    committed: Sequence[str] | None = None,
    withheld: Sequence[str] = (),
    width: int | None = None,
    on_progress: Callable[[str], None] | None = None,
    witness: Witness | None = None,
    importers: Sequence[str] | None = None,
) -> Survey | str:
    """The same from the `earlier` survey, of which all is kept that still holds. Or the reason why that cannot serve.

    `observations` are those of the edited sources and the ones near them.
    """
    params = (
        _request(folder, targets, entries, observations, committed, withheld, width)
        | {"earlier": earlier, "hasWitness": witness is not None, "importers": importers}
        | changes.model_dump()
    )
    with closing(Service(SOURCE)) as service:
        reply = service.call("", "follow", params, on_progress, _answering(witness))
    if "survey" not in reply:
        return str(reply["reason"])
    kept = {key: earlier[key] for key in ("lifted", "derived") if isinstance(earlier, dict) and key in earlier}
    return Survey.model_validate(reply["survey"] | {"format": FORMAT, "followed": True} | kept)


def updated(earlier: Any, fresh: Any, renames: Mapping[str, str]) -> JsonValue:
    """Earlier observations, with those of some files replaced. A replaced file keeps its number and loses its name."""
    earlier, fresh = (each or {"files": [], "facts": {}} for each in (earlier, fresh))
    files = [renames.get(file, file) for file in earlier["files"]]
    files = ["" if file in fresh["files"] else file for file in files]

    def renumbered(text: str) -> str:
        return _SITE.sub(lambda site: f" {int(site[1]) + len(files)}:", text)

    facts = {
        subject: labels
        for subject, labels in earlier["facts"].items()
        if all(files[int(number)] for number in _SITE.findall(subject)[:1])
    }
    facts |= {renumbered(subject): list(map(renumbered, labels)) for subject, labels in fresh["facts"].items()}
    return {"files": [*files, *fresh["files"]], "facts": facts}


def _answering(witness: Witness | None) -> Callable[[object], JsonValue] | None:
    return (lambda question: witness(Drafts.model_validate(question))) if witness else None


def _request(
    folder: Path,
    targets: Mapping[str, str],
    entries: Sequence[str],
    observations: JsonValue,
    committed: Sequence[str] | None,
    withheld: Sequence[str],
    width: int | None,
) -> dict[str, object]:
    return {
        "root": str(folder),
        "targets": dict(targets),
        "entries": list(entries),
        "observations": observations,
        "committed": None if committed is None else list(committed),
        "withheld": list(withheld),
        "width": width,
    }
