"""The complete gate: every file in scope became TypeScript, and its code went nowhere else."""

import posixpath
import re
from collections.abc import Iterator

from oracles import components
from oracles.gate import Finding, GateResult, Subject, Tree

TARGET_SUFFIXES = {".js": (".ts", ".tsx"), ".jsx": (".tsx", ".ts"), ".mjs": (".mts",), ".cjs": (".cts",)}
# Shorter lines, such as `return null;`, turn up in any code.
_DISTINCTIVE_LENGTH = 16
_COPIED_LINES = 5
_BUILT = re.compile(rb"(#!.*\n)?// Built from .+ \(\w+\)\. Edit that file")


def is_javascript(path: str) -> bool:
    return posixpath.splitext(path)[1] in TARGET_SUFFIXES


def is_typescript(path: str) -> bool:
    return path.endswith((".ts", ".tsx", ".mts", ".cts"))


def is_declaration(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


def is_typed_component(tree: Tree, path: str) -> bool:
    return components.is_vue(path) and path in tree and components.is_typed(tree.read(path))


def renames(base: Tree, head: Tree) -> dict[str, str]:
    """The TypeScript that has taken each JavaScript file's place: beside it, or with a folder put in or replaced."""
    new = [path for path in head.paths() if is_typescript(path) and not is_declaration(path) and path not in base]
    gone = [path for path in base.paths() if is_javascript(path) and (path not in head or _is_built(head, path))]
    found = {
        source: stem + suffix
        for source in filter(is_javascript, base.paths())
        for stem, old in [posixpath.splitext(source)]
        for suffix in reversed(TARGET_SUFFIXES[old])
        if stem + suffix in head and (stem + suffix not in base or source not in head)
    }
    for names in (_whole, _without_a_folder):
        taken = set(found.values())
        by_name = {name: path for path in new if path not in taken for name in _without_a_folder(path)}
        for source in (path for path in gone if path not in found):
            stem, old = posixpath.splitext(source)
            fitting = (by_name.get(name) for suffix in TARGET_SUFFIXES[old] for name in names(stem + suffix))
            if target := next((path for path in fitting if path and path not in taken), None):
                found[source] = target
                taken.add(target)
    return found


def _whole(path: str) -> list[str]:
    return [path]


def _without_a_folder(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join([*parts[:at], *parts[at + 1 :]]) for at in range(len(parts) - 1)]


def _is_built(head: Tree, path: str) -> bool:
    """By its own word. The same-program gate builds it again, and compares."""
    return bool(_BUILT.match(head.read(path)))


def targets(subject: Subject) -> dict[str, str]:
    """The migrated file of each source that has one."""
    found = renames(subject.base, subject.head) if None in subject.scope.values() else {}
    found |= {source: source for source in subject.scope if is_typed_component(subject.head, source)}
    found = {source: target or found.get(source, "") for source, target in subject.scope.items()}
    return {source: target for source, target in found.items() if target and target in subject.head}


def changed_code(subject: Subject) -> list[str]:
    """JavaScript, TypeScript and JSON that is new or edited."""
    base, head = subject.base, subject.head
    built = {subject.outputs[source] for source in subject.built}
    # A build that is committed also copies the files that are not migrated, and writes declarations.
    built.update(path for path in (head.paths() if built & set(head.paths()) else ()) if _is_built(head, path))
    return [
        path
        for path in head.paths()
        if (is_javascript(path) or is_typescript(path) or components.is_vue(path) or path.endswith(".json"))
        and "node_modules" not in path.split("/")
        and (path not in base or base.read(path) != head.read(path))
        and path not in built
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
        if components.is_vue(source):
            if not is_typed_component(subject.head, source):
                findings.append(Finding(file=source, line=1, reason='it has a script without lang="ts"'))
        elif target is None or not is_typescript(target) or is_declaration(target):
            findings.append(Finding(file=source, line=1, reason="it has no TypeScript file"))
        elif source in subject.head and not (source in subject.built and subject.outputs[source] == source):
            findings.append(Finding(file=source, line=1, reason=f"the JavaScript is still there, beside {target}"))
    return GateResult(name="complete", result="fail" if findings else "pass", findings=tuple(findings))
