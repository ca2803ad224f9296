"""Seeded programs, run before and after their rewrites. The judge sees to it that what they print is the same."""

import json
import random
import re

import pytest

from orchestrator.settings import REWRITES
from tests.modern.harness import APPLICATION, node, rewritten, write

RUN_ALL = """
const vm = require("node:vm");
const run = (code) => {
  const lines = [];
  try { vm.runInThisContext(`(function (module, log) {${code}\\n})`)({}, (...values) => lines.push(String(values))); }
  catch (error) { lines.push(error.name); }
  return lines;
};
console.log(JSON.stringify(require("./programs.json").map(run)));
"""


def statements(chance, depth):
    return "\n".join(statement(chance, depth) for _ in range(chance.randint(1, 4)))


def statement(chance, depth):
    a, b, i = chance.choice("abcde"), chance.choice("abcde"), f"i{depth}"
    number = chance.randint(1, 9)
    simple = [
        f"var {a} = {number};",
        f"var {a} = {number}, {b};",
        f"var {a} = {b} + 1;",
        f"var {a};",
        f"var {{ length: {a} }} = later;",
        f"{a} = {number};",
        f"log({a}, {b});",
        f"{a} = String({a});",
        f"later.push(function () {{ return {a}; }});",
        f"log(f{depth}());",
        "log(later.map(function (f) { return f(); }));",
    ]
    if depth == 3 or chance.random() < 0.6:
        return chance.choice(simple)
    body = statements(chance, depth + 1)
    return chance.choice(
        [
            f"if (later.length % 2) {{\n{body}\n}}",
            f"if (later.length % 2) var {a} = {number};",
            f"for (var {i} = 0; {i} < 2; {i}++) {{\n{body}\nlater.push(() => {chance.choice([i, '0'])});\n}}",
            f"for (var {a} of [1, 2]) {{\n{body}\n}}",
            f"switch (later.length) {{\ncase 0:\n{body}\ndefault:\nlog({a});\n}}",
            f"(function {chance.choice(['', b])}({chance.choice(['', a])}) {{\n{body}\n}})({number});",
            f"try {{\n{body}\n}} catch (error) {{ log(error.name); }}",
        ]
    )


def with_variables(chance):
    functions = "".join(f"function f{depth}() {{ return {chance.choice('abcde')}; }}\n" for depth in range(4))
    code = statements(chance, 0) + "\n" + statements(chance, 0)
    tail = "".join(f"var {name};" for name in "abcde" if f"var {name}" not in code or chance.random() < 0.2)
    return f"var later = [];\n{code}\nlog(later.map((f) => f()));\n{functions}{tail}\n"


def with_constructors(chance):
    method = chance.choice(
        [
            "var self = this;\nreturn [1].map(function (n) { return self.size + n; });",
            "var self = this;\nreturn [1].map(function () { return self === this; }, 0);",
            "return [1].map(function (n) { return this.size + n; }.bind(this));",
            "var rest = Array.prototype.slice.call(arguments, 1);\nreturn rest.concat(first);",
            "first = 5;\nreturn arguments.length + first;",
            "if (first === undefined) first = 7;\nreturn first;",
        ]
    )
    parts = [
        f"function Box(size) {{\n{chance.choice(['', 'if (!(this instanceof Box)) return new Box(size);'])}\n"
        "this.size = size;\n}",
        f"Box.prototype.show = function (first) {{\n{method}\n}};",
        "Box.of = function () { return new Box(arguments[0] + arguments.length); };",
        f"function Crate(size) {{\n{chance.choice(['', 'this.size = 0;'])}\nBox.call(this, size + 1);\n}}",
        "Crate.prototype = Object.create(Box.prototype);\nCrate.prototype.constructor = Crate;",
        chance.choice(
            ["", "Crate.prototype.show = function () { return Box.prototype.show.apply(this, arguments); };"]
        ),
    ]
    uses = [
        "log(new Box(1).size);",
        "log(Object.keys(Box.prototype));",
        "var old = Box.prototype.show; Box.prototype.show = function () { return old.call(this, 9); };",
        "log(Box.call({}, 2));",
    ]
    if chance.random() < 0.5:
        parts.insert(chance.randint(0, len(parts)), chance.choice(uses))
    return "\n".join([*parts, "log(Box.of(1, 2).show(3, 4), new Crate(2).show(), new Crate(2) instanceof Box);\n"])


@pytest.mark.parametrize(
    ("make", "expected"),
    [(with_variables, ["const ", "let ", "Text"]), (with_constructors, ["extends", "=>", "...rest"])],
)
def test_generated_programs_print_the_same(tmp_path, make, expected):
    # A function's text changes with its rewrites.
    show = "log = ((say) => (...all) => say(all.flat().map((it) => String(it).replace(/^function[^]*/, 'f'))))(log);\n"
    before = {f"{seed}.js": f"'use strict';\nmodule.exports = 1;\n{make(random.Random(seed))}" for seed in range(250)}

    after, _ = rewritten(tmp_path, before, REWRITES[1:])

    programs = ["'use strict';" + show + text for files in (before, after) for text in files.values()]
    write(tmp_path, {"programs.json": json.dumps(programs), "run.cjs": RUN_ALL})
    printed = json.loads(node(tmp_path, "run.cjs"))
    for path, old, new in zip(before, printed, printed[len(before) :], strict=False):
        assert old == new, f"{before[path]}\n{after[path]}"
    for word in expected:
        assert sum(after[path].count(word) > before[path].count(word) for path in after) > 2, word


def module(chance, number, count):
    others = chance.sample(range(count), 2) if chance.random() < 0.2 else range(number + 1, count)
    lines = []
    for other in [it for it in others if it != number and chance.random() < 0.5]:
        load, name = f"require('./m{other}')", f"m{other}"
        lines += chance.choice(
            [
                [f"const {name} = {load};", f"later.push(() => {name}.value);"],
                [f"const {name} = {load};", f"later.push(() => ({name}.value += 'x'));"],
                [f"later.push(() => {load}.value);"],
                [f"{load};"],
                *[[f"const {{ value: {name} }} = {load};", f"log({name});"]] * (other > number and others[0] > number),
            ]
        )
    lines.insert(chance.choice([0, len(lines), len(lines)]), f"log('m{number}');")
    value = f"'v{number}'"
    exports = [
        f"exports.value = {value};",
        f"const value = {value};\nmodule.exports = {{ value }};",
        f"module.exports.value = {value};\nlater.push(() => exports.value);",
        f"exports = module.exports = function () {{}};\nexports.value = {value};",
    ]
    return "\n".join([*lines, chance.choice(exports)]) + "\n"


def test_generated_modules_print_the_same(tmp_path):
    files = {"package.json": APPLICATION, "index.js": ""}
    for seed in range(40):
        chance = random.Random(seed)
        modules = {f"g{seed}/m{number}.js": module(chance, number, 4) for number in range(4)}
        # In a cycle, CommonJS can hand out an object that is unfinished or is then replaced. A module mends that.
        if any(f"./m{it}'" in text for number, text in enumerate(modules.values()) for it in range(number)):
            for path, text in modules.items():
                text = re.sub(r"(?s)(const value = |exports = module).*", "exports.value = 'v';\n", text)
                modules[path] = re.sub(r"const \{.*\n|log\(m\d\);\n", "", text)
        files |= modules
        files["index.js"] += "".join(f"require('./{path}');\n" for path in modules)
    run = "global.later = []; global.log = console.log; require('.'); log(later.map((it) => it()).join());"

    after, _ = rewritten(tmp_path / "before", files, ["modules"])

    assert node(write(tmp_path / "after", after), "--input-type=commonjs", "-e", run) == node(
        tmp_path / "before", "-e", run
    )
    assert sum(bool(re.search("(?m)^export ", text)) for text in after.values()) > 120
