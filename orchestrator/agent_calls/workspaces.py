"""Workspaces for programs and people that we do not trust, and what they changed there.

Each has a home of its own, so that a write to `..` shows:

    home/work/       the workspace
    home/BRIEF.md
    home/lent.json   what the workspace held when it was lent
    home/set-aside/  a person's edits outside the brief, and those that a new brief or commit would have overwritten
"""

import hashlib
import json
import os
import posixpath
import shutil
import stat
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from orchestrator.agents import AgentBrief, Command, Ran
from orchestrator.briefs.carry_over import carried, loses_lines
from orchestrator.contracts import Edits, Task
from orchestrator.git.clone import commit_baseline
from orchestrator.git.repository import Repository
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.workspace import FINISHED, Workspaces, cache_of, handoffs_of, remove, short_digest

_NO_FILE = "no file"


class _Lent(BaseModel):
    """Paths are from the workspace's root."""

    attempt: str
    files: dict[str, str]
    """The fingerprint of each file that must stay as it is."""
    sources: dict[str, str] = {}
    """These may change: a build may write over them, and the patch removes them anyway."""
    targets: dict[str, tuple[str, int]]
    """Each one's fingerprint and time."""
    present: list[str]
    """All that it held, without what is inside the folders that the task furnished."""
    beside: list[str] = []
    lineage: str = ""
    """The same for runs that differ only in their base."""
    baseline: dict[str, str] = {}
    """Each target's text before any attempt: that of the last checkpoint, or else its source's."""
    is_retry: bool = False


class Loan:
    def __init__(self, home: Path, repository: Repository, lent: _Lent, *, lasting: bool, is_new: bool = True) -> None:
        prefix = repository.prefix
        self.is_new = is_new
        self.project = repository.folder
        self.brief = home / "BRIEF.md"
        self.folder = home / "work" / prefix
        self._root = home / "work"
        self._prefix = prefix
        self._lent = lent
        self._lasting = lasting

    def is_touched(self) -> bool:
        """Saving a target unchanged counts, since that is how a person accepts a draft."""
        return any(_stamp(self._root / path) != stamp for path, stamp in self._lent.targets.items())

    def changes(self) -> dict[str, str]:
        files = {}
        for path in self._lent.targets:
            file = self._root / path
            if not _is_plain(file, self._root):
                if os.path.lexists(file):
                    files[f"{self._named(path)} (not a plain file)"] = ""
                continue
            files[self._named(path)] = file.read_bytes().decode(errors="surrogateescape")
        return files | dict.fromkeys(map(self._named, self._path_errors()), "")

    def run(self, command: Command, check_running: Callable[[], None]) -> Ran:
        from orchestrator.agent_calls import shell

        ran = shell.run(command.line, self.folder, command.stdin, command.timeout, check_running)
        return replace(ran, files=self.changes())

    def edited(self) -> list[str]:
        """The plain files, targets included, that are not as they were lent."""
        known = self._lent.files | self._lent.sources | {path: stamp[0] for path, stamp in self._lent.targets.items()}
        changed = [path for path, was in known.items() if _fingerprint(self._root / path) != was]
        return [path for path in changed if _is_plain(self._root / path, self._root)]

    def strays(self) -> list[str]:
        """The files outside the brief that are not as they were lent. A source that a build has written is none."""
        known = self._lent.files | {path: was for path, was in self._lent.sources.items() if was != _NO_FILE}
        changed = (path for path, was in known.items() if _fingerprint(self._root / path) != was)
        return [path for path in changed if path not in self._lent.targets]

    def texts(self) -> dict[str, str]:
        """Those of the targets that are plain files, by path from the workspace's root."""
        plain = [path for path in self._lent.targets if _is_plain(self._root / path, self._root)]
        return {path: (self._root / path).read_bytes().decode(errors="surrogateescape") for path in plain}

    def _path_errors(self) -> Iterator[str]:
        """New files are only litter, which no patch takes. A link that leads out was made to be written through."""
        lent, root = self._lent, self._root
        yield from (path for path, was in lent.files.items() if _fingerprint(root / path) != was)
        present = set(lent.present)
        furnished = present - {posixpath.dirname(path) for path in present}
        new = (path for path in _walk(root, furnished) if path not in present)
        yield from (f"{path} (a link out of the workspace)" for path in new if _leads_out(root / path, root))
        # A person's editor and desktop leave files of their own there.
        if not self._lasting:
            yield from (f"../{name}" for name in sorted(set(os.listdir(root.parent)) - set(lent.beside)))

    def _named(self, path: str) -> str:
        return (
            path.removeprefix(self._prefix) if path.startswith(self._prefix) else "../" * self._prefix.count("/") + path
        )


class AgentWorkspaces:
    def __init__(
        self,
        base: Snapshot,
        task: Task,
        sources: Mapping[str, str],
        run: int,
        *,
        slots: Path | None = None,
        lineage: str = "",
        carries: bool = False,
    ) -> None:
        """If it `carries`, a handoff starts with the edits that were pending in an earlier run of the same lineage."""
        self._run, self._lineage, self._carries = run, lineage, carries and bool(lineage)
        self._base = base
        self._furnish = task.furnish
        self._sources = sources
        self._prefix = base.repository.prefix
        self._slots = slots or cache_of(base.repository) / f"agents-{short_digest(self._prefix)}"
        self._handoffs = handoffs_of(base.repository) / f"run-{run}"
        self._turn = threading.Lock()

    def for_slot(self, slot: int, brief: AgentBrief, edits: Edits, attempt: str) -> Loan:
        home = self._slots / str(slot)
        for path in [*home.glob("*"), home / "work/.git"]:
            if path.name not in ("work", "work.manifest") or path.is_symlink():
                remove(path)
        lent = self._lay_out(home, brief, edits, attempt, lasting=False)
        lent.beside = [*os.listdir(home), "BRIEF.md"]
        return Loan(home, self._base.repository, lent, lasting=False)

    def for_person(self, brief: AgentBrief, edits: Edits, attempt: str, say: Callable[[str], None]) -> Loan:
        """A unit keeps its folder from one attempt to the next, so that an editor can stay open on it.

        Polish makes one change at a time, so all of its changes share one.
        """
        name = "".join(each if each.isalnum() else "-" for each in brief.unit)[-40:]
        home = self._handoffs / ("polish" if brief.figures else f"{name}-{short_digest(brief.unit)[:6]}")
        repository, record = self._base.repository, home / "lent.json"
        if before := _recorded(home):
            loan = Loan(home, repository, before, lasting=True, is_new=False)
            if before.attempt == attempt and all(os.path.lexists(home / "work" / path) for path in before.targets):
                if not (strays := loan.strays()):
                    return loan
                aside = _set_aside(home, [path for path in loan.edited() if path in strays])
                lent = self._hand_out(home, brief, edits, attempt, loan.texts())
                lent.targets = before.targets
                record.write_text(json.dumps(lent.model_dump()))
                kept = f"; your version is in {aside}" if aside.exists() else ""
                say(f"undid the edit of {', '.join(strays)}, which is outside the brief{kept}")
                return Loan(home, repository, lent, lasting=True, is_new=False)
            coming = {self._base.from_root(path): text for path, text in brief.start.items()}
            held = loan.texts()
            _set_aside(home, [path for path in loan.edited() if path not in held or held[path] != coming.get(path)])
            record.unlink()
        (self._handoffs / FINISHED).unlink(missing_ok=True)
        lent = self._hand_out(home, brief, edits, attempt, {})
        if self._carries and not before:
            self._carry(home, lent, say)
        record.write_text(json.dumps(lent.model_dump()))
        return Loan(home, repository, lent, lasting=True)

    def finish(self) -> None:
        if self._handoffs.is_dir():
            (self._handoffs / FINISHED).touch()

    def _hand_out(self, home: Path, brief: AgentBrief, edits: Edits, attempt: str, kept: Mapping[str, str]) -> _Lent:
        """Lay a lasting workspace out, with these texts in place of the brief's, and make `git diff` work in it."""
        base, baseline = self._base, {}
        for source, target in brief.targets.items():
            committed = edits.get(target)
            text = committed.decode(errors="surrogateescape") if committed else brief.sources[source]
            baseline[base.from_root(target)] = text
        draft = {target: kept.get(base.from_root(target), text) for target, text in brief.start.items()}
        lent = self._lay_out(home, brief.model_copy(update={"draft": draft}), edits, attempt, lasting=True)
        lent.lineage, lent.baseline, lent.is_retry = self._lineage, baseline, bool(brief.retry)
        held = {base.from_root(target): text for target, text in draft.items()}
        files = [path for path, was in (lent.files | lent.sources).items() if was != _NO_FILE]
        others = {path: text.encode(errors="surrogateescape") for path, text in baseline.items() if text != held[path]}
        commit_baseline(home / "work", [*files, *lent.targets], others)
        return lent

    def _carry(self, home: Path, lent: _Lent, say: Callable[[str], None]) -> None:
        """Write into a new handoff the edits that were pending in the same one of the last run that had it."""
        runs = (self._handoffs.with_name(f"run-{number}") / home.name for number in range(self._run - 1, 0, -1))
        found = ((old, then) for old in runs if (then := _recorded(old)) and then.lineage == self._lineage)
        old, then = next(found, (home, None))
        if then is None or (old.parent / FINISHED).exists():
            return
        loan, written, clashing = Loan(old, self._base.repository, then, lasting=True), [], []
        for path, text in loan.texts().items() if then.is_retry or loan.is_touched() else ():
            if path in lent.baseline and text != then.baseline[path]:
                merged = carried(then.baseline[path], text, lent.baseline[path])
                if (content := merged.encode(errors="surrogateescape")) != (home / "work" / path).read_bytes():
                    (home / "work" / path).write_bytes(content)
                    written.append(path)
                if loses_lines(then.baseline[path], text, merged):
                    clashing.append(path)
        if written:
            say(f"carried your pending edits of {', '.join(written)} over from {old / 'work'}")
        if clashing:
            aside = _set_aside(home, clashing, origin=old)
            say(f"a new commit changed lines of {', '.join(clashing)} that you had edited; your version is in {aside}")

    def _lay_out(self, home: Path, brief: AgentBrief, edits: Edits, attempt: str, *, lasting: bool) -> _Lent:
        base, root, furnish = self._base, home / "work", self._furnish
        edits = {**edits, **{target: text.encode(errors="surrogateescape") for target, text in brief.start.items()}}
        workspaces = Workspaces(base.repository, "", self._sources, folder=home)
        if lasting:  # Its new files are a person's, and stay.
            furnish(workspaces.checkout("work", base, edits))
        else:
            workspaces.furnished("work", base, edits, furnish)

        tracked = {*base.entries, *map(base.from_root, edits)}
        tracked -= {base.from_root(path) for path, content in edits.items() if content is None}
        for path in [path for path in tracked if _leads_out(root / path, root)]:
            (root / path).unlink()
            tracked.remove(path)
        folders = {str(folder) for path in tracked for folder in Path(path).parents}
        furnished = {
            path
            for folder in folders
            for name in os.listdir(root / folder)
            if (path := _join(folder, name)) not in folders
        }
        with self._turn:
            for path in furnished - tracked - {".git"}:
                self._detach(root, path)
        targets = set(map(base.from_root, brief.targets.values()))
        sources = set(map(base.from_root, brief.sources))
        return _Lent(
            attempt=attempt,
            files={path: _fingerprint(root / path) for path in sorted(tracked - targets - sources)},
            sources={path: _fingerprint(root / path) for path in sources},
            targets={path: _stamp(root / path) for path in sorted(targets)},
            present=list(_walk(root, furnished)),
        )

    def _detach(self, root: Path, top: str) -> None:
        """Dependencies are hard links to the files that the judge uses. Agents get links to copies of their own."""
        below = (f"{top}/{path}" for path in _walk(root / top, ())) if not (root / top).is_symlink() else ()
        for path in (top, *below):
            file, twin = root / path, self._slots / "dependencies" / path
            found = file.lstat()
            if not stat.S_ISREG(found.st_mode) or found.st_nlink == 1:
                continue
            copy = twin.lstat() if twin.is_file() else None
            if copy and copy.st_ino == found.st_ino:
                continue
            if not copy or (copy.st_size, copy.st_mtime_ns) != (found.st_size, found.st_mtime_ns):
                twin.parent.mkdir(parents=True, exist_ok=True)
                remove(twin)
                shutil.copy2(file, twin)
            # Replaced in one step, since nothing would furnish it again after a kill.
            link = file.with_name(f"{file.name}.detached")
            link.unlink(missing_ok=True)
            os.link(twin, link)
            link.replace(file)


def _recorded(home: Path) -> _Lent | None:
    try:
        return _Lent.model_validate(json.loads((home / "lent.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _set_aside(home: Path, paths: Collection[str], *, origin: Path | None = None) -> Path:
    aside = home / "set-aside" / str(len(list(home.glob("set-aside/*"))) + 1)
    for path in paths:
        (aside / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile((origin or home) / "work" / path, aside / path)
    return aside


def _join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def _walk(root: Path, closed: Collection[str], folder: str = ".") -> Iterator[str]:
    """Every path below the root, following no link, and entering no closed folder."""
    try:
        entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        path = _join(folder, entry.name)
        yield path
        if entry.is_dir(follow_symlinks=False) and path not in closed:
            yield from _walk(root, closed, path)


def _leads_out(file: Path, root: Path) -> bool:
    return file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(root))


def _is_plain(file: Path, root: Path) -> bool:
    """With no link on the way to it, the root included."""
    expected = Path(os.path.realpath(root.parent)) / file.relative_to(root.parent)
    return Path(os.path.realpath(file)) == expected and file.is_file() and os.access(file, os.R_OK)


def _fingerprint(file: Path) -> str:
    try:
        if file.is_symlink():
            return f"link to {os.readlink(file)}"
        return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else _NO_FILE
    except OSError:
        return "unreadable"


def _stamp(file: Path) -> tuple[str, int]:
    return _fingerprint(file), file.lstat().st_mtime_ns if os.path.lexists(file) else 0
