"""Generates CommonJS modules from the forms of export and import that real code uses.

Each has a function `f`, a class `C`, a number `n`, a symbol `k`, and `see`, which tells what it sees of the others.
"""

import random
from itertools import cycle, islice

DECLARED = """\
function f(x) { return x + 1; }
class C { constructor() { this.size = 1; } }
const n = 1;
const k = Symbol('k');
"""
EACH = "".join(f"$.{name} = {name};\n" for name in ("see", "n", "f", "k", "C"))
ALL = "{ see, n, f, k, C }"
VALUES = "$.n = 1;\n$.k = Symbol('k');\n$.see = see;\n"
ANONYMOUS = VALUES + "$.f = function (x) { return x + $.n; };\n$.C = class {};\n"

EXPORTS = {
    "list": DECLARED + f"module.exports = {ALL};",
    "renamed": DECLARED + "const m = 2;\nmodule.exports = { see, n: m, 'f': f, k, C, extra: n };",
    "comma-first": DECLARED + "module.exports = {\n    see: see\n  , n: n\n  , f: f\n  , k: k\n  , C: C\n};",
    "mixed": DECLARED + "module.exports = { see, C, k, f(x) { return f(x); }, n: n + 1 };",
    "arrow": DECLARED + "module.exports = { see, C, k, f: x => f(x), n };",
    "getter": DECLARED + "let reads = n;\nmodule.exports = { see, f, C, k, get n() { return reads++; } };",
    "frozen": DECLARED + f"module.exports = Object.freeze({ALL});",
    "variable": DECLARED + f"const all = {ALL};\nmodule.exports = all;",
    "followed": DECLARED + f"module.exports = {ALL};\nf(n);",
    "properties": DECLARED + EACH.replace("$", "exports"),
    "long-properties": DECLARED + EACH.replace("$", "module.exports"),
    "anonymous": ANONYMOUS.replace("$", "exports"),
    "long-anonymous": ANONYMOUS.replace("$", "module.exports"),
    "named-values": VALUES.replace("$", "exports")
    + "exports.f = function inner(x) { return x + 1; }\nexports.C = class Impl {} // The only one.",
    "function": DECLARED + "function main() {}\nmodule.exports = main;\n" + EACH.replace("$", "module.exports"),
    "chain": DECLARED + "function main() {}\nexports = module.exports = main;\n" + EACH.replace("$", "exports"),
    "defined": DECLARED
    + EACH.replace("$", "exports")
    + "Object.defineProperty(exports, '__esModule', { value: true });",
    "late": DECLARED + EACH.replace("$", "exports") + "exports.bump = function () { exports.n = 5; };",
    "guarded": DECLARED + f"if (typeof module !== 'undefined') module.exports = {ALL};",
    "guarded-properties": DECLARED + "if (typeof exports === 'object') {\n" + EACH.replace("$", "exports") + "}",
}
# These have nothing to take by name, so no other module loads them.
LEAVES = {
    "nameless": "module.exports = function () { return see(); };",
    "nameless-class": "module.exports = class { static see() { return see(); } };",
    "class": "module.exports = class Main { static see() { return see(); } };",
    "passed-on": "see();\nmodule.exports = require('./m0');",
    "spread": "module.exports = { ...require('./m0'), see };",
    "passed-on-variable": "see();\nconst all = module.exports = require('./m0');\nString(all);",
    "script": "globalThis.String(see());",
}
# The statement, and what `see` gives of it. `@` is the specifier, and `#` tells one import from the next.
IMPORTS = [
    ("const whole# = require(@);", "whole#.n"),
    ("var whole# = require(@);", "Object.keys(whole#)"),
    ("const { n: n#, f: f# } = require(@);", "n#, typeof f#"),
    ("var { n: n#, f: unused# } = require(@);", "n#"),
    ("const { C: C#, k: k#, n: n# } = require(@);", "typeof C#, typeof k#, n#"),
    ("const n# = require(@).n;\nconst C# = require(@).C;", "n#, typeof C#"),
    ("const whole# = require(@);\nconst { n: n# } = require(@);", "n#, whole#.n"),
    ("const { n: n# = 7, ...rest# } = require(@);", "n#, Object.keys(rest#)"),
    ("let { n: n# } = require(@);\nn# = n# + 1;", "n#"),
    ("require(@);", "0"),
    ("const unused# = require(@);", "0"),
    ("", "require(@).n"),
]
EXTRAS = [
    ("", "0"),
    ("", "0"),
    ("function self() { return typeof this; }", "self()"),
    ("function fails(text) { try { text.tag = 1; return false; } catch (error) { return true; } }", "fails('')"),
    ("function first(a) { a = 2; return arguments[0]; }", "first(1)"),
    ("const { sep } = require('path');", "eval('sep + typeof api + typeof path')"),
    ("function later() { return import('os'); }", "typeof later().then"),
]


def _module(chance: random.Random, export: str, others: list[int], imports: list[tuple[str, str]]) -> str:
    parts = [
        tuple(text.replace("@", f"'./m{other}'").replace("#", str(at)) for text in form)
        for at, (other, form) in enumerate(zip(others, imports, strict=False))
    ]
    parts.append(chance.choice(EXTRAS) if others else EXTRAS[2])
    head = ["'use strict';"] * (chance.random() < 0.5) + [statement for statement, _ in parts if statement]
    return "\n".join([*head, f"function see() {{ return [{', '.join(seen for _, seen in parts)}]; }}", export, ""])


def generate(seed: int) -> dict[str, str]:
    """By path. Each form of export comes twice, and each form of import several times."""
    chance = random.Random(seed)
    exports = [*EXPORTS.values(), *chance.sample(list(EXPORTS.values()), len(EXPORTS))]
    imports = cycle(chance.sample(IMPORTS, len(IMPORTS)))
    files = {}
    for at, export in enumerate(exports):
        others = chance.sample(range(at), min(at, 2)) if "typeof module" not in export or at % 2 else []
        # The last few also load the one after them, which loads them back.
        if at >= len(exports) - 6:
            others = [at + 1 if at % 2 == 0 else at - 1, others[0] if others else 0]
        files[f"lib/m{at}.js"] = _module(chance, export, others, list(islice(imports, 2)))
    for name, export in LEAVES.items():
        others = [] if name == "script" else [chance.randrange(len(exports))]
        files[f"lib/{name}.js"] = _module(chance, export, others, [next(imports)])
    return files
