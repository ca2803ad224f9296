"""A fresh clone of the result works without stepstone."""

import json

import pytest

from tests.planner.trees import MemoryTree
from tests.task import managers
from tests.task.bench import clone, migrate, packed, shell, untracked_or_changed, write
from tests.task.projects import FILES, MIGRATION, with_manifest

BUILT = {"bin/twice.js", "bin/twice.d.ts", "lib/twice.js", "lib/twice.d.ts"}


@pytest.fixture
def cloned(task_for, tmp_path):
    def build(files, migration=MIGRATION, **settings):
        task, context = task_for(files, **settings)
        task.prepare(context)
        return clone(context.base.edited(migrate(task, migration)), tmp_path / "clone"), context

    return build


@pytest.mark.slow
@pytest.mark.parametrize("fields", [{}, {"files": ["bin", "lib/*.js"]}])
def test_a_clone_passes_its_tests_and_its_tarball_runs(cloned, tmp_path, fields):
    folder, _ = cloned(with_manifest(**fields))
    shell("npm ci && npm test", folder)
    assert untracked_or_changed(folder) == []
    assert "resolved" not in (folder / "package-lock.json").read_text()
    assert {path for path in packed(folder) if path.startswith(("bin/", "lib/"))} == BUILT

    user = tmp_path / "user"
    user.mkdir()
    shell(f"npm pack --pack-destination {user}", folder)
    assert shell("npm install --silent --prefix . ./twice-1.0.0.tgz && node_modules/.bin/twice", user) == "42\n"


def test_a_project_that_turns_scripts_and_lock_files_off_still_builds(cloned):
    folder, _ = cloned({**FILES, ".npmrc": "ignore-scripts=true\npackage-lock=false\n"})
    shell("npm install && npm test", folder)
    assert not (folder / "package-lock.json").exists()
    assert packed(folder) >= BUILT and not any(path.startswith(("src/", "tsconfig")) for path in packed(folder))
    assert untracked_or_changed(folder) == []
    shell("npm run build:check && echo 'void 0;' >>src/lib/twice.ts && ! npm run build:check", folder)


def test_the_build_never_overwrites_the_projects_own_declarations(cloned):
    own = "declare function twice(n: number): number; // Ours.\nexport = twice;\n"
    folder, context = cloned({**FILES, "lib/twice.d.ts": own})
    shell("npm install", folder)
    assert (folder / "lib/twice.d.ts").read_text() == own
    assert "lib/twice.d.ts" in packed(folder)
    assert any("remain its published types" in note for note in context.notes)


def test_each_module_format_builds_a_second_time(cloned):
    files = {"package.json": {"type": "module"}, "src/a.cjs": "module.exports = 1;", "src/a.mjs": "export default 2;"}
    folder, _ = cloned(files, {"src/a.cjs": "export = 1;", "src/a.mjs": "export default 2;"}, no_tests=True)
    shell("npm install && npm run build", folder)
    assert shell("node -p \"String(require('./dist/a.cjs'))\"", folder) == "1\n"


def test_a_project_without_a_manifest_gets_one(cloned):
    files = {path: text for path, text in FILES.items() if path != "package.json"}
    folder, _ = cloned(files, test="node bin/twice.js")
    assert shell("npm ci --silent && bin/twice.js", folder) == "42\n"
    assert "name" not in json.loads((folder / "package-lock.json").read_text())


@pytest.mark.slow
def test_yarn_plug_and_play_passes_here_and_in_a_clone(task_for, tmp_path, monkeypatch):
    managers.use("yarn4", monkeypatch)
    files = {**FILES, "yarn.lock": "", ".yarnrc.yml": "enableTelemetry: false\n"}
    shell("yarn install", write(MemoryTree(files), tmp_path / "origin"))
    task, context = task_for({**files, "yarn.lock": (tmp_path / "origin/yarn.lock").read_text()})
    task.prepare(context)
    edits = migrate(task, MIGRATION)
    head, folder = context.base.edited(edits), context.workspace("final", edits)
    task.furnish(folder)
    assert task.judge("final", head, folder, sorted(MIGRATION)).findings == ()
    shell("yarn install --immutable && yarn test", clone(head, tmp_path / "clone"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "name", "lock_file"), [("pnpm10", "pnpm", "pnpm-lock.yaml"), ("yarn1", "yarn", "yarn.lock")]
)
def test_other_package_managers_keep_their_lock_file(cloned, monkeypatch, tool, name, lock_file):
    managers.use(tool, monkeypatch)
    folder, _ = cloned({**with_manifest(dependencies={"ms": "2.1.3"}), lock_file: ""})
    shell(f"{name} install --frozen-lockfile && {name} test", folder)
    assert "typescript" in (folder / lock_file).read_text()
    assert untracked_or_changed(folder) == []
