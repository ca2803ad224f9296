"""The gates that need the TypeScript compiler, and the type figures."""

import contextlib
import functools
import itertools
import json
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import JsonValue

from oracles import complete
from oracles.components import is_vue
from oracles.gate import Finding, Gate, GateResult, Subject, Tree
from oracles.node import Service, ServiceFailed, vue_toolchain
from oracles.text import decode_config

__all__ = ["Judge"]

SOURCE = Path(__file__).with_name("judge")
LINES_PER_FORCED_CAST = 100
LEAST_BUDGET = 3

_CONFIG = re.compile(r"(.*/)?tsconfig[^/]*\.json")
_ROOT = "tsconfig.json"
_COMPILED = ("strict", "no hatches", "same program")


def _text(tree: Tree, path: str) -> str:
    return decode_config(tree.read(path))


def _own_paths(tree: Tree) -> list[str]:
    return [path for path in tree.paths() if "node_modules/" not in path]


def _own_declarations(tree: Tree) -> list[str]:
    return [_text(tree, path) for path in _own_paths(tree) if complete.is_declaration(path)]


def _formats(tree: Tree) -> Callable[[str], str]:
    """How Node loads each file: by its extension, or else by the nearest package.json."""

    @functools.cache
    def of_folder(folder: str) -> str:
        if (manifest := posixpath.join(folder, "package.json")) not in tree:
            return of_folder(posixpath.dirname(folder)) if folder else "commonjs"
        with contextlib.suppress(ValueError, AttributeError):
            if json.loads(_text(tree, manifest)).get("type") == "module":
                return "module"
        return "commonjs"

    def of_file(path: str) -> str:
        if path.endswith((".mjs", ".mts", ".cjs", ".cts")):
            return "module" if path[-3] == "m" else "commonjs"
        return of_folder(posixpath.dirname(path))

    return of_file


def _lines(subject: Subject) -> int:
    return sum(bool(line.strip()) for source in subject.scope for line in _text(subject.base, source).split("\n"))


def debt_budget(lines: int) -> int:
    """How many forced casts that much JavaScript may need."""
    return max(LEAST_BUDGET, lines // LINES_PER_FORCED_CAST)


def _is_typed(tree: Tree, path: str) -> bool:
    return complete.is_typescript(path) or complete.is_typed_component(tree, path)


def _request(subject: Subject, changed: list[str]) -> dict[str, Any]:
    """The `Request` of judge/protocol.ts, without `config`, `whole` and `incremental`."""
    base, head = subject.base, subject.head
    in_scope = {target: source for source, target in complete.targets(subject).items()}
    # A file that was migrated outside the scope, or was TypeScript already, must stay the same program too.
    others = [path for path in changed if _is_typed(head, path) and path not in in_scope]
    renamed = {new: old for old, new in complete.renames(base, head).items()}
    renamed |= in_scope
    sources = in_scope | {path: path if path in base else renamed.get(path) for path in others}
    old_format, new_format = _formats(base), _formats(head)

    def format_of(target: str, source: str | None) -> str:
        """The compiler goes by the file's own folder, and Node by the one that the build writes to."""
        if source is None or new_format(target) != old_format(source):
            return new_format(target)
        return new_format(subject.outputs.get(source) or posixpath.splitext(source)[0] + posixpath.splitext(target)[1])

    files = [
        {
            "target": target,
            "inScope": target in in_scope,
            "format": format_of(target, source),
            "original": source and {"path": source, "text": _text(base, source), "format": old_format(source)},
            "trimmed": source in subject.outputs,
            "built": [decode_config(it) for it in subject.built[source]]
            if source and source in subject.built
            else None,
        }
        for target, source in sorted(sources.items())
        if _is_typed(head, target)
    ]
    return {
        "folder": str(subject.folder.resolve()),
        "stamp": subject.stamp,
        "files": files,
        "vue": str(vue_toolchain()) if any(map(is_vue, _own_paths(head))) else None,
        "renames": {source: target for target, source in renamed.items()},
        "configs": {path: _text(base, path) for path in _own_paths(base) if _CONFIG.fullmatch(path)},
        "changed": [
            path
            for path in changed
            if not (_is_typed(head, path) or path in subject.scope or posixpath.basename(path) == "package.json")
        ],
    }


def _findings(records: list[object]) -> tuple[Finding, ...]:
    return tuple(sorted(dict.fromkeys(map(Finding.model_validate, records)), key=lambda it: (it.file, it.line)))


def _joined(answers: Sequence[Any]) -> Any:
    """Of several programs: counts add up, lists are chained, and each file has one answer."""
    first = answers[0]
    if len(answers) == 1:
        return first
    if isinstance(first, dict):
        keys = dict.fromkeys(key for each in answers for key in each)
        return {key: _joined([each[key] for each in answers if key in each]) for key in keys}
    return [it for each in answers for it in each] if isinstance(first, list) else sum(answers)


class _Reach(NamedTuple):
    whole: bool
    incremental: bool = False


@dataclass
class _Analysis:
    id: int
    subject: Subject
    reach: _Reach
    changed: list[str]
    requests: list[dict[str, Any]]
    """One for each tsconfig."""
    answers: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Gate:
    name: str
    decide: Callable[[Subject], GateResult]

    def judge(self, subject: Subject) -> GateResult:
        try:
            return self.decide(subject)
        except ServiceFailed as error:
            finding = Finding(file="tsconfig.json", line=1, reason=f"the compiler failed: {error}")
            return GateResult(name=self.name, result="could not run", findings=(finding,))


class Judge:
    """Judges JavaScript that was migrated to TypeScript. It keeps one warm compiler for each `Subject.folder`.

    Where the root tsconfig only refers to others, each file is judged under its own, in a compiler for that one.

    Every method may be called from several threads, on different folders. All gates and figures of one `Subject`
    object share one analysis, so make a new `Subject` when the folder changes.

    By default a judgement is whole: it covers the scope and every other TypeScript file that is new or changed since
    the base. To judge one unit, pass `whole=False`: only the scope's files are checked, errors elsewhere do not count,
    and the same warm compiler serves both.
    """

    def __init__(self) -> None:
        self._service = Service(SOURCE)
        self._latest: dict[Path, _Analysis] = {}
        self._ids = itertools.count()

    def static_gates(self, *, whole: bool = True, incremental: bool = False) -> list[Gate]:
        """The gates "complete", "strict", "no hatches" and "same program", in that order.

        With `incremental`, a file that passed an earlier such judgement in the same folder is checked again only if it,
        or a declaration that it can see, has changed. A whole judgement checks every file, unless the
        judgement before it has done so for the same `Subject.stamp`.
        """
        reach = _Reach(whole, incremental and not whole)
        gates: list[Gate] = [_Gate("complete", functools.partial(self._complete, reach))]
        for name in _COMPILED:
            gates.append(_Gate(name, functools.partial(self._compiled, name, reach)))
        return gates

    def debt_gate(self, *, whole: bool = True) -> Gate:
        """The gate "debt". Its budget comes from the lines of the scope."""
        return _Gate("debt", functools.partial(self._debt, _Reach(whole)))

    def figures(
        self, subject: Subject, *, whole: bool = True, checked: Mapping[str, Sequence[int]] | None = None
    ) -> dict[str, float]:
        """Counts that can be pooled, and the ratios made from them.

        Counts: `lines`, `any_keywords`, `suppressions`, `identifiers`, `any_identifiers`, `parameters`,
        `vague_parameters`, `assertions`, `forced_casts`. Ratios: `any_typed_percent`, `vague_parameters_percent`,
        `assertions_per_100_lines`, `forced_casts_per_100_lines`.
        `checked` has, by file, the lines of the overloads that the tests bore out. They are no assertions.
        """
        counts: dict[str, float] = {"lines": _lines(subject)}
        declarations = _own_declarations(subject.base)
        counts |= self._ask("figures", subject, _Reach(whole), declarations=declarations, checked=checked or {})

        def per_hundred(part: str, total: str) -> float:
            return round(100 * counts[part] / counts[total], 2) if counts[total] else 0.0

        return counts | {
            "any_typed_percent": per_hundred("any_identifiers", "identifiers"),
            "vague_parameters_percent": per_hundred("vague_parameters", "parameters"),
            "assertions_per_100_lines": per_hundred("assertions", "lines"),
            "forced_casts_per_100_lines": per_hundred("forced_casts", "lines"),
        }

    def declarations(self, subject: Subject) -> dict[str, str]:
        """The declaration file that the compiler emits for each file in scope, by its path in the base."""
        return dict(self._ask("declarations", subject, self._reach_of(subject)))

    def facts(self, subject: Subject) -> dict[str, dict[str, JsonValue]]:
        """Each file's `declaration`, `symbols` and `casts`, by its path in the base. See judge/protocol.ts."""
        return dict(self._ask("facts", subject, self._reach_of(subject), declarations=_own_declarations(subject.base)))

    def projects(self, subject: Subject) -> dict[str, list[str]]:
        """The TypeScript of the scope, by the tsconfig that judges it."""
        return self._by_config(subject.folder, list(complete.targets(subject).values()))

    def close(self) -> None:
        self._service.close()
        self._latest.clear()

    def _reach_of(self, subject: Subject) -> _Reach:
        latest = self._latest.get(subject.folder)
        return latest.reach if latest and latest.subject is subject else _Reach(whole=False)

    def _by_config(self, folder: Path, files: list[str]) -> dict[str, list[str]]:
        root = folder / _ROOT
        if not (files and root.is_file() and b'"references"' in root.read_bytes()):
            return {_ROOT: files}
        params = {"folder": str(folder.resolve()), "files": files}
        return dict(self._service.call(f"{folder}/{_ROOT}", "projects", params))

    def _analysis(self, subject: Subject, reach: _Reach) -> _Analysis:
        latest = self._latest.get(subject.folder)
        if latest is None or latest.subject is not subject or latest.reach != reach:
            changed = complete.changed_code(subject) if reach.whole else []
            request = _request(subject, changed) | reach._asdict()
            files = {file["target"]: file for file in request["files"]}
            requests = [
                request | {"config": config, "files": [files[target] for target in own]}
                for config, own in self._by_config(subject.folder, list(files)).items()
            ]
            latest = self._latest[subject.folder] = _Analysis(next(self._ids), subject, reach, changed, requests)
        return latest

    def _ask(self, method: str, subject: Subject, reach: _Reach, **extra: object) -> Any:
        analysis = self._analysis(subject, reach)
        if method not in analysis.answers:
            # One compiler answers for all gates before the next starts, which may need its memory.
            methods = _COMPILED if method in _COMPILED and analysis.requests[1:] else (method,)
            question = {"id": analysis.id, **extra}
            answers = [
                [self._answer(subject, it, question, request) for it in methods] for request in analysis.requests
            ]
            analysis.answers |= dict(zip(methods, map(_joined, zip(*answers, strict=True)), strict=True))
        return analysis.answers[method]

    def _answer(self, subject: Subject, method: str, question: dict[str, object], request: dict[str, Any]) -> Any:
        ask = functools.partial(self._service.call, f"{subject.folder}/{request['config']}", method)
        answer = ask(question)
        return ask(question | {"request": request}) if answer is None else answer

    def _complete(self, reach: _Reach, subject: Subject) -> GateResult:
        return complete.judge_complete(subject, self._analysis(subject, reach).changed)

    def _compiled(self, name: str, reach: _Reach, subject: Subject) -> GateResult:
        report = self._ask(name, subject, reach)
        findings, notes = _findings(report["findings"]), _findings(report["notes"])
        return GateResult(name=name, result="fail" if findings else "pass", findings=findings, notes=notes)

    def _debt(self, reach: _Reach, subject: Subject) -> GateResult:
        casts = [Finding.model_validate(cast) for cast in self._ask("forced casts", subject, reach)]
        casts.sort(key=lambda cast: cast.file)
        budget = debt_budget(_lines(subject))
        if len(casts) <= budget:
            return GateResult(name="debt", result="pass", notes=tuple(casts))
        over = f" (one of {len(casts)} forced casts; the budget is {budget})"
        findings = tuple(cast.model_copy(update={"reason": cast.reason + over}) for cast in casts)
        return GateResult(name="debt", result="fail", findings=findings)
