"""The projects of a benchmark: their scope, and how to get those that are on npm."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from benchmarks.commands import NPM_INSTALL, Failed, git, require
from orchestrator.tasks.js_to_ts.install import INSTALL_HOOKS

MANIFEST = Path(__file__).with_name("projects.json")
_HOOKS = {*INSTALL_HOOKS, "pretest", "posttest", "prepack", "postpack", "prepublishOnly"}


class Project(BaseModel, frozen=True):
    """An entry of a manifest. Other keys are ignored."""

    name: str
    """Its folder."""
    source: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    no_tests: bool = False
    types: str | None = None
    """The release in which people typed it, such as `@types/qs@6.14.0`. It is only ever a yardstick."""
    npm: str | None = None
    """The release to fetch if the folder is missing. The fields below apply only to a fetch."""
    test: str | None = None
    dev_dependencies: dict[str, str] = Field(default={}, alias="devDependencies")

    @property
    def flags(self) -> list[str]:
        """Its scope, as `stepstone` takes it."""
        globs = [*(f"--source={glob}" for glob in self.source), *(f"--exclude={glob}" for glob in self.exclude)]
        return [*globs, *(["--no-tests"] if self.no_tests else [])]


def choose(folder: Path, manifest: Path, names: Sequence[str], *, fetching: bool) -> list[Project]:
    """The named projects, or else all in the folder. When `fetching`, those on npm count as being there."""
    listed = {each.name: each for each in TypeAdapter(list[Project]).validate_json(manifest.read_bytes())}
    present = {path.parent.name for path in folder.glob("*/.git") if not path.parent.name.startswith(".")}
    present |= {name for name, each in listed.items() if fetching and each.npm}
    if missing := [name for name in names if name not in present]:
        raise Failed(f"{folder} has no git repository named {missing[0]}. If the manifest has its `npm`, add --fetch.")
    if not present:
        raise Failed(f"{folder} holds no git repository. Add --fetch to get those that are on npm.")
    order = names or [*(name for name in listed if name in present), *sorted(present - listed.keys())]
    return [listed.get(name) or Project(name=name) for name in order]


def own_types(tree: Path) -> str:
    """The package in which other people typed this one."""
    name = str(json.loads((tree / "package.json").read_bytes()).get("name", tree.name))
    return "@types/" + name.removeprefix("@").replace("/", "__")


def fetch(project: Project, tree: Path) -> None:
    """Lay a release out as a repository of one commit, with its dependencies installed."""
    assert project.npm
    tree.parent.mkdir(parents=True, exist_ok=True)
    # Moved into place last, so that an interrupted fetch leaves nothing that looks like a project.
    with tempfile.TemporaryDirectory(dir=tree.parent, prefix=".fetch-") as name:
        scratch = Path(name)
        require(["npm", "pack", "--silent", "--ignore-scripts", project.npm], scratch)
        made = scratch / tree.name
        made.mkdir()
        require(["tar", "xf", str(next(scratch.glob("*.tgz"))), "--strip-components=1", "--no-same-owner"], made)
        _trim(project, made)
        require(NPM_INSTALL, made)
        git(made, "init", "--quiet", "--initial-branch=main")
        git(made, "add", "--all")
        git(made, "add", "--force", ".npmrc")
        git(made, "commit", "--quiet", "--message", f"Import {project.npm}")
        shutil.move(made, tree)


def _trim(project: Project, tree: Path) -> None:
    """A release names linters and release tools whose configuration it does not ship. Keep the unit tests only."""
    package = json.loads((tree / "package.json").read_bytes())
    scripts = {name: text for name, text in package.get("scripts", {}).items() if name not in {*_HOOKS, "test"}}
    package["scripts"] = scripts | ({"test": project.test} if project.test else {})
    package["devDependencies"] = project.dev_dependencies
    for key in ("packageManager", "workspaces"):
        package.pop(key, None)
    (tree / "package.json").write_text(json.dumps(package, indent=2) + "\n")
    for lock in ("package-lock.json", "yarn.lock"):
        (tree / lock).unlink(missing_ok=True)
    # Peers would bring in a second copy of the project itself.
    (tree / ".npmrc").write_text("package-lock=false\nlegacy-peer-deps=true\n")
    with (tree / ".gitignore").open("a") as ignored:
        ignored.write("\nnode_modules\n")
