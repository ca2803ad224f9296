"""Drives the task without the engine: real installs and real gates, with migrations written in the tests."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import JsonValue

from oracles import process
from orchestrator.contracts import Edits, Task
from tests.planner.trees import MemoryTree


class FolderContext:
    def __init__(self, base: MemoryTree, home: Path) -> None:
        self.base = base
        self.home = home
        self.stored: dict[str, str] = {}
        self.notes: list[str] = []
        self.waits: list[str] = []
        self._tracked: dict[str, list[str]] = {}

    def workspace(self, name: str, edits: Edits) -> Path:
        folder, tree = self.home / name, self.base.edited(edits)
        for path in self._tracked.get(name, ()):
            (folder / path).unlink(missing_ok=True)
        self._tracked[name] = tree.paths()
        return write(tree, folder)

    def earlier(self):
        return None

    def remember(self, key: str, compute: Callable[[], JsonValue]) -> JsonValue:
        if key not in self.stored:
            self.stored[key] = json.dumps(compute())
        value: JsonValue = json.loads(self.stored[key])
        return value

    @contextmanager
    def waiting_for(self, what: str) -> Iterator[None]:
        self.waits.append(what)
        yield

    def say(self, message: str) -> None:
        print(message)

    def note(self, message: str) -> None:
        self.notes.append(message)


def write(tree: MemoryTree, folder: Path) -> Path:
    for path, data in tree.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
        if data.startswith(b"#!"):
            (folder / path).chmod(0o755)
    return folder


def migrate(task: Task, texts: Mapping[str, str]) -> Edits:
    """The edits of a tree in which these sources have this TypeScript."""
    targets = task.plan().targets
    renamed = {targets[source]: text.encode() for source, text in texts.items()}
    edits = {**task.scaffold(frozenset(texts)), **dict.fromkeys(texts), **renamed}
    return {**edits, **task.built(edits)}


def shell(command: str, folder: Path) -> str:
    finished = process.run(command, folder, timeout=600)
    assert finished.code == 0, f"{command}\n{finished.output[-3000:]}"
    return finished.output


def clone(tree: MemoryTree, folder: Path) -> Path:
    shell("git init -q && git add -Af", write(tree, folder))
    return folder


def untracked_or_changed(folder: Path) -> list[str]:
    return shell(
        "git ls-files --others --modified --exclude-standard; git ls-files -ci --exclude-standard", folder
    ).split()


def packed(folder: Path, *flags: str) -> set[str]:
    listing = shell(f"npm pack --dry-run --json --silent --ignore-scripts {' '.join(flags)}", folder)
    return {file["path"] for file in json.loads(listing[listing.index("[") :])[0]["files"]}
