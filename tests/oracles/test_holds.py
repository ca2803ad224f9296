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
    options = {"strict": True, "module": "nodenext", "lib": ["es2018"], "types": []}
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


def test_a_member_is_tested_where_the_compiler_cannot_check_what_it_is_given(witness, tmp_path):
    source = "interface Box { size: number }\nconst box: Box = { size: 0 };\n"
    source += "export = (text: string) => { box.size = JSON.parse(text); };\n"
    assert judge(witness, tmp_path / "true", source, "require('./index')('1')").gate.result == "pass"
    [finding] = judge(witness, tmp_path / "false", source, "require('./index')('[]')").gate.findings
    assert finding.line == 3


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


LATER = """\
interface User { name: string }
const parsed = (text: string) => JSON.parse(text);
async function direct(text: string): Promise<User> { await 0; return parsed(text); }
async function passed(text: string): Promise<User> { return Promise.resolve(parsed(text)); }
async function lazy(query: unknown): Promise<User> { return query as any; }
function plain(text: string): Promise<User> { return Promise.resolve(parsed(text)); }
async function found(text: string): Promise<User> { return parsed(text); }
async function demands(text: string) { if (!(await found(text))) throw new Error('not found'); }
function elements(users: User[]) { return users.length; }
function set(users: Set<User>) { return users.size; }
function map(ages: ReadonlyMap<string, number>) { return ages.size; }
function isText(text: string) { return typeof text === 'string'; }
async function throws(text: string) { await 0; if (!isText(text)) throw new TypeError('no text'); }
async function hands(text: string) { return isText(text) ? text : Promise.reject(new TypeError('no text')); }
function rejects(text: string) { return new Promise((resolve, reject) => (isText(text) ? resolve : reject)(text)); }
function accepts(text: string) { return Promise.resolve(text); }
async function waits(text: string) { return Promise.resolve(text); }
function fails(): Promise<User> { return Promise.reject(new Error('unhandled')); }
export = { direct, passed, lazy, plain, demands, elements, set, map, throws, hands, rejects, accepts, waits, fails };
"""
LATER_TEST = """\
const assert = require('assert');
const api = require('./index');
async function ticks(promise) {
  let count = 0, isDone = false;
  promise.then(() => { isDone = true; });
  while (!isDone) await count++;
  return count;
}
(async () => {
  assert.equal(await ticks(api.direct('null')), await ticks((async () => { await 0; })()));
  assert.equal(await ticks(api.passed('{ "name": 1 }')), await ticks((async () => Promise.resolve())()));
  assert.equal(await ticks(api.plain('null')), await ticks(Promise.resolve()));
  let runs = 0;
  await api.lazy({ then(resolve) { runs++; resolve(null); } });
  assert.equal(runs, 1);
  await assert.rejects(api.demands('null'));
  api.elements([{ name: 'a' }, { name: null }]);
  api.set(new Set([{ name: 1 }]));
  api.map(new Map([[1, null]]));
  for (const name of ['throws', 'hands', 'rejects']) await assert.rejects(api[name](1));
  await api.accepts(1);
  await api.waits(1);
  api.fails();
  await new Promise((resolve) => process.once('unhandledRejection', resolve));
  process.exitCode = 0;
})();
process.exitCode = 1;
"""


def test_promises_elements_and_collections_are_tested_and_the_code_runs_as_before(witness, tmp_path):
    seen = judge(witness, tmp_path, LATER, LATER_TEST)
    names = {number: line.partition("(")[0].split()[-1] for number, line in enumerate(LATER.splitlines(), 1)}
    assert seen.notes == ()
    assert {names[it.line]: it.reason.partition("through it: ")[2] for it in seen.gate.findings} == {
        "direct": "null in the promise",
        "passed": "number in `name` in the promise",
        "lazy": "null in the promise",
        "plain": "null in the promise",
        "found": "null in the promise",
        "elements": "null in `name` in an element",
        "set": "number in `name` in an element",
        "map": "null in an entry, number in a key",
        "accepts": "number",
        "waits": "number",
    }


def test_the_objects_of_frameworks_give_no_finding_and_no_getter_runs(witness, tmp_path):
    source = """\
interface User { name: string }
interface Counter { count: number }
interface Options { new (): object; __isFragment?: never }
async function load(user: User, users: User[], known: Map<string, User>): Promise<User> { return user; }
function count(counter: Counter, all: Counter[], some: Set<Counter>) { return counter; }
function render(components: (() => unknown)[], options: Options) { return options; }
export = { load, count, render };
"""
    test = """\
const api = require('./index');
class Document { get name() { process.exitCode = 1; } }
const user = new Document();
api.load(user, [user], new Map([['a', user]]));
const unwrapping = new Proxy({ count: { value: 1 } }, { get: (target, key) => target[key]?.value });
api.count(unwrapping, [unwrapping], new Proxy(new Set(), {}));
api.render([{ $$typeof: Symbol.for('react.memo') }, Symbol.for('react.fragment')], { setup() {} });
"""
    seen = judge(witness, tmp_path, source, test)
    assert (seen.gate.findings, seen.notes, seen.places - seen.reached) == ((), (), 0)
