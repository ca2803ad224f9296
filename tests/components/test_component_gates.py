"""The static gates on components."""

import pytest

from tests.components.apps import CONFIG, component, typed


def judged(bench, before, after, others=None):
    base, head = {"A.vue": before, **(others or {})}, {"A.vue": after, "tsconfig.json": CONFIG, **(others or {})}
    return bench.project(base, head, ["A.vue"])


def test_types_casts_and_the_forms_that_vue_compiles_alike_pass(bench):
    before = component(
        "defineProps(['user']);\nconst emit = defineEmits(['pick']);\nconst text = defineModel();",
        '<p v-if="user.id" @click="emit(\'pick\', $event.target.id)">{{ text }}</p>',
    )
    after = typed(
        "import type { PropType } from 'vue';\n"
        "defineProps({ user: {} as { type: PropType<{ id: number }>; required: true } });\n"
        "const emit = defineEmits<{ pick: [id: string] }>();\n"
        "const text = defineModel({} as { type: PropType<string> });",
        '<p v-if="user!.id" @click="emit(\'pick\', ($event.target as HTMLElement).id)">{{ text }}</p>',
    )
    judgement = judged(bench, before, after)
    assert judgement.failed == {}
    # The condition counts once, though vue-tsc repeats it in the handler.
    assert [cast["line"] for cast in judgement.judge.facts(judgement.subject)["A.vue"]["casts"]] == [3, 5, 9, 9]


def test_an_error_in_a_template_is_found_at_its_line(bench):
    script, template = "const user = { name: 'a' };", "<p>{{ user.nmae }}</p>"
    [finding] = judged(bench, component(script, template), typed(script, template)).failed["strict"]
    assert finding.startswith("A.vue:6: TS2339: Property 'nmae' does not exist")


def test_a_script_without_the_language_is_not_complete(bench):
    text = component("const a = 1;")
    assert judged(bench, text, text).failed == {"complete": ['A.vue:1: it has a script without lang="ts"']}


def test_a_component_that_stays_is_seen_through_its_stand_in(bench):
    script = "import { size } from './B.vue';\nconst twice = size * 2;"
    others = {"B.vue": component("export const size = 1;", attributes=""), "B.vue.d.ts": "export const size: number;"}
    assert judged(bench, component(script), typed(script), others).failed == {}


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (("const a = 1;", "<p>{{ a }}</p>"), ("const a = 1;", "<p>{{ a as any }}</p>"), "6: the `any` keyword"),
        (("defineProps(['a']);",), ("defineProps(['a']);",), "2: the prop `'a'` is typed with `any`"),
        (("defineProps({ a: Object });",), ("defineProps({ a: Object });",), "2: the prop `a` is typed with `any`"),
        (("let a = 1;",), ("// @ts-ignore\nlet a = 1;",), "2: `@ts-ignore` suppresses errors"),
        (("let a = 1;",), ("let a = 1;", "<!-- @vue-skip --><p />"), "6: `@vue-skip` suppresses errors"),
    ],
)
def test_hatches(bench, before, after, reason):
    [finding] = judged(bench, component(*before), typed(*after)).failed["no hatches"]
    assert finding.startswith(f"A.vue:{reason}")


IMPORTS = "import { Teleport as A, Suspense as B } from 'vue';"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (component("let a = 1;"), typed("let a = 2;")),
        (component("let a = 1;", "<p>{{ a }}</p>"), typed("let a = 1;", "<p>{{ a + 1 }}</p>")),
        (component("let a = 1;", "<p>one</p>"), typed("let a = 1;", "<p>two</p>")),
        (component("let a = 1;", '<p @click="a++" />'), typed("let a = 1;", '<p @click.stop="a++" />')),
        (component("let a = [1];", '<p v-for="b in a" />'), typed("let a = [1];", '<p v-for="b in a ?? []" />')),
        (component("let f = () => {};", '<p @click="f" />'), typed("let f = () => {};", '<p @click="f!" />')),
        (component("let a;") + "<style>p { top: 0 }</style>", typed("let a;") + "<style>p { top: 1px }</style>"),
        (component("let a;") + "<style scoped>p {}</style>", typed("let a;") + "<style>p {}</style>"),
        (component("let a;"), typed("let a;", attributes="")),
        # From a type, Vue would make a prop that is false when it is left out.
        (component("defineProps(['on']);"), typed("defineProps<{ on?: boolean }>();")),
        (component("defineProps(['on']);"), typed("defineProps({ on: Boolean });")),
        (component("const on = defineModel();"), typed("const on = defineModel<boolean>();")),
        (component("defineEmits(['a']);"), typed("defineEmits<{ a: []; click: [] }>();")),
        (component(IMPORTS, "<A /><B />"), typed("import { Teleport as B, Suspense as A } from 'vue';", "<A /><B />")),
    ],
)
def test_another_program_is_found(bench, before, after):
    assert "same program" in judged(bench, before, after).failed
