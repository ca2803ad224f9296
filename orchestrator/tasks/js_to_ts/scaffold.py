"""The files that a migrated tree needs besides its sources."""

import posixpath
import re
from collections.abc import Collection, Mapping

from orchestrator.planner.jsonc import Document
from orchestrator.planner.packages import Package, read_text
from orchestrator.planner.paths import declaration_of, join, within
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import manifest
from orchestrator.tasks.js_to_ts.build import Build
from orchestrator.tasks.js_to_ts.config import Config
from orchestrator.tasks.js_to_ts.patterns import globs
from orchestrator.workers.compiler.evidence import Survey


class Scaffold:
    def __init__(
        self,
        project: Project,
        build: Build,
        config: Config,
        survey: Survey,
        dependencies: Mapping[str, bytes],
        *,
        emit_first: bool,
    ) -> None:
        """`dependencies` holds `package.json` and the lock file, with the dev dependencies added."""
        self._project = project
        self._base = project.base
        self._build = build
        self._config = config
        self._survey = survey
        self._dependencies = dependencies
        self._emit_first = emit_first

    def files(self, migrated: frozenset[str]) -> dict[str, bytes]:
        if not migrated:
            return {}
        targets = {source: self._project.plan.targets[source] for source in sorted(migrated)}
        needed = {key: self._survey.declarations[key] for key in self.needs(migrated)}
        files = {declaration.path: declaration.text.encode() for declaration in needed.values()}
        files |= self._config.files([needed[key].path for key in needed if key.startswith("package:")])
        files |= self._dependencies

        manifests = {"package.json": Document(files["package.json"].decode())}
        for name, script in manifest.scripts(self._project, self._build, migrated, emit_first=self._emit_first).items():
            manifests["package.json"].set(["scripts", name], script)
        tracked = {*self._base.paths(), *files, *targets.values()} - migrated
        files |= self._gitignore(targets, tracked)
        if self._build.beside:
            for package in self._project.packages.members.values():
                files |= self._packing(package, targets, tracked, manifests)
        else:
            files |= self._pages(targets)
        files |= {path: bytes(document) for path, document in manifests.items()}
        return {path: data for path, data in files.items() if path not in self._base or self._base.read(path) != data}

    def needs(self, migrated: frozenset[str]) -> list[str]:
        """The declarations that stand in for what the migrated sources import, directly or through one another."""
        found: set[str] = set()
        pending = [key for source in migrated for key in self._survey.uses.get(source, ())]
        while pending:
            key = pending.pop()
            declaration = self._survey.declarations.get(key)
            if declaration and key not in found and key not in migrated and declaration.path not in self._base:
                found.add(key)
                pending += declaration.uses
        return sorted(found)

    def _gitignore(self, targets: Mapping[str, str], tracked: Collection[str]) -> dict[str, bytes]:
        old = self._dependencies_ignored()
        outputs = {path for file in (*targets.values(), *self._build.typescript) for path in self._build.outputs(file)}
        lines = [f"/{glob}" for glob in globs(outputs.difference(tracked), tracked)]
        return {".gitignore": _append(old, "Built by tsc from the TypeScript beside it", lines)}

    def _dependencies_ignored(self) -> str:
        """The base's `.gitignore`. A project that had no dependencies has some now."""
        old = read_text(self._base, ".gitignore")
        if "node_modules" in old or any(path.startswith("node_modules/") for path in self._base.paths()):
            return old
        return _append(old, "", ["node_modules/"]).decode(errors="surrogateescape")

    def _packing(
        self, package: Package, targets: Mapping[str, str], tracked: Collection[str], manifests: dict[str, Document]
    ) -> dict[str, bytes]:
        """Publish what the build writes, in place of the sources."""
        folder = package.folder
        inside = {
            within(folder, a): within(folder, b) for a, b in targets.items() if not folder or within(folder, a) != a
        }
        nearby = {within(folder, path) for path in tracked if not folder or within(folder, path) != path}
        if not inside:
            return {}
        if isinstance(package.manifest.get("files"), list):
            document = manifests.setdefault(package.path, Document(read_text(self._base, package.path)))
            document.set(["files"], manifest.published(package, self._build, inside, nearby))
            return {}
        path = join(folder, ".npmignore")
        # Without this file npm obeys .gitignore, which now holds the build.
        old = read_text(self._base, path if path in self._base else join(folder, ".gitignore"))
        lines = []
        for glob in globs(set(inside.values()), nearby):
            lines += [f"/{glob}", *([f"!/{declaration_of(glob)}"] if "*" in glob and not glob.endswith("x") else [])]
        return {path: _append(old, "Publish the build, not its sources", lines)}

    def _pages(self, targets: Mapping[str, str]) -> dict[str, bytes]:
        """A bundler starts from the scripts that a page names."""
        pages = {}
        for path in self._base.paths():
            if path.endswith(".html") and path not in self._project.test_files:
                text = read_text(self._base, path)
                folder = posixpath.dirname(path)
                for found in reversed(list(re.finditer(r"""<script\b[^>]*\bsrc=["']([^"']+)(\.\w+)["']""", text))):
                    if target := targets.get(join(folder, found[1].lstrip("/") + found[2])):
                        text = text[: found.start(2)] + posixpath.splitext(target)[1] + text[found.end(2) :]
                pages[path] = text.encode(errors="surrogateescape")
        return pages


def _append(old: str, comment: str, lines: list[str]) -> bytes:
    newline = "\r\n" if "\r\n" in old else "\n"
    if lines:
        if old and not old.endswith("\n"):
            old += newline
        if comment:
            old += f"{newline if old else ''}# {comment}{newline}"
        old += "".join(line + newline for line in lines)
    return old.encode(errors="surrogateescape")
