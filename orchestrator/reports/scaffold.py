"""The net change to the files that no worker writes, such as package.json."""

import posixpath
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from oracles.errors import StepstoneError
from oracles.text import decode_lossless
from orchestrator.common.results import RunResult
from orchestrator.git.command import GitFailed
from orchestrator.git.repository import Repository
from orchestrator.git.trees import Snapshot
from orchestrator.reports import diffs
from orchestrator.reports.modules import Module
from orchestrator.reports.records import ScaffoldChange
from orchestrator.store import records, rewrites

_MOST_LINES = 1500
"""A longer change is a generated one, such as a lock file's."""


@dataclass(frozen=True)
class Shared:
    change: ScaffoldChange
    rows: Sequence[diffs.Row] = ()
    left_out: str = ""
    """Why it has no rows."""


def read(
    connection: sqlite3.Connection, repository: Repository, run: RunResult, modules: Sequence[Module]
) -> list[Shared]:
    """Hand-written configuration comes first."""
    project = connection.execute("SELECT project FROM runs WHERE run = ?", (run.run,)).fetchone()[0]
    own = {project + path for module in modules if module.attempt for path in (module.file, module.target)}
    contents = {path: it for path, it in records.written_files(connection, run.run).items() if path not in own}
    originals = _originals(repository, rewrites.start(run.base, run.rewrites), contents)
    found = list(_changes(project, originals, contents))

    def place(each: Shared) -> tuple[object, ...]:
        file = each.change.file
        return "/" in file, not each.rows, file.startswith("."), each.change.change != "changed", file

    return sorted(found, key=place)


def _originals(repository: Repository, base: str, paths: Collection[str]) -> dict[str, bytes] | None:
    """The one thing that the store lacks. None if git has lost the base, as it may after a rebase."""
    try:
        with Snapshot(repository, base) as snapshot:
            return {path: snapshot.content(snapshot.entries[path]) for path in paths if path in snapshot.entries}
    except (GitFailed, StepstoneError):
        return None


def _changes(project: str, originals: dict[str, bytes] | None, contents: dict[str, bytes | None]) -> Iterator[Shared]:
    for path, after in contents.items():
        before = (originals or {}).get(path)
        if before == after:
            continue
        texts = [decode_lossless(each or b"") for each in (before, after)]
        is_binary = any("\0" in text for text in texts)
        diff = diffs.Diff() if is_binary else diffs.abridged(diffs.between(*texts))
        kind = "removed" if after is None else "added" if before is None else "changed"
        change = ScaffoldChange.model_validate(
            {
                "file": posixpath.relpath(f"/{path}", f"/{project}"),
                "change": "written" if originals is None else kind,
                "added": diff.added,
                "removed": diff.removed,
            }
        )
        if is_binary or diff.added + diff.removed > _MOST_LINES:
            yield Shared(change, left_out="binary" if is_binary else "too long to show")
        else:
            yield Shared(change, diff.rows)
