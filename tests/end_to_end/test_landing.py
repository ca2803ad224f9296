"""A real migration, merged piece by piece while main moves."""

import shutil

import pytest

from tests.end_to_end import shop
from tests.end_to_end.kinds import KINDS
from tests.end_to_end.migrated import INSTALL, Migrated
from tests.engine.harness import Project
from tests.engine.users import commit_on, edit_on, merge, own_commits
from tests.task.bench import shell, untracked_or_changed

pytestmark = pytest.mark.slow
STACK = ("--stack-lines", "1")
TWICE = """\
const format = require('../lib/money');

module.exports = function twice(cents) {
  return format(2 * cents);
};
"""


def passes_in_a_clone(project, branch):
    folder = project.folder.with_name(f"clone-{project.git('rev-parse', branch)}")
    project.git("clone", "--quiet", "--branch", branch, ".", str(folder))
    shell(f"{INSTALL} && npm test", folder)
    assert untracked_or_changed(folder) == []


def names(migrated):
    return [each["name"] for each in migrated.result["stack"]]


@pytest.mark.parametrize(("kind", "how"), [*zip(KINDS, ["squash", "rebase", "merge", "squash"], strict=True)])
def test_each_branch_passes_alone_and_the_rest_follows_a_merged_one(tmp_path, kind, how):
    first = Migrated.of(tmp_path, KINDS[kind], *STACK)
    project, whole = first.project, first.project.tree(shop.BRANCH)
    assert len(names(first)) == 3
    # The gates have tried each branch in a clone of their own.
    passes_in_a_clone(project, names(first)[1])

    merge(project, names(first)[0], how)
    second = Migrated.run(project, *STACK)

    assert (names(second), second.result["worker_calls"]) == (names(first)[1:], 0)
    assert project.tree(shop.BRANCH) == project.tree(names(second)[-1]) == whole


def test_the_team_goes_on_working_until_all_is_merged_and_after(tmp_path):
    first = Migrated.of(tmp_path, shop.FILES, *STACK)
    project, (money, *_, last) = first.project, names(first)
    edit_on(project, last, "src/index.ts", "'use strict';", "// Reviewed.\n'use strict';")
    merge(project, money, "squash")
    edit_on(project, "main", "lib/box.js", "(1 + rates.tax)", "(rates.tax + 1)", "Theirs")

    second = Migrated.run(project, *STACK)
    assert (names(second), own_commits(project, last)) == (names(first)[1:], ["Mine"])
    assert "(rates.tax + 1)" in project.read(last, "src/lib/box.ts")
    passes_in_a_clone(project, last)

    merge(project, last, "rebase")
    late = commit_on(project, last, {"late.txt": "work"})
    shown = project.stepstone("run", *STACK).stdout
    assert "nothing is left to migrate" in shown and late[:12] in shown
    assert project.json("query", "lib/money.js")["files"][0]["path"] == "src/lib/money.ts"
    project.commit({"extra/twice.js": TWICE})

    third = Migrated.run(project, *STACK)
    assert [each["files"] for each in third.result["stack"]] == [["extra/twice.js"]]
    assert "twice(cents: number)" in third.read("src/extra/twice.ts")
    assert third.is_untouched("src/lib/money.ts") and third.read("package.json").count('"build"') == 1
    third.clone()


HOLDER = {
    "package.json": shop.FILES["package.json"],
    ".gitignore": "node_modules/\n",
    "lib/view.js": "module.exports = function view(app, options) {\n  return app.title + options.suffix;\n};\n",
    "lib/app.js": """\
var view = require('./view');

var app = module.exports = function (title) {
  function made() {}
  Object.setPrototypeOf(made, app);
  made.title = title;
  return made;
};

app.render = function render() {
  return view(this, { suffix: '!' });
};
""",
    "index.js": "var app = require('./lib/app');\n\nmodule.exports = app('shop');\n",
    "test/app.test.js": "require('node:test')('renders', () => require('node:assert').ok(require('..').render()));\n",
}


def test_a_merged_file_that_no_longer_compiles_fails_the_run_without_any_test(tmp_path):
    first = Migrated.of(tmp_path, HOLDER, "--no-tests", *STACK)
    project = first.project
    project.git("merge", "--quiet", names(first)[0])
    edit_on(project, "main", "src/lib/app.d.ts", "export type {", "export type Gone = 1;\nexport type { Gone as Kept,")
    project.commit({"src/lib/view.ts": project.read("main", "src/lib/view.ts") + "type Used = import('./app').Kept;\n"})

    result = project.json("run", "--no-tests", code=1)

    (cause,) = result["causes"]
    assert "src/lib/view.ts" in cause["detail"] and "no exported member 'Kept'" in cause["detail"]
    assert result["files"]["migrated"] == 0


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    files = HOLDER | {"lib/app.js": HOLDER["lib/app.js"] + "\napp.legacy = function legacy() {\n  return 1;\n};\n"}
    return Migrated.of(tmp_path_factory.mktemp("stacked"), files, *STACK)


@pytest.fixture
def first(stacked, tmp_path):
    """A copy of that repository, with its store."""
    return Migrated(Project(shutil.copytree(stacked.project.folder, tmp_path / "project")), stacked.result)


def test_a_clone_without_the_store_finds_the_same_types_again(first, tmp_path):
    merge(first.project, names(first)[0], "rebase")
    # No source can take this in, so the stand-in cannot serve as a contract.
    edit_on(first.project, "main", "src/lib/app.d.ts", "export =", "declare global {}\nexport =")
    first.project.git("clone", "--quiet", ".", str(tmp_path / "other"))

    rest = Migrated.run(Project(tmp_path / "other"))

    assert rest.project.query("SELECT key FROM memory WHERE key = 'origin: survey'")
    assert rest.project.tree(shop.BRANCH) == first.project.tree(shop.BRANCH)


def test_a_clone_without_the_store_drops_what_an_edit_took_from_a_stand_in(first, tmp_path):
    merge(first.project, names(first)[0], "squash")
    assert "legacy" in first.project.read("main", "src/lib/app.d.ts")
    first.project.commit({"lib/app.js": HOLDER["lib/app.js"]})
    first.project.git("clone", "--quiet", ".", str(tmp_path / "other"))

    rest = Migrated.run(Project(tmp_path / "other"))

    assert "legacy" not in rest.read("src/lib/app.ts") and not rest.result["bugs"]


def test_a_stand_in_does_not_outlive_its_renamed_source(first):
    project = first.project
    merge(project, names(first)[0], "squash")
    project.git("mv", "lib/app.js", "lib/site.js")
    edited = {path: project.read("main", path) for path in ("index.js", "src/lib/view.ts")}
    project.commit({path: text.replace("/app'", "/site'") for path, text in edited.items()})
    project.commit({"src/lib/site.d.ts": project.read("main", "src/lib/app.d.ts")})

    Migrated.run(project)

    assert project.git("ls-tree", "--name-only", f"{shop.BRANCH}:src/lib").split() == ["site.ts", "view.ts"]
