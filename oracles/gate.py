"""What every gate is given, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, BaseModel

from oracles.masking import masked

__all__ = ["Finding", "Gate", "GateResult", "Subject", "Tree"]


class Finding(BaseModel, frozen=True):
    file: str
    """Relative to the project's folder, with forward slashes."""
    line: int
    """From 1."""
    reason: Annotated[str, AfterValidator(masked)]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


class GateResult(BaseModel, frozen=True):
    name: str
    result: Literal["pass", "fail", "could not run"]
    findings: tuple[Finding, ...] = ()
    """Why it failed or could not run."""
    notes: tuple[Finding, ...] = ()
    """Worth a look, and not held against the tree."""


class Tree(Protocol):
    """The files of a project at one commit, by their path from the project's folder."""

    def paths(self) -> list[str]:
        """Every regular file, sorted. Symbolic links and submodules are left out."""

    def read(self, path: str) -> bytes: ...

    def __contains__(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Subject:
    """A migration to judge."""

    base: Tree
    """The project before."""
    head: Tree
    """The project after."""
    folder: Path
    """A disposable checkout of `head`, with dependencies installed."""
    scope: Mapping[str, str | None]
    """Each file to judge: its path in `base`, and its path in `head`, or None for the gate to find that."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    """The path that the branch's build writes for each source, where that build takes out what the compiler adds."""
    built: Mapping[str, tuple[bytes, bytes]] = field(default_factory=dict)
    """For each source that was built: the JavaScript that ran at the base, and the file that the build wrote."""
    stamp: str | None = None
    """Subjects with the same stamp have the same base and head, so a gate may keep what it found for the first."""


class Gate(Protocol):
    name: str

    def judge(self, subject: Subject) -> GateResult: ...
