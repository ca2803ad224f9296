"""The project's `package.json` files, and the package manager that goes with them."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oracles.errors import StepstoneError
from oracles.gate import Tree
from orchestrator.planner.paths import Globs, folders_of, join, matches_gitignore

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
_DEPENDENCY_FIELDS = ("peerDependencies", "optionalDependencies", "dependencies", "devDependencies")


def read_text(tree: Tree, path: str) -> str:
    """A file's text, or nothing if there is no such file. Any bytes survive `encode(errors="surrogateescape")`."""
    return tree.read(path).decode(errors="surrogateescape") if path in tree else ""


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


@dataclass(frozen=True)
class Package:
    folder: str
    manifest: dict[str, Any]

    @property
    def path(self) -> str:
        return join(self.folder, "package.json")

    @property
    def name(self) -> str:
        return str(self.manifest.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return self.table("scripts")

    @property
    def dependencies(self) -> dict[str, str]:
        """Of every kind."""
        return {name: wanted for field in _DEPENDENCY_FIELDS for name, wanted in self.table(field).items()}

    def table(self, field: str) -> dict[str, str]:
        value = self.manifest.get(field)
        return {key: item for key, item in value.items() if isinstance(item, str)} if isinstance(value, dict) else {}

    def paths_in(self, *fields: str) -> list[str]:
        return [join(self.folder, path) for field in fields for path in strings_in(self.manifest.get(field))]


class Packages:
    def __init__(self, tree: Tree) -> None:
        self.root = _read(tree, "package.json") if "package.json" in tree else Package("", {})
        globs = _workspace_globs(tree, self.root)
        wanted = Globs(f"{glob}/package.json" for glob in globs if not glob.startswith("!"))
        unwanted = Globs(f"{glob[1:]}/package.json" for glob in globs if glob.startswith("!"))
        self.members = {"": self.root}
        """The root and its workspaces, by folder."""
        self._all = {"": self.root}
        for path in tree.paths():
            if not path.endswith("/package.json") or "node_modules" in path.split("/"):
                continue
            member = path in wanted and path not in unwanted
            try:
                package = _read(tree, path)
            except StepstoneError:
                # Test fixtures may be broken on purpose.
                if member:
                    raise
                continue
            self._all[package.folder] = package
            if member:
                self.members[package.folder] = package
        self.by_name = {package.name: package for package in self.members.values() if package.name}
        self.dependencies = frozenset(name for package in self.members.values() for name in package.dependencies)

    def nearest(self, path: str) -> Package:
        """The package whose `type` and `imports` apply to a file."""
        return next(self._all[folder] for folder in reversed(folders_of(path)) if folder in self._all)

    def owner(self, path: str) -> Package:
        """The member that publishes a file."""
        return next(self.members[folder] for folder in reversed(folders_of(path)) if folder in self.members)


def _read(tree: Tree, path: str) -> Package:
    next_step = "Mend it, commit, and run the command again."
    try:
        manifest = json.loads(tree.read(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise StepstoneError(f"{path} is not UTF-8 text.", next_step) from None
    except json.JSONDecodeError as error:
        raise StepstoneError(f"{path}:{error.lineno} is not valid JSON ({error.msg}).", next_step) from None
    if not isinstance(manifest, dict):
        raise StepstoneError(f"{path} does not hold a JSON object.", next_step)
    return Package(posixpath.dirname(path), manifest)


def _workspace_globs(tree: Tree, root: Package) -> list[str]:
    declared = root.manifest.get("workspaces")
    globs = list(strings_in(declared.get("packages") if isinstance(declared, dict) else declared))
    yaml = re.sub(r"(?m)(^|\s)#.*", "", read_text(tree, "pnpm-workspace.yaml"))
    if listed := re.search(r"(?ms)^packages:(.*?)(?=^\w|\Z)", yaml):
        globs += [glob for glob in re.findall(r"""[^\s,\[\]'"]+""", listed[1]) if glob != "-"]
    return globs


@dataclass(frozen=True)
class Manager:
    name: str
    lock_file: str | None
    """None if the project keeps none on purpose."""
    berry: bool
    """Yarn 2 or later."""
    runs_hooks: bool
    """Whether it runs `prepare` and `pretest` in this project."""


def find_manager(tree: Tree, root: Package) -> Manager:
    declared, _, version = str(root.manifest.get("packageManager", "")).partition("@")
    present = [file for file in LOCK_FILES if file in tree]
    if declared in LOCK_FILES.values():
        name = declared
    elif present:
        name = LOCK_FILES[present[0]]
    else:
        name = "pnpm" if "pnpm-workspace.yaml" in tree else "yarn" if ".yarnrc.yml" in tree else "npm"
    own = [file for file, manager in LOCK_FILES.items() if manager == name]
    lock_file = next((file for file in own if file in tree), own[-1])

    npmrc = read_text(tree, ".npmrc")
    disabled = re.search(r"(?m)^\s*(package-lock|lockfile)\s*=\s*false", npmrc)
    ignored = matches_gitignore(read_text(tree, ".gitignore").splitlines(), lock_file)
    berry = name == "yarn" and (
        ".yarnrc.yml" in tree or "__metadata:" in read_text(tree, "yarn.lock") or version[:1] not in ("", "1")
    )
    return Manager(
        name=name,
        lock_file=None if lock_file not in tree and (disabled or ignored) else lock_file,
        berry=berry,
        runs_hooks=not berry and not re.search(r"(?m)^\s*ignore-scripts\s*(=\s*true)?\s*$", npmrc),
    )


def find_test_command(root: Package, manager: Manager) -> str | None:
    script = root.scripts.get("test", "").strip()
    placeholder = re.fullmatch(r"""(echo\b[^&|;]*(&&|;)?\s*)?(exit \d+|true|:)?""", script)
    return None if placeholder else f"{manager.name} test"
