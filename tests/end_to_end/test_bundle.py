"""The users of a bundled package get its types."""

import pytest

from oracles.node import toolchain
from tests.end_to_end.migrated import Migrated
from tests.task.bench import shell

pytestmark = pytest.mark.slow

FILES = {
    "package.json": """{
  "name": "squares",
  "version": "1.0.0",
  "type": "module",
  "main": "./dist/squares.js",
  "exports": "./dist/squares.js",
  "scripts": { "prepare": "rm -rf dist && esbuild src/start.js --bundle --format=esm --outfile=dist/squares.js" },
  "devDependencies": { "esbuild": "0.25.5" }
}
""",
    ".gitignore": "node_modules\n/dist\n",
    "src/start.js": "import { Square } from './square.js';\nexport const unit = () => new Square(1);\n",
    "src/square.js": "export class Square {\n  constructor(side) {\n    this.side = side;\n  }\n}\n",
    "src/demo.js": "import { unit } from './start.js';\nconsole.log(unit());\n",
}
USER = """\
import { unit, type Square } from 'squares';
const square: Square = unit();
// @ts-expect-error
export const side: string = square.side;
"""


def test_a_user_of_the_tarball_names_a_type_from_behind_the_bundle(tmp_path):
    clone = Migrated.of(tmp_path, FILES, "--no-tests").clone("npm install --no-audit && npm pack --pack-destination ..")
    user = tmp_path / "user"
    user.mkdir()
    (user / "user.mts").write_text(USER)
    shell("npm install --no-audit --prefix . ../squares-1.0.0.tgz", user)
    shell(f"node {toolchain()}/node_modules/typescript/bin/tsc --strict --noEmit --module nodenext user.mts", user)
    assert {it.name for it in clone.glob("dist-types/*/*")} == {"start.d.ts", "square.d.ts"}
