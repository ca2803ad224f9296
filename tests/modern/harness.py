"""The real rewriter and judge, on texts. `make pairs` runs this to write the pairs in tests/fixtures/rewrites."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from oracles.rewrites import RewriteJudge
from orchestrator.contracts import Settings
from orchestrator.inference.rewrites import Rewriter
from orchestrator.modern import package
from orchestrator.modern.migrated import Migrated
from orchestrator.modern.steps import Rounds
from orchestrator.planner.javascript.project import Project
from orchestrator.settings import REWRITES
from tests.oracles.harness import Memory

PAIRS = Path(__file__).parent.parent / "fixtures/rewrites"
APPLICATION = '{"private": true, "main": "index.js"}\n'


@functools.cache
def services():
    return Rewriter(), RewriteJudge()


def read(folder):
    return {it.relative_to(folder).as_posix(): it.read_text() for it in sorted(folder.rglob("*")) if it.is_file()}


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return folder


def javascript(files):
    return {
        path: text
        for path, text in files.items()
        if (path.endswith("js") or text.startswith("#!")) and "node_modules" not in path
    }


def rewritten(folder, files, kinds=REWRITES):
    """The files afterwards, and why anything stayed. The kind "modules" lays `files` out in `folder`."""
    rounds, kept = Rounds(*services(), folder), []
    for kind in kinds:
        if kind == "modules":
            write(folder, files)
            tracked = {path: text for path, text in files.items() if "node_modules" not in path}
            step = package.turn(Project(Memory(tracked), Settings()), rounds, javascript(files), with_tests=True)
        else:
            step = rounds.in_files(kind, javascript(files), [it for it in files if not it.startswith("test/")])
        files = {path: text for path, text in files.items() if path not in step.renames} | step.texts
        kept += map(str, step.kept)
    return files, kept


def rewritten_typescript(folder, files):
    """The same for a project that is migrated already. Its JavaScript is laid out in `folder`."""
    project, (rewriter, judge) = Project(Memory(files), Settings()), services()
    migrated, kept = Migrated(project), []
    sources = migrated.sources({})
    for kind in REWRITES:
        rounds = Rounds(rewriter, judge, folder, {path: files[it] for path, it in sources.items()})
        texts = javascript(files) | rounds.erased(rounds.typed)
        if kind == "modules":
            plain = {path: text for path, text in files.items() if path not in sources.values()} | texts
            write(folder, plain)
            step = package.turn(Project(Memory(plain), Settings()), rounds, texts, with_tests=True)
        else:
            step = rounds.in_files(kind, texts, list(sources))
        step = migrated.as_typescript(step, sources)
        files = {path: text for path, text in files.items() if path not in step.renames} | step.texts
        sources = migrated.sources(step.renames) if step.renames else sources
        kept += map(str, step.kept)
    return files, kept


def refusals(kind, before, after, folder=Path("/")):
    """Of a rewrite that the rewriter did not make."""
    return [it.reason for it in services()[1].judge(kind, folder, javascript(before), after, {}).findings]


def node(folder, *arguments):
    finished = subprocess.run(["node", *arguments], cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


if __name__ == "__main__":
    result, _ = rewritten(PAIRS / "before", read(PAIRS / "before"))
    shutil.rmtree(PAIRS / "after", ignore_errors=True)
    write(PAIRS / "after", result)
    with tempfile.TemporaryDirectory() as scratch:
        result, _ = rewritten_typescript(Path(scratch).resolve(), read(PAIRS / "migrated/before"))
    shutil.rmtree(PAIRS / "migrated/after", ignore_errors=True)
    write(PAIRS / "migrated/after", result)
    for service in services():
        service.close()
