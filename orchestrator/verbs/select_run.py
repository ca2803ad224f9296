"""Decides which run a command means: one to resume, or a new one."""

import json
import re
import time

from orchestrator.contracts import Plan, Settings
from orchestrator.git.repository import Repository
from orchestrator.runtime.publisher import spares
from orchestrator.settings import shaping
from orchestrator.store import finished_run, runs
from orchestrator.store.database import Database
from orchestrator.store.journal import Journal
from orchestrator.store.schema import Run, digest, to_json


def choose_base(database: Database, repository: Repository, head: str) -> str:
    """HEAD, unless the user has only checked out our result to look at it, or is at work on a branch of a stack."""
    stacked = runs.last_stacked(database, repository.prefix)
    stack = json.loads(stacked.stack or "[]") if stacked else []
    if stacked and repository.current_branch() in [each["name"] for each in stack]:
        # The user may have rebased it since.
        fork = repository.merge_base(head, stack[0]["onto"])
        start = Journal(database, stacked).start()
        is_later = fork and fork != start and repository.is_ancestor(start, fork)
        return fork if fork and is_later else stacked.base
    shown = runs.with_checkpoint(database, repository.prefix, head)
    return shown.base if shown and shown.branch == repository.current_branch() else head


def find_run(database: Database, repository: Repository, base: str, settings: Settings) -> tuple[Run | None, str]:
    """The run of this base under these settings. If there is none but there are others, why they do not serve."""
    earlier = runs.of_project(database, repository.prefix)
    for run in earlier:
        if (run.base, run.identity) == (base, identity(settings)):
            return run, ""
    if not earlier:
        return None, ""
    latest = max(earlier, key=lambda run: run.started)
    if latest.base != base:
        return None, f"HEAD has moved since run {latest.id}, which migrated {latest.base[:7]}"
    before, now = shaping(Settings(**json.loads(latest.settings))), shaping(settings)
    changed = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    if not changed:
        return None, f"run {latest.id} was made by an earlier version, under other gates"
    return None, f"the settings differ from those of run {latest.id} ({', '.join(changed)})"


def find_earlier(database: Database, repository: Repository, settings: Settings) -> Run | None:
    """The run for a new one to follow: the latest under the same settings that has a checkpoint."""
    # What an earlier edition made can still be offered to this one's gates.
    same = digest(shaping(settings))
    alike = [run for run in runs.of_project(database, repository.prefix) if run.identity.startswith(same)]
    return next((run for run in alike if Journal(database, run).checkpoints()), None)


def has_plan(run: Run, plan: Plan) -> bool:
    """An upgrade can change the plan for the same base, and the run's checkpoints would not fit it."""
    stored = Plan.model_validate(json.loads(run.plan))
    if plan.outline and len(min(plan.layers, stored.layers, key=len)) == 1:
        return stored.outline == plan.outline  # One of the two has not grown yet.
    return (stored.layers, stored.targets) == (plan.layers, plan.targets)


def choose_branch(database: Database, repository: Repository, settings: Settings) -> str:
    branch = f"stepstone/{_slug(settings.task)}"
    # Two projects in one repository must not replace each other's result.
    if runs.branch_owner(database, branch) not in (None, repository.prefix):
        branch += f"-{_slug(repository.prefix) or 'root'}"
    if runs.branch_owner(database, branch) not in (None, repository.prefix):
        branch += f"-{digest(repository.prefix)[:7]}"
    return branch


def _beside(repository: Repository, base: str, branch: str) -> str:
    """A run on the result branch itself goes elsewhere, or the next would take the user's commits for ours."""

    def is_base(name: str) -> bool:
        return repository.commit(f"refs/heads/{name}") == base and repository.current_branch() in (name, None)

    return next((name for name in (branch, *spares(branch)) if not is_base(name)), branch)


def new_run(repository: Repository, base: str, settings: Settings, plan: Plan, branch: str) -> Run:
    author = repository.author()
    return Run(
        project=repository.prefix,
        base=base,
        identity=identity(settings),
        settings=to_json(settings),
        plan=to_json(plan),
        branch=branch and _beside(repository, base, branch),
        author=author.name,
        email=author.email,
        date=f"@{int(time.time())} {time.strftime('%z')}",
        started=time.time(),
    )


def identity(settings: Settings) -> str:
    return digest(shaping(settings)) + finished_run.edition(settings)


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")
