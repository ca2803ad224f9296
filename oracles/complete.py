"""The complete gate: every file in scope became TypeScript, and its code went nowhere else."""

import posixpath
import re
from collections.abc import Iterator

from oracles.gate import Finding, GateResult, Subject, Tree

TARGET_SUFFIXES = {".js": (".ts", ".tsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
# Shorter lines, such as `return null;`, turn up in any code.
_DISTINCTIVE_LENGTH = 16
_COPIED_LINES = 5


def is_javascript(path: str) -> bool:
    return posixpath.splitext(path)[1] in TARGET_SUFFIXES


def is_typescript(path: str) -> bool:
    return path.endswith((".ts", ".tsx", ".mts", ".cts"))


def is_declaration(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


def find_target(source: str, head: Tree) -> str | None:
    stem, suffix = posixpath.splitext(source)
    return next((stem + new for new in TARGET_SUFFIXES.get(suffix, ()) if stem + new in head), None)


def targets(subject: Subject) -> dict[str, str]:
    """The migrated file of each source that has one."""
    found = {source: target or find_target(source, subject.head) for source, target in subject.scope.items()}
    return {source: target for source, target in found.items() if target and target in subject.head}


def changed_code(subject: Subject) -> list[str]:
    """JavaScript, TypeScript and JSON that is new or edited."""
    base, head = subject.base, subject.head
    return [
        path
        for path in head.paths()
        if (is_javascript(path) or is_typescript(path) or path.endswith(".json"))
        and "node_modules" not in path.split("/")
        and (path not in base or base.read(path) != head.read(path))
    ]


def _distinctive_lines(content: bytes) -> dict[bytes, int]:
    """Lines of code without their spacing, quotes and semicolons, and where each is."""
    lines = {re.sub(rb"""[\s;'"]""", b"", line): number for number, line in enumerate(content.splitlines(), 1)}
    return {
        line: number
        for line, number in lines.items()
        if len(line) >= _DISTINCTIVE_LENGTH and not line.startswith((b"//", b"/*", b"*")) and b"require(" not in line
    }


def _moved_code(subject: Subject, changed: list[str]) -> Iterator[Finding]:
    base, head = subject.base, subject.head
    suspects = [path for path in changed if is_javascript(path) and path not in subject.scope]
    originals = {source: _distinctive_lines(base.read(source)) for source in subject.scope} if suspects else {}
    for path in suspects:
        lines = _distinctive_lines(head.read(path))
        gained = lines.keys() - (_distinctive_lines(base.read(path)).keys() if path in base else set())
        for source, original in originals.items():
            shared = gained & original.keys()
            if len(shared) >= _COPIED_LINES or 2 * len(shared) > len(original) or head.read(path) == base.read(source):
                line = min((lines[it] for it in shared), default=1)
                yield Finding(file=path, line=line, reason=f"code of {source} has moved into this JavaScript file")
                break


def judge_complete(subject: Subject, changed: list[str]) -> GateResult:
    migrated = targets(subject)
    findings = list(_moved_code(subject, changed))
    for source in sorted(subject.scope):
        target = migrated.get(source)
        if target is None or not is_typescript(target) or is_declaration(target):
            findings.append(Finding(file=source, line=1, reason="it has no TypeScript file"))
        elif source in subject.head:
            findings.append(Finding(file=source, line=1, reason=f"the JavaScript is still there, beside {target}"))
    return GateResult(name="complete", result="fail" if findings else "pass", findings=tuple(findings))
