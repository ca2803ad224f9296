"""Takes units up the ladder of workers, until a patch passes the unit's gates."""

from collections.abc import Collection, Sequence

from arms import Files
from oracles.gate import Finding
from orchestrator.contracts import Patch
from orchestrator.engine.bench import Bench
from orchestrator.engine.state import Migrated, State

ATTEMPTS = 3
"""For each worker, on one unit."""


def first_patch(bench: Bench, files: Files, seen: State, slot: int) -> State:
    """The first worker's first patch, not judged yet. Empty if there is none to judge."""
    reply = bench.call(next(iter(bench.workers)), bench.layout.task.brief(files, seen.facts, ()), seen, slot)
    if reply.patch is None or _strays(bench, files, reply.patch):
        return State()
    return _patched(bench, files, reply.patch, reply.attempt)


def accept_together(bench: Bench, patches: Sequence[State], seen: State) -> list[State]:
    """Those of a layer's patches that pass the unit's gates side by side. One verdict costs far less than one each.

    This rejects nothing: a patch that is left out may have failed through a neighbour, so `migrate` judges it alone.
    """
    patches = [patch for patch in patches if patch.migrated]
    while patches:
        files = [file for patch in patches for file in patch.migrated]
        verdict = bench.judge_units(seen.merged(*patches), files)
        if verdict.passed:
            return [patch.with_facts(verdict) for patch in patches]
        named = set(bench.layout.named(files, verdict.findings))
        patches = [patch for patch in patches if named and named.isdisjoint(patch.migrated)]
    return []


def migrate(bench: Bench, files: Files, seen: State, slot: int) -> State:
    """Every file comes out migrated or blocked. Where the findings name only some, the rest are tried without them."""
    blocked = State()
    while files:
        result = _climb(bench, files, seen, (), (), slot)
        if isinstance(result, State):
            return blocked.merged(result)
        guilty = bench.layout.named(files, result) or files
        blocked = blocked.merged(bench.layout.block(guilty, result))
        files = tuple(file for file in files if file not in guilty)
    return blocked


def reopen(
    bench: Bench, files: Files, merged: State, findings: Sequence[Finding], spent: Collection[str], slot: int
) -> State:
    """A new patch for a migrated unit, or an empty state. `spent` holds digests of patches that did not help."""
    result = _climb(bench, files, merged, tuple(findings), spent, slot)
    return result if isinstance(result, State) else State()


def _climb(
    bench: Bench, files: Files, seen: State, findings: tuple[Finding, ...], spent: Collection[str], slot: int
) -> State | tuple[Finding, ...]:
    """The unit's accepted files, or why the last attempt failed."""
    # Kept out of briefs: it names a log, and says nothing about the code.
    crash: tuple[Finding, ...] = ()
    reasons: tuple[Finding, ...] = ()
    for worker in bench.workers:
        patches: list[dict[str, str]] = []
        for _ in range(ATTEMPTS):
            # An unchanged brief gets the recorded reply, which ends the tries below without a call.
            reply = bench.call(worker, bench.layout.task.brief(files, seen.facts, findings), seen, slot)
            patch = reply.patch
            if patch is None:
                crash = tuple(Finding(file=file, line=1, reason=reply.error) for file in files)
                break
            if not patch.files and not patch.done:
                declined = (Finding(file=file, line=1, reason=f"the worker {worker} declined") for file in files)
                findings, reasons = patch.findings or findings or tuple(declined), patch.findings or reasons
                break
            if patch.files in patches:
                break
            patches.append(patch.files)
            if strays := _strays(bench, files, patch):
                findings, reasons = (*patch.findings, *strays), ()
                continue
            unit = _patched(bench, files, patch, reply.attempt)
            if unit.digest in spent:
                break
            verdict = bench.judge_units(seen.merged(unit), files, reply.attempt)
            if verdict.passed:
                return unit.with_facts(verdict)
            findings = tuple(dict.fromkeys((*patch.findings, *verdict.findings)))
            # The gates' lines are those of a text that is now thrown away. A worker's own can name the source's.
            reasons = patch.findings if patch.findings and not patch.done else ()
    return (*(reasons or findings), *crash)


def _patched(bench: Bench, files: Files, patch: Patch, attempt: int) -> State:
    return State({file: Migrated(files[0], attempt, patch.files[bench.layout.targets[file]]) for file in files})


def _strays(bench: Bench, files: Files, patch: Patch) -> list[Finding]:
    """How a patch departs from the paths in its brief."""
    targets = [bench.layout.targets[file] for file in files]
    if outside := sorted(patch.files.keys() - set(targets)):
        reason = f"the patch writes outside its brief: {', '.join(outside)}"
        return [Finding(file=target, line=1, reason=reason) for target in targets]
    return [
        Finding(file=target, line=1, reason="the patch leaves it out")
        for target in targets
        if target not in patch.files
    ]
