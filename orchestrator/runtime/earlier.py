"""The run that a new one follows."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from pydantic import JsonValue

from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.store import runs
from orchestrator.store.database import Database
from orchestrator.store.journal import Journal
from orchestrator.store.schema import Run


class EarlierRun:
    def __init__(self, journal: Journal, snapshot: Snapshot, now: str) -> None:
        self.journal = journal
        self.base = EditedTree(snapshot)
        self._repository = snapshot.repository
        self._now = now

    @cached_property
    def renames(self) -> Mapping[str, str]:
        return self._repository.renames(self.journal.start(), self._now)

    def recall(self, key: str) -> JsonValue:
        memory = self.journal.memory(key)
        value: JsonValue = json.loads(memory.value) if memory else None
        return value


@contextmanager
def followed_by(run: Run, database: Database, base: Snapshot) -> Iterator[EarlierRun | None]:
    """None too if that run has been removed, or git has pruned its base."""
    earlier = runs.get(database, run.earlier) if run.earlier else None
    journal = Journal(database, earlier) if earlier else None
    if journal is None or base.repository.commit(journal.start()) is None:
        yield None
        return
    with Snapshot(base.repository, journal.start()) as snapshot:
        yield EarlierRun(journal, snapshot, base.commit)
