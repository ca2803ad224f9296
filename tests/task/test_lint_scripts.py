"""The paths in a lint or format script name the same files afterwards, whether the shell or the tool expands them."""

import json

import pytest

from orchestrator.tasks.js_to_ts.linters import Linting
from orchestrator.tasks.js_to_ts.linters.tools import Tool
from tests.task.scaffolds import branch

LIBRARY = {"index.js": "", "lib/a.js": "", "lib/x/b.js": "", "test/unit/a.test.js": "", ".eslintrc.js": ""}
SOURCES = {"src/app.js": "", "src/x/b.js": "", "tests/unit/a.test.js": "require('../../src/app');"}
DIST = {"src/app.js": "", "src/x/b.js": ""}


def followed(script, files, installed=("eslint", "prettier"), migrated=None):
    scripts = {"lint": script, "fmt": "prettier --check"}
    tools = [Tool(name=name, folder="", home=f"node_modules/{name}", version=(8, 57, 0)) for name in installed]
    package = {"package.json": {"name": "p", "private": True, "scripts": scripts}}
    made = branch(package | files, migrated, Linting(tools=tuple(tools)))
    return json.loads(made.read("package.json"))["scripts"]["lint"]


@pytest.mark.parametrize(
    ("files", "before", "after"),
    [
        (LIBRARY, "eslint lib/*.js", "eslint src/lib/*.ts"),
        (LIBRARY, "eslint 'lib/*.js'", "eslint 'src/lib/*.ts'"),
        (LIBRARY, "eslint lib/**/*.js", "eslint src/lib/**/*.ts"),
        (LIBRARY, 'prettier --check "**/*.js"', 'prettier --check "**/*.js" "src/**/*.ts"'),
        # Only a hidden file is left for it.
        (LIBRARY, "eslint *.js", "eslint src/*.ts"),
        ({**LIBRARY, "lib/x.min.js": "", ".eslintignore": "*.min.js\n"}, "eslint 'lib/*.js'", "eslint 'src/lib/*.ts'"),
        # The shell took it for `*/*.js`, and would now hand it over for the tool to read every folder.
        (SOURCES, "prettier --check **/*.js", "prettier --check **/*.ts"),
        (SOURCES, "eslint --max-warnings 0 src/**/*.js", 'eslint --max-warnings 0 "ts/*/*.ts"'),
        # The shell found nothing for it, and would for the new one.
        (SOURCES, "eslint src/**/*.{js,jsx}", 'eslint "ts/**/*.ts"'),
        (LIBRARY, "eslint_d lib/*.js", "eslint_d src/lib/*.ts"),
        (LIBRARY, "npm run fmt -- lib/*.js", "npm run fmt -- src/lib/*.ts"),
        (LIBRARY, "yarn fmt lib/*.js", "yarn fmt src/lib/*.ts"),
        (
            LIBRARY,
            r'concurrently "eslint lib/*.js" "prettier -c \"lib/**/*.js\""',
            r'concurrently "eslint src/lib/*.ts" "prettier -c \"src/lib/**/*.ts\""',
        ),
    ],
)
def test_a_glob_names_the_typescript_of_the_files_that_it_named(files, before, after):
    assert followed(before, files) == after


def test_a_glob_stays_while_some_javascript_is_left_for_it():
    files = {**LIBRARY, "lib/c.js": ""}
    assert followed("eslint lib/*.js", files, migrated=["lib/a.js"]) == "eslint lib/*.js src/lib/*.ts"


def test_a_tool_that_is_not_installed_reads_what_it_can():
    assert followed("npx prettier -c lib/*.js", LIBRARY, installed=()) == "npx prettier -c src/lib/*.ts"
    assert followed("eslint src/*.js", DIST, installed=()) == "eslint dist/*.js"
    assert followed("jshint lib/*.js", LIBRARY) == "jshint lib/*.js"
