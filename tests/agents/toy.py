"""The engine's toy task, with the gates and figures that matter to agents.

A line that starts with `type`, `cast` or `wide` is only a type. `type any` is a hatch, and each `cast` is an assertion.
`type clash` fails as two declarations of one name do.
"""

import os
import re

from oracles.gate import Finding
from orchestrator.contracts import Patch, Verdict
from tests.agents.messages import CHECK, FINISH, Turn, write
from tests.engine import toy

TASK = "tests.agents.toy:Task"
CASTER = "tests.agents.toy:Caster"
_TYPE = re.compile(r"type |cast|wide")


def program(text):
    lines = enumerate(text.replace("untyped", "typed").splitlines(), 1)
    return [(number, line) for number, line in lines if not _TYPE.match(line)]


class Task(toy.Task):
    def plan(self):
        return super().plan().model_copy(update={"tests": ("test.txt",)})

    def furnish(self, folder):
        """With a hard link, as the real task does."""
        super().furnish(folder)
        if (installed := os.environ.get("TOY_LIBRARY")) and not (folder / "deps/library").exists():
            os.link(installed, folder / "deps/library")

    def judge(self, stage, head, folder, files):
        verdict = super().judge(stage, head, folder, files)
        texts = {toy.target(path): toy.text(head.read(toy.target(path))) for path in files}
        changes = []
        for path in files:
            before = {line for _, line in program(toy.text(self.base.read(path)))}
            added = [(number, line) for number, line in program(texts[toy.target(path)]) if line not in before]
            changes += [
                Finding(file=toy.target(path), line=number, reason=f"`{line}` is new") for number, line in added
            ]
        gates = [
            toy.gate("strict", self._lines(texts, "type clash", "TS2451: Cannot redeclare 'x'.")),
            toy.gate("no hatches", self._lines(texts, "type any", "`any`")),
            toy.gate("same program", changes),
        ]
        figures = {
            "assertions": len(self._lines(texts, "cast", "")),
            "vague_parameters": len(self._lines(texts, "type vague", "")),
        }
        return Verdict(gates=[*verdict.gates, *gates], facts=verdict.facts, figures=figures)


class Caster:
    """Stands where the compiler does. It adds a cast for each `hard` line, and leaves a `too hard` file half done."""

    def attempt(self, brief, folder):
        def typed(source):
            return f"{source}type draft\n" if "too hard" in source else source.replace("untyped", "typed")

        return Patch(
            files={
                brief.targets[path]: typed(text) + "cast\n" * text.count("\nhard")
                for path, text in brief.sources.items()
            }
        )

    def close(self):
        pass


def solved(asked, more=""):
    """The calls that write a unit's files as they should be."""
    current = {target: asked.part(f"Current {target}") for target in asked.targets.values()}
    return [write(target, text.replace("untyped", "typed") + more) for target, text in current.items()]


def at_once(asked, more=""):
    return Turn(calls=[*solved(asked, more), FINISH])


def careful(asked):
    return Turn(calls=[FINISH] if asked.turn else [*solved(asked), CHECK])
