"""The task itself: its briefs, and the gates of each stage."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from oracles import complete, process
from oracles.errors import StepstoneError
from oracles.gate import Finding, GateResult, Subject, Tree
from oracles.holds import TYPES_HOLD, Witnessed
from oracles.node import ServiceFailed
from oracles.typescript import SOURCE, Judge
from orchestrator.agents import AgentBrief
from orchestrator.contracts import Brief, Context, Edits, Patch, Plan, Retrieve, Settings, Stage, Verdict
from orchestrator.inference.changes import gist
from orchestrator.inference.evidence import Survey
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.paths import is_declaration
from orchestrator.tasks.js_to_ts import clones, committed_output, guidance, other_typescript, shipped
from orchestrator.tasks.js_to_ts.install import TIMEOUT, Installation, InstallFailed
from orchestrator.tasks.js_to_ts.member_exports import Exports
from orchestrator.tasks.js_to_ts.preparation import Preparation
from orchestrator.tasks.js_to_ts.review import Reviewer


class JsToTs:
    _prepared: Preparation
    _clones: clones.Clones
    """`prepare` or `check` sets these."""

    def __init__(self, base: Tree, settings: Settings) -> None:
        self._base = base
        self._settings = settings
        self._judge = Judge()
        self._reviewer = Reviewer(self._judge)
        self._exports: Exports | None = None
        self._retrieve: Retrieve | None = None
        self._last_shipped: tuple[object, shipped.Shipped] | None = None

    @functools.cached_property
    def _project(self) -> Project:
        return Project(self._base, self._settings)

    @property
    def _survey(self) -> Survey:
        return self._prepared.survey

    @functools.cached_property
    def _plan(self) -> Plan:
        project = self._project
        return project.plan.model_copy(update={"checks": clones.listed(project) if project.scope else ()})

    def plan(self) -> Plan:
        return self._plan

    def isolate(self, retrieve: Retrieve) -> None:
        self._retrieve = retrieve

    def prepare(self, context: Context) -> None:
        if self._project.scope:
            self._begin(context)
            self._prepared.complete(self._retrieve)
            if self._project.plan.targets and (groups := self._prepared.config.groups):
                self._exports = Exports(self._prepared.build, groups, self._judge)

    def scaffold(self, migrated: frozenset[str]) -> Edits:
        return self._prepared.formatter.scaffold(self._prepared.scaffold.files(migrated)) if migrated else {}

    def tidy(self, patch: Patch) -> Patch:
        return self._prepared.formatter.patch(patch)

    def built(self, edits: Edits) -> Edits:
        return committed_output.output(self._prepared, edits)

    def furnish(self, folder: Path) -> None:
        self._prepared.installation.furnish(folder)
        if self._exports:
            self._exports.lay(folder)

    def brief(
        self, files: Sequence[str], facts: Mapping[str, Mapping[str, JsonValue]], findings: Sequence[Finding]
    ) -> Brief:
        targets = self.plan().targets
        used = {other for file in files for other in self._prepared.used_by(file)}
        declared = self._prepared.merged_declarations
        merged = {path: declared[path] for path in sorted(used) if path in declared}
        sources = {file: read_text(self._base, file) for file in files}
        return Brief(
            unit=files[0],
            sources=sources,
            targets={file: targets[file] for file in files},
            declarations=merged
            | {
                targets[file]: declaration
                for file in sorted(used.difference(files))
                if isinstance(declaration := facts.get(file, {}).get("declaration"), str)
            },
            evidence=self._prepared.evidence(sources, is_first=not findings),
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
        if path not in self._survey.declarations:
            return []
        return sorted({self._survey.declarations[path].path, self._prepared.scaffold.stand_in(path)})

    def measure(self, head: Tree, folder: Path, files: Sequence[str]) -> dict[str, float]:
        scope: dict[str, str | None] = {file: self.plan().targets[file] for file in files}
        return self._judge.figures(Subject(self._base, head, folder, scope), whole=False)

    def polish_rules(self) -> str:
        return guidance.POLISH

    def review(self, head: Tree, folder: Path, files: Sequence[str]) -> Verdict:
        targets = self.plan().targets
        return self._reviewer.review(Subject(self._base, head, folder, {file: targets[file] for file in files}))

    def judge(self, stage: Stage, head: Tree, folder: Path, files: Sequence[str]) -> Verdict:
        targets = self.plan().targets
        scope: dict[str, str | None] = {file: targets[file] for file in files}
        outputs = {file: output for file in files if (output := self._prepared.build.output(targets[file]))}
        if stage == "final":
            # What stayed JavaScript is in the scope too, so that "complete" names it.
            subject = Subject(self._base, head, folder, dict.fromkeys(self._project.scope) | scope, outputs)
            verdict = self._judge_whole(subject, self._steps_before_tests() if files else ())
            if not files:
                return verdict
            return self._with_remarks(self._with_merged(verdict, folder), folder)
        subject = Subject(self._base, head, folder, scope, outputs)
        if stage == "layer" or not self._has_all_drafts(subject):
            return self._judge_part(stage, subject)
        # The final verdict mostly follows on this very tree. It then finds the build made, and the files proven.
        subject, _ = self._with_build(subject)
        with self._instrumenting(subject):
            return self._judge_part(stage, subject)

    def _has_all_drafts(self, subject: Subject) -> bool:
        if self._exports or not self._prepared.build.script:
            return False
        drafts = {file: text for file in self.plan().targets if (text := self._prepared.draft(file))}
        return drafts.keys() == subject.scope.keys() and all(
            read_text(subject.head, self.plan().targets[file]) == text for file, text in drafts.items()
        )

    def _instrumenting(self, subject: Subject) -> AbstractContextManager[None]:
        witnessing = self._prepared.witnessing
        return witnessing.instrumenting(subject, self._judge.projects(subject)) if witnessing else nullcontext()

    def _judge_part(self, stage: Stage, subject: Subject) -> Verdict:
        gates = self._judge.static_gates(whole=False, incremental=stage == "layer")
        verdict = Verdict(gates=tuple(gate.judge(subject) for gate in gates))
        excused = {"same program"} if self._settings.allow_runtime_edits else set()
        if stage == "layer" or {gate.name for gate in verdict.gates if gate.result != "pass"} - excused:
            return verdict
        return Verdict(gates=verdict.gates, facts=self._judge.facts(subject))

    def judge_clone(self, head: Tree, edits: Edits, folder: Path, files: Sequence[str]) -> Verdict:
        def proven() -> dict[str, bytes]:
            made = self._shipped(Subject(self._base, head, folder, dict.fromkeys(self._project.scope)))
            return {path: made.texts[file] for file, path in made.paths.items()}

        gate = self._clones.judge(head, edits, proven)
        broken = self._prepared.scaffold.branch(frozenset(files)).broken if files else ()
        return Verdict(gates=(_with_findings(gate, gate.name, broken),))

    def check(self, context: Context, head: Tree, edits: Edits) -> Verdict:
        if not self._project.scope:
            raise StepstoneError(
                "There is no JavaScript to migrate at the base: its sources are TypeScript already.",
                "Give --base a commit from before the migration.",
            )
        self._begin(context)
        installation = Installation(context, "head", head)
        try:
            folder = installation.ensure(edits, "the dependencies of HEAD", again=True)
        except InstallFailed:
            # Most often `prepare` met a type error, and the gates say more about that than npm does.
            folder = installation.ensure(edits, "them again, without scripts,", scripts=False, again=True)
            context.note(f"`{installation.manager.name} install` fails at HEAD unless its scripts are turned off.")
        verdict = self._judge_whole(Subject(self._base, head, folder, dict.fromkeys(self._project.scope)), ())
        if any(gate.name == "tests" and gate.result != "pass" for gate in verdict.gates):
            context.note("The still works and types hold gates were not run, since the tests fail.")
            return verdict
        return verdict.joined(self.judge_clone(head, edits, folder, ()))

    def close(self) -> None:
        self._judge.close()
        self._reviewer.close()
        if hasattr(self, "_prepared"):
            self._prepared.close()

    def _begin(self, context: Context) -> None:
        self._prepared = Preparation(self._base, self._settings, self._project, context)
        baseline = self._prepared.baseline
        self._clones = clones.Clones(self._project, context, tests_pass=bool(baseline and not baseline.run.code))

    @functools.cached_property
    def _rules(self) -> dict[str, str]:
        """What decides a verdict, besides the code."""
        sources = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SOURCE.rglob("*.ts"))))
        return {"config": self._prepared.config.rules, "judge": sources.hexdigest()}

    def _with_merged(self, verdict: Verdict, folder: Path) -> Verdict:
        """The build compiles the merged files too, so a new error in one fails the strict gate."""
        errors = other_typescript.new_errors(
            other_typescript.merged(self._project), folder, self._prepared.base_with_config
        )
        gates = [_with_findings(gate, "strict", errors) for gate in verdict.gates]
        return verdict.model_copy(update={"gates": tuple(gates)})

    def _with_remarks(self, verdict: Verdict, folder: Path) -> Verdict:
        """Adds what the user should look at, though it fails no gate."""
        project, build = self._project, self._prepared.build
        # The build's scripts are ours, and no remark on the migration.
        ours = {build.helper("build"), build.helper("commonjs")}
        outside = other_typescript.find(project, build)
        if outside and build.script:
            # They import the old paths, where only the build writes declarations.
            with self._prepared.context.waiting_for("install"):
                process.run(["node", build.script, "--quick"], folder, timeout=TIMEOUT)
        notes = {"strict": other_typescript.new_errors(outside, folder, self._prepared.base_with_config)}
        bugs = tuple(
            bug
            for bug in self._survey.bugs
            if bug.file not in {*project.postponed, *map(project.layouts.unplace, project.merged.stand_ins)}
        )
        gates = [
            gate.model_copy(
                update={"notes": (*(it for it in gate.notes if it.file not in ours), *notes.get(gate.name, ()))}
            )
            for gate in verdict.gates
        ]
        return verdict.model_copy(update={"gates": tuple(gates), "bugs": bugs})

    def _steps_before_tests(self) -> list[str]:
        """What an install would have run. No hook runs before `--test CMD`, or where the user's settings say so."""
        project, build = self._project, self._prepared.build
        steps = [f"node {build.script} --quick"] if build.script else []
        # What the base's install generated may have been built from the old sources.
        if self._prepared.installation.generates and "prepare" in project.packages.root.scripts:
            return [*steps, project.manager.run("prepare")]
        return steps or [project.manager.run(name) for name in [build.script_name] if name]

    @functools.cached_property
    def _ran_at_base(self) -> dict[str, bytes]:
        """What the project's own tsc made of the sources that it compiled."""
        project = self._project
        own = [it for it in project.scope if (layout := project.layouts.of(it)) and layout.kind == "own"]
        if not own or project.merged.beside:
            return {}
        folder = self._prepared.installed_base()
        return shipped.build(self._prepared.context, self._base, folder, {path: path for path in own}).texts

    def _shipped(self, subject: Subject) -> shipped.Shipped:
        """A tree's fresh clone is mostly judged right after the tree."""
        head, files = subject.head, complete.targets(subject)
        key = subject.stamp or _digest(head), files
        if self._last_shipped is None or self._last_shipped[0] != key:
            self._last_shipped = key, shipped.build(self._prepared.context, head, subject.folder, files)
        return self._last_shipped[1]

    def _with_build(self, subject: Subject) -> tuple[Subject, list[Finding]]:
        """With the files that the branch's own build writes, and a finding if it leaves one out."""
        made = self._shipped(subject := replace(subject, stamp=_digest(subject.head)))
        built = {file: (self._ran_at_base.get(file) or self._base.read(file), it) for file, it in made.texts.items()}
        reasons = [
            f"the build wrote no {path}:\n{made.output}" for file, path in subject.outputs.items() if file not in built
        ]
        reasons += [
            f"the committed {path} is not what the build writes"
            for file, path in made.paths.items()
            if path in subject.head and subject.head.read(path) != made.texts[file]
        ]
        findings = [Finding(file="package.json", line=1, reason=reason) for reason in reasons[:1]]
        return replace(subject, outputs={**subject.outputs, **made.paths}, built=built), findings

    def _judge_whole(self, subject: Subject, before_tests: Sequence[str]) -> Verdict:
        if self._exports:
            self._exports.remove(subject.folder)
        subject, unbuilt = self._with_build(subject)
        if len(self._judge.projects(subject)) > 1:
            # Workspace members see each other through these.
            self._shipped(subject).put_back(subject.folder, is_declaration)
        with self._instrumenting(subject):
            gates = [_with_findings(it.judge(subject), "same program", unbuilt) for it in self._judge.static_gates()]
            debt, seen = self._judge.debt_gate().judge(subject), None
        if self._prepared.baseline and (command := self._project.test_command):
            self._prepared.context.say(f"Running `{command}` on the result")
            if before_tests and self._prepared.build.script:
                self._shipped(subject).put_back(subject.folder)
            steps = [*before_tests, command]
            gates.append(self._prepared.suite.judge(subject, " && ".join(steps), self._prepared.baseline))
            if gates[-1].result == "pass":
                gate, seen = self._types_hold(subject)
                gates.append(gate)
        figures = self._judge.figures(subject, checked=seen.overloads if seen else {})
        return Verdict(gates=(*gates, debt), figures=figures | (seen.figures if seen else {}))

    def _types_hold(self, subject: Subject) -> tuple[GateResult, Witnessed | None]:
        assert self._prepared.witnessing
        try:
            seen = self._prepared.witnessing.of_result(subject, self._judge.projects(subject))
        except ServiceFailed as error:
            finding = Finding(file="tsconfig.json", line=1, reason=f"the compiler failed: {error}")
            return GateResult(name=TYPES_HOLD, result="could not run", findings=(finding,)), None
        return seen.gate, seen


def _digest(tree: Tree) -> str:
    whole = hashlib.sha256()
    for path in tree.paths():
        whole.update(repr((path, hashlib.sha256(tree.read(path)).digest())).encode())
    return whole.hexdigest()


def _with_findings(gate: GateResult, name: str, findings: Sequence[Finding]) -> GateResult:
    if not findings or gate.name != name or gate.result == "could not run":
        return gate
    return gate.model_copy(update={"result": "fail", "findings": (*gate.findings, *findings)})
