"""The static gates on a typed Python tree: "strict", "no hatches" and "same program"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from oracles.gate import Finding, GateResult, Subject, Tree
from oracles.python import figures, hatches, same, settings
from oracles.python.checker import Checker, CouldNotCheck
from oracles.python.project import Files
from oracles.python.readers import Readers
from oracles.python.source import Source, Unreadable
from oracles.python.stars import Stars


@dataclass(frozen=True)
class Judgement:
    gates: tuple[GateResult, ...]
    left: tuple[Finding, ...]
    """The findings that are work left to do: type errors, and the original's own hatches."""
    errors: int | None
    """In the whole project, or None if mypy could not read it."""


class Judge:
    def __init__(self, base: Tree, checker: Checker, project: Sequence[str]) -> None:
        """mypy always reads all the files of `project`, which keeps its cache valid from one unit to the next."""
        self._base = Files(base)
        self._checker = checker
        self._project = project

    def judge(self, subject: Subject, *, whole: bool) -> Judgement:
        """A `whole` judgement also covers the settings, and every other Python file that is new or edited."""
        head = Files(subject.head)
        paths = sorted({*subject.scope, *(self._changed(head) if whole else ())})
        sources, differences = self._read(head, paths)
        aliases = hatches.aliases_of_any(head.readable.values())
        found, inherited = list(self._beside(head) if whole else ()), list[Finding]()
        for source in sources:
            old = self._original(source.path)
            differences += same.differences(old, source, self._readers)
            differences += self._stars.changes(old, source)
            own = hatches.hatches(source, aliases)
            old_ones = hatches.inherited(hatches.hatches(old, self._aliases), own)
            found += own if source.path in subject.scope else [each for each in own if each not in old_ones]
            inherited += old_ones if source.path in subject.scope else []

        checked = [*subject.scope, *(path for path in paths if path not in self._base.tree)]
        strict, errors = self._strict(subject, head, checked)
        gates = (strict, _result("no hatches", found), _result("same program", differences))
        return Judgement(gates, (*(strict.findings if errors is not None else ()), *inherited), errors)

    def figures(self, head: Tree, paths: Sequence[str]) -> dict[str, float]:
        files = Files(head)
        lines = sum(bool(line.strip()) for path in paths for line in self._base.tree.read(path).splitlines())
        return figures.count(self._read(files, paths)[0], lines)

    def _strict(self, subject: Subject, head: Files, paths: Sequence[str]) -> tuple[GateResult, int | None]:
        present = [path for path in dict.fromkeys([*self._project, *paths]) if path in subject.head]
        try:
            errors = self._checker.errors(head, subject.folder, present)
        except CouldNotCheck as error:
            path = error.finding.file
            is_ours = path in subject.head and (path not in subject.base or self._differs(head, path))
            result = GateResult(name="strict", result="fail" if is_ours else "could not run", findings=(error.finding,))
            return result, None
        return _result("strict", [each for each in errors if each.file in paths]), len(errors)

    def _read(self, head: Files, paths: Sequence[str]) -> tuple[list[Source], list[Finding]]:
        sources, faults = [], []
        for path in paths:
            if path not in head.tree:
                faults.append(Finding(file=path, line=1, reason="this file was renamed or deleted"))
                continue
            try:
                sources.append(head.source(path))
            except Unreadable as error:
                faults.append(error.finding)
        return sources, faults

    def _original(self, path: str) -> Source:
        """A new file may hold types, and nothing else."""
        return self._base.readable.get(path) or Source(path, b"")

    def _differs(self, head: Files, path: str) -> bool:
        base = self._base.tree
        return path not in base or path not in head.tree or base.read(path) != head.tree.read(path)

    def _changed(self, head: Files) -> list[str]:
        return [path for path in {*head.paths, *self._base.paths} if self._differs(head, path)]

    def _beside(self, head: Files) -> list[Finding]:
        stubs = [path for path in head.tree.paths() if path.endswith(".pyi") and self._differs(head, path)]
        reason = "mypy would read this stub in place of the code"
        hiding = [Finding(file=path, line=1, reason=reason) for path in stubs if _hides(path, self._base)]
        return [*hiding, *settings.loosened(self._base.tree, head.tree)]

    @cached_property
    def _readers(self) -> Readers:
        return Readers(self._base.readable.values())

    @cached_property
    def _stars(self) -> Stars:
        return Stars(self._base)

    @cached_property
    def _aliases(self) -> frozenset[str]:
        return hatches.aliases_of_any(self._base.readable.values())


def _hides(stub: str, base: Files) -> bool:
    return stub[:-1] in base.tree or f"{stub.removesuffix('/__init__.pyi')}.py" in base.tree


def _result(name: str, findings: Sequence[Finding]) -> GateResult:
    return GateResult(name=name, result="fail" if findings else "pass", findings=tuple(findings))
