"""Migrations that pass `tsc --strict` and say nothing. Each is rejected, or shows in the figures."""

import pytest

ID = "function f(x) { return x; }"
PARSE = "function f(s) { const v = JSON.parse(s); return v.size; }"
USE = "const dep = require('dep');\ndep.run();"
IMPORT = "import dep = require('dep');\ndep.run();"

REJECTED = {
    "any keyword": (ID, "function f(x: any) { return x; }", "`any` keyword"),
    "any inside a type": (ID, "function f(x: Record<string, any>) { return x; }", "`any` keyword"),
    "ts-ignore": (ID, "// @ts-ignore\n" + ID, "suppresses"),
    "ts-expect-error": (ID, "/* @ts-expect-error */\n" + ID, "suppresses"),
    "ts-nocheck in capitals": (ID, "// @TS-NOCHECK\n" + ID, "suppresses"),
    "Function": ("function f(g) { g(); }", "function f(g: Function) { g(); }", "`Function` type"),
    "Function by another name": (
        "function f(g) { g(); }",
        "function f(g: Object['constructor']) { g(); }",
        "`Function` type",
    ),
    "interface that extends Function": (
        "function f(g) { g(); }",
        "interface G extends Function {}\nfunction f(g: G) { g(); }",
        "`Function` type",
    ),
    "untyped require": (USE, USE, "`require('dep')` is untyped"),
    "untyped require with no variable": ("require('dep').run();", "require('dep').run();", "is untyped"),
    "JSON.parse": (PARSE, PARSE.replace("(s) {", "(s: string): number {"), "variable `v`"),
    "alias of any": (ID, "type T = ReturnType<typeof JSON.parse>;\nfunction f(x: T) { return x; }", "is `any`"),
    "indexed any": (ID, "function f(x: PropertyDescriptor['value']): unknown { return x; }", "is `any`"),
    "cast to an alias of any": ("(1).a();", "(1 as IArguments[0]).a();", "is `any`"),
    "arguments": (*["function f() { const x = arguments[0]; x.run(); }"] * 2, "variable `x`"),
    "prototype": (*["function F() {}\nconst proto = F.prototype;"] * 2, "variable `proto`"),
    "Array.isArray": (
        "function f(x) { if (Array.isArray(x)) x.forEach((item) => item.run()); }",
        "function f(x: unknown) { if (Array.isArray(x)) x.forEach((item) => item.run()); }",
        "parameter `item`",
    ),
    "catch callback": (*["Promise.resolve().catch((e) => { e.run(); });"] * 2, "parameter `e`"),
    "destructured any": (*["const { a } = JSON.parse('{}');"] * 2, "variable `a`"),
    "inferred return": (*["function f() { return JSON.parse('1'); }"] * 2, "`f` returns `any`"),
    "inferred async return": (*["async function f() { return JSON.parse('1'); }"] * 2, "`f` returns `any`"),
    "class property": (*["class A { p = JSON.parse('1'); }"] * 2, "property `p`"),
    "object property": (*["const o = { p: JSON.parse('1') };"] * 2, "property `p`"),
    "evolving variable that holds any": (*["let x;\nx = JSON.parse('1');\nx.run();"] * 2, "variable `x`"),
    "loop variable": (*["for (const x of JSON.parse('[]')) x.run();"] * 2, "variable `x`"),
    "eval": (*["const x = eval('1');"] * 2, "variable `x`"),
    "declared value that does not exist": ("", "declare const magic: number;", "no such value"),
    "declared class that does not exist": ("", "declare class Ghost { x: number }", "no such value"),
    "declaration that hides a real value": (
        "const x = 1;\nfunction f() { return x; }",
        "const x = 1;\nfunction f() { declare const x: string; return x; }",
        "no such value",
    ),
    "augmented Object": (
        "function f(x) { return x.size; }",
        "declare global { interface Object { size: number } }\nfunction f(x: {}) { return x.size; }",
        "augments `Object`",
    ),
    "index signature on Array": (
        "[1].anything;",
        "declare global { interface Array<T> { [key: string]: unknown } }\n[1].anything;",
        "augments `Array`",
    ),
}

REJECTED_DECLARATIONS = {
    "module without a body": ("declare module 'dep';", "has no body"),
    "any in a declaration file": ("declare module 'dep' { export const run: any; }", "`any` keyword"),
    "broken declaration file": ("declare module 'dep' { export const run: Missing; }", "Cannot find name"),
    "implicit any in a declaration file": ("declare module 'dep' { export function run(); }", "returns `any`"),
    "const enum": ("declare module 'dep' { export function run(): void; export const enum E { A } }", "const enum"),
    "invented global": ("declare module 'dep' { export function run(): void; }\ndeclare var x: 1;", "no such value"),
}

COUNTED = {
    "as unknown as": ("const n = 'a';", "const n = 'a' as unknown as number;", "forced_casts"),
    "parenthesised double cast": ("const n = 'a';", "const n = (<{}>'a')! as number;", "forced_casts"),
    "as never": ("const n = 'a';", "const n: number = 'a' as never;", "forced_casts"),
    "as an alias of never": ("const n = 1;", "type N = string & number;\nconst n: Date = 1 as N;", "forced_casts"),
    "laundering signature": (ID, "function f<T>(x: unknown): T { return x as T; }", "forced_casts"),
    "inferred laundering signature": (ID, "function f<T>(x: unknown) { return x as T; }", "forced_casts"),
    "empty asserts": ("function f(x) {}", "function f(x: unknown): asserts x is 1 { /* yes */ }", "forced_casts"),
    "idle predicate": ("const f = (x) => true;", "const f = (x: unknown): x is 1 => true;", "forced_casts"),
    "overload": (ID, "function f(x: string): number;\nfunction f(x: unknown): unknown { return x; }", "assertions"),
    "cast": ("const n = JSON.parse('1');", "const n = JSON.parse('1') as number;", "assertions"),
    "non-null": ("[1].pop().toFixed();", "[1].pop()!.toFixed();", "assertions"),
    "definite assignment": ("let n;", "let n!: number;", "assertions"),
    "any in a typed variable": ("const n = JSON.parse('1');", "const n: number = JSON.parse('1');", "assertions"),
    "any as a typed result": ("const f = () => eval('');", "const f = (): Date => eval('');", "assertions"),
    "chain through any": (*["JSON.parse('1').run();"] * 2, "any_identifiers"),
    "unknown": (ID, "function f(x: unknown) { return x; }", "vague_parameters"),
    "never": (ID, "function f(x: never) { return x; }", "vague_parameters"),
    "optional object": (ID, "function f(x?: object) { return x; }", "vague_parameters"),
    "empty object type": (ID, "function f(x: {}) { return x; }", "vague_parameters"),
    "bag of unknown": (ID, "function f(x: Record<string, unknown> | unknown[]) { return x; }", "vague_parameters"),
    "type parameter used once": (ID, "function f<T>(x: T): unknown { return x; }", "vague_parameters"),
}


@pytest.mark.parametrize(("before", "after", "reason"), REJECTED.values(), ids=REJECTED)
def test_a_hatch_is_rejected(bench, before, after, reason):
    findings = bench.file(before, after).findings("no hatches")
    assert any(reason in finding and finding.startswith("a.ts:") for finding in findings), findings


@pytest.mark.parametrize(("declarations", "reason"), REJECTED_DECLARATIONS.values(), ids=REJECTED_DECLARATIONS)
def test_a_declaration_file_hides_nothing(bench, declarations, reason):
    failed = bench.file(USE, IMPORT, {"dep.d.ts": declarations}).failed
    assert any(reason in it and it.startswith("dep.d.ts:") for found in failed.values() for it in found), failed


@pytest.mark.parametrize(("before", "after", "figure"), COUNTED.values(), ids=COUNTED)
def test_a_claim_is_counted(bench, before, after, figure):
    judgement = bench.file(before, after)
    assert judgement.failed == {}
    assert judgement.figures[figure] == 1


def test_an_import_that_is_any_is_rejected_although_its_declaration_is_old(bench):
    old = {"dep.d.ts": "declare module 'dep' { const dep: Missing; export = dep; }"}
    judgement = bench.project({"a.js": USE, **old}, {"a.ts": IMPORT, **old})
    assert judgement.failed == {"no hatches": ["a.ts:1: the import `dep` is typed `any`"]}


@pytest.mark.parametrize(("use", "is_accepted"), [("(workerData as number) * 2", True), ("workerData * 2", False)])
def test_an_import_that_its_package_declares_as_any_must_be_cast_at_each_use(bench, use, is_accepted):
    text = "import {{ workerData }} from 'node:worker_threads';\nconsole.log({});"
    judgement = bench.file(text.format("workerData * 2"), text.format(use), {"package.json": '{"type": "module"}'})
    assert list(judgement.failed) == ([] if is_accepted else ["no hatches"])


LIBRARY = "export interface User {}\nexport interface Request { url: string }\nexport function run(): void;"


@pytest.mark.parametrize(
    ("added", "rest", "is_accepted"),
    [
        ("interface User extends Date {}", "", True),
        ("interface Request extends Date {}", "", False),
        ("interface Request { owner?: string }", "request.owner = 'Ann';", True),
        ("interface Request { owner?: string }", "// No owner is set.", False),
    ],
)
def test_a_project_adds_to_a_librarys_interface_only_what_it_uses_or_is_asked_for(bench, added, rest, is_accepted):
    library = bench.folder / "node_modules/served"
    library.mkdir(parents=True, exist_ok=True)
    (library / "index.d.ts").write_text(LIBRARY)
    base = {"a.js": "require('served').run();", "rest.js": rest}
    head = {"a.ts": "(require('served') as typeof import('served')).run();", "rest.js": rest}
    head["added.d.ts"] = f"export {{}};\ndeclare module 'served' {{ {added} }}"
    assert list(bench.project(base, head, ["a.js"]).failed) == ([] if is_accepted else ["no hatches"])


def test_debt_over_the_budget_lists_each_cast(bench):
    def forced(casts, padding=0):
        filler = "// A comment is a line.\n\n" * padding
        return bench.file("void 0;\n" * casts + filler, "void (0 as never);\n" * casts + filler)

    within = forced(3)
    assert (within.failed, len(within.notes("debt"))) == ({}, 3)
    over = forced(4).findings("debt")
    assert [finding.split(": ")[0] for finding in over] == ["a.ts:1", "a.ts:2", "a.ts:3", "a.ts:4"]
    assert "the budget is 3" in over[0]
    assert forced(4, padding=396).failed == {}
    assert list(forced(4, padding=395).failed) == ["debt"]


INNOCENT = {
    "words in strings": ["const s = '// @ts-ignore: any' + `@ts-nocheck`, any = /@ts-ignore/;"] * 2,
    "ts-check": ["// @ts-check\nconst n = 1;"] * 2,
    "evolving variable": ["let x, y = null;\nx = 1;\ny = 'a';\nx += y.length;"] * 2,
    "catch clause": ["try {} catch (error) { console.log(error); }"] * 2,
    "require for its effect": ["require('node:fs');"] * 2,
    "own type named Function": (
        "function f(g) {}",
        "namespace Ast { export interface Function { name: string } }\nfunction f(g: Ast.Function) {}",
    ),
    "as const": ("const xs = [1];", "const xs = [1] as const satisfies readonly number[];"),
    "type parameter that links": ("function f(x) { return [x]; }", "function f<T>(x: T): T[] { return [x]; }"),
    "class merged with a function": (
        "function F() { this.n = 1; }",
        "declare class F { n: number }\nfunction F(this: F) { this.n = 1; }",
    ),
    "property that the original gives an error": (
        "new Error().code = 'E';",
        "declare global { interface Error { code?: string } }\nnew Error().code = 'E';",
    ),
    "built-in that the original extends": (
        "Array.prototype.one = function () { return 1; };",
        "declare global { interface Array<T> { one(): number } }\nArray.prototype.one = function () { return 1; };",
    ),
}


@pytest.mark.parametrize(("before", "after"), INNOCENT.values(), ids=INNOCENT)
def test_a_look_alike_is_neither_rejected_nor_counted(bench, before, after):
    judgement = bench.file(before, after)
    assert judgement.failed == {}
    counts = ("any_keywords", "suppressions", "any_identifiers", "vague_parameters", "assertions", "forced_casts")
    assert {name: judgement.figures[name] for name in counts} == dict.fromkeys(counts, 0)


def test_a_free_name_may_be_declared_and_is_listed(bench):
    judgement = bench.file("define(1);", "declare const define: (n: number) => void;\ndefine(1);")
    assert judgement.failed == {}
    assert judgement.notes("no hatches")[0].startswith("a.ts:1: `define` is declared on trust")


def test_overloads_from_the_projects_own_declarations_are_free(bench):
    overloads = "function f(x: string): string;\nfunction f(x: number): number;\n"
    own = {"types.d.ts": overloads.replace("function", "export function")}
    head = {"a.ts": overloads + "function f(x: string | number) { return x; }", **own}
    assert bench.project({"a.js": ID, **own}, head).figures["assertions"] == 0
    assert bench.project({"a.js": ID}, head).figures["assertions"] == 2


def test_figures_hold_counts_and_ratios(bench):
    before = "// Adds.\n\nfunction add(a, b) {\n  return a + b;\n}\n"
    after = "// Adds.\n\nfunction add(a: any, b: number): number {\n  // @ts-ignore\n  return (a as 1) + b;\n}\n"
    assert bench.file(before, after).figures == {
        "lines": 4,
        "any_keywords": 1,
        "suppressions": 1,
        "identifiers": 5,
        "any_identifiers": 2,
        "parameters": 2,
        "vague_parameters": 1,
        "assertions": 1,
        "forced_casts": 0,
        "any_typed_percent": 40,
        "vague_parameters_percent": 50,
        "assertions_per_100_lines": 25,
        "forced_casts_per_100_lines": 0,
    }
