"""The judge alone, on rewrites that break a condition."""

import pytest

from tests.modern.harness import APPLICATION, refusals, write

MODULE = "'use strict';\nmodule.exports = 1;\n"

VARIABLES = [
    ("var a = 1; a++;", "const a = 1; a++;", "assigned again"),
    ("f(a); var a = 1;", "f(a); const a = 1;", "before it is set"),
    ("f(); var a = 1; function f() { return a; }", "f(); const a = 1; function f() { return a; }", "before it is set"),
    ("var a = b.on('c', () => a);", "const a = b.on('c', () => a);", "before it is set"),
    ("var a = run(() => a);", "const a = run(() => a);", "before it is set"),
    ("var o = { f: () => a }; o.f(); var a = 1;", "var o = { f: () => a }; o.f(); const a = 1;", "before it is set"),
    (
        "function g(x) { setTimeout(() => a); if (x) return; var a = 1; }",
        "function g(x) { setTimeout(() => a); if (x) return; const a = 1; }",
        "before it is set",
    ),
    ("if (x) { var a = 1; } f(a);", "if (x) { const a = 1; } f(a);", "another variable"),
    ("for (var i = 0; i < 2; i++) f(() => i);", "for (let i = 0; i < 2; i++) f(() => i);", "between turns"),
    ("while (f()) { var a; g(a); a = 1; }", "while (f()) { let a; g(a); a = 1; }", "earlier turn"),
    ("var a = 1; { var a = 2; } f(a);", "const a = 1; { const a = 2; } f(a);", "inner declaration"),
    (
        "switch (x) { case 1: var a = 1; case 2: f(a); }",
        "switch (x) { case 1: let a = 1; case 2: f(a); }",
        "another case",
    ),
    ("var a = 1; eval('a = 2');", "const a = 1; eval('a = 2');", "`eval`"),
    ("f(function a() { var a = 1; g(a); });", "f(function a() { a = 1; g(a); });", "own name"),
    ("function f(a) { var a = 1; }", "function f(a) { let a = 1; }", "only `var`"),
    ("var a = 1;", "const a = 2;", "would change"),
]
CLASS = "class A { constructor() { this.a = 1; } m() {} }"
FUNCTION = "function A() { this.a = 1; } A.prototype.m = function () {};"
BASE = "function B() {}"
CLASSES = [
    (f"new A(); {FUNCTION}", f"new A(); {CLASS}", "above its declaration"),
    *(
        (f"{FUNCTION} {use}", f"{CLASS} {use}", why)
        for use, why in [
            ("function f() { return A(); }", "without `new`"),
            ("function S() { A.call(this); }", "without `new`"),
            ("for (const key in A.prototype) f(key);", "enumerate"),
            ("Object.assign(x, A.prototype);", "enumerate"),
            ("make(A);", "hands it to other code"),
            ("registry.a = A;", "hands it to other code"),
            ("x.constructor.call(y);", "may call it"),
            ("const all = Object.getPrototypeOf(x); Object.keys(all);", "enumerate"),
            ("A = null;", "assigned again"),
        ]
    ),
    (
        "function A() { if (!(this instanceof A)) return new A(); }",
        "class A { constructor() { if (!(this instanceof A)) return new A(); } }",
        "without `new`",
    ),
    (f"{FUNCTION} A.prototype.m = function () {{}};", CLASS, "step by step"),
    (
        f"{BASE} function A() {{ this.a = 1; B.call(this); }} inherits(A, B);",
        f"{BASE} class A extends B {{ constructor() {{ super(); this.a = 1; }} }}",
        "base first",
    ),
    (
        "function A(m) { Error.call(this, m); } inherits(A, Error);",
        "class A extends Error { constructor(m) { super(m); } }",
        "a real `Error`",
    ),
    (
        "function A() { B.call(this); } var B = f(); inherits(A, B);",
        "class A extends B { constructor() { super(); } } var B = f();",
        "not yet known",
    ),
    ("function A() {} A.prototype.m = function m() { m(); };", "class A { m() { m(); } }", "its own name"),
    (FUNCTION, "class A { constructor() { this.a = 1; } m() { f(); } }", "would change"),
]
ARROWS = [
    (f"function f() {{ {before} }}", f"function f() {{ {after} }}", why)
    for before, after, why in [
        ("const self = this; g(function () { this.a = self; });", "g(() => { this.a = this; });", "could not"),
        ("const self = this; g(function () { self(arguments); });", "g(() => { this(arguments); });", "could not"),
        ("const self = this; new (function () { self.a(); })();", "new (() => { this.a(); })();", "could not"),
        ("const self = this; function g() { self.a(); }", "function g() { this.a(); }", "something else"),
        ("let self = this; self = 1;", "self = 1;", "something else"),
    ]
]
PARAMETERS = [
    ("function f(a) { return arguments[0]; }", "function f(a, ...b) { return b[0]; }", "more than a list"),
    ("function f(a) { g([].slice.call(arguments)); }", "function f(a, ...b) { g(b); }", "more than a list"),
    ("function f() { for (;;) g(Array.from(arguments)); }", "function f(...b) { for (;;) g(b); }", "more than a list"),
    ("function f() { g(arguments); }", "function f(...b) { g(b); }", "more than a list"),
    ("function f() { g(b, ...arguments); }", "function f(...b) { g(b, ...b); }", "is taken"),
    ("function f(a) { a = a || 1; }", "function f(a = 1) {}", "would change"),
    ("function f(a) { if (a === undefined) a = 1; } use(f);", "function f(a = 1) {} use(f);", "`length`"),
]
LOCALS = [
    (f"function f(a) {{ {code} }}", f"function f(a) {{ {code.replace('a = g', 'const b = g')} }}", why)
    for code, why in [
        ("later(() => a); a = g(a);", "could read it"),
        ("if (x) { a = g(a); }", "could read it"),
        ("a = g(a); h(arguments);", "could read it"),
        ("a = g(a); h(a);", "would change"),
    ]
]
ONE_FILE = {"variables": VARIABLES, "locals": LOCALS, "classes": CLASSES, "arrows": ARROWS, "parameters": PARAMETERS}


@pytest.mark.parametrize(("kind", "before", "after", "why"), [(k, *it) for k, own in ONE_FILE.items() for it in own])
def test_a_rewrite_in_one_file_is_refused_where_its_condition_fails(kind, before, after, why):
    assert why in "\n".join(refusals(kind, {"a.js": MODULE + before}, {"a.js": MODULE + after}))


def test_a_plain_script_keeps_its_globals():
    assert "is a global" in refusals("variables", {"a.js": "var a = 1;"}, {"a.js": "const a = 1;"})[0]


def test_a_class_is_refused_for_what_another_file_does():
    files = {"a.js": f"{FUNCTION} module.exports = A;", "test/a.js": "const make = require('../a'); make();"}

    (reason,) = refusals("classes", files, {"a.js": f"{CLASS} module.exports = A;"})

    assert "test/a.js:1 calls it without `new`" in reason


def test_sloppy_code_stays_out_of_a_class():
    (reason,) = refusals(
        "classes", {"a.js": "function A() { b = 1; }"}, {"a.js": "class A { constructor() { b = 1; } }"}
    )

    assert "strict code" in reason


OTHERS = {"b.js": "exports.b = 1;", "c.js": "exports.c = 1;"}
B = {"b.js": "export const b = 1;"}
MODULES = [
    ({"a.js": "process.env.A = 1; require('./b');"}, {"a.js": "import './b.js'; process.env.A = 1;"}, "runs first"),
    *(
        ({"a.js": f"{first} require('./b');"}, {"a.js": f"import './b.js'; {first}"}, "runs first")
        for first in [
            "const env = process.env; env.A = 1;",
            "const all = globalThis; all.A = 1;",
            "const done = Object.assign(globalThis, { A: 1 });",
            "if (!A) throw new Error();",
        ]
    ),
    (
        {"a.js": "const { tmpdir } = require('os');", "c.js": "require('os').tmpdir = f;"},
        {"a.js": "import { tmpdir } from 'os';"},
        "replaces `tmpdir`",
    ),
    ({"a.js": "require('./b'); require('./c');"}, {"a.js": "import './c.js'; import './b.js';"}, "another order"),
    ({"a.js": "if (x) require('./b');"}, {"a.js": "import b from './b.js'; if (x) b;"}, "another order"),
    ({"a.js": "require('./b');", "b.js": "if (!module.parent) f();"}, {"a.js": "import './b.js';"}, "who required"),
    ({"a.js": "require('./b');"}, {"a.js": "export {};"}, "other modules"),
    ({"a.js": "total = 1; exports.a = 1;"}, {"a.js": "total = 1; export const a = 1;"}, "strict code"),
    ({"a.js": "var await = 1; exports.a = 1;"}, {"a.js": "var await = 1; export const a = 1;"}, "not parse"),
    ({"a.js": "this.a = 1; exports.b = 1;"}, {"a.js": "this.a = 1; export const b = 1;"}, "outside any function"),
    ({"a.js": "exports.a = module.id;"}, {"a.js": "export const a = module.id;"}, "module.id"),
    ({"a.js": "exports.a = 1; exports.b = 2;"}, {"a.js": "export const b = 1; export const a = 2;"}, "the export"),
    ({"a.js": "let a = 1; module.exports = { a }; a++;"}, {"a.js": "let a = 1; export { a }; a++;"}, "would change"),
    ({"a.js": "module.exports = a; var a = 1;"}, {"a.js": "var a = 1;\nexport default a;"}, "would change"),
    (
        {"a.js": "exports.a = function () { return this; }; exports.a();"},
        {"a.js": "export function a() { return this; } a();"},
        "called on that",
    ),
    ({"a.js": "require('./b').b = 2;"}, B, "stay one object"),
    ({"a.js": "f(require('./b'));"}, B, "stay one object"),
    ({"a.js": "f(require('./b'));"}, {"b.js": "const b = {}; b.b = 1;\nexport default b;"}, "require something else"),
    ({"a.js": "require('proxyquire')('./b', {});"}, B, "loads it anew"),
    ({"a.js": "delete require.cache[require.resolve('./b')];"}, B, "loads it anew"),
    ({"a.js": "require('mock-require')('fs', {});"}, B, "replaces modules"),
    (
        {"a.js": "require('./b');", "b.js": "require('./a');"},
        {"b.js": "import './a.js';"},
        "in a cycle with a.js",
    ),
    (
        {"a.js": "const b = require('./b'); exports.a = 1;", "b.js": "const a = require('./a'); f(a.a);"},
        {"a.js": "import * as b from './b.js'; export const a = 1;", "b.js": "import * as a from './a.js'; f(a.a);"},
        "of its cycle as it loads",
    ),
]


@pytest.mark.parametrize(("before", "after", "why"), MODULES)
def test_a_module_is_refused_where_a_condition_fails(tmp_path, before, after, why):
    files = {"package.json": APPLICATION} | OTHERS | before

    assert why in "\n".join(refusals("modules", files, after, write(tmp_path, files)))
