"""Every setting. Its flag, its variable, its key in `stepstone.toml` and its help follow from its field.

To add one, add a field to `Settings`. The tests then ask for its line in `Options`, and for its flag in the manual.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict, get_origin

from pydantic import BaseModel

from orchestrator.settings import bounds
from orchestrator.settings.bounds import at_least, not_blank
from orchestrator.settings.fields import Setting

Texts = tuple[str, ...]
MODEL_WORKERS = ("anthropic", "openai")
"""The workers that talk to a model themselves, within a budget."""
REWRITES = ("modules", "variables", "locals", "classes", "parameters", "arrows")
"""The kinds of `--modern`, in the order of their commits."""


class Settings(BaseModel, frozen=True, extra="forbid"):
    task: Annotated[
        str, Setting("verdict", "NAME", "What to migrate.", unset="js-to-ts, or py-to-typed for Python")
    ] = "js-to-ts"
    arm: Annotated[str, Setting("run", "NAME", "durable, monolith or stateless-rag.")] = "durable"
    workers: Annotated[
        Texts, Setting("work", "NAME", "Who edits, in ladder order.", bounds.some("worker"), flags=("--worker",))
    ] = ("compiler",)
    source: Annotated[Texts, Setting("verdict", "GLOB", "Files in scope.", unset="found by the task")] = ()
    # An excluded file is also withheld from models, so no source may take back what another excludes.
    exclude: Annotated[Texts, Setting("verdict", "GLOB", "Files to leave alone.", adds_up=True)] = ()
    gate: Annotated[Texts, Setting("verdict", "NAME", "A gate of your own.")] = ()
    check: Annotated[
        Texts, Setting("verdict", "CMD", "A command that must work in a fresh clone.", bounds.commands, separator=None)
    ] = ()
    observe: Annotated[
        Texts,
        Setting(
            "run", "CMD", "Record types while this runs the code. Ctrl-C ends it.", bounds.commands, separator=None
        ),
    ] = ()
    test: Annotated[
        str | None, Setting("verdict", "CMD", "The test command.", not_blank("command"), unset="the project's own")
    ] = None
    no_tests: Annotated[bool, Setting("verdict", None, "Do without the project's tests.")] = False
    test_timeout: Annotated[
        float, Setting("verdict", "SECONDS", "The limit for one run of the tests.", bounds.seconds, shapes_result=False)
    ] = 600
    lend: Annotated[
        Texts,
        Setting(
            "verdict", "PATH", "An ignored file, such as .env, that tests and checks need.", bounds.paths, adds_up=True
        ),
    ] = ()
    python: Annotated[
        str | None, Setting("verdict", "PATH", "A Python project's environment.", not_blank("path"), unset="a new one")
    ] = None
    spec: Annotated[str | None, Setting("verdict", "FILE", "For spec-to-library.", unset="start.md or SPEC.md")] = None
    lift_types: Annotated[
        bool, Setting("run", None, "Move the types of the package's @types/NAME into its sources.")
    ] = False
    modern: Annotated[bool, Setting("run", None, "First rewrite the code to ES modules, classes, const and let.")] = (
        False
    )
    skip_rewrite: Annotated[
        Texts, Setting("run", "KIND", "A kind of rewrite to leave out.", bounds.among(REWRITES))
    ] = ()
    type_tests: Annotated[bool, Setting("run", None, "With --modern, migrate the tests too.")] = False
    raise_engines: Annotated[
        bool, Setting("run", None, "Accept that the modern code needs a newer Node.", shapes_result=False)
    ] = False
    jobs: Annotated[
        int, Setting("work", "N", "Units to work on at once.", at_least(1), flags=("--jobs", "-j"), shapes_result=False)
    ] = 2
    model: Annotated[
        str | None,
        Setting("work", "NAME", "For anthropic or openai.", not_blank("name"), unset="claude-sonnet-5-6 for anthropic"),
    ] = None
    stronger_model: Annotated[
        str | None, Setting("work", "NAME", "Takes the units that are too hard for --model.", not_blank("name"))
    ] = None
    provider: Annotated[
        Literal["anthropic", "bedrock", "vertex"] | None,
        Setting("work", "NAME", "anthropic, bedrock or vertex.", unset="anthropic", shapes_result=False),
    ] = None
    base_url: Annotated[
        str | None, Setting("work", "URL", "The server of anthropic or openai.", bounds.url, shapes_result=False)
    ] = None
    budget: Annotated[
        float | None, Setting("work", "USD", "The most that the run may spend.", bounds.dollars, shapes_result=False)
    ] = None
    price: Annotated[
        Texts,
        Setting(
            "work",
            "[MODEL=]IN,OUT",
            "Dollars for a million tokens.",
            bounds.prices,
            unset="list prices",
            separator=";",
            shapes_result=False,
        ),
    ] = ()
    command: Annotated[
        str | None,
        Setting("work", "CMD", "For command: a shell command, or claude, codex or cursor.", not_blank("command")),
    ] = None
    command_timeout: Annotated[
        float, Setting("work", "SECONDS", "The limit for one run of it.", bounds.seconds, shapes_result=False)
    ] = 900
    outage_timeout: Annotated[
        float,
        Setting("work", "SECONDS", "Stop after this long with no call answered.", bounds.seconds, shapes_result=False),
    ] = 90
    attempts: Annotated[int, Setting("work", "N", "For each worker, on one unit.", at_least(1))] = 3
    brief_tokens: Annotated[int, Setting("work", "N", "The limit for a brief.", at_least(1500))] = 40_000
    reply_tokens: Annotated[int, Setting("work", "N", "The limit for a reply.", at_least(1))] = 32_000
    polish: Annotated[
        bool, Setting("work", None, "Then improve the types of units that pass, the worst first.", shapes_result=False)
    ] = False
    learn_rules: Annotated[
        bool, Setting("work", None, "Then learn rules for later briefs from mended failures.", shapes_result=False)
    ] = False
    allow_runtime_edits: Annotated[
        bool, Setting("verdict", None, "Accept changes to the program if the tests pass, and list them.")
    ] = False
    stack: Annotated[
        bool, Setting("run", None, "Also write a stack of branches, each small enough to review.", shapes_result=False)
    ] = False
    stack_lines: Annotated[
        int, Setting("run", "N", "The changed lines that each aims at.", at_least(1), shapes_result=False)
    ] = 400
    executor: Annotated[Literal["local", "dask"], Setting("work", "NAME", "local or dask.", shapes_result=False)] = (
        "local"
    )
    scheduler: Annotated[
        str | None, Setting("work", "ADDRESS", "For dask: the cluster's scheduler.", shapes_result=False)
    ] = None
    tls_ca: Annotated[
        str | None, Setting("work", "FILE", "For dask: the cluster's authority.", is_path=True, shapes_result=False)
    ] = None
    tls_cert: Annotated[
        str | None, Setting("work", "FILE", "For dask: this machine's certificate.", is_path=True, shapes_result=False)
    ] = None
    tls_key: Annotated[
        str | None, Setting("work", "FILE", "For dask: its private key.", is_path=True, shapes_result=False)
    ] = None


class Options(TypedDict, total=False):
    """The keyword arguments that stand for flags. None is the same as leaving one out."""

    task: str | None
    arm: str | None
    workers: Sequence[str] | None
    source: Sequence[str] | None
    exclude: Sequence[str] | None
    gate: Sequence[str] | None
    check: Sequence[str] | None
    observe: Sequence[str] | None
    test: str | None
    no_tests: bool | None
    test_timeout: float | None
    lend: Sequence[str] | None
    python: str | None
    spec: str | None
    lift_types: bool | None
    modern: bool | None
    skip_rewrite: Sequence[str] | None
    type_tests: bool | None
    raise_engines: bool | None
    jobs: int | None
    model: str | None
    stronger_model: str | None
    provider: str | None
    base_url: str | None
    budget: float | None
    price: Sequence[str] | None
    command: str | None
    command_timeout: float | None
    outage_timeout: float | None
    attempts: int | None
    brief_tokens: int | None
    reply_tokens: int | None
    polish: bool | None
    learn_rules: bool | None
    allow_runtime_edits: bool | None
    stack: bool | None
    stack_lines: int | None
    executor: str | None
    scheduler: str | None
    tls_ca: str | None
    tls_cert: str | None
    tls_key: str | None


DECLARED: dict[str, Setting] = {key: field.metadata[0] for key, field in Settings.model_fields.items()}


def is_list(key: str) -> bool:
    return get_origin(Settings.model_fields[key].annotation) is tuple


def flags(key: str) -> tuple[str, ...]:
    return DECLARED[key].flags or (f"--{key.replace('_', '-')}",)


def shaping(settings: Settings) -> dict[str, object]:
    """Those that shape the result, without defaults, so that one added by an upgrade does not orphan a run."""
    return settings.model_dump(include={key for key, it in DECLARED.items() if it.shapes_result}, exclude_defaults=True)


def as_arguments(settings: Settings) -> list[str]:
    """What to type to get them."""
    words = []
    for key, value in settings.model_dump(exclude_defaults=True).items():
        flag = flags(key)[0]
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag] if each is True else [flag, f"{each:.10g}" if isinstance(each, float) else str(each)]
    return words
