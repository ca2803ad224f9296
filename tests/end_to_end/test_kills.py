"""SIGKILL with the real task, worker and gates, where a kill also lands in npm, the compiler and the tests."""

import random

import pytest

from orchestrator.runtime.crash_points import CrashPoint
from tests.end_to_end import shop
from tests.engine.harness import Project, Unbroken

pytestmark = pytest.mark.slow

# Only a test can tell that this file is built. So the run has to search for the file and go back.
BREAKS_A_TEST = {
    "lib/sale.js": "module.exports = function sale(){return 1};\n",
    "test/sale.test.js": "require('node:test')('holds a sale', () => {\n"
    "  require('node:assert').equal(String(require('../lib/sale')), 'function sale(){return 1}');\n});\n",
}


def test_a_kill_at_every_named_step_in_turn(tmp_path):
    files = shop.FILES | BREAKS_A_TEST
    unbroken = Unbroken.of(Project.create(tmp_path / "unbroken", files), jobs=1)
    steps = list(dict.fromkeys(unbroken.steps))
    assert set(steps) == {step for step in CrashPoint if not step.startswith("call_")}  # Only an agent reaches those.
    project = Project.create(tmp_path / "killed", files)
    before = project.fingerprint()

    for step in steps:
        kill_and_keep_replies(project, step, "--jobs=1")
    result = unbroken.assert_resumes(project, jobs=1)

    assert result.lost_calls == 2, "one at each of the two steps between a call's intent and its reply"
    assert [finding.file for finding in result.blocked] == ["lib/sale.js"]
    assert "holds a sale" in result.blocked[0].reason
    assert shop.typescript(project) == shop.TARGETS
    assert project.fingerprint() == before


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    run = Unbroken.of(Project.create(tmp_path_factory.mktemp("unbroken"), shop.FILES), jobs=1)
    assert run.state == "passed"
    return run


@pytest.mark.parametrize("seed", range(2))
def test_kills_at_random_times_with_parallel_workers(unbroken, tmp_path, seed):
    """The unbroken run had one job, so this also shows that no commit depends on their number."""
    chance = random.Random(seed)
    project = Project.create(tmp_path, shop.FILES)
    # Counted from a step, so that kills land in the work on a machine of any speed. Each start takes three steps
    # before it does anything new.
    while len(project.replies()) < unbroken.calls:
        kill_and_keep_replies(project, "any", "--jobs=2", count=chance.randint(3, 8), delay=chance.uniform(0.001, 1))

    unbroken.assert_resumes(project, jobs=2)


def kill_and_keep_replies(project, step, *flags, **when):
    recorded = project.replies()
    project.kill_run(step, *flags, **when)
    assert set(recorded) <= set(project.replies()), step
