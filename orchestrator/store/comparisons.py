"""Finds and adds comparisons, and the runs that are their trials."""

from sqlalchemy import literal
from sqlmodel import col, delete, func, insert, select, update

from orchestrator.store.database import Database
from orchestrator.store.schema import Call, Comparison, Enrolment, Memory, Run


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


def conclude(database: Database, comparison: int, result: str) -> None:
    with database.transaction() as session:
        session.exec(update(Comparison).where(col(Comparison.id) == comparison).values(result=result))
