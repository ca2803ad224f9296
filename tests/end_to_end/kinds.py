"""Small projects of three layers, one for each kind of build."""

import json

_TEST = "import assert from 'node:assert';\nimport test from 'node:test';\nimport {{ {} }} from '{}';\n"


def _manifest(**fields):
    return json.dumps({"name": "p", "version": "1.0.0", "scripts": {"test": "node --test"}, **fields}, indent=2) + "\n"


def _test(name, module):
    return _TEST.format(name, module) + f"test('works', () => assert.equal({name}(2), '2.0 kg'));\n"


def _config(**options):
    return json.dumps({"compilerOptions": options, "include": ["src"]}, indent=2) + "\n"


_MODULES = {
    "src/unit.js": "export class Unit {\n  constructor(name) {\n    this.name = name;\n  }\n}\n",
    "src/label.js": "import { Unit } from './unit.js';\n\nexport function label(n, options) {\n"
    "  return `${n.toFixed(options.digits)} ${new Unit('kg').name}`;\n}\n",
    "src/index.js": "import { label } from './label.js';\n\nexport { Unit } from './unit.js';\n\n"
    "export function weigh(n) {\n  return label(n, { digits: 1 });\n}\n",
    "test/weigh.test.js": _test("weigh", "../src/index.js"),
    "package.json": _manifest(type="module", exports="./src/index.js", files=["src"]),
}
_SHOW = {"src/show.ts": "import { weigh } from './index.js';\n\nexport const show = (n: number): string => weigh(n);\n"}
_CHECKED = {
    "package.json": _manifest(
        type="module", scripts={"test": "tsc && node --test"}, devDependencies={"typescript": "5.9.3"}
    ),
    ".gitignore": "node_modules/\ndist/\n",
}
_OPTIONS = {"allowJs": True, "checkJs": True, "module": "nodenext", "target": "es2022"}

KINDS = {
    "modules": _MODULES,
    "own declarations": _MODULES
    | {
        "src/index.d.ts": "export class Unit {\n  constructor(name: string);\n  name: string;\n}\n"
        "export function weigh(n: number): string;\n",
        "src/label.d.ts": "export interface Options {\n  digits: number;\n}\n"
        "export function label(n: number, options: Options): string;\n",
    },
    "checked javascript": _MODULES | _SHOW | _CHECKED | {"tsconfig.json": _config(noEmit=True, **_OPTIONS)},
    "compiled javascript": _MODULES
    | _SHOW
    | _CHECKED
    | {"tsconfig.json": _config(outDir="dist", **_OPTIONS), "test/weigh.test.js": _test("show", "../dist/show.js")},
}
