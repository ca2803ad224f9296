"""The worker that leaves each unit to a person, or to the interactive agent that they already use.

It lays the unit out in a workspace, and lets an attendant decide what becomes of it. The usual one takes whatever was
saved there. `stepstone check --handoff` and `stepstone mcp` bring attendants of their own.
"""

import shlex
from collections.abc import Callable

from oracles.errors import Stopped
from orchestrator.agents import Agent, AgentBrief, Checked, Desk, Paused
from orchestrator.briefs import line_endings, prompt
from orchestrator.common.results import Handoff
from orchestrator.contracts import Patch, Settings

NAME = "handoff"
_DECLINE = "DECLINE"


class OpenUnit:
    """A unit in its workspace. Use it only on the thread of its attendant, and until that returns."""

    def __init__(self, brief: AgentBrief, desk: Desk) -> None:
        self.brief = brief
        self.desk = desk
        self.loan = desk.hand_off()

    def text(self, limit: int, closing: str) -> str:
        return prompt.render(self.brief, limit, opening=prompt.rules(self.brief), closing=closing)

    def patch(self) -> Patch:
        """What the workspace holds now. Any edit outside the brief is undone first, and reported."""
        self.loan = self.desk.hand_off()
        return Patch(files=line_endings.restored(self.brief.sources, self.brief.targets, self.loan.changes()))

    def check(self) -> tuple[Checked, dict[str, str]]:
        """With the texts that were checked."""
        files = self.patch().files
        return self.desk.check(files), files

    def decline(self, why: str) -> Patch:
        reason = f"it was declined in its handoff: {' '.join(why.split())[:300]}"
        return self.brief.unfinished(reason.removesuffix(": "))


Attendant = Callable[[OpenUnit], Patch | None]
"""With None, the unit waits for a later start."""


def take_saved(unit: OpenUnit) -> Patch | None:
    if (declined := unit.loan.brief.with_name(_DECLINE)).is_file():
        return unit.decline(declined.read_text(encoding="utf-8-sig", errors="replace"))
    return unit.patch() if unit.loan.is_touched() else None


class HandoffWorker(Agent):
    patient = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.attendant: Attendant = take_saved

    def attempt(self, brief: AgentBrief, desk: Desk) -> Patch:
        unit = OpenUnit(brief, desk)
        loan = unit.loan
        if loan.is_new:
            loan.brief.with_name(_DECLINE).unlink(missing_ok=True)  # It was meant for an earlier brief.
        closing = (
            f"Edit the files in `{loan.folder.relative_to(loan.brief.parent)}`, beside this brief, and save them. "
            "A new file there is not submitted. "
            f"`git diff` works there. `stepstone -C {shlex.quote(str(loan.project))} check --handoff` tries your edits "
            "with the quick gates, and submits nothing. Then run stepstone again as before: it judges them, and writes "
            f"its findings here if they fail. To pass this unit on, make a file named {_DECLINE} beside this brief."
        )
        loan.brief.write_text(f"{unit.text(self.settings.brief_tokens, closing)}\n", encoding="utf-8")
        if brief.retry and brief.findings and not loan.is_touched():
            desk.say(f"the edits do not pass yet: {brief.findings[0]}")
        if patch := self.attendant(unit):
            return patch
        error = Stopped(f"{brief.unit} waits for your edits.", "Follow each brief; the next run judges what you saved.")
        handoff = Handoff(unit=brief.unit, folder=loan.folder, brief=loan.brief)
        raise Paused(error, [handoff])
