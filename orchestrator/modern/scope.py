"""Which files the run migrates once they are rewritten."""

from collections.abc import Callable, Collection, Sequence

from oracles.gate import Tree
from orchestrator.contracts import Settings
from orchestrator.modern.package import is_fixture
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import Globs, listed


def following(settings: Settings, before: Collection[str], after: Collection[str]) -> Settings:
    """With `source` and `exclude` naming each file that the rewrites have renamed, if they named it before."""
    new = {it: it.removesuffix("cjs") + "js" for it in after if it.endswith(".cjs") and it not in before}

    def widened(globs: Sequence[str]) -> tuple[str, ...]:
        return (*globs, *(path for path, old in new.items() if globs and old in Globs(globs)))

    return settings.model_copy(update={"source": widened(settings.source), "exclude": widened(settings.exclude)})


def with_tests(settings: Settings, tree: Tree, note: Callable[[str], None]) -> Settings:
    """For `--type-tests`. A test that `source` names is a source like any other."""
    project = Project(tree, settings)
    tests = [path for path in project.plan.tests if not is_fixture(path)]
    # The build would take them away from the package.json that says what they are.
    if apart := [path for path in tests if project.packages.nearest(path).folder not in project.packages.members]:
        note(f"These tests stay JavaScript, since their folder has a package.json of its own: {listed(apart)}.")
    added = [path for path in tests if path not in apart]
    return settings.model_copy(update={"source": (*(settings.source or project.scope), *added)}) if added else settings
