"""Checks of a migration as others get it: in a fresh clone, and as a package. Each raises `Failed`, or passes."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.commands import NPM_INSTALL, Failed, git, require
from benchmarks.projects import own_types
from oracles.node import NODE_TYPES, TYPESCRIPT


def fresh_clone(repository: Path, branch: str) -> None:
    with installed(repository, branch) as clone:
        require(["npm", "test"], clone)


def consumer(repository: Path, branch: str, file: Path) -> None:
    """Type-check a user's file against the packed package."""
    with installed(repository, branch) as clone:
        user = user_of(clone)
        if (user / "node_modules" / own_types(clone)).exists():
            raise Failed(f"The package brings in {own_types(clone)}, so the types would not be its own.")
        shutil.copy(file, user)
        options = ["--strict", "--noEmit", "--module", "nodenext", "--types", "node"]
        require(["node", "node_modules/typescript/bin/tsc", *options, file.name], user)


def user_of(clone: Path, *others: str) -> Path:
    """A new folder with the packed package, the compiler, Node's types and `others` installed."""
    user = clone.with_name("user")
    user.mkdir()
    require(["npm", "pack", "--pack-destination", str(user)], clone)
    (user / "package.json").write_text(json.dumps({"private": True}))
    packages = [f"./{next(user.glob('*.tgz')).name}", f"typescript@{TYPESCRIPT}", f"@types/node@{NODE_TYPES}"]
    require([*NPM_INSTALL, *packages, *others], user)
    return user


@contextmanager
def installed(repository: Path, branch: str) -> Iterator[Path]:
    # Not in the output folder, above which Node might find packages that a user would lack.
    with tempfile.TemporaryDirectory() as scratch:
        git(Path(scratch), "clone", "--quiet", "--branch", branch, str(repository), "clone")
        require(NPM_INSTALL, Path(scratch, "clone"))
        yield Path(scratch, "clone")
