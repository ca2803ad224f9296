"""Types against the values that pass through them, whoever wrote the types."""

import json

import pytest

from oracles import holds, process
from oracles.node import toolchain

SOURCE = """\
interface Shape {
  name: string;
  parent: Shape;
  colour: string;
}
function parameter(text: string) { return text; }
function result(value: unknown): number { return JSON.parse(String(value)); }
function variable(value: unknown) { const count: number = JSON.parse(String(value)); return count; }
function cast(value: unknown) { return value as string[]; }
function present(value?: string) { return value!; }
function bottom(value: unknown) { return value as never; }
function members(shape: Shape) { return shape.name; }
function literal(mode: 'on' | 'off') { return mode; }
function refuses(text: string) { if (!parameterOf(text)) throw new TypeError('no text'); }
function parameterOf(text: string) { return typeof text === 'string'; }
async function rejects(text: string) { await 0; if (typeof text !== 'string') throw new TypeError('no text'); }
function converts(value: unknown) { return (value as number) > 1 && /a/.test(value as string); }
function unreached(text: string) { return text; }
const arrow = (size: number, { deep }: { deep?: boolean } = {}): number => (deep ? size : 0);
const api = { parameter, result, variable, cast, present, bottom, members, literal,
  refuses, rejects, converts, unreached, arrow };
Object.assign(api, { hidden: 1 });
export = api;
"""
TEST = """\
const assert = require('assert');
const api = require('./index');
api.parameter(1);
api.result('"secret"');
api.variable('null');
api.cast([1]);
api.present();
api.bottom(1);
api.members({ name: 'a', parent: undefined });
api.literal('secret');
assert.throws(() => api.refuses(1));
api.refuses('a');
assert.rejects(api.rejects(1));
api.converts('2');
api.converts(2);
assert.equal(api.arrow(2, { deep: true }), 2);
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holds")
    options = {"strict": True, "module": "nodenext", "lib": ["es2022"], "types": []}
    for name, text in {
        "index.ts": SOURCE,
        "test.js": TEST,
        "tsconfig.json": json.dumps({"compilerOptions": options}),
    }.items():
        (folder / name).write_text(text)
    tsc, runs = toolchain() / "node_modules/typescript/bin/tsc", []
    seen = holds.witness(
        folder, ["index.ts"], ["index.ts"], lambda: runs.append(process.run(f"node {tsc} && node test.js", folder))
    )
    assert runs[0].code == 0, runs[0].output
    return seen


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


def test_each_contradicted_type_is_found_with_the_sort_of_value_and_no_other_is(seen):
    expected = {
        "colour: string": "was never there",
        "function parameter(": ": number",
        "function result": ": string",
        "function variable": ": null",
        "function cast": ": number in an element",
        "function present": ": undefined",
        "function bottom": ": number",
        "function members": ": undefined in `parent`",
        "function literal": ": string",
        "export =": "an export `hidden` that its type lacks",
    }
    reasons = {finding.line: finding.reason for finding in seen.findings}
    assert reasons.keys() == set(map(line_of, expected))
    assert [text for text, ending in expected.items() if not reasons[line_of(text)].endswith(ending)] == []


def test_no_value_is_told(seen):
    assert "secret" not in seen.model_dump_json()


def test_a_place_that_no_test_reaches_is_counted_as_such(seen):
    assert seen.places - seen.reached == 1
