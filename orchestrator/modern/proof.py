"""Runs rewritten code: the base's tests as they were, its own tests, and all that has to work in a fresh clone."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from oracles.gate import Finding, GateResult, Subject, Tree
from oracles.runners import TestResult
from orchestrator.contracts import Context, Edits
from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.modern.migrated import Migrated
from orchestrator.modern.steps import Step, edits_of, renames_of
from orchestrator.planner.javascript.jsonc import Document
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.store.schema import digest
from orchestrator.tasks.js_to_ts.baseline import Baseline, Suite
from orchestrator.tasks.js_to_ts.clones import Clones
from orchestrator.tasks.js_to_ts.install import Installation


class Proof:
    def __init__(
        self, base: Snapshot, project: Project, context: Context, installation: Installation, migrated: Migrated
    ) -> None:
        self._migrated = migrated
        self._base, self._project, self._context, self._installation = base, project, context, installation
        command = project.test_command
        self._suite = Suite(context, project, installation, command, str) if command else None

    def furnished(self, name: str, edits: Edits) -> Path:
        folder = self._context.workspace(name, edits)
        self._installation.furnish(folder)
        return folder

    def failure(self, steps: Sequence[Step]) -> str | None:
        """Why these rewrites cannot be kept, if anything fails."""
        key = digest([(step.texts, step.renames) for step in steps])
        found = self._context.remember(f"proof {key}", lambda: self._failure(steps))
        return None if found is None else str(found)

    def type_errors(self, steps: Sequence[Step]) -> list[Finding]:
        """Those that the sources which are migrated already would gain."""
        errors = self._migrated.errors(self.furnished("rewritten", edits_of(steps)))
        return [it for it in errors if (it.file, it.reason) not in self._known_errors]

    @cached_property
    def _known_errors(self) -> set[tuple[str, str]]:
        return {(it.file, it.reason) for it in self._migrated.errors(self.furnished("base", {}))}

    @cached_property
    def _baseline(self) -> Baseline | None:
        return self._suite.baseline() if self._suite else None

    @cached_property
    def _clones(self) -> Clones:
        return Clones(self._project, self._context, tests_pass=bool(self._baseline and not self._baseline.run.code))

    def _failure(self, steps: Sequence[Step]) -> str | None:
        edits, renames = edits_of(steps), renames_of(steps)
        head = EditedTree(self._base, edits)
        if baseline := self._baseline:
            if any(path in edits for path in self._project.test_files):
                self._context.say("Running the base's own tests on the rewritten sources")
                if why := self._test(self._project.base, self._with_old_tests(head, steps), baseline):
                    return f"the base's tests fail with it ({why})"

            def moved(results: Sequence[TestResult]) -> tuple[TestResult, ...]:
                return tuple(it.model_copy(update={"file": renames.get(it.file, it.file)}) for it in results)

            run = baseline.run.model_copy(update={"tests": moved(baseline.run.tests)})
            self._context.say("Running the tests on the rewritten code")
            if why := self._test(head, edits, baseline.model_copy(update={"run": run})):
                return f"the tests fail with it ({why})"
        why = _first_finding(self._clones.judge(head, edits, renames=renames | self._migrated.built_renames(renames)))
        return why and f"a fresh clone would no longer work ({why})"

    def _test(self, before: Tree, edits: Edits, baseline: Baseline) -> str | None:
        assert self._suite
        subject = Subject(before, EditedTree(self._base, edits), self.furnished("rewritten", edits), {})
        return _first_finding(self._suite.judge(subject, self._suite.command, baseline))

    def _with_old_tests(self, head: Tree, steps: Sequence[Step]) -> Edits:
        """The base with only its sources rewritten. With no `type`, Node tells each file's format by its syntax."""
        manifest = Document(read_text(self._project.base, "package.json"))
        manifest.remove(["type"])
        edits: dict[str, bytes | None] = {"package.json": bytes(manifest)}
        renames, sources = renames_of(steps), set(self._project.scope)
        if self._migrated:
            # The compiler goes by `type` alone, so the old tests get what it has built.
            edits |= (output := self._migrated.output(head, self.furnished("built", edits_of(steps))))
            head, built = EditedTree(self._base, {**edits_of(steps), **output}), self._migrated.built_renames(renames)
            sources = {it for it in (*sources, *output) if it.endswith(".js") and output.get(it, True)} | built.keys()
            renames |= built
        for path in sorted(sources):
            source, name = head.read(renames.get(path, path)), posixpath.basename(path)
            if path in renames:
                edits[renames[path]] = f"module.exports = require({f'./{name}'!r});\n".encode()
            elif re.search(rb"(?m)^export default\b", source) and not re.search(rb"""as .module\.exports""", source):
                # Nothing in the result requires it, but the old tests do.
                source += f"\nexport {{ default as 'module.exports' }} from {f'./{name}'!r};\n".encode()
            edits[path] = source
        return edits


def _first_finding(gate: GateResult) -> str | None:
    if gate.result == "pass":
        return None
    # A finding about the package quotes a command's whole output, and one about a file says what is wrong.
    first = min(gate.findings, key=lambda it: it.file == "package.json")
    return " ".join(re.sub(r"(?m)^\s+at .*", "", str(first)).split())[:400]
