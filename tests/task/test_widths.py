"""The project's limit on the length of a line is found wherever it is stated."""

import pytest

from orchestrator.tasks.js_to_ts import linters
from tests.planner.trees import project
from tests.task.bench import write

BIOME = {
    "package.json": {"devDependencies": {"@biomejs/biome": "2.0.0"}},
    "node_modules/@biomejs/biome/package.json": {"version": "2.0.0"},
}


@pytest.mark.parametrize(
    ("files", "width"),
    [
        ({}, None),
        ({".editorconfig": "[*]\r\nmax_line_length = 180\r\n[*.md]\r\nmax_line_length = 60\r\n"}, 180),
        (
            {".editorconfig": "[*]\nmax_line_length = 90\n[{lib,src}/**]\nmax_line_length = off"},
            None,
        ),
        ({".editorconfig": "[*]\nmax_line_length = 160\n", "lib/.editorconfig": "[*.{js,ts}]\nmax_line_length=99"}, 99),
        ({".editorconfig": "[*]\nmax_line_length = 0\n"}, None),
        ({".prettierrc": "printWidth: 110\n"}, 110),
        (BIOME, 80),
        (
            BIOME
            | {"biome.jsonc": '{"formatter": {"lineWidth": 90}, "javascript": {"formatter": {"lineWidth": 120}}}'},
            120,
        ),
        (BIOME | {"biome.json": {"formatter": {"enabled": False}}}, None),
        (BIOME | {"biome.json": "[1"}, None),
    ],
)
def test_the_limit_is_that_of_the_sources(tmp_path, files, width):
    found = project({"package.json": {}, "lib/a.js": "exports.a = 1;\n", **files}, no_tests=True)
    assert linters.inspect(found, write(found.base, tmp_path)).width == width
