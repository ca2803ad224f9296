"""Files without "use strict". Node runs each both ways, to show that the gate is right about it."""

import json

import pytest

from oracles import process

RELIES = {
    "implicit global": "function f() { leaked = 1; return 1; }\nexports.r = f();",
    "implicit loop variable": "for (key in { a: 1 }) exports.r = key;",
    "reassigned parameter": "function f(a) { a = 2; return arguments[0]; }\nexports.r = f(1);",
    "forwarded arguments": "function f(a) { a = 2; return Math.max.apply(null, arguments); }\nexports.r = f(1);",
    "written arguments": "function f(a) { arguments[0] = 2; return a; }\nexports.r = f(1);",
    "shifted arguments": "function f(a) { [].shift.call(arguments); return a; }\nexports.r = f(1, 2);",
    "callee": "function f() { return typeof arguments.callee; }\nexports.r = f();",
    "caller": "function f() { return typeof f.caller; }\nexports.r = f();",
    "this in an immediate call": "exports.r = typeof (function () { return this; })();",
    "this in a plain call": "function f() { return typeof this.Math; }\nexports.r = f();",
    "this in a call on null": "var f = function () { return typeof this.Math; };\nexports.r = f.call(null);",
    "frozen object": "var o = Object.freeze({ a: 1 });\no.a = 2;",
    "frozen object passed on": "var o = Object.freeze({ a: 1 });\nfunction set(p) { p.b = 2; }\nset(o);",
    "frozen object exported": (
        "var o = Object.freeze({ a: 1 });\nfunction set(p) { p.a = 2; }\n"
        "Object.assign(exports, exports.api = { o: o, set: set });\nexports.set(exports.o);"
    ),
    "sealed object": "var o = { a: 1 };\nObject.seal(o);\no.b = 2;",
    "getter only": "var o = { get a() { return 1; } };\no.a = 2;",
    "read-only property": "var o = {};\nObject.defineProperty(o, 'a', { value: 1 });\no.a = 2;",
    "function name": "function f() {}\nf.name = 'g';",
    "function in a block": "if (true) { function f() { return 1; } }\nexports.r = f();",
    "with": "with (Math) exports.r = PI;",
    "octal": "exports.r = 010;",
    "eval that declares": "eval('var x = 1');\nexports.r = x;",
}

ORDINARY = {
    "arguments.length": "function f(a, b) { if (arguments.length < 2) b = 1; return arguments.length + b; }\nf(1);",
    "other arguments": "function f(a) { a = a || 1; return [].slice.call(arguments, 1) + arguments[1]; }\nf(0, 1);",
    "loop over the rest": "function f(a) { a = {}; for (var i = 1; i < 2; i++) a.x = arguments[i]; }\nf(0, 1);",
    "arguments read first": "function f(a) { a = [].slice.call(arguments); return a; }\nexports.r = f(1);",
    "default parameter": "function f(a = 0) { a = 2; return arguments[0]; }\nexports.r = f(1);",
    "constructor without new": "function F() { if (!(this instanceof F)) return new F(); this.a = 1; }\nF();",
    "method": "function m() { return this.a; }\nexports.r = { a: 1, m: m }.m();",
    "wrapper given this": "(function () { this.r = 1; }).call(this);",
    "this passed on": "function f() { return Math.max.apply(this, [1]); }\nexports.r = f();",
    "frozen after it is filled": "var o = {};\no.a = 1;\nexports.r = Object.freeze(o);",
    "copy of a frozen object": "exports.d = Object.freeze({ a: 1 });\nvar o = Object.assign({}, exports.d);\no.a = 2;",
    "existing globals": "exports = module.exports = {};\nsetTimeout = setTimeout;",
    "strict function": "function f(a) { 'use strict'; a = 2; return arguments[0]; }\nexports.r = f(1);",
    "function used in its block": "if (true) { function f() { return 1; } exports.r = f(); }",
}

COMPARE = """
const run = (code) => {
  const module = { exports: {} };
  try {
    const wrapper = `(function (exports, module) {${code}\\n})`;
    require("vm").runInNewContext(wrapper, { setTimeout }).call(module.exports, module.exports, module);
    return JSON.stringify(module.exports);
  } catch (error) { return error.name; }
};
const cases = Object.entries(JSON.parse(process.argv[1]));
console.log(JSON.stringify(cases.filter(([, it]) => run(it) !== run(`"use strict";${it}`)).map(([name]) => name)));
"""


def test_node_agrees_with_the_examples(tmp_path):
    finished = process.run(["node", "-e", COMPARE, json.dumps(RELIES | ORDINARY)], tmp_path)
    assert json.loads(finished.output) == list(RELIES)


@pytest.mark.parametrize("code", RELIES.values(), ids=RELIES)
def test_reliance_is_rejected(bench, code):
    findings = bench.file(code, code).findings("same program")
    assert any("a.js relies on sloppy mode" in finding for finding in findings), findings


@pytest.mark.parametrize("code", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_file_is_accepted(bench, code):
    assert bench.file(code, code).findings("same program") == []


def test_the_finding_has_the_line_of_the_migrated_file(bench):
    code = RELIES["reassigned parameter"]
    [finding] = bench.file(code, "type N = number;\n\n" + code.replace("(a)", "(a: N)")).findings("same program")
    assert finding.startswith("a.ts:3: ")


def test_a_strict_original_relies_on_nothing(bench):
    code = "'use strict';\n" + RELIES["reassigned parameter"]
    assert bench.file(code, code).findings("same program") == []
