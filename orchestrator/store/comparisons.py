"""Finds and adds comparisons, and the runs that are their trials."""

import bisect

from sqlalchemy import literal
from sqlmodel import col, delete, func, insert, select, update

from orchestrator.store.database import Database
from orchestrator.store.schema import Attempt, Call, Comparison, Enrolment, Happening, Judgement, Memory, Run


def choose(database: Database, project: str, base: str, identity: str, *, fresh: bool) -> int:
    """The latest comparison of this base under these settings, or else a new one."""
    with database.transaction() as session:
        query = select(Comparison).where(
            Comparison.project == project, Comparison.base == base, Comparison.identity == identity
        )
        found = None if fresh else session.exec(query.order_by(col(Comparison.id).desc())).first()
        session.add(comparison := found or Comparison(project=project, base=base, identity=identity))
    return comparison.id


def find(database: Database, comparison: int, key: str) -> tuple[Enrolment, Run] | None:
    with database.transaction() as session:
        enrolment = session.get(Enrolment, (comparison, key))
        return (enrolment, session.get_one(Run, enrolment.run)) if enrolment else None


def run_of(database: Database, number: int) -> Run:
    with database.transaction() as session:
        return session.get_one(Run, number)


def enrol(database: Database, comparison: int, key: str, scope: str, run: Run) -> Run:
    """The run starts with what an earlier trial of its scope learned from the base, and with nothing else of it."""
    with database.transaction() as session:
        own = col(Enrolment.comparison) == comparison
        replaced = session.exec(delete(Enrolment).where(own, col(Enrolment.key) == key)).rowcount
        siblings = select(Enrolment.run).join(Memory, col(Memory.run) == Enrolment.run)
        siblings = siblings.where(own, Enrolment.scope == scope).group_by(col(Enrolment.run))
        donor = session.exec(siblings.order_by(func.count().desc(), col(Enrolment.run))).first()
        session.add(run)
        session.flush()
        session.add(Enrolment(comparison=comparison, key=key, run=run.id, scope=scope))
        # A trial is replaced when the plan has changed, and the evidence may have too.
        if donor is not None and not replaced:
            learned = select(literal(run.id), Memory.key, Memory.value).where(Memory.run == donor)
            session.exec(insert(Memory).from_select(["run", "key", "value"], learned))
    return run


def record(database: Database, run: int, **columns: str) -> None:
    with database.transaction() as session:
        session.exec(update(Enrolment).where(col(Enrolment.run) == run).values(columns))


def spent_by_others(database: Database, comparison: int, key: str) -> float:
    """The dollars that count against the budget, in the comparison's other runs."""
    with database.transaction() as session:
        total = select(func.total(func.coalesce(Call.cost_usd, Call.worst_usd)))
        total = total.join(Enrolment, col(Enrolment.run) == Call.run)
        return float(session.exec(total.where(Enrolment.comparison == comparison, Enrolment.key != key)).one())


def seconds(database: Database, run: int) -> tuple[float, float]:
    """The wall time of all its starts, with `prepare`, and the part of that in which some gate was at work."""
    with database.transaction() as session:
        events = session.exec(select(Happening.kind, Happening.time).where(Happening.run == run)).all()
        verdicts = sorted(session.exec(select(Judgement.started, Judgement.ended).where(Judgement.run == run)))
        replies = session.exec(select(Attempt.ended).where(Attempt.run == run)).all()
    starts = sorted(time for kind, time in events if kind == "start")
    ends = list(starts)
    for time in (*(time for _, time in events), *(ended for _, ended in verdicts), *filter(None, replies)):
        if (index := bisect.bisect(starts, time) - 1) >= 0:
            ends[index] = max(ends[index], time)
    verifying, reached = 0.0, 0.0
    for started, ended in verdicts:
        verifying += max(0.0, ended - max(started, reached))
        reached = max(reached, ended)
    return sum(end - start for start, end in zip(starts, ends, strict=True)), verifying


def conclude(database: Database, comparison: int, result: str) -> None:
    with database.transaction() as session:
        session.exec(update(Comparison).where(col(Comparison.id) == comparison).values(result=result))
