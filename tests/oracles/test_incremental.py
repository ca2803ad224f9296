"""An incremental judgement gives the verdict of a fresh one, whatever was judged before it."""

from dataclasses import replace

import pytest

from tests.oracles.harness import tsconfig

USER = "const b = require('./b');\nb.make().size.toFixed();\n"
TYPED_USER = USER.replace("const b", "import b")
SHAPE = "export interface Shape { size: number }"
MAKER = "export declare function make(): import('./c').Shape;"

# Each has `a.js`, its migration, and other files with which that passes. Then changes that fail it, by this gate.
CASES = {
    "a dependency": (USER, TYPED_USER, {"b.d.ts": MAKER, "c.d.ts": SHAPE}, {"b.d.ts": "export {};"}, "strict"),
    "a dependency's dependency": (
        USER,
        TYPED_USER,
        {"b.d.ts": MAKER, "c.d.ts": SHAPE},
        {"c.d.ts": SHAPE.replace("number", "string")},
        "strict",
    ),
    "a cycle": (
        USER,
        TYPED_USER,
        {
            "b.d.ts": MAKER,
            "c.d.ts": "export interface Shape { size: import('./d').Size }",
            "d.d.ts": "import './b';\nexport type Size = number;",
        },
        {"d.d.ts": "import './b';\nexport type Size = string;"},
        "strict",
    ),
    "a type that two unchanged sources infer": (
        USER,
        TYPED_USER,
        {
            "b.ts": "import { size } from './c';\nexport const make = () => ({ size });",
            "c.ts": "import { first } from './d';\nexport const size = first;",
            "d.ts": "export const first: number = 1;",
        },
        {"d.ts": "export const first: string = '';"},
        "strict",
    ),
    "a source that differs from its stand-in": (
        USER,
        TYPED_USER,
        {"b.d.ts": "export declare function make(): {\n    size: number;\n};\n"},
        {"b.d.ts": None, "b.ts": "export function make() {\n  return { size: '' };\n}"},
        "strict",
    ),
    "what is marked internal": (
        USER,
        TYPED_USER,
        {
            "tsconfig.json": tsconfig(stripInternal=True),
            "b.ts": "export {};\n/** @internal */\nexport const make = () => ({ size: 1 });",
        },
        {"b.ts": "export {};\n/** @internal */\nexport const make = () => ({ size: '' });"},
        "strict",
    ),
    "a global": (
        "BUILD.length;",
        "BUILD.length;",
        {"globals.d.ts": "declare const BUILD: string;"},
        {"globals.d.ts": "declare const BUILD: number;"},
        "strict",
    ),
    "a global from a source": (
        "BUILD.length;",
        "BUILD.length;",
        {"b.ts": "export {};\ndeclare global { const BUILD: string }"},
        {"b.ts": "export {};"},
        "strict",
    ),
    "a module that is declared by a pattern": (
        USER,
        TYPED_USER,
        {"c.d.ts": SHAPE, "made.d.ts": "declare module '*/b' { function make(): import('./c').Shape }"},
        {"c.d.ts": SHAPE.replace("number", "string")},
        "strict",
    ),
    "a declared module that is gone": (
        USER,
        TYPED_USER,
        {"made.d.ts": "declare module '*/b' { function make(): { size: number } }"},
        {"made.d.ts": None},
        "strict",
    ),
    "a global inside a declared module": (
        "BUILD.length;",
        "BUILD.length;",
        {"made.d.ts": "declare module 'made' { global { const BUILD: string } }"},
        {"made.d.ts": "declare module 'made' { global { const BUILD: number } }"},
        "strict",
    ),
    "an option": (
        "const xs = [1];\nxs[0].toFixed();",
        "const xs = [1];\nxs[0].toFixed();",
        {},
        {"tsconfig.json": tsconfig(noUncheckedIndexedAccess=True)},
        "strict",
    ),
    "an `any` that flows in": (
        "const b = require('./b');\nconst size = b.size;",
        "import b = require('./b');\nconst size = b.size;",
        {"b.ts": "export const size = 1;"},
        {"b.ts": "export const size = JSON.parse('1');"},
        "no hatches",
    ),
    "a load that now leads back": (
        "function twice(n) {\n  return n * 2;\n}\nmodule.exports = twice;\nrequire('./b');\n",
        "function twice(n: number) {\n  return n * 2;\n}\nexport = twice;\nrequire('./b');\n",
        {"b.ts": "export {};"},
        {"b.ts": "export {};\nrequire('./a');"},
        "same program",
    ),
}


def failed(bench, original, head, *, incremental=True):
    subject = bench.subject({"a.js": original}, head, ["a.js"])
    results = [gate.judge(subject) for gate in bench.judge.static_gates(whole=False, incremental=incremental)]
    return {result.name: result.findings for result in results if result.result != "pass"}


@pytest.mark.parametrize("case", CASES)
def test_an_unchanged_file_fails_for_a_change_in(bench, case):
    original, migrated, others, changes, gate = CASES[case]
    passing = {"a.ts": migrated, **others}

    assert failed(bench, original, passing) == {}
    found = failed(bench, original, passing | changes)
    assert gate in found
    assert found == failed(bench, original, passing | changes, incremental=False)
    assert failed(bench, original, passing) == {}


def test_a_whole_judgement_after_one_of_the_same_tree_still_proves_the_built_file(bench):
    code = "console.log(1);"
    subject = replace(bench.subject({"a.js": code}, {"a.ts": code}), stamp="one tree")
    assert {gate.judge(subject).result for gate in bench.judge.static_gates(whole=False)} == {"pass"}

    built = replace(subject, built={"a.js": (code.encode(), b"console.log(2);")})

    assert [gate.name for gate in bench.judge.static_gates() if gate.judge(built).result != "pass"] == ["same program"]


def test_a_pass_does_not_hold_for_another_original(bench):
    assert failed(bench, "console.log(1);", {"a.ts": "console.log(1);"}) == {}
    assert list(failed(bench, "console.log(2);", {"a.ts": "console.log(1);"})) == ["same program"]
