"""In a comparison, the compiler worker infers from what its arm shows and no more."""

import json

import orchestrator
from oracles import process
from orchestrator.inference import evidence
from orchestrator.inference.observations import ByFile
from orchestrator.tasks.js_to_ts.isolation import excerpt
from tests.engine.harness import Project

FILES = {
    "package.json": json.dumps({"name": "tiny", "type": "module", "private": True, "main": "top.js"}),
    "low.js": "export function wrap(stamp) {\n  return { stamp };\n}\n",
    "mid.js": "import { wrap } from './low.js';\n\nexport function pass(stamp) {\n  return wrap(stamp);\n}\n",
    "top.js": "import { pass } from './mid.js';\n\nexport const year = pass(new Date()).stamp.getFullYear();\n",
}


def test_the_arms_differ_since_none_sees_what_it_is_not_shown(tmp_path):
    """Only `top.js` tells that dates are passed. Retrieval shows it to `mid.js`, which it imports, but not further."""
    project = Project.create(tmp_path / "tiny", FILES)
    trials = orchestrator.compare(project.folder, no_tests=True, trees=tmp_path / "trees", jobs=1).trials

    def knowing(arm):
        files = {name: next((tmp_path / f"trees/all-0-{arm}").rglob(f"{name}.ts")) for name in ("low", "mid")}
        return [name for name, file in files.items() if ": Date" in file.read_text()]

    assert {each.arm: knowing(each.arm) for each in trials} == {
        "monolith": ["low", "mid"],
        "durable": [],
        "stateless-rag": ["mid"],
    }
    assert all(each.passed for each in trials) and len({each.tree for each in trials}) == 3
    assert trials[0].figures["assertions"] == 0 < trials[1].figures["assertions"]

    surveys = {value for (value,) in project.query("SELECT value FROM memory WHERE key = 'survey'")}
    (stand_ins,) = (json.loads(each)["declarations"] for each in surveys)
    assert "wrap(stamp: unknown)" in stand_ins["low.js"]["text"]
    assert not any("Date" in each["text"] or "./" in each["text"] for each in stand_ins.values())
    briefs = project.query("SELECT brief FROM attempt WHERE unit = 'low.js' AND run != " + str(trials[0].run))
    assert len(briefs) >= 2 and not any("Date" in brief for (brief,) in briefs)


def test_a_unit_gets_only_the_observations_of_its_own_files(tmp_path):
    (tmp_path / "a.js").write_text("exports.size = function (list) {\n  return list.length;\n};\n")
    (tmp_path / "b.js").write_text("(function (flag) {\n  require('./a').size(['x']);\n})(true);\n")
    seen = evidence.observe(tmp_path, ["a.js", "b.js"], lambda _: process.run(["node", "b.js"], tmp_path))
    own = ByFile(seen).only(["a.js"])
    assert own["files"] == ["a.js"] and "string" in json.dumps(own) and "array" in json.dumps(own)
    assert "boolean" in json.dumps(seen) and "boolean" not in json.dumps(own)


def test_an_excerpt_has_only_whole_statements_and_members_from_the_retrieved_lines():
    text = "const é = 1;\nexports.A = class {\n  a() {\n    one();\n  }\n  b() { two(); }\n};\nthree();\n"
    assert excerpt(text, range(1, 9)) == text
    assert excerpt(text, {1, 2, 3, 6}).split() == [
        "const",
        "é",
        "=",
        "1;",
        "exports.A",
        "=",
        "class",
        "{",
        "b()",
        "{",
        "two();",
        "}",
        "};",
    ]
    assert excerpt(text, {3, 4, 5, 8}).split() == ["three();"]
