"""The task itself: its briefs, and the gates of each stage."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from oracles import process
from oracles.errors import StepstoneError
from oracles.gate import Finding, Subject, Tree
from oracles.tests import TestsGate
from oracles.typescript import SOURCE, Judge
from orchestrator.agents import AgentBrief
from orchestrator.contracts import Brief, Context, Edits, Plan, Settings, Stage, Verdict
from orchestrator.planner.packages import Packages, read_text
from orchestrator.planner.project import Project
from orchestrator.tasks.js_to_ts import bystanders, guidance, manifest
from orchestrator.tasks.js_to_ts.install import Installation, InstallFailed
from orchestrator.tasks.js_to_ts.preparation import Preparation
from orchestrator.tasks.js_to_ts.stale import Stale
from orchestrator.tasks.world import users_world
from orchestrator.workers.compiler.changes import gist
from orchestrator.workers.compiler.evidence import Survey


class JsToTs:
    _prepared: Preparation
    """`prepare` or `check` sets it."""

    def __init__(self, base: Tree, settings: Settings) -> None:
        self._base = base
        self._settings = settings
        self._judge = Judge()

    @functools.cached_property
    def _project(self) -> Project:
        return Project(self._base, self._settings)

    @property
    def _survey(self) -> Survey:
        return self._prepared.survey

    def plan(self) -> Plan:
        return self._project.plan

    def prepare(self, context: Context) -> None:
        if self._project.scope:
            self._prepared = Preparation(self._base, self._settings, self._project, context)
            self._prepared.complete()

    def scaffold(self, migrated: frozenset[str]) -> Edits:
        return self._prepared.scaffold.files(migrated) if migrated else {}

    def furnish(self, folder: Path) -> None:
        self._prepared.installation.furnish(folder)

    def brief(
        self, files: Sequence[str], facts: Mapping[str, Mapping[str, JsonValue]], findings: Sequence[Finding]
    ) -> Brief:
        targets = self.plan().targets
        used = {other for file in files for other in self._prepared.used_by(file)}
        declared = self._prepared.merged_declarations
        merged = {path: declared[path] for path in sorted(used) if path in declared}
        return Brief(
            unit=files[0],
            sources={file: read_text(self._base, file) for file in files},
            targets={file: targets[file] for file in files},
            declarations=merged
            | {
                targets[file]: declaration
                for file in sorted(used.difference(files))
                if isinstance(declaration := facts.get(file, {}).get("declaration"), str)
            },
            evidence={file: self._survey.evidence[file] for file in files if file in self._survey.evidence},
            findings=tuple(findings),
        )

    def basis(self, brief: Brief) -> JsonValue:
        """Not the survey's working state, which can differ where the draft does not.

        A dependency counts by its declarations, the same whether it is merged, migrated or has a stand-in.
        """
        targets, known = self.plan().targets, self._survey.declarations
        used = {key for file in brief.sources for key in self._survey.uses.get(file, ())} - brief.sources.keys()
        views = {targets.get(key, key): known[key].text for key in used if key in known} | brief.declarations
        views = {path: gist(text) for path, text in views.items()}
        drafts = {file: self._prepared.draft(file) for file in brief.sources}
        return [dict(sorted(each.items())) for each in (brief.sources, brief.targets, views, drafts, self._rules)]

    def guide(self, brief: Brief) -> AgentBrief:
        # A dependency that stays JavaScript is known by its stand-in.
        used = sorted({key for file in brief.sources for key in self._survey.uses.get(file, ())} - brief.sources.keys())
        unmigrated = [key for key in used if self.plan().targets.get(key) not in brief.declarations]
        stand_ins = {each.path: each.text for key in unmigrated if (each := self._survey.declarations.get(key))}
        observed = {file: text for file in brief.sources if (text := self._prepared.observed_types.get(file))}
        return AgentBrief.model_validate(
            dict(
                brief,
                instructions=guidance.INSTRUCTIONS,
                declarations=brief.declarations | stand_ins,
                evidence=observed,
            )
        )

    def derived_from(self, path: str) -> list[str]:
        return [self._survey.declarations[path].path] if path in self._survey.declarations else []

    def measure(self, head: Tree, folder: Path, files: Sequence[str]) -> dict[str, float]:
        scope: dict[str, str | None] = {file: self.plan().targets[file] for file in files}
        return self._judge.figures(Subject(self._base, head, folder, scope), whole=False)

    def judge(self, stage: Stage, head: Tree, folder: Path, files: Sequence[str]) -> Verdict:
        targets = self.plan().targets
        scope: dict[str, str | None] = {file: targets[file] for file in files}
        if stage == "final":
            # What stayed JavaScript is in the scope too, so that "complete" names it.
            subject = Subject(self._base, head, folder, dict.fromkeys(self._project.scope) | scope)
            verdict = self._judge_whole(subject, self._scripts_before_tests(head, folder))
            return self._with_remarks(self._with_merged(verdict, folder), folder, files) if files else verdict
        subject = Subject(self._base, head, folder, scope)
        gates = self._judge.static_gates(whole=False, incremental=stage == "layer")
        verdict = Verdict(gates=tuple(gate.judge(subject) for gate in gates))
        excused = {"same program"} if self._settings.allow_runtime_edits else set()
        if stage == "layer" or {gate.name for gate in verdict.gates if gate.result != "pass"} - excused:
            return verdict
        return Verdict(gates=verdict.gates, facts=self._judge.facts(subject))

    def check(self, context: Context, head: Tree, edits: Edits) -> Verdict:
        if not self._project.scope:
            raise StepstoneError(
                "There is no JavaScript to migrate at the base: its sources are TypeScript already.",
                "Give --base a commit from before the migration.",
            )
        self._prepared = Preparation(self._base, self._settings, self._project, context)
        installation = Installation(context, "head", head)
        try:
            folder = installation.ensure(edits, "the dependencies of HEAD", again=True)
        except InstallFailed:
            # Most often `prepare` met a type error, and the gates say more about that than npm does.
            folder = installation.ensure(edits, "them again, without scripts,", scripts=False, again=True)
            context.note(f"`{installation.manager.name} install` fails at HEAD unless its scripts are turned off.")
        return self._judge_whole(Subject(self._base, head, folder, dict.fromkeys(self._project.scope)), ())

    def close(self) -> None:
        self._judge.close()

    @functools.cached_property
    def _rules(self) -> dict[str, str]:
        """What decides a verdict, besides the code."""
        sources = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SOURCE.rglob("*.ts"))))
        return {"config": self._prepared.config.rules, "judge": sources.hexdigest()}

    def _with_merged(self, verdict: Verdict, folder: Path) -> Verdict:
        """The build compiles the merged files too, so a new error in one fails the strict gate."""
        errors = bystanders.new_errors(bystanders.merged(self._project), folder, self._prepared.base_with_config)
        gates = [
            gate.model_copy(update={"result": "fail", "findings": (*gate.findings, *errors)})
            if errors and gate.name == "strict" and gate.result != "could not run"
            else gate
            for gate in verdict.gates
        ]
        return verdict.model_copy(update={"gates": tuple(gates)})

    def _with_remarks(self, verdict: Verdict, folder: Path, files: Sequence[str]) -> Verdict:
        """Adds what the user should look at, though it fails no gate."""
        project, build = self._project, self._prepared.build
        notes = {
            "complete": Stale(project, build, {file: project.plan.targets[file] for file in files}).findings(),
            "strict": bystanders.new_errors(bystanders.find(project, build), folder, self._prepared.base_with_config),
        }
        bugs = tuple(
            bug for bug in self._survey.bugs if bug.file not in {*project.postponed, *project.merged.stand_ins}
        )
        gates = [gate.model_copy(update={"notes": (*gate.notes, *notes.get(gate.name, ()))}) for gate in verdict.gates]
        return verdict.model_copy(update={"gates": tuple(gates), "bugs": bugs})

    def _scripts_before_tests(self, head: Tree, folder: Path) -> list[str]:
        """What has to run first, in the cases where the tests gate would not know to."""
        old, new = self._project.packages.root.scripts, Packages(head).root.scripts
        # What the base's install generated may have been built from the old sources.
        if self._prepared.installation.generates and "prepare" in old:
            return ["prepare"]
        if self._project.merged.beside:
            return [manifest.build_script(self._project, self._prepared.build)]
        if self._prepared.baseline is None or new.get("pretest") == old.get("pretest"):
            return []
        # The user's own npm settings may turn `pretest` off.
        hooks_off = process.run(["npm", "config", "get", "ignore-scripts"], folder).output.strip() == "true"
        return [manifest.build_script(self._project, self._prepared.build)] if hooks_off else []

    def _judge_whole(self, subject: Subject, scripts: Sequence[str]) -> Verdict:
        gates = [gate.judge(subject) for gate in self._judge.static_gates()]
        debt, figures = self._judge.debt_gate().judge(subject), self._judge.figures(subject)
        if self._prepared.baseline and (command := self._project.test_command):
            self._prepared.context.say(f"Running `{command}` on the result")
            steps = [*(f"{self._project.manager.name} run {name}" for name in scripts), command]
            command = self._prepared.installation.command(" && ".join(steps))
            tests = TestsGate(
                command, self._prepared.baseline.run, self._project.test_files, self._settings.test_timeout
            )
            with users_world(self._prepared.context, subject.folder):
                gates.append(tests.judge(subject))
        return Verdict(gates=(*gates, debt), figures=figures)
