"""What the compiler and the project's tests tell us about the base, before any unit is migrated."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, JsonValue

from oracles.gate import Finding
from oracles.node import Service

SOURCE = Path(__file__).with_name("typist")


class Declaration(BaseModel, frozen=True):
    """A declaration file for JavaScript: a file that is not migrated (yet), or a package without types."""

    path: str
    text: str
    uses: tuple[str, ...]
    """The files and packages that it imports, as keys of `Survey.declarations`."""
    ambient: bool = False
    """It declares its module by name, so the compiler finds it only if the tsconfig includes it."""


class Contract(BaseModel, frozen=True):
    """A declaration file of the project's own, whose types have moved into its source."""

    path: str
    text: str | None
    """What the file holds once the source is migrated: a re-export, or None if it is where the build now writes."""


class Survey(BaseModel, frozen=True):
    evidence: dict[str, JsonValue]
    """By source, for its brief."""
    uses: dict[str, tuple[str, ...]]
    """By source: what it will import once migrated, types included, as keys of `declarations`."""
    declarations: dict[str, Declaration]
    """By JavaScript path, or by `package:NAME`."""
    contracts: dict[str, Contract] = {}
    """By source."""
    bugs: tuple[Finding, ...] = ()
    """What the types suggest is wrong in the original, at its own lines. The code is left as it is."""
    notes: tuple[str, ...] = ()


def observe(folder: Path, files: Sequence[str], run_tests: Callable[[Mapping[str, str]], object]) -> JsonValue:
    """Instrument `files` in a throwaway checkout of the base, and record the values that its tests pass through them.

    `run_tests` runs the test command in `folder` with the given extra environment. Its outcome does not matter.
    """
    with closing(Service(SOURCE)) as service, tempfile.TemporaryDirectory(dir=folder.parent) as traces:
        service.call("", "instrument", {"root": str(folder), "files": list(files), "traces": traces})
        run_tests({})
        observations: JsonValue = service.call("", "collect", {"traces": traces})
        return observations


def survey(
    folder: Path,
    targets: Mapping[str, str],
    entries: Sequence[str],
    observations: JsonValue,
    *,
    contracts: Mapping[str, str] | None = None,
    committed: Sequence[str] | None = None,
) -> Survey:
    """Work out each source's declarations from observations, JSDoc, use and call sites. Writes nothing.

    `folder` holds the base with the root `tsconfig.json` of the result, and with dependencies' types installed.
    `entries` are the sources that the package's users load directly. `observations` is None without tests.
    `contracts` names the project's own declaration file for each source that has one.
    `committed` lists the JavaScript that git tracks. Any other is generated, so no declaration is put beside it.
    """
    params = {
        "root": str(folder),
        "targets": dict(targets),
        "entries": list(entries),
        "observations": observations,
        "contracts": dict(contracts or {}),
        "committed": None if committed is None else list(committed),
    }
    with closing(Service(SOURCE)) as service:
        return Survey.model_validate(service.call("", "survey", params))
