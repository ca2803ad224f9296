"""Files without "use strict" that some tool makes strict. Node runs each both ways, to show that the gate is right."""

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
    "this in a callback": "[1].forEach(function () { exports.r = typeof this; });",
    "this in a method that is taken off": "var m = { m() { return typeof this; } }.m;\nexports.r = m();",
    "this on a primitive": "function f() { return typeof this; }\nexports.r = f.call(1);",
    "this passed on": "function g() { 'use strict'; return typeof this; }\nfunction f() { return g.call(this); }\n"
    "exports.r = f();",
    "write to a primitive": "function tag(it) { it.code = 1; }\ntag('boom');",
    "write to another's object": "Math.PI = 3;",
    "delete": "function drop(it) { delete it.length; }\ndrop([]);",
    "object that is frozen elsewhere": "var o = {};\n[o].forEach(Object.freeze);\no.a = 1;",
    "object that is frozen in a later turn": "var o = {};\nfor (var i of [1, 2]) { o[i] = i; Object.freeze(o); }",
    "frozen exports": "Object.freeze(exports);\nexports.r = 1;",
    "name of an exported function": "module.exports = function () {};\nmodule.exports.name = 'f';",
    "function's own name": "(function f() { f = 1; })();",
    "arguments handed on": "function set(list) { 'use strict'; list[0] = 2; }\n"
    "function f(a) { set(arguments); return a; }\nexports.r = f(1);",
    "function in a block that hides another": "function f() { return 1; }\n{ function f() { return 2; } }\n"
    "exports.r = f();",
    "eval of any text": "exports.r = eval(['(function () { return typeof th', 'is; })()'].join(''));",
    "eval that declares": "eval('var x = 1');\nexports.r = x;",
}

ORDINARY = {
    "arguments.length": "function f(a, b) { if (arguments.length < 2) b = 1; return arguments.length + b; }\nf(1);",
    "other arguments": "function f(a) { a = a || 1; return [].slice.call(arguments, 1) + arguments[1]; }\nf(0, 1);",
    "loop over the rest": "function f(a) { a = 0; for (var i = 1; i < 2; i++) a += arguments[i]; }\nf(0, 1);",
    "arguments read first": "function f(a) { a = [].slice.call(arguments); return a; }\nexports.r = f(1);",
    "default parameter": "function f(a = 0) { a = 2; return arguments[0]; }\nexports.r = f(1);",
    "constructor without new": "function F() { if (!(this instanceof F)) return new F(); String(this); }\nF();",
    "constructor that is only constructed": "function F() { String(this); }\nnew F();",
    "wrapper given this": "exports.r = (function () { return typeof this; }).call(this);",
    "class": "class A { m() { this.a = 1; } }\nnew A().m();",
    "object that is filled and returned": "function f(k) { var o = {}; o[k] = 1; return o; }\nexports.r = f('a');",
    "prototype and statics": "function F() {}\nF.prototype.a = 1;\nF.b = 2;\nmodule.exports = F;",
    "frozen after it is filled": "var o = {};\no.a = 1;\nexports.r = Object.freeze(o);",
    "exports replaced": "exports = module.exports = {};\nexports.r = 1;",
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
    findings = bench.same_program(code, code, outputs={})
    assert any("a.js relies on sloppy mode" in finding for finding in findings), findings


@pytest.mark.parametrize("code", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_file_is_accepted(bench, code):
    assert bench.same_program(code, code, outputs={}) == []


def test_the_finding_has_the_line_of_the_migrated_file(bench):
    code = RELIES["reassigned parameter"]
    [finding] = bench.same_program(code, "type N = number;\n\n" + code.replace("(a)", "(a: N)"), outputs={})
    assert finding.startswith("a.ts:3: ")


def test_a_strict_original_relies_on_nothing(bench):
    code = "'use strict';\n" + RELIES["reassigned parameter"]
    assert bench.same_program(code, code, outputs={}) == []


def test_a_build_that_keeps_the_mode_needs_the_source_to_keep_it(bench):
    code, strict = RELIES["write to a primitive"], "'use strict';\n"
    assert bench.same_program(code, code) == []
    assert "relies on sloppy mode" in bench.same_program(code, strict + code)[0]
    assert "relies on sloppy mode" in bench.same_program("require('os');\n" + code, "import 'os';\n" + code)[0]
    assert "ran as strict code" in bench.same_program(strict + code, code)[0]
