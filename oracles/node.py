"""Long-lived Node processes, written in TypeScript and built into the user's cache on first use."""

import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from oracles import process
from oracles.errors import StepstoneError, Stopped
from oracles.text import decode_display

TYPESCRIPT = "6.0.3"
NODE_TYPES = "20.19.43"
LEXER = "2.2.0"
"""Of cjs-module-lexer, with which Node finds the names that an ES module can import from CommonJS."""
VUE_TSC = "3.4.5"
OLDEST_NODE = 20
MEMORY = 3_000_000_000
"""Bytes for all services together. Past that, idle processes are ended, at the price of a cold start."""

_services: "weakref.WeakSet[Service]" = weakref.WeakSet()
_services_lock = threading.Lock()
_checksums: dict[tuple[str, int, int, int], int] = {}
_CONTENTS = ".contents.json"
_LAUNCHER = Path(__file__).with_name("launch.ts")
# The compiler makes garbage fast, and recurses deeply on long chains of imports or of operators.
_NODE = ("node", "--max-old-space-size=4096", "--max-semi-space-size=32", "--stack-size=3900")


def cache_folder() -> Path:
    """Where toolchains and workspaces live. Everything in it can be made again."""
    if chosen := os.environ.get("STEPSTONE_CACHE"):
        return Path(chosen).resolve()
    return (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stepstone").resolve()


def require_node() -> None:
    next_step = f"Install Node {OLDEST_NODE} or later, with npm, and run the command again."
    for program in ("node", "npm"):
        if shutil.which(program) is None:
            raise StepstoneError(f"`{program}` is not on the PATH.", next_step)
    version = process.run(["node", "--version"], Path("/")).output.strip()
    major = version.removeprefix("v").partition(".")[0]
    if not major.isdigit() or int(major) < OLDEST_NODE:
        raise StepstoneError(f"Node {version} is too old.", next_step)


def _make_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fill a folder under a lock and move it into place, so that a killed build leaves nothing half made.

    One that has lost or changed a file since is filled again.
    """
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_whole(folder):
            partial = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            files = [file for file in partial.rglob("*") if file.is_file()]
            sums = {str(file.relative_to(partial)): zlib.crc32(file.read_bytes()) for file in files}
            (partial / _CONTENTS).write_text(json.dumps(sums))
            _move_into(partial, folder)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        sums = json.loads((folder / _CONTENTS).read_bytes())
        return all(_checksum(f"{folder}/{name}") == checksum for name, checksum in sums.items())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return False


def _checksum(name: str) -> int:
    """Each start of a service asks, so a file is read again only if it has been touched."""
    found = os.stat(name)
    stamp = name, found.st_ino, found.st_size, found.st_ctime_ns
    if stamp not in _checksums:
        _checksums[stamp] = zlib.crc32(Path(name).read_bytes())
    return _checksums[stamp]


def _move_into(partial: Path, folder: Path) -> None:
    """What else the folder holds stays, since another run may be using it."""
    if not folder.is_dir():
        partial.rename(folder)
        return
    for new in sorted(partial.iterdir(), key=lambda each: each.name == _CONTENTS):
        if (folder / new.name).is_dir():
            (folder / new.name).rename(partial / f"{new.name}.old")
        new.replace(folder / new.name)
    shutil.rmtree(partial)


def _set_up(command: list[str], cwd: Path, what: str) -> None:
    finished = process.run(command, cwd, timeout=600)
    if finished.code:
        process.raise_if_disk_full(finished.output, cwd)
        raise Stopped(
            f"Could not {what} in {cwd.parent}:\n{finished.output[-800:].strip()}\n",
            "Check that npm can reach its registry, then run the command again.",
        )


def toolchain() -> Path:
    """A folder whose `node_modules` holds the pinned compiler."""

    def install(folder: Path) -> None:
        require_node()
        packages = {"typescript": TYPESCRIPT, "@types/node": NODE_TYPES, "cjs-module-lexer": LEXER}
        (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": packages}))
        _set_up(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], folder, "install TypeScript")

    return _make_once(cache_folder() / "toolchains" / f"typescript-{TYPESCRIPT}-{NODE_TYPES}-{LEXER}", install)


def vue_toolchain() -> Path:
    """A folder whose `node_modules` holds Vue's parser and the core of vue-tsc. Only a project with components pays."""

    def install(folder: Path) -> None:
        require_node()
        packages = {"@vue/language-core": VUE_TSC}
        (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": packages}))
        _set_up(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], folder, "install Vue's tools")

    return _make_once(toolchain() / f"vue-{VUE_TSC}", install)


@functools.cache
def _digest(source: Path) -> str:
    digest = hashlib.sha256(_LAUNCHER.read_bytes())
    for file in sorted(source.rglob("*.ts")):
        digest.update(file.relative_to(source).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:16]


def build(source: Path) -> Path:
    """Compile every `.ts` file under `source` to CommonJS, and return the folder that holds the result."""
    tools = toolchain()

    def compile_into(folder: Path) -> None:
        shutil.copytree(source, folder, dirs_exist_ok=True)
        shutil.copy(_LAUNCHER, folder)
        options: dict[str, object] = {"module": "node16", "target": "es2022", "rootDir": "."}
        # Or the compiler works out most types all the same, to learn which imports it may drop.
        options |= {"noCheck": True, "isolatedModules": True, "noResolve": True, "lib": ["es5"], "types": []}
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
        _set_up(["node", str(tools / "node_modules/typescript/bin/tsc")], folder, f"build {source.name}")

    return _make_once(tools / f"{source.name}-{_digest(source)}", compile_into)


class ServiceFailed(Exception):
    """The Node process threw or died."""


class Service:
    """Calls into `main.ts` of a source folder, one JSON line each way.

    A request is `{"method", "params"}`, and its reply is `{"result"}` or `{"error"}`, after any number of
    `{"progress"}` and `{"question"}`. A question waits for a line with its answer. Each `key` (a workspace, say) has a
    process of its own, which keeps its compiler warm and serves one call at a time. A process may be ended between
    calls to free memory, so no call may rely on an earlier one.
    """

    def __init__(self, source: Path) -> None:
        self._source = source
        self._children: dict[str, tuple[process.Child, Any]] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._largest = 0
        with _services_lock:
            _services.add(self)

    def call(
        self,
        key: str,
        method: str,
        params: object,
        on_progress: Callable[[str], None] | None = None,
        on_question: Callable[[Any], object] | None = None,
    ) -> Any:
        with self._turn(key) as (child, log):
            stdin, stdout = child.process.stdin, child.process.stdout
            assert stdin and stdout

            def send(message: object) -> None:
                with suppress(BrokenPipeError):  # It has died, and its log says why.
                    stdin.write(json.dumps(message).encode() + b"\n")
                    stdin.flush()

            send({"method": method, "params": params})
            while (line := stdout.readline()).startswith((b'{"progress"', b'{"question"')) and line.endswith(b"\n"):
                message = json.loads(line)
                if "question" in message:
                    send(on_question(message["question"]) if on_question else None)
                elif on_progress:
                    on_progress(message["progress"])
            if not line.endswith(b"\n"):
                log.seek(0)
                raise ServiceFailed(f"{self._source.name} died: {decode_display(log.read()[-2000:])}")
        reply = json.loads(line)
        if "error" in reply:
            process.raise_if_disk_full(reply["error"])
            raise ServiceFailed(reply["error"])
        return reply["result"]

    @property
    def leaves_room(self) -> bool:
        """Whether it has worked, and so little memory served that another service can work at the same time."""
        return 0 < self._largest < 0.4 * MEMORY

    def close(self) -> None:
        for key in list(self._children):
            self._end(key)
        self._largest = 0

    @contextmanager
    def _turn(self, key: str) -> Iterator[tuple[process.Child, Any]]:
        with self._turns.setdefault(key, threading.Lock()):
            self._make_room(key)
            if key not in self._children:
                built = build(self._source)
                log = tempfile.TemporaryFile()  # noqa: SIM115 - closed in _end
                command = [*_NODE, str(built / "launch.js")]
                pipe = subprocess.PIPE
                self._children[key] = process.Child(command, built, stdin=pipe, stdout=pipe, stderr=log), log
            try:
                yield self._children[key]
            except BaseException:
                # Its reply may still come, and would be taken for the next call's.
                self._end(key)
                raise
            self._largest = max(self._largest, self._resident(key))

    def _resident(self, key: str) -> int:
        entry = self._children.get(key)
        return entry[0].resident() if entry else 0

    def _make_room(self, key: str) -> None:
        """For a process as large as this service has needed. The smallest go first, as the quickest to start again."""
        others = [
            (service._resident(name), service, name)
            for service in _all_services()
            for name in list(service._children)
            if (service, name) != (self, key)
        ]
        excess = self._largest + sum(size for size, *_ in others) - MEMORY
        for size, service, name in sorted(others, key=lambda other: other[0]):
            if excess > 0 and service._turns[name].acquire(blocking=False):
                try:
                    service._end(name)
                finally:
                    service._turns[name].release()
                excess -= size

    def _end(self, key: str) -> None:
        if entry := self._children.pop(key, None):
            child, log = entry
            child.kill()
            log.close()


def crowded() -> bool:
    """Whether a service that works for several callers is too large to have a process for each."""
    services = _all_services()
    needed = sum(service._largest * len(service._turns) for service in services)
    return needed > MEMORY and any(service._largest and len(service._turns) > 1 for service in services)


def _all_services() -> list[Service]:
    with _services_lock:
        return list(_services)
