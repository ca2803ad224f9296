"""Writes a finished migration as a stack of branches, each of which has passed the gates and the tests by itself."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import LCSseq

from arms import Files
from oracles.errors import StepstoneError
from oracles.gate import GateResult
from oracles.works import STILL_WORKS
from orchestrator.common.results import StackBranch
from orchestrator.contracts import Verdict
from orchestrator.engine import commits, patch_check
from orchestrator.engine.blame import failed_gate
from orchestrator.engine.checkpoints import Checkpoints
from orchestrator.engine.recorded import Recorded
from orchestrator.git.command import GitFailed
from orchestrator.git.history import Change
from orchestrator.git.replay import Conflict
from orchestrator.git.trees import Snapshot
from orchestrator.runtime.events import Events, printable
from orchestrator.runtime.inputs import RunInputs
from orchestrator.runtime.publisher import LeftAlone
from orchestrator.runtime.state import State
from orchestrator.stack.cuts import cut
from orchestrator.stack.pull_requests import Edited, PullRequest
from orchestrator.store import rewrites, runs
from orchestrator.store.database import Database
from orchestrator.store.schema import Run


@dataclass(frozen=True)
class _Piece:
    number: int
    request: PullRequest
    start: str
    tip: str
    """As the gates saw it, with no commit of the user's below."""
    notes: tuple[str, ...]


class Stack:
    def __init__(
        self,
        inputs: RunInputs,
        recorded: Recorded,
        checkpoints: Checkpoints,
        events: Events,
        database: Database,
        run: Run,
        result: tuple[State, Verdict],
    ) -> None:
        self._inputs, self._base, self._targets = inputs, inputs.base, inputs.targets
        self._recorded, self._events = recorded, events
        self._history, self._publisher = checkpoints.history, checkpoints.publisher
        self._state, self._verdict = result
        self._prefix = f"{run.branch}-stack"
        self._rewrites = rewrites.branch_of(run.branch) if run.base != inputs.base.commit else None
        self._folder = database.store.folder / "stacks" / run.branch.rpartition("/")[2]
        self._old = _branches_of(runs.last_stacked(database, run.project, run.branch), self._base)
        # Before any branch moves.
        self._found = {each.number: self._publisher.find(self._name(each.number)) for each in self._old}

    def write(self) -> list[StackBranch]:
        if not self._state.migrated:
            self._note_left_behind(())
            return []
        if gate := failed_gate(self._verdict):
            self._events.note(f"No stack was written, since the result does not pass the {gate.name} gate.")
            return []
        files, aim, first = self._cut()
        pieces = list(self._pieces(files, first))
        self._folder.mkdir(parents=True, exist_ok=True)
        branches: list[StackBranch] = []
        for piece in pieces:
            branches.append(self._place(piece, branches, len(pieces), aim))
        self._clear(branches)
        self._note_left_behind(branches)
        return branches

    def _note_left_behind(self, branches: Sequence[StackBranch]) -> None:
        """Name the user's commits that only a branch which has left the stack still has."""
        for old in self._old:
            tip = self._found[old.number] or self._deleted_at(old.number)
            if tip is None or any(each.number == old.number for each in branches):
                continue
            if left := self._publisher.unmerged(self._name(old.number), tip, self._below(old.number)):
                self._events.note(
                    f"{self._name(old.number)} is no longer part of the stack, but has commits of yours that the base "
                    f"lacks. Before you delete it, keep them with `git cherry-pick {' '.join(it[:12] for it in left)}`."
                )

    @cached_property
    def _unchanged(self) -> State:
        """A task that edits files in place also plans those that were merged. They need no branch."""

        def is_unchanged(file: str) -> bool:
            entry = self._base.files.get(file) if self._targets[file] == file else None
            return entry is not None and self._base.content(entry) == self._state.migrated[file].content

        return self._state.only(filter(is_unchanged, self._state.migrated))

    @cached_property
    def _edited(self) -> dict[str, Edited]:
        def compare(file: str) -> Edited:
            entry, migrated = self._base.files.get(file), self._state.migrated[file]
            old, new = (self._base.content(entry) if entry else b"").splitlines(), migrated.content.splitlines()
            same = LCSseq.similarity(old, new)
            return Edited(file, self._targets[file], len(new) - same, len(old) - same, migrated)

        return {file: compare(file) for file in self._state.migrated if file not in self._unchanged.migrated}

    def _cut(self) -> tuple[dict[int, Files], int, int]:
        """The files by branch, the lines that they are cut for, and the number of the first new branch."""
        plan, aim = self._inputs.plan, self._inputs.settings.stack_lines
        units = [tuple(filter(self._edited.__contains__, unit.files)) for layer in plan.layers for unit in layer]
        lines = {file: each.added + each.removed for file, each in self._edited.items()}
        still_open = [each for each in self._old if not lines.keys().isdisjoint(each.files)]
        earlier = {file: each.number for each in still_open for file in each.files}
        first = 1 + max((each.number for each in self._old), default=0)
        if still_open and still_open[0].aim != aim:
            if all(self._publisher.is_untouched(self._name(each.number)) for each in still_open):
                earlier, first = {}, still_open[0].number
            else:
                aim = still_open[0].aim
                self._events.note(
                    f"The stack keeps its cut of {aim} lines, since it has commits of yours. "
                    "To cut it anew, rename the branches that have them."
                )
        return cut(list(filter(None, units)), plan.graph(), lines, aim, earlier, first), aim, first

    def _pieces(self, numbered: Mapping[int, Files], first: int) -> Iterator[_Piece]:
        """Files that do not pass without the next ones share a branch with them."""
        before, start = State(), self._base.commit
        new_numbers = itertools.count(first)
        waiting: list[int] = []
        notes: list[str] = []
        for place, number in enumerate(numbered, 1):
            waiting.append(number)
            files = [file for each in waiting for file in numbered[each]]
            after = before.merged(self._unchanged, self._state.only(files))
            self._events.say(f"Stack: running every gate on part {place} of {len(numbered)}")
            gates, fault = self._judge(after)
            if fault:
                notes = [printable(f"It has more files, since with fewer {fault}")]
                continue
            request = PullRequest(
                verb=commits.verb(self._base, after),
                files=[self._edited[file] for file in sorted(files)],
                others=self._shared(before, after),
                gates=gates,
                bugs=self._verdict.bugs,
                left=len(self._state.migrated) - len(after.migrated),
            )
            own = waiting[0] if waiting[0] < first else next(new_numbers)
            tip = self._commit(start, before, after, own)
            yield _Piece(own, request, start, tip, tuple(notes))
            before, start, waiting, notes = after, tip, [], []

    def _judge(self, state: State) -> tuple[Sequence[GateResult], str | None]:
        """The gates, apart from the files that are still to come. And what fails here, but not in the whole result."""
        pending = self._state.migrated.keys() - state.migrated.keys()
        if not pending:
            return self._verdict.gates, None
        verdict = self._recorded.judge_final(state)
        if failed_gate(verdict):
            verdict = self._recorded.judge_final(state, repeat=2)
        known, gates = set(self._verdict.findings), []
        for gate in self._recorded.with_clone(state, verdict).gates:
            excused = set(
                self._targets.about(pending, gate.findings) if gate.name not in ("tests", STILL_WORKS) else ()
            )
            left = tuple(finding for finding in gate.findings if finding not in excused)
            new = [finding for finding in left if finding not in known]
            if gate.result != "pass" and (new or not gate.findings):
                return (), f"the {gate.name} gate fails" + (f": {new[0]}".partition("\n")[0] if new else ".")
            gates.append(gate.model_copy(update={"findings": left, "result": gate.result if left else "pass"}))
        return gates, None

    def _shared(self, before: State, after: State) -> dict[str, str]:
        own = {self._targets[file] for file in after.migrated}.union(after.migrated)
        old = self._inputs.committed_edits(before)
        shared = {}
        for change in commits.changes(self._inputs, before, after):
            if (path := change.path.removeprefix(self._base.repository.prefix)) not in own:
                existed = old[path] is not None if path in old else change.path in self._base.entries
                shared[path] = "removed" if change.content is None else "changed" if existed else "added"
        return shared

    def _commit(self, parent: str, before: State, after: State, number: int) -> str:
        """As in a checkpoint: renames, edits, and then each file's run-time edits."""
        proven = patch_check.without_runtime_edits(self._inputs, self._recorded, before, after)
        middle = commits.with_texts(after, proven)
        verb = commits.verb(self._base, middle)
        messages = commits.messages(self._targets, before.merged(self._unchanged), middle, verb, f"part {number}")
        tip = self._history.commit(parent, commits.changes(self._inputs, before, middle), *messages)
        for file in proven:
            target, migrated = self._targets[file], after.migrated[file]
            change = Change(self._base.from_root(target), migrated.content, self._base.mode(file))
            tip = self._history.commit(tip, [change], "", commits.review_message(target, migrated))
        return tip

    def _place(self, piece: _Piece, lower: Sequence[StackBranch], total: int, aim: int) -> StackBranch:
        name, notes, tip = self._name(piece.number), list(piece.notes), piece.tip
        carried = 0
        if lower and lower[-1].commit != piece.start:
            replayer = self._history.replayer
            try:
                tip = replayer.replay(replayer.between(piece.start, piece.tip), lower[-1].commit)
                carried = sum(each.carried for each in lower)
            except (Conflict, GitFailed) as error:
                why = f"they conflict with it in {error.paths[0]}" if isinstance(error, Conflict) else error.reason
                notes.append(printable(f"It lacks your commits below it: {why}. Merge those, and run this again."))
        try:
            placed = self._publisher.place(name, tip, self._below(piece.number), self._deleted_at(piece.number))
        except LeftAlone as left:
            raise StepstoneError(
                f"The branch {name} of the stack could not be written: {left.why}.",
                "Rename the branch that is in its way, and run the command again.",
            ) from None
        onto = lower[-1].name if lower else self._trunk()
        description = self._folder / f"{piece.number:02}.md"
        text = piece.request.description(len(lower) + 1, total, onto, carried + placed.carried)
        description.write_text(text, encoding="utf-8")
        return StackBranch(
            name=placed.name,
            commit=placed.commit,
            onto=onto,
            files=tuple(each.source for each in piece.request.files),
            lines=sum(each.added + each.removed for each in piece.request.files),
            description=description,
            title=piece.request.title,
            number=piece.number,
            aim=aim,
            carried=placed.carried,
            published=placed.obstacle is None,
            notes=tuple(filter(None, [*notes, placed.obstacle])),
            remedy=placed.remedy,
        )

    def _below(self, number: int) -> list[str]:
        lower = [each for each in self._old if each.number < number]
        return [commit for each in lower for commit in (each.commit, self._found[each.number]) if commit]

    def _deleted_at(self, number: int) -> str | None:
        """Where a deleted branch was, if only the branches above it still have the user's commits on it."""
        old = next((each for each in self._old if each.number == number and each.carried), None)
        if old is None or self._found[number]:
            return None
        tips = filter(None, self._found.values())
        return old.commit if any(self._history.is_ancestor(old.commit, tip) for tip in tips) else None

    def _clear(self, branches: Sequence[StackBranch]) -> None:
        """Remove the branches whose files others have taken. A merged one is the user's to delete."""
        numbers = {each.number for each in branches}
        for old in self._old:
            if old.number in numbers:
                continue
            (self._folder / f"{old.number:02}.md").unlink(missing_ok=True)
            if not self._edited.keys().isdisjoint(old.files) and not self._publisher.remove(old.name):
                self._events.note(f"{old.name} is no longer part of the stack. It stays, with any commits of yours.")

    def _trunk(self) -> str:
        if self._rewrites:
            return self._rewrites
        current = self._base.repository.current_branch()
        if current and self._publisher.find(current) == self._base.commit:
            return current
        return self._old[0].onto if current and self._old else self._base.commit

    def _name(self, number: int) -> str:
        return f"{self._prefix}/{number:02}"


def _branches_of(run: Run | None, base: Snapshot) -> list[StackBranch]:
    """With their files under the names that the base has for them."""
    if run is None:
        return []
    repository = base.repository
    renames = repository.renames(run.base, base.commit) if repository.commit(run.base) else {}
    return [
        StackBranch(**each | {"files": [renames.get(file, file) for file in each["files"]]})
        for each in json.loads(run.stack or "[]")
    ]
