"""Packs a project's published packages, and tries each tarball as its user would."""

import hashlib
import json
import os
import posixpath
import re
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from oracles import process
from oracles.masking import masked
from oracles.spelling import committed, unspelled
from oracles.works import entries, leaks, planting
from oracles.works.checkout import Checkout, Outcome, portable
from oracles.works.dangers import danger
from oracles.works.entries import Load
from oracles.works.steps import Manifests, Step, join

DECLARATION = re.compile(r"\.d\.[cm]?ts$")
_TERMS = ("type", "sideEffects", "engines", "os", "cpu", "dependencies", "peerDependencies", "optionalDependencies")
_USERS_HOOKS = ("preinstall", "install", "postinstall")
_SPECIAL_NAME = re.compile(r"\([a-z]+\)|default|__esModule|module\.exports")


class Tarball(BaseModel, frozen=True):
    outcome: Outcome = Outcome()
    files: tuple[str, ...] = ()
    """From the package's folder."""
    planted: tuple[str, ...] = ()
    """Those of the files that were made up."""
    named: dict[str, str] = {}
    """The files that its manifest names, by their place there."""
    programs: tuple[str, ...] = ()
    """The places of the `bin` files that can be executed."""
    referenced: tuple[str, ...] = ()
    """What its declarations import by a relative path, without extensions."""
    loads: dict[str, Load] = {}
    digests: dict[str, str] = {}
    """Of its JavaScript."""
    terms: dict[str, JsonValue] = {}
    """What its manifest asks of users, and tells their tools."""
    leaks: dict[str, str] = {}
    """For a declaration file: a file that is not packed, and whose names it spells."""


def digest(content: bytes) -> str:
    """The same with and without a source map."""
    code = re.sub(rb"(?m)^// Built from .*|^//# sourceMappingURL=.*|\s", b"", content)
    return hashlib.sha256(code).hexdigest()[:16]


def published(manifests: Manifests) -> list[str]:
    def is_published(folder: str) -> bool:
        manifest = manifests.of(folder)
        return not manifest.get("private") and all(isinstance(manifest.get(it), str) for it in ("name", "version"))

    return list(filter(is_published, manifests.members))


def hook_steps(manifests: Manifests, folder: str) -> list[Step]:
    return [step for name in ("prepack", "prepare", "postpack") for step in manifests.script_steps(folder, name)]


def stem(path: str) -> str:
    return re.sub(r"(\.d)?\.[cm]?[jt]sx?$", "", path)


@dataclass(frozen=True)
class Packer:
    checkout: Checkout
    manifests: Manifests
    base: Manifests
    command: Callable[[Path], Sequence[str]]
    timeout: float

    def pack(self, folders: Sequence[str]) -> dict[str, Tarball]:
        with tempfile.TemporaryDirectory(prefix="stepstone-user-") as temporary:
            user = Path(temporary).resolve()
            tarballs = {folder: self._pack(folder, user) for folder in folders}
            # All are unpacked first, since one may depend on another.
            packed = [folder for folder in folders if not tarballs[folder].outcome.failure]
            for folder in packed:
                self._link_dependencies(folder, user)
            for folder in packed:
                tarballs[folder] = tarballs[folder].model_copy(update={"loads": self._load(folder, user)})
        return tarballs

    def _home(self, folder: str, user: Path) -> Path:
        return user / "node_modules" / join("/", str(self.base.of(folder)["name"])).lstrip("/")

    def _pack(self, folder: str, user: Path) -> Tarball:
        if step := danger(hook_steps(self.manifests, folder), self.manifests):
            return Tarball(outcome=Outcome(failure=f"cannot be tried, since a hook runs `{step}`"))
        plants = [it for it in planting.plausible(self.base, folder) if not os.path.lexists(self.checkout.folder / it)]
        tarball = self._pack_with(plants, folder, user)
        # A hook may trip over a made-up file.
        return self._pack_with([], folder, user) if tarball.outcome.failure else tarball

    def _pack_with(self, plants: Sequence[str], folder: str, user: Path) -> Tarball:
        destination, home = Path(tempfile.mkdtemp(dir=user)), self._home(folder, user)
        with self.checkout.leaving_no_trace():
            planting.plant(self.checkout.folder, plants)
            outcome = self.checkout.run(self.command(destination), folder, self.timeout)
            archive = next(destination.glob("*.tgz"), None)
            if outcome.failure or archive is None:
                output = portable(outcome.output, destination)
                return Tarball(outcome=Outcome(failure=outcome.failure or "writes no tarball", output=output))
            files = _unpack(archive, home)
            planted = [
                it for it in files if planting.MARK in it or (join(folder, it) in plants and _is_blank(home / it))
            ]
            places = entries.named(_manifest(home))
            named = {place: file for place, path in places.items() if (file := entries.resolve(path, files))}
            # Some managers set the bit as they pack, and a user of the clone needs it too.
            programs = [
                place
                for place, file in named.items()
                if place.startswith("bin ")
                and files[file] & 0o100
                and os.access(self.checkout.folder / folder / file, os.X_OK)
                and (home / file).read_bytes().startswith(b"#!")
            ]
        return Tarball(
            files=tuple(sorted(files)),
            planted=tuple(sorted(planted)),
            named=named,
            programs=tuple(programs),
            referenced=tuple(sorted(_referenced(home, files))),
            digests={it: digest((home / it).read_bytes()) for it in files if entries.CODE.search(it)},
            terms={key: _manifest(home).get(key) for key in _TERMS},
            leaks=leaks.find(self.base, folder, home, files),
        )

    def _link_dependencies(self, folder: str, user: Path) -> None:
        """Only those that a user gets, so that a need for a development dependency shows."""
        home = self._home(folder, user)
        tables = [_manifest(home).get(it) for it in ("dependencies", "optionalDependencies", "peerDependencies")]
        package = self.checkout.folder / folder
        for name in {name for table in tables if isinstance(table, dict) for name in table}:
            link = home / "node_modules" / name
            if ".." in name or name.startswith("/") or link.exists() or (user / "node_modules" / name).exists():
                continue
            candidates = (each / "node_modules" / name for each in (package, *package.parents))
            if installed := next(filter(Path.exists, candidates), None):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(installed.resolve())

    def _run_hooks(self, folder: str, home: Path) -> dict[str, Load]:
        """Those that run on a user's machine, where only the packed files are."""
        loads = {}
        for name in _USERS_HOOKS:
            steps = self.manifests.script_steps(folder, name)
            if steps and not danger(steps, self.manifests):
                command = ["npm", "run", "--silent", "--ignore-scripts=false", name]
                finished = process.run(command, home, env=process.UNATTENDED, timeout=self.timeout)
                said = [line for line in finished.output.splitlines() if "Error" in line]
                loads[f"`{name}`"] = Load(error=next(iter(said), "it fails") if finished.code else None)
        return loads

    def _load(self, folder: str, user: Path) -> dict[str, Load]:
        home, manifest = self._home(folder, user), self.manifests.of(folder)
        files = {str(file.relative_to(home)) for file in home.rglob("*") if planting.MARK not in file.name}
        # Either tree may show that it is a program.
        ours, theirs = (entries.loadable(each, folder, files) for each in (self.manifests, self.base))
        specifiers = [each for each in ours if each in theirs or self.base.of(folder).get("exports") is not None]
        loads = self._run_hooks(folder, home)
        for condition in (None, *entries.conditions(self.base.of(folder))):
            loads |= entries.load(user, str(self.base.of(folder)["name"]), specifiers, condition)
        is_sealed = manifest.get("exports") is not None
        names = {name for load in loads.values() for name in load.names if not _SPECIAL_NAME.fullmatch(name)}
        unknown = unspelled(names, committed(self.base.tree, lambda _: False))
        return {
            key: Load(
                names=tuple(_disguised(name) if name in unknown else name for name in load.names),
                error=load.error and masked(portable(portable(load.error, user), self.checkout.folder)),
            )
            for key, load in loads.items()
            if not (is_sealed and entries.INNER in key)
        }


def _disguised(name: str) -> str:
    """It may come from the environment. So few digits tell a change, and nothing of the name."""
    return f"(computed {hashlib.sha256(name.encode(errors='replace')).hexdigest()[:3]})"


def _unpack(archive: Path, home: Path) -> dict[str, int]:
    """Returns each file's mode."""
    modes = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = join("/", member.name.partition("/")[2]).lstrip("/")
            if member.isfile() and (content := tar.extractfile(member)):
                (home / path).parent.mkdir(parents=True, exist_ok=True)
                (home / path).write_bytes(content.read())
                modes[path] = member.mode
    return modes


def _manifest(home: Path) -> dict[str, Any]:
    return dict(json.loads((home / "package.json").read_text(encoding="utf-8-sig", errors="replace")))


def _is_blank(file: Path) -> bool:
    """A hook may have written a real file over a made-up one."""
    return file.read_bytes() in (b"", b"{}\n")


def _referenced(home: Path, files: Mapping[str, int]) -> set[str]:
    return {
        stem(join(posixpath.dirname(file), path))
        for file in filter(DECLARATION.search, files)
        for pair in re.findall(r"""path=['"]([^'"\n]+)|['"](\.\.?/[^'"\n]+)""", (home / file).read_text("latin-1"))
        for path in filter(None, pair)
    }
