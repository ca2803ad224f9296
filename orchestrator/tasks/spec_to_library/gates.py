"""Judges an outline, or a library in which some modules may still be stubs.

Only a module that does not import is unsound. What else fails is work left to do, and the module is kept as partial.
"""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from oracles.gate import Finding, GateResult
from oracles.junit import TestRun
from oracles.text import decode_display
from orchestrator.contracts import Stage, Verdict
from orchestrator.tasks.spec_to_library import examples, stubs, syntax
from orchestrator.tasks.spec_to_library.examples import Example
from orchestrator.tasks.spec_to_library.outline import Outline
from orchestrator.tasks.spec_to_library.scaffold import MANIFEST, shared_files
from orchestrator.tasks.spec_to_library.scratch_run import Probed, ScratchRun, steady
from orchestrator.tasks.spec_to_library.spec import Spec
from orchestrator.tasks.spec_to_library.toolchain import Toolchain


def gate(name: str, findings: Iterable[Finding], notes: Iterable[Finding] = ()) -> GateResult:
    found = tuple(dict.fromkeys(findings))
    return GateResult(name=name, result="fail" if found else "pass", findings=found, notes=tuple(notes))


def outline_faults(outline: Outline, toolchain: Toolchain, timeout: float) -> list[Finding]:
    """Its environment must not hold the library, and its stubs must import."""
    if held := sorted({name for name in (outline.name, *outline.tops) if toolchain.has(name)}):
        reason = f"`{held[0]}` is the library that is to be written, but a dependency or pytest installs it"
        return [outline.at("dependencies", reason)]
    with ScratchRun.of(toolchain.environment, shared_files(outline), timeout) as scratch:
        results = scratch.imports(dict.fromkeys(outline.stubs, ()))
    failed = [(each.frames[-1][0] if each.frames else path, each.error) for path, each in results.items() if each.error]
    return [outline.at(path, f"the interface of {path} does not import: {error}") for path, error in failed]


@dataclass(frozen=True)
class Library:
    spec: Spec
    outline: Outline
    examples: Sequence[Example]
    toolchain: Toolchain
    files: Mapping[str, bytes]
    written: Collection[str]
    """The modules that are no stubs, and their data and test files."""

    def judge(self, stage: Stage, files: Sequence[str], timeout: float) -> Verdict:
        """At "final", what is run is the copy that pip installs."""
        modules = [file for file in files if file in self.outline.stubs]
        if unsound := list(self._unsound(modules)):
            return Verdict(gates=(gate("imports", unsound),))
        with ScratchRun.of(self.toolchain.environment, self.files, timeout) as scratch:
            first = []
            if stage == "final":
                failure = scratch.install()
                first.append(gate("installs", [Finding(file=MANIFEST, line=1, reason=failure)] if failure else []))
                if failure:
                    return Verdict(gates=tuple(first))
            verdict = self._run(stage, scratch, modules, files)
        if changed := self.toolchain.changes():
            reason = f"running it installs or removes a package, which it may not: {', '.join(changed)}"
            return Verdict(gates=(gate("imports", (Finding(file=file, line=1, reason=reason) for file in files)),))
        # A merge's facts would replace the record of what a partial module is known to fail.
        facts = {path: {"declarations": stubs.declarations(self._text(path))} for path in modules if stage == "unit"}
        return verdict.model_copy(update={"gates": (*first, *verdict.gates), "facts": facts})

    def _run(self, stage: Stage, scratch: ScratchRun, modules: Sequence[str], files: Sequence[str]) -> Verdict:
        tests = [file for file in files if file in self.outline.tests]
        imported = scratch.imports({path: self.outline.promised(path) for path in self.outline.stubs})
        if broken := [each for path in imported for each in self._import_faults(path, imported[path], modules)]:
            # Alone, a module may fail through the stub of one that it imports. The merge tells.
            held = [each for each in broken if stage != "unit" or not self._waits(each.file)]
            return Verdict(gates=(gate("imports", held),))

        unkept = (each for path in modules for each in self._unkept(path, imported[path]))
        interface = gate("interface", (*unkept, *self._empty_data(files)))
        shown, figures = self._examples(stage, scratch.examples(self.examples), modules)
        run = scratch.tests(tests) if tests else TestRun(code=0)
        tested = gate("own tests", self._test_faults(run, tests))
        figures |= {"modules": len(modules), "own_tests_passed": run.passed, "own_tests_failed": run.failed}
        left = tuple(each for found in (interface, shown, tested) for each in found.findings)
        return Verdict(gates=(gate("imports", ()), interface, shown, tested), figures=figures, partial=left)

    def _unsound(self, modules: Sequence[str]) -> Iterator[Finding]:
        declared = {canonicalize_name(Requirement(each).name) for each in self.outline.dependencies}
        # pip and setuptools carry copies of other libraries, and no user of this one is sure to have the tools.
        tools = self.toolchain.tools - (declared - {"pip"}) - sys.stdlib_module_names
        for path in modules:
            try:
                tree = self._tree(path)
            except SyntaxError as error:
                yield Finding(file=path, line=error.lineno or 1, reason=f"SyntaxError: {error.msg}")
                continue
            for each in syntax.imports(tree, path):
                if canonicalize_name(each.top) in tools or (each.top == "setuptools" and "_vendor" in str(each)):
                    yield Finding(file=path, line=each.line, reason=f"`{each.module}` is no dependency of the outline")

    def _import_faults(self, path: str, probed: Probed, modules: Sequence[str]) -> list[Finding]:
        if not probed.error:
            return []
        # The stubs imported before any module was written, so the fault is in one that is no longer its stub.
        edited = {each for each, stub in self.outline.stubs.items() if self._text(each) != stub}
        places = [place for place in [(path, 1), (probed.lacking or "", 1), *probed.frames] if place[0] in edited][-1:]
        places = places or [(each, 1) for each in modules or [path]]
        return [Finding(file=file, line=line, reason=f"it does not import: {probed.error}") for file, line in places]

    def _unkept(self, path: str, probed: Probed) -> Iterator[Finding]:
        for name in probed.missing:
            yield Finding(file=path, line=1, reason=f"it lacks `{name}`, which the outline promises")
        for line, name in stubs.left_over(self._tree(path), stubs.blank_values(self.outline.trees[path])):
            yield Finding(file=path, line=line, reason=f"`{name}` is {stubs.UNWRITTEN}")

    def _empty_data(self, files: Sequence[str]) -> Iterator[Finding]:
        for path in files:
            if path in self.outline.data and not path.endswith("/py.typed") and not self.files[path].strip():
                yield Finding(file=path, line=1, reason=f"this data file is {stubs.UNWRITTEN}")

    def _examples(
        self, stage: Stage, results: Sequence[Probed], modules: Sequence[str]
    ) -> tuple[GateResult, dict[str, float]]:
        """An example is held against the module in which it fails. One that is disputed is only noted."""
        said = "\n".join([self.outline.text, *map(self._text, self.written)])
        disputed = examples.disputes(said, [example.block for example in self.examples])
        lines, findings, notes, passed, excused = self.spec.text.split("\n"), [], [], 0, 0
        for example, probed in zip(self.examples, results, strict=True):
            first, (file, line) = example.block.line, self._culprit(example, probed)
            if self._meets_stub(example, probed) or (probed.error and self._waits(file)):
                notes.append(Finding(file=self.spec.path, line=first, reason=f"a module is {stubs.UNWRITTEN}"))
                continue
            if not probed.error:
                passed += 1
                continue
            where = f" at `{lines[probed.line - 1].strip()[:120]}`" if probed.line else ""
            if first in disputed:
                excused += 1
                reason = f"this example fails{where}: {probed.error}. A worker says that it is wrong: {disputed[first]}"
                notes.append(Finding(file=self.spec.path, line=first, reason=reason))
            elif file in modules:
                reason = f"the example at line {first} of {self.spec.path} fails{where}: {probed.error}"
                findings.append(Finding(file=file, line=line, reason=reason))
            elif stage == "final":
                reason = f"this example fails{where}: {probed.error}."
                findings.append(Finding(file=self.spec.path, line=first, reason=reason))
        figures = {"examples": float(len(results)), "examples_passed": passed, "examples_disputed": excused}
        return gate("examples", findings, notes if stage == "final" else ()), figures

    def _culprit(self, example: Example, probed: Probed) -> tuple[str, int]:
        """Where the error arose, or else what the example used last."""
        imported = [(file, 1) for file in map(self.outline.file_of, example.modules) if file]
        places = [*reversed(probed.frames), (probed.lacking or "", 1), probed.entered or ("", 1), *imported]
        return next((each for each in places if each[0] in self.outline.stubs), (max(self.outline.stubs), 1))

    def _meets_stub(self, example: Example, probed: Probed) -> bool:
        blanks = {name for path in self._unwritten for name in stubs.blank_values(self.outline.trees[path])}
        reads_blank = bool(probed.error) and not blanks.isdisjoint(re.findall(r"\w+", example.block.code))
        return reads_blank or not self._unwritten.isdisjoint(probed.called)

    def _test_faults(self, run: TestRun, tests: Sequence[str]) -> Iterator[Finding]:
        for path in tests:
            if self._waits(self.outline.tests[path]):
                continue
            name = syntax.dotted(path)
            own = [test for test in run.tests if re.match(rf"{re.escape(name)}($|[.:])", test.name)]
            for test in own:
                if test.outcome == "fail" and not (self._unwritten and stubs.UNWRITTEN in test.message):
                    reason = f"`{test.name.removeprefix(name).lstrip('.:') or path}` fails: {steady(test.message)}"
                    yield Finding(file=path, line=test.line if test.file == path else 1, reason=reason)
            if run.timed_out or run.code not in (0, 1, 5) or not run.runner:
                yield Finding(file=path, line=1, reason="the tests time out" if run.timed_out else "pytest crashes")
            elif all(test.outcome == "skip" for test in own):
                yield Finding(file=path, line=1, reason="it holds no test that runs")

    def _waits(self, module: str) -> bool:
        """Whether it, or anything that it imports, is still a stub."""
        return module in self._graph and not self._unwritten.isdisjoint({module, *nx.descendants(self._graph, module)})

    @cached_property
    def _graph(self) -> "nx.DiGraph[str]":
        return nx.DiGraph([(path, other) for path, others in self.outline.graph.items() for other in (path, *others)])

    @cached_property
    def _unwritten(self) -> set[str]:
        return {path for path in self.outline.stubs if path not in self.written}

    def _text(self, path: str) -> str:
        return decode_display(self.files[path])

    def _tree(self, path: str) -> ast.Module:
        return syntax.parse(self._text(path))
