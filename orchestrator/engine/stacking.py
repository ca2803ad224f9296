"""Cuts a finished migration into a stack of branches."""

from oracles.errors import StepstoneError
from orchestrator.contracts import Verdict
from orchestrator.engine.loop import Loop
from orchestrator.engine.site import Site
from orchestrator.engine.state import State
from orchestrator.results import StackBranch


def write(site: Site, loop: Loop, state: State, verdict: Verdict) -> list[StackBranch]:
    raise StepstoneError("This version writes no stack.", "Drop --stack.")
