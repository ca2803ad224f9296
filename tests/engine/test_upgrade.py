"""A store of the first version opens whole, and its stopped run resumes."""

import sqlite3
from contextlib import closing
from pathlib import Path

import orchestrator
from tests.engine import toy

TABLES = ("run", "attempt", "judgement", "checkpoint", "edit", "outcome", "memory", "event", "branch")


def schema(project):
    names = project.query("SELECT name, type FROM sqlite_master")
    return {name: project.query(f"PRAGMA {kind}_info('{name}')") for name, kind in names}


def test_a_store_of_the_first_version(make, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):  # So that the base is the commit that the store names.
        monkeypatch.setenv(f"GIT_{role}_DATE", "@1700000000 +0000")
    modules = {"a": "", "b": "use a|worker: learns", "c": "use b", "d": "worker: refuses"}
    project = make(**modules)
    project.store.parent.mkdir()
    with closing(sqlite3.connect(project.store)) as connection:
        connection.executescript(Path(__file__).with_name("store-1.sql").read_text())
    columns = {table: ", ".join(f'"{each[1]}"' for each in schema(project)[table]) for table in TABLES}
    before = {table: project.query(f'SELECT {columns[table]} FROM "{table}"') for table in TABLES}

    finished, killed = orchestrator.status(project.folder, run=1), orchestrator.status(project.folder)
    assert (finished.state, finished.files.migrated, finished.cost_usd) == ("failed", 2, 0)
    assert (killed.run, killed.state, killed.files.migrated, killed.worker_calls) == (2, "stopped", 1, 4)
    assert project.query("PRAGMA user_version") == [(1,)]

    resumed = orchestrator.run(project.folder)

    assert (resumed.run, resumed.files.migrated, resumed.worker_calls, resumed.published) == (2, 3, 5, True)
    assert [line.split()[1] for line in toy.log_lines("call")] == ["c.old"]
    assert killed.commit in project.git("rev-list", resumed.branch)
    assert orchestrator.status(project.folder, run=1) == finished
    for table in set(TABLES) - {"run", "branch"}:
        assert set(before[table]) <= set(project.query(f'SELECT {columns[table]} FROM "{table}"'))
    new = make(folder="new", a="")
    orchestrator.run(new.folder)
    assert schema(project) == schema(new)
