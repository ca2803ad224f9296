from typing import Annotated

import typer

import orchestrator
from orchestrator.cli import options
from orchestrator.cli.output import show_json
from orchestrator.cli.progress import following_run
from orchestrator.cli.summary import show_run


def run(
    context: typer.Context,
    folder: options.Folder = None,
    task: options.Task = None,
    arm: options.Arm = None,
    workers: options.Workers = None,
    source: options.Source = None,
    exclude: options.Exclude = None,
    test: options.Test = None,
    no_tests: options.NoTests = False,
    test_timeout: options.TestTimeout = None,
    jobs: options.Jobs = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start a new run, even if one could be resumed.")] = False,
    as_json: options.Json = False,
) -> None:
    """Migrate HEAD to a new branch, or resume doing so."""
    folder = options.chosen(context, folder)
    with following_run(folder, as_json) as listen:
        result = orchestrator.run(
            folder,
            fresh=fresh,
            on_event=listen,
            task=task,
            arm=arm,
            workers=workers or None,
            source=source or None,
            exclude=exclude or None,
            test=test,
            no_tests=no_tests or None,
            test_timeout=test_timeout,
            jobs=jobs,
        )
    (show_json if as_json else show_run)(result)
    raise typer.Exit(0 if result.state == "passed" else 1)
