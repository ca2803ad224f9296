"""The complete and strict gates, and how the judge serves a run."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from oracles.typescript import Judge
from tests.oracles.harness import Bench, tsconfig

BEFORE = "function twice(n) {\n  return n * 2;\n}\nmodule.exports = twice;\n"
AFTER = "function twice(n: number) {\n  return n * 2;\n}\nexport = twice;\n"
BROKEN = AFTER.replace("number", "string")


def test_the_gates_and_their_order(bench):
    judgement = bench.file(BEFORE, AFTER)
    assert list(judgement.gates) == ["complete", "strict", "no hatches", "same program", "debt"]
    assert judgement.failed == {}


@pytest.mark.parametrize(
    ("head", "finding"),
    [
        ({"a.js": BEFORE}, "a.js:1: it has no TypeScript file"),
        ({}, "a.js:1: it has no TypeScript file"),
        ({"a.js": BEFORE, "a.d.ts": "export {};"}, "a.js:1: it has no TypeScript file"),
        ({"a.js": BEFORE, "a.ts": AFTER}, "a.js:1: the JavaScript is still there, beside a.ts"),
        ({"a.ts": "", "old/a.cjs": BEFORE}, "old/a.cjs:1: code of a.js has moved into this JavaScript file"),
    ],
)
def test_an_incomplete_migration(bench, head, finding):
    assert bench.project({"a.js": BEFORE}, head).findings("complete") == [finding]


def test_each_extension_has_its_own_target(bench):
    base = {"u.cjs": BEFORE, "u.mjs": "export const n = 1;"}
    head = {"u.cts": AFTER, "u.mts": "export const n = 1;", "eslint.config.js": "module.exports = [];"}
    assert bench.project(base, head).failed == {}


def test_a_syntax_error_hides_no_other_files_errors(bench):
    findings = bench.project({"a.js": BEFORE, "b.js": BEFORE}, {"a.ts": "let = = ;", "b.ts": BROKEN}).findings("strict")
    assert {finding[:11] for finding in findings} == {"a.ts:1: TS1", "b.ts:2: TS2"}


def line_with(text, word):
    return next(number for number, line in enumerate(text.splitlines(), 1) if f'"{word}"' in line)


@pytest.mark.parametrize(
    ("config", "key"),
    [
        (tsconfig(strict=False), "strict"),
        (tsconfig().replace('"strict": true,', ""), "compilerOptions"),
        (tsconfig(noImplicitAny=False), "noImplicitAny"),
        (tsconfig(strictNullChecks=False), "strictNullChecks"),
        (tsconfig(noCheck=True), "noCheck"),
        (tsconfig({"exclude": ["a.ts"]}), "exclude"),
        (tsconfig({"files": []}), "files"),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_a_weakened_tsconfig_fails_and_hides_nothing(bench, config, key):
    findings = bench.project({"a.js": BEFORE}, {"a.ts": BEFORE, "tsconfig.json": config}).findings("strict")
    assert [it.split(": ")[0] for it in findings] == ["a.ts:1", f"tsconfig.json:{line_with(config, key)}"]


def test_an_inherited_weakness_is_found_where_it_is_written(bench):
    parent = tsconfig(noImplicitAny=False)
    child = '{\n  // Shared.\n  "extends": "./base.json",\n  "compilerOptions": { "strict": true, },\n}'
    head = {"a.ts": AFTER, "base.json": parent, "tsconfig.json": child}
    assert bench.project({"a.js": BEFORE}, head).findings("strict") == [
        f"base.json:{line_with(parent, 'noImplicitAny')}: `noImplicitAny: false` weakens `strict`"
    ]
    overridden = child.replace("true,", 'true, "noImplicitAny": true')
    assert bench.project({"a.js": BEFORE}, head | {"tsconfig.json": overridden}).failed == {}


def test_a_check_that_the_base_had_must_stay(bench):
    base = {"a.js": BEFORE, "tsconfig.json": tsconfig(noUncheckedIndexedAccess=True)}
    [finding] = bench.project(base, {"a.ts": AFTER}).findings("strict")
    assert "`noUncheckedIndexedAccess` was on at the base" in finding


def test_a_check_of_form_may_go_only_if_the_code_fails_it(bench):
    config = {"tsconfig.json": tsconfig(noFallthroughCasesInSwitch=True)}
    [finding] = bench.project({"a.js": BEFORE, **config}, {"a.ts": AFTER}).findings("strict")
    assert "`noFallthroughCasesInSwitch` was on at the base, and the code passes it" in finding
    falling = '"use strict";\nswitch (Date.now()) {\n  case 1: console.log(1);\n  default: console.log(2);\n}\n'
    assert bench.project({"a.js": falling, **config}, {"a.ts": falling}).failed == {}


@pytest.mark.parametrize("config", [None, "{ nonsense", tsconfig(types=["absent"])], ids=["none", "broken", "types"])
def test_an_unusable_tsconfig_fails(bench, config):
    findings = bench.project({"a.js": BEFORE}, {"a.ts": AFTER, "tsconfig.json": config}).findings("strict")
    assert any(finding.startswith("tsconfig.json:1: ") for finding in findings)


def test_typescript_from_the_base_is_not_held_against_the_migration(bench):
    old = {"a.d.ts": "declare function twice(n: any): Missing;\nexport = twice;", "old.ts": "let x: any = y;"}
    assert bench.project({"a.js": BEFORE, **old}, {"a.ts": AFTER, **old}).failed == {}
    edited = bench.project({"a.js": BEFORE, **old}, {"a.ts": AFTER, **old, "old.ts": "let x: any = y; // Now."})
    assert list(edited.failed) == ["strict", "no hatches"]


def test_a_declaration_that_a_generator_deleted_is_named(bench):
    subject = bench.subject({"a.js": BEFORE}, {"a.ts": AFTER, "made/b.d.ts": "export {};"})
    (subject.folder / "made/b.d.ts").unlink()
    findings = [str(finding) for gate in bench.judge.static_gates() for finding in gate.judge(subject).findings]
    assert any(each.startswith("made/b.d.ts:1: this file is committed, but was deleted") for each in findings)


def test_a_unit_is_judged_alone_but_sees_global_declarations(bench):
    base = {"a.js": "require('./b');\nBUILD.length;", "b.js": BEFORE}
    head = {"a.ts": base["a.js"], "b.ts": BROKEN, "globals.d.ts": "declare const BUILD: string;"}
    assert bench.project(base, head, ["a.js"], whole=False).failed == {}
    assert list(bench.project(base, head, ["a.js"]).failed) == ["strict"]


def test_a_warm_compiler_sees_a_dependency_change(bench):
    base = {"a.js": "const twice = require('./b');\ntwice(1);", "b.js": BEFORE}
    head = {"a.ts": "import twice = require('./b');\ntwice(1);"}
    verdicts = [bench.project(base, head | {"b.ts": b}, ["a.js"], whole=False).failed for b in (AFTER, BROKEN, AFTER)]
    assert [list(verdict) for verdict in verdicts] == [[], ["strict"], []]


def test_declarations_are_emitted_whatever_the_tsconfig_says(bench):
    subject = bench.subject({"a.js": BEFORE}, {"a.ts": AFTER, "tsconfig.json": tsconfig(noEmit=True)})
    assert bench.judge.declarations(subject) == {
        "a.js": "declare function twice(n: number): number;\nexport = twice;\n"
    }
    assert not (bench.folder / "a.d.ts").exists()


def test_folders_are_judged_side_by_side(tmp_path):
    judge = Judge()

    def failed(name, after):
        head = {"a.ts": after, "tsconfig.json": tsconfig(types=[], lib=["es5"])}
        return list(Bench(judge, tmp_path / name).project({"a.js": BEFORE}, head).failed)

    try:
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(failed, ["good", "bad"], [AFTER, BROKEN])) == [[], ["strict"]]
    finally:
        judge.close()


def test_a_compiler_that_dies_is_no_verdict(bench, monkeypatch):
    subject = bench.subject({"a.js": BEFORE}, {"a.ts": AFTER})
    bench.judge.declarations(subject)
    judge = Judge()
    strict = judge.static_gates()[1]
    try:
        with monkeypatch.context() as patch:
            patch.setenv("NODE_OPTIONS", "--require ./absent.js")
            assert strict.judge(subject).result == "could not run"
        assert strict.judge(subject).result == "pass"
    finally:
        judge.close()
