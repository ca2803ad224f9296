"""Whatever forms a CommonJS module uses, nobody can tell its built file from the original."""

import json
import os

import pytest

from oracles import process
from tests.end_to_end.forms import generate
from tests.end_to_end.migrated import Migrated

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("FORMS_SEED", "12"))
PACKAGE = {"name": "forms", "version": "1.0.0", "main": "lib/m0.js", "scripts": {"test": "node test/load.js"}}
LOAD = """\
for (const name of require('fs').readdirSync('lib').filter((it) => it.endsWith('.js'))) {
  const it = require(`../lib/${name}`);
  if (it.see) it.see();
  if (it.f) it.f(1);
}
"""
PROBE = """
const fs = require("fs"), path = require("path"), vm = require("vm");
const attempt = (act) => { try { return act(); } catch (error) { return error.name; } };
const describe = (it) =>
  (typeof it === "function" ? `${it.name}/${it.length}` : typeof it === "number" ? it : typeof it);
const shapeOf = (it) => Object.entries(Object.getOwnPropertyDescriptors(it))
  .map(([key, { value, get, ...flags }]) => [key, describe(value), typeof get, flags]);
const seen = (it) => attempt(() => (it.see ?? it)());
(async () => {
  const found = {};
  for (const file of JSON.parse(process.argv[1])) {
    // Each is loaded first once, since a cycle depends on where it is entered.
    for (const key of Object.keys(require.cache)) delete require.cache[key];
    const it = require(path.resolve(file));
    const facts = (found[file] = { self: describe(it), shape: shapeOf(it) });
    facts.order = Object.keys(require.cache).map((key) => path.basename(key));
    facts.sees = seen(it);
    for (const other of Object.values(require.cache)) Reflect.set(other.exports, "n", 99);
    facts.seesWrites = seen(it);
    const page = {};
    facts.page = [attempt(() => void vm.runInNewContext(fs.readFileSync(file, "utf8"), page))];
    if (!facts.page[0]) facts.page.push(Object.keys(page));
    facts.names = Object.keys(await import(path.resolve(file)));
  }
  console.log(JSON.stringify(found));
})();
"""


def probe(folder, files):
    finished = process.run(["node", "--no-warnings", "-e", PROBE, json.dumps(list(files))], folder)
    assert finished.code == 0, finished.output
    return json.loads(finished.output)


def test_built_files_cannot_be_told_from_their_originals(tmp_path):
    sources = generate(SEED)
    others = {"package.json": json.dumps(PACKAGE), "test/load.js": LOAD, ".gitignore": "node_modules\n"}
    migrated = Migrated.of(tmp_path, sources | others)
    assert not sources.keys() & migrated.paths

    before, after = probe(migrated.project.folder, sources), probe(migrated.clone(), sources)
    assert before["lib/m0.js"]["names"][:2] == ["C", "default"]
    assert before["lib/script.js"]["page"][0] is None
    for file, text in sources.items():
        gained = set(after[file]["names"]) - set(before[file]["names"])
        # Node stops reading names at a line that starts with a comma, and no compiler writes such lines.
        if "\n  , " in text:
            after[file]["names"] = [name for name in after[file]["names"] if name not in gained]
        assert after[file] == before[file], text
