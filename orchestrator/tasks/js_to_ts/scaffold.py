"""The files that a migrated tree needs besides its sources."""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from orchestrator.contracts import Edits
from orchestrator.planner.jsonc import Document
from orchestrator.planner.merged import BUILT, STAND_IN, section
from orchestrator.planner.packages import Package, read_text
from orchestrator.planner.paths import declaration_of, is_declaration, is_javascript, is_typescript, join, within
from orchestrator.planner.project import Project
from orchestrator.planner.roles import CERTAIN
from orchestrator.tasks.js_to_ts import linters, manifest
from orchestrator.tasks.js_to_ts.build import Build, emits_elsewhere
from orchestrator.tasks.js_to_ts.config import Config
from orchestrator.tasks.js_to_ts.patterns import all_possible, globs, possible
from orchestrator.workers.compiler.evidence import Survey

_UNFORMATTED = "Not formatted since the migration"
_UNPUBLISHED = "Publish the build, not its sources"
_TYPES = ("types", "typings", "exports")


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
        """`dependencies` holds each `package.json` that gains dependencies, and the lock file."""
        self._project = project
        self._base = project.base
        self._build = build
        self._config = config
        self._survey = survey
        self._dependencies = dependencies
        self._emit_first = emit_first

    def files(self, migrated: frozenset[str]) -> Edits:
        if not migrated:
            return {}
        targets = {source: self._project.plan.targets[source] for source in sorted(migrated)}
        needed = {key: self._survey.declarations[key] for key in self.needs(migrated)}
        files = {declaration.path: self._text(key).encode() for key, declaration in needed.items()}
        files |= self._config.files([each.path for each in needed.values() if each.ambient])
        files |= self._dependencies
        own = dict.fromkeys(self._unused) | self._own_declarations(migrated)
        files |= {path: text.encode() for path, text in own.items() if text is not None}
        deleted = {path for path in own if path not in files}

        manifests = _Manifests(self._project, files)
        tracked = {*self._base.paths(), *files, *targets.values()} - migrated - deleted - {*self._project.output}
        output = self._output(targets, tracked)
        files[".gitignore"] = _append(self._dependencies_ignored(), BUILT, [f"/{it}" for it in output], self._earlier)
        written = {*targets.values(), *filter(is_typescript, files), *self._unlinted.intersection(tracked)}
        typescript = globs(written, tracked) if linters.judging_typescript(self._project) else []
        files |= self._ignore_files([glob for glob in output if not glob.endswith(".map")], typescript)
        scripts = linters.scripts(self._project, list(filter(is_javascript, output)), typescript, self._earlier)
        old = self._project.packages.root.scripts | scripts
        scripts |= manifest.scripts(self._project, self._build, old, migrated, emit_first=self._emit_first)
        for name, script in scripts.items():
            manifests["package.json"].set(["scripts", name], script)
        if self._build.beside:
            for package in self._project.packages.members.values():
                files |= self._packing(package, targets, tracked, manifests)
            self._point_types(migrated, tracked, manifests)
        else:
            files |= self._pages(targets)
        files |= {path: bytes(document) for path, document in manifests.items()}
        changed = {
            path: data for path, data in files.items() if path not in self._base or self._base.read(path) != data
        }
        return {**changed, **dict.fromkeys(sorted(deleted))}

    def needs(self, migrated: frozenset[str]) -> list[str]:
        """The declarations that stand in for what the TypeScript imports, directly or through one another."""
        found: set[str] = set()
        pending = [key for source in migrated for key in self._survey.uses.get(source, ())] + self._loaded
        while pending:
            key = pending.pop()
            declaration = self._survey.declarations.get(key)
            if declaration and key not in found and key not in migrated and self._is_free(key, declaration.path):
                found.add(key)
                pending += declaration.uses
        return sorted(found)

    @cached_property
    def _loaded(self) -> list[str]:
        """The sources that the project's own TypeScript loads. Without `allowJs`, it cannot see them any more."""
        project, existing = self._project, self._build.existing
        if existing and emits_elsewhere(existing) and existing["compilerOptions"].get("allowJs"):
            return []
        return sorted({it for path in self._build.typescript for it in project.imports(path)} & {*project.plan.targets})

    @cached_property
    def _unused(self) -> list[str]:
        merged = self._project.merged
        return [path for path in merged.orphans if not merged.is_imported(path)]

    @cached_property
    def _earlier(self) -> set[str]:
        """The globs that an earlier migration may have written. They are replaced, so that none piles up."""
        if not self._project.merged:
            return set()
        outputs = [path for file in self._build.typescript for path in self._build.outputs(file)]
        maps = [f"{path}.map" for path in outputs if f"{path}.map" in self._base]
        return all_possible([*outputs, *maps, *self._unlinted])

    @cached_property
    def _unlinted(self) -> set[str]:
        """The TypeScript that an earlier migration hid from the tests' linters, and that the user has left so."""
        if not (self._project.merged and linters.judging_typescript(self._project)):
            return set()
        hidden = linters.ignored_by_flags(self._project) | self._entries(".prettierignore", _UNFORMATTED)
        return {path for path in self._base.paths() if is_typescript(path) and possible(path) & hidden}

    def _entries(self, path: str, heading: str) -> set[str]:
        lines = read_text(self._base, path).splitlines()
        return {_glob(lines[at]) for at in section(lines, heading) or ()}

    def _is_free(self, key: str, path: str) -> bool:
        """A lifted contract gives way to the stand-in, which has its types and all others that are imported."""
        contract = self._survey.contracts.get(key)
        return path not in self._base or path in self._build.superseded or bool(contract and contract.path == path)

    def _text(self, key: str) -> str:
        text = self._survey.declarations[key].text
        may_be_migrated = key in self._base and self._project.roles.of(key) not in CERTAIN
        # One that replaces a contract is still the contract for a later run.
        if not may_be_migrated or (key in self._survey.contracts and declaration_of(key) not in self._build.superseded):
            return text
        return STAND_IN + ("\r\n" if "\r\n" in text else "\n") + re.sub(r"^#!.*\n", "", text)

    def _own_declarations(self, migrated: frozenset[str]) -> dict[str, str | None]:
        """The new text of each declaration file of the base that the migrated code replaces. None deletes it."""
        build = self._build
        if build.in_the_way:
            return {path: None for path in map(declaration_of, migrated) if path in build.superseded}
        own: dict[str, str | None] = {}
        for file in (*migrated, *build.typescript):
            for path in build.superseded.intersection((declaration_of(file), build.declaration(file))):
                own |= {each: None for each in (path, f"{path}.map") if each in self._base}
        # Where tsc writes nothing, nothing would take the place of a file that users are sent to.
        published = {path for each in self._project.packages.members.values() for path in each.paths_in(*_TYPES)}
        for source, contract in self._survey.contracts.items():
            if source in migrated and (build.beside or contract.path not in published):
                own[contract.path] = contract.text
        return own

    def _point_types(self, migrated: frozenset[str], tracked: Collection[str], manifests: "_Manifests") -> None:
        """Where `package.json` names declarations that nothing writes any more, name those of the build."""
        build = self._build
        for pair in build.pairs if build.declarations else ():
            built = build.declaration(pair.source)
            is_current = pair.declaration == built or (
                pair.declaration in tracked and pair.declaration not in build.superseded
            )
            if pair.keys and pair.source in migrated and not is_current and manifest.may_name(pair, built):
                manifests[pair.package.path].set(pair.keys, f"./{within(pair.package.folder, built)}")

    def _output(self, targets: Mapping[str, str], tracked: Collection[str]) -> list[str]:
        """Globs for all that the build writes."""
        outputs = {path for file in (*targets.values(), *self._build.typescript) for path in self._build.outputs(file)}
        # The project's own script for its declarations still writes these.
        outputs |= {f"{path}.map" for path in outputs if f"{path}.map" in self._base}
        return globs(outputs.difference(tracked), tracked)

    def _ignore_files(self, output: list[str], typescript: list[str]) -> dict[str, bytes]:
        files = {}
        for path in linters.ignore_files(self._project):
            # Only JSHint does not read its file as git would.
            lines = [glob if path == ".jshintignore" else f"/{glob}" for glob in output]
            files[path] = _append(read_text(self._base, path), BUILT, lines, self._earlier)
        if "prettier" in linters.judging_typescript(self._project):
            lines = [f"/{glob}" for glob in (*typescript, "tsconfig*.json")]
            old = files[".prettierignore"].decode(errors="surrogateescape")
            files[".prettierignore"] = _append(old, _UNFORMATTED, lines, self._earlier)
        return {path: data for path, data in files.items() if data}

    def _dependencies_ignored(self) -> str:
        """The base's `.gitignore`. A project that had no dependencies has some now."""
        old = read_text(self._base, ".gitignore")
        if "node_modules" in old or any(path.startswith("node_modules/") for path in self._base.paths()):
            return old
        return _append(old, "", ["node_modules/"]).decode(errors="surrogateescape")

    def _packing(
        self, package: Package, targets: Mapping[str, str], tracked: Collection[str], manifests: "_Manifests"
    ) -> dict[str, bytes]:
        """Publish what the build writes, in place of the sources."""
        folder = package.folder
        inside = {
            within(folder, a): within(folder, b) for a, b in targets.items() if not folder or within(folder, a) != a
        }
        nearby = {within(folder, path) for path in tracked if not folder or within(folder, path) != path}
        if not inside:
            return {}
        typescript = self._build.typescript if self._project.merged.beside else ()
        merged = [name for path in typescript if (name := within(folder, path)) in nearby and not is_declaration(path)]
        if isinstance(package.manifest.get("files"), list):
            manifests[package.path].set(["files"], manifest.published(package, self._build, inside, nearby, merged))
            return {}
        path = join(folder, ".npmignore")
        # Without this file npm obeys .gitignore, which now holds the build.
        old = read_text(self._base, path if path in self._base else join(folder, ".gitignore"))
        if path not in self._base:
            old = _append(old, BUILT, [], self._earlier).decode(errors="surrogateescape")
        entries = self._entries(path, _UNPUBLISHED)
        unpublished = [file for file in merged if possible(file) & entries]
        earlier = all_possible([*unpublished, *map(declaration_of, unpublished)])
        lines = []
        for glob in globs({*inside.values(), *unpublished}, nearby):
            lines += [f"/{glob}", *([f"!/{declaration_of(glob)}"] if "*" in glob and not glob.endswith("x") else [])]
        return {path: _append(old, _UNPUBLISHED, lines, earlier)}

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


class _Manifests(dict[str, Document]):
    """Each `package.json` that is being edited, opened on first use."""

    def __init__(self, project: Project, files: Mapping[str, bytes]) -> None:
        self._base = project.base
        self._files = files

    def __missing__(self, path: str) -> Document:
        text = self._files[path].decode() if path in self._files else read_text(self._base, path)
        return self.setdefault(path, Document(text))


def _glob(line: str) -> str:
    return line.strip().removeprefix("!").removeprefix("/")


def _append(old: str, comment: str, lines: list[str], earlier: Collection[str] = ()) -> bytes:
    """Under a comment that is there already, the lines replace the `earlier` globs. The user's own lines stay."""
    newline = "\r\n" if "\r\n" in old else "\n"
    rows = old.splitlines(keepends=True)
    if comment and (place := section(rows, comment)) is not None:
        new = set(lines)
        own = [rows[at] for at in place if rows[at].strip() not in new and _glob(rows[at]) not in earlier]
        before, after = "".join(rows[: place.start]), "".join([*own, *rows[place.stop :]])
        return _append(before, "", lines) + after.encode(errors="surrogateescape")
    present = set(old.splitlines())
    lines = [line for line in lines if line not in present]
    if lines:
        if old and not old.endswith("\n"):
            old += newline
        if comment:
            old += f"{newline if old else ''}# {comment}{newline}"
        old += "".join(line + newline for line in lines)
    return old.encode(errors="surrogateescape")
