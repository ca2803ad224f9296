"""Measures `--modern` on the CommonJS projects: `python -m benchmarks.modern FOLDER [NAME...] --output FOLDER`."""

import argparse
import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tree_sitter import Node, Parser

import orchestrator
from benchmarks import projects, shipping
from benchmarks.commands import Failed, git, require
from oracles import process
from orchestrator.common.results import RunResult
from orchestrator.git.repository import Repository
from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.planner.javascript import syntax
from orchestrator.store import rewrites

_HEADINGS = ("Project", "Result", "ES modules", "`var`s left", "Classes", "Lines", "Assertions", "Consumer")
_HAS_DEFAULT = "import(process.argv[1]).then((it) => console.log(String('default' in it)))"


def _declared(node: Node) -> Counter[str]:
    """The variables that `var` declares, and the classes."""
    found, pending = Counter[str](), [node]
    while pending:
        each = pending.pop()
        pending += each.children
        is_var = each.type == "variable_declarator" and each.parent and each.parent.type == "variable_declaration"
        found["vars"] += bool(is_var or (each.type == "var" and each.parent and each.parent.type == "for_in_statement"))
        found["classes"] += each.type == "class_declaration"
    return found


def _counts(copy: Path, files: Sequence[str], result: RunResult) -> Counter[str]:
    repository, parser = Repository.find(copy), Parser(syntax.JAVASCRIPT)
    counts = Counter({"files": len(files)} | {key: int(result.figures.get(key, 0)) for key in ("lines", "assertions")})
    start = rewrites.start(result.base, result.rewrites)
    with Snapshot(repository, result.base) as old, Snapshot(repository, start) as new:
        before, after = EditedTree(old), EditedTree(new)
        for file in files:
            renamed = file.removesuffix("js") + "cjs"
            source = after.read(renamed if renamed in after else file)
            was, now = (_declared(parser.parse(it).root_node) for it in (before.read(file), source))
            counts.update(modules=syntax.parse(source).esm, old_vars=was["vars"], vars=now["vars"])
            counts["classes"] += now["classes"] - was["classes"]
    return counts


def _consume(copy: Path, branch: str, file: Path) -> None:
    """The user's file must compile, both as CommonJS and as an ES module.

    Without its misuses, each form must run to the exit code that CommonJS gives with the base's package.
    """
    required = file.read_text()
    with (
        shipping.installed(copy, git(copy, "branch", "--show-current")) as old,
        shipping.installed(copy, branch) as new,
    ):
        earlier, user = shipping.user_of(old), shipping.user_of(new)
        has_default = require(["node", "-e", _HAS_DEFAULT, file.stem], earlier) == "true"
        imported = r"import \1 from \2" if has_default else r"import * as \1 from \2"
        texts = {"cts": required, "mts": re.sub(r"import (\w+) = require\((.*)\)", imported, required)}
        for ending, text in texts.items():
            (user / f"checked.{ending}").write_text(text)
            (user / f"run.{ending}").write_text(re.sub(r".*@ts-expect-error.*\n.*\n", "", text))
        names = [f"{name}.{ending}" for name in ("checked", "run") for ending in texts]
        options = ["--strict", "--module", "nodenext", "--types", "node"]
        require(["node", "node_modules/typescript/bin/tsc", *options, *names], user)
        shutil.copy(user / "run.cjs", earlier)
        before = process.run(["node", "run.cjs"], earlier, timeout=60)
        for name in ("run.cjs", "run.mjs"):
            run = process.run(["node", name], user, timeout=60)
            if run.code != before.code or (run.code and run.output != before.output):
                raise Failed(f"{name} does not end as it does at the base:\n{run.output[-1500:]}")


def _row(name: str, verdict: str, counts: Counter[str], consumer: str) -> list[str]:
    rate = 100 * counts["assertions"] / max(counts["lines"], 1)
    shares = [f"{counts['modules']}/{counts['files']}", f"{counts['vars']}/{counts['old_vars']}"]
    return [name, verdict, *shares, str(counts["classes"]), f"{counts['lines']:,}", f"{rate:.2f}", consumer]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.modern", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one git repository for each project; they are only read")
    parser.add_argument("names", nargs="*", help="the projects to run (default: all that are CommonJS)")
    parser.add_argument("--output", type=Path, required=True, help="keeps each migrated copy, whose run resumes")
    parser.add_argument("--consumers", type=Path, metavar="FOLDER", help="try each NAME.cts on the packed package")
    options = parser.parse_intermixed_args()
    options.output.mkdir(parents=True, exist_ok=True)
    rows, total = [list(_HEADINGS), ["---"] * len(_HEADINGS)], Counter[str]()
    for project in projects.choose(options.folder, projects.MANIFEST, options.names, fetching=False):
        origin, copy = options.folder.resolve() / project.name, options.output.resolve() / project.name
        if json.loads((origin / "package.json").read_bytes()).get("type") == "module":
            continue
        print(f"Migrating {project.name}", file=sys.stderr, flush=True)
        if not copy.exists():
            git(options.output, "clone", "--quiet", str(origin), project.name)
        source, exclude = project.source or None, project.exclude or None
        files = list(orchestrator.plan(copy, source=source, exclude=exclude).targets)
        result = orchestrator.run(copy, source=source, exclude=exclude, modern=True, raise_engines=True)
        consumer = ""
        if options.consumers and (file := options.consumers / f"{project.name}.cts").exists():
            try:
                _consume(copy, result.branch, file)
                consumer = "pass"
            except Failed as error:
                print(error, file=sys.stderr)
                consumer = "fail"
        counts = _counts(copy, files, result)
        total.update(counts)
        rows.append(_row(project.name, "pass" if result.state == "passed" else "fail", counts, consumer))
    print("\n".join(f"| {' | '.join(row)} |" for row in [*rows, _row("**all**", "", total, "")]))


if __name__ == "__main__":
    main()
