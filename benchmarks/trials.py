"""Takes one tool through one project, doing only what the output folder does not have yet."""

import functools
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import shipping, truth
from benchmarks.commands import Failed, git
from benchmarks.projects import Project, own_types
from benchmarks.results import Place, Result
from benchmarks.tools import TOOLS
from oracles.errors import StepstoneError


def trial(
    project: Project, repository: Path, place: Place, *, fresh_clone: bool, consumers: Path | None, types: bool
) -> Result:
    result = place.read()
    if result is None:
        say(place, "migrating")
        result = _migrate(project, repository, place)
        place.write(result)

    checks: dict[str, Callable[[Path, str], None]] = {}
    if fresh_clone and not project.no_tests:
        checks["fresh clone"] = shipping.fresh_clone
    if consumers and (file := consumers / f"{project.name}.cts").exists():
        checks["consumer"] = functools.partial(shipping.consumer, file=file)
    for name, check in checks.items():
        if name not in result.checks:
            say(place, f"checking: {name}")
            result.checks[name] = _why_not(check, place, result)
            place.write(result)
    if types and result.branch and result.types is None:
        say(place, "testing its types")
        try:
            result = truth.measured(project, place.copy, result.branch, result)
            place.write(result)
        except Failed as error:
            say(place, str(error))
    return result


def say(place: Place, message: str) -> None:
    print(f"{place.tool} on {place.project}: {message}", file=sys.stderr, flush=True)


def _migrate(project: Project, repository: Path, place: Place) -> Result:
    place.forget()
    shutil.rmtree(place.copy, ignore_errors=True)
    place.copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        git(place.copy.parent, "clone", "--quiet", str(repository), place.copy.name)
        _refuse_own_types(place.copy)
        return TOOLS[place.tool](project, place)
    except (Failed, StepstoneError) as error:
        say(place, str(error))
        with place.log.open("a") as log:
            log.write(f"{error}\n")
        return Result(tool=place.tool, project=place.project, failures=["did not finish"])


def _refuse_own_types(tree: Path) -> None:
    if not (tree / "package.json").exists():
        return
    package = json.loads((tree / "package.json").read_bytes())
    if any(own_types(tree) in package.get(key, {}) for key in ("dependencies", "devDependencies")):
        raise Failed(f"It depends on {own_types(tree)}, which would hand the tool its answer. Remove that.")


def _why_not(check: Callable[[Path, str], None], place: Place, result: Result) -> str | None:
    try:
        if result.branch is None:
            raise Failed("Nothing was migrated.")
        check(place.copy, result.branch)
    except Failed as error:
        say(place, str(error))
        return str(error)
    return None
