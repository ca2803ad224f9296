"""Run-time edits: differences that the gate "same program" finds, and that green tests vouch for in its place."""

import difflib
import re
from collections.abc import Callable, Collection

from oracles.gate import Finding, GateResult
from orchestrator.contracts import Verdict

GATE = "same program"
_ROUNDS = 5


def found_in(verdict: Verdict, target: str) -> tuple[Finding, ...]:
    return tuple(each for gate in verdict.gates if gate.name == GATE for each in gate.findings if each.file == target)


def allowed(verdict: Verdict, targets: Collection[str]) -> Verdict:
    """The verdict, with the differences in these files turned into notes."""

    def allow(gate: GateResult) -> GateResult:
        edits = [finding for finding in gate.findings if finding.file in targets]
        if gate.name != GATE or gate.result != "fail" or not edits:
            return gate
        left = tuple(finding for finding in gate.findings if finding.file not in targets)
        notes = [edit.model_copy(update={"reason": f"run-time edit: {edit.reason}"}) for edit in edits]
        return GateResult(name=GATE, result="fail" if left else "pass", findings=left, notes=(*notes, *gate.notes))

    return verdict.model_copy(update={"gates": tuple(map(allow, verdict.gates))}) if targets else verdict


def proven_part(original: str, text: str, differences: Callable[[str], tuple[Finding, ...]]) -> str:
    """The text without the lines that change the program. The gate proves it, or else it is the original."""
    hunks = _hunks(original, text)
    changed = [index for index, (old, new) in enumerate(hunks) if old != new]
    undone: set[int] = set()
    for _ in range(_ROUNDS):
        parts = [old if index in undone else new for index, (old, new) in enumerate(hunks)]
        candidate = "".join(line for part in parts for line in part)
        findings = differences(candidate)
        if not findings:
            return candidate
        if not (left := [index for index in changed if index not in undone]):
            break
        owners = [index for index, part in enumerate(parts) for _ in part] + [len(parts)]
        for finding in findings:
            undone.add(_nearest(left, owners[min(finding.line, len(owners)) - 1]))
    return original


def _nearest(indexes: list[int], to: int) -> int:
    return min(indexes, key=lambda index: abs(index - to))


def _hunks(original: str, text: str) -> list[tuple[list[str], list[str]]]:
    """Old lines and new ones, paired as finely as can be."""
    old, new = (re.findall(r".*\n|.+", each) for each in (original, text))
    hunks: list[tuple[list[str], list[str]]] = []
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before, after = old[start:end], new[new_start:new_end]
        if len(before) == len(after):
            hunks += [([one], [other]) for one, other in zip(before, after, strict=True)]
        else:
            hunks.append((before, after))
    return hunks
