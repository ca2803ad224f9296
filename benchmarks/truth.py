"""Whether a migration's types are true of the values in its tests, and agree with those that people wrote."""

import json
import shutil
from pathlib import Path

from benchmarks import shipping
from benchmarks.commands import require
from benchmarks.projects import Project, own_types
from benchmarks.results import Result

_AGREEMENT = Path(__file__).with_name("agreement.cjs")


def measured(project: Project, repository: Path, branch: str, result: Result) -> Result:
    """With `places`, `reached` and `contradicted`; and `slots`, `agrees` and `narrow` if people typed the project."""
    counts: dict[str, int] = {}
    if project.types:
        with shipping.installed(repository, branch) as clone:
            counts = _agreement(clone, project.types)
    # The gate "types hold" has counted these, unless no test ran.
    if "places" in result.figures:
        places, reached = (int(result.figures[name]) for name in ("places", "reached_places"))
        counts |= {"places": places, "reached": reached, "contradicted": len(result.contradicted)}
    return result.model_copy(update={"types": counts})


def _agreement(clone: Path, release: str) -> dict[str, int]:
    user = shipping.user_of(clone, release)
    name = json.loads((clone / "package.json").read_bytes())["name"]
    shutil.copy(_AGREEMENT, user)
    folders = [f"node_modules/{each}" for each in (name, own_types(clone))]
    counts = json.loads(require(["node", _AGREEMENT.name, *folders], user))
    return {key: counts[key] for key in ("slots", "agrees", "narrow")}
