"""A store of the second version opens whole, and what its model wrote is not paid for again."""

import sqlite3
from contextlib import closing
from pathlib import Path

import orchestrator
from tests.engine.test_upgrade import schema


def test_a_store_of_the_second_version(make, serve, run, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):  # So that the base is the commit that the store names.
        monkeypatch.setenv(f"GIT_{role}_DATE", "@1700000000 +0000")
    project = make(a="", b="use a", c="use b")
    project.store.parent.mkdir()
    with closing(sqlite3.connect(project.store)) as connection:
        connection.executescript((Path(__file__).parents[1] / "engine/store-2.sql").read_text())
    tables = [name for (name,) in project.query("SELECT name FROM sqlite_master WHERE type = 'table'")]
    columns = {table: ", ".join(f'"{each[1]}"' for each in schema(project)[table]) for table in tables}
    before = {table: project.query(f'SELECT {columns[table]} FROM "{table}"') for table in tables}
    old = orchestrator.status(project.folder, run=1)
    assert (old.state, old.model_calls, project.query("PRAGMA user_version")) == ("passed", 3, [(2,)])
    serve()
    project.commit({"notes.txt": "main has moved"})

    result = run(project.folder)

    assert (result.state, result.earlier, result.files.reused, result.model_calls) == ("passed", 1, 3, 0)
    assert orchestrator.status(project.folder, run=1) == old.model_copy(update={"published": False})
    for table in set(tables) - {"branch", "sqlite_sequence"}:
        assert set(before[table]) <= set(project.query(f'SELECT {columns[table]} FROM "{table}"'))
    new = make(folder="new", a="")
    orchestrator.run(new.folder)
    assert schema(project) == schema(new)
