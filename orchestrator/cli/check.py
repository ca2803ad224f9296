from typing import Annotated

import typer

import orchestrator
from orchestrator.cli import options
from orchestrator.cli.output import reporting_failures, show, show_json
from orchestrator.cli.progress import showing_progress
from orchestrator.cli.summary import show_gates, show_notes


@options.with_settings(options.SCOPE)
def check(
    context: typer.Context,
    base: Annotated[str, typer.Option("--base", metavar="REV", help="The commit from before the migration.")],
    folder: options.Folder = None,
    as_json: options.Json = False,
) -> None:
    """Run the gates on the commit at HEAD, whoever migrated it."""
    with reporting_failures(as_json):
        with showing_progress() as render:
            result = orchestrator.check(
                options.chosen(context, folder),
                base=base,
                on_event=render,
                **options.given(context),
            )
        (show_json if as_json else _show_check)(result)
    raise typer.Exit(0 if result.passed else 1)


def _show_check(result: "orchestrator.CheckResult") -> None:
    show_gates(result.gates, result.figures)
    show_notes(result.notes)
    show()
    what = f"{result.head[:7]} as a migration of {result.base[:7]}"
    if result.passed:
        show(f"Passed: {what}.", "bold green")
    else:
        gates = ", ".join(gate.name for gate in result.gates if gate.result != "pass")
        show(f"Failed: {what} does not pass {gates}.", "bold red")
