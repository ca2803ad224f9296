"""What a run lends its task."""

import json
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import JsonValue

from oracles.node import cache_folder
from oracles.process import Finished
from orchestrator.common.failures import require_room
from orchestrator.contracts import Earlier, Edits
from orchestrator.git.lineage import before_deleting
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.attended_command import attend
from orchestrator.runtime.cancellation import Cancellation
from orchestrator.runtime.crash_points import CrashPoint, reached
from orchestrator.runtime.events import Events
from orchestrator.runtime.signals import Signals
from orchestrator.runtime.workspace import Workspaces
from orchestrator.runtime.world import World
from orchestrator.store.journal import Journal
from orchestrator.store.schema import TaskValue, to_json


class RunContext:
    def __init__(
        self,
        base: Snapshot,
        workspaces: Workspaces,
        journal: Journal,
        events: Events,
        cancellation: Cancellation,
        signals: Signals,
        earlier: Earlier | None,
        world: World,
        prefix: str = "",
    ) -> None:
        """`prefix` keeps the remembered values of two stages of one run apart."""
        self._prefix = prefix
        self.say = events.say
        self.note = events.note
        self.waiting_for = events.waiting_for
        self.unlent = world.unlent
        self.ctrl_c = signals.diverted
        self._show = events.show
        self._world = world
        self._base = base
        self._workspaces = workspaces
        self._journal = journal
        self._cancellation = cancellation
        self._earlier = earlier
        self._turns: dict[str, threading.Lock] = {}

    def workspace(self, name: str, edits: Edits) -> Path:
        self._cancellation.check()
        return self._workspaces.checkout(f"task-{name}", self._base, edits)

    def hosting(self, folder: Path) -> AbstractContextManager[None]:
        return self._world.hosting(self._workspaces, folder)

    def attend(self, command: str, folder: Path, env: Mapping[str, str], is_over: Callable[[], bool]) -> Finished:
        return attend(command, folder, env, self._show, is_over)

    def of_this_base(self, prefix: str) -> list[JsonValue]:
        return [json.loads(memory.value) for memory in self._journal.memories_of_base(prefix)]

    def earlier(self) -> Earlier | None:
        return self._earlier

    def before_deleting(self, paths: Collection[str]) -> Iterator[Edits]:
        repository = self._base.repository
        for commit in before_deleting(repository, self._base.commit, paths):
            with Snapshot(repository, commit) as then:
                edits = self._base.edits_to(then)
            yield edits

    def remember(self, key: str, compute: Callable[[], JsonValue]) -> JsonValue:
        key = self._prefix + key
        with self._turns.setdefault(key, threading.Lock()):
            memory = self._journal.memory(key)
            if memory is None:
                memory = TaskValue(run=self._journal.run.id, key=key, value=to_json(compute()))
                reached(CrashPoint.VALUE_COMPUTED)
                self._cancellation.check()
                if cache_folder().is_dir():
                    require_room(cache_folder())
                self._journal.add(memory)
                reached(CrashPoint.VALUE_STORED)
        # Read back even the first time, so that a resume sees exactly what an unbroken run sees.
        value: JsonValue = json.loads(memory.value)
        return value
