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
    python: options.Python = None,
    spec: options.Spec = None,
    jobs: options.Jobs = None,
    model: options.Model = None,
    stronger_model: options.StrongerModel = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    price: options.Price = None,
    command: options.Command = None,
    command_timeout: options.CommandTimeout = None,
    outage_timeout: options.OutageTimeout = None,
    attempts: options.Attempts = None,
    brief_tokens: options.BriefTokens = None,
    reply_tokens: options.ReplyTokens = None,
    polish: options.Polish = False,
    allow_runtime_edits: options.AllowRuntimeEdits = False,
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
            **options.given(context),
        )
    (show_json if as_json else show_run)(result)
    raise typer.Exit(0 if result.state == "passed" else 1)
