"""Only types are added: all else in a file survives, however it was saved."""

import random
import re

import pytest

from tests.worker.harness import migrate

LINES = [
    "'use strict';",
    "class Tally {",
    "\tconstructor(name) {",
    "\t\tthis.name = name;",
    "\t\tthis.counts = {};",
    "\t}",
    "\tadd(word, times) {",
    "\t\tthis.counts[word] = (this.counts[word] || 0) + times;",
    "\t}",
    "}",
    "const double = n => n * 2;",
    "function report(tally, listener) {",
    "\tconst found = /^(\\w)/.exec(tally.name);",
    "\tlistener.extra = found[1];",
    "\tglobalThis.last = double(found.length);",
    "\treturn { tally, found };",
    "}",
    "module.exports = { Tally, report };",
]
COMMENTS = ["// é", "/* 😀 */", "// 日本語", "/** ß */"]


def saved(rng):
    """The same program as another editor and another author would have left it."""
    newline, indent, semicolon = rng.choice(["\n", "\r\n"]), rng.choice(["\t", "  ", "    "]), rng.choice([";", ""])
    lines = []
    for line in LINES:
        if rng.random() < 0.3:
            lines.append(re.match(r"\t*", line)[0] + rng.choice(COMMENTS))
        lines.append(re.sub(r";$", semicolon, line))
    text = newline.join(lines).replace("\t", indent)
    return rng.choice(["", "\ufeff"]) + text + rng.choice(["", newline])


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    rng = random.Random(7)
    sources = {f"né {number}.js": saved(rng) for number in range(10)}
    test = "".join(
        f"{{ const it = require('./{path}'), tally = new it.Tally('a'); tally.add('b', 1); it.report(tally, {{}}); }}\n"
        for path in sources
    )
    folders = [tmp_path_factory.mktemp("dossier é") for _ in range(2)]
    return sources, [migrate(folder, sources, test, entries=list(sources)) for folder in folders]


def test_every_variant_is_the_same_program_and_strict(variants):
    _, (migration, _) = variants
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


def test_the_original_text_is_only_added_to(variants):
    sources, (migration, _) = variants
    for path, original in sources.items():
        remaining = iter(migration.text[path])
        assert all(character in remaining for character in original.replace("module.exports", "export")), path


def test_added_lines_follow_the_file(variants):
    sources, (migration, _) = variants
    for path, original in sources.items():
        text = migration.text[path]
        indent = re.search(r"\n([\t ]+)constructor", original)[1]
        semicolon = ";" if "'use strict';" in original else ""
        newline = "\r\n" if "\r\n" in original else "\n"
        assert f"{newline}{indent}declare name: string{semicolon}{newline}" in text, path
        assert set(re.findall(r"\r?\n", text)) == {newline}, path
        assert (text[0] == "\ufeff", text[-1] == "\n") == (original[0] == "\ufeff", original[-1] == "\n"), path


def test_the_same_input_gives_the_same_output(variants):
    _, (first, second) = variants
    assert first.text == second.text
    assert first.survey == second.survey
