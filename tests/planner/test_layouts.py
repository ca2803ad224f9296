"""Each package gets the layout that suits it."""

import random

import pytest

from oracles.complete import renames
from tests.planner.trees import MemoryTree, project

PUBLISHED = {"name": "p", "version": "1.0.0"}
APPLICATION = {"package.json": {"private": True}, "src/a.js": "require('./b')", "src/b.js": ""}
COMPILED = {"compilerOptions": {"allowJs": True, "outDir": "out"}, "include": ["src"]}
ACTION = "runs:\n  using: 'node20'\n  main: src/a.js\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"index.js": "", "lib/a.js": ""}, ("moved", "src", "", False)),
        ({"index.js": "", "src/addon.cc": ""}, ("moved", "ts", "", False)),
        ({"index.js": "", "Src.js": "", ".gitignore": "ts\n"}, ("moved", "typescript", "", False)),
        (APPLICATION, ("dist", "src", "dist", False)),
        (APPLICATION | {"action.yml": ACTION}, ("dist", "src", "dist", True)),
        (APPLICATION | {"package.json": PUBLISHED}, ("moved", "ts", "src", False)),
        (APPLICATION | {"test/a.js": "require('../src/a')"}, ("moved", "ts", "src", False)),
        (APPLICATION | {"knexfile.config.js": "dir = './src/migrations'"}, ("moved", "ts", "src", False)),
        (APPLICATION | {"src/b.js": "__dirname"}, ("moved", "ts", "src", False)),
        (APPLICATION | {"tsconfig.json": COMPILED}, ("own", "src", "out", False)),
        ({"package.json": PUBLISHED, "a.js": "", ".npmrc": "ignore-scripts=true"}, ("moved", "src", "", True)),
    ],
)
def test_the_layout_follows_from_what_needs_the_old_paths(files, expected):
    (layout,) = project(files).layouts
    assert (layout.kind, layout.sources, layout.output, layout.committed) == expected


@pytest.mark.parametrize(
    ("manifest", "files", "kind"),
    [
        ({"scripts": {"dev": "A=1 nodemon --watch src -r dotenv/config src/a.js", "lint": "eslint src"}}, {}, "dist"),
        (
            {"main": "src/a.js"},
            {"Dockerfile": "COPY src src", "README.md": "src/a.js", "a.html": "<img src=a>"},
            "dist",
        ),
        ({"_moduleAliases": {"@": "src"}}, {}, "moved"),
        ({"nodemonConfig": {"watch": ["src"]}}, {}, "moved"),
        ({"scripts": {"work": "cd src && node a.js"}}, {}, "moved"),
        ({"scripts": {"css": "node tools/css.js src/theme.css"}}, {}, "moved"),
        ({}, {"bin/www": "#!/usr/bin/env node\nrequire('../src/a')"}, "moved"),
        ({}, {".sequelizerc": "path.resolve('src', 'db.js')"}, "moved"),
        ({}, {"src/schema.sql": ""}, "moved"),
    ],
)
def test_the_build_writes_dist_only_if_every_path_into_the_sources_can_follow(manifest, files, kind):
    (layout,) = project(APPLICATION | {"package.json": {"private": True, **manifest}} | files).layouts
    assert layout.kind == kind


def test_a_folder_that_is_left_for_later_counts_for_the_layout():
    files = APPLICATION | {"bin/run.js": "require('../src/a')"}
    assert project(files, source=["src"]).plan.targets["src/a.js"] == project(files).plan.targets["src/a.js"]


@pytest.mark.parametrize("seed", range(30))
def test_check_finds_each_moved_file_from_the_two_trees_alone(seed):
    chance = random.Random(seed)
    folders = chance.sample(["", "lib/", "lib/lib/", "src/", "src/lib/", "p/a/", "p/a/lib/"], chance.randint(1, 4))
    files = {f"{chance.choice(folders)}{chance.choice(['index.js', 'a.js', 'a.mjs'])}": "" for _ in range(6)}
    files |= {"package.json": PUBLISHED | {"workspaces": ["p/*"]}, "p/a/package.json": PUBLISHED | {"name": "a"}}
    targets = project(files).plan.targets
    migrated = {source: targets[source] for source in chance.sample(sorted(targets), chance.randint(1, len(targets)))}
    base = MemoryTree(files)
    assert renames(base, base.edited(dict.fromkeys(migrated) | dict.fromkeys(migrated.values(), b""))) == migrated
