"""A folder in which a project's commands run: what they change there, and what they print."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from oracles import process
from oracles.gate import Tree
from oracles.masking import masked

_LINES = 12
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOISE = re.compile(r"\s*$|npm (warn|notice)|npm (error|ERR!) (A complete log|\s*/.*\.log)|\s+at .*node:", re.I)
# How ESLint, tsc, standard and Prettier name a file that has an error, and not only a warning.
_FAULTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?P<file>\S.*)\n(?: +\d+:\d+ +warning .*\n)* +(?P<line>\d+):\d+ +error +(?P<what>.*)",
        r"^(?P<file>\S.*?)[(:](?P<line>\d+)[,:]\d+(?:\):| -) error (?P<what>.*)",
        r"^  (?P<file>\S.*?):(?P<line>\d+):\d+: (?P<what>.*)(?<!\(warning\))$",
        r"^\[warn\] (?P<file>\S+)(?P<line>)(?P<what>)$",
    )
]


class Outcome(BaseModel, frozen=True):
    failure: str | None = None
    """How it failed, such as "exits with code 1"."""
    output: str = ""
    """The end of it, if it failed."""
    faults: dict[str, tuple[int, str]] = {}
    """The first error that the output reports in each tracked file, with its line."""
    changed: tuple[str, ...] = ()
    """Tracked files."""
    needs_build: bool = False
    """It passed only once the project was built."""


class Checkout:
    def __init__(self, tree: Tree, write: Callable[[], Path], environment: Mapping[str, str]) -> None:
        """`write` makes the tracked files exact, in the same folder each time. All else there is deleted now."""
        self._tree, self._write = tree, write
        self._environment = {**process.UNATTENDED, **environment}
        for child in write().iterdir():
            if child.name != ".git":
                _remove(child)
        self.folder = write()

    def run(self, command: str | Sequence[str], package: str, timeout: float) -> Outcome:
        """Tracked files that it changes are put back."""
        before = self._stamps()
        finished = process.run(command, self.folder / package, env=self._environment, timeout=timeout)
        touched = [path for path, stamp in self._stamps().items() if stamp != before[path]]
        changed = tuple(path for path in touched if not self._is_intact(path, before[path]))
        if changed:
            self._write()
        if not finished.code:
            return Outcome(changed=changed)
        process.raise_if_disk_full(finished.output, self.folder)
        failure = f"is still running after {timeout:g} s" if finished.timed_out else f"exits with code {finished.code}"
        output = portable(finished.output, self.folder)
        lines = [line[:200] for line in output.splitlines() if not _NOISE.match(line)]
        faults = self._faults(output, package)
        return Outcome(failure=failure, output="\n".join(lines[-_LINES:]), faults=faults, changed=changed)

    @contextmanager
    def leaving_no_trace(self) -> Iterator[None]:
        """So that what one step leaves behind cannot make a later one pass, or get into a tarball."""
        before = set(self.paths())
        yield
        for path in sorted(set(self.paths()) - before, reverse=True):
            _remove(self.folder / path)
        self._write()

    def paths(self) -> Iterator[str]:
        """Its files and folders, without the dependencies."""
        for parent, folders, files in os.walk(self.folder):
            folders[:] = [name for name in folders if name not in ("node_modules", ".git", ".yarn")]
            here = f"{parent}/".removeprefix(f"{self.folder}/")
            yield from (here + name for name in (*folders, *files))

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        def stamp(path: str) -> tuple[int, ...]:
            try:
                found = os.lstat(f"{self.folder}/{path}")
            except OSError:
                return ()
            return found.st_mode & stat.S_IXUSR, found.st_ino, found.st_size, found.st_mtime_ns

        return {path: stamp(path) for path in self._tree.paths()}

    def _is_intact(self, path: str, before: tuple[int, ...]) -> bool:
        file = self.folder / path
        # Managers make a `bin` file executable, so only the loss of that bit is a change.
        is_kept = file.is_file() and (not before[:1] or not before[0] or os.access(file, os.X_OK))
        return is_kept and file.read_bytes() == self._tree.read(path)

    def _faults(self, output: str, package: str) -> dict[str, tuple[int, str]]:
        faults: dict[str, tuple[int, str]] = {}
        for found in (found for pattern in _FAULTS for found in pattern.finditer(output)):
            for path in map(os.path.normpath, (os.path.join(package, found["file"]), found["file"])):
                if path in self._tree:
                    faults.setdefault(path, (max(int(found["line"] or 1), 1), " ".join(found["what"].split())[:200]))
                    break
        return faults


def portable(text: str, folder: Path) -> str:
    """The same in every checkout, and safe to store."""
    text = _COLOUR.sub("", text)
    # The project may be one folder of its repository.
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    for root in (folder.resolve(), folder, top.resolve()):
        text = text.replace(f"{root.absolute().as_uri()}/", "").replace(f"{root}/", "").replace(str(root), ".")
    return masked(text.encode(errors="replace").decode())


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            _remove(child)
        path.rmdir()
