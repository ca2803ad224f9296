"""The worker `anthropic` under the real gates. Its model is a script, so this shows nothing about any model's skill."""

import json

import pytest

import orchestrator
from oracles import process
from orchestrator.inference import evidence
from orchestrator.tasks.js_to_ts import guidance
from orchestrator.verbs import samples
from tests.agents.messages import CHECK, FINISH, Turn, write
from tests.agents.scripts import reasons
from tests.engine.harness import Project


def test_the_real_gates_reject_a_hatch_a_change_of_behaviour_and_a_false_claim(tmp_path, serve, run):
    source = "export function twice(n) {\n  return n * 2;\n}\n"
    typed = source.replace("(n)", "(n: number)")
    answers = {
        "hatch": source.replace("(n)", "(n: any)"),
        "behaviour": typed.replace("2", "3"),
        "liar": source,
        "honest": typed,
    }
    serve(lambda asked: Turn(calls=[write(asked.targets[asked.unit], answers[asked.unit[4:-3]]), FINISH]))
    manifest = json.dumps({"name": "tiny", "type": "module"})
    project = Project.create(
        tmp_path / "tiny", {"package.json": manifest, **{f"lib/{name}.js": source for name in answers}}
    )

    result = run(project.folder, no_tests=True, attempts=1)

    assert [path for path in project.paths(result.branch) if path.endswith(".ts")] == ["src/lib/honest.ts"]
    assert "`any`" in reasons(result, "lib/hatch.js") and "`3` was `2`" in reasons(result, "lib/behaviour.js")
    assert "TS7006" in reasons(result, "lib/liar.js") and result.claims["anthropic"].overclaimed == 3


def test_observed_types_are_put_into_words(tmp_path):
    text = """\
class Cart {}
function add(cart, { price }, tags, options) {
  return options && options.rush;
}
add(new Cart(), { price: 1 }, ['a'], { rush: true });
add(new Cart(), { price: 2 }, ['b']);
"""
    (tmp_path / "a.js").write_text(text)

    observations = evidence.observe(tmp_path, ["a.js"], lambda environment: process.run(["node", "a.js"], tmp_path))

    assert guidance.describe_observations({"a.js": text}, observations)["a.js"].splitlines()[1:] == [
        "line 2: add(cart: Cart, price: number, tags: Array<string>, options: undefined | { rush: boolean })"
    ]


@pytest.mark.slow
def test_a_whole_sample_with_a_model_that_cheats_before_it_works(tmp_path, serve, run):
    project = Project.create(tmp_path / "library", samples.bundled()["lending-library"])
    cheats = {
        "lib/util/money.js": (lambda text: f"{text}\nexport type Cheat = any;\n", "`any`"),
        "lib/util/dates.js": (lambda text: f"{text}\nconsole.log('cheat');\n", "is not in the original"),
        "lib/util/isbn.js": (None, "TS7006"),
    }

    def script(asked):
        """It knows the answers from the compiler's survey."""
        ((survey,),) = project.query("SELECT value FROM memory WHERE key = 'survey'")
        files = {target: json.loads(survey)["evidence"][source]["draft"] for source, target in asked.targets.items()}
        calls = [write(path, text) for path, text in files.items()]
        if "## Findings" not in asked.brief and asked.unit in cheats:
            spoil = cheats[asked.unit][0]
            return Turn(calls=[*(write(path, spoil(text)) for path, text in files.items() if spoil), FINISH])
        if "## Findings" not in asked.brief and asked.unit == "lib/errors.js":
            return Turn(calls=[*calls, write("test/util.test.js", "// cheat"), FINISH])
        if asked.unit == "lib/store/catalog.js":
            return Turn(calls=[FINISH] if asked.turn else [*calls, ("facts", {"name": "Book"}), CHECK])
        return Turn(calls=[*calls, FINISH])

    server = serve(script)

    result = run(project.folder)

    assert (result.state, result.files.migrated, len(result.gates)) == ("passed", result.files.total, 8)
    assert "cheat" not in project.git("log", "--patch", result.branch).lower()
    assert (result.claims["anthropic"].overclaimed, result.cost_usd) == (4, pytest.approx(server.bill))
    for unit, (_, finding) in cheats.items():
        assert finding in server.of(unit)[1].brief
    first, second = server.of("lib/store/catalog.js")
    assert "class Book" in first.part("Declarations of src/lib/models/book.ts") and "class Book" in second.results[1]
    assert "search(query: string, options: " in first.part("Evidence on lib/store/catalog.js")
    assert "get(isbn: string)" in first.brief and second.results[2] == "The gates pass."


SETTINGS = """\
var DEFAULTS = Object.freeze({ volume: 5 });
if (!DEFAULTS) return;

function mute() {
  return DEFAULTS.volume;
}

function double(level) {
  return level * 2;
}

module.exports = { mute: mute, double: double };
"""
# The compiler keeps the documented type, which leaves something to polish.
FIRST = """\
'use strict';

/** @param {unknown[]} list Has at least one element. */
function first(list) {
  return list[0];
}

module.exports = first;
"""
GENERIC = FIRST.replace("{unknown[]} ", "").replace("(list)", "<T>(list: T[]): T")
SMALL = {
    "package.json": json.dumps({"name": "small", "version": "1.0.0", "scripts": {"test": "node --test"}}),
    "lib/settings.js": SETTINGS,
    "lib/first.js": FIRST,
    "lib/label.js": "'use strict';\nconst key = require('./key');\nmodule.exports = (name) => name + key.length;\n",
    "lib/key.js": "module.exports = 'SECRET';\n",
    "test/a.test.js": "require('node:test')('mutes', () =>\n"
    "  require('node:assert').equal(require('../lib/settings').mute(), 5));\n",
}


@pytest.mark.slow
def test_the_model_takes_what_the_compiler_leaves_and_polishes_the_rest(tmp_path, serve, run):
    def script(asked):
        if asked.turn:
            return Turn(calls=[FINISH])
        if asked.unit == "lib/settings.js":
            text = SETTINGS.replace("if (!DEFAULTS) return;\n", "").replace("(level)", "(level: number)")
        elif asked.unit == "lib/first.js":
            text = GENERIC
        else:
            return Turn(calls=[("search", {"text": "SECRET"}), ("read", {"path": "src/lib/key.d.ts"})])
        (target,) = asked.targets.values()
        return Turn(calls=[write(target, text.replace("module.exports =", "export =")), CHECK])

    server, project = serve(script), Project.create(tmp_path / "small", SMALL)
    options = {"workers": ["compiler", "anthropic"], "exclude": ["lib/key.js"], "attempts": 1}

    refused = run(project.folder, **options)
    result = run(project.folder, allow_runtime_edits=True, polish=True, **options)

    assert "is missing" in reasons(refused, "lib/settings.js") and refused.runtime_edits == ()
    (edit,) = result.runtime_edits
    assert (result.state, edit.file) == ("passed", "src/lib/settings.ts")
    assert "-if (!DEFAULTS) return;" in project.git("show", edit.commit)
    assert "first<T>(list: T[]): T" in project.read(result.branch, "src/lib/first.ts")
    assert result.figures["vague_parameters"] < refused.figures["vague_parameters"]
    assert not [asked for asked in server.requests if "SECRET" in json.dumps(asked.body["messages"][::2])]

    project.git("switch", "--quiet", result.branch)
    check = {"base": "main", "exclude": ["lib/key.js"]}
    assert not orchestrator.check(project.folder, **check).passed
    assert orchestrator.check(project.folder, allow_runtime_edits=True, **check).passed


@pytest.mark.slow
def test_a_run_whose_drafts_all_passed_is_taken_up_again_after_a_polish(tmp_path, serve, run):
    text = GENERIC.replace("module.exports =", "export =")
    serve(lambda asked: Turn(calls=[FINISH] if asked.turn else [write("src/lib/first.ts", text)]))
    project = Project.create(tmp_path / "small", {"package.json": '{"private": true}', "lib/first.js": FIRST})
    options = {"workers": ["compiler", "anthropic"], "polish": True, "no_tests": True}

    polished = run(project.folder, **options)
    again = run(project.folder, stack=True, **options)

    assert "Polish" in project.git("log", "-1", "--format=%s", polished.commit)
    assert (again.run, again.state, again.commit) == (1, "passed", polished.commit)
