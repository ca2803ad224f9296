"""Which components are sources, and what else a project with components needs."""

import json

import pytest

from oracles.tally import tally
from orchestrator.tasks.js_to_ts import hidden_types
from tests.components.apps import component, typed
from tests.planner.trees import project

MANIFEST = {
    "private": True,
    "scripts": {"build": "vite build"},
    "dependencies": {"vue": "^3.4.0"},
    "devDependencies": {"vite": "^5.0.0", "@vitejs/plugin-vue": "^5.0.0"},
}
APP = {
    "package.json": MANIFEST,
    "vite.config.js": "export default { resolve: { alias: { '@': '/src' } } };",
    "src/main.js": "import App from './App.vue';\nconsole.log(App);",
    "src/App.vue": component("import { size } from '@/size';", "<template v-if='size'><script>a b</script></template>"),
    "src/size.js": "export const size = 1;",
}


def test_a_component_keeps_its_name_and_follows_what_it_imports():
    plan = project(APP | {"src/Bare.vue": "<template><p /></template>", "src/Done.vue": typed("let a;")}).plan
    assert plan.targets == {
        "src/App.vue": "src/App.vue",
        "src/Bare.vue": "src/Bare.vue",
        "src/main.js": "src/main.ts",
        "src/size.js": "src/size.ts",
    }
    assert (plan.imports["src/main.js"], plan.imports["src/App.vue"]) == (("src/App.vue",), ("src/size.js",))


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("src/A.vue", "<template lang='pug'>\np\n</template><script>let a</script>", "its template is written in pug"),
        ("src/A.vue", '<script src="./size.js"></script>', "its script is in another file"),
        ("src/A.vue", '<script lang="jsx">let a</script>', "its script is written in jsx"),
        ("src/A.svelte", "<script>let a</script>", ".svelte files are not migrated"),
        ("src/A.astro", "---\nlet a\n---\n<p />", ".astro files are not migrated"),
    ],
)
def test_a_component_that_cannot_be_migrated_is_listed(path, text, reason):
    plan = project(APP | {path: text}).plan
    assert {each.file: each.reason for each in plan.skipped}[path].startswith(reason)
    assert not plan.blocked and path not in plan.targets and "src/App.vue" in plan.targets


def test_the_components_of_vue_2_are_left():
    plan = project(APP | {"package.json": MANIFEST | {"dependencies": {"vue": "^2.7.0"}}}).plan
    assert {each.file: each.reason for each in plan.skipped}["src/App.vue"] == "components need Vue 3.2 or later"
    assert plan.targets.keys() == {"src/main.js", "src/size.js"}


def test_a_syntax_error_blocks_its_component_at_its_line():
    [finding] = project(APP | {"src/A.vue": "<template><p /></template>\n<script>\nlet = = 1\n</script>"}).plan.blocked
    assert str(finding) == "src/A.vue:3: syntax error"


def test_the_ratchet_counts_a_component_by_its_scripts():
    plain, loose = tally([("A.vue", component("let a;\nlet b;")), ("B.vue", typed("let a: any;"))])
    assert [(each.measure, each.line) for each in plain] == [
        ("javascript_files", 1),
        ("javascript_lines", 2),
        ("javascript_lines", 3),
    ]
    assert [(each.measure, each.line) for each in loose] == [("hatches", 2)]


def test_types_that_exports_hide_are_found_also_behind_another_package(tmp_path):
    hiding = {"types": "all.d.ts", "exports": {".": {"import": "./all.mjs", "require": "./all.js"}}}
    packages = {
        "store": (hiding, "export * from 'shim';"),
        "store/node_modules/shim": (hiding, "export {};"),
        "open": (hiding | {"exports": {"import": "./all.mjs", "types": "./all.d.ts"}}, "export {};"),
        "old": ({"types": "all.d.ts"}, "export {};"),
    }
    for name, (manifest, text) in packages.items():
        (home := tmp_path / "node_modules" / name).mkdir(parents=True)
        (home / "package.json").write_text(json.dumps(manifest))
        (home / "all.d.ts").write_text(text)
    app = project(APP | {"src/size.js": "import 'store';\nimport 'open';\nimport 'old';"})
    assert hidden_types.find(app, tmp_path) == {
        "shim": "node_modules/store/node_modules/shim/all.d.ts",
        "store": "node_modules/store/all.d.ts",
    }
