import typer

import orchestrator
from orchestrator.cli import options
from orchestrator.cli.output import reporting_failures, show_json
from orchestrator.cli.summary import show_run


def status(
    context: typer.Context, run: options.RunNumber = None, folder: options.Folder = None, as_json: options.Json = False
) -> None:
    """Show the latest or the numbered run, also while it runs."""
    with reporting_failures(as_json):
        result = orchestrator.status(options.chosen(context, folder), run=run)
        (show_json if as_json else show_run)(result)
