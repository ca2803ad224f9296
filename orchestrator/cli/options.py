"""The flags that several verbs share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

Folder = Annotated[Path | None, Option("-C", metavar="PATH", help="Work in this folder, not the current one.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Task = Annotated[str | None, Option("--task", metavar="NAME", help="What to migrate. Default: js-to-ts.")]
Arm = Annotated[str | None, Option("--arm", metavar="NAME", help="Who works when. Default: durable.")]
Workers = Annotated[
    list[str] | None,
    Option("--worker", metavar="NAME", help="Who edits. Repeatable, in ladder order. Default: compiler."),
]
Source = Annotated[
    list[str] | None, Option("--source", metavar="GLOB", help="Files in scope. Repeatable. Default: found by the task.")
]
Exclude = Annotated[list[str] | None, Option("--exclude", metavar="GLOB", help="Files to leave alone. Repeatable.")]
Test = Annotated[str | None, Option("--test", metavar="CMD", help="The test command. Default: the project's own.")]
NoTests = Annotated[bool, Option("--no-tests", help="Do without the project's tests.")]
TestTimeout = Annotated[
    float | None, Option("--test-timeout", metavar="SECONDS", help="The limit for one run of the tests. Default: 600.")
]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Units to work on at once. Default: 2.")]
RunNumber = Annotated[int | None, typer.Argument(metavar="[RUN]", help="A run's number.", show_default=False)]


def chosen(context: typer.Context, folder: Path | None) -> Path:
    """As with git, `-C` may come before the verb. It may also come after."""
    return Path(context.obj or ".") / (folder or ".")
