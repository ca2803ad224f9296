"""The little that `query` asks of git. Importing GitPython would take longer than the rest of an answer."""

import os
import subprocess
from pathlib import Path

from orchestrator.git.command import _ENVIRONMENT, _KEPT
from orchestrator.git.repository import Repository


def locate(path: str | os.PathLike[str]) -> tuple[Repository, str | None]:
    """A folder's repository, and the commit at its HEAD if there is one."""
    folder = Path(path).resolve()
    answer = _ask(folder, "rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir", "HEAD")
    if answer is None:
        # This one knows how to explain a failure.
        repository = Repository.find(folder)
        return repository, repository.commit("HEAD")
    root, prefix, common, head = answer.removesuffix("\n").split("\n")
    return Repository(Path(root), prefix, (folder / common).resolve()), head


def differing(repository: Repository, old: str, new: str) -> set[str] | None:
    """The paths from the root at which two commits differ, or None if the repository lacks one of them."""
    answer = _ask(repository.root, "diff-tree", "-r", "-z", "--name-only", old, new, "--")
    return None if answer is None else set(answer.split("\0")[:-1])


def paths(repository: Repository, commit: str) -> set[str]:
    """Those of its files, from the root. There are none if the repository lacks it."""
    return set((_ask(repository.root, "ls-tree", "-r", "-z", "--name-only", commit) or "").split("\0")[:-1])


def _ask(folder: Path, *arguments: str) -> str | None:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or _KEPT.fullmatch(name)}
    try:
        finished = subprocess.run(["git", *arguments], cwd=folder, env=kept | _ENVIRONMENT, capture_output=True)
    except OSError:
        return None
    return None if finished.returncode else os.fsdecode(finished.stdout)
