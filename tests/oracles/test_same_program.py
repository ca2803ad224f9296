"""What the same-program gate accepts and rejects. `a.js` becomes `a.ts`, beside some JavaScript that stays."""

import random
import re

import pytest

from tests.oracles.harness import tsconfig

OTHERS = {
    "b.js": "exports.one = 1;\nexports.two = function () { return 2; };",
    "b.d.ts": "export const one: number;\nexport function two(): number;",
    "fn.js": "module.exports = function () {};",
    "fn.d.ts": "declare function fn(): void;\nexport = fn;",
    "make.js": "module.exports = function (x) { return x; };",
    "make.d.ts": "declare function make(x?: unknown): unknown;\nexport = make;",
    "back.js": "require('./a');",
    "back.d.ts": "export {};",
}
F = "function f() {}\n"
B = "import b = require('./b');\n"
MAKE = "import make = require('./make');\n"
UMD = "(function (make) {\n  if (typeof module === 'object') module.exports = make();\n})(() => 1);\n"

ACCEPTED = {
    "own exports declared again": (
        "var exports = module.exports = {};\nexports.a = 1;",
        "declare let exports: { a?: number };\nexports = module.exports = {};\nexports.a = 1;\nexport = exports;",
    ),
    "exported class declared first": (
        "module.exports = class Pool {};\nmodule.exports.size = 1;",
        "class Pool {}\nmodule.exports = Pool;\nmodule.exports.size = 1;\nexport = Pool;",
    ),
    "caught value taken apart in the block": (
        "try { Date(); } catch ({ message }) { String(message); }",
        "try { Date(); } catch (error) { const { message } = error as Error; String(message); }",
    ),
    "exit without its return": (
        "if (process.argv[2]) return process.exit(1);",
        "if (process.argv[2]) process.exit(1);",
    ),
    "import equals": ("var b = require('./b'), n = b.one;", "import b = require('./b');\nvar n = b.one;"),
    "typed require": (
        "function f() { return require('./b').one; }",
        "function f() { return (require('./b') as typeof import('./b')).one; }",
    ),
    "computed require": ("const m = require(__dirname);", "const m = require(__dirname) as { n: 1 };"),
    "names taken from an import": (
        "const { one, two: t } = require('./b');\nt(), one;",
        "import b = require('./b');\nconst { one, two: t } = b;\nt(), one;",
    ),
    "property taken from an import": (
        "var t = require('./b').two;\nvar one = require('./b').one;\nt(), one;",
        "import b = require('./b.js');\nimport t = b.two;\nvar one = b.one;\nt(), one;",
    ),
    "loads raised above their statements": (
        "var n = require('./make')('a'), m = require('./b').two();\n"
        "module.exports.all = [n, { m, f() {}, os: require('os') }, require('./fn')];\n"
        "class A extends require('events') {}\nn = require('path').sep;",
        MAKE + "var n = make('a');\n" + B + "var m = b.two();\n"
        "import os = require('os');\nimport fn = require('./fn');\nmodule.exports.all = [n, { m, f() {}, os }, fn];\n"
        "import Emitter = require('events');\nclass A extends Emitter {}\n"
        "import path = require('path');\nn = path.sep;",
    ),
    "load raised above the export": (
        "module.exports = [require('./b').one, f];\n" + F,
        B + "export = [b.one, f];\n" + F,
    ),
    "raised loads with a hint of the one name that Node found": (
        "module.exports = { b: require('./b'), make: require('./make') };",
        B + MAKE + "const api = { b, make };\n0 && (module.exports.b = 0);\nexport = api;",
    ),
    "unused module kept as a type": ("var b = require('./b');", "require('./b');\nimport type b = require('./b');"),
    "listed exports": (
        F + "module.exports = { g: f };",
        F + "module.exports = { g: f };\ndeclare namespace module.exports { export { f as g } }\n"
        "import api = module.exports;\nexport = api;",
    ),
    "exported values given names": (
        "exports.n = 1;\nexports.a = class B {};\nexports.f = function () { return module.exports.n; };",
        "const n = 1;\nexports.n = n;\nclass B {}\nexports.a = B;\n"
        "const f = module.exports.f = function () { return exports.n; };\n"
        "declare namespace exports { export { n, B as a, f } }\nexport = exports;",
    ),
    "exported object given a name in place": (
        F + "module.exports = { f };",
        F + "const api = module.exports = { f };\nexport = api;",
    ),
    "name shown to Node": (
        "module.exports = { f: x => x };",
        "export = { f: (x: 1) => x };\n0 && (module.exports.f = 0);",
    ),
    "import for its effect": ("require('./b');", "import './b';"),
    "type imports and exports": (
        "",
        "import type { Stats } from 'fs';\nimport { Dirent, PathLike } from 'fs';\nexport type T = Stats | Dirent;\n"
        "export type { PathLike };",
    ),
    "export equals": (F + "module.exports = f;", F + "export = f;"),
    "export equals ahead of inert code": (
        "module.exports = f;\nvar b = require('./b');\nf.n = b.one;\n" + F,
        "export = f;\nimport b = require('./b');\nf.n = b.one;\n" + F,
    ),
    "export equals of a call": ("module.exports = Date.now();\n" + F, "export = Date.now();\n" + F),
    "re-exported module": ("module.exports = require('./fn');", "export = require('./fn') as typeof import('./fn');"),
    "exported function given a statement": ("module.exports = function f() {};", F + "export = f;"),
    "exported object given a name": ("module.exports = { n: 1 };", "const api = { n: 1 };\nexport = api;"),
    "assignment kept in a cycle": (
        "module.exports = f;\nrequire('./back');\n" + F,
        "module.exports = f;\nrequire('./back');\n" + F + "export = f;",
    ),
    "chain kept": ("exports = module.exports = f;\n" + F, "exports = module.exports = f;\n" + F + "export = f;"),
    "declared chain kept": (
        "var app = exports = module.exports = {};\napp.n = 1;",
        "interface App { n: number }\nvar app = exports = module.exports = {} as App;\napp.n = 1;\nexport = app;",
    ),
    "UMD wrapper kept": (
        UMD,
        UMD.replace("(make)", "(make: () => number)") + "export = module.exports as number;",
    ),
    "conditional assignment kept": (
        F + "if (process.env.A) module.exports = f;\nelse module.exports = null;",
        F + "if (process.env.A) module.exports = f;\nelse module.exports = null;\n"
        "export = module.exports as typeof f | null;",
    ),
    "early assignment of a literal kept": (
        "module.exports = { n: 1 };\nrequire('./back');",
        "module.exports = { n: 1 };\nrequire('./back');\nexport = module.exports as { n: number };",
    ),
    "module that an index passes on": (
        "exports.b = require('./b');",
        "import b = require('./b');\ndeclare const exports: { b: typeof b };\nexports.b = b;\nexport = exports;",
    ),
    "exports kept": ("exports.n = 1;", "declare const exports: { n: number };\nexports.n = 1;\nexport = exports;"),
    "exports kept after a chain": (
        "exports = module.exports = f;\n" + F,
        "declare let exports: typeof f;\nexports = module.exports = f;\n" + F + "export = exports;",
    ),
    "import raised over inert code": (
        F + "const n = { a: [1] };\nconst b = require('./b');\nb.two();",
        "import b = require('./b');\n" + F + "const n = { a: [1] };\nb.two();",
    ),
    "namespace merged with a value": (
        F + "module.exports = f;",
        "interface A {}\n" + F + "declare namespace f { export type { A }; export let p: A }\nexport = f;",
    ),
    "class syntax": (
        "class A { static #p = 1; static s; constructor(x) { this.x = x; this.y = 1; } m(v) { return A.#p; } }",
        "interface I {}\nabstract class A<T> implements I { static #p: number = 1; static s?: T0; declare y: number;\n"
        "constructor(private readonly x: T) { this.y = 1; }\nabstract z(): void;\n"
        "protected m(this: A<T>, v?: 1): number { return A.#p; } }\ntype T0 = 0;",
    ),
    "fields that the constructor assigns": (
        "class A extends Error { constructor() { super(); this.name = 'A'; this.n = 1; } }",
        "class A extends Error { name: string; n: number; constructor() { super(); this.name = 'A'; this.n = 1; } }",
    ),
    "punctuation": (
        "'use strict'\nvar a = 1\nvar o = { a, 'b': [a].map(x => x) }\no.a = new Date",
        "var a = 0x1;\nvar o = { a: a as 1, b: [a].map<1>((x): 1 => x as 1), }\n;(o as { a: {} }).a = new Date()",
    ),
    "optional chain with a non-null": ("[[1]].pop()?.pop().toFixed();", "[[1]].pop()?.pop()!.toFixed();"),
}

REJECTED = {
    "exported class under another name": (
        "module.exports = class Pool {};\nmodule.exports.size = 1;",
        "class Lake {}\nmodule.exports = Lake;\nmodule.exports.size = 1;\nexport = Lake;",
        "a.ts:1",
    ),
    "local exports that loses its var": (
        "function f() { var exports = module.exports; exports = 1; }",
        "function f() { exports = module.exports; exports = 1; }",
        "a.ts:1",
    ),
    "caught value that hides a name": (
        "var error;\ntry { f(); } catch ({ message }) { f(error); }",
        "var error;\ntry { f(); } catch (error) { const { message } = error as Error; f(error); }",
        "a.ts:2",
    ),
    "caught member that is assigned": (
        "try { f(); } catch ({ message }) { message = ''; }",
        "try { f(); } catch (error) { const { message } = error as Error; message = ''; }",
        "a.ts:1",
    ),
    "exit that is replaced": (
        "process.exit = f;\nif (a) return process.exit(1);",
        "process.exit = f;\nif (a) process.exit(1);",
        "a.ts replaces `process.exit`",
    ),
    "exit of another process": (
        "var process;\nif (a) return process.exit();",
        "var process;\nif (a) process.exit();",
        "a.ts:2",
    ),
    "changed literal": ("const a = 1;\nconst b = 2;", "const a = 1;\nconst b = 3;", "a.ts:2: `3` was `2` (line 2"),
    "changed operator": ("1 == 1;", "1 === 1;", "`===` was `==`"),
    "var to let": ("var a = 1;", "let a = 1;", "`let a = 1` was `var a = 1`"),
    "added guard": ("[1].pop().x;", "[1].pop()?.x;", "was `[1].pop().x`"),
    "added default": ("function f(a) {}", "function f(a = 1) {}", "`1` is not in the original"),
    "removed statement": ("f();\ng();\nh();", "f();\nh();", "a.ts:2: `g();` (line 2 of the original) is missing"),
    "repeated statement": ("f();", "f();\nf();", "`f();` is not in the original"),
    "moved code": ("f();\ng();", "g();\nf();", "code has moved"),
    "moved loop clause": ("for (a;;) {}", "for (;a;) {}", "a.ts:1"),
    "renaming for a default": ("var { a: b } = o;", "var { a = b } = o;", "a.ts:1"),
    "cut optional chain": ("a?.b.c;", "(a?.b as T).c;", "a.ts:1"),
    "line that joins the last": ("var a = f\nb.c = 1", "var a = f\n(b as T).c = 1", "a.ts:"),
    "comparison read as type arguments": ("a<b>(c);", "a<b>(c);", "a.ts:1"),
    "shorthand __proto__": ("x = { __proto__ };", "x = { __proto__: __proto__ as T };", "a.ts:1"),
    "enum for an object": ("const E = { A: 0 };", "enum E { A }", "`enum E { A }` was"),
    "namespace with values": (F, F + "namespace f { export const n = 1; }", "is not in the original"),
    "definite field": ("class A extends B {}", "class A extends B { x!: number }", "write `declare`"),
    "field that hides a prototype's value": (
        "class A { constructor() { this.x = this.x + 1; } }",
        "class A { x: number; constructor() { this.x = this.x + 1; } }",
        "write `declare`",
    ),
    "fields in another order": (
        "class A { constructor() { this.x = 1; this.y = 2; } }",
        "class A { y: 2; x: 1; constructor() { this.x = 1; this.y = 2; } }",
        "write `declare`",
    ),
    "field no longer defined": ("class A { x; }", "class A { declare x: 1; }", "is missing"),
    "dropped import": ("var b = require('./b');", "import b = require('./b');", "drops this import"),
    "reassigned import": ("var b = require('./b');\nb = 1;", "import b = require('./b');\nb = 1;", "a.ts:1"),
    "named import": ("const { one } = require('./b');\none;", "import { one } from './b';\none;", "at each use"),
    "default import": ("const fn = require('./fn');\nfn();", "import fn from './fn';\nfn();", "or wraps it"),
    "namespace import": ("const b = require('./b');\nb.one;", "import * as b from './b';\nb.one;", "or wraps it"),
    "another name taken": (
        "const { one } = require('./b');\none;",
        "import b = require('./b');\nconst { two: one } = b;\none;",
        "a.ts:1",
    ),
    "names taken in another order": (
        "const { one, two } = require('./b');",
        "import b = require('./b');\nconst { two, one } = b;",
        "a.ts:1",
    ),
    "read that the compiler drops": (
        "const { one, two } = require('./b');\none;",
        "import b = require('./b');\nimport one = b.one;\nimport two = b.two;\none;",
        "a.ts:1",
    ),
    "names taken later": (
        "const { one } = require('./b');\nf();",
        "import b = require('./b');\nf();\nconst { one } = b;",
        "a.ts:",
    ),
    "new name in sight of eval": (
        "const { one } = require('./b');\neval('typeof b');",
        "import b = require('./b');\nconst { one } = b;\neval('typeof b');",
        "a.ts:",
    ),
    "variable that eval could assign": (
        "var b = require('./b');\neval('b = 1'), b;",
        "import b = require('./b');\neval('b = 1'), b;",
        "a.ts:1",
    ),
    "variable that is read before its line": (
        "f();\nvar b = require('./b');\nfunction f() { return b; }",
        "f();\nimport b = require('./b');\nfunction f() { return b; }",
        "a.ts:2",
    ),
    "variable that its own list reads early": (
        "var n = f(), b = require('./b');\nfunction f() { return b; }",
        "var n = f();\n" + B + "function f() { return b; }",
        "a.ts:2",
    ),
    "raised load that Node passed on": (
        "module.exports = require('./b').two;",
        B + "export = b.two;",
        "the names of `./b` no longer reach",
    ),
    "raised loads that show Node more names": (
        "module.exports = { b: require('./b'), make: require('./make') };",
        B + MAKE + "export = { b, make };",
        "could not import `make`",
    ),
    "export list": (F + "module.exports = { f };", F + "export { f };", "add `__esModule`"),
    "another module passed on": (
        "exports.b = require('./b');",
        "import b = require('./fn');\ndeclare const exports: { b: typeof b };\nexports.b = b;\nexport = exports;",
        "a.ts:",
    ),
    "export modifier": ("exports.n = 1;", "export const n = 1;", "add `__esModule`"),
    "function that gains a name": ("module.exports = function () {};", F + "export = f;", "a.ts:1"),
    "arrow that gains a name": ("module.exports = () => 1;", "const f = () => 1;\nexport = f;", "a.ts:"),
    "property that gains a name": ("exports.f = () => 1;", "const f = () => 1;\nexports.f = f;", "a.ts:"),
    "another class under that name": (
        "exports.a = class B {};",
        "class B { f() {} }\nexports.a = B;",
        "is not in the original",
    ),
    "keys hidden in a variable": (
        F + "module.exports = { f };",
        F + "const api = { f };\nexport = api;",
        "could import `f` from the original, and no longer can",
    ),
    "key hidden by a bracket": ("module.exports = { f: x => x };", "export = { f: (x: 1) => x };", "could import `f`"),
    "keys set through the exported name": (
        "module.exports = f;\nmodule.exports.a = 1;\n" + F,
        "export = f;\nf.a = 1;\n" + F,
        "could import `a`",
    ),
    "key that is only hinted": (
        F + "module.exports = { f };",
        F + "export = { f };\n0 && (module.exports.g = 0);",
        "could not import `g`",
    ),
    "re-export hidden in a variable": (
        "module.exports = require('./b');",
        "import b = require('./b');\nexport = b;",
        "the names of `./b` no longer reach",
    ),
    "exports touched in a page": (
        "if (typeof exports === 'object') exports.n = 1;",
        "if (typeof exports === 'object') exports.n = 1;\nexport = exports;",
        "can run as a plain script",
    ),
    "exports restored after another module replaced them": (
        "exports.n = 1;\nf(module);",
        "exports.n = 1;\nf(module);\nexport = exports;",
        "may replace",
    ),
    "field that hides a setter": (
        "class B { set x(v) {} }\nclass A extends B { constructor() { super(); this.x = 1; } }",
        "class B { set x(v: 1) {} }\nclass A extends B { x: 1; constructor() { super(); this.x = 1; } }",
        "write `declare`",
    ),
    "hoisted require": (
        "exports.n = 1;\nrequire('./back');",
        "import './back';\nexports.n = 1;",
        "code has moved",
    ),
    "import raised over an effect": (
        "const n = Date.now();\nrequire('./b');",
        "import './b';\nconst n = Date.now();",
        "code has moved",
    ),
    "stale exports taken for the exported name": (
        F + "module.exports = f;\nexports.n = 1;",
        F + "export = f;\nf.n = 1;",
        "`f` was `exports`",
    ),
    "lazy require made eager": (
        "function f() { return require('./b'); }",
        "import b = require('./b');\nfunction f() { return b; }",
        "a.ts:1",
    ),
    "export equals in a cycle": (
        "module.exports = f;\nrequire('./back');\n" + F,
        "export = f;\nrequire('./back');\n" + F,
        "runs last",
    ),
    "export equals ahead of more exports": (
        F + "module.exports = f;\nmodule.exports.n = 1;",
        F + "export = f;\nmodule.exports.n = 1;",
        "runs last",
    ),
    "export equals ahead of a call that exports": (
        "module.exports = f;\nf();\nfunction f() { module.exports.n = 1; }",
        "export = f;\nf();\nfunction f() { module.exports.n = 1; }",
        "runs last",
    ),
    "export equals of a changed variable": (
        "var x = 1;\nmodule.exports = x;\nx = 2;",
        "var x = 1;\nexport = x;\nx = 2;",
        "runs last",
    ),
    "appended export of another value": (
        F + "module.exports = {};",
        F + "module.exports = {};\nexport = f;",
        "may replace",
    ),
    "appended export of stale exports": (
        F + "module.exports = f;",
        F + "module.exports = f;\nexport = exports;",
        "may replace",
    ),
    "appended export after a condition": (
        F + "if (f.n) module.exports = f;\nrequire('./b');",
        F + "if (f.n) module.exports = f;\nrequire('./b');\nexport = f;",
        "may replace",
    ),
    "export default": (F + "module.exports = f;", F + "export default f;", "use `export =`"),
    "lost shebang": ("#!/usr/bin/env node\n1;", "1;", "`#!` line"),
}

# `LOAD` is `require('./b')` in the original. It becomes `b`, which is imported where `^` stands.
UNRAISABLE = {
    "earlier statement": F + "^f();\nf(LOAD);",
    "earlier declaration": F + "^var x = f(), y = [LOAD];",
    "call": F + "^f(f(), LOAD);",
    "getter": "var o = {};\n^o.use(LOAD);",
    "getter of the target": "var o = {};\n^o.p.q = LOAD;",
    "computed target": "var o = {};\n^o[o] = LOAD;",
    "computed key": "var o = {};\n^o = { [o]: LOAD };",
    "computed method": "var o = {};\n^o = { [o]() {}, p: LOAD };",
    "compound assignment": "var o = {};\n^o.p += LOAD;",
    "assignment": "var o;\n^o = [exports.n = 1, LOAD];",
    "spread": "var o = [];\n^o = [...o, LOAD];",
    "template": "var o = [];\n^o = [`${o}`, LOAD];",
    "class with an effect": F + "^f(class { static n = f(); }, LOAD);",
    "other load": F + "^f(require('./fn'), LOAD);",
    "global": "^setup(LOAD);",
    "global target": "^registry.b = LOAD;",
    "or": "var o;\n^o = o || LOAD;",
    "logical assignment": "var o;\n^o ??= LOAD;",
    "branch": "var o;\n^o = o ? LOAD : 1;",
    "optional call": "var o;\n^o?.(LOAD);",
    "optional key": "var o;\n^o?.[LOAD];",
    "default": "var o = {};\n^var { p = LOAD } = o;",
    "if": "var o;\n^if (o) o = LOAD;",
    "try": "^try { LOAD.two(); } catch {}",
    "loop": "^for (;;) LOAD.two();",
    "arrow": "^exports.f = () => LOAD;",
    "field": "^class A { b = LOAD; }",
    "used twice": "^exports.all = [LOAD, LOAD];",
    "used again later": "^exports.p = LOAD;\nexports.q = LOAD;",
    "deleted": "^delete LOAD;",
    "name that hides a global": "^exports.p = LOAD;\nexports.q = typeof b;",
    "name that is captured": "^exports.p = class b extends LOAD {};",
    "eval": "^exports.p = LOAD;\neval('');",
    "variable not yet declared": "^o.p = LOAD;\nlet o = {};",
    "variable that a call assigns": "var o = {};\nexports.reset = () => { o = {}; };\n^o.p = LOAD;",
    "exports that a call assigns": "exports.reset = () => { exports = {}; };\n^exports.p = LOAD;",
    "module.exports that a call assigns": "exports.f = () => { module.exports = {}; };\n^module.exports.p = LOAD;",
    "module that is handed out": F + "f(module);\n^module.exports.p = LOAD;",
}


def test_a_load_is_not_raised_where_code_could_tell(bench):
    base = {f"{name}.js": it.replace("^", "").replace("LOAD", "require('./b')") for name, it in UNRAISABLE.items()}
    head = {f"{name}.ts": it.replace("^", B).replace("LOAD", "b") for name, it in UNRAISABLE.items()}
    base |= {"swapped.js": "exports.all = [require('./b'), require('./make')];", "fine.js": "require('./b').two();"}
    head |= {"swapped.ts": MAKE + B + "exports.all = [b, make];", "fine.ts": B + "b.two();"}
    base |= {"elided.js": "require('./b').one;", "assigned.js": "require('./b').two();"}
    head |= {"elided.ts": B + "type One = typeof b.one;", "assigned.ts": B + "b.two();\nb = b;"}

    judgement = bench.project(base | OTHERS, head | OTHERS, list(base), whole=False)

    assert {it.file for it in judgement.gates["same program"].findings} == set(head) - {"fine.ts"}


@pytest.mark.parametrize(("before", "after"), ACCEPTED.values(), ids=ACCEPTED)
def test_a_rewrite_passes_every_gate(bench, before, after):
    assert bench.file(before, after, OTHERS).failed == {}


@pytest.mark.parametrize(("before", "after", "reason"), REJECTED.values(), ids=REJECTED)
def test_a_change_is_rejected(bench, before, after, reason):
    findings = bench.file(before, after, OTHERS).findings("same program")
    assert any(reason in finding for finding in findings), findings


def test_restating_module_exports_excuses_nothing_else(bench):
    before, restated = "module.exports = { n: 1 };\n", "export = module.exports as { n: number };"
    assert bench.file(before, before + restated).figures["assertions"] == 1
    assert set(bench.file(before, restated).failed) == {"same program"}
    assert set(bench.file(before, before.replace("1", "2") + restated).failed) == {"same program"}
    assert set(bench.file(before, before + "export = module.exports as any;").failed) == {"no hatches"}
    assert set(bench.file(UMD, UMD.replace("(make)", "(make: () => 1)") + "export = module.exports;").failed) == {
        "no hatches"
    }


def test_es_modules_keep_their_imports(bench):
    b = "export const one = 1, two = 2;\nexport default 3;"
    a = "import three, { one, two } from './b.js';\nexport * from './b.js';\nexport { one as uno };\nawait three;"
    base = {"package.json": '{"type": "module"}', "a.js": a, "b.js": b}
    typed = a.replace("two }", "two, type T }").replace("await three", "await (three as T)")
    assert bench.project(base, {"a.ts": typed, "b.ts": b + "\nexport type T = 3;"}).failed == {}

    unused = {**base, "a.js": "import { one } from './b.js';"}
    findings = bench.project(unused, {"a.ts": unused["a.js"], "b.ts": b}).findings("same program")
    assert "drops this import" in findings[0]


def test_a_change_of_module_format_is_rejected(bench):
    head = {"a.ts": "export const n = 1;", "package.json": '{"type": "module"}'}
    assert (
        'would load this file as "module"'
        in bench.project({"a.js": "exports.n = 1;"}, head).findings("same program")[0]
    )


def test_jsx_keeps_its_factory_and_its_text(bench):
    jsx = "namespace JSX { interface Element {}\ninterface IntrinsicElements { p: {} } }"
    factory = f"export function h() {{}}\ndeclare global {{ {jsx} }}"
    a = "import { h } from './h';\nexport const p = <p>\n  one two\n</p>;"
    base = {"a.js": a, "h.js": "export function h() {}"}
    head = {"a.tsx": a, "h.ts": factory, "tsconfig.json": tsconfig(jsx="react", jsxFactory="h")}
    assert bench.project(base, head).failed == {}
    assert list(bench.project(base, head | {"a.tsx": a.replace("two", "two // why")}).failed) == ["same program"]


def test_a_jsx_attribute_may_gain_braces_unless_its_text_is_then_read_differently(bench):
    jsx = "namespace JSX { interface Element {}\ninterface IntrinsicElements { p: { a: string } } }"
    factory = f"export function h() {{}}\ndeclare global {{ {jsx} }}"
    for text, failed in [("x", []), ("&lt;", ["same program"])]:
        a = f"import {{ h }} from './h';\nexport const p = <p a='{text}' />;"
        braced = a.replace(f"'{text}'", f"{{'{text}' as string}}")
        head = {"a.tsx": braced, "h.ts": factory, "tsconfig.json": tsconfig(jsx="react", jsxFactory="h")}
        assert list(bench.project({"a.js": a, "h.js": "export function h() {}"}, head).failed) == failed


def test_fields_are_only_types_when_the_compiler_does_not_define_them(bench):
    base = {"a.js": "class A {}"}
    head = {"a.ts": "class A { x?: number }", "tsconfig.json": tsconfig(useDefineForClassFields=False)}
    assert bench.project(base, head).failed == {}
    assert list(bench.project({"a.js": "class A { x; }"}, head).failed) == ["same program"]


def test_edits_to_what_the_scope_loads_are_rejected(bench):
    kept = {"b.js": "exports.n = 1;", "c.ts": "export const n = 1;", "tool.js": "1;"}
    code = "require('./b');\nrequire('./c');"
    edited = {path: text.replace("1", "2") for path, text in kept.items()}
    judgement = bench.project({"a.js": code, **kept}, {"a.ts": code, **edited}, ["a.js"])
    assert [it.split(": ")[0] for it in judgement.findings("same program")] == ["b.js:1", "c.ts:1"]
    assert judgement.notes("same program") == ["tool.js:1: new or edited code outside the scope"]


def test_older_typescript_may_gain_types(bench):
    old = "import { Stats } from 'fs';\nexport { Stats };\nexport class A extends Error { n?: Stats }"
    new = old.replace("n?: Stats", "readonly n?: Stats | null")
    assert bench.project({"a.js": "", "old.ts": old}, {"a.ts": "", "old.ts": new}).failed == {}


def test_bom_crlf_and_non_ascii_text(bench):
    before = "\ufeff// 🧮 né\r\nconst naïve = `😀\r\né`;\r\nfunction f(x) { return x + 'ü'; }"
    after = before.replace("(x)", "(x: string)")
    assert bench.file(before, after).failed == {}
    assert bench.file(before, after.removeprefix("\ufeff").replace("\r\n", "\n")).failed == {}
    assert bench.file(before, after.replace("ü", "u").replace("string", "any")).failed == {
        "no hatches": ["a.ts:4: the `any` keyword"],
        "same program": ["a.ts:4: `'u'` was `'ü'` (line 4 of the original)"],
    }


# «» marks what the migration adds.
PROGRAM = """\
'use strict';
const LIMIT = 10;
class Ledger«<T extends { cost: number }>» {
  static count = 0;
  «private» rows«: T[]» = [];
  add(row«: T», twice = false)«: this» {
    if (row.cost > LIMIT && !twice) throw new RangeError(`over ${LIMIT} by far`);
    this.rows.push(row);
    Ledger.count++;
    return this;
  }
  async *drain(...skipped«: number[]») {
    for (let i = 0; i < this.rows.length; i += 1) {
      if (skipped.includes(i) || /^x+$/.test('label')) continue;
      yield await this.rows[i]?.cost;
    }
  }
}
function total(rows«: { cost?: number }[]», { start = 0, step }«: Record<string, number>») {
  let sum = -start;
  for (const row of rows) sum = sum + (row.cost«!» - 2) * step;
  switch (typeof sum) {
    case 'number': break;
    default: sum = 1;
  }
  return sum === 0 ? null : [true, { sum, kind: 'total' }]« as const»;
}
"""
SWAPS = [
    (r"\b\d+\b", "77"), (r"'(?!use)\w+'", "'other'"), ("===", "=="), ("&&", "||"), (r"\|\|", "??"), (r" \+ ", " - "),
    (r"\+=", "-="), (r"\+\+", "--"), (" < ", " <= "), (" > ", " >= "), (r"\btrue\b", "false"), (r"\bfalse\b", "true"),
    (r"\bnull\b", "undefined"), (r"\blet\b", "var"), ("continue", "break"), ("break;", ""), ("await ", ""),
    ("async ", ""), ("static ", ""), (r"\?\.", "."), (r"!(?=t)", ""), (r"-(?=start)", "+"), (r"\.\.\.", ""),
    (" of ", " in "), (r"x\+", "x*"), ("by far", "by"), ("new ", ""), (r"\bsum\b", "other"), (r"\.rows\b", ".cols"),
    (r"return ", ""), (r"\((row\.cost! - 2)\)", r"\1"), (r"\bLIMIT\b", "MOST"),
]  # fmt: skip


def test_every_injected_change_is_caught_on_its_line(bench):
    before, after = re.sub("«.*?»", "", PROGRAM), re.sub("[«»]", "", PROGRAM)
    sites = [(match, new) for old, new in SWAPS for match in re.finditer(old, after)]
    chosen = random.Random(20).sample(sites, 45)
    mutants = {f"m{i}": after[: m.start()] + m.expand(new) + after[m.end() :] for i, (m, new) in enumerate(chosen)}
    files = mutants | {"honest": after}
    judgement = bench.project(
        {f"{name}.js": before for name in files}, {f"{name}.ts": it for name, it in files.items()}
    )
    caught = {(it.file, it.line) for it in judgement.gates["same program"].findings}
    assert caught == {(f"m{i}.ts", after.count("\n", 0, match.start()) + 1) for i, (match, _) in enumerate(chosen)}
    assert not [it for found in judgement.failed.values() for it in found if it.startswith("honest")]
