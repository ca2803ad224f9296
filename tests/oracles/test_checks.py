"""Which of a project's scripts the gate "still works" runs."""

import pytest

from oracles.works import checks, entries
from oracles.works.steps import Manifests
from tests.planner.trees import MemoryTree


def manifests(scripts, files=None, members=("",), **fields):
    return Manifests(MemoryTree({"package.json": {"scripts": scripts, **fields}, **(files or {})}), members)


def run(project, tested=None):
    return [f"{check.folder}/{check.name}".lstrip("/") for check in checks.find(project, tested) if not check.danger]


@pytest.mark.parametrize(
    ("name", "script", "kind"),
    [
        ("lint", "eslint --fix .", "lint"),
        ("lintAll", "./tools/style", "lint"),
        ("style", "cross-env A=1 npx standard | snazzy", "lint"),
        ("build:dev", "node tools/build-server.js 2>&1", "build"),
        ("dist", "rimraf dist && babel lib -d dist", "build"),
        ("site", "vite build", "build"),
        ("type-check", "flow", "typecheck"),
        ("static", "tsc --noEmit", "typecheck"),
        ("pretty", "prettier --check .", "format"),
        ("test-ci", "nyc --reporter=lcov mocha test/server", "coverage"),
        ("ci", "jest --coverage --watchAll=false", "coverage"),
        ("format", "prettier --write .", None),
        ("lint:fix", "eslint . --fix", None),
        ("seed", "tsc && node dist/seed.js", None),
        ("prepublishOnly", "babel lib -d dist", None),
        ("check-updates", "ncu", None),
        ("release", "uglifyjs index.js", None),
    ],
)
def test_a_check_is_known_by_its_name_or_by_what_it_runs(name, script, kind):
    found = checks.find(manifests({name: script}))
    assert [(check.kind, check.danger) for check in found] == ([(kind, None)] if kind else [])


@pytest.mark.parametrize(
    "scripts",
    [
        {"build": "nyc report --reporter=text-lcov | coveralls"},
        {"build": "webpack", "postbuild": "npx gh-pages@6 -d dist"},
        {"build": "npm run one", "one": "yarn two", "two": "docker build ."},
        {"build": "run-s 'step:*'", "step:a": "tsc", "step:b": "git push"},
        {"build": 'concurrently "npm:one" "tsc"', "one": "nodemon x"},
        {"build": "npm run one -- --watch", "one": "tsc"},
        {"build": "c8 npm run one", "one": "pnpm publish"},
        {"build": "tsc -w"},
        {"build": "vite"},
        {"build": "webpack serve"},
        {"build": "sh -c 'tsc; aws s3 sync . s3://b'"},
        {"build": "./all.sh"},
        {"build": "make"},
        {"build": "node tools/all.js"},
        {"build": "node tools/deploy.js"},
        {"build": "tsc && node dist/app.js", "start": "node dist/app.js"},
        {"build": "cd web && npm run up"},
        {"build": "npm run up --workspace web"},
        {"build": "pnpm -r up"},
        {"build": "turbo run up"},
    ],
    ids=lambda scripts: scripts["build"],
)
def test_nothing_is_run_that_deploys_publishes_serves_or_watches(scripts):
    files = {
        "all.sh": "#!/bin/sh\n# it's all\ntsc\nrsync -a dist host:\n",
        "Makefile": "all: up\n\ttsc\nup:\n\t@scp a b:\n",
        "tools/all.js": "exec('npm publish')",
        "tools/deploy.js": "",
        "web/package.json": {"scripts": {"up": "firebase deploy"}},
    }
    [build] = (check for check in checks.find(manifests(scripts, files, ("", "web"))) if check.name == "build")
    assert build.danger


def test_what_the_tests_ran_is_left_out_and_members_count():
    scripts = {"pretest": "npm run lint", "test": "c8 mocha", "lint": "eslint .", "coverage": "npm test", "a": "tsd"}
    project = manifests(scripts, {"web/package.json": {"scripts": {"lint": "eslint ."}}}, ("", "web"))

    assert run(project, "npm test") == ["web/lint", "a"]
    assert run(project) == ["lint", "web/lint", "a", "coverage", "test"]


def test_scripts_that_call_each_other_or_cannot_be_parsed_do_no_harm():
    assert run(manifests({"build": "npm run again && tsc", "again": "npm run build", "lint": "eslint 'a", "x": 3})) == [
        "lint",
        "build",
        "again",
    ]


@pytest.mark.parametrize(
    ("scripts", "fields", "loaded"),
    [
        ({}, {}, ["a"]),
        ({"start": "node lib/b.js"}, {}, ["a"]),
        ({"start": "node ."}, {}, []),
        ({"start": "npm run up", "up": "nodemon lib/b"}, {"main": "./lib/b.js"}, []),
        ({}, {"bin": "index.js"}, []),
        ({}, {"exports": {".": {"import": "./index.js"}, "./x/*": "./lib/*.js", "./*": "./*"}}, ["a", "a/x/b"]),
    ],
)
def test_only_a_librarys_entry_points_are_loaded(scripts, fields, loaded):
    assert entries.loadable(manifests(scripts, name="a", **fields), "", {"index.js", "lib/b.js"}) == loaded
