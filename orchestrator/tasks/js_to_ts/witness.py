"""Tests types against the values in the base's tests: the survey's drafts, and then the result itself."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from oracles import complete, holds
from oracles.components import is_component
from oracles.gate import Subject
from oracles.holds import Instrumented, Witness, Witnessed
from oracles.node import ServiceFailed
from oracles.runners import TestRun, run_tests
from orchestrator.contracts import Context, Edits
from orchestrator.inference.evidence import Drafts
from orchestrator.planner.javascript import tsconfig
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.tasks.js_to_ts import linters
from orchestrator.tasks.js_to_ts.baseline import Baseline, Suite
from orchestrator.tasks.js_to_ts.config import ROOT
from orchestrator.tasks.js_to_ts.unmoved import unmoved
from orchestrator.tasks.world import users_world


@dataclass(frozen=True)
class Witnessing:
    suite: Suite
    baseline: Baseline
    witness: Witness = field(default_factory=Witness)
    _ahead: dict[tuple[object, ...], Instrumented] = field(default_factory=dict)
    """The last result that was instrumented before its turn."""

    @contextmanager
    def instrumenting(self, subject: Subject, projects: Mapping[str, Sequence[str]]) -> Iterator[None]:
        """Does the first step of `of_result` on another core. Inside, nothing may write to the subject's folder."""
        key = _key(subject, files := complete.targets(subject))
        if not subject.stamp or key in self._ahead or list(projects) != [ROOT] or not self.witness.leaves_room:
            yield
            return
        self._ahead.clear()
        pool = ThreadPoolExecutor(1)
        instrumented = pool.submit(self._instrumented, subject.folder, files)
        # A run that stops ends the compiler only after this has returned.
        pool.shutdown(wait=False)
        yield
        with suppress(ServiceFailed):  # `of_result` meets the failure again.
            self._ahead[key] = instrumented.result()

    def of_result(self, subject: Subject, projects: Mapping[str, Sequence[str]]) -> Witnessed:
        """`projects` has the files of each tsconfig. Their types are tested in turn, as their drafts were."""
        seen = []
        for config, own in projects.items():
            files = {source: target for source, target in complete.targets(subject).items() if target in own}
            with tsconfig.rooted(subject.folder, config):
                ahead = self._ahead.get(_key(subject, files))
                seen.append(self._witnessed(self._context, ahead or self._instrumented(subject.folder, files)))
        return Witnessed(
            contradictions=tuple(it for each in seen for it in each.contradictions),
            notes=tuple(dict.fromkeys(it for each in seen for it in each.notes)),
            places=sum(each.places for each in seen),
            reached=sum(each.reached for each in seen),
            overloads={file: lines for each in seen for file, lines in each.overloads.items()},
        )

    def of_drafts(self, context: Context, config: Edits, drafts: Drafts) -> JsonValue:
        """The contradictions, for the survey to correct. If the witness fails here, the gate says why."""
        written = {path: None if text is None else text.encode(errors="replace") for path, text in drafts.texts.items()}
        edits = {**unmoved(self._project.base).edits, **config, **dict.fromkeys(drafts.targets), **written}
        folder = self._furnished(context, "drafts", edits)
        try:
            seen = self._witnessed(context, self._instrumented(folder, drafts.targets, drafts.ambient))
        except ServiceFailed:
            return []
        return [each.model_dump(mode="json") for each in seen.contradictions]

    @property
    def _context(self) -> Context:
        return self.suite.context

    @property
    def _project(self) -> Project:
        return self.suite.project

    def _instrumented(self, folder: Path, files: Mapping[str, str], declarations: Sequence[str] = ()) -> Instrumented:
        project = self._project
        sources = [it for it in (*project.plan.targets, *project.postponed) if not is_component(it)]
        others = {it: read_text(project.base, it) for it in sources if it not in files}
        files = {source: file for source, file in files.items() if not is_component(file)}
        return self.witness.instrument(folder, files, entries=project.entries, others=others, declarations=declarations)

    def _witnessed(self, context: Context, instrumented: Instrumented) -> Witnessed:
        # The result is mostly the drafts as they were last tested, and then the tests have nothing new to tell.
        traced = context.remember(f"trace {instrumented.digest}", lambda: self._trace(context, instrumented))
        return holds.witnessed(instrumented, holds.Trace.model_validate(traced), self.baseline.run)

    def _trace(self, context: Context, instrumented: Instrumented) -> JsonValue:
        suite, project = self.suite, self._project
        context.say("Testing the types against the values in the tests")
        config = tsconfig.effective(lambda path: read_text(project.base, path), "tsconfig.json")
        edits = linters.turned_off(project, builds_with_tsc=tsconfig.emits_elsewhere(config))
        folder = self._furnished(context, "observe", edits)

        def run() -> TestRun:
            command = suite.installation.command(suite.with_build(suite.command))
            with users_world(context, folder):
                return run_tests(folder, command, self.baseline.patience(project.settings.test_timeout))

        return holds.trace(instrumented, folder, run).model_dump(mode="json")

    def _furnished(self, context: Context, name: str, edits: Edits) -> Path:
        folder = context.workspace(name, edits)
        self.suite.installation.furnish(folder)
        return folder


def _key(subject: Subject, files: Mapping[str, str]) -> tuple[object, ...]:
    return subject.stamp, *sorted(files.items())
