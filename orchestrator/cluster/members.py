"""Knows which of the cluster's workers are alive and what each has been sent, and finds one for each job.

A job is tied to the worker that has its blobs, so it is this module, and not Dask, that moves it when that one is lost.
"""

import asyncio
import contextlib
import pickle
import re
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oracles.errors import Stopped
from orchestrator.cluster import messages, relay
from orchestrator.cluster.link import RESUME, Link

SILENCE = 30.0
"""Seconds without a sign of life, after which a worker, the scheduler or the coordinator is given up by the others."""
_BEAT = 1.0
_BATCH = 8_000_000
"""Bytes of blobs in one message."""
_INSTALL = f"Install the same versions there and restart it, {RESUME}"


@dataclass(frozen=True)
class Job:
    request: messages.Request
    blobs: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    """Those that the request names."""


class Done(NamedTuple):
    worker: str
    reply: object
    started: float


@dataclass(eq=False)
class Lost(Exception):
    """A worker went away with a job."""

    worker: str
    started: bool


@dataclass(eq=False)
class _Member:
    address: str
    threads: int
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    hosting: bool = False
    sent: set[str] = field(default_factory=set)
    steps: int = 0
    """How many jobs of the set-up it has done."""
    busy: int = 0
    judging: bool = False
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    gone: asyncio.Event = field(default_factory=asyncio.Event)


class Members:
    """All but its making happens on one event loop."""

    def __init__(self, link: Link, patience: float) -> None:
        """`patience` is the seconds for which a job waits while the cluster has no worker."""
        self.news: deque[str] = deque()
        self.notes: deque[tuple[str, str]] = deque()
        """Each with the worker whose task made it."""
        self._link = link
        self._patience = patience
        self._versions = relay.versions()
        self._members: dict[str, _Member] = {}
        self._keepers: dict[str, asyncio.Task[None]] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._failure: Stopped | None = None
        self._said_empty = False

    async def join(self) -> list[int]:
        """The threads of each worker, once there is one."""
        await self._link.connect()
        try:
            await self._require_ours(None)
        except (OSError, RuntimeError):
            self._lose_scheduler()
        await self._refresh()
        self._watcher = asyncio.create_task(self._watch())
        await self._until(lambda: list(self._members.values()) if len(self._members) == len(self._keepers) else [])
        return [member.threads for member in self._members.values()]

    async def do(self, setup: Sequence[Job], job: Job) -> Done:
        """Each worker does the jobs of `setup` first, once."""
        judges = isinstance(job.request, messages.Judge)
        free = await self._until(
            lambda: [m for m in self._members.values() if m.busy < m.threads and not (judges and m.judging)]
        )
        # Of equals the first, whose compilers are the warmest. A worker that is never needed installs nothing.
        member = min(free, key=lambda each: (each.busy, not each.steps))
        member.busy, member.judging = member.busy + 1, member.judging or judges
        lost = Lost(member.address, started=False)
        working = asyncio.create_task(self._do(member, setup, job, lost))
        going = asyncio.create_task(member.gone.wait())
        try:
            await asyncio.wait([working, going], return_when=asyncio.FIRST_COMPLETED)
            if working.done() and not working.cancelled() and not isinstance(working.exception(), Lost):
                return working.result()
        finally:
            working.cancel()
            going.cancel()
            member.busy, member.judging = member.busy - 1, member.judging and not judges
            self._wake()
        self._lose(member)
        await self._refresh()
        raise lost

    async def leave(self) -> None:
        """Have the workers end their children and remove their files. One that cannot be told does so by its lease."""
        hosts = [member for member in self._members.values() if member.hosting]
        self._members.clear()
        for task in asyncio.all_tasks() & {self._watcher, *self._keepers.values()}:
            task.cancel()
        ends = [self._link.on_worker(member.address, relay.end, member.session) for member in hosts]
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*ends, return_exceptions=True), 5)
        await self._link.close()

    async def _do(self, member: _Member, setup: Sequence[Job], job: Job, lost: Lost) -> Done:
        async def ask(request: messages.Request) -> object:
            link, arguments = self._link, (member.session, pickle.dumps(request))
            try:
                if not member.hosting:
                    member.hosting = True
                    await link.on_worker(member.address, relay.start, member.session, SILENCE)
                if isinstance(request, messages.Store):
                    body = await link.on_worker(member.address, relay.tell, *arguments)
                else:
                    body = await link.task(member.address, type(request).__name__.lower(), relay.ask, *arguments)
            except Exception as error:
                raise lost from error
            if body is None:
                raise lost
            if isinstance(reply := pickle.loads(body), messages.Refused):
                where = f"On the cluster's worker {member.address}"
                self._failure = Stopped(f"{where}: {reply.message}", reply.next_step)
                raise self._failure
            return reply

        async def ship(blobs: Mapping[str, Callable[[], bytes]]) -> None:
            batches = _batches({name: read for name, read in blobs.items() if name not in member.sent})
            while batch := await asyncio.to_thread(next, batches, None):
                await ask(messages.Store(batch))
                member.sent.update(batch)

        async with member.turn:
            if self._failure:
                raise self._failure
            if not member.steps:
                self.news.append(f"Setting up the cluster's worker {member.address}")
            for step in setup[member.steps :]:
                await ship(step.blobs)
                if isinstance(notes := await ask(step.request), list):
                    self.notes.extend((member.address, note) for note in notes)
                member.steps += 1
            await ship(job.blobs)
        lost.started, started = True, time.time()
        return Done(member.address, await ask(job.request), started)

    async def _until(self, wanted: Callable[[], list[_Member]]) -> list[_Member]:
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._patience
        while True:
            if self._failure:
                raise self._failure
            if found := wanted():
                return found
            if self._members:
                deadline = clock() + self._patience
            elif clock() > deadline:
                raise Stopped(
                    f"The cluster at {self._link.address} has had no worker for {self._patience:g} s.",
                    f"Start one with `dask worker {self._link.address}`, {RESUME}",
                )
            elif not self._keepers and not self._said_empty:
                self._said_empty = True
                self.news.append(f"The cluster has no worker: waiting up to {self._patience:g} s for one")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _BEAT)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_BEAT)
            await self._refresh()

    async def _refresh(self) -> None:
        try:
            workers = await asyncio.wait_for(self._link.workers(), SILENCE)
        except Exception:
            self._lose_scheduler()
            return
        for address in self._keepers.keys() - workers.keys():
            self._drop(address)
        for address in sorted(workers.keys() - self._keepers.keys()):
            self._keepers[address] = asyncio.create_task(self._keep(_Member(address, workers[address])))

    async def _keep(self, member: _Member) -> None:
        """Dask itself waits five minutes for a silent worker."""
        try:
            await self._require_ours(member.address)
            self._members[member.address], self._said_empty = member, False
            self._wake()
            while True:
                await asyncio.sleep(SILENCE / 6)
                await asyncio.wait_for(self._link.on_worker(member.address, relay.renew, member.session), SILENCE)
        except Stopped as failure:
            self._failure = failure
            self._wake()
        except Exception:
            self._drop(member.address)

    async def _require_ours(self, worker: str | None) -> None:
        """Of a worker, or else of the scheduler, which unpickles each task."""
        link = self._link
        who = f"The cluster's worker {worker}" if worker else f"The scheduler at {link.address}"
        try:
            asking = link.on_worker(worker, relay.versions) if worker else link.on_scheduler(relay.versions)
            theirs = await asyncio.wait_for(asking, SILENCE)
        except Exception as error:
            # What fails while Dask unpickles the function comes back as a plain Exception.
            if not re.search("ModuleNotFoundError|ImportError|AttributeError", repr(error)):
                raise
            raise Stopped(f"{who} lacks this version of stepstone.", _INSTALL) from error
        for name, ours in self._versions.items():
            if theirs.get(name) != ours:
                raise Stopped(f"{who} has {name} {theirs.get(name)}, and this machine has {ours}.", _INSTALL)

    def _lose_scheduler(self) -> None:
        lost = Stopped(f"Lost the Dask scheduler at {self._link.address}.", f"Start the cluster again, {RESUME}")
        self._failure = self._failure or lost
        for address in list(self._keepers):
            self._drop(address)
        self._wake()

    def _lose(self, member: _Member) -> None:
        """If Dask still lists it, it is taken on again, as a new member."""
        if not member.gone.is_set():
            self._drop(member.address)

    def _drop(self, address: str) -> None:
        self._keepers.pop(address).cancel()
        if member := self._members.pop(address, None):
            member.gone.set()
            if not self._failure:
                self.news.append(f"Lost the cluster's worker {address}")
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _batches(blobs: Mapping[str, Callable[[], bytes]]) -> Iterator[dict[str, bytes]]:
    batch, size = {}, 0
    for name, read in blobs.items():
        batch[name] = read()
        if (size := size + len(batch[name])) > _BATCH:
            yield batch
            batch, size = {}, 0
    yield batch
