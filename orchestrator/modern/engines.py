"""The Node that the rewritten code needs, against the one that the project says it runs on."""

import re
from collections.abc import Collection

from oracles.errors import StepstoneError
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project

Version = tuple[int, int]
_FOR_MODULES = "^20.19.0 || >=22.12.0"
"""From these on, `require` can load an ES module."""
_PIN = re.compile(r"(?im)(?:^FROM +(?:--\S+ +)*(?:\S+/)?node:|\A\s*v?|^node(?:js)? +)(\d+)(?:\.(\d+))?")
_PINNING = re.compile(r"(.*/)?(Dockerfile[^/]*|\.nvmrc|\.node-version|\.tool-versions)")


def _stated(project: Project) -> str | None:
    return project.packages.root.table("engines").get("node")


def _floors(versions: str) -> list[Version]:
    """The oldest version of each part of a range."""
    bounds = (re.search(r"(\d+)(?:\.(\d+))?", re.sub(r"<=?\s*\S+", "", each)) for each in versions.split("||"))
    return [(int(it[1]), int(it[2] or 0)) if it else (0, 0) for it in bounds]


def _requires_modules(version: Version) -> bool:
    return (20, 19) <= version < (21, 0) or version >= (22, 12)


def has_import_meta_main(project: Project) -> bool:
    return all((22, 18) <= it < (23, 0) or it >= (24, 2) for it in _floors(_stated(project) or ""))


def raised(project: Project, kinds: Collection[str]) -> str | None:
    """What `engines.node` has to become for these kinds of rewrites, if it has to change. The user must accept that."""
    stated, floors = _stated(project), _floors(_stated(project) or "")
    wanted = None
    if "modules" in kinds and not all(map(_requires_modules, floors)):
        wanted = ">=22.12.0" if min(floors) >= (21, 0) else _FOR_MODULES
    elif kinds and stated and min(floors) < (12, 0):
        wanted = ">=12"  # for class fields
    older = [f"package.json allows Node {stated}"] if stated and wanted else []
    older += _old_pins(project) if "modules" in kinds else []
    if older and not project.settings.raise_engines:
        raise StepstoneError(
            f"The modern code needs Node {wanted or _FOR_MODULES}, and {' and '.join(older)}.",
            "If its users and servers can run that, add --raise-engines, which edits `engines` and nothing else."
            + " Or stay with CommonJS through --skip-rewrite modules." * ("modules" in kinds),
        )
    return wanted


def _old_pins(project: Project) -> list[str]:
    found = []
    for path in filter(_PINNING.fullmatch, project.base.paths()):
        for pin in _PIN.finditer(read_text(project.base, path)):
            # A major alone gives its latest release.
            if not _requires_modules((int(pin[1]), int(pin[2] or 99))):
                found.append(f"{path} names Node {'.'.join(filter(None, pin.groups()))}")
    return found
