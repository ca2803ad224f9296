"""Toy plug-ins for reuse and dataflow scheduling.

awaits NAME    the worker does not answer before it has been called for NAME.old
takes SECONDS  the worker needs that long
"""

import os
import re
import time

from oracles.gate import Finding
from orchestrator.contracts import Verdict
from tests.engine import toy
from tests.engine.harness import wait_until

KEYED = "tests.engine.timed:Keyed"
WORKER = "tests.engine.timed:Worker"


class Keyed(toy.Task):
    """The module $TOY_BANNED fails at $TOY_STAGES, unless a worker has written `allowed` in it for $TOY_ALLOWED."""

    def basis(self, brief):
        return [brief.sources, brief.declarations]

    def judge(self, stage, head, folder, files):
        verdict = super().judge(stage, head, folder, files)
        banned = os.environ.get("TOY_BANNED")
        if not banned or stage not in os.environ.get("TOY_STAGES", "unit layer final"):
            return verdict
        texts = {toy.target(path): toy.text(head.read(toy.target(path))) for path in files}
        findings = [
            Finding(file=path, line=1, reason="out of date")
            for path, text in texts.items()
            if f"module {banned}\n" in text and "\nallowed\n" not in text
        ]
        gates = [toy.gate(it.name, [*it.findings, *findings]) if it.name == "typed" else it for it in verdict.gates]
        return Verdict(gates=gates, facts=verdict.facts, figures=verdict.figures)


class Worker(toy.Worker):
    def attempt(self, brief, folder):
        patch = super().attempt(brief, folder)
        source = "".join(brief.sources.values())
        for name in re.findall(r"^awaits (.+)$", source, re.M) if os.environ.get("TOY_AWAIT") else ():
            wait_until(lambda name=name: toy.log_lines(f"call {name}.old"))
        if os.environ.get("TOY_AWAIT"):
            time.sleep(sum(map(float, re.findall(r"^takes (.+)$", source, re.M))))
        if f"module {os.environ.get('TOY_ALLOWED')}\n" in source:
            return patch.model_copy(update={"files": {path: f"{it}allowed\n" for path, it in patch.files.items()}})
        return patch
