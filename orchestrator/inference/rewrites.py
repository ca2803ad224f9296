"""The Python side of the rewriter, which proposes the rewrites of `--modern`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from oracles.gate import Finding
from oracles.node import Service

SOURCE = Path(__file__).with_name("rewriter")


class Proposal(BaseModel, frozen=True):
    texts: dict[str, str] = {}
    """The files that change, by their old paths. Only the kind "modules" has the rest."""
    converted: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    """Those that need no edit to be modules."""
    renames: dict[str, str] = {}
    names: dict[str, tuple[str, ...]] = {}
    """By renamed file: what an ES module can import from it by name."""
    folders: tuple[str, ...] = ()
    """Those that stay CommonJS as a whole."""
    kept: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()


class Rewriter:
    def __init__(self) -> None:
        self._service = Service(SOURCE)

    def propose(
        self,
        kind: str,
        texts: Mapping[str, str],
        typed: Mapping[str, str],
        refused: Mapping[str, Sequence[int]],
        package: object = None,
    ) -> Proposal:
        """`refused` has the positions to leave alone, with -1 for a whole file. See `modules.ts` for `package`.

        `typed` has the TypeScript of those `texts` that are migrated already. Their results are TypeScript too.
        """
        request = {"kind": kind, "texts": texts, "typed": typed, "refused": refused, "package": package}
        return Proposal.model_validate(self._service.call("", "rewrite", request))

    def finish(self, texts: Mapping[str, str], *, fields: bool, real_endings: bool) -> dict[str, str]:
        """Of these migrated files, those that gain real fields, or import others by their real names."""
        return dict(self._service.call("", "finish", {"texts": texts, "fields": fields, "realEndings": real_endings}))

    def close(self) -> None:
        self._service.close()
