"""The judge of `--modern`: whether one kind of rewrite keeps to its conditions, and what a program could still tell."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from oracles.gate import Finding
from oracles.node import Service
from oracles.typescript import SOURCE


class Refusal(Finding, frozen=True):
    at: int | None = None
    """Where the refused rewrite starts in the text before it, in UTF-16 units. None stands for the whole file."""


class Ruling(BaseModel, frozen=True):
    findings: tuple[Refusal, ...]
    notes: tuple[Finding, ...]


class RewriteJudge:
    def __init__(self) -> None:
        self._service = Service(SOURCE)

    def judge(
        self, kind: str, folder: Path, before: Mapping[str, str], after: Mapping[str, str], renames: Mapping[str, str]
    ) -> Ruling:
        """`before` has all of the project's JavaScript, and `after` the files that change, by their old paths.

        For the kind "modules", `folder` is an installed checkout of `before`.
        """
        request = {"kind": kind, "folder": str(folder.resolve()), "before": before, "after": after, "renames": renames}
        return Ruling.model_validate(self._service.call("", "rewrite", request))

    def erase(self, path: str, text: str) -> str:
        """The JavaScript of a TypeScript file, in the same places."""
        return str(self._service.call("", "erase", [path, text]))

    def close(self) -> None:
        self._service.close()
