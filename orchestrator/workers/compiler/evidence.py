"""What the compiler and the project's tests tell us about the base, before any unit is migrated."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, JsonValue

from oracles.node import Service

SOURCE = Path(__file__).with_name("typist")


class Declaration(BaseModel, frozen=True):
    """A declaration file for JavaScript: a file that is not migrated (yet), or a package without types."""

    path: str
    text: str
    uses: tuple[str, ...]
    """The files and packages that it imports, as keys of `Survey.declarations`."""


class Survey(BaseModel, frozen=True):
    evidence: dict[str, JsonValue]
    """By source, for its brief."""
    uses: dict[str, tuple[str, ...]]
    """By source: what it will import once migrated, types included, as keys of `declarations`."""
    declarations: dict[str, Declaration]
    """By JavaScript path, or by `package:NAME`."""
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


def survey(folder: Path, targets: Mapping[str, str], entries: Sequence[str], observations: JsonValue) -> Survey:
    """Work out each source's declarations from observations, JSDoc, use and call sites. Writes nothing.

    `folder` holds the base with the root `tsconfig.json` of the result, and with dependencies' types installed.
    `entries` are the sources that the package's users load directly. `observations` is None without tests.
    """
    with closing(Service(SOURCE)) as service:
        params = {"root": str(folder), "targets": dict(targets), "entries": list(entries), "observations": observations}
        return Survey.model_validate(service.call("", "survey", params))
