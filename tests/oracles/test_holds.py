"""Types against the values that pass through them, whoever wrote the types."""

import json
from contextlib import closing

import pytest

from oracles import holds
from oracles.runners import TestRun, run_tests
from tests.oracles.harness import Memory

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
function launders(value: unknown) { return (String as (value: unknown) => never)(value); }
function catches(value?: string) { try { return value!.length; } catch { return 0; } }
function trims(value: unknown) { try { return (value as string).trim(); } catch { return ''; } }
function iterates(value: unknown) { try { return [...(value as string[])]; } catch { return []; } }
function pads(value: unknown) { return (value as string).concat('a'); }
function twice(value: number): number;
function twice(value: string): number;
function twice(value: boolean): boolean;
function twice(value: unknown): unknown { return typeof value === 'number' ? 2 * value : `${value}${value}`; }
function sloppy(this: unknown) { return this; }
const api = { launders, catches, twice, sloppy, parameter, result, variable, cast, present, bottom, members, literal,
  trims, iterates, pads, refuses, rejects, converts, unreached, arrow };
Object.assign(api, { hidden: 1, [String.fromCharCode(115, 101, 99, 114, 101, 116)]: 1 });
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
api.launders(1);
api.catches();
[' a', 5].forEach(api.trims);
[['a'], 5].forEach(api.iterates);
api.pads([]);
api.catches('a');
api.twice(1);
api.twice('a');
assert.equal(api.sloppy.call(undefined), globalThis);
assert.equal(api.arrow(2, { deep: true }), 2);
"""


@pytest.fixture(scope="module")
def witness():
    with closing(holds.Witness()) as witness:
        yield witness


def judge(witness, folder, source, test, *, others=None, package=None):
    """`source` is the migrated entry point. The folder serves as the checkout of the result, and then of the base."""
    options = {"strict": True, "module": "nodenext", "lib": ["es2015"], "types": []}
    config = {"tsconfig.json": json.dumps({"compilerOptions": options}), "package.json": json.dumps(package or {})}
    Memory({"index.ts": source, "test.js": test, **config}).check_out(folder)
    instrumented = witness.instrument(folder, {"index.js": "index.ts"}, entries=["index.js"], others=others)
    traced = holds.trace(instrumented, folder, lambda: run_tests(folder, "node test.js", 60))
    assert "secret" not in traced.model_dump_json()
    return holds.witnessed(instrumented, traced, TestRun(code=0))


@pytest.fixture(scope="module")
def seen(witness, tmp_path_factory):
    return judge(witness, tmp_path_factory.mktemp("holds"), SOURCE, TEST)


def reasons(findings):
    return [finding.reason for finding in findings]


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
        "function launders": ": string",
        "function pads": ": array",
        "function twice(value: string)": ": string",
        "export =": "exports `hidden`, which its type lacks",
    }
    reasons = {finding.line: finding.reason for finding in seen.gate.findings}
    assert reasons.keys() == set(map(line_of, expected))
    assert [text for text, ending in expected.items() if not reasons[line_of(text)].endswith(ending)] == []


def test_no_value_is_told(seen):
    assert "secret" not in seen.model_dump_json()
    assert reasons(seen.notes) == ["the module has exports that its type lacks, under names that no source spells"]


def test_a_place_that_no_test_reaches_is_counted_as_such(seen):
    assert seen.places - seen.reached == 1


def test_only_an_overload_that_was_called_and_held_is_checked(seen):
    assert seen.overloads == {"index.ts": [line_of("function twice(value: number)")]}


@pytest.mark.parametrize(
    ("declared", "reason"),
    [
        ("{ a: number }", None),
        ("Record<string, number>", None),
        ("{ a: number; b(): void }", "the module's type has `b`, which it does not export"),
        ("unknown", "the module exports `a`, which its type lacks"),
        ("object", "the module exports `a`, which its type lacks"),
        ("Record<string, unknown>", "the module exports `a`, which its type lacks"),
        ("Record<string, never>", "through it: number in an entry"),
    ],
)
def test_an_entry_point_declares_the_exports_that_it_has(witness, tmp_path, declared, reason):
    source = f"const api: unknown = {{ a: 1 }};\nexport = api as {declared};\n"
    found = reasons(judge(witness, tmp_path, source, "require('./index')").gate.findings)
    assert any(each.endswith(reason) for each in found) if reason else found == []


def test_a_call_that_throws_in_an_unmigrated_file_counts_for_nothing(witness, tmp_path):
    source = "function isText(text: string) { return typeof text === 'string'; }\nexport = isText;\n"
    others = {"check.js": "module.exports = (it) => { if (!require('./index')(it)) throw new Error('no text'); };"}
    seen = judge(witness, tmp_path, source, "require('assert').throws(() => require('./check')(1))", others=others)
    assert (seen.gate.result, seen.reached, seen.notes) == ("pass", 1, ())


def test_an_es_module_is_tested_too(witness, tmp_path):
    source = "interface Box { size: number }\nconst open = (box: Box) => box.size;\nexport { open, Box };\n"
    test = "import { open } from './index.js';\nopen({ size: null });\n"
    [reason] = reasons(judge(witness, tmp_path, source, test, package={"type": "module"}).gate.findings)
    assert reason.endswith("null in `size`")


def test_tests_that_cannot_run_on_the_instrumented_code_fail_nothing(witness, tmp_path):
    test = "require('assert').equal(String(require('./index')), '(n) => n');\nrequire('./index')(1);\n"
    seen = judge(witness, tmp_path, "export = (n: number) => n;\n", test)
    assert (seen.gate.result, seen.figures["reached_places_percent"]) == ("pass", 0)
    assert reasons(seen.notes) == ["the test command failed on the instrumented code, so fewer places may be reached"]
