"""Chooses the dev dependencies that the result needs: the compiler, and types for the packages that it imports."""

import json
import re
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from oracles.components import is_vue
from oracles.node import NODE_TYPES, OLDEST_NODE, TYPESCRIPT, VUE_TSC
from orchestrator.common.wording import first_few
from orchestrator.inference.evidence import Survey
from orchestrator.planner.javascript.components import CHECKER
from orchestrator.planner.javascript.packages import Manager, strings_in
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.javascript.resolve import package_name
from orchestrator.planner.javascript.syntax import SPECIFIER
from orchestrator.planner.paths import declaration_of, folders_of, is_declaration, is_typescript
from orchestrator.tasks.js_to_ts import community, hidden_types, linters, modern, readers
from orchestrator.tasks.js_to_ts.bundle import Bundle
from orchestrator.tasks.js_to_ts.community import CommunityTypes
from orchestrator.tasks.js_to_ts.registry import view
from orchestrator.tasks.js_to_ts.runtime import node_major

Version = tuple[int, int, int]
_LOOKUPS = 8
_OLDER = "5.9.3"


class Typings(BaseModel, frozen=True):
    added: dict[str, str]
    """Version ranges by package."""
    compiler: Version
    """The TypeScript that the result depends on."""
    notes: tuple[str, ...] = ()
    community: CommunityTypes | None = None
    """What others have written for the project itself. It is never installed."""
    hidden: dict[str, str] = {}
    """By specifier: the declaration file of a package whose `exports` do not lead to it."""

    @property
    def summary(self) -> str:
        """What installing them is for, as the user is told."""
        names = sorted(self.added, key=lambda name: name != "typescript")
        return f"the new dev dependencies ({first_few(names, 3)})" if names else "the project's dependencies"


def choose(project: Project, folder: Path) -> Typings:
    """`folder` holds the base, installed."""
    declared = project.packages.root.dependencies
    added, notes = {}, []
    own = _version(_manifest(folder / "node_modules/typescript")) if "typescript" in declared else None
    # Next and react-scripts want options that TypeScript 6 deprecates.
    needs_older = own or _has_old_config(project) or readers.frameworks(project)
    compiler = own if own and own >= (5, 0, 0) else parse_version(_OLDER if needs_older else TYPESCRIPT)
    assert compiler is not None
    if compiler != own:
        added["typescript"] = _show(compiler)
        if own:
            notes.append(f"typescript is raised from {_show(own)} to {_OLDER}: the result needs 5.0 or later.")
    if "@types/node" not in declared:
        added["@types/node"] = _node_types(project, compiler, folder)
    elif own and compiler != own:
        added |= _newer_node_types(project.manager, folder)

    if CHECKER not in declared and any(map(is_vue, project.plan.targets)):
        added[CHECKER] = VUE_TSC
    added |= linters.dependencies(project, folder, compiler)

    untyped = _untyped_imports(project, folder)
    with ThreadPoolExecutor(_LOOKUPS) as pool:
        for_itself = pool.submit(community.find, project, folder, lambda: _own_release(project, folder))
        found = pool.map(lambda name: _look_up(project.manager, name, untyped[name], folder), untyped)
        added |= {name: f"~{_show(version)}" for name, version in zip(untyped, found, strict=True) if version}
    return Typings(
        added=dict(sorted(added.items())),
        compiler=compiler,
        notes=tuple(notes),
        community=for_itself.result(),
        hidden=hidden_types.find(project, folder),
    )


def with_older_compiler(chosen: Typings) -> Typings:
    """For a project with a dependency that does not accept the usual one as its peer."""
    note = f"typescript is {_OLDER} and not {TYPESCRIPT}, which one of the project's dependencies does not accept."
    compiler = parse_version(_OLDER)
    assert compiler is not None
    return chosen.model_copy(
        update={"added": chosen.added | {"typescript": _OLDER}, "compiler": compiler, "notes": (note,)}
    )


def public(
    project: Project, survey: Survey, added: Collection[str], bundle: Bundle | None = None
) -> dict[str, list[str]]:
    """By the folder of each package that is published: the `@types` that its entry points' declarations import."""
    found = {}
    for folder, package in project.packages.members.items():
        if package.manifest.get("private") or not package.name:
            continue
        entries = [*project.resolver.entries(package), *([bundle.source] if bundle else [])]
        reached = [file for file in entries if file in survey.declarations]
        names = set()
        for key in reached:
            declaration = survey.declarations[key]
            reached += [other for other in declaration.uses if other not in reached and other in project.base]
            code = re.sub(r"(?s)/\*.*?\*/", "", declaration.text)
            names |= {_types_of(name) for name in map(package_name, SPECIFIER.findall(code)) if name}
        available = {*added, *project.packages.root.dependencies, *package.dependencies}
        if needed := names.intersection(available).difference(
            package.table("dependencies"), package.table("peerDependencies")
        ):
            found[folder] = sorted(needed)
    return found


def nearest(installed: Version, published: Iterable[Version]) -> Version | None:
    """`@types` share their package's major and minor. Failing that, the last before it beats the first after it."""

    def distance(version: Version) -> tuple[int, bool, int, int]:
        later = version[:2] > installed[:2]
        return abs(version[0] - installed[0]), later, version[1] if later else -version[1], -version[2]

    return min(published, key=distance, default=None)


def parse_version(text: str) -> Version | None:
    found = re.match(r"(\d+)\.(\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def _own_release(project: Project, folder: Path) -> str | None:
    package = project.packages.root
    types, version = _types_of(package.name), _version(package.manifest)
    found = version and _look_up(project.manager, types, version, folder)
    return f"{types}@{_show(found)}" if found else None


def _node_types(project: Project, compiler: Version, folder: Path) -> str:
    """Those of the project's Node. Older ones than the pinned release have errors under today's compilers."""
    major = node_major(project.base, project.packages)
    # Those of Node 24 refer to libraries that an older compiler lacks.
    major = major if compiler >= (5, 2, 0) else min(major, 22)
    found = _look_up(project.manager, "@types/node", (major, 999, 0), folder) if major > OLDEST_NODE else None
    return f"^{found[0]}.0.0" if found and found[0] > OLDEST_NODE else f"^{NODE_TYPES}"


def _newer_node_types(manager: Manager, folder: Path) -> dict[str, str]:
    """A release from before the new compiler has errors under it. The last of the same major does not."""
    old = _version(_manifest(folder / "node_modules/@types/node"))
    last = _look_up(manager, "@types/node", (old[0], 999, 0), folder) if old else None
    return {"@types/node": f"^{_show(last)}"} if old and last and last > old else {}


def _has_old_config(project: Project) -> bool:
    """Whether a tsconfig that stays as it is counts on `@types` being loaded unasked, which ended with TypeScript 6."""
    return any(
        b'"types"' not in (text := project.base.read(path)) and b'"extends"' not in text
        for path in project.base.paths()
        if path.endswith("/tsconfig.json") and "node_modules/" not in path
    )


def _untyped_imports(project: Project, folder: Path) -> dict[str, Version]:
    """The installed version of each such package, by the name that its types would have."""
    untyped: dict[str, Version] = {}
    for source in project.plan.targets:
        module = project.module(source)
        # JSX may load React without naming it.
        for specifier in (*module.specifiers, *(["react"] if module.jsx else []), *modern.runners(project)):
            name = package_name(specifier)
            if name is None or name in project.packages.by_name or project.resolver.resolve(source, specifier):
                continue
            types = _types_of(name)
            homes = (folder / parent / "node_modules" / name for parent in reversed(folders_of(source)))
            home = next((home for home in homes if home.is_dir()), None)
            if home is None or types in untyped or types in project.packages.dependencies:
                continue
            manifest = _manifest(home)
            if (version := _version(manifest)) and not _ships_types(home, manifest):
                untyped[types] = version
    return untyped


def _types_of(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _ships_types(home: Path, manifest: dict[str, Any]) -> bool:
    exported = list(strings_in(manifest.get("exports")))
    if manifest.get("types") or manifest.get("typings") or any(map(is_typescript, exported)):
        return True
    main = str(manifest.get("main") or "index.js")
    siblings = [declaration_of(path) for path in (main, *exported)] + [f"{main}.d.ts", f"{main}/index.d.ts"]
    return any(is_declaration(path) and (home / path).is_file() for path in [*siblings, "index.d.ts"])


def _look_up(manager: Manager, types: str, installed: Version, folder: Path) -> Version | None:
    latest = view(manager, types, folder)
    published = {parse_version(text) for text in strings_in(latest.get("versions")) if "-" not in text}
    candidates = {version for version in published if version}
    while version := nearest(installed, candidates):
        # A package that gained types of its own ends in a stub, but its earlier types suit its earlier versions.
        if not latest.get("deprecated") or not view(manager, f"{types}@{_show(version)}", folder).get("deprecated"):
            return version
        candidates.remove(version)
    return None


def _manifest(home: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((home / "package.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return manifest


def _version(manifest: dict[str, Any]) -> Version | None:
    return parse_version(str(manifest.get("version", "")))


def _show(version: Version) -> str:
    return ".".join(map(str, version))
