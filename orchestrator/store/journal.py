"""Reads and writes the record of one run. Each method is one transaction."""

import time
from collections.abc import Mapping, Sequence

from sqlmodel import col, delete, func, insert, select, tuple_, update

from oracles.gate import Finding
from orchestrator.common.results import Event
from orchestrator.store import rewrites
from orchestrator.store.database import Database
from orchestrator.store.schema import (
    Attempt,
    Branch,
    Call,
    Checkpoint,
    Claim,
    Edit,
    EventRow,
    Judgement,
    Merge,
    Outcome,
    Review,
    Row,
    Run,
    TaskValue,
    to_json,
)


class Journal:
    def __init__(self, database: Database, run: Run) -> None:
        self.run = run
        """As it was at this start."""
        self.logs = database.store.logs(run.id)
        self._transaction = database.transaction

    def add(self, *rows: Row) -> None:
        with self._transaction() as session:
            session.add_all(rows)

    def update(self, **columns: object) -> None:
        with self._transaction() as session:
            session.exec(update(Run).where(col(Run.id) == self.run.id).values(columns))

    def log(self, event: Event, **columns: object) -> None:
        """Add an event, and update the run with it."""
        progress = to_json(event.progress) if event.progress else None
        with self._transaction() as session:
            session.add(
                EventRow(run=self.run.id, time=event.time, kind=event.kind, message=event.message, progress=progress)
            )
            if columns:
                session.exec(update(Run).where(col(Run.id) == self.run.id).values(columns))

    def memory(self, key: str) -> TaskValue | None:
        with self._transaction() as session:
            return session.get(TaskValue, (self.run.id, key))

    def start(self) -> str:
        """The commit that the run migrates: its base, or the last of its rewrites."""
        stored = self.memory(rewrites.KEY)
        return rewrites.start(self.run.base, rewrites.read(stored.value if stored else None))

    def memories(self, prefix: str = "") -> list[TaskValue]:
        with self._transaction() as session:
            query = select(TaskValue).where(TaskValue.run == self.run.id)
            return list(session.exec(query.where(col(TaskValue.key).startswith(prefix, autoescape=True))))

    def memories_of_base(self, prefix: str) -> list[TaskValue]:
        """Those of the earlier runs of this base that this one may take from, the oldest first."""
        run = self.run
        if not run.reuses:
            return []
        with self._transaction() as session:
            query = select(TaskValue).join(Run).where(Run.pool == run.pool, Run.base == run.base, Run.id < run.id)
            query = query.where(col(TaskValue.key).startswith(prefix, autoescape=True))
            return list(session.exec(query.order_by(col(TaskValue.run), col(TaskValue.key))))

    def attempt(self, worker: str, digest: str) -> Attempt | None:
        with self._transaction() as session:
            asked = select(Attempt).where(Attempt.run == self.run.id, Attempt.worker == worker)
            return session.exec(asked.where(Attempt.digest == digest, Attempt.state != "lost")).first()

    def end_attempt(self, attempt: Attempt, state: str, reply: str) -> None:
        attempt.state, attempt.reply, attempt.ended = state, reply, time.time()
        self.add(attempt)

    def drop_attempt(self, attempt: Attempt) -> None:
        """It was put off, and not lost. Its calls stay."""
        with self._transaction() as session:
            session.exec(delete(Attempt).where(col(Attempt.id) == attempt.id))

    def answer(self, digest: str) -> Call | None:
        with self._transaction() as session:
            asked = select(Call).where(Call.run == self.run.id, Call.digest == digest)
            return session.exec(asked.where(Call.state == "answered")).first()

    def throttlings(self, digest: str) -> int:
        with self._transaction() as session:
            asked = select(func.count()).where(Call.run == self.run.id, Call.digest == digest)
            return session.exec(asked.where(Call.state == "throttled")).one()

    def spent(self) -> float:
        """The dollars that count against the budget."""
        with self._transaction() as session:
            total = func.total(func.coalesce(Call.cost_usd, Call.worst_usd))
            return float(session.exec(select(total).where(Call.run == self.run.id)).one())

    def claim(self, claims: Sequence[Claim]) -> None:
        """A resume makes the same claims again."""
        if claims:
            with self._transaction() as session:
                session.exec(insert(Claim).prefix_with("OR REPLACE"), params=[each.model_dump() for each in claims])

    def rejections(self) -> list[tuple[str, str | None]]:
        """The findings and the patch of each attempt that failed its unit's gates, the oldest first."""
        with self._transaction() as session:
            query = select(Claim.findings, Attempt.reply).join(Attempt).where(Attempt.run == self.run.id)
            return list(session.exec(query.where(~col(Claim.passed)).order_by(col(Attempt.id))))

    def merged(
        self, layer: int, round: int, attempts: Mapping[str, int], findings: Mapping[str, Sequence[Finding]]
    ) -> None:
        """A layer that is merged again, after a kill or a rewind, starts its record anew."""
        merge = Merge(
            run=self.run.id,
            layer=layer,
            round=round,
            attempts=to_json(attempts),
            findings=to_json(findings),
            time=time.time(),
        )
        with self._transaction() as session:
            later = tuple_(col(Merge.layer), col(Merge.round)) >= (layer, round)
            session.exec(delete(Merge).where(col(Merge.run) == self.run.id, later))
            session.add(merge)

    def judgement(self, digest: str) -> Judgement | None:
        with self._transaction() as session:
            return session.get(Judgement, (self.run.id, digest))

    def checkpoints(self) -> list[Checkpoint]:
        with self._transaction() as session:
            query = select(Checkpoint).where(Checkpoint.run == self.run.id)
            return list(session.exec(query.order_by(col(Checkpoint.layer))))

    def edits(self, layer: int) -> list[Edit]:
        with self._transaction() as session:
            query = select(Edit).where(Edit.run == self.run.id, Edit.layer == layer)
            return list(session.exec(query.order_by(col(Edit.path))))

    def reviews(self, layer: int) -> list[Review]:
        with self._transaction() as session:
            reviews = session.exec(select(Review).where(Review.run == self.run.id, Review.layer == layer))
            return sorted(reviews, key=lambda review: review.path)

    def outcomes(self) -> list[tuple[Outcome, str | None, str | None]]:
        """In the order of their layers, each with its attempt's unit and patch."""
        with self._transaction() as session:
            query = select(Outcome, Attempt.unit, Attempt.reply).outerjoin(Attempt, col(Outcome.attempt) == Attempt.id)
            return list(session.exec(query.where(Outcome.run == self.run.id).order_by(col(Outcome.layer))))

    def units_from(self, layer: int) -> list[str]:
        """The unit of each attempt whose patch is in a checkpoint from this layer on."""
        with self._transaction() as session:
            kept = select(Outcome.attempt).where(Outcome.run == self.run.id, Outcome.layer >= layer)
            return list(session.exec(select(Attempt.unit).where(col(Attempt.id).in_(kept))))

    def rewind(self, layer: int, outcomes: Sequence[Outcome]) -> None:
        """Forget the checkpoints from this layer on. Their attempts and judgements stay, to be used again."""
        with self._transaction() as session:
            for table in (Checkpoint, Edit, Review, Outcome):
                session.exec(delete(table).where(col(table.run) == self.run.id, col(table.layer) >= layer))
            session.add_all(outcomes)

    def branch(self, name: str) -> Branch:
        """A new row, not yet added, if the store does not know the branch."""
        with self._transaction() as session:
            return session.get(Branch, name) or Branch(name=name, project=self.run.project)
