"""`python -m benchmarks.python_libraries FOLDER [NAME...]` runs `py-to-typed` on untyped releases from PyPI.

The errors and the tests are counted again outside stepstone, on a clone of the base and one of the result.
"""

import argparse
import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from benchmarks.commands import Failed, git, measure, require
from oracles.environments import Environment
from oracles.junit import run_pytest

MANIFEST = Path(__file__).with_suffix(".json")
_COLUMNS = (
    *("Library", "Lines", "Errors before", "After", "Removed", "Clean files"),
    *("Tests passed before", "After", "Casts per 100 lines", "Vague parameters", "CPU seconds"),
)


class Library(BaseModel, frozen=True):
    name: str
    version: str
    exclude: tuple[str, ...] = ()


def fetch(library: Library, tree: Path) -> None:
    """Lay a source release out as a repository of one commit."""
    tree.parent.mkdir(parents=True, exist_ok=True)
    # Moved into place last, so that an interrupted fetch leaves nothing that looks like a project.
    with tempfile.TemporaryDirectory(dir=tree.parent, prefix=".fetch-") as name:
        scratch, release = Path(name), f"{library.name}=={library.version}"
        require([sys.executable, "-m", "pip", "download", "--no-deps", f"--no-binary={library.name}", release], scratch)
        with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
            archive.extractall(scratch / "unpacked", filter="data")
        (made,) = (scratch / "unpacked").iterdir()
        git(made, "init", "--quiet", "--initial-branch=main")
        git(made, "add", "--all")
        git(made, "commit", "--quiet", "--message", f"Import {release}")
        shutil.move(made, tree)


def count(tree: Path, revision: str, paths: list[str], python: str) -> tuple[int, set[str]]:
    """The errors of a plain `mypy --strict` in these files, and the tests that pass."""
    with tempfile.TemporaryDirectory() as name:
        clone = Path(name, "clone")
        git(tree, "clone", "--quiet", "--branch", revision, ".", str(clone))
        command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", f"--python-executable={python}", *paths]
        lines = Environment(Path(sys.executable)).run(command, clone).output.splitlines()
        if not lines or not lines[-1].startswith(("Found ", "Success")) or "errors prevented" in lines[-1]:
            raise Failed(f"mypy could not check {revision} of {tree.name}: {' '.join(lines[-3:])}")
        errors = sum(": error: " in line and line.partition(":")[0] in paths for line in lines)
        env = {"PYTHONPATH": f"{clone / 'src'}:{clone}", "PYTHONHASHSEED": "0"}
        run = run_pytest(Environment(Path(python)), clone, ["--continue-on-collection-errors"], timeout=600, env=env)
        return errors, {test.name for test in run.tests if test.outcome == "pass"}


def trial(library: Library, folder: Path) -> list[object]:
    tree = folder / library.name
    if not tree.exists():
        fetch(library, tree)
    stepstone = ["env", f"STEPSTONE_CACHE={tree}.cache", sys.executable, "-m", "orchestrator"]
    flags = ["--json", *(f"--exclude={glob}" for glob in library.exclude), "-C", str(tree)]
    paths = sorted(json.loads(require([*stepstone, "plan", *flags], Path.cwd()))["targets"])
    measured = measure([*stepstone, "run", "--fresh", *flags], Path.cwd(), tree.with_name(f"{tree.name}.log"))
    result: dict[str, Any] = json.loads(measured.stdout)
    tree.with_name(f"{tree.name}.json").write_text(measured.stdout)
    if "error" in result:
        raise Failed(result["error"]["message"])

    python = str(next(Path(f"{tree}.cache").glob("workspaces/*/run-*/task-environment/.stepstone/venv/bin/python")))
    before, passed = count(tree, "main", paths, python)
    after, passing = count(tree, result["branch"], paths, python)
    figures, files = result["figures"], result["files"]
    return [
        f"{library.name} {library.version}",
        f"{figures['lines']:,.0f}",
        *(before, after, f"{100 * (before - after) / before:.1f}%"),
        f"{files['migrated']} of {files['total']}",
        *(len(passed), len(passing)),
        f"{figures['assertions_per_100_lines']:.1f}",
        f"{figures['vague_parameters_percent']:.0f}%",
        f"{measured.cpu_seconds:.0f}",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.python_libraries", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the repositories, logs and results are kept")
    parser.add_argument("names", nargs="*", help="libraries of the manifest; by default, all")
    parser.add_argument("--manifest", type=Path, default=MANIFEST)
    arguments = parser.parse_args()
    listed = {each.name: each for each in TypeAdapter(list[Library]).validate_json(arguments.manifest.read_bytes())}
    if unknown := [name for name in arguments.names if name not in listed]:
        parser.error(f"{arguments.manifest} has no library named {unknown[0]}; choose from {', '.join(listed)}")
    print(f"| {' | '.join(_COLUMNS)} |\n|---|{'---:|' * (len(_COLUMNS) - 1)}", flush=True)
    failed = False
    for name in arguments.names or listed:
        try:
            row = trial(listed[name], arguments.folder.resolve())
        except Failed as error:
            row, failed = [name, f"failed: {' '.join(str(error).split())[:300]}"], True
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
