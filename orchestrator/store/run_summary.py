"""Sums up a run, also while it runs."""

import json
import shlex
import sqlite3
from collections import Counter
from pathlib import Path

from oracles.gate import Finding
from orchestrator.analysis import causes
from orchestrator.common.results import FileCounts, RunResult, RunState, Seconds
from orchestrator.common.workspace_paths import plain_findings, plain_gates, without_workspaces
from orchestrator.contracts import Plan, Settings, Verdict
from orchestrator.settings import MODEL_WORKERS, as_arguments
from orchestrator.store import agents, files, merges, records, rewrites
from orchestrator.store.folder import Damaged, StoreFolder
from orchestrator.store.snapshot import no_run, snapshot

KILLED = "Its process was killed."


def read(store: StoreFolder, root: Path, project: str, run: int | None) -> RunResult:
    """The named run, or else the one that was started last, preferring this project's."""
    with snapshot(store, run=run) as connection:
        number = records.started_last(connection, project) if run is None else run
        try:
            if row := connection.execute(
                "SELECT *, store_is_held() AS held FROM run WHERE id = ?", (number,)
            ).fetchone():
                return _sum_up(connection, row, root).model_copy(update=agents.sum_up(connection, row))
        except OverflowError:
            pass
        except (ValueError, KeyError) as error:
            raise Damaged(store.database) from error
    raise no_run(run)


def _sum_up(connection: sqlite3.Connection, run: sqlite3.Row, root: Path) -> RunResult:
    def rows(query: str) -> list[sqlite3.Row]:
        return connection.execute(query, (run["id"],)).fetchall()

    plan = Plan.model_validate(json.loads(run["plan"]))
    verdict = Verdict.model_validate(json.loads(run["verdict"])) if run["verdict"] else Verdict(gates=())
    killed = run["state"] == "running" and not run["held"]
    state: RunState = "stopped" if killed else run["state"]

    entries = files.read(connection, run["id"])
    states = Counter(each.state for each in entries)
    partial = {each.file for each in entries if each.state == "partial"}
    kept = {each.outcome for each in entries}
    outcomes = rows("SELECT rowid, findings FROM outcome WHERE run = ? ORDER BY layer")
    found = (Finding(**each) for row in outcomes if row["rowid"] in kept for each in json.loads(row["findings"]))
    blocked = sorted(plain_findings([*plan.blocked, *found]), key=lambda finding: (finding.file, finding.line))
    workers = json.loads(run["settings"]).get("workers") or ["compiler"]
    calls = dict(map(tuple, rows("SELECT state, count(*) FROM attempt WHERE run = ? GROUP BY state")))
    tips = rows("SELECT tip FROM checkpoint WHERE run = ? ORDER BY layer DESC LIMIT 1")
    stored = rows(f"SELECT value FROM memory WHERE run = ? AND key = '{rewrites.KEY}'")
    rewritten = rewrites.read(stored[0]["value"] if stored else None)
    commit = tips[0]["tip"] if tips else rewrites.start(run["base"], rewritten)
    branches = rows("SELECT tip FROM branch JOIN run ON run.branch = branch.name WHERE run.id = ?")
    progress = rows("SELECT progress FROM event WHERE run = ? AND progress IS NOT NULL ORDER BY id DESC LIMIT 1")
    notes = rows("SELECT message FROM event WHERE run = ? AND kind = 'note' GROUP BY message ORDER BY min(id)")

    return RunResult(
        run=run["id"],
        state=state,
        folder=root / run["project"],
        base=run["base"],
        branch=run["branch"],
        commit=commit,
        published=any(branch["tip"] == commit for branch in branches) and not run["obstacle"],
        renames=any(source != target for source, target in plan.targets.items()),
        files=FileCounts(
            total=len(entries) - states["skipped"],
            migrated=states["migrated"],
            partial=states["partial"],
            reused=sum(each.reused for each in entries if each.state == "migrated"),
            blocked=states["blocked"],
            skipped=states["skipped"],
        ),
        worker_calls=sum(calls.values()) - calls.get("reused", 0),
        lost_calls=calls.get("lost", 0) + (0 if state == "running" else calls.get("called", 0)),
        rewrites=rewritten,
        stack=json.loads(run["stack"] or "[]"),
        earlier=run["earlier"],
        seconds=Seconds(
            total=round(run["seconds"], 2),
            install=round(run["install_seconds"], 2),
            tests=round(run["test_seconds"], 2),
        ),
        progress=json.loads(progress[0]["progress"]) if progress else None,
        gates=plain_gates(verdict.gates),
        figures=verdict.figures,
        bugs=plain_findings(verdict.bugs),
        partial=plain_findings([each for each in verdict.partial if each.file in partial]),
        blocked=tuple(blocked),
        causes=causes.group(plan, blocked, has_model=any(name in workers for name in MODEL_WORKERS)),
        notes=tuple(filter(None, [*(without_workspaces(row["message"]) for row in notes), run["obstacle"]])),
        warnings=merges.warnings(connection, run["id"], plan) if state in ("running", "stopped") else (),
        stopped_by=KILLED if killed else run["stopped_by"],
        next_command=_next_command(run, state),
    )


def _next_command(run: sqlite3.Row, state: str) -> str:
    if state == "running":
        return "stepstone status"
    if state != "stopped" or not run["branch"]:
        return run["remedy"] or shlex.join(["git", "diff", f"{run['base'][:12]}..{run['branch']}"])
    return shlex.join(["stepstone", "run", *as_arguments(Settings(**json.loads(run["settings"])))])
