import json
import shutil

import pytest

from oracles.errors import StepstoneError
from tests.task.bench import migrate, shell
from tests.task.projects import FILES, MIGRATION, with_manifest


@pytest.mark.parametrize(
    ("files", "settings", "message", "next_step", "exit_code"),
    [
        (FILES, {"test": "false | cat"}, "succeeds even if its tests fail", "--test CMD", 2),
        (FILES, {"test": "node -e 'throw 1' || true"}, "No test passes", "--test CMD", 2),
        ({f"my app/{path}": text for path, text in FILES.items()}, {}, "no package.json", "-C 'my app'", 2),
        (with_manifest(scripts={"test": "x", "postinstall": "exit 7"}), {}, "`npm install` failed", "fresh clone", 3),
        (FILES, {"test": "echo idle; sleep 60", "test_timeout": 1}, "1 s.*ends:\n  idle", "--test-timeout", 3),
        ({**FILES, "lib/twice.js": "throw new Error('broken');"}, {}, "No test passes", "--test CMD", 2),
    ],
)
def test_what_stops_a_run_has_a_next_step(task_for, files, settings, message, next_step, exit_code):
    task, context = task_for(files, **settings)
    with pytest.raises(StepstoneError, match=message) as raised:
        task.prepare(context)
    assert next_step in raised.value.next_step
    assert raised.value.exit_code == exit_code
    assert context.stored == {}


def test_a_machine_without_node_can_plan_but_not_run(task_for, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    task, context = task_for(FILES)
    assert len(task.plan().targets) == 2
    with pytest.raises(StepstoneError, match="`node` is not on the PATH"):
        task.prepare(context)


def test_a_resume_repeats_nothing_and_a_wiped_cache_costs_one_install(task_for):
    first, context = task_for(FILES)
    first.prepare(context)
    for wiped, waits in ((False, []), (True, ["install"])):
        if wiped:
            shutil.rmtree(context.home)
        context.waits.clear()
        again, _ = task_for(FILES)
        again.prepare(context)
        assert context.waits == waits
        assert again.scaffold(frozenset(MIGRATION)) == first.scaffold(frozenset(MIGRATION))


def test_types_are_added_only_for_imported_packages_that_ship_none(task_for):
    # `cookie` gained types of its own later, so its newest `@types` is a stub. `array-flatten` has them already.
    dependencies = {"cookie": "0.5.0", "array-flatten": "3.0.0", "vary": "1.1.2", "typescript": "4.9.5"}
    dependencies["@types/node"] = "16.11.0"
    task, context = task_for(
        {"package.json": {"devDependencies": dependencies}, "a.js": "require('cookie'); require('array-flatten');"},
        no_tests=True,
    )
    task.prepare(context)
    added = json.loads(task.scaffold(frozenset({"a.js"}))["package.json"])["devDependencies"]
    assert added.keys() - dependencies.keys() == {"@types/cookie"}
    assert added["@types/node"].startswith("^16.18.")
    assert added["@types/cookie"].startswith("~0.5.")
    assert added["typescript"] == "5.9.3"
    assert any("raised from 4.9.5" in note for note in context.notes)


def test_a_dependency_that_wants_an_older_compiler_gets_one(task_for):
    task, context = task_for({"package.json": {"devDependencies": {"tsconfck": "3.1.6"}}, "a.js": ""}, no_tests=True)
    task.prepare(context)
    edits = task.scaffold(frozenset({"a.js"}))
    assert json.loads(edits["package.json"])["devDependencies"]["typescript"] == "5.9.3"
    assert json.loads(edits["package-lock.json"])["packages"]["node_modules/typescript"]["version"] == "5.9.3"


def test_only_a_check_that_the_sources_fail_is_turned_off(task_for):
    checks = {"noFallthroughCasesInSwitch": True, "noUnusedLocals": True, "noUnusedParameters": True}
    source = "module.exports = (a, unused) => {\nswitch (a) {\n// @ts-ignore\ncase 1: a++;\ncase 2: a++;\n}\n};"
    task, context = task_for({"tsconfig.json": {"compilerOptions": checks}, "a.js": source}, no_tests=True)
    task.prepare(context)
    options = json.loads(task.scaffold(frozenset({"a.js"}))["tsconfig.json"])["compilerOptions"]
    assert [name for name in checks if options[name]] == ["noUnusedLocals"]
    assert any("noFallthroughCasesInSwitch" in note and "a.js:4" in note for note in context.notes)


def test_typescript_outside_the_build_is_reported_only_where_it_newly_fails(task_for):
    files = FILES | {"examples/use.ts": "import twice = require('../lib/twice');\ntwice(1);\ntwice('1');\nwrong;\n"}
    task, context = task_for(files, no_tests=True)
    task.prepare(context)
    edits = migrate(task, MIGRATION)
    folder = context.workspace("final", edits)
    task.furnish(folder)
    verdict = task.judge("final", context.base.edited(edits), folder, sorted(MIGRATION))
    assert verdict.passed
    assert [(note.file, note.line) for gate in verdict.gates for note in gate.notes] == [("examples/use.ts", 3)]


def test_a_furnished_workspace_has_generated_files_and_links_to_its_own_packages(task_for):
    task, context = task_for(
        {
            "package.json": {"workspaces": ["packages/*"], "scripts": {"prepare": "echo 1 > made.json"}},
            "packages/a/package.json": {"name": "a", "version": "1.0.0"},
            "packages/a/index.js": "module.exports = 'base';",
        },
        no_tests=True,
    )
    task.prepare(context)
    folder = context.workspace("other", {"packages/a/index.js": b"module.exports = 'edited';"})
    task.furnish(folder)
    assert shell("node -p \"require('a') + require('./made.json')\"", folder) == "edited1\n"
