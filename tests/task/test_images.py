"""A Dockerfile that gave a working image at the base gives one on the branch."""

import shlex

import pytest

from orchestrator.tasks.js_to_ts import install
from tests.planner.trees import MemoryTree, project
from tests.task import images, managers
from tests.task.bench import shell, write
from tests.task.scaffolds import branch, scaffold

SCRIPTS = {"start": "node server.js", "serve": "node server.js", "test": "node --test"}
PACKAGE = {"name": "p", "version": "1.0.0", "license": "MIT", "private": True, "scripts": SCRIPTS}
MOVED = {
    "package.json": PACKAGE,
    "server.js": "console.log(require('./lib/a') + require('./lib/b.json'));\n",
    "lib/a.js": "module.exports = 40;\n",
    "lib/b.json": "2\n",
    "scripts/wait.sh": "true\n",
}
DIST = {
    "package.json": PACKAGE | {"scripts": {"start": "node src/index.js"}},
    "src/index.js": "console.log(require('./a.js') + 2);\n",
    "src/a.js": "module.exports = 40;\n",
    "src/schema.sql": "",
}
INSTALL = "npm install --omit=dev --no-audit"


def migrated(files):
    """These sources are valid TypeScript as they are."""
    made = branch(files)
    moved = {target: files[source].encode() for source, target in made.targets.items()}
    return MemoryTree(files).edited({**made.edits(), **dict.fromkeys(made.targets), **moved})


@pytest.mark.parametrize(
    ("files", "dockerfile"),
    [
        pytest.param(
            MOVED,
            f'FROM node:22\nWORKDIR /app\nCOPY package*.json ./\nRUN {INSTALL}\nCOPY . .\nCMD ["node", "server.js"]\n',
            id="install before the sources",
        ),
        pytest.param(
            MOVED | {".dockerignore": "*\n!package.json\n!server.js\n!lib\n"},
            f"FROM node:22\nWORKDIR /app\nCOPY . .\nRUN {INSTALL} \\\n  --ignore-scripts\nCMD node server.js\n",
            id="no scripts, and an allow-list",
        ),
        pytest.param(
            MOVED,
            f"""\
FROM node:22 AS packages
WORKDIR /deps
COPY package.json .
RUN {INSTALL}
FROM node:22-slim
WORKDIR /usr/src/app
USER node
COPY --from=0 /deps ./
COPY server.js ./
COPY lib ./lib
CMD ["npm", "run", "serve"]
""",
            id="single files, and a script that builds first",
        ),
        pytest.param(
            MOVED,
            f"""\
FROM node:22 AS build
WORKDIR /app
COPY . .
RUN {INSTALL}
FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json /app/server.js ./
COPY --from=build /app/lib ./lib
COPY --from=build /app/scripts ./scripts
CMD ["npm", "start"]
""",
            id="the build script without the sources",
        ),
        pytest.param(
            DIST,
            """\
FROM node:22
WORKDIR /usr/src/app
COPY package.json ./
COPY src ./src
RUN test -f src/schema.sql
CMD ["node", "src/index.js"]
""",
            id="dist",
        ),
    ],
)
def test_the_image_starts(tmp_path, files, dockerfile):
    head = migrated({**files, "Dockerfile": dockerfile})
    image = images.build(write(head, tmp_path / "project"), tmp_path)
    before = {path: path.stat().st_mtime_ns for path in image.root.rglob("*")}
    assert image.start() == "42"
    # So it also starts for a user who may not write, or on a read-only disk.
    assert {path: path.stat().st_mtime_ns for path in image.root.rglob("*")} == before


def test_a_stage_that_builds_by_its_install_is_left_alone():
    dockerfile = "FROM alpine\nWORKDIR /app\nCOPY . .\nRUN apk add nodejs npm && npm install --production\nUSER 1000\n"
    assert "Dockerfile" not in scaffold({**MOVED, "Dockerfile": dockerfile})


@pytest.mark.parametrize(
    "stage",
    [
        "FROM node:22\nUSER node\nCOPY . /app\nRUN npm ci\n",
        "FROM gcr.io/distroless/nodejs22\nADD . /app\n",
        "FROM node:12\nCOPY . /app\nRUN npm ci\n",
    ],
)
def test_a_stage_that_cannot_build_takes_the_project_from_one_that_can(stage):
    head = "# syntax=docker/dockerfile:1\n"
    old = f"{head}# The server.\n{stage}".replace("\n", "\r\n")
    new = scaffold({**MOVED, "Dockerfile": old})["Dockerfile"]
    assert new.count("\n") == new.count("\r\n")
    first, _, second = new.replace("\r", "").partition("\n\n")
    assert first.startswith(head) and "COPY . .\nRUN node scripts/build.mjs --quick" in first and "node:12" not in first
    assert second == "# The server.\n" + stage.replace("ADD", "COPY").replace(
        "COPY . ", "COPY --from=typescript /project "
    )


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["npm12", "pnpm12", "yarn1", "yarn4", "bun"])
def test_a_production_install_leaves_a_program_that_starts(tmp_path, monkeypatch, tool):
    managers.use(tool, monkeypatch)
    marker = {"pnpm": "pnpm-workspace.yaml", "yarn": "yarn.lock", "bun": "bunfig.toml"}.get(
        tool.rstrip("0124"), ".npmrc"
    )
    # An application need not say that it is private.
    files = {
        **MOVED,
        "package.json": PACKAGE | {"private": False},
        marker: "",
        **({".yarnrc.yml": "enableTelemetry: false\n"} if tool == "yarn4" else {}),
    }
    manager, head = project(files).manager, migrated(files)
    origin = write(head, tmp_path / "origin")
    shell(f"{manager.name} install {'--mode=skip-build' if manager.berry else '--ignore-scripts'}", origin)
    clone = write(head.edited({manager.lock_file: (origin / manager.lock_file).read_bytes()}), tmp_path / "clone")
    shell(shlex.join(install.frozen_command(manager, production=True)), clone)
    assert not (clone / "node_modules/typescript").exists()
    assert shell("node server.js", clone) == "42\n"
    assert "42" in shell(manager.run("start"), clone).split()


@pytest.mark.slow
def test_node_24_does_not_take_a_source_for_a_test(tmp_path, monkeypatch):
    test = "require('node:test')('%s', () => require('node:assert').equal(require('../lib/hit-test'), 40));\n"
    files = {**MOVED, "lib/hit-test.js": "module.exports = require('./a');\n", "test/a.test.js": test % "first"}
    folder = write(migrated(files), tmp_path)
    shell("npm install --no-audit && npm run serve", folder)
    assert "first" in shell("npm test --ignore-scripts", folder)
    managers.use("node24", monkeypatch)
    (folder / "test/hit.test.ts").write_text(test % "second")
    output = shell("npm test --ignore-scripts", folder)
    assert "first" in output and "second" in output
