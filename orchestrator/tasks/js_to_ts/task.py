"""The task itself: it wires the planner, the installs, the evidence, the scaffold and the gates together."""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue, RootModel

from oracles import process
from oracles.errors import StepstoneError
from oracles.gate import Finding, Subject, Tree
from oracles.node import require_node
from oracles.tests import TestsGate
from oracles.typescript import SOURCE, Judge
from orchestrator.agents import AgentBrief
from orchestrator.contracts import Brief, Context, Edits, Plan, Settings, Stage, Verdict
from orchestrator.planner import tsconfig
from orchestrator.planner.jsonc import Document
from orchestrator.planner.packages import Packages, read_text
from orchestrator.planner.paths import is_typescript, listed
from orchestrator.planner.project import Project
from orchestrator.planner.roles import CERTAIN
from orchestrator.tasks.js_to_ts import baseline, bystanders, guidance, linters, manifest, style_checks, typings
from orchestrator.tasks.js_to_ts.baseline import Baseline
from orchestrator.tasks.js_to_ts.build import Build, decide
from orchestrator.tasks.js_to_ts.config import Config
from orchestrator.tasks.js_to_ts.install import Installation, InstallFailed
from orchestrator.tasks.js_to_ts.origin import Origin
from orchestrator.tasks.js_to_ts.scaffold import Scaffold
from orchestrator.tasks.js_to_ts.stale import Stale
from orchestrator.tasks.js_to_ts.surveying import Surveyor
from orchestrator.workers.compiler.changes import gist
from orchestrator.workers.compiler.evidence import Survey

Record = TypeVar("Record", bound=BaseModel)
_Places = RootModel[dict[str, list[str]]]
_Texts = RootModel[dict[str, str]]


class JsToTs:
    # `prepare` sets these, and `check` the first two.
    _context: Context
    _baseline: Baseline | None
    _installation: Installation
    _build: Build
    _survey: Survey
    _scaffold: Scaffold
    _config: Config
    _merged_declarations: dict[str, str]

    def __init__(self, base: Tree, settings: Settings) -> None:
        self._base = base
        self._settings = settings
        self._judge = Judge()

    @functools.cached_property
    def _project(self) -> Project:
        return Project(self._base, self._settings)

    def plan(self) -> Plan:
        return self._project.plan

    def prepare(self, context: Context) -> None:
        project = self._project
        if not project.scope:
            return
        self._start(context)
        if not project.plan.targets:
            self._installation.ensure({})
            return
        chosen, unmet = self._gather()
        self._build = self._build.having_lifted(self._survey.contracts)
        config = Config(project, self._build, chosen.compiler, unmet)

        public = typings.public(project, self._survey, chosen.added) if self._build.declarations else {}
        dependencies = manifest.with_dependencies(project, chosen.added, public)
        lock = context.remember("lock file", lambda: self._update_lock(dependencies, chosen))
        if project.manager.lock_file and isinstance(lock, str):
            dependencies[project.manager.lock_file] = lock.encode()
        self._installation.ensure(dependencies, chosen.summary)
        self._merged_declarations = {}
        if project.merged:
            self._merged_declarations = self._remember("merged declarations", _Texts, self._declare_merged).root
        emit_first = self._installation.generates and chosen.compiler >= (5, 6, 0)
        self._scaffold = Scaffold(project, self._build, config, self._survey, dependencies, emit_first=emit_first)
        # The survey takes a stand-in for a contract, but the user never wrote or published it.
        remarks = [note for note in self._survey.notes if not note.startswith(tuple(project.merged.stand_ins))]
        for note in (*chosen.notes, *config.notes, *self._build_notes(), *remarks):
            context.note(note)

    def scaffold(self, migrated: frozenset[str]) -> Edits:
        return self._scaffold.files(migrated) if migrated else {}

    def furnish(self, folder: Path) -> None:
        self._installation.furnish(folder)

    def brief(
        self, files: Sequence[str], facts: Mapping[str, Mapping[str, JsonValue]], findings: Sequence[Finding]
    ) -> Brief:
        targets = self.plan().targets
        used = {other for file in files for other in self._used_by(file)}
        merged = {path: self._merged_declarations[path] for path in sorted(used) if path in self._merged_declarations}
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
        drafts = {file: self._draft(file) for file in brief.sources}
        return [dict(sorted(each.items())) for each in (brief.sources, brief.targets, views, drafts, self._rules)]

    def guide(self, brief: Brief) -> AgentBrief:
        # A dependency that stays JavaScript is known by its stand-in.
        used = sorted({key for file in brief.sources for key in self._survey.uses.get(file, ())} - brief.sources.keys())
        unmigrated = [key for key in used if self.plan().targets.get(key) not in brief.declarations]
        stand_ins = {each.path: each.text for key in unmigrated if (each := self._survey.declarations.get(key))}
        observed = {file: text for file in brief.sources if (text := self._observed_types.get(file))}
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
        self._start(context)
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

    def _start(self, context: Context) -> None:
        """What a run and a check share: the base's installation, and its baseline."""
        self._context = context
        self.plan()
        require_node()
        self._installation = Installation(context, "dependencies", self._base)
        self._baseline = None
        if self._settings.no_tests:
            context.note("No tests were run, so only the static gates vouch for the result.")
            return
        command = self._project.test_command
        if command is None:
            raise baseline.no_tests(self._base)

        def record() -> Baseline:
            self._installation.ensure({})
            folder = self._furnished("base", {})
            built = self._with_earlier_build(command)
            return baseline.record(context, self._installation, folder, built, self._settings.test_timeout)

        self._baseline = self._remember("baseline", Baseline, record)
        if failed := self._baseline.run.failed:
            context.note(f"{failed} of the project's tests already failed at the base, and are not held against it.")

    def _gather(self) -> tuple[typings.Typings, dict[str, list[str]]]:
        """All up to the survey. Returns the typings, and the checks of form that the sources fail."""
        context, project = self._context, self._project
        chosen = self._remember("typings", typings.Typings, self._choose_typings)
        existing = context.remember("tsconfig", lambda: self._read_tsconfig(chosen))
        self._build = decide(
            project, existing if isinstance(existing, dict) else None, maps_extensions=chosen.maps_extensions
        )
        unmet = self._remember("unmet checks", _Places, self._find_unmet_checks).root
        self._config = Config(project, self._build, chosen.compiler, unmet)
        observations = context.remember("observations", lambda: self._observe(chosen, context))
        self._survey = self._remember("survey", Survey, lambda: self._take_survey(chosen, observations))
        return chosen, unmet

    def _with_earlier_build(self, command: str) -> str:
        """The tests load merged files through their output, which an install without hooks has not written."""
        merged = self._project.merged
        if not merged.beside or self._installation.generates:
            return command
        return f"{self._project.manager.name} run {merged.script} && {command}"

    def _remember(self, key: str, kind: type[Record], compute: Callable[[], Record]) -> Record:
        return kind.model_validate(self._context.remember(key, lambda: compute().model_dump(mode="json")))

    def _furnished(self, name: str, edits: Edits) -> Path:
        folder = self._context.workspace(name, edits)
        self._installation.furnish(folder)
        return folder

    def _choose_typings(self) -> typings.Typings:
        folder = self._installation.ensure({})
        self._context.say("Looking up types for the dependencies")
        with self._context.waiting_for("install"):
            chosen = typings.choose(self._project, folder)
        if "typescript" not in chosen.added or self._project.manager.name != "npm":
            return chosen
        # Only npm refuses to install over a peer's range.
        for candidate in (chosen, typings.with_older_compiler(chosen)):
            if self._installation.peers_accept("typescript", self._with_dependencies(candidate), candidate.summary):
                return candidate
        raise StepstoneError(
            "A dependency accepts no current TypeScript as its peer; `npm explain typescript` names it.",
            "Upgrade it, or add `legacy-peer-deps=true` to .npmrc. Then commit, and run the command again.",
        )

    def _with_dependencies(self, chosen: typings.Typings) -> dict[str, bytes]:
        return manifest.with_dependencies(self._project, chosen.added)

    def _install(self, chosen: typings.Typings) -> Path:
        return self._installation.ensure(self._with_dependencies(chosen), chosen.summary)

    def _read_tsconfig(self, chosen: typings.Typings) -> JsonValue:
        """With what it extends, which may be a package."""
        if "tsconfig.json" not in self._base:
            return None
        installed = self._install(chosen)

        def read(path: str) -> str:
            file = installed / path
            return file.read_text(errors="surrogateescape") if file.is_file() else ""

        return tsconfig.effective(read, "tsconfig.json")

    def _update_lock(self, edits: Edits, chosen: typings.Typings) -> str | None:
        name = self._project.manager.lock_file
        if name is None:
            return None
        self._installation.ensure(edits, chosen.summary)
        text = self._installation.lock()
        if text and name.endswith(".json") and not self._project.packages.root.name:
            # npm names such a project after its folder, which here is ours.
            lock = Document(text)
            lock.remove(["name"])
            return bytes(lock).decode()
        return text

    def _find_unmet_checks(self) -> _Places:
        existing = self._build.existing
        return _Places(style_checks.broken(self._project, existing["compilerOptions"]) if existing else {})

    def _observe(self, chosen: typings.Typings, context: Context) -> JsonValue:
        command = self._project.test_command
        if self._baseline is None or command is None:
            return None
        self._install(chosen)
        # Instrumented tests may hang where the real ones do not, and that is no reason to wait long.
        timeout = min(self._settings.test_timeout, 60 + 10 * self._baseline.seconds)
        return self._surveyor(context).observe(self._with_earlier_build(command), timeout)

    def _surveyor(self, context: Context) -> Surveyor:
        return Surveyor(context, self._base, self._project, self._build, self._installation)

    @functools.cached_property
    def _observed_types(self) -> dict[str, str]:
        def describe() -> _Texts:
            observations = self._context.remember("observations", lambda: None)
            texts = {file: read_text(self._base, file) for file in (*self.plan().targets, *self._project.postponed)}
            return _Texts.model_validate(guidance.describe_observations(texts, observations) if observations else {})

        return self._remember("observed types", _Texts, describe).root

    def _base_with_config(self) -> Path:
        return self._furnished("base", self._config.files(()))

    def _take_survey(self, chosen: typings.Typings, observations: JsonValue) -> Survey:
        self._install(chosen)
        config = self._config.files(())
        survey = self._surveyor(self._context).survey(config, observations)
        stand_ins = self._project.merged.stand_ins
        if not survey.followed and any(
            path in stand_ins and source not in survey.contracts for source, path in self._build.contracts.items()
        ):
            if origin := self._surveyed_origin():
                return self._surveyor(origin.since).survey(config, self._observe(chosen, origin.since))
            self._context.note(
                "The types of the merged stand-ins could not be kept, so files may be blocked. Run stepstone in the "
                "clone that began the migration, or in one with its history (`git fetch --unshallow`), with --fresh."
            )
        return survey

    def _surveyed_origin(self) -> Origin | None:
        try:
            if origin := Origin.find(self._project, self._context):
                self._context.say("Reading the project as it was before the merged part, to find the same types again")
                with closing(JsToTs(origin, self._settings)) as task:
                    task._start(origin.then)
                    task._gather()
        except StepstoneError as error:
            self._context.say(f"That earlier commit cannot serve: {error.message}")
            return None
        return origin

    def _draft(self, file: str) -> str | None:
        evidence = self._survey.evidence.get(file)
        return draft if isinstance(evidence, dict) and isinstance(draft := evidence.get("draft"), str) else None

    def _used_by(self, file: str) -> set[str]:
        project = self._project
        # The survey lists no merged file, of which a draft may import types.
        typed = project.imports_of_typescript(file, self._draft(file) or "") if project.merged else set()
        return {*project.imports(file), *self._survey.uses.get(file, ()), *filter(is_typescript, typed)}

    def _declare_merged(self) -> _Texts:
        """What facts would say of the merged files that the sources use."""
        used = {path for file in self.plan().targets for path in self._used_by(file) if is_typescript(path)}
        if not used:
            return _Texts({})
        subject = Subject(self._base, self._base, self._base_with_config(), {path: path for path in sorted(used)})
        with closing(Judge()) as judge:
            return _Texts(judge.declarations(subject))

    @functools.cached_property
    def _rules(self) -> dict[str, str]:
        """What decides a verdict, besides the code."""
        sources = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SOURCE.rglob("*.ts"))))
        return {"config": self._config.rules, "judge": sources.hexdigest()}

    def _with_merged(self, verdict: Verdict, folder: Path) -> Verdict:
        """The build compiles the merged files too, so a new error in one fails the strict gate."""
        errors = bystanders.new_errors(bystanders.merged(self._project), folder, self._base_with_config)
        gates = [
            gate.model_copy(update={"result": "fail", "findings": (*gate.findings, *errors)})
            if errors and gate.name == "strict" and gate.result != "could not run"
            else gate
            for gate in verdict.gates
        ]
        return verdict.model_copy(update={"gates": tuple(gates)})

    def _with_remarks(self, verdict: Verdict, folder: Path, files: Sequence[str]) -> Verdict:
        """Adds what the user should look at, though it fails no gate."""
        project, build = self._project, self._build
        notes = {
            "complete": Stale(project, build, {file: project.plan.targets[file] for file in files}).findings(),
            "strict": bystanders.new_errors(bystanders.find(project, build), folder, self._base_with_config),
        }
        bugs = tuple(
            bug for bug in self._survey.bugs if bug.file not in {*project.postponed, *project.merged.stand_ins}
        )
        gates = [gate.model_copy(update={"notes": (*gate.notes, *notes.get(gate.name, ()))}) for gate in verdict.gates]
        return verdict.model_copy(update={"gates": tuple(gates), "bugs": bugs})

    def _build_notes(self) -> list[str]:
        notes = []
        certain = [role.value for role in CERTAIN]
        if skipped := sorted(self.plan().skipped, key=lambda each: each.reason not in certain):
            first = ", ".join(f"{each.file} ({each.reason})" for each in skipped[:5])
            notes.append(f"Skipped: {first}" + (", and others that `stepstone plan` lists." if skipped[5:] else "."))
        if names := linters.judging_typescript(self._project):
            notes.append(
                f"The tests run {' and '.join(names)}, now told to ignore the new TypeScript, whose types may not "
                "be in its style. Run its automatic fixes on those files, and then let it see them again."
            )
        unlifted = [path for source, path in self._build.contracts.items() if source not in self._survey.contracts]
        if own := sorted(
            {*(self._build.contracts.values() if self._build.in_the_way else unlifted)} - self._build.superseded
        ):
            notes.append(
                f"The project's own declarations ({listed(own)}) are unchanged, and remain its published types."
            )
        if (
            self._build.beside
            and not (self._project.manager.runs_hooks or self._project.merged.beside)
            and "test" in self._project.packages.root.scripts
        ):
            notes.append("This project does not run `pretest` or `prepare`, so its `test` script now builds first.")
        return notes

    def _scripts_before_tests(self, head: Tree, folder: Path) -> list[str]:
        """What has to run first, in the cases where the tests gate would not know to."""
        old, new = self._project.packages.root.scripts, Packages(head).root.scripts
        # What the base's install generated may have been built from the old sources.
        if self._installation.generates and "prepare" in old:
            return ["prepare"]
        if self._project.merged.beside:
            return [manifest.build_script(self._project, self._build)]
        if self._baseline is None or new.get("pretest") == old.get("pretest"):
            return []
        # The user's own npm settings may turn `pretest` off.
        hooks_off = process.run(["npm", "config", "get", "ignore-scripts"], folder).output.strip() == "true"
        return [manifest.build_script(self._project, self._build)] if hooks_off else []

    def _judge_whole(self, subject: Subject, scripts: Sequence[str]) -> Verdict:
        gates = [gate.judge(subject) for gate in self._judge.static_gates()]
        debt, figures = self._judge.debt_gate().judge(subject), self._judge.figures(subject)
        if self._baseline and (command := self._project.test_command):
            self._context.say(f"Running `{command}` on the result")
            steps = [*(f"{self._project.manager.name} run {name}" for name in scripts), command]
            command = self._installation.command(" && ".join(steps))
            tests = TestsGate(command, self._baseline.run, self._project.test_files, self._settings.test_timeout)
            with self._context.waiting_for("tests"):
                gates.append(tests.judge(subject))
        return Verdict(gates=(*gates, debt), figures=figures)
