"""How each tool migrates a copy of a project. Stepstone's gates judge both."""

import json
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import JsonValue

import orchestrator
from benchmarks.commands import NPM_INSTALL, Failed, Measured, git, measure, require
from benchmarks.projects import Project
from benchmarks.results import Place, Result
from oracles import holds, node
from oracles.complete import TARGET_SUFFIXES
from oracles.gate import Finding
from oracles.typescript import SOURCE as JUDGE
from orchestrator.inference.evidence import SOURCE as TYPIST

TS_MIGRATE = {"ts-migrate": "0.1.35", "typescript": "4.7.4"}
"""It fails with any later compiler."""

_STEPSTONE = (sys.executable, "-m", "orchestrator")


def stepstone(project: Project, place: Place) -> Result:
    # Its programs are built once on a machine, as ts-migrate is installed once. Workspaces start cold.
    for source in (JUDGE, TYPIST, holds.SOURCE):
        node.build(source)
    orchestrator.clean(place.copy)
    measured, run = _ask(place, "run", *project.flags)
    orchestrator.clean(place.copy)
    blocked = run["files"]["blocked"]
    failures = _failed_gates(run) + ([f"{blocked} blocked"] if blocked else [])
    return Result(
        tool=place.tool,
        project=place.project,
        failures=failures or ([] if run["state"] == "passed" else [run["state"]]),
        branch=run["branch"] if run["files"]["migrated"] else None,
        files=run["files"]["total"],
        migrated=run["files"]["migrated"],
        figures=run["figures"],
        contradicted=_contradicted(run),
        survey=_survey_measures(place.copy),
        # Not the run's own total, which leaves out the start of the interpreter.
        seconds=measured.seconds - run["seconds"]["install"] - run["seconds"]["tests"],
        **_costs([measured]),
    )


def _survey_measures(copy: Path) -> JsonValue:
    query = "SELECT json_extract(value, '$.measures') FROM memory WHERE key = 'survey'"
    with closing(sqlite3.connect(copy / ".git/stepstone/store.db")) as store:
        (measures,) = store.execute(query).fetchone() or (None,)
    return json.loads(measures) if measures else None


def ts_migrate(project: Project, place: Place) -> Result:
    """The steps of its `ts-migrate-full` script, on the files that are in stepstone's scope."""
    modules, copy = _install_ts_migrate(place.output / "tools"), place.copy
    plan = orchestrator.plan(copy, source=project.source or None, exclude=project.exclude or None, no_tests=True)
    scope = sorted({*plan.targets, *(finding.file for finding in plan.blocked)})
    git(copy, "switch", "--quiet", "--create", "ts-migrate")
    require([*NPM_INSTALL, "--no-save"], copy)

    def step(script: str, *arguments: str) -> Measured:
        measured = measure(["node", "--max-old-space-size=4096", str(modules / script), *arguments], copy, place.log)
        with place.log.open("a") as log:
            log.write(measured.stdout)
        return measured

    def on(verb: str, files: Sequence[str]) -> Measured:
        return step("ts-migrate/build/cli.js", verb, ".", *(f"--sources={file}" for file in files))

    # Its `init` runs `npx tsc --init`, which would download a stranger's package named `tsc`.
    steps = [] if (copy / "tsconfig.json").exists() else [step("typescript/bin/tsc", "--init")]
    steps.append(on("rename", scope))
    candidates = [Path(file).with_suffix(new) for file in scope for new in TARGET_SUFFIXES[Path(file).suffix]]
    renamed = [str(file) for file in candidates if (copy / file).exists()]
    steps.append(on("migrate", renamed))
    (copy / ".git/info").mkdir(exist_ok=True)
    (copy / ".git/info/exclude").write_text("node_modules\n")
    git(copy, "add", "--all")
    git(copy, "commit", "--quiet", "--allow-empty", "--message", "Run ts-migrate")

    _, check = _ask(place, "check", f"--base={plan.base}", *project.flags)
    orchestrator.clean(copy)
    return Result(
        tool=place.tool,
        project=place.project,
        failures=[*(f"exit code {each.code}" for each in steps if each.code), *_failed_gates(check)],
        branch="ts-migrate",
        files=len(scope),
        migrated=len(renamed),
        figures=check["figures"],
        contradicted=_contradicted(check),
        seconds=sum(each.seconds for each in steps),
        migrate_seconds=steps[-1].seconds,
        **_costs(steps),
    )


TOOLS: dict[str, Callable[[Project, Place], Result]] = {"stepstone": stepstone, "ts-migrate": ts_migrate}


def _install_ts_migrate(folder: Path) -> Path:
    done = folder / "installed"
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": TS_MIGRATE}))
        require([*NPM_INSTALL, "--ignore-scripts", "--legacy-peer-deps"], folder)
        done.touch()
    return folder / "node_modules"


def _ask(place: Place, verb: str, *flags: str) -> tuple[Measured, Any]:
    measured = measure([*_STEPSTONE, verb, "--json", *flags], place.copy, place.log)
    if measured.code not in (0, 1):
        raise Failed(f"`stepstone {verb}` ended with exit code {measured.code}; see {place.log}")
    return measured, json.loads(measured.stdout)


def _contradicted(reply: Any) -> list[str]:
    gates = [gate for gate in reply["gates"] if gate["name"] == holds.TYPES_HOLD]
    return [str(Finding(**finding)) for gate in gates for finding in gate["findings"]]


def _failed_gates(reply: Any) -> list[str]:
    return [gate["name"] for gate in reply["gates"] if gate["result"] != "pass"]


def _costs(steps: Sequence[Measured]) -> dict[str, Any]:
    return {
        "wall_seconds": sum(each.seconds for each in steps),
        "cpu_seconds": sum(each.cpu_seconds for each in steps),
        "peak_bytes": max(each.peak_bytes for each in steps),
    }
