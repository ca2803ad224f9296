"""One tree in a fresh clone. Each thing is tried when it is first asked for."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel, JsonValue

from oracles.errors import Stopped
from oracles.works import entries
from oracles.works.checkout import Checkout, Outcome
from oracles.works.checks import Check
from oracles.works.steps import Manifests, Step, join
from oracles.works.tarballs import Packer, Tarball

_INSTALL_TIMEOUT = 1800
_INSTALL_HOOKS = {"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"}
_OFFLINE = re.compile(r"\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|E429|E50[0234])\b")


class Host(Protocol):
    def remember(self, key: str, compute: Callable[[], JsonValue]) -> JsonValue:
        """The value kept under this key, which is computed if there is none."""

    def waiting_for(self, what: Literal["install"]) -> AbstractContextManager[None]: ...

    def say(self, message: str) -> None: ...


@dataclass(frozen=True)
class Commands:
    """Those of the tree's package manager."""

    manager: str
    install: Sequence[str]
    """Frozen, if the tree has a lock file."""
    loose_install: Sequence[str]
    production_install: Sequence[str]
    pack: Callable[[Path], Sequence[str]]
    """Leaves a `.tgz` file in the given folder."""
    environment: Mapping[str, str]
    tries: Sequence[Sequence[str]] = ((),)
    """The flags that each try at an install adds. Only the last one's failure counts."""


@dataclass(frozen=True)
class Side:
    """The base or the head."""

    name: str
    manifests: Manifests
    commands: Commands
    write: Callable[[str], Path]
    """Makes the tracked files exact in the disposable folder of this name, and returns it."""
    as_user: Callable[[Path], AbstractContextManager[None]]
    """Inside, that folder has what checks find in the user's own checkout."""
    proven: Callable[[], Mapping[str, bytes]] = dict
    """The built files that were proven to be the same program, by path."""
    renames: Mapping[str, str] | None = None
    """Only for a head that `--modern` has rewritten: the new path of each file that has one."""


class Install(BaseModel, frozen=True):
    outcome: Outcome
    is_usable: bool
    """Whether the dependencies are there, if only from an install that is not frozen."""


class Production(BaseModel, frozen=True):
    outcome: Outcome
    missing: dict[str, str] = {}
    """By `start` or `main` and its package's folder: the file that it names, if the install did not leave it."""


class Clone:
    def __init__(self, side: Side, base: Manifests, checks: Sequence[Check], timeout: float, host: Host) -> None:
        self.side = side
        self.checks = [check for check in checks if not check.danger]
        self._base = base
        self._timeout = timeout
        self._host = host
        self._installed: tuple[Checkout, Install] | None = None
        self._builds: dict[str, Outcome] | None = None

    def install(self) -> Install:
        return (self._installed or self._install())[1]

    def packed(self, folders: Sequence[str], *, built: bool) -> dict[str, Tarball]:
        checkout = self._built() if built else self._unbuilt()
        self._host.say(f"Packing {self.side.name}{', once built' * built}")
        with self._host.waiting_for("install"):
            packer = Packer(checkout, self.side.manifests, self._base, self.side.commands.pack, self._timeout)
            had_modules = (checkout.folder / "node_modules").exists()
            tarballs = packer.pack(folders)
        if had_modules and not (checkout.folder / "node_modules").exists():
            # A hook has cleaned the clone.
            self._installed = self._builds = None
        return tarballs

    def builds(self) -> dict[str, Outcome]:
        self._built()
        assert self._builds is not None
        return self._builds

    def checked(self) -> dict[str, Outcome]:
        """By each check's key."""
        early = [check for check in self.checks if check.kind in ("lint", "format", "typecheck")]
        late = [check for check in self.checks if check.kind in ("coverage", "own")]
        passed: set[Step] = set()
        with self._unbuilt().leaving_no_trace():
            outcomes = self._run_all(early, passed)
        outcomes |= self.builds()
        builds = [check for check in self.checks if check.kind == "build" and not outcomes[check.key].failure]
        passed.update(step for check in builds for step in check.steps)
        with self._built().leaving_no_trace():
            for check in early:
                if builds and (outcomes[check.key].failure or "").startswith("exits") and not self.run(check).failure:
                    outcomes[check.key] = Outcome(needs_build=True)
            return outcomes | self._run_all(late, passed)

    def run(self, check: Check) -> Outcome:
        manager, checkout = self.side.commands.manager, (self._installed or self._install())[0]
        self._host.say(f"Running {check.label(manager)} in a fresh clone of {self.side.name}")
        with self.side.as_user(checkout.folder):
            return checkout.run(check.command(manager), check.folder, self._timeout)

    def production(self) -> Production:
        manifests = self.side.manifests
        hooks = any(_INSTALL_HOOKS & manifests.scripts(folder).keys() for folder in manifests.members)
        if not hooks and not self.install().outcome.failure:
            # It would fetch a part of what the full install did, and write nothing else.
            return Production(outcome=Outcome(), missing=self._missing(set(manifests.tree.paths())))
        checkout, outcome = self._install_fresh("production", self.side.commands.production_install)
        return Production(outcome=outcome, missing=self._missing(set(checkout.paths())))

    def _missing(self, paths: set[str]) -> dict[str, str]:
        manifests, missing = self.side.manifests, {}
        for folder in manifests.members:
            main = entries.named(manifests.of(folder)).get("main", "")
            # The last command is the one that stays up.
            last = manifests.script_steps(folder, "start")[-1:]
            words = [join(step.folder, word) for step in last for word in step.words if _looks_like_code(word)]
            for what, files in (("main", [join(folder, main)]), ("start", words)):
                if gone := [file for file in files if not entries.resolve(file, paths)]:
                    missing[f"{what} {folder}"] = gone[0]
        return missing

    def _run_all(self, checks: Sequence[Check], passed: set[Step]) -> dict[str, Outcome]:
        """A script whose every command has passed in others is not run again."""
        outcomes = {}
        for check in checks:
            outcomes[check.key] = Outcome() if check.is_within(passed) else self.run(check)
            passed.update(() if outcomes[check.key].failure else check.steps)
        return outcomes

    def _unbuilt(self) -> Checkout:
        return (self._installed if self._installed and self._builds is None else self._install())[0]

    def _built(self) -> Checkout:
        checkout = (self._installed or self._install())[0]
        if self._builds is None:
            self._builds = self._run_all([check for check in self.checks if check.kind == "build"], set())
        return checkout

    def _install(self) -> tuple[Checkout, Install]:
        commands = self.side.commands
        checkout, outcome = self._install_fresh("full", commands.install)
        loose = outcome
        if outcome.failure and commands.loose_install != commands.install:
            loose = self._run_install(checkout, commands.loose_install)
        self._installed, self._builds = (checkout, Install(outcome=outcome, is_usable=not loose.failure)), None
        return self._installed

    def _install_fresh(self, name: str, command: Sequence[str]) -> tuple[Checkout, Outcome]:
        for flags in self.side.commands.tries:
            checkout = self._checkout(name)
            if not (outcome := self._run_install(checkout, command, flags)).failure:
                break
        return checkout, outcome

    def _checkout(self, name: str) -> Checkout:
        checkout = Checkout(self.side.manifests.tree, lambda: self.side.write(name), self.side.commands.environment)
        # This leaves the commit that hooks may ask git about. They get no file that is lent to the checks.
        with self.side.as_user(checkout.folder):
            return checkout

    def _run_install(self, checkout: Checkout, command: Sequence[str], flags: Sequence[str] = ()) -> Outcome:
        if "package.json" not in self.side.manifests.tree:
            return Outcome()
        self._host.say(f"Running `{spelled(command)}` in a fresh clone of {self.side.name}")
        with self._host.waiting_for("install"):
            outcome = checkout.run([*command, *flags], "", _INSTALL_TIMEOUT)
        if _OFFLINE.search(outcome.output):
            raise Stopped(
                f"`{spelled(command)}` could not reach the network in a fresh clone:\n{outcome.output}\n",
                "Run the same command again when it can.",
            )
        return outcome


def spelled(command: Sequence[str]) -> str:
    """Without the flags that only keep it quiet, or restate a default."""
    return " ".join(word for word in command if not re.search(r"^--no-|^--non-|^--include=dev$|=false$", word))


def _looks_like_code(word: str) -> bool:
    return bool(re.fullmatch(r"(?![-/$])[^=*]*(\.[cm]?[jt]sx?|/[\w-]+)|index|server|app", word))
