"""Decides how the migrated project gets from TypeScript to something that runs."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.planner.merged import ELSEWHERE
from orchestrator.planner.packages import read_text, strings_in
from orchestrator.planner.paths import Globs, declaration_of, is_declaration, is_typescript, join
from orchestrator.planner.project import Project
from orchestrator.planner.resolve import is_relative
from orchestrator.planner.roles import Role
from orchestrator.tasks.js_to_ts import jsx
from orchestrator.tasks.js_to_ts.declarations import Mirror, OwnDeclarations, Pair

_READS_TYPESCRIPT = {"vite", "vitest", "next", "nuxt", "astro", "parcel", "react-scripts", "sucrase", "tsx"}
_RUNS_TYPESCRIPT = {"ts-node", "ts-jest", "ts-loader", "@babel/preset-typescript", "@swc/core"}
_COMPONENTS = (".vue", ".svelte", ".astro")
_QUOTED = re.compile(r"""(\bnew URL\(\s*)?['"`]([^'"`\s]*\.(?:[cm]?jsx?|\{[\w,]*js[\w,]*\}))['"`]""")
_EMITTED = {".ts": ".js", ".mts": ".mjs", ".cts": ".cjs"}


@dataclass(frozen=True)
class Build:
    existing: dict[str, Any] | None
    """The base's root tsconfig, with what it extends."""
    bundled: bool
    """Node cannot load the sources as they are written."""
    beside: bool
    """tsc writes JavaScript beside each source. If not, a compiler that the project has reads the TypeScript."""
    config: str
    """The tsconfig that emits."""
    jsx: str | None
    typescript: tuple[str, ...]
    """The base's TypeScript sources, which are compiled with the migrated ones."""
    contracts: dict[str, str]
    """The project's own declaration file for each source that has one."""
    pairs: tuple[Pair, ...]
    mirror: Mirror | None
    """Where declarations are written, if not beside their source."""
    superseded: frozenset[str]
    """Tracked declaration files that a compiler wrote. Each goes when the build can write it."""
    in_the_way: tuple[str, ...]
    """Contracts that stay where the build would write. With any, it writes no declarations."""

    @property
    def declarations(self) -> bool:
        return self.beside and not self.in_the_way

    def having_lifted(self, sources: Collection[str]) -> "Build":
        """The build, once it is known whose contracts have moved into their source."""
        kept = [path for file, path in self.contracts.items() if file not in sources and path == self.declaration(file)]
        return replace(self, in_the_way=tuple(sorted({*self.in_the_way, *kept} - self.superseded)))

    def declaration(self, path: str) -> str:
        return self.mirror.of(path) if self.mirror else declaration_of(path)

    def outputs(self, target: str) -> list[str]:
        """What the build writes for a TypeScript file."""
        if not self.beside or is_declaration(target):
            return []
        stem, extension = posixpath.splitext(target)
        code = stem + _EMITTED.get(extension, ".jsx" if self.jsx == "preserve" else ".js")
        return [code, self.declaration(target)] if self.declarations else [code]


def emits_elsewhere(existing: dict[str, Any] | None) -> bool:
    options = existing["compilerOptions"] if existing else {}
    return bool(options.get("outDir")) and not options.get("noEmit") and not options.get("emitDeclarationOnly")


def decide(project: Project, existing: dict[str, Any] | None, *, maps_extensions: bool) -> Build:
    """`maps_extensions` is for a tool that finds `a.ts` when JavaScript asks for `a.js`."""
    options = existing["compilerOptions"] if existing else {}
    # The files that an earlier migration decided by may be TypeScript now, so its decisions stand.
    merged = project.merged
    resolution = str(options.get("moduleResolution")).lower()
    was_bundled = bool(merged) and (resolution == "bundler" or (merged.only_checked and "jsx" in options))
    bundled = was_bundled or any(_needs_bundler(project, source) for source in project.plan.targets)
    compiled = emits_elsewhere(existing) and bool(options.get("allowJs"))
    typescript = _typescript_sources(project, existing or {})
    # These may be there for a type test alone, unless some sources are TypeScript already.
    tools = _READS_TYPESCRIPT | (set() if all(map(is_declaration, typescript)) else _RUNS_TYPESCRIPT)
    has_compiler = compiled or (bundled and bool(tools & project.packages.dependencies))
    beside = merged.beside or not has_compiler
    beside = beside or _named_as_javascript(project, by_any_import=compiled, mapped=maps_extensions)
    config = "tsconfig.json"
    if beside and any(map(options.get, ELSEWHERE)):
        # One that only turns emitting back on, beside the sources, is that of an earlier run.
        text = read_text(project.base, "tsconfig.build.json")
        is_ours = re.search(r'"(noEmit|emitDeclarationOnly)": false|"outDir": null', text) and '"outDir": "' not in text
        config = "tsconfig.emit.json" if text and not is_ours else "tsconfig.build.json"
    mode = _jsx(project, beside, options)
    own = OwnDeclarations(project, existing)
    code = [*project.plan.targets, *(path for path in typescript if not is_declaration(path))]
    mirror = own.mirror(code) if beside else None
    written = {*map(declaration_of, code), *(map(mirror.of, code) if mirror else ())}
    superseded = frozenset(path for path in written if path in project.base and own.is_built(path))
    contracts = own.contracts()
    declares = not merged.beside or merged.options.get("declaration")
    kept = () if declares else tuple(path for path in map(declaration_of, merged.code) if path in project.base)
    others = {*superseded, *contracts.values(), *kept}
    typescript = tuple(path for path in typescript if path not in others)
    pairs = tuple(own.pairs)
    return Build(existing, bundled, beside, config, mode, typescript, contracts, pairs, mirror, superseded, kept)


def _needs_bundler(project: Project, source: str) -> bool:
    module = project.module(source)
    if module.jsx or source.endswith(".jsx"):
        return True
    if module.esm and source.endswith(".js") and project.packages.nearest(source).manifest.get("type") != "module":
        return True
    for specifier in module.static:
        if not specifier.startswith("#") and project.resolver.alias(source, specifier):
            return True
        for file in project.resolver.resolve(source, specifier) if is_relative(specifier) else []:
            named = join(posixpath.dirname(source), specifier)
            if file not in (named, project.merged.target(named)) or not named.endswith(
                (".js", ".mjs", ".cjs", ".json")
            ):
                return True
    return module.esm and "index.html" in project.base and "vite" in project.packages.dependencies


def _named_as_javascript(project: Project, *, by_any_import: bool, mapped: bool) -> bool:
    """Whether something would still look for a source under its old name, so that a file has to be there."""
    sources = project.plan.targets
    if any(entry in sources for entry in project.entries):
        return True
    texts = [script for package in project.packages.members.values() for script in package.scripts.values()]
    texts += [read_text(project.base, item.file) for item in project.plan.skipped if item.reason == Role.CONFIG.value]
    if any(source in text for text in texts for source in sources):
        return True
    others = [path for path in project.javascript if path not in sources]
    if by_any_import:
        return any(file in sources for importer in others for file in project.imports(importer))
    others += [path for path in project.base.paths() if path.endswith(_COMPONENTS)]
    return any(
        _spells_extension(project, file, mapped=mapped, is_source=file in sources) for file in (*sources, *others)
    )


def _spells_extension(project: Project, file: str, *, mapped: bool, is_source: bool) -> bool:
    """Any string counts, since `jest.mock`, `require.resolve`, `import.meta.glob` and workers take paths too."""
    sources = project.plan.targets
    text = read_text(project.base, file)
    if re.search(r"require\.context\(.*js", text):
        return True
    # Every Vite maps the extension for a TypeScript importer.
    mapped = mapped or (is_source and bool({"vite", "vitest"} & project.packages.dependencies))
    for is_url, path in _QUOTED.findall(text):
        glob = re.sub(r"\$\{[^}]*\}", "*", path)
        if "*" in glob:
            globs = Globs([join(posixpath.dirname(file), glob), re.sub(r"^[@~]/", "**/", glob)])
            if "/" in glob and any(source in globs for source in sources):
                return True
        elif (is_url or not mapped) and any(each in sources for each in project.resolver.resolve(file, path)):
            return True
    return False


def _jsx(project: Project, beside: bool, options: dict[str, Any]) -> str | None:
    sources = [source for source, target in project.plan.targets.items() if target.endswith(".tsx")]
    earlier = project.merged.options.get("jsx") if project.merged.beside else None
    if not sources:
        return earlier
    if beside:
        # Both leave JSX as it is. They differ in the extension that they write.
        return "react-native" if any(source.endswith(".js") for source in sources) else earlier or "preserve"
    return str(options.get("jsx") or jsx.mode(project))


def _typescript_sources(project: Project, existing: dict[str, Any]) -> tuple[str, ...]:
    built = {declaration_of(path) for path in project.javascript}
    included, excluded = (Globs(strings_in(existing.get(name))) for name in ("include", "exclude"))
    # An earlier migration may have taken a file whose name says that it is no source.
    compiled = {path for path in project.merged.code if project.merged.beside and path in included}
    return tuple(
        path
        for path in project.base.paths()
        if is_typescript(path)
        if project.roles.by_name(path) is Role.SOURCE or (path in compiled and path not in excluded)
        # Compiling a file whose JavaScript is tracked would overwrite that.
        if (_is_ambient(project, path) if is_declaration(path) else declaration_of(path) not in built)
    )


def _is_ambient(project: Project, path: str) -> bool:
    """Such a file is in the program only if the tsconfig names it: nothing can import it."""
    text = read_text(project.base, path)
    return "declare global" in text or not any(line.startswith(("import ", "export ")) for line in text.splitlines())
