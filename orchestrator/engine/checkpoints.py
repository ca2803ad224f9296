"""Keeps each layer's state in the store, and derives commits from it.

The commits are written to a private repository, the `history`, and only then is the user's branch moved to them.
They are a pure function of the store, so a resume writes the very same ones again.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import asdict

from oracles.gate import Finding
from orchestrator.engine import commits
from orchestrator.git.history import Change, History
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.crash_points import CrashPoint, reached
from orchestrator.runtime.events import printable
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.publisher import Publisher
from orchestrator.runtime.state import Migrated, State
from orchestrator.runtime.targets import Targets
from orchestrator.store.journal import Journal
from orchestrator.store.schema import BEFORE_ALL, NO_BRANCH, Checkpoint, Edit, Outcome, Review, to_json


class Checkpoints:
    def __init__(self, base: Snapshot, history: History, journal: Journal) -> None:
        self._base = base
        self.history = history
        self.publisher = Publisher(base.repository, history, journal)
        self._journal = journal
        self._run = journal.run.id
        self._tips = [checkpoint.tip for checkpoint in journal.checkpoints()]

    def __len__(self) -> int:
        return len(self._tips)

    @property
    def tip(self) -> str:
        return self._tips[-1] if self._tips else self._base.commit

    def restore(self) -> None:
        """Write again any commit that git lacks, and bring the branch up to the last checkpoint."""
        if not self.history.has(self.tip, self._base.commit):
            parent = self._base.commit
            for checkpoint in self._journal.checkpoints():
                edits = self._journal.edits(checkpoint.layer)
                changes = [Change(edit.path, edit.content, edit.mode, edit.renamed_from) for edit in edits]
                parent = self.history.commit(parent, changes, checkpoint.rename_message, checkpoint.edit_message)
                for review in self._journal.reviews(checkpoint.layer):
                    parent = self._commit_review(parent, review)
            assert parent == self.tip, "a commit is a pure function of the store"
        reached(CrashPoint.COMMITS_RESTORED)
        self.publish_progress()

    def state(self, targets: Targets, count: int | None = None) -> State:
        """At the last checkpoint, or after this many."""
        parse = functools.cache(json.loads)
        migrated, blocked = {}, {}
        for outcome, unit, patch in self._journal.outcomes():
            if count is not None and outcome.layer >= count:
                break
            if outcome.attempt and unit and patch:
                text = parse(patch)["files"][targets[outcome.file]]
                edits = _findings(outcome.runtime_edits or "[]")
                migrated[outcome.file] = Migrated(unit, outcome.attempt, text, json.loads(outcome.facts), edits)
            else:
                blocked[outcome.file] = _findings(outcome.findings)
        return State(migrated, blocked)

    def add(self, inputs: RunInputs, before: State, after: State, layers: int, proven: Mapping[str, str]) -> None:
        """Commit a layer: first its renames alone, so that git blame follows them, and then its edits.

        `proven` is empty unless an agent was allowed to change what the code does. It has those files without these
        run-time edits, which follow in one commit for each file, for review.
        """
        middle = commits.with_texts(after, proven)
        verb = commits.verb(self._base, middle)
        layer = "the outline" if verb == "Write" and layers == 1 else f"layer {len(self) + 1} of {layers}"
        messages = commits.messages(inputs.targets, before, middle, verb, layer)
        reviews = [self._review(file, inputs.targets[file], after.migrated[file]) for file in proven]
        changes = commits.changes(inputs, before, middle)
        self._add(changes, messages, self._outcomes(len(self), before, after), reviews)

    def add_polish(self, inputs: RunInputs, before: State, after: State) -> None:
        files = sorted(inputs.targets[file] for file, each in after.migrated.items() if each != before.migrated[file])
        listing = printable("\n".join(f"- {file}" for file in files))
        message = f"Polish the types of {len(files)} file{'s' * (len(files) != 1)}\n\n{listing}"
        changes = commits.changes(inputs, before, after)
        self._add(changes, ("", message), self._outcomes(len(self), before, after), [])
        self.publish(final=False)

    def _add(
        self, changes: list[Change], messages: tuple[str, str], outcomes: list[Outcome], reviews: list[Review]
    ) -> None:
        layer = len(self)
        tip = self.history.commit(self.tip, changes, *messages)
        for review in sorted(reviews, key=lambda review: review.path):
            tip = review.tip = self._commit_review(tip, review)
        reached(CrashPoint.OBJECTS_WRITTEN)
        self._journal.add(
            Checkpoint(run=self._run, layer=layer, rename_message=messages[0], edit_message=messages[1], tip=tip),
            *(Edit(run=self._run, layer=layer, **asdict(change)) for change in changes),
            *reviews,
            *outcomes,
        )
        self._tips.append(tip)
        reached(CrashPoint.CHECKPOINT_STORED)

    def rewind(self, at_fault: State, block: bool = True) -> None:
        """Go back to before these files were migrated, and `block` them from the start, or else do them again.

        A commit that undid them would leave broken checkpoints behind it, and would take the blame for their lines.
        """
        layer = min(outcome.layer for outcome, *_ in self._journal.outcomes() if outcome.file in at_fault.blocked)
        self._journal.rewind(layer, self._outcomes(BEFORE_ALL, State(), at_fault) if block else [])
        del self._tips[layer:]
        reached(CrashPoint.REWOUND)

    def publish_progress(self) -> None:
        if self.tip != self._base.commit:
            self.publish(final=False)

    def publish(self, *, final: bool = True) -> None:
        """Move the branch to the last checkpoint. Any commits of the user's on it are carried onto the `final` one."""
        self.history.move(self.tip)
        reached(CrashPoint.REF_MOVED)
        run = self._journal.run
        # A base that needs no migration needs no branch either.
        has_commits = self.tip != run.base
        if run.branch == NO_BRANCH or not (
            has_commits or self._tips or self.publisher.find(run.branch) or _has_scope(run.plan)
        ):
            return
        self.publisher.publish(self.tip, final=final)

    def _review(self, file: str, target: str, migrated: Migrated) -> Review:
        return Review(
            run=self._run,
            layer=len(self),
            path=self._base.from_root(target),
            content=migrated.content,
            mode=self._base.mode(file),
            message=commits.review_message(target, migrated),
            findings=to_json(migrated.runtime_edits),
            tip="",
        )

    def _commit_review(self, parent: str, review: Review) -> str:
        return self.history.commit(parent, [Change(review.path, review.content, review.mode)], "", review.message)

    def _outcomes(self, layer: int, before: State, after: State) -> list[Outcome]:
        """A row for each file that has changed. `state` reads them back."""
        migrated = [
            Outcome(
                run=self._run,
                layer=layer,
                file=file,
                attempt=each.attempt,
                facts=to_json(each.facts),
                runtime_edits=to_json(each.runtime_edits),
            )
            for file, each in after.migrated.items()
            if before.migrated.get(file) != each
        ]
        return migrated + [
            Outcome(run=self._run, layer=layer, file=file, findings=to_json(findings))
            for file, findings in after.blocked.items()
            if file not in before.blocked
        ]


def _findings(stored: str) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in json.loads(stored))


def _has_scope(plan: str) -> bool:
    return any(map(json.loads(plan).get, ("targets", "blocked")))
