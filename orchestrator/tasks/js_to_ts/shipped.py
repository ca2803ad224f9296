"""Runs a tree's own build, and finds the JavaScript that it makes of each file. It trusts nothing of the scaffold."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from oracles import process
from oracles.components import is_component
from oracles.gate import Tree
from orchestrator.common.wording import NPM_REMARK, last_lines
from orchestrator.contracts import Context
from orchestrator.planner.javascript import tsconfig
from orchestrator.planner.javascript.layout import SETTINGS, from_record, recorded
from orchestrator.planner.javascript.packages import Manager, Package, Packages, find_manager, read_text
from orchestrator.planner.paths import folders_of, is_declaration, is_inside, join, within
from orchestrator.tasks.js_to_ts import commands
from orchestrator.tasks.js_to_ts.install import environment

_TIMEOUT = 1800


@dataclass(frozen=True)
class Shipped:
    paths: dict[str, str]
    """By each file that was built: its output."""
    texts: dict[str, bytes]
    output: str
    """The end of what the build printed."""
    created: dict[str, tuple[bytes, int]]
    """The content and mode of each file that was not there before."""

    def put_back(self, folder: Path, is_wanted: Callable[[str], bool] = bool) -> None:
        """So that a build which starts from what is there has nothing left to compile."""
        for path, file in self.created.items():
            if is_wanted(path) and not (folder / path).exists():
                write(folder / path, *file)


def build(context: Context, tree: Tree, folder: Path, files: Mapping[str, str]) -> Shipped:
    """`files` has, by source, the file of this tree that holds its code. The folder is left as it was."""
    packages = Packages(tree)
    files = {source: file for source, file in files.items() if not is_component(file)}
    candidates = {source: list(_candidates(tree, packages, source, file)) for source, file in files.items()}
    before = dict(_contents(folder))
    # What is there already proves nothing.
    for path in {path for paths in candidates.values() for path in paths}.intersection(before):
        (folder / path).unlink()
    said, manager = "", find_manager(tree, packages.root)
    for package, command in _commands(tree, packages, manager):
        with context.waiting_for("install"):
            said += process.run(command, folder / package.folder, env=environment(manager), timeout=_TIMEOUT).output
    found = {
        source: next((it for it in paths if (folder / it).is_file()), None) for source, paths in candidates.items()
    }
    paths = {source: path for source, path in found.items() if path}
    texts = {source: (folder / path).read_bytes() for source, path in paths.items()}
    created = {path: file for path, file in _contents(folder) if path not in before}
    for path in created:
        (folder / path).unlink()
    for path, (content, mode) in before.items():
        if not (folder / path).is_file() or (folder / path).read_bytes() != content:
            write(folder / path, content, mode)
    return Shipped(paths, texts, last_lines(said, NPM_REMARK).replace(f"{folder}/", ""), created)


def write(file: Path, content: bytes, mode: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    file.chmod(mode)


def _contents(folder: Path) -> Iterator[tuple[str, tuple[bytes, int]]]:
    """The files that a build of code may write."""
    pending = [folder]
    while pending:
        for file in pending.pop().iterdir():
            if file.is_symlink() or file.name in ("node_modules", ".git"):
                continue
            if file.is_dir():
                pending.append(file)
            elif re.search(r"\.([cm]?[jt]sx?|map|tsbuildinfo)$|^\.(git|npm)ignore$", file.name):
                yield file.relative_to(folder).as_posix(), (file.read_bytes(), file.stat().st_mode)


def _commands(tree: Tree, packages: Packages, manager: Manager) -> Iterator[tuple[Package, str]]:
    """For each package that tsc builds: the steps of its script that do so."""
    for package in packages.members.values():
        names = sorted(package.scripts, key=lambda name: (name != "build:ts", name != "build", "test" in name))
        for name in names:
            steps = commands.steps(package.scripts[name])
            ours = [it for it in steps if _is_build_script(tree, package, it) and not package.folder]
            emits = [
                it for it in steps if it.program == "tsc" and not re.search(r" (--noEmit|--watch|-w)\b", it.command)
            ]
            if name == "typecheck":
                continue
            if ours and recorded(package):
                # The types are checked by the strict gate, and the whole build by `still works`.
                yield package, f"{ours[0].command} --quick"
            elif emits and "test" in name:
                after = [step.command for step in steps if step in emits or _is_build_script(tree, package, step)]
                yield package, f'PATH="$PWD/node_modules/.bin:$PATH"; {"; ".join(after)}'
            elif emits:
                yield package, manager.run(name)
            if emits or ours:
                break


def _is_build_script(tree: Tree, package: Package, step: commands.ScriptCommand) -> bool:
    named = re.fullmatch(r"node (\S+\.mjs)\s*", step.command)
    return bool(named and f'"{SETTINGS}"' in read_text(tree, join(package.folder, named[1])))


def _candidates(tree: Tree, packages: Packages, source: str, file: str) -> Iterator[str]:
    homes = [
        join(layout.output, within(layout.sources, file))
        for layout in map(from_record, recorded(packages.root))
        if is_inside(layout.sources, file)
    ]
    configs = [path for folder in folders_of(file) for path in _configs(tree, folder)]
    for path in reversed(configs) if not homes else ():
        config, folder = tsconfig.effective(lambda name: read_text(tree, name), path), posixpath.dirname(path)
        if tsconfig.emits_elsewhere(config):
            options = config["compilerOptions"]
            inputs = [it for it in tsconfig.inputs(config, folder, tree.paths()) if not is_declaration(it)]
            common = posixpath.commonpath([posixpath.dirname(it) for it in (*inputs, file)])
            root = join(folder, options["rootDir"]) if options.get("rootDir") else common
            homes.append(join(folder, options["outDir"], within(root, file)))
    for home in (*homes, file, source):
        stem, extension = posixpath.splitext(home)
        extension = extension.replace("ts", "js")
        for path in (stem + posixpath.splitext(source)[1], stem + extension, stem + extension.removesuffix("x")):
            if path != file:
                yield path


def _configs(tree: Tree, folder: str) -> list[str]:
    return [path for name in ("tsconfig.json", "tsconfig.build.json") if (path := join(folder, name)) in tree]
