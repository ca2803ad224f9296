"""In a comparison, the compiler worker surveys one unit in the tree that its arm shows."""

from contextlib import closing

from oracles.gate import Finding
from orchestrator.contracts import Brief
from orchestrator.inference.evidence import Shown
from orchestrator.workers.compiler import CompilerWorker
from tests.oracles.harness import tsconfig
from tests.worker import warm
from tests.worker.harness import lay_out

SOURCE, TARGET, STAND_IN = "lib/top/top.js", "src/lib/top/top.ts", "src/lib/low/low.d.ts"
TREE = {
    "package.json": "{}",
    "tsconfig.json": tsconfig({"include": ["src"]}, module="nodenext", lib=["esnext"], rootDirs=["src", "."]),
    SOURCE: "const low = require('../low/low');\nmodule.exports = low.make().length;\n",
    "lib/low/low.js": "exports.make = () => [];\n",
    STAND_IN: "export function make(): unknown;\n",
}


@warm.typist()
def test_a_unit_in_a_new_folder_goes_by_the_stand_in_and_is_surveyed_again_only_if_that_changes(tmp_path):
    shown = Shown(observations=None, excerpts={}, targets={}, entries=(), cyclic=(), width=None)
    evidence = {SOURCE: {"shown": shown.model_dump(mode="json")}}
    brief = Brief(unit=SOURCE, sources={SOURCE: TREE[SOURCE]}, targets={SOURCE: TARGET}, evidence=evidence)
    retry = brief.model_copy(update={"findings": (Finding(file=TARGET, line=1, reason="no"),)})
    folder = lay_out(tmp_path / "tree", TREE)
    with closing(CompilerWorker()) as worker:
        first = worker.attempt(brief, folder)
        assert "low.make() as " in first.files[TARGET]
        assert worker.attempt(retry, folder) is first
        (folder / STAND_IN).write_text("export function make(): string[];\n")
        assert "low.make().length" in worker.attempt(retry, folder).files[TARGET]
