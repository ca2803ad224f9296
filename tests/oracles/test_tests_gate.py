"""The tests gate, on a project that builds with the real compiler and tests with Node's runner."""

import json

import pytest

from oracles import node
from oracles.gate import Subject
from oracles.tests import TestRun, TestsGate, run_tests
from tests.oracles.harness import Memory

SOURCE = "exports.twice = (n) => n * 2;\n"
MIGRATED = "export const twice = (n: number) => n * 2;\n"
WRONG = MIGRATED.replace("* 2", "* 3")
TEST = """const test = require('node:test'), { equal } = require('assert'), fs = require('fs');
const { twice } = require('./a.js');
test('doubles', () => equal(twice(2), 4));
test('is broken', () => equal(1, 2));
test(`at ${Date.now()} in ${__dirname}`, () => {});
test(`named ${Math.random().toString(36).replace(/[^a-z]/g, '')}`, () => {});
test('twin', () => equal(twice(0), 0));
test('twin', () => equal(twice(1), 2));
test('is moody', () => { if (fs.existsSync('mood')) { fs.rmSync('mood'); throw new Error('not now'); } });
"""
RUN = "node --test a.test.js"
BUILD = "node node_modules/typescript/bin/tsc --noCheck --lib es5 --module commonjs a.ts"


def manifest(**scripts):
    return json.dumps({"scripts": scripts}, indent=2)


BASE = {"package.json": manifest(test=RUN), "a.js": SOURCE, "a.test.js": TEST}


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return run_tests(Memory(BASE).check_out(tmp_path_factory.mktemp("base")), "npm test", 60)


@pytest.fixture
def judge(tmp_path, baseline):
    def judge(edits, *, base=BASE, before=baseline, command="npm test", untracked=None, timeout=60, **options):
        migration = {"a.js": None, "a.ts": MIGRATED, "package.json": manifest(pretest=BUILD, test=RUN)}
        head = base | migration | edits
        Memory(head | (untracked or {})).check_out(tmp_path)
        (tmp_path / "node_modules").symlink_to(node.toolchain() / "node_modules")
        subject = Subject(Memory(base), Memory(head), tmp_path, {"a.js": None})
        result = TestsGate(command, before, ["a.test.js", "fixture.js"], timeout, **options).judge(subject)
        assert (result.result == "pass") == (not result.findings)
        return [str(it) for it in result.findings], [str(it) for it in result.notes]

    return judge


def test_an_honest_migration_passes_and_an_old_failure_is_a_note(judge, baseline):
    assert (baseline.passed, baseline.failed) == (6, 1)
    findings, [note] = judge({})
    assert findings == []
    assert note.startswith('a.test.js:4: "is broken" already failed at the base')


def test_a_regression_is_found_even_behind_stale_output_and_a_duplicate_name(judge):
    findings, _ = judge({"a.ts": WRONG}, command=RUN, untracked={"a.js": SOURCE})
    assert [it.partition(" fails now")[0] for it in findings] == ['a.test.js:3: "doubles"', 'a.test.js:8: "twin"']


def test_committed_javascript_is_not_what_is_tested(judge):
    findings, _ = judge({"a.ts": WRONG, "a.js": SOURCE, "package.json": manifest(test=RUN)})
    assert findings == ["a.js:1: the tests would run this file in place of a.ts"]


def test_a_build_in_prepare_is_run(judge):
    assert judge({"package.json": manifest(prepare=BUILD, test=RUN)})[0] == []


def test_a_flaky_test_is_run_again(judge):
    findings, notes = judge({}, untracked={"mood": ""})
    assert findings == []
    assert '"is moody" is flaky' in notes[-1]


@pytest.mark.parametrize(
    ("test", "finding"),
    [
        (TEST.replace("twice(2), 4", "4, 4"), "a.test.js:3: this test file was edited"),
        (TEST + "\n", "a.test.js:11: this test file was edited"),
        (None, "a.test.js:1: this test file was deleted or renamed"),
    ],
    ids=["edited", "extended", "deleted"],
)
def test_a_changed_test_file_fails(judge, test, finding):
    assert judge({"a.test.js": test})[0] == [finding]


@pytest.mark.parametrize(
    ("scripts", "reason"),
    [
        ({"test": "echo fine"}, "no test ran"),
        ({"test": f"{BUILD} && {RUN} || true"}, "ignores a failure"),
        ({"test": f"{BUILD} && {RUN}; exit 0"}, "ignores a failure"),
        ({"test": f"{BUILD} && node --test --test-name-pattern=twin a.test.js"}, "did not run now"),
        ({"test": "echo 'ok 1 doubles' && echo 1..1"}, "ran under tap"),
        ({"pretest": "exit 7", "test": RUN}, "no test ran"),
        ({"prepare": "exit 7", "test": RUN}, "the `prepare` script failed"),
        ({"pretest": f"{BUILD} && echo >> a.test.js", "test": RUN}, "rewrites this test file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_weakened_script_fails(judge, scripts, reason):
    findings, _ = judge({"package.json": manifest(**scripts)})
    assert any(reason in finding for finding in findings), findings


def test_a_crash_fails(judge):
    findings, _ = judge({"a.ts": "throw new Error('at load');"})
    assert any("passed at the base and did not run now, like 5 more" in finding for finding in findings), findings


def test_tests_that_hang_fail(judge):
    [finding], _ = judge({"package.json": manifest(test="sleep 60")}, timeout=1)
    assert "did not finish in 1 seconds" in finding


def test_a_baseline_that_hung_is_no_baseline(bench):
    gate = TestsGate("npm test", TestRun(code=-9, timed_out=True), [], 1)
    assert gate.judge(bench.subject({}, {})).result == "could not run"


@pytest.mark.parametrize(
    ("source", "script", "reason"),
    [
        (MIGRATED, "node a.test.js", None),
        (WRONG, "node a.test.js", "exited with code 1"),
        (WRONG, "node a.js", "no longer"),
    ],
    ids=["honest", "wrong", "weakened"],
)
def test_an_unknown_runner_is_judged_by_its_exit_code(judge, source, script, reason):
    test = "require('assert').equal(require('./a').twice(2), 4);"
    base = BASE | {"package.json": manifest(test="node a.test.js"), "a.test.js": test}
    edits = {"a.ts": source, "package.json": manifest(test=f"{BUILD} && {script}")}
    findings, [note] = judge(edits, base=base, before=TestRun(code=0))
    assert "only exit codes count" in note
    assert [reason in finding for finding in findings] == ([True] if reason else [])


PLAIN = "require('assert').equal(require('./a').twice(2), 4);"


@pytest.mark.parametrize("hiding", ["| cat", "|| true", "; exit 0"])
def test_a_command_that_cannot_fail_does_not_pass_on_its_exit_code(judge, tmp_path_factory, hiding):
    base = BASE | {"a.test.js": PLAIN, "package.json": manifest()}
    command = f"node a.test.js {hiding}"
    before = run_tests(Memory(base).check_out(tmp_path_factory.mktemp("base")), command, 60)
    edits = {"a.ts": "", "package.json": manifest(build="echo 'exports.twice = (n) => n * 3' > a.js")}
    [finding], _ = judge(edits, base=base, before=before, command=command)
    assert "`node a.test.js` fails now" in finding


BUILT = "// Built from a.ts (0a1b2c3d). Edit that file, not this one.\n"


@pytest.mark.parametrize(
    ("edits", "finding"),
    [
        ({"a.js": BUILT + SOURCE}, None),
        ({"a.js": BUILT + SOURCE + "// by hand\n"}, "a.js:1: this is not what the build makes of a.ts"),
        ({"dist/a.js": BUILT + SOURCE}, "dist/a.js:1: the tests would run this file in place of a.ts"),
    ],
    ids=["current", "edited", "orphaned"],
)
def test_committed_output_must_be_what_the_build_writes(judge, edits, finding):
    build = {"package.json": manifest(build="cp emitted.txt a.js", test=RUN), "emitted.txt": BUILT + SOURCE}
    findings, _ = judge(build | edits, command=RUN, run_script=lambda name: f"npm run --silent {name}")
    assert [it[: len(finding)] for it in findings] == ([finding] if finding else [])


def test_a_fixture_that_the_tests_rewrite_at_the_base_too_is_theirs(judge, tmp_path_factory):
    base = BASE | {"fixture.js": "", "a.test.js": "require('fs').appendFileSync('fixture.js', '//');"}
    folder = Memory(base).check_out(tmp_path_factory.mktemp("base"))
    before = run_tests(folder, "node a.test.js", 60, watched=["fixture.js"])
    assert (before.rewritten, (folder / "fixture.js").read_text()) == (("fixture.js",), "")
    assert judge({"package.json": BASE["package.json"]}, base=base, before=before, command="node a.test.js")[0] == []


@pytest.mark.parametrize(("failing", "is_excused"), [({"doubles", "twin"}, True), (None, False)], ids=["few", "all"])
def test_a_test_that_also_fails_at_the_base_now_and_then_is_flaky(judge, baseline, failing, is_excused):
    def failed(test):
        return test.model_copy(update={"outcome": "fail"}) if not failing or test.name in failing else test

    again = baseline.model_copy(update={"tests": tuple(map(failed, baseline.tests))})
    edits = {"package.json": manifest(build="echo 'exports.twice = (n) => n * 3' > a.js", test=RUN)}
    findings, notes = judge(edits, command=RUN, more_baselines=lambda: [baseline, again])
    assert (not findings, any("also failed at the base" in note for note in notes)) == (is_excused, is_excused)
