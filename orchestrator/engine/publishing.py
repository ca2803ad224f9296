"""Moves the result branch, unless the user has made it theirs."""

from orchestrator.engine.steps import Step, reached
from orchestrator.git.history import History
from orchestrator.git.repository import Repository
from orchestrator.store.journal import Journal


def publish(repository: Repository, history: History, journal: Journal, tip: str) -> None:
    """If the branch cannot be moved, the run keeps the reason, and a command that gets the result."""
    branch = journal.branch()
    found = repository.commit(f"refs/heads/{branch.name}")
    # A store that replaced a damaged one does not know the branch, but the reflog does.
    ours = found in (None, branch.tip or history.last_published(branch.name), branch.moving_to)
    forward = found is None or history.is_ancestor(found, tip)

    if found == tip or (found and not ours and tip != journal.run.base and history.is_ancestor(tip, found)):
        why = None  # It has the result, perhaps with the user's commits on top.
    elif repository.is_checked_out(branch.name):
        why = "it is checked out"
    elif not ours:
        why = "it is not where stepstone left it"
    else:
        branch.tip, branch.moving_to = found, tip
        journal.add(branch)
        reached(Step.MOVE_STORED)
        why = history.publish(branch.name, force=not forward)
        reached(Step.PUBLISHED)

    if why is None:
        branch.tip, branch.moving_to = tip, None
        journal.add(branch)
        journal.update(obstacle=None, remedy=None)
        return
    if forward and repository.current_branch() == branch.name:
        remedy = history.pull_command()
    else:
        remedy = history.fetch_command(f"{branch.name.replace('/', '-')}-{tip[:7]}")
    journal.update(obstacle=f"The branch {branch.name} was left alone: {why}.", remedy=remedy)
