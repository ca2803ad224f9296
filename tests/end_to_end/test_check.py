"""`stepstone check` on our own branch, on a migration written without stepstone, and on cheats."""

import json

import pytest

from tests.end_to_end import shop
from tests.end_to_end.shop import failed_gates
from tests.engine.harness import Project

OPTIONS = {"strict": True, "target": "es2022", "module": "node16", "types": ["node"], "skipLibCheck": True}
MANIFEST = shop.MANIFEST | {
    "scripts": {"prepare": "tsc", "pretest": "tsc", "test": "node --test"},
    "files": ["**/*.js"],
    "devDependencies": {"@types/node": "20", "typescript": "6.0.3"},
}


def tsconfig(**options):
    return json.dumps({"compilerOptions": OPTIONS | options, "include": ["index.ts", "lib"]}, indent=2)


# Not as the compiler worker would write it, and with a build of its own.
HONEST = {
    **{path: None for path in shop.FILES if path.endswith(".js") and not path.startswith("test/")},
    "package.json": json.dumps(MANIFEST, indent=2),
    "tsconfig.json": tsconfig(),
    "lib/money.ts": """\
function format(cents: number): string {
  return (cents < 0 ? "minus " : "") + (Math.abs(cents) / 100).toFixed(2);
}

export = format;
""",
    "lib/rates.ts": "const rates: { readonly tax: number } = Object.freeze({ tax: 0.25 });\nexport = rates;\n",
    "lib/item.ts": """\
function price(count: number): number {
  return count * 100;
}

function boxed(count: number): number {
  return (require("./box") as typeof import("./box")).price(count);
}

export = { price, boxed };
""",
    "lib/box.ts": """\
import item = require("./item");
import rates = require("./rates");

function price(count: number): number {
  return item.price(count) * (1 + rates.tax);
}

export = { price };
""",
    "index.ts": """\
import item = require("./lib/item");
const format = require("./lib/money") as (cents: number) => string;

function quote(count: number): string {
  return format(item.boxed(count));
}

export = quote;
""",
}


@pytest.mark.slow
def test_our_own_branch_passes_and_a_file_with_a_syntax_error_is_left_alone(tmp_path):
    draft = "'use strict';\n\nconst = 1;\n"
    project = Project.create(tmp_path / "a café", shop.FILES | {"lib/draft.js": draft})

    finished = project.stepstone("run")

    assert finished.returncode == 1, finished.stderr
    assert "lib/draft.js:3: syntax error" in finished.stderr.partition("Installing")[0]
    assert "lib/draft.js:3: syntax error" in finished.stdout
    assert "5 of 6 files migrated, 1 blocked" in finished.stdout
    assert shop.typescript(project) == shop.TARGETS
    assert project.read(shop.BRANCH, "lib/draft.js") == draft

    project.git("switch", "--quiet", shop.BRANCH)
    checked = project.json("check", "--base", "main", "--exclude", "lib/draft.js")
    assert (checked["passed"], len(checked["gates"])) == (True, 8)


def test_an_honest_migration_passes_and_each_cheat_fails_its_own_gate(tmp_path):
    project = Project.create(tmp_path, shop.FILES)
    base = project.git("rev-parse", "HEAD")
    project.commit(HONEST)
    honest = project.json("check", "--base", base)
    assert honest["passed"] and honest["figures"]["reached_places_percent"] == 100

    lie = HONEST["index.ts"].replace("(cents: number) => string", "(cents: number) => number")
    project.commit({"index.ts": lie.replace("number): string", "number): number")})
    assert failed_gates(project.json("check", "--base", base, code=1)) == {"types hold": ["index.ts:4"]}

    test = "test/quote.test.js"
    project.commit(
        {
            "index.ts": HONEST["index.ts"],
            test: shop.FILES[test].replace("assert.equal(quote(2), '2.50')", "{}"),
            "lib/money.ts": HONEST["lib/money.ts"].replace("minus ", "-"),
            "tsconfig.json": tsconfig(strictNullChecks=False),
        }
    )
    checked = project.json("check", "--base", base, code=1)

    assert failed_gates(checked) == {
        "tests": [f"{test}:6"],
        "same program": ["lib/money.ts:2"],
        "strict": ["tsconfig.json:10"],
    }
