"""`python -m benchmarks.following FOLDER NAME FILE`: what a finished run saves the commands after it.

A clone of the project is migrated. Then come a query, the same run, and a run after one function of FILE is edited.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from subprocess import run
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from benchmarks import projects
from benchmarks.commands import Failed, git

_REPEATS = 5
_FUNCTIONS = ("function_declaration", "function_expression", "method_definition", "arrow_function")
_GUARD = b'\n  if (Date.now() < 0) {\n    throw new RangeError("The clock is not set");\n  }'


def edited(source: bytes) -> bytes:
    """With a guard at the start of its longest function."""
    pending, bodies = [Parser(Language(tree_sitter_javascript.language())).parse(source).root_node], list[Node]()
    while pending:
        node = pending.pop()
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        is_constructor = name and name.text == b"constructor"
        if node.type in _FUNCTIONS and body and body.type == "statement_block" and not is_constructor:
            bodies.append(body)
        else:
            pending += node.children
    if not bodies:
        raise Failed("That file has no function.")
    start = max(bodies, key=lambda body: body.end_byte - body.start_byte).start_byte + 1
    return source[:start] + _GUARD + source[start:]


def stepstone(folder: Path, *arguments: str) -> tuple[dict[str, Any], float]:
    """Its JSON, and the seconds of the whole process."""
    began = time.monotonic()
    finished = run([sys.executable, "-m", "orchestrator", *arguments, "--json"], cwd=folder, capture_output=True)
    seconds = time.monotonic() - began
    if finished.returncode > 1:
        raise Failed(finished.stderr.decode(errors="replace")[-1500:])
    return json.loads(finished.stdout), seconds


def own_seconds(result: dict[str, Any]) -> float:
    return float(result["seconds"]["total"] - result["seconds"]["install"] - result["seconds"]["tests"])


def measure(folder: Path, flags: list[str], files: list[str]) -> None:
    edits = {file: edited((folder / file).read_bytes()) for file in files}
    first, _ = stepstone(folder, "run", *flags)
    print(f"First run: {first['state']}, {first['worker_calls']} worker calls, {own_seconds(first):.1f} s")
    for name, arguments in {"Query": ["query", files[0]], "Repeated run": ["run", *flags]}.items():
        seconds = statistics.median(stepstone(folder, *arguments)[1] for _ in range(_REPEATS))
        print(f"{name}: {seconds:.2f} s")
    print("\n| Edited | State | Files reused | Worker calls | Seconds | Of the first run |\n" + "|---" * 6 + "|")
    for file, text in edits.items():
        (folder / file).write_bytes(text)
        git(folder, "commit", "--quiet", "--all", "--message", f"Edit {file}")
        result, _ = stepstone(folder, "run", *flags)
        reused, seconds = f"{result['files']['reused']} of {result['files']['total']}", own_seconds(result)
        figures = f"{reused} | {result['worker_calls']} | {seconds:.1f} | {seconds / own_seconds(first):.0%}"
        print(f"| {file} | {result['state']} | {figures} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.following", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one git repository for each project")
    parser.add_argument("name")
    parser.add_argument("files", nargs="+", metavar="file", help="each is edited in turn, and followed by a run")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the clone here, and leave it")
    options = parser.parse_args()
    try:
        (project,) = projects.choose(options.folder, projects.MANIFEST, [options.name], fetching=False)
        with tempfile.TemporaryDirectory() as scratch:
            clone = (options.keep or Path(scratch, project.name)).resolve()
            git(options.folder, "clone", "--quiet", project.name, str(clone))
            measure(clone, project.flags, options.files)
    except (Failed, OSError) as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
