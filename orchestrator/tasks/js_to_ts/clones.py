"""Fresh clones of the base and of a result, for the gate "still works" and for whoever needs their built files."""

from functools import partial
from pathlib import Path

from oracles.gate import GateResult, Tree
from oracles.works import gate
from oracles.works.clone import Clone, Commands, Side
from oracles.works.steps import Manifests
from orchestrator.contracts import Context, Edits
from orchestrator.planner.packages import Packages, find_manager
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import install
from orchestrator.tasks.world import users_world

# What an earlier install of this run fetched need not be asked for again.
_QUICK = {"npm_config_prefer_offline": "true", "npm_config_update_notifier": "false"}


class Clones:
    def __init__(self, project: Project, context: Context, *, tests_pass: bool = True) -> None:
        """A test command that fails at the base may stop before the checks in it, so without `tests_pass` they run."""
        self._context = context
        settings = project.settings
        self._gate = gate.StillWorks(
            self._side("base", project.base, {}),
            context,
            tested=project.test_command if tests_pass else None,
            own=settings.check,
            timeout=settings.test_timeout,
        )
        self._latest: tuple[Edits, Clone] | None = None
        self._gate.require_own_checks()

    def judge(self, head: Tree, edits: Edits) -> GateResult:
        self._latest = None
        return self._gate.judge(self._clone(head, edits))

    def head(self, head: Tree, edits: Edits) -> Path:
        """Installed and built, as far as that works. It costs nothing after `judge`, and lasts until another tree's."""
        return self._clone(head, edits).built()

    def base(self) -> Path:
        """Installed and built, as far as that works."""
        return self._gate.base.built()

    def _clone(self, head: Tree, edits: Edits) -> Clone:
        if self._latest is None or self._latest[0] != edits:
            self._latest = edits, self._gate.clone(self._side("branch", head, edits))
        return self._latest[1]

    def _side(self, name: str, tree: Tree, edits: Edits) -> Side:
        def write(kind: str) -> Path:
            return self._context.workspace(f"clone-{name}-{kind}", edits)

        return Side(f"the {name}", *_described(tree), write, partial(users_world, self._context))


def listed(project: Project) -> tuple[str, ...]:
    manifests, commands = _described(project.base)
    return tuple(gate.listed(manifests, commands, project.test_command, project.settings.check))


def _described(tree: Tree) -> tuple[Manifests, Commands]:
    packages = Packages(tree)
    manager = find_manager(tree, packages.root)
    locked = manager.lock_file is not None and manager.lock_file in tree
    commands = Commands(
        manager=manager.name,
        install=install.frozen_command(manager, locked=locked),
        loose_install=install.frozen_command(manager, locked=False),
        production_install=install.frozen_command(manager, production=True, locked=locked),
        pack=partial(install.pack_command, manager),
        environment=_QUICK | install.environment(manager),
    )
    return Manifests(tree, list(packages.members)), commands
