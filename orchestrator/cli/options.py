"""The flags that several verbs share."""

import functools
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast, get_args

import typer
from typer import Option

if TYPE_CHECKING:
    from orchestrator.settings import Options

Folder = Annotated[Path | None, Option("-C", metavar="PATH", help="Work in this folder, not the current one.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Task = Annotated[
    str | None, Option("--task", metavar="NAME", help="What to migrate. Default: js-to-ts, or py-to-typed for Python.")
]
Arm = Annotated[str | None, Option("--arm", metavar="NAME", help="durable (default), monolith or stateless-rag.")]
Workers = Annotated[
    list[str] | None,
    Option("--worker", metavar="NAME", help="Who edits. Repeatable, in ladder order. Default: compiler."),
]
Source = Annotated[
    list[str] | None, Option("--source", metavar="GLOB", help="Files in scope. Repeatable. Default: found by the task.")
]
Exclude = Annotated[list[str] | None, Option("--exclude", metavar="GLOB", help="Files to leave alone. Repeatable.")]
Gate = Annotated[list[str] | None, Option("--gate", metavar="NAME", help="A gate of your own. Repeatable.")]
Check = Annotated[
    list[str] | None, Option("--check", metavar="CMD", help="A command that must work in a fresh clone. Repeatable.")
]
Observe = Annotated[
    list[str] | None,
    Option("--observe", metavar="CMD", help="Record types while this runs the code. Ctrl-C ends it. Repeatable."),
]
Test = Annotated[str | None, Option("--test", metavar="CMD", help="The test command. Default: the project's own.")]
NoTests = Annotated[bool, Option("--no-tests", help="Do without the project's tests.")]
TestTimeout = Annotated[
    float | None, Option("--test-timeout", metavar="SECONDS", help="The limit for one run of the tests. Default: 600.")
]
Lend = Annotated[
    list[str] | None,
    Option("--lend", metavar="PATH", help="An ignored file, such as .env, that tests and checks need. Repeatable."),
]
Python = Annotated[
    str | None, Option("--python", metavar="PATH", help="A Python project's environment. Default: a new one.")
]
Spec = Annotated[
    str | None, Option("--spec", metavar="FILE", help="For spec-to-library. Default: start.md or SPEC.md.")
]
LiftTypes = Annotated[
    bool, Option("--lift-types", help="Move the types of the package's @types/NAME into its sources.")
]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Units to work on at once. Default: 2.")]
Model = Annotated[str | None, Option("--model", metavar="NAME", help="For anthropic. Default: claude-sonnet-5-6.")]
StrongerModel = Annotated[
    str | None, Option("--stronger-model", metavar="NAME", help="Takes the units that are too hard for --model.")
]
Provider = Annotated[str | None, Option("--provider", metavar="NAME", help="anthropic (default), bedrock or vertex.")]
BaseUrl = Annotated[str | None, Option("--base-url", metavar="URL", help="Any server that speaks the Messages API.")]
Budget = Annotated[float | None, Option("--budget", metavar="USD", help="The most that the run may spend.")]
Price = Annotated[
    list[str] | None,
    Option("--price", metavar="[MODEL=]IN,OUT", help="Dollars for a million tokens. Repeatable. Default: list prices."),
]
Command = Annotated[
    str | None, Option("--command", metavar="CMD", help="For command: a shell command, or claude, codex or cursor.")
]
CommandTimeout = Annotated[
    float | None, Option("--command-timeout", metavar="SECONDS", help="The limit for one run of it. Default: 900.")
]
OutageTimeout = Annotated[
    float | None,
    Option("--outage-timeout", metavar="SECONDS", help="Stop after this long with no call answered. Default: 90."),
]
Attempts = Annotated[int | None, Option("--attempts", metavar="N", help="For each worker, on one unit. Default: 3.")]
BriefTokens = Annotated[
    int | None, Option("--brief-tokens", metavar="N", help="The limit for a brief. Default: 40000.")
]
ReplyTokens = Annotated[
    int | None, Option("--reply-tokens", metavar="N", help="The limit for a reply. Default: 32000.")
]
Polish = Annotated[bool, Option("--polish", help="Then improve the types of units that pass, the worst first.")]
AllowRuntimeEdits = Annotated[
    bool, Option("--allow-runtime-edits", help="Accept changes to the program if the tests pass, and list them.")
]
Stack = Annotated[bool, Option("--stack", help="Also write a stack of branches, each small enough to review.")]
StackLines = Annotated[
    int | None, Option("--stack-lines", metavar="N", help="The changed lines that each aims at. Default: 400.")
]
Executor = Annotated[str | None, Option("--executor", metavar="NAME", help="local (default) or dask.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="For dask: the cluster's scheduler.")]
TlsCa = Annotated[str | None, Option("--tls-ca", metavar="FILE", help="For dask: the cluster's authority.")]
TlsCert = Annotated[str | None, Option("--tls-cert", metavar="FILE", help="For dask: this machine's certificate.")]
TlsKey = Annotated[str | None, Option("--tls-key", metavar="FILE", help="For dask: its private key.")]
RunNumber = Annotated[int | None, typer.Argument(metavar="[RUN]", help="A run's number.", show_default=False)]


SCOPE: dict[str, object] = {
    "task": Task,
    "source": Source,
    "exclude": Exclude,
    "gate": Gate,
    "check": Check,
    "test": Test,
    "no_tests": NoTests,
    "test_timeout": TestTimeout,
    "lend": Lend,
    "python": Python,
    "spec": Spec,
    "allow_runtime_edits": AllowRuntimeEdits,
}
"""The settings that decide a verdict."""
WORK: dict[str, object] = {
    "workers": Workers,
    "jobs": Jobs,
    "model": Model,
    "stronger_model": StrongerModel,
    "provider": Provider,
    "base_url": BaseUrl,
    "budget": Budget,
    "price": Price,
    "command": Command,
    "command_timeout": CommandTimeout,
    "outage_timeout": OutageTimeout,
    "attempts": Attempts,
    "brief_tokens": BriefTokens,
    "reply_tokens": ReplyTokens,
    "polish": Polish,
    "executor": Executor,
    "scheduler": Scheduler,
    "tls_ca": TlsCa,
    "tls_cert": TlsCert,
    "tls_key": TlsKey,
}
RUN: dict[str, object] = {
    **SCOPE,
    "observe": Observe,
    "lift_types": LiftTypes,
    "arm": Arm,
    **WORK,
    "stack": Stack,
    "stack_lines": StackLines,
}

Verb = Callable[..., None]


def with_settings(settings: Mapping[str, object]) -> Callable[[Verb], Verb]:
    """Give a verb these flags after its own. It reads them with `given`."""

    def decorate(verb: Verb) -> Verb:
        @functools.wraps(verb)
        def wrapper(**arguments: object) -> None:
            verb(**{name: value for name, value in arguments.items() if name not in settings})

        added = [
            Parameter(
                name, Parameter.KEYWORD_ONLY, annotation=kind, default=False if get_args(kind)[0] is bool else None
            )
            for name, kind in settings.items()
        ]
        vars(wrapper)["__signature__"] = Signature([*signature(verb).parameters.values(), *added])
        return wrapper

    return decorate


def given(context: typer.Context) -> "Options":
    """A verb's parameters that are settings. An absent flag leaves the choice to the environment and the file."""
    from orchestrator.settings import Options

    flags = {key: value for key, value in context.params.items() if key in Options.__annotations__}
    return cast(Options, {key: value for key, value in flags.items() if value is not False and value != ()})


def chosen(context: typer.Context, folder: Path | None) -> Path:
    """As with git, `-C` may come before the verb. It may also come after."""
    return Path(context.obj or ".") / (folder or ".")
