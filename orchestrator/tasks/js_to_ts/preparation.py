"""All that comes before the first unit: the installs, the baseline, the evidence and the scaffold."""

import functools
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue, RootModel

from oracles.errors import StepstoneError
from oracles.gate import Subject, Tree
from oracles.node import require_node
from oracles.typescript import Judge
from orchestrator.contracts import Context, Edits, Retrieve, Settings
from orchestrator.inference.evidence import Survey
from orchestrator.planner.javascript import tsconfig
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.planner.javascript.roles import CERTAIN
from orchestrator.planner.paths import is_typescript, listed
from orchestrator.tasks.js_to_ts import (
    baseline,
    community,
    guidance,
    linters,
    locks,
    manifest,
    member_config,
    member_surveys,
    modern,
    style_checks,
    typings,
)
from orchestrator.tasks.js_to_ts.baseline import Baseline, Suite
from orchestrator.tasks.js_to_ts.before_migration import BeforeMigration
from orchestrator.tasks.js_to_ts.build import Build
from orchestrator.tasks.js_to_ts.config import Config
from orchestrator.tasks.js_to_ts.formatters import Formatter
from orchestrator.tasks.js_to_ts.install import Installation
from orchestrator.tasks.js_to_ts.isolation import Isolation
from orchestrator.tasks.js_to_ts.recordings import Recordings
from orchestrator.tasks.js_to_ts.scaffold import Scaffold
from orchestrator.tasks.js_to_ts.surveyor import Surveyor
from orchestrator.tasks.js_to_ts.witness import Witnessing

Record = TypeVar("Record", bound=BaseModel)
_Places = RootModel[dict[str, list[str]]]
_Texts = RootModel[dict[str, str]]


class Preparation:
    # `complete` sets these.
    build: Build
    survey: Survey
    scaffold: Scaffold
    config: Config
    merged_declarations: dict[str, str]

    def __init__(self, base: Tree, settings: Settings, project: Project, context: Context) -> None:
        """What a run and a check share: the base's installation, and its baseline."""
        self._base = base
        self._settings = settings
        self._project = project
        self.context = context
        self._plan = project.plan
        require_node()
        self.installation = Installation(context, "dependencies", self._base)
        self.formatter = Formatter(context, project, self.installation)
        self._recordings = Recordings(context, project, self.installation, self._with_earlier_build)
        self._is_isolated = False
        self._isolation: Isolation | None = None
        self.baseline: Baseline | None = None
        self.witnessing: Witnessing | None = None
        if self._settings.no_tests:
            context.note("No tests were run, so only the static gates vouch for the result.")
            return
        command = self._project.test_command
        if command is None:
            baseline.without_tests(context, project)
            return
        self.suite = Suite(context, project, self.installation, command, self._with_earlier_build)
        self.baseline = self.suite.baseline()
        self.witnessing = Witnessing(self.suite, self.baseline) if self.baseline else None

    def close(self) -> None:
        self.formatter.close()
        if self.witnessing:
            self.witnessing.witness.close()

    def complete(self, retrieve: Retrieve | None = None) -> None:
        """The rest, which only a run needs. A trial of a comparison has `retrieve`."""
        project, context = self._project, self.context
        if not project.plan.targets:
            self.installation.ensure({})
            return
        # A cluster's machines know of a run only what it has remembered.
        self._is_isolated = bool(context.remember("isolated", lambda: retrieve is not None))
        chosen, unmet = self._gather()
        if retrieve:
            observations = context.remember("observations", lambda: None)
            self._isolation = Isolation(project, observations, self.survey.width, retrieve)
        self._recordings.tell()
        self.build = self.build.having_lifted(self.survey.contracts)
        config = member_config.choose(self.build, chosen.compiler, unmet, chosen.hidden)

        public = (
            typings.public(project, self.survey, chosen.added, self.build.bundle) if self.build.declarations else {}
        )
        dependencies = manifest.with_dependencies(project, chosen.added, public)
        lock = context.remember("lock file", lambda: self._update_lock(dependencies, chosen))
        texts = self._remember(
            "other lock files", _Texts, lambda: _Texts(locks.others(project, dependencies, chosen.added, context.note))
        ).root
        if project.manager.lock_file and isinstance(lock, str):
            texts[project.manager.lock_file] = lock
        dependencies |= {name: locks.as_bytes(name, text) for name, text in texts.items()}
        linting = self._linting(chosen)
        self.installation.ensure(dependencies, chosen.summary)
        self.merged_declarations = {}
        if project.merged.files:
            self.merged_declarations = self._remember("merged declarations", _Texts, self._declare_merged).root
        self.scaffold = Scaffold(self.build, config, self.survey, dependencies, linting)
        if self._settings.modern:
            self.survey = modern.finished(project, self.survey, chosen.compiler)
        self.survey = self.formatter.prepare(linting.tools, self.survey, self.scaffold)
        # The survey takes a stand-in for a contract, but the user never wrote or published it.
        stand_ins = tuple(map(project.layouts.unplace, project.merged.stand_ins))
        remarks = [
            note for note in community.notes(project, chosen.community, self.survey) if not note.startswith(stand_ins)
        ]
        for note in (*chosen.notes, *config.notes, *self._build_notes(), *remarks):
            context.note(note)

    @functools.cached_property
    def observed_types(self) -> dict[str, str]:
        def describe() -> _Texts:
            observations = self.context.remember("observations", lambda: None)
            texts = {file: read_text(self._base, file) for file in (*self._plan.targets, *self._project.postponed)}
            return _Texts.model_validate(guidance.describe_observations(texts, observations) if observations else {})

        return self._remember("observed types", _Texts, describe).root

    def base_with_config(self) -> Path:
        return self._furnished("base", self.config.files(()))

    def installed_base(self) -> Path:
        return self._furnished("base", {})

    def evidence(self, sources: Mapping[str, str], *, is_first: bool) -> dict[str, JsonValue]:
        """For a unit's brief, by source."""
        if not self._isolation:
            return {file: self._surveyed(file) for file in sources if file in self.survey.evidence}
        unit, shown = next(iter(sources)), self._isolation.shown(sources, is_first=is_first)
        return {file: self._tsconfig(file) | ({"shown": shown} if file == unit else {}) for file in sources}

    def draft(self, file: str) -> str | None:
        evidence = None if self._is_isolated else self.survey.evidence.get(file)
        return draft if isinstance(evidence, dict) and isinstance(draft := evidence.get("draft"), str) else None

    def used_by(self, file: str) -> set[str]:
        project = self._project
        # The survey lists no merged file, of which a draft may import types.
        typed = project.imports_of_typescript(file, self.draft(file) or "") if project.merged.files else set()
        return {*project.imports(file), *self.survey.uses.get(file, ()), *filter(is_typescript, typed)}

    def _surveyed(self, file: str) -> JsonValue:
        """With where the sources go, since the survey names each file as if it stayed."""
        evidence, project = self.survey.evidence[file], self._project
        moves: dict[str, JsonValue] = {folder: folder for folder in project.packages.members}
        moves |= {layout.output: layout.sources for layout in project.layouts if layout.kind == "moved"}
        return evidence | {"moves": moves} | self._tsconfig(file) if isinstance(evidence, dict) else evidence

    def _tsconfig(self, file: str) -> dict[str, JsonValue]:
        layout = self._project.layouts.of(file)
        return {"tsconfig": self.config.of(layout)} if layout and self.config.groups else {}

    def _gather(self) -> tuple[typings.Typings, dict[str, list[str]]]:
        """All up to the survey. Returns the typings, and the checks of form that the sources fail."""
        context, project = self.context, self._project
        chosen = self._remember("typings", typings.Typings, self._choose_typings)
        existing = context.remember("tsconfig", lambda: self._read_tsconfig(chosen))
        self.build = Build.of(project, existing if isinstance(existing, dict) else None)
        unmet = self._remember("unmet checks", _Places, self._find_unmet_checks).root
        self.config = member_config.choose(self.build, chosen.compiler, unmet, chosen.hidden)
        observations = context.remember("observations", lambda: self._observe(chosen, context))
        self.survey = self._remember("survey", Survey, lambda: self._take_survey(chosen, observations))
        return chosen, unmet

    def _with_earlier_build(self, command: str) -> str:
        """The tests load merged files through their output, which an install without hooks has not written."""
        project = self._project
        if not project.merged.is_built or (project.merged.beside and self.installation.generates):
            return command
        build = Build.of(project, None)
        first = f"node {build.script} --quick" if build.script else project.manager.run(build.script_name or "build")
        return f"{first} && {command}"

    def _remember(self, key: str, kind: type[Record], compute: Callable[[], Record]) -> Record:
        return kind.model_validate(self.context.remember(key, lambda: compute().model_dump(mode="json")))

    def _furnished(self, name: str, edits: Edits) -> Path:
        folder = self.context.workspace(name, edits)
        self.installation.furnish(folder)
        return folder

    def _choose_typings(self) -> typings.Typings:
        folder = self.installation.ensure({})
        self.context.say("Looking up types for the dependencies")
        with self.context.waiting_for("install"):
            chosen = typings.choose(self._project, folder)
        if "typescript" not in chosen.added or self._project.manager.name != "npm":
            return chosen
        # Only npm refuses to install over a peer's range.
        for candidate in (chosen, typings.with_older_compiler(chosen)):
            if self.installation.peers_accept("typescript", self._with_dependencies(candidate), candidate.summary):
                return candidate
        raise StepstoneError(
            "A dependency accepts no current TypeScript as its peer; `npm explain typescript` names it.",
            "Upgrade it, or add `legacy-peer-deps=true` to .npmrc. Then commit, and run the command again.",
        )

    def _with_dependencies(self, chosen: typings.Typings) -> dict[str, bytes]:
        return manifest.with_dependencies(self._project, chosen.added)

    def _install(self, chosen: typings.Typings) -> Path:
        return self.installation.ensure(self._with_dependencies(chosen), chosen.summary)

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
        self.installation.ensure(edits, chosen.summary)
        return locks.finished(self._project, name, self.installation.lock(), chosen.added) or None

    def _find_unmet_checks(self) -> _Places:
        existing = self.build.existing
        return _Places(style_checks.broken(self._project, existing["compilerOptions"]) if existing else {})

    def _observe(self, chosen: typings.Typings, context: Context) -> JsonValue:
        command = self._project.test_command if self.baseline else None
        if command is None and not self._recordings.are_wanted():
            return None
        self._install(chosen)
        timeout = self.baseline.patience(self._settings.test_timeout) if self.baseline else 0
        return self._surveyor(context, chosen).observe(command and self._with_earlier_build(command), timeout)

    def _linting(self, chosen: typings.Typings) -> linters.Linting:
        def inspect() -> linters.Linting:
            self._install(chosen)
            return linters.inspect(self._project, self.installed_base())

        return self._remember("linting", linters.Linting, inspect)

    def _surveyor(self, context: Context, chosen: typings.Typings) -> Surveyor:
        lifted, width = chosen.community if self._settings.lift_types else None, self._linting(chosen).width
        recordings = self._recordings if self._recordings.are_wanted() else None
        return Surveyor(
            context,
            self._base,
            self._project,
            self.build,
            self.installation,
            width,
            lifted,
            None if self._is_isolated else self.witnessing,
            recordings,
            self._is_isolated,
        )

    def _take_survey(self, chosen: typings.Typings, observations: JsonValue) -> Survey:
        self._install(chosen)
        survey = member_surveys.survey(self._surveyor(self.context, chosen), self.config, observations)
        stood_for = [source for source, path in self.build.contracts.items() if path in self._project.merged.stand_ins]
        if survey.followed or self._is_isolated or not stood_for:
            return survey
        is_lifted = all(source in survey.contracts for source in stood_for)
        # An edit may have outdated a stand-in, which as a contract would promise members that are gone.
        if origin := self._surveyed_origin(if_changed=stood_for if is_lifted else None):
            surveyor = self._surveyor(origin.since, chosen)
            return member_surveys.survey(surveyor, self.config, self._observe(chosen, origin.since))
        if not is_lifted:
            self.context.note(
                "The types of the merged stand-ins could not be kept, so files may be blocked. Run stepstone in the "
                "clone that began the migration, or in one with its history (`git fetch --unshallow`), with --fresh."
            )
        return survey

    def _surveyed_origin(self, if_changed: list[str] | None) -> BeforeMigration | None:
        try:
            origin = BeforeMigration.find(self._project, self.context)
            if origin is None or (if_changed is not None and origin.edits.keys().isdisjoint(if_changed)):
                return None
            self.context.say("Reading the project as it was before the merged part, to find the same types again")
            with closing(Preparation(origin, self._settings, Project(origin, self._settings), origin.then)) as then:
                then._gather()
        except StepstoneError as error:
            self.context.say(f"That earlier commit cannot serve: {error.message}")
            return None
        return origin

    def _declare_merged(self) -> _Texts:
        """What facts would say of the merged files that the sources use."""
        used = {path for file in self._plan.targets for path in self.used_by(file) if is_typescript(path)}
        if not used:
            return _Texts({})
        subject = Subject(self._base, self._base, self.base_with_config(), {path: path for path in sorted(used)})
        with closing(Judge()) as judge:
            return _Texts(judge.declarations(subject))

    def _build_notes(self) -> list[str]:
        notes = []
        certain = [role.value for role in CERTAIN]
        if skipped := sorted(self._plan.skipped, key=lambda each: each.reason not in certain):
            first = ", ".join(f"{each.file} ({each.reason})" for each in skipped[:5])
            notes.append(f"Skipped: {first}" + (", and others that `stepstone plan` lists." if skipped[5:] else "."))
        unlifted = [path for source, path in self.build.contracts.items() if source not in self.survey.contracts]
        if own := sorted(
            {*(self.build.contracts.values() if self.build.in_the_way else unlifted)} - self.build.superseded
        ):
            notes.append(
                f"The project's own declarations ({listed(own)}) are unchanged, and remain its published types."
            )
        if bundle := self.build.bundle:
            notes.append(
                f"`main` is a bundle, so `types` leads to the declarations of {bundle.source} once all that it loads "
                "is migrated. They are published with their doc comments."
            )
        for layout in self.build.scripted:
            if layout.package not in [each.package for each in self._project.merged.layouts]:
                notes.append(f"In {layout.package or 'this project'}, {layout}.")
        return notes
