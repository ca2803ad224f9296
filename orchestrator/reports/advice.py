"""What to do next, the most pressing first."""

from collections.abc import Iterator, Sequence

from orchestrator.analysis.causes import open_gates
from orchestrator.analysis.records import Health
from orchestrator.common.results import RunResult
from orchestrator.common.wording import count, first_few
from orchestrator.comparison.records import CompareResult
from orchestrator.reports.records import ComparisonReport, FileReview, ScaffoldChange, Step


def for_run(
    run: RunResult,
    files: Sequence[FileReview],
    scaffold: Sequence[ScaffoldChange],
    health: Health,
    redone: Sequence[str],
) -> Iterator[Step]:
    if run.state == "running":
        yield Step(text="Wait for the run to end. This report goes as far as its last checkpoint.")
    elif run.state == "stopped":
        for handoff in run.handoffs:
            yield Step(text=f"Edit {handoff.unit} in {handoff.folder}, as {handoff.brief} describes.")
        if run.branch:
            yield Step(text="Resume the run. It keeps all accepted work.", command=run.next_command)
        else:
            yield Step(text="Resume this trial with its `stepstone compare` command.")
    roots = _roots(files, health)
    for root, blocked in roots.items():
        text = f"Correct the types in {root}, which may be why {count(blocked, 'file')} could not be migrated."
        yield Step(text=text, section="files")
    for gate in open_gates(run):
        yield Step(text=f"Mend what fails the {gate.name} gate: {count(len(gate.findings), 'finding')}.")
    for cause in run.causes:
        text = f"{cause.title.partition('. ')[0]} ({count(len(cause.files), 'file')}): {cause.next_step}"
        yield Step(text=text, section="blocked")
    if edits := len(run.runtime_edits):
        yield Step(
            text=f"Read the run-time edits in {count(edits, 'commit')}: they change the program.", section="files"
        )
    yield from _review(files)
    if redone:
        names = first_few(redone, 3)
        yield Step(text=f"If you have reviewed the earlier result, only these are new: {names}.", section="files")
    if scaffold:
        more = f" and {count(len(scaffold) - 1, 'other shared file')}" if scaffold[1:] else ""
        yield Step(text=f"Check {scaffold[0].file}{more}.", section="scaffold")
    if run.bugs:
        yield Step(text=f"Look at {count(len(run.bugs), 'suspected bug')} in the original.", section="bugs")
    if health.alarms:
        yield Step(text=f"Act on {count(len(health.alarms), 'health figure')}.", section="health")
    if run.state in ("passed", "failed"):
        yield _last(run, doubted=bool(roots))


def _roots(files: Sequence[FileReview], health: Health) -> dict[str, int]:
    """The migrated files that are blamed for blocked ones, and for how many."""
    blocked = {each.file for each in files if each.outcome == "blocked"}
    targets = {each.file: each.target for each in files if each.outcome in ("migrated", "partial")}
    found = {each.root: len(blocked.intersection(each.dependants)) for each in health.blamed}
    return {targets[root]: number for root, number in found.items() if number and root in targets}


def _review(files: Sequence[FileReview]) -> Iterator[Step]:
    changed = [each for each in files if each.outcome in ("migrated", "partial")]
    first = [each for each in changed if each.review_first]
    if len(changed) > len(first) > 0:
        share = sum(each.risk for each in first) / (sum(each.risk for each in changed) or 1)
        which = f"first {len(first)} of {len(changed)} files, which hold" if first[1:] else "first file, which holds"
        yield Step(text=f"Review the {which} {share:.0%} of the risk.", section="files")
    elif changed:
        yield Step(text=f"Review the {count(len(changed), 'changed file')}.", section="files")


def _last(run: RunResult, *, doubted: bool) -> Step:
    if not run.branch:
        return Step(text="This run is a trial, and has no branch. `stepstone compare --trees FOLDER` writes its files.")
    if not run.files.migrated and not run.files.partial and not any(each.commit for each in run.rewrites):
        return Step(text=f"There is nothing to merge: {run.branch} has no migrated file from this run.")
    if not run.published:
        remedy = run.next_command if "diff" not in run.next_command.split()[:2] else None
        return Step(text=f"{run.branch} does not have this result, which is commit {run.commit[:12]}.", command=remedy)
    if doubted or open_gates(run):
        return Step(text=f"The work so far is on {run.branch}.", command=run.next_command)
    if run.stack:
        branches = f"{len(run.stack)} stacked branches" if run.stack[1:] else "stack"
        return Step(text=f"Open pull requests for the {branches}, in order.", command=f"stepstone status {run.run}")
    squashing = " Squashing would cut git blame off at the renames." if run.renames else ""
    verb = "To take what passed, merge" if run.files.blocked else "Merge"
    return Step(text=f"{verb} or rebase {run.branch}.{squashing}", command=run.next_command)


def for_comparison(comparison: ComparisonReport, state: str) -> Iterator[Step]:
    if state == "running":
        yield Step(text="Wait for the comparison to end.")
    elif state == "stopped":
        yield Step(text="Run the same `stepstone compare` command again. It repeats no finished trial.")
    trials = comparison.result.trials if comparison.result else ()
    differences = comparison.result.differences if comparison.result else ()
    verdicts = [each.verdict for each in differences]
    if failed := [trial for trial in trials if trial.state == "failed"]:
        text = f"{count(len(failed), 'trial')} failed. See why, starting with {failed[0].arm} at size {failed[0].size}."
        yield Step(text=text, command=f"stepstone report {failed[0].run}")
    if real := verdicts.count("beyond the noise"):
        yield Step(text=f"Look at the {count(real, 'difference')} beyond the noise.", section="differences")
    unclear = [each.size for each in differences if each.verdict == "too few replicates"]
    # A whole repository is the same scope each time.
    if more := sum(size != "all" or any(trial.problem for trial in trials) for size in unclear):
        yield Step(text=f"Raise --replicates: there are too few to tell {count(more, 'difference')} from noise.")
    elif unclear and all(trial.size == "all" for trial in trials):
        yield Step(text="Give a smaller --size with --replicates, to tell the differences from noise.")
    elif verdicts and not real:
        yield Step(text="Prefer no arm on this evidence: none differs from another beyond the noise.")
    for arm, health in comparison.health.items():
        if health.alarms:
            yield Step(text=f"Act on {count(len(health.alarms), 'health figure')} of {arm}.", section="health")
    yield from _of_episodes(comparison.result) if comparison.result else ()
    if trials and not failed:
        yield Step(text="To review one trial's files, report on its run.", command=f"stepstone report {trials[-1].run}")


def _of_episodes(result: CompareResult) -> Iterator[Step]:
    runs = [run for each in result.episodes for run in (each.forget, each.reuse)]
    if failed := [run for run in runs if run.state == "failed"]:
        yield Step(text=f"{count(len(failed), 'run')} failed. See why.", command=f"stepstone report {failed[0].run}")
    for saving in result.savings:
        if saving.measure == "worker_calls" and saving.crossover:
            saved = f"it saved {saving.share or 0:.0%} of the worker calls"
            yield Step(text=f"Keep reuse on with {saving.arm}: {saved}.", section="reuse")
        elif saving.measure == "worker_calls":
            yield Step(text=f"Try more --episodes: with {saving.arm}, reuse has saved no worker call yet.")
