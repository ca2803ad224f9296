"""Gathers the evidence about the base: the types seen in its tests, and the survey."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from oracles import process
from oracles.gate import Tree
from orchestrator.contracts import Context, Edits
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import linters
from orchestrator.tasks.js_to_ts.build import Build, emits_elsewhere
from orchestrator.tasks.js_to_ts.install import Installation
from orchestrator.workers.compiler import evidence
from orchestrator.workers.compiler.evidence import Survey


@dataclass(frozen=True)
class Surveyor:
    context: Context
    base: Tree
    project: Project
    build: Build
    installation: Installation
    """With the dependencies' types."""

    def observe(self, command: str, timeout: float) -> JsonValue:
        self.context.say("Observing types while the tests run")
        edits = linters.turned_off(self.project, builds_with_tsc=emits_elsewhere(self.build.existing))
        folder = self._furnished("observe", edits)

        def run_tests(environment: Mapping[str, str]) -> None:
            with self.context.waiting_for("tests"):
                process.run(self.installation.command(command), folder, env=environment, timeout=timeout)

        observations = evidence.observe(folder, [*self.project.plan.targets, *self.project.postponed], run_tests)
        if isinstance(observations, dict) and not observations.get("facts"):
            self.context.note(
                f"`{command}` ran none of the sources in Node, so no types were observed, and more are `unknown`."
            )
        return observations

    def survey(self, config: Edits, observations: JsonValue) -> Survey:
        self.context.say("Working out declarations")
        project = self.project
        # What is postponed gets real types in its stand-in, so that the scope is not written against `unknown`.
        targets = project.plan.targets | project.postponed
        entries = [file for file in project.entries if file in targets]
        return evidence.survey(
            self._furnished("base", config),
            targets,
            entries,
            observations,
            contracts=self.build.contracts,
            committed=project.javascript,
        )

    def _furnished(self, name: str, edits: Edits) -> Path:
        folder = self.context.workspace(name, edits)
        self.installation.furnish(folder)
        return folder
