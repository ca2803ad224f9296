"""Renders gates, figures and runs as text."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from orchestrator.cli.output import in_folder, show, show_handoffs
from orchestrator.common.wording import count, duration, padded
from orchestrator.reports.headlines import spend, verdict
from orchestrator.reports.text import one_line

if TYPE_CHECKING:
    from oracles.gate import Finding, GateResult
    from orchestrator.common.results import Cause, RunResult, StackBranch

_SHOWN = 20
_BUGS = 5
_DEEPEST = 4
_COLOURS = {"pass": "green", "passed": "green", "fail": "red", "failed": "red"}


def show_findings(findings: "Sequence[Finding]", indent: str, limit: int = _SHOWN, label: str = "") -> None:
    for finding in findings[:limit]:
        show(f"{indent}{label}{finding}".replace("\n", f"\n{indent}  "))
    if len(findings) > limit:
        show(f"{indent}and {len(findings) - limit} more, which --json lists")


def show_gates(gates: "Sequence[GateResult]", figures: Mapping[str, float], blocked: Collection[str] = ()) -> None:
    """The `blocked` files are listed elsewhere."""
    if gates:
        show("Gates", "bold")
    for gate in gates:
        show(f"  {gate.name:<14} {gate.result}", _COLOURS.get(gate.result, "yellow"))
        show_findings([each for each in gate.findings if each.file not in blocked], "    ")
        if left := {each.file for each in gate.findings if each.file in blocked}:
            show(f"    for the {count(len(left), 'blocked file')} below")
        show_findings(gate.notes, "    ", limit=10, label="note: ")
    if figures:
        show("Figures", "bold")
    for line in padded([(name.replace("_", " "), f"{round(value, 2):.10g}") for name, value in figures.items()]):
        show(f"  {line}")


def show_notes(notes: Sequence[str]) -> None:
    if notes:
        show("Notes", "bold")
    for note in notes:
        show(f"  {note}")


def show_causes(causes: "Sequence[Cause]", *, steps: bool = True) -> None:
    for cause in causes:
        show(f"  {cause.title}:", "yellow")
        if cause.detail:
            show(f"    {_continued(cause.detail, '    ')}")
            show(f"    {count(len(cause.files), 'file')}:")
        depths: dict[str | None, int] = {None: int(bool(cause.detail))}
        for each in cause.files[:_SHOWN]:
            depths[each.file] = min(depths[each.under] + 1, _DEEPEST)
            indent = "  " * (depths[each.file] + 1)
            place = f"{each.file}:{each.line}" if each.reason else each.file
            why = " (needs a blocked file)" * bool(each.under) + f": {each.reason}" * bool(each.reason)
            more = f" (and {each.more} more)" * bool(each.more)
            show(f"{indent}{one_line(place)}{_continued(why + more, indent)}")
        if rest := len(cause.files[_SHOWN:]):
            show(f"    and {count(rest, 'more file')}, which `stepstone query --blocked` lists")
        if steps:
            show(f"    Next: {one_line(cause.next_step)}")


def _continued(text: str, indent: str) -> str:
    return f"\n{indent}  ".join(map(one_line, text.split("\n")))


def show_run(result: "RunResult") -> None:
    """The last lines give the verdict, the spend, the branch and the next command."""
    show_gates(result.gates, result.figures, {finding.file for finding in result.blocked})
    if result.blocked:
        show("Blocked, and left as they were", "bold")
    show_causes(result.causes)
    if result.partial:
        show("Partial: edited soundly, and not yet passing", "bold")
    for file, left in Counter(finding.file for finding in result.partial).items():
        show(f"  {file}: {count(left, 'finding')} left")
    if result.bugs:
        show("Suspected bugs in the original, left as they are", "bold")
    show_findings(result.bugs[:_BUGS], "  ")
    if more := len(result.bugs[_BUGS:]):
        show(f"  and {more} more: see `{in_folder(result.folder, f'stepstone query --bugs --run {result.run}')}`")
    _show_rewrites(result)
    _show_agents(result)
    _show_stack(result.stack)
    show_notes(result.notes)
    if result.warnings:
        show("Warnings", "bold yellow")
    for warning in result.warnings:
        show(f"  {warning}")
    if result.gates and result.files.migrated:
        show("To see what to review first", "bold")
        show(f"  {in_folder(result.folder, f'stepstone report {result.run} --html report.html')}")
    if any((result.gates, result.blocked, result.notes, result.warnings, result.handoffs, result.model_calls)):
        show()
    if result.state == "passed" and not result.files.total:
        if any(each.commit for each in result.rewrites):
            show(f"Run {result.run} passed: the TypeScript is rewritten.", "bold green")
            show(f"Branch: {result.branch}")
            return
        show(f"Run {result.run} passed: nothing is left to migrate.", "bold green")
        return

    show(verdict(result), f"bold {_COLOURS.get(result.state, 'yellow')}")
    show(f"{spend(result)}, {duration(result.seconds.total)}")
    if not result.branch:
        show("Branch: none, since this run is a trial of a comparison")
    elif not result.files.migrated and not result.files.partial:
        show(f"Branch: {result.branch} has no migrated file from this run")
    elif result.published:
        advice = " (merge or rebase it; squashing would cut git blame off at the renames)"
        show(f"Branch: {result.branch}{advice if result.renames else ''}")
    else:
        show(f"Branch: {result.branch} does not have this result")
    show(f"Next: {in_folder(result.folder, result.next_command)}")


def _show_stack(stack: "Sequence[StackBranch]") -> None:
    if not stack:
        return
    show(f"Stack, to merge in this order into {stack[0].onto}", "bold")
    for branch in stack:
        yours = f", and {count(branch.carried, 'commit')} of yours" if branch.carried else ""
        show(f"  {branch.name}  {branch.title} ({count(branch.lines, 'changed line')}{yours})")
        for note in branch.notes:
            show(f"    {note}", "yellow")
        if branch.remedy:
            show(f"    Next: {branch.remedy}", "yellow")
    show(f"  Their pull request descriptions are in {stack[0].description.parent}")


def _show_rewrites(result: "RunResult") -> None:
    if result.rewrites:
        show("Rewrites, each with the lines before its commit", "bold")
    for each in result.rewrites:
        done = f"{count(each.files, 'file')} in {each.commit[:7]}" if each.commit else "nothing"
        show(f"  {each.title}: {done}")
        show_findings(each.observable, "    ", limit=20, label="observable: ")
        show_findings(each.kept, "    ", limit=10, label="kept: ")


def _show_agents(result: "RunResult") -> None:
    if result.runtime_edits:
        show("Run-time edits, to review", "bold")
    for edit in result.runtime_edits:
        show(f"  {in_folder(result.folder, f'git show {edit.commit[:12]}')}")
        show_findings(edit.findings, "    ")
    if result.model_calls and result.claims:
        show("Patches", "bold")
        for worker, claims in result.claims.items():
            wrongly = f", {claims.overclaimed} wrongly claimed as done" if claims.overclaimed else ""
            show(f"  {worker}: {claims.passed} of {claims.judged} passed{wrongly}")
    show_handoffs(result.handoffs)
