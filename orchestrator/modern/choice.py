"""Chooses the rewrites: all that the judge accepts, less each kind with which something stops working."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from oracles.gate import Finding, Tree
from oracles.node import ServiceFailed, require_node
from oracles.rewrites import RewriteJudge
from orchestrator.contracts import Context, Settings
from orchestrator.git.trees import EditedTree, Snapshot
from orchestrator.inference.rewrites import Rewriter
from orchestrator.modern import engines, linting, package
from orchestrator.modern.migrated import Migrated
from orchestrator.modern.proof import Proof
from orchestrator.modern.steps import Rounds, Step, edits_of, renames_of
from orchestrator.planner.javascript.jsonc import Document
from orchestrator.planner.javascript.packages import read_text
from orchestrator.planner.javascript.project import Project
from orchestrator.settings import REWRITES
from orchestrator.tasks.js_to_ts.install import Installation


def choose(base: Snapshot, settings: Settings, context: Context) -> list[Step]:
    project = Project(EditedTree(base), settings)
    migrated = Migrated(project)
    if not project.scope and not migrated:
        context.note("Nothing was rewritten, since stepstone did not migrate this TypeScript.")
        return []
    require_node()
    installation = Installation(context, "dependencies", project.base)
    installation.ensure({})
    proof = Proof(base, project, context, installation, migrated)
    with closing(Rewriter()) as rewriter, closing(RewriteJudge()) as judge:
        typed = {path: read_text(project.base, it) for path, it in migrated.sources({}).items()}
        rounds = Rounds(rewriter, judge, proof.furnished("base", {}), typed)
        return _Choice(base, project, context, rounds, proof, migrated).steps()


class _Choice:
    def __init__(
        self, base: Snapshot, project: Project, context: Context, rounds: Rounds, proof: Proof, migrated: Migrated
    ) -> None:
        self._base, self._project, self._context, self._rounds, self._proof = base, project, context, rounds, proof
        self._migrated, self._plain, self._plain_folder = migrated, project, rounds.folder
        if migrated:
            edits = migrated.as_javascript(rounds.erased(rounds.typed))
            self._plain = Project(EditedTree(base, edits), project.settings)
            self._plain_folder = proof.furnished("javascript", edits)
        skipped = {*project.settings.skip_rewrite, *["modules"] * (not package.applies(self._plain))}
        self._kinds = [kind for kind in REWRITES if kind not in skipped]

    def steps(self) -> list[Step]:
        self._context.say("Rewriting the code")
        every: list[Step] = []
        for kind in self._kinds:
            every.append(self._step(kind, every))
        if not (why := self._failure(whole := self._settled(every))):
            return whole
        self._context.say(f"Trying each kind of rewrite by itself, since {why}")
        chosen: list[Step] = []
        for kind in self._kinds:
            chosen.append(self._working(kind, chosen))
        return self._settled(chosen)

    def _failure(self, steps: Sequence[Step]) -> str | None:
        return self._proof.failure(steps) if edits_of(steps) else None

    def _working(self, kind: str, earlier: Sequence[Step]) -> Step:
        step = self._step(kind, earlier)
        if not step.texts or not (why := self._failure(self._settled([*earlier, step]))):
            return step
        if kind != "modules":
            return _left_out(kind, why)
        alone = self._step(kind, earlier, with_tests=False)
        if alone == step or not alone.texts or (last := self._failure(self._settled([*earlier, alone]))):
            return package.refusal(why if alone == step or not alone.texts else str(last))
        reason = f"the tests stay CommonJS, since {why}"
        return alone.model_copy(update={"kept": (Finding(file=package.MANIFEST, line=1, reason=reason), *alone.kept)})

    def _step(self, kind: str, earlier: Sequence[Step], *, with_tests: bool = True) -> Step:
        head, renames = EditedTree(self._base, edits_of(earlier)), renames_of(earlier)
        sources = self._migrated.sources(renames)
        typed = {path: read_text(head, it) for path, it in sources.items()}
        rounds = replace(self._rounds, folder=self._plain_folder, typed=typed)
        try:
            texts = self._javascript(head, renames) | rounds.erased(typed)
            if kind == "modules":
                step = package.turn(self._plain, rounds, texts, with_tests=with_tests)
            else:
                step = rounds.in_files(
                    kind, texts, [*(renames.get(it, it) for it in self._project.plan.targets), *typed]
                )
            return self._compiling(self._migrated.as_typescript(step, sources), earlier) if typed else step
        except ServiceFailed as error:
            return _left_out(kind, f"stepstone met a bug ({' '.join(str(error).split())[:300]})")

    def _compiling(self, step: Step, earlier: Sequence[Step]) -> Step:
        """Without the files whose types do not fit the rewrite."""
        while step.texts and (errors := self._proof.type_errors([*earlier, step])):
            if step.kind == "modules":
                return package.refusal(f"its types would not fit ({errors[0]})")
            if not (own := {it.file: it for it in reversed(errors) if it.file in step.texts}):
                return _left_out(step.kind, f"the types would not fit ({errors[0]})")
            why = f"no {step.kind} were rewritten, since its types would not fit"
            step = Step(
                kind=step.kind,
                texts={path: text for path, text in step.texts.items() if path not in own},
                kept=(
                    *step.kept,
                    *(Finding(file=path, line=1, reason=f"{why} ({it.reason})") for path, it in own.items()),
                ),
                observable=tuple(it for it in step.observable if it.file not in own),
            )
        return step

    def _javascript(self, tree: Tree, renames: Mapping[str, str]) -> dict[str, str]:
        """Without the files that are past the limits, or no UTF-8."""
        project = self._project
        blocked = {finding.file for finding in project.plan.blocked}
        readable = [it for it in project.javascript if it not in blocked and not project.module(it).excess]
        readable += package.programs(project)
        texts = {(path := renames.get(it, it)): read_text(tree, path) for it in readable if "node_modules/" not in it}
        return {path: text for path, text in texts.items() if _is_text(text)}

    def _settled(self, steps: Sequence[Step]) -> list[Step]:
        """With the step that `engines` and the linters need."""
        edits, kinds = edits_of(steps), [step.kind for step in steps if step.texts]
        if not edits:
            return list(steps)
        head, node = EditedTree(self._base, edits), engines.raised(self._project, kinds)
        texts = linting.follow(
            self._project,
            self._rounds.folder,
            steps,
            head,
            lambda more: self._proof.furnished("tidy", {**edits, **more}),
        )
        if self._migrated and "modules" in kinds:
            texts |= self._erasable([*steps, Step(kind="settings", texts=texts)])
        if self._migrated:
            edits = edits_of([*steps, Step(kind="settings", texts=texts)])
            texts |= self._migrated.rebuilt(EditedTree(self._base, edits), self._proof.furnished("built", edits))
        observable = []
        if node:
            manifest = Document(texts.get(package.MANIFEST) or read_text(head, package.MANIFEST))
            manifest.set(["engines", "node"], node)
            texts[package.MANIFEST] = bytes(manifest).decode()
            observable.append(Finding(file=package.MANIFEST, line=1, reason=f"it needs Node {node}"))
        return [*steps, Step(kind="settings", texts=texts, observable=tuple(observable))]

    def _erasable(self, steps: Sequence[Step]) -> dict[str, str]:
        """Nothing, if a source has syntax that Node cannot erase, or the compiler is too old to tell."""
        texts = self._migrated.erasable(
            EditedTree(self._base, edits_of(steps)), renames_of(steps), self._rounds.rewriter
        )
        return {} if self._proof.type_errors([*steps, Step(kind="settings", texts=texts)]) else texts


def _left_out(kind: str, why: str) -> Step:
    reason = f"no {kind} were rewritten, since {why}"
    return Step(kind=kind, kept=(Finding(file=package.MANIFEST, line=1, reason=reason),))


def _is_text(text: str) -> bool:
    return not any("\udc80" <= it <= "\udcff" for it in set(text))
