"""The command line: `python -m benchmarks FOLDER [NAME...] --output FOLDER`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from benchmarks import projects, table
from benchmarks.commands import Failed
from benchmarks.results import Place
from benchmarks.tools import TOOLS
from benchmarks.trials import trial


def _path(text: str) -> Path:
    return Path(text).resolve()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run stepstone and ts-migrate side by side.")
    add = parser.add_argument
    add("folder", type=_path, help="holds one git repository for each project; they are only read")
    add("names", nargs="*", help="the projects to run (default: all)")
    add("--output", type=_path, required=True, help="keeps each result, log and migrated copy")
    add("--tool", action="append", choices=list(TOOLS), help="repeatable (default: both)")
    add("--manifest", type=_path, default=projects.MANIFEST, help="each project's scope (default: the bundled one)")
    add("--fetch", action="store_true", help="get missing projects from npm")
    add("--again", action="store_true", help="replace the kept results of the chosen projects and tools")
    add("--fresh-clone", action="store_true", help="check that a clone passes `npm install && npm test`")
    add("--consumers", type=_path, metavar="FOLDER", help="type-check each NAME.cts against the packed package")
    add("--types", action="store_true", help="test the types against the tests' values, and against people's types")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.consumers and not options.consumers.is_dir():
        parser.error(f"{options.consumers} is not a folder")
    try:
        chosen = projects.choose(options.folder, options.manifest, options.names, fetching=options.fetch)
        for project in chosen:
            if not (options.folder / project.name).exists():
                print(f"Fetching {project.npm}", file=sys.stderr, flush=True)
                projects.fetch(project, options.folder / project.name)
    except (Failed, OSError, ValidationError) as error:
        parser.error(str(error))

    # The tools take turns on each project, so that a change in the machine's load meets both.
    work = [(each, Place(options.output, tool, each.name)) for each in chosen for tool in options.tool or TOOLS]
    if options.again:
        for _, place in work:
            place.forget()
    checks = {"fresh_clone": options.fresh_clone, "consumers": options.consumers, "types": options.types}
    results = [trial(each, options.folder / each.name, place, **checks) for each, place in work]
    (options.output / "results.json").write_text(json.dumps(table.summary(results), indent=2) + "\n")
    print(table.markdown(results))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("Interrupted. The same command, without --again, goes on from here.", file=sys.stderr)
        sys.exit(130)
