"""Fresh clones of the base and of a result, for the gate "still works"."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from oracles.gate import GateResult, Tree
from oracles.works import gate
from oracles.works.clone import Commands, Side
from oracles.works.steps import Manifests
from orchestrator.contracts import Context, Edits
from orchestrator.planner.javascript.packages import Packages, find_manager
from orchestrator.planner.javascript.project import Project
from orchestrator.tasks.js_to_ts import install, shipped
from orchestrator.tasks.world import users_world

_QUIET = {"npm_config_update_notifier": "false"}
# npm's cached list of a package's versions may lack the locked one. Without a lock file it would choose old ones.
_CACHE_FIRST = (["--prefer-offline"], ["--prefer-online"])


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
        self._gate.require_own_checks()

    def judge(
        self,
        head: Tree,
        edits: Edits,
        proven: Callable[[], Mapping[str, bytes]] = dict,
        renames: Mapping[str, str] | None = None,
    ) -> GateResult:
        """`proven` and `renames` are those of `Side`."""
        side = replace(self._side("branch", head, edits), proven=cache(proven), renames=renames)
        return self._gate.judge(self._gate.clone(side))

    def _side(self, name: str, tree: Tree, edits: Edits) -> Side:
        folders: dict[str, Path] = {}

        def write(kind: str) -> Path:
            # A workspace is cleared of the old sources' paths each time, but there the install has put its build.
            old = [folders[kind] / path for path, content in edits.items() if content is None and kind in folders]
            built = {it: (it.read_bytes(), it.stat().st_mode) for it in old if it.is_file() and not it.is_symlink()}
            folders[kind] = self._context.workspace(f"clone-{name}-{kind}", edits)
            for file, (content, mode) in built.items():
                shipped.write(file, content, mode)
            return folders[kind]

        return Side(f"the {name}", *_described(tree), write, partial(users_world, self._context))


def listed(project: Project) -> tuple[str, ...]:
    manifests, commands = _described(project.base)
    return tuple(gate.listed(manifests, commands, project.test_command, project.settings.check))


def _described(tree: Tree) -> tuple[Manifests, Commands]:
    packages = Packages(tree)
    manager = find_manager(tree, packages.root)
    locked = manager.lock_file is not None and manager.lock_file in tree
    frozen = install.frozen_command(manager, locked=locked)
    commands = Commands(
        manager=manager.name,
        install=frozen,
        loose_install=install.frozen_command(manager, locked=False),
        production_install=install.frozen_command(manager, production=True, locked=locked),
        pack=partial(install.pack_command, manager),
        environment=_QUIET | install.environment(manager),
        tries=_CACHE_FIRST if frozen[:2] == ["npm", "ci"] else ((),),
    )
    return Manifests(tree, list(packages.members)), commands
