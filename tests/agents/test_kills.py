"""SIGKILL at every step of a run with a model."""

import json
import signal
from collections import Counter

import pytest

import orchestrator
from orchestrator.runtime.crash_points import CrashPoint
from tests.agents import toy
from tests.agents.messages import CHECK, FINISH, Turn, write
from tests.engine import forked, killer
from tests.engine.harness import Unbroken

MODULES = {"a": "too hard", "b": "use a|hard"}
OPTIONS = {"workers": [toy.CASTER, "anthropic"], "budget": 5, "polish": True, "allow_runtime_edits": True, "jobs": 1}
CALLS = [step for step in CrashPoint if step.startswith("call_")]


def script(asked):
    """Two turns a unit: a run-time edit for one, and polish for the other."""
    if asked.turn:
        return Turn(calls=[FINISH])
    ((_, call),) = toy.solved(asked, "guard()\n" * (asked.unit == "a.old"))
    return Turn(calls=[write(call["path"], call["content"].replace("cast\n", "")), CHECK])


def run_until_killed(folder, step, count):
    killer.arm(step, count, 0)
    orchestrator.run(folder, **OPTIONS)


def kill_at(project, step, count):
    assert forked.run(run_until_killed, (project.folder, step, count), project.folder).returncode == -signal.SIGKILL


def assert_nothing_is_paid_twice(project, server, unbroken, *, unrecorded):
    result = unbroken.assert_resumes(project, **OPTIONS)
    sent = Counter(json.dumps(asked.body) for asked in server.requests)
    assert (len(sent), sent.total()) == (4, 4 + unrecorded)
    assert result.cost_usd <= server.bill + 1e-8 <= result.cost_usd + result.spend.held_usd + 2e-8
    return result


def test_kills_around_calls(make, serve):
    serve(script)
    unbroken = Unbroken.of(make(folder="unbroken", **MODULES), **OPTIONS)
    server, project = serve(script), make(**MODULES)

    for step, count in [
        (CrashPoint.CALL_RESERVED, 1),
        (CrashPoint.CALL_STORED, 1),
        (CrashPoint.CALL_RETURNED, 1),
        (CrashPoint.CALL_STORED, 2),
    ]:
        kill_at(project, step, count)

    assert_nothing_is_paid_twice(project, server, unbroken, unrecorded=1)
    assert project.query("SELECT count(*) FROM call WHERE state = 'lost'") == [(2,)]


@pytest.mark.slow
def test_a_kill_at_each_step_each_time_that_it_is_reached(make, serve):
    serve(script)
    unbroken = Unbroken.of(make(folder="unbroken", **MODULES), **OPTIONS)
    assert set(CALLS) <= set(unbroken.steps)

    for count, step in enumerate(unbroken.steps, 1):
        server, project = serve(script), make(folder=f"killed-{count}", **MODULES)
        kill_at(project, "any", count)
        assert_nothing_is_paid_twice(project, server, unbroken, unrecorded=step == CrashPoint.CALL_RETURNED)
