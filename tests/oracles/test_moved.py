"""Targets that lie in another folder than their sources. The build writes each where its source was."""

import pytest

from tests.oracles.harness import tsconfig

F = "function f() {}\n"
EARLY = "module.exports = f;\nrequire('./back');\n" + F
LAYOUTS = {"lib": ("lib", "src/lib", [".", "src"]), "src": ("src", "ts", ["src", "ts"])}


@pytest.mark.parametrize(("old", "new", "roots"), LAYOUTS.values(), ids=LAYOUTS)
def test_specifiers_are_meant_from_the_folder_of_the_original(bench, old, new, roots):
    def failed(a, kept, changed=None):
        head = {"tsconfig.json": tsconfig(rootDirs=roots), f"{new}/a.ts": a, **kept, **(changed or {})}
        subject = bench.subject({f"{old}/a.js": EARLY, **kept}, head)
        subject = type(subject)(subject.base, subject.head, subject.folder, {f"{old}/a.js": f"{new}/a.ts"})
        return [str(it) for it in bench.judge.static_gates()[-1].judge(subject).findings]

    late = EARLY.replace("module.exports =", "export =")
    for back in (f"{old}/back.js", f"{new}/back.ts"):
        assert failed(EARLY + "export = f;", {back: "require('./a');"}) == []
        assert "runs last" in failed(late, {back: "require('./a');"})[0]
        assert failed(late, {back: ""}) == []
    [edited] = failed(late, {f"{old}/back.js": ""}, {f"{old}/back.js": "1;"})
    assert edited.startswith(f"{old}/back.js:1: the migrated code loads this file")
    assert "would load" in failed(late, {}, {f"{old}/package.json": '{"type": "module"}'})[0]
