"""Finds whether a package's own tools can read its sources as TypeScript."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.planner.packages import Package, read_text
from orchestrator.planner.paths import Globs, join, within
from orchestrator.planner.roles import Role

if TYPE_CHECKING:
    from orchestrator.planner.project import Project

_READS_TYPESCRIPT = {"vite", "vitest", "next", "nuxt", "astro", "parcel", "react-scripts", "sucrase", "tsx"}
_RUNS_TYPESCRIPT = {"ts-node", "ts-jest", "ts-loader", "@babel/preset-typescript", "@swc/core"}
_COMPONENTS = (".vue", ".svelte", ".astro")
_QUOTED = re.compile(r"""(\bnew URL\(\s*)?['"`]([^'"`\s]*\.(?:[cm]?jsx?|\{[\w,]*js[\w,]*\}))['"`]""")


@dataclass(frozen=True)
class Reader:
    tools: frozenset[str]


def find(project: "Project", package: Package, sources: Sequence[str], *, bundled: bool) -> Reader | None:
    """`bundled` says that Node cannot load the sources as they are written."""
    # These may be there for a type test alone, unless some sources are TypeScript already.
    known = _READS_TYPESCRIPT | (_RUNS_TYPESCRIPT if project.merged.files else set())
    tools = frozenset(known.intersection(project.packages.root.dependencies | package.dependencies))
    if not (bundled and tools) or is_named(project, sources):
        return None
    vite = re.search(r"(\d+)\.(\d+)", (project.packages.root.dependencies | package.dependencies).get("vite", ""))
    mapped = bool(vite and (int(vite[1]), int(vite[2])) >= (6, 1)) and "jest" not in project.packages.dependencies
    files = [*project.javascript, *(path for path in project.base.paths() if path.endswith(_COMPONENTS))]
    return None if any(_spells_extension(project, file, sources, mapped=mapped) for file in files) else Reader(tools)


def is_named(project: "Project", sources: Collection[str]) -> bool:
    """Whether an entry point, a script or a configuration looks for a source under its old name."""
    if any(entry in sources for entry in project.entries):
        return True
    texts = [(it.folder, script) for it in project.packages.members.values() for script in it.scripts.values()]
    texts += [
        (project.packages.owner(path).folder, read_text(project.base, path))
        for path in project.javascript
        if path not in sources and project.roles.by_name(path) is Role.CONFIG
    ]
    return any(within(folder, source) in text for folder, text in texts for source in sources)


def _spells_extension(project: "Project", file: str, sources: Collection[str], *, mapped: bool) -> bool:
    """Any string counts, since `jest.mock`, `require.resolve`, `import.meta.glob` and workers take paths too."""
    text = read_text(project.base, file)
    if re.search(r"require\.context\(.*js", text):
        return True
    # Every Vite maps the extension for a TypeScript importer.
    mapped = mapped or (file in sources and bool({"vite", "vitest"} & project.packages.dependencies))
    for is_url, path in _QUOTED.findall(text):
        glob = re.sub(r"\$\{[^}]*\}", "*", path)
        if "*" in glob:
            globs = Globs([join(posixpath.dirname(file), glob), re.sub(r"^[@~]/", "**/", glob)])
            if "/" in glob and any(source in globs for source in sources):
                return True
        elif (is_url or not mapped) and any(each in sources for each in project.resolver.resolve(file, path)):
            return True
    return False
