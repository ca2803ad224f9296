"""Whether a migration's types are true of the values in its tests, and agree with those that people wrote."""

import json
import shutil
from pathlib import Path

import orchestrator
from benchmarks import shipping
from benchmarks.commands import git, require
from benchmarks.projects import Project, own_types
from benchmarks.results import Result
from oracles import holds, process

_AGREEMENT = Path(__file__).with_name("agreement.cjs")
_TIMEOUT = 1800


def measured(project: Project, repository: Path, branch: str, result: Result) -> Result:
    """With `places`, `reached` and `contradicted`; and `slots`, `agrees` and `narrow` if people typed the project."""
    plan = orchestrator.plan(repository, source=project.source or None, exclude=project.exclude or None, no_tests=True)
    with shipping.installed(repository, branch) as clone:
        counts = _agreement(clone, project.types) if project.types else {}
        if project.no_tests:
            return result.model_copy(update={"types": counts})
        tracked = set(git(clone, "ls-files", "-z").split("\0"))
        files = {source: target for source, target in plan.targets.items() if target in tracked}
        main = process.run(["node", "-p", "path.relative('.', require.resolve('./'))"], clone).output.strip()
        entries = [files[main]] if main in files else []
        seen = holds.witness(
            clone, [*files.values()], entries, lambda: process.run("npm test", clone, timeout=_TIMEOUT)
        )
    counts |= {"places": seen.places, "reached": seen.reached, "contradicted": len(seen.findings)}
    return result.model_copy(update={"types": counts, "contradicted": [*map(str, seen.findings)]})


def _agreement(clone: Path, release: str) -> dict[str, int]:
    user = shipping.user_of(clone, release)
    name = json.loads((clone / "package.json").read_bytes())["name"]
    shutil.copy(_AGREEMENT, user)
    folders = [f"node_modules/{each}" for each in (name, own_types(clone))]
    counts = json.loads(require(["node", _AGREEMENT.name, *folders], user))
    return {key: counts[key] for key in ("slots", "agrees", "narrow")}
