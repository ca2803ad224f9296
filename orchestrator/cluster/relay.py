"""All that runs inside a Dask worker. It starts a host process for each run, and passes bytes to and fro.

A host ends, with its children and its files, when its input closes: at the end of the run, when the coordinator
stops renewing its lease, or when the Dask worker dies.
"""

import asyncio
import contextlib
import hashlib
import itertools
import queue
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO

_HEADER = struct.Struct("!QQ")
_hosts: dict[str, "_Host"] = {}


def write_frame(pipe: IO[bytes], number: int, body: bytes) -> None:
    pipe.write(_HEADER.pack(number, len(body)))
    pipe.write(body)
    pipe.flush()


def read_frames(pipe: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while len(header := pipe.read(_HEADER.size)) == _HEADER.size:
        number, size = _HEADER.unpack(header)
        if len(body := pipe.read(size)) == size:
            yield number, body


def versions() -> dict[str, str]:
    """What must be the same on every machine. Two checkouts can share a version number, so the code is digested."""
    root, code = Path(__file__).parents[2], hashlib.sha256()
    files = (file for package in ("arms", "oracles", "orchestrator") for file in (root / package).rglob("*.[pt][ys]"))
    for name in sorted(file.relative_to(root).as_posix() for file in files if "sample_repos" not in file.parts):
        code.update(name.encode() + b"\0" + (root / name).read_bytes())
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "distributed": version("distributed"),
        "stepstone": f"build {code.hexdigest()[:8]}",
    }


def start(session: str, lease: float) -> None:
    _hosts[session] = _Host(session, lease)


def renew(session: str) -> None:
    if host := _hosts.get(session):
        host.renewed = time.monotonic()


def ask(session: str, request: bytes) -> bytes | None:
    """The reply, or None if the host is gone. So Dask's own rerun, on a restarted worker, does nothing."""
    host = _hosts.get(session)
    return host.ask(request) if host else None


async def tell(session: str, request: bytes) -> bytes | None:
    """`ask`, for the worker's event loop."""
    return await asyncio.to_thread(ask, session, request)


async def end(session: str) -> None:
    if host := _hosts.get(session):
        await asyncio.to_thread(host.end)


class _Host:
    def __init__(self, session: str, lease: float) -> None:
        self.renewed = time.monotonic()
        self._session = session
        self._numbers = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[bytes | None]] = {}
        self._writing = threading.Lock()
        self._gone = threading.Event()
        # In a session of its own, so that it outlives a signal to the worker's group for long enough to clean up.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "orchestrator.cluster.host", session],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._expire, args=(lease,), daemon=True).start()

    def ask(self, request: bytes) -> bytes | None:
        assert self._process.stdin
        number = next(self._numbers)
        self._waiting[number] = reply = queue.SimpleQueue[bytes | None]()
        try:
            with self._writing:
                write_frame(self._process.stdin, number, request)
            return reply.get()
        except (OSError, ValueError):  # The pipe is broken, or closed.
            return None
        finally:
            del self._waiting[number]

    def end(self) -> None:
        assert self._process.stdin
        with self._writing, contextlib.suppress(OSError):
            self._process.stdin.close()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies:
            for number, body in read_frames(replies):
                self._waiting[number].put(body)
        self.end()  # From here on, no request can be written and then wait for ever.
        self._gone.set()
        _hosts.pop(self._session, None)
        for reply in list(self._waiting.values()):
            reply.put(None)

    def _expire(self, lease: float) -> None:
        while not self._gone.wait(self.renewed + lease - time.monotonic()):
            if time.monotonic() >= self.renewed + lease:
                self.end()
                return
