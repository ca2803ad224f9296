"""The gate "still works", with real npm. The builds here only copy files, so no compiler is installed."""

import json

import pytest

from oracles.errors import StepstoneError
from oracles.works.contents import Comparison
from oracles.works.steps import Manifests
from oracles.works.tarballs import Tarball
from orchestrator.tasks.js_to_ts import clones
from tests.planner.trees import MemoryTree, project
from tests.task import registry
from tests.task.bench import FolderContext

LIBRARY = {"name": "@me/demo", "version": "1.0.0", "bin": {"demo": "cli.js"}}
SOURCES = {
    "index.js": "module.exports = { ...require('./lib/a') };\n",
    "lib/a.js": "exports.one = 1;\nexports.two = 2;\n",
    "cli.js": "#!/usr/bin/env node\nthrow new Error('it was run');\n",
    ".gitignore": "node_modules\nlib/certs/\n",
}


@pytest.fixture
def judge(tmp_path):
    def judged(files, changes, proven=(), **settings):
        base = project(files, no_tests=True, **settings)
        context = judged.context = FolderContext(base.base, tmp_path)
        edits = {path: None if it is None else MemoryTree({path: it}).read(path) for path, it in changes.items()}
        result = clones.Clones(base, context).judge(base.base.edited(edits), edits, lambda: dict(proven))
        assert str(tmp_path) not in result.model_dump_json() + json.dumps(context.stored)
        return result

    return judged


def first_lines(findings):
    return [f"{finding.file}: {finding.reason.splitlines()[0]}" for finding in findings]


def moved(text, **fields):
    """A migration of lib/a.js, whose build writes the old path."""
    scripts = {"build": "mkdir -p lib && cp src/a.ts lib/a.js && touch lib/a.d.ts", "prepare": "npm run -s build"}
    return {
        "lib/a.js": None,
        "src/a.ts": text,
        ".gitignore": SOURCES[".gitignore"] + "/lib/a.js\n/lib/a.d.ts\n",
        "package.json": {**LIBRARY, "scripts": scripts, **fields},
    }


def test_a_package_that_ships_the_same_passes(judge):
    changes = moved(SOURCES["lib/a.js"], files=["index.js", "lib/a.js", "lib/a.d.ts"])

    result = judge({**SOURCES, "package.json": LIBRARY}, changes)

    assert (result.result, result.findings, result.notes) == ("pass", (), ())
    assert list(judge.context.stored) == ["still works: tarballs"]
    assert json.loads(judge.context.stored["still works: tarballs"])[""]["loads"]['require("@me/demo")']["names"] == [
        "one",
        "two",
    ]


def test_a_hook_may_change_neither_what_was_proven_nor_what_users_install(judge):
    changes = moved(SOURCES["lib/a.js"], files=["index.js", "lib/a.js"], sideEffects=False)
    changes["package.json"]["scripts"] |= {"postinstall": "test -d src"}
    changes["package.json"]["scripts"]["build"] += " && echo 'exports.one = 3;' >>lib/a.js"

    result = judge({**SOURCES, "package.json": LIBRARY}, changes, {"lib/a.js": SOURCES["lib/a.js"].encode()})

    assert first_lines(result.findings) == [
        "package.json: the tarball's lib/a.js is not the file that the build wrote",
        "package.json: `sideEffects` in the tarball's package.json is not what it was",
        "package.json: `postinstall` fails from the tarball: it fails",
    ]


def test_declarations_may_not_spell_the_keys_of_a_file_that_is_not_published(judge):
    files = ["index.js", "lib/a.js", "lib/a.d.ts"]
    source = "try { exports.one = require('./own.json'); } catch {}\n"
    base = {**SOURCES, "package.json": LIBRARY | {"files": files}, "lib/a.js": source, "lib/own.json": {"acme": 1}}
    changes = moved(source, files=files)
    changes["package.json"]["scripts"]["build"] += " && printf 'export const one: {\\n  acme: 1 }' >lib/a.d.ts"

    assert first_lines(judge(base, changes).findings) == [
        "lib/a.js: lib/a.d.ts would publish the keys of lib/own.json, which the tarball lacks"
    ]


def test_a_bundle_may_gain_the_declarations_of_what_is_in_it_and_of_nothing_else():
    sources = {"src/start.js": "require('./lib');", "src/lib/index.js": "", "src/unused.js": ""}
    manifests = Manifests(MemoryTree({"package.json": LIBRARY, **sources}), [""])
    old = Tarball(files=("dist/p.js",), named={"main": "dist/p.js"})
    files = ("dist/p.js", "t/src/start.d.ts", "t/src/lib/index.d.ts", "t/src/unused.d.ts")
    new = Tarball(files=files, named=old.named | {"types": files[1]})

    findings = Comparison(manifests, manifests, "", old, new, True).findings()

    assert [it.reason for it in findings] == ["the tarball gains a file that the base's lacks: t/src/unused.d.ts"]


def test_a_package_may_read_its_own_manifest_which_gains_keys(judge):
    base = {**SOURCES, "package.json": LIBRARY, "index.js": "exports.version = require('./package.json').version;\n"}

    assert judge(base, moved("", files=["index.js", "lib/a.js"])).findings == ()


def test_an_export_that_is_named_by_the_environment_is_compared_and_not_kept(judge, monkeypatch):
    monkeypatch.setenv("TENANT", "acme_7f3")
    base = {**SOURCES, "package.json": LIBRARY, "lib/a.js": "exports[process.env.TENANT] = 1;\n"}

    result = judge(base, moved("exports[process.env.TENANT + 2] = 1;\n", files=["index.js", "lib/a.js"]))

    assert "gives other exports: it loses (computed " in result.findings[0].reason
    assert "acme_7f3" not in result.model_dump_json() + json.dumps(judge.context.stored)


def test_a_leak_a_lost_file_other_exports_and_a_bin_that_cannot_run_all_fail(judge):
    changes = moved("exports.two = 2;\nexports.one = 1;\n", files=["index.js", "lib"]) | {"cli.js": "run();\n"}

    result = judge({**SOURCES, "data.txt": "", "package.json": LIBRARY}, changes)

    assert first_lines(result.findings) == [
        "data.txt: the base's tarball has this file, and the branch's lacks it",
        "package.json: the tarball would gain a file that git ignores: lib/certs/stepstone-planted.js",
        "package.json: the tarball would gain a file that git ignores: lib/certs/stepstone-planted.pem",
        "package.json: the tarball would gain a file that git ignores: lib/stepstone-planted-later.env",
        "cli.js: `bin demo` is no longer executable: it lost its execute bit or its `#!` line",
        'package.json: require("@me/demo") gives other exports: their order was one, two, and is two, one',
        "package.json: index.js, as the entry point loads it, gives other exports: "
        "their order was one, two, and is two, one",
        "package.json: lib/a.js, as the entry point loads it, gives other exports: "
        "their order was one, two, and is two, one",
    ]


def test_scripts_are_held_to_what_they_did_at_the_base(judge, tmp_path):
    scripts = {
        "lint": "sh lint.sh",
        "lint:old": "echo broken; exit 3",
        "format:check": "true",
        "types": "test -e a.js",
        "build": "cp a.* out.txt",
        "coverage": f"touch {tmp_path.name} && codecov",
    }
    lint = 'test -e a.js || { printf "$PWD/b.js\\n  1:1  warning  meh\\n\\n$PWD/a.ts\\n  2:1  error  bad\\n"; exit 1; }'
    base = {"package.json": {"scripts": scripts}, "a.js": "1", "b.js": "", "out.txt": "1", "lint.sh": lint}
    now = {name: it for name, it in scripts.items() if name != "format:check"} | {"typecheck": "exit 2"}
    now["types"] += " || true"

    result = judge(base, {"package.json": {"scripts": now}, "a.js": None, "a.ts": "2"})

    assert sorted(first_lines(result.findings)) == [
        "a.ts: `npm run lint` fails in a fresh clone: bad",
        "out.txt: `npm run build` changes this tracked file in a fresh clone",
        "package.json: `npm run format:check` worked at the base, and is gone",
        "package.json: `npm run lint` fails in a fresh clone: it exits with code 1",
        "package.json: `npm run typecheck` fails in a fresh clone: it exits with code 2",
        "package.json: `npm run types` now ignores a failure",
    ]
    assert sorted(first_lines(result.notes)) == [
        "package.json: `npm run coverage` was not run, since it runs `codecov`; --check can ask for it",
        "package.json: `npm run lint:old` already fails at the base: it exits with code 3 (broken)",
    ]
    assert not list(tmp_path.glob(f"*/{tmp_path.name}"))


def test_a_stale_lock_file_fails_and_so_does_a_production_install_that_builds_nothing(judge):
    manifest = {"name": "app", "private": True, "scripts": {"start": "node server.js"}}
    lock = {"name": "app", "lockfileVersion": 3, "requires": True, "packages": {"": {"name": "app"}}}
    scripts = manifest["scripts"] | {"prepare": "test ! -e node_modules/tool || cp src/server.ts server.js"}
    base = {"package.json": manifest, "package-lock.json": lock, "server.js": ""}
    changes = {
        "package.json": manifest | {"scripts": scripts, "devDependencies": {"tool": "file:tool"}},
        "tool/package.json": {"name": "tool", "version": "1.0.0"},
        "server.js": None,
        "src/server.ts": "",
    }

    assert first_lines(judge(base, changes).findings) == [
        "package.json: `npm ci` fails in a fresh clone: it exits with code 1",
        "package.json: `npm ci --omit=dev` fails in a fresh clone: it exits with code 1",
    ]
    assert first_lines(judge(base, changes | {"package-lock.json": None}).findings) == [
        "package.json: the file that `start` names is not there after `npm install --omit=dev`: server.js"
    ]


def test_a_fresh_clone_installs_a_locked_version_that_npms_cached_list_lacks(judge, tmp_path, monkeypatch):
    def locked(version):
        manifest = {"name": "app", "private": True, "dependencies": {"tool": version}}
        packages = {"": manifest, "node_modules/tool": {"version": version}}
        return {"package.json": manifest, "package-lock.json": {"lockfileVersion": 3, "packages": packages}}

    def installed():
        return json.loads((tmp_path / "clone-branch-full/node_modules/tool/package.json").read_text())["version"]

    with registry.serving("tool", ["1.0.0"]) as served:
        monkeypatch.setenv("npm_config_registry", served.address)
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        assert (judge(locked("1.0.0"), {}).result, installed()) == ("pass", "1.0.0")
        served.versions.append("1.1.0")

        result = judge(locked("1.0.0"), locked("1.1.0"))

    assert (result.result, result.notes, installed()) == ("pass", (), "1.1.0")


def test_the_users_own_check_must_work_at_the_base_and_on_the_branch(judge):
    base, changes = {"a.js": ""}, {"a.js": None, "a.ts": ""}

    assert first_lines(judge(base, changes, check=["node a.js"]).findings) == [
        "package.json: `node a.js` fails in a fresh clone: it exits with code 1"
    ]
    with pytest.raises(StepstoneError, match=r"The check `node b\.js` fails at the base, before any change"):
        judge(base, changes, check=["node b.js"])


def test_a_plan_lists_what_will_be_tried():
    scripts = {"test": "xo && ava", "lint": "xo", "build": "vite build", "start": "vite", "deploy": "gh-pages"}
    files = {
        "package.json": {"private": True, "workspaces": ["ui"], "scripts": scripts},
        "package-lock.json": "{}",
        "ui/package.json": {"name": "ui", "version": "1.0.0", "scripts": {"types": "tsc"}},
    }

    assert clones.listed(project(files, check=["./smoke a,b"])) == (
        "npm ci",
        "npm run types (in ui)",
        "npm run build",
        "./smoke a,b",
        "npm pack (in ui)",
        "npm ci --omit=dev",
    )


@pytest.mark.parametrize(
    ("main", "is_compiled", "files", "passes"),
    [
        ("dist/a.js", True, ["src/a.ts", "dist/a.js", "types/a.d.ts"], True),
        ("dist/a.js", False, ["src/a.ts", "dist/a.js"], False),
        ("src/a.js", True, ["src/a.ts", "dist/a.js"], False),
        ("dist/a.js", True, ["src/a.js", "src/a.ts", "dist/a.js"], False),
        ("dist/a.js", True, ["src/a.js", "dist/a.js", "types/private/a.d.ts"], False),
        ("dist/a.js", True, ["src/a.js", "dist/a.js", "dist/a.js.map"], False),
    ],
)
def test_what_may_differ_in_a_tarball(main, is_compiled, files, passes):
    base = Manifests(MemoryTree({"src/a.js": "", "private/a.js": ""}), [""])
    old = Tarball(files=("src/a.js", "dist/a.js"), named={"main": main})
    new = Tarball(files=tuple(files), named={"main": main})

    assert (not list(Comparison(base, base, "", old, new, is_compiled).findings())) is passes
