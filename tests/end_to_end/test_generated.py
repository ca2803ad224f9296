"""Sources that import generated JavaScript, which git ignores."""

import json

import pytest

from tests.end_to_end import shop
from tests.engine.harness import Project

GENERATOR = """\
const fs = require('node:fs');
fs.rmSync('emptied', { recursive: true, force: true });
for (const folder of ['emptied', 'spared']) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/codes.js`, 'exports.first = 1;');
}
"""
FILES = {
    ".gitignore": "node_modules/\nemptied/\nspared/\n",
    "scripts/generate.js": GENERATOR,
    "a.js": "'use strict';\nconst codes = require('./emptied/codes');\nmodule.exports = () => codes.first;\n",
    "b.js": "'use strict';\nconst codes = require('./spared/codes');\nmodule.exports = () => codes.first;\n",
    "test/codes.test.js": "require('node:test')('loads', () => { require('../a')(), require('../b')(); });\n",
}


@pytest.mark.parametrize("hook", ["prepare", "pretest"])
def test_only_a_file_whose_declaration_would_be_deleted_is_blocked(tmp_path, hook):
    manifest = {"scripts": {hook: "node scripts/generate.js", "test": "node --test"}}
    project = Project.create(tmp_path, FILES | {"package.json": json.dumps(manifest)})

    result = project.json("run", code=1)

    (blocked,) = result["blocked"]
    assert (blocked["file"], blocked["line"]) == ("a.js", 2)
    assert "emptied/codes.js" in blocked["reason"] and "make the generator spare" in blocked["reason"]
    assert shop.failed_gates(result) == {"complete": ["a.js:1"]}
    assert {"b.ts", "spared/codes.d.ts"} <= set(project.paths(shop.BRANCH))
