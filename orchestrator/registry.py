"""Finds a task, arm or worker by its name: a built-in one, `module:attribute`, or an entry point."""

import difflib
import pkgutil
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any, Literal

from arms import Arm
from oracles.errors import StepstoneError
from oracles.gate import Tree
from orchestrator.contracts import Settings, Task, Worker

Kind = Literal["task", "arm", "worker"]

BUILT_IN: dict[Kind, dict[str, str]] = {
    "task": {"js-to-ts": "orchestrator.tasks.js_to_ts:JsToTs"},
    "arm": {"durable": "arms.durable:Durable"},
    "worker": {"compiler": "orchestrator.workers.compiler:CompilerWorker"},
}
_PROTOCOLS: dict[Kind, type] = {"task": Task, "arm": Arm, "worker": Worker}


def task(name: str, base: Tree, settings: Settings) -> Task:
    built: Task = _build("task", name, base, settings)
    return built


def arm(name: str) -> Arm:
    built: Arm = _build("arm", name)
    return built


def worker(name: str) -> Worker:
    built: Worker = _build("worker", name)
    return built


def suggest(word: str, known: Iterable[str]) -> str:
    """The next step for someone who typed a word that we do not know."""
    choices = sorted(known)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}."


def _build(kind: Kind, name: str, *arguments: object) -> Any:
    built = require(kind, name)(*arguments)
    missing = [method for method in vars(_PROTOCOLS[kind]) if method[0] != "_" and not hasattr(built, method)]
    if missing:
        raise StepstoneError(f"`{name}` is no {kind}: it lacks {', '.join(missing)}.", f"Name another {kind}.")
    return built


def require(kind: Kind, name: str) -> Any:
    if name in BUILT_IN[kind]:
        return pkgutil.resolve_name(BUILT_IN[kind][name])
    installed = {point.name: point for point in entry_points(group=f"stepstone.{kind}s")}
    if name not in installed and ":" not in name:
        raise StepstoneError(f"There is no {kind} named `{name}`.", suggest(name, [*BUILT_IN[kind], *installed]))
    try:
        found = installed[name].load() if name in installed else pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise StepstoneError(
            f"Could not load the {kind} `{name}`: {error}.",
            "Check the name, and that its module is installed beside stepstone or is on PYTHONPATH.",
        ) from error
    if not callable(found):
        raise StepstoneError(f"`{name}` is no {kind}: it cannot be called.", "Name a class.")
    return found
