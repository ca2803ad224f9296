"""Commits the rewrites, on a branch of their own. Like checkpoints, they are a pure function of the store."""

from pydantic import TypeAdapter

from oracles.errors import StepstoneError
from oracles.text import encode_lossless
from orchestrator.common.results import Rewrite
from orchestrator.contracts import Context, Settings
from orchestrator.git.history import Change, History
from orchestrator.git.trees import Snapshot
from orchestrator.modern.choice import choose
from orchestrator.modern.steps import TITLES, Step
from orchestrator.runtime.events import printable
from orchestrator.runtime.publisher import LeftAlone, Publisher
from orchestrator.store import rewrites
from orchestrator.store.journal import Journal
from orchestrator.store.schema import TaskValue, to_json

_STEPS = TypeAdapter(list[Step])
_RENAMING = "Rename the files that stay CommonJS"


def rewrite(base: Snapshot, settings: Settings, context: Context, history: History, journal: Journal) -> str:
    """Returns the commit that the run goes on to migrate."""
    chosen = context.remember("steps", lambda: _STEPS.dump_python(choose(base, settings, context)))
    tip, done = base.commit, []
    for step in _STEPS.validate_python(chosen):
        parent, tip = tip, history.commit(tip, _changes(base, step), _RENAMING, _message(step))
        if tip != parent or step.kept:
            done.append(
                Rewrite(
                    kind=step.kind,
                    title=TITLES[step.kind],
                    commit=tip if tip != parent else None,
                    files=len(step.texts),
                    observable=step.observable,
                    kept=step.kept,
                )
            )
    if tip != base.commit:
        _publish(base, history, journal, tip)
    if not journal.memory(rewrites.KEY):
        journal.add(TaskValue(run=journal.run.id, key=rewrites.KEY, value=to_json(done)))
    return tip


def _changes(base: Snapshot, step: Step) -> list[Change]:
    origins = {new: old for old, new in step.renames.items()}
    changes = [Change(base.from_root(old), None, base.mode(old)) for old in step.renames if old not in step.texts]
    for path, text in sorted(step.texts.items()):
        mode = base.mode(path if path in base.files else path.replace(".cjs", ".js").replace(".cts", ".ts"))
        old = base.from_root(origins[path]) if path in origins else None
        changes.append(Change(base.from_root(path), encode_lossless(text), mode, old))
    return changes


def _message(step: Step) -> str:
    lists = {"A program could tell:": step.observable, "Left as it was:": step.kept}
    parts = ["\n".join([title, *(f"- {it}" for it in findings)]) for title, findings in lists.items() if findings]
    return printable("\n\n".join([TITLES[step.kind], *parts])).replace("\0", "")


def _publish(base: Snapshot, history: History, journal: Journal, tip: str) -> None:
    name = rewrites.branch_of(journal.run.branch)
    # Once merged, the branch is the user's to delete.
    if base.repository.commit(tip) and base.repository.is_ancestor(tip, base.repository.head()):
        return
    try:
        Publisher(base.repository, history, journal).place(name, tip)
    except LeftAlone as left:
        raise StepstoneError(
            f"The branch {name} could not be written: {left.why}.",
            "Rename the branch that is in its way, and run the command again.",
        ) from None
