"""Each type that the worker writes says where it came from."""

import base64
import json
import zlib
from contextlib import closing

import pytest

from oracles.gate import Finding
from orchestrator.contracts import Brief
from orchestrator.workers.compiler import CompilerWorker
from tests.worker.harness import migrate

SOURCES = {
    "text.js": """\
'use strict';
/**
 * @typedef {Object} Margin
 * @property {number} left
 */

/**
 * @param {string} documented
 * @param {Margin} margin
 * @returns {string}
 */
function indent(documented, margin) {
  return ' '.repeat(margin.left) + documented;
}

/** @param {string} contradicted */
function quote(contradicted) {
  return `"${contradicted}"`;
}

function twice(seen, options) {
  return seen * options.factor;
}

function show(mended) {
  return `${mended}`;
}

function untested(unseen) {
  return unseen.trim() + show(true);
}

module.exports = { indent, quote, twice, show, untested };
""",
    "size.js": "'use strict';\nfunction size(promised) {\n  return promised.length;\n}\nmodule.exports = size;\n",
}
CONTRACT = {"size.d.ts": "declare function size(promised: string): number;\nexport = size;\n"}
TEST = """
const text = require('./text');
text.indent('a', { left: 1 }); text.quote(1); text.twice(2, { factor: 2 }); text.show(1); require('./size')('a');
"""
EXPECTED = {
    "Margin": "jsdoc",
    "left": "jsdoc",
    "documented": "jsdoc",
    "margin": "jsdoc",
    "indent": "jsdoc",
    "contradicted": "observed",
    "seen": "observed",
    "options": "observed",
    "mended": "inferred",
    "unseen": "inferred",
    "promised": "declaration file",
    "size": "declaration file",
}


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("origins")
    return folder / "worked", migrate(folder, SOURCES, TEST, others=CONTRACT, contracts={"size.js": "size.d.ts"}).survey


def patch_for(folder, evidence, findings):
    targets = {source: source.replace(".js", ".ts") for source in SOURCES}
    brief = Brief(unit="size.js", sources=SOURCES, targets=targets, evidence=evidence, findings=findings)
    with closing(CompilerWorker()) as worker:
        return worker.attempt(brief, folder)


@pytest.mark.parametrize("findings", [(), (Finding(file="text.ts", line=1, reason="turned down"),)])
def test_a_draft_and_an_attempt_give_each_origin_at_its_line(surveyed, findings):
    folder, survey = surveyed
    patch = patch_for(folder, survey.evidence, findings)
    assert {one.name: one.origin for origins in patch.origins.values() for one in origins} == EXPECTED
    for target, origins in patch.origins.items():
        assert all(one.name in patch.files[target].splitlines()[one.line - 1] for one in origins)


def test_a_survey_that_kept_no_origins_gives_none(surveyed):
    def released(evidence):
        state = json.loads(zlib.decompress(base64.b64decode(evidence["state"])))
        del state["declared"]["claims"]
        return {"draft": None, "state": base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()}

    folder, survey = surveyed
    patch = patch_for(folder, {source: released(one) for source, one in survey.evidence.items()}, ())
    assert patch.done
    assert patch.origins == {}
