"""A small package, and a migration of it."""

FILES = {
    "package.json": {
        "name": "twice",
        "version": "1.0.0",
        "main": "lib/twice.js",
        "bin": {"twice": "bin/twice.js"},
        "scripts": {"test": "node --test"},
    },
    "lib/twice.js": "'use strict';\nmodule.exports = function twice(n) {\n  return n * 2;\n};\n",
    "bin/twice.js": "#!/usr/bin/env node\n'use strict';\nconst twice = require('../lib/twice');\n"
    "console.log(String(twice(21)));\n",
    "test/twice.test.js": """\
const test = require('node:test');
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
test('doubles', () => assert.equal(require('..')(2), 4));
test('runs', () => assert.equal(execFileSync(`${__dirname}/../bin/twice.js`), '42\\n'));
""",
}
MIGRATION = {
    "lib/twice.js": "'use strict';\nexport = function twice(n: number) {\n  return n * 2;\n};\n",
    "bin/twice.js": "#!/usr/bin/env node\n'use strict';\nimport twice = require('../lib/twice');\n"
    "console.log(String(twice(21)));\n",
}


def with_manifest(**fields):
    return {**FILES, "package.json": {**FILES["package.json"], **fields}}
