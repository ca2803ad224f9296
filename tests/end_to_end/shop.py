"""A tiny CommonJS project: two units in its first layer, a cycle in its second, and an entry point."""

import json

BRANCH = "stepstone/js-to-ts"
MANIFEST = {"name": "shop", "version": "1.0.0", "main": "index.js", "scripts": {"test": "node --test"}}

FILES = {
    "package.json": json.dumps(MANIFEST, indent=2) + "\n",
    ".gitignore": "node_modules/\n",
    "lib/money.js": """\
'use strict';

// No test has a negative amount.
function format(cents) {
  return (cents < 0 ? 'minus ' : '') + (Math.abs(cents) / 100).toFixed(2);
}

module.exports = format;
""",
    "lib/rates.js": """\
'use strict';

const rates = Object.freeze({ tax: 0.25 });

module.exports = rates;
""",
    "lib/item.js": """\
'use strict';

function price(count) {
  return count * 100;
}

function boxed(count) {
  return require('./box').price(count);
}

module.exports = { price, boxed };
""",
    "lib/box.js": """\
'use strict';

const item = require('./item');
const rates = require('./rates');

function price(count) {
  return item.price(count) * (1 + rates.tax);
}

module.exports = { price };
""",
    "index.js": """\
'use strict';

const item = require('./lib/item');
const format = require('./lib/money');

function quote(count) {
  return format(item.boxed(count));
}

module.exports = quote;
""",
    "test/quote.test.js": """\
const assert = require('node:assert');
const test = require('node:test');
const quote = require('..');

test('quotes one item', () => assert.equal(quote(1), '1.25'));
test('quotes two', () => assert.equal(quote(2), '2.50'));
""",
}
TARGETS = {"src/index.ts", "src/lib/box.ts", "src/lib/item.ts", "src/lib/money.ts", "src/lib/rates.ts"}


def typescript(project):
    """The sources on the result branch."""
    return {path for path in project.paths(BRANCH) if path.endswith(".ts") and not path.endswith(".d.ts")}


def failed_gates(result):
    """From the JSON of a run or a check: each gate that did not pass, with the places of its findings."""
    return {
        gate["name"]: [f"{finding['file']}:{finding['line']}" for finding in gate["findings"]]
        for gate in result["gates"]
        if gate["result"] != "pass"
    }
